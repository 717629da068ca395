//! The states that certainly have an accepted run. The run picks the blocks and what they choose, and an
//! opponent picks the cells that the abstraction leaves open.

use absint_answer::{Advance, ForcedArc, Gain, Goal, Tour};
use absint_diagram::{Diagram, Machine, Rank};
use itertools::Itertools;

use crate::product::{Arc, Product, Region, is_empty, minus, saturate, union};
use crate::upper::is_coarse;

struct Game<'a> {
    product: &'a Product,
    machine: &'a Machine<'a>,
    /// The ranks that can help, since the opponent could otherwise keep them in one cell for ever.
    ranks: Vec<Rank>,
}

/// What is done about a Streett pair that not all of a region can have granted.
#[derive(Clone, Copy, PartialEq)]
enum Policy {
    /// Keep the states that can.
    Grant,
    /// Keep those that cannot, once none of them makes the request.
    Avoid,
}

impl Product {
    /// The states that win, and why. It stops once they hold all that is `wanted` of the first nodes.
    pub fn won(&self, machine: &Machine, wanted: &[Diagram]) -> (Region, Vec<Gain>) {
        let ranks = self.arcs.iter().flat_map(|arc| machine.ranks(arc.name.step)).unique();
        let game =
            Game { product: self, machine, ranks: ranks.filter(|&rank| is_coarse(machine, rank)).collect() };
        let is_enough = |won: &Region| wanted.iter().zip(won).all(|(wanted, won)| wanted.is_subset_of(won));
        let (mut won, mut gains) = (self.targets(machine), Vec::new());
        loop {
            gains.extend(game.attract(&self.context, &mut won, &is_enough).into_iter().map(Gain::Advance));
            if is_enough(&won) {
                return (won, gains);
            }
            let core = self.fair_core(machine, minus(&self.context, &won));
            let mut policies =
                [Policy::Grant, Policy::Avoid].into_iter().take(1 + usize::from(!self.pairs.is_empty()));
            let Some((region, tours)) =
                policies.find_map(|policy| game.recurrent(core.clone(), &won, policy))
            else {
                return (won, gains);
            };
            won = union(&won, &region);
            gains.push(Gain::Recurrent { region, tours });
        }
    }
}

