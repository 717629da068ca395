//! A graph of states that the checker finds again by running the program.

use serde::{Deserialize, Serialize};

use crate::tables::{Table, Tables};
use crate::text::Text;

/// The states are numbered as a search by breadth meets them: the roots, and then the results of the
/// blocks of each state that is expanded, in the order of the source and of the tuples. If a state is
/// open, one more node stands for all that is not known.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exploration {
    /// For each location, the variables that a state has values for.
    pub live: Vec<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<Web>,
    pub roots: Vec<Root>,
    pub choices: Vec<Choices>,
    /// The locations at which a result is passed over, for its one successor, if the block to that
    /// changes no atom.
    pub passable: Table,
    /// How many there are.
    pub states: usize,
    pub expanded: Table,
    /// The states that may have other successors than were found.
    pub open: Table,
    pub tables: Tables,
}

/// At these locations a state has, for the variable, the member of its value's class that is nearest to zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Web {
    pub variable: usize,
    pub locations: Table,
    /// The classes are the intervals between them. A cut `k` lies between `k` and `k + 1`.
    pub cuts: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Root {
    pub location: String,
    pub values: Vec<String>,
}

/// The values that are tried for the `nondet()`s of a block.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choices {
    pub block: usize,
    /// Each has a value for every `nondet()`, in the order of the text.
    pub tuples: Vec<Vec<String>>,
    /// Whether any other values give a result that one of these gives.
    pub complete: bool,
}
