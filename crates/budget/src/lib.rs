//! Limits on effort, time and memory for the computations of one thread.
//!
//! Exact arithmetic can take exponential time anywhere, so work is counted where it is done, by
//! [`spend`], and a computation that overruns is unwound to the [`attempt`] or [`run`] that began
//! it. There the overrun becomes a [`Stop`] value. No operation in between can mistake it for an
//! answer, and none needs an error path. This needs `panic = "unwind"`, Cargo's default.
//!
//! Effort is counted in steps, not seconds, so that the same input gives the same output.

mod limits;
mod race;

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

pub use self::limits::{Limits, MemoryLimit, Stop};
pub use self::race::{Handicap, Lane};

/// Once the limits are reached every [`attempt`] fails at once, and the code around them has this
/// long to assemble what was found.
const GRACE: Duration = Duration::from_millis(200);
const STEPS_BETWEEN_CLOCK_READINGS: u64 = 2048;
const UNLIMITED: u64 = u64::MAX;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
    /// The value of `SPENT` at which the innermost attempt ends.
    static ALLOWED: Cell<u64> = const { Cell::new(UNLIMITED) };
    static NEXT_CHECK: Cell<u64> = const { Cell::new(0) };
    /// The value of `SPENT` that the thread's lane has been told of.
    static REPORTED: Cell<u64> = const { Cell::new(0) };
    static GRACE_ENDS: Cell<Option<Instant>> = const { Cell::new(None) };
    static LIMITS: RefCell<Limits> = RefCell::default();
}

/// Runs `work` under `limits`. If they have a lane, the thread is in its race for so long.
pub fn run<T>(limits: &Limits, work: impl FnOnce() -> T) -> Result<T, Stop> {
    let outer = (LIMITS.replace(limits.clone()), GRACE_ENDS.take());
    let (lane, began) = (limits.lane.as_ref().filter(|_| outer.0.lane.is_none()), SPENT.get());
    if let Some(lane) = lane {
        REPORTED.set(began);
        lane.advance(0);
    }
    look_at_limits_soon();
    let result = catch_unwind(AssertUnwindSafe(work));
    if let Some(lane) = lane {
        lane.leave();
        // How far a lane has got when it learns that it has lost is chance, and must not tell on later limits.
        lane.winning_position()
            .filter(|_| lane.has_lost())
            .into_iter()
            .for_each(|position| SPENT.set(began + position));
    }
    LIMITS.set(outer.0);
    GRACE_ENDS.set(outer.1);
    result.map_err(stop_or_resume)
}

/// Runs `work` for at most `steps`, and no longer than any attempt or [`run`] around it allows.
///
/// `work` may be left at any [`spend`], so whatever it changes must be valid at each one.
pub fn attempt<T>(steps: u64, work: impl FnOnce() -> T) -> Result<T, Stop> {
    if let Some(stop) = stopped() {
        return Err(stop);
    }
    let outer = ALLOWED.get();
    ALLOWED.set(outer.min(SPENT.get().saturating_add(steps)).min(UNLIMITED - 1));
    NEXT_CHECK.set(NEXT_CHECK.get().min(ALLOWED.get()));
    let result = catch_unwind(AssertUnwindSafe(work));
    ALLOWED.set(outer);
    result.map_err(stop_or_resume)
}

/// Counts `steps` of work, and leaves the computation if that overruns its budget.
#[inline]
pub fn spend(steps: usize) {
    let spent = SPENT.get() + steps as u64;
    SPENT.set(spent);
    if spent >= NEXT_CHECK.get() {
        check(spent);
    }
}

/// Moves the thread's lane on, if it has one, for work that is worth `steps` and cannot count them.
pub fn pass_time(steps: u64) {
    LIMITS.with_borrow(|limits| {
        limits.lane.iter().for_each(|lane| lane.advance(steps + SPENT.get() - REPORTED.replace(SPENT.get())))
    });
}

/// Ends the thread's lane, and says whether it has won. Without a lane it has.
pub fn finish() -> bool {
    pass_time(0);
    limits().lane.is_none_or(|lane| lane.finish())
}

/// Leaves the computation as if it had overrun its budget, when it is clear that it would.
pub fn give_up() -> ! {
    resume_unwind(Box::new(Stop::Effort))
}

/// How many steps the innermost [`attempt`] has left.
pub fn left() -> u64 {
    ALLOWED.get().saturating_sub(SPENT.get())
}

/// Has the next [`spend`] look at the clock and the memory, however few steps have been counted.
pub fn look_at_limits_soon() {
    NEXT_CHECK.set(0);
}

/// The steps counted on this thread so far.
pub fn spent() -> u64 {
    SPENT.get()
}

/// Whether the limits of the enclosing [`run`] have been reached.
pub fn stopped() -> Option<Stop> {
    LIMITS.with_borrow(Limits::reached)
}

/// The limits of the enclosing [`run`], for work that cannot call [`spend`], such as a solver's.
pub fn limits() -> Limits {
    LIMITS.with_borrow(Limits::clone)
}

#[cold]
fn check(spent: u64) {
    let allowed = ALLOWED.get();
    if spent >= allowed {
        resume_unwind(Box::new(Stop::Effort));
    }
    pass_time(0);
    if let Some(stop) = stopped() {
        let has_lost = LIMITS.with_borrow(|limits| limits.lane.as_ref().is_some_and(Lane::has_lost));
        let grace_ends = GRACE_ENDS.get().unwrap_or_else(|| Instant::now() + GRACE);
        GRACE_ENDS.set(Some(grace_ends));
        if allowed != UNLIMITED || has_lost || Instant::now() >= grace_ends {
            resume_unwind(Box::new(stop));
        }
    }
    let last_step = LIMITS.with_borrow(|limits| limits.last_step).filter(|&last| last > spent);
    NEXT_CHECK.set(allowed.min(last_step.unwrap_or(UNLIMITED)).min(spent + STEPS_BETWEEN_CLOCK_READINGS));
}

fn stop_or_resume(payload: Box<dyn std::any::Any + Send>) -> Stop {
    match payload.downcast() {
        Ok(stop) => *stop,
        Err(panic) => resume_unwind(panic),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;

    fn for_ever() {
        loop {
            spend(1);
        }
    }

    #[test]
    fn an_inner_attempt_cannot_outlast_the_outer_one() {
        let before = spent();
        let outcome = attempt(100, || {
            assert_eq!(attempt(1_000_000, for_ever), Err(Stop::Effort));
            spend(1);
        });
        assert_eq!(outcome, Err(Stop::Effort));
        assert_eq!(spent() - before, 101);
    }

    #[test]
    fn work_goes_on_after_a_failed_attempt() {
        assert_eq!(attempt(10, for_ever), Err(Stop::Effort));
        assert_eq!(attempt(10, || spend(9)), Ok(()));
    }

    #[test]
    fn limits_end_attempts_first_and_then_the_run() {
        let limits = Limits::after(Duration::ZERO);
        assert_eq!(run(&limits, || attempt(u64::MAX, for_ever)), Ok(Err(Stop::Timeout)));
        limits.interrupt.store(true, Ordering::Relaxed);
        assert_eq!(run(&limits, for_ever), Err(Stop::Interrupted));
    }
}
