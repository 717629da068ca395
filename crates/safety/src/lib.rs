//! The engines for a question whose formula, or its negation, says that a condition holds in every
//! reachable state.
//!
//! The program is cut at its loop heads into segments, each a Horn clause. Z3's Spacer solves those, and
//! bounded search unrolls them. An invariant that comes back is checked before it is believed, and a run is
//! taken again by the explicit engine, which makes its evidence.

mod clauses;
mod pdr;
mod runs;
mod segments;
mod unrolled;

pub use absint_smt::Guidance;
pub use clauses::asks_for_invariant;
pub use pdr::Reachability;
pub use unrolled::Unrolled;
