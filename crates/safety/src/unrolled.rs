//! Bounded search for a violation (Biere, Cimatti, Clarke and Zhu, 1999), with a whole segment in each step.

use std::collections::BTreeMap;

use absint_arith::{Comparison, Int};
use absint_budget as budget;
use absint_explicit::Explorer;
use absint_smt::{Deepening, HornClause, Numbers};
use absint_system::{Effort, Engine, Finding, Knowledge, Problem};
use absint_terms::{Boolean, Choice, Evaluation, Integer, Substitution, Terms, Variable};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::clauses::Clauses;
use crate::runs::trail;

const QUESTIONS_IN_A_TURN: usize = 3;
/// The steps that one more segment takes to make, but at least so many, times the number of segments.
const LARGEST_UNROLLING: u64 = 2_000_000;
const LEAST_STEPS: u64 = 2_000;

/// Bounded search for a violation, as an engine.
pub struct Unrolled<'p> {
    problem: &'p Problem<'p>,
    state: State<'p>,
}

enum State<'p> {
    Fresh,
    Asking(Box<Unrolling>),
    Following(Box<Explorer<'p>>),
    Exhausted,
}

/// The loop head that a segment begins at, if any, and the condition under which a run takes it.
type Way = (Option<usize>, Boolean);
/// The loop heads at which a run can be after some number of segments.
type Frame = BTreeMap<usize, Visit>;

struct Visit {
    ways: Vec<Way>,
    is_made: Boolean,
    store: Vec<Integer>,
}

struct Unrolling {
    clauses: Clauses,
    /// For each number of segments. The first is before the run begins, and is empty.
    frames: Vec<Frame>,
    /// For each frame but the last, the ways to a violation before the next loop head.
    violations: Vec<Vec<Way>>,
    /// The choices of the clauses come first.
    next_choice: u32,
    can_grow: bool,
    deepening: Deepening,
}

impl<'p> Unrolled<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Unrolled<'p> {
        Unrolled { problem, state: State::Fresh }
    }

    /// The state is put back only once it is whole again.
    fn ask(&mut self) -> Option<()> {
        let mut unrolling = match std::mem::replace(&mut self.state, State::Exhausted) {
            State::Fresh => Unrolling::new(Clauses::of(self.problem)?).into(),
            State::Asking(unrolling) => unrolling,
            other => {
                self.state = other;
                return None;
            }
        };
        while unrolling.can_grow && unrolling.violations.len() < unrolling.deepening.depth() {
            let before = budget::spent();
            unrolling.can_grow = unrolling.extend()
                && (budget::spent() - before).max(LEAST_STEPS) * (unrolling.frames.len() as u64)
                    < LARGEST_UNROLLING;
        }
        let terms = &mut unrolling.clauses.segments.terms;
        let wanted = terms.or(unrolling.violations.iter().flatten().map(|way| way.1).collect());
        self.state = match unrolling.deepening.solve(terms, wanted) {
            Some(model) => {
                let facts = unrolling.facts(&model)?;
                State::Following(
                    Explorer::along(
                        self.problem,
                        trail(self.problem, &mut unrolling.clauses.segments, &facts)?,
                    )
                    .into(),
                )
            }
            None => State::Asking(Some(unrolling).filter(|it| it.can_grow || it.deepening.has_run_out())?),
        };
        Some(())
    }
}

impl Engine for Unrolled<'_> {
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding> {
        budget::attempt(u64::MAX, || (0..QUESTIONS_IN_A_TURN).try_for_each(|_| self.ask())).ok()?;
        if let State::Following(explorer) = &mut self.state { explorer.advance(known, effort) } else { None }
    }
}

impl Unrolling {
    fn new(clauses: Clauses) -> Unrolling {
        let (next_choice, frames) = (clauses.segments.choices, vec![Frame::new()]);
        Unrolling {
            clauses,
            frames,
            violations: Vec::new(),
            next_choice,
            can_grow: true,
            deepening: Deepening::new(2, Numbers::Small),
        }
    }

