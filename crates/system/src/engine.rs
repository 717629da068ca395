//! What an engine is.

use crate::finding::Finding;
use crate::knowledge::Knowledge;

/// A way to solve one [`Problem`](crate::Problem), a turn at a time.
pub trait Engine {
    /// Works on what is not `known` yet, from where its last turn ended. `None` is no news.
    ///
    /// The turn may be left wherever it counts a step, so what the engine keeps between
    /// turns has to be valid at each one.
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding>;
}

/// A level of effort. Each allows about four times the work of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effort(pub u32);

impl Effort {
    pub const MOST: Effort = Effort(7);

    /// The budget of one technique on a graph with this many edges.
    pub fn steps(self, edges: usize) -> u64 {
        (60_000 + 6_000 * edges as u64) << (2 * self.0)
    }

    /// How many linear transitions one block may be divided into.
    pub fn block_cases(self) -> usize {
        64 << self.0
    }
}
