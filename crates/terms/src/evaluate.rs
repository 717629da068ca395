//! The value of a term, in Kleene's logic.

use absint_arith::Int;
use absint_budget as budget;
use rustc_hash::FxHashMap;

use crate::terms::{Boolean, BooleanNode, Integer, IntegerNode, Terms, Variable, deeper};

/// Values of terms under one assignment, each worked out once. `None` is a value that depends on a
/// variable that has none.
pub struct Evaluation<'a, Assignment> {
    terms: &'a Terms,
    assignment: Assignment,
    integers: FxHashMap<Integer, Option<Int>>,
    booleans: FxHashMap<Boolean, Option<bool>>,
}

impl<'a, Assignment: Fn(Variable) -> Option<Int>> Evaluation<'a, Assignment> {
    pub fn new(terms: &'a Terms, assignment: Assignment) -> Self {
        Evaluation { terms, assignment, integers: FxHashMap::default(), booleans: FxHashMap::default() }
    }

    pub fn integer(&mut self, term: Integer) -> Option<Int> {
        if let Some(known) = self.integers.get(&term) {
            return known.clone();
        }
        budget::spend(1);
        let value = deeper(|| match &self.terms[term] {
            IntegerNode::Constant(value) => Some(value.clone()),
            IntegerNode::Variable(variable) => (self.assignment)(*variable),
            IntegerNode::Negation(operand) => Some(-self.integer(*operand)?),
            IntegerNode::Sum(operands) => {
                operands.iter().try_fold(Int::ZERO, |sum, &operand| Some(sum + self.integer(operand)?))
            }
            IntegerNode::Binary { operator, operands: [left, right], by_zero } => operator
                .apply(&self.integer(*left)?, &self.integer(*right)?)
                .or_else(|| self.integer((*by_zero)?)),
            IntegerNode::Indicator(condition) => Some(i64::from(self.boolean(*condition)?).into()),
        });
        self.integers.entry(term).or_insert(value).clone()
    }

    pub fn boolean(&mut self, term: Boolean) -> Option<bool> {
        if let Some(&known) = self.booleans.get(&term) {
            return known;
        }
        let value = deeper(|| match &self.terms[term] {
            BooleanNode::Constant(value) => Some(*value),
            BooleanNode::Compare(comparison, [left, right]) => {
                Some(comparison.holds(&self.integer(*left)?, &self.integer(*right)?))
            }
            BooleanNode::Not(operand) => self.boolean(*operand).map(|value| !value),
            BooleanNode::And(operands) => self.connect(operands, true),
            BooleanNode::Or(operands) => self.connect(operands, false),
        });
        *self.booleans.entry(term).or_insert(value)
    }

    fn connect(&mut self, operands: &[Boolean], unit: bool) -> Option<bool> {
        let mut result = Some(unit);
        for &operand in operands {
            match self.boolean(operand) {
                Some(value) if value != unit => return Some(value),
                value => result = result.and(value),
            }
        }
        result
    }
}
