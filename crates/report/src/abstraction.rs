//! The partial model of a program, for people.

use absint_arith::{Set, SmtLib};
use absint_kripke::{Modality, Model, State, Truth};
use absint_program::{Location, Program};
use itertools::Itertools;

use crate::drawing::{Arrow, Drawing, Node};

/// Initial states are bold, and may edges dashed. A state shows the propositions that are not
/// false there.
pub fn model_drawing(model: &Model) -> Drawing {
    let node = |state: State| {
        let shown = model.propositions().iter().enumerate().filter_map(|(index, name)| {
            match model.label(index).at(state) {
                Truth::True => Some(name.clone()),
                Truth::Unknown => Some(format!("? {name}")),
                Truth::False => None,
            }
        });
        let label = [model.state_name(state).to_owned()].into_iter().chain(shown).join("\n");
        Node { label, is_bold: model.initial().binary_search(&state).is_ok() }
    };
    let arrow = |(from, to): (State, State)| Arrow {
        from: from as usize,
        to: to as usize,
        label: String::new(),
        is_dashed: !model.edges(Modality::Must).contains(from, to),
    };
    Drawing {
        nodes: model.states().map(node).collect(),
        arrows: model.edges(Modality::May).pairs().map(arrow).collect(),
    }
}

/// The model, with what each state stands for: its location and its stores.
pub fn abstraction_json(program: &Program, model: &Model, states: &[(Location, Set)]) -> serde_json::Value {
    let state = |(state, (location, stores)): (State, &(Location, Set))| {
        let value =
            |index: usize| Some(model.label(index).at(state)).filter(|&truth| truth != Truth::Unknown);
        let labels: serde_json::Map<_, _> = (model.propositions().iter().enumerate())
            .map(|(index, name)| (name.clone(), value(index).map(|truth| truth == Truth::True).into()))
            .collect();
        let targets =
            |modality| model.edges(modality).of(state).iter().map(|&to| model.state_name(to)).collect_vec();
        serde_json::json!({
            "name": model.state_name(state),
            "initial": model.initial().binary_search(&state).is_ok(),
            "location": program.location_name(*location),
            "stores": SmtLib(program.variables()).set(stores),
            "labels": labels,
            "may": targets(Modality::May),
            "must": targets(Modality::Must),
        })
    };
    serde_json::json!({ "states": model.states().zip(states).map(state).collect_vec() })
}
