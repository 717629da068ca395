//! The nondeterministic parity tree automaton of a system of modal equations, built on the fly.
//!
//! A state is a set of obligations with a [`Monitor`]. At a node of a tree the automaton makes a
//! [`Choice`], which settles every disjunction, and gives each existential obligation to one child.
//! Every child gets the universal ones. With `X` as the only modality it is a word automaton.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use absint_budget as budget;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use crate::monitor::{Monitor, Thread};
use crate::{Closure, Id, Node, Numbering, Obligations, Priority};

/// One way for a node to satisfy the obligations of a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// What must be true at the node itself.
    pub literals: Obligations,
    /// Each must be true at some child.
    pub some: Vec<Id>,
    /// Each must be true at every child.
    pub all: Obligations,
    /// From obligations of the state to the modal formulas that they lead to.
    threads: BTreeSet<Thread>,
}

pub struct TreeAutomaton {
    closure: Closure,
    literals: BTreeSet<Id>,
    /// The strongly connected component of each formula. A thread that leaves one never returns.
    component: FxHashMap<Id, usize>,
    states: Numbering<(Obligations, Monitor)>,
    choices: FxHashMap<Obligations, Rc<[Choice]>>,
}

impl TreeAutomaton {
    pub const START: usize = 0;

    /// The automaton of `root`. Atoms are literals, and so are the formulas that `is_literal`. All
    /// else is connectives, fixpoints and forward modalities, as in [`Closure::modal_form`].
    pub fn new(closure: &Closure, root: Id, is_literal: impl Fn(Id) -> bool) -> TreeAutomaton {
        let is_literal = |id: Id| {
            id.primal() != Id::TRUE
                && (matches!(closure[id], Node::Atom(_) | Node::NotAtom(_)) || is_literal(id))
        };
        let (literals, inner): (BTreeSet<Id>, BTreeSet<Id>) =
            closure.below(root, is_literal).into_iter().partition(|&id| is_literal(id));
        let graph: DiGraphMap<Id, ()> =
            inner.iter().flat_map(|&id| closure.parts(id).into_iter().map(move |part| (id, part))).collect();
        let component = petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .enumerate()
            .flat_map(|(index, members)| members.into_iter().map(move |id| (id, index)))
            .collect();
        let mut automaton = TreeAutomaton {
            closure: closure.clone(),
            literals,
            component,
            states: Numbering::default(),
            choices: FxHashMap::default(),
        };
        automaton.states.number(([root].into(), Monitor::default()));
        automaton
    }

    /// How many states have been met so far.
    pub fn state_count(&self) -> usize {
        self.states.values.len()
    }

    pub fn obligations(&self, state: usize) -> &Obligations {
        &self.states.values[state].0
    }

    pub fn choices(&mut self, state: usize) -> Rc<[Choice]> {
        let obligations = self.obligations(state);
        if let Some(choices) = self.choices.get(obligations) {
            return choices.clone();
        }
        let mut found = Vec::new();
        self.select(obligations, obligations.iter().copied().collect(), BTreeMap::new(), &mut found);
        self.choices.entry(obligations.clone()).or_insert(found.into()).clone()
    }

    /// The state of a child that gets the existential obligations `given`, out of `choice.some`,
    /// and the priority of that step. A run is accepting if every branch is good.
    pub fn successor(&mut self, state: usize, choice: &Choice, given: &[Id]) -> (usize, Priority) {
        let passed_on = |&(from, modal, priority): &Thread| {
            let (is_existential, operand) = self.modality(modal)?;
            ((!is_existential || given.contains(&operand))
                && self.component.get(&from) == self.component.get(&operand))
            .then_some((from, operand, priority))
        };
        let (monitor, priority) = self.states.values[state]
            .1
            .step(&choice.threads.iter().filter_map(passed_on).collect::<Vec<Thread>>());
        let obligations = choice.all.iter().chain(given).copied().filter(|&id| id != Id::TRUE).collect();
        (self.states.number((obligations, monitor)), priority)
    }

