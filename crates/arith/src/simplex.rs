//! Exact linear programming: is there a rational solution?
//!
//! Each row of the tableau is an equation with integer coefficients. Variables of either sign are
//! solved for first and set aside; the rest is the dual simplex method with Bland's rule, which
//! cannot cycle.

use std::collections::{BTreeMap, BTreeSet};

use absint_budget as budget;
use rug::Rational;

use crate::{Int, Linear, Var};

/// Linear constraints over the rationals.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// Each is zero.
    pub equations: Vec<Linear>,
    /// Each is at least zero.
    pub inequalities: Vec<Linear>,
    /// Variables that are at least zero. Any other takes either sign.
    pub non_negative: BTreeSet<Var>,
}

/// The value of each variable; one that is missing is zero.
pub type Solution = BTreeMap<Var, Rational>;

/// An equation, solved for `basic`, whose coefficient is positive.
struct Row {
    basic: Var,
    equation: Linear,
}

impl Problem {
    pub fn solve(&self) -> Option<Solution> {
        let last = self.equations.iter().chain(&self.inequalities).filter_map(|e| e.vars().next_back()).max();
        let first_slack = last.map_or(0, |var| var.0 + 1);
        let with_slack =
            self.inequalities.iter().zip(first_slack..).map(|(e, slack)| e - &Linear::from(Var(slack)));
        let mut pending: Vec<Linear> = with_slack.chain(self.equations.iter().cloned()).collect();

        let is_free = |var: &Var| var.0 < first_slack && !self.non_negative.contains(var);
        let mut definitions = Vec::new();
        // Short rows first keeps the tableau sparse.
        pending.sort_by_key(|equation| std::cmp::Reverse(equation.terms().len()));
        let mut signed = Vec::new();
        while let Some(equation) = pending.pop() {
            let free = equation.vars().find(is_free);
            match free {
                Some(var) => {
                    let row = Row::new(var, equation);
                    row.eliminate_from(&mut pending);
                    definitions.push(row);
                }
                None => signed.push(equation),
            }
        }

        let mut rows: Vec<Row> = Vec::new();
        while let Some(equation) = signed.pop() {
            let last = equation.vars().next_back();
            match last {
                Some(var) => {
                    let row = Row::new(var, equation);
                    row.eliminate_from(signed.iter_mut().chain(rows.iter_mut().map(|row| &mut row.equation)));
                    rows.push(row);
                }
                None if equation.constant().is_zero() => {}
                None => return None,
            }
        }

        // With the other variables at zero, a basic one is negative when the constant is positive.
        while let Some(index) = (0..rows.len())
            .filter(|&i| rows[i].equation.constant().is_positive())
            .min_by_key(|&i| rows[i].basic)
        {
            let equation = rows.swap_remove(index).equation;
            let entering = equation.terms().iter().find(|term| term.1.is_negative())?.0;
            let row = Row::new(entering, equation);
            row.eliminate_from(rows.iter_mut().map(|row| &mut row.equation));
            rows.push(row);
        }

        let mut solution = Solution::new();
        for row in rows.iter().chain(definitions.iter().rev()) {
            let value = row.value(&solution);
            if !value.is_zero() {
                solution.insert(row.basic, value);
            }
        }
        solution.split_off(&Var(first_slack));
        Some(solution)
    }
}

impl Row {
    fn new(basic: Var, equation: Linear) -> Row {
        let negative = equation.coefficient(basic).is_some_and(Int::is_negative);
        Row { basic, equation: if negative { -&equation } else { equation } }
    }

    fn pivot(&self) -> &Int {
        self.equation.coefficient(self.basic).expect("a row mentions its basic variable")
    }

    /// Removes the basic variable from `others`, scaling them only by positive numbers.
    fn eliminate_from<'a>(&self, others: impl IntoIterator<Item = &'a mut Linear>) {
        let pivot = self.pivot();
        let mut visited = 0;
        for other in others {
            visited += 1;
            if let Some(a) = other.coefficient(self.basic) {
                let combined = other.combine(pivot, &self.equation, &-a);
                budget::spend(1 + combined.terms().len() / 4);
                let divisor = combined.content().gcd(combined.constant());
                *other = if divisor.is_zero() { combined } else { combined.divided_by(&divisor) };
            }
        }
        budget::spend(visited / 8);
    }

    /// The value of the basic variable, which `solution` does not have yet.
    fn value(&self, solution: &Solution) -> Rational {
        let mut sum = Rational::from(self.equation.constant().to_big());
        for (var, a) in self.equation.terms() {
            if let Some(value) = solution.get(var) {
                sum += value.clone() * a.to_big();
            }
        }
        -sum / self.pivot().to_big()
    }
}

/// The least positive multiple of `solution` that is integral.
pub fn integral_multiple(solution: &Solution) -> crate::Point {
    let scale = solution.values().fold(rug::Integer::from(1), |scale, value| scale.lcm(value.denom()));
    solution.iter().map(|(var, value)| (*var, (value.clone() * &scale).into_numer_denom().0.into())).collect()
}
