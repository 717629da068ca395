//! Solving a graph one strongly connected component at a time.

use absint_answer::{Bounds, DerivationStep, Link, May, Must, PreimageStep, Reduction};
use absint_arith::{Cube, Projection, Set};
use absint_budget as budget;
use absint_system::Effort;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::contract::{Contraction, contract};
use crate::effort::Allowance;
use crate::forever::FairComponentSolver;
use crate::graph::{Component, Names, components, vertices};
use crate::reach::{Search, attract, generalise};

/// What is known at one node: `must` wins, and nothing outside `must` and `gap` does.
#[derive(Clone, Default)]
pub(crate) struct Estimate {
    pub must: Set,
    pub gap: Set,
}

impl Estimate {
    pub fn bounds(self) -> Bounds {
        Bounds { may: May::covering(self.must.union(&self.gap)), must: Must::proving(self.must) }
    }
}

pub(crate) struct Solver<'a> {
    effort: Effort,
    names: &'a Names,
    estimates: FxHashMap<usize, Estimate>,
    /// Whether to look for ranked strategies, which asks a question of its own.
    pub seeks_strategies: bool,
    pub derivation: Vec<DerivationStep>,
    pub reductions: Vec<Reduction>,
}

impl<'a> Solver<'a> {
    pub fn new(effort: Effort, names: &'a Names, targets: FxHashMap<usize, Estimate>) -> Solver<'a> {
        Solver {
            effort,
            names,
            estimates: targets,
            seeks_strategies: true,
            derivation: Vec::new(),
            reductions: Vec::new(),
        }
    }

    pub fn estimate(&self, node: usize) -> Estimate {
        self.estimates.get(&node).cloned().unwrap_or_default()
    }

    /// Solves the graph of `links`. A component that is given up may win in all of its `context`.
    pub fn solve_all(&mut self, links: &[Link], context: impl Fn(usize) -> Set) {
        self.reductions.push(Reduction::Prune);
        for Component { inside, leaving } in components(links) {
            let routine = self.effort.steps_for_routine(inside.len() + leaving.len());
            let entered = budget::attempt(routine, || leaving.iter().for_each(|link| self.propagate(link)));
            if entered.and_then(|()| self.solve_loop(&inside)).is_err() {
                tracing::debug!(links = inside.len(), "a component is given up");
                inside.iter().chain(&leaving).for_each(|link| self.give_up(link, context(link.from)));
                _ = budget::attempt(routine / 4, || self.salvage(inside.iter().chain(&leaving)));
            }
        }
    }

    /// Lets every state that can take `link` possibly win, or failing that all of its `context`.
    fn give_up(&mut self, link: &Link, context: Set) {
        let gap = &mut self.estimates.entry(link.from).or_default().gap;
        *gap = budget::attempt(self.effort.steps(0) / 8, || gap.union(&link.step.transition.enabled()))
            .unwrap_or(context);
    }

    /// Carries one cube of winning stores back to each node that has none. One may settle the verdict.
    fn salvage<'l>(&mut self, links: impl Iterator<Item = &'l Link>) {
        let entering = links.into_group_map_by(|link| link.to);
        let mut pending = entering.keys().copied().sorted().collect_vec();
        while let Some(node) = pending.pop() {
            let into = self.estimate(node).must.simplest(1);
            for link in entering.get(&node).filter(|_| !into.is_empty()).into_iter().flatten() {
                if self.estimate(link.from).must.is_empty() {
                    self.preimage_step(link, into.clone());
                    pending.extend((!self.estimate(link.from).must.is_empty()).then_some(link.from));
                }
            }
        }
    }

    /// Lets the stores win from which `link` certainly leads `into` some that do.
    fn preimage_step(&mut self, link: &Link, into: Set) {
        self.derived(link, link.step.transition.sure_preimage(&into), into);
    }

    fn derived(&mut self, link: &Link, from: Set, into: Set) {
        if !from.is_empty() {
            let must = &mut self.estimates.entry(link.from).or_default().must;
            let more = must.union(&from);
            self.derivation.push(DerivationStep::Preimage(PreimageStep {
                step: link.step.clone(),
                from,
                into,
            }));
            *must = more;
        }
    }

