//! A question of invariance as Horn clauses, with a predicate for each loop head.

use absint_logic::{Atom, Id, Node};
use absint_smt::HornClause;
use absint_system::Problem;

use crate::segments::Segments;

pub(crate) struct Clauses {
    /// The value of the formula in every initial state, if there is an invariant.
    pub truth: bool,
    pub segments: Segments,
    pub clauses: Vec<HornClause>,
}

/// Whether the engines take `problem`.
pub fn asks_for_invariant(problem: &Problem) -> bool {
    invariant_of(problem).is_some()
}

/// The conditions that have to hold throughout for the formula to have this value.
fn invariant_of(problem: &Problem) -> Option<(bool, Vec<Id>)> {
    let Problem { closure, root, .. } = problem;
    let is_encoded =
        |id: Id| !matches!(closure[id], Node::Atom(Atom::Terminated | Atom::Initial | Atom::Unknown));
    let sides = [(true, *root), (false, !*root)].into_iter().filter(|_| closure.ids().all(is_encoded));
    sides.filter_map(|(truth, id)| Some((truth, closure.invariants_in(id)?))).find(|side| !side.1.is_empty())
}

impl Clauses {
    pub fn of(problem: &Problem) -> Option<Clauses> {
        let (truth, conditions) = invariant_of(problem)?;
        let (mut segments, mut clauses) = (Segments::new(problem, &conditions), Vec::new());
        for segment in &segments.all {
            clauses.extend(segment.exits.iter().map(|&(head, visit)| HornClause {
                premise: segment.head,
                constraint: segment.visits[visit].is_made,
                conclusion: Some((head, segment.visits[visit].store.clone())),
            }));
            if !segment.violations.is_empty() {
                let constraint =
                    segments.terms.or(segment.violations.iter().map(|violation| violation.0).collect());
                clauses.push(HornClause { premise: segment.head, constraint, conclusion: None });
            }
        }
        Some(Clauses { truth, segments, clauses })
    }
}
