//! The graph of states, grown by breadth. It can be left at any step, and taken up again.

use std::sync::Arc;

use absint_answer::{ChoiceDomain, Classes, Hop};
use absint_arith::{Int, Var};
use absint_budget as budget;
use absint_kripke::{PackedStates, Relation, State};
use absint_program::{BlockId, Edge, Location};
use absint_system::Problem;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::choices::{domain, split_guard};
use crate::classes::classes;
use crate::code::{Machine, Outcome, Routine, Value};
use crate::points::pin;
use crate::roots::Root;

/// With the checker's tables, a graph of this size takes about a gigabyte.
const MOST_STATES: usize = 1 << 23;
const MOST_EDGES: usize = 1 << 25;
const MOST_BYTES: usize = 1 << 28;

pub(crate) struct Search<'p> {
    problem: &'p Problem<'p>,
    pub machine: Machine,
    /// For each location, once a state is there.
    blocks: Vec<Option<Vec<CompiledBlock>>>,
    pub choices: Vec<ChoiceDomain>,
    /// For each location.
    pub classes: Vec<Vec<(Var, Arc<Classes>)>>,
    /// Each is its location, and then the values of the variables that are live there.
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
    /// More tuples to try for some blocks.
    hints: FxHashMap<BlockId, Vec<Vec<Int>>>,
}

struct CompiledBlock {
    id: BlockId,
    to: Location,
    routine: Routine,
    tuples: Vec<Vec<Value>>,
    /// If the tuples are only samples: a test that fails where no choice enables the block.
    may_be_enabled: Option<Routine>,
    is_exact: bool,
    /// The results that stand for their classes, by their distance from the last.
    classed: Vec<(usize, Arc<Classes>)>,
}

impl CompiledBlock {
    /// If the block is taken with this `tuple`, the state that it leads to is added to `values`.
    fn run(&self, machine: &mut Machine, tuple: &[Value], values: &mut Vec<Value>) -> Outcome {
        values.push(self.to.index() as Value);
        let outcome = machine.run(&self.routine, tuple, values);
        if outcome != Outcome::Taken {
            values.pop();
            return outcome;
        }
        let last = values.len() - 1;
        for (distance, classes) in &self.classed {
            values[last - distance] = classes.representative(classes.index_of(values[last - distance]));
        }
        outcome
    }
}

/// What one state leads to.
#[derive(Default)]
struct Successors {
    values: Vec<Value>,
    /// Where each ends in `values`, with its block and whether that is exact.
    list: Vec<(usize, BlockId, bool)>,
    is_open: bool,
}

