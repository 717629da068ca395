//! Limits on size, which end a computation before memory does.

use absint_answer::Reason;
use absint_budget::{self as budget, Limits, Stop};

/// The most nodes in a game, or in the product of a model and an automaton.
pub const MAX_NODES: usize = 1 << 28;
/// The most states of an automaton.
pub const MAX_AUTOMATON_STATES: usize = 200_000;

/// Leaves the computation, as running out of time does, if `size` is more than `most`.
pub(crate) fn require_at_most(size: usize, most: usize) {
    if size > most {
        tracing::info!("giving up: {size} is past the limit of {most}");
        std::panic::resume_unwind(Box::new(Stop::Effort));
    }
}

/// Runs `work` under `limits` and the limits on size.
pub(crate) fn limited<T>(limits: &Limits, work: impl FnOnce() -> T) -> Result<T, Reason> {
    let attempt = || budget::attempt(u64::MAX, work);
    budget::run(limits, attempt)
        .and_then(|inner| inner)
        .map_err(|stop| if stop == Stop::Effort { Reason::Memory } else { stop.into() })
}
