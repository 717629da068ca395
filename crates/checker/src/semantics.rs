//! What blocks and expressions mean, exactly: products and quotients are kept as they are.

use absint_arith::{Comparison, Expr, Int, Linear, Operator, Var};
use absint_program::{Approximation, Block, Command};

use crate::condition::{Condition, Fresh, Store, all, any, equal, exists, non_negative, value};

/// A relation between stores: choose locals that satisfy the guard, and go to `after`.
#[derive(Clone)]
pub(crate) struct Effect {
    pub locals: Vec<Var>,
    pub guard: Condition,
    pub after: Store,
    /// If the program may not be able to do all of it.
    pub approximation: Option<Approximation>,
}

impl Effect {
    pub fn exact(locals: Vec<Var>, guard: Condition, after: Store) -> Effect {
        Effect { locals, guard, after, approximation: None }
    }

    pub fn guarded(guard: Condition) -> Effect {
        Effect::exact(Vec::new(), guard, Store::default())
    }

    /// Whether the program can do all that the effect does to the variables that matter.
    pub fn is_exact_for(&self, matters: impl Fn(Var) -> bool) -> Condition {
        Condition::Truth(
            self.approximation.as_ref().is_none_or(|approximation| approximation.is_exact_for(matters)),
        )
    }

    /// Likewise, for the variables of `condition`.
    pub fn is_exact_in(&self, condition: &Condition) -> Condition {
        self.is_exact_for(|var| condition.mentions(&mut |other| other == var))
    }

    /// For an effect that is made of this one, and in which any value can have gone anywhere.
    fn approximation_throughout(&self) -> Option<Approximation> {
        let inexact =
            self.approximation.as_ref().filter(|approximation| !approximation.is_exact_for(|_| true));
        inexact.map(|_| Approximation { in_guard: true, ..Approximation::default() })
    }

    /// The effect of `block` on `store`.
    pub fn of(block: &Block, store: Store, fresh: &Fresh) -> Effect {
        Effect::choosing(block, store, &mut std::iter::empty(), fresh)
    }

    /// The same, if its `nondet()`s have these values in the order of the text. Any that are left are locals.
    pub fn choosing(
        block: &Block,
        store: Store,
        choices: &mut dyn Iterator<Item = Linear>,
        fresh: &Fresh,
    ) -> Effect {
        let mut execution = Execution { fresh, store, choices, locals: Vec::new(), facts: Vec::new() };
        for command in &block.commands {
            match command {
                Command::Assign(var, expr) => {
                    let value = execution.value(expr);
                    execution.store.insert(*var, value);
                }
                Command::Assume(expr) => {
                    let condition = execution.condition(expr);
                    execution.facts.push(condition);
                }
            }
        }
        Effect::exact(execution.locals, all(execution.facts), execution.store)
    }

    /// The same effect on `store`, with new locals.
    pub fn on(&self, store: &Store, fresh: &Fresh) -> Effect {
        let locals: Vec<Var> = self.locals.iter().map(|_| fresh.var()).collect();
        let mut before = store.clone();
        before.extend(self.locals.iter().zip(&locals).map(|(old, &new)| (*old, new.into())));
        let mut after = store.clone();
        after.extend(self.after.iter().map(|(var, expr)| (*var, value(expr, &before))));
        Effect { locals, guard: self.guard.at(&before), after, approximation: self.approximation.clone() }
    }

    /// This effect, and then `next`.
    pub fn then(&self, next: &Effect, fresh: &Fresh) -> Effect {
        let Effect { locals, guard, after, .. } = next.on(&self.after, fresh);
        Effect {
            locals: [&self.locals[..], &locals].concat(),
            guard: all([self.guard.clone(), guard]),
            after,
            approximation: self.approximation_throughout().or_else(|| next.approximation_throughout()),
        }
    }

