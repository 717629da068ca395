//! From what is proved at the places to the answer that was printed.

use absint_answer::Initial;
use absint_arith::{Int, Linear, Var};
use absint_certificate::{Answer, Example, Precondition, Verdict};
use absint_program::{Command, Location, VarSet};
use rustc_hash::FxHashMap;

use super::layers::Checker;
use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any, equal};
use crate::error::{Error, ensure, no_location};
use crate::reader::numbers;
use crate::semantics::Effect;

/// Where the property is said to hold, and where to fail, at each location.
pub(crate) struct Preconditions(FxHashMap<Location, [Vec<Condition>; 2]>);

impl Preconditions {
    pub fn of<'a>(
        checker: &Checker<'a>,
        written: impl IntoIterator<Item = &'a Precondition>,
    ) -> Result<Preconditions, Error> {
        let mut sides: FxHashMap<Location, [Vec<Condition>; 2]> = FxHashMap::default();
        for Precondition { location, holds, fails } in written {
            let here = sides
                .entry(checker.program.location(location).ok_or_else(|| no_location(location))?)
                .or_default();
            here[0].push(checker.reader.set(holds)?);
            here[1].push(checker.reader.set(fails)?);
        }
        Ok(Preconditions(sides))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&self, location: Location) -> [Condition; 2] {
        self.0.get(&location).cloned().unwrap_or_default().map(any)
    }
}

impl<'a> Checker<'a> {
    /// Conditions that together hold of every initial state. Their other variables are arbitrary.
    pub fn initial_states(&self) -> Vec<(Location, Condition)> {
        let (program, fresh) = (self.program, &self.judge.fresh);
        let assumed = |location| self.proved_at(!self.assumption, location, None).not();
        if !program.has_set_up() {
            return vec![(program.start(), assumed(program.start()))];
        }
        let set_up = program.edges_from(program.start()).into_iter().map(|edge| {
            let assigned = edge.block.commands.iter().filter_map(|command| match command {
                Command::Assign(var, _) => Some((*var, fresh.var().into())),
                Command::Assume(_) => None,
            });
            let Effect { guard, after, .. } = Effect::of(edge.block, assigned.collect(), fresh);
            let results = after.iter().map(|(var, value)| equal(&Linear::from(*var), value));
            (edge.to, all(results.chain([guard, assumed(edge.to)])))
        });
        set_up.collect()
    }

    /// Where a state at `location` is proved to be initial, or with `truth` false, not to be.
    pub fn initial(&self, location: Location, truth: bool) -> Condition {
        let (program, fresh) = (self.program, &self.judge.fresh);
        let mut ways = vec![Truth(!program.has_set_up() && location == program.start())];
        for edge in program
            .edges_from(program.start())
            .iter()
            .filter(|edge| program.has_set_up() && edge.to == location)
        {
            let back = self.effect(edge.id).reversed(program.variables().len(), fresh);
            ways.push(if truth { back.can_surely_reach(&Truth(true)) } else { back.can_reach(&Truth(true)) });
        }
        match truth {
            true => all([any(ways), self.proved_at(self.assumption, location, None)]),
            false => any([any(ways).not(), self.proved_at(!self.assumption, location, None)]),
        }
    }

