//! From a block's commands to transitions, by symbolic execution.

use std::collections::BTreeMap;

use absint_arith::{Comparison, Constraint, Cube, Expr, Int, Linear, Operator, Set, Var};
use absint_budget as budget;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cases::{Cases, Factored};
use crate::opaque::{self, Case};
use crate::{Block, Command, Opaque, Transition, is_local, local};

impl Block {
    /// Transitions whose union is the block's effect on the variables that are `kept`.
    pub fn transitions(&self, kept: impl Fn(Var) -> bool) -> Vec<Transition> {
        self.cases(kept, usize::MAX).certain
    }

    /// Like [`Block::transitions`], but only bounds on the effect if it has more than `most` cases.
    pub fn cases(&self, kept: impl Fn(Var) -> bool, most: usize) -> Cases {
        let mut execution = Execution::default();
        for command in &self.commands {
            match command {
                Command::Assign(var, expr) => {
                    let value = execution.value(expr);
                    execution.store.insert(*var, value);
                }
                Command::Assume(condition) => execution.assume(condition, true),
            }
        }
        execution.store.retain(|var, _| kept(*var));
        execution.finish(most)
    }
}

/// The stores in which `condition` may be true: exactly those where it is, if it is linear.
pub fn where_possibly_true(condition: &Expr) -> Set {
    let mut execution = Execution::default();
    execution.assume(condition, true);
    execution.finish(usize::MAX).certain.iter().flat_map(Transition::enabled).collect()
}

/// Constraints whose union is where `difference` compares so with zero.
pub fn comparison(comparison: Comparison, difference: Linear) -> Vec<Constraint> {
    match comparison {
        Comparison::Eq => vec![Constraint::zero(difference)],
        Comparison::Ne => vec![Constraint::positive(-&difference), Constraint::positive(difference)],
        Comparison::Lt => vec![Constraint::positive(-&difference)],
        Comparison::Le => vec![Constraint::non_negative(-&difference)],
        Comparison::Gt => vec![Constraint::positive(difference)],
        Comparison::Ge => vec![Constraint::non_negative(difference)],
    }
}

/// The operand and the modulus of `(e % m + m) % m`, the remainder that is never negative. Taken as
/// one operation, it needs no case for a sign.
fn as_modulo(expr: &Expr) -> Option<(&Expr, &Int)> {
    fn remainder(expr: &Expr) -> Option<(&Expr, &Int)> {
        let Expr::Binary(Operator::Rem, operands) = expr else { return None };
        if let Expr::Const(modulus) = &operands[1] { Some((&operands[0], modulus)) } else { None }
    }
    let (Expr::Sum(terms), modulus) = remainder(expr)? else { return None };
    let [inner, Expr::Const(offset)] = &terms[..] else { return None };
    remainder(inner).filter(|own| own.1 == modulus && offset == modulus && modulus.is_positive())
}

#[derive(Default)]
struct Execution {
    /// The variables assigned so far, in terms of the first values and of locals.
    store: BTreeMap<Var, Linear>,
    /// What has been assumed: all of these, and all of the `choices`, multiplied out only at the end.
    constraints: Vec<Constraint>,
    choices: Vec<Set>,
    /// Locals that are functions of earlier values. Some case always applies, so one that is not
    /// used can be left out.
    definitions: Vec<(Var, Vec<Case>)>,
    /// Locals that stand for `nondet()`, and the value of those that an `assume` has fixed.
    arbitrary: FxHashMap<Var, Option<Linear>>,
    /// The local of each operation so far that has only one value, so that a repetition is known to be equal.
    results: FxHashMap<(Operator, Linear, Linear), Var>,
    locals: usize,
}

impl Execution {
    fn fresh(&mut self) -> Var {
        self.locals += 1;
        local(self.locals - 1)
    }

