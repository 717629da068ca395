//! Conditions that stay true however often each variable gains its *drift*.
//!
//! A linear inequality does if it is true at first and its own drift keeps to the right side. A product or
//! a quotient is only followed while its operands do not drift.

use absint_arith::{Comparison, Operator};
use absint_terms::{Boolean, BooleanNode, Choice, Integer, IntegerNode, Terms, Variable, deeper};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Terms over variables that each have a drift.
pub(crate) struct Steady {
    pub terms: Terms,
    /// Without this every drift is zero.
    has_drift: bool,
    variables: u32,
    drifts: FxHashMap<Integer, (Integer, Boolean)>,
    conditions: FxHashMap<(Boolean, bool), Boolean>,
}

impl Steady {
    pub fn new(has_drift: bool) -> Steady {
        let (terms, variables, drifts, conditions) = Default::default();
        Steady { terms, has_drift, variables, drifts, conditions }
    }

    /// A new variable. Its drift is the choice after it.
    pub fn variable(&mut self) -> Integer {
        self.variables += 2;
        self.terms.variable(Variable::Choice(Choice(self.variables - 2)))
    }

    /// What `term` gains each round, and a condition under which that is so.
    pub fn drift(&mut self, term: Integer) -> (Integer, Boolean) {
        if let Some(&known) = self.drifts.get(&term) {
            return known;
        }
        let (zero, always) = (self.terms.constant(0), self.terms.truth(true));
        let found = deeper(|| match self.terms[term].clone() {
            _ if !self.has_drift => (zero, always),
            IntegerNode::Variable(Variable::Choice(Choice(number))) => {
                (self.terms.variable(Variable::Choice(Choice(number + 1))), always)
            }
            IntegerNode::Constant(_) | IntegerNode::Variable(Variable::State(_)) => (zero, always),
            IntegerNode::Negation(operand) => {
                let (drift, condition) = self.drift(operand);
                (self.terms.negation(drift), condition)
            }
            IntegerNode::Sum(operands) => {
                let (drifts, conditions) = operands.iter().map(|&operand| self.drift(operand)).unzip();
                (self.terms.sum(drifts), self.terms.and(conditions))
            }
            IntegerNode::Binary { operator, operands, .. } => {
                let factor = operands.iter().position(|&operand| {
                    operator == Operator::Mul && self.terms.as_constant(operand).is_some()
                });
                if let Some(side) = factor {
                    let (drift, condition) = self.drift(operands[1 - side]);
                    return (self.terms.binary(operator, [operands[side], drift], None), condition);
                }
                let conditions = operands.iter().map(|&operand| self.gains(operand, zero)).collect();
                (zero, self.terms.and(conditions))
            }
            IntegerNode::Indicator(condition) => {
                let either = [true, false].map(|truth| self.stays(condition, truth));
                (zero, self.terms.or(either.into()))
            }
        });
        *self.drifts.entry(term).or_insert(found)
    }

    /// That `term` gains `amount` each round.
    pub fn gains(&mut self, term: Integer, amount: Integer) -> Boolean {
        let (drift, condition) = self.drift(term);
        let is_so = self.equal(drift, amount);
        self.terms.and(vec![condition, is_so])
    }

    pub fn equal(&mut self, left: Integer, right: Integer) -> Boolean {
        if left == right { self.terms.truth(true) } else { self.terms.compare(Comparison::Eq, [left, right]) }
    }

    /// That `term` has this `truth` in every round.
    pub fn stays(&mut self, term: Boolean, truth: bool) -> Boolean {
        if let Some(&known) = self.conditions.get(&(term, truth)) {
            return known;
        }
        let found = deeper(|| match self.terms[term].clone() {
            _ if !self.has_drift => {
                if truth {
                    term
                } else {
                    self.terms.not(term)
                }
            }
            BooleanNode::Constant(value) => self.terms.truth(value == truth),
            BooleanNode::Not(operand) => self.stays(operand, !truth),
            ref node @ (BooleanNode::And(ref operands) | BooleanNode::Or(ref operands)) => {
                let operands = operands.iter().map(|&operand| self.stays(operand, truth)).collect();
                if matches!(node, BooleanNode::And(_)) == truth {
                    self.terms.and(operands)
                } else {
                    self.terms.or(operands)
                }
            }
            BooleanNode::Compare(comparison, sides) => {
                let ways = match if truth { comparison } else { comparison.negated() } {
                    Comparison::Ne => {
                        vec![[Comparison::Lt, Comparison::Le], [Comparison::Gt, Comparison::Ge]]
                    }
                    Comparison::Lt => vec![[Comparison::Lt, Comparison::Le]],
                    Comparison::Gt => vec![[Comparison::Gt, Comparison::Ge]],
                    loose => vec![[loose; 2]],
                };
                let [(left, is_left), (right, is_right)] = sides.map(|side| self.drift(side));
                let ways = ways.into_iter().map(|[at_first, later]| {
                    let both =
                        vec![self.terms.compare(at_first, sides), self.terms.compare(later, [left, right])];
                    self.terms.and(both)
                });
                let ways = ways.collect_vec();
                let some_way = self.terms.or(ways);
                self.terms.and(vec![is_left, is_right, some_way])
            }
        });
        *self.conditions.entry((term, truth)).or_insert(found)
    }
}
