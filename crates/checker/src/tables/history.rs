//! History variables: the nodes are divided by what each past formula said of the previous state.

use std::borrow::Cow;

use absint_budget as budget;
use absint_kripke::{Modality, Relation};
use absint_logic::{Id, Numbering};
use fixedbitset::FixedBitSet;
use itertools::{Itertools, iproduct};

use super::automata::Automata;
use super::graph::Graph;
use crate::error::{Error, ensure};
use crate::unfolding::{Laws, Memory};

const MODALITIES: [Modality; 2] = [Modality::Must, Modality::May];

/// At these nodes, what `past` recalls is true if the rest of the path satisfies `next`.
struct Way<'a> {
    modality: Modality,
    past: Id,
    nodes: FixedBitSet,
    next: &'a [Id],
}

/// The graph that also remembers the `primal` formulas and their negations. Its nodes are numbered as
/// a search by breadth meets them: must edges before may edges, each in the order of the old nodes.
pub(super) fn remembering<'a>(
    graph: &Graph<'a>,
    automata: &Automata,
    primal: &[Id],
) -> Result<Graph<'a>, Error> {
    let laws = Laws(graph.meaning.closure);
    ensure(!primal.is_empty() && primal.iter().all(|&id| id.is_primal() && laws.0[id].is_past()), || {
        "a layer remembers past formulas".to_owned()
    })?;
    let past = primal.iter().flat_map(|&id| [id, !id]).collect_vec();
    // Nothing was true before the first state, so the weak operators hold there.
    let at_start: Memory =
        past.iter().map(|&id| (id, vec![Vec::new(); usize::from(!id.is_primal())])).collect();
    let (mut added, mut combined, mut numbers) =
        (Numbering::default(), Numbering::default(), Numbering::default());
    let start = added.number([at_start.clone(), at_start]);
    let initial = graph.initial.iter().map(|&node| numbers.number((node, start)) as u32).collect();
    let (mut memories, mut ways) = (Vec::<[Memory; 2]>::new(), Vec::<Vec<Way>>::new());
    let (mut nodes, mut edges) = (Vec::new(), [Vec::new(), Vec::new()]);
    while let Some(&(old, new)) = numbers.values.get(nodes.len()) {
        let memory = combined.number((graph.memory(old), new));
        if memory == memories.len() {
            let mut both = graph.memories[graph.memory(old)].clone();
            both.iter_mut().zip(&added.values[new]).for_each(|(all, new)| all.extend(new.clone()));
            ways.push(Vec::new());
            for (modality, &past) in iproduct!(MODALITIES, &past) {
                let edges = automata.edges(&both[modality as usize], &[laws.recalled(past)])?.iter();
                ways[memory].extend(edges.map(|edge| Way {
                    modality,
                    past,
                    nodes: graph.where_all(&edge.now, modality),
                    next: &edge.next,
                }));
            }
            memories.push(both);
        }
        budget::spend(4 + ways[memory].len());
        let recollection = |modality: Modality, past: Id| {
            let open = ways[memory].iter().filter(|way| (way.modality, way.past) == (modality, past));
            (past, weakest(open.filter(|way| way.nodes[old as usize]).map(|way| way.next)))
        };
        let next = added
            .number(MODALITIES.map(|modality| past.iter().map(|&id| recollection(modality, id)).collect()));
        for (modality, edges) in MODALITIES.into_iter().zip(&mut edges) {
            let successors = graph.edges(modality).of(old).iter();
            edges.extend(successors.map(|&to| (nodes.len() as u32, numbers.number((to, next)) as u32)));
        }
        nodes.push((graph.state(old), memory as u32));
    }
    let edges = edges.map(|pairs| Cow::Owned(Relation::new(nodes.len(), pairs.iter().copied())));
    let mut refined = Graph::new(graph.meaning, edges, initial);
    (refined.nodes, refined.memories) = (nodes, memories);
    Ok(refined)
}

/// In order, the lists that have no other within them.
fn weakest<'a>(lists: impl Iterator<Item = &'a [Id]>) -> Vec<Vec<Id>> {
    let lists = lists.sorted().dedup().collect_vec();
    let is_needless =
        |list: &[Id]| lists.iter().any(|&other| other != list && other.iter().all(|id| list.contains(id)));
    lists.iter().filter(|list| !is_needless(list)).map(|list| list.to_vec()).collect()
}
