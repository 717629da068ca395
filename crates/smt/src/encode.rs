//! From formulas to Z3's terms.

use absint_arith::{Constraint, Int, Linear, Relation, Var};
use z3::ast::{self, Bool};

use crate::Formula;

/// Variables are named by number, so nothing that a user wrote reaches Z3.
pub(crate) const VARIABLE_PREFIX: &str = "v";

pub(crate) fn variable(var: Var) -> ast::Int {
    ast::Int::new_const(format!("{VARIABLE_PREFIX}{}", var.0))
}

pub(crate) fn formula(formula: &Formula) -> Bool {
    let all = |operands: &[Formula]| operands.iter().map(self::formula).collect::<Vec<_>>();
    match formula {
        Formula::Holds(holds) => constraint(holds),
        Formula::Not(operand) => self::formula(operand).not(),
        Formula::And(operands) => Bool::and(&all(operands)),
        Formula::Or(operands) => Bool::or(&all(operands)),
    }
}

pub(crate) fn numeral(value: &Int) -> ast::Int {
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
