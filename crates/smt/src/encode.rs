//! From formulas to Z3's terms.

use absint_arith::{Comparison, Constraint, Expr, Int, Linear, Operator, Relation, Var};
use z3::ast::{self, Bool};

use crate::Formula;

/// Variables are named by number, so nothing that a user wrote reaches Z3.
pub(crate) const VARIABLE_PREFIX: &str = "v";

pub(crate) fn variable(var: Var) -> ast::Int {
    ast::Int::new_const(format!("{VARIABLE_PREFIX}{}", var.0))
}

/// The width of a `&` that is encoded exactly: a sign, and the bits of an `unsigned long long`.
const EXACT_BITS: u32 = 65;

/// Encodes formulas. The terms may have more models than the formulas: those outside `is_exact`.
#[derive(Default)]
pub(crate) struct Encoder {
    pub is_exact: Vec<Bool>,
}

fn numeral(value: &Int) -> ast::Int {
    match value.to_i64() {
        Some(word) => ast::Int::from_i64(word),
        None => value.to_string().parse().expect("Z3 reads a decimal numeral"),
    }
}

fn linear(expr: &Linear) -> ast::Int {
    let terms = expr.terms().iter().map(|(var, a)| numeral(a) * variable(*var));
    ast::Int::add(&terms.chain([numeral(expr.constant())]).collect::<Vec<_>>())
}

fn constraint(constraint: &Constraint) -> Bool {
    let expr = linear(constraint.expr());
    match constraint.relation() {
        Relation::Zero => expr.eq(0),
        Relation::NonNegative => expr.ge(0),
        Relation::Residue(window) if window.highest.is_zero() => expr.modulo(numeral(&window.modulus)).eq(0),
        Relation::Residue(window) => expr.modulo(numeral(&window.modulus)).le(numeral(&window.highest)),
    }
}

impl Encoder {
    pub(crate) fn formula(&mut self, formula: &Formula) -> Bool {
        let mut all =
            |operands: &[Formula]| operands.iter().map(|operand| self.formula(operand)).collect::<Vec<_>>();
        match formula {
            Formula::Holds(holds) => constraint(holds),
            Formula::NonZero(expr) => self.condition(expr),
            Formula::Not(operand) => self.formula(operand).not(),
            Formula::And(operands) => Bool::and(&all(operands)),
            Formula::Or(operands) => Bool::or(&all(operands)),
        }
    }

    fn condition(&mut self, expr: &Expr) -> Bool {
        let mut all =
            |operands: &[Expr]| operands.iter().map(|operand| self.condition(operand)).collect::<Vec<_>>();
        match expr {
            Expr::Not(operand) => self.condition(operand).not(),
            Expr::And(operands) => Bool::and(&all(operands)),
            Expr::Or(operands) => Bool::or(&all(operands)),
            Expr::Compare(comparison, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                match comparison {
                    Comparison::Eq => left.eq(right),
                    Comparison::Ne => left.ne(right),
                    Comparison::Lt => left.lt(right),
                    Comparison::Le => left.le(right),
                    Comparison::Gt => left.gt(right),
                    Comparison::Ge => left.ge(right),
                }
            }
            _ => self.value(expr).ne(0),
        }
    }

    fn value(&mut self, expr: &Expr) -> ast::Int {
        match expr {
            Expr::Const(constant) => numeral(constant),
            Expr::Var(var) => variable(*var),
            Expr::Nondet => ast::Int::fresh_const("any"),
            Expr::Neg(operand) => self.value(operand).unary_minus(),
            Expr::Sum(operands) => ast::Int::add(
                &operands
                    .iter()
                    .map(|operand| self.value(operand))
                    .chain([numeral(&Int::ZERO)])
                    .collect::<Vec<_>>(),
            ),
            Expr::Binary(operator, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                self.operation(*operator, &left, &right)
            }
            _ => self.condition(expr).ite(&numeral(&Int::ONE), &numeral(&Int::ZERO)),
        }
    }

    /// SMT-LIB's division leaves a remainder that is never negative, so it agrees with C's on a
    /// dividend that is not negative; and C's is odd in the dividend.
    fn operation(&mut self, operator: Operator, left: &ast::Int, right: &ast::Int) -> ast::Int {
        let apply = match operator {
            Operator::Mul => return left * right,
            Operator::And => return self.common_bits(left, right),
            Operator::Div => |left: &ast::Int, right: &ast::Int| ast::Int::div(left, right),
            Operator::Rem => |left: &ast::Int, right: &ast::Int| left.modulo(right),
        };
        let truncated = left.ge(0).ite(&apply(left, right), &apply(&left.unary_minus(), right).unary_minus());
        right.eq(0).ite(&self.value(&Expr::Nondet), &truncated)
    }

    /// Z3 has bit operations only on numbers of a fixed width. Beyond it the result is left open.
    fn common_bits(&mut self, left: &ast::Int, right: &ast::Int) -> ast::Int {
        let [a, b] = [left, right].map(|operand| ast::BV::from_int(operand, EXACT_BITS));
        let fits = Bool::and(&[a.to_int(true).eq(left), b.to_int(true).eq(right)]);
        self.is_exact.push(fits.clone());
        fits.ite(&a.bvand(&b).to_int(true), &self.value(&Expr::Nondet))
    }
}
