//! From terms to unions of linear transitions.

use absint_arith::{Comparison, Constraint, Cube, Expr, Int, Linear, Operator, Set, Var};
use absint_budget as budget;
use absint_terms::{Boolean, BooleanNode, Integer, IntegerNode, Reading, Terms, Variable, deeper};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cases::{Cases, Factored};
use crate::opaque::{self, Case};
use crate::{Action, Block, Opaque, Transition, is_local, local};

impl Block {
    /// Transitions whose union is the block's effect on the variables that are `kept`.
    pub fn transitions(&self, kept: impl Fn(Var) -> bool) -> Vec<Transition> {
        self.cases(kept, usize::MAX).certain
    }

    /// Like [`Block::transitions`], but only bounds on the effect if it has more than `most` cases.
    pub fn cases(&self, kept: impl Fn(Var) -> bool, most: usize) -> Cases {
        let mut terms = Terms::default();
        self.action(&mut terms).sliced(kept).cases(&terms, most)
    }
}

impl Action {
    /// Transitions whose union is the action, or only bounds on it if it has more than `most` cases.
    /// A division by zero gives any value, as if its choice were used nowhere else.
    pub fn cases(&self, terms: &Terms, most: usize) -> Cases {
        let mut execution = Execution::new(terms);
        execution.assume(self.guard, true);
        let update = self.update.iter().map(|&(var, value)| (var, execution.value(value))).collect();
        execution.finish(update, most)
    }
}

