//! Evidence that some conditions hold in every reachable state.

use absint_program::Location;
use absint_terms::{Boolean, Terms};

/// Floyd's inductive assertions (1967). Every cycle of the program passes a location that has one.
#[derive(Debug)]
pub struct InductiveInvariant {
    /// Whether it is the formula that says so, or else its negation.
    pub truth: bool,
    pub terms: Terms,
    /// Conditions on the variables of the program.
    pub at: Vec<(Location, Boolean)>,
}
