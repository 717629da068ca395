//! A run that follows the evidence of one claim, from one concrete state.

use std::collections::HashMap;

use absint_answer::{Claim, DerivationStep, PreimageStep, Product, Recurrence};
use absint_budget as budget;
use absint_logic::{Clause, Id, Node, World};
use itertools::Itertools;

use crate::guide::{Guide, Spot};
use crate::replay::{Machine, pinned};
use crate::{Ending, Run, Stretch};

/// How many preimage steps of ranked strategies are followed, and how many tours of a recurrent set.
const MOST_RANKED_ADVANCES: usize = 200;
const MOST_TOURS: usize = 8;

/// A run of the claim's `product`, from the state of `machine` at `node`.
pub(crate) fn follow<'a>(
    guide: &Guide<'a>,
    claim: &'a Claim,
    product: &'a Product,
    node: usize,
    machine: Machine<'a>,
) -> Option<Run> {
    Follower { guide, claim, product, node, machine, stem: Vec::new() }.run()
}

#[derive(Clone)]
struct Follower<'a, 'b> {
    guide: &'b Guide<'a>,
    claim: &'a Claim,
    product: &'a Product,
    node: usize,
    machine: Machine<'a>,
    stem: Vec<Stretch>,
}

impl<'a> Follower<'a, '_> {
    fn spot(&self) -> Spot {
        Spot { layer: self.claim.layer, place: self.product.nodes[self.node].0 }
    }

    /// Each derivation step leads to earlier ones, so the run comes to a target or a recurrent set.
    fn run(mut self) -> Option<Run> {
        let derivation = &self.product.solution.evidence.derivation;
        let nodes = |derived: &DerivationStep| match derived {
            DerivationStep::Preimage(preimage_step) => vec![preimage_step.step.from],
            DerivationStep::Recurrent(Recurrence { region, .. }) | DerivationStep::Ranked { region, .. } => {
                region.keys().copied().collect()
            }
        };
        let at_node: HashMap<usize, Vec<&DerivationStep>> = derivation
            .iter()
            .flat_map(|derived| nodes(derived).into_iter().map(move |node| (node, derived)))
            .into_group_map();
        let mut ranked_advances = 0;
        loop {
            if let Some(edge) = self.target() {
                return self.finish(Some(edge), Ending::Settled);
            }
            let point = self.machine.point();
            let derived = at_node.get(&self.node)?.iter().find(|derived| match derived {
                DerivationStep::Preimage(preimage_step) => preimage_step.from.contains(&point),
                DerivationStep::Recurrent(Recurrence { region, .. })
                | DerivationStep::Ranked { region, .. } => region[&self.node].contains(&point),
            });
            match derived? {
                DerivationStep::Preimage(preimage_step) => self.preimage_step(preimage_step)?,
                DerivationStep::Recurrent(recurrence) => return self.recur(recurrence),
                DerivationStep::Ranked { .. } if ranked_advances == MOST_RANKED_ADVANCES => {
                    return self.finish(None, Ending::Ranked);
                }
                DerivationStep::Ranked { preimage_steps, .. } => {
                    ranked_advances += 1;
                    self.preimage_step(self.applicable(preimage_steps)?)?;
                }
            }
        }
    }

    /// An edge that asks nothing of the rest of the path, if the state has one and has a fair path.
    fn target(&self) -> Option<&'a Clause> {
        let (closure, is_asked) = (
            &self.guide.derivation.closure,
            !self.product.states[self.product.nodes[self.node].1].is_empty(),
        );
        let edge = self.open_edges().find(|edge| is_asked && edge.next.is_empty())?;
        let has_path = closure.ids().find(|&id| closure[id] == Node::Exists(World::Program, Id::TRUE))?;
        self.guide.holds(has_path, self.spot(), &self.machine).then_some(edge)
    }

    fn open_edges(&self) -> impl Iterator<Item = &'a Clause> {
        let edges: &'a [Clause] = &self.product.edges[self.node];
        edges
            .iter()
            .filter(|edge| edge.now.iter().all(|&id| self.guide.holds(id, self.spot(), &self.machine)))
    }

    fn applicable(&self, preimage_steps: &'a [PreimageStep]) -> Option<&'a PreimageStep> {
        let point = self.machine.point();
        budget::spend(preimage_steps.len());
        preimage_steps
            .iter()
            .find(|preimage_step| preimage_step.step.from == self.node && preimage_step.from.contains(&point))
    }

    /// Leaves the variables as they are if it can, since a loop is easier to read than a drift.
    fn preimage_step(&mut self, PreimageStep { step, into, .. }: &PreimageStep) -> Option<()> {
        let same = pinned(
            step.transition.update().iter().map(|(var, _)| (*var, self.machine.values[var.index()].clone())),
        )?;
        let targets =
            into.cubes().iter().filter_map(|cube| cube.intersect(&same)).chain(into.cubes().iter().cloned());
        let after = targets.filter_map(|target| self.machine.successor(&step.transition, &target)).next()?;
        self.node = step.to;
        self.machine.take(step, &after, &mut self.stem)
    }

    /// Tours the recurrent set until a state comes again, or for a while.
    fn recur(mut self, recurrence: &'a Recurrence) -> Option<Run> {
        let mut earlier: Vec<Self> = Vec::new();
        let mut stem = std::mem::take(&mut self.stem);
        let repeated = loop {
            let is_known = self.machine.state().values.iter().all(Option::is_some);
            let again = earlier.iter().position(|follower| {
                follower.node == self.node && follower.machine.state() == self.machine.state()
            });
            if (is_known && again.is_some()) || earlier.len() == MOST_TOURS {
                break again.filter(|_| is_known);
            }
            earlier.push(self.clone());
            for (goal, preimage_steps) in &recurrence.tours {
                loop {
                    let preimage_step = self.applicable(preimage_steps)?;
                    self.preimage_step(preimage_step)?;
                    let is_back = recurrence
                        .region
                        .get(&self.node)
                        .is_some_and(|set| set.contains(&self.machine.point()));
                    if is_back && goal.is_met_by(&preimage_step.step) {
                        break;
                    }
                }
            }
        };
        let mut head = earlier[repeated.unwrap_or(0)].clone();
        let ending = match repeated {
            Some(_) => Ending::Loop(self.stem.split_off(head.stem.len())),
            None => {
                let set = recurrence.region[&head.node]
                    .simplified_within(&self.product.solution.context[head.node]);
                Ending::Recurrent { set, round: earlier[1].stem.clone() }
            }
        };
        stem.append(&mut head.stem);
        head.stem = stem;
        // The edge that puts off least says most about this state.
        let edge = head.open_edges().min_by_key(|edge| (edge.next.is_empty(), edge.postponed.len()));
        head.finish(edge, ending)
    }

    fn finish(self, edge: Option<&Clause>, ending: Ending) -> Option<Run> {
        let reasons =
            self.guide.all_reasons(edge.iter().flat_map(|edge| &edge.now), self.spot(), &self.machine)?;
        let ending = self.machine.termination().unwrap_or(ending);
        let formula = self.guide.derivation.closure.formula(self.claim.formula);
        Some(Run { formula, stem: self.stem, end: self.machine.state(), reasons, ending })
    }
}
