//! The certificate of an answer about a finite model.

use absint_answer::{ModelAnswer, Question, Tables, Verdict};
use absint_certificate::{self as written, Certificate, FORMAT, Precondition, Proof, VERSION};
use absint_kripke::{Model, State, Truth};
use itertools::Itertools;

use crate::{question, tables};

/// If `is_open`, the model's environment chooses.
pub fn model_certificate(
    model: &Model,
    asked: &Question,
    is_open: bool,
    answer: &ModelAnswer,
    evidence: &Tables,
) -> Certificate {
    // In quotes, no proposition can be taken for an operator or for several words.
    let names = model.propositions().iter().map(|name| format!("\"{name}\"")).collect_vec();
    let name = |state: State| model.state_name(state).to_owned();
    let environment = model.environment().ones().filter(|_| is_open).map(|state| name(state as State));
    let precondition = |(state, value): (State, Truth)| Precondition {
        location: name(state),
        holds: (value == Truth::True).to_string(),
        fails: (value == Truth::False).to_string(),
    };
    let everywhere =
        answer.everywhere.iter().flat_map(|values| model.states().map(|state| (state, values.at(state))));
    Certificate {
        format: FORMAT.to_owned(),
        version: VERSION,
        variables: model.propositions().to_vec(),
        locations: Vec::new(),
        dialect: None,
        question: question::question(asked, &names, environment.collect()),
        answer: written::Answer {
            verdict: question::verdict(answer.verdict),
            exact: !matches!(answer.verdict, Verdict::Unknown(_))
                && answer.initial.iter().all(|entry| entry.1 != Truth::Unknown),
            initial: answer.initial.iter().copied().map(precondition).collect(),
            everywhere: everywhere.map(precondition).collect(),
            example: None,
        },
        focus: None,
        layers: Vec::new(),
        proofs: vec![Proof::Tables(tables::tables(evidence))],
        shared: Vec::new(),
    }
}
