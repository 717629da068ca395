//! The graph of states, grown by breadth. It can be left at any step, and taken up again.

use absint_answer::Hop;
use absint_arith::Int;
use absint_budget as budget;
use absint_kripke::{PackedStates, Relation, State};
use absint_program::{BlockId, Location};
use absint_system::Problem;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::blocks::{Attempt, Blocks};
use crate::code::{Outcome, Value};
use crate::points::pin;
use crate::roots::Root;

/// The room for a graph with the checker's tables, and what each state and edge takes of it.
const MOST_BYTES: u64 = 1 << 30;
const BYTES_OF_A_STATE: usize = 96;
const BYTES_OF_AN_EDGE: usize = 20;

pub(crate) struct Search<'p> {
    problem: &'p Problem<'p>,
    pub blocks: Blocks<'p>,
    states: PackedStates,
    /// The edges of the states that have had their turn, which are the first ones.
    ends: Vec<u32>,
    targets: Vec<State>,
    /// The edges that the program only may have.
    uncertain: FixedBitSet,
    pub expanded: FixedBitSet,
    /// The states that have had their turn, and may have other successors than were found.
    open: FixedBitSet,
    /// The states that certainly have a successor, and those that certainly have none.
    pub moving: FixedBitSet,
    pub stuck: FixedBitSet,
    successors: Successors,
    /// The bytes that it may take. The rest of any limit on memory is left to other engines.
    room: u64,
}

/// What one state leads to.
#[derive(Default)]
struct Successors {
    values: Vec<Value>,
    /// Where each ends in `values`, with how it is reached and whether that block is exact.
    list: Vec<(usize, Attempt, bool)>,
    is_open: bool,
}

impl Successors {
    fn iter(&self) -> impl Iterator<Item = (&[Value], Attempt, bool)> {
        self.list.iter().scan(0, |start, &(end, attempt, is_exact)| {
            Some((&self.values[std::mem::replace(start, end)..end], attempt, is_exact))
        })
    }
}

impl<'p> Search<'p> {
    /// The `roots` are the first states. `None` if a value is too large.
    pub fn new(problem: &'p Problem<'p>, roots: &[Root]) -> Option<Search<'p>> {
        let mut states = PackedStates::default();
        for (location, values) in roots {
            let values = [Some(location.index() as Value)].into_iter().chain(values.iter().map(Int::to_i128));
            states.number(&values.collect::<Option<Vec<_>>>()?);
        }
        let (ends, targets, uncertain, expanded, open, moving, stuck, successors) = Default::default();
        let (blocks, room) = (
            Blocks::new(problem),
            budget::limits().memory.map_or(MOST_BYTES, |limit| MOST_BYTES.min(limit.bytes() / 2)),
        );
        Some(Search {
            problem,
            blocks,
            states,
            ends,
            targets,
            uncertain,
            expanded,
            open,
            moving,
            stuck,
            successors,
            room,
        })
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// Whether no state will be added.
    pub fn has_ended(&self) -> bool {
        let bytes = self.states.byte_count()
            + BYTES_OF_A_STATE * self.states.len()
            + BYTES_OF_AN_EDGE * self.targets.len();
        self.ends.len() == self.states.len() || bytes as u64 > self.room
    }

    /// Whether the graph may still come to have every successor of every state.
    pub fn can_close(&self) -> bool {
        self.open.is_clear()
    }

    /// The states that may have other successors than were found.
    pub fn open(&self) -> FixedBitSet {
        let mut open = self.open.clone();
        open.grow(self.states.len());
        open.insert_range(self.ends.len()..);
        open
    }

    /// Expands the states that the `steps` lead through from the first root, and leaves those beside
    /// them open. `None` if a step cannot be taken.
    pub fn follow(&mut self, steps: &[(BlockId, Vec<Int>)]) -> Option<()> {
        steps
            .iter()
            .for_each(|(block, tuple)| self.blocks.hints.entry(*block).or_default().push(tuple.clone()));
        self.blocks.passable.clear();
        // States have their turns in order, so the whole run has to be known before the first has.
        let (mut run, mut values) = (FxHashSet::default(), self.states.values(0).collect_vec());
        for (id, chosen) in steps {
            let (from, chosen) = (
                self.blocks.load(values.iter().copied()),
                chosen.iter().map(Int::to_i128).collect::<Option<Vec<_>>>()?,
            );
            let (block, compiled) =
                self.blocks.at(from).iter().find_position(|compiled| compiled.id == *id)?;
            let tuple = compiled.tuples.iter().position(|tuple| tuple.is_empty() || *tuple == chosen)?;
            run.insert(std::mem::take(&mut values));
            (self.blocks.successor(Attempt { from, block, tuple }, &mut values, drop) == Outcome::Taken)
                .then_some(())?;
        }
        while !self.has_ended() {
            let state = self.states.values(self.ends.len() as State).collect_vec();
            if state == values {
                break;
            } else if run.contains(&state) {
                self.expand();
            } else {
                self.open.grow_and_insert(self.ends.len());
                self.ends.push(self.targets.len() as u32);
            }
        }
        Some(())
    }

