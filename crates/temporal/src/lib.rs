//! CTL* with fairness and past operators, on integer programs.
//!
//! Each state subformula gets a lower and an upper bound at each place, innermost first. A path
//! quantifier is removed by prophecies, which turn it into questions for the solver.

mod counters;
mod engine;
mod environment;
mod evaluate;
mod fixpoint;
mod frame;
mod history;
mod model;
mod outcome;
mod product;
mod structure;

pub use engine::{CubeEngine, Linearised, Technique};
pub use frame::{Bounder, Frame};
pub use model::{Edge, Model};
