//! A proof by the states that are found by running the program, and by tables about them.

mod field;
mod interpreter;
mod passing;
mod search;

use std::borrow::Cow;

use absint_answer::Classes;
use absint_arith::Var;
use absint_certificate::{Exploration, Precondition};
use absint_kripke::set_where;
use absint_logic::{Atom, Id, Node};
use absint_program::Location;
use itertools::Itertools;

use self::field::Field;
use self::search::States;
use crate::condition::{Condition, Store, all, any, equal};
use crate::error::{Error, ensure};
use crate::regions::{Checker, Preconditions};
use crate::tables::{Graph, Meaning, check_tables};

/// Checks that `exploration` proves the preconditions of the `initial` states, and those `everywhere`.
pub(crate) fn check<'a>(
    checker: &Checker<'a>,
    exploration: &'a Exploration,
    [initial, everywhere]: [&'a [Precondition]; 2],
) -> Result<(), Error> {
    let (program, closure, judge) = (checker.program, &checker.closure, checker.judge);
    let live = fields(checker, exploration)?;
    ensure(live.len() == program.locations().len(), || {
        "each location has a list of live variables".to_owned()
    })?;
    let has_every_variable = live.iter().all(|live| live.len() == program.variables().len());
    let states = States::of(checker, exploration, live)?;
    let roots = 0..exploration.roots.len() as u32;
    let looks_back = closure.ids().any(|id| matches!(closure[id], Node::SomeBefore(_)));
    // Both speak of all that can be reached.
    let needs_all = looks_back || !everywhere.is_empty();
    let roots_at = |location: Location, is_wanted: &dyn Fn(u32) -> bool| {
        let here =
            roots.clone().filter(|&root| states.locations[root as usize] == location && is_wanted(root));
        let is_telling = |var: Var| needs_all || !program.is_previous(var);
        let pinned = |store: Store| {
            all(store
                .iter()
                .filter(|entry| is_telling(*entry.0))
                .map(|(&var, value)| equal(&var.into(), value)))
        };
        any(here.map(|root| pinned(states.store(root))))
    };

    if needs_all {
        let is_whole = exploration.classes.is_empty()
            && exploration.passable.listed_nodes().is_some_and(|passable| passable.is_clear());
        ensure(is_whole, || "every state is stored, with the very values of its variables".to_owned())?;
        ensure(states.edges[1].size() == states.locations.len(), || "no state is open".to_owned())?;
        for (location, stores) in checker.initial_states() {
            let name = format_args!("each initial state at {} is a root", program.location_name(location));
            judge.require(name, &[&stores], &roots_at(location, &|_| true))?;
        }
    }
    if looks_back {
        ensure(has_every_variable && states.is_exact(), || {
            "the graph has the program's own states and moves".to_owned()
        })?;
        for root in roots.clone() {
            let is_initial = checker.initial(states.locations[root as usize], true).at(&states.store(root));
            judge.require(format_args!("root {root} is initial"), &[], &is_initial)?;
        }
    }

    let label = |id: Id| {
        let at = |test: &dyn Fn(usize, Location) -> bool| {
            set_where(states.locations.len(), |state| test(state as usize, states.locations[state as usize]))
        };
        let mut known = match &closure[id.primal()] {
            Node::Atom(Atom::Test(_)) => states.tests.get(&id)?.clone(),
            Node::Atom(Atom::Initial) if looks_back => {
                at(&|state, _| (state < roots.len()) == id.is_primal())
            }
            Node::Atom(Atom::Terminated) => at(&|state, location| match id.is_primal() {
                true => states.stuck.contains(state) && program.can_end_at(location),
                false => states.moving.contains(state) || !program.can_end_at(location),
            }),
            _ => {
                let locations = checker.locations_where(id)?;
                at(&|_, location| locations[location.index()])
            }
        };
        known.grow(states.edges[1].size());
        Some(known)
    };
    let meaning = Meaning {
        closure,
        fairness: &checker.fairness.iter().map(|&pair| pair.into()).collect_vec(),
        has_path: checker.has_path,
        always_has_path: checker.question.always_has_path(program),
        label: &label,
    };
    let graph = Graph::new(meaning, states.edges.each_ref().map(Cow::Borrowed), roots.clone().collect());
    let graph = check_tables(graph, &exploration.tables, judge)?;
    let proved = [checker.root, !checker.root].map(|id| graph.proved(id));

    let (initial, everywhere) =
        (Preconditions::of(checker, initial)?, Preconditions::of(checker, everywhere)?);
    for (location, stores) in checker.initial_states() {
        for ((word, said), proved) in ["holds", "fails"].into_iter().zip(initial.at(location)).zip(&proved) {
            let name = format_args!(
                "the property {word} where the precondition at {} says",
                program.location_name(location)
            );
            judge.require(
                name,
                &[&stores, &said],
                &roots_at(location, &|root| proved[graph.initial[root as usize] as usize]),
            )?;
        }
    }
    for node in (0..graph.size() as u32).filter(|_| !everywhere.is_empty()) {
        let state = graph.state(node);
        let sides = everywhere.at(states.locations[state as usize]).into_iter().zip(&proved);
        for (said, _) in sides.filter(|(said, proved)| !proved[node as usize] && !said.is_false()) {
            let name = format_args!("the precondition is proved in state {state}");
            judge.require(name, &[&said.at(&states.store(state))], &Condition::Truth(false))?;
        }
    }
    Ok(())
}

/// For each location, the variables that its states have values for, in order.
fn fields<'a>(checker: &Checker<'a>, exploration: &'a Exploration) -> Result<Vec<Vec<Field>>, Error> {
    let plain = |text: &'a String| {
        Ok(checker.reader.variables(text)?.iter().map(|var| Field { var, classes: None }).collect_vec())
    };
    let mut fields: Vec<Vec<Field>> = exploration.live.iter().map(plain).try_collect()?;
    for web in &exploration.classes {
        let malformed =
            || Error::Malformed("classes are not given by numbers, for a table of locations".to_owned());
        let classes = Classes::new(
            web.cuts.iter().map(|cut| cut.parse().ok()).collect::<Option<Vec<_>>>().ok_or_else(malformed)?,
        );
        for location in web.locations.nodes(fields.len()).ok_or_else(malformed)?.ones() {
            let field = fields[location].iter_mut().filter(|field| field.var.index() == web.variable);
            field.for_each(|field| field.classes = Some(classes.clone()));
        }
    }
    Ok(fields)
}
