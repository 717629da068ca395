//! The checking abstractions from sets of traces to sets of states (Cousot and Cousot, "Temporal
//! abstract interpretation", 2000). A model checker that keeps only sets of states applies one of
//! them after each operator.

use std::collections::BTreeSet;

use absint_answer::Trace;
use absint_kripke::{Modality, Model, State, set_where};
use absint_logic::Quantifier;
use fixedbitset::FixedBitSet;

/// A Galois connection between the sets of a model's traces and the sets of its states.
///
/// - Universal: `α(φ)` has the states all of whose traces are in `φ`, and `α(φ) ⊇ S ⇔ φ ⊇ γ(S)`.
/// - Existential: `α(φ)` has the states with a trace in `φ`, and `α(φ) ⊆ S ⇔ φ ⊆ γ(S)`.
///
/// On the model's own traces the two `γ` agree. The laws hold for any set of traces that is taken
/// as the model's. Here that is its lassos up to a length, so that sets of them are finite.
pub struct CheckingAbstraction {
    quantifier: Quantifier,
    state_count: usize,
    traces: BTreeSet<Trace>,
}

impl CheckingAbstraction {
    /// The abstraction for the lassos of may edges with at most `length` states in stem and cycle
    /// together. Their number grows exponentially with `length`.
    pub fn new(quantifier: Quantifier, model: &Model, length: usize) -> CheckingAbstraction {
        let edges = model.edges(Modality::May);
        let mut paths: Vec<Vec<State>> = model.states().map(|state| vec![state]).collect();
        let mut traces = BTreeSet::new();
        while let Some(path) = paths.pop() {
            let last = path[path.len() - 1];
            for start in
                (0..path.len()).filter(|&start| path.len() <= length && edges.contains(last, path[start]))
            {
                traces.insert(Trace { stem: path[..start].to_vec(), cycle: path[start..].to_vec() });
            }
            if path.len() < length {
                paths.extend(edges.of(last).iter().map(|&next| [&path[..], &[next]].concat()));
            }
        }
        CheckingAbstraction { quantifier, state_count: model.state_count(), traces }
    }

    /// The model's traces. The present is the first state of each.
    pub fn traces(&self) -> &BTreeSet<Trace> {
        &self.traces
    }

    /// `α`.
    pub fn abstraction(&self, property: &BTreeSet<Trace>) -> FixedBitSet {
        set_where(self.state_count, |state| {
            let mut traces = self.traces.iter().filter(|trace| trace.present() == Some(state));
            match self.quantifier {
                Quantifier::All => traces.all(|trace| property.contains(trace)),
                Quantifier::Some => traces.any(|trace| property.contains(trace)),
            }
        })
    }

    /// `γ`: the traces that are now in one of `states`.
    pub fn concretisation(&self, states: &FixedBitSet) -> BTreeSet<Trace> {
        let is_inside = |trace: &&Trace| trace.present().is_some_and(|state| states[state as usize]);
        self.traces.iter().filter(is_inside).cloned().collect()
    }
}
