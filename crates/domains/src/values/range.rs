//! Intervals of integers.

use absint_arith::{Constraint, Int, Linear, Operator, Relation, Window};

use crate::{Thresholds, Value};

/// The integers from `low` to `high`, which are in order. A missing end is infinite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: Option<Int>,
    pub high: Option<Int>,
}

impl Range {
    /// The number, if there is only one.
    #[inline]
    pub fn as_single(&self) -> Option<&Int> {
        self.low.as_ref().filter(|_| self.low == self.high)
    }

    pub fn contains(&self, number: &Int) -> bool {
        self.low.as_ref().is_none_or(|low| low <= number)
            && self.high.as_ref().is_none_or(|high| number <= high)
    }

    pub fn is_non_negative(&self) -> bool {
        self.low.as_ref().is_some_and(|low| !low.is_negative())
    }

    /// The numbers in both, if there are any.
    pub fn meet(&self, other: &Range) -> Option<Range> {
        self.between(other.low.clone(), other.high.clone())
    }

    #[inline]
    fn between(&self, low: Option<Int>, high: Option<Int>) -> Option<Range> {
        // `None` is the least `Option`, which suits a lower bound only.
        let low = if low > self.low { low } else { self.low.clone() };
        let high = match (&self.high, high) {
            (Some(own), Some(high)) if high < *own => Some(high),
            (None, high) => high,
            (own, _) => own.clone(),
        };
        let is_empty = matches!((&low, &high), (Some(low), Some(high)) if low > high);
        (!is_empty).then_some(Range { low, high })
    }

    fn negated(&self) -> Range {
        Range { low: self.high.as_ref().map(|high| -high), high: self.low.as_ref().map(|low| -low) }
    }

    /// The positive numbers, and the magnitudes of the negative ones, each with whether it is negated.
    fn magnitudes(&self) -> impl Iterator<Item = (Range, bool)> + Clone + use<> {
        let positive = |range: &Range| range.between(Some(Int::ONE), None);
        [(positive(self), false), (positive(&self.negated()), true)]
            .into_iter()
            .filter_map(|(range, negated)| Some((range?, negated)))
    }

    /// [`Value::operate`] on positive numbers, where a product or quotient is monotone in each operand.
    fn operate_on_positive(operator: Operator, left: &Range, right: &Range) -> Range {
        let least = |range: &Range| range.low.clone().unwrap_or(Int::ONE);
        let quotient = || Range {
            low: Some(right.high.as_ref().map_or(Int::ZERO, |high| least(left).div_trunc(high))),
            high: left.high.as_ref().map(|high| high.div_trunc(&least(right))),
        };
        match operator {
            Operator::Mul => Range {
                low: Some(least(left) * least(right)),
                high: both(&left.high, &right.high, |a, b| a * b),
            },
            Operator::And => Range {
                low: Some(Int::ZERO),
                high: [&left.high, &right.high].into_iter().flatten().min().cloned(),
            },
            Operator::Div => quotient(),
            Operator::Rem => {
                let high = [left.high.clone(), right.high.as_ref().map(|high| high - 1)];
                let coarse = Range { low: Some(Int::ZERO), high: high.into_iter().flatten().min() };
                let exact = quotient().as_single().map(|quotient| left.plus_multiple(&-quotient, right));
                exact.and_then(|exact| exact.meet(&coarse)).unwrap_or(coarse)
            }
        }
    }

    /// Moves each end inward to the nearest `x` for which `sign * x + offset` is in the window.
    fn aligned(&self, sign: &Int, offset: &Int, Window { modulus, highest }: &Window) -> Option<Range> {
        let distance = |end: &Int, upward: bool| match (sign * end + offset).modulo(modulus) {
            remainder if remainder <= *highest => Int::ZERO,
            remainder if upward == sign.is_positive() => modulus - remainder,
            remainder => remainder - highest,
        };
        self.between(
            self.low.as_ref().map(|low| low + distance(low, true)),
            self.high.as_ref().map(|high| high - distance(high, false)),
        )
    }
}

#[inline]
fn both(a: &Option<Int>, b: &Option<Int>, combine: impl FnOnce(&Int, &Int) -> Int) -> Option<Int> {
    Some(combine(a.as_ref()?, b.as_ref()?))
}

