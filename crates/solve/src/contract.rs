//! Shrinking a loop to a few vertices, by joining the steps through the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use absint_answer::{Link, Origin, Reduction, Step};
use absint_arith::Set;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use crate::graph::{Names, vertices};

/// A vertex is bypassed if that makes no more links than it removes, or at most this many.
const FEW_LINKS: usize = 12;

/// A strongly connected graph with the same cycles as another.
pub(crate) struct Contraction {
    pub links: Vec<Link>,
    /// In the order of their removal.
    pub bypassed: Vec<Bypassed>,
    pub reductions: Vec<Reduction>,
}

/// The links that a vertex had when it was removed.
pub(crate) struct Bypassed {
    pub entering: Vec<Link>,
    pub leaving: Vec<Link>,
}

pub(crate) fn contract(links: &[Link], names: &Names) -> Contraction {
    let mut graph =
        Graph { between: BTreeMap::new(), reversed: BTreeSet::new(), reductions: Vec::new(), names };
    graph.add(links.to_vec());
    // The vertices that stay should have few variables.
    let order: Vec<usize> = vertices(links)
        .into_iter()
        .sorted_by_cached_key(|(_, live)| Reverse(live.iter().count()))
        .map(|entry| entry.0)
        .collect();
    let mut bypassed = Vec::new();
    for allowance in [0, FEW_LINKS] {
        loop {
            let before = bypassed.len();
            bypassed.extend(order.iter().filter_map(|&vertex| graph.bypass(vertex, allowance)));
            if bypassed.len() == before {
                break;
            }
        }
    }
    Contraction {
        links: graph.between.into_values().flatten().collect(),
        bypassed,
        reductions: graph.reductions,
    }
}

struct Graph<'a> {
    between: BTreeMap<(usize, usize), Vec<Link>>,
    reversed: BTreeSet<(usize, usize)>,
    reductions: Vec<Reduction>,
    names: &'a Names,
}

impl Graph<'_> {
    fn bypass(&mut self, vertex: usize, allowance: usize) -> Option<Bypassed> {
        let around = (vertex, 0)..(vertex + 1, 0);
        let entering: Vec<(usize, usize)> =
            self.reversed.range(around.clone()).map(|&(to, from)| (from, to)).collect();
        let leaving: Vec<(usize, usize)> = self.between.range(around).map(|entry| *entry.0).collect();
        let [ins, outs] =
            [&entering, &leaving].map(|ends| ends.iter().map(|ends| self.between[ends].len()).sum::<usize>());
        if ins + outs == 0
            || self.between.contains_key(&(vertex, vertex))
            || ins * outs > allowance.max(ins + outs)
        {
            return None;
        }
        let [entering, leaving] =
            [entering, leaving].map(|ends| ends.into_iter().flat_map(|ends| self.remove(ends)).collect_vec());
        let through = iproduct!(&entering, &leaving)
            .filter_map(|(a, b)| Some(self.names.link(a.from, b.to, a.step.then(&b.step)?)));
        let added: Vec<Link> = through.collect();
        self.reductions.push(Reduction::Bypass { vertex, added: added.clone() });
        self.add(added);
        Some(Bypassed { entering, leaving })
    }

    fn remove(&mut self, (from, to): (usize, usize)) -> Vec<Link> {
        self.reversed.remove(&(to, from));
        self.between.remove(&(from, to)).unwrap_or_default()
    }

    fn add(&mut self, links: Vec<Link>) {
        let touched: BTreeSet<(usize, usize)> = links.iter().map(|link| (link.from, link.to)).collect();
        for link in links {
            self.reversed.insert((link.to, link.from));
            self.between.entry((link.from, link.to)).or_default().push(link);
        }
        for ends in touched {
            let parallel = self.between.remove(&ends).unwrap_or_default();
            let merged = self.merge(parallel);
            self.between.insert(ends, merged);
        }
    }

    /// Joins the guards of parallel links that have the same effect, as after `if (c) {} else {}`.
    fn merge(&mut self, parallel: Vec<Link>) -> Vec<Link> {
        if parallel.len() == 1 {
            return parallel;
        }
        let (mut groups, mut group_of) = (Vec::<Vec<Link>>::new(), FxHashMap::default());
        for link in &parallel {
            let Step { transition, acceptance, .. } = &*link.step;
            let effect = (acceptance, transition.update(), (!transition.is_exact()).then_some(link.id));
            let index = *group_of.entry(effect).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push(link.clone());
        }
        let mut merged = Vec::new();
        for alike in groups {
            let model = alike[0].clone();
            let (step, transition) = (&model.step, &model.step.transition);
            let guards: Set = alike.iter().map(|link| link.step.transition.guard().clone()).collect();
            if guards.cubes().len() == alike.len() {
                merged.extend(alike);
                continue;
            }
            let joined = guards.into_iter().map(|guard| {
                let parts = alike
                    .iter()
                    .map(|link| link.step.clone())
                    .filter(|part| part.transition.guard().meets(&guard))
                    .collect();
                self.names.link(
                    model.from,
                    model.to,
                    step.derive(transition.with_guard(guard), Origin::Within(parts)),
                )
            });
            let added: Vec<Link> = joined.collect();
            self.reductions.push(Reduction::Replace {
                removed: alike.iter().map(|link| link.id).collect(),
                added: added.clone(),
            });
            merged.extend(added);
        }
        merged
    }
}
