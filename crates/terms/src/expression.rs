//! From an expression as it is written, where a condition is a number, to terms.

use absint_arith::{Comparison, Expr, Operator, Var};
use rustc_hash::FxHashMap;

use crate::terms::{Boolean, Choice, Integer, Terms, Variable, deeper};

/// The arbitrary values of a step, in the order of its text, operands first: one for each `nondet()`,
/// and one for each division, in case it is by zero.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    is_nondet: Vec<bool>,
}

impl Choices {
    pub fn all(&self) -> impl ExactSizeIterator<Item = Choice> + use<> {
        (0..self.is_nondet.len() as u32).map(Choice)
    }

    /// Those that `nondet()` makes.
    pub fn free(&self) -> impl Iterator<Item = Choice> + '_ {
        self.all().filter(|choice| self.is_nondet[choice.0 as usize])
    }
}

/// Reads the expressions of one step, in order.
pub struct Reading<'a> {
    pub terms: &'a mut Terms,
    /// What the step has assigned so far.
    pub store: FxHashMap<Var, Integer>,
    pub choices: Choices,
}

impl<'a> Reading<'a> {
    pub fn new(terms: &'a mut Terms) -> Reading<'a> {
        Reading { terms, store: FxHashMap::default(), choices: Choices::default() }
    }

    fn choose(&mut self, is_nondet: bool) -> Integer {
        self.choices.is_nondet.push(is_nondet);
        self.terms.variable(Variable::Choice(Choice(self.choices.is_nondet.len() as u32 - 1)))
    }

    pub fn integer(&mut self, expr: &Expr) -> Integer {
        deeper(|| match expr {
            Expr::Const(value) => self.terms.constant(value.clone()),
            Expr::Var(var) => {
                self.store.get(var).copied().unwrap_or_else(|| self.terms.variable(Variable::State(*var)))
            }
            Expr::Nondet => self.choose(true),
            Expr::Neg(operand) => {
                let operand = self.integer(operand);
                self.terms.negation(operand)
            }
            Expr::Sum(operands) => {
                let operands = operands.iter().map(|operand| self.integer(operand)).collect();
                self.terms.sum(operands)
            }
            Expr::Binary(operator, operands) => {
                let operands = operands.each_ref().map(|operand| self.integer(operand));
                let by_zero = matches!(operator, Operator::Div | Operator::Rem).then(|| self.choose(false));
                self.terms.binary(*operator, operands, by_zero)
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                let condition = self.boolean(expr);
                self.terms.indicator(condition)
            }
        })
    }

    /// Whether `expr` is not zero.
    pub fn boolean(&mut self, expr: &Expr) -> Boolean {
        deeper(|| match expr {
            Expr::Compare(comparison, operands) => {
                let operands = operands.each_ref().map(|operand| self.integer(operand));
                self.terms.compare(*comparison, operands)
            }
            Expr::Not(operand) => {
                let operand = self.boolean(operand);
                self.terms.not(operand)
            }
            Expr::And(operands) | Expr::Or(operands) => {
                let operands = operands.iter().map(|operand| self.boolean(operand)).collect();
                if let Expr::And(_) = expr { self.terms.and(operands) } else { self.terms.or(operands) }
            }
            _ => {
                let operands = [self.integer(expr), self.terms.constant(0)];
                self.terms.compare(Comparison::Ne, operands)
            }
        })
    }
}
