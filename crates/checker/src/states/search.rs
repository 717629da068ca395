//! Building the graph of an exploration again.
//!
//! A state stands for every store with its values or, for a variable that has classes, with any value
//! of the same class. The interpreter knows no more than that, and has to find that all these stores
//! take the same blocks to the same states. So neither the live variables nor the classes are trusted.

use absint_arith::{Int, Var};
use absint_budget as budget;
use absint_certificate::{Choices, Exploration, Table};
use absint_kripke::{PackedStates, Relation};
use absint_logic::{Atom, Id, Node};
use absint_program::{Block, Command, Edge, Location};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::field::Field;
use super::interpreter::{Interpreter, Value, choosing};
use super::passing::Passing;
use crate::condition::{Store, all, any, exists, value};
use crate::error::{Error, ensure, entry, no_location};
use crate::reader::numbers;
use crate::regions::Checker;
use crate::semantics::Effect;

pub(super) struct States {
    live: Vec<Vec<Field>>,
    packed: PackedStates,
    pub locations: Vec<Location>,
    /// The must edges, and the may edges.
    pub edges: [Relation; 2],
    /// Where each test, and each negation of one, is true.
    pub tests: FxHashMap<Id, FixedBitSet>,
    /// The states that certainly have a successor, and those that certainly have none.
    pub moving: FixedBitSet,
    pub stuck: FixedBitSet,
}

struct Move<'a> {
    edge: Edge<'a>,
    /// The block with each tuple of choices.
    variants: Vec<Block>,
    is_complete: bool,
    is_exact: bool,
}

impl States {
    pub fn of(
        checker: &Checker<'_>,
        exploration: &Exploration,
        live: Vec<Vec<Field>>,
    ) -> Result<States, Error> {
        let program = checker.program;
        let (moves, mut packed) = (moves(checker, &exploration.choices, &live)?, PackedStates::default());
        for (index, root) in exploration.roots.iter().enumerate() {
            let location = program.location(&root.location).ok_or_else(|| no_location(&root.location))?;
            let values = [Int::new(location.index() as i64)].into_iter().chain(numbers(&root.values)?);
            let values = values.map(|value| value.to_i128()).collect::<Option<Vec<_>>>();
            let is_state = |values: &Vec<i128>| values.len() == 1 + live[location.index()].len();
            ensure(
                values.filter(is_state).is_some_and(|values| packed.number(&values) as usize == index),
                || format!("root {index} is a new state"),
            )?;
        }
        let has_its_states =
            |is_so: bool| ensure(is_so, || "the search finds as many states as is said".to_owned());
        let read = |table: &Table| table.listed_nodes();
        let (Some(expanded), Some(open)) = (read(&exploration.expanded), read(&exploration.open)) else {
            return Err(Error::Malformed("a table of states is not in hexadecimal".to_owned()));
        };
        let closure = &checker.closure;
        let passing = Passing::new(checker, &exploration.passable, &live)?;
        let tests = closure.ids().filter_map(|id| {
            if let Node::Atom(Atom::Test(test)) = &closure[id] { Some((id, test)) } else { None }
        });
        let mut tests =
            tests.map(|(id, test)| (id, test, [FixedBitSet::new(), FixedBitSet::new()])).collect_vec();
        let mut interpreter = Interpreter::new(program.variables().len());
        let (mut locations, mut values) = (Vec::new(), Vec::new());
        let (mut must, mut only_may, mut moving, mut stuck) =
            (Vec::new(), Vec::new(), FixedBitSet::new(), FixedBitSet::new());
        while locations.len() < packed.len() {
            has_its_states(packed.len() <= exploration.states)?;
            let (index, state) = (locations.len(), locations.len() as u32);
            let location = {
                let mut stored = packed.values(state);
                let location = Location::new(stored.next().unwrap_or_default() as usize);
                live[location.index()]
                    .iter()
                    .zip(stored)
                    .for_each(|(field, value)| interpreter.store[field.var.index()] = field.load(value));
                location
            };
            budget::spend(1 + moves[location.index()].len() / 4);
            for (_, test, sides) in &mut tests {
                interpreter
                    .truth(test)
                    .into_iter()
                    .for_each(|truth| sides[usize::from(!truth)].grow_and_insert(index));
            }
            let (mut is_closed, edge_count) = (expanded.contains(index), must.len() + only_may.len());
            for Move { edge, variants, is_complete, is_exact } in
                moves[location.index()].iter().filter(|_| expanded.contains(index))
            {
                is_closed &=
                    *is_complete || interpreter.trying(edge.block, |is_taken, _| is_taken == Some(false));
                for block in variants {
                    let result = interpreter.trying(block, |is_taken, interpreter| {
                        values.clear();
                        if is_taken? {
                            forget(interpreter, block, &live[edge.to.index()])?;
                            let location = passing.end(edge.to, interpreter)?;
                            values.push(location.index() as i128);
                            for field in &live[location.index()] {
                                values.push(field.stored(&interpreter.store[field.var.index()])?);
                            }
                        }
                        is_taken
                    });
                    ensure(result.is_some(), || {
                        format!("{} has a known result in state {state}", checker.move_name(Some(edge.id)))
                    })?;
                    if result == Some(true) {
                        if *is_exact { &mut must } else { &mut only_may }
                            .push((state, packed.number(&values)));
                    }
                }
            }
            if must.last().is_some_and(|edge| edge.0 == state) {
                moving.grow_and_insert(index);
            }
            if open.contains(index) {
                only_may.push((state, exploration.states as u32));
            } else {
                ensure(is_closed, || format!("every successor of state {state} is found"))?;
                if must.len() + only_may.len() == edge_count {
                    stuck.grow_and_insert(index);
                    must.extend(checker.question.halts_at(program, location).then_some((state, state)));
                }
            }
            live[location.index()]
                .iter()
                .for_each(|field| interpreter.store[field.var.index()] = Value::UNKNOWN);
            locations.push(location);
        }
        has_its_states(packed.len() == exploration.states && open.maximum() < Some(packed.len()))?;
        let size = packed.len() + usize::from(!open.is_clear());
        only_may.extend((packed.len()..size).map(|unknown| (unknown as u32, unknown as u32)));
        let edges = [&[][..], &only_may].map(|more| Relation::new(size, must.iter().chain(more).copied()));
        let tests = tests.into_iter().flat_map(|(id, _, sides)| [id, !id].into_iter().zip(sides)).collect();
        Ok(States { live, packed, locations, edges, tests, moving, stuck })
    }

