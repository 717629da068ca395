//! The iteration: up to an inductive solution by widening, then down by narrowing.
//!
//! It follows Bourdoncle's recursive strategy, in which an inner loop is stable before the one
//! around it goes on. An edge is evaluated again only if its source has changed.
//!
//! # Soundness
//! The ascent ends when every node covers its seed and the transfer of each edge into it, so the
//! solution is inductive. A step of the descent shrinks one node, and keeps in it all that its
//! edges bring. So the solution stays inductive, even if the transfer function is not monotone.

use absint_budget as budget;
use absint_domains::{Lattice, Thresholds};

use crate::WeakTopologicalOrder;
use crate::adjacency::Adjacency;

/// How to widen and narrow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// How often a loop head grows by a join before it is widened.
    pub delay: usize,
    pub thresholds: Thresholds,
    /// The most passes of the descent.
    pub narrowing: usize,
}

impl Default for Options {
    fn default() -> Options {
        Options { delay: 2, thresholds: Thresholds::default(), narrowing: 2 }
    }
}

/// An inductive value for each node.
#[derive(Clone, Debug)]
pub struct Solution<L> {
    /// `None` where nothing arrives.
    pub values: Vec<Option<L>>,
    pub order: WeakTopologicalOrder,
}

/// A change to the value of a node.
#[derive(Debug)]
pub struct Step<'a, L> {
    pub node: usize,
    pub change: Change,
    /// The new value; `None` if nothing arrives.
    pub value: Option<&'a L>,
    /// For a widening, what a join would have given.
    pub unwidened: Option<&'a L>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The node took what its edges bring.
    Reach,
    Join,
    Widen,
    Narrow,
}

/// A value for each node that covers its seed, and the `transfer` of each edge `(from, to)` into it.
///
/// `transfer` is given the index of an edge and the value at its source, which is never bottom.
/// A node that nothing reaches keeps its seed, which is bottom.
pub fn iterate<L: Lattice>(
    node_count: usize,
    edges: &[(usize, usize)],
    seeds: Vec<L>,
    transfer: impl FnMut(usize, &L) -> L,
    options: &Options,
) -> Vec<L> {
    assert_eq!(seeds.len(), node_count, "each node has one seed");
    let given = seeds.iter().map(|seed| (!seed.is_bottom()).then(|| seed.clone())).collect();
    let values = solve(edges, given, transfer, options, None).values;
    values.into_iter().zip(seeds).map(|(value, seed)| value.unwrap_or(seed)).collect()
}

