//! Shared terms with sorts.
//!
//! [`Terms`] stores each term once (hash-consing), so equal terms have equal handles and a term that
//! is used twice costs nothing more. An [`Integer`] and a [`Boolean`] are different types. Evaluation
//! and substitution are each written here, once.

mod evaluate;
mod expression;
mod linear;
mod substitute;
mod terms;

pub use evaluate::Evaluation;
pub use expression::{Choices, Reading};
pub use substitute::Substitution;
pub use terms::{Boolean, BooleanNode, Choice, Integer, IntegerNode, Term, Terms, Variable, deeper};
