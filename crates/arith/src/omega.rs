//! Finding an integer point of a conjunction: Pugh's Omega test (1991), with branch and bound
//! where eliminating a variable would multiply the constraints.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};

use crate::simplex::Problem;
use crate::tidy::merge_parallel;
use crate::{Constraint, Int, Linear, Point, Var};

/// Eliminations that make at most this many constraints are done without looking for a shortcut.
const FEW_PAIRS: usize = 12;
const BRANCH_AND_BOUND_NODES: usize = 24;
/// With more planes to search than the first of these, a longer branch and bound comes first. With
/// more than the second, as a large modulus makes, the search is given up.
const FEW_PLANES: i64 = 32;
const MOST_PLANES: i64 = 2048;
const NODES_BEFORE_MANY_PLANES: usize = 400;

/// A solution, if there is one. It may also give values to variables above those of `constraints`.
pub(crate) fn find_point(mut constraints: Vec<Constraint>) -> Option<Point> {
    let mut fresh =
        constraints.iter().filter_map(|c| c.expr().vars().next_back()).max().map_or(0, |var| var.0);
    for index in 0..constraints.len() {
        if let Some(window) = constraints[index].window() {
            fresh += 1;
            let remainder = constraints[index].expr() - &Linear::from(Var(fresh)).times(&window.modulus);
            constraints.push(Constraint::non_negative((-&remainder).plus(window.highest.clone())));
            constraints[index] = Constraint::non_negative(remainder);
        }
    }
    solve(constraints)
}

fn solve(constraints: Vec<Constraint>) -> Option<Point> {
    solve_merged(merge_parallel(constraints)?)
}

/// The recursion is as deep as there are variables, so it takes more stack where it needs to.
fn solve_merged(constraints: Vec<Constraint>) -> Option<Point> {
    stacker::maybe_grow(128 << 10, 4 << 20, || eliminate_one(constraints))
}

fn eliminate_one(constraints: Vec<Constraint>) -> Option<Point> {
    if constraints.iter().all(|c| c.accepts(c.expr().constant())) {
        return Some(Point::default());
    }
    let equality_terms = constraints
        .iter()
        .filter(|c| c.is_equality())
        .flat_map(|c| c.expr().terms().iter().map(move |term| (c.expr(), term)));
    match equality_terms.min_by_key(|(_, term)| term.1.abs()) {
        Some((equation, (var, pivot))) => solve_equality(&constraints, equation, *var, pivot),
        None => solve_inequalities(constraints),
    }
}

/// Substitutes for `var`. If its coefficient is no unit, the substitution is a change of basis
/// that leaves smaller coefficients in `equation`, as a step of Euclid's algorithm does.
fn solve_equality(constraints: &[Constraint], equation: &Linear, var: Var, pivot: &Int) -> Option<Point> {
    let rest = equation.without(var);
    let value = if pivot.is_unit() {
        rest.times(&-pivot)
    } else {
        let quotients = rest.terms().iter().map(|(other, a)| (*other, -a.div_floor(pivot)));
        Linear::new(quotients.chain([(var, Int::ONE)]), -rest.constant().div_floor(pivot))
    };
    let mut point =
        solve(constraints.iter().map(|c| c.substitute(|v| (v == var).then_some(&value))).collect())?;
    point.set(var, value.value_at(&point));
    Some(point)
}

