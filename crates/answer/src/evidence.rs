//! Why the answer to one question about a transition system is right.
//!
//! The question is which states *win*: have a run that meets a target, or is infinite and fair.

use std::collections::BTreeMap;
use std::sync::Arc;

use absint_arith::{Int, Linear, Set};
use absint_logic::Id;

use crate::{Bounds, Region, Step};

/// The answer to a question, at each node of the system.
#[derive(Debug, Default)]
pub struct Solution {
    /// States that no move leaves, among them all those asked about. The bounds hold within it.
    pub context: Region,
    pub bounds: Vec<Bounds>,
    pub evidence: Justification,
}

/// The lower bound is the targets and the `derivation`. For the upper bound, call the states of the
/// context outside it *lost*. None is a target, no move leaves them, and `links` cover the moves
/// among them; after the `reductions`, no link on a fair cycle can be taken among lost states.
#[derive(Debug, Default)]
pub struct Justification {
    pub derivation: Vec<DerivationStep>,
    pub links: Vec<Link>,
    pub reductions: Vec<Reduction>,
}

/// From each store of `from`, `step` can lead into `into`.
#[derive(Clone, Debug)]
pub struct PreimageStep {
    pub step: Arc<Step>,
    pub from: Set,
    pub into: Set,
}

/// More states that win, given the targets and the earlier derivation steps.
#[derive(Clone, Debug)]
pub enum DerivationStep {
    /// It leads into states that win.
    Preimage(PreimageStep),
    Recurrent(Recurrence),
    /// Each state of `region` that does not yet win is the source of one of the `preimage_steps`, which
    /// lead into `region` or to states that win. The `links` cover their steps among those states,
    /// and the `reductions` show that no run of them is infinite, fair or not.
    Ranked {
        region: BTreeMap<usize, Set>,
        preimage_steps: Vec<PreimageStep>,
        links: Vec<Link>,
        reductions: Vec<Reduction>,
    },
}

/// A set of states from each of which a run can meet each goal and be in the set again.
#[derive(Clone, Debug)]
pub struct Recurrence {
    pub region: BTreeMap<usize, Set>,
    /// For each goal, preimage steps whose sources cover `region`. Each leads into the sources of earlier
    /// ones or, if its step meets the goal, into `region`. There is at least one goal, and one for
    /// each until that a step postpones and each pair that a step requests.
    pub tours: Vec<(Goal, Vec<PreimageStep>)>,
}

/// Something that a fair run does infinitely often.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    Move,
    /// Take a step that does not postpone this until.
    Fulfil(Id),
    /// Take a step that grants this fairness pair.
    Grant(usize),
}

impl Goal {
    pub fn is_met_by(self, step: &Step) -> bool {
        match self {
            Goal::Move => true,
            Goal::Fulfil(until) => !step.acceptance.postponed.contains(&until),
            Goal::Grant(pair) => step.acceptance.grants.contains(&pair),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub usize);

/// An edge of a graph whose vertices are the system's nodes, or copies of them made by reductions.
/// The step's own ends say which nodes they are copies of.
#[derive(Clone, Debug)]
pub struct Link {
    pub id: LinkId,
    pub from: usize,
    pub to: usize,
    pub step: Arc<Step>,
}

/// A new vertex for the stores of an old one that are in `stores`.
#[derive(Clone, Debug)]
pub struct Part {
    pub vertex: usize,
    pub stores: Set,
}

/// A change to a graph of links that keeps the tail of every infinite fair run.
#[derive(Clone, Debug)]
pub enum Reduction {
    /// Drops the links that are on no fair cycle of the graph.
    Prune,
    /// Each removed link is covered by added ones with its ends and acceptance marks.
    Replace { removed: Vec<LinkId>, added: Vec<Link> },
    /// Removes a vertex without a loop. Each way through it is covered by added links.
    Bypass { vertex: usize, added: Vec<Link> },
    /// No link of a strongly connected component increases the function of its vertex. The removed
    /// ones decrease it, from a value that is not negative, so a run takes them finitely often.
    /// With a `modulus`, all that is said of the functions' remainders.
    Rank { functions: BTreeMap<usize, Linear>, modulus: Option<Int>, removed: Vec<LinkId> },
    /// Replaces each vertex of a component by parts that hold every store a link leads to there.
    /// Each link is covered, from each part to each part, by added ones.
    Split { parts: BTreeMap<usize, Vec<Part>>, added: Vec<Link> },
    /// Replaces a component by one with a vertex for each link, where that link is taken next.
    /// Each link, where another can follow it, is covered by added ones between their vertices.
    Anticipate { vertices: BTreeMap<LinkId, usize>, added: Vec<Link> },
}

impl Reduction {
    pub fn added(&self) -> &[Link] {
        match self {
            Reduction::Prune | Reduction::Rank { .. } => &[],
            Reduction::Replace { added, .. }
            | Reduction::Bypass { added, .. }
            | Reduction::Split { added, .. }
            | Reduction::Anticipate { added, .. } => added,
        }
    }
}
