//! Checking a certificate against its program or its model.
//!
//! The checker searches for no proof. It works out what the program's blocks and the question's
//! formulas mean, and poses one validity query for each thing that the certificate claims. With the
//! engines it shares the front end, the types of programs, formulas and questions, and the sums and
//! products of `Int` and `Linear`. It uses none of their sets, transitions or automata.

mod condition;
mod diagrams;
mod error;
mod invariant;
mod lasso;
mod proofs;
mod question;
mod reader;
mod regions;
mod semantics;
mod states;
mod tables;
mod unfolding;
mod validity;

use absint_answer::Question;
use absint_budget::{self as budget, Limits};
use absint_certificate::Certificate;
use absint_frontend::program_of_model;
use absint_kripke::Model;
use absint_program::{Dialect, Location, Program};

pub use crate::error::Error;
use crate::error::{ensure, no_location};
pub use crate::question::dialect_of;
use crate::question::question;
use crate::validity::Judge;
pub use crate::validity::Tally;

/// A certificate's answer is right for this question.
#[derive(Debug)]
pub struct Accepted {
    pub question: Question,
    pub tally: Tally,
}

/// Checks `certificate`. Each obligation that is posed is also added to `script`, in SMT-LIB.
pub fn check(
    program: &Program,
    certificate: &Certificate,
    limits: &Limits,
    script: Option<&mut String>,
) -> Result<Accepted, Error> {
    if let Some(map) = program.source_map() {
        // Headers may be elsewhere than where the proof was made.
        let made_in = Dialect { includes: map.dialect.includes.clone(), ..dialect_of(certificate)? };
        ensure(made_in == map.dialect, || format!("the program is read as the certificate says: {made_in}"))?;
    }
    let locations = program.locations().map(|location| program.location_name(location));
    let is_its_program = |is_so: bool| {
        ensure(is_so, || {
            "the program has the variables and the locations that the certificate lists".to_owned()
        })
    };
    is_its_program(
        certificate.variables.starts_with(program.variables()) && locations.eq(&certificate.locations),
    )?;
    let question = question_about(program, &certificate.question)?;
    let extended = question.without_steps(program);
    let (program, asked) =
        extended.as_ref().map_or((program, &question), |(program, question)| (program, question));
    is_its_program(certificate.variables == program.variables())?;
    let (outcome, tally) = Judge::presiding(program.variables().len(), script, |judge| {
        within(limits, || proofs::check(program, asked, certificate, judge))
    });
    outcome.map(|()| Accepted { question, tally })
}

/// Like [`check`], for a certificate about a finite model.
pub fn check_model(
    model: &Model,
    certificate: &Certificate,
    limits: &Limits,
    script: Option<&mut String>,
) -> Result<Accepted, Error> {
    // Version 1 speaks of the model as a program, with its states as locations.
    if certificate.version == 1 {
        let program = within(limits, || Ok(program_of_model(model)))?;
        let program = program.ok_or_else(|| Error::Rejected("the model is complete".to_owned()))?;
        return check(&program, certificate, limits, script);
    }
    let (question, tally) = Judge::presiding(0, script, |judge| {
        within(limits, || tables::check_model(model, certificate, judge))
    });
    Ok(Accepted { question: question?, tally })
}

fn within<T>(limits: &Limits, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    budget::run(limits, work).map_err(|stop| Error::Undecided(format!("every obligation: {stop}")))?
}

fn question_about(program: &Program, written: &absint_certificate::Question) -> Result<Question, Error> {
    let locations = |names: &[String]| -> Result<Vec<Location>, Error> {
        names.iter().map(|name| program.location(name).ok_or_else(|| no_location(name))).collect()
    };
    let question = question(written, program.into(), |names| {
        let errors = locations(names)?;
        ensure(program.errors().iter().all(|error| errors.contains(error)), || {
            "the question of safety is about every assertion".to_owned()
        })?;
        Ok(Question::safety(program, &errors))
    })?;
    Ok(Question { environment: locations(&written.environment)?, ..question })
}
