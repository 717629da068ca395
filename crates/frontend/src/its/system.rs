//! From rules to a program. The `n`th argument of every location is the `n`th variable.

use std::ops::Range;

use absint_arith::{Comparison, Expr, Var};
use absint_program::{Block, Builder, Command, Location, Program};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::allowance::Allowance;
use super::term::{Definitions, Sort, Translator};
use super::tree::Tree;
use crate::error::Mistake;
use crate::source::LineCounter;
use crate::terms::{all, compare, constant, for_each_leaf, truth};

/// A location, applied to arguments.
pub(crate) struct Side<'a> {
    pub location: &'a str,
    pub arguments: Vec<(&'a Tree<'a>, Sort)>,
}

/// A rule as ARI and KoAT write it: a variable that is not on the left has any value.
pub(crate) struct Rule<'a> {
    pub span: Range<usize>,
    pub left: Side<'a>,
    pub right: Side<'a>,
    pub guard: Option<&'a Tree<'a>>,
    pub declared: Vec<(&'a str, Sort)>,
}

/// A rule over the state's variables and, numbered after them, its own.
pub(crate) struct Step {
    /// Give its own variables their values.
    pub commands: Vec<Command>,
    pub guard: Expr,
    /// The new value of each variable, from the first.
    pub values: Vec<Expr>,
}

pub(crate) struct System<'a> {
    builder: Builder,
    lines: LineCounter<'a>,
    variables: usize,
}

pub(crate) fn program_of<'a>(
    text: &'a str,
    entry: &str,
    rules: &[Rule<'a>],
    definitions: &'a Definitions<'a>,
) -> Result<Program, Mistake> {
    let mut names: Vec<Option<&str>> = Vec::new();
    for side in rules.iter().map(|rule| &rule.left).chain(rules.iter().map(|rule| &rule.right)) {
        names.resize(names.len().max(side.arguments.len()), None);
        for (name, (argument, _)) in names.iter_mut().zip(&side.arguments) {
            *name = name.or_else(|| {
                argument.symbol.filter(|name| argument.is_quoted || name.parse::<i64>().is_err())
            });
        }
    }
    let (mut system, allowance) =
        (System::new(text, names.iter().map(|name| name.unwrap_or("x"))), Allowance::of(text));
    let entry = system.location(entry);
    for rule in rules {
        let step = rule.step(Translator::new(names.len(), definitions, &allowance))?;
        let (from, to) = (system.location(rule.left.location), system.location(rule.right.location));
        system.add(rule.span.start, from, step, to);
    }
    Ok(system.finish(entry).without_set_up())
}

impl<'a> Rule<'a> {
    fn step(&self, mut translator: Translator<'a>) -> Result<Step, Mistake> {
        let (mut patterns, mut conditions) = (Vec::new(), Vec::new());
        for (index, &(argument, sort)) in self.left.arguments.iter().enumerate() {
            let var = Expr::Var(Var::new(index));
            match argument.symbol {
                Some(name) if translator.is_unbound(argument) => drop(translator.bind(name, var, sort)),
                _ => patterns.push((if sort == Sort::Bool { truth(var) } else { var }, argument, sort)),
            }
        }
        for &(name, sort) in &self.declared {
            if !translator.is_bound(name) {
                let value = translator.define(Expr::Nondet);
                translator.bind(name, value, sort);
            }
        }
        for (var, pattern, sort) in patterns {
            // A rewrite rule matches the shape of a term, and no value has the shape `x + 1`.
            let value = translator.term(pattern, sort)?;
            if pattern.symbol.is_none() && !matches!(value, Expr::Const(_)) {
                return Err(pattern.unsupported("an operation on the left of a rule"));
            }
            conditions.push(compare(var, Comparison::Eq, value));
        }
        let arguments = self.right.arguments.iter();
        let mut values: Vec<Expr> =
            arguments.map(|&(tree, sort)| translator.term(tree, sort)).try_collect()?;
        values.resize(values.len().max(self.left.arguments.len()), Expr::Nondet);
        conditions.extend(self.guard.map(|guard| translator.guard(guard)).transpose()?);
        Ok(Step { commands: translator.commands, guard: all(conditions), values })
    }
}

