//! Which engine runs when.
//!
//! The engines race in lanes, each on a thread, and those of one lane take turns with more effort each
//! round. The race is run in steps, so the same question gets the same answer on any machine and with any
//! number of cores.

mod options;
mod rounds;
mod schedule;
mod search;

pub use options::{EngineMaker, Options};
pub use schedule::Method;
pub use search::verify;
