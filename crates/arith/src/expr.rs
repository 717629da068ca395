//! Integer expressions as they are written, before any is approximated.

use crate::{Int, Var};

/// An expression. As in C, a condition is a number: it is true unless it is zero, and a
/// comparison or a connective gives 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(Int),
    Var(Var),
    /// Any integer, chosen anew at each evaluation.
    Nondet,
    Neg(Box<Expr>),
    /// The sum of the operands. A difference is a sum with a [`Expr::Neg`].
    Sum(Vec<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
}

/// The operators that can be non-linear. Division truncates toward zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Mul,
    Div,
    Rem,
    /// The bits that both operands have, in two's complement.
    And,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Operator {
    /// The result; `None` for a division by zero, which gives any integer.
    pub fn apply(self, left: &Int, right: &Int) -> Option<Int> {
        match self {
            Operator::Mul => Some(left * right),
            Operator::And => Some(left.bit_and(right)),
            _ if right.is_zero() => None,
            Operator::Div => Some(left.div_trunc(right)),
            Operator::Rem => Some(left.rem_trunc(right)),
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Mul => "*",
            Operator::Div => "/",
            Operator::Rem => "%",
            Operator::And => "&",
        }
    }
}

impl Comparison {
    pub const ALL: [Comparison; 6] =
        [Comparison::Eq, Comparison::Ne, Comparison::Lt, Comparison::Le, Comparison::Gt, Comparison::Ge];

    pub fn holds<T: Ord>(self, left: &T, right: &T) -> bool {
        match self {
            Comparison::Eq => left == right,
            Comparison::Ne => left != right,
            Comparison::Lt => left < right,
            Comparison::Le => left <= right,
            Comparison::Gt => left > right,
            Comparison::Ge => left >= right,
        }
    }

    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Eq => Comparison::Ne,
            Comparison::Ne => Comparison::Eq,
            Comparison::Lt => Comparison::Ge,
            Comparison::Le => Comparison::Gt,
            Comparison::Gt => Comparison::Le,
            Comparison::Ge => Comparison::Lt,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Eq => "==",
            Comparison::Ne => "!=",
            Comparison::Lt => "<",
            Comparison::Le => "<=",
            Comparison::Gt => ">",
            Comparison::Ge => ">=",
        }
    }
}

impl Expr {
    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Const(_) | Expr::Var(_) | Expr::Nondet => &[],
            Expr::Neg(operand) | Expr::Not(operand) => std::slice::from_ref(operand),
            Expr::Binary(_, operands) | Expr::Compare(_, operands) => &operands[..],
            Expr::Sum(operands) | Expr::And(operands) | Expr::Or(operands) => operands,
        }
    }

    pub fn rename(&self, name: &impl Fn(Var) -> Var) -> Expr {
        let list = |operands: &[Expr]| operands.iter().map(|operand| operand.rename(name)).collect();
        let pair = |operands: &[Expr; 2]| operands.each_ref().map(|operand| operand.rename(name)).into();
        match self {
            Expr::Const(_) | Expr::Nondet => self.clone(),
            Expr::Var(var) => Expr::Var(name(*var)),
            Expr::Neg(operand) => Expr::Neg(operand.rename(name).into()),
            Expr::Not(operand) => Expr::Not(operand.rename(name).into()),
            Expr::Sum(operands) => Expr::Sum(list(operands)),
            Expr::And(operands) => Expr::And(list(operands)),
            Expr::Or(operands) => Expr::Or(list(operands)),
            Expr::Binary(operator, operands) => Expr::Binary(*operator, pair(operands)),
            Expr::Compare(comparison, operands) => Expr::Compare(*comparison, pair(operands)),
        }
    }

    /// Calls `visit` on each occurrence of a variable.
    pub fn for_each_var(&self, visit: &mut impl FnMut(Var)) {
        if let Expr::Var(var) = self {
            visit(*var);
        }
        self.operands().iter().for_each(|operand| operand.for_each_var(visit));
    }

    /// The value in `store`, indexed by variable. `choose` gives each arbitrary integer.
    pub fn evaluate(&self, store: &[Int], choose: &mut impl FnMut() -> Int) -> Int {
        let mut value = |expr: &Expr| expr.evaluate(store, choose);
        let number = |truth: bool| Int::new(truth.into());
        match self {
            Expr::Const(constant) => constant.clone(),
            Expr::Var(var) => store[var.index()].clone(),
            Expr::Nondet => choose(),
            Expr::Neg(operand) => -value(operand),
            Expr::Sum(operands) => operands.iter().fold(Int::ZERO, |sum, operand| sum + value(operand)),
            Expr::Binary(operator, operands) => {
                operator.apply(&value(&operands[0]), &value(&operands[1])).unwrap_or_else(choose)
            }
            Expr::Compare(comparison, operands) => {
                number(comparison.holds(&value(&operands[0]), &value(&operands[1])))
            }
            Expr::Not(operand) => number(value(operand).is_zero()),
            Expr::And(operands) => number(operands.iter().all(|operand| !value(operand).is_zero())),
            Expr::Or(operands) => number(operands.iter().any(|operand| !value(operand).is_zero())),
        }
    }
}
