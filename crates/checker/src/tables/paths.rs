//! `E path` on a finite graph: the product with the automaton has an accepted run, or has none.

use absint_budget as budget;
use absint_kripke::{Modality, Relation, set_where};
use absint_logic::{Id, Node, Numbering};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::automata::Automata;
use super::cycles::{Arc, accepted_cycles};
use super::graph::Graph;
use crate::error::{Error, ensure};
use crate::unfolding::Laws;

/// All that decides which nodes of a graph have an accepted run.
#[derive(PartialEq)]
pub(super) struct Product {
    /// Which of the graph's edges it follows.
    modality: Modality,
    /// For each state of the automaton.
    transitions: Vec<Vec<Transition>>,
    /// The nodes that request each Streett pair, and those that grant it.
    pairs: Vec<[FixedBitSet; 2]>,
}

#[derive(PartialEq)]
struct Transition {
    nodes: FixedBitSet,
    /// Missing if nothing more is asked, and some path goes on.
    to: Option<usize>,
    postponed: Vec<Id>,
}

impl Product {
    /// With `Must` each accepted run is a real path that satisfies `path`, and with `May` each such
    /// path is an accepted run.
    pub fn new(
        graph: &Graph,
        automata: &Automata,
        path: Id,
        start: Vec<Id>,
        modality: Modality,
    ) -> Result<Product, Error> {
        let mut pairs = graph.meaning.fairness.to_vec();
        pairs.extend(
            recurring_goals(Laws(graph.meaning.closure), path, &start)?
                .into_iter()
                .map(|goal| (Id::TRUE, goal)),
        );
        let may_stop = graph.meaning.always_has_path && pairs.is_empty();
        let having = (0..graph.memories.len())
            .map(|memory| set_where(graph.size(), |node| graph.memory(node) == memory));
        let having = having.collect_vec();
        let (mut states, mut transitions) = (Numbering::default(), Vec::new());
        states.number(start);
        while let Some(state) = states.values.get(transitions.len()).cloned() {
            let mut leaving = Vec::new();
            for (memory, having) in graph.memories.iter().zip(&having) {
                for edge in automata.edges(&memory[modality as usize], &state)? {
                    budget::spend(1 + graph.size() / 256);
                    let nodes = having & &graph.where_all(&edge.now, modality);
                    if !nodes.is_clear() {
                        let to =
                            (!may_stop || !edge.next.is_empty()).then(|| states.number(edge.next.clone()));
                        leaving.push(Transition { nodes, to, postponed: edge.postponed.clone() });
                    }
                }
            }
            transitions.push(leaving);
        }
        if u32::try_from(transitions.len() * graph.size()).is_err() {
            return Err(Error::Undecided("a claim whose product has more than 2^32 nodes".to_owned()));
        }
        let pair =
            |&(request, grant): &(Id, Id)| [graph.bound(request, !modality), graph.bound(grant, modality)];
        let has_one_kind =
            graph.edges(Modality::Must).pair_count() == graph.edges(Modality::May).pair_count();
        let modality = if has_one_kind { Modality::Must } else { modality };
        Ok(Product { modality, transitions, pairs: pairs.iter().map(pair).collect() })
    }

    /// The nodes with an accepted run from the first state of the automaton.
    pub fn accepting(&self, graph: &Graph) -> FixedBitSet {
        let (size, edges) = (graph.size(), graph.edges(self.modality));
        let vertex = |state: usize, node: usize| (state * size + node) as u32;
        let all = self
            .transitions
            .iter()
            .enumerate()
            .flat_map(|(state, leaving)| itertools::iproduct!([state], leaving));
        let (all, mut arcs, mut winning) = (all.collect_vec(), Vec::new(), Vec::new());
        for (mark, &(state, transition)) in (0..).zip(&all) {
            for node in transition.nodes.ones() {
                budget::spend(1);
                let from = vertex(state, node);
                match transition.to {
                    Some(to) => arcs.extend(edges.of(node as u32).iter().map(|&next| Arc {
                        from,
                        to: vertex(to, next as usize),
                        mark,
                    })),
                    None => winning.push(from),
                }
            }
        }
        let vertices = self.transitions.len() * size;
        let backward = Relation::new(vertices, arcs.iter().map(|arc| (arc.to, arc.from)));
        // What wins already need not be searched, nor what can only put off an until that its state does.
        let has_won = backward.reachable(winning.iter().copied());
        let puts_off = |marks: &[u32]| {
            let mut lists = marks.iter().map(|&mark| &all[mark as usize].1.postponed);
            lists.next().into_iter().flatten().any(|until| lists.clone().all(|list| list.contains(until)))
        };
        let staying = (0..).zip(&all).filter_map(|(mark, &(from, transition))| {
            Some(Arc { from: from as u32, to: transition.to? as u32, mark })
        });
        let mut can_recur = vec![false; all.len()];
        accepted_cycles(self.transitions.len(), staying.collect(), |component| {
            let marks = component.iter().map(|arc| arc.mark).collect_vec();
            marks.iter().for_each(|&mark| can_recur[mark as usize] = true);
            if puts_off(&marks) {
                marks.iter().for_each(|&mark| can_recur[mark as usize] = false);
            }
        });
        arcs.retain(|arc| can_recur[arc.mark as usize] && !has_won[arc.from as usize]);
        winning.extend(accepted_cycles(vertices, arcs, |component| {
            budget::spend(component.len() / 4);
            if puts_off(&component.iter().map(|arc| arc.mark).dedup().collect_vec()) {
                component.clear();
            }
            for [request, grant] in &self.pairs {
                if !component.iter().any(|arc| grant[arc.from as usize % size]) {
                    component.retain(|arc| !request[arc.from as usize % size]);
                }
            }
        }));
        let has_won = backward.reachable(winning);
        set_where(size, |node| has_won[node as usize])
    }
}

/// The state formulas `p` such that `path` is the conjunction of `start` and of each `GF p`.
pub(crate) fn recurring_goals(laws: Laws, path: Id, start: &[Id]) -> Result<Vec<Id>, Error> {
    if start == [path] {
        return Ok(Vec::new());
    }
    let (closure, conjuncts) = (laws.0, laws.conjuncts(path));
    let goal = |&id: &Id| match closure[id] {
        Node::Release(Id::FALSE, always) => match closure[always] {
            Node::Until(Id::TRUE, goal) => Some(goal).filter(|&goal| closure.is_state(goal)),
            _ => None,
        },
        _ => None,
    };
    let goals: Option<Vec<Id>> = conjuncts.iter().filter(|id| !start.contains(id)).map(goal).collect();
    ensure(goals.is_some() && start.iter().all(|id| conjuncts.contains(id)), || {
        "the automaton begins with the path formula".to_owned()
    })?;
    Ok(goals.unwrap_or_default())
}
