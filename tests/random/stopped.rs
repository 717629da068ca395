//! A search can be stopped at any step. Whatever it then prints has a certificate that is accepted.

use std::collections::HashSet;
use std::sync::Arc;

use absint::Query;
use absint::arith::budget::{Limits, attempt};
use absint::checker::{Error, check};
use absint::frontend::{Source, parse_t2};
use absint_budget::spent;
use itertools::Itertools;

use crate::generate::Generator;
use crate::{STEPS, seeds};

/// Stops `query` at each of its steps or, if it has more than `most`, at that many, evenly spread.
/// Gives the number of different certificates.
fn stop_everywhere(query: &Query, most: u64, description: &str) -> usize {
    let before = spent();
    _ = attempt(STEPS / 16, || query.clone().certified());
    let (steps, mut seen) = (spent() - before, HashSet::new());
    for step in (0..steps).step_by(steps.div_ceil(most).max(1) as usize) {
        let limits = Limits { last_step: Some(spent() + step), ..Limits::default() };
        let (_, certificate) = query.clone().limits(limits).certified();
        let mut text = Vec::new();
        certificate.write(&mut text).unwrap();
        if seen.insert(text) {
            let outcome = attempt(STEPS, || check(query.subject(), &certificate, &Limits::default(), None));
            if let Ok(Err(error @ (Error::Rejected(_) | Error::Malformed(_)))) = outcome {
                panic!("stopped after {step} steps: {error}\n{description}");
            }
        }
    }
    seen.len()
}

#[test]
fn one_question_stopped_at_every_step() {
    let text =
        "START: s; FROM: s; x := nondet(); TO: l; FROM: l; assume(x > 0); x := x - 1; TO: l; FROM: l; TO: e;";
    let program = parse_t2(&Source::new("program", text)).unwrap();
    let query = Query::module(program, "E(x > 0 U at(e))", &["l"]).unwrap();
    assert!(stop_everywhere(&query, u64::MAX, text) > 2);
}

#[test]
fn random_questions_stopped_anywhere() {
    let mut certificates = 0;
    for seed in seeds(0..24) {
        let rng = fastrand::Rng::with_seed(seed);
        let mut generator = Generator { rng, nonlinear: false, past: seed % 4 == 1 };
        let (formula, blocks) = (generator.formula(2), generator.blocks());
        let blocks = blocks
            .iter()
            .map(|(from, commands, to)| format!("FROM: {from}; {} TO: {to};", commands.join(" ")));
        let text = format!("START: 0;\n{}", blocks.format("\n"));
        let program = Arc::new(parse_t2(&Source::new("program", &text)).unwrap());
        let query = match seed % 4 {
            2 => Query::module(program, &formula, &["1"]),
            3 => Query::ctlstar(program, &formula).map(|query| query.all_locations(true)),
            _ => Query::ctlstar(program, &formula),
        };
        let description = format!("seed {seed}: {formula}\n{text}");
        certificates += query.map_or(0, |query| stop_everywhere(&query, 40, &description));
    }
    assert!(certificates > 48, "{certificates}");
}
