//! Arithmetic in C's types.
//!
//! A sum or product of a type that wraps is kept unreduced until its value is needed, with bounds
//! that say how often it can have wrapped. Mostly that is once, and the reduction is then a case
//! split rather than a remainder, which keeps loops linear.

use absint_arith::{Comparison, Expr, Int, Operator, Var};
use itertools::{Itertools, iproduct};

use super::value::Value;
use super::{Lowered, Lowering};
use crate::c::syntax::Span;
use crate::c::types::{Bounds, Integer};
use crate::error::Mistake;
use crate::terms::{add, all, as_constant, compare, constant, is_simple, negate, operate, subtract, truth};

/// With more, a remainder is the smaller formula.
const MAX_WRAPS: i64 = 3;
/// A statement with this many blocks is split no further for the sake of speed alone.
const MAX_CASES: usize = 4;
/// A longer run of operations is cut, so that no expression nests deeply.
const MAX_RUN: usize = 16;
/// Of a constant. `int` does not overflow, so each product could double them.
const MAX_BITS: usize = 1024;

#[derive(Clone)]
pub(super) struct Number {
    /// Congruent to the value, modulo the size of the type; equal to it, once reduced.
    pub expr: Expr,
    pub ty: Integer,
    /// Of `expr`.
    pub bounds: Option<Bounds>,
}

impl Number {
    /// From an expression whose value is known to be of the type.
    pub fn of_type(expr: Expr, ty: Integer) -> Number {
        Number::new(expr, ty, ty.range())
    }

    pub fn new(expr: Expr, ty: Integer, bounds: Option<Bounds>) -> Number {
        let bounds = bounds.filter(|(low, high)| low.bits().max(high.bits()) <= MAX_BITS);
        let bounds = as_constant(&expr).map(|value| (value.clone(), value.clone())).or(bounds);
        Number { expr, ty, bounds }
    }

    pub fn constant(value: impl Into<Int>, ty: Integer) -> Number {
        Number::new(Expr::Const(value.into()), ty, None)
    }

    pub fn truth(condition: Expr) -> Number {
        Number::new(truth(condition), Integer::INT, Integer::BOOL.range())
    }

    pub fn within_limit(self, span: &Span) -> Lowered<Value> {
        if as_constant(&self.expr).is_some_and(|value| value.bits() > MAX_BITS) {
            return Err(Mistake::new(
                span.clone(),
                format!("this constant has more than the limit of {MAX_BITS} bits"),
            ));
        }
        Ok(Value::Number(self))
    }

    pub fn is_within(&self, (low, high): &Bounds) -> bool {
        self.bounds.as_ref().is_some_and(|own| *low <= own.0 && own.1 <= *high)
    }

