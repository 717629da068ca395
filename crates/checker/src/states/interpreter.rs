//! Running blocks on stores in which some values are not known. A result that is given is the result
//! whatever those values are, and whatever a division by zero gives.

use absint_arith::{Expr, Int, Var};
use absint_program::{Block, Command};

pub(super) struct Interpreter {
    pub store: Vec<Option<Int>>,
    overwritten: Vec<(Var, Option<Int>)>,
}

impl Interpreter {
    pub fn new(variables: usize) -> Interpreter {
        Interpreter { store: vec![None; variables], overwritten: Vec::new() }
    }

    /// Whether `block` is taken. If it is, `after` sees the store that it gives. The store is left as it was.
    pub fn run(&mut self, block: &Block, mut after: impl FnMut(&[Option<Int>])) -> Option<bool> {
        let mut is_taken = Some(true);
        for command in &block.commands {
            match command {
                Command::Assign(var, expr) => {
                    let value = self.value(expr);
                    self.overwritten.push((*var, std::mem::replace(&mut self.store[var.index()], value)));
                }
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
        if is_taken == Some(true) {
            after(&self.store);
        }
        self.overwritten.drain(..).rev().for_each(|(var, value)| self.store[var.index()] = value);
        is_taken
    }

    pub fn truth(&self, expr: &Expr) -> Option<bool> {
        match expr {
            Expr::Compare(comparison, operands) => {
                Some(comparison.holds(&self.value(&operands[0])?, &self.value(&operands[1])?))
            }
            Expr::Not(operand) => self.truth(operand).map(|truth| !truth),
            Expr::And(operands) => self.any_is(false, operands).map(|truth| !truth),
            Expr::Or(operands) => self.any_is(true, operands),
            _ => self.value(expr).map(|value| !value.is_zero()),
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

    fn value(&self, expr: &Expr) -> Option<Int> {
        match expr {
            Expr::Const(constant) => Some(constant.clone()),
            Expr::Var(var) => self.store[var.index()].clone(),
            Expr::Nondet => None,
            Expr::Neg(operand) => Some(-self.value(operand)?),
            Expr::Sum(operands) => {
                operands.iter().try_fold(Int::ZERO, |sum, operand| Some(sum + self.value(operand)?))
            }
            Expr::Binary(operator, operands) => {
                operator.apply(&self.value(&operands[0])?, &self.value(&operands[1])?)
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                Some(Int::new(self.truth(expr)?.into()))
            }
        }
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
