//! The account of abstraction refinement. Places are those of the derivation's last layer.

use absint_arith::{Linear, Set, Var};
use absint_logic::Id;

/// One round: an abstract model, and what was done about the unknown value that checking it left.
#[derive(Clone, Debug)]
pub struct Refinement {
    pub states: usize,
    pub must_edges: usize,
    /// Those that are not *must* edges.
    pub may_edges: usize,
    /// In how many of the abstract states asked about the formula is true, false and unknown.
    pub values: [usize; 3],
    /// How many of those values only thorough checking gave.
    pub thorough: usize,
    /// The subformula in doubt, the places on the abstract path to it, and what was found there.
    pub unknown: Option<(Id, Vec<usize>, Finding)>,
}

#[derive(Clone, Debug)]
pub enum Finding {
    /// The subformula is an atom, and became a predicate at every place.
    Atom,
    /// No run follows the path. At `place` runs come to the dead ends, and only the bad states go on.
    Spurious {
        place: usize,
        dead_ends: Set,
        bad: Set,
        predicate: Set,
        /// The variables that were made visible, if the predicate was found that way.
        visible: Vec<Var>,
    },
    /// Runs follow the path, but only the stores in `predicate` have its last edge, a may edge.
    MayEdge { place: usize, predicate: Set },
    /// The path ends in a cycle of abstract states, which the solver was asked about.
    Cycle { rankings: Vec<Linear>, is_recurrent: bool, predicates: Vec<(usize, Set)> },
}
