//! Writing a set with few cubes and few constraints, as two-level logic minimisers do: each cube
//! is made as large as the set allows, and then those that the others cover are dropped.

use std::cmp::Reverse;

use crate::tidy::connected;
use crate::{Constraint, Cube, Linear, Set, Var};

impl Set {
    /// A short set with the same points inside `context`. Outside it, it may hold anything.
    pub fn simplified_within(&self, context: &Set) -> Set {
        if self.is_empty() || (self.is_plainly_all() && !context.is_empty()) {
            return Set::truth(!self.is_empty());
        }
        let context = &context.related_to(self);
        let mut pending: Vec<&Cube> =
            self.cubes.iter().filter(|cube| context.cubes.iter().any(|part| part.meets(cube))).collect();
        if pending.is_empty() {
            return Set::empty();
        }
        if context.is_subset_of(self) {
            return Set::all();
        }
        pending.sort_by_key(|cube| cube.constraints().len());
        let mut result = Set::empty();
        for cube in pending {
            if !result.covers_within(cube, context) {
                result.insert(self.expand(cube, context));
            }
        }
        for index in (0..result.cubes.len()).rev() {
            let cube = result.cubes.remove(index);
            if !result.covers_within(&cube, context) {
                result.cubes.insert(index, cube);
            }
        }
        result
    }

    /// Like [`Set::simplified_within`], for people: where a remainder and bounds leave a variable
    /// only one value, that value is named.
    pub fn readable_within(&self, context: &Set) -> Set {
        let name_values = |mut cube: Cube| {
            let inside = context.related_to(self).intersect(&cube.clone().into());
            let periodic: Vec<Var> = cube
                .constraints()
                .iter()
                .filter(|c| c.window().is_some())
                .flat_map(|c| c.expr().vars())
                .collect();
            for var in periodic {
                let fixed =
                    Constraint::zero(Linear::from(var).plus(-inside.cubes.first()?.witness().get(var)));
                if inside.cubes.iter().all(|part| part.implies(&fixed)) {
                    cube = cube.and([fixed])?;
                }
            }
            Some(cube)
        };
        Set { cubes: self.simplified_within(context).into_iter().filter_map(name_values).collect() }
    }

    /// A short set with the points of `context` that are not in this one.
    pub fn complement_within(&self, context: &Set) -> Set {
        let related = context.related_to(self);
        related.minus(self).simplified_within(&related)
    }

    /// A superset without the constraints that share no chain of variables with `other`. That
    /// loses nothing about `other`'s variables.
    fn related_to(&self, other: &Set) -> Set {
        let (_, vars) = connected(self.cubes.iter().flat_map(Cube::constraints), other.vars());
        self.cubes
            .iter()
            .map(|cube| cube.relaxed(|c| c.expr().vars().any(|var| vars.binary_search(&var).is_ok())))
            .collect()
    }

    fn covers_within(&self, cube: &Cube, context: &Set) -> bool {
        context.cubes.iter().filter_map(|part| part.intersect(cube)).all(|piece| self.covers(&piece))
    }

    /// Drops constraints of `cube` for as long as, inside `context`, it stays within the set.
    fn expand(&self, cube: &Cube, context: &Set) -> Cube {
        let mut order = cube.constraints().to_vec();
        order.sort_by_key(|c| Reverse((c.window().is_some(), c.expr().terms().len(), c.is_equality())));
        let mut cube = cube.clone();
        let mut halves = Vec::new();
        for constraint in &order {
            let without = cube.relaxed(|c| c != constraint);
            // What dropping the constraint would add on each side of it, and whether that is allowed.
            let sides: Vec<(Constraint, Option<Cube>)> = constraint
                .negations()
                .into_iter()
                .map(|side| (side.clone(), without.and(halves.iter().cloned().chain([side]))))
                .collect();
            let (free, barred): (Vec<_>, Vec<_>) = sides
                .into_iter()
                .partition(|(_, gain)| gain.as_ref().is_none_or(|gain| self.covers_within(gain, context)));
            match (free.as_slice(), barred.as_slice()) {
                (_, []) => cube = without,
                // An equality reads better than an inequality, unless the latter holds more.
                ([(_, Some(gain))], [(side, _)]) if context.cubes.iter().any(|part| part.meets(gain)) => {
                    halves.extend(side.negations());
                    cube = without;
                }
                _ => {}
            }
        }
        cube.and(halves).expect("relaxing a cube keeps its points")
    }
}
