//! The game of one formula on the abstraction, solved in three values (Shoham and Grumberg, 2003): a
//! player wins for certain by must edges alone, against one who may take every edge.

use std::rc::Rc;

use absint_budget as budget;
use absint_finite::{Arena, Checker, Moves, Structure};
use absint_kripke::{Modality, Relation, State, Truth, set_where};
use absint_logic::{Closure, Formula, Id, Player, Quantifier, World};
use itertools::Itertools;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::partition::{CellId, modality_of};
use crate::rules::{Aim, Rules};

/// The positions whose value was unknown when the round began, and those that they lead to.
#[derive(Default)]
pub(crate) struct Product {
    pub positions: Vec<Position>,
    pub index: FxHashMap<(CellId, Aim), usize>,
}

pub(crate) struct Position {
    pub cell: CellId,
    pub aim: Aim,
    pub rules: Rc<Rules>,
    pub value: Truth,
    /// The request and the grant of each fairness pair.
    pub fairness: Vec<[Truth; 2]>,
    pub arcs: Vec<Arc>,
}

/// A choice whose guard is not false.
pub(crate) struct Arc {
    pub choice: usize,
    pub guard: Truth,
    pub targets: Vec<(usize, Modality)>,
}

impl Position {
    /// Its moves that are at least as sure as `modality`, each with its arc. One without a target wins.
    fn moves(&self, modality: Modality) -> impl Iterator<Item = (&Arc, Option<usize>)> {
        let is_sure_enough = move |sure: Modality| modality == Modality::May || sure == Modality::Must;
        let arcs = self.arcs.iter().filter(move |arc| modality_of(arc.guard).is_some_and(is_sure_enough));
        arcs.flat_map(move |arc| {
            let exit = self.rules.choices[arc.choice].onward.is_none().then_some(None);
            let targets = arc.targets.iter().filter(move |target| is_sure_enough(target.1));
            targets.map(|target| Some(target.0)).chain(exit).map(move |target| (arc, target))
        })
    }
}

impl Product {
    /// The values of the positions in the game of `E path`: whether the prover has a fair play that
    /// fulfils every until, or one that wins outright.
    pub fn fair_paths(&self, pairs: usize) -> Vec<Truth> {
        // An until is fulfilled by a choice, so the nodes are the positions, a node for a play that is
        // won, and then each choice of each position.
        let won = self.positions.len();
        let choices = self.positions.iter().flat_map(|position| &position.rules.choices).collect_vec();
        let size = won + 1 + choices.len();
        let [must, may] = [Modality::Must, Modality::May].map(|modality| {
            let (mut edges, mut first_choice) = (vec![(won, won)], won + 1);
            for (index, position) in self.positions.iter().enumerate() {
                budget::spend(2 + 2 * position.arcs.len());
                edges.extend((position.value == Truth::True).then_some((index, won)));
                for (arc, target) in position.moves(modality) {
                    edges.extend([
                        (index, first_choice + arc.choice),
                        (first_choice + arc.choice, target.unwrap_or(won)),
                    ]);
                }
                first_choice += position.rules.choices.len();
            }
            Relation::new(size, edges.iter().map(|&(from, to)| (from as State, to as State)))
        });
        let untils = choices.iter().flat_map(|choice| &choice.postponed).unique().collect_vec();
        let mut closure = Closure::default();
        let atoms = (0..2 * pairs + untils.len())
            .map(|index| closure.add(&Formula::proposition(index)))
            .collect_vec();
        let (streett, buchi) = atoms.split_at(2 * pairs);
        let fairness =
            streett.iter().copied().tuples().chain(buchi.iter().map(|&met| (Id::TRUE, met))).collect_vec();
        let value = |atom: usize, node: usize| match (atom.checked_sub(2 * pairs), node.checked_sub(won + 1))
        {
            (None, _) => self
                .positions
                .get(node)
                .and_then(|position| position.fairness.get(atom / 2))
                .map_or(Truth::False, |pair| pair[atom % 2]),
            (Some(until), Some(choice)) => (!choices[choice].postponed.contains(untils[until])).into(),
            (Some(_), None) => (node == won).into(),
        };
        let label = |id: Id, modality| {
            let (atom, least) = (
                atoms.iter().position(|&atom| atom == id)?,
                if modality == Modality::Must { Truth::True } else { Truth::Unknown },
            );
            Some(set_where(size, |node| value(atom, node as usize) >= least))
        };
        let has_path = closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
        let structure = Structure {
            edges: [&must, &may],
            initial: &[],
            label: &label,
            is_complete: false,
            closure: &closure,
            root: has_path,
            fairness: &fairness,
            has_path,
            always_has_path: false,
        };
        let values = Checker::new(structure).everywhere(has_path);
        (0..won as State).map(|position| values.at(position)).collect()
    }

    /// The values of the positions in the parity game of a fixpoint.
    pub fn parity_plays(&self) -> Vec<Truth> {
        let [proved, refuted] = Player::BOTH.map(|player| {
            let in_arena = |position: &Position| {
                budget::spend(2 + 2 * position.arcs.len());
                let owner = position.rules.owner;
                let modality = if owner == player { Modality::Must } else { Modality::May };
                let targets: Option<Vec<usize>> =
                    position.moves(modality).map(|entry| entry.1).unique().collect();
                let winner = match position.value {
                    Truth::True => Some(Player::Prover),
                    Truth::False => Some(Player::Refuter),
                    Truth::Unknown => targets.is_none().then_some(owner),
                };
                absint_finite::Position {
                    priority: position.rules.priority,
                    settled: winner.map(|winner| (set_where(1, |_| true), winner)),
                    ..absint_finite::Position::new(owner, 1, Moves::Stay(targets.unwrap_or_default()))
                }
            };
            let solution = Arena::new(self.positions.iter().map(in_arena).collect()).solve(false);
            set_where(self.positions.len(), |position| solution.winner(position as usize, 0) == player)
        });
        let value = |position| {
            if proved[position] || refuted[position] { proved[position].into() } else { Truth::Unknown }
        };
        (0..self.positions.len()).map(value).collect()
    }

    /// The strongly connected sets of unknown positions that have a cycle, last first.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let is_open = |position: usize| self.positions[position].value == Truth::Unknown;
        let edges = (0..self.positions.len()).filter(|&from| is_open(from)).flat_map(|from| {
            let targets = self.positions[from].arcs.iter().flat_map(|arc| &arc.targets);
            targets.filter(|target| is_open(target.0)).map(move |target| (from as u32, target.0 as u32))
        });
        let graph = DiGraph::<(), ()>::from_edges(edges);
        budget::spend(graph.edge_count() / 4);
        petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]))
            .map(|nodes| nodes.into_iter().map(|node| node.index()).sorted().collect())
            .collect()
    }
}
