//! Many questions about one store of terms. Each term is encoded once, and the solver keeps what it
//! has learnt: a question is a set of assumptions.

use absint_arith::Int;
use absint_terms::{Boolean, Integer, IntegerNode, Terms, Variable};
use rustc_hash::FxHashMap;
use z3::ast::Bool;
use z3::{SatResult, Solver, Tactic};

use crate::encoder::Encoder;
use crate::session::{decide, gave_up, new_solver, parameters, timed, watched};
use crate::{Unknown, decode};

/// The values of the variables of `condition` in a model of it, if it has one. Z3 may simplify it first,
/// which pays for one large question.
pub fn solve_once(
    terms: &Terms,
    condition: Boolean,
    resource_units: u32,
) -> Result<Option<FxHashMap<Variable, Int>>, Unknown> {
    let tactics = ["simplify", "propagate-values", "solve-eqs"].into_iter().rev().map(Tactic::new);
    let solver = tactics.fold(Tactic::new("smt"), |rest, first| first.and_then(&rest)).solver();
    let (mut encoder, mut params) = (Encoder::default(), parameters());
    // Every atom of an unrolling matters, so working out which do is wasted.
    params.set_u32("relevancy", 0);
    params.set_u32("rlimit", resource_units);
    solver.set_params(&params);
    solver.assert(encoder.boolean(terms, condition));
    let within = terms.integers_within(condition);
    within.iter().filter_map(|term| encoder.is_exact.get(term)).for_each(|is_exact| solver.assert(is_exact));
    match timed(
        resource_units.into(),
        || watched(|| Ok(solver.check())),
        |result| result == &Ok(SatResult::Unknown),
    )? {
        SatResult::Unknown => Err(gave_up(&solver)),
        SatResult::Unsat if encoder.is_exact.is_empty() => Ok(None),
        SatResult::Unsat => Err(Unknown::Approximate),
        SatResult::Sat => {
            let model = solver.get_model().ok_or_else(decode::no_value)?;
            let variables = within.into_iter().filter_map(|term| {
                if let IntegerNode::Variable(variable) = terms[term] { Some((variable, term)) } else { None }
            });
            variables
                .map(|(variable, term)| Ok((variable, decode::value(&model, &encoder.integer(terms, term))?)))
                .collect::<Result<_, _>>()
                .map(Some)
        }
    }
}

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
