//! Linear functions with unknown coefficients, and Farkas' lemma to constrain them (Colón and Sipma, 2001): a function is
//! not negative on a polyhedron if it is a non-negative combination of the polyhedron's constraints.

use std::collections::BTreeMap;

use absint_arith::simplex::Problem;
use absint_arith::{Cube, Int, Linear, Point, Var};

/// A linear function of the store whose coefficients are linear in the unknowns.
#[derive(Clone, Default)]
pub(super) struct Template {
    coefficients: BTreeMap<Var, Vec<(Var, Int)>>,
    constant: Vec<(Var, Int)>,
}

impl Template {
    /// Adds `unknown * expr`.
    pub fn add(&mut self, unknown: Var, expr: &Linear) {
        for (var, a) in expr.terms() {
            self.coefficients.entry(*var).or_default().push((unknown, a.clone()));
        }
        self.constant.push((unknown, expr.constant().clone()));
    }
}

/// A linear program over the unknowns.
#[derive(Clone, Default)]
pub(super) struct Program {
    problem: Problem,
    unknowns: usize,
}

impl Program {
    pub fn unknown(&mut self) -> Var {
        self.unknowns += 1;
        Var::new(self.unknowns - 1)
    }

    pub fn non_negative_unknown(&mut self) -> Var {
        let unknown = self.unknown();
        self.problem.non_negative.insert(unknown);
        unknown
    }

    /// Requires the sum of these unknowns to be positive.
    pub fn require_positive(&mut self, unknowns: impl IntoIterator<Item = Var>) {
        self.problem
            .inequalities
            .push(Linear::new(unknowns.into_iter().map(|unknown| (unknown, Int::ONE)), Int::MINUS_ONE));
    }

    /// Requires `template` not to be negative where `guard` holds. Remainders in it go unused.
    pub fn require_non_negative(&mut self, mut template: Template, guard: &Cube) {
        for constraint in guard.constraints().iter().filter(|c| c.window().is_none()) {
            let multiplier =
                if constraint.is_equality() { self.unknown() } else { self.non_negative_unknown() };
            template.add(multiplier, &-constraint.expr());
        }
        self.problem
            .equations
            .extend(template.coefficients.into_values().map(|terms| Linear::new(terms, Int::ZERO)));
        self.problem.inequalities.push(Linear::new(template.constant, Int::ZERO));
    }

    /// Integer values for the unknowns. Every requirement survives scaling a solution up.
    pub fn solve(&self) -> Option<Point> {
        self.problem.solve().map(|solution| absint_arith::simplex::integral_multiple(&solution))
    }
}
