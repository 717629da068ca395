//! A division of the integers into intervals, within which a variable's values cannot be told apart.

use absint_arith::{Constraint, Int, Linear, Var};

/// Each cut `k` lies between `k` and `k + 1`. They are in rising order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Classes(Vec<i128>);

impl Classes {
    pub fn new(cuts: impl IntoIterator<Item = i128>) -> Classes {
        let mut cuts: Vec<i128> = cuts.into_iter().filter(|&cut| cut < i128::MAX).collect();
        cuts.sort_unstable();
        cuts.dedup();
        Classes(cuts)
    }

    pub fn cuts(&self) -> &[i128] {
        &self.0
    }

    /// The least and the greatest member of the class with this index, where it has them.
    pub fn bounds(&self, index: usize) -> [Option<i128>; 2] {
        [index.checked_sub(1).map(|below| self.0[below] + 1), self.0.get(index).copied()]
    }

    pub fn index_of(&self, value: i128) -> usize {
        self.0.partition_point(|&cut| cut < value)
    }

    /// The member of the class with this index that is nearest to zero.
    pub fn representative(&self, index: usize) -> i128 {
        let [least, greatest] = self.bounds(index);
        0.clamp(least.unwrap_or(i128::MIN), greatest.unwrap_or(i128::MAX))
    }

    /// The constraints that put `var` in the class with this index.
    pub fn constraints(&self, var: Var, index: usize) -> impl Iterator<Item = Constraint> + use<> {
        let [least, greatest] =
            self.bounds(index).map(|bound| Some(Linear::from(var).plus(-Int::from_i128(bound?))));
        least.into_iter().chain(greatest.map(|excess| -&excess)).map(Constraint::non_negative)
    }
}
