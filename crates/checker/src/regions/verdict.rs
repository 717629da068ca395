//! From what is proved at the places to the answer that was printed.

use std::collections::HashMap;

use absint_answer::Initial;
use absint_arith::{Int, Linear, Var};
use absint_certificate::{Answer, Example, Precondition, Verdict};
use absint_program::{Command, Location, VarSet};
use itertools::Itertools;

use super::layers::Checker;
use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any, equal};
use crate::error::{Error, ensure};
use crate::semantics::Effect;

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

    pub fn check_answer(&self, answer: &'a Answer) -> Result<(), Error> {
        // One state settles `Initial::All` by failing, and `Initial::Some` by holding.
        let by_one = if self.question.initial == Initial::Some { Verdict::Holds } else { Verdict::Fails };
        let [initial, everywhere] = [&answer.initial, &answer.everywhere]
            .map(|all| all.iter().into_group_map_by(|own| &own.location[..]));
        for (location, states) in self.initial_states() {
            let [holds, fails] = self.sides(&initial, location)?;
            let name = self.program.location_name(location);
            let place = self.entries.get(&location).map(|&place| &self.places[place]);
            let invariant = place.map_or(Truth(true), |place| place.invariant.clone());
            let states = all([states, any([self.focus.not(), invariant])]);
            for (word, stores, formula) in [("holds", &holds, self.root), ("fails", &fails, !self.root)] {
                let name = format_args!("the property {word} where the precondition at {name} says");
                let proved = all([self.focus.clone(), self.proved_at(formula, location, place)]);
                self.judge.require(name, &[&states, stores], &proved)?;
            }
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
        ensure(
            answer.everywhere.is_empty() || (!self.places.is_empty() && self.focus.not().is_false()),
            || "the preconditions have places".to_owned(),
        )?;
        for (index, place) in self.places.iter().enumerate().filter(|_| !answer.everywhere.is_empty()) {
            for (stores, formula) in
                self.sides(&everywhere, place.location)?.iter().zip([self.root, !self.root])
            {
                let name = format_args!("the precondition at {} is proved", self.place_name(index));
                self.judge.require(name, &[&place.invariant, stores], &self.proved(formula, index))?;
            }
        }
        if answer.verdict != by_one {
            return Ok(());
        }
        let example = answer.example.as_ref().map(|example| self.run(example)).transpose()?.flatten();
        let Some((location, store)) = example else {
            return Err(Error::Rejected("an initial state is given that settles the verdict".to_owned()));
        };
        let side = self.sides(&initial, location)?[usize::from(by_one == Verdict::Fails)].clone();
        let settles = all([side, self.proved_at(self.assumption, location, None)]).at(&store);
        self.judge.require(format_args!("the initial state that is given settles the verdict"), &[], &settles)
    }

    /// Where the property is said to hold at `at`, and where to fail.
    fn sides(
        &self,
        preconditions: &HashMap<&str, Vec<&'a Precondition>>,
        at: Location,
    ) -> Result<[Condition; 2], Error> {
        let mut sides = [Vec::new(), Vec::new()];
        for own in preconditions.get(self.program.location_name(at)).into_iter().flatten() {
            sides[0].push(self.reader.set(&own.holds)?);
            sides[1].push(self.reader.set(&own.fails)?);
        }
        Ok(sides.map(any))
    }

    /// The state that `example` makes, if that is initial, the assumptions aside. A variable whose
    /// value is not known is left to stand for any.
    fn run(&self, example: &Example) -> Result<Option<(Location, Store)>, Error> {
        let program = self.program;
        let numbers = |texts: &[String]| {
            let number = |text: &String| {
                text.parse().map_err(|_| Error::Malformed(format!("{text:?} is not a number")))
            };
            texts.iter().map(number).collect::<Result<Vec<Int>, _>>()
        };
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
