//! This thread's solver, and the watch that is kept on the limits while Z3 works.

use std::cell::Cell;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use absint_budget as budget;
use z3::ast::Bool;
use z3::{Context, Model, Params, SatResult, Solver, Tactic};

use crate::Unknown;

const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// About ten milliseconds' worth.
const UNWATCHED_RESOURCES: u32 = 30_000;
const UNLIMITED_RESOURCES: u32 = 0;
/// How Z3 says that it has reached its limit of resources.
const OUT_OF_RESOURCES: [&str; 2] = ["resource", "canceled"];

thread_local! {
    /// A solver with no assertions. It is taken while in use, and put back only after an answer,
    /// so no later question meets what an interrupted one left behind.
    static SOLVER: Cell<Option<Solver>> = const { Cell::new(None) };
}

/// What `read` makes of a model of the `assertions`, if they have one.
pub(crate) fn check<T>(
    assertions: impl FnOnce() -> Vec<Bool>,
    read: impl FnOnce(&Model) -> Result<T, Unknown>,
) -> Result<Option<T>, Unknown> {
    let solver = SOLVER.take().unwrap_or_else(new_solver);
    solver.push();
    assertions().iter().for_each(|assertion| solver.assert(assertion));
    let answer = match decide(&solver, &[])? {
        true => Some(read(&solver.get_model().ok_or_else(|| gave_up(&solver))?)?),
        false => None,
    };
    solver.pop(1);
    SOLVER.set(Some(solver));
    Ok(answer)
}

/// Whether the solver's assertions have a model in which the `assumptions` hold.
///
/// Most questions take less time than starting a thread does. So each is first tried with a few of
/// Z3's resource units and no watch.
pub(crate) fn decide(solver: &Solver, assumptions: &[Bool]) -> Result<bool, Unknown> {
    let check = |resource_units: u32| {
        let mut params = parameters();
        params.set_u32("rlimit", resource_units);
        solver.set_params(&params);
        match solver.check_assumptions(assumptions) {
            SatResult::Unknown => Err(gave_up(solver)),
            result => Ok(result == SatResult::Sat),
        }
    };
    if let Some(stop) = budget::stopped() {
        return Err(stop.into());
    }
    let answer = check(UNWATCHED_RESOURCES);
    if budget::limits().lane.is_none() {
        return answer.or_else(|_| watched(|| check(UNLIMITED_RESOURCES)));
    }
    // The other lanes of a race have to hear how far this one has got.
    let limits = std::iter::successors(Some(4 * UNWATCHED_RESOURCES), |units| units.checked_mul(2));
    limits.fold(answer, |answer, units| match answer {
        Err(Unknown::GaveUp(ref reason)) if OUT_OF_RESOURCES.iter().any(|words| reason.contains(words)) => {
            timed(units.into(), || watched(|| check(units)), Result::is_err)
        }
        answer => answer,
    })
}

/// Does `work`, whose limit of resources is worth so many `steps`, and moves the thread's lane on for it. Half
/// is paid beforehand, so that no lane that finishes meanwhile has long to wait, and half if it `has_run_out`.
/// A solver's resource unit takes about as long as a step.
pub(crate) fn timed<T>(steps: u64, work: impl FnOnce() -> T, has_run_out: fn(&T) -> bool) -> T {
    let half = steps / 2;
    budget::pass_time(half);
    let result = work();
    budget::pass_time(if has_run_out(&result) { half } else { 0 });
    result
}

pub(crate) fn gave_up(solver: &Solver) -> Unknown {
    Unknown::GaveUp(solver.get_reason_unknown().unwrap_or_default())
}

/// A formula without quantifiers that is equivalent to the given one.
///
/// Z3 limits the resources of solvers, and not of tactics. A solver that is made of a tactic, and is
/// left undecided by it, has the tactic's result as its assertions. If the resources ran out, those
/// still have a quantifier, and so cannot be decoded.
pub(crate) fn eliminate(resource_units: u32, formula: impl FnOnce() -> Bool) -> Result<Bool, Unknown> {
    let work = || {
        let (solver, mut params) = (Tactic::new("qe").solver(), parameters());
        params.set_u32("rlimit", resource_units);
        solver.set_params(&params);
        solver.assert(formula());
        Ok(match solver.check() {
            SatResult::Unknown => Bool::and(&solver.get_assertions()),
            decided => Bool::from_bool(decided == SatResult::Sat),
        })
    };
    timed(resource_units.into(), || watched(work), |_| false)
}

pub(crate) fn parameters() -> Params {
    let mut params = Params::new();
    // Otherwise Z3 takes over the handler of Ctrl-C during each check.
    params.set_bool("ctrl_c", false);
    params
}

pub(crate) fn new_solver() -> Solver {
    let solver = Solver::new();
    solver.set_params(&parameters());
    solver
}

/// Runs `work`, while another thread stands by to interrupt Z3 once the limits are reached.
pub(crate) fn watched<T>(work: impl FnOnce() -> Result<T, Unknown>) -> Result<T, Unknown> {
    if let Some(stop) = budget::stopped() {
        return Err(stop.into());
    }
    let (limits, context) = (budget::limits(), Context::thread_local());
    let handle = context.handle();
    let (result, stop) = std::thread::scope(|scope| {
        let (working, finished) = channel::<()>();
        let watch = scope.spawn(move || {
            let mut stop = None;
            while finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                stop = stop.or(limits.reached());
                // An interrupt that comes between two calls of Z3 may be lost, so it is repeated.
                if stop.is_some() {
                    handle.interrupt();
                }
            }
            stop
        });
        let result = work();
        drop(working);
        (result, watch.join().expect("the watch does not panic"))
    });
    let Some(stop) = stop else { return result };
    // An interrupted context fails its calls silently until a check begins, which clears the flag.
    SOLVER.take();
    new_solver().check();
    Err(stop.into())
}
