//! Domains that describe each variable by itself: a lattice of [`Value`]s, lifted to stores.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use absint_arith::{Constraint, Int, Linear, Operator, Relation, Var};
use absint_budget as budget;
use smallvec::SmallVec;

use crate::{Domain, Lattice, Range, Thresholds, nonlinear};

/// A set of integers that is not empty. Operations over-approximate.
pub trait Value: Clone + Debug + PartialEq {
    /// Every integer.
    const ANY: Self;

    fn covering(number: &Int) -> Self;

    fn join(&self, other: &Self) -> Self;

    /// The sums `a + factor * b`, with `a` from `self` and `b` from `other`.
    fn plus_multiple(&self, factor: &Int, other: &Self) -> Self;

    /// The `x` in `self` for which `factor * x + r` is in the `relation` for some `r` in `rest`;
    /// `None` if there is none. The factor is not zero.
    fn restrict(&self, factor: &Int, rest: &Self, relation: &Relation) -> Option<Self>;

    /// Constraints that say exactly that `expr` is in the set.
    fn constraints(&self, expr: &Linear) -> Vec<Constraint>;

    fn is_included_in(&self, other: &Self) -> bool {
        self.join(other) == *other
    }

    /// A lattice with infinite ascending chains must override this.
    fn widen(&self, next: &Self, _thresholds: &Thresholds) -> Self {
        self.join(next)
    }

    /// The results of an operation. Division by zero gives any integer.
    fn operate(_operator: Operator, _left: &Self, _right: &Self) -> Self {
        Self::ANY
    }

    /// Bounds on the set.
    fn range(&self) -> Range {
        Range::ANY
    }
}

/// Picks a sublattice of `V`: arithmetic is done in `V`, and only what is stored is rounded up.
pub trait Rounding<V> {
    /// Whether anything is rounded. If so the sublattice must have finite height: it is not widened.
    const IS_PROPER: bool = true;

    /// The least member of the sublattice that covers `value`.
    fn round(value: V) -> V;
}

/// All of the lattice.
pub struct Unrounded;

impl<V> Rounding<V> for Unrounded {
    const IS_PROPER: bool = false;

    #[inline]
    fn round(value: V) -> V {
        value
    }
}

/// A [`Value`] for each variable.
pub struct NonRelational<V, R = Unrounded> {
    /// In order of variable, without those that may be anything. Empty in bottom.
    entries: Vec<(Var, V)>,
    is_bottom: bool,
    rounding: PhantomData<fn() -> R>,
}

/// Constraints on several variables feed each other, possibly for ever, so this bounds the rounds.
const PROPAGATION_ROUNDS: usize = 3;

/// A constraint has no solution.
struct Empty;

impl<V: Value, R: Rounding<V>> NonRelational<V, R> {
    /// What is known of `var`, unless that is nothing.
    #[inline]
    pub fn get(&self, var: Var) -> Option<&V> {
        self.position(var).ok().map(|index| &self.entries[index].1)
    }

    /// The values that `expr` may take.
    pub fn evaluate(&self, expr: &Linear) -> V {
        let any = V::ANY;
        let add = |sum: V, (var, a): &(Var, Int)| sum.plus_multiple(a, self.get(*var).unwrap_or(&any));
        expr.terms().iter().fold(V::covering(expr.constant()), add)
    }

