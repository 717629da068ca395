//! Existential quantifier elimination over the integers, after the Omega test (Pugh, 1991).
//!
//! Small moduli and coefficients are dealt with by a case for each remainder. A large modulus gets a
//! variable for its quotient, which mostly has few values or an exact shadow. Where it has neither,
//! the result would have a case for each remainder, and is only bounded. So no time grows with it.

use absint_budget as budget;
use itertools::{Itertools, iproduct};

use crate::omega::{Bound, Split, cheapest_variable, dark_shadow, real_shadow};
use crate::tidy::merge_parallel;
use crate::{Constraint, Cube, Int, Linear, Point, Set, Var, Window};

/// So many cases are taken without looking for a way with fewer.
const FEW_CASES: i64 = 16;
/// The limit on the cases of one split rises with the budget, from the first of these to the second.
const MOST_CASES: (u64, u64) = (32, 1024);
const STEPS_FOR_A_CASE: u64 = 20_000;
/// Quotients are numbered down from here. Each can make a modulus for the next, so they are limited.
const LAST_QUOTIENT: u32 = u32::MAX - (1 << 20);
const MOST_QUOTIENTS: u32 = 12;

/// Bounds on the points that some values of the hidden variables extend to a point of a cube.
#[derive(Default)]
pub struct Projection {
    pub certain: Set,
    /// Any others are among these. It is empty if the projection is exact.
    pub doubtful: Set,
}

impl Cube {
    /// Exactly the points that some values of the `hidden` variables extend to a point of the cube.
    /// It [gives up](budget::give_up) if they are too many cases.
    pub fn project(&self, hidden: impl Fn(Var) -> bool) -> Set {
        let Projection { certain, doubtful } = self.bound_projection(hidden);
        if doubtful.is_empty() { certain } else { budget::give_up() }
    }

    /// Like [`Cube::project`], with bounds in place of too many cases.
    pub fn bound_projection(&self, hidden: impl Fn(Var) -> bool) -> Projection {
        self.project_within(
            (budget::left() / STEPS_FOR_A_CASE).clamp(MOST_CASES.0, MOST_CASES.1) as i64,
            &hidden,
        )
    }

    /// The projection, if a few cases show that it is one cube.
    pub fn project_to_cube(&self, hidden: impl Fn(Var) -> bool) -> Option<Cube> {
        let Projection { certain, doubtful } = self.project_within(FEW_CASES, &hidden);
        certain.into_iter().exactly_one().ok().filter(|_| doubtful.is_empty())
    }

    fn project_within(&self, most_cases: i64, hidden: &dyn Fn(Var) -> bool) -> Projection {
        let hidden =
            &|var: Var| (LAST_QUOTIENT - MOST_QUOTIENTS..=LAST_QUOTIENT).contains(&var.0) || hidden(var);
        let mut elimination = Elimination {
            hidden,
            hint: self.witness(),
            most_cases,
            quotients: 0,
            is_doubtful: false,
            result: Projection::default(),
        };
        elimination.add(self.constraints().to_vec());
        elimination.result
    }

    /// The values of `var`, from the least to the greatest, if that is at most `most` of them.
    fn few_values(&self, var: Var, most: i64) -> Option<impl Iterator<Item = Int> + use<>> {
        let centre = self.witness().get(var);
        let reach = |sign: i64| {
            let allows = |distance: i64| {
                self.allows(&Constraint::non_negative(
                    Linear::from(var).plus(-centre).times(&Int::new(sign)).plus(-distance),
                ))
            };
            let (mut near, mut far) = (0, Some(most).filter(|&most| !allows(most))?);
            while far - near > 1 {
                let middle = if near == 0 { 1 } else { near.midpoint(far) };
                *if allows(middle) { &mut near } else { &mut far } = middle;
            }
            Some(near)
        };
        let (below, above) = (reach(-1)?, reach(1)?);
        let centre = centre.clone();
        (below + above < most).then(|| (-below..=above).map(move |offset| &centre + offset))
    }
}

struct Elimination<'a> {
    hidden: &'a dyn Fn(Var) -> bool,
    hint: &'a Point,
    most_cases: i64,
    /// How many variables have been made on the way to the present case.
    quotients: u32,
    /// Whether the present case has lost constraints.
    is_doubtful: bool,
    result: Projection,
}

