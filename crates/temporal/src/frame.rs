//! A question made ready for another way to bound it, whose bounds then become an ordinary answer.

use absint_answer::{Bounds, Layer, Refinement, Region};
use absint_arith::Set;
use absint_logic::{Atom, Closure, Id, Quantifier, World};
use absint_system::{Effort, Goal};

use crate::evaluate::{Evaluator, Scope};
use crate::model::{Edge, Model};

/// Gives bounds on the frame's formula at each place, and an account of them. They have to be right
/// in the initial states, and in the whole invariant if preconditions are wanted everywhere.
pub type Bounder = dyn Fn(&Frame) -> (Vec<Bounds>, Vec<Refinement>);

/// A program as places and edges, with the formula that is asked of it.
pub struct Frame<'a> {
    pub model: &'a Model<'a>,
    pub closure: &'a Closure,
    pub root: Id,
    /// `E true`, which is just `true` if every state has a fair path.
    pub has_path: Id,
    /// The request and the grant of each pair.
    pub fairness: &'a [(Id, Id)],
    pub layer: &'a Layer,
    /// The stores that may be initial.
    pub initial: Region,
    pub leaving: &'a [Vec<Edge>],
    /// The edges taken backward, if the formula has a backward modality.
    pub entering: Option<Vec<Vec<Edge>>>,
    /// Whether each value is equivalent to what it recalls, and not only implies it.
    pub remembers_exactly: bool,
    pub goal: Goal,
    pub effort: Effort,
}

impl Frame<'_> {
    pub fn atom(&self, atom: &Atom, place: usize) -> Bounds {
        match &self.layer.places[place] {
            place if place.halted && *atom == Atom::Terminated => Bounds::exactly(Set::all()),
            place => self.model.atom(atom, place.location),
        }
    }
}

impl Evaluator<'_> {
    /// The evaluator that has its bounds on the problem's formula from `bounder`.
    pub fn told_by(mut self, bounder: &Bounder) -> Self {
        let root = self.problem.root;
        let has_path = match self.model.question.always_has_path(self.model.program) {
            true => Id::TRUE,
            false => self.closure.quantified(Quantifier::Some, World::Program, Id::TRUE),
        };
        let (bounds, rounds) = bounder(&Frame {
            model: self.model,
            closure: &self.closure,
            root,
            has_path,
            fairness: &self.problem.fairness,
            goal: self.problem.goal,
            layer: &self.structure.layer,
            initial: self.care(Scope::Initial),
            leaving: &self.structure.leaving,
            entering: self.problem.looks_backward().then(|| self.reversed_edges()),
            remembers_exactly: self.structure.remembers_exactly,
            effort: self.effort,
        });
        self.known.insert((root, Scope::Reachable), bounds.into());
        self.refinement = Some(rounds);
        self
    }
}
