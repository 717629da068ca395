//! Claims that are made state by state, about a finite graph that the checker builds itself.

mod automata;
mod cycles;
mod games;
mod graph;
mod history;
mod model;
mod paths;
mod proof;

pub(crate) use self::automata::Automata;
pub(crate) use self::cycles::{Arc, accepted_cycles};
pub(crate) use self::graph::{Graph, Meaning};
pub(crate) use self::model::check_model;
pub(crate) use self::paths::recurring_goals;
pub(crate) use self::proof::check_tables;
