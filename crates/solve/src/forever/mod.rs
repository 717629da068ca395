//! *Forever*: the states from which some fair run never leaves a loop.
//!
//! The tail of such a run stays in a *fair component*, a strongly connected graph of links. These are
//! reduced until none is left: ranking functions remove links, recurrent sets are handed to the
//! search for winning states and cut out, and a component that resists both is split.

mod farkas;
mod ranking;
mod recurrence;
mod split;

use absint_answer::{DerivationStep, Link, Recurrence, Reduction};
use absint_arith::Set;
use absint_budget as budget;
use absint_system::Effort;

use self::ranking::Synthesis;
use self::split::Splitter;
use crate::contract::contract;
use crate::effort::Allowance;
use crate::graph::{Names, fair_components};
use crate::reach::Search;

pub(crate) struct FairComponentSolver<'a> {
    effort: Effort,
    names: &'a Names,
    reductions: &'a mut Vec<Reduction>,
}

struct FairComponent {
    links: Vec<Link>,
    /// How many splits and recurrent sets it descends from.
    depth: u32,
    /// How many derivation steps had been made when the winning states were last cut out of it.
    cut_at: Option<usize>,
}

enum Progress {
    /// The links that are left after a reduction.
    Reduced(Vec<Link>, Reduction),
    Recurrent(Recurrence),
}

impl<'a> FairComponentSolver<'a> {
    pub fn new(
        effort: Effort,
        names: &'a Names,
        reductions: &'a mut Vec<Reduction>,
    ) -> FairComponentSolver<'a> {
        FairComponentSolver { effort, names, reductions }
    }

    /// Adds the recurrent sets of `links` to `winning`. Returns the links that are left open: every
    /// infinite fair run meets a winning state or takes one of them.
    pub fn settle(&mut self, links: &[Link], winning: &mut Search) -> Vec<Link> {
        let mut pending: Vec<FairComponent> = fair_components(links)
            .into_iter()
            .map(|links| FairComponent { links, depth: 0, cut_at: None })
            .collect();
        if !pending.is_empty() {
            self.reductions.push(Reduction::Prune);
        }
        let mut open = Vec::new();
        let end = budget::spent() + 8 * self.effort.steps(links.len());
        while let Some(mut component) = pending.pop() {
            let steps = end.saturating_sub(budget::spent());
            match budget::attempt(steps, || self.reduce(&mut component, winning)) {
                Ok(Some(smaller)) => pending.extend(smaller),
                _ => open.extend(component.links),
            }
        }
        // A recurrent set found later may have taken in what an earlier component left open.
        let _ = budget::attempt(self.effort.steps(open.len()), || {
            open = open.iter().filter(|link| !outside_winning(link, winning).is_empty()).cloned().collect();
        });
        open.iter().for_each(|link| {
            tracing::trace!("open {} -> {}: {:?}", link.from, link.to, link.step.transition)
        });
        open
    }

    /// The components that take the place of `component`, unless no progress is made.
    fn reduce(&mut self, component: &mut FairComponent, winning: &mut Search) -> Option<Vec<FairComponent>> {
        let (links, reduction) = match self.progress(component, winning)? {
            Progress::Reduced(links, reduction) => (links, reduction),
            Progress::Recurrent(recurrence) => {
                tracing::debug!("recurrent: {:?}", recurrence.region);
                winning.derivation.push(DerivationStep::Recurrent(recurrence.clone()));
                recurrence.region.iter().for_each(|(&node, stores)| winning.add(node, stores));
                winning.saturate();
                return Some(vec![FairComponent { links: component.links.clone(), ..*component }]);
            }
        };
        let (mut reductions, mut components) = (vec![reduction, Reduction::Prune], Vec::new());
        for part in fair_components(&links) {
            let contraction = contract(&part, self.names);
            if !contraction.reductions.is_empty() {
                reductions.extend(contraction.reductions.into_iter().chain([Reduction::Prune]));
            }
            components.extend(
                fair_components(&contraction.links)
                    .into_iter()
                    .map(|links| FairComponent { links, ..*component }),
            );
        }
        self.reductions.extend(reductions);
        Some(components)
    }

    /// Tries the techniques, cheapest first.
    fn progress(&self, component: &mut FairComponent, winning: &Search) -> Option<Progress> {
        let links = &component.links;
        links.iter().for_each(|link| {
            tracing::trace!("core {} -> {}: {:?}", link.from, link.to, link.step.transition)
        });
        if let Some(ranking) = ranking::from_guards(links).or_else(|| ranking::from_remainders(links)) {
            return Some(ranking.apply(links));
        }
        if component.cut_at.replace(winning.derivation.len()) != Some(winning.derivation.len())
            && let Some(progress) = self.cut_out_winning(links, winning)
        {
            return Some(progress);
        }
        let steps = self.effort.steps(links.len());
        let is_new = |found: &Recurrence| {
            found.region.iter().any(|(&node, stores)| !stores.is_subset_of(winning.known(node)))
        };
        if let Some(found) = recurrence::whole(links, 2, self.effort).filter(is_new) {
            return Some(Progress::Recurrent(found));
        }
        let phases = match budget::attempt(2 * steps, || ranking::synthesise(links)) {
            Ok(Synthesis::Ranking(ranking)) => return Some(ranking.apply(links)),
            Ok(Synthesis::Unbounded(functions)) => Some(functions),
            Ok(Synthesis::None) | Err(_) => None,
        };
        if component.depth >= self.effort.splits() {
            return None;
        }
        component.depth += 1;
        let whole = || recurrence::whole(links, self.effort.prunings(), self.effort).filter(is_new);
        let lasso =
            || budget::attempt(steps, || recurrence::along_cycle(links, self.effort, is_new)).ok().flatten();
        if let Some(found) = whole().or_else(lasso) {
            return Some(Progress::Recurrent(found));
        }
        Splitter { links, names: self.names, effort: self.effort }.split(component.depth, phases)
    }

    fn cut_out_winning(&self, links: &[Link], winning: &Search) -> Option<Progress> {
        let pieces: Vec<Set> = links.iter().map(|link| outside_winning(link, winning)).collect();
        let may_fragment = pieces.iter().map(|guards| guards.cubes().len()).sum::<usize>()
            <= self.effort.links_after_split(links.len());
        let (mut kept, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for (link, guards) in links.iter().zip(pieces) {
            let transition = &link.step.transition;
            if guards.cubes() == std::slice::from_ref(transition.guard())
                || (guards.cubes().len() > 1 && !may_fragment)
            {
                kept.push(link.clone());
                continue;
            }
            removed.push(link.id);
            added.extend(guards.into_iter().map(|guard| {
                self.names.link(link.from, link.to, link.step.narrowed(transition.with_guard(guard)))
            }));
        }
        kept.extend(added.iter().cloned());
        (!removed.is_empty()).then_some(Progress::Reduced(kept, Reduction::Replace { removed, added }))
    }
}

/// The guards under which `link` neither starts nor ends in a state known to win.
fn outside_winning(link: &Link, winning: &Search) -> Set {
    let transition = &link.step.transition;
    let guards = Set::from(transition.guard().clone()).minus(winning.known(link.step.from));
    if guards.is_empty() {
        guards
    } else {
        guards.minus(&winning.known(link.step.to).substitute(|var| transition.assigned(var)))
    }
}
