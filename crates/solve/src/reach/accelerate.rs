//! Acceleration (Boigelot and Wolper, 1994): taking a loop any number of times in one step.
//!
//! Whatever a loop does, the stores from which it can add a fixed vector form a few cubes. A cube
//! is convex, so the loop can add the vector `k` times if the first and the last store it starts
//! from are in one. This covers counters, resets, copies, choices and inner loops alike, once their
//! first round is past; the search takes that round as an ordinary step.

use std::sync::Arc;

use absint_answer::{Origin, Step};
use absint_arith::{Constraint, Cube, Int, Linear, Point, Var};
use absint_program::{Transition, is_local, local};

/// Steps that repeat the loop `once`, chosen to help with going from `source` to `target`.
pub(super) fn accelerate(once: &Arc<Step>, source: &Cube, target: &Cube) -> Vec<Arc<Step>> {
    let transition = &once.transition;
    let Some(shift) = transition.is_exact().then(|| steady_shift(once, source, target)).flatten() else {
        return Vec::new();
    };
    let shifts = transition
        .update()
        .iter()
        .map(|(var, _)| Constraint::zero(once.change(&(*var).into()).plus(-shift.get(*var))));
    let Some(steady) = transition.guard().and(shifts) else { return Vec::new() };
    steady.project(is_local).into_iter().filter_map(|along| repeated(once, along, &shift)).collect()
}

/// A vector, not zero, that the loop can add twice in a row.
fn steady_shift(once: &Step, source: &Cube, target: &Cube) -> Option<Point> {
    let transition = &once.transition;
    let changes: Vec<(Var, Linear)> =
        transition.update().iter().map(|(var, _)| (*var, once.change(&(*var).into()))).collect();
    let shift_at =
        |point: &Point| changes.iter().map(|(var, change)| (*var, change.value_at(point))).collect::<Point>();
    if changes.iter().all(|(_, change)| change.as_constant().is_some()) {
        return Some(shift_at(&Point::default())).filter(|shift| *shift != Point::default());
    }

    let locals = transition.local_count() as u32;
    let again = |expr: &Linear| {
        transition.after(&expr.rename(|var| if is_local(var) { Var(var.0 + locals) } else { var }))
    };
    let second_round = transition.guard().constraints().iter().map(|c| c.with_expr(again(c.expr())));
    let mut twice = transition.guard().and(
        second_round.chain(changes.iter().map(|(_, change)| Constraint::zero(&again(change) - change))),
    )?;

    let arrival = target.constraints().iter().map(|c| c.with_expr(transition.after(c.expr())));
    twice = twice.and(source.constraints().iter().cloned().chain(arrival)).unwrap_or(twice);
    // A variable that can stay as it is should, as long as some other moves.
    let moving = |cube: &Cube| {
        let mut ways = changes.iter().flat_map(|(_, change)| Constraint::zero(change.clone()).negations());
        ways.find_map(|way| cube.and([way]))
    };
    for (_, change) in &changes {
        twice = twice
            .and([Constraint::zero(change.clone())])
            .filter(|still| moving(still).is_some())
            .unwrap_or(twice);
    }
    twice = moving(&twice)?;
    // Short steps reach more stores than long ones.
    for (_, change) in &changes {
        twice = [1, -1]
            .into_iter()
            .find_map(|unit| twice.and([Constraint::zero(change.clone().plus(unit))]))
            .unwrap_or(twice);
    }
    Some(shift_at(twice.witness()))
}

fn repeated(once: &Arc<Step>, along: Cube, shift: &Point) -> Option<Arc<Step>> {
    let slope = |expr: &Linear| expr.value_at(shift) - expr.constant();
    // The loop is taken `1 + further` times.
    let further = Linear::from(local(0));
    let mut at_last_start = vec![Constraint::non_negative(further.clone())];
    for constraint in along.constraints() {
        let slope = slope(constraint.expr());
        match constraint.window() {
            Some(window) if slope.modulo(&window.modulus).is_zero() => {}
            Some(_) => return None,
            None => at_last_start.push(constraint.with_expr(constraint.expr() + &further.times(&slope))),
        }
    }
    let guard =
        along.and(at_last_start).filter(|guard| guard.allows(&Constraint::positive(further.clone())))?;
    let moved =
        |var: Var, amount: &Int| Linear::new([(var, Int::ONE), (local(0), amount.clone())], amount.clone());
    let update = once.transition.update().iter().map(|(var, _)| (*var, moved(*var, shift.get(*var))));
    Some(once.derive(
        Transition::new(guard, update),
        Origin::Repeat { once: once.clone(), along, shift: shift.clone() },
    ))
}