    #[inline]
    fn position(&self, var: Var) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&var, |entry| entry.0)
    }

    fn set(&mut self, var: Var, value: V) {
        match (self.position(var), value == V::ANY) {
            (Ok(index), false) => self.entries[index].1 = value,
            (Ok(index), true) => drop(self.entries.remove(index)),
            (Err(index), false) => self.entries.insert(index, (var, value)),
            (Err(_), true) => {}
        }
    }

    /// Restricts one variable, and says whether it changed.
    fn restrict(&mut self, (var, factor): &(Var, Int), rest: &V, relation: &Relation) -> Result<bool, Empty> {
        let (position, any) = (self.position(*var), V::ANY);
        let old = position.map_or(&any, |index| &self.entries[index].1);
        let new = old.restrict(factor, rest, relation).ok_or(Empty)?;
        if new == *old {
            return Ok(false);
        }
        match position {
            Ok(index) => self.entries[index].1 = new,
            Err(index) => self.entries.insert(index, (*var, new)),
        }
        Ok(true)
    }

    /// Restricts each variable of `constraint` by the others, and says whether any changed.
    fn propagate(&mut self, constraint: &Constraint) -> Result<bool, Empty> {
        let (expr, relation, any) = (constraint.expr(), constraint.relation(), V::ANY);
        let mut before = V::covering(expr.constant());
        match expr.terms() {
            [] if constraint.as_truth() == Some(true) => Ok(false),
            [] => Err(Empty),
            [only] => self.restrict(only, &before, relation),
            [first, second] => {
                let rest = before.plus_multiple(&second.1, self.get(second.0).unwrap_or(&any));
                let changed = self.restrict(first, &rest, relation)?;
                let rest = before.plus_multiple(&first.1, self.get(first.0).unwrap_or(&any));
                Ok(self.restrict(second, &rest, relation)? | changed)
            }
            terms => {
                let mut after: SmallVec<[V; 4]> = smallvec::smallvec![V::covering(&Int::ZERO)];
                for (var, a) in terms[1..].iter().rev() {
                    after.push(after[after.len() - 1].plus_multiple(a, self.get(*var).unwrap_or(&any)));
                }
                let mut changed = false;
                for (term, after) in terms.iter().zip(after.iter().rev()) {
                    changed |= self.restrict(term, &before.plus_multiple(&Int::ONE, after), relation)?;
                    before = before.plus_multiple(&term.1, self.get(term.0).unwrap_or(&any));
                }
                Ok(changed)
            }
        }
    }

    fn propagate_all(&mut self, constraints: &[Constraint]) -> Result<(), Empty> {
        let is_relational = |c: &&Constraint| c.expr().terms().len() > 1 || c.window().is_some();
        for constraint in constraints.iter().filter(|c| !is_relational(c)) {
            self.propagate(constraint)?;
        }
        // The constraints from the last one that changed something onward have seen every change.
        let mut unsettled = constraints.len();
        for _ in 0..PROPAGATION_ROUNDS {
            let mut last_change = 0;
            for (index, constraint) in constraints.iter().enumerate() {
                if index >= unsettled && last_change == 0 {
                    break;
                }
                if is_relational(&constraint) && self.propagate(constraint)? {
                    last_change = index;
                }
            }
            unsettled = last_change;
        }
        Ok(())
    }

    fn round(&mut self) {
        self.entries.retain_mut(|(_, value)| {
            *value = R::round(std::mem::replace(value, V::ANY));
            *value != V::ANY
        });
    }

    /// Combines the values of each variable that both sides know of, and forgets the others.
    fn merge(&mut self, other: &Self, combine: impl Fn(&V, &V) -> V) {
        budget::spend(1 + self.entries.len() / 16);
        if self.is_bottom {
            return self.clone_from(other);
        }
        if other.is_bottom {
            return;
        }
        let mut others = other.entries.iter().peekable();
        self.entries.retain_mut(|(var, present)| {
            while others.next_if(|entry| entry.0 < *var).is_some() {}
            let Some((_, value)) = others.next_if(|entry| entry.0 == *var) else { return false };
            if present == value {
                return true;
            }
            *present = R::round(combine(present, value));
            *present != V::ANY
        });
    }
}

impl<V: Value, R: Rounding<V>> Lattice for NonRelational<V, R> {
    fn is_bottom(&self) -> bool {
        self.is_bottom
    }

    fn is_included_in(&self, other: &Self) -> bool {
        if self.is_bottom || other.is_bottom {
            return self.is_bottom;
        }
        let mut entries = self.entries.iter();
        other.entries.iter().all(|(var, value)| {
            entries
                .find(|entry| entry.0 >= *var)
                .is_some_and(|entry| entry.0 == *var && entry.1.is_included_in(value))
        })
    }

    fn join_with(&mut self, other: &Self) {
        self.merge(other, V::join);
    }

    fn widen_with(&mut self, next: &Self, thresholds: &Thresholds) {
        self.merge(
            next,
            |value, next| if R::IS_PROPER { value.join(next) } else { value.widen(next, thresholds) },
        );
    }
}

impl<V: Value, R: Rounding<V>> Domain for NonRelational<V, R> {
    fn to_top(&self) -> Self {
        Self::default()
    }

    fn assume(&mut self, constraints: &[Constraint]) {
        budget::spend(constraints.len());
        if self.is_bottom || self.propagate_all(constraints).is_err() {
            self.is_bottom = true;
            self.entries.clear();
        } else if R::IS_PROPER {
            self.round();
        }
    }

    fn forget(&mut self, vars: &[Var]) {
        vars.iter().for_each(|var| self.set(*var, V::ANY));
    }

    fn assign(&mut self, var: Var, value: &Linear) {
        if !self.is_bottom {
            self.set(var, R::round(self.evaluate(value)));
        }
    }

    fn constraints(&self) -> Vec<Constraint> {
        if self.is_bottom {
            return vec![Constraint::truth(false)];
        }
        self.entries.iter().flat_map(|(var, value)| value.constraints(&(*var).into())).collect()
    }

    fn assume_result(&mut self, result: Var, operator: Operator, left: &Linear, right: &Linear) {
        let value = V::operate(operator, &self.evaluate(left), &self.evaluate(right));
        nonlinear::assume_moderate(self, value.constraints(&result.into()));
        nonlinear::assume_result(self, result, operator, left, right);
    }

    fn range_of(&self, expr: &Linear) -> Range {
        self.evaluate(expr).range()
    }
}

impl<V, R> Default for NonRelational<V, R> {
    fn default() -> Self {
        NonRelational { entries: Vec::new(), is_bottom: false, rounding: PhantomData }
    }
}

impl<V: Clone, R> Clone for NonRelational<V, R> {
    fn clone(&self) -> Self {
        // A copy is nearly always made to be changed, so it gets room to grow.
        let mut entries = Vec::with_capacity(self.entries.len() + 4);
        entries.extend_from_slice(&self.entries);
        NonRelational { entries, ..*self }
    }
}

impl<V: Value, R: Rounding<V>> Debug for NonRelational<V, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.constraints().fmt(f)
    }
}
