//! Taking a derived step from a concrete state, block by block.

use std::collections::{BTreeSet, HashSet};

use absint_answer::{Origin, Step};
use absint_arith::{Constraint, Cube, Expr, Int, Linear, Point, Var};
use absint_budget as budget;
use absint_program::{BlockId, Command, Location, Program, Transition, VarSet, is_local};

use crate::inputs::input_values;
use crate::{Action, Ending, Start, State, Stretch, choices};

/// Loops of at most this many rounds are run in full, as long as the run has not had many blocks.
const FEW_ROUNDS: i64 = 32;
const MANY_BLOCKS: usize = 500;

/// Values for the variables that are live after a step.
pub(crate) type Goal = Vec<(Var, Int)>;

/// A run in progress.
#[derive(Clone)]
pub(crate) struct Machine<'a> {
    program: &'a Program,
    pub location: Location,
    pub values: Vec<Int>,
    /// Variables that do not matter, and whose values are only stand-ins after a folded loop.
    unknown: VarSet,
    blocks: usize,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, location: Location, values: Vec<Int>) -> Machine<'a> {
        Machine { program, location, values, unknown: VarSet::default(), blocks: 0 }
    }

    pub fn state(&self) -> State {
        let values = (0..self.values.len()).map(|index| self.known(Var::new(index))).collect();
        State { location: self.location, values }
    }

    fn known(&self, var: Var) -> Option<Int> {
        (!self.unknown.contains(var)).then(|| self.values[var.index()].clone())
    }

    pub fn point(&self) -> Point {
        budget::spend(1 + self.values.len() / 8);
        self.values.iter().enumerate().map(|(index, value)| (Var::new(index), value.clone())).collect()
    }

    /// A store in `target` to which `transition` certainly leads from here.
    pub fn successor(&self, transition: &Transition, target: &Cube) -> Option<Point> {
        if transition.is_exact() {
            return transition.successor(&self.point(), target);
        }
        let here = self.here(transition, target)?;
        transition.between(&here, target)?.exact_sample()?.successor(&self.point(), target)
    }

    /// Takes `step` to the values that `after` has, and adds what happens to `stretches`.
    pub fn take(&mut self, step: &Step, after: &Point, stretches: &mut Vec<Stretch>) -> Option<()> {
        // Derivations can be very deep, so what is left to do is kept in a list.
        let mut pending = vec![(step, goal(step, after))];
        while let Some((step, goal)) = pending.pop() {
            budget::spend(1);
            match &step.origin {
                Origin::Move(None) => {}
                Origin::Move(Some(block)) => stretches.push(self.run(*block, &goal)?),
                Origin::Within(parts) if parts.len() == 1 => pending.push((&parts[0], goal)),
                Origin::Within(parts) => {
                    let target = pinned(goal.iter().cloned())?;
                    let part =
                        parts.iter().find(|part| self.successor(&part.transition, &target).is_some())?;
                    pending.push((part, goal));
                }
                Origin::Sequence(first, second) => {
                    let between = self.between(first, second, &goal)?;
                    pending.extend([(&**second, goal), (&**first, between)]);
                }
                Origin::Repeat { once, shift, .. } => self.repeat(once, shift, &goal, stretches)?,
            }
        }
        Some(())
    }

    /// Takes a block with these values for its `nondet()`s.
    pub fn hop(&mut self, id: BlockId, choices: &[Int]) -> Option<Stretch> {
        self.record(id, choices::with_values(self.program.edge(id).block, self.values.clone(), choices)?, &[])
    }

    /// Takes a block to the values of `goal`.
    fn run(&mut self, id: BlockId, goal: &Goal) -> Option<Stretch> {
        self.record(id, choices::solve(self.program.edge(id).block, &self.store(), goal)?, goal)
    }

    /// Takes the run of a block that was `found`. The variables of `goal` are known afterwards.
    fn record(&mut self, id: BlockId, found: Start, goal: &[(Var, Int)]) -> Option<Stretch> {
        budget::spend(1 + self.values.len() / 8);
        let (edge, before) =
            (Some(self.program.edge(id)).filter(|edge| edge.from == self.location)?, self.state());
        // An `assume` on a stand-in can pass that on to any arbitrary value of the block.
        let mut assumes_unknown = false;
        for command in &edge.block.commands {
            let (Command::Assign(_, expr) | Command::Assume(expr), mut reads_unknown) = (command, false);
            expr.for_each_var(&mut |var| reads_unknown |= self.unknown.contains(var));
            match command {
                Command::Assign(var, _) if reads_unknown => self.unknown.insert(*var),
                Command::Assign(var, _) => _ = self.unknown.remove(*var),
                Command::Assume(_) => assumes_unknown |= reads_unknown,
            }
        }
        self.unknown
            .extend(assignments(self.program, id).map(|assignment| assignment.0).filter(|_| assumes_unknown));
        goal.iter().for_each(|(var, _)| _ = self.unknown.remove(*var));
        let inputs = input_values(self.program, id, &found);
        (self.location, self.values, self.blocks) = (edge.to, found.values, self.blocks + 1);
        Some(self.stretch(Action::Block { block: id, choices: found.choices, inputs }, &before))
    }

    fn stretch(&self, action: Action, before: &State) -> Stretch {
        let values = (0..self.values.len()).map(Var::new).map(|var| (var, self.known(var)));
        let changes = values.filter(|(var, value)| *value != before.values[var.index()]);
        Stretch { action, changes: changes.collect() }
    }

    /// Values after `first` from which `second` leads to `end`.
    fn between(&self, first: &Step, second: &Step, end: &Goal) -> Option<Goal> {
        let mut after = first.transition.apply(&self.point());
        let chosen = first.transition.update().iter().filter(|(_, value)| value.vars().any(is_local));
        // A copy of each chosen value outlives the second step.
        let copies: Vec<(Var, Var)> =
            chosen.map(|entry| (Var::new(self.values.len() + entry.0.index()), entry.0)).collect();
        if !copies.is_empty() {
            let copying = Transition::new(Cube::all(), copies.iter().map(|&(copy, var)| (copy, var.into())));
            let both = first.transition.then(&copying)?.then(&second.transition)?;
            let end = self.successor(&both, &pinned(end.iter().cloned())?)?;
            copies.iter().for_each(|&(copy, var)| after.set(var, end.get(copy).clone()));
        }
        Some(goal(first, &after))
    }

    fn repeat(&mut self, once: &Step, shift: &Point, end: &Goal, stretches: &mut Vec<Stretch>) -> Option<()> {
        let (var, value) = end.iter().find(|(var, _)| !shift.get(*var).is_zero())?;
        let (times, before) = ((value - &self.values[var.index()]).div_trunc(shift.get(*var)), self.state());
        let take_round = |machine: &mut Machine, round: &mut Vec<Stretch>| {
            let shifted = once.outputs.iter().map(|var| (var, &machine.values[var.index()] + shift.get(var)));
            machine.take(once, &shifted.collect(), round)
        };
        if times < Int::new(3) {
            return times.naturals_below().try_for_each(|_| take_round(self, stretches));
        }
        let mut round = Vec::new();
        take_round(self, &mut round)?;
        let after_first = self.values.clone();
        let mut later = vec![Vec::new()];
        take_round(self, &mut later[0])?;
        let mut left = &times - 2;
        if times > Int::new(FEW_ROUNDS) || self.blocks > MANY_BLOCKS {
            // The rounds up to the last each add what the second has.
            self.forget_irregular(once);
            for (index, value) in self.values.iter_mut().enumerate() {
                *value = &*value + (&*value - &after_first[index]) * (&left - 1);
            }
            left = Int::ONE;
        }
        for _ in left.naturals_below() {
            later.push(Vec::new());
            take_round(self, later.last_mut()?)?;
        }
        stretches.push(self.stretch(Action::Repeat { times, round, later }, &before));
        end.iter().all(|(var, value)| self.values[var.index()] == *value).then_some(())
    }

    /// Gives up the variables that do not matter, unless each round of `once` plainly adds the same.
    fn forget_irregular(&mut self, once: &Step) {
        let (mut pending, mut seen, mut blocks, mut is_fixed) =
            (vec![once], HashSet::new(), BTreeSet::new(), true);
        while let Some(step) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(step)) {
                continue;
            }
            match &step.origin {
                Origin::Move(block) => blocks.extend(block),
                Origin::Within(parts) => is_fixed &= parts.len() == 1,
                Origin::Sequence(..) => {}
                Origin::Repeat { .. } => is_fixed = false,
            }
            pending.extend(step.origin.parts());
        }
        for (var, expr) in blocks.into_iter().flat_map(|block| assignments(self.program, block)) {
            let is_regular = is_fixed && occurrences(var, expr).is_some_and(|count| count == 0 || count == 1);
            if !is_regular && !once.outputs.contains(var) {
                self.unknown.insert(var);
            }
        }
    }

    /// The ending of a run that has terminated here, if it has.
    pub fn termination(&self) -> Option<Ending> {
        let blocks = || self.program.edges_from(self.location).iter().map(|edge| edge.id).collect();
        (self.program.can_end_at(self.location) && self.can_move() == Some(false))
            .then(|| Ending::Terminated(blocks()))
    }

    /// Whether some block can be taken; `None` if that is not known.
    pub fn can_move(&self) -> Option<bool> {
        let (store, edges) = (self.store(), self.program.edges_from(self.location));
        if edges.iter().any(|edge| choices::solve(edge.block, &store, &[]).is_some()) {
            return Some(true);
        }
        edges.iter().all(|edge| choices::is_disabled(edge.block, &store)).then_some(false)
    }

    fn store(&self) -> Vec<Option<Int>> {
        self.values.iter().cloned().map(Some).collect()
    }

    /// The present values of the variables that decide whether `transition` leads into `target`.
    fn here(&self, transition: &Transition, target: &Cube) -> Option<Cube> {
        let read = transition.live_before(&target.vars().collect());
        pinned(read.iter().filter_map(|var| Some((var, self.values.get(var.index())?.clone()))))
    }
}

/// If `expr` is a constant plus a multiple of `var`, by sums alone: that multiple.
fn occurrences(var: Var, expr: &Expr) -> Option<i64> {
    match expr {
        Expr::Const(_) => Some(0),
        Expr::Var(own) if *own == var => Some(1),
        Expr::Neg(operand) => occurrences(var, operand).map(|count| -count),
        Expr::Sum(operands) => operands.iter().map(|operand| occurrences(var, operand)).sum(),
        _ => None,
    }
}

fn assignments(program: &Program, block: BlockId) -> impl Iterator<Item = (Var, &Expr)> {
    program.edge(block).block.commands.iter().filter_map(|command| match command {
        Command::Assign(var, expr) => Some((*var, expr)),
        Command::Assume(_) => None,
    })
}

fn goal(step: &Step, after: &Point) -> Goal {
    step.outputs.iter().map(|var| (var, after.get(var).clone())).collect()
}

pub(crate) fn pinned(values: impl Iterator<Item = (Var, Int)>) -> Option<Cube> {
    Cube::new(values.map(|(var, value)| Constraint::zero(Linear::from(var).plus(-value))))
}
