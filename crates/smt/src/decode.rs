//! From Z3's terms back to sets.

use absint_arith::{Constraint, Cube, Int, Linear, Set, Var};
use absint_budget as budget;
use itertools::iproduct;
use z3::ast::{Ast, Bool, Dynamic};
use z3::{AstKind, DeclKind, Model};

use crate::Unknown;
use crate::encode::VARIABLE_PREFIX;

/// Quotients get variables from here up, above any that a formula has.
const FIRST_QUOTIENT: u32 = 1 << 31;

/// The value of a term in each of some cases, which together cover every point.
type Cases = Vec<(Cube, Linear)>;

pub(crate) fn set(formula: &Bool) -> Result<Set, Unknown> {
    Reader { next_quotient: FIRST_QUOTIENT }.set(&formula.clone().into(), true)
}

pub(crate) fn numeral(term: &Dynamic) -> Result<Int, Unknown> {
    let text = term.to_string();
    let number = match text.strip_prefix("(-").and_then(|rest| rest.strip_suffix(')')) {
        Some(magnitude) => magnitude.trim().parse().map(|magnitude: Int| -magnitude),
        None => text.parse(),
    };
    number.map_err(|_| unreadable(term))
}

pub(crate) fn value(model: &Model, term: &z3::ast::Int) -> Result<Int, Unknown> {
    numeral(&model.eval(term, true).ok_or_else(no_value)?.into())
}

pub(crate) fn no_value() -> Unknown {
    Unknown::GaveUp("the model lacks a value".to_owned())
}

pub(crate) fn unreadable(term: &Dynamic) -> Unknown {
    Unknown::Unreadable(term.to_string().chars().take(80).collect())
}

struct Reader {
    next_quotient: u32,
}

impl Reader {
    /// The points where `formula` has this truth value.
    fn set(&mut self, formula: &Dynamic, truth: bool) -> Result<Set, Unknown> {
        budget::spend(1);
        let kind = formula.safe_decl().map_err(|_| unreadable(formula))?.kind();
        let operands = formula.children();
        match (kind, operands.as_slice()) {
            (DeclKind::True, []) => Ok(Set::truth(truth)),
            (DeclKind::False, []) => Ok(Set::truth(!truth)),
            (DeclKind::Not, [operand]) => self.set(operand, !truth),
            (DeclKind::And | DeclKind::Or, _) => {
                let needs_all = (kind == DeclKind::And) == truth;
                operands.iter().try_fold(Set::truth(needs_all), |so_far, operand| {
                    let more = self.set(operand, truth)?;
                    Ok(if needs_all { so_far.intersect(&more) } else { so_far.union(&more) })
                })
            }
            (DeclKind::Ite, [test, then, otherwise]) => self.branch(test, (then, truth), (otherwise, truth)),
            (DeclKind::Eq | DeclKind::Iff, [left, right]) if left.as_bool().is_some() => {
                self.branch(left, (right, truth), (right, !truth))
            }
            (DeclKind::Eq, [left, right]) => self.compare(left, right, truth, Constraint::zero),
            (DeclKind::Ge, [left, right]) | (DeclKind::Le, [right, left]) => {
                self.compare(left, right, truth, Constraint::non_negative)
            }
            (DeclKind::Gt, [left, right]) | (DeclKind::Lt, [right, left]) => {
                self.compare(left, right, truth, Constraint::positive)
            }
            _ => Err(unreadable(formula)),
        }
    }

    fn branch(
        &mut self,
        test: &Dynamic,
        then: (&Dynamic, bool),
        otherwise: (&Dynamic, bool),
    ) -> Result<Set, Unknown> {
        let taken = self.set(test, true)?.intersect(&self.set(then.0, then.1)?);
        Ok(taken.union(&self.set(test, false)?.intersect(&self.set(otherwise.0, otherwise.1)?)))
    }

    /// A quotient is a function of the point, so it may be projected away under either truth value.
    fn compare(
        &mut self,
        left: &Dynamic,
        right: &Dynamic,
        truth: bool,
        relation: fn(Linear) -> Constraint,
    ) -> Result<Set, Unknown> {
        let mut set = Set::empty();
        for (case, difference) in combine(&self.term(left)?, &self.term(right)?, |a, b| Some(a - b), left)? {
            let holds = relation(difference);
            let sides = if truth { vec![holds] } else { holds.negations().to_vec() };
            for cube in sides.into_iter().filter_map(|side| case.and([side])) {
                set.extend(cube.project(|var| var.0 >= FIRST_QUOTIENT));
            }
        }
        Ok(set)
    }

