//! Ways to put expressions together, for the readers that translate theirs. Each folds constants.

use absint_arith::{Comparison, Expr, Int, Operator};

pub(crate) fn constant(value: i64) -> Expr {
    Expr::Const(value.into())
}

pub(crate) fn as_constant(expr: &Expr) -> Option<&Int> {
    if let Expr::Const(value) = expr { Some(value) } else { None }
}

/// Whether the expression can be repeated, at no cost and with the same value.
pub(crate) fn is_simple(expr: &Expr) -> bool {
    matches!(expr, Expr::Const(_) | Expr::Var(_))
}

/// The number of nodes.
pub(crate) fn size(expr: &Expr) -> usize {
    1 + expr.operands().iter().map(size).sum::<usize>()
}

pub(crate) fn negate(operand: Expr) -> Expr {
    match operand {
        Expr::Const(value) => Expr::Const(-value),
        Expr::Neg(inner) => *inner,
        _ => Expr::Neg(operand.into()),
    }
}

pub(crate) fn add(left: Expr, right: Expr) -> Expr {
    match (left, right) {
        (Expr::Const(a), Expr::Const(b)) => Expr::Const(a + b),
        (Expr::Const(zero), other) | (other, Expr::Const(zero)) if zero.is_zero() => other,
        (Expr::Sum(mut operands), right) => {
            operands.push(right);
            Expr::Sum(operands)
        }
        (left, right) => Expr::Sum(vec![left, right]),
    }
}

pub(crate) fn subtract(left: Expr, right: Expr) -> Expr {
    match right {
        Expr::Const(ref value) if value.is_positive() && as_constant(&left).is_none() => {
            add(left, Expr::Neg(right.into()))
        }
        _ => add(left, negate(right)),
    }
}

pub(crate) fn operate(operator: Operator, left: Expr, right: Expr) -> Expr {
    let folded = as_constant(&left).zip(as_constant(&right)).and_then(|(a, b)| operator.apply(a, b));
    folded.map_or_else(|| Expr::Binary(operator, [left, right].into()), Expr::Const)
}

pub(crate) fn compare(left: Expr, comparison: Comparison, right: Expr) -> Expr {
    match (&left, &right) {
        (Expr::Const(a), Expr::Const(b)) => constant(comparison.holds(a, b).into()),
        _ => Expr::Compare(comparison, [left, right].into()),
    }
}

pub(crate) fn not(operand: Expr) -> Expr {
    match operand {
        Expr::Const(value) => constant(value.is_zero().into()),
        Expr::Compare(comparison, operands) => Expr::Compare(comparison.negated(), operands),
        Expr::Not(inner) => truth(*inner),
        Expr::And(_) | Expr::Or(_) => Expr::Not(operand.into()),
        _ => compare(operand, Comparison::Eq, constant(0)),
    }
}

/// 1 if the operand is not zero, else 0.
pub(crate) fn truth(operand: Expr) -> Expr {
    match operand {
        Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => operand,
        _ => compare(operand, Comparison::Ne, constant(0)),
    }
}

pub(crate) fn all(operands: impl IntoIterator<Item = Expr>) -> Expr {
    connect(operands, true)
}

pub(crate) fn any(operands: impl IntoIterator<Item = Expr>) -> Expr {
    connect(operands, false)
}

fn connect(operands: impl IntoIterator<Item = Expr>, conjunction: bool) -> Expr {
    let mut kept = Vec::new();
    for operand in operands {
        match (operand, conjunction) {
            (Expr::Const(value), _) if value.is_zero() == conjunction => {
                return constant((!conjunction).into());
            }
            (Expr::Const(_), _) => {}
            (Expr::And(inner), true) | (Expr::Or(inner), false) if kept.is_empty() => kept = inner,
            (Expr::And(inner), true) | (Expr::Or(inner), false) => kept.extend(inner),
            (other, _) => kept.push(other),
        }
    }
    match kept.len() {
        0 => constant(conjunction.into()),
        1 => truth(kept.remove(0)),
        _ if conjunction => Expr::And(kept),
        _ => Expr::Or(kept),
    }
}

/// That `result` is the first of `values` where `condition` is true, and elsewhere the second. The
/// condition is repeated, so it must not choose a value.
pub(crate) fn selects(result: &Expr, condition: Expr, values: [Expr; 2]) -> Expr {
    let [then, otherwise] = values.map(|value| compare(result.clone(), Comparison::Eq, value));
    any([all([condition.clone(), then]), all([not(condition), otherwise])])
}

/// Calls `visit` on each leaf, which it may replace.
pub(crate) fn for_each_leaf(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    let operands = match expr {
        Expr::Const(_) | Expr::Var(_) | Expr::Nondet => return visit(expr),
        Expr::Neg(operand) | Expr::Not(operand) => std::slice::from_mut(&mut **operand),
        Expr::Binary(_, operands) | Expr::Compare(_, operands) => &mut operands[..],
        Expr::Sum(operands) | Expr::And(operands) | Expr::Or(operands) => operands,
    };
    operands.iter_mut().for_each(|operand| for_each_leaf(operand, visit));
}
