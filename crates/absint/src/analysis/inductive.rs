//! Checking invariants with Z3, against the commands as they are written.
//!
//! Nothing here uses a domain or the translation that the analysis ran on.

use absint_arith::{Comparison, Expr, Var};
use absint_budget::{self as budget, Limits};
use absint_program::{Command, Edge, Program};
use absint_report::invariants::{Invariant, Verification};
use absint_smt::{Formula, Unknown, implies};

use super::Target;

/// Whether `invariants`, by location, hold at the start and after each block; or, `backward`, whether
/// they hold in the target and before each block.
pub fn verify_inductive(
    program: &Program,
    invariants: &[Invariant],
    backward: Option<&Target>,
    limits: &Limits,
) -> Verification {
    let check = || -> Result<Verification, Unknown> {
        let seeds: Vec<(usize, Formula)> = match backward {
            Some(Target(conditions)) => {
                conditions.iter().cloned().map(Formula::NonZero).enumerate().collect()
            }
            None => vec![(program.start().index(), Formula::And(Vec::new()))],
        };
        for (location, seed) in seeds {
            if !implies(&seed, &Formula::any_of(invariants[location].clone()))? {
                return Ok(Verification::Refuted(None));
            }
        }
        let mut doubt = None;
        for edge in program.edges() {
            match preserves(program, edge, invariants, backward.is_some()) {
                Ok(true) => {}
                Ok(false) => return Ok(Verification::Refuted(Some(edge.id))),
                Err(stop @ Unknown::Stopped(_)) => return Err(stop),
                Err(unknown) => doubt = Some(unknown),
            }
        }
        doubt.map_or(Ok(Verification::Confirmed), Err)
    };
    let verification = budget::run(limits, check).unwrap_or_else(|stop| Err(stop.into()));
    verification.unwrap_or_else(|unknown| Verification::Unknown(unknown.to_string()))
}

fn preserves(
    program: &Program,
    edge: Edge,
    invariants: &[Invariant],
    is_backward: bool,
) -> Result<bool, Unknown> {
    let (before, after) = (&invariants[edge.from.index()], &invariants[edge.to.index()]);
    if if is_backward { after } else { before }.is_empty() {
        return Ok(true);
    }
    // Each assignment gives its variable a new name.
    let count = program.variables().len();
    let mut names: Vec<Var> = (0..count).map(Var::new).collect();
    let mut facts = Vec::new();
    for (index, command) in edge.block.commands.iter().enumerate() {
        facts.push(Formula::NonZero(match command {
            Command::Assume(condition) => renamed(condition, &names),
            Command::Assign(var, value) => {
                let value = renamed(value, &names);
                names[var.index()] = Var::new(count + index);
                Expr::Compare(Comparison::Eq, Box::new([Expr::Var(names[var.index()]), value]))
            }
        }));
    }
    let before = Formula::any_of(before.clone());
    let after =
        Formula::any_of(after.iter().map(|own| own.iter().map(|c| c.rename(|var| names[var.index()]))));
    let (premise, conclusion) = if is_backward { (after, before) } else { (before, after) };
    facts.push(premise);
    implies(&Formula::And(facts), &conclusion)
}

fn renamed(expr: &Expr, names: &[Var]) -> Expr {
    let one = |operand: &Expr| renamed(operand, names);
    let all = |operands: &[Expr]| operands.iter().map(one).collect();
    match expr {
        Expr::Const(_) | Expr::Nondet => expr.clone(),
        Expr::Var(var) => Expr::Var(names[var.index()]),
        Expr::Neg(operand) => Expr::Neg(Box::new(one(operand))),
        Expr::Not(operand) => Expr::Not(Box::new(one(operand))),
        Expr::Binary(operator, sides) => Expr::Binary(*operator, Box::new(sides.each_ref().map(one))),
        Expr::Compare(comparison, sides) => Expr::Compare(*comparison, Box::new(sides.each_ref().map(one))),
        Expr::Sum(operands) => Expr::Sum(all(operands)),
        Expr::And(operands) => Expr::And(all(operands)),
        Expr::Or(operands) => Expr::Or(all(operands)),
    }
}
