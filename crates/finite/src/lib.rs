//! Questions about finite models and about formulas, and the parity games that answer them.

mod alternation;
mod arena;
mod certified;
mod check;
mod checking;
mod components;
mod formulas;
mod kleene;
mod limits;
mod minimise;
mod module;
mod parity;
mod partition;
mod relate;
mod satisfy;
mod sketch;
mod thorough;
mod tree;

pub use alternation::alternation_depth;
pub use arena::{Arena, Moves, Position};
pub use certified::check_with_tables;
pub use check::{Options, Unsupported, check, evaluate};
pub use checking::CheckingAbstraction;
pub use formulas::over_propositions;
pub use kleene::{Checker, Structure};
pub use limits::{MAX_AUTOMATON_STATES, MAX_NODES};
pub use minimise::{Outlook, lost_precision, minimise};
pub use module::check_module;
pub use parity::Solution;
pub use relate::relate;
pub use satisfy::satisfy;
pub use thorough::check_thoroughly;
