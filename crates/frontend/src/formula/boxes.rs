//! What `[]` and `<>` mean. SPIN writes them for `G` and `F`, and the μ-calculus for `AX` and `EX`.

use absint_logic::{Direction, Quantifier, Unary};

use super::fixpoints::is_open;
use super::syntax::{Kind, Syntax};
use crate::error::Mistake;

/// The meaning of a `[]` or `<>` that is neither in a fixpoint nor the path formula of a quantifier.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bare {
    /// `G` and `F`.
    Temporal,
    /// `AX` and `EX`, and the formula then shows them so.
    Next,
    Modal,
    Refused,
}

/// Replaces each `[]` and `<>` that is no modality.
pub(super) fn disambiguate(syntax: &mut Syntax, bare: Bare) -> Result<(), Mistake> {
    rewrite(syntax, bare, false)
}

/// `is_path` says that the innermost quantifier would otherwise have no temporal operator to apply to.
fn rewrite(syntax: &mut Syntax, mut bare: Bare, mut is_path: bool) -> Result<(), Mistake> {
    match syntax.kind {
        Kind::Quantified(_) => is_path = !is_open(&syntax.operands[0]),
        Kind::Fixpoint(..) => (bare, is_path) = (Bare::Modal, false),
        Kind::Modal(_, Direction::Backward) => is_path = false,
        Kind::Modal(quantifier, Direction::Forward) => {
            let temporal = if quantifier == Quantifier::All { Unary::Globally } else { Unary::Finally };
            match if is_path { Bare::Temporal } else { bare } {
                Bare::Temporal => syntax.kind = Kind::Unary(temporal),
                Bare::Next => syntax.kind = Kind::Successor(quantifier),
                Bare::Modal => {}
                Bare::Refused => {
                    let (temporal, quantifier) = (temporal.letter(), quantifier.letter());
                    let span = syntax.span.start..syntax.operands[0].span.start;
                    return Err(Mistake::new(span, "this operator is ambiguous outside a fixpoint").help(
                        format!("write `{temporal}` for SPIN's meaning, or `{quantifier}X` for the modality"),
                    ));
                }
            }
        }
        _ => {}
    }
    syntax.operands.iter_mut().try_for_each(|operand| rewrite(operand, bare, is_path))
}
