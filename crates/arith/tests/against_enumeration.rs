//! Every operation on sets, compared with enumeration of the points of a small box.

use absint_arith::{Constraint, Cube, Int, Linear, Point, Projection, Set, Var};
use absint_budget as budget;
use fastrand::Rng;
use itertools::iproduct;

const RADIUS: i64 = 4;
const VARS: [Var; 3] = [Var(0), Var(1), Var(2)];

fn point(values: [i64; 3]) -> Point {
    VARS.into_iter().zip(values.map(Int::new)).collect()
}

fn box_points() -> impl Iterator<Item = Point> {
    iproduct!(-RADIUS..=RADIUS, -RADIUS..=RADIUS, -RADIUS..=RADIUS).map(|(x, y, z)| point([x, y, z]))
}

fn box_bounds(vars: &[Var]) -> Vec<Constraint> {
    vars.iter()
        .flat_map(|&var| {
            [1, -1].map(|sign| Constraint::non_negative(Linear::new([(var, Int::new(sign))], RADIUS.into())))
        })
        .collect()
}

fn random_linear(rng: &mut Rng) -> Linear {
    let spread = if rng.bool() { 1 } else { 5 };
    let terms = VARS.map(|var| (var, Int::new(if rng.bool() { rng.i64(-spread..=spread) } else { 0 })));
    Linear::new(terms, rng.i64(-6..=6).into())
}

fn random_constraints(rng: &mut Rng) -> Vec<Constraint> {
    let one = |rng: &mut Rng| match rng.u8(0..8) {
        0 => Constraint::zero(random_linear(rng)),
        1 => Constraint::residue(random_linear(rng), &rng.i64(2..=6).into(), &rng.i64(0..=2).into()),
        _ => Constraint::non_negative(random_linear(rng)),
    };
    (0..rng.usize(1..=5)).map(|_| one(rng)).collect()
}

fn random_set(rng: &mut Rng) -> Set {
    (0..rng.usize(1..=3)).filter_map(|_| Cube::new(random_constraints(rng))).collect()
}

#[test]
fn normal_forms_and_negations_keep_their_meaning() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let (expr, modulus, highest) =
            (random_linear(&mut rng), Int::new(rng.i64(1..=8)), Int::new(rng.i64(-1..=7)));
        let constraints = [
            Constraint::zero(expr.clone()),
            Constraint::non_negative(expr.clone()),
            Constraint::residue(expr.clone(), &modulus, &highest),
        ];
        for point in box_points() {
            let value = expr.value_at(&point);
            for (constraint, expected) in constraints.iter().zip([
                value.is_zero(),
                !value.is_negative(),
                value.modulo(&modulus) <= highest,
            ]) {
                assert_eq!(constraint.holds_at(&point), expected, "{constraint:?} from {expr:?}");
                assert_eq!(constraint.negations().iter().any(|c| c.holds_at(&point)), !expected);
            }
        }
    }
}

#[test]
fn a_cube_exists_exactly_when_it_has_a_point() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let constraints =
            [random_constraints(&mut rng), random_constraints(&mut rng), box_bounds(&VARS)].concat();
        let satisfied = |point: &Point| constraints.iter().all(|c| c.holds_at(point));
        match Cube::new(constraints.clone()) {
            Some(cube) => assert!(satisfied(cube.witness()), "{constraints:?}"),
            None => assert!(!box_points().any(|point| satisfied(&point)), "{constraints:?}"),
        }
    }
}

#[test]
fn boolean_operations_are_exact() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..300 {
        let (a, b) = (random_set(&mut rng), random_set(&mut rng));
        let (union, intersection, difference, simple) =
            (a.union(&b), a.intersect(&b), a.minus(&b), a.simplified_within(&b));
        assert_eq!(a.is_subset_of(&b), difference.is_empty());
        for point in box_points() {
            let (in_a, in_b) = (a.contains(&point), b.contains(&point));
            assert_eq!(union.contains(&point), in_a || in_b, "{a:?} or {b:?}");
            assert_eq!(intersection.contains(&point), in_a && in_b, "{a:?} and {b:?}");
            assert_eq!(difference.contains(&point), in_a && !in_b, "{a:?} minus {b:?}");
            assert!(!in_b || simple.contains(&point) == in_a, "{a:?} within {b:?}");
        }
    }
}

