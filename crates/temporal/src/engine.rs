//! The engine that keeps sets of stores as unions of cubes.

use std::cell::RefCell;
use std::rc::Rc;

use absint_arith::{Constraint, Cube, Int, Linear};
use absint_budget as budget;
use absint_program::Location;
use absint_system::{Effort, Engine, Finding, Knowledge, Problem};

use crate::evaluate::{Evaluator, Prophecies};
use crate::frame::Bounder;
use crate::model::Model;
use crate::outcome::finding;

/// How the formula is bounded.
pub enum Technique {
    TruthProphecies,
    CounterProphecies,
    /// Truth prophecies, from one initial store that is not settled yet.
    FromOneStore,
    /// By a function of the caller's, such as abstraction refinement.
    Delegated(Box<Bounder>),
}

/// The blocks of a problem as linear transitions. Engines share them, from one level of effort to the next.
pub struct Linearised<'p> {
    problem: &'p Problem<'p>,
    latest: RefCell<Option<(Effort, Rc<Model<'p>>)>>,
}

impl<'p> Linearised<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Linearised<'p> {
        Linearised { problem, latest: RefCell::default() }
    }

    fn model(&self, effort: Effort) -> Rc<Model<'p>> {
        let latest = self.latest.borrow().clone();
        if let Some((_, model)) = latest.filter(|(made_with, model)| !model.is_coarse || *made_with >= effort)
        {
            return model;
        }
        let Problem { program, question, closure, assumption, goal, .. } = self.problem;
        let model =
            Rc::new(Model::new(program, question, closure, *assumption, goal.everywhere, Some(effort)));
        self.latest.replace(Some((effort, model.clone())));
        model
    }
}

pub struct CubeEngine<'p> {
    linearised: Rc<Linearised<'p>>,
    technique: Technique,
}

impl<'p> CubeEngine<'p> {
    pub fn new(linearised: Rc<Linearised<'p>>, technique: Technique) -> CubeEngine<'p> {
        CubeEngine { linearised, technique }
    }
}

impl Engine for CubeEngine<'_> {
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding> {
        let (problem, model) = (self.linearised.problem, &*self.linearised.model(effort));
        let evaluator = |model, prophecies, effort| Evaluator::new(problem, model, prophecies, effort);
        match &self.technique {
            Technique::TruthProphecies => Some(finding(evaluator(model, Prophecies::Truth, effort))),
            Technique::CounterProphecies => Some(finding(evaluator(model, Prophecies::Counter, effort))),
            Technique::Delegated(bounder) => {
                Some(finding(evaluator(model, Prophecies::Truth, effort).told_by(bounder)))
            }
            Technique::FromOneStore => {
                let from_sample = || {
                    let focus = sample(known, model, effort)?;
                    let focused = model.focused(focus.clone());
                    finding(Evaluator::new(problem, &focused, Prophecies::Truth, effort.max(Effort(1))))
                        .unfocused(&focus, &model.initial)
                };
                budget::attempt(4 * effort.steps(model.edges.len()), from_sample).ok()?
            }
        }
    }
}

/// A store that is not settled yet, with values for all that is live. It varies with the effort.
fn sample(known: &Knowledge, model: &Model, effort: Effort) -> Option<Cube> {
    let cubes =
        known.open().flat_map(|(location, open)| open.cubes().iter().map(move |cube| (location, cube)));
    let (open, mut random) =
        (cubes.collect::<Vec<(Location, &Cube)>>(), fastrand::Rng::with_seed(effort.0.into()));
    let &(location, cube) = random.choice(&open)?;
    let (live, spread) = (&model.live[location.index()], 2 * i64::from(effort.0));
    // Another engine may have told more variables apart than the model does.
    let cube = cube.project(|var| !live.contains(var)).into_iter().next()?;
    live.iter().filter(|&var| !model.program.is_previous(var)).try_fold(cube, |cube, var| {
        let fix = |value: Int| cube.and([Constraint::zero(Linear::from(var).plus(-value))]);
        fix(random.i64(-spread / 2..=spread).into()).or_else(|| fix(cube.witness().get(var).clone()))
    })
}