impl Elimination<'_> {
    fn add(&mut self, constraints: Vec<Constraint>) {
        let (mut constraints, before) = (constraints, (self.quotients, self.is_doubtful));
        while let Some(rest) = merge_parallel(constraints).and_then(|merged| self.step(merged)) {
            constraints = rest;
        }
        (self.quotients, self.is_doubtful) = before;
    }

    /// Makes progress on one hidden variable. `None` once the result has all of `constraints`.
    fn step(&mut self, mut constraints: Vec<Constraint>) -> Option<Vec<Constraint>> {
        let hidden = self.hidden;
        let equalities = constraints.iter().filter(|c| c.is_equality());
        let pivots = equalities.flat_map(|c| {
            c.expr().terms().iter().filter(|term| hidden(term.0)).map(move |term| (c.expr(), term))
        });
        if let Some((equation, (var, pivot))) = pivots.min_by_key(|(_, term)| term.1.abs()) {
            let solvable = Constraint::divisible(equation.without(*var), &pivot.abs());
            return Some(constraints.iter().map(|c| c.eliminate(*var, equation)).chain([solvable]).collect());
        }
        let Some(var) = cheapest_variable(&constraints, hidden).map(|choice| choice.var) else {
            let result = if self.is_doubtful { &mut self.result.doubtful } else { &mut self.result.certain };
            result.extend(Cube::near(constraints, self.hint).map(|cube| cube.minimized()));
            return None;
        };
        let residues: Vec<usize> = (0..constraints.len())
            .filter(|&i| constraints[i].window().is_some() && constraints[i].expr().mentions(var))
            .collect();
        let Some(&narrowest) =
            residues.iter().min_by_key(|&&i| constraints[i].window().map(|window| &window.highest))
        else {
            return self.eliminate_between_bounds(Split::new(constraints, var));
        };
        let bounded = |side: fn(&Int) -> bool| {
            constraints.iter().any(|c| c.is_inequality() && c.expr().coefficient(var).is_some_and(side))
        };
        let has_free_choice =
            residues.len() == 1 && !(bounded(Int::is_positive) && bounded(Int::is_negative));
        let residue = constraints.swap_remove(narrowest);
        let Window { modulus, highest } = residue.window()?;
        if has_free_choice {
            // The variable can be as far out as the bounds need, in any residue class.
            let step = residue.expr().coefficient(var)?.gcd(modulus);
            constraints.retain(|c| !c.expr().mentions(var));
            constraints.push(Constraint::residue(residue.expr().without(var), &step, highest));
            return Some(constraints);
        }
        if *highest >= Int::new(FEW_CASES) {
            constraints.push(residue);
            return self.with_quotients(constraints, var);
        }
        for remainder in (highest + 1).naturals_below() {
            self.add(solve_congruence(&constraints, var, &residue.expr().clone().plus(-remainder), modulus));
        }
        None
    }

    /// Eliminates `var` once each remainder that it is in has become two bounds on a quotient.
    fn with_quotients(&mut self, constraints: Vec<Constraint>, var: Var) -> Option<Vec<Constraint>> {
        let mut bounds = Vec::new();
        for constraint in constraints {
            match constraint.window().filter(|_| constraint.expr().mentions(var)) {
                None => bounds.push(constraint),
                Some(_) if self.quotients == MOST_QUOTIENTS => self.is_doubtful = true,
                Some(Window { modulus, highest }) => {
                    let remainder =
                        constraint.expr() - &Linear::from(Var(LAST_QUOTIENT - self.quotients)).times(modulus);
                    bounds.extend(
                        [(-&remainder).plus(highest.clone()), remainder].map(Constraint::non_negative),
                    );
                    self.quotients += 1;
                }
            }
        }
        self.eliminate_between_bounds(Split::new(bounds, var))
    }

    /// Makes progress on a conjunction in which `var` has large coefficients on both sides. `Err`
    /// if no way is better than a case for each of so many `remainders`.
    fn without_remainders(
        &mut self,
        constraints: Vec<Constraint>,
        var: Var,
        remainders: &Int,
    ) -> Result<Option<Vec<Constraint>>, ()> {
        let Some(whole) = Cube::near(constraints.clone(), self.hint).map(|cube| cube.minimized()) else {
            return Ok(None);
        };
        let size =
            |constraints: &[Constraint]| constraints.iter().map(|c| c.expr().terms().len()).sum::<usize>();
        if size(whole.constraints()) < size(&constraints) {
            return Ok(Some(whole.constraints().to_vec()));
        }
        let is =
            |value: Int| [whole.constraints(), &[Constraint::zero(Linear::from(var).plus(-value))]].concat();
        let most = remainders.to_i64().map_or(self.most_cases, |count| count.min(self.most_cases));
        if let Some(values) = whole.few_values(var, most) {
            values.for_each(|value| self.add(is(value)));
            return Ok(None);
        }
        if *remainders <= Int::new(self.most_cases) {
            return Err(());
        }
        let split = Split::new(constraints, var);
        if !self.is_doubtful {
            self.add(split.shadow(dark_shadow));
            self.add(is(whole.witness().get(var).clone()));
        }
        self.is_doubtful = true;
        Ok(Some(split.shadow(real_shadow)))
    }

    /// Intervals on a line have a common integer if each lower and upper bound have one between them.
    fn eliminate_between_bounds(&mut self, split: Split) -> Option<Vec<Constraint>> {
        let Split { var, lower, upper, mut rest } = split;
        let others = rest.len();
        budget::spend(lower.len() * upper.len());
        let mut awkward = Vec::new();
        for (lower, upper) in iproduct!(&lower, &upper) {
            let real = Constraint::non_negative(real_shadow(lower, upper));
            if real != Constraint::non_negative(dark_shadow(lower, upper)) {
                match (lower.constraint.expr() + upper.constraint.expr()).as_constant() {
                    Some(gap) => rest.push(Constraint::residue(
                        lower.constraint.expr().without(var),
                        &lower.coefficient,
                        gap,
                    )),
                    None => awkward.push((lower, upper)),
                }
            }
            rest.push(real);
        }
        if awkward.is_empty() && lower.len() * upper.len() <= 2 * (lower.len() + upper.len()) {
            return Some(rest);
        }
        let mut cases = vec![Cube::near(rest.clone(), self.hint)?.minimized()];
        awkward
            .retain(|(lower, upper)| !cases[0].implies(&Constraint::non_negative(dark_shadow(lower, upper))));
        let remainders =
            awkward.iter().map(|(lower, upper)| (&lower.coefficient).min(&upper.coefficient)).max();
        if let Some(remainders) = remainders.filter(|&value| *value > Int::new(FEW_CASES)) {
            rest.truncate(others);
            rest.extend(lower.iter().chain(&upper).map(|bound| bound.constraint.clone()));
            if let Ok(progress) = self.without_remainders(rest, var, remainders) {
                return progress;
            }
        }
        for (lower, upper) in awkward {
            cases = cases.iter().flat_map(|case| with_integer_between(case, var, lower, upper)).collect();
        }
        for case in cases {
            self.add(case.constraints().to_vec());
        }
        None
    }
}

