//! When to give up: at a deadline, on request, or when the process has grown too large.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::race::Lane;

/// Why a computation was ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the effort allowed was spent")]
    Effort,
    #[error("the time limit was reached")]
    Timeout,
    #[error("the memory limit was reached")]
    Memory,
    #[error("interrupted")]
    Interrupted,
}

/// When to give up. The default is never.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub deadline: Option<Instant>,
    pub memory: Option<MemoryLimit>,
    /// The value of [`spent`](super::spent) at which the time is up. Unlike a deadline it stops a
    /// computation at the same point each time.
    pub last_step: Option<u64>,
    /// Any thread may set this to stop the computation.
    pub interrupt: Arc<AtomicBool>,
    /// The computation's place in a race. It is interrupted once it has lost.
    pub lane: Option<Lane>,
}

impl Limits {
    /// Limits that end `timeout` from now.
    pub fn after(timeout: Duration) -> Limits {
        Limits { deadline: Instant::now().checked_add(timeout), ..Limits::default() }
    }

    /// Why to give up now, if there is a reason.
    pub fn reached(&self) -> Option<Stop> {
        if self.interrupt.load(Ordering::Relaxed) || self.lane.as_ref().is_some_and(Lane::has_lost) {
            return Some(Stop::Interrupted);
        }
        if self.last_step.is_some_and(|last| super::spent() >= last) {
            return Some(Stop::Timeout);
        }
        if self.deadline.is_none() && self.memory.is_none() {
            return None;
        }
        let now = Instant::now();
        if self.memory.as_ref().is_some_and(|memory| memory.is_exceeded(now)) {
            return Some(Stop::Memory);
        }
        self.deadline.filter(|&deadline| now >= deadline).map(|_| Stop::Timeout)
    }
}

/// A bound on the resident memory of the whole process, which takes in that of GMP and Z3.
///
/// Once exceeded it stays so, for every clone. Giving up frees memory, and the code that gives up
/// must not then take the limit for unreached and start again.
#[derive(Clone, Debug)]
pub struct MemoryLimit(Arc<Watch>);

#[derive(Debug)]
struct Watch {
    bytes: u64,
    began: Instant,
    /// In milliseconds since it `began`.
    next_reading: AtomicU64,
    is_exceeded: AtomicBool,
}

/// A reading takes some microseconds, and this long is too short to fill more than a few megabytes.
const MILLISECONDS_BETWEEN_READINGS: u64 = 2;

impl MemoryLimit {
    pub fn new(bytes: u64) -> MemoryLimit {
        let watch = Watch { bytes, began: Instant::now(), next_reading: 0.into(), is_exceeded: false.into() };
        MemoryLimit(Arc::new(watch))
    }

    pub fn bytes(&self) -> u64 {
        self.0.bytes
    }

    fn is_exceeded(&self, now: Instant) -> bool {
        let Watch { bytes, began, next_reading, is_exceeded } = &*self.0;
        let elapsed = now.duration_since(*began).as_millis() as u64;
        if elapsed >= next_reading.load(Ordering::Relaxed) {
            next_reading.store(elapsed + MILLISECONDS_BETWEEN_READINGS, Ordering::Relaxed);
            if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem as u64 > *bytes) {
                is_exceeded.store(true, Ordering::Relaxed);
            }
        }
        is_exceeded.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_measured_against_its_limit() {
        let within = |bytes| Limits { memory: Some(MemoryLimit::new(bytes)), ..Limits::default() };
        assert_eq!(within(1 << 10).reached(), Some(Stop::Memory));
        assert_eq!(within(1 << 50).reached(), None);
    }
}