impl Successors {
    fn iter(&self) -> impl Iterator<Item = (&[Value], BlockId, bool)> {
        self.list.iter().scan(0, |start, &(end, block, is_exact)| {
            Some((&self.values[std::mem::replace(start, end)..end], block, is_exact))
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
        let (choices, ends, targets, uncertain, expanded, open, moving, stuck, successors) =
            Default::default();
        let machine = Machine::new(problem.program.variables().len());
        let blocks = problem.program.locations().map(|_| None).collect();
        Some(Search {
            problem,
            machine,
            blocks,
            choices,
            classes: classes(problem),
            states,
            ends,
            targets,
            uncertain,
            expanded,
            open,
            moving,
            stuck,
            successors,
            hints: FxHashMap::default(),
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
        self.ends.len() == self.states.len()
            || self.states.len() > MOST_STATES
            || self.targets.len() > MOST_EDGES
            || self.states.byte_count() > MOST_BYTES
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
        steps.iter().for_each(|(block, tuple)| self.hints.entry(*block).or_default().push(tuple.clone()));
        // States have their turns in order, so the whole run has to be known before the first has.
        let (mut run, mut values) = (FxHashSet::default(), self.states.values(0).collect_vec());
        for (block, tuple) in steps {
            let edge = self.problem.program.edge(*block);
            self.problem.live()[edge.from.index()]
                .iter()
                .zip(&values[1..])
                .for_each(|(var, &value)| self.machine.set(var, value));
            self.compile_site(edge.from);
            let compiled =
                self.blocks[edge.from.index()].iter().flatten().find(|compiled| compiled.id == *block)?;
            let tuple = tuple.iter().map(Int::to_i128).collect::<Option<Vec<_>>>()?;
            run.insert(std::mem::take(&mut values));
            (compiled.run(&mut self.machine, &tuple, &mut values) == Outcome::Taken).then_some(())?;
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
        let location = self.location(state);
        self.problem.live()[location.index()]
            .iter()
            .zip(self.states.values(state).skip(1))
            .for_each(|(var, value)| self.machine.set(var, value));
        location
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

    /// A block that certainly leads from one state to the other. A terminated state repeats by none.
    pub fn hop(&mut self, from: State, to: State) -> Option<Hop> {
        let (location, target) = (self.load(from), self.states.values(to).collect_vec());
        let blocks = self.blocks[location.index()].iter().flatten().filter(|block| block.is_exact);
        let (block, tuple) = blocks
            .flat_map(|block| block.tuples.iter().map(move |tuple| (block, tuple)))
            .find(|(block, tuple)| {
                let mut values = Vec::new();
                block.run(&mut self.machine, tuple, &mut values) == Outcome::Taken && values == target
            })?;
        let stores = self.problem.live()[block.to.index()].iter().zip(&target[1..]).flat_map(
            |(var, &value)| match self.classes[block.to.index()].iter().find(|entry| entry.0 == var) {
                Some((_, classes)) => classes.constraints(var, classes.index_of(value)).collect(),
                None => vec![pin(var, &Int::from_i128(value))],
            },
        );
        Some(Hop {
            block: block.id,
            choices: tuple.iter().copied().map(Int::from_i128).collect(),
            stores: stores.collect(),
        })
    }

    /// Those of the state that is loaded. It is false if some block has a result that is not known.
    fn find_successors(&mut self, location: Location) -> bool {
        self.compile_site(location);
        let Successors { values, list, is_open } = &mut self.successors;
        values.clear();
        list.clear();
        *is_open = false;
        let mut runs = 0;
        for block in self.blocks[location.index()].iter().flatten() {
            if let Some(test) = &block.may_be_enabled {
                *is_open |= self.machine.run(test, &[], values) != Outcome::Disabled;
            }
            runs += block.tuples.len();
            for tuple in &block.tuples {
                match block.run(&mut self.machine, tuple, values) {
                    Outcome::Taken => list.push((values.len(), block.id, block.is_exact)),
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

    fn compile_site(&mut self, location: Location) {
        if self.blocks[location.index()].is_none() {
            let edges = self.problem.program.edges_from(location);
            let (blocks, domains): (_, Vec<_>) = edges.into_iter().map(|edge| self.compile(edge)).unzip();
            self.choices.extend(domains.into_iter().flatten());
            self.blocks[location.index()] = Some(blocks);
        }
    }

    fn compile(&mut self, edge: Edge) -> (CompiledBlock, Option<ChoiceDomain>) {
        let (program, live, terms) =
            (self.problem.program, &self.problem.live()[edge.to.index()], &mut self.machine.terms);
        let action = edge.block.action(terms).sliced(|var| live.contains(var));
        let is_exact = program
            .approximation(edge.id)
            .is_none_or(|approximation| approximation.is_exact_for(|var| live.contains(var)));
        let mut domain =
            domain(edge.id, &action, program.variables().len(), &self.classes[edge.to.index()], terms);
        if let Some(domain) = &mut domain {
            domain.tuples = domain
                .tuples
                .iter()
                .chain(self.hints.get(&edge.id).into_iter().flatten())
                .unique()
                .cloned()
                .collect();
            let count = domain.tuples.len();
            domain.tuples.retain(|tuple| tuple.iter().all(|value| value.to_i128().is_some()));
            domain.is_complete &= domain.tuples.len() == count;
            // A sample that the program may not be able to take shows nothing.
            domain.tuples.retain(|_| is_exact || domain.is_complete);
        }
        let results = live.iter().map(|var| action.after(var, terms)).collect_vec();
        let plain_guard =
            domain.as_ref().filter(|domain| !domain.is_complete).map(|_| split_guard(&action, terms)[0]);
        let choices = action.choices.free().filter(|_| domain.is_some()).collect_vec();
        let small = |tuple: &Vec<Int>| tuple.iter().filter_map(Int::to_i128).collect();
        let block = CompiledBlock {
            id: edge.id,
            to: edge.to,
            routine: self.machine.compile(action.guard, &results, &choices),
            tuples: domain
                .as_ref()
                .map_or_else(|| vec![Vec::new()], |domain| domain.tuples.iter().map(small).collect()),
            may_be_enabled: plain_guard.map(|guard| self.machine.compile(guard, &[], &[])),
            is_exact,
            classed: self.classes[edge.to.index()]
                .iter()
                .map(|(var, classes)| (live.iter().filter(|later| later > var).count(), classes.clone()))
                .collect(),
        };
        (block, domain)
    }
}
