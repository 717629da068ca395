//! How a certificate refers to arithmetic and to formulas.

/// Arithmetic, such as `x - 1 >= 0 && y = 0 || x mod 2 <= 0`; or `@n`, for the `n`th shared text.
pub type Text = String;

/// A subformula of the question in negation normal form. An odd one negates the one before.
pub type FormulaId = u32;
