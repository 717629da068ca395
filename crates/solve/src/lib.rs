//! The one question behind every temporal answer: from which states of a transition system does
//! some run meet a target (*reach*), or go on fairly for ever (*forever*)?
//!
//! Such states *win*. The answer is a lower and an upper bound, with the evidence for both.
//! Components of the graph are solved last first, so outside loops the bounds are exact preimages.

mod component;
mod contract;
mod effort;
mod forever;
mod game;
mod graph;
mod invariants;
mod problem;
mod reach;

pub use game::{Game, Position, Rule};
pub use invariants::forward_invariant;
pub use problem::{Move, Problem};
