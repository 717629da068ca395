//! The states that may have an accepted run.
//!
//! Each arc keeps the states from which the tail of an accepted run may take it. An until, a fairness
//! pair and a rank are each a demand: what is requested infinitely often is granted infinitely often.

use absint_budget as budget;
use absint_diagram::{Chain, Diagram, Machine, Rank};
use absint_logic::Id;
use itertools::Itertools;

use super::sets::{Product, Region, Sets};
use crate::tables::{Arc as Link, accepted_cycles};

#[derive(Clone)]
struct Arc<'a> {
    from: usize,
    to: usize,
    step: usize,
    postponed: &'a [Id],
    sources: Diagram,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Demand {
    Until(Id),
    Pair(usize),
    Rank(Rank),
}

struct Tails<'a> {
    machine: &'a Machine<'a>,
    product: &'a Product,
    arcs: Vec<Arc<'a>>,
}

impl Sets<'_, '_> {
    pub(super) fn may_win(&self, product: &Product) -> Region {
        let (machine, mut arcs) = (self.machine, Vec::new());
        for (state, clauses) in product.clauses.iter().enumerate().rev() {
            for (&step, clause) in self.taken.iter().rev().cartesian_product(clauses) {
                let (Some(next), ends) = (clause.next, machine.moves[step]) else { continue };
                let [from, to] = [state * product.locations + ends.from, next * product.locations + ends.to];
                let sources = &clause.guards[ends.from] & &product.context[from];
                arcs.extend((!sources.is_empty()).then_some(Arc {
                    from,
                    to,
                    step,
                    postponed: &clause.postponed,
                    sources,
                }));
            }
        }
        let whole = Tails { machine, product, arcs };
        let winning = whole.leading_to(product.targets.clone());
        let undecided =
            whole.arcs.iter().map(|arc| Arc { sources: &arc.sources - &winning[arc.from], ..*arc });
        let mut tails = Tails { arcs: undecided.collect(), ..whole };
        // Trimming alone can take as many rounds as the longest run has steps, so the demands come in between.
        for patience in std::iter::successors(Some(2usize), |patience| Some(patience.saturating_mul(4))) {
            tails.prune();
            let is_trimmed = !(0..patience).all(|_| tails.trim());
            let (mut ranks, others): (Vec<_>, Vec<_>) = tails
                .demands(&tails.arcs.iter().collect_vec())
                .into_iter()
                .partition(|demand| matches!(demand, Demand::Rank(_)));
            let mut is_news = tails.enforce_each(&others);
            // On a field whose cells are single values, a rank says nothing that trimming does not.
            let has_wide_cell = |rank: &Rank| {
                machine.abstraction.fields[rank.field.0].cells.iter().any(|cell| cell.single().is_none())
            };
            ranks.retain(|demand| {
                !is_trimmed || (!is_news && matches!(demand, Demand::Rank(rank) if has_wide_cell(rank)))
            });
            while tails.enforce_each(&ranks) {
                is_news = true;
                ranks.reverse();
            }
            if is_trimmed && !is_news {
                break;
            }
        }
        match tails.arcs.is_empty() {
            true => winning,
            false => whole.leading_to(
                tails.region().iter().zip(&winning).map(|(tail, winning)| tail | winning).collect(),
            ),
        }
    }
}

