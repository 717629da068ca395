//! How deeply least and greatest fixpoints depend on each other in turn (Niwiński, 1986).

use absint_answer::Reason;
use absint_budget::{self as budget, Limits};
use absint_logic::{Atom, Closure, Formula, Id, Priority};
use itertools::Itertools;

use crate::components::components_of;
use crate::limits::limited;

/// The alternation depth of the formula's translation to the modal μ-calculus: 0 with no fixpoint,
/// 1 for CTL. It is [`Reason::Incomplete`] with past operators or primed variables, which have none.
pub fn alternation_depth(formula: &Formula, limits: &Limits) -> Result<usize, Reason> {
    if formula.contains(&|part| part.is_past_operator() || matches!(part, Formula::Atom(Atom::Step(..)))) {
        return Err(Reason::Incomplete);
    }
    limited(limits, || {
        let mut closure = Closure::default();
        let root = closure.add(&looking_forward(formula));
        let root = closure.modal_form(root);
        let [from_least, from_greatest] =
            chains(&closure, &closure.below(root, |_| false).into_iter().collect_vec());
        from_least.max(from_greatest)
    })
}

/// The direction of a modality does not count, but the normal form adds a fixpoint for a backward one.
fn looking_forward(formula: &Formula) -> Formula {
    match formula.map_operands(looking_forward) {
        Formula::Modal(quantifier, _, operand) => {
            Formula::Modal(quantifier, absint_logic::Direction::Forward, operand)
        }
        other => other,
    }
}

/// The longest chains of nested cycles among the sorted `members` whose deciding fixpoints
/// alternate: of those with a least one outermost, and of those with a greatest one.
fn chains(closure: &Closure, members: &[Id]) -> [usize; 2] {
    budget::spend(members.len());
    let inner = |member: usize| {
        closure.parts(members[member]).into_iter().filter_map(|part| members.binary_search(&part).ok())
    };
    let mut longest = [0, 0];
    for component in components_of(members.len(), inner) {
        if component.len() > 1 || inner(component[0]).contains(&component[0]) {
            let ids = component.into_iter().map(|member| members[member]).sorted().collect_vec();
            let top = ids.iter().map(|&id| closure.priority(id)).min().unwrap_or(Priority::NEUTRAL);
            let mut below =
                chains(closure, &ids.into_iter().filter(|&id| closure.priority(id) != top).collect_vec());
            let kind = usize::from(top.is_good());
            below[kind] = below[kind].max(below[1 - kind] + 1);
            longest = [0, 1].map(|kind| longest[kind].max(below[kind]));
        }
    }
    longest
}