    /// The effect, from the stores where `condition` holds. That may mention its locals.
    pub fn when(&self, condition: &Condition) -> Effect {
        Effect { guard: all([condition.clone(), self.guard.clone()]), ..self.clone() }
    }

    /// The effect taken backward, in a program with this many variables.
    pub fn reversed(&self, variables: usize, fresh: &Fresh) -> Effect {
        let old: Store = (0..variables).map(|index| (Var::new(index), fresh.var().into())).collect();
        let Effect { locals, guard, after, .. } = self.on(&old, fresh);
        let arrives = after.iter().map(|(var, value)| equal(&(*var).into(), value));
        Effect {
            locals: old.values().flat_map(Linear::vars).chain(locals).collect(),
            guard: all(arrives.chain([guard])),
            after: old,
            approximation: self.approximation_throughout(),
        }
    }

    /// Where the program certainly can lead into `target` by it.
    pub fn can_surely_reach(&self, target: &Condition) -> Condition {
        all([self.is_exact_in(target), self.can_reach(target)])
    }

    /// Where it can lead into `target`. If it is approximate, the program may not be able to.
    pub fn can_reach(&self, target: &Condition) -> Condition {
        exists(&self.locals, all([self.guard.clone(), target.at(&self.after)]))
    }

    /// Where it can give the variables that are `kept` their values in `store`.
    pub fn can_give(&self, store: &Store, kept: impl Fn(Var) -> bool, fresh: &Fresh) -> Condition {
        let Effect { locals, guard, after, .. } = self.on(&Store::default(), fresh);
        let changed = after.keys().chain(store.keys().filter(|var| !after.contains_key(var)));
        let agree = |&var: &Var| equal(&value(&var.into(), &after), &value(&var.into(), store));
        exists(&locals, all(changed.filter(|&&var| kept(var)).map(agree).chain([guard])))
    }
}

struct Execution<'a> {
    fresh: &'a Fresh,
    store: Store,
    choices: &'a mut dyn Iterator<Item = Linear>,
    locals: Vec<Var>,
    /// What has been assumed, and what defines the locals. A definition always has a solution.
    facts: Vec<Condition>,
}

impl Execution<'_> {
    fn local(&mut self) -> Linear {
        let var = self.fresh.var();
        self.locals.push(var);
        var.into()
    }

    fn value(&mut self, expr: &Expr) -> Linear {
        match expr {
            Expr::Const(constant) => constant.clone().into(),
            Expr::Var(var) => value(&(*var).into(), &self.store),
            Expr::Nondet => self.choices.next().unwrap_or_else(|| self.local()),
            Expr::Neg(operand) => -&self.value(operand),
            Expr::Sum(operands) => {
                operands.iter().fold(Linear::default(), |sum, expr| &sum + &self.value(expr))
            }
            Expr::Binary(operator, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                self.operate(*operator, left, right)
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                let truth = self.condition(expr);
                self.indicator(truth)
            }
        }
    }

    fn indicator(&mut self, truth: Condition) -> Linear {
        let result = self.local();
        let case = |condition, number: Int| all([condition, equal(&result, &number.into())]);
        self.facts.push(any([case(truth.not(), Int::ZERO), case(truth, Int::ONE)]));
        result
    }

    fn operate(&mut self, operator: Operator, left: Linear, right: Linear) -> Linear {
        let divides_by_zero = match (operator, left.as_constant(), right.as_constant()) {
            (Operator::Mul, Some(factor), _) => return right.times(factor),
            (Operator::Mul, _, Some(factor)) => return left.times(factor),
            (Operator::Mul | Operator::And, ..) => Condition::Truth(false),
            _ => equal(&right, &Linear::default()),
        };
        let result = self.local();
        self.facts.push(any([
            divides_by_zero,
            Condition::Operation(operator, [result.clone(), left, right].into()),
        ]));
        result
    }

    fn condition(&mut self, expr: &Expr) -> Condition {
        match expr {
            Expr::Not(operand) => self.condition(operand).not(),
            Expr::And(operands) => all(operands.iter().map(|operand| self.condition(operand))),
            Expr::Or(operands) => any(operands.iter().map(|operand| self.condition(operand))),
            Expr::Compare(comparison, operands) => {
                compare(*comparison, &self.value(&operands[0]), &self.value(&operands[1]))
            }
            _ => equal(&self.value(expr), &Linear::default()).not(),
        }
    }
}

