//! Claims that are made about sets of stores, each shown by validity queries.

mod game;
mod layers;
mod lower;
mod product;
mod proved;
mod termination;
mod upper;
mod verdict;

use absint_answer::Question;
use absint_certificate::{Certificate, Claim};
use absint_program::Program;

use self::layers::Checker;
use crate::error::Error;
use crate::validity::Judge;

pub(crate) fn check(
    program: &Program,
    question: &Question,
    certificate: &Certificate,
    judge: &Judge,
) -> Result<(), Error> {
    let mut checker = Checker::new(program, question, certificate, judge);
    certificate.focus.iter().try_for_each(|text| checker.narrow(text))?;
    for layer in &certificate.layers {
        checker.add_layer(layer)?;
        layer.claims.iter().try_for_each(|claim| match claim {
            Claim::Path(claim) => checker.add_path_claim(claim),
            Claim::Game(claim) => checker.add_game_claim(claim),
        })?;
    }
    checker.check_answer(&certificate.answer)
}
