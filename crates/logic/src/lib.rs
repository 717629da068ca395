//! Temporal formulas, their normal form, and the automata of path formulas.

mod automaton;
mod closure;
mod equations;
mod formula;
mod fragment;
mod minimal;
mod modal;
mod module;
mod monitor;
mod normalise;
mod numbering;
mod player;
mod readback;
mod rewrite;
mod states;
mod steps;
mod text;
mod tree;

pub use automaton::{Clause, Memory, Obligations, Recollection, Tableau};
pub use closure::{Closure, Definition, Id, Node, World};
pub use equations::Equations;
pub use formula::{Atom, Binary, Direction, Extremum, Fairness, Formula, Quantifier, Unary};
pub use fragment::Fragment;
pub use module::Module;
pub use monitor::Priority;
pub use numbering::Numbering;
pub use player::Player;
pub use text::quoted_if_needed;
pub use tree::{Choice, TreeAutomaton};
