//! Quantifier-free SMT-LIB 2 terms.

use super::{name, sides};
use crate::{Constraint, Int, Linear, Relation, Set, Var};

/// Writes SMT-LIB terms, with these names for the variables.
#[derive(Clone, Copy)]
pub struct SmtLib<'a>(pub &'a [String]);

/// The reserved words and the commands that are spelled like a name (SMT-LIB 2.6, section 3.1).
const RESERVED: [&str; 18] = [
    "_",
    "as",
    "BINARY",
    "DECIMAL",
    "exists",
    "forall",
    "HEXADECIMAL",
    "let",
    "match",
    "NUMERAL",
    "par",
    "STRING",
    "assert",
    "echo",
    "exit",
    "pop",
    "push",
    "reset",
];

/// The functions of the theories Core, Ints and Reals_Ints that are spelled like a name, and Z3's
/// own beside them. Bars do not make another symbol of one.
const FUNCTIONS: [&str; 17] = [
    "true",
    "false",
    "not",
    "and",
    "or",
    "xor",
    "distinct",
    "ite",
    "div",
    "mod",
    "abs",
    "divisible",
    "to_real",
    "to_int",
    "is_int",
    "rem",
    "implies",
];

impl SmtLib<'_> {
    pub fn symbol(self, var: Var) -> String {
        let name = name(self.0, var);
        if FUNCTIONS.contains(&&*name) {
            return format!("|variable {name}|");
        }
        let simple = name.starts_with(|c: char| !c.is_ascii_digit() && c != '.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.!$".contains(c));
        if simple && !RESERVED.contains(&&*name) {
            return name.into_owned();
        }
        // A quoted symbol cannot hold these two, and has no escapes.
        format!("|{}|", name.replace('|', "%7C").replace('\\', "%5C"))
    }

    pub fn linear(self, expr: &Linear) -> String {
        let term = |(var, a): &(Var, Int)| {
            if a.is_one() { self.symbol(*var) } else { format!("(* {} {})", numeral(a), self.symbol(*var)) }
        };
        let constant = Some(expr.constant()).filter(|constant| !constant.is_zero()).map(numeral);
        application("+", "0", expr.terms().iter().map(term).chain(constant))
    }

    pub fn constraint(self, constraint: &Constraint) -> String {
        if let Some(truth) = constraint.as_truth() {
            return truth.to_string();
        }
        let expr = constraint.expr();
        let compare = |symbol: &str, expr: &Linear| {
            let (left, right) = sides(expr);
            format!("({symbol} {} {})", self.linear(&left), self.linear(&right))
        };
        match constraint.relation() {
            Relation::Zero => compare("=", expr),
            Relation::NonNegative if expr.leads_negative() => compare("<=", &-expr),
            Relation::NonNegative => compare(">=", expr),
            Relation::Residue(window) if window.highest.is_zero() => {
                let remainder = (-expr.constant()).modulo(&window.modulus);
                format!(
                    "(= (mod {} {}) {remainder})",
                    self.linear(&expr.clone().with_constant(Int::ZERO)),
                    window.modulus
                )
            }
            Relation::Residue(window) => {
                format!("(<= (mod {} {}) {})", self.linear(expr), window.modulus, window.highest)
            }
        }
    }

    pub fn conjunction(self, constraints: &[Constraint]) -> String {
        application("and", "true", constraints.iter().map(|c| self.constraint(c)))
    }

    pub fn disjunction<'c>(self, conjunctions: impl Iterator<Item = &'c [Constraint]>) -> String {
        application("or", "false", conjunctions.map(|constraints| self.conjunction(constraints)))
    }

    pub fn set(self, set: &Set) -> String {
        self.disjunction(set.cubes().iter().map(|cube| cube.constraints()))
    }
}

fn numeral(value: &Int) -> String {
    if value.is_negative() { format!("(- {})", -value) } else { value.to_string() }
}

fn application(operator: &str, neutral: &str, operands: impl Iterator<Item = String>) -> String {
    let mut operands: Vec<String> = operands.collect();
    match operands.len() {
        0 => neutral.to_owned(),
        1 => operands.remove(0),
        _ => format!("({operator} {})", operands.join(" ")),
    }
}
