//! The terms, and the constructors that keep them simple.

use std::ops::Index;

use absint_arith::{Comparison, Int, Operator, Var};
use absint_budget as budget;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boolean(u32);

/// A term of either sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Integer(Integer),
    Boolean(Boolean),
}

impl From<Integer> for Term {
    fn from(term: Integer) -> Term {
        Term::Integer(term)
    }
}

impl From<Boolean> for Term {
    fn from(term: Boolean) -> Term {
        Term::Boolean(term)
    }
}

/// An arbitrary integer that one step chooses. The choices of a step are numbered from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Choice(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// The value that a variable of the program has before the step.
    State(Var),
    Choice(Choice),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IntegerNode {
    Constant(Int),
    Variable(Variable),
    Negation(Integer),
    Sum(Box<[Integer]>),
    /// Division truncates. A divisor that may be zero comes with the value that dividing by zero gives.
    Binary {
        operator: Operator,
        operands: [Integer; 2],
        by_zero: Option<Integer>,
    },
    /// One where the condition is true, and zero elsewhere.
    Indicator(Boolean),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BooleanNode {
    Constant(bool),
    Compare(Comparison, [Integer; 2]),
    Not(Boolean),
    And(Box<[Boolean]>),
    Or(Box<[Boolean]>),
}

/// The constructors fold constants and units, and use no other law. So a term has a value wherever the
/// expression that it was made of has one in Kleene's logic, and nowhere else.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    integers: IndexSet<IntegerNode, FxBuildHasher>,
    booleans: IndexSet<BooleanNode, FxBuildHasher>,
}

impl Index<Integer> for Terms {
    type Output = IntegerNode;

    fn index(&self, term: Integer) -> &IntegerNode {
        &self.integers[term.0 as usize]
    }
}

impl Index<Boolean> for Terms {
    type Output = BooleanNode;

    fn index(&self, term: Boolean) -> &BooleanNode {
        &self.booleans[term.0 as usize]
    }
}

impl Terms {
    fn integer(&mut self, node: IntegerNode) -> Integer {
        budget::spend(1);
        Integer(self.integers.insert_full(node).0 as u32)
    }

    fn boolean(&mut self, node: BooleanNode) -> Boolean {
        Boolean(self.booleans.insert_full(node).0 as u32)
    }

    pub fn as_constant(&self, term: Integer) -> Option<&Int> {
        if let IntegerNode::Constant(value) = &self[term] { Some(value) } else { None }
    }

    pub fn as_truth(&self, term: Boolean) -> Option<bool> {
        if let BooleanNode::Constant(value) = self[term] { Some(value) } else { None }
    }

    pub fn constant(&mut self, value: impl Into<Int>) -> Integer {
        self.integer(IntegerNode::Constant(value.into()))
    }

    pub fn variable(&mut self, variable: Variable) -> Integer {
        self.integer(IntegerNode::Variable(variable))
    }

    pub fn negation(&mut self, operand: Integer) -> Integer {
        match self.as_constant(operand) {
            Some(value) => self.constant(-value),
            None => self.integer(IntegerNode::Negation(operand)),
        }
    }

    pub fn sum(&mut self, operands: Vec<Integer>) -> Integer {
        let total =
            operands.iter().try_fold(Int::ZERO, |total, &operand| Some(total + self.as_constant(operand)?));
        match (total, &operands[..]) {
            (Some(total), _) => self.constant(total),
            (_, &[only]) => only,
            _ => self.integer(IntegerNode::Sum(operands.into())),
        }
    }

    /// `by_zero` is the result if it is a division by zero.
    pub fn binary(
        &mut self,
        operator: Operator,
        operands: [Integer; 2],
        by_zero: Option<Integer>,
    ) -> Integer {
        let [left, right] = operands.map(|operand| self.as_constant(operand));
        if let Some(value) = left.zip(right).and_then(|(left, right)| operator.apply(left, right)) {
            return self.constant(value);
        }
        match (right.map(Int::is_zero), by_zero) {
            (Some(true), Some(by_zero)) => by_zero,
            (Some(_), _) => self.integer(IntegerNode::Binary { operator, operands, by_zero: None }),
            (None, _) => self.integer(IntegerNode::Binary { operator, operands, by_zero }),
        }
    }

    pub fn indicator(&mut self, condition: Boolean) -> Integer {
        match self.as_truth(condition) {
            Some(truth) => self.constant(i64::from(truth)),
            None => self.integer(IntegerNode::Indicator(condition)),
        }
    }

