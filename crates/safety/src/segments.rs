//! The large-block encoding (Beyer, Cimatti, Griggio, Keremoglu and Sebastiani, 2009): all the paths
//! from one loop head to the next ones are one term, whose size is linear in the text.

use std::collections::BTreeMap;

use absint_arith::{Comparison, Var};
use absint_budget as budget;
use absint_logic::{Atom, Id, Node};
use absint_program::{BlockId, Edge, Location};
use absint_system::{Loops, Problem, locations_where, loop_heads};
use absint_terms::{Boolean, Choice, Integer, Reading, Substitution, Terms, Variable};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The paths that begin at one loop head, or where runs begin, and pass no loop head.
pub(crate) struct Segment {
    /// The index of its loop head.
    pub head: Option<usize>,
    /// The first is where it begins. Each comes after those that lead to it.
    pub visits: Vec<Visit>,
    /// Each loop head at which it ends, with the index of the visit.
    pub exits: Vec<(usize, usize)>,
    /// The conditions under which a visit is made and falsifies the invariant that is asked for.
    pub violations: Vec<(Boolean, usize)>,
}

pub(crate) struct Visit {
    pub location: Location,
    pub is_made: Boolean,
    /// The values of the variables that are live there.
    pub store: Vec<Integer>,
    pub ways: Vec<Way>,
}

/// One way to come to a visit.
pub(crate) struct Way {
    pub from: usize,
    /// Without a set-up, a run begins by no block.
    pub block: Option<BlockId>,
    pub is_taken: Boolean,
    /// The values of the block's `nondet()`s.
    pub choices: Vec<Integer>,
}

pub(crate) struct Segments {
    pub terms: Terms,
    /// The loop heads, each with its live variables.
    pub heads: Vec<(Location, Vec<Var>)>,
    /// The first is where runs begin, and then there is one for each head.
    pub all: Vec<Segment>,
    /// How many the terms have.
    pub choices: u32,
}

impl Segments {
    /// The segments of the program, in which each of the `conditions` is to hold throughout.
    pub fn new(problem: &Problem, conditions: &[Id]) -> Segments {
        let Loops { mut heads, rank } = loop_heads(problem.program);
        if problem.goal.needs_every_assertion {
            let is_inner =
                |location: &Location| rank[location.index()] > 0 && *location != problem.program.start();
            heads = problem.program.locations().filter(is_inner).merge(heads).dedup().collect();
        }
        let live = problem.live().iter().map(|live| live.iter().collect_vec()).collect_vec();
        let (terms, choices, places) = Default::default();
        let mut encoding =
            Encoding { problem, conditions, heads: &heads, rank, live: &live, terms, choices, places };
        let all =
            [None].into_iter().chain((0..heads.len()).map(Some)).map(|head| encoding.segment(head)).collect();
        Segments {
            terms: encoding.terms,
            choices: encoding.choices,
            heads: heads.iter().map(|&head| (head, live[head.index()].clone())).collect(),
            all,
        }
    }
}

struct Encoding<'a> {
    problem: &'a Problem<'a>,
    conditions: &'a [Id],
    heads: &'a [Location],
    rank: Vec<usize>,
    live: &'a [Vec<Var>],
    terms: Terms,
    /// How many have been made. No two steps share one.
    choices: u32,
    places: FxHashMap<Id, Option<FixedBitSet>>,
}

