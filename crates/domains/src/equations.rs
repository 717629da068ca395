//! Sparse systems of linear equations over the rationals, kept solved.

use std::borrow::Cow;
use std::sync::Arc;

use absint_arith::{Int, Linear, Var};
use absint_budget as budget;

/// Expressions that are zero, in order of *pivot*. A pivot has a positive coefficient in its own
/// row and occurs in no other. Any other variable is *free*. Copies share their rows.
#[derive(Clone, Default)]
pub(crate) struct Equations(Vec<(Var, Arc<Linear>)>);

/// `expr` divided by the greatest common divisor of all its numbers, which changes no sign.
pub(crate) fn primitive(expr: Linear) -> Linear {
    let content = expr.content();
    if content.is_one() || content.is_zero() {
        return expr;
    }
    let divisor = content.gcd(expr.constant());
    expr.divided_by(&divisor)
}

impl Equations {
    pub fn rows(&self) -> impl Iterator<Item = (Var, &Linear)> + Clone {
        self.0.iter().map(|(pivot, row)| (*pivot, &**row))
    }

    pub fn row(&self, pivot: Var) -> Option<&Linear> {
        self.position(pivot).ok().map(|index| &*self.0[index].1)
    }

    pub fn mentions(&self, var: Var) -> bool {
        self.rows().any(|row| row.1.mentions(var))
    }

    /// `expr` over the free variables, and the positive factor by which that multiplied it.
    pub fn reduce_scaled<'a>(&self, expr: &'a Linear) -> (Cow<'a, Linear>, Int) {
        let (mut reduced, mut scale) = (Cow::Borrowed(expr), Int::ONE);
        for var in expr.vars() {
            if let Some(row) = self.row(var)
                && let (Some(own), Some(pivot)) = (reduced.coefficient(var), row.coefficient(var))
            {
                scale *= pivot;
                reduced = Cow::Owned(reduced.combine(pivot, row, &-own));
            }
        }
        (reduced, scale)
    }

    /// An expression over the free variables that has the sign of `expr` on every solution.
    pub fn reduce(&self, expr: &Linear) -> Linear {
        primitive(self.reduce_scaled(expr).0.into_owned())
    }

    /// Whether every solution is one of `other`.
    pub fn imply(&self, other: &Equations) -> bool {
        let holds = |(pivot, row): (Var, &Linear)| {
            self.row(pivot).is_some_and(|expr| std::ptr::eq(expr, row) || expr == row)
                || self.reduce_scaled(row).0.as_constant().is_some_and(Int::is_zero)
        };
        self.0.len() >= other.0.len() && other.rows().all(holds)
    }

    /// Adds a row over the free variables, solved for `pivot`.
    pub fn insert(&mut self, pivot: Var, row: Linear) {
        let row = if row.coefficient(pivot).is_some_and(Int::is_negative) { -&row } else { row };
        self.eliminate(pivot, &row);
        let (Ok(index) | Err(index)) = self.position(pivot);
        self.0.insert(index, (pivot, Arc::new(row)));
    }

    /// Takes out the row of `pivot`, which projects it away.
    pub fn remove(&mut self, pivot: Var) -> Option<Arc<Linear>> {
        self.position(pivot).ok().map(|index| self.0.remove(index).1)
    }

    /// The pivot of the shortest row in which `var` occurs.
    pub fn pivot_beside(&self, var: Var) -> Option<Var> {
        self.rows().filter(|row| row.1.mentions(var)).min_by_key(|row| row.1.terms().len()).map(|row| row.0)
    }

    /// Projects `var` away.
    pub fn forget(&mut self, var: Var) {
        if self.remove(var).is_none()
            && let Some(row) = self.pivot_beside(var).and_then(|pivot| self.remove(pivot))
        {
            self.eliminate(var, &row);
        }
    }

    /// Moves out of both systems the rows that they have in common.
    pub fn take_shared(&mut self, other: &mut Equations) -> Equations {
        let shared = self.0.extract_if(.., |(pivot, row)| {
            other.row(*pivot).is_some_and(|same| std::ptr::eq(same, &**row) || *same == **row)
        });
        let shared = Equations(shared.collect());
        other.0.retain(|row| shared.position(row.0).is_err());
        shared
    }

    /// The equations that hold on the solutions of both (Karr, 1976). Their pivots are among those
    /// of `self`.
    ///
    /// These are the combinations of own rows that `other` reduces to zero. Gaussian elimination on
    /// what is left of each row finds them, and a row that vanishes is used for no other.
    pub fn common(&self, other: &Equations) -> Equations {
        // The constant is the coefficient of `None`.
        let coefficient = |expr: &Linear, key: Option<Var>| {
            key.map_or(Some(expr.constant()), |var| expr.coefficient(var)).filter(|a| !a.is_zero()).cloned()
        };
        let mut common = Vec::new();
        let mut basis: Vec<(Option<Var>, Int, Linear, Linear)> = Vec::new();
        for (pivot, row) in self.rows() {
            budget::spend(1 + basis.len() / 4);
            let (left, scale) = other.reduce_scaled(row);
            let (mut left, mut row) = (left.into_owned(), row.times(&scale));
            for (key, lead, known_left, known_row) in &basis {
                if let Some(own) = coefficient(&left, *key) {
                    let value = if lead.is_negative() { own } else { -own };
                    left = left.combine(&lead.abs(), known_left, &value);
                    row = row.combine(&lead.abs(), known_row, &value);
                    let divisor =
                        [&left, &row].iter().fold(Int::ZERO, |d, e| d.gcd(&e.content()).gcd(e.constant()));
                    (left, row) = (left.divided_by(&divisor), row.divided_by(&divisor));
                }
            }
            let key = left.vars().next_back();
            match coefficient(&left, key) {
                Some(lead) => basis.push((key, lead, left, row)),
                None => common.push((pivot, Arc::new(primitive(row)))),
            }
        }
        Equations(common)
    }

    /// Adds rows that mention none of the pivots here, and whose pivots do not occur here.
    pub fn append(&mut self, other: Equations) {
        if !other.0.is_empty() {
            self.0.extend(other.0);
            self.0.sort_by_key(|row| row.0);
        }
    }

    fn eliminate(&mut self, var: Var, equation: &Linear) {
        let Some(lead) = equation.coefficient(var) else { return };
        budget::spend(1 + self.0.len() / 16);
        for (_, row) in &mut self.0 {
            if let Some(own) = row.coefficient(var) {
                let factor = if lead.is_negative() { own.clone() } else { -own };
                *row = Arc::new(primitive(row.combine(&lead.abs(), equation, &factor)));
            }
        }
    }

    fn position(&self, pivot: Var) -> Result<usize, usize> {
        self.0.binary_search_by_key(&pivot, |row| row.0)
    }

    /// Among the `eligible` variables of a new row, the one that is cheapest to solve it for.
    pub fn best_pivot(&self, row: &Linear, eligible: impl Fn(Var) -> bool) -> Option<Var> {
        let candidates = row.terms().iter().filter(|term| eligible(term.0));
        let mut cheapest = candidates.clone().rev().filter(|term| term.1.is_unit() && !self.mentions(term.0));
        cheapest.next().or_else(|| candidates.max_by_key(|term| term.1.is_unit())).map(|term| term.0)
    }
}
