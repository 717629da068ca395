//! Products, quotients and remainders for any domain, by linear constraints that they obey.

use absint_arith::{Constraint, Int, Linear, Operator, Var};

use crate::{Domain, Range, Value};

/// What is known of a product is dropped beyond this size, since each squaring doubles it.
const MOST_BITS: usize = 1 << 14;

/// See [`Domain::assume_result`].
pub(crate) fn assume_result<D: Domain>(
    value: &mut D,
    result: Var,
    operator: Operator,
    left: &Linear,
    right: &Linear,
) {
    if value.is_bottom() {
        return;
    }
    let (left_range, right_range) = (value.range_of(left), value.range_of(right));
    let result = Linear::from(result);
    let bounds = Range::operate(operator, &left_range, &right_range).constraints(&result);
    let is_multiple = |expr: &Linear, factor| vec![Constraint::zero(&result - &expr.times(factor))];
    let cases = match (operator, left_range.as_single(), right_range.as_single()) {
        (Operator::Mul, Some(factor), _) => vec![is_multiple(right, factor)],
        (Operator::Mul, _, Some(factor)) => vec![is_multiple(left, factor)],
        (Operator::Mul, ..) if left == right => {
            // x² ≥ |x| on the integers.
            vec![[&result - left, &result + left, result.clone()].map(Constraint::non_negative).to_vec()]
        }
        (Operator::Mul, ..) => vec![product_envelope(&result, (left, &left_range), (right, &right_range))],
        (Operator::And, ..) => {
            let naturals = [(left, &left_range), (right, &right_range)]
                .into_iter()
                .filter(|factor| factor.1.is_non_negative());
            vec![naturals.map(|(operand, _)| Constraint::non_negative(operand - &result)).collect()]
        }
        _ if right_range.contains(&Int::ZERO) => return,
        (_, _, divisor) => {
            let magnitude = if right_range.is_non_negative() { right.clone() } else { -right };
            let case = |sign| division(operator, &result, (left, sign), &magnitude, divisor);
            vec![case(&Int::ONE), case(&Int::MINUS_ONE)]
        }
    };
    assume_moderate(value, bounds);
    let before = std::mem::replace(value, value.to_bottom());
    for case in cases {
        let mut part = before.clone();
        assume_moderate(&mut part, case);
        value.join_with(&part);
    }
}

/// Assumes those of `facts` whose numbers are within [`MOST_BITS`].
pub(crate) fn assume_moderate<D: Domain>(value: &mut D, mut facts: Vec<Constraint>) {
    facts.retain(|fact| {
        let coefficients = fact.expr().terms().iter().map(|term| &term.1);
        let modulus = fact.window().map(|window| &window.modulus);
        coefficients.chain([fact.expr().constant()]).chain(modulus).all(|number| number.bits() <= MOST_BITS)
    });
    value.assume(&facts);
}

/// McCormick's envelope: `(x - a)(y - b)` has a known sign wherever `a` and `b` are bounds.
fn product_envelope(result: &Linear, left: (&Linear, &Range), right: (&Linear, &Range)) -> Vec<Constraint> {
    let ends = |range: &Range| {
        [(range.low.clone(), true), (range.high.clone(), false)]
            .into_iter()
            .filter_map(|(bound, is_low)| Some((bound?, is_low)))
    };
    let face = |((a, a_is_low), (b, b_is_low)): ((Int, bool), (Int, bool))| {
        let product = (result - &left.0.combine(&b, right.0, &a)).plus(&a * &b);
        Constraint::non_negative(if a_is_low == b_is_low { product } else { -&product })
    };
    itertools::iproduct!(ends(left.1), ends(right.1)).map(face).collect()
}

/// What holds of a quotient or remainder where the dividend is zero or has the given sign, and
/// the divisor, which is not zero, has this `magnitude`. It is exact if the `divisor` is known.
fn division(
    operator: Operator,
    result: &Linear,
    (dividend, sign): (&Linear, &Int),
    magnitude: &Linear,
    divisor: Option<&Int>,
) -> Vec<Constraint> {
    let size = dividend.times(sign);
    let mut facts = vec![Constraint::non_negative(size.clone())];
    let remainder = match (operator, divisor) {
        (Operator::Rem, _) => result.times(sign),
        (_, Some(divisor)) => (dividend - &result.times(divisor)).times(sign),
        _ => {
            facts.extend([&size - result, &size + result].map(Constraint::non_negative));
            return facts;
        }
    };
    let magnitude = divisor.map_or_else(|| magnitude.clone(), |divisor| divisor.abs().into());
    facts.extend([(&magnitude - &remainder).plus(-1), &size - &remainder].map(Constraint::non_negative));
    facts.push(Constraint::non_negative(remainder));
    if let (Operator::Rem, Some(divisor)) = (operator, divisor) {
        facts.push(Constraint::divisible(dividend - result, &divisor.abs()));
    }
    facts
}
