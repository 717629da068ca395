//! Finite partial models, and how their states and edges are stored.

mod model;
mod packed;
mod relation;
mod text;

pub use model::{Modality, Model, ModelBuilder, State, TERMINATED, Truth, Valuation};
pub use packed::PackedStates;
pub use relation::{Relation, complement, set_where};
pub use text::spelled_in_formulas;
