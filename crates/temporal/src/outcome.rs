//! What one pass says about the initial states.

use std::collections::BTreeMap;

use absint_answer::{Answer, Bounds, Initial, Kind, Layer, Precondition, Reason, Vacuity, Verdict, Warning};
use absint_arith::{Constraint, Cube, Int, Linear, Set, Var};
use absint_budget as budget;
use absint_logic::{Id, Quantifier, World};
use absint_program::{Location, Program};
use itertools::Itertools;

use crate::evaluate::{Evaluator, Scope};
use crate::judgement::{Judgement, judge};
use crate::model::Model;

pub(crate) struct Outcome {
    answer: Answer,
    /// The initial states, or with `everywhere` the reachable ones, that are not settled.
    open: BTreeMap<Location, Set>,
}

impl Outcome {
    pub fn of(mut evaluator: Evaluator, root: Id, reading: Initial, everywhere: bool) -> Outcome {
        let (model, layer) = (evaluator.model, &evaluator.structure.clone().layer);
        let valuation = evaluator.evaluate(root, if everywhere { Scope::Reachable } else { Scope::Initial });
        let (mut open, mut initial) = (BTreeMap::new(), Vec::new());
        for (&place, (location, states)) in layer.entries.iter().zip(&model.initial) {
            let (Bounds { must, may }, states) = (&valuation[place], &states.may.0);
            let fails = may.0.complement_within(states);
            open.insert(*location, states.minus(&must.0).minus(&fails));
            initial.push(Precondition {
                location: *location,
                holds: must.0.readable_within(states),
                fails: fails.readable_within(states),
            });
        }
        let exact = open.values().all(Set::is_empty);
        let mut regions = Vec::new();
        if everywhere {
            for (region, unsettled) in by_location(layer, &valuation) {
                open.insert(region.location, unsettled);
                regions.push(region);
            }
        }
        let Judgement { verdict, example, start } = judge(model, &initial, reading);

        let is_refuted_open = verdict == Verdict::Fails && !model.question.environment.is_empty();
        let steps = 4 * evaluator.effort.steps(model.edges.len());
        let environment = is_refuted_open
            .then(|| budget::attempt(steps, || evaluator.hostile_environment(root)).ok()?)
            .flatten();
        let warnings = vacuity(&mut evaluator).map(Warning::Vacuous).into_iter().collect();
        let derivation = Some(evaluator.into_derivation(root));
        let answer = Answer {
            verdict,
            exact,
            initial,
            everywhere: regions,
            example,
            environment,
            start,
            warnings,
            derivation,
        };
        Outcome { answer, open }
    }

    /// A store that is not settled yet, with values for all that is live. `round` varies it.
    pub fn sample(&self, model: &Model, round: u32) -> Option<Cube> {
        let open: Vec<(&Location, &Cube)> = self
            .open
            .iter()
            .flat_map(|(location, open)| open.cubes().iter().map(move |cube| (location, cube)))
            .collect();
        let mut random = fastrand::Rng::with_seed(round.into());
        let &(location, cube) = random.choice(&open)?;
        let spread = 2 * i64::from(round);
        model.live[location.index()].iter().try_fold(cube.clone(), |cube, var| {
            let fix = |value: Int| cube.and([Constraint::zero(Linear::from(var).plus(-value))]);
            fix(random.i64(-spread / 2..=spread).into()).or_else(|| fix(cube.witness().get(var).clone()))
        })
    }

    /// What a pass on a focused model shows of the whole of `model`, if that is the verdict.
    pub fn unfocused(mut self, model: &Model) -> Option<Outcome> {
        let focus = Set::from(self.answer.derivation.as_ref()?.focus.clone()?);
        let (settled, example) = (std::mem::take(&mut self.answer.initial), self.answer.example.as_mut()?);
        example.values = focus
            .vars()
            .sorted()
            .dedup()
            .map(|var| (var, focus.cubes()[0].witness().get(var).clone()))
            .collect();
        for (location, states) in &model.initial {
            let own = settled.iter().find(|own| own.location == *location);
            let [holds, fails] = [own.map(|own| &own.holds), own.map(|own| &own.fails)].map(|side| {
                side.map(|side| side.intersect(&focus).readable_within(&states.may.0)).unwrap_or_default()
            });
            self.open.insert(*location, states.may.0.minus(&holds).minus(&fails));
            self.answer.initial.push(Precondition { location: *location, holds, fails });
        }
        self.answer.exact = self.is_complete();
        Some(self)
    }

