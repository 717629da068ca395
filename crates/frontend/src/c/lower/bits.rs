//! Shifts and bit operations, on two's complement with as many bits as a number needs.

use absint_arith::{Comparison, Expr, Int, Operator};

use absint_program::Undefined;

use super::arithmetic::{exactly, quotient};
use super::library::BitCount;
use super::lowering::Lowering;
use super::number::{Number, within};
use crate::c::types::{Integer, power_of_two};
use crate::terms::{add, all, any, as_constant, compare, constant, not, operate, subtract};

impl Lowering<'_> {
    /// A count that is negative, or not below the width of the type, is undefined or gives any
    /// value. Bits that are shifted into the sign or beyond wrap, as GCC defines.
    pub(super) fn shift(&mut self, value: Number, sign: &str, count: Number) -> Number {
        let (value, count) = (self.promote(value), self.reduce(count));
        let (ty, bits) = (value.ty, self.machine().bits(value.ty));
        let valid = (Int::ZERO, i64::from(bits - 1).into());
        let count = self.confined(count, &valid, Undefined::Shift);
        if let Some(count) = as_constant(&count.expr) {
            let count = (0..bits).find(|&candidate| *count == i64::from(candidate).into());
            return match count {
                Some(count) => self.shift_by(value, sign, count),
                None => self.arbitrary(ty),
            };
        }
        let value = if sign == ">>" { self.reduce(value) } else { value };
        let (value, count) = (self.repeatable(value), self.repeatable(count));
        let (result, mut finished) = (self.steps.scratch(), Vec::new());
        self.steps.resume();
        let before = self.steps.take();
        let is_possible =
            |value: &Int| count.bounds.as_ref().is_none_or(|bounds| bounds.0 <= *value && *value <= bounds.1);
        for own in (0..bits).filter(|&candidate| is_possible(&i64::from(candidate).into())) {
            self.steps.restore(&before);
            self.steps.assume(compare(count.expr.clone(), Comparison::Eq, constant(own.into())));
            let shifted = self.shift_by(value.clone(), sign, own);
            self.steps.assign(result, shifted.expr);
            finished.append(&mut self.steps.paths);
        }
        // Where `&&` or `||` passes over the shift, nothing has made the count keep to its bounds.
        let is_passed_over = !self.guards.is_empty() && self.conventions.has_machine_integers();
        let covered = count.bounds.clone().filter(|_| count.is_within(&valid));
        if covered.is_none() || is_passed_over {
            self.steps.restore(&before);
            self.steps.assume(not(within(&count.expr, &covered.unwrap_or(valid))));
            let any = self.arbitrary(ty);
            self.steps.assign(result, any.expr);
        }
        self.steps.paths.splice(..0, finished);
        Number::new(Expr::Var(result), ty, self.machine().range(ty).filter(|_| sign == ">>"))
    }

    fn shift_by(&mut self, value: Number, sign: &str, count: u32) -> Number {
        let factor = Number::constant(power_of_two(count), value.ty);
        if sign == "<<" {
            return exactly(self.shallow(value), "*", factor);
        }
        let mut value = self.reduce(value);
        // Division rounds a negative number up, and a shift rounds it down.
        if !value.is_natural() {
            value = self.repeatable(value);
            let (unit, is_bounded) = (power_of_two(count), self.machine().is_bounded(value.ty));
            let rounded = |bound: &Int| bound - bound.modulo(&unit);
            let bounds = value
                .bounds
                .as_ref()
                .filter(|_| is_bounded)
                .map(|range| (rounded(&range.0), rounded(&range.1)));
            let rest = value.modulo(&unit);
            value = Number::new(subtract(value.expr, rest), value.ty, bounds);
        }
        quotient(Operator::Div, self.shallow(value), factor)
    }

    /// One of GCC's functions on the bits of an unsigned number.
    pub(super) fn count_bits(&mut self, function: BitCount, number: Number) -> Number {
        let number = self.reduce(number);
        let mut number = self.repeatable(number);
        let (ty, bits) = (number.ty, self.machine().bits(number.ty));
        if let BitCount::LeadingZeros | BitCount::TrailingZeros = function {
            number = self.confined(number, &(Int::ONE, self.machine().limits(ty).1), Undefined::Builtin);
        }
        let power = |exponent: u32| Expr::Const(power_of_two(exponent));
        let field = |low: u32, width: u32| {
            let above = operate(Operator::Div, number.expr.clone(), power(low));
            operate(Operator::Rem, above, power(width))
        };
        let sum = |term: &dyn Fn(u32) -> Expr| (0..bits).map(term).fold(constant(0), add);
        let trailing_zeros = || sum(&|bit| not(field(0, bit + 1)));
        let count = match function {
            BitCount::Ones => sum(&|bit| field(bit, 1)),
            BitCount::Parity => operate(Operator::Rem, sum(&|bit| field(bit, 1)), constant(2)),
            BitCount::LeadingZeros => sum(&|bit| compare(number.expr.clone(), Comparison::Lt, power(bit))),
            BitCount::TrailingZeros => trailing_zeros(),
            BitCount::FirstSet => {
                self.select(not(number.expr.clone()), [constant(0), add(trailing_zeros(), constant(1))])
            }
            BitCount::SwapBytes => {
                let bytes = (0..bits)
                    .step_by(8)
                    .map(|low| operate(Operator::Mul, power(bits - 8 - low), field(low, 8)));
                return self.of_type(bytes.fold(constant(0), add), ty);
            }
        };
        Number::new(count, Integer::INT, Some((Int::ZERO, i64::from(bits).into())))
    }

    /// `&`, `|` or `^`, on reduced numbers of one type.
    pub(super) fn bitwise(&mut self, left: Number, sign: &str, right: Number) -> Number {
        let (ty, bit) = (left.ty, (Int::ZERO, Int::ONE));
        if left.is_within(&bit) && right.is_within(&bit) {
            let result = match sign {
                "&" => all([left.expr, right.expr]),
                "|" => any([left.expr, right.expr]),
                _ => compare(left.expr, Comparison::Ne, right.expr),
            };
            return Number { ty, ..Number::truth(result) };
        }
        let (left, right) = (self.repeatable(left), self.repeatable(right));
        let common = match (as_constant(&left.expr), as_constant(&right.expr)) {
            _ if left.expr == right.expr => left.expr.clone(),
            (_, Some(mask)) => masked(&left, mask),
            (Some(mask), _) => masked(&right, mask),
            _ => operate(Operator::And, left.expr.clone(), right.expr.clone()),
        };
        let highest = [&left, &right]
            .map(|number| number.bounds.clone().filter(|_| number.is_natural()).map(|range| range.1));
        if sign == "&" {
            let bounds = highest.into_iter().flatten().min().map(|high| (Int::ZERO, high));
            return Number::new(common, ty, bounds.or(self.machine().range(ty)));
        }
        // The sum counts the common bits twice.
        let excess = if sign == "|" { common } else { operate(Operator::Mul, constant(2), common) };
        let bounds = match highest {
            [Some(a), Some(b)] => Some((Int::ZERO, all_ones_to(&a.max(b)))),
            _ => self.machine().range(ty),
        };
        Number::new(subtract(add(left.expr, right.expr), excess), ty, bounds)
    }
}

/// The least number of the form 2ⁿ - 1 that is not below `value`.
fn all_ones_to(value: &Int) -> Int {
    let mut ones = Int::ZERO;
    while ones < *value {
        ones = ones * 2 + 1;
    }
    ones
}

/// `value & mask`. A single run of ones keeps the difference of two remainders, which every
/// domain can make more of.
fn masked(value: &Number, mask: &Int) -> Expr {
    if mask.is_negative() {
        return subtract(value.expr.clone(), masked(value, &(-mask - 1)));
    }
    match mask.bit_runs()[..] {
        [] => constant(0),
        [(ref low, ref high, _)] | [_, (ref low, ref high, _)] => {
            subtract(value.modulo(high), value.modulo(low))
        }
        _ => operate(Operator::And, value.expr.clone(), Expr::Const(mask.clone())),
    }
}
