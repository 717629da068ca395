//! Checking a certificate against its program.
//!
//! The checker searches for no proof. It works out what the program's blocks and the question's
//! formulas mean, and poses one validity query for each thing that the certificate claims. With the
//! engines it shares the front end, the types of programs, formulas and questions, and the sums and
//! products of `Int` and `Linear`. It uses none of their sets, transitions or automata.

mod automaton;
mod condition;
mod game;
mod layers;
mod lower;
mod product;
mod proved;
mod reader;
mod semantics;
mod termination;
mod upper;
mod validity;
mod verdict;

use absint_answer::{Initial, Question};
use absint_arith::budget::{self, Limits};
use absint_certificate::{Certificate, Property};
use absint_frontend::{Source, parse_condition, parse_fairness, parse_formula, parse_printed_formula};
use absint_program::{Conventions, DataModel, Dialect, Location, Program};

use crate::layers::Checker;

/// Why a certificate is not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It names the obligation that is not met.
    #[error("it is not so that {0}")]
    Rejected(String),
    #[error("could not decide {0}")]
    Undecided(String),
    #[error("{0}")]
    Malformed(String),
}

/// How many obligations were met, not counting those that are true as they are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub obligations: usize,
    pub by_z3: usize,
}

/// A certificate's answer is right for this question.
#[derive(Debug)]
pub struct Accepted {
    pub question: Question,
    pub tally: Tally,
}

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
    let question = question(program, &certificate.question)?;
    let extended = question.without_steps(program);
    let (program, asked) =
        extended.as_ref().map_or((program, &question), |(program, question)| (program, question));
    is_its_program(certificate.variables == program.variables())?;
    let work = || {
        let mut checker = Checker::new(program, asked, certificate, script);
        certificate.focus.iter().try_for_each(|text| checker.narrow(text))?;
        certificate.layers.iter().try_for_each(|layer| checker.add_layer(layer))?;
        checker.check_answer(&certificate.answer)?;
        Ok(checker.judge.tally.get())
    };
    let tally =
        budget::run(limits, work).map_err(|stop| Error::Undecided(format!("every obligation: {stop}")))??;
    Ok(Accepted { question, tally })
}

fn question(program: &Program, written: &absint_certificate::Question) -> Result<Question, Error> {
    let source = |text: &String| Source::new("certificate", text);
    let unreadable =
        |error: absint_frontend::Error| Error::Malformed(format!("its question: {}", error.message()));
    let question = match &written.property {
        Property::Ctlstar(formula) => parse_formula(&source(formula), program).map_err(unreadable)?.into(),
        Property::Mu(formula) => {
            ensure(written.fairness.is_empty(), || "a formula with fixpoints has no fairness".to_owned())?;
            let environment =
                written.environment.iter().map(|name| location(program, name)).collect::<Result<_, _>>()?;
            Question {
                environment,
                ..parse_printed_formula(&source(formula), program).map_err(unreadable)?.into()
            }
        }
        Property::Termination => Question::termination(),
        Property::Safety(names) => {
            let errors = names.iter().map(|name| location(program, name)).collect::<Result<Vec<_>, _>>()?;
            ensure(
                written.fairness.is_empty() && program.errors().iter().all(|own| errors.contains(own)),
                || "the question of safety is about every assertion and every run".to_owned(),
            )?;
            Question::safety(program, &errors)
        }
    };
    ensure(question.environment.len() == written.environment.len(), || {
        "only `mu` has an environment".to_owned()
    })?;
    let fairness = written.fairness.iter().map(|pair| parse_fairness(&source(pair), program));
    let assumptions = written.assumptions.iter().map(|text| parse_condition(&source(text), program));
    Ok(Question {
        fairness: fairness.collect::<Result<_, _>>().map_err(unreadable)?,
        assumptions: assumptions.collect::<Result<_, _>>().map_err(unreadable)?,
        initial: if written.in_some_initial_state { Initial::Some } else { Initial::All },
        ..question
    })
}

fn location(program: &Program, name: &str) -> Result<Location, Error> {
    program.location(name).ok_or_else(|| no_location(name))
}

fn no_location(name: &str) -> Error {
    Error::Malformed(format!("there is no location {name:?}"))
}

/// An obligation that needs no arithmetic.
fn ensure(is_met: bool, name: impl FnOnce() -> String) -> Result<(), Error> {
    if is_met { Ok(()) } else { Err(Error::Rejected(name())) }
}

fn entry<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T, Error> {
    list.get(index).ok_or_else(|| Error::Malformed(format!("there is no {kind} {index} where it is used")))
}

/// Requires the items of a list to be numbered by their positions.
fn numbered(ids: impl Iterator<Item = usize>, kind: &str) -> Result<(), Error> {
    let misplaced = ids.enumerate().find(|(index, id)| index != id);
    misplaced
        .map_or(Ok(()), |(index, _)| Err(Error::Malformed(format!("{kind} {index} is missing or misplaced"))))
}
