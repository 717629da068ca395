//! The fragments that a formula lies in, read off its syntax.

use std::collections::HashMap;

use crate::{Atom, Binary, Direction, Formula, Quantifier, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fragment {
    Propositional,
    /// Connectives, and modalities or `AX` and `EX`.
    Modal,
    Ltl,
    Actl,
    Ectl,
    Ctl,
    ActlStar,
    EctlStar,
    CtlStar,
    /// Fixpoints over states, with modalities and the operators of CTL.
    ModalMu,
    /// Anything that can be written.
    ReversibleMu,
}

impl Formula {
    /// The fragments of a closed formula, narrowest first. Those from LTL to CTL* may have past operators.
    pub fn fragments(&self) -> Vec<Fragment> {
        let all = |test: &dyn Fn(&Formula) -> bool| !self.contains(&|part| !test(part));
        let has_steps = self.contains(&|part| matches!(part, Formula::Atom(Atom::Step(..))));
        let is_ctlstar =
            !has_steps && all(&|part| !matches!(part, Formula::Fixpoint(..) | Formula::Modal(..)));
        let is_by_states = !has_steps
            && all(&|part| match part {
                Formula::Quantified(_, path)
                    if matches!(**path, Formula::Unary(..) | Formula::Binary(..)) =>
                {
                    !path.operands().iter().any(Formula::is_open)
                }
                Formula::Quantified(_, path) => !path.is_open(),
                _ => true,
            });
        let is_modal = is_by_states
            && all(&|part| match part {
                Formula::Unary(operator, _) => *operator == Unary::Next,
                _ => !matches!(part, Formula::Binary(..) | Formula::Fixpoint(..)),
            });
        let is_linear = match self {
            Formula::Quantified(Quantifier::All, path) => {
                !path.contains(&|part| matches!(part, Formula::Quantified(..)))
            }
            _ => self.is_condition(),
        };
        let (is_ctl, is_universal, is_existential) =
            (is_ctlstar && is_by_states, self.is_universal(), self.is_existential());
        let memberships = [
            (Fragment::Propositional, self.is_condition()),
            (Fragment::Modal, is_modal),
            (Fragment::Ltl, is_ctlstar && is_linear),
            (Fragment::Actl, is_ctl && is_universal),
            (Fragment::Ectl, is_ctl && is_existential),
            (Fragment::Ctl, is_ctl),
            (Fragment::ActlStar, is_ctlstar && is_universal),
            (Fragment::EctlStar, is_ctlstar && is_existential),
            (Fragment::CtlStar, is_ctlstar),
            (Fragment::ModalMu, is_by_states && !self.contains(&Formula::is_past_operator)),
            (Fragment::ReversibleMu, true),
        ];
        memberships.into_iter().filter(|entry| entry.1).map(|entry| entry.0).collect()
    }

    /// Whether every quantifier and modality is universal, once negations are pushed inward.
    pub fn is_universal(&self) -> bool {
        self.only_quantifies(Signs::POSITIVE)
    }

    pub fn is_existential(&self) -> bool {
        self.only_quantifies(Signs::POSITIVE.negated())
    }

    fn only_quantifies(&self, signs: Signs) -> bool {
        let mut is_universal = true;
        self.visit_signed(signs, &mut |part, signs| {
            if let Formula::Quantified(quantifier, _) | Formula::Modal(quantifier, ..) = part {
                is_universal &=
                    if *quantifier == Quantifier::All { !signs.negative } else { !signs.positive };
            }
        });
        is_universal
    }

    /// How each atom occurs.
    pub(crate) fn signs_of_atoms(&self) -> HashMap<&Atom, Signs> {
        let mut found: HashMap<&Atom, Signs> = HashMap::new();
        self.visit_signed(Signs::POSITIVE, &mut |part, signs| {
            if let Formula::Atom(atom) = part {
                found.entry(atom).and_modify(|known| *known = known.with(signs)).or_insert(signs);
            }
        });
        found
    }

    fn visit_signed<'a>(&'a self, signs: Signs, visit: &mut impl FnMut(&'a Formula, Signs)) {
        visit(self, signs);
        for (index, operand) in self.operands().iter().enumerate() {
            let signs = match (self, index) {
                (Formula::Not(_) | Formula::Implies(_), 0) => signs.negated(),
                (Formula::Iff(_), _) => signs.with(signs.negated()),
                _ => signs,
            };
            operand.visit_signed(signs, visit);
        }
    }

    /// The first subformula that leaves the fragment on which checking by states is known to lose
    /// nothing (Cousot and Cousot, 2000). Under `A` a disjunction may have only one operand that
    /// speaks of the path, and under `E` a conjunction. `F`, `G`, `U`, `W` and `R` count as their
    /// fixpoints, and the past is outside.
    pub fn incomplete_part(&self) -> Option<&Formula> {
        self.incomplete_under(Quantifier::All, &[])
    }

    /// `traces` are the variables that stand for sets of traces.
    fn incomplete_under<'a>(&'a self, by: Quantifier, traces: &[&'a str]) -> Option<&'a Formula> {
        let is_path = |part: &Formula| part.is_open() || traces.iter().any(|name| part.has_free(name));
        let (operands, is_universal) = (self.operands(), by == Quantifier::All);
        let has_two_paths = || operands.iter().filter(|operand| is_path(operand)).count() > 1;
        let leaves = match self {
            Formula::Atom(Atom::Step(direction, _)) => *direction == Direction::Backward,
            _ if self.is_past_operator() => true,
            Formula::Or(_) | Formula::Implies(_) => is_universal && has_two_paths(),
            Formula::And(_) => !is_universal && has_two_paths(),
            Formula::Iff(_) => has_two_paths() || (!is_universal && is_path(self)),
            Formula::Unary(Unary::Finally, operand) => is_universal && is_path(operand),
            Formula::Unary(Unary::Globally, operand) => !is_universal && is_path(operand),
            Formula::Binary(operator, _) => {
                is_path(&operands[usize::from(is_universal != (*operator == Binary::Release))])
            }
            _ => false,
        };
        if leaves {
            return Some(self);
        }
        let mut traces = traces.to_vec();
        if let Formula::Fixpoint(_, name, _) = self {
            traces.retain(|outer| outer != name);
            traces.extend(is_path(self).then_some(name.as_str()));
        }
        operands.iter().enumerate().find_map(|(index, operand)| match (self, index) {
            (Formula::Quantified(quantifier, _), _) => operand.incomplete_under(*quantifier, &traces),
            (Formula::Not(_) | Formula::Implies(_), 0) => operand.incomplete_under(by.dual(), &traces),
            (Formula::Iff(_), _) if is_path(operand) => {
                operand.incomplete_under(by, &traces).or_else(|| operand.incomplete_under(by.dual(), &traces))
            }
            _ => operand.incomplete_under(by, &traces),
        })
    }
}

/// Whether something stands under an even number of negations, an odd one, or both.
#[derive(Clone, Copy)]
pub(crate) struct Signs {
    pub positive: bool,
    pub negative: bool,
}

impl Signs {
    const POSITIVE: Signs = Signs { positive: true, negative: false };

    pub fn negated(self) -> Signs {
        Signs { positive: self.negative, negative: self.positive }
    }

    fn with(self, other: Signs) -> Signs {
        Signs { positive: self.positive || other.positive, negative: self.negative || other.negative }
    }
}
