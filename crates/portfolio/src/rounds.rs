//! One lane: giving its engines their turns, and merging what they find.

use std::rc::Rc;

use absint_bounded::Bounded;
use absint_budget as budget;
use absint_explicit::Explorer;
use absint_safety::{Guidance, Reachability, Unrolled};
use absint_symbolic::Symbolic;
use absint_system::{Effort, Engine, Goal, Knowledge, Problem};
use absint_temporal::{CubeEngine, Linearised, Technique};
use rustc_hash::FxHashMap;

use crate::options::Options;
use crate::schedule::{Features, Method, Solver, Turn};

/// The steps spent on an exact and short precondition once the verdict is known.
const POLISH: u64 = 2_000_000;
/// The same with many variables, where cubes seldom add anything.
const BRIEF_POLISH: u64 = 200_000;

/// Recursion follows the nesting of the formula, whatever stack the thread has. It is only reserved: pages
/// that are not reached cost nothing.
pub(crate) const STACK_BYTES: usize = 64 << 20;

pub(crate) struct Rounds<'p> {
    pub problem: &'p Problem<'p>,
    pub features: Features,
    pub options: &'p Options,
    pub turns: Vec<Turn>,
    /// Whether it is the first lane, which has the user's engines and goes on after the verdict.
    pub is_first: bool,
    /// The steps that it took in a race that it has lost. It has to take them again, and finish that turn.
    pub lost_steps: u64,
}

impl<'p> Rounds<'p> {
    /// Adds to what is `known`, with more effort each round, until that is good enough.
    pub fn take(&self, known: &mut Knowledge) {
        let (goal, polish) = match self.is_first {
            true => (
                self.problem.goal,
                if self.features.is_wide {
                    BRIEF_POLISH
                } else {
                    POLISH + (4 * self.lost_steps).min(2 * POLISH)
                },
            ),
            false => (Goal { is_for_verdict: true, ..self.problem.goal }, 0),
        };
        let mut referee = Referee { goal, known, polish, polish_ends: None };
        referee.take_stock();
        // Even if the time is up, one turn can show what needs no move.
        if referee.known.is_empty() || !referee.is_over() {
            stacker::grow(STACK_BYTES, || self.take_turns(&mut referee));
        }
    }

    fn take_turns(&self, referee: &mut Referee) {
        let (linearised, mut engines) = (Rc::new(Linearised::new(self.problem)), FxHashMap::default());
        let mut added: Vec<_> = self
            .options
            .engines
            .iter()
            .filter(|_| self.is_first)
            .map(|maker| maker.make(self.problem))
            .collect();
        for effort in (0..=Effort::MOST.0).map(Effort) {
            for engine in &mut added {
                referee.give_turn(&mut **engine, "", effort);
                if referee.is_over() {
                    return;
                }
            }
            for &Turn { solver, from_round, applies } in &self.turns {
                if effort.0 >= from_round && applies(&self.features, referee.known) {
                    tracing::info!(effort = effort.0, ?solver, steps = budget::spent(), "evaluating");
                    referee.give_turn(
                        &mut **engines.entry(solver).or_insert_with(|| self.make(solver, &linearised)),
                        solver.name(),
                        effort,
                    );
                }
                if referee.is_over() {
                    return;
                }
            }
        }
    }

    fn make(&self, solver: Solver, linearised: &Rc<Linearised<'p>>) -> Box<dyn Engine + 'p> {
        let on_cubes = |technique| Box::new(CubeEngine::new(linearised.clone(), technique));
        match (solver, self.options.method) {
            (Solver::Explicit, _) => Box::new(Explorer::new(self.problem)),
            (Solver::Pdr, _) => Box::new(Reachability::new(self.problem, Guidance::Local)),
            (Solver::GuidedPdr, _) => Box::new(Reachability::new(self.problem, Guidance::Global)),
            (Solver::Diagrams, _) => Box::new(Symbolic::new(self.problem)),
            (Solver::Bounded, _) if self.features.is_invariance => Box::new(Unrolled::new(self.problem)),
            (Solver::Bounded, _) => Box::new(Bounded::new(self.problem)),
            (Solver::Abstraction, Method::Abstraction(separation)) => {
                on_cubes(absint_refine::technique(absint_refine::Options {
                    separation,
                    thorough: self.options.thorough,
                }))
            }
            (Solver::Tableau | Solver::Abstraction, _) => on_cubes(Technique::TruthProphecies),
            (Solver::Sample, _) => on_cubes(Technique::FromOneStore),
            (Solver::Prophecy, _) => on_cubes(Technique::CounterProphecies),
        }
    }
}

struct Referee<'a> {
    goal: Goal,
    known: &'a mut Knowledge,
    polish: u64,
    /// The count of steps at which the search ends, once the verdict is known.
    polish_ends: Option<u64>,
}

impl Referee<'_> {
    fn give_turn(&mut self, engine: &mut dyn Engine, name: &'static str, effort: Effort) {
        let known = &mut *self.known;
        let mut turn =
            || engine.advance(known, effort).into_iter().for_each(|finding| known.merge(finding.by(name)));
        match self.polish_ends {
            Some(end) => drop(budget::attempt(end.saturating_sub(budget::spent()), turn)),
            None => turn(),
        }
        self.take_stock();
    }

    /// The verdict is the finish of the race.
    fn take_stock(&mut self) {
        if self.known.is_decided() && budget::finish() && (!self.goal.exact || self.known.is_complete()) {
            self.polish_ends.get_or_insert(budget::spent() + self.polish);
        }
    }

    fn is_over(&self) -> bool {
        budget::stopped().is_some()
            || self.polish_ends.is_some_and(|end| budget::spent() >= end)
            || (self.known.is_complete() && !self.known.is_long_list())
            || (self.goal.is_for_verdict && self.known.is_decided())
    }
}
