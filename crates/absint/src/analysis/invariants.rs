//! One analysis of one program.

use std::slice;
use std::time::Instant;

use absint_arith::{Constraint, Cube, Point, Set};
use absint_budget::{self as budget, Limits};
use absint_domains::{AnyDomain, Domain, Lattice};
use absint_fixpoint::{Change, Effect, Observer, Solution, analyze_backward, analyze_forward};
use absint_program::{Command, Location, Program};
use absint_report::invariants::{Invariant, Invariants, Step};
use itertools::Itertools;

use super::{Configuration, Target};

/// What to find, beyond the domain. The default is a forward analysis with no limits.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Find the states that may reach this, instead of those that the start may reach.
    pub backward: Option<Target>,
    /// For the predicate domains. Without any, they are mined from the program.
    pub predicates: Option<Vec<Constraint>>,
    pub records_steps: bool,
    pub limits: Limits,
}

/// The steps allowed for rewriting one invariant. Beyond them it is left as the domain gave it.
const EFFORT_TO_MINIMIZE: u64 = 20_000;

/// Runs the analysis. The invariants are inductive, even if it is stopped.
pub fn find_invariants(program: &Program, configuration: &Configuration, request: &Request) -> Invariants {
    let mut steps = Vec::new();
    let mut time = None;
    let start = Instant::now();
    let found = budget::run(&request.limits, || {
        let mut record = |step: absint_fixpoint::Step<AnyDomain>| steps.push(describe(&step));
        let observer = request.records_steps.then_some(&mut record as Observer<AnyDomain>);
        let Solution { values, order } =
            budget::attempt(u64::MAX, || solve(program, configuration, request, observer))?;
        time = Some(start.elapsed());
        let is_coarsened =
            |location: &Location| values[location.index()].as_ref().is_some_and(Domain::was_coarsened);
        Ok(Invariants {
            at: values.iter().map(|value| readable(value.as_ref())).collect(),
            loop_heads: order.heads().map(Location::new).collect(),
            coarsened: program.locations().filter(is_coarsened).collect(),
            ..Invariants::default()
        })
    });
    let time = time.unwrap_or_else(|| start.elapsed());
    match found.and_then(|found| found) {
        Ok(found) => Invariants { time, steps: request.records_steps.then_some(steps), ..found },
        Err(stop) => {
            let at = vec![vec![Vec::new()]; program.locations().len()];
            Invariants { at, time, stopped: Some(stop), ..Invariants::default() }
        }
    }
}

fn solve(
    program: &Program,
    configuration: &Configuration,
    request: &Request,
    observer: Option<Observer<AnyDomain>>,
) -> Solution<AnyDomain> {
    let (top, options) =
        (configuration.top(program, request.predicates.as_deref()), configuration.options(program));
    let Some(Target(conditions)) = &request.backward else {
        return analyze_forward(program, top, &options, observer);
    };
    let stores =
        conditions.iter().map(|expr| Effect::new(slice::from_ref(&Command::Assume(expr.clone()))).post(&top));
    analyze_backward(
        program,
        stores.map(|value| (!value.is_bottom()).then_some(value)).collect(),
        &options,
        observer,
    )
}

/// The stores of `value`, with no constraint or disjunct that the others make needless.
fn readable(value: Option<&AnyDomain>) -> Invariant {
    let disjuncts = value.map_or_else(Vec::new, Domain::disjuncts);
    let minimal = budget::attempt(EFFORT_TO_MINIMIZE, || {
        let cubes = disjuncts.iter().filter_map(|constraints| cube_of(constraints));
        let set: Set = cubes.map(|cube| cube.minimized()).collect();
        let set = if set.cubes().len() > 1 { set.simplified_within(&Set::all()) } else { set };
        set.cubes().iter().map(|cube| cube.constraints().to_vec()).collect()
    });
    let mut disjuncts = minimal.unwrap_or(disjuncts);
    for constraints in &mut disjuncts {
        constraints.sort_by_cached_key(|c| {
            (
                c.expr().terms().len(),
                c.expr().vars().collect_vec(),
                c.window().is_some(),
                c.expr().leads_negative(),
            )
        });
    }
    disjuncts
}

/// The search for a point begins within the bounds on single variables, which are most of the constraints.
fn cube_of(constraints: &[Constraint]) -> Option<Cube> {
    let mut near = Point::default();
    for constraint in constraints.iter().filter(|constraint| constraint.window().is_none()) {
        if let [(var, factor)] = constraint.expr().terms()
            && !constraint.holds_at(&near)
        {
            near.set(*var, (-constraint.expr().constant()).div_trunc(factor));
        }
    }
    Cube::near(constraints.to_vec(), &near)
}

fn describe(step: &absint_fixpoint::Step<AnyDomain>) -> Step {
    let value = readable(step.value);
    let is_kept = |bound: &Constraint| {
        let implies =
            |constraints: &Vec<Constraint>| cube_of(constraints).is_none_or(|cube| cube.implies(bound));
        value.iter().all(|constraints| constraints.contains(bound) || implies(constraints))
    };
    let joined = step.unwidened.map_or_else(Vec::new, Domain::constraints);
    let lost = joined.iter().flat_map(Constraint::halves).filter(|bound| !is_kept(bound)).collect();
    let change = match step.change {
        Change::Reach => "reach",
        Change::Join => "join",
        Change::Widen => "widen",
        Change::Narrow => "narrow",
    };
    Step { location: Location::new(step.node), change, value, lost }
}
