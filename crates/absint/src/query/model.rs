//! Answering a question about a finite model.

use std::fmt::{self, Display};

use absint_answer::{ModelAnswer, Verdict};
use absint_certificate::Certificate;
use absint_frontend::Error;
use absint_games::{Options, check, check_module, check_thoroughly};
use absint_program::Model;
use absint_report::{AnswerView, ModelView, Sense};

use super::evidence::verify_with_evidence;
use super::{Property, Query};

impl Query<Model> {
    /// It fails for the few questions that thorough checking and module checking have no game for.
    pub fn answer(self) -> Result<AnsweredModel, Error> {
        let (model, question, settings) = (&*self.subject, &self.question, &self.settings);
        let options = &Options {
            everywhere: settings.is_everywhere,
            full_witness: settings.is_explained,
            limits: settings.limits.clone(),
        };
        let answer = match self.sense() {
            Sense::Compositional => Ok(check(model, question, options)),
            Sense::Thorough => check_thoroughly(model, question, options),
            Sense::Module if settings.is_thorough && !model.is_complete() => {
                return Err(Error::plain("a module cannot be checked thoroughly"));
            }
            Sense::Module => check_module(model, question, options),
        };
        let answer = answer.map_err(|unsupported| Error::plain(unsupported.to_string()))?;
        Ok(AnsweredModel { query: self, answer })
    }

    /// An answer, and a proof of it. A partial model has none.
    pub fn certified(self) -> Result<(AnsweredModel, Certificate), Error> {
        let program = &self.subject.as_program();
        let program =
            program.as_ref().ok_or_else(|| Error::plain("there are no certificates for partial models"))?;
        let question = &self.question.about_program_of(&self.subject, self.sense() == Sense::Module);
        let options = absint_temporal::Options { limits: self.settings.limits.clone(), ..Default::default() };
        let answer = &verify_with_evidence(program, question, &options);
        Ok((self.answer()?, AnswerView { program, question, answer }.certificate()))
    }

    fn sense(&self) -> Sense {
        match self.wording.property {
            Property::Module { .. } => Sense::Module,
            _ if self.settings.is_thorough => Sense::Thorough,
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
            full: self.query.settings.is_explained,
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