    pub fn is_decided(&self) -> bool {
        !matches!(self.answer.verdict, Verdict::Unknown(_))
    }

    /// Whether more effort has nothing to add.
    pub fn is_complete(&self) -> bool {
        self.open.values().all(Set::is_empty)
    }

    pub fn improves_on(&self, earlier: &Outcome) -> bool {
        if self.is_decided() != earlier.is_decided() {
            return self.is_decided();
        }
        !earlier
            .open
            .iter()
            .all(|(location, open)| open.is_subset_of(self.open.get(location).unwrap_or(&Set::empty())))
    }
}

/// The precondition at each reachable location, and the stores that it leaves open. A store is
/// settled if it is so whatever the history.
fn by_location(layer: &Layer, valuation: &[Bounds]) -> Vec<(Precondition, Set)> {
    let reachable = (0..layer.places.len()).filter(|&place| !layer.invariant[place].is_empty());
    let groups = reachable.into_group_map_by(|&place| layer.places[place].location);
    let at = |(location, places): (Location, Vec<usize>)| {
        let gather = |part: &dyn Fn(&Set, &Bounds) -> Set| -> Set {
            places.iter().flat_map(|&place| part(&layer.invariant[place], &valuation[place])).collect()
        };
        let states = gather(&|invariant, _| invariant.clone());
        let holds = gather(&|invariant, bounds| invariant.minus(&bounds.must.0)).complement_within(&states);
        let fails =
            gather(&|invariant, bounds| invariant.intersect(&bounds.may.0)).complement_within(&states);
        let open = gather(&|invariant, bounds| invariant.intersect(&bounds.may.0).minus(&bounds.must.0));
        (Precondition { location, holds, fails }, open)
    };
    groups.into_iter().sorted().map(at).collect()
}

/// Why the verdict may say nothing, if there is a reason.
fn vacuity(evaluator: &mut Evaluator) -> Option<Vacuity> {
    let Model { question, program, ref initial, .. } = *evaluator.model;
    if initial.is_empty() {
        return Some(Vacuity::NoInitialState);
    }
    if question.kind != Kind::Temporal || question.always_has_path(program) || question.formula.is_condition()
    {
        return None;
    }
    let has_path = evaluator.closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
    let fair = evaluator.evaluate(has_path, Scope::Initial);
    let mut entries = evaluator.structure.layer.entries.iter().zip(initial);
    entries
        .any(|(&place, (_, states))| !states.must.0.is_subset_of(&fair[place].may.0))
        .then_some(Vacuity::NoFairPath)
}

/// The answer to give; `reason` says why the search ended, should the verdict be open.
pub(crate) fn answer(outcome: Option<Outcome>, reason: Reason) -> Answer {
    let unknown = Verdict::Unknown(reason);
    match outcome {
        Some(outcome) if outcome.is_decided() => outcome.answer,
        Some(outcome) => Answer { verdict: unknown, ..outcome.answer },
        None => Answer {
            verdict: unknown,
            exact: false,
            initial: Vec::new(),
            everywhere: Vec::new(),
            example: None,
            environment: None,
            start: None,
            warnings: Vec::new(),
            derivation: None,
        },
    }
}

/// `answer`, where a store is settled only if it is so whatever values the previous state had.
pub(crate) fn in_own_variables(mut answer: Answer, program: &Program) -> Answer {
    let is_added = |var: Var| var.index() >= program.variables().len();
    for precondition in &mut answer.everywhere {
        let [holds, fails] = [&precondition.holds, &precondition.fails]
            .map(|stores| stores.complement().project(is_added).complement());
        (precondition.holds, precondition.fails) = (holds, fails);
    }
    // Nothing lies before an initial state, so the added variables are arbitrary there.
    for stores in
        answer.initial.iter_mut().flat_map(|precondition| [&mut precondition.holds, &mut precondition.fails])
    {
        *stores = stores.project(is_added);
    }
    answer.example.iter_mut().for_each(|example| example.values.retain(|(var, _)| !is_added(*var)));
    answer
}
