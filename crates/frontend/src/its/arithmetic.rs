//! SMT-LIB's operations on integers, in terms of those that a program has.

use absint_arith::{Comparison, Expr, Operator};

use super::allowance::weight;
use super::term::Translator;
use super::tree::Tree;
use crate::error::Mistake;
use crate::terms::{add, as_constant, compare, constant, negate, operate, subtract};

const MAX_EXPONENT: i64 = 64;
/// About as many as [`Translator::divide`] makes.
const TERMS_OF_A_DIVISION: usize = 30;

impl Translator<'_> {
    /// `values` is not empty.
    pub fn arithmetic(
        &mut self,
        tree: &Tree,
        operator: &str,
        mut values: Vec<Expr>,
    ) -> Result<Expr, Mistake> {
        let first = values.remove(0);
        Ok(match (operator, &values[..]) {
            ("-", []) => negate(first),
            ("-", _) => values.into_iter().fold(first, subtract),
            ("+", _) => values.into_iter().fold(first, add),
            ("*", _) => self.product(tree, first, values)?,
            ("abs", []) => self.absolute(first),
            ("div", [_, ..]) => {
                values.into_iter().try_fold(first, |a, b| self.divide(tree, Operator::Div, a, b))?
            }
            ("mod", [divisor]) => self.divide(tree, Operator::Rem, first, divisor.clone())?,
            ("^", [exponent]) => {
                let Some(exponent @ 0..=MAX_EXPONENT) =
                    as_constant(exponent).and_then(|value| value.to_i64())
                else {
                    return Err(tree.unsupported(&format!(
                        "an exponent that is not a constant from 0 to {MAX_EXPONENT}"
                    )));
                };
                let base = self.shared(first);
                match exponent as usize {
                    0 => constant(1),
                    count => self.product(tree, base.clone(), std::iter::repeat_n(base, count - 1))?,
                }
            }
            _ => return Err(tree.mistake(format!("`{operator}` cannot have {} operands", values.len() + 1))),
        })
    }

    /// Names inner products, so that a long one does not nest.
    fn product(
        &mut self,
        tree: &Tree,
        first: Expr,
        rest: impl IntoIterator<Item = Expr>,
    ) -> Result<Expr, Mistake> {
        rest.into_iter().try_fold(first, |left, right| {
            self.allowance.spend(weight(&left) + weight(&right), tree)?;
            let is_deep = matches!(left.operands(), [Expr::Binary(..), _]);
            Ok(operate(Operator::Mul, if is_deep { self.define(left) } else { left }, right))
        })
    }

    fn absolute(&mut self, value: Expr) -> Expr {
        match self.shared(value) {
            Expr::Const(value) => Expr::Const(value.abs()),
            value => self
                .choose(compare(value.clone(), Comparison::Lt, constant(0)), [negate(value.clone()), value]),
        }
    }

    /// SMT-LIB's remainder is never negative. Where the truncating one is, both results are moved.
    fn divide(&mut self, tree: &Tree, operator: Operator, left: Expr, right: Expr) -> Result<Expr, Mistake> {
        if self.is_logical && as_constant(&right).is_none_or(|divisor| divisor.is_zero()) {
            return Err(tree.unsupported("in a clause, a divisor that is zero or not a constant"));
        }
        self.allowance.spend(TERMS_OF_A_DIVISION, tree)?;
        let (left, right) = (self.shared(left), self.shared(right));
        let remainder = self.define(operate(Operator::Rem, left.clone(), right.clone()));
        let is_negative = compare(remainder.clone(), Comparison::Lt, constant(0));
        if operator == Operator::Rem {
            let moved = add(remainder.clone(), self.absolute(right));
            return Ok(self.choose(is_negative, [moved, remainder]));
        }
        let [above, below] = [Comparison::Gt, Comparison::Lt].map(|c| compare(right.clone(), c, constant(0)));
        let correction = self.choose(is_negative, [subtract(above, below), constant(0)]);
        Ok(subtract(operate(Operator::Div, left, right), correction))
    }
}
