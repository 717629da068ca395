//! CTL* with fairness and past operators, on integer programs.
//!
//! Each state subformula gets a lower and an upper bound at each place, innermost first. A path
//! quantifier is removed by prophecies, which turn it into questions for the solver.

mod counters;
mod driver;
mod environment;
mod evaluate;
mod fixpoint;
mod frame;
mod history;
mod judgement;
mod model;
mod outcome;
mod product;
mod structure;

pub use driver::{Method, Options, verify, verify_by};
pub use frame::{Engine, Frame};
pub use model::{Edge, Model};