    pub fn is_natural(&self) -> bool {
        self.bounds.as_ref().is_some_and(|own| !own.0.is_negative())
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

impl Lowering<'_> {
    pub(super) fn arbitrary(&mut self, ty: Integer) -> Number {
        self.arbitrary_within(ty, ty.range())
    }

    pub(super) fn arbitrary_within(&mut self, ty: Integer, bounds: Option<Bounds>) -> Number {
        let Some(range) = &bounds else { return Number::of_type(Expr::Nondet, ty) };
        let value = self.steps.hold(Expr::Nondet);
        self.steps.assume(within(&value, range));
        Number::new(value, ty, bounds)
    }

    /// The number as an expression that is short, and has the same value each time it is written.
    pub(super) fn repeatable(&mut self, number: Number) -> Number {
        let is_term = |expr: &Expr| match expr {
            Expr::Neg(operand) => is_simple(operand),
            Expr::Binary(Operator::Mul, factors) => {
                factors.iter().all(is_simple) && factors.iter().any(|own| as_constant(own).is_some())
            }
            _ => is_simple(expr),
        };
        match &number.expr {
            Expr::Sum(terms) if terms.len() <= 4 && terms.iter().all(is_term) => number,
            expr if is_term(expr) => number,
            _ => Number { expr: self.steps.hold(number.expr), ..number },
        }
    }

    /// The first of `values` where the condition is true, and elsewhere the second.
    pub(super) fn select(&mut self, condition: Expr, [then, otherwise]: [Expr; 2]) -> Expr {
        if let Some(value) = as_constant(&condition) {
            return if value.is_zero() { otherwise } else { then };
        }
        let result: Var = self.steps.scratch();
        let other_paths = self.steps.split(condition);
        self.steps.assign(result, then);
        let first_paths = self.steps.replace(other_paths);
        self.steps.assign(result, otherwise);
        self.steps.paths.splice(..0, first_paths);
        Expr::Var(result)
    }

    /// The number as an expression that equals its value.
    pub(super) fn reduce(&mut self, number: Number) -> Number {
        let Some(range) = number.ty.range().filter(|range| !number.is_within(range)) else { return number };
        if number.expr == Expr::Nondet {
            return self.arbitrary(number.ty);
        }
        let Number { expr, ty, bounds } = self.repeatable(number);
        let (low, size) = (&range.0, &range.1 - &range.0 + 1);
        let above_low = bounds.map(|bounds| (bounds.0 - low, bounds.1 - low));
        let laps = above_low.as_ref().map(|bounds| (bounds.0.div_floor(&size), bounds.1.div_floor(&size)));
        let Some((first, last)) = laps.filter(|laps| &laps.1 - &laps.0 <= Int::new(MAX_WRAPS)) else {
            let shifted = Number::new(subtract(expr.clone(), Expr::Const(low.clone())), ty, above_low);
            let wrapped = add(shifted.modulo(&size), Expr::Const(low.clone()));
            if self.steps.paths.len() >= MAX_CASES {
                return Number::of_type(wrapped, ty);
            }
            // The usual case gets a block of its own, in which it is linear.
            return Number::of_type(self.select(within(&expr, &range), [expr, wrapped]), ty);
        };
        let usual = Int::ZERO.clamp(first.clone(), last.clone());
        let mut value = subtract(expr.clone(), Expr::Const(&usual * &size));
        for lap in (&last - &first).naturals_below().map(|index| &first + index + 1) {
            let lap_if = |comparison| {
                let is_past = compare(expr.clone(), comparison, Expr::Const(low + &lap * &size));
                operate(Operator::Mul, Expr::Const(size.clone()), is_past)
            };
            value = if lap <= usual {
                add(value, lap_if(Comparison::Lt))
            } else {
                subtract(value, lap_if(Comparison::Ge))
            };
        }
        Number::of_type(value, ty)
    }

    pub(super) fn convert(&mut self, number: Number, ty: Integer) -> Number {
        if ty == Integer::BOOL {
            let number = self.reduce(number);
            let is_bit = number.is_within(&ty.machine_range());
            return Number { ty, ..if is_bit { number } else { Number::truth(number.expr) } };
        }
        // The size of a narrower type divides that of a wider, so one reduction serves for both.
        let narrows = ty.range().is_some() && ty.bits() <= number.ty.bits();
        Number { ty, ..if narrows { number } else { self.reduce(number) } }
    }

    /// `left sign right`, for any sign but `&&`, `||` and the comma.
    pub(super) fn operate(&mut self, left: Number, sign: &str, right: Number) -> Number {
        if let "<<" | ">>" = sign {
            return self.shift(left, sign, right);
        }
        let ty = left.ty.common(right.ty);
        let (mut left, mut right) = (self.convert(left, ty), self.convert(right, ty));
        if !matches!(sign, "+" | "-" | "*") {
            (left, right) = (self.reduce(left), self.reduce(right));
        }
        if std::iter::successors(Some(&left.expr), |expr| expr.operands().first()).count() > MAX_RUN {
            left = self.repeatable(left);
        }
        let both = left.bounds.as_ref().zip(right.bounds.as_ref());
        match (sign, comparison(sign)) {
            (_, Some(comparison)) => Number::truth(compare(left.expr, comparison, right.expr)),
            ("+", _) => {
                let bounds = both.map(|(a, b)| (&a.0 + &b.0, &a.1 + &b.1));
                Number::new(add(left.expr, right.expr), ty, bounds)
            }
            ("-", _) => {
                let bounds = both.map(|(a, b)| (&a.0 - &b.1, &a.1 - &b.0));
                Number::new(subtract(left.expr, right.expr), ty, bounds)
            }
            ("*", _) => {
                let bounds = both.and_then(|(a, b)| at_corners(Operator::Mul, a, b));
                Number::new(operate(Operator::Mul, left.expr, right.expr), ty, bounds)
            }
            ("/", _) => divide(Operator::Div, left, right),
            ("%", _) => divide(Operator::Rem, left, right),
            _ => self.bitwise(left, sign, right),
        }
    }

    pub(super) fn negative(&mut self, number: Number) -> Number {
        let Number { expr, ty, bounds } = self.promote(number);
        Number::new(negate(expr), ty, bounds.map(|(low, high)| (-high, -low)))
    }

    pub(super) fn promote(&mut self, number: Number) -> Number {
        let ty = number.ty.promoted();
        self.convert(number, ty)
    }
}

/// Bounds on an operation that is monotone in each operand while the other is fixed.
fn at_corners(operator: Operator, left: &Bounds, right: &Bounds) -> Option<Bounds> {
    let corners = iproduct!([&left.0, &left.1], [&right.0, &right.1]);
    corners.filter_map(|(a, b)| operator.apply(a, b)).minmax().into_option()
}

/// A division by zero gives any integer, so only a divisor that cannot be zero gives bounds.
fn divide(operator: Operator, left: Number, right: Number) -> Number {
    let divisor = right.bounds.as_ref().filter(|bounds| bounds.0.is_positive() || bounds.1.is_negative());
    let bounds = divisor.and_then(|divisor| {
        if operator == Operator::Div {
            return at_corners(operator, left.bounds.as_ref()?, divisor);
        }
        let most = divisor.0.abs().max(divisor.1.abs()) - 1;
        Some((if left.is_natural() { Int::ZERO } else { -&most }, most))
    });
    Number::new(operate(operator, left.expr, right.expr), left.ty, bounds)
}
