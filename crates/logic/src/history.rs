//! Past operators as history variables (Lichtenstein, Pnueli and Zuck, 1985).
//!
//! On leaving a state, the formula that a past operator recalls is unfolded there. What is left to ask
//! of the rest of the path is the new value of its variable. That is made of subformulas, so there are
//! finitely many values, and it is a function of the history, so a product with it keeps the same paths.

use itertools::iproduct;

use crate::automaton::{History, HistoryValue, Obligations};
use crate::closure::{Closure, Id, Node};

/// The variables of each `Previous` or `Since` of `past`, and of its negation, where nothing came before.
pub fn first_history(past: &[Id]) -> History {
    past.iter().flat_map(|&id| [(id, Vec::new()), (!id, vec![Obligations::new()])]).collect()
}

impl Closure {
    /// The formula whose truth in the previous state the variable of `past` records.
    pub fn recalled(&self, past: Id) -> Id {
        if let Node::Previous(operand) | Node::WeakPrevious(operand) = self[past] { operand } else { past }
    }
}

/// Keeps the alternatives minimal and in order, so that equal values are written alike.
pub fn add_alternative(value: &mut HistoryValue, alternative: &Obligations) {
    if !value.iter().any(|earlier| earlier.is_subset(alternative)) {
        value.retain(|earlier| !alternative.is_subset(earlier));
        value.push(alternative.clone());
        value.sort();
    }
}

/// Values that are implied by what they record: each denies that of the negation.
pub fn permissive(history: &History) -> History {
    let deny = |value: &HistoryValue| {
        value.iter().fold(vec![Obligations::new()], |denials, alternative| {
            let mut longer = HistoryValue::new();
            iproduct!(&denials, alternative)
                .for_each(|(denial, &id)| add_alternative(&mut longer, &(denial | &[!id].into())));
            longer
        })
    };
    history.iter().map(|(&id, value)| (!id, deny(value))).collect()
}