    pub fn store(&self, state: u32) -> Store {
        let live = &self.live[self.locations[state as usize].index()];
        live.iter()
            .zip(self.packed.values(state).skip(1))
            .map(|(field, value)| (field.var, Int::from_i128(value).into()))
            .collect()
    }

    /// Whether every edge is a real move, and every real move an edge.
    pub fn is_exact(&self) -> bool {
        self.edges[0].pair_count() == self.edges[1].pair_count()
    }
}

/// Keeps of the values that `block` has assigned only what a state with these fields would. Its tuples
/// are shown to be complete, and it is taken to be exact, for no more than that.
fn forget(interpreter: &mut Interpreter, block: &Block, kept: &[Field]) -> Option<()> {
    for command in &block.commands {
        let Command::Assign(var, _) = *command else { continue };
        let value = match kept.binary_search_by_key(&var, |field| field.var) {
            Ok(index) => kept[index].load(kept[index].stored(&interpreter.store[var.index()])?),
            Err(_) => Value::UNKNOWN,
        };
        interpreter.set(var, value);
    }
    Some(())
}

/// The moves of each location. Tuples that are said to be complete are shown to be.
fn moves<'a>(
    checker: &Checker<'a>,
    choices: &[Choices],
    live: &[Vec<Field>],
) -> Result<Vec<Vec<Move<'a>>>, Error> {
    let (program, fresh) = (checker.program, &checker.judge.fresh);
    let choices: FxHashMap<usize, &Choices> =
        choices.iter().map(|choices| (choices.block, choices)).collect();
    let of_edge = |edge: Edge<'a>| {
        let kept = entry(live, edge.to.index(), "list of live variables")?;
        let is_kept = |var: Var| kept.binary_search_by_key(&var, |field| field.var).is_ok();
        let is_exact = program.is_exact_for(edge.id, is_kept);
        let Some(Choices { tuples, complete, .. }) = choices.get(&edge.id.index()) else {
            return Ok(Move { edge, variants: vec![edge.block.clone()], is_complete: true, is_exact });
        };
        let variants: Vec<Block> =
            tuples.iter().map(|tuple| Ok(choosing(edge.block, numbers(tuple)?))).try_collect()?;
        if *complete {
            let effect = checker.effect(edge.id);
            let gives = |block: &Block| {
                let Effect { locals, guard, after, .. } = Effect::of(block, Store::default(), fresh);
                let agree = |field: &Field| {
                    field.agree(&value(&field.var.into(), &after), &value(&field.var.into(), &effect.after))
                };
                exists(
                    &locals,
                    all(kept.iter().filter(|field| after.contains_key(&field.var)).map(agree).chain([guard])),
                )
            };
            let name = format_args!("the choices for {} give every result", checker.move_name(Some(edge.id)));
            checker.judge.require(name, &[&effect.guard], &any(variants.iter().map(gives)))?;
        }
        Ok(Move { edge, variants, is_complete: *complete, is_exact })
    };
    program
        .locations()
        .map(|location| program.edges_from(location).into_iter().map(of_edge).collect())
        .collect()
}
