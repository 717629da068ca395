//! Weak topological orders (Bourdoncle, "Efficient chaotic iteration strategies with widenings", 1993).

use absint_budget as budget;

use crate::adjacency::Adjacency;

/// The reachable nodes of a graph, as nested loops. Every edge that does not go forward in the
/// order goes to the head of a loop that holds its source, so the heads cut every cycle.
#[derive(Clone, Debug)]
pub struct WeakTopologicalOrder {
    /// Each node, with the length of the loop that it heads, itself included; zero if it heads none.
    entries: Vec<(usize, usize)>,
}

/// A call of Bourdoncle's `visit`. They are kept on the heap, so a graph may be of any depth.
struct Visit {
    node: usize,
    edges_taken: usize,
    /// The least number of an open node that this one reaches.
    lowest: usize,
    /// Once the node is known to head a loop, and its body is being ordered: where that begins.
    body_start: Option<usize>,
}

const UNVISITED: usize = 0;
const PLACED: usize = usize::MAX;

impl WeakTopologicalOrder {
    /// Orders what the `roots` reach, trying edges in their given order.
    pub fn new(
        node_count: usize,
        edges: &[(usize, usize)],
        roots: impl IntoIterator<Item = usize>,
    ) -> WeakTopologicalOrder {
        WeakTopologicalOrder::along(
            &Adjacency::new(node_count, edges, |edge| edge.0),
            node_count,
            edges,
            roots,
        )
    }

    pub(crate) fn along(
        leaving: &Adjacency,
        node_count: usize,
        edges: &[(usize, usize)],
        roots: impl IntoIterator<Item = usize>,
    ) -> WeakTopologicalOrder {
        let (mut numbers, mut count) = (vec![UNVISITED; node_count], 0);
        let (mut open, mut visits) = (Vec::new(), Vec::<Visit>::new());
        let mut entries = Vec::with_capacity(node_count);
        let mut roots = roots.into_iter();
        loop {
            budget::spend(1);
            let next = match visits.last_mut() {
                Some(visit) => {
                    visit.edges_taken += 1;
                    leaving.at(visit.node).get(visit.edges_taken - 1).map(|&edge| edges[edge].1)
                }
                None => roots.next(),
            };
            let reached = match next {
                Some(node) if numbers[node] == UNVISITED => {
                    count += 1;
                    numbers[node] = count;
                    open.push(node);
                    visits.push(Visit { node, edges_taken: 0, lowest: PLACED, body_start: None });
                    continue;
                }
                Some(node) => numbers[node],
                None => match visits.pop() {
                    None => break,
                    Some(Visit { node, body_start: Some(start), .. }) => {
                        entries.push((node, entries.len() + 1 - start));
                        continue;
                    }
                    Some(Visit { node, lowest, .. }) if lowest < numbers[node] => lowest,
                    Some(Visit { node, lowest, .. }) => {
                        while let Some(member) = open.pop().filter(|&member| member != node) {
                            numbers[member] = UNVISITED;
                        }
                        if std::mem::replace(&mut numbers[node], PLACED) == lowest {
                            visits.push(Visit {
                                node,
                                edges_taken: 0,
                                lowest,
                                body_start: Some(entries.len()),
                            });
                        } else {
                            entries.push((node, 0));
                        }
                        continue;
                    }
                },
            };
            if let Some(visit) = visits.last_mut() {
                visit.lowest = visit.lowest.min(reached);
            }
        }
        entries.reverse();
        WeakTopologicalOrder { entries }
    }

    pub fn nodes(&self) -> impl Iterator<Item = usize> + '_ {
        self.entries.iter().map(|entry| entry.0)
    }

    /// The heads of the loops, in order.
    pub fn heads(&self) -> impl Iterator<Item = usize> + '_ {
        self.entries.iter().filter(|entry| entry.1 > 0).map(|entry| entry.0)
    }

    pub(crate) fn entries(&self) -> &[(usize, usize)] {
        &self.entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_the_paper() {
        let edges = [(1, 2), (2, 3), (2, 8), (3, 4), (4, 5), (4, 7), (5, 6), (6, 5), (6, 7), (7, 3), (7, 8)];
        let order = WeakTopologicalOrder::new(9, &edges, [1]);
        assert_eq!(order.entries, [(1, 0), (2, 0), (3, 5), (4, 0), (5, 2), (6, 0), (7, 0), (8, 0)]);
    }

    #[test]
    fn every_edge_goes_forward_or_to_the_head_of_a_loop_around_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let nodes = random.usize(1..10);
            let edges: Vec<_> =
                (0..random.usize(..20)).map(|_| (random.usize(..nodes), random.usize(..nodes))).collect();
            let order = WeakTopologicalOrder::new(nodes, &edges, 0..nodes);
            assert_eq!(order.entries.len(), nodes);
            let position = |node| order.nodes().position(|other| other == node).unwrap();
            for &(from, to) in &edges {
                assert!(
                    position(from) < position(to) + order.entries[position(to)].1,
                    "{edges:?}: {order:?}"
                );
            }
        }
    }

    #[test]
    fn a_long_cycle_needs_no_stack() {
        let length = 500_000;
        let edges: Vec<_> = (0..length).map(|node| (node, (node + 1) % length)).collect();
        assert_eq!(WeakTopologicalOrder::new(length, &edges, [0]).entries[0], (0, length));
    }
}
