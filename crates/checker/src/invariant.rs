//! A proof by inductive assertions (Floyd, 1967): all the paths from one assertion to the next ones
//! are one obligation.

use std::collections::BTreeMap;

use absint_arith::{Linear, Var};
use absint_certificate::{Invariant, Shown};
use absint_program::{Edge, Location};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any, equal, non_negative, value};
use crate::error::{Error, ensure, no_location};
use crate::regions::{Checker, Preconditions};
use crate::semantics::Assertion;

pub(crate) fn check<'a>(
    checker: &Checker<'a>,
    invariant: &'a Invariant,
    shows: &'a Shown,
) -> Result<(), Error> {
    let (program, fresh) = (checker.program, &checker.judge.fresh);
    let formula = if invariant.proves { checker.root } else { !checker.root };
    let conditions = checker
        .closure
        .invariants_in(formula)
        .ok_or_else(|| Error::Rejected("the formula says that a condition always holds".to_owned()))?;
    let said = Preconditions::of(checker, &shows.initial)?;
    let says_no_more =
        program.locations().all(|location| said.at(location)[usize::from(invariant.proves)].is_false());
    ensure(says_no_more && shows.everywhere.is_empty(), || {
        "an invariant gives the initial states one value".to_owned()
    })?;
    let mut assertions = FxHashMap::default();
    for written in &invariant.assertions {
        let location = program.location(&written.location).ok_or_else(|| no_location(&written.location))?;
        assertions.insert(location, checker.reader.assertion(&written.terms, fresh)?);
    }
    let places = conditions.iter().map(|&id| checker.locations_where(id)).collect_vec();
    let required = |location: Location| {
        all(conditions.iter().zip(&places).map(|(&id, places)| match places {
            Some(locations) => Truth(locations[location.index()]),
            None => checker.proved_at(id, location, None),
        }))
    };
    let paths =
        Paths { checker, order: order(checker, &assertions)?, assertions: &assertions, required: &required };

    let arrivals =
        checker.initial_states().into_iter().map(|(location, states)| (location, (states, Store::default())));
    paths.check("the start", Vec::new(), arrivals.collect())?;
    for (&location, assertion) in assertions.iter().sorted_by_key(|entry| entry.0) {
        let name = program.location_name(location);
        let facts = vec![assertion.definitions.guard.clone(), assertion.condition.clone()];
        checker.judge.require(
            format_args!("the assertion at {name} gives the property"),
            &facts.iter().collect_vec(),
            &required(location),
        )?;
        let leaving = program.edges_from(location).into_iter();
        paths.check(
            name,
            facts,
            leaving.map(|edge| paths.step(edge, &Truth(true), &Store::default())).collect(),
        )?;
    }
    Ok(())
}

/// A position for each location that can be reached, which rises along each edge to one without an assertion.
fn order(
    checker: &Checker,
    assertions: &FxHashMap<Location, Assertion>,
) -> Result<FxHashMap<Location, usize>, Error> {
    let program = checker.program;
    let (mut pending, mut entering) =
        (assertions.keys().copied().chain([program.start()]).unique().collect_vec(), FxHashMap::default());
    entering.extend(pending.iter().map(|&location| (location, 0)));
    let onward = |location| {
        program.edges_from(location).into_iter().map(|edge| edge.to).filter(|to| !assertions.contains_key(to))
    };
    while let Some(location) = pending.pop() {
        for to in onward(location) {
            pending.extend((!entering.contains_key(&to)).then_some(to));
            *entering.entry(to).or_default() += 1;
        }
    }
    let mut sorted =
        entering.iter().filter(|entry| *entry.1 == 0).map(|entry| *entry.0).sorted().collect_vec();
    let mut done = 0;
    while let Some(&location) = sorted.get(done) {
        done += 1;
        for to in onward(location) {
            let left = entering.entry(to).or_default();
            *left -= 1;
            sorted.extend((*left == 0).then_some(to));
        }
    }
    ensure(sorted.len() == entering.len(), || "every cycle passes an assertion".to_owned())?;
    Ok(sorted.into_iter().zip(0..).collect())
}

/// A way to a location: the condition under which it is taken, and the store that it gives.
type Arrival = (Location, (Condition, Store));

struct Paths<'a, 'b> {
    checker: &'b Checker<'a>,
    order: FxHashMap<Location, usize>,
    assertions: &'b FxHashMap<Location, Assertion>,
    required: &'b dyn Fn(Location) -> Condition,
}

impl Paths<'_, '_> {
    fn step(&self, edge: Edge, is_reached: &Condition, store: &Store) -> Arrival {
        let effect = self.checker.effect(edge.id).on(store, &self.checker.judge.fresh);
        (edge.to, (all([is_reached.clone(), effect.guard]), effect.after))
    }

    /// Follows the `arrivals` to the next assertions. Each location on the way gets a flag, which can be
    /// set only if some way leads there. So a real path that ends badly is a model of the violation.
    fn check(
        &self,
        origin: &str,
        mut facts: Vec<Condition>,
        mut arrivals: Vec<Arrival>,
    ) -> Result<(), Error> {
        let (program, fresh) = (self.checker.program, &self.checker.judge.fresh);
        let (mut pending, mut goals) = (BTreeMap::<_, Vec<(Condition, Store)>>::new(), Vec::new());
        loop {
            for (location, way) in arrivals.drain(..) {
                pending
                    .entry((self.assertions.contains_key(&location), self.order[&location], location))
                    .or_default()
                    .push(way);
            }
            let Some(((.., location), ways)) = pending.pop_first() else { break };
            let changed = ways.iter().flat_map(|way| way.1.keys().copied()).sorted().dedup();
            let join = |var: Var| {
                (
                    var,
                    ways.iter()
                        .map(|way| value(&var.into(), &way.1))
                        .all_equal_value()
                        .unwrap_or_else(|_| fresh.var().into()),
                )
            };
            let store: Store = changed.map(join).collect();
            let gives = |(is_taken, values): &(Condition, Store)| {
                all(store
                    .iter()
                    .map(|(&var, joined)| equal(joined, &value(&var.into(), values)))
                    .chain([is_taken.clone()]))
            };
            let is_reached = non_negative(Linear::from(fresh.var()));
            facts.push(any([is_reached.not(), any(ways.iter().map(gives))]));
            let goal = match self.assertions.get(&location) {
                Some(assertion) => {
                    let (definitions, condition) = assertion.on(&store, fresh);
                    facts.push(definitions);
                    condition
                }
                None => {
                    arrivals.extend(
                        program
                            .edges_from(location)
                            .into_iter()
                            .map(|edge| self.step(edge, &is_reached, &store)),
                    );
                    (self.required)(location).at(&store)
                }
            };
            goals.push(any([is_reached.not(), goal]));
        }
        let name = format_args!("the paths from {origin} keep the property and the assertions");
        self.checker.judge.require(name, &facts.iter().collect_vec(), &all(goals))
    }
}
