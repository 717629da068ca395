//! Bounds on literals and on sums of two literals, stored sparsely and closed incrementally.
//!
//! A bound on a sum need not be stored if the bounds on its two literals imply it. This is the split
//! normal form of Gange et al. (2016), and it keeps unrelated variables out of each other's rows.
//!
//! A graph is *closed* if each bound that [`Graph::bound`] and [`Graph::sum`] give is reached at an
//! integer point: the tight closure of Bagnara, Hill and Zaffanella (2008).

use std::ops::Not;
use std::sync::Arc;

use absint_arith::{Int, Linear, Var};
use absint_budget as budget;
use smallvec::SmallVec;

/// A variable or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Literal(u64);

impl Literal {
    /// Greater than any literal of a variable.
    pub const BEYOND: Literal = Literal(u64::MAX);

    pub fn new(var: Var, is_negative: bool) -> Literal {
        Literal(u64::from(var.0) << 1 | u64::from(is_negative))
    }

    pub fn var(self) -> Var {
        Var((self.0 >> 1) as u32)
    }

    pub fn is_negative(self) -> bool {
        self.0 & 1 == 1
    }

    /// `bound` minus the sum of `literals`.
    pub fn slack(literals: &[Literal], bound: &Int) -> Linear {
        let term = |literal: &Literal| (literal.var(), Int::new(if literal.is_negative() { 1 } else { -1 }));
        Linear::new(literals.iter().map(term), bound.clone())
    }
}

impl Not for Literal {
    type Output = Literal;
    fn not(self) -> Literal {
        Literal(self.0 ^ 1)
    }
}

/// Rows in order of literal. A stored sum is in the rows of both its literals.
#[derive(Clone, Default)]
pub(super) struct Graph {
    pub rows: Vec<Row>,
}

/// The upper bounds that involve one literal.
#[derive(Clone)]
pub(super) struct Row {
    pub literal: Literal,
    pub bound: Option<Int>,
    /// On its sum with each literal of another variable, in order. Copies share them until changed.
    pub sums: Option<Arc<Sums>>,
}

pub(super) type Sums = Vec<(Literal, Int)>;

/// There is no integer point.
pub(super) struct Empty;

impl Row {
    pub fn sums(&self) -> &[(Literal, Int)] {
        self.sums.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn stored(&self, other: Literal) -> Option<&Int> {
        find(self.sums(), other).ok().map(|index| &self.sums()[index].1)
    }

    pub fn shares_sums_with(&self, other: &Row) -> bool {
        self.sums.as_ref().map(Arc::as_ptr) == other.sums.as_ref().map(Arc::as_ptr)
    }

    /// Lowers the stored bound on the sum with `other` to at most `bound`. The search begins at the
    /// index `from`, and the result is the index after that of `other`.
    fn store(&mut self, from: usize, other: Literal, bound: Int) -> usize {
        let found = find(&self.sums()[from..], other);
        let (Ok(index) | Err(index)) = found;
        let index = from + index;
        match found {
            Ok(_) if self.sums()[index].1 <= bound => {}
            Ok(_) => Arc::make_mut(self.sums.get_or_insert_default())[index].1 = bound,
            Err(_) => Arc::make_mut(self.sums.get_or_insert_default()).insert(index, (other, bound)),
        }
        index + 1
    }
}

/// The sum of two upper bounds. As everywhere here, `None` is infinity.
#[inline]
pub(super) fn plus(a: Option<&Int>, b: Option<&Int>) -> Option<Int> {
    Some(a? + b?)
}

pub(super) fn looser<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    Some(a?.max(b?))
}

#[inline]
pub(super) fn tighter(stored: Option<&Int>, implied: Option<Int>) -> Option<Int> {
    match (stored, implied) {
        (Some(stored), Some(implied)) if implied < *stored => Some(implied),
        (stored, implied) => stored.cloned().or(implied),
    }
}

#[inline]
pub(super) fn find<T>(sums: &[(Literal, T)], literal: Literal) -> Result<usize, usize> {
    match sums.first() {
        // In a dense graph, a walk in order finds each entry next to the one before.
        Some(first) if first.0 == literal => Ok(0),
        _ => sums.binary_search_by_key(&literal, |entry| entry.0),
    }
}

/// A literal that is at most `offset` above a given one, and the bound on it.
struct Follower {
    literal: Literal,
    offset: Int,
    bound: Option<Int>,
}

impl Graph {
    pub fn row(&self, literal: Literal) -> Option<&Row> {
        self.position(literal).ok().map(|index| &self.rows[index])
    }

    pub fn bound(&self, literal: Literal) -> Option<&Int> {
        self.row(literal)?.bound.as_ref()
    }

    /// The bound on the sum of two literals of different variables.
    pub fn sum(&self, a: Literal, b: Literal) -> Option<Int> {
        self.sum_in(self.row(a)?, b)
    }

    pub fn sum_in(&self, row: &Row, other: Literal) -> Option<Int> {
        tighter(row.stored(other), self.implied_sum(row, other))
    }

    /// What the bounds on the two literals alone say of their sum.
    pub fn implied_sum(&self, row: &Row, other: Literal) -> Option<Int> {
        Some(row.bound.as_ref()? + self.bound(other)?)
    }

    /// Each stored sum, once.
    pub fn stored_sums(&self) -> impl Iterator<Item = (Literal, Literal, &Int)> {
        self.rows.iter().flat_map(|row| {
            row.sums().iter().filter(|sum| sum.0 < row.literal).map(|sum| (row.literal, sum.0, &sum.1))
        })
    }

