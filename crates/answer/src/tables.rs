//! Evidence about a finite graph: where each quantified subformula is true, state by state.

use absint_logic::{Clause, History, Id, Obligations};
use fixedbitset::FixedBitSet;

#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// The graph itself, and then its refinement by each group of past operators.
    pub layers: Vec<TableLayer>,
    /// The edges of every automaton state that was met.
    pub unfoldings: Vec<Unfolding>,
}

#[derive(Clone, Debug, Default)]
pub struct TableLayer {
    /// The past formulas by which it refines the layer before.
    pub remembers: Vec<Id>,
    /// Each rests only on earlier ones.
    pub claims: Vec<TableClaim>,
}

/// The ways for a path to satisfy `obligations`, given the `history`.
#[derive(Clone, Debug)]
pub struct Unfolding {
    pub history: History,
    pub obligations: Obligations,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub enum TableClaim {
    /// `formula`, which is `E path` or its negation, is true at `nodes`. The automaton begins in
    /// `start`, and each other conjunct of the path is `GF` of a state formula.
    Path { formula: Id, start: Obligations, nodes: FixedBitSet },
    /// The formulas of a fixpoint's game are true, or else false, where the positions say.
    Game { proves: bool, positions: Vec<WonPosition> },
}

#[derive(Clone, Debug)]
pub struct WonPosition {
    pub formula: Id,
    pub nodes: FixedBitSet,
    /// If the winner chooses here, the choice at each of the `nodes`: the index of an operand, or
    /// the node that a modality leads to.
    pub strategy: Vec<u32>,
}
