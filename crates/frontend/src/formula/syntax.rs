//! The parse tree of a formula, in which terms and formulas are not yet told apart.

use std::ops::Range;

use absint_arith::{Comparison, Operator};
use absint_logic::{Binary, Direction, Extremum, Quantifier, Unary};
use lalrpop_util::ParseError;

use super::lexer::Token;
use crate::error::Mistake;
use crate::nesting::Nested;

pub(crate) struct Syntax<'a> {
    pub kind: Kind<'a>,
    pub operands: Vec<Syntax<'a>>,
    pub span: Range<usize>,
    pub parenthesised: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Number(&'a str),
    Name(&'a str),
    Neg,
    Sum,
    Operation(Operator),
    Compare(Comparison),
    Quoted(&'a str),
    Truth(bool),
    Terminated,
    At(&'a str),
    Not,
    And,
    Or,
    Implies,
    Iff,
    Quantified(Quantifier),
    Unary(Unary),
    Infix(Binary),
    Primed(&'a str),
    Reversed,
    Modal(Quantifier, Direction),
    /// A modality outside every fixpoint, which is shown as `AX` or `EX`.
    Successor(Quantifier),
    Fixpoint(Extremum, &'a str),
}

type Parsed<'a> = Result<Nested<Syntax<'a>>, ParseError<usize, Token<'a>, Mistake>>;

pub(crate) fn leaf(span: Range<usize>, kind: Kind<'_>) -> Nested<Syntax<'_>> {
    Nested::leaf(Syntax { kind, operands: Vec::new(), span, parenthesised: false })
}

pub(crate) fn node<'a>(span: Range<usize>, kind: Kind<'a>, operands: Vec<Nested<Syntax<'a>>>) -> Parsed<'a> {
    Nested::node(span.clone(), operands, |operands| Syntax { kind, operands, span, parenthesised: false })
}

pub(crate) fn run<'a>(
    span: Range<usize>,
    kind: Kind<'a>,
    first: Nested<Syntax<'a>>,
    rest: Vec<Nested<Syntax<'a>>>,
) -> Parsed<'a> {
    Nested::run(span.clone(), first, rest, |operands| Syntax { kind, operands, span, parenthesised: false })
}

pub(crate) fn grouped(mut inner: Nested<Syntax<'_>>) -> Nested<Syntax<'_>> {
    inner.tree.parenthesised = true;
    inner
}
