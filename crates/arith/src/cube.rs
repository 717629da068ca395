//! Conjunctions of constraints that have an integer solution.

use std::fmt;
use std::sync::Arc;

use absint_budget as budget;

use crate::nudge::nudge;
use crate::omega::find_point;
use crate::tidy::{connected, contradict, tidy};
use crate::{Constraint, Linear, Point, Var};

const FEW_FACES: usize = 8;

/// A conjunction of constraints. It is never empty: operations that could empty it return `None`.
///
/// It keeps one of its points, which settles most questions about it without a search.
/// Equality and hashing compare constraints, not the sets of points.
#[derive(Clone, Default)]
pub struct Cube(Arc<Inner>);

#[derive(Default)]
struct Inner {
    constraints: Vec<Constraint>,
    witness: Point,
}

impl Cube {
    /// Every point.
    pub fn all() -> Cube {
        Cube::default()
    }

    pub fn new(constraints: impl IntoIterator<Item = Constraint>) -> Option<Cube> {
        Cube::near(constraints.into_iter().collect(), &Point::default())
    }

    /// Like [`Cube::new`], and quicker the more of the constraints `hint` satisfies.
    pub fn near(constraints: Vec<Constraint>, hint: &Point) -> Option<Cube> {
        let constraints = tidy(constraints)?;
        let mut witness = hint.clone();
        for constraint in &constraints {
            if constraint.holds_at(&witness) {
                continue;
            }
            if let Some((var, value)) = nudge(&witness, constraint, constraints.iter()) {
                witness.set(var, value);
            } else {
                let (part, vars) = connected(constraints.iter(), constraint.expr().vars());
                let point = find_point(part)?;
                for var in vars {
                    witness.set(var, point.get(var).clone());
                }
            }
        }
        Some(Cube(Arc::new(Inner { constraints, witness })))
    }

    pub fn constraints(&self) -> &[Constraint] {
        &self.0.constraints
    }

    /// One point of the cube.
    pub fn witness(&self) -> &Point {
        &self.0.witness
    }

