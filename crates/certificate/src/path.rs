//! Claims about `E path`, made on the product of a layer with an automaton.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::text::{FormulaId, Text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathClaim {
    pub formula: FormulaId,
    /// The same formula, for people.
    pub text: String,
    /// What each state of the automaton asks of the path. The first asks for the path formula.
    pub states: Vec<Vec<FormulaId>>,
    pub nodes: Vec<Node>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lower: Option<Lower>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upper: Option<Upper>,
}

/// A place and a state of the automaton. A store *wins* there if a fair path does as the state asks.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub id: usize,
    pub place: usize,
    pub state: usize,
    /// The only variables that sets and steps may read here. Without it, all may be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<Text>,
    /// Stores that win, by the lower bound. It is stated for the first state of the automaton.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wins: Option<Text>,
    /// Stores that do not, by the upper bound: those of the first set that are not in the second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost: Option<[Text; 2]>,
    /// Which of the upper bound's lists of edges leaves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lower {
    /// Each is derived from those before it.
    pub steps: Vec<Step>,
    pub gains: Vec<Gain>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upper {
    pub edges: Vec<Vec<Edge>>,
    pub termination: Termination,
}

/// One way to do as a state of the automaton asks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edge {
    pub now: Vec<FormulaId>,
    pub next: Vec<FormulaId>,
    pub postponed: BTreeSet<FormulaId>,
}

/// Choose locals `?0`, `?1`, … that satisfy the guard, then assign all at once.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relation {
    pub guard: Text,
    /// Such as `x := x - 1, y := ?0`.
    pub update: Text,
    /// More of the guard: each is a result, and then an operand, `*`, `/` or `%`, and an operand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<[Text; 4]>,
}

/// What a stretch of a run does for fairness.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Marks {
    /// The untils that it puts off throughout.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub postponed: BTreeSet<FormulaId>,
    /// The fairness pairs that it requests and does not grant.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub requests: BTreeSet<usize>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub grants: BTreeSet<usize>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        *self == Marks::default()
    }
}

/// Whatever the relation allows, the product can do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub id: usize,
    pub nodes: [usize; 2],
    pub relation: Relation,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
    pub origin: Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Origin {
    /// The block with this number, counted from zero in the order of the source.
    Block(usize),
    Halt,
    Within(Vec<usize>),
    Sequence([usize; 2]),
    Repeat {
        once: usize,
        along: Text,
        shift: Text,
    },
}

/// From each store of `from`, the step can lead into `into`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advance {
    pub step: usize,
    pub from: Text,
    pub into: Text,
}

/// More stores that win. A region has the stores at some nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Gain {
    Advance(Advance),
    Recurrent { region: Vec<(usize, Text)>, tours: Vec<Tour> },
    Ranked { region: Vec<(usize, Text)>, advances: Vec<Advance>, termination: Termination },
}

/// How to meet a goal from a recurrent set, and be in it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tour {
    pub goal: Goal,
    pub advances: Vec<Advance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    Move,
    Fulfil(FormulaId),
    Grant(usize),
}

/// Why no run among some stores is infinite and fair: the links cover its moves, and the reductions
/// leave no fair cycle of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Termination {
    pub links: Vec<Link>,
    pub reductions: Vec<Reduction>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub id: usize,
    pub nodes: [usize; 2],
    /// The copies of those nodes that it joins, if it does not join the nodes themselves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vertices: Option<[usize; 2]>,
    /// Without one, the link allows anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relation: Option<Relation>,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
}

/// A change to the graph of links that keeps the tail of every infinite fair run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Reduction {
    Prune,
    Replace {
        removed: Vec<usize>,
        added: Vec<Link>,
    },
    Bypass {
        vertex: usize,
        added: Vec<Link>,
    },
    Rank {
        functions: Vec<(usize, Text)>,
        /// If there is one, it is the remainders of the functions that rank.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        modulus: Option<Text>,
        removed: Vec<usize>,
    },
    Split {
        parts: Vec<Part>,
        added: Vec<Link>,
    },
    /// Each entry is a link and its new vertex.
    Anticipate {
        vertices: Vec<(usize, usize)>,
        added: Vec<Link>,
    },
}

/// A new vertex for some stores of an old one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub of: usize,
    pub vertex: usize,
    pub stores: Text,
}
