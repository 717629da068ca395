//! A finite abstraction of the program, and claims about it as decision diagrams.

use serde::{Deserialize, Serialize};

use crate::path::Goal;
use crate::tables::{Table, Unfolding};
use crate::text::FormulaId;

/// The position of a gate.
pub type Wire = usize;
/// 0 is the empty set, 1 is every state, and the others are the `nodes` from 2 on.
pub type SetId = usize;
/// A state of the automaton, one of its edges, and a move. The moves are the blocks, and then the
/// repetition of a terminated state at each location where there can be one.
pub type ProductArc = [usize; 3];
/// The sets at some nodes of a product. A node's number is its state times the count of locations, plus its location.
pub type ProductRegion = Vec<(usize, SetId)>;
/// Fields, each with its first cell and the one after its last.
pub type CellBox = Vec<[usize; 3]>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diagrams {
    pub fields: Vec<Field>,
    /// Each may use those before it. The first two are true and false.
    pub gates: Vec<Gate>,
    /// For each location, the fields that its states have.
    pub live: Vec<Table>,
    /// They are true of every store.
    pub axioms: Vec<Wire>,
    pub blocks: Vec<AbstractBlock>,
    /// Tests, and negations of tests, each with a condition that suffices for it.
    pub tests: Vec<(FormulaId, Wire)>,
    /// Each is a bit, with the sets that are left where it is true and where it is false.
    pub nodes: Vec<(u32, SetId, SetId)>,
    /// For each location. It holds the initial states, and no move leaves it.
    pub context: Vec<SetId>,
    /// Each may use those before it.
    pub claims: Vec<DiagramClaim>,
    pub sides: Vec<Sides>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// Positions of variables, with their coefficients.
    pub term: Vec<(u32, String)>,
    /// Intervals in rising order. A bound that is null is infinite.
    pub cells: Vec<[Option<String>; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Before the block, the field is in this cell or a later one.
    Before(usize, usize),
    After(usize, usize),
    Not(Wire),
    And(Vec<Wire>),
    Or(Vec<Wire>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AbstractBlock {
    /// The variable that stands for its first `nondet()`. The others follow, in the order of the text.
    pub first_choice: u32,
    /// Fields on those, which a run can put in any cells, and which it cannot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchosen: Vec<usize>,
    pub possible: Wire,
    pub certain: Wire,
    /// Fields, each with what is true of its new cell, and the least and the greatest sign of its change.
    pub changes: Vec<(usize, Wire, [i8; 2])>,
    /// They are true of every store, and speak of the state after the block as `before`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lemmas: Vec<Wire>,
}

/// `E path` is true where the gains lead to, or its negation is where no run may be accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DiagramClaim {
    pub formula: FormulaId,
    /// The states of the automaton, the initial one first.
    pub unfoldings: Vec<Unfolding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gains: Vec<DiagramGain>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum DiagramGain {
    Advances(Vec<DiagramAdvance>),
    Recurrent { region: ProductRegion, tours: Vec<DiagramTour> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum DiagramAdvance {
    /// Each in turn adds the states from which it must lead to those so far.
    Arcs(Vec<ProductArc>),
    Ranked {
        field: usize,
        rises: bool,
        region: ProductRegion,
        progress: Vec<ProductArc>,
        level: Vec<ProductArc>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DiagramTour {
    pub goal: Goal,
    pub meeting: Vec<ProductArc>,
    pub advances: Vec<DiagramAdvance>,
}

/// The initial states at a location where the property holds, and those where it fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sides {
    pub location: String,
    pub holds: Vec<CellBox>,
    pub fails: Vec<CellBox>,
}
