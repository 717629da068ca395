//! Running blocks on stores in which some values are only bounded. A result that is given is the result
//! whatever those values are, and whatever a division by zero gives.

use absint_arith::{Comparison, Expr, Int, Var};
use absint_program::{Block, Command};
use itertools::Itertools;

#[derive(Clone)]
pub(super) enum Value {
    Exact(Int),
    /// The least and the greatest that it can be, where those are known.
    Within([Option<Int>; 2]),
}

impl Value {
    pub const UNKNOWN: Value = Value::Within([None, None]);

    pub fn exact(self) -> Option<Int> {
        if let Value::Exact(value) = self { Some(value) } else { None }
    }

    pub fn bounds(&self) -> [Option<&Int>; 2] {
        match self {
            Value::Exact(value) => [Some(value); 2],
            Value::Within(bounds) => bounds.each_ref().map(Option::as_ref),
        }
    }

    /// The truth of the comparison, if it is the same whatever the two values are.
    fn compared(&self, comparison: Comparison, other: &Value) -> Option<bool> {
        if let (Value::Exact(left), Value::Exact(right)) = (self, other) {
            return Some(comparison.holds(left, right));
        }
        let ([least, greatest], [other_least, other_greatest]) = (self.bounds(), other.bounds());
        let can = |low: Option<&Int>, order: Comparison, high: Option<&Int>| {
            low.zip(high).is_none_or(|(low, high)| order.holds(low, high))
        };
        let orders = [
            (-1, can(least, Comparison::Lt, other_greatest)),
            (0, can(least, Comparison::Le, other_greatest) && can(other_least, Comparison::Le, greatest)),
            (1, can(other_least, Comparison::Lt, greatest)),
        ];
        orders
            .into_iter()
            .filter(|order| order.1)
            .map(|order| comparison.holds(&order.0, &0))
            .all_equal_value()
            .ok()
    }
}

pub(super) struct Interpreter {
    pub store: Vec<Value>,
    overwritten: Vec<(Var, Value)>,
}

impl Interpreter {
    pub fn new(variables: usize) -> Interpreter {
        Interpreter { store: vec![Value::UNKNOWN; variables], overwritten: Vec::new() }
    }

    /// What `look` makes of whether `block` is taken and of the interpreter after it, which is then put back.
    pub fn trying<T>(&mut self, block: &Block, look: impl FnOnce(Option<bool>, &mut Interpreter) -> T) -> T {
        let mark = self.overwritten.len();
        let is_taken = self.execute(block);
        let seen = look(is_taken, self);
        self.overwritten.drain(mark..).rev().for_each(|(var, value)| self.store[var.index()] = value);
        seen
    }

    /// Whether `block` is taken. The store is changed as far as it has run.
    pub fn execute(&mut self, block: &Block) -> Option<bool> {
        let mut is_taken = Some(true);
        for command in &block.commands {
            match command {
                Command::Assign(var, expr) => self.set(*var, self.value(expr)),
                Command::Assume(condition) => match self.truth(condition) {
                    Some(true) => {}
                    None => is_taken = None,
                    Some(false) => {
                        is_taken = Some(false);
                        break;
                    }
                },
            }
        }
        is_taken
    }

    pub fn set(&mut self, var: Var, value: Value) {
        self.overwritten.push((var, std::mem::replace(&mut self.store[var.index()], value)));
    }

    pub fn truth(&self, expr: &Expr) -> Option<bool> {
        match expr {
            Expr::Compare(comparison, operands) => {
                self.value(&operands[0]).compared(*comparison, &self.value(&operands[1]))
            }
            Expr::Not(operand) => self.truth(operand).map(|truth| !truth),
            Expr::And(operands) => self.any_is(false, operands).map(|truth| !truth),
            Expr::Or(operands) => self.any_is(true, operands),
            _ => self.value(expr).compared(Comparison::Ne, &Value::Exact(Int::ZERO)),
        }
    }

    fn any_is(&self, wanted: bool, operands: &[Expr]) -> Option<bool> {
        let mut otherwise = Some(false);
        for operand in operands {
            match self.truth(operand) {
                Some(truth) if truth == wanted => return Some(true),
                Some(_) => {}
                None => otherwise = None,
            }
        }
        otherwise
    }

    fn value(&self, expr: &Expr) -> Value {
        let exact = |expr: &Expr| self.value(expr).exact();
        let value = match expr {
            Expr::Var(var) => return self.store[var.index()].clone(),
            Expr::Sum(operands) if operands.len() == 1 => return self.value(&operands[0]),
            Expr::Const(constant) => Some(constant.clone()),
            Expr::Nondet => None,
            Expr::Neg(operand) => exact(operand).map(|value| -value),
            Expr::Sum(operands) => {
                operands.iter().try_fold(Int::ZERO, |sum, operand| Some(sum + exact(operand)?))
            }
            Expr::Binary(operator, operands) => exact(&operands[0])
                .zip(exact(&operands[1]))
                .and_then(|(left, right)| operator.apply(&left, &right)),
            Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                self.truth(expr).map(|truth| Int::new(truth.into()))
            }
        };
        value.map_or(Value::UNKNOWN, Value::Exact)
    }
}

/// `block` with the `values` in place of its `nondet()`s, as far as they go.
pub(super) fn choosing(block: &Block, values: Vec<Int>) -> Block {
    fn fill(expr: &mut Expr, values: &mut impl Iterator<Item = Int>) {
        match expr {
            Expr::Nondet => *expr = values.next().map_or(Expr::Nondet, Expr::Const),
            Expr::Const(_) | Expr::Var(_) => {}
            Expr::Neg(operand) | Expr::Not(operand) => fill(operand, values),
            Expr::Binary(_, operands) | Expr::Compare(_, operands) => {
                operands.iter_mut().for_each(|operand| fill(operand, values))
            }
            Expr::Sum(operands) | Expr::And(operands) | Expr::Or(operands) => {
                operands.iter_mut().for_each(|operand| fill(operand, values))
            }
        }
    }
    let (mut block, mut values) = (block.clone(), values.into_iter());
    for Command::Assign(_, expr) | Command::Assume(expr) in &mut block.commands {
        fill(expr, &mut values);
    }
    block
}
