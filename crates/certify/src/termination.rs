//! A script of reductions, written out for the loops that need one.

use absint_answer::{Acceptance, Link, LinkId, Reduction};
use absint_certificate::{self as written, Termination};
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::notation::Notation;
use crate::path::acceptance;

/// Why no fair run stays for ever at the nodes that are `inhabited`. A link needs no relation, and
/// no reduction, if no cycle through it is fair or has such a node.
pub(crate) fn termination(
    links: &[Link],
    reductions: &[Reduction],
    inhabited: impl Fn(usize) -> bool,
    notation: &mut Notation,
) -> Termination {
    let graph: DiGraph<(), (), usize> = DiGraph::from_edges(links.iter().map(|link| (link.from, link.to)));
    let (components, mut component_of) = (petgraph::algo::kosaraju_scc(&graph), vec![0; graph.node_count()]);
    for (index, members) in components.iter().enumerate() {
        members.iter().for_each(|member| component_of[member.index()] = index);
    }
    let is_inside = |link: &&Link| component_of[link.from] == component_of[link.to];
    let mut cycles: Vec<Option<Acceptance>> = vec![None; components.len()];
    for link in links.iter().filter(is_inside).filter(|link| inhabited(link.from) && inhabited(link.to)) {
        let (all, acceptance) = (&mut cycles[component_of[link.from]], &link.step.acceptance);
        *all = Some(all.as_ref().unwrap_or(acceptance).then(acceptance));
    }
    let needs_script =
        |node: usize| cycles[component_of[node]].as_ref().is_some_and(|all| all.postponed.is_empty());

    let (mut script, mut blanks) =
        (Termination { links: Vec::new(), reductions: Vec::new() }, FxHashSet::default());
    for link in links {
        if is_inside(&link) && needs_script(link.from) {
            script.links.push(written_link(link, Some(notation)));
        } else if inhabited(link.from)
            && inhabited(link.to)
            && blanks.insert((link.from, link.to, &link.step.acceptance))
        {
            script.links.push(written_link(link, None));
        }
    }
    // The node that each link leaves, and that each vertex is a copy of.
    let (mut of_link, mut of_vertex) = (FxHashMap::<LinkId, usize>::default(), FxHashMap::default());
    for link in links.iter().chain(reductions.iter().flat_map(Reduction::added)) {
        of_link.insert(link.id, link.step.from);
        of_vertex.extend([(link.from, link.step.from), (link.to, link.step.to)]);
    }
    for reduction in reductions {
        let node = match reduction {
            Reduction::Prune if matches!(script.reductions.last(), Some(written::Reduction::Prune)) => {
                continue;
            }
            Reduction::Prune => None,
            Reduction::Replace { removed, .. } | Reduction::Rank { removed, .. } => {
                removed.first().and_then(|id| of_link.get(id))
            }
            Reduction::Anticipate { vertices, .. } => vertices.keys().next().and_then(|id| of_link.get(id)),
            Reduction::Bypass { vertex, .. } => of_vertex.get(vertex),
            Reduction::Split { parts, .. } => parts.keys().next().and_then(|vertex| of_vertex.get(vertex)),
        };
        if node.is_none_or(|&node| needs_script(node)) {
            script.reductions.push(written_reduction(reduction, notation));
        }
    }
    script
}

fn written_reduction(reduction: &Reduction, notation: &mut Notation) -> written::Reduction {
    let added = reduction.added().iter().map(|link| written_link(link, Some(notation))).collect();
    let ids = |links: &[LinkId]| links.iter().map(|id| id.0).collect();
    match reduction {
        Reduction::Prune => written::Reduction::Prune,
        Reduction::Replace { removed, .. } => written::Reduction::Replace { removed: ids(removed), added },
        &Reduction::Bypass { vertex, .. } => written::Reduction::Bypass { vertex, added },
        Reduction::Rank { functions, modulus, removed } => written::Reduction::Rank {
            functions: functions
                .iter()
                .map(|(&vertex, function)| (vertex, notation.linear(function)))
                .collect(),
            modulus: modulus.clone().map(|modulus| notation.linear(&modulus.into())),
            removed: ids(removed),
        },
        Reduction::Split { parts, .. } => {
            let parts = parts.iter().flat_map(|(&of, parts)| parts.iter().map(move |part| (of, part)));
            let parts = parts.map(|(of, part)| written::Part {
                of,
                vertex: part.vertex,
                stores: notation.set(&part.stores),
            });
            written::Reduction::Split { parts: parts.collect(), added }
        }
        Reduction::Anticipate { vertices, .. } => written::Reduction::Anticipate {
            vertices: vertices.iter().map(|(id, &vertex)| (id.0, vertex)).collect(),
            added,
        },
    }
}

/// Without a `notation`, the link is written with no relation.
fn written_link(link: &Link, notation: Option<&mut Notation>) -> written::Link {
    let (nodes, vertices) = ([link.step.from, link.step.to], [link.from, link.to]);
    written::Link {
        id: link.id.0,
        nodes,
        vertices: (vertices != nodes).then_some(vertices),
        relation: notation.map(|notation| notation.relation(&link.step.transition)),
        marks: acceptance(&link.step.acceptance),
    }
}
