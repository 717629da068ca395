//! The engine that proves invariants by property-directed reachability (Bradley, 2011).
//!
//! It takes a question whose formula, or its negation, says that a condition holds in every reachable
//! state. The program is cut at its loop heads into segments, each a Horn clause, for Z3's Spacer. An
//! invariant that comes back is checked before it is believed, and a run is taken again by the
//! explicit engine, which makes its evidence.

mod engine;
mod runs;
mod segments;

pub use engine::{Reachability, asks_for_invariant};
