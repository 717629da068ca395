//! Conditions in SMT-LIB 2. Variables are named by number, so nothing that a user wrote is in them.

use std::collections::BTreeSet;

use absint_arith::{Int, Linear, Operator};
use absint_budget as budget;
use itertools::Itertools;

use crate::condition::{Condition, Test};

/// How far `&` is spelled out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bits {
    /// Where an operand is a byte or a constant. Elsewhere it is any function within its bounds, so
    /// there may be more models.
    OfBytes,
    /// Likewise, and where both operands have 64 bits.
    OfWords,
    /// Where it is not spelled out the assertion is false, so there may be fewer models.
    OnlyOfWords,
}

/// Commands that declare the free variables of `condition`, and assert it.
pub(super) fn assertion(condition: &Condition, bits: Bits) -> String {
    let mut free = BTreeSet::new();
    condition.mentions(&mut |var| {
        free.insert(var.0);
        false
    });
    let declarations = free.iter().map(|var| format!("(declare-const v{var} Int)")).join(" ");
    let text = text(condition, bits, true);
    let functions = if text.contains("(bits ") { "(declare-fun bits (Int Int) Int) " } else { "" };
    format!("{functions}{declarations}\n(assert {text})\n")
}

/// `is_positive` says that the condition stands under an even number of negations.
fn text(condition: &Condition, bits: Bits, is_positive: bool) -> String {
    budget::spend(1);
    let list =
        |operands: &[Condition]| operands.iter().map(|operand| text(operand, bits, is_positive)).join(" ");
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
                Operator::And => return common_bits(terms, bits, is_positive),
                Operator::Div => "div",
                Operator::Rem => "mod",
            };
            // SMT-LIB agrees with C on a dividend that is not negative, and C is odd in the dividend.
            format!(
                "(= {result} (ite (= {b} 0) 0 (ite (>= {a} 0) ({name} {a} {b}) (- ({name} (- {a}) {b})))))"
            )
        }
        Condition::And(operands) => format!("(and {})", list(operands)),
        Condition::Or(operands) => format!("(or {})", list(operands)),
        Condition::Exists(truth, vars, body) => {
            let binders = vars.iter().map(|var| format!("(v{} Int)", var.0)).join(" ");
            let body = text(body, bits, is_positive == *truth);
            let exists = if vars.is_empty() { body } else { format!("(exists ({binders}) {body})") };
            if *truth { exists } else { format!("(not {exists})") }
        }
    }
}

/// `result = left & right`, which SMT-LIB lacks on integers. A negative `x` is the complement of
/// `-x - 1`, so it comes down to two natural numbers.
fn common_bits([result, left, right]: &[Linear; 3], extent: Bits, is_positive: bool) -> String {
    let constants = [left, right].into_iter().filter_map(|operand| Some(operand.as_constant()?.abs()));
    let small = constants.fold(Int::new(255), Int::max);
    let weights =
        std::iter::successors(Some(Int::ONE), |weight| Some(weight * 2).filter(|next| *next <= small));
    let bits =
        weights.map(|w| format!("(ite (= 1 (mod (div low {w}) 2) (mod (div high {w}) 2)) {w} 0)")).join(" ");
    let [result, a, b] = [result, left, right].map(term);
    let is_word = format!("(<= high {})", u64::MAX);
    let of_words = "(bv2nat (bvand ((_ int2bv 64) low) ((_ int2bv 64) high)))";
    let larger = match extent {
        Bits::OfBytes => "(bits low high)".to_owned(),
        Bits::OfWords => format!("(ite {is_word} {of_words} (bits low high))"),
        Bits::OnlyOfWords => of_words.to_owned(),
    };
    let equality = format!(
        "(let ((found (ite (<= low {small}) (+ {bits}) {larger}))) \
         (let ((both (ite (<= 0 found low) found 0))) (= {result} \
         (ite (< {a} 0) (ite (< {b} 0) (- both a b 1) (- b both)) (ite (< {b} 0) (- a both) both)))))"
    );
    let claim = match (extent, if is_positive { "and" } else { "=>" }) {
        (Bits::OnlyOfWords, connective) => {
            format!("({connective} (or (<= low {small}) {is_word}) {equality})")
        }
        _ => equality,
    };
    format!(
        "(let ((a (ite (< {a} 0) (- (- {a}) 1) {a})) (b (ite (< {b} 0) (- (- {b}) 1) {b}))) \
         (let ((low (ite (< a b) a b)) (high (ite (< a b) b a))) {claim}))"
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
