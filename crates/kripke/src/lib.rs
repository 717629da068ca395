//! Finite partial models, and the relations that their edges are stored in.

mod model;
mod relation;
mod text;

pub use model::{Modality, Model, ModelBuilder, State, TERMINATED, Truth, Valuation};
pub use relation::{Relation, complement, set_where};
pub use text::spelled_in_formulas;
