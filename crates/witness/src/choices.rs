//! Finding the arbitrary values with which a block has a given result.

use absint_arith::{Comparison, Expr, Int, Operator, Var};
use absint_program::{Action, Block, Command};
use absint_terms::{Choice, IntegerNode, Terms, Variable};

use crate::Start;

const FEW_CASES: usize = 64;

/// A run of `block` that ends with the values of `goal`. Where `store` has no value, one is chosen.
pub(crate) fn solve(block: &Block, store: &[Option<Int>], goal: &[(Var, Int)]) -> Option<Start> {
    let attempt = |before: Vec<Int>, slots: &[Int]| {
        run(block, before, slots)
            .filter(|found| goal.iter().all(|(var, value)| found.values[var.index()] == *value))
    };
    let solved = || {
        let mut terms = Terms::default();
        let action = reaching(block, store, goal, &mut terms).showing_choices(store.len(), &mut terms);
        let action = with_results_of_division_by_zero(action, &terms);
        // One case will do, so a few are tried before all are worked out.
        let sample = [FEW_CASES, usize::MAX].into_iter().find_map(|most| {
            action.cases(&terms, most).certain.iter().find_map(|case| case.exact_sample())
        })?;
        let point = sample.apply(sample.guard().witness());
        let value = |index: usize| point.get(Var::new(index)).clone();
        let before =
            store.iter().enumerate().map(|(index, known)| known.clone().unwrap_or_else(|| value(index)));
        attempt(
            before.collect(),
            &(store.len()..).take(action.choices.all().len()).map(value).collect::<Vec<_>>(),
        )
    };
    let plain = store.iter().map(|value| value.clone().unwrap_or_default()).collect();
    attempt(plain, &[]).or_else(solved)
}

/// The run of `block` in which its `nondet()`s have these `values`, in the order of the text.
pub(crate) fn with_values(block: &Block, before: Vec<Int>, values: &[Int]) -> Option<Start> {
    let mut slots = Vec::new();
    if !values.is_empty() {
        let choices = block.action(&mut Terms::default()).choices;
        slots.resize(choices.all().len(), Int::ZERO);
        choices.free().zip(values).for_each(|(choice, value)| slots[choice.0 as usize] = value.clone());
    }
    run(block, before, &slots)
}

fn run(block: &Block, before: Vec<Int>, slots: &[Int]) -> Option<Start> {
    let choices = in_order_of_asking(block, &before, slots);
    let mut given = choices.iter().cloned();
    let values = block.run(&before, &mut || given.next().unwrap_or_default())?;
    Some(Start { before, block: None, choices, values })
}

/// Whether no choice lets `block` be taken from `store`.
pub(crate) fn is_disabled(block: &Block, store: &[Option<Int>]) -> bool {
    let mut terms = Terms::default();
    reaching(block, store, &[], &mut terms).cases(&terms, usize::MAX).certain.is_empty()
}

/// The condition on the choices, and on the values that `store` lacks, under which `block` gives `goal`.
fn reaching(block: &Block, store: &[Option<Int>], goal: &[(Var, Int)], terms: &mut Terms) -> Action {
    let action = block.action(terms);
    let mut conditions = vec![action.guard];
    for (var, value) in goal {
        let sides = [action.after(*var, terms), terms.constant(value.clone())];
        conditions.push(terms.compare(Comparison::Eq, sides));
    }
    Action { guard: terms.and(conditions), update: Vec::new(), ..action }.substituted(
        terms,
        |terms, variable| {
            let Variable::State(var) = variable else { return None };
            Some(terms.constant(store[var.index()].clone()?))
        },
    )
}

/// An action that [shows its choices](Action::showing_choices), with the result of each division in
/// place of the choice that stands for its result by zero. Where that choice is asked for, they are equal.
fn with_results_of_division_by_zero(mut action: Action, terms: &Terms) -> Action {
    for term in terms.integers_within(action.guard) {
        if let IntegerNode::Binary { by_zero: Some(by_zero), .. } = terms[term]
            && let IntegerNode::Variable(Variable::Choice(Choice(index))) = terms[by_zero]
        {
            action.update[index as usize].1 = term;
        }
    }
    action
}

/// The values of the slots that a run of `block` asks for. Missing ones are zero.
fn in_order_of_asking(block: &Block, store: &[Int], slots: &[Int]) -> Vec<Int> {
    let mut asking = Asking { store: store.to_vec(), slots: slots.iter(), asked: Vec::new() };
    for command in &block.commands {
        match command {
            Command::Assign(var, expr) => asking.store[var.index()] = asking.value(expr, true),
            Command::Assume(expr) => drop(asking.value(expr, true)),
        }
    }
    asking.asked
}

struct Asking<'a> {
    store: Vec<Int>,
    slots: std::slice::Iter<'a, Int>,
    asked: Vec<Int>,
}

impl Asking<'_> {
    /// Goes through the slots of `expr`. They are not asked for if `&&` or `||` has passed over it.
    fn value(&mut self, expr: &Expr, is_evaluated: bool) -> Int {
        let (first, mut goes_on, mut last) = (self.asked.len(), is_evaluated, Int::ZERO);
        for operand in expr.operands() {
            last = self.value(operand, goes_on);
            goes_on &= !matches!((expr, last.is_zero()), (Expr::And(_), true) | (Expr::Or(_), false));
        }
        if let Expr::Nondet | Expr::Binary(Operator::Div | Operator::Rem, _) = expr {
            let slot = self.slots.next().cloned().unwrap_or_default();
            self.asked.extend((is_evaluated && last.is_zero()).then_some(slot));
        }
        let mut given = self.asked[first..].iter().cloned();
        expr.evaluate(&self.store, &mut || given.next().unwrap_or_default())
    }
}
