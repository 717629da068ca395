//! The states that may have an accepted run: the fair cycles of Emerson and Lei (1986), with each rank as
//! one more Streett pair.

use absint_budget as budget;
use absint_diagram::{Diagram, Machine, Rank};
use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::product::{Arc, Product, Region, minus, saturate, union};

const FIRST_PATIENCE: usize = 2;

/// What is left of a product in which fair cycles are sought.
struct Core<'a> {
    product: &'a Product,
    machine: &'a Machine<'a>,
    region: Region,
    arcs: Vec<Arc>,
    /// The region when each state last was known to have a successor in it.
    trimmed: Region,
}

impl Product {
    pub fn may_win(&self, machine: &Machine) -> Region {
        let mut winning = self.targets(machine);
        reach(machine, &self.arcs, &self.context, &mut winning);
        let core = self.fair_core(machine, minus(&self.context, &winning));
        if !core.iter().all(Diagram::is_empty) {
            winning = union(&winning, &core);
            reach(machine, &self.arcs, &self.context, &mut winning);
        }
        winning
    }

    /// A part of `region` that holds the tail of each accepted run within it, and from which one may begin.
    pub fn fair_core(&self, machine: &Machine, region: Region) -> Region {
        let arcs = self
            .arcs
            .iter()
            .filter(|arc| !region[arc.name.from].is_empty() && !region[arc.name.to].is_empty());
        let mut core = Core {
            product: self,
            machine,
            arcs: arcs.cloned().collect(),
            trimmed: self.nothing(machine),
            region,
        };
        // Trimming takes a step of the longest run at a time, and the sets in between can be very large. So
        // when it is slow the ranks are tried, which remove whole runs, and only then does it get longer.
        let mut patience = FIRST_PATIENCE;
        loop {
            core.prune();
            if (0..patience).all(|_| core.trim()) {
                core.require_goals();
                core.require_ranks(|_| true);
                patience *= 4;
            } else if !core.require_goals() && !core.require_ranks(|rank| is_coarse(machine, rank)) {
                return core.region;
            }
        }
    }
}

/// Adds to `reached` the states of `limit` that may come to it.
fn reach(machine: &Machine, arcs: &[Arc], limit: &Region, reached: &mut Region) {
    saturate(arcs, limit, reached, |arc, here, there| {
        here | &sources(machine, arc, &limit[arc.name.from], there)
    });
}

fn sources(machine: &Machine, arc: &Arc, among: &Diagram, into: &Diagram) -> Diagram {
    &(&machine.preimage(arc.name.step, into) & &arc.guard) & among
}

