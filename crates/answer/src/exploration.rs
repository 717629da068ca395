//! Evidence that was found by running a program.
//!
//! The states are numbered as a search by breadth meets them: the roots, and then the results of the
//! blocks of each state that is expanded, in the order of the source and of the choices. If any state
//! is open, one more node stands for all that is not known, and each open state may lead there.

use std::sync::Arc;

use absint_arith::{Constraint, Int, Var};
use absint_logic::Formula;
use absint_program::{BlockId, Location, VarSet};
use fixedbitset::FixedBitSet;

use crate::classes::Classes;
use crate::tables::Tables;

#[derive(Debug)]
pub struct Exploration {
    /// For each location, the variables whose values a state has.
    pub live: Vec<VarSet>,
    /// For each location, those of them whose values matter only up to their classes.
    pub classes: Vec<Vec<(Var, Arc<Classes>)>>,
    /// Initial states, each with the values of its live variables in order.
    pub roots: Vec<(Location, Vec<Int>)>,
    /// For each block whose `nondet()` matters.
    pub choices: Vec<ChoiceDomain>,
    /// The locations at which a result is passed over, for its one successor, if the block to that is invisible.
    pub passable: FixedBitSet,
    pub states: usize,
    pub expanded: FixedBitSet,
    /// The states that may have more successors than were found. Those that are not expanded are open.
    pub open: FixedBitSet,
    pub tables: Tables,
    /// Why the verdict is true of the state that agrees with it; missing if a run would be too long to show.
    pub grounds: Option<Vec<Ground>>,
}

/// The values that are tried for the `nondet()`s of a block.
#[derive(Clone, Debug)]
pub struct ChoiceDomain {
    pub block: BlockId,
    /// Each has a value for every `nondet()`, in the order of the text.
    pub tuples: Vec<Vec<Int>>,
    /// Whether any other values give a result that one of these gives.
    pub is_complete: bool,
}

/// A formula that is true in a state.
#[derive(Clone, Debug)]
pub enum Ground<Step = Hop, Claim = Formula> {
    /// The state itself shows it.
    Fact(Claim),
    /// No one run can show it.
    EveryPath(Claim),
    /// A run shows it: `stem`, and then `cycle` for ever, or any way on if that is empty. The `grounds`
    /// are about the end of the stem.
    Run { formula: Claim, stem: Vec<Step>, cycle: Vec<Step>, grounds: Vec<Ground<Step, Claim>> },
}

/// A step of a run.
#[derive(Clone, Debug)]
pub struct Hop {
    pub block: BlockId,
    /// The values of its `nondet()`s in the order of the text, if they matter.
    pub choices: Vec<Int>,
    /// The stores that the state after it stands for, unless that is passed over.
    pub stores: Vec<Constraint>,
}
