//! From the states at loop heads that Spacer derives to a run, block by block.

use absint_arith::{Comparison, Int, Point};
use absint_explicit::Trail;
use absint_smt::TermSolver;
use absint_system::Problem;
use absint_terms::{Evaluation, Integer, IntegerNode, Variable};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::segments::Segments;

/// A run that passes the loop heads with the values of the `facts`, and then violates the invariant.
pub(crate) fn trail(
    problem: &Problem,
    segments: &mut Segments,
    facts: &[(usize, Vec<Int>)],
) -> Option<Trail> {
    let (Segments { terms, all, .. }, mut solver) = (segments, TermSolver::default());
    let (mut start, mut steps) = (None, Vec::new());
    for (from, to) in [None].into_iter().chain(facts.iter().map(Some)).chain([None]).tuple_windows() {
        let segment = &all[from.map_or(0, |fact| 1 + fact.0)];
        let mut pinned = |visit: usize, values: &[Int]| {
            let equation = |(&term, value): (&Integer, &Int)| {
                let sides = [term, terms.constant(value.clone())];
                terms.compare(Comparison::Eq, sides)
            };
            segment.visits[visit].store.iter().zip(values).map(equation).collect_vec()
        };
        let mut assumptions = from.map(|fact| pinned(0, &fact.1)).unwrap_or_default();
        let ends = match to {
            Some((head, values)) => {
                let exit = segment.exits.iter().find(|exit| exit.0 == *head)?.1;
                assumptions.extend(pinned(exit, values));
                vec![(segment.visits[exit].is_made, exit)]
            }
            None => segment.violations.clone(),
        };
        assumptions.push(terms.or(ends.iter().map(|end| end.0).collect()));
        let all = terms.and(assumptions.clone());
        let unknowns = terms
            .integers_within(all)
            .into_iter()
            .filter(|&term| matches!(terms[term], IntegerNode::Variable(_)))
            .collect_vec();
        let values = solver.solve(terms, &assumptions, &unknowns).ok()??;
        let values: FxHashMap<Variable, Int> = terms.variables_within(all).zip(values).collect();
        let mut model =
            Evaluation::new(terms, |variable| Some(values.get(&variable).cloned().unwrap_or_default()));
        let (mut visit, first) =
            (&segment.visits[ends.iter().find(|end| model.boolean(end.0) == Some(true))?.1], steps.len());
        while let Some(way) = visit.ways.iter().find(|way| model.boolean(way.is_taken) == Some(true)) {
            let mut values_of = |terms: &[Integer]| {
                terms.iter().map(|&term| model.integer(term)).collect::<Option<Vec<Int>>>()
            };
            if segment.head.is_none() && way.from == 0 {
                let store: Point =
                    problem.live()[visit.location.index()].iter().zip(values_of(&visit.store)?).collect();
                start = Some((visit.location, store));
            } else {
                steps.push((way.block?, values_of(&way.choices)?));
            }
            visit = &segment.visits[way.from];
        }
        steps[first..].reverse();
    }
    Some(Trail { start: start?, steps })
}
