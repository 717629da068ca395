//! Replacing two cubes by one, where their union is a cube (Verdoolaege, 2015).

use absint_budget as budget;
use itertools::iproduct;

use crate::tidy::{contradict, distance};
use crate::{Constraint, Cube, Int, Point, Window};

const CORNERS_TRIED: usize = 4;
const PAIRS_TRIED: usize = 2;

/// The cube whose points are exactly those of `a` and `b`, if one is found.
///
/// The candidate is made of the constraints of each that the other satisfies too, perhaps after a
/// small relaxation. It contains both by construction, and is accepted only if it has no more.
pub(crate) fn coalesce(a: &Cube, b: &Cube) -> Option<Cube> {
    budget::spend(1);
    let dense = a.constraints().iter().chain(b.constraints()).all(|c| c.window().is_none());
    if dense && has_plain_gap(a, b) {
        return None;
    }
    if b.is_subset_of(a) {
        return Some(a.clone());
    }
    if a.is_subset_of(b) {
        return Some(b.clone());
    }
    if dense && (has_missing_corner(a, b) || lies_apart(a, b) || lies_apart(b, a)) {
        return None;
    }
    if has_point_between(a, b) {
        return None;
    }
    let mut shared = valid_on(a, b);
    shared.extend(valid_on(b, a));
    let hull = Cube::near(shared, a.witness())?;
    let outside_a =
        a.constraints().iter().filter(|c| !hull.constraints().contains(c)).flat_map(Constraint::negations);
    let exact = outside_a.filter_map(|negation| hull.and([negation])).all(|piece| piece.is_subset_of(b));
    exact.then(|| hull.minimized())
}

/// Whether two parallel bounds leave a layer of points between the cubes.
fn has_plain_gap(a: &Cube, b: &Cube) -> bool {
    let mut violated = b.constraints().iter().filter(|c| !c.holds_at(a.witness()));
    violated.any(|c| {
        a.constraints().iter().filter_map(|constraint| distance(constraint, c)).any(|apart| apart > Int::ONE)
    })
}

/// Whether a point that mixes the two witnesses is in neither cube, though it is in any candidate.
/// This takes no search, and rules out most pairs.
fn has_missing_corner(a: &Cube, b: &Cube) -> bool {
    [(a, b), (b, a)].into_iter().any(|(cube, other)| {
        let cut = cube.constraints().iter().filter(|c| !c.holds_at(other.witness()));
        cut.flat_map(|c| c.expr().vars()).take(CORNERS_TRIED).any(|var| {
            let mut corner = cube.witness().clone();
            corner.set(var, other.witness().get(var).clone());
            budget::spend(1);
            // A candidate's constraints hold at both witnesses, so along each face the corner only
            // has to be no further out than one of them, or than the face itself.
            let is_enclosed = |c: &Constraint| {
                let [at_corner, at_a, at_b] =
                    [&corner, a.witness(), b.witness()].map(|point| c.expr().value_at(point));
                let within = |sign: i64| {
                    let outermost = (&at_a * sign).min(&at_b * sign).min(Int::ZERO);
                    outermost < Int::MINUS_ONE || &at_corner * sign >= outermost
                };
                within(1) && (!c.is_equality() || within(-1))
            };
            let mut faces = a.constraints().iter().chain(b.constraints()).filter(|c| c.expr().mentions(var));
            !cube.contains(&corner) && !other.contains(&corner) && faces.all(is_enclosed)
        })
    })
}

/// Whether a whole layer of points separates `other` from a face of `cube`.
fn lies_apart(cube: &Cube, other: &Cube) -> bool {
    let violated = cube.constraints().iter().filter(|c| !c.holds_at(other.witness()));
    violated
        .flat_map(Constraint::halves)
        .any(|face| !other.allows(&Constraint::non_negative(face.expr().clone().plus(1))))
}

/// Whether some point is in neither cube, and yet satisfies each constraint that could be the
/// candidate's. That takes one search, where finding the candidate takes one for each constraint.
fn has_point_between(a: &Cube, b: &Cube) -> bool {
    let (mut plausible, mut outside) = (Vec::new(), Vec::new());
    for (cube, point) in [(a, b.witness()), (b, a.witness())] {
        let mut ways_out = Vec::new();
        for constraint in cube.constraints() {
            if constraint.holds_at(point) {
                plausible.push(constraint.clone());
                continue;
            }
            plausible
                .extend(relaxations(constraint, point).into_iter().flatten().filter(|c| c.holds_at(point)));
            ways_out.extend(constraint.negations().into_iter().filter(|c| c.holds_at(point)));
        }
        outside.push(ways_out);
    }
    let pairs = iproduct!(&outside[0], &outside[1]).filter(|(first, second)| !contradict(first, second));
    pairs.take(PAIRS_TRIED).any(|(first, second)| {
        Cube::near([first, second].into_iter().chain(&plausible).cloned().collect(), a.witness()).is_some()
    })
}

/// Constraints that hold on both cubes, derived from those of the first.
fn valid_on(cube: &Cube, other: &Cube) -> Vec<Constraint> {
    let mut valid = Vec::new();
    for constraint in cube.constraints() {
        if other.implies(constraint) {
            valid.push(constraint.clone());
            continue;
        }
        for candidates in relaxations(constraint, other.witness()) {
            valid.extend(candidates.into_iter().find(|c| c.as_truth().is_none() && other.implies(c)));
        }
    }
    valid
}

/// For each half of `constraint`, slightly weaker ones that might take in `point`, best first.
fn relaxations(constraint: &Constraint, point: &Point) -> Vec<Vec<Constraint>> {
    let expr = constraint.expr();
    let Some(Window { modulus, highest }) = constraint.window() else {
        let of_half = |half: Constraint| {
            let wider = Constraint::non_negative(half.expr().clone().plus(1));
            if constraint.is_equality() { vec![half, wider] } else { vec![wider] }
        };
        return constraint.halves().into_iter().map(of_half).collect();
    };
    let coarser =
        highest.is_zero().then(|| Constraint::divisible(expr.clone(), &expr.value_at(point).gcd(modulus)));
    let wider = [0, 1].map(|offset| Constraint::residue(expr.clone().plus(offset), modulus, &(highest + 1)));
    vec![coarser.into_iter().chain(wider).collect()]
}
