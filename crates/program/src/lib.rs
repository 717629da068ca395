//! Integer programs as control-flow graphs, and their blocks as relations between states.

mod action;
mod cases;
mod dialect;
mod graph;
mod liveness;
mod lower;
mod misspelling;
mod opaque;
mod outside;
mod source_map;
mod transition;

pub use action::Action;
pub use cases::Cases;
pub use dialect::{Conventions, DataModel, Dialect};
pub use graph::{Approximation, Block, BlockId, Builder, Command, Edge, Location, Program, Undefined};
pub use liveness::{VarSet, live_variables, solve_liveness};
pub use lower::{comparison, where_possibly_true};
pub use misspelling::Misspelling;
pub use opaque::Opaque;
pub use outside::{Destination, ExternalFunction, ExternalVariable, Input, InputOrigin, Outside, Role};
pub use source_map::{Declared, Site, SourceMap};
pub use transition::{Transition, is_local, local};
