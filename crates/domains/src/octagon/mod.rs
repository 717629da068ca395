//! Zones and octagons (Miné, "The octagon abstract domain", 2006), over the integers.

mod graph;
mod order;

use std::fmt;
use std::sync::Arc;

use absint_arith::{Constraint, Int, Linear, Var};
use absint_budget as budget;
use smallvec::SmallVec;

use self::graph::{Empty, Graph, Literal};
use crate::domain::assign_by_equation;
use crate::{Domain, Lattice, Range, Thresholds};

/// Conjunctions of `±x ≤ c` and `x - y ≤ c`.
pub type Zone = PairBounds<false>;
/// Conjunctions of `±x ≤ c` and `±x ± y ≤ c`.
pub type Octagon = PairBounds<true>;

/// Bounds on variables, on their differences and, if `SUMS`, on their sums.
#[derive(Clone, Default)]
pub struct PairBounds<const SUMS: bool> {
    /// Closed, and without rows in bottom.
    graph: Graph,
    is_bottom: bool,
    /// If the value is the result of a widening, that result before it was closed. The next widening
    /// starts from it, since closing can bring back a bound that was given up, for ever.
    unclosed: Option<Arc<Graph>>,
}

/// From a longer constraint only bounds on single variables are drawn.
const MOST_TERMS_FOR_PAIRS: usize = 12;

/// A sum of literals with positive weights.
type Weighted = SmallVec<[(Literal, Int); 4]>;

/// The variable part of `expr`, or of its negation.
fn weighted(expr: &Linear, negated: bool) -> Weighted {
    expr.terms().iter().map(|(var, a)| (Literal::new(*var, a.is_negative() != negated), a.abs())).collect()
}

impl<const SUMS: bool> PairBounds<SUMS> {
    fn allows(a: Literal, b: Literal) -> bool {
        SUMS || a.is_negative() != b.is_negative()
    }

    fn upper_bound(&self, terms: &[(Literal, Int)]) -> Option<Int> {
        match terms {
            [(a, weight), (b, same)] if weight == same => Some(self.graph.sum(*a, *b)? * weight),
            _ => terms.iter().try_fold(Int::ZERO, |sum, (literal, weight)| {
                Some(sum + self.graph.bound(*literal)? * weight)
            }),
        }
    }

    /// Assumes that `expr`, or its negation, is not negative.
    fn assume_sign(&mut self, expr: &Linear, negated: bool) -> Result<(), Empty> {
        let constant = if negated { -expr.constant() } else { expr.constant().clone() };
        let terms = weighted(expr, negated);
        match &terms[..] {
            [] if constant.is_negative() => return Err(Empty),
            [(a, _)] => return self.graph.add_bound(!*a, &constant),
            [(a, p), (b, q)] if p == q && Self::allows(*a, *b) => {
                return self.graph.add_sum(!*a, !*b, &constant);
            }
            _ => {}
        }
        // Take `weight` of one or two literals out of the sum. They must make up for the rest.
        let limit = |element: &Self, taken: &[usize], weight: &Int| {
            budget::spend(1 + terms.len() / 4);
            let mut rest = terms.clone();
            taken.iter().for_each(|&index| rest[index].1 -= weight);
            rest.retain(|term| !term.1.is_zero());
            Some((element.upper_bound(&rest)? + &constant).div_floor(weight))
        };
        for (i, (a, p)) in terms.iter().enumerate() {
            if let Some(bound) = limit(self, &[i], p) {
                self.graph.add_bound(!*a, &bound)?;
            }
            let partners = if terms.len() <= MOST_TERMS_FOR_PAIRS { &terms[..i] } else { &[] };
            for (j, (b, q)) in partners.iter().enumerate().filter(|(_, b)| Self::allows(*a, b.0)) {
                if let Some(bound) = limit(self, &[i, j], p.min(q)) {
                    self.graph.add_sum(!*a, !*b, &bound)?;
                }
            }
        }
        Ok(())
    }

    fn assume_one(&mut self, constraint: &Constraint) -> Result<(), Empty> {
        let expr = constraint.expr();
        if constraint.window().is_some() {
            let value = self.range_of(expr);
            let decided = value.as_single().map(|value| constraint.with_expr(value.clone().into()));
            return decided.map_or(Ok(()), |decided| self.assume_one(&decided));
        }
        self.assume_sign(expr, false)?;
        if constraint.is_equality() { self.assume_sign(expr, true) } else { Ok(()) }
    }
}

impl<const SUMS: bool> Lattice for PairBounds<SUMS> {
    fn is_bottom(&self) -> bool {
        self.is_bottom
    }

    fn is_included_in(&self, other: &Self) -> bool {
        self.is_bottom || (!other.is_bottom && self.graph.is_included_in(&other.graph))
    }

    fn join_with(&mut self, other: &Self) {
        if self.is_bottom {
            self.clone_from(other);
        } else if !other.is_bottom {
            self.graph = self.graph.join(&other.graph, Self::allows);
        }
        self.unclosed = None;
    }

    /// While equalities are being lost it only joins, as in Bagnara et al. (2005). There are
    /// finitely many to lose.
    fn widen_with(&mut self, next: &Self, thresholds: &Thresholds) {
        if next.is_included_in(self) {
            return;
        }
        let old = self.clone();
        self.join_with(next);
        if old.is_bottom || self.graph.equalities().count() < old.graph.equalities().count() {
            return;
        }
        let stable = old.unclosed.as_deref().unwrap_or(&old.graph).widen(&self.graph, thresholds);
        // It holds the stores of both operands, so it is not empty.
        self.graph = stable.closed().unwrap_or_default();
        self.unclosed = Some(Arc::new(stable));
    }
}

impl<const SUMS: bool> Domain for PairBounds<SUMS> {
    fn to_top(&self) -> Self {
        Self::default()
    }

    fn assume(&mut self, constraints: &[Constraint]) {
        self.unclosed = None;
        // What is drawn from a long constraint depends on the bounds, so the short ones go first.
        let is_short =
            |c: &&Constraint| c.window().is_none() && matches!(c.expr().terms(), [] | [_] | [_, _]);
        let mut ordered =
            constraints.iter().filter(is_short).chain(constraints.iter().filter(|c| !is_short(c)));
        if self.is_bottom || ordered.try_for_each(|constraint| self.assume_one(constraint)).is_err() {
            *self = PairBounds { is_bottom: true, ..Self::default() };
        }
    }

    fn forget(&mut self, vars: &[Var]) {
        self.unclosed = None;
        vars.iter().for_each(|var| self.graph.remove(*var));
    }

    fn assign(&mut self, var: Var, value: &Linear) {
        assign_by_equation(self, var, value);
    }

    fn constraints(&self) -> Vec<Constraint> {
        if self.is_bottom { vec![Constraint::truth(false)] } else { self.graph.reduced() }
    }

    fn range_of(&self, expr: &Linear) -> Range {
        Range {
            low: self.upper_bound(&weighted(expr, true)).map(|bound| expr.constant() - bound),
            high: self.upper_bound(&weighted(expr, false)).map(|bound| expr.constant() + bound),
        }
    }
}

impl<const SUMS: bool> fmt::Debug for PairBounds<SUMS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.constraints().fmt(f)
    }
}
