//! The engine that asks Z3 for one run of a bounded length (Biere, Cimatti, Clarke and Zhu, 1999).
//!
//! It takes a question whose verdict one path can settle. The run may end in a cycle that does not come
//! back to its state, but adds the same to each value in every round. That finds the runs on which a
//! ticket or a clock grows for ever. Blocks are taken as they are written, so a relation of many
//! constraints costs no more than its text.

mod engine;
mod steady;
mod unrolling;

pub use engine::{Bounded, seeks_run};
