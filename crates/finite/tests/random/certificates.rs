//! The tables that prove an answer are accepted, and prove nothing false of any other model.

use absint_answer::{ModelAnswer, Question, Reason, Verdict};
use absint_budget::Limits;
use absint_certificate::Certificate;
use absint_checker::{Error, check_model};
use absint_finite::{Options, check, check_module, check_with_tables};
use absint_kripke::{Model, Truth};
use absint_logic::Fairness;
use fastrand::Rng;

use crate::generate::{FUTURE, Gaps, Logic, formula, literal, model};
use crate::{case, seeded};

fn truth(model: &Model, question: &Question, is_open: bool) -> ModelAnswer {
    let options = &Options { everywhere: true, ..Options::default() };
    if is_open { check_module(model, question, options).unwrap() } else { check(model, question, options) }
}

/// Whether all that `claimed` knows is as in `truth`.
fn agrees(claimed: &ModelAnswer, truth: &ModelAnswer) -> bool {
    let is_within = |claim: Truth, truth: Truth| claim == Truth::Unknown || claim == truth;
    claimed.initial.iter().zip(&truth.initial).all(|(claim, truth)| is_within(claim.1, truth.1))
}

/// Says whether the certificate was also tried on a model of which its answer is false.
fn certify(rng: &mut Rng, logic: Logic, is_open: bool) -> bool {
    let size = rng.u32(1..7);
    let random_model = |rng: &mut Rng| {
        let mut model = model(rng, size, 3, Gaps::None);
        model.add_environment((0..size).filter(|state| state % 2 == 0));
        model
    };
    let (model, mut question) =
        (random_model(rng), Question::from(formula(rng, logic, if is_open { 2 } else { 3 })));
    if question.is_ctlstar() && !is_open {
        question
            .fairness
            .extend((0..rng.u8(..3)).map(|_| Fairness { request: literal(rng), grant: literal(rng) }));
    }
    let context = case(&model, &question.formula);
    let options = Options { everywhere: rng.u8(..4) == 0, ..Options::default() };
    let (answer, tables) = check_with_tables(&model, &question, is_open, &options);
    assert!(agrees(&answer, &truth(&model, &question, is_open)), "{context}");
    assert!(is_open || answer.verdict != Verdict::Unknown(Reason::Incomplete), "{context}");
    let mut text = Vec::new();
    absint_certify::model_certificate(&model, &question, is_open, &answer, &tables).write(&mut text).unwrap();
    let certificate = Certificate::parse(std::str::from_utf8(&text).unwrap()).unwrap();
    let checked = |model: &Model| check_model(model, &certificate, &Limits::default(), None).map(drop);
    assert_eq!(checked(&model), Ok(()), "{context}");
    let mut others = (0..4).map(|_| random_model(rng));
    let Some(other) = others.find(|other| !agrees(&answer, &truth(other, &question, is_open))) else {
        return false;
    };
    assert!(matches!(checked(&other), Err(Error::Rejected(_))), "{context}\nis accepted for\n{other}");
    true
}

#[test]
fn every_logic_has_certificates() {
    for logic in FUTURE.into_iter().chain([Logic::Past, Logic::TwoWayMu]) {
        assert!(seeded(150, |rng| certify(rng, logic, false)) > 20);
    }
}

#[test]
fn modules_have_certificates() {
    for logic in [Logic::Ctl, Logic::CtlStar] {
        assert!(seeded(80, |rng| certify(rng, logic, true)) > 20);
    }
}
