//! An upper bound for a backward search that does not converge, by predicate abstraction (Graf and Saïdi, 1997).
//!
//! Each new cube is replaced by the conjunction of the predicates it implies, out of a fixed list
//! drawn from the loop. There are finitely many such conjunctions, so the iteration ends.

use std::collections::BTreeMap;

use absint_answer::Link;
use absint_arith::{Constraint, Cube, Linear, Set};
use absint_domains::{Lattice, Thresholds};
use absint_program::VarSet;
use itertools::Itertools;

use super::Search;
use crate::graph::{Stores, vertices};

/// Stores which, with those that `search` knows, hold every preimage of both.
pub(crate) fn generalise(links: &[Link], search: &Search) -> Stores {
    if search.has_converged() {
        return Stores::new();
    }
    let live = vertices(links);
    let predicates: BTreeMap<usize, Vec<Constraint>> =
        live.iter().map(|(&vertex, live)| (vertex, predicates(links, search.known(vertex), live))).collect();
    let back = |link: &Link, cube: &Cube| {
        let new = link
            .step
            .transition
            .preimage(cube)
            .into_iter()
            .filter(|cube| !search.known(link.from).covers(cube));
        let implied = |cube: Cube| {
            Cube::near(
                predicates[&link.from].iter().filter(|predicate| cube.implies(predicate)).cloned().collect(),
                cube.witness(),
            )
        };
        new.filter_map(implied).map(|cube| cube.minimized()).collect_vec()
    };

    let order: Vec<usize> = live.into_keys().collect();
    let index = |vertex: usize| order.partition_point(|&other| other < vertex);
    let mut seeds = vec![Cubes::default(); order.len()];
    for (vertex, cube) in search.frontier() {
        for link in links.iter().filter(|link| link.to == vertex) {
            seeds[index(link.from)].0.extend(back(link, cube));
        }
    }
    let reversed: Vec<(usize, usize)> = links.iter().map(|link| (index(link.to), index(link.from))).collect();
    let transfer = |edge: usize, after: &Cubes| {
        Cubes(after.0.cubes().iter().flat_map(|cube| back(&links[edge], cube)).collect())
    };
    let options = absint_fixpoint::Options { narrowing: 0, ..Default::default() };
    let closed = absint_fixpoint::iterate(order.len(), &reversed, seeds, transfer, &options);
    order.iter().copied().zip(closed.into_iter().map(|cubes| cubes.0)).collect()
}

/// The guards, whether a step moves toward or away from each, the signs of the variables, and what
/// the cubes found so far have in common; each with its negation.
fn predicates(links: &[Link], known: &Set, live: &VarSet) -> Vec<Constraint> {
    let found = known.cubes().iter().flat_map(Cube::constraints).flat_map(Constraint::halves);
    let oldest = known.cubes().iter().take(2).flat_map(Cube::constraints).flat_map(Constraint::halves);
    let enabled: Vec<Cube> = links.iter().flat_map(|link| link.step.transition.enabled()).collect();
    let guards = enabled.iter().flat_map(Cube::constraints).flat_map(Constraint::halves);
    let changes = links.iter().flat_map(|link| {
        link.step.transition.guard().constraints().iter().map(|c| link.step.change(c.expr()))
    });
    let signs = changes.chain(live.iter().map(Linear::from)).flat_map(|expr| Constraint::zero(expr).halves());
    let all = found.duplicates().chain(oldest).chain(guards).chain(signs);
    let usable = all.filter(|c| c.as_truth().is_none() && c.expr().vars().all(|var| live.contains(var)));
    usable.flat_map(|c| c.negations().into_iter().chain([c])).unique().collect()
}

/// Unions of conjunctions of the predicates. There are finitely many, so joining is a widening.
#[derive(Clone, Default)]
struct Cubes(Set);

impl Lattice for Cubes {
    fn is_bottom(&self) -> bool {
        self.0.is_empty()
    }

    fn is_included_in(&self, other: &Cubes) -> bool {
        self.0.is_subset_of(&other.0)
    }

    fn join_with(&mut self, other: &Cubes) {
        self.0 = self.0.union(&other.0);
    }

    fn widen_with(&mut self, next: &Cubes, _: &Thresholds) {
        self.join_with(next);
    }
}
