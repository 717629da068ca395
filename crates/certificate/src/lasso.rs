//! One run, and tables about it.

use serde::{Deserialize, Serialize};

use crate::tables::Tables;
use crate::text::FormulaId;

/// A value in the first round of the cycle, and what each later round adds to it.
pub type Progression = [String; 2];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lasso {
    pub nodes: Vec<LassoNode>,
    /// The node to which the last one leads, a round later.
    pub cycle: Option<usize>,
    /// About the nodes and one more, which stands for all else that each may lead to.
    pub tables: Tables,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LassoNode {
    pub location: String,
    /// By the positions of the variables. One that is missing may have any value.
    pub store: Vec<(usize, Progression)>,
    /// Tests, and negations of tests, that are true in every round.
    pub facts: Vec<FormulaId>,
    /// The block to the next node, with the values of its `nondet()`s in the order of the text.
    pub step: Option<(usize, Vec<Progression>)>,
}
