//! Temporal formulas, their normal form, and the automata of path formulas.

mod automaton;
mod closure;
mod equations;
mod formula;
mod fragment;
mod history;
mod minimal;
mod modal;
mod module;
mod monitor;
mod normalise;
mod numbering;
mod player;
mod readback;
mod rewrite;
mod rules;
mod states;
mod steps;
mod text;
mod tree;

pub use automaton::{Clause, History, HistoryValue, Obligations, Tableau};
pub use closure::{Closure, Definition, Id, Node, World};
pub use equations::Equations;
pub use formula::{Atom, Binary, Direction, Extremum, Fairness, Formula, Quantifier, Unary};
pub use fragment::Fragment;
pub use history::{add_alternative, first_history, permissive};
pub use module::Module;
pub use monitor::Priority;
pub use numbering::Numbering;
pub use player::Player;
pub use rules::{Rule, first_obligations};
pub use text::quoted_if_needed;
pub use tree::{Choice, TreeAutomaton};
