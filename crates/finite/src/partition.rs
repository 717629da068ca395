//! Partition refinement by signatures.
//!
//! When a class is split its largest part keeps its number, so a node changes its number at most
//! log n times (Hopcroft, 1971), and only the nodes before those that did are looked at again.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::Range;

use absint_budget as budget;
use absint_kripke::Relation;
use absint_logic::Numbering;
use itertools::Itertools;

/// The coarsest partition in which the members of a class have one label and one `signature`, which
/// reads only the classes of a node's `successors`. Classes are numbered in the order of their first members.
pub(crate) fn coarsest<L: Clone + Eq + Hash, S: Clone + Eq + Hash>(
    labels: impl Iterator<Item = L>,
    successors: &Relation,
    signature: impl Fn(usize, &[usize]) -> S,
) -> Vec<usize> {
    let labels = numbered(labels);
    let mut partition = Partition::whole(labels.len());
    while let Some(class) = partition.unsettled.pop() {
        let Class { members, changed } = &partition.classes[class];
        // One member whose successors have not changed stands for all such. It goes first.
        let looked_at = &partition.order[members.start..members.end.min(members.start + changed + 1)];
        let signatures = numbered(looked_at.iter().rev().map(|&node| {
            budget::spend(4 + successors.of(node as u32).len());
            (labels[node], signature(node, &partition.class_of))
        }));
        for node in partition.split(class, signatures) {
            successors.inverse().of(node as u32).iter().for_each(|&earlier| partition.mark(earlier as usize));
        }
    }
    numbered(partition.class_of.into_iter())
}

/// For each value, how many different ones come before its first occurrence.
pub(crate) fn numbered<T: Clone + Eq + Hash>(values: impl Iterator<Item = T>) -> Vec<usize> {
    let mut numbering = Numbering::default();
    values.inspect(|_| budget::spend(1)).map(|value| numbering.number(value)).collect()
}

struct Partition {
    /// The nodes, class by class, and where each is in that order.
    order: Vec<usize>,
    position: Vec<usize>,
    class_of: Vec<usize>,
    classes: Vec<Class>,
    /// The classes that have changed members.
    unsettled: Vec<usize>,
}

struct Class {
    members: Range<usize>,
    /// How many members may have a new signature. They come first.
    changed: usize,
}

impl Partition {
    fn whole(size: usize) -> Partition {
        Partition {
            order: (0..size).collect(),
            position: (0..size).collect(),
            class_of: vec![0; size],
            classes: vec![Class { members: 0..size, changed: size }],
            unsettled: (size > 0).then_some(0).into_iter().collect(),
        }
    }

    fn mark(&mut self, node: usize) {
        let class = &mut self.classes[self.class_of[node]];
        let (old, new) = (self.position[node], class.members.start + class.changed);
        if old < new || class.members.len() == 1 {
            return;
        }
        self.order.swap(old, new);
        (self.position[node], self.position[self.order[old]]) = (new, old);
        self.unsettled.extend((class.changed == 0).then_some(self.class_of[node]));
        class.changed += 1;
    }

    /// Divides `class` by the `signatures` of its first members, given backward. The others have
    /// the signature 0. Returns the nodes that have a new class.
    fn split(&mut self, class: usize, signatures: Vec<usize>) -> Vec<usize> {
        let members = self.classes[class].members.clone();
        let nodes = signatures.iter().rev().copied().zip(self.order[members.clone()].iter().copied());
        let sorted = nodes.sorted_by_key(|entry| Reverse(entry.0)).collect_vec();
        let (mut parts, mut end) = (Vec::new(), members.start);
        for alike in sorted.chunk_by(|a, b| a.0 == b.0) {
            parts.push(end..if alike[0].0 == 0 { members.end } else { end + alike.len() });
            for &(_, node) in alike {
                (self.order[end], self.position[node]) = (node, end);
                end += 1;
            }
        }
        let largest = parts.iter().position_max_by_key(|part| part.len()).unwrap_or_default();
        self.classes[class] = Class { members: parts.swap_remove(largest), changed: 0 };
        let mut moved = Vec::new();
        for members in parts {
            self.order[members.clone()].iter().for_each(|&node| self.class_of[node] = self.classes.len());
            moved.extend(&self.order[members.clone()]);
            self.classes.push(Class { members, changed: 0 });
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn bisimilar(labels: &[u8], edges: &Relation) -> Vec<usize> {
        coarsest(labels.iter(), edges, |node, classes| reached(edges, node, classes))
    }

    fn reached(edges: &Relation, node: usize, classes: &[usize]) -> BTreeSet<usize> {
        edges.of(node as u32).iter().map(|&next| classes[next as usize]).collect()
    }

    #[test]
    fn it_is_the_limit_of_refining_every_class_at_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let size = random.u32(1..14);
            let pairs =
                (0..random.u32(..2 * size)).map(|_| (random.u32(..size), random.u32(..size))).collect_vec();
            let (edges, labels) = (
                Relation::new(size as usize, pairs.iter().copied()),
                (0..size).map(|_| random.u8(..5) / 4).collect_vec(),
            );
            let expected = (0..size).fold(numbered(labels.iter()), |classes, _| {
                numbered((0..classes.len()).map(|node| (classes[node], reached(&edges, node, &classes))))
            });
            assert_eq!(bisimilar(&labels, &edges), expected, "{labels:?} {pairs:?}");
        }
    }

    #[test]
    fn a_chain_takes_few_steps_for_each_node() {
        let edges = Relation::new(10_000, (1..10_000).map(|node| (node - 1, node)));
        let classes = budget::attempt(50 * 10_000, || bisimilar(&[0; 10_000], &edges));
        assert_eq!(classes, Ok((0..10_000).collect()));
    }
}
