//! A proof by one run. A node of its cycle stands for a state in each round, and each obligation is
//! about all rounds at once.

use std::borrow::Cow;

use absint_arith::{Int, Linear, Var};
use absint_certificate::{Lasso, Progression, Shown};
use absint_kripke::{Relation, set_where};
use absint_logic::{Atom, Id, Node};
use itertools::Itertools;

use crate::condition::Condition::Truth;
use crate::condition::{Store, all, equal, exists, non_negative, value};
use crate::error::{Error, ensure, entry, no_location};
use crate::reader::numbers;
use crate::regions::{Checker, Preconditions};
use crate::semantics::Effect;
use crate::tables::{Graph, Meaning, check_tables};
use crate::unfolding::Laws;

pub(crate) fn check<'a>(
    checker: &Checker<'a>,
    Lasso { nodes, cycle, tables }: &'a Lasso,
    shows: &'a Shown,
) -> Result<(), Error> {
    let (program, closure, judge) = (checker.program, &checker.closure, checker.judge);
    let locations: Vec<_> = nodes
        .iter()
        .map(|node| program.location(&node.location).ok_or_else(|| no_location(&node.location)))
        .try_collect()?;
    let in_round = |progression: &Progression, round: &Linear| {
        numbers(progression).map(|both| round.times(&both[1]).plus(both[0].clone()))
    };
    let store = |node: usize, round: &Linear| -> Result<Store, Error> {
        let known = |(var, progression): &(usize, Progression)| {
            entry(program.variables(), *var, "variable")?;
            Ok((Var::new(*var), in_round(progression, round)?))
        };
        entry(nodes, node, "node")?.store.iter().map(known).collect()
    };
    let (any_round, mut facts, mut edges) = (Linear::from(judge.fresh.var()), Vec::new(), Vec::new());
    let is_round = non_negative(any_round.clone());
    for (index, node) in nodes.iter().enumerate() {
        let round =
            if cycle.is_some_and(|first| first <= index) { any_round.clone() } else { Int::ZERO.into() };
        let before = store(index, &round)?;
        facts.push(Laws(closure).ids(&node.facts)?);
        let is_test = |fact: &Id| matches!(closure[fact.primal()], Node::Atom(Atom::Test(_)));
        ensure(facts[index].iter().all(is_test), || "the facts of a node are tests".to_owned())?;
        let are_true =
            all(facts[index].iter().map(|&fact| checker.proved_at(fact, locations[index], None).at(&before)));
        judge.require(format_args!("the facts of node {index} are true"), &[&is_round], &are_true)?;

        let Some((block, choices)) = &node.step else { continue };
        let (next, later) =
            cycle.filter(|_| index + 1 == nodes.len()).map_or((index + 1, 0), |first| (first, 1));
        let (after, edge) = (store(next, &round.clone().plus(later))?, program.edges().nth(*block));
        let is_exact = |id| program.is_exact_for(id, |var| after.contains_key(&var));
        let edge = edge
            .filter(|edge| edge.from == locations[index] && edge.to == locations[next] && is_exact(edge.id));
        let edge =
            edge.ok_or_else(|| Error::Rejected(format!("an exact block leads on from node {index}")))?;
        let choices: Vec<Linear> = choices.iter().map(|choice| in_round(choice, &round)).try_collect()?;
        let effect = Effect::choosing(edge.block, before, &mut choices.into_iter(), &judge.fresh);
        let arrives = after.iter().map(|(&var, wanted)| equal(&value(&var.into(), &effect.after), wanted));
        judge.require(
            format_args!("node {index} leads to node {next}"),
            &[&is_round],
            &exists(&effect.locals, all(arrives.chain([effect.guard.clone()]))),
        )?;
        edges.push((index as u32, next as u32));
    }

    let (first, unknown) = (store(0, &Int::ZERO.into())?, nodes.len() as u32);
    let label = |id: Id| {
        let places = checker.locations_where(id);
        let is_true = |node: usize| match (&closure[id], &places) {
            (_, Some(places)) => places[locations[node].index()],
            (Node::NotAtom(Atom::Terminated), _) => nodes[node].step.is_some(),
            _ => facts[node].contains(&id),
        };
        (places.is_some() || matches!(closure[id.primal()], Node::Atom(_)))
            .then(|| set_where(nodes.len() + 1, |node| node < unknown && is_true(node as usize)))
    };
    let meaning = Meaning {
        closure,
        fairness: &checker.fairness.iter().map(|&pair| pair.into()).collect_vec(),
        has_path: checker.has_path,
        always_has_path: checker.question.always_has_path(program),
        label: &label,
    };
    let looks_back = closure.ids().any(|id| matches!(closure[id], Node::SomeBefore(_)));
    ensure(!looks_back && shows.everywhere.is_empty(), || {
        "a run shows only the future of an initial state".to_owned()
    })?;
    let may = edges.iter().copied().chain((0..=unknown).map(|node| (node, unknown))).collect_vec();
    let edges = [edges, may].map(|pairs| Cow::Owned(Relation::new(nodes.len() + 1, pairs.iter().copied())));
    let graph = check_tables(Graph::new(meaning, edges, vec![0]), tables, judge)?;

    let (said, is_first) = (
        Preconditions::of(checker, &shows.initial)?,
        all(first.iter().map(|(&var, value)| equal(&var.into(), value))),
    );
    for (location, states) in checker.initial_states() {
        for (said, id) in said.at(location).iter().zip([checker.root, !checker.root]) {
            let is_proved = location == locations[0] && graph.proved(id)[graph.initial[0] as usize];
            let name = format_args!("the run shows the precondition at {}", program.location_name(location));
            judge.require(name, &[&states, said], &all([Truth(is_proved), is_first.clone()]))?;
        }
    }
    Ok(())
}