impl Value for Range {
    const ANY: Range = Range { low: None, high: None };

    #[inline]
    fn covering(number: &Int) -> Range {
        Range { low: Some(number.clone()), high: Some(number.clone()) }
    }

    #[inline]
    fn join(&self, other: &Range) -> Range {
        Range {
            low: both(&self.low, &other.low, |a, b| a.min(b).clone()),
            high: both(&self.high, &other.high, |a, b| a.max(b).clone()),
        }
    }

    #[inline]
    fn plus_multiple(&self, factor: &Int, other: &Range) -> Range {
        if factor.is_zero() {
            return self.clone();
        }
        let (least, most) =
            if factor.is_negative() { (&other.high, &other.low) } else { (&other.low, &other.high) };
        let add = |a: &Int, b: &Int| a + factor * b;
        Range { low: both(&self.low, least, add), high: both(&self.high, most, add) }
    }

    #[inline]
    fn restrict(&self, factor: &Int, rest: &Range, relation: &Relation) -> Option<Range> {
        let least_rest = match (relation, rest.as_single()) {
            (Relation::Zero, _) => &rest.low,
            (Relation::NonNegative, _) => &None,
            (Relation::Residue(window), Some(offset)) if factor.is_unit() => {
                return self.aligned(factor, offset, window);
            }
            (Relation::Residue(_), _) => return Some(self.clone()),
        };
        // Division is slow, and nearly every factor is a unit.
        let share =
            |bound: &Int| if factor.is_unit() { bound.clone() } else { bound.div_floor(&factor.abs()) };
        let (from_most, from_least) =
            (rest.high.as_ref().map(share), least_rest.as_ref().map(|low| share(&-low)));
        let (low, high) =
            if factor.is_negative() { (from_least, from_most) } else { (from_most, from_least) };
        self.between(low.map(|low| -low), high)
    }

    fn constraints(&self, expr: &Linear) -> Vec<Constraint> {
        let above = |bound: &Int| expr.clone().plus(-bound);
        if let Some(number) = self.as_single() {
            return vec![Constraint::zero(above(number))];
        }
        let ends = self.low.iter().map(above).chain(self.high.iter().map(|high| -&above(high)));
        ends.map(Constraint::non_negative).collect()
    }

    #[inline]
    fn is_included_in(&self, other: &Range) -> bool {
        self.low >= other.low
            && other.high.as_ref().is_none_or(|high| self.high.as_ref().is_some_and(|value| value <= high))
    }

    fn widen(&self, next: &Range, thresholds: &Thresholds) -> Range {
        let Range { low, high } = self.join(next);
        Range {
            low: if low == self.low { low } else { low.and_then(|low| thresholds.below(&low)) },
            high: if high == self.high { high } else { high.and_then(|high| thresholds.above(&high)) },
        }
    }

    fn operate(operator: Operator, left: &Range, right: &Range) -> Range {
        if operator == Operator::And {
            // An operand that is not negative bounds the result, whatever the other is.
            let naturals = [left, right].into_iter().filter(|range| range.is_non_negative());
            let bounds = naturals.map(|range| Range::operate_on_positive(operator, range, range));
            return match left.as_single().zip(right.as_single()) {
                Some((a, b)) => Range::covering(&a.bit_and(b)),
                None => bounds.fold(Range::ANY, |all, range| all.meet(&range).unwrap_or(range)),
            };
        }
        if operator != Operator::Mul && right.contains(&Int::ZERO) {
            return Range::ANY;
        }
        let parts = itertools::iproduct!(left.magnitudes(), right.magnitudes()).map(|(left, right)| {
            let size = Range::operate_on_positive(operator, &left.0, &right.0);
            if left.1 != (right.1 && operator != Operator::Rem) { size.negated() } else { size }
        });
        let has_zero = left.contains(&Int::ZERO) || right.contains(&Int::ZERO);
        let zero = has_zero.then(|| Range::covering(&Int::ZERO));
        parts.chain(zero).reduce(|a, b| a.join(&b)).unwrap_or(Range::ANY)
    }

    fn range(&self) -> Range {
        self.clone()
    }
}
