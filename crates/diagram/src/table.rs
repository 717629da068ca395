//! Diagrams as a list of nodes, to be stored.

use rustc_hash::FxHashMap;

use crate::circuit::Side;
use crate::space::{Diagram, Space};

/// A bit, and the numbers of what is left where it is true and where it is false. Number 0 is the empty set,
/// 1 is everything, and the nodes follow.
pub type TableNode = (u32, [usize; 2]);

/// Sets of states, with their shared nodes listed once, and each after those that it leads to.
#[derive(Default)]
pub struct NodeTable {
    pub nodes: Vec<TableNode>,
    numbers: FxHashMap<Diagram, usize>,
}

impl NodeTable {
    pub fn number(&mut self, set: &Diagram) -> usize {
        if let Some(&number) = self.numbers.get(set) {
            return number;
        }
        let Some((level, branches)) = set.branches() else { return usize::from(!set.is_empty()) };
        let numbers = stacker::maybe_grow(64 << 10, 1 << 20, || branches.map(|branch| self.number(&branch)));
        self.nodes.push((level / 2, numbers));
        *self.numbers.entry(set.clone()).or_insert(self.nodes.len() + 1)
    }
}

impl Space {
    /// The set that has each number, if the `nodes` are well formed.
    pub fn sets(&self, nodes: impl IntoIterator<Item = TableNode>) -> Option<Vec<Diagram>> {
        let mut sets = vec![self.truth(false), self.truth(true)];
        for (bit, [high, low]) in nodes {
            let bit = (bit < self.bit_count()).then(|| self.bit(bit, Side::Before))?;
            sets.push(bit.choose(sets.get(high)?, sets.get(low)?));
        }
        Some(sets)
    }
}