    /// The variables that occur, with repetitions.
    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.constraints().iter().flat_map(|c| c.expr().vars())
    }

    pub fn is_all(&self) -> bool {
        self.constraints().is_empty()
    }

    pub fn contains(&self, point: &Point) -> bool {
        self.constraints().iter().all(|c| c.holds_at(point))
    }

    /// The part of the cube that satisfies `more`.
    pub fn and(&self, more: impl IntoIterator<Item = Constraint>) -> Option<Cube> {
        let mut new = Vec::new();
        for constraint in more {
            if constraint.as_truth() != Some(true) && !self.constraints().contains(&constraint) {
                new.push(constraint);
            }
        }
        if new.is_empty() {
            return Some(self.clone());
        }
        new.extend_from_slice(self.constraints());
        Cube::near(new, self.witness())
    }

    pub fn intersect(&self, other: &Cube) -> Option<Cube> {
        if self.is_all() {
            return Some(other.clone());
        }
        if self.plainly_misses(other) {
            return None;
        }
        self.and(other.constraints().iter().cloned())
    }

    pub fn meets(&self, other: &Cube) -> bool {
        self.contains(other.witness()) || other.contains(self.witness()) || self.intersect(other).is_some()
    }

    /// Whether a bound of one cube contradicts a parallel bound of the other.
    fn plainly_misses(&self, other: &Cube) -> bool {
        budget::spend(1);
        let mut violated = other.constraints().iter().filter(|c| !c.holds_at(self.witness()));
        violated.any(|c| self.constraints().iter().any(|constraint| contradict(constraint, c)))
    }

    /// Whether some point of the cube satisfies `constraint`.
    pub fn allows(&self, constraint: &Constraint) -> bool {
        constraint.holds_at(self.witness())
            || (constraint.as_truth().is_none()
                && !self.constraints().iter().any(|present| contradict(present, constraint))
                && consistent_with(self.constraints().iter(), self.witness(), constraint))
    }

    /// Whether every point of the cube satisfies `constraint`.
    pub fn implies(&self, constraint: &Constraint) -> bool {
        budget::spend(1);
        constraint.holds_at(self.witness())
            && (constraint.as_truth().is_some()
                || self.constraints().contains(constraint)
                || !constraint.negations().iter().any(|negation| self.allows(negation)))
    }

    pub fn is_subset_of(&self, other: &Cube) -> bool {
        other.contains(self.witness()) && other.constraints().iter().all(|c| self.implies(c))
    }

    /// Disjoint cubes that make up the part outside `other`.
    pub fn minus(&self, other: &Cube) -> Vec<Cube> {
        if !self.meets(other) {
            return vec![self.clone()];
        }
        let mut pieces = Vec::new();
        let mut rest = self.clone();
        for constraint in other.constraints() {
            if rest.implies(constraint) {
                continue;
            }
            pieces.extend(constraint.negations().into_iter().filter_map(|negation| rest.and([negation])));
            rest = rest.and([constraint.clone()]).expect("the cubes meet");
        }
        pieces
    }

    /// The same points, with no constraint that the others imply, and with an equality for each
    /// inequality that cannot be strict.
    pub fn minimized(&self) -> Cube {
        if self.constraints().iter().all(|c| c.expr().terms().len() == 1 && c.window().is_none()) {
            return self.clone();
        }
        let mut touching: Vec<&Linear> =
            self.constraints().iter().filter(|c| c.is_inequality()).map(Constraint::expr).collect();
        touching.retain(|expr| expr.value_at(self.witness()).is_zero());
        let strict = |&expr: &&Linear| Constraint::positive(expr.clone());
        // Most often all can be strict together, which one search shows.
        if touching.len() > FEW_FACES && self.and(touching.iter().map(strict)).is_some() {
            touching.clear();
        }
        let equalities = touching
            .iter()
            .filter(|expr| !self.allows(&strict(expr)))
            .map(|&expr| Constraint::zero(expr.clone()));
        let mut kept = self.and(equalities).expect("the witness satisfies them").constraints().to_vec();
        // The most complicated constraints get the first chance to go.
        let mut order = kept.clone();
        order.sort_by_key(|c| std::cmp::Reverse((c.window().is_some(), c.expr().terms().len())));
        for candidate in order.iter().filter(|c| !c.is_equality()) {
            let others = kept.iter().filter(|c| *c != candidate);
            if !candidate
                .negations()
                .iter()
                .any(|negation| consistent_with(others.clone(), self.witness(), negation))
            {
                kept.retain(|c| c != candidate);
            }
        }
        Cube(Arc::new(Inner { constraints: kept, witness: self.witness().clone() }))
    }

    /// The points that land in this cube when the variables are given these values.
    pub fn substitute<'a>(&self, value: impl Fn(Var) -> Option<&'a Linear>) -> Option<Cube> {
        Cube::near(self.constraints().iter().map(|c| c.substitute(&value)).collect(), self.witness())
    }

    /// The larger cube of the constraints that are kept.
    pub fn relaxed(&self, keep: impl Fn(&Constraint) -> bool) -> Cube {
        let constraints = self.constraints().iter().filter(|c| keep(c)).cloned().collect();
        Cube(Arc::new(Inner { constraints, witness: self.witness().clone() }))
    }
}

/// Whether `extra` can be added to constraints of which `witness` is a solution.
fn consistent_with<'a>(
    satisfiable: impl Iterator<Item = &'a Constraint> + Clone,
    witness: &Point,
    extra: &Constraint,
) -> bool {
    if nudge(witness, extra, satisfiable.clone()).is_some() {
        return true;
    }

    let (mut part, _) = connected(satisfiable, extra.expr().vars());
    if part.is_empty() {
        return extra.as_truth() != Some(false);
    }
    part.push(extra.clone());
    find_point(part).is_some()
}

impl PartialEq for Cube {
    fn eq(&self, other: &Cube) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.constraints() == other.constraints()
    }
}

impl Eq for Cube {}

impl std::hash::Hash for Cube {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.constraints().hash(state);
    }
}

impl fmt::Debug for Cube {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::Infix(&[]).conjunction(self.constraints()))
    }
}
