//! Temporal formulas as they are written: CTL* with past operators, and fixpoints.

use absint_arith::Expr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Truth(bool),
    Atom(Atom),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Implies(Box<[Formula; 2]>),
    Iff(Box<[Formula; 2]>),
    Quantified(Quantifier, Box<Formula>),
    Unary(Unary, Box<Formula>),
    Binary(Binary, Box<[Formula; 2]>),
    /// Some or all successors, or reachable predecessors, satisfy a state formula.
    Modal(Quantifier, Direction, Box<Formula>),
    /// A fixpoint over traces if its body is open, and otherwise over states.
    Fixpoint(Extremum, String, Box<Formula>),
    /// The variable of the nearest enclosing fixpoint with this name.
    Variable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extremum {
    Least,
    Greatest,
}

/// A statement about one state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// The expression is not zero.
    Test(Expr),
    /// No block can be taken.
    Terminated,
    /// The state is at the location of this name.
    At(String),
    /// The state is one of the initial ones. It has no spelling: backward modalities use it.
    Initial,
    /// Neither it nor its negation can be proved. It has no spelling: it marks a gap between bounds.
    Unknown,
    /// A test on this state and the next or previous one, whose variables follow the program's own.
    Step(Direction, Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    All,
    Some,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Next,
    Finally,
    Globally,
    /// False in an initial state.
    Previous,
    Once,
    Historically,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Until,
    WeakUntil,
    Release,
    Since,
    /// `p S q || H p`.
    BackTo,
}

/// Confines path quantifiers to the paths that satisfy `GF request -> GF grant`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fairness {
    pub request: Formula,
    pub grant: Formula,
}

impl Quantifier {
    pub fn dual(self) -> Quantifier {
        if self == Quantifier::All { Quantifier::Some } else { Quantifier::All }
    }

    pub fn letter(self) -> char {
        match self {
            Quantifier::All => 'A',
            Quantifier::Some => 'E',
        }
    }
}

impl Unary {
    /// The operator with time running the other way.
    pub fn mirrored(self) -> Unary {
        match self {
            Unary::Next => Unary::Previous,
            Unary::Finally => Unary::Once,
            Unary::Globally => Unary::Historically,
            Unary::Previous => Unary::Next,
            Unary::Once => Unary::Finally,
            Unary::Historically => Unary::Globally,
        }
    }

    pub fn direction(self) -> Direction {
        if matches!(self, Unary::Next | Unary::Finally | Unary::Globally) {
            Direction::Forward
        } else {
            Direction::Backward
        }
    }

    pub fn letter(self) -> char {
        match self {
            Unary::Next => 'X',
            Unary::Finally => 'F',
            Unary::Globally => 'G',
            Unary::Previous => 'Y',
            Unary::Once => 'O',
            Unary::Historically => 'H',
        }
    }
}

impl Binary {
    /// The operator on `operands`, with time running the other way.
    pub fn mirrored(self, operands: Box<[Formula; 2]>) -> Formula {
        match self {
            Binary::Until => Formula::Binary(Binary::Since, operands),
            Binary::WeakUntil => Formula::Binary(Binary::BackTo, operands),
            Binary::Since => Formula::Binary(Binary::Until, operands),
            Binary::BackTo => Formula::Binary(Binary::WeakUntil, operands),
            Binary::Release => Formula::Not(
                Formula::Binary(Binary::Since, operands.map(|operand| Formula::Not(operand.into())).into())
                    .into(),
            ),
        }
    }

    pub fn direction(self) -> Direction {
        if matches!(self, Binary::Since | Binary::BackTo) { Direction::Backward } else { Direction::Forward }
    }

    pub fn letter(self) -> char {
        match self {
            Binary::Until => 'U',
            Binary::WeakUntil => 'W',
            Binary::Release => 'R',
            Binary::Since => 'S',
            Binary::BackTo => 'B',
        }
    }
}

impl Formula {
    pub fn operands(&self) -> &[Formula] {
        match self {
            Formula::Truth(_) | Formula::Atom(_) | Formula::Variable(_) => &[],
            Formula::Modal(_, _, operand) | Formula::Fixpoint(_, _, operand) => std::slice::from_ref(operand),
            Formula::Not(operand) | Formula::Quantified(_, operand) | Formula::Unary(_, operand) => {
                std::slice::from_ref(operand)
            }
            Formula::And(operands) | Formula::Or(operands) => operands,
            Formula::Implies(operands) | Formula::Iff(operands) | Formula::Binary(_, operands) => {
                &operands[..]
            }
        }
    }

    /// The same operator on other operands.
    pub fn map_operands(&self, mut replace: impl FnMut(&Formula) -> Formula) -> Formula {
        match self {
            Formula::Truth(_) | Formula::Atom(_) | Formula::Variable(_) => self.clone(),
            Formula::Not(operand) => Formula::Not(replace(operand).into()),
            Formula::And(operands) => Formula::And(operands.iter().map(replace).collect()),
            Formula::Or(operands) => Formula::Or(operands.iter().map(replace).collect()),
            Formula::Implies(operands) => Formula::Implies(operands.each_ref().map(replace).into()),
            Formula::Iff(operands) => Formula::Iff(operands.each_ref().map(replace).into()),
            Formula::Quantified(quantifier, path) => Formula::Quantified(*quantifier, replace(path).into()),
            Formula::Unary(operator, operand) => Formula::Unary(*operator, replace(operand).into()),
            Formula::Binary(operator, operands) => {
                Formula::Binary(*operator, operands.each_ref().map(replace).into())
            }
            Formula::Modal(quantifier, direction, operand) => {
                Formula::Modal(*quantifier, *direction, replace(operand).into())
            }
            Formula::Fixpoint(extremum, name, body) => {
                Formula::Fixpoint(*extremum, name.clone(), replace(body).into())
            }
        }
    }

    /// Whether a temporal operator stands outside every quantifier.
    pub fn is_open(&self) -> bool {
        match self {
            Formula::Unary(..) | Formula::Binary(..) | Formula::Atom(Atom::Step(..)) => true,
            Formula::Quantified(..) | Formula::Modal(..) => false,
            _ => self.operands().iter().any(Formula::is_open),
        }
    }

    /// The formula, with `A` around it if it is open.
    pub fn closed(self) -> Formula {
        if self.is_open() { Formula::Quantified(Quantifier::All, self.into()) } else { self }
    }

    /// Whether it has only atoms and connectives.
    pub fn is_condition(&self) -> bool {
        let is_connective = matches!(
            self,
            Formula::Not(_) | Formula::And(_) | Formula::Or(_) | Formula::Implies(_) | Formula::Iff(_)
        );
        let is_atom = matches!(self, Formula::Truth(_) | Formula::Atom(_)) && !self.is_open();
        is_atom || (is_connective && self.operands().iter().all(Formula::is_condition))
    }

    /// Whether the variable `name` occurs outside every fixpoint that binds it.
    pub fn has_free(&self, name: &str) -> bool {
        match self {
            Formula::Variable(own) => own == name,
            Formula::Fixpoint(_, own, _) if own == name => false,
            _ => self.operands().iter().any(|operand| operand.has_free(name)),
        }
    }

    /// Whether the formula or any part of it passes `test`.
    pub fn contains(&self, test: &impl Fn(&Formula) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.contains(test))
    }
}