impl Game<'_> {
    /// Adds to `here` the states `among` which `arc` must lead into `there`, and notes the arc if any is new.
    fn force(
        &self,
        arc: &Arc,
        among: &Diagram,
        [here, there]: [&Diagram; 2],
        notes: &mut Vec<ForcedArc>,
    ) -> Diagram {
        let sources = &(&self.machine.forcing(arc.name.step, there) & &arc.guard) & among;
        let grown = here | &self.machine.choosing(arc.name.step, &sources);
        notes.extend((grown != *here).then_some(ForcedArc { arc: arc.name, sources }));
        grown
    }

    /// Adds to `reached` the states of `limit` that can come to it by the `arcs`.
    fn close<'a>(
        &self,
        arcs: impl IntoIterator<Item = &'a Arc>,
        limit: &Region,
        reached: &mut Region,
    ) -> Vec<ForcedArc> {
        let mut notes = Vec::new();
        saturate(arcs, limit, reached, |arc, here, there| {
            self.force(arc, &limit[arc.name.from], [here, there], &mut notes)
        });
        notes
    }

    /// Adds to `reached` the states that can take one of the `arcs` from `among` them, and stay within `limit`.
    fn enter<'a>(
        &self,
        arcs: impl IntoIterator<Item = &'a Arc>,
        among: &Region,
        limit: &Region,
        reached: &mut Region,
    ) -> Vec<ForcedArc> {
        let mut notes = Vec::new();
        for arc in arcs {
            let (from, to) = (arc.name.from, arc.name.to);
            if !limit[to].is_empty() && !among[from].is_subset_of(&reached[from]) {
                reached[from] = self.force(arc, &among[from], [&reached[from], &limit[to]], &mut notes);
            }
        }
        notes
    }

    /// Adds to `reached`, which is within `limit`, the states of that which can come to it.
    fn attract(
        &self,
        limit: &Region,
        reached: &mut Region,
        is_enough: &dyn Fn(&Region) -> bool,
    ) -> Vec<Advance> {
        let mut advances = Vec::new();
        loop {
            advances.extend(self.close(&self.product.arcs, limit, reached).into_iter().map(Advance::Forced));
            let mut ranks = self.ranks.iter().filter(|_| reached != limit && !is_enough(reached));
            let Some(advance) = ranks.find_map(|&rank| self.ranked(rank, limit, reached)) else {
                return advances;
            };
            if let Advance::Ranked { region, .. } = &advance {
                *reached = union(reached, region);
            }
            advances.push(advance);
        }
    }

    /// The greatest region in which a run can keep moving `rank` its way until it is in `reached`.
    fn ranked(&self, rank: Rank, limit: &Region, reached: &Region) -> Option<Advance> {
        let (machine, arcs) = (self.machine, &self.product.arcs);
        let worst = |arc: &Arc| rank.worst(machine.trend(arc.name.step, rank.field));
        let (moving, bounded) =
            (arcs.iter().filter(|arc| worst(arc).is_lt()).collect_vec(), machine.bounded(rank));
        let may_arrive = |arc: &&Arc| {
            let sources = &machine.preimage(arc.name.step, &reached[arc.name.to]) & &arc.guard;
            (&sources & &bounded).meets(&(&limit[arc.name.from] - &reached[arc.name.from]))
        };
        let mut region = moving.iter().any(may_arrive).then(|| limit.clone())?;
        loop {
            let (mut within, among) = (reached.clone(), region.iter().map(|set| set & &bounded).collect());
            let progress = self.enter(moving.iter().copied(), &among, &region, &mut within);
            let level = self.close(arcs.iter().filter(|arc| worst(arc).is_le()), &region, &mut within);
            if within == *reached {
                return None;
            } else if within == region {
                return Some(Advance::Ranked { rank, region: minus(&region, reached), progress, level });
            }
            region = within;
        }
    }

    /// A part of `region` from which each goal can be met again and again, unless the run comes to what is `won`.
    fn recurrent(&self, mut region: Region, won: &Region, policy: Policy) -> Option<(Region, Vec<Tour>)> {
        let product = self.product;
        while !is_empty(&region) {
            let arcs = product.arcs.iter().filter(|arc| !region[arc.name.from].is_empty()).collect_vec();
            let untils = arcs
                .iter()
                .flat_map(|arc| &product.clause(arc).postponed)
                .unique()
                .map(|&until| Goal::Fulfil(until));
            let requested =
                product.pairs.iter().positions(|[request, _]| !is_empty(&product.within(&region, request)));
            let mut goals = untils.chain(requested.map(Goal::Grant)).collect_vec();
            goals.extend(goals.is_empty().then_some(Goal::Move));
            let (before, mut tours) = (region.clone(), Vec::new());
            for goal in goals {
                let (limit, mut reached) = (union(&region, won), won.clone());
                let among = if let Goal::Grant(pair) = goal {
                    product.within(&region, &product.pairs[pair][1])
                } else {
                    region.clone()
                };
                let fulfils = |arc: &&Arc| !matches!(goal, Goal::Fulfil(until) if product.clause(arc).postponed.contains(&until));
                let meeting = self.enter(arcs.iter().copied().filter(fulfils), &among, &limit, &mut reached);
                tours.push(Tour { goal, meeting, advances: self.attract(&limit, &mut reached, &|_| false) });
                let stranded = minus(&region, &reached);
                region = match (goal, policy) {
                    (Goal::Grant(pair), Policy::Avoid) if !is_empty(&stranded) => {
                        let refused = product.within(&stranded, &product.pairs[pair][0]);
                        if is_empty(&refused) { stranded } else { minus(&region, &refused) }
                    }
                    _ => minus(&region, &stranded),
                };
            }
            if region == before {
                return Some((region, tours));
            }
        }
        None
    }
}
