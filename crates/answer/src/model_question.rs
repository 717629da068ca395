//! A question about a complete finite model, as the formulas that a certificate speaks of.

use absint_arith::{Expr, Var};
use absint_kripke::{Modality, Model, TERMINATED, set_where};
use absint_logic::{Atom, Closure, Formula, Id, Module, Node, Quantifier, Unary, World};
use fixedbitset::FixedBitSet;

use crate::question::{Kind, Question};

pub struct ModelQuestion<'a> {
    model: &'a Model,
    environment: Option<&'a FixedBitSet>,
    pub closure: Closure,
    pub root: Id,
    /// The request and the grant of each pair.
    pub fairness: Vec<(Id, Id)>,
    pub assumption: Id,
    /// `E true`.
    pub has_path: Id,
}

/// The atoms that module checking adds are numbered after the model's propositions: the states of the
/// environment, those with more than two successors, and then each bit of a state's number.
const ENVIRONMENT: usize = 0;
const BRANCHES_WIDELY: usize = 1;
const FIRST_BIT: usize = 2;

impl<'a> ModelQuestion<'a> {
    /// With an `environment`, the formula is to hold whatever is offered at those states.
    pub fn new(
        model: &'a Model,
        question: &Question,
        environment: Option<&'a FixedBitSet>,
    ) -> ModelQuestion<'a> {
        let mut closure = Closure::default();
        let mut root = closure.add(&question.formula_about_model());
        if environment.is_some() {
            let mut added =
                |index: usize| closure.add(&Formula::proposition(model.propositions().len() + index));
            let bits = model.state_count().next_power_of_two().trailing_zeros() as usize;
            let module = Module {
                environment: added(ENVIRONMENT),
                is_intricate: added(BRANCHES_WIDELY),
                separators: (0..bits).map(|bit| added(FIRST_BIT + bit)).collect(),
                separates_every_pair: true,
            };
            root = closure.in_every_environment(root, module);
        }
        let fairness = question
            .fairness
            .iter()
            .map(|pair| (closure.add(&pair.request), closure.add(&pair.grant)))
            .collect();
        let assumption = closure.add(&Formula::And(question.assumptions.clone()));
        let has_path = closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
        ModelQuestion { model, environment, closure, root, fairness, assumption, has_path }
    }

    /// Whether some atom has no value.
    pub fn has_unknown_atom(&self) -> bool {
        self.closure.ids().any(|id| self.closure[id] == Node::Atom(Atom::Unknown))
    }

    /// The states in which `atom` is true, unless it has no value or depends on which are initial.
    pub fn label(&self, atom: &Atom) -> Option<FixedBitSet> {
        let model = self.model;
        let states = |test: &dyn Fn(u32) -> bool| set_where(model.state_count(), test);
        let of_proposition = |var: Var| match var.index().checked_sub(model.propositions().len()) {
            None => Some(model.label(var.index()).must.clone()),
            Some(ENVIRONMENT) => self.environment.cloned(),
            Some(BRANCHES_WIDELY) => Some(states(&|state| model.edges(Modality::May).of(state).len() > 2)),
            Some(index) => Some(states(&|state| state >> (index - FIRST_BIT) & 1 == 1)),
        };
        match atom {
            Atom::Test(Expr::Var(var)) => of_proposition(*var),
            Atom::Terminated => Some(model.label_named(TERMINATED).must.clone()),
            Atom::At(name) => Some(states(&|state| model.state_name(state) == name)),
            Atom::Test(_) | Atom::Step(..) | Atom::Initial | Atom::Unknown => None,
        }
    }
}

impl Question {
    /// Every run of a model is infinite, so termination is a matter of a proposition.
    pub fn formula_about_model(&self) -> Formula {
        match self.kind {
            Kind::Termination => Formula::Atom(Atom::Terminated).under(Quantifier::All, Unary::Finally),
            Kind::Temporal | Kind::Safety => self.formula.clone(),
        }
    }
}
