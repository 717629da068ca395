//! The question that a certificate says it answers.

use absint_answer::{Initial, Question};
use absint_certificate::{self as written, Certificate, Property};
use absint_frontend::{
    Source, Subject, parse_condition, parse_fairness, parse_formula, parse_printed_formula,
};
use absint_program::{Conventions, DataModel, Dialect};

use crate::error::{Error, ensure};

/// The dialect in which a C program has to be read for `certificate` to be about it.
pub fn dialect_of(certificate: &Certificate) -> Result<Dialect, Error> {
    let Some(written) = &certificate.dialect else {
        return Ok(Dialect { conventions: Conventions::Unrecorded, ..Dialect::default() });
    };
    let unknown = |kind: &str, name: &str| Error::Malformed(format!("there is no {kind} {name:?}"));
    Ok(Dialect {
        conventions: Conventions::named(&written.conventions)
            .ok_or_else(|| unknown("set of conventions", &written.conventions))?,
        data_model: DataModel::named(&written.data_model)
            .ok_or_else(|| unknown("data model", &written.data_model))?,
        wraps: written.wrap,
        defines: written.defines.clone(),
        includes: written.includes.iter().map(Into::into).collect(),
    })
}

/// The question, without its environment. `avoiding` makes that of safety, from the names of the errors.
pub(crate) fn question(
    written: &written::Question,
    subject: Subject,
    avoiding: impl FnOnce(&[String]) -> Result<Question, Error>,
) -> Result<Question, Error> {
    let source = |text: &String| Source::new("certificate", text);
    let unreadable =
        |error: absint_frontend::Error| Error::Malformed(format!("its question: {}", error.message()));
    let (is_fair, is_open) = (!written.fairness.is_empty(), !written.environment.is_empty());
    ensure(!is_open || matches!(written.property, Property::Mu(_)), || {
        "only `mu` has an environment".to_owned()
    })?;
    let question = match &written.property {
        Property::Ctlstar(formula) => parse_formula(&source(formula), subject).map_err(unreadable)?.into(),
        Property::Mu(formula) => {
            ensure(!is_fair, || "a formula with fixpoints has no fairness".to_owned())?;
            parse_printed_formula(&source(formula), subject).map_err(unreadable)?.into()
        }
        Property::Termination => Question::termination(),
        Property::Safety(names) => {
            ensure(!is_fair, || "the question of safety is about every run".to_owned())?;
            avoiding(names)?
        }
    };
    let fairness = written.fairness.iter().map(|pair| parse_fairness(&source(pair), subject));
    let assumptions = written.assumptions.iter().map(|text| parse_condition(&source(text), subject));
    Ok(Question {
        fairness: fairness.collect::<Result<_, _>>().map_err(unreadable)?,
        assumptions: assumptions.collect::<Result<_, _>>().map_err(unreadable)?,
        initial: if written.in_some_initial_state { Initial::Some } else { Initial::All },
        ..question
    })
}
