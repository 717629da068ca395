//! Parity games that are the product of a small graph of positions with a large graph of places.
//!
//! A node is a position at a place. A move changes the position, and either stays at the place or
//! follows a relation. The product is never written out, so a node costs a few bits.

use absint_kripke::Relation;
use absint_logic::{Player, Priority};
use fixedbitset::FixedBitSet;

use crate::limits::{MAX_NODES, require_at_most};

/// A player who cannot move loses. Of the priorities that an infinite play meets infinitely often
/// the least decides, and the prover wins if it is good.
pub struct Position<'a> {
    pub owner: Player,
    /// Every cycle must pass a position that has one.
    pub priority: Option<Priority>,
    pub moves: Moves<'a>,
    /// It stands at the places below this.
    pub places: usize,
    /// At these places this player has won, with no move.
    pub settled: Option<(FixedBitSet, Player)>,
}

pub enum Moves<'a> {
    /// To any of these positions, which all differ, at the same place.
    Stay(Vec<usize>),
    /// To this position, at any related place.
    Step(&'a Relation, usize),
    /// To this position, at any place that is related to this one.
    StepBack(&'a Relation, usize),
}

impl<'a> Position<'a> {
    pub fn new(owner: Player, places: usize, moves: Moves<'a>) -> Position<'a> {
        Position { owner, priority: None, moves, places, settled: None }
    }

    pub(crate) fn targets(&self) -> &[usize] {
        match &self.moves {
            Moves::Stay(targets) => targets,
            Moves::Step(_, target) | Moves::StepBack(_, target) => std::slice::from_ref(target),
        }
    }
}

/// A position in the high bits, and a place in the low ones.
pub(crate) type Node = u32;

/// The moves between one position and another, or at the same place if there is no relation.
type Link<'a> = (Node, Option<&'a Relation>);

pub struct Arena<'a> {
    pub(crate) positions: Vec<Position<'a>>,
    leaving: Vec<Vec<Link<'a>>>,
    entering: Vec<Vec<Link<'a>>>,
    place_bits: u32,
}

impl<'a> Arena<'a> {
    pub fn new(positions: Vec<Position<'a>>) -> Arena<'a> {
        let stride = positions.iter().map(|position| position.places).max().unwrap_or(0).next_power_of_two();
        require_at_most(stride.saturating_mul(positions.len()), MAX_NODES);
        let place_bits = stride.trailing_zeros();
        let mut leaving = vec![Vec::new(); positions.len()];
        let mut entering = leaving.clone();
        for (source, position) in positions.iter().enumerate() {
            let (forth, back) = match position.moves {
                Moves::Stay(_) => (None, None),
                Moves::Step(relation, _) => (Some(relation), Some(relation.inverse())),
                Moves::StepBack(relation, _) => (Some(relation.inverse()), Some(relation)),
            };
            for &target in position.targets() {
                leaving[source].push(((target as Node) << place_bits, forth));
                entering[target].push(((source as Node) << place_bits, back));
            }
        }
        Arena { positions, leaving, entering, place_bits }
    }

    /// A bound on the numbers of nodes.
    pub(crate) fn size(&self) -> usize {
        self.positions.len() << self.place_bits
    }

    #[inline]
    pub(crate) fn node(&self, position: usize, place: u32) -> Node {
        (position as Node) << self.place_bits | place
    }

    /// The position and the place.
    #[inline]
    pub(crate) fn split(&self, node: Node) -> (usize, u32) {
        ((node >> self.place_bits) as usize, node & ((1 << self.place_bits) - 1))
    }

    #[inline]
    pub(crate) fn position_of(&self, node: Node) -> &Position<'a> {
        &self.positions[self.split(node).0]
    }

    pub(crate) fn nodes_at(&self, position: usize) -> std::ops::Range<Node> {
        self.node(position, 0)..self.node(position, 0) + self.positions[position].places as Node
    }

    #[inline]
    pub(crate) fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        let (position, place) = self.split(node);
        Neighbours { links: self.leaving[position].iter(), place, base: 0, places: [].iter() }
    }

    #[inline]
    pub(crate) fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> {
        let (position, place) = self.split(node);
        Neighbours { links: self.entering[position].iter(), place, base: 0, places: [].iter() }
    }
}

struct Neighbours<'a> {
    links: std::slice::Iter<'a, Link<'a>>,
    place: u32,
    /// What is left of the link in hand.
    base: Node,
    places: std::slice::Iter<'a, u32>,
}

impl Iterator for Neighbours<'_> {
    type Item = Node;

    #[inline]
    fn next(&mut self) -> Option<Node> {
        loop {
            if let Some(place) = self.places.next() {
                return Some(self.base | place);
            }
            match *self.links.next()? {
                (base, None) => return Some(base | self.place),
                (base, Some(relation)) => (self.base, self.places) = (base, relation.of(self.place).iter()),
            }
        }
    }
}
