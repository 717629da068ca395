//! A certificate about a finite model, whose states are the graph.

use std::borrow::Cow;

use absint_answer::{Initial, ModelQuestion, Question};
use absint_certificate::{Answer, Certificate, Precondition, Proof, Verdict};
use absint_kripke::{Modality, Model, State, complement, set_where};
use absint_logic::{Atom, Id, Node};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Meaning};
use super::proof::check_tables;
use crate::error::{Error, ensure, no_location};
use crate::question::question;
use crate::validity::Judge;

/// The question whose answer `certificate` proves.
pub(crate) fn check_model(
    model: &Model,
    certificate: &Certificate,
    judge: &Judge,
) -> Result<Question, Error> {
    ensure(model.is_complete() && certificate.variables == model.propositions(), || {
        "the model is complete, and has the propositions that the certificate lists".to_owned()
    })?;
    let names: FxHashMap<&str, State> =
        model.states().map(|state| (model.state_name(state), state)).collect();
    let state = |name: &String| names.get(&name[..]).copied().ok_or_else(|| no_location(name));
    let question = question(&certificate.question, model.into(), |errors| {
        errors.iter().try_for_each(|name| state(name).map(drop))?;
        Ok(Question::avoiding(errors.iter().map(String::as_str)))
    })?;
    let mut environment = FixedBitSet::with_capacity(model.state_count());
    for name in &certificate.question.environment {
        environment.insert(state(name)? as usize);
    }
    let asked = &ModelQuestion::new(model, &question, Some(&environment).filter(|states| !states.is_clear()));

    let edges = || [Modality::Must, Modality::May].map(|modality| Cow::Borrowed(model.edges(modality)));
    let label_with = |initial: &[State], id: Id| {
        let states = match &asked.closure[id.primal()] {
            Node::Atom(Atom::Initial) => {
                set_where(model.state_count(), |state| initial.binary_search(&state).is_ok())
            }
            Node::Atom(atom) => asked.label(atom)?,
            _ => return None,
        };
        Some(if id.is_primal() { states } else { complement(states) })
    };
    let meaning = |label| Meaning {
        closure: &asked.closure,
        fairness: &asked.fairness,
        has_path: asked.has_path,
        always_has_path: asked.fairness.is_empty(),
        label,
    };
    let unnarrowed = |id| label_with(model.initial(), id);
    let is_assumed = Graph::new(meaning(&unnarrowed), edges(), Vec::new()).proved(asked.assumption);
    let initial = model.initial().iter().copied().filter(|&state| is_assumed[state as usize]).collect_vec();
    let label = |id| label_with(&initial, id);
    let mut graph = Graph::new(meaning(&label), edges(), initial.clone());
    match &certificate.proofs[..] {
        [] => {}
        [Proof::Tables(tables)] => graph = check_tables(graph, tables, judge)?,
        _ => return Err(Error::Malformed("a model has one proof, by tables".to_owned())),
    }

    let Answer { verdict, exact, .. } = certificate.answer;
    let proved = [asked.root, !asked.root].map(|id| graph.proved(id));
    let listed = |preconditions: &[Precondition]| {
        let mut sides = [(); 2].map(|()| FixedBitSet::with_capacity(model.state_count()));
        for Precondition { location, holds, fails } in preconditions {
            for (side, text) in sides.iter_mut().zip([holds, fails]) {
                match text.parse() {
                    Ok(true) => side.insert(state(location)? as usize),
                    Ok(false) => {}
                    Err(_) => return Err(Error::Malformed(format!("{text:?} is not a truth value"))),
                }
            }
        }
        Ok(sides)
    };
    let is_proved = |sides: &[FixedBitSet; 2], node: u32| {
        sides
            .iter()
            .zip(&proved)
            .all(|(side, proved)| !side[graph.state(node) as usize] || proved[node as usize])
    };
    let (at_first, everywhere) =
        (listed(&certificate.answer.initial)?, listed(&certificate.answer.everywhere)?);
    let are_proved = graph.initial.iter().all(|&node| is_proved(&at_first, node))
        && (0..graph.size() as u32).all(|node| is_proved(&everywhere, node));
    ensure(are_proved, || "the property holds and fails where the answer says".to_owned())?;
    let count = |side: usize| initial.iter().filter(|&&state| at_first[side][state as usize]).count();
    let follows = match (verdict, question.initial) {
        (Verdict::Unknown, _) => true,
        (Verdict::Holds, Initial::All) => count(0) == initial.len(),
        (Verdict::Holds, Initial::Some) => count(0) > 0,
        (Verdict::Fails, Initial::All) => count(1) > 0,
        (Verdict::Fails, Initial::Some) => count(1) == initial.len(),
    };
    ensure(follows, || "the verdict follows from the initial states".to_owned())?;
    ensure(!exact || count(0) + count(1) == initial.len(), || "every initial state is settled".to_owned())?;
    Ok(question)
}