/// A condition whose terms are shared.
pub(crate) struct Assertion {
    /// Its guard defines the locals that the condition mentions, and always has a solution.
    pub definitions: Effect,
    pub condition: Condition,
}

#[derive(Clone)]
enum Sorted {
    Integer(Linear),
    Boolean(Condition),
}

impl Assertion {
    /// `None` unless each line is an operator with operands of its sort, and the last is a condition.
    pub fn of(lines: &[String], leaf: impl Fn(&str) -> Option<Linear>, fresh: &Fresh) -> Option<Assertion> {
        let choices = &mut std::iter::empty();
        let mut execution =
            Execution { fresh, store: Store::default(), choices, locals: Vec::new(), facts: Vec::new() };
        let mut terms: Vec<Sorted> = Vec::new();
        for line in lines {
            let mut words = line.split(' ');
            let (symbol, mut integers, mut booleans) = (words.next()?, Vec::new(), Vec::new());
            for word in words {
                match word.strip_prefix('@').map_or_else(
                    || leaf(word).map(Sorted::Integer),
                    |index| terms.get(index.parse::<usize>().ok()?).cloned(),
                )? {
                    Sorted::Integer(value) => integers.push(value),
                    Sorted::Boolean(condition) => booleans.push(condition),
                }
            }
            let operator = [Operator::Mul, Operator::Div, Operator::Rem, Operator::And]
                .into_iter()
                .find(|operator| operator.symbol() == symbol);
            terms.push(match (symbol, &integers[..], &booleans[..]) {
                ("&&", [], _) => Sorted::Boolean(all(booleans)),
                ("||", [], _) => Sorted::Boolean(any(booleans)),
                ("!", [], [operand]) => Sorted::Boolean(operand.not()),
                ("int", [], [condition]) => Sorted::Integer(execution.indicator(condition.clone())),
                ("-", [operand], []) => Sorted::Integer(-operand),
                ("+", _, []) => {
                    Sorted::Integer(integers.iter().fold(Linear::default(), |sum, operand| &sum + operand))
                }
                (_, [left, right], []) => match operator {
                    Some(operator) => {
                        Sorted::Integer(execution.operate(operator, left.clone(), right.clone()))
                    }
                    None => Sorted::Boolean(compare(
                        Comparison::ALL.into_iter().find(|comparison| comparison.symbol() == symbol)?,
                        left,
                        right,
                    )),
                },
                _ => return None,
            });
        }
        let Sorted::Boolean(condition) = terms.pop()? else { return None };
        Some(Assertion {
            definitions: Effect::exact(execution.locals, all(execution.facts), Store::default()),
            condition,
        })
    }

    /// The definitions and the condition, said of `store` with new locals.
    pub fn on(&self, store: &Store, fresh: &Fresh) -> (Condition, Condition) {
        let mut store = store.clone();
        store.extend(self.definitions.locals.iter().map(|&local| (local, fresh.var().into())));
        (self.definitions.guard.at(&store), self.condition.at(&store))
    }
}

fn compare(comparison: Comparison, left: &Linear, right: &Linear) -> Condition {
    match comparison {
        Comparison::Eq => equal(left, right),
        Comparison::Ne => equal(left, right).not(),
        Comparison::Ge => non_negative(left - right),
        Comparison::Lt => non_negative(left - right).not(),
        Comparison::Le => non_negative(right - left),
        Comparison::Gt => non_negative(right - left).not(),
    }
}
