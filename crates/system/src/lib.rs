//! The boundary between questions and engines.
//!
//! A [`Problem`] is all that an [`Engine`] sees. Each turn, the engine is shown the [`Knowledge`] so
//! far and may return a [`Finding`]: bounds on where the property holds, with their evidence. Findings
//! are merged, so the bounds only grow.

mod engine;
mod finding;
mod initial;
mod judgement;
mod knowledge;
mod loops;
mod places;
mod problem;
mod steps;

pub use engine::{Effort, Engine};
pub use finding::Finding;
pub use initial::{InitialStates, bounds_of_atom, bounds_of_condition};
pub use knowledge::Knowledge;
pub use loops::{Loops, loop_heads};
pub use places::locations_where;
pub use problem::{Goal, Problem, observed};
pub use steps::StepsAsStates;