    fn value(&mut self, expr: &Expr) -> Linear {
        budget::spend(1);
        match expr {
            Expr::Const(constant) => constant.clone().into(),
            Expr::Var(var) => self.store.get(var).map_or_else(|| (*var).into(), |value| self.resolve(value)),
            Expr::Nondet => {
                let choice = self.fresh();
                self.arbitrary.insert(choice, None);
                choice.into()
            }
            Expr::Neg(operand) => -&self.value(operand),
            Expr::Sum(operands) => {
                let values: Vec<Linear> = operands.iter().map(|operand| self.value(operand)).collect();
                let constant = values.iter().fold(Int::ZERO, |sum, value| sum + value.constant());
                Linear::new(values.iter().flat_map(Linear::terms).cloned(), constant)
            }
            Expr::Binary(operator, operands) => {
                if let Some((operand, modulus)) = as_modulo(expr) {
                    let value = self.value(operand);
                    return self.modulo(&value, modulus);
                }
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                self.operate(*operator, &left, &right)
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                let (truth, result) = (self.condition(expr, true), self.fresh());
                let cases = [(truth.complement(), 0), (truth, 1)].into_iter().flat_map(|(set, value)| {
                    set.into_iter().map(move |cube| {
                        Case::exact(
                            [cube.constraints(), &[Constraint::zero(Linear::from(result).plus(-value))]]
                                .concat(),
                        )
                    })
                });
                self.definitions.push((result, cases.collect()));
                result.into()
            }
        }
    }

    fn modulo(&mut self, value: &Linear, modulus: &Int) -> Linear {
        if let Some(constant) = value.as_constant() {
            return constant.modulo(modulus).into();
        }
        let result = self.fresh();
        let range = [result.into(), (-&Linear::from(result)).plus(modulus - 1)].map(Constraint::non_negative);
        let congruent = Constraint::divisible(value - &result.into(), modulus);
        self.definitions.push((result, vec![Case::exact([&range[..], &[congruent]].concat())]));
        result.into()
    }

    fn operate(&mut self, operator: Operator, left: &Linear, right: &Linear) -> Linear {
        match (operator, left.as_constant(), right.as_constant()) {
            (Operator::Mul, Some(factor), _) => return right.times(factor),
            (Operator::Mul, _, Some(factor)) => return left.times(factor),
            (_, Some(a), Some(b)) => {
                return operator.apply(a, b).map_or_else(|| self.value(&Expr::Nondet), Linear::from);
            }
            _ => {}
        }
        let is_division = matches!(operator, Operator::Div | Operator::Rem);
        let key = if is_division {
            (operator, left.clone(), right.clone())
        } else {
            (operator, left.min(right).clone(), left.max(right).clone())
        };
        if let Some(&known) = self.results.get(&key) {
            return known.into();
        }
        let (magnitude, result) = (self.fresh(), self.fresh());
        // Each division by zero gives a value of its own.
        if !is_division || right.as_constant().is_some_and(|divisor| !divisor.is_zero()) {
            self.results.insert(key, result);
        }
        self.definitions.push((result, opaque::cases(operator, left, right, result, magnitude)));
        result.into()
    }

    /// Constraints whose union is where a comparison, or any other number, has this truth value.
    fn test(&mut self, expr: &Expr, truth: bool) -> Vec<Constraint> {
        const ZERO: &Expr = &Expr::Const(Int::ZERO);
        let (relation, left, right) = match expr {
            Expr::Compare(relation, operands) => (*relation, &operands[0], &operands[1]),
            _ => (Comparison::Ne, expr, ZERO),
        };
        let relation = if truth { relation } else { relation.negated() };
        if let (Comparison::Eq | Comparison::Ne, Expr::Binary(Operator::Rem, operands), true) =
            (relation, left, right == ZERO)
            && let Expr::Const(modulus) = &operands[1]
            && !modulus.is_zero()
        {
            let divisible = Constraint::divisible(self.value(&operands[0]), &modulus.abs());
            return if relation == Comparison::Eq { vec![divisible] } else { divisible.negations().to_vec() };
        }
        comparison(relation, &self.value(left) - &self.value(right))
    }

