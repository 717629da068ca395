//! A block as a list of operations of a domain, which can be run forward or backward.
//!
//! Unlike a `Transition`, this takes no search to build, and its size is linear in the block's.

use absint_arith::{Comparison, Constraint, Expr, Int, Linear, Operator, Var};
use absint_budget as budget;
use absint_domains::Domain;
use absint_program::{Command, comparison, local};
use smallvec::SmallVec;

/// What some commands do to a store.
#[derive(Clone, Debug)]
pub struct Effect(Vec<Action>);

#[derive(Clone, Debug)]
enum Action {
    Assign(Var, Linear),
    Forget(SmallVec<[Var; 12]>),
    Assume(Vec<Constraint>),
    /// Assumes that a temporary is the result of a product, a quotient or a remainder.
    Result(Var, Operator, Box<[Linear; 2]>),
    /// Any one of these.
    Choice(Vec<Effect>),
}

/// A condition that is used as a number is translated twice, once for each value. One that is
/// nested deeper than this in others is only known to be 0 or 1.
const MOST_NESTED_CONDITIONS: usize = 4;

impl Effect {
    pub fn new(commands: &[Command]) -> Effect {
        let mut translation =
            Translation { actions: Vec::with_capacity(commands.len()), ..Translation::default() };
        commands.iter().for_each(|command| translation.command(command));
        Effect(translation.actions)
    }

    /// Covers the stores to which the commands lead from `before`.
    pub fn post<D: Domain>(&self, before: &D) -> D {
        self.applied(before, false)
    }

    /// Covers the stores from which the commands may lead into `after`.
    pub fn pre<D: Domain>(&self, after: &D) -> D {
        self.applied(after, true)
    }

    fn applied<D: Domain>(&self, value: &D, is_backward: bool) -> D {
        let mut value = value.clone();
        self.run(&mut value, is_backward);
        value.settle();
        value
    }

    fn run<D: Domain>(&self, value: &mut D, is_backward: bool) {
        budget::spend(1 + self.0.len());
        for index in 0..self.0.len() {
            match &self.0[if is_backward { self.0.len() - 1 - index } else { index }] {
                Action::Assign(var, new) if is_backward => value.assign_backward(*var, new),
                Action::Assign(var, new) => value.assign(*var, new),
                Action::Forget(vars) => value.forget(vars),
                Action::Result(result, operator, operands) => {
                    value.assume_result(*result, *operator, &operands[0], &operands[1]);
                }
                Action::Assume(constraints) => {
                    value.assume(constraints);
                    if value.is_bottom() {
                        return;
                    }
                }
                Action::Choice(alternatives) => {
                    let before = std::mem::replace(value, value.to_bottom());
                    for alternative in alternatives {
                        let mut part = before.clone();
                        alternative.run(&mut part, is_backward);
                        value.join_with(&part);
                    }
                }
            }
        }
    }
}

/// Temporaries are only ever constrained, never assigned. Each command forgets its own at both its
/// ends, so they are arbitrary whichever end it is entered from.
#[derive(Default)]
struct Translation {
    actions: Vec<Action>,
    temporaries: usize,
    nested_conditions: usize,
}

/// A linear expression while it is being added up.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(Var, Int); 4]>,
    constant: Int,
}

impl Sum {
    fn finish(self) -> Linear {
        Linear::new(self.terms, self.constant)
    }
}

impl Translation {
    fn command(&mut self, command: &Command) {
        let start = self.actions.len();
        match command {
            Command::Assign(var, Expr::Nondet) => match self.actions.last_mut() {
                Some(Action::Forget(vars)) => vars.push(*var),
                _ => self.actions.push(Action::Forget([*var].into_iter().collect())),
            },
            Command::Assign(var, expr) => {
                let value = self.value(expr);
                self.actions.push(Action::Assign(*var, value));
            }
            Command::Assume(condition) => self.condition(condition, true),
        }
        if self.temporaries > 0 {
            let forget = Action::Forget((0..std::mem::take(&mut self.temporaries)).map(local).collect());
            // The first constraints may have joined those of the command before.
            let joined = start.checked_sub(1).filter(|&last| matches!(self.actions[last], Action::Assume(_)));
            self.actions.insert(joined.unwrap_or(start), forget.clone());
            self.actions.push(forget);
        }
    }

    fn temporary(&mut self) -> Var {
        self.temporaries += 1;
        local(self.temporaries - 1)
    }

    fn assume(&mut self, constraint: Constraint) {
        match self.actions.last_mut() {
            _ if constraint.as_truth() == Some(true) => {}
            Some(Action::Assume(constraints)) => constraints.push(constraint),
            _ => self.actions.push(Action::Assume(vec![constraint])),
        }
    }

    fn choose<T>(&mut self, cases: impl IntoIterator<Item = T>, translate: impl Fn(&mut Translation, T)) {
        let before = std::mem::take(&mut self.actions);
        let alternative = |case| {
            translate(self, case);
            Effect(std::mem::take(&mut self.actions))
        };
        let choice = Action::Choice(cases.into_iter().map(alternative).collect());
        self.actions = before;
        self.actions.push(choice);
    }

