//! Integer programs as control-flow graphs, and their blocks as relations between states;
//! and finite partial models.

mod as_program;
mod cases;
mod dialect;
mod graph;
mod kripke;
mod liveness;
mod lower;
mod misspelling;
mod model;
mod opaque;
mod outside;
mod relation;
mod source_map;
mod transition;

pub use cases::Cases;
pub use dialect::{Conventions, DataModel, Dialect};
pub use graph::{Approximation, Block, BlockId, Builder, Command, Edge, Location, Program, Undefined};
pub use kripke::spelled_in_formulas;
pub use liveness::{VarSet, live_variables, solve_liveness};
pub use lower::{comparison, where_possibly_true};
pub use misspelling::Misspelling;
pub use model::{Modality, Model, ModelBuilder, State, TERMINATED, Truth, Valuation};
pub use opaque::Opaque;
pub use outside::{Destination, ExternalFunction, ExternalVariable, Input, InputOrigin, Outside, Role};
pub use relation::{Relation, complement, set_where};
pub use source_map::{Declared, Site, SourceMap};
pub use transition::{Transition, is_local, local};
