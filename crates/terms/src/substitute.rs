//! Replacing the variables of terms.

use rustc_hash::FxHashMap;

use crate::terms::{Boolean, BooleanNode, Integer, IntegerNode, Terms, Variable, deeper};

/// Replaces all variables at once, and simplifies. A shared term is rewritten once.
pub struct Substitution<'a, Replacement> {
    terms: &'a mut Terms,
    replacement: Replacement,
    integers: FxHashMap<Integer, Integer>,
    booleans: FxHashMap<Boolean, Boolean>,
}

impl<'a, Replacement: FnMut(&mut Terms, Variable) -> Option<Integer>> Substitution<'a, Replacement> {
    /// A variable for which `replacement` gives nothing stays.
    pub fn new(terms: &'a mut Terms, replacement: Replacement) -> Self {
        Substitution { terms, replacement, integers: FxHashMap::default(), booleans: FxHashMap::default() }
    }

    pub fn integer(&mut self, term: Integer) -> Integer {
        if let Some(&known) = self.integers.get(&term) {
            return known;
        }
        let result = deeper(|| match self.terms[term].clone() {
            IntegerNode::Constant(_) => term,
            IntegerNode::Variable(variable) => (self.replacement)(self.terms, variable).unwrap_or(term),
            IntegerNode::Negation(operand) => {
                let operand = self.integer(operand);
                self.terms.negation(operand)
            }
            IntegerNode::Sum(operands) => {
                let operands = operands.iter().map(|&operand| self.integer(operand)).collect();
                self.terms.sum(operands)
            }
            IntegerNode::Binary { operator, operands, by_zero } => {
                let (operands, by_zero) =
                    (operands.map(|operand| self.integer(operand)), by_zero.map(|value| self.integer(value)));
                self.terms.binary(operator, operands, by_zero)
            }
            IntegerNode::Indicator(condition) => {
                let condition = self.boolean(condition);
                self.terms.indicator(condition)
            }
        });
        *self.integers.entry(term).or_insert(result)
    }

    pub fn boolean(&mut self, term: Boolean) -> Boolean {
        if let Some(&known) = self.booleans.get(&term) {
            return known;
        }
        let result = deeper(|| match self.terms[term].clone() {
            BooleanNode::Constant(_) => term,
            BooleanNode::Compare(comparison, operands) => {
                let operands = operands.map(|operand| self.integer(operand));
                self.terms.compare(comparison, operands)
            }
            BooleanNode::Not(operand) => {
                let operand = self.boolean(operand);
                self.terms.not(operand)
            }
            ref node @ (BooleanNode::And(ref operands) | BooleanNode::Or(ref operands)) => {
                let operands = operands.iter().map(|&operand| self.boolean(operand)).collect();
                if let BooleanNode::And(_) = node {
                    self.terms.and(operands)
                } else {
                    self.terms.or(operands)
                }
            }
        });
        *self.booleans.entry(term).or_insert(result)
    }
}
