//! Inclusion, convex hull and widening of polyhedra.

use std::sync::Arc;

use absint_arith::{Int, Linear, Var};
use itertools::Itertools;

use super::Polyhedron;
use super::cone::{Cone, TooLarge};
use super::factor::{Factor, multiply};
use crate::equations::primitive;
use crate::{Domain, Lattice, Thresholds};

const WIDENINGS_THAT_KEEP_BOUNDS: usize = 8;

impl Lattice for Polyhedron {
    fn is_bottom(&self) -> bool {
        self.is_bottom
    }

    fn is_included_in(&self, other: &Polyhedron) -> bool {
        if self.is_bottom || other.is_bottom {
            return self.is_bottom;
        }
        let holds = |factor: &Arc<Factor>| {
            self.has_factor(factor) || factor.inequalities().all(|expr| self.entails(&expr))
        };
        self.equations.imply(&other.equations) && other.factors.iter().all(holds)
    }

    /// The closed convex hull. Three things commute with it, and are settled before any conversion:
    /// a variable that one side leaves arbitrary, an equality that both obey, and a factor that both have.
    fn join_with(&mut self, other: &Polyhedron) {
        if other.is_bottom {
            return;
        }
        let mut left = std::mem::replace(self, other.clone());
        if left.is_bottom {
            return;
        }
        let mut right = std::mem::take(self);
        self.equations = left.equations.take_shared(&mut right.equations);
        self.take_shared_factors(&mut left, &mut right);
        forget_one_sided(&mut left, &mut right);

        let common = left.equations.common(&right.equations);
        let pivots: Vec<Var> = common.rows().map(|row| row.0).collect();
        left.forget(&pivots);
        right.forget(&pivots);
        // A shared row may mention a variable that has become a pivot since.
        common.rows().for_each(|(pivot, row)| self.equations.insert(pivot, row.clone()));
        self.take_shared_factors(&mut left, &mut right);

        let was_coarsened = left.was_coarsened || right.was_coarsened;
        let rest = hull(left, right);
        self.was_coarsened = was_coarsened || rest.was_coarsened;
        self.add_factors(rest.factors);
    }

    /// Halbwachs's standard widening (1979). It keeps the equalities of the hull, and each of its
    /// inequalities that could stand in for a constraint of the old value. Since the old factors have
    /// full dimension, those are the ones that the old equations reduce to zero or to a facet.
    ///
    /// That alone would lose a bound on a variable that has not moved, if it is no facet. So the first
    /// few widenings keep those too. To do so for ever could trade one bound for another without end.
    fn widen_with(&mut self, next: &Polyhedron, thresholds: &Thresholds) {
        let old = self.clone();
        self.join_with(next);
        if old.is_bottom {
            return;
        }
        let is_stable = |expr: &Linear| {
            let expr = old.equations.reduce(expr);
            match expr.vars().next() {
                Some(var) => old.factor_of(var).is_some_and(|factor| factor.has_facet(&expr)),
                None => expr.constant().is_zero(),
            }
        };
        let mut limits = self.bounds_at(thresholds);
        let is_unstable = |factor: &&Arc<Factor>| {
            !old.has_factor(factor) && !factor.inequalities().all(|expr| is_stable(&expr))
        };
        let unstable: Vec<Arc<Factor>> = self.factors.iter().filter(is_unstable).cloned().collect();
        self.widenings = old.widenings + 1;
        if self.widenings <= WIDENINGS_THAT_KEEP_BOUNDS {
            limits.extend(self.unmoved_bounds(&old, &unstable));
        }
        self.factors.retain(|factor| {
            unstable.binary_search_by_key(&factor.vars[0], |factor| factor.vars[0]).is_err()
        });
        let kept = unstable.iter().flat_map(|factor| factor.inequalities()).filter(is_stable).chain(limits);
        kept.sorted_by_key(|expr| expr.terms().len()).for_each(|expr| _ = self.try_inequality(&expr));
    }
}

impl Polyhedron {
    fn has_factor(&self, factor: &Factor) -> bool {
        let found = self.factors.binary_search_by_key(&factor.vars[0], |factor| factor.vars[0]);
        found.is_ok_and(|index| *self.factors[index] == *factor)
    }

