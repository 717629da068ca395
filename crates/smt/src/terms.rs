//! Many questions about one store of terms. Each term is encoded once, and the solver keeps what it
//! has learnt: a question is a set of assumptions.

use absint_arith::Int;
use absint_terms::{Boolean, Integer, Terms};
use z3::Solver;
use z3::ast::Bool;

use crate::encoder::Encoder;
use crate::session::{decide, new_solver};
use crate::{Unknown, decode};

/// It has to be given the same [`Terms`] each time, which may have grown meanwhile.
pub struct TermSolver {
    solver: Solver,
    encoder: Encoder,
}

impl Default for TermSolver {
    fn default() -> TermSolver {
        TermSolver { solver: new_solver(), encoder: Encoder::default() }
    }
}

impl TermSolver {
    /// A solver to which an operation that is not linear has any value. What it refutes is refuted.
    pub fn linear() -> TermSolver {
        TermSolver { solver: new_solver(), encoder: Encoder::linear() }
    }

    /// If the `assumptions` cannot all be true, the positions of some that cannot: an unsatisfiable core.
    pub fn refute(&mut self, terms: &Terms, assumptions: &[Boolean]) -> Result<Option<Vec<usize>>, Unknown> {
        let mut assumed: Vec<Bool> =
            assumptions.iter().map(|&term| self.encoder.boolean(terms, term)).collect();
        if !decide(&self.solver, &assumed)? {
            let core = self.solver.get_unsat_core();
            return Ok(Some((0..assumed.len()).filter(|&index| core.contains(&assumed[index])).collect()));
        }
        // A model counts only where the encoding is exact.
        let is_exact = &self.encoder.is_exact;
        let within =
            assumptions.iter().filter(|_| !is_exact.is_empty()).flat_map(|&term| terms.integers_within(term));
        assumed.extend(within.filter_map(|term| is_exact.get(&term).cloned()));
        if assumed.len() == assumptions.len() || decide(&self.solver, &assumed)? {
            Ok(None)
        } else {
            Err(Unknown::Approximate)
        }
    }

    /// The values of the terms that are `shown` in a model of the `assumptions`, if they have one.
    pub fn solve(
        &mut self,
        terms: &Terms,
        assumptions: &[Boolean],
        shown: &[Integer],
    ) -> Result<Option<Vec<Int>>, Unknown> {
        if self.refute(terms, assumptions)?.is_some() {
            return Ok(None);
        }
        let model = self.solver.get_model().ok_or_else(decode::no_value)?;
        shown
            .iter()
            .map(|&term| decode::value(&model, &self.encoder.integer(terms, term)))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}