    fn value(&mut self, expr: &Expr) -> Linear {
        if let Expr::Var(var) = expr {
            return (*var).into();
        }
        let mut sum = Sum::default();
        self.add(&mut sum, &Int::ONE, expr);
        sum.finish()
    }

    /// Adds `factor * expr` to `sum`.
    fn add(&mut self, sum: &mut Sum, factor: &Int, expr: &Expr) {
        let var = match expr {
            Expr::Const(constant) => return sum.constant += &(factor * constant),
            Expr::Neg(operand) => return self.add(sum, &-factor, operand),
            Expr::Sum(operands) => return operands.iter().for_each(|operand| self.add(sum, factor, operand)),
            Expr::Var(var) => *var,
            Expr::Nondet => self.temporary(),
            Expr::Binary(operator, operands) => {
                let value = self.operation(*operator, operands).times(factor);
                sum.constant += value.constant();
                return sum.terms.extend(value.terms().iter().cloned());
            }
            _ => self.truth_value(expr),
        };
        sum.terms.push((var, factor.clone()));
    }

    fn operation(&mut self, operator: Operator, [left, right]: &[Expr; 2]) -> Linear {
        let (left, right) = (self.value(left), self.value(right));
        match (operator, left.as_constant(), right.as_constant()) {
            (Operator::Mul, Some(factor), _) => right.times(factor),
            (Operator::Mul, _, Some(factor)) => left.times(factor),
            (_, Some(a), Some(b)) => {
                operator.apply(a, b).map_or_else(|| self.temporary().into(), Linear::from)
            }
            _ => {
                let result = self.temporary();
                self.actions.push(Action::Result(result, operator, Box::new([left, right])));
                result.into()
            }
        }
    }

    fn truth_value(&mut self, condition: &Expr) -> Var {
        let result = self.temporary();
        self.nested_conditions += 1;
        self.choose([false, true], |translation, truth| {
            if translation.nested_conditions <= MOST_NESTED_CONDITIONS {
                translation.condition(condition, truth);
            }
            translation.assume(Constraint::zero(Linear::from(result).plus(-i64::from(truth))));
        });
        self.nested_conditions -= 1;
        result
    }

    /// Assumes that `expr` has this truth value.
    fn condition(&mut self, expr: &Expr, truth: bool) {
        budget::spend(1);
        let as_wanted = |relation: Comparison| if truth { relation } else { relation.negated() };
        match expr {
            Expr::Not(operand) => self.condition(operand, !truth),
            Expr::And(operands) | Expr::Or(operands) if matches!(expr, Expr::And(_)) == truth => {
                operands.iter().for_each(|operand| self.condition(operand, truth));
            }
            Expr::And(operands) | Expr::Or(operands) => {
                self.choose(operands, |translation, operand| translation.condition(operand, truth))
            }
            Expr::Compare(relation, operands) => {
                self.compare(as_wanted(*relation), &operands[0], &operands[1])
            }
            _ => self.compare(as_wanted(Comparison::Ne), expr, &Expr::Const(Int::ZERO)),
        }
    }

    fn compare(&mut self, relation: Comparison, left: &Expr, right: &Expr) {
        if let (Expr::Binary(Operator::Rem, operands), Expr::Const(remainder)) = (left, right)
            && let Expr::Const(modulus) = &operands[1]
            && remainder.abs() < modulus.abs()
            && (relation == Comparison::Eq || (relation == Comparison::Ne && remainder.is_zero()))
        {
            return self.compare_remainder(relation, &operands[0], &modulus.abs(), remainder);
        }
        let start = self.actions.len();
        let mut difference = Sum::default();
        self.add(&mut difference, &Int::ONE, left);
        self.add(&mut difference, &Int::MINUS_ONE, right);
        // Once the results are restricted, the operations are tried again, to restrict their operands.
        let results =
            self.actions[start..].iter().rev().filter(|action| matches!(action, Action::Result(..)));
        let mut again: Vec<Action> = results.cloned().collect();
        let cases = comparison(relation, difference.finish());
        if cases.len() == 1 {
            cases.into_iter().for_each(|case| self.assume(case));
        } else {
            self.choose(cases, Translation::assume);
        }
        self.actions.append(&mut again);
    }

    /// A test of a remainder is a congruence, which needs no temporary.
    fn compare_remainder(&mut self, relation: Comparison, dividend: &Expr, modulus: &Int, remainder: &Int) {
        let excess = self.value(dividend).plus(-remainder);
        // A remainder that is not zero has the sign of the dividend.
        self.assume(Constraint::non_negative(excess.times(remainder)));
        let divisible = Constraint::divisible(excess, modulus);
        self.assume(if relation == Comparison::Eq {
            divisible
        } else {
            divisible.negations().swap_remove(0)
        });
    }
}
