//! Recurrent sets (Gupta, Henzinger, Majumdar, Rybalchenko and Xu, 2008): states from which a fair run can stay among them for ever.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use absint_answer::{DerivationStep, Goal, Link, PreimageStep, Recurrence, Step};
use absint_arith::{Constraint, Cube, Set};
use absint_budget as budget;
use absint_program::Transition;
use absint_system::Effort;

use crate::effort::Allowance;
use crate::graph::{Stores, vertices};
use crate::reach::Search;

/// What a run through these links has to do infinitely often to be fair.
pub(super) fn goals(links: &[Link]) -> BTreeSet<Goal> {
    let acceptance = links.iter().map(|link| &link.step.acceptance);
    let goals: BTreeSet<Goal> = acceptance
        .flat_map(|acceptance| {
            acceptance
                .postponed
                .iter()
                .copied()
                .map(Goal::Fulfil)
                .chain(acceptance.requests.iter().copied().map(Goal::Grant))
        })
        .collect();
    if goals.is_empty() { [Goal::Move].into() } else { goals }
}

/// Leaves in `search` the stores from which a run meets `goal` with a step into `region`.
pub(super) fn tour(links: &[Link], goal: Goal, region: &Stores, search: &mut Search) -> Vec<PreimageStep> {
    search.restart();
    let mut preimage_steps = Vec::new();
    for link in links.iter().filter(|link| goal.is_met_by(&link.step)) {
        let into = region[&link.to].clone();
        let from = link.step.transition.sure_preimage(&into);
        search.add(link.from, &from);
        preimage_steps.push(PreimageStep { step: link.step.clone(), from, into });
    }
    if goal != Goal::Move {
        search.saturate();
    }
    preimage_steps.extend(search.derivation.drain(..).filter_map(|derived| {
        if let DerivationStep::Preimage(preimage_step) = derived { Some(preimage_step) } else { None }
    }));
    preimage_steps
}

/// The greatest recurrent set of the whole component, if Emerson and Lei's iteration reaches it in so
/// many `rounds`.
pub(super) fn whole(links: &[Link], rounds: u32, effort: Effort) -> Option<Recurrence> {
    let mut region: Stores = vertices(links).into_keys().map(|vertex| (vertex, Set::all())).collect();
    let mut search = Search::new(links, effort);
    let iterate = || {
        for _ in 0..rounds {
            let (mut tours, mut stable) = (Vec::new(), true);
            for goal in goals(links) {
                tours.push((goal, tour(links, goal, &region, &mut search)));
                for (&vertex, stores) in &mut region {
                    if !stores.is_subset_of(search.known(vertex)) {
                        (*stores, stable) = (stores.intersect(search.known(vertex)), false);
                    }
                }
            }
            if region.values().all(Set::is_empty) {
                break;
            }
            if stable {
                return Some(Recurrence { region: at_nodes(links, &region), tours });
            }
        }
        None
    };
    budget::attempt(effort.steps(links.len()), iterate).ok().flatten()
}

/// The stores of each vertex, at the node that it is a copy of.
fn at_nodes(links: &[Link], region: &Stores) -> Stores {
    let mut merged = Stores::new();
    for (vertex, node) in links.iter().map(|link| (link.to, link.step.to)).collect::<BTreeSet<_>>() {
        let stores = merged.entry(node).or_default();
        *stores = stores.union(&region[&vertex]);
    }
    merged
}

/// A `wanted` recurrent set of one fair closed walk, shortest walks first.
pub(super) fn along_cycle(
    links: &[Link],
    effort: Effort,
    wanted: impl Fn(&Recurrence) -> bool,
) -> Option<Recurrence> {
    // A walk starts with its least link, so that its rotations are not tried as well.
    let mut walks: VecDeque<(usize, usize, Arc<Step>)> =
        links.iter().enumerate().map(|(first, link)| (first, link.to, link.step.clone())).collect();
    let (mut tries, mut extensions) = (effort.walks() + links.len(), 4 * (effort.walks() + links.len()));
    while let Some((first, end, walk)) = walks.pop_front() {
        if end == links[first].from && walk.acceptance.is_fair() {
            if let Some(found) = repeatable(&walk).filter(&wanted) {
                return Some(found);
            }
            tries = tries.checked_sub(1)?;
        }
        let onward = links[first..].iter().filter(|link| link.from == end);
        let longer: Vec<_> = onward
            .filter_map(|link| Some((first, link.to, walk.then(&link.step)?)))
            .take(extensions)
            .collect();
        extensions -= longer.len();
        walks.extend(longer);
    }
    None
}

/// How many times a guard is strengthened before a walk is given up.
const STRENGTHENINGS: usize = 4;

/// Stores from which `walk` can be taken again and again.
fn repeatable(walk: &Arc<Step>) -> Option<Recurrence> {
    let recurrent = |stores: Set| {
        let from = walk.transition.sure_preimage(&stores);
        let preimage_step = PreimageStep { step: walk.clone(), from: stores.clone(), into: stores.clone() };
        stores.is_subset_of(&from).then(|| Recurrence {
            region: [(walk.from, stores)].into(),
            tours: vec![(Goal::Move, vec![preimage_step])],
        })
    };
    // A bound that the walk can break is safe where the walk does not move toward it.
    let mut narrowed: Transition = walk.transition.clone();
    for _ in 0..STRENGTHENINGS {
        let enabled = narrowed.enabled();
        let cube = enabled.cubes().first()?;
        if let Some(found) = recurrent(enabled.clone()) {
            return Some(found);
        }
        let broken = cube
            .constraints()
            .iter()
            .filter(|c| !narrowed.guard().implies(&c.with_expr(narrowed.after(c.expr()))));
        let receding = broken.map(|c| {
            c.window()
                .map_or_else(|| c.with_expr(walk.change(c.expr())), |_| c.with_expr(narrowed.after(c.expr())))
        });
        match narrowed.guard().and(receding) {
            Some(guard) => narrowed = narrowed.with_guard(guard),
            None => break,
        }
    }
    let unchanged =
        walk.transition.update().iter().map(|(var, _)| Constraint::zero(walk.change(&(*var).into())));
    let fixed = walk.transition.with_guard(walk.transition.guard().and(unchanged)?);
    recurrent(fixed.exact_sample()?.preimage(&Cube::all()))
}