    /// Whether a modal formula is existential, and its operand.
    fn modality(&self, id: Id) -> Option<(bool, Id)> {
        let operand = |path: Id| if let Node::Next(operand) = self.closure[path] { operand } else { path };
        match self.closure[id] {
            _ if self.literals.contains(&id) => None,
            Node::Exists(_, path) => Some((true, operand(path))),
            Node::ForAll(_, path) => Some((false, operand(path))),
            Node::Next(operand) => Some((false, operand)),
            _ => None,
        }
    }

    /// Extends `selected`, the parts that each formula met so far relies on, in every way.
    fn select(
        &self,
        obligations: &Obligations,
        mut pending: Vec<Id>,
        mut selected: BTreeMap<Id, Vec<Id>>,
        found: &mut Vec<Choice>,
    ) {
        budget::spend(1 + selected.len() / 2);
        while let Some(id) = pending.pop() {
            if id == Id::FALSE || selected.contains_key(&!id) {
                return;
            }
            if selected.contains_key(&id) {
                continue;
            }
            let parts = if self.literals.contains(&id) || self.modality(id).is_some() {
                Vec::new()
            } else {
                self.closure.parts(id)
            };
            if matches!(self.closure[id], Node::Or(_)) && !parts.is_empty() {
                for part in parts {
                    let mut selected = selected.clone();
                    selected.insert(id, vec![part]);
                    self.select(obligations, [&pending[..], &[part]].concat(), selected, found);
                }
                return;
            }
            pending.extend(&parts);
            selected.insert(id, parts);
        }
        let Some(choice) = self.choice(obligations, &selected) else { return };
        budget::spend(found.len() / 4);
        if !found.iter().any(|earlier| earlier.asks_no_more_than(&choice)) {
            found.retain(|earlier| !choice.asks_no_more_than(earlier));
            found.push(choice);
        }
    }

    /// `None` if the selection unfolds a least fixpoint for ever without a step.
    fn choice(&self, obligations: &Obligations, selected: &BTreeMap<Id, Vec<Id>>) -> Option<Choice> {
        // The formulas that `start` leads to, each with the deciding priorities of the ways there.
        let ways_from = |start: Id| {
            let mut ways = BTreeSet::new();
            let mut pending = vec![(start, Priority::NEUTRAL)];
            while let Some((id, so_far)) = pending.pop() {
                let priority = so_far.min(self.closure.priority(id));
                pending.extend(
                    selected[&id].iter().map(|&part| (part, priority)).filter(|&way| ways.insert(way)),
                );
            }
            budget::spend(ways.len());
            ways
        };
        if selected.keys().any(|&id| {
            !self.closure.priority(id).is_good() && ways_from(id).contains(&(id, self.closure.priority(id)))
        }) {
            return None;
        }
        let threads = obligations.iter().flat_map(|&from| {
            ways_from(from)
                .into_iter()
                .chain([(from, Priority::NEUTRAL)])
                .map(move |(to, priority)| (from, to, priority))
        });
        let operands = |existential: bool| {
            selected.keys().filter_map(move |&id| {
                self.modality(id).filter(|modality| modality.0 == existential).map(|modality| modality.1)
            })
        };
        Some(Choice {
            literals: selected.keys().copied().filter(|id| self.literals.contains(id)).collect(),
            some: operands(true).collect(),
            all: operands(false).collect(),
            threads: threads
                .filter(|&(from, to, _)| {
                    self.modality(to)
                        .is_some_and(|(_, operand)| self.component.get(&from) == self.component.get(&operand))
                })
                .collect(),
        })
    }
}

impl Choice {
    fn asks_no_more_than(&self, other: &Choice) -> bool {
        self.literals.is_subset(&other.literals)
            && self.all.is_subset(&other.all)
            && self.some.iter().all(|id| other.some.contains(id))
            && self.threads.is_subset(&other.threads)
    }
}
