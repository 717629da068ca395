//! `E path`: the product of the graph with the automaton of the path formula, searched in linear time.
//!
//! The product is not written out. Each arc of the automaton has the set of nodes at which it can
//! be taken. Fair accepting cycles are found by components (Emerson and Lei, 1987), and the nodes
//! that lead to them, or to a state with nothing left to show, by going backward.

use std::collections::BTreeMap;
use std::rc::Rc;

use absint_budget as budget;
use absint_kripke::{Modality, Relation};
use absint_logic::{Clause, Id, Numbering, Obligations, Tableau};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::Checker;
use crate::components::{Search, components_of};
use crate::limits::{MAX_NODES, require_at_most};

/// A state of the automaton and a node of the graph.
pub(super) type Pair = (usize, u32);

pub(super) struct Arc {
    pub clause: Clause,
    pub guard: FixedBitSet,
    /// Missing if any path will do from here on. There always is one.
    pub to: Option<usize>,
}

pub(super) struct Product {
    pub states: Numbering<Obligations>,
    /// The arcs that leave each state.
    pub arcs: Vec<Vec<Arc>>,
    /// For each state, the nodes from which it accepts some path.
    pub winning: Vec<FixedBitSet>,
    /// Strongly connected sets of pairs. A run that takes every edge in one for ever is accepted.
    pub fair_sets: Vec<Vec<Pair>>,
    /// Each request and grant that a run has to respect, and where they are made.
    pub pairs: Vec<(Id, Id)>,
    pub fairness: Vec<[Rc<FixedBitSet>; 2]>,
}

impl Checker<'_> {
    pub(super) fn product(&mut self, path: Id, modality: Modality) -> Rc<Product> {
        let modality = if self.structure.is_complete { Modality::Must } else { modality };
        if let Some(known) = self.products.get(&(path, modality)) {
            return known.clone();
        }
        let size = self.graph.size();
        let (recurring, rest) = self.closure.recurring_apart(path);
        let pairs = self
            .structure
            .fairness
            .iter()
            .copied()
            .chain(recurring.into_iter().map(|grant| (Id::TRUE, grant)))
            .collect_vec();
        let fairness = pairs
            .iter()
            .map(|&(request, grant)| [self.bound(request, !modality), self.bound(grant, modality)])
            .collect_vec();
        let mut having = vec![FixedBitSet::with_capacity(size); self.graph.histories.len()];
        (0..size).for_each(|node| having[self.graph.history(node as u32)].insert(node));
        let histories = self.graph.histories.iter().map(|both| both[modality as usize].clone()).collect_vec();
        let mut tableaux = histories.iter().map(|history| Tableau::new(self.closure, history)).collect_vec();
        let (mut states, mut arcs, mut arc_count) = (Numbering::default(), Vec::new(), 0);
        states.number(rest);
        while let Some(obligations) = states.values.get(arcs.len()).cloned() {
            let mut guards: BTreeMap<Clause, FixedBitSet> = BTreeMap::new();
            for ((tableau, history), having) in tableaux.iter_mut().zip(&histories).zip(&having) {
                for clause in self.edges(tableau, history, &obligations) {
                    budget::spend(1 + size / 256);
                    guards.entry(clause).or_default().union_with(having);
                }
            }
            arc_count += guards.len();
            require_at_most(states.values.len().max(arc_count / 32) * size.max(1024), MAX_NODES);
            let arc = |(clause, having): (Clause, FixedBitSet)| {
                let guard = &having & &self.all_of(clause.now.iter().copied(), modality);
                let is_last = clause.next.is_empty() && fairness.is_empty() && self.structure.always_has_path;
                (!guard.is_clear()).then(|| Arc {
                    to: (!is_last).then(|| states.number(clause.next.clone())),
                    clause,
                    guard,
                })
            };
            arcs.push(guards.into_iter().filter_map(arc).collect());
        }
        let winning = vec![FixedBitSet::with_capacity(size); arcs.len()];
        let mut product = Product { states, arcs, winning, fair_sets: Vec::new(), pairs, fairness };
        product.solve(self.graph.edges(modality));
        self.products.entry((path, modality)).or_insert(product.into()).clone()
    }
}

impl Product {
    /// The nodes from which some path satisfies the formula.
    pub fn accepting(&self) -> &FixedBitSet {
        &self.winning[0]
    }

