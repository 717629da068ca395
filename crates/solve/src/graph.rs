//! Graphs of links, and their cycles.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use absint_answer::{Link, LinkId, Step};
use absint_arith::{Linear, Set};
use absint_program::VarSet;
use itertools::Itertools;
use petgraph::graph::{DiGraph, NodeIndex};

/// Stores at some of the vertices of a graph.
pub(crate) type Stores = BTreeMap<usize, Set>;

/// Hands out numbers for new links and vertices.
pub(crate) struct Names {
    links: Cell<usize>,
    vertices: Cell<usize>,
}

impl Names {
    pub fn above(nodes: usize) -> Names {
        Names { links: Cell::new(0), vertices: Cell::new(nodes) }
    }

    pub fn link(&self, from: usize, to: usize, step: Arc<Step>) -> Link {
        Link { id: LinkId(self.links.replace(self.links.get() + 1)), from, to, step }
    }

    pub fn vertex(&self) -> usize {
        self.vertices.replace(self.vertices.get() + 1)
    }
}

/// The vertices that a link enters, with their live variables.
pub(crate) fn vertices(links: &[Link]) -> BTreeMap<usize, &VarSet> {
    links.iter().map(|link| (link.to, &*link.step.outputs)).collect()
}

/// The test whether all the variables of an expression are live at every vertex, so that it has a value there.
pub(crate) fn live_throughout(links: &[Link]) -> impl Fn(&Linear) -> bool {
    let live = vertices(links);
    move |expr| live.values().all(|live| expr.vars().all(|var| live.contains(var)))
}

/// The links that leave the vertices of one strongly connected component.
#[derive(Default)]
pub(crate) struct Component {
    pub inside: Vec<Link>,
    pub leaving: Vec<Link>,
}

/// The components of the graph, each before those that lead to it.
pub(crate) fn components(links: &[Link]) -> Vec<Component> {
    let vertices: Vec<usize> =
        links.iter().flat_map(|link| [link.from, link.to]).sorted_unstable().dedup().collect();
    let node = |vertex: usize| NodeIndex::new(vertices.partition_point(|&other| other < vertex));
    let graph: DiGraph<(), ()> =
        DiGraph::from_edges(links.iter().map(|link| (node(link.from), node(link.to))));
    let groups = petgraph::algo::kosaraju_scc(&graph);
    let mut group_of = vec![0; vertices.len()];
    for (index, group) in groups.iter().enumerate() {
        group.iter().for_each(|member| group_of[member.index()] = index);
    }
    let mut components: Vec<Component> = groups.iter().map(|_| Component::default()).collect();
    for link in links {
        let [from, to] = [link.from, link.to].map(|vertex| group_of[node(vertex).index()]);
        if from == to { &mut components[from].inside } else { &mut components[from].leaving }
            .push(link.clone());
    }
    components
}

/// The largest strongly connected subgraphs in which a run through every link is fair.
pub(crate) fn fair_components(links: &[Link]) -> Vec<Vec<Link>> {
    let mut fair = Vec::new();
    for Component { inside: mut links, .. } in components(links) {
        let Some(acceptance) = links
            .iter()
            .map(|link| link.step.acceptance.clone())
            .reduce(|all, acceptance| all.then(&acceptance))
        else {
            continue;
        };
        if acceptance.is_fair() {
            fair.push(links);
        } else if acceptance.postponed.is_empty() {
            let never_granted: &BTreeSet<usize> = &acceptance.requests;
            links.retain(|link| link.step.acceptance.requests.is_disjoint(never_granted));
            fair.extend(fair_components(&links));
        }
    }
    fair
}