    /// Adds to the source of `link` the preimage of what its target has.
    fn propagate(&mut self, link: &Link) {
        let Estimate { mut must, mut gap } = self.estimate(link.to);
        // A region that has grown too large is cut to its simplest cubes, and the rest left open.
        let (most, transition) = (self.effort.region_cubes(), &link.step.transition);
        if must.cubes().len() + gap.cubes().len() > most {
            (must, gap) = (must.simplest(most / 4), Set::all());
        }
        let (mut from, mut possible) = (Set::empty(), Vec::new());
        if transition.is_exact() {
            for Projection { certain, doubtful } in
                must.cubes().iter().map(|cube| transition.bound_preimage(cube))
            {
                from.extend(certain);
                possible.extend(doubtful);
            }
        } else {
            from = transition.sure_preimage(&must);
        }
        self.derived(link, from, must);
        for Projection { certain, doubtful } in gap.cubes().iter().map(|cube| transition.bound_preimage(cube))
        {
            possible.extend(certain.into_iter().chain(doubtful));
        }
        self.widen_gap(link.from, possible);
    }

    /// Like [`Solver::propagate`], but it adds no store that is not in the preimage.
    fn propagate_exactly(&mut self, link: &Link) {
        let Estimate { must, gap } = self.estimate(link.to);
        self.preimage_step(link, must);
        self.widen_gap(link.from, gap.cubes().iter().flat_map(|cube| link.step.transition.preimage(cube)));
    }

    fn widen_gap(&mut self, node: usize, cubes: impl IntoIterator<Item = Cube>) {
        let source = self.estimates.entry(node).or_default();
        for cube in cubes {
            if !source.must.covers(&cube) {
                source.gap.insert(cube);
            }
        }
    }

    fn solve_loop(&mut self, links: &[Link]) -> Result<(), budget::Stop> {
        if links.is_empty() {
            return Ok(());
        }
        let routine = self.effort.steps_for_routine(links.len());
        let Contraction { links, bypassed, reductions } =
            budget::attempt(routine, || contract(links, self.names))?;
        self.reductions.extend(reductions);
        budget::attempt(routine, || {
            bypassed.iter().flat_map(|vertex| &vertex.entering).for_each(|link| self.propagate(link))
        })?;
        // Steps that cannot follow one another are gone, so the loop may have come apart.
        for Component { inside, leaving } in components(&links) {
            budget::attempt(routine, || leaving.iter().for_each(|link| self.propagate(link)))?;
            if !inside.is_empty() {
                self.solve_heads(&inside, routine)?;
            }
        }
        // The heads are solved already. A region that was cut here would take in states to which their
        // lost ones lead, and the upper bound, though still true, would not be inductive.
        let leaving = bypassed.iter().rev().flat_map(|vertex| &vertex.leaving);
        budget::attempt(routine, || leaving.for_each(|link| self.propagate_exactly(link)))
    }

    fn solve_heads(&mut self, links: &[Link], routine: u64) -> Result<(), budget::Stop> {
        let heads: Vec<usize> = vertices(links).into_keys().collect();
        let _span = tracing::debug_span!("loop", ?heads, links = links.len()).entered();
        links
            .iter()
            .for_each(|link| tracing::trace!("{} -> {}: {:?}", link.from, link.to, link.step.transition));
        let mut winning = Search::new(links, self.effort);
        heads.iter().for_each(|&head| winning.start_from(head, self.estimate(head).must));
        winning.saturate();
        let open = FairComponentSolver::new(self.effort, self.names, &mut self.reductions)
            .settle(links, &mut winning);
        self.derivation.append(&mut winning.derivation);
        for &head in &heads {
            self.estimates.entry(head).or_default().must = winning.known(head).clone();
        }
        if winning.has_converged()
            && open.is_empty()
            && heads.iter().all(|head| self.estimates[head].gap.is_empty())
        {
            return Ok(());
        }
        tracing::debug!(converged = winning.has_converged(), open = open.len(), "the bounds differ");

        // Every run that wins meets `must`, leaves through the gap, or takes an open link.
        let mut possible = winning.clone();
        budget::attempt(routine, || {
            heads.iter().for_each(|&head| possible.add(head, &self.estimates[&head].gap));
            open.iter().for_each(|link| possible.add(link.step.from, &link.step.transition.enabled()));
        })?;
        possible.saturate();
        let mut gap = budget::attempt(routine / 4, || generalise(links, &possible))?;
        if self.seeks_strategies && !winning.has_converged() {
            attract(links, &mut winning, &gap, self.effort, self.names);
            self.derivation.append(&mut winning.derivation);
        }
        budget::attempt(routine, || {
            for &head in &heads {
                let must = winning.known(head).clone();
                let may =
                    gap.remove(&head).unwrap_or_default().into_iter().chain(possible.known(head).clone());
                let gap = may.filter(|cube| !must.covers(cube)).collect();
                tracing::trace!("at {head}: must {must:?}; gap {gap:?}");
                self.estimates.insert(head, Estimate { must, gap });
            }
        })
    }
}