/// `constraints` and `modulus | expr`, where `var` now counts the solutions of that congruence.
///
/// With `expr = a·var + e` and `g = gcd(a, modulus)`, solutions exist when `g | e`, and they are
/// `g·var = modulus·t - u·e` for any `t`, where `u` is the inverse of `a/g` modulo `modulus/g`.
fn solve_congruence(constraints: &[Constraint], var: Var, expr: &Linear, modulus: &Int) -> Vec<Constraint> {
    const COUNTER: Var = Var(u32::MAX);
    let a = expr.coefficient(var).expect("the congruence mentions the variable");
    let common = a.gcd(modulus);
    let period = modulus.div_trunc(&common);
    let inverse = a.div_trunc(&common).inverse_modulo(&period).expect("the common factor is divided out");
    let inverse = if &inverse * 2 > period { inverse - &period } else { inverse };
    let rest = expr.without(var);
    let equation =
        &Linear::new([(var, common.clone()), (COUNTER, -modulus)], Int::ZERO) + &rest.times(&inverse);
    let substituted = constraints
        .iter()
        .map(|c| c.eliminate(var, &equation).rename(|v| if v == COUNTER { var } else { v }));
    substituted.chain([Constraint::divisible(rest, &common)]).collect()
}

/// The parts of `case` in which an integer lies between the two bounds.
fn with_integer_between(case: &Cube, var: Var, lower: &Bound, upper: &Bound) -> Vec<Cube> {
    if case.implies(&Constraint::non_negative(dark_shadow(lower, upper))) {
        return vec![case.clone()];
    }
    // The nearest integer inside the bound `a·var + e ≥ 0` leaves it a slack of `e mod a`.
    let (near, far) = if lower.coefficient <= upper.coefficient { (lower, upper) } else { (upper, lower) };
    let (offset, room) = (near.constraint.expr().without(var), real_shadow(lower, upper));
    let with_slack = |slack: Int| {
        case.and([
            Constraint::residue(offset.clone(), &near.coefficient, &slack),
            Constraint::non_negative(room.clone().plus(-(slack * &far.coefficient))),
        ])
    };
    near.coefficient.naturals_below().filter_map(with_slack).collect()
}
