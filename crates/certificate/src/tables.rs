//! Claims about a finite graph, made state by state.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use crate::path::Edge;
use crate::text::FormulaId;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tables {
    pub unfoldings: Vec<Unfolding>,
    pub layers: Vec<TableLayer>,
}

/// The edges that leave one state of an automaton.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unfolding {
    /// Each past formula counts as true of the previous state if the path satisfies all of one list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<(FormulaId, Vec<Vec<FormulaId>>)>,
    pub state: Vec<FormulaId>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableLayer {
    /// The past formulas by which it refines the layer before. The first layer has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remembers: Vec<FormulaId>,
    /// Each may use those before it in this layer.
    pub claims: Vec<TableClaim>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum TableClaim {
    /// `E path`, or its negation, is true at the `nodes`. The automaton begins in the state `start`.
    Path { formula: FormulaId, start: Vec<FormulaId>, nodes: Table },
    /// The formulas of the positions are true, or else false, at their nodes.
    Game { proves: bool, positions: Vec<WonPosition> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WonPosition {
    pub formula: FormulaId,
    pub nodes: Table,
    /// If the winner chooses here, the choice at each of the `nodes`: the index of an operand, or
    /// the node that a modality leads to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strategy: Vec<u32>,
}

/// A set of nodes in hexadecimal. Digit `i` has nodes `4i` to `4i + 3`, the first in its lowest bit.
/// Zeros at the end are left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table(String);

impl From<&FixedBitSet> for Table {
    fn from(nodes: &FixedBitSet) -> Table {
        let mut digits = vec![0; nodes.maximum().map_or(0, |last| last / 4 + 1)];
        nodes.ones().for_each(|node| digits[node / 4] |= 1 << (node % 4));
        Table(digits.into_iter().filter_map(|digit| char::from_digit(digit, 16)).collect())
    }
}

impl Table {
    /// The set, if it is well formed and has no node beyond the first `size`.
    pub fn nodes(&self, size: usize) -> Option<FixedBitSet> {
        let listed = self.listed_nodes().filter(|nodes| nodes.maximum() < Some(size))?;
        let mut nodes = FixedBitSet::with_capacity(size);
        nodes.extend(listed.ones());
        Some(nodes)
    }

    /// The set, if it is well formed. It takes no more room than the text.
    pub fn listed_nodes(&self) -> Option<FixedBitSet> {
        let mut nodes = FixedBitSet::with_capacity(4 * self.0.len());
        for (index, digit) in self.0.chars().enumerate() {
            let digit = digit.to_digit(16)?;
            nodes.extend((0..4).filter(|bit| digit >> bit & 1 == 1).map(|bit| 4 * index + bit));
        }
        Some(nodes)
    }
}
