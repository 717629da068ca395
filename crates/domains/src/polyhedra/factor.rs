//! The independent factors of a polyhedron (Singh, Püschel and Vechev, 2017): multiplying some into
//! one cone, and splitting a cone into factors again.

use absint_arith::{Int, Linear, Var};
use absint_budget as budget;

use super::cone::{Cone, MOST_ROWS, MOST_VARIABLES, Row, System, TooLarge, cancel, dot, normalize};

/// A polyhedron of full dimension, which no product of smaller ones equals.
pub(super) struct Factor {
    /// In order. They are columns 1 and up.
    pub vars: Vec<Var>,
    /// The inequalities are sorted, so equal factors have equal lists.
    cone: Cone,
}

/// A numerator and a positive denominator.
pub(super) type Fraction = (Int, Int);

/// An equation with its pivot.
type Solved = (Var, Linear);

impl PartialEq for Factor {
    fn eq(&self, other: &Factor) -> bool {
        std::ptr::eq(self, other)
            || (self.vars == other.vars && self.cone.constraints.conic == other.cone.constraints.conic)
    }
}

impl Factor {
    pub fn has(&self, var: Var) -> bool {
        self.vars.contains(&var)
    }

    /// Expressions that are not negative.
    pub fn inequalities(&self) -> impl Iterator<Item = Linear> + '_ {
        self.cone
            .constraints
            .conic
            .iter()
            .filter(|row| !is_constant(row))
            .map(|row| to_linear(&self.vars, row))
    }

    pub fn has_facet(&self, expr: &Linear) -> bool {
        expr.vars().all(|var| self.has(var))
            && self.cone.constraints.conic.contains(&to_row(&self.vars, expr))
    }

    /// The least value of the terms of `expr` that are over this factor's variables.
    pub fn minimum(&self, expr: &Linear) -> Option<Fraction> {
        let mut direction = to_row(&self.vars, expr);
        direction[0] = Int::ZERO;
        let System { linear, conic } = &self.cone.generators;
        budget::spend(1 + conic.len() / 8);
        if linear.iter().any(|line| !dot(&direction, line).is_zero()) {
            return None;
        }
        let mut least: Option<Fraction> = None;
        for generator in conic {
            let value = dot(&direction, generator);
            if generator[0].is_zero() {
                if value.is_negative() {
                    return None;
                }
            } else if least.as_ref().is_none_or(|least| &value * &least.1 < &least.0 * &generator[0]) {
                least = Some((value, generator[0].clone()));
            }
        }
        least
    }
}

fn is_constant(row: &[Int]) -> bool {
    row[1..].iter().all(Int::is_zero)
}

pub(super) fn unit_row(vars: &[Var], column: usize) -> Row {
    let mut row = vec![Int::ZERO; vars.len() + 1];
    row[column] = Int::ONE;
    row
}

/// The column of a variable that is one of `vars`.
pub(super) fn column(vars: &[Var], var: Var) -> usize {
    vars.partition_point(|&column| column <= var)
}

/// The constant of `expr`, and its coefficients of `vars`.
pub(super) fn to_row(vars: &[Var], expr: &Linear) -> Row {
    let coefficients = vars.iter().map(|&var| expr.coefficient(var).cloned().unwrap_or_default());
    [expr.constant().clone()].into_iter().chain(coefficients).collect()
}

fn to_linear(vars: &[Var], row: &[Int]) -> Linear {
    let terms = vars.iter().zip(&row[1..]).filter(|term| !term.1.is_zero());
    Linear::new(terms.map(|(var, a)| (*var, a.clone())), row[0].clone())
}

