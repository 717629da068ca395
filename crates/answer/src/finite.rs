//! Answers about finite models.

use absint_kripke::{Model, State, Truth, Valuation};
use absint_logic::Formula;

use crate::{Vacuity, Verdict};

#[derive(Clone, Debug)]
pub struct ModelAnswer {
    pub verdict: Verdict,
    /// The formula's value in each initial state. It is empty if no value was found in time.
    pub initial: Vec<(State, Truth)>,
    /// The value in every state, if that was asked for. Where it depends on the history it is unknown.
    pub everywhere: Option<Valuation>,
    /// A run that shows why the first initial state that settles the verdict does so.
    pub trace: Option<Trace>,
    /// Why three-valued checking leaves the verdict open.
    pub culprit: Option<Culprit>,
    /// What checking the formula as it is written, on a closed system, gives, if that is another question.
    pub plain: Option<Verdict>,
    /// Whether thorough checking was skipped, since it could add nothing for this formula and model.
    pub is_self_minimising: bool,
    /// Concretisations that leave a thorough verdict open: one that satisfies the formula,
    pub satisfying: Option<Model>,
    /// and one that does not.
    pub violating: Option<Model>,
    /// An environment in which a module does not satisfy the formula.
    pub environment: Option<Environment>,
    pub warnings: Vec<Vacuity>,
}

impl From<Verdict> for ModelAnswer {
    fn from(verdict: Verdict) -> ModelAnswer {
        ModelAnswer {
            verdict,
            initial: Vec::new(),
            everywhere: None,
            trace: None,
            culprit: None,
            plain: None,
            is_self_minimising: false,
            satisfying: None,
            violating: None,
            environment: None,
            warnings: Vec::new(),
        }
    }
}

/// A run along *must* edges: `stem`, and then `cycle` for ever. With no cycle, any way on will do.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trace {
    pub stem: Vec<State>,
    pub cycle: Vec<State>,
}

impl Trace {
    /// The first state.
    pub fn present(&self) -> Option<State> {
        self.stem.iter().chain(&self.cycle).next().copied()
    }
}

/// A place at which the model does not say what the formula needs to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    /// A path of *may* edges from an initial state. The cause is at its last state.
    pub path: Vec<State>,
    /// The subformula that is unknown there because of the cause, or its negation.
    pub subformula: Formula,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The proposition with this index is unknown.
    Proposition(usize),
    /// The may edge to this state.
    Edge(State),
}

/// A strategy of the environment. Its memory is a mode, which is 0 in an initial state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    /// Where none of these applies, every successor is offered.
    pub menus: Vec<Menu>,
    /// On any other step the mode stays.
    pub switches: Vec<ModeSwitch>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Menu {
    pub mode: usize,
    pub state: State,
    pub successors: Vec<State>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModeSwitch {
    pub mode: usize,
    pub from: State,
    pub to: State,
    pub new_mode: usize,
}

/// A way in which one model can stand for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preorder {
    /// Each may edge of the first is matched by the second, which knows no more of any proposition.
    Simulation,
    /// The two have the same labels, and match each other's edges of both kinds.
    Bisimulation,
    /// A simulation in which the first also matches each must edge of the second.
    Refinement,
}

/// Whether the first of two models is in a [`Preorder`] with the second.
#[derive(Clone, Debug)]
pub enum Comparison {
    /// The pairs of related states that the initial ones need.
    Related(Vec<(State, State)>),
    Apart(Distinction),
}

#[derive(Clone, Debug)]
pub struct Distinction {
    /// True in every initial state of the other model, and not true in the unmatched one. It is
    /// missing if it is too large to write, or if models that are not bisimilar refine each other.
    pub formula: Option<Formula>,
    /// The names of the formula's propositions.
    pub propositions: Vec<String>,
    /// Which model has an initial state that the other cannot match, and that state.
    pub unmatched_in_first: bool,
    pub unmatched: State,
}
