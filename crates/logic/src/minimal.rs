//! Syntactic tests for self-minimisation (Godefroid and Huth, 2005): that checking a formula in
//! three values is as precise as checking it thoroughly, on models without may edges.
//! They are sufficient, not necessary.

use itertools::Itertools;

use crate::{Binary, Direction, Formula, Quantifier, Unary};

impl Formula {
    /// Whether no atom occurs both negated and not. Then resolving every unknown atom against the
    /// formula, or for it, gives a concretisation with its least or its greatest value.
    pub fn is_monotone(&self) -> bool {
        self.signs_of_atoms().values().all(|signs| !(signs.positive && signs.negative))
    }

    /// If so, wherever the formula is not true in three values, some concretisation violates it.
    pub fn is_plainly_pessimistic(&self) -> bool {
        Signed { formula: self, negated: false }.is_pessimistic()
    }

    /// If so, wherever the formula is not false in three values, some concretisation satisfies it.
    pub fn is_plainly_optimistic(&self) -> bool {
        Signed { formula: self, negated: true }.is_pessimistic()
    }
}

/// A state formula or its negation.
#[derive(Clone, Copy)]
struct Signed<'a> {
    formula: &'a Formula,
    negated: bool,
}

impl<'a> Signed<'a> {
    fn is_pessimistic(self) -> bool {
        let Signed { formula, negated } = self;
        let has_past = |part: &Formula| {
            part.is_past_operator() || matches!(part, Formula::Modal(_, Direction::Backward, _))
        };
        if formula.is_monotone() || formula.contains(&has_past) {
            return formula.is_monotone();
        }
        let parts = self.operands(formula);
        match formula {
            Formula::Not(_) | Formula::Modal(..) => parts[0].is_pessimistic(),
            Formula::And(_) if !negated => parts.into_iter().all(Signed::is_pessimistic),
            Formula::Or(_) | Formula::Implies(_) if negated => parts.into_iter().all(Signed::is_pessimistic),
            Formula::And(_) | Formula::Or(_) | Formula::Implies(_) => fail_together(&parts),
            // Each side is looked at twice, so nested equivalences would take exponential time.
            Formula::Iff(sides) if sides.iter().all(Formula::is_monotone) => {
                let part = |side: usize, negated| Signed { formula: &sides[side], negated };
                fail_together(&[part(0, !negated), part(1, false)])
                    && fail_together(&[part(0, negated), part(1, true)])
            }
            Formula::Quantified(_, path) if path.operands().iter().any(Formula::is_open) => false,
            Formula::Quantified(quantifier, path) => {
                let parts = self.operands(path);
                let is_universal = (*quantifier == Quantifier::All) != negated;
                match (&**path, negated) {
                    // One violation on each path is enough, and what lies beyond it is free.
                    (Formula::Unary(Unary::Next, _), _)
                    | (Formula::Unary(Unary::Globally, _), false)
                    | (Formula::Unary(Unary::Finally, _), true) => parts[0].is_pessimistic(),
                    // A violation hangs from each state of one path.
                    (Formula::Unary(..), _) | (Formula::Binary(Binary::Until, _), false) => {
                        is_universal && fail_together(&parts)
                    }
                    _ => false,
                }
            }
            _ => false,
        }
    }

    fn operands(self, of: &'a Formula) -> Vec<Signed<'a>> {
        let negates = |index| index == 0 && matches!(of, Formula::Not(_) | Formula::Implies(_));
        let signed = |(index, formula)| Signed { formula, negated: self.negated != negates(index) };
        of.operands().iter().enumerate().map(signed).collect()
    }

    fn signs(self) -> impl Iterator<Item = (&'a crate::Atom, crate::fragment::Signs)> {
        let signs = self.formula.signs_of_atoms().into_iter();
        signs.map(move |(atom, signs)| (atom, if self.negated { signs.negated() } else { signs }))
    }
}

/// Whether trees that violate each of `parts` can be joined at the root into one that violates all.
/// More children keep a universal formula false, and the roots must not need opposite labels.
fn fail_together(parts: &[Signed]) -> bool {
    let is_universal = |part: &Signed| {
        if part.negated { part.formula.is_existential() } else { part.formula.is_universal() }
    };
    let uses = parts.iter().flat_map(|part| part.signs()).into_group_map();
    let agrees = |signs: &Vec<crate::fragment::Signs>| {
        signs.len() == 1
            || signs.iter().all(|signs| !signs.positive)
            || signs.iter().all(|signs| !signs.negative)
    };
    uses.values().all(agrees) && parts.iter().all(|part| is_universal(part) && part.is_pessimistic())
}
