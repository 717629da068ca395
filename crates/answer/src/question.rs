//! What can be asked of a program.

use std::collections::BTreeSet;

use absint_arith::{Expr, Operator, Var};
use absint_logic::{Atom, Closure, Fairness, Formula, Id, Module, Quantifier, Unary};
use absint_program::{Block, Command, Location, Program, VarSet};
use itertools::Itertools;

use crate::Warning;

/// More would bury the answer.
const MOST_MISSPELLINGS: usize = 5;

/// A property of a program's initial states.
#[derive(Clone, Debug)]
pub struct Question {
    pub formula: Formula,
    pub kind: Kind,
    pub fairness: Vec<Fairness>,
    /// Conditions that narrow the initial states.
    pub assumptions: Vec<Formula>,
    pub initial: Initial,
    /// The locations at which an environment chooses which successors to offer.
    pub environment: Vec<Location>,
}

impl From<Formula> for Question {
    fn from(formula: Formula) -> Question {
        Question {
            formula,
            kind: Kind::Temporal,
            fairness: Vec::new(),
            assumptions: Vec::new(),
            initial: Initial::All,
            environment: Vec::new(),
        }
    }
}

impl Question {
    /// Whether every run terminates.
    pub fn termination() -> Question {
        Question {
            kind: Kind::Termination,
            ..Formula::Quantified(Quantifier::All, Formula::Truth(false).into()).into()
        }
    }

    /// Whether no run comes to one of the `errors`.
    pub fn safety(program: &Program, errors: &[Location]) -> Question {
        Question::avoiding(errors.iter().map(|&error| program.location_name(error)))
    }

