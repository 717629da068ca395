//! What an analysis takes from conditions: predicates, thresholds, and the target of a backward run.

use absint_arith::{Comparison, Constraint, Expr, Int, Var};
use absint_domains::Thresholds;
use absint_frontend::{Source, parse_condition};
use absint_logic::{Atom, Formula};
use absint_program::{Command, Location, Program, VarSet, live_variables, where_possibly_true};
use itertools::Itertools;

/// For each location, an expression that is not zero in the states of interest.
#[derive(Clone, Debug)]
pub struct Target(pub(super) Vec<Expr>);

#[derive(Clone, Debug, thiserror::Error)]
#[error("only comparisons, `at(LOCATION)` and connectives can be used here")]
pub struct UnsupportedCondition;

impl Target {
    pub fn new(condition: &Formula, program: &Program) -> Result<Target, UnsupportedCondition> {
        program.locations().map(|location| at(condition, program, location)).try_collect().map(Target)
    }
}

fn at(condition: &Formula, program: &Program, location: Location) -> Result<Expr, UnsupportedCondition> {
    let truth = |value: bool| Expr::Const(i64::from(value).into());
    let negated = |operand: &Formula| Ok(Expr::Not(Box::new(at(operand, program, location)?)));
    let all = || condition.operands().iter().map(|operand| at(operand, program, location)).try_collect();
    Ok(match condition {
        Formula::Truth(value) => truth(*value),
        Formula::Atom(Atom::Test(expr)) => expr.clone(),
        Formula::Atom(Atom::At(name)) => truth(program.is_at(location, name)),
        Formula::Not(operand) => negated(operand)?,
        Formula::And(_) => Expr::And(all()?),
        Formula::Or(_) => Expr::Or(all()?),
        Formula::Implies(sides) => Expr::Or(vec![negated(&sides[0])?, at(&sides[1], program, location)?]),
        Formula::Iff(sides) => {
            Expr::Compare(Comparison::Eq, Box::new([negated(&sides[0])?, negated(&sides[1])?]))
        }
        _ => return Err(UnsupportedCondition),
    })
}

/// The linear constraints that the comparisons in `texts` are made of; `None` if there is no text.
pub fn parse_predicates(
    texts: &[String],
    program: &Program,
) -> Result<Option<Vec<Constraint>>, absint_frontend::Error> {
    let mut predicates = Vec::new();
    let mut pending: Vec<Formula> = texts
        .iter()
        .rev()
        .map(|text| parse_condition(&Source::new("--predicates", text), program))
        .try_collect()?;
    while let Some(formula) = pending.pop() {
        if let Formula::Atom(Atom::Test(expr)) = &formula {
            add_constraints(expr, &|_| true, &mut predicates);
        }
        pending.extend(formula.operands().iter().rev().cloned());
    }
    Ok((!texts.is_empty()).then_some(predicates))
}

/// The comparisons that the program tests. One on a variable that never carries a value from one
/// block to another only defines an update, and is left out.
pub(super) fn mine_predicates(program: &Program) -> Vec<Constraint> {
    let mut carried = VarSet::default();
    for live in live_variables(program, &VarSet::default()) {
        carried.absorb(&live);
    }
    tested(program, &|var| carried.contains(var))
}

/// Zero, and the bounds that the program tests with the numbers next to them.
pub(super) fn mine_thresholds(program: &Program) -> Thresholds {
    let bound = |test: &Constraint| {
        if test.expr().leads_negative() { test.expr().constant().clone() } else { -test.expr().constant() }
    };
    let tests = tested(program, &|_| true);
    let bounds = tests.iter().filter(|test| test.window().is_none()).map(bound);
    bounds.flat_map(|bound| [&bound - 1, &bound + 1, bound]).chain([Int::ZERO]).collect()
}

fn tested(program: &Program, is_wanted: &dyn Fn(Var) -> bool) -> Vec<Constraint> {
    let mut constraints = Vec::new();
    for command in program.edges().flat_map(|edge| &edge.block.commands) {
        if let Command::Assume(condition) = command {
            add_constraints(condition, is_wanted, &mut constraints);
        }
    }
    constraints.into_iter().unique().collect()
}

fn add_constraints(condition: &Expr, is_wanted: &dyn Fn(Var) -> bool, found: &mut Vec<Constraint>) {
    if let Expr::Not(_) | Expr::And(_) | Expr::Or(_) = condition {
        return condition.operands().iter().for_each(|operand| add_constraints(operand, is_wanted, found));
    }
    let mut wanted = true;
    condition.for_each_var(&mut |var| wanted &= is_wanted(var));
    if wanted {
        found.extend(
            where_possibly_true(condition).cubes().iter().flat_map(|cube| cube.constraints()).cloned(),
        );
    }
}
