//! Places, the moves between them, and what has been proved there.
//!
//! A run of the program is followed through the places of each layer. Whatever is established at a
//! place is true of the states that runs have there, given the history that led to them.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use absint_answer::Question;
use absint_certificate::{self as written, Certificate, FormulaId, Memory, Within};
use absint_logic::{Closure, Id, Node, Quantifier, World};
use absint_program::{BlockId, Location, Program};
use rustc_hash::FxHashMap;

use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any};
use crate::error::{Error, ensure, entry, no_location, numbered};
use crate::reader::Reader;
use crate::semantics::Effect;
use crate::unfolding::{self, Laws};
use crate::validity::Judge;

pub(crate) struct Checker<'a> {
    pub program: &'a Program,
    pub question: &'a Question,
    pub reader: Reader<'a>,
    pub judge: &'a Judge,
    pub closure: Closure,
    pub root: Id,
    /// The request and the grant of each pair.
    pub fairness: Vec<[Id; 2]>,
    pub assumption: Id,
    /// The initial stores from which the layers follow runs.
    pub focus: Condition,
    /// `E true`.
    pub has_path: Id,
    /// The places of the newest layer, and the one of each location's initial states.
    pub places: Vec<Place>,
    pub entries: FxHashMap<Location, usize>,
    layers: usize,
    locations: FxHashMap<&'a str, Location>,
    effects: Vec<OnceCell<Rc<Effect>>>,
    /// Where each test is proved.
    pub atoms: RefCell<FxHashMap<Id, Condition>>,
}

/// A past formula, with lists of formulas that each show it true of the previous state.
pub(crate) type Recollection = (Id, Vec<Vec<Id>>);

#[derive(Clone)]
pub(crate) struct Place {
    pub location: Location,
    pub halted: bool,
    pub invariant: Condition,
    /// A past formula was true of the previous state if the path satisfies all of one of its lists.
    pub memory: unfolding::Memory,
    pub moves: Vec<Move>,
    /// Where quantified formulas are true.
    pub claimed: FxHashMap<Id, Condition>,
}

/// The moves of a place cover all that the program can do there.
#[derive(Clone)]
pub(crate) struct Move {
    /// `None` repeats a terminated state.
    pub block: Option<BlockId>,
    pub when: Condition,
    pub effect: Rc<Effect>,
    pub to: usize,
}