fn solve_inequalities(constraints: Vec<Constraint>) -> Option<Point> {
    let choice = cheapest_variable(&constraints, |_| true)?;
    let few = choice.pairs() <= FEW_PAIRS;
    if !few && let Some(answer) = branch_and_bound(&mut constraints.clone(), &mut { BRANCH_AND_BOUND_NODES })
    {
        return answer;
    }
    let mut split = Split::new(constraints, choice.var);
    if choice.pairs() == 0 {
        absint_budget::spend(1 + split.rest.len() / 4);
        let point = solve_merged(std::mem::take(&mut split.rest))?;
        return Some(split.extend(point));
    }
    if let Some(point) = solve(split.shadow(dark_shadow)) {
        return Some(split.extend(point));
    }
    if choice.is_exact() {
        return None;
    }
    solve(split.shadow(real_shadow))?;
    let all = || {
        split
            .rest
            .iter()
            .chain(split.lower.iter().chain(&split.upper).map(|bound| &bound.constraint))
            .cloned()
    };
    if few && let Some(answer) = branch_and_bound(&mut all().collect(), &mut { BRANCH_AND_BOUND_NODES }) {
        return answer;
    }
    // A solution outside the dark shadow lies close to one of the bounds on either side. It does so
    // anyway if two parallel bounds are close to each other.
    let close_to = |near: &[Bound], far: &[Bound]| -> Vec<(Linear, Int)> {
        let widest = &far.iter().map(|bound| bound.coefficient.clone()).fold(Int::ONE, Int::max);
        let planes = |a: &Int| (a * widest - a - widest).div_floor(widest) + 1;
        near.iter().map(|bound| (bound.constraint.expr().clone(), planes(&bound.coefficient))).collect()
    };
    let count = |planes: &[(Linear, Int)]| planes.iter().fold(Int::ZERO, |sum, plane| sum + &plane.1);
    let mut planes = close_to(&split.lower, &split.upper);
    if count(&planes) > Int::new(FEW_PLANES) {
        let bounds = all().collect_vec();
        let slabs = bounds.iter().tuple_combinations().filter_map(|(first, second)| {
            Some(vec![(first.expr().clone(), (first.expr() + second.expr()).as_constant()? + 1)])
        });
        planes = slabs
            .chain([close_to(&split.upper, &split.lower), planes])
            .min_by_key(|candidate| count(candidate))?;
    }
    if count(&planes) > Int::new(FEW_PLANES) {
        if let Some(answer) = branch_and_bound(&mut all().collect(), &mut { NODES_BEFORE_MANY_PLANES }) {
            return answer;
        }
        if count(&planes) > Int::new(MOST_PLANES) {
            absint_budget::give_up();
        }
    }
    planes.into_iter().find_map(|(expr, count)| {
        count
            .naturals_below()
            .find_map(|offset| solve(all().chain([Constraint::zero(expr.clone().plus(-offset))]).collect()))
    })
}

/// The answer, unless `nodes` runs out first.
fn branch_and_bound(constraints: &mut Vec<Constraint>, nodes: &mut usize) -> Option<Option<Point>> {
    *nodes = nodes.checked_sub(1)?;
    let problem = Problem {
        inequalities: constraints.iter().map(|c| c.expr().clone()).collect(),
        ..Problem::default()
    };
    let Some(solution) = problem.solve() else { return Some(None) };
    // A variable with a large coefficient is a quotient, and has far fewer values than the others.
    let weight = |var: Var| {
        let coefficients = constraints.iter().filter_map(|c| c.expr().coefficient(var));
        Reverse(coefficients.map(Int::abs).max().filter(|value| *value > Int::new(FEW_PLANES)))
    };
    let fractions = solution.iter().filter(|(_, value)| !value.is_integer());
    let Some((var, value)) = fractions.min_by_key(|(var, _)| weight(**var)) else {
        return Some(Some(
            solution.iter().map(|(var, value)| (*var, value.numer().clone().into())).collect(),
        ));
    };
    let above_floor = Linear::from(*var).plus(-Int::from(value.clone().floor().into_numer_denom().0));
    for side in [Constraint::non_negative(-&above_floor), Constraint::positive(above_floor)] {
        constraints.push(side);
        let answer = branch_and_bound(constraints, nodes);
        constraints.pop();
        if let Some(point) = answer? {
            return Some(Some(point));
        }
    }
    Some(None)
}

