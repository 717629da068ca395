//! What a question can be about, and what makes a question about it valid.

use std::sync::Arc;

use absint_answer::Question;
use absint_frontend::{self as frontend, Error, Source, marked_environment, parse_place, parse_state};
use absint_kripke::{Model, State};
use absint_logic::Formula;
use absint_program::{Location, Program};
use itertools::Itertools;

/// A [`Program`] or a finite [`Model`].
pub trait Subject: sealed::Subject {}

impl Subject for Program {}
impl Subject for Model {}

/// A subject, a reference to one, which is copied, or an `Arc` of one.
pub trait IntoSubject {
    type Subject: Subject;

    fn into_subject(self) -> Arc<Self::Subject>;
}

impl<S: Subject> IntoSubject for Arc<S> {
    type Subject = S;

    fn into_subject(self) -> Arc<S> {
        self
    }
}

impl<S: IntoSubject + Clone> IntoSubject for &S {
    type Subject = S::Subject;

    fn into_subject(self) -> Arc<S::Subject> {
        self.clone().into_subject()
    }
}

impl IntoSubject for Program {
    type Subject = Program;

    fn into_subject(self) -> Arc<Program> {
        self.into()
    }
}

impl IntoSubject for Model {
    type Subject = Model;

    fn into_subject(self) -> Arc<Model> {
        self.into()
    }
}

mod sealed {
    use super::{Arc, Error, Formula, Question, frontend};

    pub trait Subject {
        fn names(&self) -> frontend::Subject<'_>;

        /// The question whether `formula` holds in every environment that chooses at the marked places
        /// and at the `named` ones.
        fn open(subject: &mut Arc<Self>, formula: Formula, named: &[String]) -> Result<Question, Error>;

        /// The question whether no assertion fails, and none of the `named` places is reached.
        fn avoiding(&self, named: &[String]) -> Result<Question, Error>;
    }
}

impl sealed::Subject for Program {
    fn names(&self) -> frontend::Subject<'_> {
        self.into()
    }

    fn open(program: &mut Arc<Program>, formula: Formula, named: &[String]) -> Result<Question, Error> {
        let environment =
            [marked_environment(program)?, locations("--environment", named, program)?].concat();
        if environment.is_empty() {
            return Err(Error::plain(
                "the environment has no location; name some with --environment, or mark them with \
                 `// @environment L1, L2`",
            ));
        }
        let question = Question { environment, ..formula.into() };
        if !question.is_within_module_checking(program) {
            return Err(Error::plain(
                "in an open program, a formula that looks at the past cannot have an existential quantifier \
                 or a backward modality",
            ));
        }
        Ok(question)
    }

    fn avoiding(&self, named: &[String]) -> Result<Question, Error> {
        let errors = [self.errors(), &locations("--error-location", named, self)?].concat();
        if self.source_map().is_none() && errors.is_empty() {
            return Err(Error::plain("the program has no assertion; name a location with --error-location"));
        }
        Ok(Question::safety(self, &errors))
    }
}

impl sealed::Subject for Model {
    fn names(&self) -> frontend::Subject<'_> {
        self.into()
    }

    fn open(model: &mut Arc<Model>, formula: Formula, named: &[String]) -> Result<Question, Error> {
        if !named.is_empty() {
            let named = states("--environment", named, model)?;
            Arc::make_mut(model).add_environment(named);
        }
        if model.environment().is_clear() {
            return Err(Error::plain(
                "the environment has no state; name some with --environment, or add a line \
                 `environment S1, S2`",
            ));
        }
        Ok(formula.into())
    }

    fn avoiding(&self, named: &[String]) -> Result<Question, Error> {
        let errors = states("--error-location", named, self)?;
        if errors.is_empty() {
            return Err(Error::plain("name a state of the model with --error-location"));
        }
        Ok(Question::avoiding(errors.into_iter().map(|state| self.state_name(state))))
    }
}

fn locations(option: &str, names: &[String], program: &Program) -> Result<Vec<Location>, Error> {
    names.iter().map(|name| parse_place(&Source::new(option, name), program)).flatten_ok().collect()
}

fn states(option: &str, names: &[String], model: &Model) -> Result<Vec<State>, Error> {
    names.iter().map(|name| parse_state(&Source::new(option, name), model)).collect()
}
