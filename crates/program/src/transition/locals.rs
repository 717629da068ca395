//! The locals of a transition: numbering them, and doing with as few as possible.

use absint_arith::{Cube, Point, Var};
use absint_budget as budget;
use itertools::Itertools;

use super::Transition;
use crate::Opaque;

pub(super) const FIRST_LOCAL: u32 = 1 << 28;

/// A variable that belongs to one transition and is no part of the state. Locals are numbered above
/// the state's variables, so a cube solves its equalities for them first.
pub fn local(index: usize) -> Var {
    Var(FIRST_LOCAL + index as u32)
}

pub fn is_local(var: Var) -> bool {
    var.0 >= FIRST_LOCAL
}

impl Transition {
    /// One more than the index of the last local.
    pub fn local_count(&self) -> usize {
        self.locals().max().map_or(0, |last| last.index() - FIRST_LOCAL as usize + 1)
    }

    pub(super) fn locals(&self) -> impl Iterator<Item = Var> + '_ {
        let in_update = self.update.iter().flat_map(|entry| entry.1.vars());
        in_update
            .chain(self.guard.vars())
            .chain(self.opaque.iter().flat_map(Opaque::vars))
            .filter(|&var| is_local(var))
    }

    pub(super) fn rename_locals(&self, name: impl Fn(Var) -> Var) -> Transition {
        if self.locals().all(|var| name(var) == var) {
            return self.clone();
        }
        let name = |var| if is_local(var) { name(var) } else { var };
        let hint: Point =
            self.guard.vars().map(|var| (name(var), self.guard.witness().get(var).clone())).collect();
        let rename_opaque = |o: &Opaque| Opaque {
            result: name(o.result),
            operator: o.operator,
            left: o.left.rename(name),
            right: o.right.rename(name),
        };
        Transition {
            guard: Cube::near(self.guard.constraints().iter().map(|c| c.rename(name)).collect(), &hint)
                .expect("the renamed witness satisfies it"),
            update: self.update.iter().map(|(var, value)| (*var, value.rename(name))).collect(),
            opaque: self.opaque.iter().map(rename_opaque).collect(),
        }
    }

    /// Makes exact the opaque operations that the guard makes linear; `None` if that empties it.
    pub(super) fn resolved(mut self) -> Option<Transition> {
        while let Some((index, exact)) = self
            .opaque
            .iter()
            .enumerate()
            .find_map(|(index, opaque)| Some((index, opaque.linearized(&self.guard)?)))
        {
            self.opaque.remove(index);
            self.guard = self.guard.and(exact)?;
        }
        Some(self)
    }

    /// The same relation, with as few locals as leave the guard one cube, numbered from zero.
    pub(super) fn simplified(mut self) -> Transition {
        if self.locals().next().is_some() {
            self.substitute_defined_locals();
            self.drop_unused_locals();
            let order: Vec<Var> = self.locals().unique().collect();
            self =
                self.rename_locals(|var| order.iter().position(|&ordered| ordered == var).map_or(var, local));
        }
        self.guard = self.guard.minimized();
        self.update.retain(|(var, value)| {
            !(value.constant().is_zero() && matches!(value.terms(), [(own, a)] if own == var && a.is_one()))
        });
        self
    }

    fn substitute_defined_locals(&mut self) {
        for equality in self.guard.constraints().iter().filter(|c| c.is_equality()) {
            let Some((var, a)) =
                equality.expr().terms().iter().rfind(|term| is_local(term.0) && term.1.is_unit())
            else {
                continue;
            };
            let definition = equality.expr().without(*var).times(&-a);
            for (_, value) in self.update.iter_mut().filter(|entry| entry.1.mentions(*var)) {
                *value = value.substitute(|replaced| (replaced == *var).then_some(&definition));
            }
        }
    }

    fn drop_unused_locals(&mut self) {
        let assigned: Vec<Var> =
            self.update.iter().flat_map(|entry| entry.1.vars()).filter(|&var| is_local(var)).collect();
        loop {
            let unused = |var: Var| is_local(var) && !assigned.contains(&var) && !pins(&self.opaque, var);
            if self.guard.vars().any(unused)
                && let Some(guard) = self.guard.project_to_cube(unused)
            {
                self.guard = guard;
            }
            // An operation goes too if no value within its bounds could falsify the guard.
            let Some(last) = self.opaque.last().filter(|last| !assigned.contains(&last.result)) else {
                return;
            };
            let is_sure = |guard: &Cube| last.surely_in(&self.guard.clone().into()).covers(guard);
            let possible = || self.guard.project_to_cube(|var| var == last.result).filter(is_sure);
            match budget::attempt(u64::MAX, possible) {
                Ok(Some(guard)) => self.guard = guard,
                _ => return,
            }
            self.opaque.pop();
        }
    }
}

/// Whether one of the `operations` reads or defines `var`.
pub(super) fn pins(operations: &[Opaque], var: Var) -> bool {
    operations.iter().flat_map(Opaque::vars).contains(&var)
}
