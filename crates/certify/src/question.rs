//! The question and the verdict, as a certificate states them.

use absint_answer::{Initial, Kind, Question, Verdict};
use absint_certificate::{self as written, Property};
use absint_logic::{Atom, Formula};

/// `names` spell the variables or the propositions.
pub(crate) fn question(question: &Question, names: &[String], environment: Vec<String>) -> written::Question {
    let pairs = question
        .fairness
        .iter()
        .map(|pair| format!("({}, {})", pair.request.text(names), pair.grant.text(names)));
    written::Question {
        property: match question.kind {
            Kind::Temporal if question.is_ctlstar() && environment.is_empty() => {
                Property::Ctlstar(question.formula.text(names))
            }
            Kind::Temporal => Property::Mu(question.formula.text(names)),
            Kind::Termination => Property::Termination,
            Kind::Safety => Property::Safety(named_locations(&question.formula)),
        },
        fairness: pairs.collect(),
        assumptions: question.assumptions.iter().map(|assumption| assumption.text(names)).collect(),
        environment,
        in_some_initial_state: question.initial == Initial::Some,
    }
}

pub(crate) fn verdict(verdict: Verdict) -> written::Verdict {
    match verdict {
        Verdict::Holds => written::Verdict::Holds,
        Verdict::Fails => written::Verdict::Fails,
        Verdict::Unknown(_) => written::Verdict::Unknown,
    }
}

fn named_locations(formula: &Formula) -> Vec<String> {
    match formula {
        Formula::Atom(Atom::At(name)) => vec![name.clone()],
        _ => formula.operands().iter().flat_map(named_locations).collect(),
    }
}
