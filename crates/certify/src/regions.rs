//! A derivation about regions, written out without the bounds that its proof does not use.

use std::collections::BTreeSet;
use std::sync::Arc;

use absint_answer::{Derivation, Layer, Proof};
use absint_certificate::{self as written, Within};
use absint_logic::{History, Id, Node, World};
use absint_program::Program;

use crate::notation::Notation;
use crate::{game, path};

pub(crate) struct Writer<'a> {
    pub program: &'a Program,
    pub proof: &'a Proof,
}

impl Writer<'_> {
    pub fn layers(&self, derivation: &Derivation, notation: &mut Notation) -> Vec<written::Layer> {
        let (closure, needed) = (&derivation.closure, self.needed(derivation));
        // The engine follows no move, and so has no invariant, if the initial states alone give the answer.
        if derivation.claims.is_empty() && self.proof.everywhere.is_empty() {
            return Vec::new();
        }
        let pasts = closure.past_groups();
        let mut layers: Vec<written::Layer> = (derivation.layers.iter())
            .zip(std::iter::once(Vec::new()).chain(pasts))
            .map(|(layer, past)| written::Layer {
                remembers: past.iter().map(|id| id.0).collect(),
                places: (0..layer.places.len())
                    .map(|place| self.place(layer, &past, place, notation))
                    .collect(),
                claims: Vec::new(),
            })
            .collect();
        for claim in derivation
            .claims
            .iter()
            .filter(|claim| !matches!(closure[claim.formula], Node::Exists(World::Determinised, _)))
        {
            // A game rests on claims about its closed parts, and those are left out with it.
            if let Some(play) = claim.game.as_ref().filter(|_| needed.contains(&claim.formula)) {
                layers[claim.layer].claims.push(written::Claim::Game(game::claim(
                    claim.formula,
                    play,
                    closure,
                    notation,
                )));
            }
            let Some([lower, upper]) = &claim.truth_prophecies else { continue };
            let text = closure.formula(claim.formula).text(notation.names());
            let [needs_lower, needs_upper] = [claim.formula, !claim.formula].map(|id| needed.contains(&id));
            let sides = match Arc::ptr_eq(lower, upper) {
                true => vec![(lower, [needs_lower, needs_upper])],
                false => vec![(lower, [needs_lower, false]), (upper, [false, needs_upper])],
            };
            for (product, sides) in sides.into_iter().filter(|(_, sides)| sides.contains(&true)) {
                let written = path::claim(claim.formula, text.clone(), product, sides, notation);
                layers[claim.layer].claims.push(written::Claim::Path(written));
            }
        }
        layers
    }

    /// The formulas whose truth the answer rests on.
    fn needed(&self, derivation: &Derivation) -> BTreeSet<Id> {
        let Derivation { closure, root, .. } = derivation;
        let preconditions = self.proof.initial.iter().chain(&self.proof.everywhere);
        let sides = preconditions
            .flat_map(|precondition| [(*root, &precondition.holds), (!*root, &precondition.fails)]);
        let mut pending: Vec<Id> = sides.filter(|(_, set)| !set.is_empty()).map(|side| side.0).collect();
        pending.extend(closure.ids().filter(|&id| closure[id].is_past()));
        let has_path = closure.ids().find(|&id| closure[id] == Node::Exists(World::Program, Id::TRUE));
        let mut needed = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if needed.insert(id) {
                pending.extend(closure.parts(id));
                // Each player's rounds of a game build on the other's.
                pending.extend(
                    matches!(
                        closure[id],
                        Node::Least(_) | Node::Greatest(_) | Node::SomeBefore(_) | Node::AllBefore(_)
                    )
                    .then_some(!id),
                );
                match closure[id] {
                    Node::Exists(..) => pending.extend(has_path),
                    Node::ForAll(..) => pending.extend(has_path.map(|id| !id)),
                    _ => {}
                }
            }
        }
        needed
    }

    fn place(&self, layer: &Layer, past: &[Id], id: usize, notation: &mut Notation) -> written::Place {
        let (place, invariant) = (&layer.places[id], notation.set(&layer.invariant[id]));
        if past.is_empty() {
            let name = self.program.location_name(place.location).to_owned();
            let within = if place.halted { Within::Halted(name) } else { Within::Location(name) };
            return written::Place { id, within, invariant, switches: Vec::new() };
        }
        let history = |history: &History| {
            let of = |&past: &Id| {
                let [true_if, false_if] =
                    [past, !past].map(|id| history[&id].iter().map(path::ids).collect());
                written::Memory { true_if, false_if }
            };
            past.iter().map(of).collect()
        };
        let switches = layer.switches[id].iter();
        let switches = switches.map(|switch| written::Switch {
            when: notation.set(&switch.when),
            memory: history(&switch.history),
        });
        written::Place {
            id,
            within: Within::Place(layer.parents[id], history(&place.history)),
            invariant,
            switches: switches.collect(),
        }
    }
}
