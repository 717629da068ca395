//! Reads programs, formulas and manifests. A mistake comes back as an [`Error`] that shows where it is.

mod c;
mod error;
mod format;
mod formula;
mod its;
mod kripke;
pub mod manifest;
mod marks;
mod model_program;
mod nesting;
mod source;
mod t2;
mod terms;

pub use c::preprocessed;
pub use error::Error;
pub use format::Format;
pub use formula::{Subject, parse_formula_alone, parse_module_formula, parse_printed_formula};
pub use formula::{parse_condition, parse_fairness, parse_fixpoint_formula, parse_formula, parse_place};
pub use formula::{parse_state, parse_variable};
pub use its::horn::{Predicate, horn_predicates};
pub use kripke::{MAX_LABELS, parse_kripke};
pub use marks::marked_environment;
pub use model_program::program_of_model;
pub use nesting::MAX_NESTING;
pub use source::{MAX_FILE_BYTES, Source};
pub use t2::parse_t2;