    /// Adds a frame, and says whether a run may come to it.
    fn extend(&mut self) -> bool {
        let (Clauses { segments, clauses, .. }, frame) =
            (&mut self.clauses, &self.frames[self.frames.len() - 1]);
        let (terms, heads, next_choice) = (&mut segments.terms, &segments.heads, &mut self.next_choice);
        let mut fresh = |terms: &mut Terms| {
            *next_choice += 1;
            terms.variable(Variable::Choice(Choice(*next_choice - 1)))
        };
        let (mut arrivals, mut violations) = (BTreeMap::<usize, Vec<_>>::new(), Vec::new());
        let first = (self.frames.len() == 1).then(|| (None, terms.truth(true), &[][..]));
        for (premise, is_there, store) in
            frame.iter().map(|(&head, visit)| (Some(head), visit.is_made, &visit.store[..])).chain(first)
        {
            let mut substitution = Substitution::new(terms, |terms, variable| match variable {
                Variable::State(var) => premise
                    .and_then(|head| heads[head].1.binary_search(&var).ok())
                    .map(|index| store[index])
                    .or_else(|| Some(fresh(terms))),
                Variable::Choice(_) => Some(fresh(terms)),
            });
            let instances = clauses.iter().filter(|clause| clause.premise == premise).map(
                |HornClause { constraint, conclusion, .. }| {
                    let arrival = conclusion.as_ref().map(|(head, store)| {
                        (*head, store.iter().map(|&value| substitution.integer(value)).collect_vec())
                    });
                    (substitution.boolean(*constraint), arrival)
                },
            );
            for (constraint, arrival) in instances.collect_vec() {
                let is_taken = terms.and(vec![is_there, constraint]);
                match arrival {
                    _ if terms.as_truth(is_taken) == Some(false) => {}
                    Some((head, store)) => {
                        arrivals.entry(head).or_default().push(((premise, is_taken), store))
                    }
                    None => violations.push((premise, is_taken)),
                }
            }
        }
        let mut next = Frame::new();
        for (head, ways) in arrivals {
            // A value on which all the ways agree needs no variable, so constants are carried along.
            let common = |index: usize| ways.iter().map(|way| way.1[index]).all_equal_value().ok();
            let store = (0..heads[head].1.len())
                .map(|index| common(index).unwrap_or_else(|| fresh(terms)))
                .collect_vec();
            let ways = ways.iter().map(|((premise, is_taken), values)| {
                let differing = store.iter().zip(values).filter(|(joined, value)| joined != value);
                let conjuncts = differing
                    .map(|(&joined, &value)| terms.compare(Comparison::Eq, [joined, value]))
                    .chain([*is_taken])
                    .collect();
                (*premise, terms.and(conjuncts))
            });
            let ways = ways.collect_vec();
            next.insert(
                head,
                Visit { is_made: terms.or(ways.iter().map(|way| way.1).collect()), ways, store },
            );
        }
        self.violations.push(violations);
        self.frames.push(next);
        self.frames.last().is_some_and(|frame| !frame.is_empty())
    }

    /// The states at loop heads that the run in `model` passes before its violation.
    fn facts(&self, model: &FxHashMap<Variable, Int>) -> Option<Vec<(usize, Vec<Int>)>> {
        let value = |variable| Some(model.get(&variable).cloned().unwrap_or_default());
        let mut evaluation = Evaluation::new(&self.clauses.segments.terms, value);
        let true_one = |ways: &[Way], evaluation: &mut Evaluation<_>| {
            ways.iter().find(|way| evaluation.boolean(way.1) == Some(true)).map(|way| way.0)
        };
        let (length, mut head) = self
            .violations
            .iter()
            .enumerate()
            .find_map(|(length, ways)| Some((length, true_one(ways, &mut evaluation)?)))?;
        let mut facts = Vec::new();
        for frame in self.frames[1..=length].iter().rev() {
            let Visit { ways, store, .. } = &frame[&head?];
            facts.push((head?, store.iter().map(|&value| evaluation.integer(value)).collect::<Option<_>>()?));
            head = true_one(ways, &mut evaluation)?;
        }
        facts.reverse();
        Some(facts)
    }
}
