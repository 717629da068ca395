//! The order in which moves are applied to reach a fixpoint.

use std::collections::BTreeSet;

/// Chaining (Roig, Cortadella and Pastor, 1995): the pending moves are taken round and round, in order,
/// and each sees at once what the one before has added.
pub struct Chain {
    pending: BTreeSet<usize>,
    next: usize,
}

impl Chain {
    pub fn new(pending: impl IntoIterator<Item = usize>) -> Chain {
        Chain { pending: pending.into_iter().collect(), next: 0 }
    }

    pub fn again(&mut self, moves: &[usize]) {
        self.pending.extend(moves);
    }
}

impl Iterator for Chain {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let taken = *self.pending.range(self.next..).next().or(self.pending.first())?;
        self.next = taken + 1;
        self.pending.take(&taken)
    }
}