impl Core<'_> {
    /// Drops the arcs that the graph alone shows to be on no fair cycle. That a flag which is cleared has to
    /// be set again takes one look here, and as many images as the longest run has steps otherwise.
    fn prune(&mut self) {
        let mut pending = vec![(0..self.arcs.len()).collect_vec()];
        let mut kept = Vec::new();
        while let Some(members) = pending.pop() {
            budget::spend(members.len());
            let ends = |index: &usize| (self.arcs[*index].name.from, self.arcs[*index].name.to);
            let components = petgraph::algo::kosaraju_scc(&DiGraphMap::<_, (), FxBuildHasher>::from_edges(
                members.iter().map(ends),
            ));
            let number: FxHashMap<usize, usize> = components
                .iter()
                .zip(0..)
                .flat_map(|(nodes, number)| nodes.iter().map(move |&node| (node, number)))
                .collect();
            let inner = members.into_iter().filter(|index| number[&ends(index).0] == number[&ends(index).1]);
            for (_, mut component) in
                inner.into_group_map_by(|index| number[&ends(index).0]).into_iter().sorted()
            {
                if self.thin(&mut component) { pending.push(component) } else { kept.extend(component) }
            }
        }
        let mut is_kept = vec![false; self.arcs.len()];
        kept.into_iter().for_each(|index| is_kept[index] = true);
        let mut has_arc = vec![false; self.region.len()];
        for (arc, &is_kept) in self.arcs.iter().zip(&is_kept) {
            has_arc[arc.name.from] |= is_kept;
            if !is_kept {
                self.trimmed[arc.name.from] = self.machine.space.truth(false);
            }
        }
        has_arc
            .iter()
            .positions(|has_arc| !has_arc)
            .for_each(|node| self.region[node] = self.machine.space.truth(false));
        let mut is_kept = is_kept.into_iter();
        self.arcs.retain(|_| is_kept.next() == Some(true));
    }

    /// Drops from a strongly connected `component` what its lack of some grant rules out, and says whether any arc went.
    fn thin(&mut self, component: &mut Vec<usize>) -> bool {
        let (product, machine, size) = (self.product, self.machine, component.len());
        let mut postponed = component.iter().map(|&index| &product.clause(&self.arcs[index]).postponed);
        if postponed
            .next()
            .into_iter()
            .flatten()
            .any(|until| postponed.clone().all(|list| list.contains(until)))
        {
            component.clear();
        }
        let nodes = component.iter().map(|&index| self.arcs[index].name.from).unique().collect_vec();
        for [request, grant] in &product.pairs {
            if !nodes.iter().any(|&node| self.region[node].meets(&grant[node % product.locations])) {
                nodes.iter().for_each(|&node| {
                    self.region[node] = &self.region[node] - &request[node % product.locations]
                });
            }
        }
        component.retain(|&index| !self.region[self.arcs[index].name.from].is_empty());
        let steps = component.iter().map(|&index| self.arcs[index].name.step).unique().collect_vec();
        for rank in steps.iter().flat_map(|&step| machine.ranks(step)).unique() {
            budget::spend(steps.len() / 8);
            let worst = |step| rank.worst(machine.trend(step, rank.field));
            if !steps.iter().any(|&step| worst(step).is_gt()) {
                let bounded = machine.bounded(rank);
                component.retain(|&index| {
                    let arc = &mut self.arcs[index];
                    if worst(arc.name.step).is_lt() && arc.guard.meets(&bounded) {
                        arc.guard = &arc.guard - &bounded;
                        self.trimmed[arc.name.from] = machine.space.truth(false);
                    }
                    arc.guard.meets(&self.region[arc.name.from])
                });
            }
        }
        component.len() < size
    }

    /// Drops the states without a successor, and the arcs that no state takes. It says whether it has to be
    /// done again.
    fn trim(&mut self) -> bool {
        let (before, count, mut kept) = (self.region.clone(), self.arcs.len(), Vec::new());
        for arcs in std::mem::take(&mut self.arcs).chunk_by(|a, b| a.name.from == b.name.from) {
            let from = arcs[0].name.from;
            let mut nodes = arcs.iter().map(|arc| arc.name.to).chain([from]);
            if nodes.all(|node| self.region[node] == self.trimmed[node]) {
                kept.extend_from_slice(arcs);
                continue;
            }
            let mut moving = self.machine.space.truth(false);
            for arc in arcs {
                let sources = sources(self.machine, arc, &self.region[from], &self.region[arc.name.to]);
                kept.extend((!sources.is_empty()).then(|| arc.clone()));
                moving = &moving | &sources;
            }
            self.region[from] = moving;
        }
        (self.arcs, self.trimmed) = (kept, before);
        if self.arcs.len() < count {
            self.prune();
        }
        self.region != self.trimmed
    }

    /// The states that may come to take one of the arcs that are `granting`.
    fn leading_to(&self, granting: impl Fn(&Arc) -> bool) -> Region {
        let mut reached = self.product.nothing(self.machine);
        for arc in self.arcs.iter().filter(|arc| granting(arc)) {
            let (from, to) = (arc.name.from, arc.name.to);
            if reached[from] != self.region[from] {
                reached[from] =
                    &reached[from] | &sources(self.machine, arc, &self.region[from], &self.region[to]);
            }
        }
        reach(self.machine, &self.arcs, &self.region, &mut reached);
        reached
    }

    /// Drops the states that cannot fulfil some until, or be granted what they request. It says whether there were any.
    fn require_goals(&mut self) -> bool {
        let (product, before) = (self.product, self.region.clone());
        for until in self.arcs.iter().flat_map(|arc| &product.clause(arc).postponed).unique().collect_vec() {
            self.region = self.leading_to(|arc| !product.clause(arc).postponed.contains(until));
        }
        for [request, grant] in &product.pairs {
            let mut granted = product.within(&self.region, grant);
            reach(self.machine, &self.arcs, &self.region, &mut granted);
            self.region = minus(&self.region, &product.within(&minus(&self.region, &granted), request));
        }
        self.region != before
    }

    /// Forbids moving each rank that is `wanted` its way where it cannot come to move back, and says whether
    /// that was possible anywhere. One rank's loss often lets the next go, in either order.
    fn require_ranks(&mut self, is_wanted: impl Fn(Rank) -> bool) -> bool {
        let ranks = self.arcs.iter().flat_map(|arc| self.machine.ranks(arc.name.step)).unique();
        let (mut ranks, mut is_news) = (ranks.filter(|&rank| is_wanted(rank)).collect_vec(), false);
        while ranks.iter().filter(|&&rank| self.require_rank(rank)).count() > 0 {
            is_news = true;
            ranks.reverse();
        }
        is_news
    }

    fn require_rank(&mut self, rank: Rank) -> bool {
        let machine = self.machine;
        let worst = |arc: &Arc| rank.worst(machine.trend(arc.name.step, rank.field));
        let (returning, bounded, mut is_news) =
            (self.leading_to(|arc| worst(arc).is_gt()), machine.bounded(rank), false);
        for arc in self.arcs.iter_mut().filter(|arc| worst(arc).is_lt()) {
            let (from, to) = (arc.name.from, arc.name.to);
            let forbidden = &(&self.region[from] & &bounded) - &returning[from];
            if !sources(machine, arc, &forbidden, &self.region[to]).is_empty() {
                (arc.guard, self.trimmed[from], is_news) =
                    (&arc.guard - &forbidden, machine.space.truth(false), true);
            }
        }
        is_news
    }
}

/// Whether the rank can move its way within a cell that is bounded that way.
pub(crate) fn is_coarse(machine: &Machine, Rank { field, rises }: Rank) -> bool {
    let mut cells = machine.abstraction.fields[field.0].cells.iter();
    cells.any(|cell| cell.single().is_none() && if rises { &cell.greatest } else { &cell.least }.is_some())
}
