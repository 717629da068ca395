//! Terms as bit vectors, for finding a model in which every variable is small.
//!
//! Each result is as wide as it has to be, so nothing wraps, and a model is one over the integers.

use absint_arith::{Comparison, Int, Operator};
use absint_terms::{Boolean, BooleanNode, Integer, IntegerNode, Terms, deeper};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3::ast::{BV, Bool};

use crate::encode::numeral;

pub(crate) struct Words<'a> {
    terms: &'a Terms,
    /// The bits of a variable, with its sign.
    width: u32,
    integers: FxHashMap<Integer, BV>,
    booleans: FxHashMap<Boolean, Bool>,
}

/// The same number in this many bits, which are enough.
fn resized(word: &BV, width: u32) -> BV {
    if width >= word.get_size() { word.sign_ext(width - word.get_size()) } else { word.extract(width - 1, 0) }
}

/// The `words` in one width, which has `spare` bits beyond the widest.
fn aligned<const N: usize>(words: [&BV; N], spare: u32) -> [BV; N] {
    let width = words.iter().map(|word| word.get_size()).max().unwrap_or(1) + spare;
    words.map(|word| resized(word, width))
}

fn constant(value: &Int) -> BV {
    let width = value.bits() as u32 + 1;
    value.to_i64().map_or_else(|| BV::from_int(&numeral(value), width), |value| BV::from_i64(value, width))
}

impl<'a> Words<'a> {
    pub fn new(terms: &'a Terms, width: u32) -> Words<'a> {
        Words { terms, width, integers: FxHashMap::default(), booleans: FxHashMap::default() }
    }

    pub fn boolean(&mut self, term: Boolean) -> Bool {
        if let Some(known) = self.booleans.get(&term) {
            return known.clone();
        }
        let terms = self.terms;
        let encoded = deeper(|| match &terms[term] {
            BooleanNode::Constant(value) => Bool::from_bool(*value),
            BooleanNode::Not(operand) => self.boolean(*operand).not(),
            BooleanNode::And(operands) => {
                Bool::and(&operands.iter().map(|&operand| self.boolean(operand)).collect_vec())
            }
            BooleanNode::Or(operands) => {
                Bool::or(&operands.iter().map(|&operand| self.boolean(operand)).collect_vec())
            }
            BooleanNode::Compare(comparison, operands) => {
                let [left, right] = aligned(operands.map(|operand| self.integer(operand)).each_ref(), 0);
                match comparison {
                    Comparison::Eq => left.eq(&right),
                    Comparison::Ne => left.eq(&right).not(),
                    Comparison::Lt => left.bvslt(&right),
                    Comparison::Le => left.bvsle(&right),
                    Comparison::Gt => left.bvsgt(&right),
                    Comparison::Ge => left.bvsge(&right),
                }
            }
        });
        self.booleans.entry(term).or_insert(encoded).clone()
    }

    pub fn integer(&mut self, term: Integer) -> BV {
        if let Some(known) = self.integers.get(&term) {
            return known.clone();
        }
        let terms = self.terms;
        let encoded = deeper(|| match &terms[term] {
            IntegerNode::Constant(value) => constant(value),
            IntegerNode::Variable(_) => BV::fresh_const("word", self.width),
            IntegerNode::Negation(operand) => aligned([&self.integer(*operand)], 1)[0].bvneg(),
            IntegerNode::Sum(operands) => {
                let words = operands.iter().map(|&operand| self.integer(operand)).collect_vec();
                let width = words.iter().map(BV::get_size).max().unwrap_or(1)
                    + words.len().next_power_of_two().ilog2();
                words.iter().fold(BV::from_i64(0, width), |sum, word| sum.bvadd(resized(word, width)))
            }
            IntegerNode::Indicator(condition) => {
                self.boolean(*condition).ite(&BV::from_i64(1, 2), &BV::from_i64(0, 2))
            }
            IntegerNode::Binary { operator, operands, by_zero } => {
                let words = operands.map(|operand| self.integer(operand));
                let [first, second] = words.each_ref().map(BV::get_size);
                let [left, right] =
                    aligned(words.each_ref(), if *operator == Operator::Mul { first.min(second) } else { 1 });
                // The signed division and remainder of SMT-LIB truncate, as C's do.
                let value = match operator {
                    Operator::Mul => left.bvmul(&right),
                    Operator::And => left.bvand(&right),
                    Operator::Div => left.bvsdiv(&right),
                    Operator::Rem
                        if first < second
                            && terms
                                .as_constant(operands[1])
                                .is_some_and(|modulus| modulus.bits() as u32 > first) =>
                    {
                        words[0].clone()
                    }
                    Operator::Rem => resized(&left.bvsrem(&right), first.min(second)),
                };
                by_zero.map_or(value.clone(), |by_zero| {
                    let [arbitrary, value] = aligned([&self.integer(by_zero), &value], 0);
                    right.eq(BV::from_i64(0, right.get_size())).ite(&arbitrary, &value)
                })
            }
        });
        self.integers.entry(term).or_insert(encoded).clone()
    }
}