#[test]
fn projection_is_exact() {
    let mut rng = Rng::with_seed(4);
    for round in 0..1000 {
        let Some(cube) = Cube::new(random_constraints(&mut rng)) else { continue };
        let hidden = &VARS[1 + round % 2..];
        let projection = cube.project(|var| hidden.contains(&var));
        assert!(!projection.vars().any(|var| hidden.contains(&var)));
        for (x, y) in iproduct!(-RADIUS..=RADIUS, -RADIUS..=RADIUS) {
            let fixed = VARS.into_iter().zip([x, y]).filter(|(var, _)| !hidden.contains(var));
            let extends = cube
                .and(fixed.map(|(var, value)| Constraint::zero(Linear::from(var).plus(-value))))
                .is_some();
            assert_eq!(projection.contains(&point([x, y, 0])), extends, "{cube:?} at {x}, {y}");
        }
    }
}

/// Constraints on two variables of which one is in `0..300`, with moduli and coefficients that are
/// too large for a case for each remainder.
fn wide_constraints(rng: &mut Rng) -> Vec<Constraint> {
    let linear = |rng: &mut Rng| {
        let mut factor = || Int::new(if rng.u8(..4) == 0 { rng.i64(-90..=90) } else { rng.i64(-1..=1) });
        Linear::new([(VARS[0], factor()), (VARS[1], factor())], rng.i64(-200..=200).into())
    };
    let one = |rng: &mut Rng| match rng.bool() {
        true => Constraint::residue(linear(rng), &rng.i64(40..=130).into(), &rng.i64(0..=70).into()),
        false => Constraint::non_negative(linear(rng)),
    };
    let range = [Linear::from(VARS[1]), (-&Linear::from(VARS[1])).plus(299)].map(Constraint::non_negative);
    (0..rng.usize(2..=4)).map(|_| one(rng)).chain(range).collect()
}

#[test]
fn projection_with_large_moduli_is_bounded_on_both_sides() {
    let (mut rng, mut inexact) = (Rng::with_seed(5), 0);
    for _ in 0..300 {
        let constraints = wide_constraints(&mut rng);
        let extends = |x| (0..300).any(|y| constraints.iter().all(|c| c.holds_at(&point([x, y, 0]))));
        let project =
            || Cube::new(constraints.clone()).map(|cube| cube.bound_projection(|var| var == VARS[1]));
        let Ok(projection) = budget::attempt(600_000, project) else { continue };
        let Projection { certain, doubtful } = projection.unwrap_or_default();
        inexact += usize::from(!doubtful.is_empty());
        for x in -60..60 {
            let at = point([x, 0, 0]);
            let is_right = if extends(x) {
                certain.contains(&at) || doubtful.contains(&at)
            } else {
                !certain.contains(&at)
            };
            assert!(is_right, "{constraints:?} at {x}");
        }
    }
    assert!((1..100).contains(&inexact), "{inexact}");
}

#[test]
fn the_effort_of_a_projection_does_not_grow_with_the_modulus() {
    let effort = |bits: u32| {
        let (modulus, [x, y, remainder]) = (Int::new(1 << bits), VARS.map(Linear::from));
        // `(unsigned)x < y`, for an `x` that fits a signed type of this width.
        let bounds = [x.clone().plus(1 << (bits - 1)), (-&x).plus(1 << (bits - 1)), remainder.clone()];
        let below = [(-&remainder).plus(modulus.clone()), &y - &remainder].map(Constraint::positive);
        let congruent = Constraint::divisible(&x - &remainder, &modulus);
        let cube =
            Cube::new(bounds.map(Constraint::non_negative).into_iter().chain(below).chain([congruent]));
        let before = budget::spent();
        let projection = cube.unwrap().project(|var| var == VARS[2]);
        assert!(projection.contains(&point([5, 6, 0])) && !projection.contains(&point([-5, 6, 0])));
        assert!(projection.contains(&point([-5, (1 << bits) - 4, 0])));
        budget::spent() - before
    };
    assert_eq!(effort(16), effort(60));
}
