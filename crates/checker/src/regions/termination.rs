//! Showing that no run among some stores is infinite and fair.
//!
//! If there were one, some tail of it would be an infinite fair path of the graph, each link
//! standing for a stretch of the run. Each reduction keeps that so, and at the end there is none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Arguments;
use std::rc::Rc;

use absint_arith::Linear;
use absint_budget as budget;
use absint_certificate::{self as written, Marks, Part, Reduction, Text};
use itertools::Itertools;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::product::{Product, is_as_fair, together};
use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any, non_negative, value};
use crate::error::{Error, ensure};
use crate::semantics::Effect;

struct Link<'a> {
    id: usize,
    nodes: [usize; 2],
    vertices: [usize; 2],
    effect: Effect,
    marks: &'a Marks,
}

type Links<'a> = Vec<Rc<Link<'a>>>;

pub(crate) struct Graph<'a, 'b> {
    product: &'b Product<'a, 'b>,
    /// For each node, the stores among which runs stay.
    among: &'b [Condition],
    /// By their vertices, and the same pairs reversed.
    links: BTreeMap<[usize; 2], Links<'a>>,
    reversed: BTreeSet<[usize; 2]>,
    ends: FxHashMap<usize, [usize; 2]>,
    /// The ends of the links that came or went since the last pruning.
    changed: Vec<usize>,
}

impl<'a, 'b> Graph<'a, 'b> {
    pub fn new(
        product: &'b Product<'a, 'b>,
        among: &'b [Condition],
        links: &'a [written::Link],
    ) -> Result<Self, Error> {
        let mut graph = Graph {
            product,
            among,
            links: BTreeMap::new(),
            reversed: BTreeSet::new(),
            ends: FxHashMap::default(),
            changed: Vec::new(),
        };
        graph.add(links).map(|()| graph)
    }

    /// Where a link with these ends, and marks that are `allowed`, can lead to `store`.
    pub fn covers(
        &self,
        vertices: [usize; 2],
        nodes: [usize; 2],
        store: &Store,
        allowed: impl Fn(&Marks) -> Condition,
    ) -> Condition {
        let links = self.links.get(&vertices).into_iter().flatten().filter(|link| link.nodes == nodes);
        any(links
            .map(|link| all([allowed(link.marks), self.product.can_give(&link.effect, nodes[1], store)])))
    }

    pub fn check(mut self, reductions: &'a [Reduction]) -> Result<(), Error> {
        for reduction in reductions {
            match reduction {
                Reduction::Prune => self.prune(),
                Reduction::Replace { removed, added } => {
                    let removed = self.remove(removed);
                    self.add(added)?;
                    for link in removed {
                        let name = format_args!("link {} is covered by those that replace it", link.id);
                        self.require(name, &[&link], &Truth(true), |after| {
                            self.covering(link.vertices, &link, after)
                        })?;
                    }
                }
                Reduction::Bypass { vertex, added } => self.bypass(*vertex, added)?,
                Reduction::Rank { functions, modulus, removed } => {
                    self.rank(functions, modulus.as_deref(), removed)?
                }
                Reduction::Split { parts, added } => self.split(parts, added)?,
                Reduction::Anticipate { vertices, added } => self.anticipate(vertices, added)?,
            }
        }
        self.prune();
        self.links.values().flatten().try_for_each(|link| {
            let from = &self.product.nodes[link.nodes[0]].name;
            let name =
                format_args!("link {} from {from}, which is left on a fair cycle, cannot be taken", link.id);
            self.require(name, &[link], &Truth(true), |_| Truth(false))
        })
    }

    fn add(&mut self, links: &'a [written::Link]) -> Result<(), Error> {
        for &written::Link { id, nodes, vertices, ref relation, ref marks } in links {
            let effect = match relation {
                Some(relation) => self.product.relation(nodes, relation)?,
                None => {
                    let (_, to) = (self.product.node(nodes[0])?, self.product.node(nodes[1])?);
                    let after: Store =
                        to.live.iter().map(|var| (var, self.product.fresh().var().into())).collect();
                    Effect::exact(after.values().flat_map(Linear::vars).collect(), Truth(true), after)
                }
            };
            let vertices @ [from, to] = vertices.unwrap_or(nodes);
            self.links.entry(vertices).or_default().push(Link { id, nodes, vertices, effect, marks }.into());
            self.reversed.insert([to, from]);
            self.ends.insert(id, vertices);
            self.changed.extend(vertices);
        }
        Ok(())
    }

