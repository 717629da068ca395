//! From terms to conditions on fields.
//!
//! Control variables are split into their values wherever they stand beside another variable, so a field
//! is on one control variable or on data alone.

use std::rc::Rc;

use absint_arith::{Comparison, Int, Linear, Operator, Var};
use absint_budget as budget;
use absint_diagram::{Cell, Circuit, Wire};
use absint_terms::{Boolean, BooleanNode, Integer, IntegerNode, Variable, deeper};
use indexmap::IndexMap;
use itertools::{Itertools, iproduct};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::source::{Source, SourceBlock};

/// A term with more cases is not known at all, nor a comparison after so many splits.
const MOST_CASES: usize = 1024;
const MOST_SPLITS: usize = 20_000;

/// A necessary condition for a test to be true, and a sufficient one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Truths {
    pub possible: Wire,
    pub certain: Wire,
}

impl Truths {
    pub const UNKNOWN: Truths = Truths { possible: Wire::TRUE, certain: Wire::FALSE };

    pub fn exactly(wire: Wire) -> Truths {
        Truths { possible: wire, certain: wire }
    }
}

/// `linear`, plus some member of `slack`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub linear: Linear,
    pub slack: Cell,
}

/// In each store the condition of some case is true, and that case has the value.
pub(crate) type Cases = Rc<[(Wire, Value)]>;

impl Value {
    pub fn exactly(linear: impl Into<Linear>) -> Value {
        Value { linear: linear.into(), slack: Cell::only(Int::ZERO) }
    }

    pub fn within(slack: Cell) -> Value {
        Value { linear: Linear::default(), slack }
    }

    fn as_constant(&self) -> Option<Int> {
        Some(self.linear.as_constant()? + self.slack.single()?)
    }

    pub fn plus(&self, other: &Value) -> Value {
        let sum = |left: &Option<Int>, right: &Option<Int>| Some(left.as_ref()? + right.as_ref()?);
        let slack = Cell {
            least: sum(&self.slack.least, &other.slack.least),
            greatest: sum(&self.slack.greatest, &other.slack.greatest),
        };
        Value { linear: &self.linear + &other.linear, slack }
    }

    pub fn times(&self, factor: &Int) -> Value {
        let [least, greatest] =
            [&self.slack.least, &self.slack.greatest].map(|bound| Some(bound.as_ref()? * factor));
        let slack = if factor.is_negative() {
            Cell { least: greatest, greatest: least }
        } else {
            Cell { least, greatest }
        };
        Value { linear: self.linear.times(factor), slack }
    }
}

/// The term of the field that `linear` is on, and the factor by which it has that.
pub(crate) fn normalised(linear: &Linear) -> (Linear, Int) {
    let factor = if linear.leads_negative() { -linear.content() } else { linear.content() };
    (
        Linear::new(
            linear.terms().iter().map(|(var, coefficient)| (*var, coefficient.div_trunc(&factor))),
            Int::ZERO,
        ),
        factor,
    )
}

/// Reads the terms of one block, or the tests of the formulas.
pub(crate) struct Reader<'a, Test> {
    source: &'a Source<'a>,
    block: Option<&'a SourceBlock<'a>>,
    pub circuit: &'a mut Circuit,
    /// Says whether the term of a field is at least some number.
    test: Test,
    integers: FxHashMap<Integer, Cases>,
    booleans: FxHashMap<Boolean, Truths>,
    signs: FxHashMap<Linear, Truths>,
}

impl<'a, Test: FnMut(&mut Circuit, Linear, Int) -> Truths> Reader<'a, Test> {
    pub fn new(
        source: &'a Source,
        block: Option<&'a SourceBlock>,
        circuit: &'a mut Circuit,
        test: Test,
    ) -> Self {
        let (integers, booleans, signs) = Default::default();
        Reader { source, block, circuit, test, integers, booleans, signs }
    }

    pub fn boolean(&mut self, term: Boolean) -> Truths {
        if let Some(&known) = self.booleans.get(&term) {
            return known;
        }
        let source = self.source;
        let truths = deeper(|| match &source.terms[term] {
            BooleanNode::Constant(truth) => Truths::exactly(Wire::of(*truth)),
            BooleanNode::Not(operand) => {
                let operand = self.boolean(*operand);
                self.not(operand)
            }
            node @ (BooleanNode::And(operands) | BooleanNode::Or(operands)) => {
                let operands = operands.iter().map(|&operand| self.boolean(operand)).collect_vec();
                self.connect(&operands, matches!(node, BooleanNode::And(_)))
            }
            BooleanNode::Compare(comparison, sides) => {
                let [left, right] = sides.map(|side| self.integer(side));
                let difference = self.sum(&left, &right, &-Int::ONE);
                let cases = difference
                    .iter()
                    .map(|(case, value)| (*case, self.compared(*comparison, value)))
                    .collect_vec();
                self.by_cases(&cases)
            }
        });
        *self.booleans.entry(term).or_insert(truths)
    }