    /// The variables that are constrained, in order.
    fn vars(&self) -> Vec<Var> {
        let in_factors = self.factors.iter().flat_map(|factor| factor.vars.iter().copied());
        let mut vars: Vec<Var> =
            self.equations.rows().flat_map(|row| row.1.vars()).chain(in_factors).collect();
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// Moves here the factors that both sides have, and that no equation ties to the rest.
    fn take_shared_factors(&mut self, left: &mut Polyhedron, right: &mut Polyhedron) {
        if left.factors.is_empty() || right.factors.is_empty() {
            return;
        }
        let rows = left.equations.rows().chain(right.equations.rows());
        let tied = rows.flat_map(|row| row.1.vars()).sorted_unstable().collect_vec();
        let is_tied = |var: &Var| tied.binary_search(var).is_ok();
        self.add_factors(
            left.factors
                .extract_if(.., |factor| right.has_factor(factor) && !factor.vars.iter().any(is_tied)),
        );
        right.factors.retain(|factor| !self.has_factor(factor));
    }

    fn to_cone(&self, vars: &[Var]) -> Result<Cone, TooLarge> {
        multiply(vars, self.factors.iter().map(|factor| &**factor), self.equations.rows())
    }

    /// The bounds that `old` has too, of the variables that depend on `factors`, over the free variables.
    fn unmoved_bounds(&self, old: &Polyhedron, factors: &[Arc<Factor>]) -> Vec<Linear> {
        let free =
            factors.iter().flat_map(|factor| factor.vars.iter().copied()).sorted_unstable().collect_vec();
        let dependent =
            self.equations.rows().filter(|row| row.1.vars().any(|var| free.binary_search(&var).is_ok()));
        let vars = free.iter().copied().chain(dependent.map(|row| row.0)).map(Linear::from);
        let unmoved = |direction: Linear| {
            let (new, old) = (self.minimum(&direction)?, old.minimum(&direction)?);
            (&new.0 * &old.1 == &old.0 * &new.1)
                .then(|| self.equations.reduce(&direction.times(&new.1).plus(-new.0)))
        };
        vars.flat_map(|var| [-&var, var]).filter_map(unmoved).collect()
    }

    /// The bounds of each variable, moved out to the nearest thresholds, over the free variables.
    fn bounds_at(&self, thresholds: &Thresholds) -> Vec<Linear> {
        let mut bounds = Vec::new();
        for var in if thresholds.is_empty() { Vec::new() } else { self.vars() } {
            let var = Linear::from(var);
            let least = |expr: &Linear| self.minimum(expr).map(|least| least.0.div_floor(&least.1));
            bounds
                .extend(least(&var).and_then(|low| thresholds.below(&low)).map(|low| var.clone().plus(-low)));
            bounds
                .extend(least(&-&var).and_then(|low| thresholds.above(&-low)).map(|high| (-&var).plus(high)));
        }
        bounds.iter().map(|bound| self.equations.reduce(bound)).collect()
    }
}

/// A line of either side is a line of the hull, so the other side may as well have it too.
fn forget_one_sided(left: &mut Polyhedron, right: &mut Polyhedron) {
    loop {
        let (of_left, others) = (left.vars(), right.vars());
        if of_left == others {
            return;
        }
        let only = |vars: &[Var], others: &[Var]| {
            vars.iter().copied().filter(|var| others.binary_search(var).is_err()).collect_vec()
        };
        left.forget(&only(&of_left, &others));
        right.forget(&only(&others, &of_left));
    }
}

/// The hull of two polyhedra that have no equality in common, so that it has none.
fn hull(left: Polyhedron, right: Polyhedron) -> Polyhedron {
    if right.is_included_in(&left) {
        return left;
    }
    if left.is_included_in(&right) {
        return right;
    }
    let vars: Vec<Var> = left.vars().into_iter().merge(right.vars()).dedup().collect();
    let exact = left.to_cone(&vars).and_then(|own| {
        let other = right.to_cone(&vars)?;
        let size = |cone: &Cone| cone.generators.conic.len() + cone.generators.linear.len();
        if size(&own) >= size(&other) { own.spanned(other.generators) } else { other.spanned(own.generators) }
    });
    let mut hull = Polyhedron::default();
    match exact {
        Ok(cone) => hull.replace(&vars, cone, None),
        Err(TooLarge) => {
            hull.was_coarsened = true;
            relaxed_faces(&left, &right, &vars).for_each(|expr| _ = hull.try_inequality(&expr));
        }
    }
    hull
}

/// The bounds and the constraints of both sides, each moved outward until it holds on both.
fn relaxed_faces<'a>(
    left: &'a Polyhedron,
    right: &'a Polyhedron,
    vars: &[Var],
) -> impl Iterator<Item = Linear> + 'a {
    let sides = [left, right];
    let equalities = sides.iter().flat_map(|side| side.equations.rows()).map(|row| row.1.clone());
    let two_sided =
        vars.iter().map(|&var| Linear::from(var)).chain(equalities).flat_map(|expr| [-&expr, expr]);
    let facets = sides.iter().flat_map(|side| &side.factors).flat_map(|factor| factor.inequalities());
    let directions = two_sided.chain(facets).map(|expr| primitive(expr.with_constant(Int::ZERO))).unique();
    directions.sorted_by_key(|expr| expr.terms().len()).filter_map(|direction| {
        let (a, b) = (left.minimum(&direction)?, right.minimum(&direction)?);
        let least = if &a.0 * &b.1 < &b.0 * &a.1 { a } else { b };
        Some(primitive(direction.times(&least.1).plus(-least.0)))
    })
}