    pub fn truth(&mut self, value: bool) -> Boolean {
        self.boolean(BooleanNode::Constant(value))
    }

    pub fn compare(&mut self, comparison: Comparison, operands: [Integer; 2]) -> Boolean {
        match (&self[operands[0]], comparison, self.as_constant(operands[1])) {
            (IntegerNode::Constant(left), _, Some(right)) => self.truth(comparison.holds(left, right)),
            (&IntegerNode::Indicator(condition), Comparison::Ne, Some(right)) if right.is_zero() => condition,
            (&IntegerNode::Indicator(condition), Comparison::Eq, Some(right)) if right.is_zero() => {
                self.not(condition)
            }
            _ => self.boolean(BooleanNode::Compare(comparison, operands)),
        }
    }

    pub fn not(&mut self, operand: Boolean) -> Boolean {
        match self[operand] {
            BooleanNode::Constant(value) => self.truth(!value),
            BooleanNode::Not(inner) => inner,
            _ => self.boolean(BooleanNode::Not(operand)),
        }
    }

    pub fn and(&mut self, operands: Vec<Boolean>) -> Boolean {
        self.connect(operands, true, BooleanNode::And)
    }

    pub fn or(&mut self, operands: Vec<Boolean>) -> Boolean {
        self.connect(operands, false, BooleanNode::Or)
    }

    fn connect(
        &mut self,
        mut operands: Vec<Boolean>,
        unit: bool,
        node: fn(Box<[Boolean]>) -> BooleanNode,
    ) -> Boolean {
        operands.retain(|&operand| self.as_truth(operand) != Some(unit));
        match operands[..] {
            [] => self.truth(unit),
            [only] => only,
            _ if operands.iter().any(|&operand| self.as_truth(operand).is_some()) => self.truth(!unit),
            _ => self.boolean(node(operands.into())),
        }
    }

    pub fn operands(&self, term: Term) -> Vec<Term> {
        fn all<T: Copy + Into<Term>>(operands: &[T]) -> Vec<Term> {
            operands.iter().map(|&operand| operand.into()).collect()
        }
        match term {
            Term::Integer(term) => match &self[term] {
                IntegerNode::Constant(_) | IntegerNode::Variable(_) => Vec::new(),
                IntegerNode::Negation(operand) => all(&[*operand]),
                IntegerNode::Sum(operands) => all(operands),
                IntegerNode::Binary { operands, by_zero, .. } => {
                    all(&[operands, by_zero.as_slice()].concat())
                }
                IntegerNode::Indicator(condition) => all(&[*condition]),
            },
            Term::Boolean(term) => match &self[term] {
                BooleanNode::Constant(_) => Vec::new(),
                BooleanNode::Compare(_, operands) => all(operands),
                BooleanNode::Not(operand) => all(&[*operand]),
                BooleanNode::And(operands) | BooleanNode::Or(operands) => all(operands),
            },
        }
    }

    /// The integer terms within `root`, each once.
    pub fn integers_within(&self, root: impl Into<Term>) -> Vec<Integer> {
        let (mut within, mut done) = (IndexSet::<Term, FxBuildHasher>::from_iter([root.into()]), 0);
        while let Some(&term) = within.get_index(done) {
            budget::spend(1);
            within.extend(self.operands(term));
            done += 1;
        }
        within
            .into_iter()
            .filter_map(|term| if let Term::Integer(integer) = term { Some(integer) } else { None })
            .collect()
    }

    /// The variables within `root`, each once.
    pub fn variables_within(&self, root: impl Into<Term>) -> impl Iterator<Item = Variable> {
        self.integers_within(root).into_iter().filter_map(|term| match self[term] {
            IntegerNode::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The operands of a conjunction and of those within it, in order.
    pub fn conjuncts(&self, term: Boolean) -> Vec<Boolean> {
        let (mut pending, mut conjuncts, mut seen) = (vec![term], Vec::new(), FxHashSet::default());
        while let Some(term) = pending.pop() {
            budget::spend(1);
            match &self[term] {
                _ if !seen.insert(term) => {}
                BooleanNode::And(operands) => pending.extend(operands.iter().rev()),
                BooleanNode::Constant(true) => {}
                _ => conjuncts.push(term),
            }
        }
        conjuncts
    }
}

/// Does `work` one level further into a term. A long block makes terms of any depth, so the stack
/// grows as it is needed.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, work)
}
