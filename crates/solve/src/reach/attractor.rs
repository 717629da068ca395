//! Ranked strategies: a lower bound for *reach* where no acceleration applies.
//!
//! If each state of a region can move within it or to a state that wins, and no run stays in the
//! region for ever, then the whole region wins.

use std::sync::Arc;

use absint_answer::{Acceptance, DerivationStep, Link, Origin, PreimageStep, Step};
use absint_arith::{Cube, Set};
use absint_budget as budget;
use absint_system::Effort;
use itertools::iproduct;

use super::Search;
use crate::component::Solver;
use crate::effort::Allowance;
use crate::graph::{Names, Stores};

/// How many loops are tried as a strategy by themselves, when taking any link can go on for ever.
const MOST_SINGLE_LOOPS: usize = 4;

/// Adds to `winning` the parts of `candidate` for which a ranked strategy is found.
pub(crate) fn attract(
    links: &[Link],
    winning: &mut Search,
    candidate: &Stores,
    effort: Effort,
    names: &Names,
) {
    let loops = links.iter().filter(|link| link.from == link.to && links.len() > 1).take(MOST_SINGLE_LOOPS);
    for strategy in std::iter::once(links).chain(loops.map(std::slice::from_ref)) {
        let _ = budget::attempt(2 * effort.steps(strategy.len()), || {
            let Some(derived) = ranked(strategy, winning, candidate, effort, names) else { return };
            winning.derivation.push(derived.clone());
            if let DerivationStep::Ranked { region, .. } = &derived {
                region.iter().for_each(|(&vertex, stores)| winning.add(vertex, stores));
            }
        });
    }
    winning.saturate();
}

fn ranked(
    strategy: &[Link],
    winning: &Search,
    candidate: &Stores,
    effort: Effort,
    names: &Names,
) -> Option<DerivationStep> {
    let (mut region, preimage_steps) = always_movable(strategy, winning, candidate, effort)?;
    let mut links = Vec::new();
    for link in strategy {
        for (source, target) in iproduct!(cubes_at(&region, link.from), cubes_at(&region, link.to)) {
            let Some(transition) = link.step.transition.between(source, target) else { continue };
            let Step { from, to, ref outputs, .. } = *link.step;
            let unmarked = Step {
                from,
                to,
                transition: transition.relaxed(),
                outputs: outputs.clone(),
                acceptance: Acceptance::default(),
                origin: Origin::Within(vec![link.step.clone()]),
            };
            links.push(names.link(link.from, link.to, Arc::new(unmarked)));
        }
    }
    let mut divergence = Solver::new(effort, names, Default::default());
    divergence.seeks_strategies = false;
    divergence.solve_all(&links, |_| Set::all());
    // No link leads from what is left into what is taken away, so each state keeps its move.
    for (&vertex, stores) in &mut region {
        *stores = stores.minus(divergence.estimate(vertex).bounds().may.possible());
    }
    let reductions = divergence.reductions;
    region.values().any(|stores| !stores.is_empty()).then_some(DerivationStep::Ranked {
        region,
        preimage_steps,
        links,
        reductions,
    })
}

/// A part of `candidate` in which each state wins, or has a move that stays in it or wins.
fn always_movable(
    strategy: &[Link],
    winning: &Search,
    candidate: &Stores,
    effort: Effort,
) -> Option<(Stores, Vec<PreimageStep>)> {
    let is_new = |vertex: usize, stores: &Set| {
        strategy.iter().any(|link| link.from == vertex) && !stores.is_subset_of(winning.known(vertex))
    };
    let mut region: Stores = candidate
        .iter()
        .filter(|(vertex, stores)| is_new(**vertex, stores))
        .map(|(vertex, stores)| (*vertex, stores.clone()))
        .collect();
    for _ in 0..effort.prunings() {
        if region.values().all(Set::is_empty) {
            break;
        }
        let preimage_step = |link: &Link| {
            let into = region.get(&link.to).cloned().unwrap_or_default().union(winning.known(link.to));
            PreimageStep { step: link.step.clone(), from: link.step.transition.sure_preimage(&into), into }
        };
        let preimage_steps: Vec<PreimageStep> = strategy.iter().map(preimage_step).collect();
        let mut stable = true;
        for (&vertex, stores) in &mut region {
            let movable = preimage_steps
                .iter()
                .filter(|preimage_step| preimage_step.step.from == vertex)
                .fold(winning.known(vertex).clone(), |all, preimage_step| all.union(&preimage_step.from));
            if !stores.is_subset_of(&movable) {
                (*stores, stable) = (stores.intersect(&movable), false);
            }
        }
        if stable {
            return Some((region, preimage_steps));
        }
    }
    None
}

fn cubes_at(region: &Stores, vertex: usize) -> &[Cube] {
    region.get(&vertex).map_or(&[], Set::cubes)
}
