//! The blocks of a program as code, each location's when a state first comes there.

use std::sync::Arc;

use absint_answer::{ChoiceDomain, Classes, Visibility};
use absint_arith::{Int, Var};
use absint_budget as budget;
use absint_program::{BlockId, Edge, Location};
use absint_system::Problem;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::choices::{domain, split_guard};
use crate::classes::classes;
use crate::code::{Machine, Outcome, Routine, Value};
use crate::stutter::passable;

/// A state is written as its location, and then the values of the variables that are live there.
pub(crate) struct Blocks<'p> {
    problem: &'p Problem<'p>,
    pub machine: Machine,
    visibility: Visibility<'p>,
    /// For each location.
    compiled: Vec<Option<Vec<CompiledBlock>>>,
    pub classes: Vec<Vec<(Var, Arc<Classes>)>>,
    pub passable: FixedBitSet,
    pub choices: Vec<ChoiceDomain>,
    /// More tuples to try for some blocks.
    pub hints: FxHashMap<BlockId, Vec<Vec<Int>>>,
    /// The new values of the variables that one block assigns.
    results: Vec<Value>,
    overwritten: Vec<(Var, Value)>,
}

pub(crate) struct CompiledBlock {
    pub id: BlockId,
    to: Location,
    /// Its results are the values of the variables that are `assigned`.
    routine: Routine,
    assigned: Vec<Var>,
    pub tuples: Vec<Vec<Value>>,
    /// If the tuples are only samples: a test that fails where no choice enables the block.
    may_be_enabled: Option<Routine>,
    pub is_exact: bool,
    is_invisible: bool,
}

/// A block that leaves a location, by its position there, with one of its tuples.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    pub from: Location,
    pub block: usize,
    pub tuple: usize,
}

impl<'p> Blocks<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Blocks<'p> {
        let (program, (choices, hints, results, overwritten)) = (problem.program, Default::default());
        Blocks {
            problem,
            machine: Machine::new(program.variables().len()),
            visibility: Visibility::new(program, &problem.closure),
            compiled: program.locations().map(|_| None).collect(),
            classes: classes(problem),
            passable: passable(problem),
            choices,
            hints,
            results,
            overwritten,
        }
    }

    /// Gives the machine's variables the values of `state`, and says where it is.
    pub fn load(&mut self, mut state: impl Iterator<Item = Value>) -> Location {
        let location = Location::new(state.next().unwrap_or_default() as usize);
        self.problem.live()[location.index()]
            .iter()
            .zip(state)
            .for_each(|(var, value)| self.machine.set(var, value));
        self.overwritten.clear();
        location
    }

    pub fn at(&mut self, location: Location) -> &[CompiledBlock] {
        if self.compiled[location.index()].is_none() {
            let edges = self.problem.program.edges_from(location);
            let (blocks, domains): (_, Vec<_>) = edges.into_iter().map(|edge| self.compile(edge)).unzip();
            self.choices.extend(domains.into_iter().flatten());
            self.compiled[location.index()] = Some(blocks);
        }
        self.compiled[location.index()].as_deref().unwrap_or_default()
    }

    /// Whether the state that is loaded may have a successor by this block that no tuple gives.
    pub fn may_do_more(&mut self, from: Location, block: usize) -> bool {
        let test =
            self.compiled[from.index()].as_ref().and_then(|blocks| blocks[block].may_be_enabled.as_ref());
        test.is_some_and(|test| self.machine.run(test, &[], &mut self.results) != Outcome::Disabled)
    }

    /// If the state that is loaded can take the block, the state that it leads to is added to `state`.
    /// Each block that is passed through on the way is shown to `passed`.
    #[inline]
    pub fn successor(
        &mut self,
        attempt: Attempt,
        state: &mut Vec<Value>,
        passed: impl FnMut(BlockId),
    ) -> Outcome {
        let Some(block) = self.compiled[attempt.from.index()].as_ref().map(|blocks| &blocks[attempt.block])
        else {
            return Outcome::Unknown;
        };
        self.results.clear();
        let outcome = self.machine.run(&block.routine, &block.tuples[attempt.tuple], &mut self.results);
        if outcome == Outcome::Taken {
            assign(&mut self.machine, &block.assigned, &self.results, &mut self.overwritten);
            let location = self.pass(block.to, passed);
            state.push(location.index() as Value);
            let mut classes = self.classes[location.index()].iter().peekable();
            state.extend(self.problem.live()[location.index()].iter().map(|var| {
                let value = self.machine.get(var);
                classes
                    .next_if(|entry| entry.0 == var)
                    .map_or(value, |(_, classes)| classes.representative(classes.index_of(value)))
            }));
            self.overwritten.drain(..).rev().for_each(|(var, value)| self.machine.set(var, value));
        }
        outcome
    }

    /// Takes the machine on from `location` for as long as it has one way to go, which is invisible.
    fn pass(&mut self, mut location: Location, mut passed: impl FnMut(BlockId)) -> Location {
        let mut runs = 0;
        while self.passable.contains(location.index()) {
            runs += self.at(location).len();
            self.results.clear();
            let blocks = self.compiled[location.index()].iter().flatten();
            let outcomes =
                blocks.map(|block| (block, self.machine.run(&block.routine, &[], &mut self.results)));
            match outcomes.filter(|entry| entry.1 != Outcome::Disabled).exactly_one().ok() {
                Some((block, Outcome::Taken)) if block.is_invisible => {
                    assign(&mut self.machine, &block.assigned, &self.results, &mut self.overwritten);
                    passed(block.id);
                    location = block.to;
                }
                _ => break,
            }
        }
        budget::spend(runs / 8);
        location
    }

    fn compile(&mut self, edge: Edge) -> (CompiledBlock, Option<ChoiceDomain>) {
        let (program, live, terms) =
            (self.problem.program, &self.problem.live()[edge.to.index()], &mut self.machine.terms);
        let action = edge.block.action(terms).sliced(|var| live.contains(var));
        let is_exact = program.is_exact_for(edge.id, |var| live.contains(var));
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
        let (assigned, results): (Vec<_>, Vec<_>) = action.update.iter().copied().unzip();
        let plain_guard =
            domain.as_ref().filter(|domain| !domain.is_complete).map(|_| split_guard(&action, terms)[0]);
        let choices = action.choices.free().filter(|_| domain.is_some()).collect_vec();
        let small = |tuple: &Vec<Int>| tuple.iter().filter_map(Int::to_i128).collect();
        let block = CompiledBlock {
            id: edge.id,
            to: edge.to,
            routine: self.machine.compile(action.guard, &results, &choices),
            assigned,
            tuples: domain
                .as_ref()
                .map_or_else(|| vec![Vec::new()], |domain| domain.tuples.iter().map(small).collect()),
            may_be_enabled: plain_guard.map(|guard| self.machine.compile(guard, &[], &[])),
            is_exact,
            is_invisible: self.visibility.is_invisible(edge),
        };
        (block, domain)
    }
}

fn assign(machine: &mut Machine, vars: &[Var], values: &[Value], overwritten: &mut Vec<(Var, Value)>) {
    for (&var, &value) in vars.iter().zip(values) {
        overwritten.push((var, machine.get(var)));
        machine.set(var, value);
    }
}