/// The stores in which `condition` may be true: exactly those where it is, if it is linear.
pub fn where_possibly_true(condition: &Expr) -> Set {
    let mut terms = Terms::default();
    let guard = Reading::new(&mut terms).boolean(condition);
    let action = Action { guard, update: Vec::new(), choices: Default::default() };
    action.cases(&terms, usize::MAX).certain.iter().flat_map(Transition::enabled).collect()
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
fn as_modulo(terms: &Terms, term: Integer) -> Option<(Integer, &Int)> {
    let (dividend, modulus) = as_remainder(terms, term)?;
    let IntegerNode::Sum(operands) = &terms[dividend] else { return None };
    let &[inner, offset] = &operands[..] else { return None };
    let is_modulo = terms.as_constant(offset) == Some(modulus) && modulus.is_positive();
    as_remainder(terms, inner).filter(|inner| is_modulo && inner.1 == modulus)
}

/// The operands of a remainder by a constant.
fn as_remainder(terms: &Terms, term: Integer) -> Option<(Integer, &Int)> {
    let IntegerNode::Binary { operator: Operator::Rem, operands: [dividend, divisor], .. } = terms[term]
    else {
        return None;
    };
    Some((dividend, terms.as_constant(divisor)?))
}

struct Execution<'a> {
    terms: &'a Terms,
    /// The value of each term so far, in terms of the state and of locals.
    values: FxHashMap<Integer, Linear>,
    /// Where each connective so far has a truth value, and those that have been assumed to have it.
    conditions: FxHashMap<(Boolean, bool), Set>,
    assumed: FxHashSet<(Boolean, bool)>,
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

impl<'a> Execution<'a> {
    fn new(terms: &'a Terms) -> Execution<'a> {
        let (values, conditions, assumed, constraints, choices, definitions, arbitrary, results) =
            Default::default();
        Execution {
            terms,
            values,
            conditions,
            assumed,
            constraints,
            choices,
            definitions,
            arbitrary,
            results,
            locals: 0,
        }
    }

    fn fresh(&mut self) -> Var {
        self.locals += 1;
        local(self.locals - 1)
    }

    fn value(&mut self, term: Integer) -> Linear {
        budget::spend(1);
        if let Some(known) = self.values.get(&term) {
            return self.resolve(known);
        }
        let value = deeper(|| self.value_of_node(term));
        if !matches!(self.terms[term], IntegerNode::Constant(_) | IntegerNode::Variable(Variable::State(_))) {
            self.values.insert(term, value.clone());
        }
        value
    }

    fn value_of_node(&mut self, term: Integer) -> Linear {
        match self.terms[term] {
            IntegerNode::Constant(ref constant) => constant.clone().into(),
            IntegerNode::Variable(Variable::State(var)) => var.into(),
            IntegerNode::Variable(Variable::Choice(_)) => {
                let choice = self.fresh();
                self.arbitrary.insert(choice, None);
                choice.into()
            }
            IntegerNode::Negation(operand) => -&self.value(operand),
            IntegerNode::Sum(ref operands) => {
                let values: Vec<Linear> = operands.iter().map(|&operand| self.value(operand)).collect();
                let constant = values.iter().fold(Int::ZERO, |sum, value| sum + value.constant());
                Linear::new(values.iter().flat_map(Linear::terms).cloned(), constant)
            }
            IntegerNode::Binary { operator, operands, by_zero } => {
                if let Some((operand, modulus)) = as_modulo(self.terms, term) {
                    let value = self.value(operand);
                    return self.modulo(&value, modulus);
                }
                let [left, right] = operands.map(|operand| self.value(operand));
                match by_zero.filter(|_| right.as_constant().is_some_and(Int::is_zero)) {
                    Some(by_zero) => self.value(by_zero),
                    None => self.operate(operator, &left, &right),
                }
            }
            IntegerNode::Indicator(condition) => {
                let (truth, result) = (self.condition(condition, true), self.fresh());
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
            (_, Some(a), Some(b)) => return operator.apply(a, b).unwrap_or_default().into(),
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

    /// Constraints whose union is where a comparison holds.
    fn test(&mut self, relation: Comparison, [left, right]: [Integer; 2]) -> Vec<Constraint> {
        if let (Comparison::Eq | Comparison::Ne, Some((dividend, modulus))) =
            (relation, as_remainder(self.terms, left))
            && self.terms.as_constant(right).is_some_and(Int::is_zero)
        {
            let divisible = Constraint::divisible(self.value(dividend), &modulus.abs());
            return if relation == Comparison::Eq { vec![divisible] } else { divisible.negations().to_vec() };
        }
        comparison(relation, &self.value(left) - &self.value(right))
    }

    /// Where `term` has this truth value.
    fn condition(&mut self, term: Boolean, truth: bool) -> Set {
        if let Some(known) = self.conditions.get(&(term, truth)) {
            return known.clone();
        }
        let set = self.condition_of_node(term, truth);
        if let BooleanNode::And(_) | BooleanNode::Or(_) = self.terms[term] {
            self.conditions.insert((term, truth), set.clone());
        }
        set
    }

    fn condition_of_node(&mut self, term: Boolean, truth: bool) -> Set {
        deeper(|| match (&self.terms[term], truth) {
            (&BooleanNode::Constant(value), _) => Set::truth(value == truth),
            (&BooleanNode::Not(operand), _) => self.condition(operand, !truth),
            (BooleanNode::And(operands), true) | (BooleanNode::Or(operands), false) => operands
                .iter()
                .fold(Set::all(), |all, &operand| all.intersect(&self.condition(operand, truth))),
            (BooleanNode::And(operands), false) | (BooleanNode::Or(operands), true) => {
                operands.iter().flat_map(|&operand| self.condition(operand, truth)).collect()
            }
            (&BooleanNode::Compare(relation, operands), _) => {
                let relation = if truth { relation } else { relation.negated() };
                self.test(relation, operands).into_iter().filter_map(|c| Cube::new([c])).collect()
            }
        })
    }

    fn assume(&mut self, term: Boolean, truth: bool) {
        budget::spend(1);
        if !self.assumed.insert((term, truth)) {
            return;
        }
        deeper(|| match (&self.terms[term], truth) {
            (&BooleanNode::Constant(value), _) if value == truth => {}
            (&BooleanNode::Not(operand), _) => self.assume(operand, !truth),
            (BooleanNode::And(operands), true) | (BooleanNode::Or(operands), false) => {
                operands.iter().for_each(|&operand| self.assume(operand, truth))
            }
            (&BooleanNode::Compare(relation, operands), true) if relation != Comparison::Ne => {
                for constraint in self.test(relation, operands) {
                    if !self.fix_arbitrary(&constraint) {
                        self.constraints.push(constraint);
                    }
                }
            }
            _ => {
                let choice = self.condition(term, truth);
                self.choices.push(choice);
            }
        })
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

    fn finish(self, update: Vec<(Var, Linear)>, most: usize) -> Cases {
        let update: Vec<(Var, Linear)> =
            update.iter().map(|(var, value)| (*var, self.resolve(value))).collect();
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