    /// Adds `literal ≤ bound`, and keeps the graph closed.
    pub fn add_bound(&mut self, literal: Literal, bound: &Int) -> Result<(), Empty> {
        if self.bound(literal).is_some_and(|old| old <= bound) {
            return Ok(());
        }
        self.followers(literal)
            .iter()
            .try_for_each(|follower| self.lower(follower.literal, bound + &follower.offset))
    }

    /// Adds `a + b ≤ bound`, and keeps the graph closed.
    ///
    /// A shortest path takes the new edge once, from a follower of `a` to one of `b`, or else it
    /// passes through a bound on one literal, and then the new bounds on its ends imply it.
    pub fn add_sum(&mut self, a: Literal, b: Literal, bound: &Int) -> Result<(), Empty> {
        if self.sum(a, b).is_some_and(|old| old <= *bound) {
            return Ok(());
        }
        if self.sum(!a, !b).is_some_and(|opposite| (opposite + bound).is_negative()) {
            return Err(Empty);
        }
        let [mut left, mut right] = [(a, b), (b, a)].map(|(literal, other)| {
            let mut followers = self.followers(literal);
            budget::spend(followers.len() / 8);
            // The graph is closed, so the new edge shortens no path from a follower unless it shortens the one to `other`.
            if let Some(row) = self.row(other) {
                followers.retain(|follower| {
                    row.stored(follower.literal).is_none_or(|old| *old > bound + &follower.offset)
                });
            }
            followers
        });
        budget::spend(1 + left.len() * right.len() / 64);
        let limits = [b, a].map(|other| self.bound(!other).map(|least| least + bound));
        for (followers, limit) in [&left, &right].into_iter().zip(limits) {
            if let Some(limit) = limit {
                followers
                    .iter()
                    .try_for_each(|follower| self.lower(follower.literal, &limit + &follower.offset))?;
            }
        }
        for own in &left {
            if let Some(twin) = right.iter().find(|other| other.literal == own.literal) {
                // This bounds twice the literal, which is even, so rounding down loses no store.
                self.lower(own.literal, (bound + &own.offset + &twin.offset).div_floor(&Int::new(2)))?;
            }
        }
        for follower in left.iter_mut().chain(&mut right) {
            follower.bound = self.bound(follower.literal).cloned();
        }
        self.store_sums(&left, &right, bound);
        self.store_sums(&right, &left, bound);
        Ok(())
    }

    /// Stores `a + b ≤ bound` without closing.
    pub fn store_sum(&mut self, a: Literal, b: Literal, bound: &Int) {
        self.row_mut(a).store(0, b, bound.clone());
        self.row_mut(b).store(0, a, bound.clone());
    }

    /// Projects `var` away, which is exact on a closed graph and leaves it closed.
    pub fn remove(&mut self, var: Var) {
        for literal in [false, true].map(|is_negative| Literal::new(var, is_negative)) {
            let Ok(index) = self.position(literal) else { continue };
            for (other, _) in self.rows.remove(index).sums() {
                let row = self.row_mut(*other);
                budget::spend(row.sums().len() / 32);
                match (find(row.sums(), literal), &mut row.sums) {
                    (Ok(index), Some(sums)) if sums.len() > 1 => drop(Arc::make_mut(sums).remove(index)),
                    (Ok(_), sums) => *sums = None,
                    (Err(_), _) => {}
                }
            }
        }
    }

    fn store_sums(&mut self, owners: &[Follower], others: &[Follower], bound: &Int) {
        for owner in owners {
            let (row, base) = (self.row_mut(owner.literal), bound + &owner.offset);
            budget::spend(others.len() / 8 + row.sums().len() / 32);
            let mut next = 0;
            for other in others.iter().filter(|other| other.literal.var() != owner.literal.var()) {
                let sum = &base + &other.offset;
                if !matches!((&owner.bound, &other.bound), (Some(a), Some(b)) if a + b <= sum) {
                    next = row.store(next, other.literal, sum);
                }
            }
        }
    }

    /// `literal` itself, and those whose difference from it is stored, in order.
    fn followers(&self, literal: Literal) -> SmallVec<[Follower; 4]> {
        let stored = self.row(!literal).map_or(&[][..], Row::sums);
        let (before, after) = stored.split_at(stored.partition_point(|sum| sum.0 < literal));
        let all = before.iter().cloned().chain([(literal, Int::ZERO)]).chain(after.iter().cloned());
        all.map(|(literal, offset)| Follower { literal, offset, bound: None }).collect()
    }

    /// Lowers the bound on one literal, without closing.
    pub fn lower(&mut self, literal: Literal, bound: Int) -> Result<(), Empty> {
        if self.bound(!literal).is_some_and(|opposite| (opposite + &bound).is_negative()) {
            return Err(Empty);
        }
        let row = self.row_mut(literal);
        if row.bound.as_ref().is_none_or(|old| bound < *old) {
            row.bound = Some(bound);
        }
        Ok(())
    }

    fn position(&self, literal: Literal) -> Result<usize, usize> {
        self.rows.binary_search_by_key(&literal, |row| row.literal)
    }

    fn row_mut(&mut self, literal: Literal) -> &mut Row {
        let index = self.position(literal).unwrap_or_else(|index| {
            self.rows.insert(index, Row { literal, bound: None, sums: None });
            index
        });
        &mut self.rows[index]
    }
}
