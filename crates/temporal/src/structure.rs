//! A layer of places with its moves: what path quantifiers range over.

use std::sync::Arc;

use absint_answer::{Acceptance, Layer, Place, Region};
use absint_arith::{Cube, Set};
use absint_kripke::Relation;
use absint_logic::History;
use absint_program::{Location, Transition, VarSet};
use absint_solve::{Move, forward_invariant};
use absint_system::Effort;
use itertools::Itertools;

use crate::model::{Edge, Model, place_of};

pub(crate) struct Structure {
    pub layer: Layer,
    /// For each place, the edges that can be taken within its invariant.
    pub leaving: Vec<Vec<Edge>>,
    /// Whether each value is equivalent to what it recalls, and not only implies it.
    pub remembers_exactly: bool,
}

impl Structure {
    /// The first layer, which remembers nothing.
    pub fn of(model: &Model, effort: Effort) -> Structure {
        let both = |location: Location| {
            [false, true].map(|halted| Place { location, halted, history: History::new() })
        };
        let places: Vec<Place> = model.program.locations().flat_map(both).collect();
        let entries = model.initial.at.iter().map(|(location, _)| place_of(*location, false)).collect_vec();
        // The model has no edges from the set-up, or from where no path leads. The invariant must
        // exclude those places even if no analysis gets to strengthen it.
        let ends = model.edges.iter().map(|edge| (edge.from as u32, edge.to as u32));
        let is_reached =
            Relation::new(places.len(), ends).reachable(entries.iter().map(|&place| place as u32));
        let layer = Layer {
            parents: (0..places.len()).collect(),
            switches: Vec::new(),
            entries,
            invariant: (0..places.len()).map(|place| Set::truth(is_reached[place])).collect(),
            places,
        };
        Structure::new(model, layer, &model.edges, effort)
    }

    /// Strengthens the invariant of `layer`, and keeps the edges that it allows.
    pub fn new(model: &Model, mut layer: Layer, edges: &[Edge], effort: Effort) -> Structure {
        let moves: Vec<Move> = edges
            .iter()
            .map(|edge| Move {
                from: edge.from,
                to: edge.to,
                transition: edge.transition.clone(),
                acceptance: Acceptance::default(),
                block: edge.block,
            })
            .collect();
        let live: Vec<Arc<VarSet>> =
            layer.places.iter().map(|place| model.live[place.location.index()].clone()).collect();
        layer.invariant =
            forward_invariant(&moves, &live, &initial_region(model, &layer), &layer.invariant, effort);
        let mut leaving = vec![Vec::new(); layer.places.len()];
        for edge in edges.iter().filter(|edge| !layer.invariant[edge.to].is_empty()) {
            let sources = layer.invariant[edge.from].cubes();
            if !edge.transition.is_exact() {
                // The invariant may leave an operand of a product so few values that it is linear.
                let parts = sources.iter().filter_map(|source| edge.transition.between(source, &Cube::all()));
                leaving[edge.from].extend(
                    parts.flat_map(Transition::into_cases).map(|transition| Edge { transition, ..*edge }),
                );
            } else if sources.iter().any(|source| source.meets(edge.transition.guard())) {
                leaving[edge.from].push(edge.clone());
            }
        }
        Structure { layer, leaving, remembers_exactly: true }
    }
}

/// The states of `layer` that may be initial.
pub(crate) fn initial_region(model: &Model, layer: &Layer) -> Region {
    let mut region = vec![Set::empty(); layer.places.len()];
    for (&place, (_, states)) in layer.entries.iter().zip(&model.initial.at) {
        region[place] = states.may.possible().clone();
    }
    region
}
