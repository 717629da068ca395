//! Arithmetic in C's types.
//!
//! A sum or product of a type that wraps is kept unreduced until its value is needed, with bounds
//! that say how often it can have wrapped. Mostly that is once, and the reduction is then a case
//! split rather than a remainder, which keeps loops linear. One of a type that overflows is checked
//! at once, on the sides that its bounds leave open.

use absint_arith::{Comparison, Expr, Int, Operator, Var};
use absint_program::{Conventions, Undefined};
use itertools::{Itertools, iproduct};

use super::lowering::Lowering;
use super::number::{Number, comparison, within};
use crate::c::types::{Bounds, Integer};
use crate::terms::{
    add, all, any, as_constant, compare, constant, is_simple, negate, not, operate, subtract,
};

/// With more, a remainder is the smaller formula.
const MAX_WRAPS: i64 = 3;
/// A statement with this many blocks is split no further for the sake of speed alone.
const MAX_CASES: usize = 4;
/// A longer run of operations is cut, so that no expression nests deeply.
const MAX_RUN: usize = 16;

impl Lowering<'_> {
    /// From an expression whose value is known to be of the type.
    pub(super) fn of_type(&self, expr: Expr, ty: Integer) -> Number {
        Number::new(expr, ty, self.machine().range(ty))
    }

    pub(super) fn arbitrary(&mut self, ty: Integer) -> Number {
        match self.machine().range(ty) {
            None => Number::new(Expr::Nondet, ty, None),
            range => Number::new(Expr::Var(self.chosen(range.as_ref())), ty, range),
        }
    }

    /// A scratch variable with any value in the range.
    pub(super) fn chosen(&mut self, range: Option<&Bounds>) -> Var {
        let var = self.steps.scratch();
        self.steps.assign(var, Expr::Nondet);
        range.inspect(|range| self.steps.assume(within(&Expr::Var(var), range)));
        var
    }

    /// Makes the behaviour undefined where the condition is false, if the conventions have it so.
    pub(super) fn require(&mut self, condition: Expr, kind: Undefined) {
        self.steps.count(self.guards.len());
        let is_defined = any([not(all(self.guards.iter().cloned())), condition]);
        match self.conventions {
            _ if is_defined == constant(1) => {}
            Conventions::Gcc => {
                let undefined = self.steps.split(is_defined);
                let defined = self.steps.replace(undefined);
                self.steps.meet_undefined(kind);
                self.steps.paths = defined;
            }
            Conventions::SvComp => self.steps.assume(is_defined),
            _ => {}
        }
    }

    /// Requires a reduced number to be within `range`, and gives it with the bounds that it then has.
    pub(super) fn confined(&mut self, number: Number, range: &Bounds, kind: Undefined) -> Number {
        if number.is_within(range) || !self.conventions.has_machine_integers() {
            return number;
        }
        let Number { expr, ty, bounds } = self.repeatable(number);
        let (low, high) = bounds.unwrap_or_else(|| (&range.0 - 1, &range.1 + 1));
        let sides = [(low < range.0, Comparison::Ge, &range.0), (high > range.1, Comparison::Le, &range.1)];
        let open = sides.into_iter().filter(|side| side.0);
        self.require(all(open.map(|side| compare(expr.clone(), side.1, Expr::Const(side.2.clone())))), kind);
        let clamped = |bound: Int| bound.clamp(range.0.clone(), range.1.clone());
        Number::new(expr, ty, Some((clamped(low), clamped(high))))
    }

    /// The result of an operation that may overflow.
    pub(super) fn checked(&mut self, result: Number) -> Number {
        if !self.can_overflow(result.ty) {
            return result;
        }
        let range = self.machine().limits(result.ty);
        self.confined(result, &range, Undefined::Overflow)
    }

    /// The number as an expression that is short, and has the same value each time it is written.
    pub(super) fn repeatable(&mut self, number: Number) -> Number {
        let is_term = |expr: &Expr| match expr {
            Expr::Neg(operand) => is_simple(operand),
            Expr::Binary(Operator::Mul, factors) => {
                factors.iter().all(is_simple) && factors.iter().any(|expr| as_constant(expr).is_some())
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
        let Some(range) = self.machine().range(number.ty).filter(|range| !number.is_within(range)) else {
            return number;
        };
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
                return self.of_type(wrapped, ty);
            }
            // The usual case gets a block of its own, in which it is linear.
            let value = self.select(within(&expr, &range), [expr, wrapped]);
            return self.of_type(value, ty);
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
        self.of_type(value, ty)
    }

    pub(super) fn convert(&mut self, number: Number, ty: Integer) -> Number {
        let machine = self.machine();
        if ty == Integer::BOOL {
            let number = self.reduce(number);
            let is_bit = number.is_within(&machine.limits(ty));
            return Number { ty, ..if is_bit { number } else { Number::truth(number.expr) } };
        }
        // The size of a narrower type divides that of a wider, so one reduction serves for both.
        let narrows = machine.is_bounded(ty) && machine.bits(ty) <= machine.bits(number.ty);
        Number { ty, ..if narrows { number } else { self.reduce(number) } }
    }

    /// `left sign right`, for any sign but `&&`, `||` and the comma.
    pub(super) fn operate(&mut self, left: Number, sign: &str, right: Number) -> Number {
        if let "<<" | ">>" = sign {
            return self.shift(left, sign, right);
        }
        let ty = self.machine().common(left.ty, right.ty);
        let (mut left, mut right) = (self.convert(left, ty), self.convert(right, ty));
        if !matches!(sign, "+" | "-" | "*") || self.can_overflow(ty) {
            (left, right) = (self.reduce(left), self.reduce(right));
        }
        let left = self.shallow(left);
        match (sign, comparison(sign)) {
            (_, Some(comparison)) => Number::truth(compare(left.expr, comparison, right.expr)),
            ("+" | "-" | "*", _) => self.checked(exactly(left, sign, right)),
            ("/", _) => self.divide(Operator::Div, left, right),
            ("%", _) => self.divide(Operator::Rem, left, right),
            _ => self.bitwise(left, sign, right),
        }
    }

    /// The number as the left operand of one more operation.
    pub(super) fn shallow(&mut self, number: Number) -> Number {
        let run = std::iter::successors(Some(&number.expr), |expr| expr.operands().first()).count();
        if run > MAX_RUN { self.repeatable(number) } else { number }
    }

    /// The quotient of the least number by -1 is undefined even where sums wrap, and so is the remainder.
    fn divide(&mut self, operator: Operator, mut left: Number, mut right: Number) -> Number {
        if !self.conventions.has_machine_integers() {
            return quotient(operator, left, right);
        }
        let least = self.machine().limits(left.ty).0;
        let may_be = |number: &Number, value: &Int| {
            number.bounds.as_ref().is_none_or(|range| (&range.0..=&range.1).contains(&value))
        };
        let differs = |number: &Number, value: &Int| {
            compare(number.expr.clone(), Comparison::Ne, Expr::Const(value.clone()))
        };
        if may_be(&right, &Int::ZERO) {
            right = self.repeatable(right);
            self.require(differs(&right, &Int::ZERO), Undefined::Division);
        }
        if may_be(&right, &Int::MINUS_ONE) && may_be(&left, &least) {
            (left, right) = (self.repeatable(left), self.repeatable(right));
            self.require(
                any([differs(&left, &least), differs(&right, &Int::MINUS_ONE)]),
                Undefined::Overflow,
            );
        }
        let (range, result) = (self.machine().limits(left.ty), quotient(operator, left, right));
        if result.is_within(&range) { result } else { Number::new(result.expr, result.ty, Some(range)) }
    }

    pub(super) fn negative(&mut self, number: Number) -> Number {
        let number = self.promote(number);
        let number = if self.can_overflow(number.ty) { self.reduce(number) } else { number };
        self.checked(opposite(number))
    }

    /// `~number`.
    pub(super) fn complement(&mut self, number: Number) -> Number {
        let number = opposite(self.promote(number));
        let one = Number::constant(1, number.ty);
        exactly(self.shallow(number), "-", one)
    }

    pub(super) fn promote(&mut self, number: Number) -> Number {
        let ty = number.ty.promoted();
        self.convert(number, ty)
    }
}

