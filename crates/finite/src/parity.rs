//! Solving parity games: component by component, last first, with what is won attracted at once
//! (Friedmann and Lange, 2009), and by Zielonka's algorithm (1998) inside a component.
//!
//! A component whose priorities all favour one player needs no search, so games without alternation
//! take linear time.

use absint_budget as budget;
use absint_kripke::set_where;
use absint_logic::Player;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::arena::{Arena, Node};
use crate::components::{Search, components_of};

/// A node with more successors than this counts them, instead of looking at them each time.
const FEW_SUCCESSORS: usize = 16;

/// Who wins at each node of an arena, and how.
pub struct Solution<'a> {
    arena: Arena<'a>,
    outcome: Outcome,
}

struct Outcome {
    prover_wins: FixedBitSet,
    /// The winner's move, at the nodes that the winner owns. It is empty if nobody asked for it.
    strategy: Vec<Node>,
}

impl<'a> Arena<'a> {
    pub fn solve(self, with_strategy: bool) -> Solution<'a> {
        let size = self.size();
        let strategy = vec![0; if with_strategy { size } else { 0 }];
        let mut solver = Solver {
            arena: &self,
            outcome: Outcome { prover_wins: FixedBitSet::with_capacity(size), strategy },
        };
        solver.solve();
        Solution { outcome: solver.outcome, arena: self }
    }
}

impl Solution<'_> {
    pub fn winner(&self, position: usize, place: u32) -> Player {
        self.outcome.winner(self.arena.node(position, place))
    }

    /// The places at which the prover wins from `position`.
    pub fn region(&self, position: usize) -> FixedBitSet {
        set_where(self.arena.positions[position].places, |place| {
            self.winner(position, place) == Player::Prover
        })
    }

    /// The positions that a move from `position` can lead to.
    pub fn targets(&self, position: usize) -> &[usize] {
        self.arena.positions[position].targets()
    }

    /// Where the owner moves from a node that it wins, and that is not settled.
    pub fn winning_move(&self, position: usize, place: u32) -> (usize, u32) {
        self.arena.split(self.outcome.strategy[self.arena.node(position, place) as usize])
    }
}

impl Outcome {
    fn winner(&self, node: Node) -> Player {
        if self.prover_wins[node as usize] { Player::Prover } else { Player::Refuter }
    }

    fn choose(&mut self, node: Node, successor: Node) {
        if let Some(chosen) = self.strategy.get_mut(node as usize) {
            *chosen = successor;
        }
    }
}

/// The nodes that are still in play.
struct Subgame {
    inside: FixedBitSet,
    /// Those inside that have a winner, and wait to be taken out.
    claimed: FixedBitSet,
    waiting: Vec<Node>,
    /// How many successors are inside, for nodes with many.
    counts: FxHashMap<Node, usize>,
}

impl Subgame {
    fn empty(size: usize) -> Subgame {
        let none = || FixedBitSet::with_capacity(size);
        Subgame { inside: none(), claimed: none(), waiting: Vec::new(), counts: FxHashMap::default() }
    }

    fn has(&self, node: Node) -> bool {
        self.inside[node as usize]
    }

    fn is_open(&self, node: Node) -> bool {
        self.has(node) && !self.claimed[node as usize]
    }

    fn restore(&mut self, nodes: &[Node]) {
        nodes.iter().for_each(|&node| self.inside.insert(node as usize));
    }

    /// Whether the successor of `node` that was just taken out was its last.
    fn is_cornered(&mut self, arena: &Arena, node: Node) -> bool {
        let Subgame { inside, counts, .. } = self;
        for (index, successor) in arena.successors(node).enumerate() {
            if index == FEW_SUCCESSORS || (index == 0 && counts.contains_key(&node)) {
                let count = || arena.successors(node).filter(|&next| inside[next as usize]).count();
                return *counts.entry(node).and_modify(|count| *count -= 1).or_insert_with(count) == 0;
            }
            if inside[successor as usize] {
                return false;
            }
        }
        true
    }
}

struct Solver<'a> {
    arena: &'a Arena<'a>,
    outcome: Outcome,
}

