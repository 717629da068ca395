//! A run that shows an existential formula to be true.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use absint_answer::{Ground, Trace};
use absint_budget as budget;
use absint_kripke::{Modality, Relation, State, Truth};
use absint_logic::{Id, Node};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::product::{Arc, Pair, Product};

impl Checker<'_> {
    /// A run from the initial state with this index, where `id` is true. It shows the first `E` that
    /// the formula relies on, and goes on with the next one from where that is fulfilled.
    pub fn trace(&mut self, id: Id, initial: usize) -> Option<Trace> {
        let (mut nodes, mut cycle) = (vec![self.graph.initial[initial]], Vec::new());
        let (mut claims, mut is_shown) = (vec![id], false);
        while let Some(claim) = claims.pop() {
            let here = nodes[nodes.len() - 1];
            match self.closure[claim] {
                Node::And(ref operands) => claims.extend(operands),
                Node::Or(ref operands) => {
                    claims.extend(operands.iter().find(|&&operand| self.value(operand, here) == Truth::True));
                }
                Node::Exists(_, path) => {
                    let product = self.product(path, Modality::Must);
                    let run = product.run(self.graph.edges(Modality::Must), here, Ending::Lasso)?;
                    nodes.extend(&run.stem[1..]);
                    (cycle, claims, is_shown) = (run.cycle, run.last_claims, true);
                    claims.retain(|_| cycle.is_empty());
                }
                _ => {}
            }
        }
        // A stem that ends as the cycle does is that much too long.
        let [mut stem, mut cycle] =
            [nodes, cycle].map(|part| part.into_iter().map(|node| self.graph.state(node)).collect_vec());
        let repeated = stem.iter().rev().zip(cycle.iter().rev().cycle()).take_while(|(a, b)| a == b).count();
        stem.truncate(stem.len() - repeated);
        let turn = repeated % cycle.len().max(1);
        cycle.rotate_right(turn);
        is_shown.then_some(Trace { stem, cycle })
    }

    /// Why `id` is true in the initial state with this index. Each stem begins with the state that
    /// its formula is about.
    pub fn grounds(&mut self, id: Id, initial: usize) -> Option<Vec<Ground<State, Id>>> {
        self.grounds_at(&[id], self.graph.initial[initial])
    }

    fn grounds_at(&mut self, claims: &[Id], node: u32) -> Option<Vec<Ground<State, Id>>> {
        let mut all = Vec::new();
        for &claim in claims {
            match self.closure[claim] {
                Node::True => {}
                Node::And(ref operands) => all.extend(self.grounds_at(operands, node)?),
                Node::Or(ref operands) => {
                    let operand =
                        operands.iter().find(|&&operand| self.value(operand, node) == Truth::True)?;
                    all.extend(self.grounds_at(&[*operand], node)?);
                }
                Node::Exists(_, path)
                    if claim != self.structure.has_path || !self.structure.always_has_path =>
                {
                    let product = self.product(path, Modality::Must);
                    let run = product.run(self.graph.edges(Modality::Must), node, Ending::Earliest)?;
                    let grounds = self.grounds_at(&run.last_claims, *run.stem.last()?)?;
                    let [stem, cycle] = [run.stem, run.cycle]
                        .map(|nodes| nodes.into_iter().map(|node| self.graph.state(node)).collect());
                    all.push(Ground::Run { formula: claim, stem, cycle, grounds });
                }
                Node::ForAll(..) => all.push(Ground::EveryPath(claim)),
                _ => all.push(Ground::Fact(claim)),
            }
        }
        Some(all)
    }
}

/// Where a run ends once nothing more is asked of it, if not every state has a fair path.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// There and then, provided that it has one.
    Earliest,
    /// In a fair cycle.
    Lasso,
}

struct Run {
    stem: Vec<u32>,
    /// It leads from the end of the stem back to it.
    cycle: Vec<u32>,
    /// The state formulas that the end of the stem has to satisfy.
    last_claims: Vec<Id>,
}

