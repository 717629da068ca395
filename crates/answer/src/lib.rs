//! What every engine returns: regions, the evidence for them, and verdicts.

mod bounds;
mod classes;
mod derivation;
mod evidence;
mod exploration;
mod finite;
mod game;
mod invariant;
mod lasso;
mod model_question;
mod question;
mod refinement;
mod step;
mod symbolic;
mod tables;
mod verdict;
mod visibility;

pub use bounds::{Bounds, May, Must, Region};
pub use classes::Classes;
pub use derivation::{
    Claim, CounterProphecies, Derivation, GuidedMove, Layer, Place, Prediction, Product, ProductMove,
    Prophecy, Switch,
};
pub use evidence::{
    DerivationStep, Goal, Justification, Link, LinkId, Part, PreimageStep, Recurrence, Reduction, Solution,
};
pub use exploration::{ChoiceDomain, Exploration, Ground, Hop, with_hops};
pub use finite::{
    Cause, Comparison, Culprit, Distinction, Environment, Menu, ModeSwitch, ModelAnswer, Preorder, Trace,
};
pub use game::{Argument, Play, Round};
pub use invariant::InductiveInvariant;
pub use lasso::{Lasso, LassoNode, Progression};
pub use model_question::ModelQuestion;
pub use question::{Initial, Kind, Question};
pub use refinement::{Finding, Refinement};
pub use step::{Acceptance, Origin, Step};
pub use symbolic::{Advance, CellBox, ForcedArc, Gain, ProductArc, SymbolicClaim, SymbolicProof, Tour};
pub use tables::{TableClaim, TableLayer, Tables, Unfolding, WonPosition};
pub use verdict::{Answer, Evidence, Example, Offer, Precondition, Proof, Reason, Vacuity, Verdict, Warning};
pub use visibility::Visibility;
