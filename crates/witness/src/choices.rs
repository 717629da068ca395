//! Finding the arbitrary values with which a block has a given result.

use absint_arith::{Comparison, Expr, Int, Operator, Var};
use absint_program::{Block, Command};

use crate::Start;

const FEW_CASES: usize = 64;

/// A run of `block` that ends with the values of `goal`. Where `store` has no value, one is chosen.
pub(crate) fn solve(block: &Block, store: &[Option<Int>], goal: &[(Var, Int)]) -> Option<Start> {
    let attempt = |before: Vec<Int>, slots: &[Int]| {
        let choices = in_order_of_asking(block, &before, slots);
        let mut given = choices.iter().cloned();
        let values = block.run(&before, &mut || given.next().unwrap_or_default())?;
        let is_right = goal.iter().all(|(var, value)| values[var.index()] == *value);
        is_right.then_some(Start { before, block: None, choices, values })
    };
    let solved = |divides_by_zero: bool| {
        let (before, slots) =
            Slots { first: store.len(), count: 0, divides_by_zero }.solve(block, store, goal)?;
        attempt(before, &slots)
    };
    let plain = store.iter().map(|value| value.clone().unwrap_or_default()).collect();
    attempt(plain, &[]).or_else(|| solved(false)).or_else(|| solved(true))
}

/// Gives a variable to each `nondet()` and each division, in the order of the text.
struct Slots {
    first: usize,
    count: usize,
    /// Whether a division by zero gives the value of its slot, which makes the block harder to solve.
    divides_by_zero: bool,
}

impl Slots {
    fn next(&mut self) -> Expr {
        self.count += 1;
        Expr::Var(Var::new(self.first + self.count - 1))
    }

    /// The store before the block, and the values of the slots.
    fn solve(
        mut self,
        block: &Block,
        store: &[Option<Int>],
        goal: &[(Var, Int)],
    ) -> Option<(Vec<Int>, Vec<Int>)> {
        let mut body: Vec<Command> = (block.commands.iter())
            .map(|command| match command {
                Command::Assign(var, expr) => Command::Assign(*var, self.named(expr)),
                Command::Assume(expr) => Command::Assume(self.named(expr)),
            })
            .collect();
        body.extend(goal.iter().map(|(var, value)| {
            Command::Assume(Expr::Compare(
                Comparison::Eq,
                [Expr::Var(*var), Expr::Const(value.clone())].into(),
            ))
        }));
        let slots = self.count;
        let before: Vec<Expr> =
            store.iter().map(|value| value.clone().map_or_else(|| self.next(), Expr::Const)).collect();
        let arbitrary =
            (self.first..self.first + self.count).map(|slot| Command::Assign(Var::new(slot), Expr::Nondet));
        let given =
            before.iter().enumerate().map(|(index, value)| Command::Assign(Var::new(index), value.clone()));
        let whole = Block { commands: arbitrary.chain(given).chain(body).collect(), ..Block::default() };

        // One case will do, so a few are tried before all are worked out.
        let sample = [FEW_CASES, usize::MAX].into_iter().find_map(|most| {
            whole
                .cases(|var| var.index() >= self.first, most)
                .certain
                .iter()
                .find_map(|own| own.exact_sample())
        })?;
        let point = sample.apply(sample.guard().witness());
        let values: Vec<Int> =
            (0..self.first + self.count).map(|index| point.get(Var::new(index)).clone()).collect();
        let before = before.iter().map(|value| value.evaluate(&values, &mut Int::default)).collect();
        Some((before, values[self.first..][..slots].to_vec()))
    }

    fn named(&mut self, expr: &Expr) -> Expr {
        let operands: Vec<Expr> = expr.operands().iter().map(|operand| self.named(operand)).collect();
        let pair = || Box::new([operands[0].clone(), operands[1].clone()]);
        match expr {
            Expr::Const(_) | Expr::Var(_) => expr.clone(),
            Expr::Nondet => self.next(),
            Expr::Neg(_) => Expr::Neg(operands[0].clone().into()),
            Expr::Not(_) => Expr::Not(operands[0].clone().into()),
            Expr::Compare(comparison, _) => Expr::Compare(*comparison, pair()),
            Expr::Binary(operator @ (Operator::Mul | Operator::And), _) => Expr::Binary(*operator, pair()),
            Expr::Binary(operator, _) => {
                let (slot, is_zero) = (self.next(), Expr::Not(operands[1].clone().into()));
                let only_if = |condition, value| Expr::Binary(Operator::Mul, [condition, value].into());
                let result = Expr::Binary(*operator, pair());
                if !self.divides_by_zero {
                    return result;
                }
                Expr::Sum(vec![only_if(Expr::Not(is_zero.clone().into()), result), only_if(is_zero, slot)])
            }
            Expr::Sum(_) => Expr::Sum(operands),
            Expr::And(_) => Expr::And(operands),
            Expr::Or(_) => Expr::Or(operands),
        }
    }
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