impl Product {
    fn run(&self, edges: &Relation, start: u32, ending: Ending) -> Option<Run> {
        let nodes = |pairs: &[Pair]| pairs.iter().map(|pair| pair.1).collect_vec();
        let onward = |pair| {
            self.steps(edges, pair)
                .map(|step| step.1)
                .filter(|&(state, node)| self.winning[state][node as usize])
        };
        let last_arc = |(state, node): Pair| {
            let ends_early = |arc: &Arc, to: usize| {
                ending == Ending::Earliest
                    && arc.clause.discharges(&self.states.values[state])
                    && edges.of(node).iter().any(|&next| self.winning[to][next as usize])
            };
            self.arcs[state]
                .iter()
                .find(|arc| arc.guard[node as usize] && arc.to.is_none_or(|to| ends_early(arc, to)))
        };
        let mut in_fair_set = vec![fixedbitset::FixedBitSet::new(); self.arcs.len()];
        self.fair_sets
            .iter()
            .flatten()
            .for_each(|&(state, node)| in_fair_set[state].grow_and_insert(node as usize));
        let is_end = |pair: Pair| last_arc(pair).is_some() || in_fair_set[pair.0].contains(pair.1 as usize);
        let stem = shortest_path([(0, start)], onward, is_end)?;
        let end = *stem.last()?;
        Some(match last_arc(end) {
            Some(arc) => Run {
                stem: nodes(&stem),
                cycle: Vec::new(),
                last_claims: arc.clause.now.iter().copied().collect(),
            },
            None => {
                let cycle = self.cycle(edges, end)?;
                let arcs = self.steps(edges, end).filter(|step| Some(&step.1) == cycle.first());
                // The arc that puts off least says most about the state.
                let claims = &arcs.min_by_key(|step| step.0.clause.postponed.len())?.0.clause.now;
                Run {
                    stem: nodes(&stem),
                    cycle: nodes(&cycle),
                    last_claims: claims.iter().copied().collect(),
                }
            }
        })
    }

    /// The pairs after `start` on a way round its fair set that fulfils every until and makes every
    /// grant that the set can.
    fn cycle(&self, edges: &Relation, start: Pair) -> Option<Vec<Pair>> {
        let members = self.fair_sets.iter().find(|set| set.contains(&start))?;
        let inside: FxHashSet<Pair> = members.iter().copied().collect();
        let steps = |pair| self.steps(edges, pair).filter(|step| inside.contains(&step.1));
        let mut cycle: Vec<Pair> = Vec::new();
        // Goes on until it has taken a step that is `wanted`, if there is one.
        let extend = |cycle: &mut Vec<Pair>, wanted: &dyn Fn(&Arc, Pair) -> bool| {
            let last_step = |pair| steps(pair).find(|&(arc, next)| wanted(arc, next)).map(|step| step.1);
            let from = cycle.last().copied().unwrap_or(start);
            let way = shortest_path(
                [from],
                |pair| steps(pair).map(|step| step.1),
                |pair| last_step(pair).is_some(),
            )?;
            cycle.extend(way[1..].iter().copied().chain(last_step(*way.last()?)));
            Some(())
        };
        let untils: BTreeSet<Id> =
            self.arcs.iter().flatten().flat_map(|arc| &arc.clause.postponed).copied().collect();
        for until in untils {
            extend(&mut cycle, &|arc, _| !arc.clause.postponed.contains(&until))?;
        }
        for [_, grant] in &self.fairness {
            extend(&mut cycle, &|_, next| grant[next.1 as usize]);
        }
        if cycle.last() != Some(&start) {
            extend(&mut cycle, &|_, next| next == start)?;
        }
        Some(cycle)
    }
}

/// A shortest path from one of `starts` to a node that `is_goal`, with both ends.
pub(super) fn shortest_path<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut successors: impl FnMut(T) -> I,
    mut is_goal: impl FnMut(T) -> bool,
) -> Option<Vec<T>> {
    let mut pending: VecDeque<T> = starts.into_iter().collect();
    let mut parents: FxHashMap<T, Option<T>> = pending.iter().map(|&start| (start, None)).collect();
    while let Some(node) = pending.pop_front() {
        budget::spend(4);
        if is_goal(node) {
            let mut path = std::iter::successors(Some(node), |child| parents[child]).collect_vec();
            path.reverse();
            return Some(path);
        }
        for next in successors(node) {
            parents.entry(next).or_insert_with(|| {
                pending.push_back(next);
                Some(node)
            });
        }
    }
    None
}
