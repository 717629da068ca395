//! Convex polyhedra (Cousot and Halbwachs, 1978).
//!
//! Equalities are solved and kept apart, in sparse rows. What is left has full dimension, and is
//! stored as a product of independent factors, which copies of a value share. An operation
//! converts only the factors that it touches. If one would grow beyond a fixed size, a coarser
//! operation is used instead, and the value is marked.
//!
//! The lattice operations are those of rational polyhedra. Only tests round their constants.

mod cone;
mod factor;
mod hull;

use std::fmt;
use std::sync::Arc;

use absint_arith::{Constraint, Int, Linear, Var};
use absint_budget as budget;
use smallvec::SmallVec;

use self::cone::{Cone, System, TooLarge};
use self::factor::{Factor, Fraction, column, multiply, split, to_row, unit_row};
use crate::domain::assign_by_equation;
use crate::equations::{Equations, primitive};
use crate::{Domain, Range};

/// Conjunctions of linear equalities and inequalities.
#[derive(Clone, Default)]
pub struct Polyhedron {
    equations: Equations,
    /// Over disjoint sets of free variables, in order of their first ones.
    factors: Vec<Arc<Factor>>,
    is_bottom: bool,
    was_coarsened: bool,
    /// How many widenings in a row have made this value.
    widenings: usize,
}

impl Polyhedron {
    fn factor_of(&self, var: Var) -> Option<&Factor> {
        self.factors.iter().map(|factor| &**factor).find(|factor| factor.has(var))
    }

    fn factors_of(&self, expr: &Linear) -> impl Iterator<Item = &Factor> {
        self.factors
            .iter()
            .map(|factor| &**factor)
            .filter(|factor| factor.vars.iter().any(|var| expr.mentions(*var)))
    }

    /// The least value of an expression over the free variables, if it has one.
    fn minimum_of_reduced(&self, expr: &Linear) -> Option<Fraction> {
        budget::spend(1 + self.factors.len() / 16);
        let factors: SmallVec<[&Factor; 4]> = self.factors_of(expr).collect();
        let bounded = factors.iter().flat_map(|factor| &factor.vars).filter(|var| expr.mentions(**var));
        if bounded.count() < expr.terms().len() {
            return None;
        }
        factors.iter().try_fold((expr.constant().clone(), Int::ONE), |sum, factor| {
            let least = factor.minimum(expr)?;
            Some((sum.0 * &least.1 + least.0 * &sum.1, sum.1 * least.1))
        })
    }

    fn minimum(&self, expr: &Linear) -> Option<Fraction> {
        let (reduced, scale) = self.equations.reduce_scaled(expr);
        self.minimum_of_reduced(&reduced).map(|least| (least.0, least.1 * scale))
    }

    /// Whether `expr` is nowhere negative.
    fn entails(&self, expr: &Linear) -> bool {
        self.minimum(expr).is_some_and(|least| !least.0.is_negative())
    }

    fn make_bottom(&mut self) {
        *self = Polyhedron { is_bottom: true, ..Polyhedron::default() };
    }

