//! The format of certificates, which `docs/certificates.md` describes.
//!
//! Nothing here reasons. Arithmetic is kept as text, and everything else is referred to by name or
//! by its position in a list, so a certificate can be read without its program.

mod diagrams;
mod file;
mod game;
mod invariant;
mod lasso;
mod path;
mod states;
mod tables;
mod text;

use serde::{Deserialize, Serialize};

pub use diagrams::{
    AbstractBlock, CellBox, DiagramAdvance, DiagramClaim, DiagramGain, DiagramTour, Diagrams, Field, Gate,
    ProductArc, ProductRegion, SetId, Sides, Wire,
};
pub use file::{FORMAT, Unreadable, VERSION, variable_symbol};
pub use game::{GameClaim, Round, StrategyMove};
pub use invariant::{Assertion, Invariant};
pub use lasso::{Lasso, LassoNode, Progression};
pub use path::{
    Advance, Edge, Gain, Goal, Link, Lower, Marks, Node, Origin, Part, PathClaim, Reduction, Relation, Step,
    Termination, Tour, Upper,
};
pub use states::{Choices, Exploration, Root, Web};
pub use tables::{Table, TableClaim, TableLayer, Tables, Unfolding, WonPosition};
pub use text::{FormulaId, Text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    pub format: String,
    pub version: u32,
    /// The names of the program's variables and locations, in order.
    pub variables: Vec<String>,
    pub locations: Vec<String>,
    /// How the program is read, if it is in C. Without it, C is read as `docs/certificates.md` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    pub question: Question,
    pub answer: Answer,
    /// If present, the layers follow only the runs from these initial stores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<Text>,
    /// Each may use the claims of those before it.
    pub layers: Vec<Layer>,
    /// From version 2 on, these take the place of `focus` and `layers`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<Proof>,
    pub shared: Vec<Shared>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Proof {
    /// About the states of a finite model.
    Tables(Tables),
    /// About sets of stores, as in version 1.
    Regions {
        shows: Shown,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        focus: Option<Text>,
        layers: Vec<Layer>,
    },
    /// About the states that are found by running the program.
    States { shows: Shown, exploration: Exploration },
    /// That a condition holds in every reachable state.
    Invariant { shows: Shown, invariant: Invariant },
    /// About a finite abstraction, by decision diagrams.
    Diagrams { shows: Shown, diagrams: Diagrams },
    /// About one run.
    Lasso { shows: Shown, lasso: Lasso },
}

/// The preconditions that one proof gives. Those of the answer lie within the union of all.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shown {
    pub initial: Vec<Precondition>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub everywhere: Vec<Precondition>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dialect {
    pub conventions: String,
    pub data_model: String,
    pub wrap: bool,
    pub defines: Vec<String>,
    pub includes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shared {
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub property: Property,
    pub fairness: Vec<String>,
    pub assumptions: Vec<String>,
    /// The locations at which an environment chooses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<String>,
    /// Whether the property need only be true in some initial state.
    pub in_some_initial_state: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Property {
    Ctlstar(String),
    /// A formula that may have fixpoints.
    Mu(String),
    Termination,
    /// No run comes to one of these locations.
    Safety(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub verdict: Verdict,
    pub exact: bool,
    pub initial: Vec<Precondition>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub everywhere: Vec<Precondition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Holds,
    Fails,
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precondition {
    pub location: String,
    pub holds: Text,
    pub fails: Text,
}

/// How to make the initial state that settles the verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The value of each variable at the start.
    pub values: Vec<String>,
    /// The block of the set-up, if the program has one, and the arbitrary values that it asks for.
    pub block: Option<usize>,
    pub choices: Vec<String>,
}

/// A division of the reachable states into places, and what is true there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    /// The past formulas by which it refines the layer before: one, or all those of a fixpoint over
    /// the past. The first layer has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remembers: Vec<FormulaId>,
    pub places: Vec<Place>,
    /// Each may use those before it.
    pub claims: Vec<Claim>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub id: usize,
    pub within: Within,
    pub invariant: Text,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<Switch>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Within {
    Location(String),
    /// Where a terminated state of this location repeats.
    Halted(String),
    /// A place of the layer before, with a memory for each formula that is remembered.
    Place(usize, Vec<Memory>),
}

/// What a layer's formula said of the previous state: it was true if the path from here satisfies
/// all of one list in `true_if`, and false if it satisfies all of one in `false_if`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub true_if: Vec<Vec<FormulaId>>,
    pub false_if: Vec<Vec<FormulaId>>,
}

/// A move from a store in `when` leads to a place with this memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub when: Text,
    pub memory: Vec<Memory>,
}

/// Where one subformula is true and where false. Each kind of subformula has its own proofs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Path(PathClaim),
    Game(GameClaim),
}
