//! The evidence for one product, in words: invariants, recurrent sets and ranking functions.

use std::collections::BTreeMap;

use absint_answer::{DerivationStep, Link, Origin, Product, Reduction};
use absint_arith::{Infix, Set};
use itertools::Itertools;

use crate::condition;
use crate::explain::by_place;

pub(crate) struct Proof<'a> {
    pub names: &'a [String],
    pub node_name: &'a dyn Fn(&Product, usize) -> String,
}

impl Proof<'_> {
    /// What every run keeps to: the invariant of each node's place, and what the product adds to it.
    pub fn invariants<'b>(&self, product: &Product, of_place: impl Fn(usize) -> &'b Set) -> Vec<String> {
        let invariants = product
            .solution
            .context
            .iter()
            .enumerate()
            .map(|(node, stores)| (node, of_place(node).intersect(stores)));
        let informative = invariants.filter(|(_, stores)| !stores.is_empty() && !stores.is_plainly_all());
        by_place(
            informative
                .map(|(node, stores)| ((self.node_name)(product, node), condition(&stores, self.names))),
        )
    }

    /// Why the formula is true in its lower bound.
    pub fn lower(&self, product: &Product) -> Vec<String> {
        let solution = &product.solution;
        let region = |region: &BTreeMap<usize, Set>| {
            let parts = region.iter().filter(|(_, stores)| !stores.is_empty()).map(|(&node, stores)| {
                let stores = stores.simplified_within(&solution.context[node]);
                ((self.node_name)(product, node), condition(&stores, self.names))
            });
            by_place(parts).join("; ")
        };
        let derivation = solution.evidence.derivation.iter().flat_map(|derived| match derived {
            DerivationStep::Recurrent(recurrence) => {
                vec![format!("a run can stay for ever in the recurrent set {}", region(&recurrence.region))]
            }
            DerivationStep::Ranked { region: stores, links, reductions, .. } => {
                let start = format!("a run can go on until it gets there from {}", region(stores));
                std::iter::once(start).chain(self.rankings(product, links, reductions, |_| true)).collect()
            }
            DerivationStep::Preimage(preimage_step) => {
                let (step, Origin::Repeat { shift, .. }) = (&preimage_step.step, &preimage_step.step.origin)
                else {
                    return Vec::new();
                };
                let changes = step
                    .transition
                    .update()
                    .iter()
                    .map(|(var, _)| format!("{} to {}", shift.get(*var), self.names[var.index()]));
                let node = (self.node_name)(product, step.from);
                vec![format!(
                    "the loop at {node} can be repeated, adding {} each time",
                    changes.format(" and ")
                )]
            }
        });
        let lines: Vec<String> = derivation.unique().collect();
        let is_true_somewhere = solution.bounds.iter().any(|bounds| !bounds.must.proved().is_empty());
        if lines.is_empty() && is_true_somewhere {
            vec!["a run gets there in a bounded number of steps".to_owned()]
        } else {
            lines
        }
    }

    /// Why the formula is false outside its upper bound.
    pub fn upper(&self, product: &Product) -> Vec<String> {
        let solution = &product.solution;
        let has_lost =
            |node: usize| !solution.context[node].is_subset_of(solution.bounds[node].may.possible());
        if !(0..product.nodes.len()).any(has_lost) {
            return Vec::new();
        }
        let rankings =
            self.rankings(product, &solution.evidence.links, &solution.evidence.reductions, has_lost);
        let closed = "the states where it is false form an inductive set".to_owned();
        std::iter::once(closed).chain(rankings).collect()
    }

    /// One sentence for each ranking at the `relevant` nodes. Each is about the steps that those before leave.
    fn rankings(
        &self,
        product: &Product,
        links: &[Link],
        reductions: &[Reduction],
        relevant: impl Fn(usize) -> bool,
    ) -> Vec<String> {
        let all_links = links.iter().chain(reductions.iter().flat_map(Reduction::added));
        let node_of: BTreeMap<usize, usize> = all_links.map(|link| (link.from, link.step.from)).collect();
        let sentences = reductions.iter().filter_map(|reduction| {
            let Reduction::Rank { functions, modulus, .. } = reduction else { return None };
            let at_nodes =
                functions.iter().filter_map(|(vertex, function)| Some((*node_of.get(vertex)?, function)));
            let named = at_nodes.filter(|(node, _)| relevant(*node)).unique();
            let lines = by_place(named.map(|(node, function)| {
                let text = Infix(self.names).linear(function);
                (
                    (self.node_name)(product, node),
                    modulus.iter().fold(text, |text, m| format!("({text}) mod {m}")),
                )
            }));
            (!lines.is_empty()).then(|| {
                format!("some steps cannot recur for ever, by the ranking function {}", lines.join("; "))
            })
        });
        sentences.unique().collect()
    }
}
