//! Evidence that was found by running a program.
//!
//! The states are numbered as a search by breadth meets them: the roots, and then the results of the
//! blocks of each state that is expanded, in the order of the source and of the choices. If any state
//! is open, one more node stands for all that is not known, and each open state may lead there.

use std::sync::Arc;

use absint_arith::{Constraint, Int, Var};
use absint_kripke::State;
use absint_logic::{Closure, Formula, Id};
use absint_program::{BlockId, Location, VarSet};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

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

/// A longer run is no explanation.
const MOST_HOPS: usize = 200_000;

/// The `grounds` with the `hops` from each state to the next in place of the states, unless a run is too long.
pub fn with_hops(
    grounds: Vec<Ground<State, Id>>,
    closure: &Closure,
    hops: &mut dyn FnMut(State, State) -> Vec<Hop>,
) -> Option<Vec<Ground>> {
    let converted = grounds.into_iter().map(|ground| match ground {
        Ground::Fact(id) => Some(Ground::Fact(closure.formula(id))),
        Ground::EveryPath(id) => Some(Ground::EveryPath(closure.formula(id))),
        Ground::Run { formula, stem, cycle, grounds } => {
            let cycle = stem.last().into_iter().chain(&cycle).copied().collect_vec();
            let [stem, cycle] = [stem, cycle].map(|states| {
                let all = states.into_iter().tuple_windows().flat_map(|(from, to)| hops(from, to));
                Some(all.take(MOST_HOPS + 1).collect_vec()).filter(|all| all.len() <= MOST_HOPS)
            });
            let (stem, cycle) = stem.zip(cycle)?;
            Some(Ground::Run {
                formula: closure.formula(formula),
                stem,
                cycle,
                grounds: with_hops(grounds, closure, hops)?,
            })
        }
    });
    converted.collect()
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
