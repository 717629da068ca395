//! The limit on how much larger than its text a transition system may become.

use std::cell::Cell;

use absint_arith::Expr;
use absint_budget as budget;

use super::tree::Tree;
use crate::error::Mistake;
use crate::terms::as_constant;

/// A system may come to this many terms, and one more for each byte of its file.
const MAX_GROWTH: usize = 2_000_000;

/// The terms that may still be made. Definitions, powers, `distinct`, shared constants and variables
/// that a rule leaves out all make more of them than is written.
pub(crate) struct Allowance(Cell<usize>);

impl Allowance {
    pub fn of(text: &str) -> Allowance {
        Allowance(Cell::new(MAX_GROWTH + text.len()))
    }

    /// To be called before the `terms` are made.
    pub fn spend(&self, terms: usize, cause: &Tree) -> Result<(), Mistake> {
        let refusal = || {
            cause.mistake(format!(
                "written out, the program grows by more than the limit of {MAX_GROWTH} terms"
            ))
        };
        self.0.set(self.0.get().checked_sub(terms).ok_or_else(refusal)?);
        budget::spend(terms);
        Ok(())
    }
}

/// How many terms the top of `expr` counts as: a constant has one for each machine word.
pub(crate) fn weight(expr: &Expr) -> usize {
    1 + as_constant(expr).map_or(0, |value| value.bits() / 64)
}
