//! Where an unknown value comes from.
//!
//! The search goes down the formula and along *may* edges, through unknown positions only, to the
//! nearest atom that is unknown or may edge that would win. If there is none, the unknown value is
//! about plays that never end, and so about a cycle.

use std::rc::Rc;

use absint_budget as budget;
use absint_kripke::Truth;
use absint_logic::{Direction, Id, Node};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::Refiner;
use crate::partition::CellId;
use crate::product::{Arc, Product};

pub(crate) struct Culprit {
    pub path: Vec<Hop>,
    /// Where the path ends.
    pub cell: CellId,
    /// The subformula that is unknown because of the cause.
    pub formula: Id,
    pub cause: Cause,
}

/// An abstract edge in the game of `formula`.
#[derive(Clone, Copy)]
pub(crate) struct Hop {
    pub formula: Id,
    pub from: CellId,
    pub direction: Direction,
    pub to: CellId,
    /// Whether it starts on a cycle of unknown positions.
    pub is_cyclic: bool,
}

pub(crate) enum Cause {
    Atom,
    /// Each of the `edges` is a may edge, and the owner of `position` wins by this one of its arcs and any of them.
    MayEdge {
        product: Rc<Product>,
        position: usize,
        arc: usize,
        edges: Vec<Hop>,
    },
    Cycle {
        product: Rc<Product>,
        positions: Vec<usize>,
    },
}

/// The formulas and cells for which a search has found nothing.
pub(crate) type Searched = FxHashSet<(Id, CellId)>;

impl Refiner<'_> {
    /// Why `formula` is unknown in `cell`, unless every cause has been tried.
    pub fn culprit(&mut self, cell: CellId, formula: Id, searched: &mut Searched) -> Option<Culprit> {
        let (closure, formula) = (self.frame.closure, formula.primal());
        if self.value(cell, formula) != Truth::Unknown || !searched.insert((formula, cell)) {
            return None;
        }
        match &closure[formula] {
            Node::And(operands) => operands.iter().find_map(|&operand| self.culprit(cell, operand, searched)),
            Node::Atom(_) if self.predicates.contains(&formula) => None,
            Node::Atom(_) => Some(Culprit { path: Vec::new(), cell, formula, cause: Cause::Atom }),
            _ => self.culprit_in_game(cell, formula, searched),
        }
    }

    /// Whether splitting at `cell` has gone round a loop often enough to be left to the solver.
    pub fn is_unrolled(&self, formula: Id, cell: CellId) -> bool {
        let unrollings = self.unrollings.get(&(formula, self.partition[cell].place));
        unrollings.is_some_and(|&count| count > 1 + self.frame.effort.0)
    }

    fn culprit_in_game(&mut self, cell: CellId, formula: Id, searched: &mut Searched) -> Option<Culprit> {
        let product = self.product(formula);
        let cycles = product.cycles();
        let cyclic: FxHashSet<usize> = cycles.iter().flatten().copied().collect();
        let mut order = vec![*product.index.get(&(cell, self.rulebook.opening(formula)))?];
        let mut parents = FxHashMap::from_iter([(order[0], None)]);
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            next += 1;
            let (position, is_cyclic) = (&product.positions[index], cyclic.contains(&index));
            let (cell, wanted) = (position.cell, Truth::from(position.rules.wanted()));
            let is_for_the_solver = is_cyclic && self.is_unrolled(formula, cell);
            let may_split = !is_for_the_solver && !self.tried.contains(&(cell, position.aim));
            for (arc, Arc { choice, targets, .. }) in position.arcs.iter().enumerate() {
                budget::spend(1);
                let choice = &position.rules.choices[*choice];
                let with_value = |value| {
                    let positions = &product.positions;
                    targets.iter().map(|target| target.0).filter(move |&to| positions[to].value == value)
                };
                if choice.onward.is_some() && with_value(!wanted).count() == targets.len() {
                    continue;
                }
                if let Some(mut inner) = choice.guard.iter().find_map(|&id| self.culprit(cell, id, searched))
                {
                    inner.path.splice(..0, path_to(index, &parents));
                    return Some(inner);
                }
                let hop = |to: usize| {
                    let direction = choice.onward?.0?;
                    Some(Hop { formula, from: cell, direction, to: product.positions[to].cell, is_cyclic })
                };
                let edges = with_value(wanted).filter_map(hop).collect_vec();
                if may_split && !edges.is_empty() {
                    let cause = Cause::MayEdge { product: product.clone(), position: index, arc, edges };
                    return Some(Culprit { path: path_to(index, &parents), cell, formula, cause });
                }
                for to in with_value(Truth::Unknown) {
                    parents.entry(to).or_insert_with(|| {
                        order.push(to);
                        Some((index, hop(to)))
                    });
                }
            }
        }
        // The last cycle goes first, so that all is known about the ways out of it.
        let is_fresh = |index: &usize| {
            let position = &product.positions[*index];
            parents.contains_key(index) && !self.tried.contains(&(position.cell, position.aim))
        };
        let positions = cycles.into_iter().find(|positions| positions.iter().any(is_fresh))?;
        let entry = order.into_iter().find(|index| positions.binary_search(index).is_ok())?;
        let (path, cell) = (path_to(entry, &parents), product.positions[entry].cell);
        Some(Culprit { path, cell, formula, cause: Cause::Cycle { product, positions } })
    }
}

fn path_to(mut position: usize, parents: &FxHashMap<usize, Option<(usize, Option<Hop>)>>) -> Vec<Hop> {
    let mut path = Vec::new();
    while let Some((parent, hop)) = parents[&position] {
        path.extend(hop);
        position = parent;
    }
    path.reverse();
    path
}
