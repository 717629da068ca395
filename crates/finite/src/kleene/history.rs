//! Past operators: states are split by the values of their history variables. Each is kept twice: by
//! what must be true at the states of the history, and by what may be.

use std::borrow::Cow;
use std::collections::BTreeSet;

use absint_answer::TableLayer;
use absint_budget as budget;
use absint_kripke::{Modality, Relation, State, set_where};
use absint_logic::{Clause, History, Id, Numbering, Obligations, Tableau, add_alternative, first_history};
use fixedbitset::FixedBitSet;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::limits::{MAX_NODES, require_at_most};

const MODALITIES: [Modality; 2] = [Modality::Must, Modality::May];

/// A model, or its product with the histories of a formula. Its nodes have the model's paths.
pub(super) struct Graph<'a> {
    /// Indexed by [`Modality`].
    edges: [Cow<'a, Relation>; 2],
    pub initial: Vec<u32>,
    /// What must and what may be remembered, in each of the ways that occur.
    pub histories: Vec<[History; 2]>,
    /// The state and the history of each node. It is empty if the nodes are the states.
    nodes: Vec<(State, u32)>,
}

impl<'a> Graph<'a> {
    pub fn of(edges: [&'a Relation; 2], initial: &[State]) -> Graph<'a> {
        Graph {
            edges: edges.map(Cow::Borrowed),
            initial: initial.to_vec(),
            histories: vec![Default::default()],
            nodes: Vec::new(),
        }
    }

    pub fn size(&self) -> usize {
        self.edges[0].size()
    }

    pub fn edges(&self, modality: Modality) -> &Relation {
        &self.edges[modality as usize]
    }

    pub fn state(&self, node: u32) -> State {
        self.nodes.get(node as usize).map_or(node, |entry| entry.0)
    }

    pub fn history(&self, node: u32) -> usize {
        self.nodes.get(node as usize).map_or(0, |entry| entry.1 as usize)
    }

    /// The nodes of some `states`.
    pub fn lifted(&self, states: FixedBitSet) -> FixedBitSet {
        if self.nodes.len() != self.size() {
            return states;
        }
        set_where(self.size(), |node| states[self.state(node) as usize])
    }
}

impl Checker<'_> {
    /// Refines the graph for all past operators, those inside quantifiers before those around them.
    pub(super) fn remember_the_past(&mut self) {
        let closure = self.closure;
        let past_below =
            |id: Id| closure.below(id, |_| false).into_iter().filter(|&id| closure[id].is_past());
        let mut forgotten: BTreeSet<Id> = past_below(self.structure.root).map(Id::primal).collect();
        while !forgotten.is_empty() {
            let is_ready = |&past: &Id| {
                let leaves = closure.below(past, |id| closure.is_state(id)).into_iter();
                leaves
                    .filter(|&id| closure.is_state(id))
                    .flat_map(past_below)
                    .all(|id| !forgotten.contains(&id.primal()))
            };
            let ready = forgotten.iter().copied().filter(is_ready).collect_vec();
            forgotten.retain(|past| !ready.contains(past));
            self.graph = self.remembering(&ready);
            if let Some(tables) = &mut self.tables {
                tables.layers.push(TableLayer { remembers: ready, claims: Vec::new() });
            }
            self.bounds.clear();
            self.products.clear();
        }
    }

    /// The graph, refined to remember each of the formulas `past`, and its negation.
    fn remembering(&mut self, past: &[Id]) -> Graph<'static> {
        let (at_start, past) = (first_history(past), &past.iter().flat_map(|&id| [id, !id]).collect_vec());
        // What is newly remembered, and that beside an old history.
        let mut recalled: Numbering<[History; 2]> = Numbering::default();
        let mut histories: Numbering<(usize, usize)> = Numbering::default();
        let start = recalled.number([at_start.clone(), at_start]);
        let mut numbering: Numbering<(u32, u32)> = Numbering::default();
        let initial =
            self.graph.initial.iter().map(|&node| numbering.number((node, start as u32)) as u32).collect();
        let (mut whole, mut unfoldings): (Vec<[History; 2]>, Vec<Unfolding>) = Default::default();
        let (mut nodes, mut edges) = (Vec::new(), [Vec::new(), Vec::new()]);
        while let Some(&(old, new)) = numbering.values.get(nodes.len()) {
            let history = histories.number((self.graph.history(old), new as usize));
            if history == whole.len() {
                let mut both = self.graph.histories[self.graph.history(old)].clone();
                both.iter_mut()
                    .zip(&recalled.values[new as usize])
                    .for_each(|(old, new)| old.extend(new.clone()));
                unfoldings.push(self.unfolding(past, &both));
                whole.push(both);
            }
            let next = unfoldings[history].next_memory(old, past, &mut recalled) as u32;
            for (modality, edges) in MODALITIES.into_iter().zip(&mut edges) {
                let successors = self.graph.edges(modality).of(old).iter();
                edges.extend(successors.map(|&to| (nodes.len() as u32, numbering.number((to, next)) as u32)));
            }
            nodes.push((self.graph.state(old), history as u32));
            budget::spend(4);
            require_at_most(edges[1].len(), MAX_NODES / 4);
        }
        let edges = edges.map(|pairs| Cow::Owned(Relation::new(nodes.len(), pairs.iter().copied())));
        Graph { edges, initial, histories: whole, nodes }
    }

    fn unfolding(&mut self, past: &[Id], history: &[History; 2]) -> Unfolding {
        let closure = self.closure;
        let mut ways = Vec::new();
        for (modality, &id) in iproduct!(MODALITIES, past) {
            let recalled = closure.recalled(id);
            let history = &history[modality as usize];
            for Clause { now, next, .. } in
                self.edges(&mut Tableau::new(closure, history), history, &[recalled].into())
            {
                ways.push(Way { modality, id, nodes: self.all_of(now, modality), next });
            }
        }
        Unfolding { ways, known: FxHashMap::default() }
    }
}

/// The ways in which the recalled formulas can be true, at the nodes that have one history.
struct Unfolding {
    ways: Vec<Way>,
    /// The next history, by which of the ways are open.
    known: FxHashMap<FixedBitSet, usize>,
}

struct Way {
    modality: Modality,
    id: Id,
    nodes: FixedBitSet,
    next: Obligations,
}

impl Unfolding {
    fn next_memory(&mut self, node: u32, past: &[Id], recalled: &mut Numbering<[History; 2]>) -> usize {
        let ways = &self.ways;
        let open = set_where(ways.len(), |way| ways[way as usize].nodes[node as usize]);
        *self.known.entry(open).or_insert_with_key(|open| {
            let history_value = |modality: Modality, id: Id| {
                let mut value = Vec::new();
                let ways =
                    open.ones().map(|way| &ways[way]).filter(|way| (way.modality, way.id) == (modality, id));
                ways.for_each(|way| add_alternative(&mut value, &way.next));
                value
            };
            recalled.number(
                MODALITIES.map(|modality| past.iter().map(|&id| (id, history_value(modality, id))).collect()),
            )
        })
    }
}
