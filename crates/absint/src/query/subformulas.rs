//! Where each part of a formula is true.
//!
//! The search for a verdict looks at a subformula only where it has to, and in a normal form. So each
//! part is asked again by itself, as it was written.

use std::collections::BTreeMap;

use absint_answer::{Kind, Precondition, Verdict};
use absint_budget as budget;
use absint_kripke::Truth;
use absint_logic::Formula;
use absint_portfolio::Options;
use absint_program::Location;
use absint_report::html::Subformula;
use absint_system::Goal;
use itertools::Itertools;

use super::Query;

/// The steps that may go into one part, and the number of parts that get them.
const EFFORT: u64 = 5_000_000;
const MOST_ASKED: usize = 32;
/// Each part is shown in full, so the text grows with the square of the depth.
const MOST_LEVELS: usize = 24;

/// The formula of `query` as a tree, with the regions of those parts that are about states.
pub(super) fn subformulas(query: &Query) -> Subformula {
    Walk { query, bound: Vec::new(), asked: 0 }.part(&query.question.formula, 0)
}

/// Whether a run comes to each location that has a region in `tree`. A region is stated wherever an
/// invariant has not ruled that out, and a formula that fails only where no run comes is no alarm.
pub(super) fn reachability(query: &Query, tree: &Subformula) -> BTreeMap<Location, Truth> {
    let mut parts = vec![tree];
    let parts = std::iter::from_fn(|| parts.pop().inspect(|part| parts.extend(&part.operands)));
    let regions = parts.flat_map(|part| part.regions.iter().flatten());
    let failing_first = regions.sorted_by_key(|region| region.fails.is_empty()).map(|region| region.location);
    let ends = budget::spent() + EFFORT;
    let is_reached = |location: Location| {
        let left = ends.checked_sub(budget::spent())?;
        match budget::attempt(left.min(EFFORT / 8), || query.avoiding(&[location]).answer().verdict()).ok()? {
            Verdict::Unknown(_) => None,
            verdict => Some(Truth::from(verdict == Verdict::Fails)),
        }
    };
    let has_time = || query.options.limits.reached().is_none();
    let truth = |location| has_time().then(|| is_reached(location)).flatten().unwrap_or(Truth::Unknown);
    failing_first.unique().map(|location| (location, truth(location))).collect()
}

struct Walk<'a> {
    query: &'a Query,
    /// The variables of the enclosing fixpoints.
    bound: Vec<&'a str>,
    asked: usize,
}

impl<'a> Walk<'a> {
    fn part(&mut self, formula: &'a Formula, level: usize) -> Subformula {
        let regions = if level > 0 && formula.is_condition() {
            Err("")
        } else if self.bound.iter().any(|name| formula.has_free(name)) {
            Err("depends on a fixpoint")
        } else if level > 0 && formula.is_open() {
            Err("is about a path")
        } else if level > 0 && !self.query.question.environment.is_empty() {
            Err("depends on the environment")
        } else {
            self.ask(formula).ok_or("was not worked out within the limits")
        };
        let outer = self.bound.len();
        if let Formula::Fixpoint(_, name, _) = formula {
            self.bound.push(name);
        }
        let is_leaf =
            formula.is_condition() || self.query.question.kind != Kind::Temporal || level == MOST_LEVELS;
        let operands = if is_leaf { &[] } else { formula.operands() };
        let operands = operands.iter().map(|operand| self.part(operand, level + 1)).collect();
        self.bound.truncate(outer);
        Subformula { formula: formula.clone(), regions, operands }
    }

    fn ask(&mut self, formula: &Formula) -> Option<Vec<Precondition>> {
        self.asked += 1;
        let limits = self.query.options.limits.clone();
        if self.asked > MOST_ASKED || limits.reached().is_some() {
            return None;
        }
        let goal = Goal { everywhere: true, without_samples: true, ..Goal::default() };
        let mut query =
            Query { options: Options { goal, limits, ..Options::default() }, ..self.query.clone() };
        query.question.formula = formula.clone();
        let answer = budget::attempt(EFFORT, || query.answer().answer).ok()?;
        Some(answer.everywhere).filter(|regions| !regions.is_empty())
    }
}
