//! Integer values, with the bounds that their types and their constants give them.

use absint_arith::{Comparison, Expr, Int, Operator};

use crate::c::types::{Bounds, Integer};
use crate::terms::{add, all, as_constant, compare, constant, operate, truth};

/// Of a constant. Where `int` does not overflow, each product could double them.
pub(super) const MAX_BITS: usize = 1024;

#[derive(Clone)]
pub(super) struct Number {
    /// Congruent to the value, modulo the size of the type; equal to it, once reduced.
    pub expr: Expr,
    pub ty: Integer,
    /// Of `expr`.
    pub bounds: Option<Bounds>,
}

impl Number {
    pub fn new(expr: Expr, ty: Integer, bounds: Option<Bounds>) -> Number {
        let bounds = bounds.filter(|(low, high)| low.bits().max(high.bits()) <= MAX_BITS);
        let bounds = as_constant(&expr).map(|value| (value.clone(), value.clone())).or(bounds);
        Number { expr, ty, bounds }
    }

    pub fn constant(value: impl Into<Int>, ty: Integer) -> Number {
        Number::new(Expr::Const(value.into()), ty, None)
    }

    pub fn truth(condition: Expr) -> Number {
        Number::new(truth(condition), Integer::INT, Some((Int::ZERO, Int::ONE)))
    }

    pub fn is_within(&self, (low, high): &Bounds) -> bool {
        self.bounds.as_ref().is_some_and(|range| *low <= range.0 && range.1 <= *high)
    }

    pub fn is_natural(&self) -> bool {
        self.bounds.as_ref().is_some_and(|range| !range.0.is_negative())
    }

    /// The remainder that is never negative.
    pub fn modulo(&self, modulus: &Int) -> Expr {
        let remainder = |expr| operate(Operator::Rem, expr, Expr::Const(modulus.clone()));
        match remainder(self.expr.clone()) {
            _ if modulus.is_one() => constant(0),
            _ if self.is_within(&(Int::ZERO, modulus - 1)) => self.expr.clone(),
            natural if self.is_natural() => natural,
            signed => remainder(add(signed, Expr::Const(modulus.clone()))),
        }
    }
}

pub(super) fn within(expr: &Expr, (low, high): &Bounds) -> Expr {
    let bound = |comparison, bound: &Int| compare(expr.clone(), comparison, Expr::Const(bound.clone()));
    all([bound(Comparison::Ge, low), bound(Comparison::Le, high)])
}

pub(super) fn comparison(sign: &str) -> Option<Comparison> {
    use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
    [Eq, Ne, Lt, Le, Gt, Ge].into_iter().find(|comparison| comparison.symbol() == sign)
}
