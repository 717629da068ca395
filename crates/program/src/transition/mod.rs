//! Steps as guarded affine updates.

mod locals;

use absint_arith::{Constraint, Cube, Linear, Operator, Point, Projection, Set, Var};
use itertools::Itertools;

use self::locals::{FIRST_LOCAL, pins};
pub use self::locals::{is_local, local};
use crate::{Opaque, VarSet};

/// While an image is computed, the new value of each variable is numbered from here.
const FIRST_PRIMED: u32 = 1 << 27;

/// An opaque operand, which is positive, is taken case by case if it is at most this.
const FEW_VALUES: i64 = 8;

/// A relation between stores: choose locals that satisfy the guard, then assign all at once.
///
/// The guard only bounds the results of [`Opaque`] operations. So with any of those the relation is
/// too large, as is all that is computed from it, except by [`Transition::sure_preimage`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transition {
    guard: Cube,
    /// Ordered by variable. A variable that is missing keeps its value.
    update: Vec<(Var, Linear)>,
    /// In order of evaluation.
    opaque: Vec<Opaque>,
}

impl Transition {
    /// The step that changes nothing, from the stores in `guard`.
    pub fn guarded(guard: Cube) -> Transition {
        Transition { guard, ..Transition::default() }
    }

    pub fn new(guard: Cube, update: impl IntoIterator<Item = (Var, Linear)>) -> Transition {
        Transition {
            guard,
            update: update.into_iter().sorted_by_key(|entry| entry.0).collect(),
            opaque: Vec::new(),
        }
        .simplified()
    }

    pub(crate) fn with_opaque(
        guard: Cube,
        update: Vec<(Var, Linear)>,
        opaque: Vec<Opaque>,
    ) -> Option<Transition> {
        Some(Transition { guard, update, opaque }.resolved()?.simplified())
    }

    pub fn guard(&self) -> &Cube {
        &self.guard
    }

    pub fn update(&self) -> &[(Var, Linear)] {
        &self.update
    }

    pub fn opaque(&self) -> &[Opaque] {
        &self.opaque
    }

    pub fn is_exact(&self) -> bool {
        self.opaque.is_empty()
    }

    /// The relation in which opaque results are any values within their bounds.
    pub fn relaxed(&self) -> Transition {
        if self.is_exact() {
            self.clone()
        } else {
            Transition::new(self.guard.clone(), self.update.iter().cloned())
        }
    }

    /// The same update under another guard, which may use the same locals.
    pub fn with_guard(&self, guard: Cube) -> Transition {
        Transition { guard, update: self.update.clone(), opaque: self.opaque.clone() }
    }

    pub fn assigned(&self, var: Var) -> Option<&Linear> {
        self.update.binary_search_by_key(&var, |entry| entry.0).ok().map(|index| &self.update[index].1)
    }

    /// The value of `expr` after the step, in terms of the values before it and the locals.
    pub fn after(&self, expr: &Linear) -> Linear {
        expr.substitute(|var| self.assigned(var))
    }

    /// The guard, and that the step ends in `target`.
    pub fn guard_into(&self, target: &Cube) -> Option<Cube> {
        self.guard.and(target.constraints().iter().map(|c| c.substitute(|var| self.assigned(var))))
    }

    /// The part that goes from `source` to `target`.
    pub fn between(&self, source: &Cube, target: &Cube) -> Option<Transition> {
        if !self.guard.meets(source) {
            return None;
        }
        let guard = self.guard_into(target)?.intersect(source)?;
        if guard == self.guard {
            return Some(self.clone());
        }
        Some(self.with_guard(guard).resolved()?.simplified())
    }

    /// This step, and then `next`.
    pub fn then(&self, next: &Transition) -> Option<Transition> {
        let next = match self.local_count() {
            0 => std::borrow::Cow::Borrowed(next),
            count => std::borrow::Cow::Owned(next.rename_locals(|var| Var(var.0 + count as u32))),
        };
        let guard = self.guard_into(&next.guard)?;
        let kept = self.update.iter().filter(|(var, _)| next.assigned(*var).is_none()).cloned();
        let update = next
            .update
            .iter()
            .map(|(var, value)| (*var, self.after(value)))
            .merge_by(kept, |a, b| a.0 < b.0)
            .collect();
        let later = next.opaque.iter().map(|opaque| Opaque {
            left: self.after(&opaque.left),
            right: self.after(&opaque.right),
            ..opaque.clone()
        });
        Transition::with_opaque(guard, update, self.opaque.iter().cloned().chain(later).collect())
    }

    /// The stores from which the step may lead into `target`.
    pub fn preimage(&self, target: &Cube) -> Set {
        self.guard_into(target).map(|cube| cube.project(is_local)).unwrap_or_default()
    }

    /// Bounds on the stores from which the step leads into `target`. Only the doubtful side is right
    /// of a step that is not exact.
    pub fn bound_preimage(&self, target: &Cube) -> Projection {
        self.guard_into(target).map(|cube| cube.bound_projection(is_local)).unwrap_or_default()
    }

    /// The stores from which the step may be taken.
    pub fn enabled(&self) -> Set {
        self.guard.project(is_local)
    }

    /// Stores from which the step certainly can lead into `target`: all of them, if it is exact.
    pub fn sure_preimage(&self, target: &Set) -> Set {
        let arrivals = target.cubes().iter().filter_map(|cube| self.guard_into(cube));
        if self.is_exact() {
            return arrivals.flat_map(|cube| cube.project(is_local)).collect();
        }
        let mut good: Set = arrivals.collect();
        for last in (0..self.opaque.len()).rev() {
            // A result is a function of its operands, so every other choice may depend on it.
            good = good.project(|var| is_local(var) && !pins(&self.opaque[..=last], var));
            good = self.opaque[last].surely_in(&good);
        }
        good.project(is_local)
    }

