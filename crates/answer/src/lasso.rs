//! Evidence that is one run: a stem, and then perhaps a cycle in which each value gains the same every round.

use absint_arith::{Int, Var};
use absint_logic::Id;
use absint_program::{BlockId, Location};

use crate::exploration::Ground;
use crate::tables::Tables;

/// A value in the first round, and what each later round adds to it.
pub type Progression = [Int; 2];

#[derive(Debug)]
pub struct Lasso {
    pub nodes: Vec<LassoNode>,
    /// The node to which the last one leads, a round later.
    pub cycle: Option<usize>,
    /// About the nodes and one more, which stands for all else that each may lead to.
    pub tables: Tables,
    pub grounds: Option<Vec<Ground>>,
}

#[derive(Debug)]
pub struct LassoNode {
    pub location: Location,
    /// For the variables that are live there.
    pub store: Vec<(Var, Progression)>,
    /// The tests, and the negations of tests, that are true in every round.
    pub facts: Vec<Id>,
    /// The block to the next node, with the values of its `nondet()`s in the order of the text.
    pub step: Option<(BlockId, Vec<Progression>)>,
}
