//! Views of results, as text and as JSON. Nothing here knows how a result was found.

mod abstraction;
mod annotated;
mod answer;
mod check;
pub mod comparison;
mod condition;
mod contrast;
pub mod drawing;
mod environment;
pub mod experiment;
mod explain;
mod formula;
pub mod graphs;
mod harness;
pub mod html;
pub mod invariants;
mod model;
mod proof;
mod refinement;
mod relation;
mod tables;
mod text;
mod witness;

pub use abstraction::{abstraction_json, model_drawing};
pub use answer::{AnswerView, reason_word, warning};
pub use check::{CheckView, Checked};
pub use condition::condition;
pub use contrast::{ContrastView, Reading};
pub use formula::{FormulaView, MinimisationView, Search};
pub use harness::Harness;
pub use model::{ModelView, Sense};
pub use relation::RelationView;
pub use witness::WitnessView;
