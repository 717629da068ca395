//! Bounded disjunctions of the values of any domain.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use absint_arith::{Constraint, Linear, Operator, Var};
use absint_budget as budget;
use itertools::{Itertools, iproduct};

use crate::{Domain, Lattice, Range, Thresholds, Value};

/// A union of at most a given number of values. Beyond that, the most alike are joined.
#[derive(Clone, Debug)]
pub struct Disjunctive<D> {
    /// None is bottom.
    parts: Vec<D>,
    limit: NonZeroUsize,
    top: D,
}

impl<D: Domain> Disjunctive<D> {
    /// The stores of `value`, in a domain of up to `limit` disjuncts.
    pub fn new(value: D, limit: NonZeroUsize) -> Disjunctive<D> {
        let top = value.to_top();
        Disjunctive { parts: [value].into_iter().filter(|value| !value.is_bottom()).collect(), limit, top }
    }

    pub fn parts(&self) -> &[D] {
        &self.parts
    }

    /// One value that covers all the parts.
    pub fn hull(&self) -> D {
        let mut hull = self.top.to_bottom();
        self.parts.iter().for_each(|part| hull.join_with(part));
        hull
    }

    fn covers(&self, value: &D) -> bool {
        budget::spend(self.parts.len());
        self.parts.iter().any(|part| value.is_included_in(part))
    }

    fn insert(&mut self, mut value: D) {
        while !value.is_bottom() && !self.covers(&value) {
            self.parts.retain(|part| !part.is_included_in(&value));
            let Some(nearest) = self.nearest_if_full(&value) else { return self.parts.push(value) };
            value.join_with(&self.parts.remove(nearest));
        }
    }

    /// If there is no room for another part, the one that shares most constraints with `value`, and
    /// then most directions of constraints.
    fn nearest_if_full(&self, value: &D) -> Option<usize> {
        if self.parts.len() < self.limit.get() {
            return None;
        }
        let faces =
            |value: &D| value.constraints().iter().flat_map(Constraint::halves).collect::<BTreeSet<_>>();
        let faces_of_value = faces(value);
        let directions: BTreeSet<_> = faces_of_value.iter().map(|face| face.expr().terms()).collect();
        self.parts.iter().position_max_by_key(|part| {
            let faces = faces(part);
            (
                faces.intersection(&faces_of_value).count(),
                faces.iter().filter(|face| directions.contains(face.expr().terms())).count(),
            )
        })
    }

    fn change_parts(&mut self, change: impl FnMut(&mut D)) {
        self.parts.iter_mut().for_each(change);
        self.parts.retain(|part| !part.is_bottom());
    }
}

impl<D: Domain> Lattice for Disjunctive<D> {
    fn is_bottom(&self) -> bool {
        self.parts.is_empty()
    }

    fn is_included_in(&self, other: &Self) -> bool {
        self.parts.iter().all(|part| other.covers(part))
    }

    fn join_with(&mut self, other: &Self) {
        other.parts.iter().for_each(|part| self.insert(part.clone()));
    }

    /// A new part takes a free place, or else widens the nearest one. No place is ever given up, so
    /// each holds a widening sequence of `D`, and all of them stabilise.
    fn widen_with(&mut self, next: &Self, thresholds: &Thresholds) {
        for part in &next.parts {
            if !self.covers(part) {
                match self.nearest_if_full(part) {
                    Some(nearest) => self.parts[nearest].widen_with(part, thresholds),
                    None => self.parts.push(part.clone()),
                }
            }
        }
    }

    /// Each part is narrowed toward the hull of what `next` has in it, if `next` will not do as it is.
    fn narrow_with(&mut self, next: &Self) -> bool {
        if next.is_included_in(self) {
            let shrinks = !self.is_included_in(next);
            if shrinks {
                self.parts.clone_from(&next.parts);
            }
            return shrinks;
        }
        let mut shrinks = false;
        self.change_parts(|part| {
            let mut inside = next.clone();
            inside.change_parts(|other| other.meet_with(part));
            shrinks |= part.narrow_with(&inside.hull());
        });
        shrinks
    }
}

impl<D: Domain> Domain for Disjunctive<D> {
    fn to_top(&self) -> Self {
        Disjunctive::new(self.top.clone(), self.limit)
    }

    fn assume(&mut self, constraints: &[Constraint]) {
        self.change_parts(|part| part.assume(constraints));
    }

    fn forget(&mut self, vars: &[Var]) {
        self.change_parts(|part| part.forget(vars));
    }

    fn assign(&mut self, var: Var, value: &Linear) {
        self.change_parts(|part| part.assign(var, value));
    }

    fn constraints(&self) -> Vec<Constraint> {
        self.hull().constraints()
    }

    fn disjuncts(&self) -> Vec<Vec<Constraint>> {
        self.parts.iter().flat_map(Domain::disjuncts).collect()
    }

    fn meet_with(&mut self, other: &Self) {
        for (mut own, other) in iproduct!(std::mem::take(&mut self.parts), &other.parts) {
            own.meet_with(other);
            self.insert(own);
        }
    }

    fn assume_result(&mut self, result: Var, operator: Operator, left: &Linear, right: &Linear) {
        self.change_parts(|part| part.assume_result(result, operator, left, right));
    }

    fn range_of(&self, expr: &Linear) -> Range {
        self.parts.iter().map(|part| part.range_of(expr)).reduce(|a, b| a.join(&b)).unwrap_or(Range::ANY)
    }

    fn settle(&mut self) {
        self.change_parts(D::settle);
        std::mem::take(&mut self.parts).into_iter().for_each(|part| self.insert(part));
    }

    fn was_coarsened(&self) -> bool {
        self.parts.iter().any(Domain::was_coarsened)
    }
}
