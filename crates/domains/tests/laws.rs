//! The law suite, for every domain and combinator.

#[path = "../../../tests/seeds.rs"]
mod seeds;

use std::num::NonZeroUsize;

use absint_arith::{Constraint, Int, Linear};
use absint_domains::laws::{VARS, check_best_abstraction, check_lattice, check_soundness};
use absint_domains::*;

fn predicates(combination: Combination) -> Predicates {
    let [x, y, z] = VARS.map(Linear::from);
    let parity = Constraint::divisible(z.clone(), &Int::new(2));
    Predicates::new(
        [Constraint::zero(&x - &y), Constraint::positive(y), Constraint::positive(&z + &x), parity],
        combination,
    )
}

fn disjunctive<D: Domain>(top: D) -> Disjunctive<D> {
    Disjunctive::new(top, NonZeroUsize::new(3).unwrap())
}

macro_rules! laws {
    ($($name:ident: $top:expr => $($check:ident $seeds:literal),+;)*) => {$(
        #[test]
        fn $name() {
            $($check(&$top, seeds::seeds(0..$seeds)).unwrap_or_else(|violation| panic!("{violation}"));)+
        }
    )*};
}

laws! {
    sign: Sign::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    constant: Constant::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    interval: Interval::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    congruence: Congruence::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    affine: Affine::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    zone: Zone::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    octagon: Octagon::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    polyhedra: Polyhedron::top() => check_soundness 450, check_lattice 450;
    cartesian_predicates: predicates(Combination::Cartesian) => check_soundness 100, check_lattice 100, check_best_abstraction 48;
    boolean_predicates: predicates(Combination::Boolean) => check_soundness 50, check_lattice 50, check_best_abstraction 15;
    interval_and_congruence: Product::<Interval, Congruence>::top() => check_soundness 450, check_lattice 240, check_best_abstraction 18;
    polyhedra_and_congruence: Product::<Polyhedron, Congruence>::top() => check_soundness 300;
    octagon_and_affine: Product::<Octagon, Affine>::top() => check_soundness 300;
    interval_and_predicates: Product::new(Interval::top(), predicates(Combination::Cartesian)) => check_soundness 100;
    disjunctions_of_intervals: disjunctive(Interval::top()) => check_soundness 500;
    disjunctions_of_polyhedra: disjunctive(Polyhedron::top()) => check_soundness 300;
    chosen_at_run_time: AnyDomain::new(disjunctive(AnyDomain::new(Octagon::top()))) => check_soundness 300;
}

/// Intervals whose widening is the join, or whose join forgets one operand.
#[derive(Clone, Debug, PartialEq)]
struct Faulty<const LOSES_STORES: bool>(Range);

impl<const LOSES_STORES: bool> Value for Faulty<LOSES_STORES> {
    const ANY: Self = Faulty(Range::ANY);

    fn covering(number: &Int) -> Self {
        Faulty(Range::covering(number))
    }

    fn join(&self, other: &Self) -> Self {
        Faulty(self.0.join(if LOSES_STORES { &self.0 } else { &other.0 }))
    }

    fn plus_multiple(&self, factor: &Int, other: &Self) -> Self {
        Faulty(self.0.plus_multiple(factor, &other.0))
    }

    fn restrict(&self, factor: &Int, rest: &Self, relation: &absint_arith::Relation) -> Option<Self> {
        self.0.restrict(factor, &rest.0, relation).map(Faulty)
    }

    fn constraints(&self, expr: &Linear) -> Vec<Constraint> {
        self.0.constraints(expr)
    }
}

#[test]
fn the_suite_catches_faulty_domains() {
    let endless = check_soundness(&NonRelational::<Faulty<false>>::top(), 0..100).unwrap_err();
    assert!(endless.failure.contains("widening stabilises"), "{endless}");
    assert!(check_soundness(&NonRelational::<Faulty<true>>::top(), 0..100).is_err());
}