impl<'a> System<'a> {
    /// The variables get names that a formula can spell, without the `^0` that marks an old value.
    pub fn new<'n>(text: &'a str, names: impl Iterator<Item = &'n str>) -> System<'a> {
        let mut system = System { builder: Builder::default(), lines: LineCounter::new(text), variables: 0 };
        for name in names {
            let is_odd = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
            let mut name = name.strip_suffix("^0").unwrap_or(name).replace(is_odd, "_");
            if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
                name.insert(0, '_');
            }
            while system.builder.variable(&name).index() < system.variables {
                name = format!("{name}_{}", system.variables + 1);
            }
            system.variables += 1;
        }
        system
    }

    pub fn location(&mut self, name: &str) -> Location {
        self.builder.location(name)
    }

    pub fn finish(self, start: Location) -> Program {
        self.builder.finish(start)
    }

    /// Adds the rule that begins at `offset`, which is past the rules added before.
    pub fn add(&mut self, offset: usize, from: Location, mut step: Step, to: Location) {
        step.solve_equalities(self.variables);
        let mut commands = step.into_commands();
        let mut scratch = FxHashMap::default();
        let mut rename = |var: &mut Var| {
            if var.index() >= self.variables {
                let next = scratch.len();
                *var = *scratch.entry(*var).or_insert_with(|| self.builder.scratch(next));
            }
        };
        for command in &mut commands {
            let expr = match command {
                Command::Assume(condition) => condition,
                Command::Assign(var, value) => {
                    rename(var);
                    value
                }
            };
            for_each_leaf(expr, &mut |leaf| {
                if let Expr::Var(var) = leaf {
                    rename(var)
                }
            });
        }
        commands.extend(scratch.into_values().sorted().map(|var| Command::Assign(var, Expr::Nondet)));
        self.builder.add_block(from, Block { commands, line: self.lines.line_of(offset) }, to);
    }
}

impl Step {
    /// Most rules say `x' = e` of every variable. Where `x'` is arbitrary and stands nowhere else,
    /// `e` is the new value.
    fn solve_equalities(&mut self, state_variables: usize) {
        let mut conditions = match std::mem::replace(&mut self.guard, constant(1)) {
            Expr::And(conditions) => conditions,
            condition => vec![condition],
        };
        conditions.retain(|condition| {
            !matches!(condition, Expr::Compare(Comparison::Eq, sides) if sides[0] == sides[1] && matches!(sides[0], Expr::Var(_)))
        });
        let (mut uses, mut arbitrary) = (FxHashMap::<Var, usize>::default(), FxHashSet::default());
        let mut count = |expr: &Expr| expr.for_each_var(&mut |var| *uses.entry(var).or_default() += 1);
        for command in &self.commands {
            match command {
                Command::Assign(var, Expr::Nondet) => drop(arbitrary.insert(*var)),
                Command::Assign(_, expr) | Command::Assume(expr) => count(expr),
            }
        }
        conditions.iter().chain(&self.values).for_each(count);
        let as_arbitrary = |expr: &Expr| match expr {
            Expr::Var(var) if var.index() >= state_variables && arbitrary.contains(var) => Some(*var),
            _ => None,
        };
        let positions = self.values.iter().enumerate();
        let mut position: FxHashMap<Var, usize> =
            positions.filter_map(|(index, value)| Some((as_arbitrary(value)?, index))).collect();
        conditions.retain(|condition| {
            let Expr::Compare(Comparison::Eq, sides) = condition else { return true };
            for (side, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
                if let Some(var) = as_arbitrary(side).filter(|var| uses[var] == 2)
                    && let Some(index) = position.remove(&var)
                {
                    self.values[index] = other.clone();
                    uses.remove(&var);
                    return false;
                }
            }
            true
        });
        for (var, index) in position {
            if uses[&var] == 1 {
                self.values[index] = Expr::Nondet;
                uses.remove(&var);
            }
        }
        self.commands.retain(
            |command| !matches!(command, Command::Assign(var, Expr::Nondet) if !uses.contains_key(var)),
        );
        self.guard = all(conditions);
    }

    /// A rule assigns all at once. A new value waits in a variable of its own while a later one
    /// still reads the old value.
    fn into_commands(self) -> Vec<Command> {
        let Step { mut commands, guard, values } = self;
        if guard != constant(1) {
            commands.push(Command::Assume(guard));
        }
        let updates = values.into_iter().enumerate().map(|(index, value)| (Var::new(index), value));
        let updates = updates.filter(|(var, value)| *value != Expr::Var(*var)).collect_vec();
        let mut last_reader = FxHashMap::default();
        for (var, value) in &updates {
            value.for_each_var(&mut |read| _ = last_reader.insert(read, *var));
        }
        let mut postponed = Vec::new();
        for (var, value) in updates {
            if last_reader.get(&var).is_some_and(|&reader| reader > var) {
                let waiting = Var(u32::MAX - var.0);
                commands.push(Command::Assign(waiting, value));
                postponed.push(Command::Assign(var, Expr::Var(waiting)));
            } else {
                commands.push(Command::Assign(var, value));
            }
        }
        commands.extend(postponed);
        commands
    }
}