/// Is told of each [`Step`].
pub type Observer<'a, L> = &'a mut dyn FnMut(Step<'_, L>);

/// Like [`iterate`], with `None` for bottom and with an observer. There is a node for each seed.
pub fn solve<L: Lattice>(
    edges: &[(usize, usize)],
    seeds: Vec<Option<L>>,
    transfer: impl FnMut(usize, &L) -> L,
    options: &Options,
    observer: Option<Observer<'_, L>>,
) -> Solution<L> {
    let count = seeds.len();
    let leaving = Adjacency::new(count, edges, |edge| edge.0);
    let roots = (0..count).filter(|&node| seeds[node].is_some());
    let order = WeakTopologicalOrder::along(&leaving, count, edges, roots);
    let node = |seed: Option<L>| Node { is_stale: seed.is_some(), seed, value: None, growths: 0 };
    let mut iteration = Iteration {
        edges,
        entering: &Adjacency::new(count, edges, |edge| edge.1),
        leaving: &leaving,
        nodes: seeds.into_iter().map(node).collect(),
        arrivals: edges.iter().map(|_| Arrival { value: None, is_stale: false }).collect(),
        transfer,
        options,
        observer,
    };
    iteration.ascend(&order);
    iteration.descend(&order);
    Solution { values: iteration.nodes.into_iter().map(|node| node.value).collect(), order }
}

struct Iteration<'a, 'o, L, T> {
    edges: &'a [(usize, usize)],
    entering: &'a Adjacency,
    leaving: &'a Adjacency,
    nodes: Vec<Node<L>>,
    arrivals: Vec<Arrival<L>>,
    transfer: T,
    options: &'a Options,
    observer: Option<Observer<'o, L>>,
}

struct Node<L> {
    seed: Option<L>,
    value: Option<L>,
    /// Whether something that flows here has changed.
    is_stale: bool,
    growths: usize,
}

/// What an edge last brought, if that is kept.
struct Arrival<L> {
    value: Option<L>,
    is_stale: bool,
}

impl<L: Lattice, T: FnMut(usize, &L) -> L> Iteration<'_, '_, L, T> {
    fn ascend(&mut self, order: &WeakTopologicalOrder) {
        let entries = order.entries();
        // The positions of the heads of the loops that are not yet stable, innermost last.
        let mut open: Vec<usize> = Vec::new();
        let mut position = 0;
        loop {
            budget::spend(1);
            if let Some(&head) = open.last().filter(|&&head| position == head + entries[head].1) {
                if self.grow(entries[head].0) {
                    position = head + 1;
                } else {
                    open.pop();
                }
                continue;
            }
            let Some(&(node, loop_length)) = entries.get(position) else { return };
            if loop_length > 0 {
                self.grow(node);
                open.push(position);
            } else if self.take_stale(node) {
                let value = self.incoming(node);
                if value.is_some() || self.nodes[node].value.is_some() {
                    self.nodes[node].value = value;
                    self.changed(node, Change::Reach, None);
                }
            }
            position += 1;
        }
    }

    /// Makes a loop head cover what has newly arrived, and says whether it had to grow.
    fn grow(&mut self, head: usize) -> bool {
        if !self.take_stale(head) {
            return false;
        }
        let mut next = if self.nodes[head].value.is_none() { self.nodes[head].seed.clone() } else { None };
        let edges = self.entering.at(head);
        for &edge in edges {
            if self.refresh(edge) {
                let arrival = &mut self.arrivals[edge].value;
                let is_new =
                    |new: &&L| self.nodes[head].value.as_ref().is_none_or(|old| !new.is_included_in(old));
                join(&mut next, arrival.as_ref().filter(is_new));
                arrival.take_if(|_| !keeps_arrivals(edges));
            }
        }
        let Some(next) = next else { return false };
        let Some(mut value) = self.nodes[head].value.take() else {
            self.nodes[head].value = Some(next);
            self.changed(head, Change::Reach, None);
            return true;
        };
        self.nodes[head].growths += 1;
        let widens = self.nodes[head].growths > self.options.delay;
        let mut unwidened = None;
        if widens {
            if self.observer.is_some() {
                unwidened.insert(value.clone()).join_with(&next);
            }
            value.widen_with(&next, &self.options.thresholds);
        } else {
            value.join_with(&next);
        }
        self.nodes[head].value = Some(value);
        self.changed(head, if widens { Change::Widen } else { Change::Join }, unwidened.as_ref());
        true
    }

    fn descend(&mut self, order: &WeakTopologicalOrder) {
        for head in order.heads() {
            self.nodes[head].is_stale = self.nodes[head].growths > 0;
        }
        for _ in 0..self.options.narrowing {
            let mut any_shrank = false;
            for node in order.nodes() {
                if !self.take_stale(node) {
                    continue;
                }
                let shrank = match (self.incoming(node), &mut self.nodes[node].value) {
                    (Some(next), Some(value)) => value.narrow_with(&next),
                    (_, value) => value.take().is_some(),
                };
                if shrank {
                    self.changed(node, Change::Narrow, None);
                    any_shrank = true;
                }
            }
            if !any_shrank {
                return;
            }
        }
    }

    fn take_stale(&mut self, node: usize) -> bool {
        std::mem::take(&mut self.nodes[node].is_stale)
    }

    /// The join of the seed of `node` and all that its edges bring.
    fn incoming(&mut self, node: usize) -> Option<L> {
        let mut all = self.nodes[node].seed.clone();
        let edges = self.entering.at(node);
        for &edge in edges {
            let is_kept = keeps_arrivals(edges);
            self.arrivals[edge].is_stale |= !is_kept;
            self.refresh(edge);
            let arrival = &mut self.arrivals[edge].value;
            match &all {
                _ if is_kept => join(&mut all, arrival.as_ref()),
                Some(_) => join(&mut all, arrival.take().as_ref()),
                None => all = arrival.take(),
            }
        }
        all
    }

    /// Evaluates `edge` if its source has changed, and says whether it did.
    fn refresh(&mut self, edge: usize) -> bool {
        if !std::mem::take(&mut self.arrivals[edge].is_stale) {
            return false;
        }
        budget::spend(1);
        let source = self.nodes[self.edges[edge].0].value.as_ref();
        let arrival = source.filter(|source| !source.is_bottom()).map(|source| (self.transfer)(edge, source));
        self.arrivals[edge].value = arrival.filter(|value| !value.is_bottom());
        true
    }

    fn changed(&mut self, node: usize, change: Change, unwidened: Option<&L>) {
        for &edge in self.leaving.at(node) {
            self.arrivals[edge].is_stale = true;
            self.nodes[self.edges[edge].1].is_stale = true;
        }
        if let Some(observer) = &mut self.observer {
            observer(Step { node, change, value: self.nodes[node].value.as_ref(), unwidened });
        }
    }
}

/// Whether to keep what each of the edges into a node brought, for when only others have changed.
/// With one edge that never happens, and with many it would take too much memory.
fn keeps_arrivals(edges: &[usize]) -> bool {
    (2..=32).contains(&edges.len())
}

fn join<L: Lattice>(all: &mut Option<L>, more: Option<&L>) {
    match (all, more) {
        (Some(all), Some(more)) => all.join_with(more),
        (all @ None, more) => *all = more.cloned(),
        (Some(_), None) => {}
    }
}
