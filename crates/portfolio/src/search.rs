//! Racing the lanes, and making an answer of what the winner knows.

use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

use absint_answer::{Answer, Question, Reason};
use absint_budget::{self as budget, Handicap, Lane, Limits, Stop};
use absint_program::Program;
use absint_system::{Knowledge, Problem, StepsAsStates};

use crate::options::Options;
use crate::rounds::{Rounds, STACK_BYTES};
use crate::schedule::{ALWAYS, Features, turn};

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// Answers `question`. When the limits are reached, the answer has the bounds found until then.
pub fn verify(program: &Program, question: &Question, options: &Options) -> Answer {
    if let Some(transformed) = StepsAsStates::of(program, question) {
        return transformed.back(verify(&transformed.program, &transformed.question, options));
    }
    let prepare = || {
        let problem = Problem::new(program, question, options.goal);
        let features = Features::of(&problem);
        (problem, features)
    };
    let (known, stop) = match budget::run(&options.limits, || stacker::grow(STACK_BYTES, prepare)) {
        Ok((problem, features)) => race(&Rounds {
            problem: &problem,
            features,
            options,
            turns: options.method.turns(),
            is_first: true,
            lost_steps: 0,
        }),
        Err(stop) => (Knowledge::new(question.initial), Some(stop)),
    };
    known.into_answer(stop.map_or(Reason::Incomplete, Reason::from))
}

/// What a lane comes to know under `limits`, and what has stopped it.
fn run(rounds: &Rounds, limits: &Limits, mut known: Knowledge) -> (Knowledge, Option<Stop>) {
    let work = || {
        rounds.take(&mut known);
        budget::stopped()
    };
    let stop = budget::run(limits, work).unwrap_or_else(Some);
    (known, stop)
}

/// A lane that loses is stopped wherever it happens to be, so nothing that it knows is used.
fn race(first: &Rounds) -> (Knowledge, Option<Stop>) {
    let (options, nothing) = (first.options, || Knowledge::new(first.problem.question.initial));
    let began = budget::spent();
    let (handicap, rivals) = first.features.lanes(options.method);
    // A limit on steps is the calling thread's, and the other lanes go as far as it lets the first.
    let steps_left = options
        .limits
        .last_step
        .map_or(u64::MAX, |last| last.saturating_sub(budget::spent()))
        .min(budget::left());
    let rival =
        |rival: &(_, Handicap)| Handicap { horizon: steps_left.saturating_mul(handicap.stride), ..rival.1 };
    let handicaps: Vec<_> = [handicap].into_iter().chain(rivals.iter().map(rival)).collect();
    let lanes = Lane::race(&handicaps, options.jobs.map_or_else(|| *CORES, NonZeroUsize::get));
    let compete = |rounds: &Rounds, lane: &Lane| {
        let last_step = options.limits.last_step.filter(|_| rounds.is_first);
        let outcome =
            run(rounds, &Limits { lane: Some(lane.clone()), last_step, ..options.limits.clone() }, nothing());
        Some(outcome).filter(|_| !lane.has_lost())
    };
    let outcomes: Vec<_> = thread::scope(|scope| {
        let start = |(&(solver, _), lane): (_, &Lane)| {
            let (rounds, entrant) =
                (Rounds { turns: vec![turn(solver, ALWAYS)], is_first: false, ..*first }, lane.clone());
            let thread = thread::Builder::new().spawn_scoped(scope, move || compete(&rounds, &entrant));
            thread.inspect_err(|_| lane.leave()).ok()
        };
        let threads: Vec<_> = rivals.iter().zip(&lanes[1..]).filter_map(start).collect();
        let own = compete(first, &lanes[0]);
        [own]
            .into_iter()
            .chain(
                threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))),
            )
            .collect()
    });
    let has_first_won = outcomes[0].as_ref().is_some_and(|outcome| outcome.0.is_decided());
    let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    // A lane that had given up before the finish has not lost, but need not have got so far.
    if let Some(winner) = outcomes.iter().position(|outcome| outcome.0.is_decided()) {
        let outcome = outcomes.swap_remove(winner);
        if has_first_won {
            return outcome;
        }
        let again = Rounds {
            turns: first.turns.clone(),
            lost_steps: budget::spent().saturating_sub(began),
            ..*first
        };
        return run(&again, &options.limits, outcome.0);
    }
    let stop = outcomes.iter().filter_map(|outcome| outcome.1).min_by_key(|&stop| stop == Stop::Effort);
    let mut lanes = outcomes.into_iter().map(|outcome| outcome.0);
    let mut known = lanes.next().unwrap_or_else(nothing);
    // Merging takes steps too, and what is known is valid wherever that is cut off.
    _ = budget::run(&options.limits, || lanes.for_each(|other| known.absorb(other)));
    (known, stop)
}