    /// Takes out the links with these numbers. Some may have been pruned already.
    fn remove(&mut self, ids: &[usize]) -> Links<'a> {
        let mut removed = Vec::new();
        for id in ids {
            if let Some(parallel) = self.ends.get(id).and_then(|ends| self.links.get_mut(ends)) {
                removed.extend(parallel.extract_if(.., |link| link.id == *id));
            }
        }
        self.changed.extend(removed.iter().flat_map(|link| link.vertices));
        removed
    }

    /// The links that enter or leave any of `vertices`.
    fn touching(&self, vertices: impl Iterator<Item = usize>) -> Links<'a> {
        let mut pairs = BTreeSet::new();
        for vertex in vertices {
            let around = [vertex, 0]..=[vertex, usize::MAX];
            pairs.extend(self.links.range(around.clone()).map(|entry| *entry.0));
            pairs.extend(self.reversed.range(around).map(|&[to, from]| [from, to]));
        }
        pairs.iter().filter_map(|ends| self.links.get(ends)).flatten().cloned().collect()
    }

    /// The links of `vertices`, which no link joins to any other vertex.
    fn component<T>(&self, vertices: &FxHashMap<usize, T>) -> Result<Links<'a>, Error> {
        let links = self.touching(vertices.keys().copied());
        for link in &links {
            ensure(link.vertices.iter().all(|vertex| vertices.contains_key(vertex)), || {
                format!("both ends of link {} are in the component that is reduced", link.id)
            })?;
        }
        Ok(links)
    }

    fn clear(&mut self, links: &Links) {
        for link in links {
            self.links.remove(&link.vertices);
            self.changed.extend(link.vertices);
        }
    }

    fn covering(&self, vertices: [usize; 2], link: &Link, after: &Store) -> Condition {
        self.covers(vertices, link.nodes, after, |marks| Truth(is_as_fair(marks, link.marks)))
    }

    /// Requires `conclusion`, of the store after each link, wherever `path` can be taken from `start`.
    fn require(
        &self,
        name: Arguments,
        path: &[&Link],
        start: &Condition,
        conclusion: impl FnOnce(&Store) -> Condition,
    ) -> Result<(), Error> {
        let (mut premises, mut store) =
            (vec![start.clone(), self.among[path[0].nodes[0]].clone()], Store::default());
        for link in path {
            let Effect { guard, after, .. } = link.effect.on(&store, self.product.fresh());
            premises.extend([guard, self.among[link.nodes[1]].at(&after)]);
            store = after;
        }
        self.product.checker.judge.require(name, &[&all(premises)], &conclusion(&store))
    }

    fn bypass(&mut self, vertex: usize, added: &'a [written::Link]) -> Result<(), Error> {
        let links = self.touching([vertex].into_iter());
        ensure(links.iter().all(|link| link.vertices != [vertex; 2]), || {
            format!("vertex {vertex} has no loop")
        })?;
        self.clear(&links);
        self.add(added)?;
        for (a, b) in consecutive(&links).filter(|(a, _)| a.vertices[1] == vertex) {
            let (vertices, nodes) = ([a.vertices[0], b.vertices[1]], [a.nodes[0], b.nodes[1]]);
            let both = together(a.marks, b.marks);
            let covered =
                |after: &Store| self.covers(vertices, nodes, after, |marks| Truth(is_as_fair(marks, &both)));
            self.require(
                format_args!("links {} and {} are covered together", a.id, b.id),
                &[a, b],
                &Truth(true),
                covered,
            )?;
        }
        Ok(())
    }

    fn rank(
        &mut self,
        functions: &'a [(usize, Text)],
        modulus: Option<&'a str>,
        removed: &[usize],
    ) -> Result<(), Error> {
        let functions: FxHashMap<usize, &str> =
            functions.iter().map(|(vertex, text)| (*vertex, &text[..])).collect();
        let modulus = modulus.map(|text| self.product.checker.reader.modulus(text)).transpose()?;
        // The rank that a function's value gives, and the condition that defines it.
        let rank_of = |value: Linear| {
            let Some(modulus) = &modulus else { return (value, Truth(true)) };
            let rank = &value - &Linear::from(self.product.fresh().var()).times(modulus);
            (rank.clone(), all([non_negative((-&rank).plus(modulus - 1)), non_negative(rank)]))
        };
        let removed: BTreeSet<usize> = removed.iter().copied().collect();
        for link in self.component(&functions)? {
            let [before, after] =
                [0, 1].map(|end| self.product.linear(link.nodes[end], functions[&link.vertices[end]]));
            let (before, after, is_ranked) = (before?, after?, removed.contains(&link.id));
            let falls = |store: &Store| {
                let ((before, first), (after, second)) = (rank_of(before), rank_of(value(&after, store)));
                let decrease = &before - &after;
                let falls = if is_ranked {
                    all([decrease.plus(-1), before].map(non_negative))
                } else {
                    non_negative(decrease)
                };
                any([first.not(), second.not(), falls])
            };
            let claim = if is_ranked {
                "decreases the ranking function from zero or more"
            } else {
                "does not increase the ranking function"
            };
            self.require(format_args!("link {} {claim}", link.id), &[&link], &Truth(true), falls)?;
            if is_ranked {
                self.links.entry(link.vertices).or_default().retain(|present| !Rc::ptr_eq(present, &link));
                self.changed.extend(link.vertices);
            }
        }
        Ok(())
    }

    fn split(&mut self, parts: &'a [Part], added: &'a [written::Link]) -> Result<(), Error> {
        let parts: FxHashMap<usize, Vec<&Part>> =
            parts.iter().into_group_map_by(|part| part.of).into_iter().collect();
        let links = self.component(&parts)?;
        self.clear(&links);
        self.add(added)?;
        for link in &links {
            let [sources, targets] = [0, 1].map(|end| {
                let read =
                    |part: &&'a Part| Ok((part.vertex, self.product.set(link.nodes[end], &part.stores)?));
                parts[&link.vertices[end]].iter().map(read).collect::<Result<Vec<_>, Error>>()
            });
            let (sources, targets) = (sources?, targets?);
            let arrives = |after: &Store| any(targets.iter().map(|(_, stores)| stores.at(after)));
            self.require(
                format_args!("link {} leads into some part", link.id),
                &[link],
                &Truth(true),
                arrives,
            )?;
            for (from, start) in &sources {
                let covered = |after: &Store| {
                    any(targets.iter().map(|(to, stores)| {
                        all([stores.at(after), self.covering([*from, *to], link, after)])
                    }))
                };
                self.require(
                    format_args!("link {} is covered from part {from}", link.id),
                    &[link],
                    start,
                    covered,
                )?;
            }
        }
        Ok(())
    }

    fn anticipate(&mut self, vertices: &[(usize, usize)], added: &'a [written::Link]) -> Result<(), Error> {
        let new: FxHashMap<usize, usize> = vertices.iter().copied().collect();
        let old =
            new.keys().filter_map(|id| self.ends.get(id)).flatten().map(|&vertex| (vertex, ())).collect();
        let links = self.component(&old)?;
        ensure(links.iter().all(|link| new.contains_key(&link.id)), || {
            "each link is given a vertex".to_owned()
        })?;
        self.clear(&links);
        self.add(added)?;
        for (a, b) in consecutive(&links) {
            let goes_on = b.effect.can_reach(&self.among[b.nodes[1]]);
            let covered = |after: &Store| {
                any([goes_on.not().at(after), self.covering([new[&a.id], new[&b.id]], a, after)])
            };
            self.require(
                format_args!("link {} is covered where link {} follows", a.id, b.id),
                &[a],
                &Truth(true),
                covered,
            )?;
        }
        Ok(())
    }

    /// Keeps only the links that a fair path can take infinitely often. What no change leads to
    /// is left as it was pruned before.
    fn prune(&mut self) {
        let mut affected = Links::new();
        while let Some(vertex) = self.changed.pop() {
            while let Some((&ends, _)) = self.links.range([vertex, 0]..=[vertex, usize::MAX]).next() {
                self.changed.push(ends[1]);
                affected.extend(self.links.remove(&ends).into_iter().flatten());
            }
        }
        let mut pending = vec![affected];
        while let Some(links) = pending.pop() {
            for mut cycle in cycles(links) {
                let marks =
                    cycle.iter().fold(cycle[0].marks.clone(), |marks, link| together(&marks, link.marks));
                if marks.postponed.is_empty() && marks.requests.is_empty() {
                    cycle
                        .into_iter()
                        .for_each(|link| self.links.entry(link.vertices).or_default().push(link));
                } else if marks.postponed.is_empty() {
                    cycle.retain(|link| link.marks.requests.is_disjoint(&marks.requests));
                    pending.push(cycle);
                }
            }
        }
    }
}

