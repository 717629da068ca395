//! The commands that give a verdict, when their file is a finite model.

use std::path::Path;

use absint::answer::Question;
use absint::arith::budget::Limits;
use absint::evidence::verify_with_evidence;
use absint::frontend::{Source, parse_state};
use absint::games::{Options, check, check_module, check_thoroughly};
use absint::program::{Model, State};
use absint::report::html::model_page;
use absint::report::{AnswerView, ModelView, Reading, Sense};
use absint::temporal::Method;

use crate::ask::{Asking, HARNESS_NEEDS_C, Manner};
use crate::backstop;
use crate::common::Common;
use crate::output::{note, print, write_file};
use crate::status::{Failure, Status};

impl Asking {
    /// Reads the model, and answers the question that `pose` asks of it.
    pub fn run_on_model(
        &self,
        common: &Common,
        manner: Manner,
        pose: impl FnOnce(&mut Model) -> Result<Question, Failure>,
    ) -> Result<Status, Failure> {
        let options =
            &Options { everywhere: self.all_locations, full_witness: self.explain, limits: common.limits() };
        if self.harness.is_some() {
            return Err(Failure::Usage(HARNESS_NEEDS_C.to_owned()));
        }
        let mut model = common.read_model(&self.program)?;
        if manner.method != Method::Auto || manner.refinement.is_some() {
            note("warning: --method has no effect on a finite model");
        }
        let question = &self.narrowed(pose(&mut model)?, (&model).into())?;
        let sense = match manner.contrast {
            Some(Reading::Closed) => Sense::Module,
            _ if self.thorough => Sense::Thorough,
            _ => Sense::Compositional,
        };
        let answer = |question: &Question| {
            match sense {
                Sense::Compositional => Ok(check(&model, question, options)),
                Sense::Thorough => check_thoroughly(&model, question, options),
                Sense::Module if self.thorough && !model.is_complete() => {
                    return Err(Failure::Usage("a module cannot be checked thoroughly".to_owned()));
                }
                Sense::Module => check_module(&model, question, options),
            }
            .map_err(|unsupported| Failure::Usage(unsupported.to_string()))
        };
        let exact = &answer(question)?;
        backstop::disarm();
        if let Some(path) = &self.certificate {
            certify(&model, question, sense, &options.limits, path)?;
        }
        let by_states = (manner.contrast == Some(Reading::ByStates))
            .then(|| Question { formula: question.formula.by_states(), ..question.clone() });
        let coarse = by_states.as_ref().map(answer).transpose()?;
        let by_states = by_states.as_ref().map(|question| &question.formula).zip(coarse.as_ref());
        let view = ModelView { model: &model, question, answer: exact, sense, by_states, full: self.explain };
        self.reporting.about(&self.program, &options.limits, |input| model_page(input, view))?;
        self.show_model(view, common, &manner)
    }

    fn show_model(&self, view: ModelView, common: &Common, manner: &Manner) -> Result<Status, Failure> {
        if let Some(headline) = manner.headline {
            print(&format!("{}\n", headline(view.answer.verdict)))?;
        }
        if common.json {
            print(&format!("{}\n", view.json()))?;
        } else {
            view.warnings().iter().for_each(|warning| note(format_args!("warning: {warning}")));
            print(&if self.precondition_only { view.precondition() + "\n" } else { view.to_string() })?;
        }
        Ok(view.answer.verdict.into())
    }
}

/// The states that the values of an `option` name.
pub fn named_states(option: &str, names: &[String], model: &Model) -> Result<Vec<State>, Failure> {
    names.iter().map(|name| Ok(parse_state(&Source::new(option, name), model)?)).collect()
}

/// A complete model is a program too, so its certificate is that program's.
fn certify(
    model: &Model,
    question: &Question,
    sense: Sense,
    limits: &Limits,
    path: &Path,
) -> Result<(), Failure> {
    let program = &model
        .as_program()
        .ok_or_else(|| Failure::Usage("there are no certificates for partial models".to_owned()))?;
    let question = &question.about_program_of(model, sense == Sense::Module);
    let options = absint::temporal::Options { limits: limits.clone(), ..Default::default() };
    let answer = &verify_with_evidence(program, question, &options);
    write_file(path, |file| AnswerView { program, question, answer }.certificate().write(file))
}
