//! Predicate abstraction (Graf and Saïdi, 1997), Cartesian and Boolean (Ball, Podelski and Rajamani, 2001).
//!
//! Within a step the value is an exact set, so a relation through a variable that no predicate
//! mentions is not lost. [`Domain::settle`] abstracts it, which makes each linear step a best transformer.

use std::fmt;
use std::sync::Arc;

use absint_arith::{Constraint, Cube, Linear, Set, Var};
use absint_budget as budget;
use itertools::Itertools;

use crate::domain::assign_by_equation;
use crate::{Domain, Lattice, Thresholds};

/// How predicates may be combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    /// Conjunctions of predicates and their negations.
    Cartesian,
    /// Any Boolean combination.
    Boolean,
}

/// Combinations of finitely many given predicates. The join is the widening.
#[derive(Clone)]
pub struct Predicates {
    /// Each with its negation. An equality is two inequalities here.
    predicates: Arc<[[Constraint; 2]]>,
    combination: Combination,
    stores: Set,
    /// Whether `stores` is known to be a combination of the predicates.
    is_settled: bool,
    was_coarsened: bool,
}

/// A Boolean combination can double in size with each predicate. One of more cubes than this, or one
/// that takes more steps to find, becomes Cartesian, and so does every value that it leads to.
const MOST_CUBES: usize = 32;
const EFFORT_FOR_CELLS: u64 = 400_000;

impl Predicates {
    /// Every store.
    pub fn new(predicates: impl IntoIterator<Item = Constraint>, combination: Combination) -> Predicates {
        let with_negation = |predicate: Constraint| {
            let mut pair = [predicate.negations().swap_remove(0), predicate];
            pair.sort();
            pair
        };
        let halves = predicates.into_iter().filter(|c| c.as_truth().is_none()).flat_map(|c| c.halves());
        let predicates = halves.map(with_negation).unique().collect();
        Predicates { predicates, combination, stores: Set::all(), is_settled: true, was_coarsened: false }
    }

    fn is_cartesian(&self) -> bool {
        self.combination == Combination::Cartesian || self.was_coarsened
    }

    /// Grows the stores to the least combination of the predicates that covers them.
    fn abstract_stores(&mut self) {
        if !self.is_cartesian() {
            match budget::attempt(EFFORT_FOR_CELLS, || self.cells_that_meet(&self.stores)) {
                Ok(cells) if cells.cubes().len() <= MOST_CUBES => self.stores = cells,
                _ => self.was_coarsened = true,
            }
        }
        if self.is_cartesian() && !self.stores.is_empty() {
            self.stores = self.implied_by(self.stores.cubes()).into();
        }
        self.is_settled = true;
    }

    /// The conjunction of the literals that hold on all of `cubes`, of which there is at least one.
    fn implied_by(&self, cubes: &[Cube]) -> Cube {
        let holds = |literal: &&Constraint| cubes.iter().all(|cube| cube.implies(literal));
        let literals = self.predicates.iter().flatten().filter(holds).cloned().collect();
        Cube::near(literals, cubes[0].witness()).expect("the witness satisfies them").minimized()
    }

    /// Cubes whose union is that of the cells, on which every predicate is decided, that meet `stores`.
    fn cells_that_meet(&self, stores: &Set) -> Set {
        let mut cells = Set::empty();
        let mut pending = stores.cubes().iter().rev().cloned().collect_vec();
        while let Some(piece) = pending.pop() {
            if cells.cubes().iter().any(|cell| piece.is_subset_of(cell)) {
                continue;
            }
            let cell = self.implied_by(std::slice::from_ref(&piece));
            // Only a predicate that is linked to a constraint that the cell lacks can shrink the result.
            let mut linked = piece
                .constraints()
                .iter()
                .filter(|c| !cell.implies(c))
                .flat_map(|c| c.expr().vars())
                .collect_vec();
            let links = self.predicates.iter().map(|pair| &pair[0]).chain(piece.constraints());
            let touches = |c: &Constraint, linked: &[Var]| c.expr().vars().any(|var| linked.contains(&var));
            while let Some(link) = links
                .clone()
                .find(|c| touches(c, &linked) && c.expr().vars().any(|var| !linked.contains(&var)))
            {
                linked.extend(link.expr().vars());
            }
            let is_open = |pair: &&[Constraint; 2]| {
                touches(&pair[0], &linked) && pair.iter().all(|side| piece.allows(side))
            };
            match self.predicates.iter().find(is_open) {
                Some(pair) => {
                    pending.extend(pair.iter().filter_map(|side| piece.and([side.clone()])));
                }
                None => cells.insert(cell),
            }
        }
        cells
    }

    fn set(&mut self, stores: Set) {
        self.is_settled = stores.is_empty() || (self.is_settled && stores == self.stores);
        self.stores = stores;
    }
}

impl Lattice for Predicates {
    fn is_bottom(&self) -> bool {
        self.stores.is_empty()
    }

    fn is_included_in(&self, other: &Predicates) -> bool {
        self.stores.is_subset_of(&other.stores)
    }

    /// Within a step it is the exact union. Settled values have a settled join.
    fn join_with(&mut self, other: &Predicates) {
        self.stores = self.stores.union(&other.stores);
        self.is_settled &= other.is_settled;
        let is_large = self.stores.cubes().len() > MOST_CUBES;
        self.was_coarsened |= other.was_coarsened || is_large;
        if self.is_settled && self.is_cartesian() {
            self.abstract_stores();
        } else if is_large {
            self.stores = self.stores.envelope().into_iter().collect();
        }
    }

    fn widen_with(&mut self, next: &Predicates, _: &Thresholds) {
        self.join_with(next);
        self.settle();
    }
}

impl Domain for Predicates {
    fn to_top(&self) -> Predicates {
        Predicates { stores: Set::all(), is_settled: true, was_coarsened: false, ..self.clone() }
    }

    fn assume(&mut self, constraints: &[Constraint]) {
        self.set(
            self.stores.cubes().iter().filter_map(|cube| cube.and(constraints.iter().cloned())).collect(),
        );
    }

    fn forget(&mut self, vars: &[Var]) {
        self.set(self.stores.project(|var| vars.contains(&var)));
    }

    fn assign(&mut self, var: Var, value: &Linear) {
        assign_by_equation(self, var, value);
    }

    fn constraints(&self) -> Vec<Constraint> {
        self.stores
            .envelope()
            .map_or_else(|| vec![Constraint::truth(false)], |cube| cube.constraints().to_vec())
    }

    fn disjuncts(&self) -> Vec<Vec<Constraint>> {
        self.stores.cubes().iter().map(|cube| cube.constraints().to_vec()).collect()
    }

    fn meet_with(&mut self, other: &Predicates) {
        self.stores = self.stores.intersect(&other.stores);
        self.is_settled &= other.is_settled;
    }

    fn settle(&mut self) {
        if !self.is_settled {
            self.abstract_stores();
        }
    }

    fn was_coarsened(&self) -> bool {
        self.was_coarsened
    }
}

impl fmt::Debug for Predicates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stores.fmt(f)
    }
}
