//! Inductive assertions, written as shared terms.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invariant {
    /// Whether it proves the formula, or else refutes it, in every initial state.
    pub proves: bool,
    /// Every cycle of the program passes one of their locations.
    pub assertions: Vec<Assertion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    pub location: String,
    /// Each is an operator and its operands, with spaces between. An operand is a number, a variable,
    /// or `@n` for an earlier term. The last term is the condition.
    pub terms: Vec<String>,
}
