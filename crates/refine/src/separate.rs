//! Separating dead-end states from bad ones.
//!
//! The integer program and the decision tree are those of Clarke, Gupta, Kukula and Strichman
//! (2002). Both work on samples, and take more from wherever their answer fails to separate.

use absint_arith::{Constraint, Cube, Point, Set, Var};
use absint_budget as budget;
use itertools::{Itertools, iproduct};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Separation {
    /// The constraints of the bad states that take part in the conflict with the dead ends.
    #[default]
    Conflict,
    /// What the bad states say of the fewest variables that tell the two apart.
    IntegerProgram,
    /// A decision tree, grown by information gain.
    Tree,
}

/// A call of Z3 takes about as long as this many steps.
const STEPS_FOR_Z3: usize = 5_000;

impl Separation {
    /// A set that holds `bad` and none of `dead_ends`, within `context`, with the variables that
    /// were made visible for it. The two have to be disjoint.
    pub(crate) fn separate(self, dead_ends: &Set, bad: &Set, context: &Set) -> (Set, Vec<Var>) {
        let (predicate, visible) = match self {
            Separation::Conflict => {
                (by_conflict(dead_ends, &bad.simplified_within(context), context), Vec::new())
            }
            Separation::Tree => (by_tree(&dead_ends.intersect(context), bad, context), Vec::new()),
            Separation::IntegerProgram => by_variables(&dead_ends.intersect(context), bad),
        };
        (predicate.simplified_within(context), visible)
    }
}

/// Each cube of `bad` is cut down to a core: no constraint can go without letting in a dead end.
fn by_conflict(dead_ends: &Set, bad: &Set, context: &Set) -> Set {
    let dead_ends = dead_ends.intersect(context);
    let core = |cube: &Cube| {
        // With an equality as two inequalities, one side may be enough.
        let mut core = cube.constraints().iter().flat_map(Constraint::halves).collect_vec();
        for index in (0..core.len()).rev() {
            let dropped = core.remove(index);
            if Set::satisfying(core.iter().cloned()).meets(&dead_ends) {
                core.insert(index, dropped);
            }
        }
        Set::satisfying(core)
    };
    bad.cubes().iter().flat_map(core).collect()
}

fn by_variables(dead_ends: &Set, bad: &Set) -> (Set, Vec<Var>) {
    let all = dead_ends.vars().chain(bad.vars()).sorted().dedup().collect_vec();
    let (mut visible, mut differences) = (Vec::new(), Vec::new());
    loop {
        let seen = |stores: &Set| stores.project(|var| !visible.contains(&var));
        let predicate = seen(bad);
        let Some(dead_end) = point_of_both(dead_ends, &predicate) else { return (predicate, visible) };
        // The bad state that looks the same, and agrees with it on as many other variables as come easily.
        let agree = |stores: Set, &var: &Var| {
            let value = Constraint::zero(absint_arith::Linear::from(var).plus(-dead_end.get(var)));
            Some(stores.intersect(&value.into())).filter(|part| !part.is_empty()).unwrap_or(stores)
        };
        let alike = visible.iter().chain(&all).fold(bad.clone(), agree);
        let twin = alike.cubes()[0].witness();
        differences.push(all.iter().copied().filter(|&var| twin.get(var) != dead_end.get(var)).collect_vec());
        budget::spend(STEPS_FOR_Z3);
        // Z3 gives up only when the time is over, and all the variables do separate.
        visible = absint_smt::least_hitting_set(&differences).unwrap_or_else(|_| all.clone());
    }
}

fn point_of_both(a: &Set, b: &Set) -> Option<Point> {
    iproduct!(a.cubes(), b.cubes()).find_map(|(a, b)| Some(a.intersect(b)?.witness().clone()))
}