impl Solver<'_> {
    fn solve(&mut self) {
        let arena = self.arena;
        let positions = &arena.positions;
        let mut game = Subgame::empty(arena.size());
        for nodes in (0..positions.len()).map(|position| arena.nodes_at(position)) {
            game.inside.insert_range(nodes.start as usize..nodes.end as usize);
        }
        for (index, position) in positions.iter().enumerate() {
            budget::spend(position.places);
            for (place, node) in arena.nodes_at(index).enumerate() {
                match position.settled {
                    Some((ref places, winner)) if places[place] => self.claim(&mut game, node, winner),
                    _ if arena.successors(node).next().is_none() => {
                        self.claim(&mut game, node, !position.owner);
                    }
                    _ => {}
                }
            }
        }
        self.attract(&mut game, |_| ());
        let (mut search, mut part) = (Search::new(arena.size()), Subgame::empty(arena.size()));
        for members in components_of(positions.len(), |position| positions[position].targets().to_vec()) {
            let nodes = members.iter().flat_map(|&position| arena.nodes_at(position));
            let nodes = nodes.filter(|&node| game.has(node)).collect_vec();
            let favoured =
                members.iter().filter_map(|&member| positions[member].priority).map(Player::favoured_by);
            if let Ok(winner) = favoured.clone().all_equal_value() {
                self.claim_staying_inside(&mut game, &nodes, winner);
                self.attract(&mut game, |_| ());
                continue;
            }
            let successors = |node, list: &mut Vec<Node>| {
                list.extend(arena.successors(node).filter(|&next| game.has(next)))
            };
            for component in search.components(nodes, successors).iter() {
                let nodes = component.iter().copied().filter(|&node| game.has(node)).collect_vec();
                part.restore(&nodes);
                self.zielonka(&mut part, nodes.clone());
                for node in nodes {
                    part.inside.remove(node as usize);
                    self.claim(&mut game, node, self.outcome.winner(node));
                }
                self.attract(&mut game, |_| ());
            }
        }
    }

    /// Solves `game`, which has just these `nodes`, each with a move in it. It has them again after.
    fn zielonka(&mut self, game: &mut Subgame, mut nodes: Vec<Node>) {
        let arena = self.arena;
        let mut conceded = Vec::new();
        while let Some(top) = nodes.iter().filter_map(|&node| arena.position_of(node).priority).min() {
            let player = Player::favoured_by(top);
            let is_top = |&node: &Node| arena.position_of(node).priority == Some(top);
            self.claim_staying_inside(game, &nodes.iter().copied().filter(is_top).collect_vec(), player);
            let mut attracted = Vec::new();
            game.counts.clear();
            self.attract(game, |node| attracted.push(node));
            budget::spend(nodes.len());
            self.zielonka(game, nodes.iter().copied().filter(|&node| game.has(node)).collect());
            game.restore(&attracted);
            let lost =
                nodes.iter().copied().filter(|&node| self.outcome.winner(node) != player).collect_vec();
            if lost.is_empty() {
                break;
            }
            lost.into_iter().for_each(|node| self.claim(game, node, !player));
            game.counts.clear();
            self.attract(game, |node| conceded.push(node));
            nodes.retain(|&node| game.has(node));
        }
        game.restore(&conceded);
    }

    #[inline]
    fn claim(&mut self, game: &mut Subgame, node: Node, winner: Player) {
        game.claimed.insert(node as usize);
        game.waiting.push(node);
        self.outcome.prover_wins.set(node as usize, winner == Player::Prover);
    }

    /// Gives `nodes` to a player for whom any move within the game will do.
    fn claim_staying_inside(&mut self, game: &mut Subgame, nodes: &[Node], winner: Player) {
        budget::spend(nodes.len());
        for &node in nodes {
            self.claim(game, node, winner);
            if !self.outcome.strategy.is_empty()
                && let Some(next) = self.arena.successors(node).find(|&next| game.has(next))
            {
                self.outcome.choose(node, next);
            }
        }
    }

    /// Takes out the claimed nodes, and those from which their winners can force a play to them.
    /// It goes layer by layer, so the strategies take a shortest way.
    fn attract(&mut self, game: &mut Subgame, mut taken: impl FnMut(Node)) {
        let arena = self.arena;
        while !game.waiting.is_empty() {
            let mut layer = std::mem::take(&mut game.waiting);
            // In order, a large layer reads the relations from one end to the other.
            layer.sort_unstable();
            for node in layer {
                budget::spend(1);
                game.inside.remove(node as usize);
                game.claimed.remove(node as usize);
                taken(node);
                let winner = self.outcome.winner(node);
                for earlier in arena.predecessors(node) {
                    if game.is_open(earlier)
                        && (arena.position_of(earlier).owner == winner || game.is_cornered(arena, earlier))
                    {
                        self.claim(game, earlier, winner);
                        self.outcome.choose(earlier, node);
                    }
                }
            }
        }
    }
}
