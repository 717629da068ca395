//! A run that another engine has found, for the search to follow.

use absint_arith::{Int, Point};
use absint_program::{BlockId, Location};

pub struct Trail {
    /// An initial state.
    pub start: (Location, Point),
    /// Each block with the values of its `nondet()`s, in the order of the text.
    pub steps: Vec<(BlockId, Vec<Int>)>,
}