    /// The value of a field's `term` after the block.
    pub fn after(&mut self, term: &Linear) -> Cases {
        term.terms().iter().fold(only(Value::exactly(Int::ZERO)), |sum, (var, coefficient)| {
            let assigned = self.block.and_then(|block| block.action.assigned(*var));
            let value = assigned.map_or_else(|| only(Value::exactly(*var)), |value| self.integer(value));
            self.sum(&sum, &value, coefficient)
        })
    }

    /// Where `value` can be in `cell`.
    pub fn may_be_in(&mut self, value: &Value, cell: &Cell) -> Wire {
        let above = cell.least.as_ref().map(|least| self.non_negative(&value.plus(&Value::exactly(-least))));
        let below = cell.greatest.as_ref().map(|greatest| {
            self.non_negative(&Value::exactly(greatest.clone()).plus(&value.times(&-Int::ONE)))
        });
        self.circuit.and(above.into_iter().chain(below).map(|truths| truths.possible))
    }

    fn compared(&mut self, comparison: Comparison, difference: &Value) -> Truths {
        let mut side = |sign: i64| self.non_negative(&difference.times(&Int::new(sign)));
        let (sides, is_negated) = match comparison {
            Comparison::Ge | Comparison::Lt => (vec![side(1)], comparison == Comparison::Lt),
            Comparison::Le | Comparison::Gt => (vec![side(-1)], comparison == Comparison::Gt),
            Comparison::Eq | Comparison::Ne => (vec![side(1), side(-1)], comparison == Comparison::Ne),
        };
        let truths = self.connect(&sides, true);
        if is_negated { self.not(truths) } else { truths }
    }

    pub fn non_negative(&mut self, Value { linear, slack }: &Value) -> Truths {
        let mut with = |slack: &Option<Int>| {
            slack.clone().map_or(Truths::UNKNOWN, |slack| self.sign(linear.clone().plus(slack)))
        };
        Truths { possible: with(&slack.greatest).possible, certain: with(&slack.least).certain }
    }

    /// Whether `linear` is at least zero.
    fn sign(&mut self, linear: Linear) -> Truths {
        budget::spend(1);
        if let Some(value) = linear.as_constant() {
            return Truths::exactly(Wire::of(!value.is_negative()));
        } else if let Some(&known) = self.signs.get(&linear) {
            return known;
        }
        let truths = match self.control_in(&linear).filter(|_| linear.terms().len() > 1) {
            Some(_) if self.signs.len() > MOST_SPLITS => Truths::UNKNOWN,
            Some(var) => {
                let cases = self
                    .split(&linear, var)
                    .into_iter()
                    .map(|(case, rest)| (case, deeper(|| self.sign(rest))))
                    .collect_vec();
                self.by_cases(&cases)
            }
            None => {
                let (term, factor) = normalised(&linear);
                if factor.is_positive() {
                    (self.test)(self.circuit, term, (-linear.constant()).div_ceil(&factor))
                } else {
                    let beyond = (self.test)(self.circuit, term, linear.constant().div_floor(&-factor) + 1);
                    self.not(beyond)
                }
            }
        };
        *self.signs.entry(linear).or_insert(truths)
    }

    fn control_in(&self, linear: &Linear) -> Option<Var> {
        linear.vars().find(|var| self.source.control.contains_key(var))
    }

    /// What `linear` is for each value of the control variable `var`.
    fn split(&mut self, linear: &Linear, var: Var) -> Vec<(Wire, Linear)> {
        let values = &self.source.control[&var];
        let case = |value: &Int| {
            let number = Linear::from(value.clone());
            (
                self.may_be_in(&Value::exactly(var), &Cell::only(value.clone())),
                linear.substitute(|other| (other == var).then_some(&number)),
            )
        };
        values.iter().map(case).collect()
    }

    fn integer(&mut self, term: Integer) -> Cases {
        if let Some(known) = self.integers.get(&term) {
            return known.clone();
        }
        let (source, zero) = (self.source, only(Value::exactly(Int::ZERO)));
        let cases = deeper(|| match &source.terms[term] {
            IntegerNode::Constant(value) => only(Value::exactly(value.clone())),
            IntegerNode::Variable(Variable::State(var)) => only(Value::exactly(*var)),
            IntegerNode::Variable(choice) => self
                .block
                .and_then(|block| block.var(*choice))
                .map_or_else(unknown, |var| only(Value::exactly(var))),
            IntegerNode::Negation(operand) => {
                let operand = self.integer(*operand);
                self.sum(&zero, &operand, &-Int::ONE)
            }
            IntegerNode::Sum(operands) => operands.iter().fold(zero, |sum, &operand| {
                let operand = self.integer(operand);
                self.sum(&sum, &operand, &Int::ONE)
            }),
            IntegerNode::Indicator(condition) => {
                let Truths { possible, certain } = self.boolean(*condition);
                let cases = vec![
                    (self.circuit.not(certain), Value::exactly(Int::ZERO)),
                    (possible, Value::exactly(Int::ONE)),
                ];
                self.merged(cases)
            }
            IntegerNode::Binary { operator, operands, .. } => {
                let is_linear = *operator == Operator::Mul
                    && operands.iter().any(|&operand| source.terms.as_constant(operand).is_some());
                let [left, right] = operands.map(|operand| {
                    let cases = self.integer(operand);
                    if is_linear { cases } else { self.without_control(cases) }
                });
                self.pairs(&left, &right, |reader, left, right| reader.operate(*operator, left, right))
            }
        });
        self.integers.entry(term).or_insert(cases).clone()
    }

