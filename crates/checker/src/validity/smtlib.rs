//! Conditions in SMT-LIB 2. Variables are named by number, so nothing that a user wrote is in them.

use std::collections::BTreeSet;

use absint_arith::{Int, Linear, Operator, budget};
use itertools::Itertools;

use crate::condition::{Condition, Test};

/// Commands that declare the free variables of `condition`, and assert it.
pub(super) fn assertion(condition: &Condition) -> String {
    let mut free = BTreeSet::new();
    condition.mentions(&mut |var| {
        free.insert(var.0);
        false
    });
    let declarations = free.iter().map(|var| format!("(declare-const v{var} Int)")).join(" ");
    let text = text(condition);
    let functions = if text.contains("(bits ") { "(declare-fun bits (Int Int) Int) " } else { "" };
    format!("{functions}{declarations}\n(assert {text})\n")
}

fn text(condition: &Condition) -> String {
    budget::spend(1);
    match condition {
        Condition::Truth(value) => value.to_string(),
        Condition::Atom(expr, Test::NonNegative) => format!("(>= {} 0)", term(expr)),
        Condition::Atom(expr, Test::Zero) => format!("(= {} 0)", term(expr)),
        Condition::Atom(expr, Test::Residue(window)) => {
            format!("(<= (mod {} {}) {})", term(expr), window[0], window[1])
        }
        Condition::Operation(operator, terms) => {
            let [result, a, b] = terms.each_ref().map(term);
            let name = match operator {
                Operator::Mul => return format!("(= {result} (* {a} {b}))"),
                Operator::And => return format!("(= {result} {})", common_bits(&terms[1], &terms[2])),
                Operator::Div => "div",
                Operator::Rem => "mod",
            };
            // SMT-LIB agrees with C on a dividend that is not negative, and C is odd in the dividend.
            format!(
                "(= {result} (ite (= {b} 0) 0 (ite (>= {a} 0) ({name} {a} {b}) (- ({name} (- {a}) {b})))))"
            )
        }
        Condition::And(operands) => format!("(and {})", operands.iter().map(text).format(" ")),
        Condition::Or(operands) => format!("(or {})", operands.iter().map(text).format(" ")),
        Condition::Exists(truth, vars, body) => {
            let (binders, body) = (vars.iter().map(|var| format!("(v{} Int)", var.0)).join(" "), text(body));
            let exists = if vars.is_empty() { body } else { format!("(exists ({binders}) {body})") };
            if *truth { exists } else { format!("(not {exists})") }
        }
    }
}

/// `left & right`, which SMT-LIB lacks on integers. A negative `x` is the complement of `-x - 1`, so
/// it comes down to two natural numbers. That is spelled out bit by bit if the less of them is small,
/// and is otherwise any function within its bounds: what holds for all of those holds for the true one.
fn common_bits(left: &Linear, right: &Linear) -> String {
    let constants = [left, right].into_iter().filter_map(|operand| Some(operand.as_constant()?.abs()));
    let small = constants.fold(Int::new(255), Int::max);
    let weights =
        std::iter::successors(Some(Int::ONE), |weight| Some(weight * 2).filter(|next| *next <= small));
    let bits =
        weights.map(|w| format!("(ite (= 1 (mod (div low {w}) 2) (mod (div high {w}) 2)) {w} 0)")).join(" ");
    let (a, b) = (term(left), term(right));
    format!(
        "(let ((a (ite (< {a} 0) (- (- {a}) 1) {a})) (b (ite (< {b} 0) (- (- {b}) 1) {b}))) \
         (let ((low (ite (< a b) a b)) (high (ite (< a b) b a))) \
         (let ((found (ite (<= low {small}) (+ {bits}) (bits low high)))) \
         (let ((both (ite (<= 0 found low) found 0))) \
         (ite (< {a} 0) (ite (< {b} 0) (- both a b 1) (- b both)) (ite (< {b} 0) (- a both) both))))))"
    )
}

fn term(expr: &Linear) -> String {
    let numeral =
        |value: &Int| if value.is_negative() { format!("(- {})", -value) } else { value.to_string() };
    let terms = expr.terms().iter().map(|(var, a)| format!("(* {} v{})", numeral(a), var.0)).join(" ");
    if terms.is_empty() {
        numeral(expr.constant())
    } else {
        format!("(+ {terms} {})", numeral(expr.constant()))
    }
}