    /// The values of the `kept` variables that the step may lead to from `source`.
    pub fn image(&self, source: &Cube, kept: impl Fn(Var) -> bool) -> Set {
        let is_primed = |var: Var| (FIRST_PRIMED..FIRST_LOCAL).contains(&var.0);
        // The old values get the high numbers, so that the result needs no renaming.
        let old = |var: Var| if self.assigned(var).is_some() { Var(FIRST_PRIMED + var.0) } else { var };
        let Some(before) = self.guard.intersect(source) else { return Set::empty() };
        let assignments = self
            .update
            .iter()
            .filter(|(var, _)| kept(*var))
            .map(|(var, value)| Constraint::zero(&value.rename(old) - &(*var).into()));
        let both = Cube::new(before.constraints().iter().map(|c| c.rename(old)).chain(assignments));
        both.map(|cube| cube.project(|var| is_local(var) || is_primed(var) || !kept(var))).unwrap_or_default()
    }

    /// The relaxed step taken backward, between stores of the variables that are live around it.
    pub fn reversed(&self, before: &VarSet, after: &VarSet) -> Option<Transition> {
        let first = self.local_count();
        let lost: Vec<Var> =
            before.iter().filter(|&var| self.assigned(var).is_some() || !after.contains(var)).collect();
        let old = |var: Var| lost.binary_search(&var).map_or(var, |index| local(first + index));
        let assignments =
            self.update.iter().map(|(var, value)| Constraint::zero(&value.rename(old) - &(*var).into()));
        let guard = Cube::new(self.guard.constraints().iter().map(|c| c.rename(old)).chain(assignments))?;
        Some(Transition::new(guard, lost.iter().map(|&var| (var, old(var).into()))))
    }

    /// The same relation, with a case for each value of an opaque operand that can have only a few.
    pub fn into_cases(self) -> Vec<Transition> {
        let operands = self.opaque.iter().flat_map(|opaque| {
            [Some(&opaque.right), (opaque.operator == Operator::Mul).then_some(&opaque.left)]
        });
        let is_small = |operand: &&Linear| {
            !self.guard.allows(&Constraint::positive((*operand).clone().plus(-FEW_VALUES)))
        };
        let Some(operand) = operands.flatten().find(is_small) else { return vec![self] };
        let case = |value: i64| {
            self.with_guard(self.guard.and([Constraint::zero(operand.clone().plus(-value))])?).resolved()
        };
        (1..=FEW_VALUES).filter_map(case).flat_map(|case| case.simplified().into_cases()).collect()
    }

    /// An exact part of the relation, in which opaque operations have an operand fixed.
    pub fn exact_sample(&self) -> Option<Transition> {
        let mut sample = self.clone();
        while let Some(opaque) = sample.opaque.first() {
            let value = opaque.right.value_at(sample.guard.witness());
            let fix = |offset: i64| {
                sample.guard.and([Constraint::zero(opaque.right.clone().plus(-(&value + offset)))])
            };
            sample = [0, 1, -1, 2, -2, 3]
                .into_iter()
                .find_map(|offset| sample.with_guard(fix(offset)?).resolved())?;
        }
        Some(sample.simplified())
    }

    /// The store after the step, given the store before it and the locals.
    pub fn apply(&self, values: &Point) -> Point {
        let mut after = values.clone();
        for (var, value) in &self.update {
            after.set(*var, value.value_at(values));
        }
        after
    }

    /// A store in `target` to which the step may lead from `store`.
    pub fn successor(&self, store: &Point, target: &Cube) -> Option<Point> {
        let arrival = target.constraints().iter().map(|c| c.substitute(|var| self.assigned(var)));
        let on_locals = |constraint: Constraint| {
            let (locals, fixed): (Vec<_>, Vec<_>) =
                constraint.expr().terms().iter().cloned().partition(|term| is_local(term.0));
            constraint.with_expr(Linear::new(
                locals,
                Linear::new(fixed, constraint.expr().constant().clone()).value_at(store),
            ))
        };
        let choices = Cube::new(self.guard.constraints().iter().cloned().chain(arrival).map(on_locals))?;
        let mut values = store.clone();
        self.locals().for_each(|var| values.set(var, choices.witness().get(var).clone()));
        Some(self.apply(&values))
    }

    /// The variables whose values before the step matter, if those in `after` matter after it.
    pub fn live_before(&self, after: &VarSet) -> VarSet {
        let mut live = after.clone();
        let needed: Vec<&Linear> =
            self.update.iter().filter(|(var, _)| live.remove(*var)).map(|entry| &entry.1).collect();
        let read = needed
            .into_iter()
            .flat_map(Linear::vars)
            .chain(self.guard.vars())
            .chain(self.opaque.iter().flat_map(Opaque::vars));
        live.extend(read.filter(|&var| !is_local(var)));
        live
    }

    /// The step without its assignments to variables that are not `live`. It says nothing true of
    /// those, so it is right only where they are ignored.
    pub fn sliced(&self, live: &VarSet) -> Transition {
        let mut sliced = self.clone();
        sliced.update.retain(|(var, _)| live.contains(*var));
        if sliced.update.len() == self.update.len() { sliced } else { sliced.simplified() }
    }
}
