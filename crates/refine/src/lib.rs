//! Abstracting a program to a partial model, and refining the model until it answers a question.
//!
//! The loop is that of Clarke, Grumberg, Jha, Lu and Veith (2000), in three values as in Shoham and
//! Grumberg (2003): `partition` is the abstraction, `check` evaluates it, `culprit` says where an unknown value
//! comes from, `simulate` tries that on the program, and `separate` and `cycle` find the predicates.

mod check;
mod culprit;
mod cycle;
mod export;
mod partition;
mod product;
mod rounds;
mod rules;
mod separate;
mod simulate;
mod thorough;

pub use export::{Abstraction, MAX_STATES, Observed, abstraction};
pub use rounds::{Options, technique};
pub use separate::Separation;
