//! From the proofs of a certificate about a program to its answer.

use absint_answer::Question;
use absint_certificate::{Certificate, Proof, Shown};
use absint_program::Program;

use crate::condition::Condition::Truth;
use crate::error::Error;
use crate::regions::{Checker, Preconditions};
use crate::validity::Judge;
use crate::{diagrams, invariant, lasso, states};

pub(crate) fn check(
    program: &Program,
    question: &Question,
    certificate: &Certificate,
    judge: &Judge,
) -> Result<(), Error> {
    let (checker, answer) = (|| Checker::new(program, question, certificate, judge), &certificate.answer);
    if certificate.proofs.is_empty() {
        let mut checker = checker();
        checker.check_regions(
            certificate.focus.as_deref(),
            &certificate.layers,
            [&answer.initial, &answer.everywhere],
        )?;
        return checker.check_verdict(answer);
    }
    if certificate.version == 1 || certificate.focus.is_some() || !certificate.layers.is_empty() {
        return Err(Error::Malformed(
            "from version 2 on, `proofs` take the place of `focus` and `layers`".to_owned(),
        ));
    }
    let mut shown: Vec<&Shown> = Vec::new();
    for proof in &certificate.proofs {
        shown.push(match proof {
            Proof::Regions { shows, focus, layers } => checker()
                .check_regions(focus.as_deref(), layers, [&shows.initial, &shows.everywhere])
                .map(|()| shows)?,
            Proof::States { shows, exploration } => {
                states::check(&checker(), exploration, [&shows.initial, &shows.everywhere]).map(|()| shows)?
            }
            Proof::Invariant { shows, invariant } => {
                invariant::check(&checker(), invariant, shows).map(|()| shows)?
            }
            Proof::Diagrams { shows, diagrams } => {
                // Operations on diagrams recur once for each variable.
                stacker::grow(64 << 20, || diagrams::check(&checker(), diagrams, shows)).map(|()| shows)?
            }
            Proof::Lasso { shows, lasso } => lasso::check(&checker(), lasso, shows).map(|()| shows)?,
            Proof::Tables(_) => {
                return Err(Error::Malformed("tables by themselves are about a finite model".to_owned()));
            }
        });
    }
    let checker = checker();
    let everywhere = program.locations().map(|location| (location, Truth(true))).collect();
    let parts = [
        (
            &answer.initial,
            checker.initial_states(),
            shown.iter().map(|shown| &shown.initial).collect::<Vec<_>>(),
        ),
        (&answer.everywhere, everywhere, shown.iter().map(|shown| &shown.everywhere).collect()),
    ];
    for (said, states, proved) in parts {
        let (said, proved) =
            (Preconditions::of(&checker, said)?, Preconditions::of(&checker, proved.into_iter().flatten())?);
        for (location, stores) in states {
            for (said, proved) in said.at(location).iter().zip(&proved.at(location)) {
                let name =
                    format_args!("the proofs give the precondition at {}", program.location_name(location));
                judge.require(name, &[&stores, said], proved)?;
            }
        }
    }
    checker.check_verdict(answer)
}
