//! A question about a program or a finite model. It is checked as it is built, so every [`Query`]
//! has a meaning.

mod evidence;
mod horn;
mod model;
mod program;
mod subformulas;
mod subject;
mod undefined;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use absint_answer::{Initial, Question};
use absint_budget::{Limits, MemoryLimit};
use absint_frontend::{
    Error, Source, parse_condition, parse_fairness, parse_fixpoint_formula, parse_formula,
    parse_module_formula,
};
pub use absint_portfolio::Method;
use absint_portfolio::Options;
use absint_program::Program;

pub use self::model::AnsweredModel;
pub use self::program::Answered;
pub use self::subject::{IntoSubject, Subject};
pub use self::undefined::UndefinedBehaviour;

/// A question about a [`Program`] or a [`Model`](crate::program::Model), with the options of its search.
///
/// It owns what it is about. Pass an `Arc` to ask many questions of one program without copying it.
#[derive(Debug)]
pub struct Query<S = Program> {
    subject: Arc<S>,
    wording: Wording,
    question: Question,
    options: Options,
    /// Whether the answer about a model has its concretisations and environments, however large.
    is_explained: bool,
}

/// The question in the user's words, by which it can be put to another reading of the same source.
#[derive(Clone, Debug)]
struct Wording {
    property: Property,
    assumptions: Vec<String>,
    fairness: Vec<String>,
    is_by_states: bool,
}

#[derive(Clone, Debug)]
enum Property {
    Ctlstar(String),
    Mu(String),
    Module { formula: String, environment: Vec<String> },
    Termination,
    Safety { errors: Vec<String> },
}

impl<S> Clone for Query<S> {
    fn clone(&self) -> Query<S> {
        let Query { subject, wording, question, options, is_explained } = self;
        Query {
            subject: subject.clone(),
            wording: wording.clone(),
            question: question.clone(),
            options: options.clone(),
            is_explained: *is_explained,
        }
    }
}

impl<S: Subject> Query<S> {
    /// Whether a formula of CTL* holds.
    pub fn ctlstar(subject: impl IntoSubject<Subject = S>, formula: &str) -> Result<Query<S>, Error> {
        Query::asking(subject.into_subject(), Property::Ctlstar(formula.to_owned()))
    }

    /// Whether a formula with fixpoints holds.
    pub fn mu(subject: impl IntoSubject<Subject = S>, formula: &str) -> Result<Query<S>, Error> {
        Query::asking(subject.into_subject(), Property::Mu(formula.to_owned()))
    }

    /// Whether `formula` holds whatever is offered at the `environment`'s places, and at those that the
    /// source marks.
    pub fn module(
        subject: impl IntoSubject<Subject = S>,
        formula: &str,
        environment: &[&str],
    ) -> Result<Query<S>, Error> {
        let property = Property::Module { formula: formula.to_owned(), environment: owned(environment) };
        Query::asking(subject.into_subject(), property)
    }

    /// Whether every run terminates.
    pub fn termination(subject: impl IntoSubject<Subject = S>) -> Query<S> {
        Query::new(subject.into_subject(), Property::Termination, Question::termination())
    }

    /// Whether no assertion fails, and none of the `errors` is reached.
    pub fn safety(subject: impl IntoSubject<Subject = S>, errors: &[&str]) -> Result<Query<S>, Error> {
        Query::asking(subject.into_subject(), Property::Safety { errors: owned(errors) })
    }

    fn asking(mut subject: Arc<S>, property: Property) -> Result<Query<S>, Error> {
        let source = |formula: &String| Source::new("formula", formula);
        let question = match &property {
            Property::Ctlstar(formula) => parse_formula(&source(formula), subject.names())?.into(),
            Property::Mu(formula) => parse_fixpoint_formula(&source(formula), subject.names())?.into(),
            Property::Module { formula, environment } => {
                let formula = parse_module_formula(&source(formula), subject.names())?;
                S::open(&mut subject, formula, environment)?
            }
            Property::Termination => Question::termination(),
            Property::Safety { errors } => subject.avoiding(errors)?,
        };
        Ok(Query::new(subject, property, question))
    }

    fn new(subject: Arc<S>, property: Property, question: Question) -> Query<S> {
        let wording =
            Wording { property, assumptions: Vec::new(), fairness: Vec::new(), is_by_states: false };
        Query { subject, wording, question, options: Options::default(), is_explained: false }
    }