/// The cone over `vars` of some factors, and of equations that define pivots by the other variables.
pub(super) fn multiply<'a>(
    vars: &[Var],
    factors: impl Iterator<Item = &'a Factor>,
    equations: impl Iterator<Item = (Var, &'a Linear)> + Clone,
) -> Result<Cone, TooLarge> {
    if vars.len() > MOST_VARIABLES {
        return Err(TooLarge);
    }
    let mut cone = Cone::default();
    let mut vertices = vec![unit_row(vars, 0)];
    let mut is_bound = vec![false; vars.len() + 1];
    // The face at infinity is a facet of the product exactly if it is one of every factor.
    let mut has_facet_at_infinity = true;
    for factor in factors {
        let columns: Vec<usize> = factor.vars.iter().map(|&var| column(vars, var)).collect();
        columns.iter().for_each(|&column| is_bound[column] = true);
        let embed = |row: &Row| {
            let mut wide = vec![Int::ZERO; vars.len() + 1];
            wide[0] = row[0].clone();
            columns.iter().zip(&row[1..]).for_each(|(&column, a)| wide[column] = a.clone());
            wide
        };
        let Cone { constraints, generators } = &factor.cone;
        has_facet_at_infinity &= constraints.conic.iter().any(|row| is_constant(row));
        cone.constraints.conic.extend(constraints.conic.iter().filter(|row| !is_constant(row)).map(embed));
        cone.generators.linear.extend(generators.linear.iter().map(embed));
        cone.generators.conic.extend(generators.conic.iter().filter(|row| row[0].is_zero()).map(embed));
        let own = generators.conic.iter().filter(|row| !row[0].is_zero());
        let count = vertices.len() * own.clone().count();
        if count > MOST_ROWS {
            return Err(TooLarge);
        }
        budget::spend(1 + count * vars.len() / 32);
        let pair = |(so_far, vertex): (&Row, &Row)| {
            let mut both: Row = so_far.iter().map(|a| a * &vertex[0]).collect();
            columns.iter().zip(&vertex[1..]).for_each(|(&column, a)| both[column] = a * &so_far[0]);
            normalize(&mut both);
            both
        };
        vertices = itertools::iproduct!(&vertices, own).map(pair).collect();
    }
    if has_facet_at_infinity {
        cone.constraints.conic.push(unit_row(vars, 0));
    }
    cone.generators.conic.append(&mut vertices);
    equations.clone().for_each(|(pivot, _)| is_bound[column(vars, pivot)] = true);
    cone.generators
        .linear
        .extend((1..=vars.len()).filter(|&column| !is_bound[column]).map(|column| unit_row(vars, column)));
    for (pivot, equation) in equations {
        let (pivot, row) = (column(vars, pivot), to_row(vars, equation));
        budget::spend(1 + cone.generators.conic.len() * vars.len() / 32);
        for generator in cone.generators.linear.iter_mut().chain(&mut cone.generators.conic) {
            let value = -dot(&row, generator);
            if !row[pivot].is_one() {
                generator.iter_mut().for_each(|a| *a *= &row[pivot]);
            }
            generator[pivot] = value;
            normalize(generator);
        }
        cone.constraints.linear.push(row);
    }
    Ok(cone)
}

/// The equations of a cone over `vars`, solved for the `preferred` variable if that is possible, and
/// its factors over the free variables; `None` if the polyhedron is empty.
pub(super) fn split(vars: &[Var], cone: Cone, preferred: Option<Var>) -> Option<(Vec<Solved>, Vec<Factor>)> {
    let Cone { mut constraints, generators } = cone;
    if generators.conic.iter().all(|row| row[0].is_zero()) {
        return None;
    }
    let mut equations = Vec::new();
    while let Some(row) = constraints.linear.pop() {
        let rank = |&column: &usize| (Some(vars[column - 1]) == preferred, row[column].is_unit());
        let pivot = (1..row.len()).filter(|&column| !row[column].is_zero()).max_by_key(rank)?;
        for other in constraints.linear.iter_mut().chain(&mut constraints.conic) {
            let value = other[pivot].clone();
            cancel(other, &value, &row, &row[pivot]);
        }
        equations.push((vars[pivot - 1], to_linear(vars, &row)));
    }

    // Each column is labelled with a column that a chain of constraints links it to, or with 0.
    let mut labels = vec![0; vars.len() + 1];
    let support = |row: &Row| (1..row.len()).find(|&column| !row[column].is_zero());
    for row in &constraints.conic {
        let Some(first) = support(row) else { continue };
        if labels[first] == 0 {
            labels[first] = first;
        }
        for own in (first + 1..row.len()).filter(|&column| !row[column].is_zero()) {
            match (labels[own], labels[first]) {
                (0, new) => labels[own] = new,
                (old, new) if old != new => {
                    labels.iter_mut().filter(|label| **label == old).for_each(|label| *label = new)
                }
                _ => {}
            }
        }
    }

    let factor = |label: usize| {
        let columns: Vec<usize> = (1..labels.len()).filter(|&column| labels[column] == label).collect();
        let project = |row: &Row| {
            let mut narrow: Row =
                [&0].into_iter().chain(&columns).map(|&column| row[column].clone()).collect();
            normalize(&mut narrow);
            narrow
        };
        let is_nonzero =
            |row: &&Row| !row[0].is_zero() || columns.iter().any(|&column| !row[column].is_zero());
        let narrow = |rows: &[Row]| rows.iter().filter(is_nonzero).map(project).collect();
        let spanning = System { linear: narrow(&generators.linear), conic: narrow(&generators.conic) };
        let own_vars: Vec<Var> = columns.iter().map(|&column| vars[column - 1]).collect();
        let mut cone = if columns.len() + equations.len() == vars.len() {
            // Dropping the pivots is one to one, so it makes no row redundant.
            let conic = constraints.conic.iter().map(project).collect();
            Cone { constraints: System { linear: Vec::new(), conic }, generators: spanning }
        } else {
            let rows = constraints
                .conic
                .iter()
                .filter(|row| support(row).is_some_and(|first| labels[first] == label));
            let conic = rows.map(project).chain([unit_row(&own_vars, 0)]).collect();
            Cone::minimized(System { linear: Vec::new(), conic }, spanning)
        };
        cone.constraints.conic.sort_unstable();
        Factor { vars: own_vars, cone }
    };
    let factors = (1..labels.len()).filter(|&column| labels[column] == column).map(factor).collect();
    Some((equations, factors))
}
