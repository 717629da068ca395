//! The answers that users see.

use absint_arith::{Int, Set, Var};
use absint_budget::Stop;
use absint_logic::Formula;
use absint_program::{BlockId, Location, Misspelling};

use crate::derivation::Derivation;
use crate::exploration::{Exploration, Ground};
use crate::invariant::InductiveInvariant;
use crate::lasso::Lasso;
use crate::symbolic::SymbolicProof;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    Unknown(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Timeout,
    Interrupted,
    /// Every technique was tried.
    Incomplete,
    /// A partial model leaves the question open.
    Indefinite,
    /// The process, an automaton or a game outgrew its limit.
    Memory,
}

impl From<Stop> for Reason {
    fn from(stop: Stop) -> Reason {
        match stop {
            Stop::Effort => Reason::Incomplete,
            Stop::Timeout => Reason::Timeout,
            Stop::Memory => Reason::Memory,
            Stop::Interrupted => Reason::Interrupted,
        }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub verdict: Verdict,
    /// Whether every initial state is settled, one way or the other.
    pub exact: bool,
    /// For each location with initial states. The conditions are right on those states only.
    pub initial: Vec<Precondition>,
    /// For each reachable location, if that was asked for. They are right on reachable states only.
    pub everywhere: Vec<Precondition>,
    /// An initial state that settles the verdict by itself.
    pub example: Option<Example>,
    /// For an open program in which the property fails, how the environment makes it so.
    pub environment: Option<Vec<Offer>>,
    /// An initial state that agrees with the verdict: the example, if there is one. It has values
    /// for the variables that the set-up and the assumptions constrain, too.
    pub start: Option<Example>,
    pub warnings: Vec<Warning>,
    /// Together they prove the answer. The first shows the verdict, if any does by itself. There is
    /// none if the time ran out before anything was derived.
    pub proofs: Vec<Proof>,
}

/// What one engine found in one turn, and why it is right.
#[derive(Debug)]
pub struct Proof {
    /// As `--method` names it. It is empty for an engine that was added.
    pub engine: &'static str,
    pub initial: Vec<Precondition>,
    pub everywhere: Vec<Precondition>,
    pub evidence: Evidence,
}

#[derive(Debug)]
pub enum Evidence {
    /// Inductive sets, rankings and recurrent sets, as unions of cubes.
    Regions(Box<Derivation>),
    /// Tables about the states that were found by running the program.
    States(Box<Exploration>),
    /// Assertions at loop heads, as terms.
    Invariant(Box<InductiveInvariant>),
    /// Decision diagrams about a finite abstraction.
    Symbolic(Box<SymbolicProof>),
    /// Tables about one run.
    Lasso(Box<Lasso>),
    /// The engine has to be taken at its word.
    Missing,
}

impl Answer {
    /// Whether every claim has evidence that can be checked. Counter prophecies and abstraction give none.
    pub fn has_evidence(&self) -> bool {
        self.proofs.iter().all(|proof| proof.evidence.is_checkable())
    }

    /// The first proof that is about regions.
    pub fn derivation(&self) -> Option<&Derivation> {
        self.proofs.iter().find_map(|proof| match &proof.evidence {
            Evidence::Regions(derivation) => Some(&**derivation),
            _ => None,
        })
    }
}

impl Evidence {
    /// If the engine itself gives the runs that explain the verdict: those, unless they are too long.
    pub fn grounds(&self) -> Option<Option<&[Ground]>> {
        match self {
            Evidence::States(exploration) => Some(exploration.grounds.as_deref()),
            Evidence::Symbolic(proof) => Some(proof.grounds.as_deref()),
            Evidence::Lasso(lasso) => Some(lasso.grounds.as_deref()),
            Evidence::Regions(_) | Evidence::Invariant(_) | Evidence::Missing => None,
        }
    }

    pub fn is_checkable(&self) -> bool {
        match self {
            Evidence::Regions(derivation) => {
                derivation.refinement.is_none()
                    && derivation.claims.iter().all(|claim| claim.counter_prophecies.is_none())
            }
            Evidence::States(_) | Evidence::Invariant(_) | Evidence::Symbolic(_) | Evidence::Lasso(_) => true,
            Evidence::Missing => false,
        }
    }
}

/// Where the formula is proved true, and where false, at one location.
#[derive(Clone, Debug)]
pub struct Precondition {
    pub location: Location,
    pub holds: Set,
    pub fails: Set,
}

#[derive(Clone, Debug)]
pub struct Example {
    pub location: Location,
    /// The variables that matter to the question. Any initial state with these values will do.
    pub values: Vec<(Var, Int)>,
}

/// A successor for the environment to offer. It offers those for each of its present aims, and no other.
#[derive(Clone, Debug)]
pub struct Offer {
    pub location: Location,
    /// What the environment then has to make true of that successor: its memory.
    pub aim: Formula,
    pub when: Set,
    pub block: BlockId,
    /// Which results of the block will do.
    pub leading_to: Set,
}

/// Why the verdict says nothing of the runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vacuity {
    NoInitialState,
    /// From some initial state no path is fair, so there `A` is true and `E` is false.
    NoFairPath,
}

/// A reason why the verdict may not mean what it seems to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    Vacuous(Vacuity),
    /// The program has a variable called `true` or `false`.
    VariableNamedLikeConstant(Var),
    Misspelt(Misspelling),
}
