//! Rewritings of formulas as they are written.

use absint_arith::{Expr, Var};
use absint_budget as budget;

use crate::{Atom, Binary, Direction, Fairness, Formula, Numbering, Quantifier, Unary};

impl std::ops::Not for Formula {
    type Output = Formula;
    fn not(self) -> Formula {
        Formula::Not(self.into())
    }
}

impl Formula {
    /// The proposition with this index.
    pub fn proposition(index: usize) -> Formula {
        Formula::Atom(Atom::Test(Expr::Var(Var::new(index))))
    }

    /// A quantifier and one temporal operator, as in `AG self`.
    pub fn under(self, quantifier: Quantifier, operator: Unary) -> Formula {
        Formula::Quantified(quantifier, Formula::Unary(operator, self.into()).into())
    }

    /// Like [`Formula::map_operands`], and tells `change` whether the operator negates the operand.
    /// An equivalence becomes two implications.
    pub fn map_signed_operands(&self, mut change: impl FnMut(&Formula, bool) -> Formula) -> Formula {
        budget::spend(1);
        let mut implication = |a, b| Formula::Implies([change(a, true), change(b, false)].into());
        match self {
            Formula::Implies(operands) => implication(&operands[0], &operands[1]),
            Formula::Iff(both) => {
                Formula::And(vec![implication(&both[0], &both[1]), implication(&both[1], &both[0])])
            }
            _ => self.map_operands(|operand| change(operand, matches!(self, Formula::Not(_)))),
        }
    }

    /// The formula with its quantifiers confined to the fair paths by the formula itself.
    pub fn with_fairness(&self, fairness: &[Fairness]) -> Formula {
        let often = |condition: &Formula| {
            Formula::Unary(Unary::Globally, Formula::Unary(Unary::Finally, condition.clone().into()).into())
        };
        let is_fair =
            fairness.iter().map(|pair| Formula::Implies([often(&pair.request), often(&pair.grant)].into()));
        match self.map_operands(|operand| operand.with_fairness(fairness)) {
            Formula::Quantified(quantifier, path) if !fairness.is_empty() => {
                let both = [Formula::And(is_fair.collect()), *path];
                let path = match quantifier {
                    Quantifier::All => Formula::Implies(both.into()),
                    Quantifier::Some => Formula::And(both.into()),
                };
                Formula::Quantified(quantifier, path.into())
            }
            other => other,
        }
    }

    /// Whether its own operator is one of `Y`, `O`, `H`, `S` and `B`.
    pub fn is_past_operator(&self) -> bool {
        match self {
            Formula::Unary(operator, _) => operator.direction() == Direction::Backward,
            Formula::Binary(operator, _) => operator.direction() == Direction::Backward,
            _ => false,
        }
    }

    /// A formula without past operators, with new propositions from `first_new` on. A tree satisfies
    /// the original exactly if it can be labelled with them so as to satisfy this one.
    ///
    /// `None` if a past operator has a future one or a fixpoint's variable under it, or if there is
    /// a backward modality or a primed variable.
    pub fn without_past(&self, first_new: usize) -> Option<Formula> {
        let mut history = History { first_new, recalled: Numbering::default(), rules: Vec::new() };
        let is_beyond = |part: &Formula| {
            matches!(part, Formula::Modal(_, Direction::Backward, _) | Formula::Atom(Atom::Step(..)))
                || (part.is_past_operator() && !part.is_settled_by_history())
        };
        (!self.contains(&is_beyond)).then(|| {
            let present = history.replace(self);
            Formula::And([vec![present], history.rules].concat())
        })
    }

    fn is_settled_by_history(&self) -> bool {
        match self {
            _ if self.contains(&|part| matches!(part, Formula::Variable(name) if self.has_free(name))) => {
                false
            }
            Formula::Unary(..) | Formula::Binary(..) if !self.is_past_operator() => false,
            _ => !self.is_open() || self.operands().iter().all(Formula::is_settled_by_history),
        }
    }
}

/// One proposition for each past operator, which says what it needs to know of the previous state.
struct History {
    first_new: usize,
    recalled: Numbering<Formula>,
    rules: Vec<Formula>,
}

impl History {
    fn replace(&mut self, formula: &Formula) -> Formula {
        let formula = formula.map_operands(|operand| self.replace(operand));
        if !formula.is_past_operator() {
            return formula;
        }
        let known = self.recalled.values.len();
        let index = self.recalled.number(formula.clone());
        let before = || Formula::proposition(self.first_new + index);
        let operand = |index: usize| formula.operands()[index].clone();
        let now = match formula {
            Formula::Unary(Unary::Previous, _) => before(),
            Formula::Unary(Unary::Once, _) => Formula::Or(vec![operand(0), before()]),
            Formula::Unary(..) => Formula::And(vec![operand(0), before()]),
            _ => Formula::Or(vec![operand(1), Formula::And(vec![operand(0), before()])]),
        };
        if index == known {
            let is_weak = matches!(
                formula,
                Formula::Unary(Unary::Historically, _) | Formula::Binary(Binary::BackTo, _)
            );
            let kept =
                if matches!(formula, Formula::Unary(Unary::Previous, _)) { operand(0) } else { now.clone() };
            let passes_on = |now: Formula, next: Formula| {
                Formula::And(vec![now, next.under(Quantifier::All, Unary::Next)])
            };
            let step = Formula::Or(vec![passes_on(kept.clone(), before()), passes_on(!kept, !before())]);
            let at_start = if is_weak { before() } else { !before() };
            self.rules.extend([at_start, step.under(Quantifier::All, Unary::Globally)]);
        }
        now
    }
}
