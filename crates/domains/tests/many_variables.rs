//! The sparse representations on more variables than the law suite uses, beside exact arithmetic.

#[path = "../../../tests/seeds.rs"]
mod seeds;

use absint_arith::{Constraint, Cube, Int, Linear, Point, Set, Var};
use absint_domains::galois::abstract_stores;
use absint_domains::{Affine, Combination, Domain, Lattice, Octagon, Polyhedron, Predicates, Standalone};
use fastrand::Rng;
use itertools::{Itertools, iproduct};

fn vars(count: usize) -> Vec<Var> {
    (0..count).map(Var::new).collect()
}

fn random_expr(random: &mut Rng, vars: &[Var], terms: usize, largest: i64) -> Linear {
    let term = |_| {
        (vars[random.usize(..vars.len())], Int::new(random.i64(1..=largest) * (random.i64(0..2) * 2 - 1)))
    };
    Linear::new((0..terms).map(term).collect_vec(), random.i64(-2..=6).into())
}

/// Every bound that an octagon reports is reached at one of its integer points.
fn assert_tight(octagon: &Octagon, points: &Set, vars: &[Var]) {
    assert_eq!(octagon.is_bottom(), points.is_empty());
    for (x, y, sign) in iproduct!(vars, vars, [1, -1]).filter(|_| !points.is_empty()) {
        let expr = Linear::new([(*x, Int::ONE), (*y, Int::new(sign))], Int::ZERO);
        let range = octagon.range_of(&expr);
        for (expr, least) in [(-&expr, range.high.map(|high| -high)), (expr, range.low)] {
            let reaches = |bound: Int| points.meets(&Constraint::non_negative((-&expr).plus(bound)).into());
            assert!(reaches(least.clone().unwrap_or(Int::new(-1000))), "{expr:?} in {octagon:?}");
            assert!(least.is_none_or(|least| !reaches(least - 1)), "{expr:?} in {octagon:?}");
        }
    }
}

#[test]
fn octagons_stay_tightly_closed() {
    let vars = vars(6);
    for mut random in seeds::seeds(0..300).map(Rng::with_seed) {
        let [(mut left, stores), (right, other)] = [(); 2].map(|()| {
            let constraint = |_| {
                let terms = random.usize(1..=4).min(2);
                let expr = random_expr(&mut random, &vars, terms, 1);
                if random.u8(..8) == 0 { Constraint::zero(expr) } else { Constraint::non_negative(expr) }
            };
            let constraints = (0..11).map(constraint).collect_vec();
            let (mut octagon, points) = (Octagon::top(), Set::satisfying(constraints.clone()));
            octagon.assume(&constraints);
            assert_tight(&octagon, &points, &vars);
            assert!(octagon.to_set().same_points(&points));
            (octagon, points)
        });
        left.join_with(&right);
        left.forget(&vars[5..]);
        assert_tight(&left, &stores.union(&other).project(|var| var == vars[5]), &vars);
    }
}

#[test]
fn a_join_is_tighter_than_a_bound_that_both_sides_have_outgrown() {
    let [x, y] = [Var(0), Var(1)].map(Linear::from);
    let [mut left, right] = [(2, 0), (3, 2)].map(|(most_x, least_y)| {
        let mut octagon = Octagon::top();
        octagon.assume(
            &[(&y - &x).plus(3), (-&x).plus(most_x), y.clone().plus(-least_y)].map(Constraint::non_negative),
        );
        octagon
    });
    left.join_with(&right);
    assert_eq!(left.range_of(&(&x - &y)).high, Some(Int::new(2)));
}

