//! Giving the engines their turns, and merging what they find.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use absint_answer::{Answer, Question, Reason};
use absint_budget::{self as budget, Limits};
use absint_explicit::Explorer;
use absint_pdr::Reachability;
use absint_program::Program;
use absint_system::{Effort, Engine, Finding, Goal, Knowledge, Problem, StepsAsStates};
use absint_temporal::{CubeEngine, Linearised, Technique};
use rustc_hash::FxHashMap;

use crate::schedule::{Features, Method, Solver};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub method: Method,
    pub goal: Goal,
    /// Whether abstraction checks its models thoroughly, and not only compositionally.
    pub thorough: bool,
    /// Engines beyond the method's own. They begin each round.
    pub engines: Vec<EngineMaker>,
    pub limits: Limits,
}

type Make = dyn for<'p> Fn(&'p Problem<'p>) -> Box<dyn Engine + 'p> + Send + Sync;

/// Makes an engine for each problem.
#[derive(Clone)]
pub struct EngineMaker(Arc<Make>);

impl EngineMaker {
    pub fn new(
        make: impl for<'p> Fn(&'p Problem<'p>) -> Box<dyn Engine + 'p> + Send + Sync + 'static,
    ) -> EngineMaker {
        EngineMaker(Arc::new(make))
    }
}

impl fmt::Debug for EngineMaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EngineMaker")
    }
}

/// The steps spent on an exact and short precondition once the verdict is known.
const POLISH: u64 = 2_000_000;

/// The steps of a brief turn: about a twentieth of a second's worth in the first round. In the later
/// ones it gets about half of what the other engines do.
fn brief(round: u32) -> u64 {
    if round == 0 { 300_000 } else { 1_000_000 << (2 * round) }
}

/// Recursion follows the nesting of the formula, whatever stack the caller's thread has. It is only
/// reserved: pages that are not reached cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// Answers `question`. When the limits are reached, the answer has the bounds found until then.
pub fn verify(program: &Program, question: &Question, options: &Options) -> Answer {
    if let Some(transformed) = StepsAsStates::of(program, question) {
        return transformed.back(verify(&transformed.program, &transformed.question, options));
    }
    let mut known = Knowledge::new(question.initial);
    let stop = budget::run(&options.limits, || {
        stacker::grow(STACK_BYTES, || {
            take_turns(&Problem::new(program, question, options.goal), options, &mut known)
        });
        budget::stopped()
    });
    known.into_answer(stop.unwrap_or_else(Some).map_or(Reason::Incomplete, Reason::from))
}

fn take_turns<'p>(problem: &'p Problem<'p>, options: &Options, known: &mut Knowledge) {
    let (linearised, mut features) = (Rc::new(Linearised::new(problem)), Features::of(problem));
    let explorer = Rc::new(RefCell::new(Explorer::new(problem)));
    let make = |solver: Solver| -> Box<dyn Engine + 'p> {
        let on_cubes = |technique| Box::new(CubeEngine::new(linearised.clone(), technique));
        match (solver, options.method) {
            (Solver::Explicit, _) => Box::new(SharedSearch(explorer.clone(), Explorer::advance)),
            (Solver::Exhaustive, _) => Box::new(SharedSearch(explorer.clone(), Explorer::exhaust)),
            (Solver::Pdr, _) => Box::new(Reachability::new(problem)),
            (Solver::Abstraction, Method::Abstraction(separation)) => {
                on_cubes(absint_refine::technique(absint_refine::Options {
                    separation,
                    thorough: options.thorough,
                }))
            }
            (Solver::Tableau | Solver::Abstraction, _) => on_cubes(Technique::TruthProphecies),
            (Solver::Sample, _) => on_cubes(Technique::FromOneStore),
            (Solver::Prophecy, _) => on_cubes(Technique::CounterProphecies),
        }
    };
    let mut added: Vec<_> = options.engines.iter().map(|maker| maker.0(problem)).collect();
    let (mut engines, mut referee) =
        (FxHashMap::default(), Referee { goal: problem.goal, known, polish_ends: None });
    for round in 0..=Effort::MOST.0 {
        for engine in &mut added {
            referee.give_turn(&mut **engine, "", Effort(round), None);
            if referee.is_over() {
                return;
            }
        }
        for turn in options.method.schedule().iter().filter(|turn| round >= turn.from_round) {
            features.search_may_cover = explorer.borrow().may_cover();
            if !(turn.applies)(&features, referee.known) {
                continue;
            }
            let (engine, finished) = engines.entry(turn.solver).or_insert_with(|| (make(turn.solver), None));
            let ends = turn.is_brief.then(|| budget::spent() + brief(round));
            loop {
                let next = finished.map_or(Effort(0), |effort: Effort| Effort(effort.0 + 1));
                let effort = if turn.is_brief { next } else { Effort(round + turn.ahead) };
                // An engine on cubes keeps nothing between turns, so it would only find the same again.
                if turn.solver == Solver::Tableau && (effort < next || effort > Effort::MOST) {
                    break;
                }
                tracing::info!(effort = effort.0, solver = ?turn.solver, "evaluating");
                let has_finished = referee.give_turn(
                    &mut **engine,
                    turn.solver.name(),
                    effort,
                    ends.map(|end| end.saturating_sub(budget::spent())),
                );
                *finished = if has_finished { Some(effort) } else { *finished };
                if referee.is_over() {
                    return;
                } else if !(turn.is_brief && has_finished) {
                    break;
                }
            }
        }
    }
}

/// One of the ways to go on with the one explicit search.
struct SharedSearch<'p>(
    Rc<RefCell<Explorer<'p>>>,
    fn(&mut Explorer<'p>, &Knowledge, Effort) -> Option<Finding>,
);

impl Engine for SharedSearch<'_> {
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding> {
        self.1(&mut self.0.borrow_mut(), known, effort)
    }
}

struct Referee<'a> {
    goal: Goal,
    known: &'a mut Knowledge,
    /// The count of steps at which the search ends, once the verdict is known.
    polish_ends: Option<u64>,
}

impl Referee<'_> {
    /// Gives `engine` a turn of at most these `steps`, and says whether it came to its end.
    fn give_turn(
        &mut self,
        engine: &mut dyn Engine,
        name: &'static str,
        effort: Effort,
        steps: Option<u64>,
    ) -> bool {
        let known = &mut *self.known;
        let mut turn =
            || engine.advance(known, effort).into_iter().for_each(|finding| known.merge(finding.by(name)));
        let for_polish = self.polish_ends.map(|end| end.saturating_sub(budget::spent()));
        let has_finished = match steps.into_iter().chain(for_polish).min() {
            Some(steps) => budget::attempt(steps, turn).is_ok(),
            None => {
                turn();
                true
            }
        };
        if known.is_decided() && (!self.goal.exact || known.is_complete()) {
            self.polish_ends.get_or_insert(budget::spent() + POLISH);
        }
        has_finished
    }

    fn is_over(&self) -> bool {
        budget::stopped().is_some()
            || self.polish_ends.is_some_and(|end| budget::spent() >= end)
            || (self.known.is_complete() && !self.known.is_long_list())
            || (self.goal.is_for_verdict && self.known.is_decided())
    }
}