    /// Whether no run comes to a location or a state with one of these names.
    pub fn avoiding<'a>(errors: impl Iterator<Item = &'a str>) -> Question {
        // Certificates number the subformulas of a disjunction that is nested in pairs. That takes
        // quadratic room, so beyond these it is flat.
        const MOST_NESTED: usize = 4096;
        let mut atoms = errors.map(|error| Formula::Atom(Atom::At(error.to_owned()))).peekable();
        let nested = atoms.by_ref().take(MOST_NESTED).reduce(|a, b| Formula::Or(vec![a, b]));
        let error = match atoms.peek() {
            None => nested.unwrap_or(Formula::Truth(false)),
            Some(_) => Formula::Or(nested.into_iter().chain(atoms).collect()),
        };
        Question {
            kind: Kind::Safety,
            ..Formula::Unary(Unary::Globally, Formula::Not(error.into()).into()).closed().into()
        }
    }

    /// What looks wrong with the names of `program`, given those that the question uses.
    pub fn warnings_about_names(&self, program: &Program) -> Vec<Warning> {
        let fairness = self.fairness.iter().flat_map(|pair| [&pair.request, &pair.grant]);
        let mut pending = [&self.formula].into_iter().chain(&self.assumptions).chain(fairness).collect_vec();
        let (mut observed, mut named) = (VarSet::default(), BTreeSet::new());
        while let Some(formula) = pending.pop() {
            match formula {
                // A primed variable is numbered after all the others.
                Formula::Atom(Atom::Test(test) | Atom::Step(_, test)) => test.for_each_var(&mut |var| {
                    observed.insert(Var::new(var.index() % program.variables().len()))
                }),
                Formula::Atom(Atom::At(name)) => named.extend(program.location(name)),
                _ => pending.extend(formula.operands()),
            }
        }
        let like_constants = ["true", "false"].into_iter().filter_map(|name| program.variable(name));
        let misspelt = program.misspellings(|location| named.contains(&location), &observed);
        let misspelt = misspelt.into_iter().take(MOST_MISSPELLINGS).map(Warning::Misspelt);
        like_constants.map(Warning::VariableNamedLikeConstant).chain(misspelt).collect()
    }

    /// Whether it asks a CTL* formula of a program that has no environment.
    pub fn is_ctlstar(&self) -> bool {
        let is_foreign = |part: &Formula| {
            matches!(part, Formula::Modal(..) | Formula::Fixpoint(..) | Formula::Atom(Atom::Step(..)))
        };
        self.environment.is_empty() && !self.formula.contains(&is_foreign)
    }

    /// Whether no run has undefined behaviour, from the initial states that this question is about.
    pub fn definedness(&self, program: &Program) -> Question {
        let locations = program.undefined().keys().copied().collect_vec();
        Question { assumptions: self.assumptions.clone(), ..Question::safety(program, &locations) }
    }

    /// Adds to `closure` the formula that is asked of the initial states, and that no run from them
    /// has undefined behaviour. Safety has that among its errors, and for termination such a run
    /// [halts](Question::halts_at) and so is infinite.
    pub fn add_root(&self, program: &Program, closure: &mut Closure) -> Id {
        if self.kind != Kind::Temporal || program.undefined().is_empty() {
            return self.add_formula(program, closure);
        }
        let is_defined = closure.add(&self.definedness(program).formula);
        let formula = self.add_formula(program, closure);
        closure.and(vec![is_defined, formula])
    }

    /// Adds to `closure` the request and the grant of each fairness pair. Undefined behaviour grants
    /// them all, so that fairness excuses none.
    pub fn add_fairness(&self, program: &Program, closure: &mut Closure) -> Vec<(Id, Id)> {
        let add = |pair: &Fairness| {
            let (request, grant) = (closure.add(&pair.request), closure.add(&pair.grant));
            let names =
                program.undefined().keys().map(|&location| program.location_name(location).to_owned());
            let grants = names.map(|name| closure.atom(Atom::At(name))).chain([grant]).collect_vec();
            (request, if grants.len() == 1 { grant } else { closure.or(grants) })
        };
        self.fairness.iter().map(add).collect()
    }

    fn add_formula(&self, program: &Program, closure: &mut Closure) -> Id {
        let formula = closure.add(&self.formula);
        if self.environment.is_empty() {
            return formula;
        }
        let mut at_any = |locations: &mut dyn Iterator<Item = Location>| {
            let atoms = locations
                .map(|location| closure.atom(Atom::At(program.location_name(location).to_owned())))
                .collect_vec();
            closure.or(atoms)
        };
        let targets = |location: Location| program.edges_from(location).into_iter().map(|edge| edge.to);
        let is_plain = |&location: &Location| {
            targets(location).len() <= 2
                && targets(location).all_unique()
                && program.edges_from(location).iter().all(|edge| is_deterministic(edge.block))
        };
        let module = Module {
            environment: at_any(&mut self.environment.iter().copied()),
            is_intricate: at_any(&mut program.locations().filter(|location| !is_plain(location))),
            separates_every_pair: false,
            separators: program
                .locations()
                .flat_map(|location| targets(location).unique().skip(1))
                .map(|target| at_any(&mut [target].into_iter()))
                .collect(),
        };
        closure.in_every_environment(formula, module)
    }

    /// False for a formula that looks back and is not universal, of which nothing can be proved
    /// in the presence of an environment.
    pub fn is_within_module_checking(&self, program: &Program) -> bool {
        let mut closure = Closure::default();
        let formula = closure.add(&self.formula.with_steps_as_states(program.variables().len()));
        closure.is_universal(formula) || !closure.looks_back(formula)
    }

    /// The same question without tests on steps, about a program that keeps the previous value of
    /// each variable in a second one. `None` if it has no such test.
    pub fn without_steps(&self, program: &Program) -> Option<(Program, Question)> {
        self.formula.contains(&|part| matches!(part, Formula::Atom(Atom::Step(..)))).then(|| {
            let variables = program.variables().len();
            let question = Question { formula: self.formula.with_steps_as_states(variables), ..self.clone() };
            (program.keeping_previous_values(), question)
        })
    }

    /// Whether a state at `location` that has no successor moves to the halted place.
    pub fn halts_at(&self, program: &Program, location: Location) -> bool {
        match self.kind {
            Kind::Temporal => program.can_end_at(location),
            Kind::Termination => program.undefined().contains_key(&location),
            Kind::Safety => false,
        }
    }

    /// Whether `E true` is taken to hold in every state, without looking for a path.
    pub fn always_has_path(&self, program: &Program) -> bool {
        self.kind == Kind::Safety
            || (self.kind == Kind::Temporal && self.fairness.is_empty() && program.is_total())
    }
}

/// Which runs the quantifiers of a question's formula range over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The infinite fair ones, on which a terminated state repeats.
    Temporal,
    /// The infinite fair ones, with no repetition. The formula is `A false`: there is none.
    Termination,
    /// All, however they go on. The formula is `AG p`.
    Safety,
}

/// In how many initial states the formula has to be true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Initial {
    #[default]
    All,
    Some,
}

/// Whether a block has one result at most.
fn is_deterministic(block: &Block) -> bool {
    fn has_one_value(expr: &Expr) -> bool {
        let may_divide_by_zero = matches!(expr, Expr::Binary(Operator::Div | Operator::Rem, operands) if !matches!(&operands[1], Expr::Const(divisor) if !divisor.is_zero()));
        *expr != Expr::Nondet && !may_divide_by_zero && expr.operands().iter().all(has_one_value)
    }
    block
        .commands
        .iter()
        .all(|command| !matches!(command, Command::Assign(_, value) if !has_one_value(value)))
}