#[test]
fn a_hull_has_the_extreme_values_of_its_points_in_any_order() {
    let vars = vars(6);
    for mut random in seeds::seeds(0..300).map(Rng::with_seed) {
        let store =
            |random: &mut Rng| vars.iter().map(|&var| (var, random.i64(-1..=2).into())).collect::<Point>();
        let stores = (0..random.usize(2..12)).map(|_| store(&mut random)).collect_vec();
        let (first, second) = stores.split_at(stores.len() / 2);
        let mut hull = abstract_stores(&Polyhedron::top(), first, &vars);
        hull.join_with(&abstract_stores(&Polyhedron::top(), second, &vars));
        let affine = abstract_stores(&Affine::top(), &stores, &vars);
        assert_eq!(affine.constraints().len(), hull.constraints().iter().filter(|c| c.is_equality()).count());
        let assigned = (vars[random.usize(..6)], random_expr(&mut random, &vars, 3, 2));
        hull.assign(assigned.0, &assigned.1);
        for _ in 0..20 {
            let expr = random_expr(&mut random, &vars, 4, 3);
            let before = expr.substitute(|var| (var == assigned.0).then_some(&assigned.1));
            let (low, high) =
                stores.iter().map(|store| before.value_at(store)).minmax().into_option().unzip();
            assert_eq!(hull.range_of(&expr), absint_domains::Range { low, high }, "{expr:?} on {stores:?}");
        }
        let after = stores.iter().map(|store| {
            let mut after = store.clone();
            after.set(assigned.0, assigned.1.value_at(store));
            after
        });
        let direct = abstract_stores(&Polyhedron::top(), &after.collect_vec(), &vars);
        assert!(direct.is_included_in(&hull) && hull.is_included_in(&direct) && !hull.was_coarsened());
    }
}

fn cube(vars: &[Var], low: i64, high: i64) -> Polyhedron {
    let mut cube = Polyhedron::top();
    for &var in vars {
        cube.assume(
            &[Linear::from(var).plus(-low), (-&Linear::from(var)).plus(high)].map(Constraint::non_negative),
        );
    }
    cube
}

#[test]
fn polyhedra_that_would_explode_are_coarsened_soundly_and_say_so() {
    let vars = vars(40);
    let sum = Linear::new(vars.iter().map(|&var| (var, Int::ONE)), Int::ZERO);
    let is = |value: &Polyhedron, expected: &Polyhedron| {
        value.was_coarsened() && Cube::new(value.constraints()) == Cube::new(expected.constraints())
    };
    assert!(!cube(&vars, 0, 5).was_coarsened());

    let mut joined = cube(&vars, 0, 1);
    joined.join_with(&cube(&vars, 4, 5));
    assert!(is(&joined, &cube(&vars, 0, 5)), "{joined:?}");

    let mut cut = cube(&vars, 0, 5);
    cut.assume(&[Constraint::non_negative((-&sum).plus(3))]);
    assert!(is(&cut, &cube(&vars, 0, 3)), "{cut:?}");

    let mut summed = cube(&vars, 0, 5);
    summed.assign(vars[0], &sum);
    for value in [0, 5] {
        let store: Point = vars
            .iter()
            .map(|&var| (var, Int::new(if var == vars[0] { 40 * value } else { value })))
            .collect();
        assert!(summed.was_coarsened() && summed.contains(&store), "{summed:?}");
    }
}

#[test]
fn widening_keeps_a_bound_that_has_not_moved_though_it_is_no_facet() {
    let vars = vars(2);
    let hull = |corners: &[[i64; 2]]| {
        let store = |corner: &[i64; 2]| vars.iter().copied().zip(corner.map(Int::new)).collect::<Point>();
        abstract_stores(&Polyhedron::top(), &corners.iter().map(store).collect_vec(), &vars)
    };
    let mut value = hull(&[[0, 0], [1, 1], [1, -1]]);
    value.widen_with(&hull(&[[2, 5], [2, -5]]), &Default::default());
    assert_eq!(value.constraints(), [Constraint::non_negative(vars[0].into())]);
}

#[test]
fn boolean_combinations_that_would_explode_become_cartesian_and_say_so() {
    let vars = vars(24);
    let positive = |&var: &Var| Constraint::positive(var.into());
    let mut value = Predicates::new(vars.iter().map(positive), Combination::Boolean);
    value.assume(&[positive(&vars[0])]);
    let equal = |(&x, &y): (&Var, &Var)| Constraint::zero(&Linear::from(x) - &Linear::from(y));
    value.assume(&vars.iter().tuples().map(equal).collect_vec());
    value.settle();
    assert!(value.was_coarsened());
    assert_eq!(value.disjuncts(), [vars[..2].iter().map(positive).collect_vec()]);
}
