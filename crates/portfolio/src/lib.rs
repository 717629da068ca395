//! Which engine runs when.
//!
//! The engines take turns by one table, with more effort each round, until the answer is good enough.
//! Turns are counted in steps, so the same question gets the same answer on any machine.

mod schedule;
mod search;

pub use schedule::Method;
pub use search::{EngineMaker, Options, verify};