/// A sum, a difference or a product over the integers, in the type of `left`.
pub(super) fn exactly(left: Number, sign: &str, right: Number) -> Number {
    let both = left.bounds.as_ref().zip(right.bounds.as_ref());
    let (bounds, expr) = match sign {
        "+" => (both.map(|(a, b)| (&a.0 + &b.0, &a.1 + &b.1)), add(left.expr, right.expr)),
        "-" => (both.map(|(a, b)| (&a.0 - &b.1, &a.1 - &b.0)), subtract(left.expr, right.expr)),
        _ => (
            both.and_then(|(a, b)| at_corners(Operator::Mul, a, b)),
            operate(Operator::Mul, left.expr, right.expr),
        ),
    };
    Number::new(expr, left.ty, bounds)
}

fn opposite(Number { expr, ty, bounds }: Number) -> Number {
    Number::new(negate(expr), ty, bounds.map(|(low, high)| (-high, -low)))
}

/// Bounds on an operation that is monotone in each operand while the other is fixed.
fn at_corners(operator: Operator, left: &Bounds, right: &Bounds) -> Option<Bounds> {
    let corners = iproduct!([&left.0, &left.1], [&right.0, &right.1]);
    corners.filter_map(|(a, b)| operator.apply(a, b)).minmax().into_option()
}

/// A division by zero gives any integer, so only a divisor that cannot be zero gives bounds.
pub(super) fn quotient(operator: Operator, left: Number, right: Number) -> Number {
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