impl Tails<'_> {
    fn united(&self, sources: impl Fn(&Arc) -> Diagram) -> Region {
        let mut region = vec![self.machine.space.truth(false); self.product.context.len()];
        self.arcs.iter().for_each(|arc| region[arc.from] = &region[arc.from] | &sources(arc));
        region
    }

    fn region(&self) -> Region {
        self.united(|arc| arc.sources.clone())
    }

    /// `reached`, with the states that may come to it.
    fn leading_to(&self, mut reached: Region) -> Region {
        let (entering, limit) =
            ((0..self.arcs.len()).into_group_map_by(|&index| self.arcs[index].to), self.region());
        let mut chain =
            Chain::new((0..self.arcs.len()).filter(|&index| !reached[self.arcs[index].to].is_empty()));
        while let Some(arc) = chain.next().map(|index| &self.arcs[index]) {
            if reached[arc.from] == limit[arc.from] {
                continue;
            }
            let grown =
                &reached[arc.from] | &(&self.machine.preimage(arc.step, &reached[arc.to]) & &arc.sources);
            if grown != std::mem::replace(&mut reached[arc.from], grown.clone()) {
                chain.again(entering.get(&arc.from).map_or(&[], |entering| entering));
            }
        }
        reached
    }

    fn demands(&self, arcs: &[&Arc]) -> Vec<Demand> {
        let untils = arcs.iter().flat_map(|arc| arc.postponed).map(|&until| Demand::Until(until));
        let ranks = arcs.iter().flat_map(|arc| self.machine.ranks(arc.step)).map(Demand::Rank);
        untils.chain((0..self.product.pairs.len()).map(Demand::Pair)).chain(ranks).unique().collect()
    }

    /// The states from which `arc` makes the request of `demand`, if there are any.
    fn request(&self, demand: Demand, arc: &Arc) -> Option<Diagram> {
        match demand {
            Demand::Until(_) => Some(self.machine.space.truth(true)),
            Demand::Pair(pair) => {
                Some(self.product.pairs[pair][0][arc.from % self.product.locations].clone())
            }
            Demand::Rank(rank) => rank
                .worst(self.machine.trend(arc.step, rank.field))
                .is_lt()
                .then(|| self.machine.bounded(rank)),
        }
    }

    /// Its sources from which it grants that, if there are any.
    fn grant(&self, demand: Demand, arc: &Arc) -> Option<Diagram> {
        let granting = match demand {
            Demand::Until(until) => (!arc.postponed.contains(&until)).then(|| arc.sources.clone()),
            Demand::Pair(pair) => {
                Some(&arc.sources & &self.product.pairs[pair][1][arc.from % self.product.locations])
            }
            Demand::Rank(rank) => {
                rank.worst(self.machine.trend(arc.step, rank.field)).is_gt().then(|| arc.sources.clone())
            }
        };
        granting.filter(|sources| !sources.is_empty())
    }

    /// A tail stays in one component of the graph, and makes no request that nothing there grants.
    fn prune(&mut self) {
        self.arcs.retain(|arc| !arc.sources.is_empty());
        let links = self.arcs.iter().zip(0..).map(|(arc, mark)| Link {
            from: arc.from as u32,
            to: arc.to as u32,
            mark,
        });
        let mut kept = Vec::new();
        accepted_cycles(self.product.context.len(), links.collect(), |component| {
            let size = component.len();
            for demand in
                self.demands(&component.iter().map(|link| &self.arcs[link.mark as usize]).collect_vec())
            {
                budget::spend(component.len() / 8);
                if component.iter().all(|link| self.grant(demand, &self.arcs[link.mark as usize]).is_none()) {
                    component.retain(|link| {
                        let request = self.request(demand, &self.arcs[link.mark as usize]);
                        let sources = &mut self.arcs[link.mark as usize].sources;
                        request.inspect(|request| *sources = &*sources - request);
                        !sources.is_empty()
                    });
                }
            }
            kept.extend(component.iter().filter(|_| component.len() == size).map(|link| link.mark as usize));
        });
        self.arcs = kept.into_iter().sorted().map(|index| self.arcs[index].clone()).collect();
    }

    /// A tail goes on. It says whether that has removed anything.
    fn trim(&mut self) -> bool {
        let (mut region, count, mut is_news) = (self.region(), self.arcs.len(), false);
        for (from, leaving) in (0..count)
            .into_group_map_by(|&index| self.arcs[index].from)
            .into_iter()
            .sorted_by_key(|entry| entry.1[0])
        {
            let mut moving = self.machine.space.truth(false);
            for index in leaving {
                let arc = &mut self.arcs[index];
                let sources = &arc.sources & &self.machine.preimage(arc.step, &region[arc.to]);
                moving = &moving | &sources;
                is_news |= sources != std::mem::replace(&mut arc.sources, sources.clone());
            }
            region[from] = moving;
        }
        if self.arcs.iter().any(|arc| arc.sources.is_empty()) {
            self.prune();
        }
        is_news
    }

    fn enforce_each(&mut self, demands: &[Demand]) -> bool {
        demands.iter().filter(|&&demand| self.enforce(demand)).count() > 0
    }

    /// A tail makes a request only where it can still come to the grant. It says whether that has removed anything.
    fn enforce(&mut self, demand: Demand) -> bool {
        let nothing = self.machine.space.truth(false);
        let granted =
            self.leading_to(self.united(|arc| self.grant(demand, arc).unwrap_or_else(|| nothing.clone())));
        let mut is_news = false;
        for index in 0..self.arcs.len() {
            let Some(request) = self.request(demand, &self.arcs[index]) else { continue };
            let arc = &mut self.arcs[index];
            let sources = &arc.sources - &(&request - &granted[arc.from]);
            is_news |= sources != std::mem::replace(&mut arc.sources, sources.clone());
        }
        is_news
    }
}