fn by_tree(dead_ends: &Set, bad: &Set, context: &Set) -> Set {
    // The constraints of the bad states alone tell any of them from any dead end, so the search ends.
    let described = bad.simplified_within(context);
    let constraints = described.cubes().iter().chain(dead_ends.cubes()).flat_map(Cube::constraints);
    let tests = constraints.flat_map(Constraint::halves).unique().collect_vec();
    let mut samples: Vec<(Point, bool)> = Vec::new();
    loop {
        let predicate = grow(&samples.iter().collect_vec(), &tests);
        let missed = bad.cubes().iter().find_map(|cube| predicate.uncovered_part(cube));
        let missed = missed.map(|part| (part.witness().clone(), true));
        let wrong =
            missed.into_iter().chain(point_of_both(dead_ends, &predicate).map(|point| (point, false)));
        let known = samples.len();
        samples.extend(wrong);
        if samples.len() == known {
            return predicate;
        }
    }
}

/// The stores that a tree for `samples` calls bad.
fn grow(samples: &[&(Point, bool)], tests: &[Constraint]) -> Set {
    if samples.iter().map(|sample| sample.1).all_equal() {
        return Set::truth(samples.iter().any(|sample| sample.1));
    }
    budget::spend(samples.len() * tests.len());
    let divide = |test: &Constraint| -> (Vec<_>, Vec<_>) {
        samples.iter().partition(|sample| test.holds_at(&sample.0))
    };
    let candidates = tests
        .iter()
        .map(|test| (test, divide(test)))
        .filter(|(_, (yes, no))| !yes.is_empty() && !no.is_empty());
    let (test, (yes, no)) = candidates
        .min_by(|(_, a), (_, b)| {
            (disorder(&a.0) + disorder(&a.1)).total_cmp(&(disorder(&b.0) + disorder(&b.1)))
        })
        .expect("some test tells a bad state from a dead end");
    let test = Set::from(test.clone());
    grow(&yes, tests).intersect(&test).union(&grow(&no, tests).minus(&test))
}

/// The entropy of the labels, times their number.
fn disorder(samples: &[&(Point, bool)]) -> f64 {
    let bad = samples.iter().filter(|sample| sample.1).count();
    let bits = |count: usize| count as f64 * (samples.len() as f64 / count as f64).log2();
    [bad, samples.len() - bad].into_iter().filter(|&count| count > 0).map(bits).sum()
}

#[cfg(test)]
mod tests {
    use absint_arith::Linear;

    use super::*;

    const WAYS: [Separation; 3] = [Separation::Conflict, Separation::IntegerProgram, Separation::Tree];

    fn stores(rows: &[[i64; 4]]) -> Set {
        let fix =
            |(index, value): (usize, &i64)| Constraint::zero(Linear::from(Var::new(index)).plus(-value));
        rows.iter().flat_map(|row| Set::satisfying(row.iter().enumerate().map(fix))).collect()
    }

    #[test]
    fn every_way_separates_and_the_integer_program_needs_the_fewest_variables() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..40 {
            let rows = (0..7).map(|_| [(); 4].map(|()| random.i64(0..3))).unique().collect_vec();
            let (dead_rows, bad_rows) = rows.split_at(rows.len() / 2);
            let (dead_ends, bad) = (stores(dead_rows), stores(bad_rows));
            for way in WAYS {
                let (predicate, _) = way.separate(&dead_ends, &bad, &Set::all());
                assert!(bad.is_subset_of(&predicate) && !predicate.meets(&dead_ends), "{way:?} on {rows:?}");
            }
            let separates = |vars: &Vec<usize>| {
                iproduct!(dead_rows, bad_rows).all(|(a, b)| vars.iter().any(|&var| a[var] != b[var]))
            };
            let fewest = (0..4).powerset().find(separates).unwrap().len();
            assert_eq!(by_variables(&dead_ends, &bad).1.len(), fewest, "{rows:?}");
        }
    }

    #[test]
    fn constraints_outside_the_conflict_are_dropped() {
        let (predicate, _) =
            Separation::Conflict.separate(&stores(&[[0, 1, 2, 3]]), &stores(&[[0, 1, 5, 3]]), &Set::all());
        assert_eq!(predicate, Constraint::non_negative(Linear::from(Var::new(2)).plus(-5)).into());
    }
}
