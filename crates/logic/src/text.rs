//! Formulas as text, with no more parentheses than reading them back needs.

use absint_arith::{Expr, Infix};
use itertools::Itertools;

use crate::{Atom, Direction, Extremum, Formula, Quantifier};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Binder,
    Iff,
    Implies,
    Or,
    And,
    Infix,
    Prefix,
    Enclosed,
}

impl Formula {
    /// The formula as text that reads back as the same formula, given the names of the variables.
    pub fn text(&self, names: &[String]) -> String {
        self.operand(names, Binding::Binder)
    }

    fn operand(&self, names: &[String], needed: Binding) -> String {
        let list = |separator: &str, needed| {
            self.operands().iter().map(|operand| operand.operand(names, needed)).join(separator)
        };
        let prefixed = |letter: char, operand: &Formula| {
            let text = operand.operand(names, Binding::Prefix);
            let runs_on =
                matches!(operand, Formula::Quantified(..) | Formula::Unary(..)) || text.starts_with('(');
            // `F -x > 0` would be a difference in a program with a variable `F`.
            if text.starts_with('-') {
                format!("{letter}({text})")
            } else {
                format!("{letter}{}{text}", if runs_on { "" } else { " " })
            }
        };
        let (binding, text) = match self {
            Formula::Truth(value) => (Binding::Prefix, value.to_string()),
            Formula::Variable(name) => (Binding::Prefix, name.clone()),
            Formula::Fixpoint(extremum, name, body) => {
                let binder = if *extremum == Extremum::Least { "mu" } else { "nu" };
                (Binding::Binder, format!("{binder} {name}. {}", body.text(names)))
            }
            Formula::Modal(quantifier, direction, operand) => {
                let reversal = if *direction == Direction::Backward { "~" } else { "" };
                let (open, close) = if *quantifier == Quantifier::Some { ('<', '>') } else { ('[', ']') };
                (
                    Binding::Prefix,
                    format!("{open}{reversal}{close} {}", operand.operand(names, Binding::Prefix)),
                )
            }
            Formula::Atom(Atom::Step(direction, expr)) => {
                let both: Vec<String> =
                    names.iter().cloned().chain(names.iter().map(|name| format!("{name}'"))).collect();
                let test = Infix(&both).expr(expr);
                (Binding::Prefix, if *direction == Direction::Backward { format!("~({test})") } else { test })
            }
            Formula::Atom(Atom::Unknown) => (Binding::Prefix, "unknown".to_owned()),
            Formula::Atom(Atom::Initial) => (Binding::Prefix, "initial".to_owned()),
            Formula::Atom(Atom::Terminated) => (Binding::Prefix, "terminated".to_owned()),
            Formula::Atom(Atom::At(location)) => {
                (Binding::Prefix, format!("at({})", location_spelling(location)))
            }
            Formula::Atom(Atom::Test(Expr::Var(var))) => (Binding::Prefix, names[var.index()].clone()),
            Formula::Atom(Atom::Test(expr)) => (Binding::Prefix, quoted_if_needed(Infix(names).expr(expr))),
            Formula::Not(operand) if matches!(&**operand, Formula::Atom(Atom::Test(test)) if !matches!(test, Expr::Var(_))) => {
                (Binding::Prefix, format!("!({})", operand.text(names)))
            }
            Formula::Not(operand) => {
                (Binding::Prefix, format!("!{}", operand.operand(names, Binding::Prefix)))
            }
            Formula::And(_) => (Binding::And, list(" && ", Binding::Infix)),
            Formula::Or(_) => (Binding::Or, list(" || ", Binding::And)),
            Formula::Implies(_) => (Binding::Implies, list(" -> ", Binding::Or)),
            Formula::Iff(_) => (Binding::Iff, list(" <-> ", Binding::Implies)),
            Formula::Quantified(quantifier, operand) => {
                (Binding::Prefix, prefixed(quantifier.letter(), operand))
            }
            Formula::Unary(operator, operand) => (Binding::Prefix, prefixed(operator.letter(), operand)),
            Formula::Binary(operator, operands) => {
                // Parentheses show that a prefix operator on the left does not reach the right.
                let needed = if operands[0].is_condition() || operands[0].operands().is_empty() {
                    Binding::Prefix
                } else {
                    Binding::Enclosed
                };
                let (left, right) =
                    (operands[0].operand(names, needed), operands[1].operand(names, Binding::Prefix));
                (Binding::Infix, format!("{left} {} {right}", operator.letter()))
            }
        };
        if binding < needed { format!("({text})") } else { text }
    }
}

/// The name of a location, in quotes unless it reads as one word, or as the number that it is.
fn location_spelling(name: &str) -> String {
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit()) && !name.starts_with('0');
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
    if name == "0" || is_word || (is_number && !name.is_empty()) {
        name.to_owned()
    } else {
        format!("\"{name}\"")
    }
}

/// The text of an atom, in quotes if a formula would read an operator in one of its names.
pub fn quoted_if_needed(atom: String) -> String {
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || "_.$'".contains(c);
    let hides_negation = atom.match_indices('!').any(|(at, _)| {
        atom[..at].ends_with(is_name_part) && !atom[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    });
    let first_word = atom.trim_start_matches('(').split_once(" - ").map(|(word, _)| word);
    let looks_like_operator = first_word.is_some_and(|word| word.chars().all(|c| "AEXFGYOPH".contains(c)));
    if hides_negation || looks_like_operator { format!("\"{atom}\"") } else { atom }
}
