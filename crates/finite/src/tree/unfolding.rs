//! The tree that a winning prover builds, folded into a graph.

use std::hash::Hash;

use absint_budget as budget;
use absint_kripke::{Modality, Model, ModelBuilder, Relation, State, Truth};
use absint_logic::{Atom, Node, Numbering, Obligations};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FREE, Key, START, TreeGame, Trees};
use crate::partition::coarsest;

/// Copies of a model's states. The roots come first.
#[derive(Default)]
pub(crate) struct Unfolding {
    pub nodes: Vec<Replica>,
    pub roots: usize,
}

pub(crate) struct Replica {
    pub state: State,
    /// What has to be true here. It is missing where nothing is left to show.
    pub literals: Option<Obligations>,
    /// Empty in a pruning where nothing is left to show.
    pub children: Vec<usize>,
}

impl TreeGame<'_> {
    /// A tree from each of `roots` that satisfies the formula if any does. `None` if it has more
    /// than `most` nodes.
    pub fn unfolding(&mut self, roots: &[State], most: usize) -> Option<Unfolding> {
        let mut numbering: Numbering<(usize, State)> = Numbering::default();
        for &root in roots {
            numbering.number((if self.is_won_at(root) { START } else { FREE }, root));
        }
        let mut nodes = Vec::new();
        while let Some(&(position, state)) = numbering.values.get(nodes.len()) {
            budget::spend(8);
            let choice = (position != FREE).then(|| self.solution.winning_move(position, state).0);
            let literals = choice.and_then(|choice| match self.keys[choice] {
                Key::Chose((own, index), _) => Some(self.automaton.choices(own)[index].literals.clone()),
                _ => None,
            });
            let children = self.children(choice, state).into_iter().map(|child| numbering.number(child));
            nodes.push(Replica { state, literals, children: children.sorted().dedup().collect() });
            if numbering.values.len() > most {
                return None;
            }
        }
        Some(Unfolding { nodes, roots: roots.len() })
    }

    /// An unfolding as a model. `value` is that of a proposition at a copy of a state, given what the
    /// prover chose for it, if anything. The copies of a state `s` are `s`, `s@2`, `s@3` and so on.
    pub(crate) fn as_model<'a>(
        &self,
        unfolding: Unfolding,
        propositions: &[String],
        index_of: impl Fn(&Atom) -> Option<usize>,
        value: impl Fn(State, usize, Option<bool>) -> Truth,
        name: impl Fn(State) -> &'a str,
    ) -> Model {
        let labels = |state: State, literals: &Option<Obligations>| {
            let mut chosen = vec![None; propositions.len()];
            for &literal in literals.iter().flatten() {
                if let Node::Atom(atom) = &self.closure[literal.primal()]
                    && let Some(index) = index_of(atom)
                {
                    chosen[index] = Some(literal.is_primal());
                }
            }
            chosen.into_iter().enumerate().map(|(index, chosen)| value(state, index, chosen)).collect_vec()
        };
        let unfolding = unfolding.merged(|node| (node.state, labels(node.state, &node.literals)));
        let mut builder = ModelBuilder::default();
        propositions.iter().for_each(|name| _ = builder.add_proposition(name));
        let mut taken = FxHashSet::default();
        for (node, copy) in unfolding.nodes.iter().zip(unfolding.copy_numbers(|_| true)) {
            let mut name = name(node.state).to_owned();
            name.extend((copy > 0).then(|| format!("@{}", copy + 1)));
            while !taken.insert(name.clone()) {
                name.push('\'');
            }
            let state = builder.add_state(&name);
            for (index, value) in labels(node.state, &node.literals).into_iter().enumerate() {
                builder.label(state, index, value);
            }
            node.children.iter().for_each(|&child| builder.add_edge(state, child as State, Modality::Must));
        }
        (0..unfolding.roots).for_each(|root| builder.mark_initial(root as State));
        builder.finish()
    }

    /// The successors that the prover keeps after a choice, each with its position.
    fn children(&self, choice: Option<usize>, state: State) -> Vec<(usize, State)> {
        let (model, is_pruning) = (self.board.model, self.board.trees == Trees::Prunings);
        if is_pruning && choice.is_none() {
            return Vec::new();
        }
        let (mut children, mut bystander) = (Vec::new(), FREE);
        for &obligation in choice.map_or(&[][..], |choice| self.solution.targets(choice)) {
            match self.keys[obligation] {
                Key::All(child) => bystander = child,
                Key::First(deal) => return self.dealt(deal, state),
                _ => children.push(self.solution.winning_move(obligation, state)),
            }
        }
        if is_pruning && model.environment()[state as usize] && !children.is_empty() {
            return children;
        }
        // A carrier does what a bystander would, so it can stand for its must edge.
        let carriers = children.iter().map(|child| child.1).collect_vec();
        let others = model.edges(Modality::Must).of(state).iter().filter(|next| !carriers.contains(next));
        children.extend(others.map(|&next| (bystander, next)));
        if children.is_empty() {
            children.push((FREE, model.edges(Modality::May).of(state)[0]));
        }
        children
    }

    /// Follows the prover as it deals out obligations along the edges of `state`.
    fn dealt(&self, mut deal: usize, state: State) -> Vec<(usize, State)> {
        let edges = self.board.model.edges(Modality::May);
        let mut children = Vec::new();
        for (&next, edge) in edges.of(state).iter().zip(edges.first_pair(state)..) {
            for &step in self.solution.targets(self.solution.winning_move(deal, edge).0) {
                match self.keys[step] {
                    Key::Down(child) => children.push((child, next)),
                    _ => deal = self.solution.targets(step)[0],
                }
            }
        }
        children
    }
}

impl Unfolding {
    /// Merges the nodes that are bisimilar, where those with the same `label` look alike. No two
    /// roots may have the same label.
    pub fn merged<L: Clone + Eq + Hash>(self, label: impl Fn(&Replica) -> L) -> Unfolding {
        let children = |node: usize, classes: &[usize]| {
            self.nodes[node].children.iter().map(|&child| classes[child]).sorted().dedup().collect_vec()
        };
        let edges = self
            .nodes
            .iter()
            .zip(0..)
            .flat_map(|(node, from)| node.children.iter().map(move |&to| (from, to as u32)));
        let classes =
            coarsest(self.nodes.iter().map(label), &Relation::new(self.nodes.len(), edges), children);
        let firsts = (0..self.nodes.len()).unique_by(|&node| classes[node]);
        let replica = |node: usize| Replica {
            state: self.nodes[node].state,
            literals: self.nodes[node].literals.clone(),
            children: children(node, &classes),
        };
        Unfolding { nodes: firsts.map(replica).collect(), roots: self.roots }
    }

    /// For each node, how many earlier ones that are `counted` copy the same state.
    pub fn copy_numbers(&self, counted: impl Fn(&Replica) -> bool) -> Vec<usize> {
        let mut counts = FxHashMap::default();
        let number = |node: &Replica| {
            let count = counts.entry(node.state).or_insert(0);
            std::mem::replace(count, *count + usize::from(counted(node)))
        };
        self.nodes.iter().map(number).collect()
    }
}