    /// The edges that leave a pair.
    pub fn steps<'a>(
        &'a self,
        edges: &'a Relation,
        (state, node): Pair,
    ) -> impl Iterator<Item = (&'a Arc, Pair)> {
        let arcs = self.arcs[state].iter().filter(move |arc| arc.guard[node as usize]);
        arcs.filter_map(|arc| Some((arc, arc.to?)))
            .flat_map(move |(arc, to)| edges.of(node).iter().map(move |&next| (arc, (to, next))))
    }

    fn solve(&mut self, edges: &Relation) {
        let targets = |state: usize| self.arcs[state].iter().filter_map(|arc| arc.to);
        for members in components_of(self.arcs.len(), targets) {
            let found = self.fair_sets_among(&members, edges);
            self.fair_sets.extend(found);
        }
        let mut entering = vec![Vec::new(); self.arcs.len()];
        for (from, arcs) in self.arcs.iter().enumerate() {
            for arc in arcs {
                match arc.to {
                    Some(to) => entering[to].push((from, &arc.guard)),
                    None => self.winning[from].union_with(&arc.guard),
                }
            }
        }
        self.fair_sets.iter().flatten().for_each(|&(state, node)| self.winning[state].insert(node as usize));
        let won = self.winning.iter().enumerate();
        let mut layer =
            won.flat_map(|(state, nodes)| nodes.ones().map(move |node| (state, node as u32))).collect_vec();
        let inverse = edges.inverse();
        while !layer.is_empty() {
            for (state, node) in std::mem::take(&mut layer) {
                budget::spend(1);
                for &(from, guard) in &entering[state] {
                    let is_new = |&&earlier: &&u32| {
                        guard[earlier as usize] && !self.winning[from].put(earlier as usize)
                    };
                    layer.extend(inverse.of(node).iter().filter(is_new).map(|&earlier| (from, earlier)));
                }
            }
        }
    }

    /// The fair sets whose states are `members`, a component of the automaton.
    fn fair_sets_among(&self, members: &[usize], edges: &Relation) -> Vec<Vec<Pair>> {
        let size = edges.size();
        let mut offsets = vec![None; self.arcs.len()];
        members.iter().enumerate().for_each(|(index, &state)| offsets[state] = Some((index * size) as u32));
        let stays = |arc: &&Arc| arc.to.is_some_and(|to| offsets[to].is_some());
        if !can_accept(members.iter().flat_map(|&state| &self.arcs[state]).filter(stays)) {
            return Vec::new();
        }
        let pair = |number: u32| (members[number as usize / size], number % size as u32);
        let steps = |number: u32| {
            self.steps(edges, pair(number)).filter_map(|(arc, (to, next))| Some((arc, offsets[to]? + next)))
        };
        let can_stay = |&number: &u32| {
            let (state, node) = pair(number);
            self.arcs[state].iter().filter(stays).any(|arc| arc.guard[node as usize])
        };
        let mut pending = vec![(0..(members.len() * size) as u32).filter(can_stay).collect_vec()];
        let (mut search, mut found) = (Search::new(members.len() * size), Vec::new());
        let mut inside = FixedBitSet::with_capacity(members.len() * size);
        while let Some(part) = pending.pop() {
            inside.extend(part.iter().map(|&number| number as usize));
            let components = search.components(part.iter().copied(), |number, list| {
                steps(number).filter(|step| inside[step.1 as usize]).for_each(|step| list.push(step.1));
            });
            part.iter().for_each(|&number| inside.remove(number as usize));
            for component in components.iter() {
                inside.extend(component.iter().map(|&number| number as usize));
                let inner =
                    component.iter().flat_map(|&number| steps(number)).filter(|step| inside[step.1 as usize]);
                if can_accept(inner.map(|step| step.0)) {
                    let meets =
                        |set: &FixedBitSet| component.iter().any(|&number| set[pair(number).1 as usize]);
                    match self.fairness.iter().find(|[request, grant]| meets(request) && !meets(grant)) {
                        None => found.push(component.iter().copied().map(pair).collect()),
                        Some([request, _]) => pending.push(
                            component
                                .iter()
                                .copied()
                                .filter(|&number| !request[pair(number).1 as usize])
                                .collect(),
                        ),
                    }
                }
                component.iter().for_each(|&number| inside.remove(number as usize));
            }
        }
        found
    }
}

/// Whether there are `arcs`, and no until is postponed by all of them.
fn can_accept<'a>(mut arcs: impl Iterator<Item = &'a Arc>) -> bool {
    let Some(first) = arcs.next() else { return false };
    let mut always = first.clause.postponed.iter().collect_vec();
    always.is_empty()
        || arcs.any(|arc| {
            always.retain(|until| arc.clause.postponed.contains(until));
            always.is_empty()
        })
}
