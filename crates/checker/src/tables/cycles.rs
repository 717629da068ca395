//! The cycles of a finite graph that meet an acceptance condition, by strongly connected components
//! (Emerson and Lei, "Modalities for model checking", 1987).

use absint_budget as budget;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub from: u32,
    pub to: u32,
    /// What the condition needs to know of it.
    pub mark: u32,
}

/// A vertex of each strongly connected set of `arcs` on which a run that takes them all for ever is
/// accepted. Given the arcs of a component, `narrow` removes some that no accepted run within it takes
/// infinitely often, or none if a run of them all is accepted.
pub(crate) fn accepted_cycles(
    vertices: usize,
    arcs: Vec<Arc>,
    mut narrow: impl FnMut(&mut Vec<Arc>),
) -> Vec<u32> {
    let (mut pending, mut found) = (vec![arcs], Vec::new());
    let mut numbers: Vec<Option<NodeIndex>> = vec![None; vertices];
    while let Some(arcs) = pending.pop() {
        for mut component in components(arcs, &mut numbers) {
            let size = component.len();
            narrow(&mut component);
            if component.len() == size {
                found.push(component[0].from);
            } else if !component.is_empty() {
                pending.push(component);
            }
        }
    }
    found
}

/// The arcs within each component that has any. `numbers` is empty before and after.
fn components(arcs: Vec<Arc>, numbers: &mut [Option<NodeIndex>]) -> Vec<Vec<Arc>> {
    let mut graph = DiGraph::<u32, ()>::with_capacity(0, arcs.len());
    for arc in &arcs {
        budget::spend(1);
        let [from, to] =
            [arc.from, arc.to].map(|end| *numbers[end as usize].get_or_insert_with(|| graph.add_node(end)));
        graph.add_edge(from, to, ());
    }
    let (sets, mut inside) = (kosaraju_scc(&graph), Vec::new());
    for (index, members) in sets.iter().enumerate() {
        members.iter().for_each(|&member| numbers[graph[member] as usize] = Some(NodeIndex::new(index)));
    }
    inside.resize(sets.len(), Vec::new());
    for arc in arcs {
        if let Some(set) = numbers[arc.from as usize].filter(|&set| numbers[arc.to as usize] == Some(set)) {
            inside[set.index()].push(arc);
        }
    }
    graph.node_weights().for_each(|&vertex| numbers[vertex as usize] = None);
    inside.retain(|arcs| !arcs.is_empty());
    inside
}
