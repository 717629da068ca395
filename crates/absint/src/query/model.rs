//! Answering a question about a finite model.

use std::fmt::{self, Display};

use absint_answer::{ModelAnswer, Verdict};
use absint_certificate::Certificate;
use absint_certify::model_certificate;
use absint_finite::{Options, check, check_module, check_thoroughly, check_with_tables};
use absint_frontend::Error;
use absint_kripke::Model;
use absint_report::{ModelView, Sense};

use super::{Property, Query};

impl Query<Model> {
    /// It fails for the few questions that thorough checking and module checking have no game for.
    pub fn answer(self) -> Result<AnsweredModel, Error> {
        let (model, question, options) = (&*self.subject, &self.question, &self.finite_options());
        let answer = match self.sense() {
            Sense::Compositional => Ok(check(model, question, options)),
            Sense::Thorough => check_thoroughly(model, question, options),
            Sense::Module if self.options.thorough && !model.is_complete() => {
                return Err(Error::plain("a module cannot be checked thoroughly"));
            }
            Sense::Module => check_module(model, question, options),
        };
        let answer = answer.map_err(|unsupported| Error::plain(unsupported.to_string()))?;
        Ok(AnsweredModel { query: self, answer })
    }

    /// An answer, and a proof of it. A partial model has none.
    pub fn certified(self) -> Result<(AnsweredModel, Certificate), Error> {
        let (model, is_open) = (&*self.subject, self.sense() == Sense::Module);
        if !model.is_complete() {
            return Err(Error::plain("there are no certificates for partial models"));
        }
        let (mut answer, tables) = check_with_tables(model, &self.question, is_open, &self.finite_options());
        let certificate = model_certificate(model, &self.question, is_open, &answer, &tables);
        if self.sense() == Sense::Thorough {
            // Every concretisation of a complete model is bisimilar to it.
            answer.plain = Some(answer.verdict);
        }
        if is_open {
            // The tables have no hostile environment, and no verdict for the closed model.
            let explained = self.clone().answer()?.answer;
            if (explained.verdict, &explained.initial) == (answer.verdict, &answer.initial) {
                answer = ModelAnswer { everywhere: answer.everywhere, ..explained };
            }
        }
        Ok((AnsweredModel { query: self, answer }, certificate))
    }

    fn finite_options(&self) -> Options {
        Options {
            everywhere: self.options.goal.everywhere,
            full_witness: self.is_explained,
            limits: self.options.limits.clone(),
        }
    }

    fn sense(&self) -> Sense {
        match self.wording.property {
            Property::Module { .. } => Sense::Module,
            _ if self.options.thorough => Sense::Thorough,
            _ => Sense::Compositional,
        }
    }
}

/// A query about a model, with its answer. It displays as the command's text.
#[derive(Debug)]
pub struct AnsweredModel {
    pub query: Query<Model>,
    pub answer: ModelAnswer,
}

impl AnsweredModel {
    pub fn verdict(&self) -> Verdict {
        self.answer.verdict
    }

    /// The answer as text, JSON or a precondition.
    pub fn view(&self) -> ModelView<'_> {
        ModelView {
            model: &self.query.subject,
            question: &self.query.question,
            answer: &self.answer,
            sense: self.query.sense(),
            by_states: None,
            full: self.query.is_explained,
        }
    }

    /// The view with the answer to [`Query::by_states`] beside it.
    pub fn view_beside<'a>(&'a self, by_states: &'a AnsweredModel) -> ModelView<'a> {
        ModelView { by_states: Some((&by_states.query.question.formula, &by_states.answer)), ..self.view() }
    }
}

impl Display for AnsweredModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