    fn operate(&mut self, operator: Operator, left: &Value, right: &Value) -> Vec<(Wire, Value)> {
        let value = match (operator, left.as_constant(), right.as_constant()) {
            (_, Some(left), Some(right)) => operator.apply(&left, &right).map(Value::exactly),
            (Operator::Mul, Some(factor), _) => Some(right.times(&factor)),
            (Operator::Mul, _, Some(factor)) => Some(left.times(&factor)),
            (Operator::And, _, Some(mask)) | (Operator::And, Some(mask), _) if !mask.is_negative() => {
                Some(Value::within(Cell::between(Int::ZERO, mask)))
            }
            // Most remainders in C are of a value that does not wrap.
            (Operator::Rem, _, Some(modulus)) if !modulus.is_zero() => {
                let (modulus, highest) = (modulus.abs(), modulus.abs() - 1);
                let cases = [
                    (
                        Cell { least: None, greatest: Some(-&modulus) },
                        Value::within(Cell::between(-&highest, Int::ZERO)),
                    ),
                    (Cell::between(-&highest, highest.clone()), left.clone()),
                    (
                        Cell { least: Some(modulus), greatest: None },
                        Value::within(Cell::between(Int::ZERO, highest)),
                    ),
                ];
                return cases.into_iter().map(|(cell, value)| (self.may_be_in(left, &cell), value)).collect();
            }
            _ => None,
        };
        vec![(Wire::TRUE, value.unwrap_or_else(|| Value::within(Cell::default())))]
    }

    fn without_control(&mut self, mut cases: Cases) -> Cases {
        while let Some(var) = cases.iter().find_map(|case| self.control_in(&case.1.linear)) {
            cases = self.pairs(&cases, &unknown(), |reader, Value { linear, slack }, _| {
                let parts = reader.split(linear, var).into_iter();
                parts.map(|(case, linear)| (case, Value { linear, slack: slack.clone() })).collect()
            });
        }
        cases
    }

    fn sum(&mut self, left: &Cases, right: &Cases, factor: &Int) -> Cases {
        self.pairs(left, right, |_, left, right| vec![(Wire::TRUE, left.plus(&right.times(factor)))])
    }

    fn pairs(
        &mut self,
        left: &Cases,
        right: &Cases,
        apply: impl Fn(&mut Self, &Value, &Value) -> Vec<(Wire, Value)>,
    ) -> Cases {
        if left.len() * right.len() > 16 * MOST_CASES {
            return unknown();
        }
        let mut cases = Vec::new();
        for (left, right) in iproduct!(left.iter(), right.iter()) {
            for (case, value) in apply(self, &left.1, &right.1) {
                cases.push((self.circuit.and([left.0, right.0, case]), value));
            }
        }
        self.merged(cases)
    }

    fn merged(&mut self, cases: Vec<(Wire, Value)>) -> Cases {
        let mut by_value = IndexMap::<Value, Vec<Wire>, FxBuildHasher>::default();
        for (case, value) in cases.into_iter().filter(|case| case.0 != Wire::FALSE) {
            by_value.entry(value).or_default().push(case);
        }
        if by_value.len() > MOST_CASES {
            return unknown();
        }
        by_value.into_iter().map(|(value, cases)| (self.circuit.or(cases), value)).collect()
    }

    fn by_cases(&mut self, cases: &[(Wire, Truths)]) -> Truths {
        if let [(_, only)] = cases {
            return *only;
        }
        let ways = |reader: &mut Self, truth: bool| {
            let ways = cases.iter().map(|&(case, truths)| {
                let truths = if truth { truths } else { reader.not(truths) };
                reader.circuit.and([case, truths.possible])
            });
            let ways = ways.collect_vec();
            reader.circuit.or(ways)
        };
        let (possible, doubted) = (ways(self, true), ways(self, false));
        Truths { possible, certain: self.circuit.not(doubted) }
    }

    fn not(&mut self, Truths { possible, certain }: Truths) -> Truths {
        Truths { possible: self.circuit.not(certain), certain: self.circuit.not(possible) }
    }

    fn connect(&mut self, operands: &[Truths], is_and: bool) -> Truths {
        let mut side = |wire: fn(&Truths) -> Wire| match is_and {
            true => self.circuit.and(operands.iter().map(wire)),
            false => self.circuit.or(operands.iter().map(wire)),
        };
        Truths { possible: side(|truths| truths.possible), certain: side(|truths| truths.certain) }
    }
}

fn only(value: Value) -> Cases {
    [(Wire::TRUE, value)].into()
}

fn unknown() -> Cases {
    only(Value::within(Cell::default()))
}
