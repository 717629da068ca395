//! The engine that runs a program, and checks the graph of the states that it comes to.
//!
//! States are searched by breadth, as in SPIN (Holzmann, 1997), and hold the live variables only. The
//! part that is not explored is one node of which nothing is known, so the graph is a partial Kripke
//! structure at any moment (Bruns and Godefroid, 1999), and the finite checker answers every logic on it.

mod blocks;
mod choices;
mod classes;
mod code;
mod control;
mod engine;
mod labels;
mod points;
mod roots;
mod search;
mod stutter;
mod trail;

pub use control::has_only_control;
pub use engine::Explorer;
pub use trail::Trail;
