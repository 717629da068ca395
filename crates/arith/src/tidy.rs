//! Cheap, syntactic clean-up of a conjunction. Nothing here searches.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use absint_budget as budget;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::{Constraint, Int, Linear, Var};

const LONG_LIST: usize = 32;

/// An equivalent conjunction in which equalities are substituted and parallel bounds are merged;
/// `None` if that shows a contradiction.
pub(crate) fn tidy(mut constraints: Vec<Constraint>) -> Option<Vec<Constraint>> {
    loop {
        substitute_equalities(&mut constraints);
        let equalities = |constraints: &[Constraint]| constraints.iter().filter(|c| c.is_equality()).count();
        let before = equalities(&constraints);
        constraints = merge_parallel(constraints)?;
        if equalities(&constraints) <= before {
            return Some(constraints);
        }
    }
}

/// Solves each equality for its last variable with a unit coefficient, and substitutes that.
fn substitute_equalities(constraints: &mut [Constraint]) {
    // In a long list, looking for a variable that occurs only once would take most of the time.
    let mut repeated: Option<BTreeSet<Var>> = (constraints.len() > LONG_LIST).then(|| {
        let vars = constraints.iter().flat_map(|c| c.expr().vars()).sorted_unstable();
        vars.tuple_windows().filter_map(|(var, next)| (var == next).then_some(var)).collect()
    });
    for index in 0..constraints.len() {
        if !constraints[index].is_equality() {
            continue;
        }
        let Some(&(pivot, _)) = constraints[index].expr().terms().iter().rfind(|term| term.1.is_unit())
        else {
            continue;
        };
        if let Some(repeated) = &mut repeated {
            if !repeated.contains(&pivot) {
                continue;
            }
            repeated.extend(constraints[index].expr().vars());
        }
        budget::spend(constraints.len() / 16);
        for other in 0..constraints.len() {
            if other != index && constraints[other].expr().mentions(pivot) {
                constraints[other] = constraints[other].eliminate(pivot, constraints[index].expr());
            }
        }
    }
}

/// Sorts, and keeps only the tightest bounds in each direction. Bounds that meet become an equality.
pub(crate) fn merge_parallel(mut constraints: Vec<Constraint>) -> Option<Vec<Constraint>> {
    budget::spend(constraints.len() + 1);
    if constraints.iter().any(|c| c.as_truth() == Some(false)) {
        return None;
    }
    constraints.retain(|c| c.as_truth().is_none());
    constraints.sort_unstable_by(|a, b| {
        compare_directions(a.expr(), b.expr())
            .then_with(|| a.relation().cmp(b.relation()))
            .then_with(|| a.expr().leads_negative().cmp(&b.expr().leads_negative()))
            .then_with(|| a.expr().constant().cmp(b.expr().constant()))
    });
    let mut consistent = true;
    // Within one direction the order is: equalities, lower bounds, upper bounds, tightest first.
    constraints.dedup_by(|next, kept| {
        if next.window().is_some() || compare_directions(next.expr(), kept.expr()).is_ne() {
            return next == kept;
        }
        let (value, other) = (next.expr().constant(), kept.expr().constant());
        let opposed = next.expr().leads_negative() != kept.expr().leads_negative();
        let slack = if opposed { value + other } else { value - other };
        consistent &= if next.is_equality() { slack.is_zero() } else { !slack.is_negative() };
        if opposed && kept.is_inequality() {
            if !slack.is_zero() {
                return false;
            }
            *kept = Constraint::zero(kept.expr().clone());
        }
        true
    });
    consistent.then_some(constraints)
}

/// Orders the variable parts of two expressions, taking `e` and `-e` as equal.
#[inline]
fn compare_directions(a: &Linear, b: &Linear) -> Ordering {
    // The first variables nearly always differ.
    a.vars().next().cmp(&b.vars().next()).then_with(|| compare_terms(a, b))
}

fn compare_terms(a: &Linear, b: &Linear) -> Ordering {
    let (flip_a, flip_b) = (a.leads_negative(), b.leads_negative());
    for ((x, p), (y, q)) in a.terms().iter().zip(b.terms()) {
        let order = x.cmp(y).then_with(|| match (flip_a, flip_b) {
            (false, false) => p.cmp(q),
            (true, true) => q.cmp(p),
            (true, false) => (-p).cmp(q),
            (false, true) => p.cmp(&-q),
        });
        if order.is_ne() {
            return order;
        }
    }
    a.terms().len().cmp(&b.terms().len())
}

/// The constraints that are linked to `seeds` by a chain of shared variables, and their variables
/// in order.
pub(crate) fn connected<'a>(
    constraints: impl Iterator<Item = &'a Constraint> + Clone,
    seeds: impl Iterator<Item = Var>,
) -> (Vec<Constraint>, Vec<Var>) {
    let mut vars: Vec<Var> = seeds.sorted_unstable().dedup().collect();
    let touches = |c: &Constraint, vars: &[Var]| c.expr().vars().any(|var| vars.binary_search(&var).is_ok());
    let mut apart: SmallVec<[&Constraint; 16]> =
        constraints.clone().filter(|c| c.expr().terms().len() > 1).collect();
    loop {
        let known = vars.len();
        apart.retain(|constraint| {
            let is_linked = touches(constraint, &vars);
            for var in constraint.expr().vars().filter(|_| is_linked) {
                if let Err(index) = vars.binary_search(&var) {
                    vars.insert(index, var);
                }
            }
            !is_linked
        });
        if vars.len() == known {
            return (constraints.filter(|c| touches(c, &vars)).cloned().collect(), vars);
        }
        // A chain that runs against the order would otherwise take a pass for each link.
        apart.reverse();
    }
}

/// Whether two constraints bound the same direction to disjoint ranges.
pub(crate) fn contradict(a: &Constraint, b: &Constraint) -> bool {
    distance(a, b).is_some_and(|distance| distance.is_positive())
}

/// If two constraints bound the same direction from opposite sides, how far apart their ranges are.
pub(crate) fn distance(a: &Constraint, b: &Constraint) -> Option<Int> {
    if a.window().is_some() || b.window().is_some() || compare_directions(a.expr(), b.expr()).is_ne() {
        return None;
    }
    let (p, q) = (a.expr().constant(), b.expr().constant());
    if a.expr().leads_negative() != b.expr().leads_negative() {
        return Some(-(p + q));
    }
    match (a.is_equality(), b.is_equality()) {
        (true, true) => Some((p - q).abs()),
        (true, false) => Some(p - q),
        (false, true) => Some(q - p),
        (false, false) => None,
    }
}