/// The pairs of links of which the second can follow the first.
fn consecutive<'a, 'b>(links: &'b Links<'a>) -> impl Iterator<Item = (&'b Link<'a>, &'b Link<'a>)> {
    let starting =
        links.iter().map(|link| &**link).into_group_map_by(|link| (link.vertices[0], link.nodes[0]));
    links.iter().flat_map(move |link| {
        let next = starting.get(&(link.vertices[1], link.nodes[1])).cloned().unwrap_or_default();
        next.into_iter().map(|next| (&**link, next))
    })
}

/// The links within each strongly connected component that has any.
fn cycles(links: Links) -> Vec<Links> {
    budget::spend(links.len());
    let (mut graph, mut index) = (DiGraph::<(), ()>::new(), FxHashMap::default());
    for link in &links {
        let [from, to] =
            link.vertices.map(|vertex| *index.entry(vertex).or_insert_with(|| graph.add_node(())));
        graph.add_edge(from, to, ());
    }
    let (components, mut component_of) = (petgraph::algo::kosaraju_scc(&graph), vec![0; graph.node_count()]);
    for (number, members) in components.iter().enumerate() {
        members.iter().for_each(|member| component_of[member.index()] = number);
    }
    let mut cycles = vec![Links::new(); components.len()];
    for link in links {
        let [from, to] = link.vertices.map(|vertex| component_of[index[&vertex].index()]);
        if from == to {
            cycles[from].push(link);
        }
    }
    cycles.retain(|cycle| !cycle.is_empty());
    cycles
}