    fn condition(&mut self, expr: &Expr, truth: bool) -> Set {
        match (expr, truth) {
            (Expr::Not(operand), _) => self.condition(operand, !truth),
            (Expr::And(operands), true) | (Expr::Or(operands), false) => operands
                .iter()
                .fold(Set::all(), |all, operand| all.intersect(&self.condition(operand, truth))),
            (Expr::And(operands), false) | (Expr::Or(operands), true) => {
                operands.iter().flat_map(|operand| self.condition(operand, truth)).collect()
            }
            _ => self.test(expr, truth).into_iter().filter_map(|c| Cube::new([c])).collect(),
        }
    }

    fn assume(&mut self, expr: &Expr, truth: bool) {
        match (expr, truth) {
            (Expr::Not(operand), _) => self.assume(operand, !truth),
            (Expr::And(operands), true) | (Expr::Or(operands), false) => {
                operands.iter().for_each(|operand| self.assume(operand, truth))
            }
            (Expr::Compare(relation, _), true) if *relation != Comparison::Ne => {
                for constraint in self.test(expr, true) {
                    if !self.fix_arbitrary(&constraint) {
                        self.constraints.push(constraint);
                    }
                }
            }
            _ => {
                let choice = self.condition(expr, truth);
                self.choices.push(choice);
            }
        }
    }

    /// Reads `x := nondet(); assume(x == e)` as an assignment, which is how generated programs
    /// write every update. Defined locals stay out of it, or one could come to depend on itself.
    fn fix_arbitrary(&mut self, constraint: &Constraint) -> bool {
        let expr = constraint.expr();
        if !constraint.is_equality()
            || expr.vars().any(|var| is_local(var) && !self.arbitrary.contains_key(&var))
        {
            return false;
        }
        let Some((var, a)) = expr.terms().iter().rfind(|term| is_local(term.0) && term.1.is_unit()) else {
            return false;
        };
        self.arbitrary.insert(*var, Some(expr.without(*var).times(&-a)));
        true
    }

    /// `expr` without the locals that have been fixed.
    fn resolve(&self, expr: &Linear) -> Linear {
        let fixed = |var| self.arbitrary.get(&var)?.as_ref();
        let mut expr = expr.clone();
        while expr.vars().any(|var| is_local(var) && fixed(var).is_some()) {
            budget::spend(1);
            expr = expr.substitute(fixed);
        }
        expr
    }

    fn resolve_all(&self, constraints: &[Constraint]) -> Vec<Constraint> {
        constraints.iter().map(|c| c.with_expr(self.resolve(c.expr()))).collect()
    }

    fn finish(self, most: usize) -> Cases {
        let update: Vec<(Var, Linear)> =
            self.store.iter().map(|(var, value)| (*var, self.resolve(value))).collect();
        let Some(guard) = Cube::new(self.resolve_all(&self.constraints)) else {
            return Cases { certain: Vec::new(), possible: None };
        };
        let resolve_set = |set: &Set| {
            set.cubes().iter().filter_map(|cube| Cube::new(self.resolve_all(cube.constraints()))).collect()
        };
        let choices: Vec<Set> = self.choices.iter().map(resolve_set).collect();

        let mut shared: FxHashSet<Var> =
            update.iter().flat_map(|entry| entry.1.vars()).chain(guard.vars()).collect();
        let choices_with = choices.iter().flat_map(|choice| choice.vars().unique()).counts();
        let mut definitions = Vec::new();
        for (result, cases) in self.definitions.iter().rev() {
            if shared.contains(result) || choices_with.contains_key(result) {
                let cases: Vec<Case> = cases.iter().map(|case| self.resolve_case(case)).collect();
                shared.extend(cases.iter().flat_map(|case| &case.constraints).flat_map(|c| c.expr().vars()));
                definitions.push(cases);
            }
        }

        definitions.reverse();
        let is_private = |var: Var| is_local(var) && !shared.contains(&var) && choices_with[&var] == 1;
        let choices = choices.iter().map(|choice| choice.project(is_private)).collect();
        Factored { update, guard, choices, definitions }.cases(most)
    }

    fn resolve_case(&self, case: &Case) -> Case {
        let opaque = case.opaque.as_ref().map(|opaque| Opaque {
            left: self.resolve(&opaque.left),
            right: self.resolve(&opaque.right),
            ..opaque.clone()
        });
        Case { constraints: self.resolve_all(&case.constraints), opaque }
    }
}