/// How a variable occurs in a conjunction.
pub(crate) struct Occurrences {
    pub var: Var,
    /// The number of lower bounds and of upper bounds.
    bounds: [usize; 2],
    /// Whether every lower bound, and every upper bound, has a unit coefficient.
    units: [bool; 2],
}

impl Occurrences {
    fn pairs(&self) -> usize {
        self.bounds[0] * self.bounds[1]
    }

    /// Whether the real shadow and the dark shadow are the same.
    fn is_exact(&self) -> bool {
        self.units[0] || self.units[1]
    }
}

/// The `eligible` variable whose elimination is best: exact if possible, and small.
pub(crate) fn cheapest_variable(
    constraints: &[Constraint],
    eligible: impl Fn(Var) -> bool,
) -> Option<Occurrences> {
    let mut table: Vec<Occurrences> = Vec::new();
    for constraint in constraints {
        for (var, a) in constraint.expr().terms().iter().filter(|term| eligible(term.0)) {
            let index = table.binary_search_by_key(var, |entry| entry.var).unwrap_or_else(|index| {
                table.insert(index, Occurrences { var: *var, bounds: [0; 2], units: [true; 2] });
                index
            });
            let side = usize::from(a.is_negative());
            table[index].bounds[side] += 1;
            table[index].units[side] &= a.is_unit();
            if !constraint.is_inequality() {
                table[index].units = [false; 2];
            }
        }
    }
    table.into_iter().min_by_key(|entry| (!entry.is_exact(), entry.pairs()))
}

/// An inequality on the variable of a [`Split`], with the size of its coefficient there.
pub(crate) struct Bound {
    pub constraint: Constraint,
    pub coefficient: Int,
}

/// A conjunction in which `var` occurs only in inequalities, sorted by what they say of it.
pub(crate) struct Split {
    pub var: Var,
    pub lower: Vec<Bound>,
    pub upper: Vec<Bound>,
    pub rest: Vec<Constraint>,
}

impl Split {
    pub fn new(constraints: Vec<Constraint>, var: Var) -> Split {
        let mut split =
            Split { var, lower: Vec::new(), upper: Vec::new(), rest: Vec::with_capacity(constraints.len()) };
        for constraint in constraints {
            match constraint.expr().coefficient(var).cloned() {
                None => split.rest.push(constraint),
                Some(a) if a.is_positive() => split.lower.push(Bound { constraint, coefficient: a }),
                Some(a) => split.upper.push(Bound { constraint, coefficient: -a }),
            }
        }
        split
    }

    pub fn shadow(&self, of_pair: fn(&Bound, &Bound) -> Linear) -> Vec<Constraint> {
        absint_budget::spend(self.lower.len() * self.upper.len());
        let pairs = iproduct!(&self.lower, &self.upper)
            .map(|(lower, upper)| Constraint::non_negative(of_pair(lower, upper)));
        self.rest.iter().cloned().chain(pairs).collect()
    }

    /// Gives the variable the value nearest to zero that fits a point of the dark shadow.
    fn extend(&self, mut point: Point) -> Point {
        point.set(self.var, Int::ZERO);
        let room = |bound: &Bound| bound.constraint.expr().value_at(&point).div_floor(&bound.coefficient);
        let raised = self.lower.iter().map(|bound| -room(bound)).fold(Int::ZERO, Int::max);
        let value = self.upper.iter().map(room).fold(raised, Int::min);
        point.set(self.var, value);
        point
    }
}

/// Non-negative exactly where a rational value lies between the bounds.
pub(crate) fn real_shadow(lower: &Bound, upper: &Bound) -> Linear {
    lower.constraint.expr().combine(&upper.coefficient, upper.constraint.expr(), &lower.coefficient)
}

/// Non-negative only where an integer lies between the bounds.
pub(crate) fn dark_shadow(lower: &Bound, upper: &Bound) -> Linear {
    real_shadow(lower, upper).plus(-((&lower.coefficient - 1) * (&upper.coefficient - 1)))
}
