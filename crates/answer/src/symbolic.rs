//! Evidence about a finite abstraction of a program, as decision diagrams.
//!
//! The product with an automaton has a node for each of its states at each location, numbered by the
//! state first. A list of sets has one for each location, or for each node.

use std::ops::Range;

use absint_diagram::{Abstraction, Diagram, FieldId, Rank, Wire};
use absint_logic::Id;
use absint_program::Location;

use crate::evidence::Goal;
use crate::exploration::Ground;
use crate::tables::Unfolding;

#[derive(Debug)]
pub struct SymbolicProof {
    pub abstraction: Abstraction,
    /// Where each test, and each negation of one, is certainly true.
    pub tests: Vec<(Id, Wire)>,
    /// It holds the initial states, and no move leaves it.
    pub context: Vec<Diagram>,
    /// Each rests only on earlier ones.
    pub claims: Vec<SymbolicClaim>,
    /// The initial states where the property holds, and those where it fails.
    pub sides: Vec<(Location, [Vec<CellBox>; 2])>,
    /// Why the verdict is true of the state that agrees with it; missing if a run would be too long to show.
    pub grounds: Option<Vec<Ground>>,
}

/// The states in which each of some fields is in one of some cells.
pub type CellBox = Vec<(FieldId, Range<usize>)>;

/// `E path` is true where the `gains` lead to, or its negation is wherever no run may be accepted.
#[derive(Debug)]
pub struct SymbolicClaim {
    pub formula: Id,
    /// The states of the automaton, the initial one first.
    pub unfoldings: Vec<Unfolding>,
    pub gains: Vec<Gain>,
}

/// A move of the machine, with a clause of a state of the automaton.
#[derive(Clone, Copy, Debug)]
pub struct ProductArc {
    pub state: usize,
    pub clause: usize,
    pub step: usize,
    pub from: usize,
    pub to: usize,
}

/// From each of the `sources`, which include cells for what the block chooses, the arc must lead on.
#[derive(Clone, Debug)]
pub struct ForcedArc {
    pub arc: ProductArc,
    pub sources: Diagram,
}

/// More states from which a run can come to those before.
#[derive(Clone, Debug)]
pub enum Advance {
    Forced(ForcedArc),
    /// Each state of `region` comes by `level` arcs, which do not move the rank back, to a state from
    /// before or to one of the `progress`. Those move the rank its way, and stay in the region.
    Ranked {
        rank: Rank,
        region: Vec<Diagram>,
        progress: Vec<ForcedArc>,
        level: Vec<ForcedArc>,
    },
}

/// How each state of a recurrent region meets a goal, and is in the region again.
#[derive(Clone, Debug)]
pub struct Tour {
    pub goal: Goal,
    pub meeting: Vec<ForcedArc>,
    pub advances: Vec<Advance>,
}

/// More states that have an accepted run.
#[derive(Clone, Debug)]
pub enum Gain {
    Advance(Advance),
    Recurrent { region: Vec<Diagram>, tours: Vec<Tour> },
}

impl Advance {
    /// In the order in which they were added.
    pub fn arcs(&self) -> impl Iterator<Item = &ForcedArc> {
        let (first, second) = match self {
            Advance::Forced(only) => (std::slice::from_ref(only), &[][..]),
            Advance::Ranked { progress, level, .. } => (&progress[..], &level[..]),
        };
        first.iter().chain(second)
    }
}