    /// The variables of `expr`, and those of the factors that it touches.
    fn neighbourhood(&self, expr: &Linear) -> Vec<Var> {
        let mut vars: Vec<Var> =
            self.factors_of(expr).flat_map(|factor| &factor.vars).copied().chain(expr.vars()).collect();
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    fn add_factors(&mut self, factors: impl IntoIterator<Item = Arc<Factor>>) {
        self.factors.extend(factors);
        self.factors.sort_by_key(|factor| factor.vars[0]);
    }

    /// Puts `cone` in the place of the factors over `vars`, all of which are free.
    fn replace(&mut self, vars: &[Var], cone: Cone, preferred: Option<Var>) {
        let Some((equations, factors)) = split(vars, cone, preferred) else { return self.make_bottom() };
        self.factors.retain(|factor| vars.binary_search(&factor.vars[0]).is_err());
        self.add_factors(factors.into_iter().map(Arc::new));
        for (pivot, row) in equations {
            self.equations.insert(pivot, primitive(row));
        }
    }

    /// Intersects with a half-space or a hyperplane over the free variables.
    fn cut(&mut self, expr: &Linear, is_equality: bool) -> Result<(), TooLarge> {
        let vars = self.neighbourhood(expr);
        let mut new = System::default();
        if is_equality { &mut new.linear } else { &mut new.conic }.push(to_row(&vars, expr));
        let cone = multiply(&vars, self.factors_of(expr), std::iter::empty())?.intersected(new)?;
        self.replace(&vars, cone, None);
        Ok(())
    }

    /// Keeps the points where an expression over the free variables is not negative, and says so; or
    /// else, if that would be too large, keeps them all.
    fn try_inequality(&mut self, expr: &Linear) -> bool {
        if self.is_bottom || self.minimum_of_reduced(expr).is_some_and(|least| !least.0.is_negative()) {
            return true;
        }
        if self.minimum_of_reduced(&-expr).is_some_and(|least| least.0.is_positive()) {
            self.make_bottom();
            return true;
        }
        let is_exact = self.cut(expr, false).is_ok();
        self.was_coarsened |= !is_exact;
        is_exact
    }

    /// Failing the inequality itself, keeps what follows from it for each variable alone.
    fn add_inequality(&mut self, expr: &Linear) {
        if self.try_inequality(expr) {
            return;
        }
        for (var, a) in expr.terms() {
            if let Some((least, scale)) = self.minimum(&-&expr.without(*var)) {
                self.try_inequality(&self.equations.reduce(&Linear::new([(*var, a * scale)], -least)));
            }
        }
    }

    /// Keeps the points where an expression over the free variables is zero.
    fn add_equality(&mut self, expr: &Linear) {
        if let Some(pivot) = self.equations.best_pivot(expr, |var| self.factor_of(var).is_none()) {
            self.equations.insert(pivot, expr.clone());
        } else if self.cut(expr, true).is_err() {
            self.add_inequality(expr);
            self.add_inequality(&self.equations.reduce(&-expr));
        }
    }

    /// Projects `var` out of its factor, whatever the equations say of it.
    fn project(&mut self, var: Var) {
        let Some(index) = self.factors.iter().position(|factor| factor.has(var)) else { return };
        let factor = self.factors.remove(index);
        if factor.vars.len() == 1 {
            return;
        }
        let line =
            System { linear: vec![unit_row(&factor.vars, column(&factor.vars, var))], conic: Vec::new() };
        match multiply(&factor.vars, [&*factor].into_iter(), std::iter::empty())
            .and_then(|cone| cone.spanned(line))
        {
            Ok(cone) => self.replace(&factor.vars, cone, None),
            Err(TooLarge) => {
                self.was_coarsened = true;
                factor
                    .inequalities()
                    .filter(|expr| !expr.mentions(var))
                    .for_each(|expr| self.add_inequality(&expr));
            }
        }
    }

    /// Makes `var` the pivot of the row of `pivot`, which changes no point.
    fn exchange(&mut self, var: Var, pivot: Var) -> Result<(), TooLarge> {
        let Some(row) = self.equations.row(pivot) else { return Ok(()) };
        let vars = self.neighbourhood(row);
        let cone = multiply(&vars, self.factors_of(row), [(pivot, row)].into_iter())?;
        self.equations.remove(pivot);
        self.replace(&vars, cone, Some(var));
        Ok(())
    }

    fn forget_one(&mut self, var: Var) {
        if self.equations.remove(var).is_some() {
            return;
        }
        if self.factor_of(var).is_some() {
            let exchanged = self.equations.pivot_beside(var).map(|pivot| self.exchange(var, pivot));
            self.was_coarsened |= matches!(exchanged, Some(Err(TooLarge)));
            self.project(var);
        }
        self.equations.forget(var);
    }
}

impl Domain for Polyhedron {
    fn to_top(&self) -> Polyhedron {
        Polyhedron::default()
    }

    fn assume(&mut self, constraints: &[Constraint]) {
        // Equalities and bounds go first, since they make the factors smaller.
        let rank = |c: &Constraint| usize::from(!c.is_equality()) * c.expr().terms().len().min(2);
        for constraint in (0..3).flat_map(|turn| constraints.iter().filter(move |c| rank(c) == turn)) {
            if self.is_bottom {
                return;
            }
            let (expr, scale) = self.equations.reduce_scaled(constraint.expr());
            if constraint.window().is_some() && !scale.is_one() {
                continue;
            }
            let reduced = constraint.with_expr(expr.into_owned());
            match reduced.as_truth() {
                Some(false) => self.make_bottom(),
                None if reduced.is_equality() => self.add_equality(reduced.expr()),
                None if reduced.is_inequality() => self.add_inequality(reduced.expr()),
                _ => {}
            }
        }
    }

    fn forget(&mut self, vars: &[Var]) {
        // Pivots go first: dropping their rows may save an exchange.
        vars.iter().for_each(|var| drop(self.equations.remove(*var)));
        vars.iter().for_each(|var| self.forget_one(*var));
    }

    fn assign(&mut self, var: Var, value: &Linear) {
        assign_by_equation(self, var, value);
    }

    fn constraints(&self) -> Vec<Constraint> {
        if self.is_bottom {
            return vec![Constraint::truth(false)];
        }
        let inequalities = self.factors.iter().flat_map(|factor| factor.inequalities());
        let equalities = self.equations.rows().map(|row| Constraint::zero(row.1.clone()));
        equalities.chain(inequalities.map(Constraint::non_negative)).collect()
    }

    fn range_of(&self, expr: &Linear) -> Range {
        let least = |expr: &Linear| self.minimum(expr).map(|least| least.0.div_ceil(&least.1));
        let (low, high) = (least(expr), least(&-expr).map(|least| -least));
        // With no integer between them there is no store, and any range is right.
        Range { high: high.map(|high| low.iter().fold(high, |high, low| high.max(low.clone()))), low }
    }

    fn settle(&mut self) {
        self.widenings = 0;
    }

    fn was_coarsened(&self) -> bool {
        self.was_coarsened
    }
}

impl fmt::Debug for Polyhedron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.constraints().fmt(f)
    }
}