impl Encoding<'_> {
    fn segment(&mut self, head: Option<usize>) -> Segment {
        let program = self.problem.program;
        let location = head.map_or(program.start(), |index| self.heads[index]);
        let store = self.live[location.index()]
            .iter()
            .map(|&var| self.terms.variable(Variable::State(var)))
            .collect();
        let first = Visit { location, is_made: self.terms.truth(true), store, ways: Vec::new() };
        let mut segment = Segment { head, visits: vec![first], exits: Vec::new(), violations: Vec::new() };
        // The ways into each location, with the store that each gives. The heads come last.
        let mut pending = BTreeMap::<_, Vec<_>>::new();
        loop {
            let (index, visit) = (segment.visits.len() - 1, &segment.visits[segment.visits.len() - 1]);
            let is_before_runs = index == 0 && head.is_none();
            if let (Ok(exit), 1..) = (self.heads.binary_search(&visit.location), index) {
                segment.exits.push((exit, index));
            } else {
                if !is_before_runs {
                    let falsified = self
                        .conditions
                        .iter()
                        .map(|&id| self.possibly(!id, visit.location, &visit.store))
                        .collect();
                    let falsified = self.terms.or(falsified);
                    let violation = self.terms.and(vec![visit.is_made, falsified]);
                    segment.violations.extend(
                        (self.terms.as_truth(violation) != Some(false)).then_some((violation, index)),
                    );
                }
                let edges = match is_before_runs && !program.has_set_up() {
                    true => vec![None],
                    false => program.edges_from(visit.location).into_iter().map(Some).collect(),
                };
                for edge in edges {
                    let (to, (mut way, store)) =
                        (edge.map_or(visit.location, |edge| edge.to), self.step(index, visit, edge));
                    if is_before_runs {
                        let is_assumed = self.possibly(self.problem.assumption, to, &store);
                        way.is_taken = self.terms.and(vec![way.is_taken, is_assumed]);
                    }
                    if self.terms.as_truth(way.is_taken) != Some(false) {
                        let key = (self.heads.binary_search(&to).is_ok(), self.rank[to.index()], to);
                        pending.entry(key).or_default().push((way, store));
                    }
                }
            }
            let Some(((.., location), arrivals)) = pending.pop_first() else { return segment };
            segment.visits.push(self.joined(location, arrivals));
        }
    }

    fn step(&mut self, from: usize, visit: &Visit, edge: Option<Edge>) -> (Way, Vec<Integer>) {
        let Some(edge) = edge else {
            return (
                Way { from, block: None, is_taken: visit.is_made, choices: Vec::new() },
                visit.store.clone(),
            );
        };
        let (before, after) = (&self.live[edge.from.index()], &self.live[edge.to.index()]);
        budget::spend(1 + after.len() / 8);
        let action = edge.block.action(&mut self.terms).sliced(|var| after.binary_search(&var).is_ok());
        let chosen = action.choices.all().map(|_| self.choose()).collect_vec();
        let value = |var: Var| before.binary_search(&var).ok().map(|index| visit.store[index]);
        let action = action.substituted(&mut self.terms, |_, variable| match variable {
            Variable::State(var) => value(var),
            Variable::Choice(choice) => Some(chosen[choice.0 as usize]),
        });
        let way = Way {
            from,
            block: Some(edge.id),
            is_taken: self.terms.and(vec![visit.is_made, action.guard]),
            choices: action.choices.free().map(|choice| chosen[choice.0 as usize]).collect(),
        };
        // What is live afterwards is assigned, or was live before.
        (way, after.iter().filter_map(|&var| action.assigned(var).or_else(|| value(var))).collect())
    }

    /// A variable on which the `arrivals` differ gets a new choice, as in static single assignment.
    fn joined(&mut self, location: Location, arrivals: Vec<(Way, Vec<Integer>)>) -> Visit {
        let common = |index: usize| arrivals.iter().map(|arrival| arrival.1[index]).all_equal_value().ok();
        let store = (0..self.live[location.index()].len())
            .map(|index| common(index).unwrap_or_else(|| self.choose()))
            .collect_vec();
        let way = |(way, values): (Way, Vec<Integer>)| {
            let differing = values.into_iter().zip(&store).filter(|(value, joined)| value != *joined);
            let equations =
                differing.map(|(value, &joined)| self.terms.compare(Comparison::Eq, [joined, value]));
            let conjuncts = [way.is_taken].into_iter().chain(equations).collect();
            Way { is_taken: self.terms.and(conjuncts), ..way }
        };
        let ways = arrivals.into_iter().map(way).collect_vec();
        Visit { location, is_made: self.terms.or(ways.iter().map(|way| way.is_taken).collect()), store, ways }
    }

    /// A term that some choices make true unless the condition `id` is certainly false of the state.
    fn possibly(&mut self, id: Id, location: Location, store: &[Integer]) -> Boolean {
        let Problem { program, closure, .. } = self.problem;
        if let Some(locations) =
            self.places.entry(id.primal()).or_insert_with(|| locations_where(program, closure, id.primal()))
        {
            return self.terms.truth(locations[location.index()] == id.is_primal());
        }
        let mut each = |operands: &[Id]| {
            operands.iter().map(|&operand| self.possibly(operand, location, store)).collect()
        };
        match &closure[id] {
            Node::And(operands) => {
                let operands = each(operands);
                self.terms.and(operands)
            }
            Node::Or(operands) => {
                let operands = each(operands);
                self.terms.or(operands)
            }
            Node::Atom(Atom::Test(test)) | Node::NotAtom(Atom::Test(test)) => {
                let mut reading = Reading::new(&mut self.terms);
                let (test, choices) = (reading.boolean(test), reading.choices);
                let (chosen, live) =
                    (choices.all().map(|_| self.choose()).collect_vec(), &self.live[location.index()]);
                let value = |_: &mut Terms, variable| match variable {
                    Variable::State(var) => live.binary_search(&var).ok().map(|index| store[index]),
                    Variable::Choice(choice) => Some(chosen[choice.0 as usize]),
                };
                let test = Substitution::new(&mut self.terms, value).boolean(test);
                if id.is_primal() { test } else { self.terms.not(test) }
            }
            _ => self.terms.truth(id != Id::FALSE),
        }
    }

    fn choose(&mut self) -> Integer {
        self.choices += 1;
        self.terms.variable(Variable::Choice(Choice(self.choices - 1)))
    }
}
