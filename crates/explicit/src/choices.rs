//! Which values to try for the `nondet()`s of a block.

use std::sync::Arc;

use absint_answer::{ChoiceDomain, Classes};
use absint_arith::{Cube, Set, Var};
use absint_budget as budget;
use absint_program::{Action, BlockId, Cases};
use absint_terms::{Boolean, Choice, IntegerNode, Terms, Variable};
use itertools::{Itertools, iproduct};

use crate::points::{is_wide, pin, points, values_in};

/// A block with more results than this is only sampled.
const MOST_TUPLES: usize = 128;
/// The samples of each linear case of such a block, and of all its cases. Each multiplies the states.
const SAMPLES_OF_A_CASE: usize = 3;
const MOST_SAMPLES: usize = 12;
const MOST_CASES: usize = 64;
const STEPS_FOR_A_BLOCK: u64 = 200_000;

/// The conjuncts of the guard of `action` that depend on no `nondet()`, and those that do.
pub(crate) fn split_guard(action: &Action, terms: &mut Terms) -> [Boolean; 2] {
    let free = action.choices.free().map(Variable::Choice).collect_vec();
    let is_chosen = |&conjunct: &Boolean| {
        !free.is_empty() && terms.variables_within(conjunct).any(|variable| free.contains(&variable))
    };
    let (chosen, plain) = terms.conjuncts(action.guard).into_iter().partition(is_chosen);
    [terms.and(plain), terms.and(chosen)]
}

/// The domain of `action`, in a program with this many `variables`. It has none if no `nondet()` matters.
/// The variables that have `classes` after it need one value of each.
pub(crate) fn domain(
    block: BlockId,
    action: &Action,
    variables: usize,
    classes: &[(Var, Arc<Classes>)],
    terms: &mut Terms,
) -> Option<ChoiceDomain> {
    action.choices.free().next()?;
    let [_, guard] = split_guard(action, terms);
    let (mut in_results, mut classed) = (Vec::new(), Vec::new());
    for &(var, value) in &action.update {
        match (&terms[value], classes.iter().find(|entry| entry.0 == var)) {
            (&IntegerNode::Variable(Variable::Choice(choice)), Some((_, classes))) => {
                classed.push((choice, classes))
            }
            _ => in_results.extend(terms.variables_within(value)),
        }
    }
    let shown = |choice: Choice| Var::new(variables + choice.0 as usize);
    let (seen, hidden): (Vec<Choice>, Vec<Choice>) =
        action.choices.free().partition(|&choice| in_results.contains(&Variable::Choice(choice)));
    if seen.is_empty() && classed.is_empty() && terms.as_truth(guard).is_some() {
        return None;
    }
    let in_guard = terms
        .variables_within(guard)
        .chain(classed.iter().map(|entry| Variable::Choice(entry.0)))
        .collect_vec();
    let hidden = hidden.into_iter().filter(|&choice| in_guard.contains(&Variable::Choice(choice)));
    let (seen, hidden) = (seen.into_iter().map(shown).collect_vec(), hidden.map(shown).collect_vec());
    let free = action.choices.free().map(shown).collect_vec();
    let action = Action { guard, ..action.clone() }.showing_choices(variables, terms);
    let tried = || {
        let Cases { certain, possible } = action.cases(terms, MOST_CASES);
        let is_exact = possible.is_none() && certain.iter().all(|case| case.is_exact());
        let cover = possible.unwrap_or(certain);
        let whole = cover.iter().flat_map(|case| case.image(&Cube::all(), |_| true)).collect_vec();
        // Within one class a choice is like one that only the guard reads.
        let by_classes = classed.iter().try_fold(whole.clone(), |cases, (choice, classes)| {
            let parts = iproduct!(&cases, 0..=classes.cuts().len())
                .filter_map(|(case, index)| case.and(classes.constraints(shown(*choice), index)));
            Some(parts.take(MOST_TUPLES + 1).collect_vec()).filter(|parts| parts.len() <= MOST_TUPLES)
        });
        let is_narrow = by_classes.is_some() && !whole.iter().any(|case| is_wide(case, &seen, MOST_TUPLES));
        let relation = by_classes.unwrap_or(whole);
        let parts = |vars: &[Var], of_a_case: usize, most: usize| {
            let parts = relation
                .iter()
                .flat_map(|case| points(case, vars).take(of_a_case).map(move |part| (case, part)));
            parts.take(most).collect_vec()
        };
        let all = if is_narrow { parts(&seen, usize::MAX, MOST_TUPLES + 1) } else { Vec::new() };
        let is_complete = is_narrow
            && all.len() <= MOST_TUPLES
            && (hidden.is_empty()
                || (is_exact
                    && all.iter().all(|(case, part)| serves_every_state(case, part, &seen, &hidden))));
        let tuples = |parts: Vec<(&Cube, Cube)>| {
            parts.iter().map(|entry| values_in(&entry.1, &free)).unique().collect()
        };
        match is_complete {
            true => (tuples(all), true),
            false => (tuples(parts(&free, SAMPLES_OF_A_CASE, MOST_SAMPLES)), false),
        }
    };
    let (tuples, is_complete) = budget::attempt(STEPS_FOR_A_BLOCK, tried).unwrap_or_default();
    // If it was the caller's budget that ran out, the block deserves another try.
    budget::spend(1);
    Some(ChoiceDomain { block, tuples, is_complete })
}

/// Whether the values that the witness of `part` gives the `hidden` choices, which only the guard reads,
/// do in every state in which any would, given its values for those that are `seen` in the results.
fn serves_every_state(case: &Cube, part: &Cube, seen: &[Var], hidden: &[Var]) -> bool {
    let pinned =
        |cube: &Cube, vars: &[Var]| cube.and(vars.iter().map(|&var| pin(var, part.witness().get(var))));
    let states = |cube: Cube| -> Set { cube.project(|var| hidden.contains(&var)) };
    pinned(case, seen)
        .is_some_and(|any| pinned(&any, hidden).is_some_and(|one| states(any).is_subset_of(&states(one))))
}
