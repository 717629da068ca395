//! Checking invariants with Z3, against the commands as they are written.
//!
//! Nothing here uses a domain or the translation that the analysis ran on.

use absint_budget::{self as budget, Limits};
use absint_program::Program;
use absint_report::invariants::{Invariant, Verification};
use absint_smt::{TermSolver, Unknown};
use absint_terms::{Boolean, Reading, Substitution, Terms, Variable};

use super::Target;

/// Whether `invariants`, by location, hold at the start and after each block; or, `backward`, whether
/// they hold in the target and before each block.
pub fn verify_inductive(
    program: &Program,
    invariants: &[Invariant],
    backward: Option<&Target>,
    limits: &Limits,
) -> Verification {
    let check = || -> Result<Verification, Unknown> {
        let (terms, mut solver) = (&mut Terms::default(), TermSolver::default());
        let holds: Vec<Boolean> =
            invariants.iter().map(|invariant| terms.any_of(invariant.iter().map(Vec::as_slice))).collect();
        let mut implies = |terms: &mut Terms, premises: &[Boolean], conclusion: Boolean| {
            let violation = [premises, &[terms.not(conclusion)]].concat();
            solver.refute(terms, &violation).map(|core| core.is_some())
        };
        let seeds = match backward {
            Some(Target(conditions)) => {
                conditions.iter().map(|expr| Reading::new(terms).boolean(expr)).enumerate().collect()
            }
            None => vec![(program.start().index(), terms.truth(true))],
        };
        for (location, seed) in seeds {
            if !implies(terms, &[seed], holds[location])? {
                return Ok(Verification::Refuted(None));
            }
        }
        let mut doubt = None;
        for edge in program.edges() {
            let action = edge.block.action(terms);
            let assigned = |_: &mut Terms, variable| {
                if let Variable::State(var) = variable { action.assigned(var) } else { None }
            };
            let (before, after) = (
                holds[edge.from.index()],
                Substitution::new(terms, assigned).boolean(holds[edge.to.index()]),
            );
            let (premise, conclusion) = if backward.is_some() { (after, before) } else { (before, after) };
            match implies(terms, &[premise, action.guard], conclusion) {
                Ok(true) => {}
                Ok(false) => return Ok(Verification::Refuted(Some(edge.id))),
                Err(stop @ Unknown::Stopped(_)) => return Err(stop),
                Err(unknown) => doubt = Some(unknown),
            }
        }
        doubt.map_or(Ok(Verification::Confirmed), Err)
    };
    let verification = budget::run(limits, check).unwrap_or_else(|stop| Err(stop.into()));
    verification.unwrap_or_else(|unknown| Verification::Unknown(unknown.to_string()))
}