    /// Checks that the places prove the preconditions of the `initial` states, and those `everywhere`.
    pub(super) fn check_preconditions(
        &self,
        [initial, everywhere]: [&'a [Precondition]; 2],
    ) -> Result<(), Error> {
        let (initial, everywhere) = (Preconditions::of(self, initial)?, Preconditions::of(self, everywhere)?);
        for (location, states) in self.initial_states() {
            let ([holds, fails], name) = (initial.at(location), self.program.location_name(location));
            let place = self.entries.get(&location).map(|&place| &self.places[place]);
            let states = self.within_invariant(location, states);
            for (word, stores, formula) in [("holds", &holds, self.root), ("fails", &fails, !self.root)] {
                let name = format_args!("the property {word} where the precondition at {name} says");
                let proved = all([self.focus.clone(), self.proved_at(formula, location, place)]);
                self.judge.require(name, &[&states, stores], &proved)?;
            }
        }
        ensure(everywhere.is_empty() || (!self.places.is_empty() && self.focus.not().is_false()), || {
            "the preconditions have places".to_owned()
        })?;
        for (index, place) in self.places.iter().enumerate() {
            for (stores, formula) in everywhere
                .at(place.location)
                .iter()
                .zip([self.root, !self.root])
                .filter(|side| !side.0.is_false())
            {
                let name = format_args!("the precondition at {} is proved", self.place_name(index));
                self.judge.require(name, &[&place.invariant, stores], &self.proved(formula, index))?;
            }
        }
        Ok(())
    }

    /// Some initial `states`, with the invariant that they have been shown to keep.
    fn within_invariant(&self, location: Location, states: Condition) -> Condition {
        let invariant =
            self.entries.get(&location).map_or(Truth(true), |&place| self.places[place].invariant.clone());
        all([states, any([self.focus.not(), invariant])])
    }

    /// Checks that the verdict, and whether it is exact, follow from the answer's own preconditions.
    pub fn check_verdict(&self, answer: &'a Answer) -> Result<(), Error> {
        // One state settles `Initial::All` by failing, and `Initial::Some` by holding.
        let by_one = if self.question.initial == Initial::Some { Verdict::Holds } else { Verdict::Fails };
        let initial = Preconditions::of(self, &answer.initial)?;
        for (location, states) in self.initial_states() {
            let ([holds, fails], name) = (initial.at(location), self.program.location_name(location));
            let states = self.within_invariant(location, states);
            if answer.verdict != Verdict::Unknown && answer.verdict != by_one {
                let side = if answer.verdict == Verdict::Holds { &holds } else { &fails };
                self.judge.require(
                    format_args!("the verdict is true of every initial state at {name}"),
                    &[&states],
                    side,
                )?;
            }
            if answer.exact {
                self.judge.require(
                    format_args!("the precondition at {name} is exact"),
                    &[&states],
                    &any([holds, fails]),
                )?;
            }
        }
        if answer.verdict != by_one {
            return Ok(());
        }
        let example = answer.example.as_ref().map(|example| self.run(example)).transpose()?.flatten();
        let Some((location, store)) = example else {
            return Err(Error::Rejected("an initial state is given that settles the verdict".to_owned()));
        };
        let side = initial.at(location)[usize::from(by_one == Verdict::Fails)].clone();
        let settles = all([side, self.proved_at(self.assumption, location, None)]).at(&store);
        self.judge.require(format_args!("the initial state that is given settles the verdict"), &[], &settles)
    }

    /// The state that `example` makes, if that is initial, the assumptions aside. A variable whose
    /// value is not known is left to stand for any.
    fn run(&self, example: &Example) -> Result<Option<(Location, Store)>, Error> {
        let program = self.program;
        let (values, mut choices) = (numbers(&example.values)?, numbers(&example.choices)?.into_iter());
        ensure(values.len() == program.variables().len(), || {
            "the example gives each variable a value".to_owned()
        })?;
        let mut unknown = VarSet::default();
        let state = if program.has_set_up() {
            let edge = program
                .edges_from(program.start())
                .into_iter()
                .find(|edge| Some(edge.id.index()) == example.block);
            edge.and_then(|edge| {
                let approximation = program.approximation(edge.id).cloned().unwrap_or_default();
                unknown = approximation.in_values;
                let after = edge.block.run(&values, &mut || choices.next().unwrap_or_default());
                Some((edge.to, after.filter(|_| !approximation.in_guard)?))
            })
        } else {
            Some((program.start(), values))
        };
        let store = |values: Vec<Int>| {
            let values = values.into_iter().enumerate().map(|(index, value)| (Var::new(index), value.into()));
            values.filter(|entry| !unknown.contains(entry.0)).collect()
        };
        Ok(state.map(|(location, values)| (location, store(values))))
    }
}