    /// The same question with the same options, about another program or model with the same names.
    pub fn about<T: Subject>(&self, subject: impl IntoSubject<Subject = T>) -> Result<Query<T>, Error> {
        let Wording { property, assumptions, fairness, is_by_states } = &self.wording;
        let mut query =
            Query::asking(subject.into_subject(), property.clone())?.initial(self.question.initial);
        query = assumptions.iter().try_fold(query, |query, condition| query.assume(condition))?;
        query = fairness.iter().try_fold(query, |query, pair| query.fairness(pair))?;
        query = if *is_by_states { query.by_states() } else { query };
        Ok(Query { options: self.options.clone(), is_explained: self.is_explained, ..query })
    }

    /// Counts only the initial states that satisfy `condition`.
    pub fn assume(mut self, condition: &str) -> Result<Query<S>, Error> {
        let source = Source::new("--assume", condition);
        self.question.assumptions.push(parse_condition(&source, self.subject.names())?);
        self.wording.assumptions.push(source.text);
        Ok(self)
    }

    /// Counts only the paths that satisfy `GF P -> GF Q`, given `(P, Q)`. For CTL* and termination.
    pub fn fairness(mut self, pair: &str) -> Result<Query<S>, Error> {
        if !matches!(self.wording.property, Property::Ctlstar(_) | Property::Termination) {
            return Err(Error::plain("fairness is for questions of CTL* and of termination"));
        }
        let source = Source::new("--fairness", pair);
        self.question.fairness.push(parse_fairness(&source, self.subject.names())?);
        self.wording.fairness.push(source.text);
        Ok(self)
    }

    /// In how many initial states the property has to be true.
    pub fn initial(mut self, initial: Initial) -> Query<S> {
        self.question.initial = initial;
        self
    }

    /// Checks each temporal operator by itself, on sets of states, where it would speak of traces.
    pub fn by_states(mut self) -> Query<S> {
        (self.question.formula, self.wording.is_by_states) = (self.question.formula.by_states(), true);
        self
    }

    /// It has no effect on a finite model.
    pub fn method(mut self, method: Method) -> Query<S> {
        self.options.method = method;
        self
    }

    /// How many engines may work at once; by default one for each core. The answer does not depend on it.
    pub fn jobs(mut self, jobs: Option<NonZeroUsize>) -> Query<S> {
        self.options.jobs = jobs;
        self
    }

    /// Whether to work on the precondition until it is exact, or until the limits are reached.
    pub fn exact(mut self, is_exact: bool) -> Query<S> {
        self.options.goal.exact = is_exact;
        self
    }

    /// Whether to give the precondition at every location.
    pub fn all_locations(mut self, is_everywhere: bool) -> Query<S> {
        self.options.goal.everywhere = is_everywhere;
        self
    }

    /// Whether to ask if all or none of the concretisations of a partial model, or of an abstraction,
    /// satisfy the formula.
    pub fn thorough(mut self, is_thorough: bool) -> Query<S> {
        self.options.thorough = is_thorough;
        self
    }

    /// Whether the precondition matters more than the verdict, which one initial state could settle.
    pub fn for_precondition(mut self, is_for_precondition: bool) -> Query<S> {
        self.options.goal.without_samples = is_for_precondition;
        self
    }

    /// Whether the answer about a model has its concretisations and environments, however large.
    pub fn explained(mut self, is_explained: bool) -> Query<S> {
        self.is_explained = is_explained;
        self
    }

    /// When to give up. By default that is never.
    pub fn limits(mut self, limits: Limits) -> Query<S> {
        self.options.limits = limits;
        self
    }

    /// Gives up this long from now.
    pub fn timeout(mut self, timeout: Duration) -> Query<S> {
        self.options.limits.deadline = Limits::after(timeout).deadline;
        self
    }

    /// Gives up when the whole process takes up more than this many bytes.
    pub fn memory(mut self, bytes: u64) -> Query<S> {
        self.options.limits.memory = Some(MemoryLimit::new(bytes));
        self
    }

    /// The program or the model.
    pub fn subject(&self) -> &Arc<S> {
        &self.subject
    }

    /// The question as it was read.
    pub fn question(&self) -> &Question {
        &self.question
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}