impl<'a> Checker<'a> {
    pub fn new(
        program: &'a Program,
        question: &'a Question,
        certificate: &'a Certificate,
        judge: &'a Judge,
    ) -> Checker<'a> {
        let mut closure = Closure::default();
        let root = question.add_root(program, &mut closure);
        let fairness = question.add_fairness(program, &mut closure).into_iter().map(Into::into).collect();
        let assumptions: Vec<Id> = question.assumptions.iter().map(|formula| closure.add(formula)).collect();
        Checker {
            program,
            question,
            reader: Reader::new(certificate),
            judge,
            assumption: closure.and(assumptions),
            focus: Truth(true),
            has_path: closure.quantified(Quantifier::Some, World::Program, Id::TRUE),
            closure,
            root,
            fairness,
            places: Vec::new(),
            entries: FxHashMap::default(),
            layers: 0,
            locations: program
                .locations()
                .map(|location| (program.location_name(location), location))
                .collect(),
            effects: vec![OnceCell::new(); program.edges().len()],
            atoms: RefCell::default(),
        }
    }

    pub fn narrow(&mut self, focus: &'a str) -> Result<(), Error> {
        // A predecessor may be reachable from any initial state.
        let looks_back = self.closure.ids().any(|id| matches!(self.closure[id], Node::SomeBefore(_)));
        ensure(!looks_back, || "a formula with backward modalities has no focus".to_owned())?;
        self.focus = self.reader.set(focus)?;
        Ok(())
    }

    pub fn add_layer(&mut self, layer: &'a written::Layer) -> Result<(), Error> {
        numbered(layer.places.iter().map(|place| place.id), "place")?;
        let index = layer.places.iter().map(|place| (&place.within, place.id)).collect();
        let mut places = Vec::new();
        for place in &layer.places {
            places.push(Place { invariant: self.reader.set(&place.invariant)?, ..self.place(layer, place)? });
        }
        let parents = std::mem::replace(&mut self.places, places);
        for place in &layer.places {
            self.places[place.id].moves = self.moves(layer, place, &parents, &index)?;
        }
        self.enter(&index, layer.remembers.len())?;
        self.layers += 1;
        Ok(())
    }

    fn place(&self, layer: &written::Layer, place: &written::Place) -> Result<Place, Error> {
        match (&place.within, &layer.remembers[..], self.layers) {
            (Within::Location(name) | Within::Halted(name), [], 0) => Ok(Place {
                location: *self.locations.get(&name[..]).ok_or_else(|| no_location(name))?,
                halted: matches!(place.within, Within::Halted(_)),
                invariant: Truth(true),
                memory: unfolding::Memory::new(),
                moves: Vec::new(),
                claimed: FxHashMap::default(),
            }),
            (Within::Place(parent, memory), past @ [_, ..], 1..) => {
                let mut place = entry(&self.places, *parent, "place")?.clone();
                place.memory.extend(self.recollections(past, memory)?);
                Ok(place)
            }
            _ => Err(Error::Malformed(format!("place {} is of the wrong kind for its layer", place.id))),
        }
    }

    fn recollections(&self, pasts: &[FormulaId], memories: &[Memory]) -> Result<Vec<Recollection>, Error> {
        ensure(pasts.len() == memories.len(), || {
            "there is a memory for each formula that is remembered".to_owned()
        })?;
        let mut recollections = Vec::new();
        for (&past, memory) in pasts.iter().zip(memories) {
            let past = self.laws().id(past)?;
            for (id, lists) in [(past, &memory.true_if), (!past, &memory.false_if)] {
                ensure(past.is_primal(), || {
                    "a layer remembers formulas, and not their negations".to_owned()
                })?;
                recollections.push((id, self.laws().recollection(id, lists)?));
            }
        }
        Ok(recollections)
    }

    /// Where, at `place`, all of `formulas` hold if the rest of the path satisfies `next`.
    pub fn suffices(
        &self,
        place: usize,
        formulas: &[Id],
        next: &[Id],
        may_postpone: &dyn Fn(Id) -> bool,
    ) -> Condition {
        self.laws().suffices(
            (&self.places[place].memory, &|id| self.proved(id, place)),
            formulas,
            next,
            may_postpone,
        )
    }

    /// Where a move from `place` may leave these recollections.
    fn justifies(&self, place: usize, recollections: &[Recollection]) -> Condition {
        all(recollections.iter().flat_map(|(past, lists)| {
            lists.iter().map(|list| self.suffices(place, &[self.laws().recalled(*past)], list, &|_| true))
        }))
    }

    /// The moves of `written`, each checked to keep the invariant. Those to no place are impossible.
    fn moves(
        &self,
        layer: &written::Layer,
        written: &'a written::Place,
        parents: &[Place],
        index: &FxHashMap<&Within, usize>,
    ) -> Result<Vec<Move>, Error> {
        let (place, name) = (&self.places[written.id], self.place_name(written.id));
        let mut moves = Vec::new();
        let mut add = |block, when: Condition, effect: Rc<Effect>, to: Within| {
            let to = index.get(&to).copied();
            self.judge.require(
                format_args!("{} from {name} keeps the invariant", self.move_name(block)),
                &[&place.invariant, &when, &effect.guard],
                &to.map_or(Truth(false), |to| self.places[to].invariant.at(&effect.after)),
            )?;
            moves.extend(to.map(|to| Move { block, when, effect, to }));
            Ok(())
        };
        if let (Within::Place(parent, _), past) = (&written.within, &layer.remembers) {
            let mut cases = Vec::new();
            for written::Switch { when, memory } in &written.switches {
                let when = self.reader.set(when)?;
                let justified = self.justifies(written.id, &self.recollections(past, memory)?);
                self.judge.require(
                    format_args!("the memory of {name} is true"),
                    &[&place.invariant, &when],
                    &justified,
                )?;
                for old in &parents[*parent].moves {
                    let to = Within::Place(old.to, memory.clone());
                    add(old.block, all([old.when.clone(), when.clone()]), old.effect.clone(), to)?;
                }
                cases.push(when);
            }
            self.judge.require(
                format_args!("some switch applies at {name}"),
                &[&place.invariant],
                &any(cases),
            )?;
            return Ok(moves);
        }
        let location_name = |location| self.program.location_name(location).to_owned();
        for edge in self.program.edges_from(place.location).into_iter().filter(|_| !place.halted) {
            add(Some(edge.id), Truth(true), self.effect(edge.id), Within::Location(location_name(edge.to)))?;
        }
        if self.question.halts_at(self.program, place.location) {
            let (when, stay) = (self.terminated(place.location, place.halted), Effect::guarded(Truth(true)));
            add(None, when, stay.into(), Within::Halted(location_name(place.location)))?;
        }
        Ok(moves)
    }

    /// Finds the places of the initial states, and checks their invariants.
    fn enter(&mut self, index: &FxHashMap<&Within, usize>, remembered: usize) -> Result<(), Error> {
        let mut entries = FxHashMap::default();
        for (location, states) in self.initial_states() {
            let name = self.program.location_name(location);
            let at_start = Memory { true_if: Vec::new(), false_if: vec![Vec::new()] };
            let within = match self.entries.get(&location) {
                Some(&parent) => Within::Place(parent, vec![at_start; remembered]),
                None => Within::Location(name.to_owned()),
            };
            let place = index.get(&within).copied();
            let invariant = place.map_or(&Truth(false), |place| &self.places[place].invariant);
            self.judge.require(
                format_args!("the invariant holds initially at {name}"),
                &[&states, &self.focus],
                invariant,
            )?;
            entries.extend(place.map(|place| (location, place)));
        }
        self.entries = entries;
        Ok(())
    }

    pub fn effect(&self, block: BlockId) -> Rc<Effect> {
        let effect = || {
            let effect = Effect::of(self.program.edge(block).block, Store::default(), &self.judge.fresh);
            Effect { approximation: self.program.approximation(block).cloned(), ..effect }.into()
        };
        self.effects[block.index()].get_or_init(effect).clone()
    }

    pub fn laws(&self) -> Laws<'_> {
        Laws(&self.closure)
    }

    pub fn place_name(&self, place: usize) -> String {
        let Place { location, halted, .. } = self.places[place];
        format!(
            "{}{} (place {place})",
            self.program.location_name(location),
            if halted { ", ended" } else { "" }
        )
    }

    pub fn move_name(&self, block: Option<BlockId>) -> String {
        block.map_or("halting".to_owned(), |id| {
            format!("the block on line {}", self.program.edge(id).block.line)
        })
    }
}