    /// Gives the next state its turn.
    pub fn expand(&mut self) {
        let state = self.ends.len();
        let location = self.load(state as State);
        if self.find_successors(location) {
            for (values, _, is_exact) in self.successors.iter() {
                match is_exact {
                    true => self.moving.grow_and_insert(state),
                    false => self.uncertain.grow_and_insert(self.targets.len()),
                }
                self.targets.push(self.states.number(values));
            }
            self.expanded.grow_and_insert(state);
        }
        if self.successors.is_open {
            self.open.grow_and_insert(state);
        } else if self.successors.list.is_empty() {
            self.stuck.grow_and_insert(state);
            let Problem { program, question, .. } = self.problem;
            self.targets.extend(question.halts_at(program, location).then_some(state as State));
        }
        self.ends.push(self.targets.len() as u32);
    }

    /// Gives the machine's variables the values of `state`.
    pub fn load(&mut self, state: State) -> Location {
        self.blocks.load(self.states.values(state))
    }

    pub fn location(&self, state: State) -> Location {
        Location::new(self.states.values(state).next().unwrap_or_default() as usize)
    }

    /// The values of the live variables.
    pub fn values(&self, state: State) -> Vec<Int> {
        self.states.values(state).skip(1).map(Int::from_i128).collect()
    }

    /// The may edges, and the must edges if they are fewer. The node after the states stands for all
    /// that the `open` ones lead to, if there are any.
    pub fn edges(&self, open: &FixedBitSet) -> (Relation, Option<Relation>) {
        let (unknown, has_unknown) = (self.states.len() as State, !open.is_clear());
        let size = self.states.len() + usize::from(has_unknown);
        budget::spend(self.targets.len() / 4);
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let indexed = (0..)
            .zip(starts.zip(&self.ends))
            .flat_map(|(state, (start, &end))| (start..end).map(move |index| (state, index as usize)));
        let pair = |(state, index): (State, usize)| (state, self.targets[index]);
        let sources =
            open.ones().map(|state| state as State).chain(has_unknown.then_some(unknown)).collect_vec();
        let may = Relation::new(
            size,
            indexed.clone().map(pair).chain(sources.iter().map(|&state| (state, unknown))),
        );
        let must = || Relation::new(size, indexed.filter(|edge| !self.uncertain.contains(edge.1)).map(pair));
        (may, (has_unknown || !self.uncertain.is_clear()).then(must))
    }

    /// Blocks that certainly lead from one state to the other. A terminated state repeats by none.
    pub fn hops(&mut self, from: State, to: State) -> Vec<Hop> {
        let (location, target) = (self.load(from), self.states.values(to).collect_vec());
        self.find_successors(location);
        let Some((_, attempt, _)) =
            self.successors.iter().find(|&(values, _, is_exact)| is_exact && values == target)
        else {
            return Vec::new();
        };
        let block = &self.blocks.at(location)[attempt.block];
        let choices = block.tuples[attempt.tuple].iter().copied().map(Int::from_i128).collect();
        let mut hops = vec![Hop { block: block.id, choices, stores: Vec::new() }];
        self.blocks.successor(attempt, &mut Vec::new(), |block| {
            hops.push(Hop { block, choices: Vec::new(), stores: Vec::new() })
        });
        let end = self.location(to).index();
        let stores = self.problem.live()[end].iter().zip(&target[1..]).flat_map(|(var, &value)| {
            match self.blocks.classes[end].iter().find(|entry| entry.0 == var) {
                Some((_, classes)) => classes.constraints(var, classes.index_of(value)).collect(),
                None => vec![pin(var, &Int::from_i128(value))],
            }
        });
        let last = hops.len() - 1;
        hops[last].stores = stores.collect();
        hops
    }

    /// Those of the state that is loaded. It is false if some block has a result that is not known.
    fn find_successors(&mut self, from: Location) -> bool {
        let Successors { values, list, is_open } = &mut self.successors;
        values.clear();
        list.clear();
        *is_open = false;
        let mut runs = 0;
        for block in 0..self.blocks.at(from).len() {
            *is_open |= self.blocks.may_do_more(from, block);
            let compiled = &self.blocks.at(from)[block];
            let (tuples, is_exact) = (compiled.tuples.len(), compiled.is_exact);
            runs += tuples;
            for attempt in (0..tuples).map(|tuple| Attempt { from, block, tuple }) {
                match self.blocks.successor(attempt, values, drop) {
                    Outcome::Taken => list.push((values.len(), attempt, is_exact)),
                    Outcome::Disabled => {}
                    Outcome::Unknown => {
                        *is_open = true;
                        return false;
                    }
                }
            }
        }
        budget::spend(1 + list.len() + (runs + values.len()) / 16);
        true
    }
}