    fn term(&mut self, term: &Dynamic) -> Result<Cases, Unknown> {
        let always = |value: Linear| vec![(Cube::all(), value)];
        if term.kind() == AstKind::Numeral {
            return Ok(always(numeral(term)?.into()));
        }
        let declaration = term.safe_decl().map_err(|_| unreadable(term))?;
        let operands = term.children();
        let mut fold = |first: Cases, rest: &[Dynamic], apply: fn(&Linear, &Linear) -> Option<Linear>| {
            rest.iter().try_fold(first, |so_far, operand| combine(&so_far, &self.term(operand)?, apply, term))
        };
        match (declaration.kind(), operands.as_slice()) {
            (DeclKind::Uninterpreted, []) => {
                let number = declaration.name().strip_prefix(VARIABLE_PREFIX).and_then(|n| n.parse().ok());
                Ok(always(Var(number.ok_or_else(|| unreadable(term))?).into()))
            }
            (DeclKind::Add, all) => fold(always(0.into()), all, |a, b| Some(a + b)),
            (DeclKind::Uminus, all) => fold(always(0.into()), all, |a, b| Some(a - b)),
            (DeclKind::Sub, [first, rest @ ..]) => {
                let first = fold(always(0.into()), std::slice::from_ref(first), |a, b| Some(a + b))?;
                fold(first, rest, |a, b| Some(a - b))
            }
            (DeclKind::Mul, all) => fold(always(1.into()), all, |a, b| {
                a.as_constant().map(|a| b.times(a)).or_else(|| Some(a.times(b.as_constant()?)))
            }),
            (kind @ (DeclKind::Mod | DeclKind::Idiv), [dividend, divisor]) => {
                let divisor =
                    Some(numeral(divisor)?).filter(|d| !d.is_zero()).ok_or_else(|| unreadable(term))?;
                let quotient = Linear::from(Var(self.next_quotient));
                self.next_quotient += 1;
                let divide = |(case, dividend): (Cube, Linear)| {
                    let remainder = &dividend - &quotient.times(&divisor);
                    let bounds = [(-&remainder).plus(divisor.abs() - 1), remainder.clone()];
                    let value = if kind == DeclKind::Mod { remainder } else { quotient.clone() };
                    Some((case.and(bounds.map(Constraint::non_negative))?, value))
                };
                Ok(self.term(dividend)?.into_iter().filter_map(divide).collect())
            }
            (DeclKind::Ite, [test, then, otherwise]) => {
                let mut cases = Vec::new();
                for (truth, value) in [(true, then), (false, otherwise)] {
                    let region = self.set(test, truth)?.into_iter().map(|cube| (cube, Linear::default()));
                    cases.extend(combine(&region.collect(), &self.term(value)?, |a, b| Some(a + b), term)?);
                }
                Ok(cases)
            }
            _ => Err(unreadable(term)),
        }
    }
}

/// Applies an operation to each pair of cases that meet. Where it is not linear, `term` is blamed.
fn combine(
    left: &Cases,
    right: &Cases,
    apply: fn(&Linear, &Linear) -> Option<Linear>,
    term: &Dynamic,
) -> Result<Cases, Unknown> {
    iproduct!(left, right)
        .filter_map(|(a, b)| Some((a.0.intersect(&b.0)?, apply(&a.1, &b.1))))
        .map(|(case, value)| Ok((case, value.ok_or_else(|| unreadable(term))?)))
        .collect()
}

#[cfg(test)]
mod tests {
    use absint_arith::Point;
    use z3::Solver;

    use super::*;

    fn read(term: &str) -> Result<Set, Unknown> {
        let solver = Solver::new();
        solver.from_string(format!("(declare-const v0 Int) (declare-const v1 Int) (assert {term})"));
        set(&solver.get_assertions()[0])
    }

    #[test]
    fn each_operator_means_what_smt_lib_says() {
        let equation = "(= (div (- v0 v1) (- 3)) (ite (<= v1 0) 1 (- v1)))";
        let set = read(&format!("(ite (= (> v0 0) (< v1 2)) {equation} (not (>= (mod v0 3) 1)))")).unwrap();
        for (x, y) in iproduct!(-9..=9i64, -9..=9i64) {
            let expected = match (x > 0) == (y < 2) {
                true => (x - y).div_euclid(-3) == if y <= 0 { 1 } else { -y },
                false => x.rem_euclid(3) < 1,
            };
            let point: Point = [(Var(0), x.into()), (Var(1), y.into())].into_iter().collect();
            assert_eq!(set.contains(&point), expected, "{x}, {y}");
        }
    }

    #[test]
    fn anything_else_is_unknown() {
        for term in
            ["(> (* v0 v1) 0)", "(= (mod v0 v1) 0)", "(= (div v0 0) 1)", "(exists ((x Int)) (> x v0))"]
        {
            assert!(matches!(read(term), Err(Unknown::Unreadable(_))), "{term}");
        }
    }
}
