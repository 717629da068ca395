//! The loop heads of a program.

use absint_program::{Location, Program};
use itertools::Itertools;
use petgraph::visit::DfsPostOrder;

pub struct Loops {
    /// In order. Every cycle that can be reached passes one.
    pub heads: Vec<Location>,
    /// The position of each location in reverse postorder. Only an edge to a head does not raise it.
    pub rank: Vec<usize>,
}

pub fn loop_heads(program: &Program) -> Loops {
    let (mut search, mut rank) =
        (DfsPostOrder::new(program.graph(), program.start()), vec![0; program.locations().len()]);
    let reachable = std::iter::from_fn(|| search.next(program.graph())).collect_vec();
    reachable.iter().rev().zip(1..).for_each(|(location, position)| rank[location.index()] = position);
    let edges = reachable.iter().flat_map(|&location| program.edges_from(location));
    let heads = edges
        .filter(|edge| rank[edge.to.index()] <= rank[edge.from.index()])
        .map(|edge| edge.to)
        .sorted()
        .dedup()
        .collect();
    Loops { heads, rank }
}
