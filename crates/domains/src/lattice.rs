//! The order, and the operations that a fixpoint iteration needs.

use absint_arith::Int;

/// Describes a set of stores, written γ(self).
///
/// The order is not `PartialOrd`, because it may fail to see an inclusion.
pub trait Lattice: Clone {
    /// `true` only if γ(self) is empty.
    fn is_bottom(&self) -> bool;

    /// `true` only if γ(self) ⊆ γ(other). `false` may mean "could not tell".
    fn is_included_in(&self, other: &Self) -> bool;

    /// Grows `self` to cover both operands.
    fn join_with(&mut self, other: &Self);

    /// Covers both operands too, and stabilises: along any sequence of `next` over finitely many
    /// variables, only finitely many are not included in `self`. `next` need not cover `self`.
    fn widen_with(&mut self, next: &Self, thresholds: &Thresholds);

    /// Shrinks `self` toward `next`, keeping every store that both hold, and says whether it
    /// changed. It never gains a store, which is what keeps a solution inductive.
    fn narrow_with(&mut self, next: &Self) -> bool {
        let shrinks = !self.is_included_in(next) && next.is_included_in(self);
        if shrinks {
            self.clone_from(next);
        }
        shrinks
    }
}

/// The values at which a widened bound stops before it is given up. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thresholds(Vec<Int>);

impl Thresholds {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least threshold that is at least `value`.
    pub fn above(&self, value: &Int) -> Option<Int> {
        self.0.get(self.0.partition_point(|threshold| threshold < value)).cloned()
    }

    /// The greatest threshold that is at most `value`.
    pub fn below(&self, value: &Int) -> Option<Int> {
        self.0[..self.0.partition_point(|threshold| threshold <= value)].last().cloned()
    }
}

impl FromIterator<Int> for Thresholds {
    fn from_iter<I: IntoIterator<Item = Int>>(values: I) -> Thresholds {
        let mut values: Vec<Int> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup();
        Thresholds(values)
    }
}
