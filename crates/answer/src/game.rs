//! Why the answer to a two-player game is right.

use absint_logic::{Id, Player};

use crate::{Region, Solution};

/// The game of a fixpoint formula on a layer, and how it was won.
#[derive(Debug)]
pub struct Play {
    /// The place and the formula of each node.
    pub nodes: Vec<(usize, Id)>,
    pub rounds: Vec<Round>,
}

/// A game with one player, whose solution shows more states to be won in the game with two.
///
/// A move that leaves a node with a priority that favours the mover grants the pair numbered by
/// each larger priority of the game that does not. With any other priority it requests its own pair.
#[derive(Debug)]
pub struct Round {
    pub winner: Player,
    pub argument: Argument,
    pub solution: Solution,
    /// All that the winner has won after this round, within the invariant.
    pub won: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The winner is the mover, and moves for the other only where every alternative is already
    /// won. The lower bound is won.
    Forced,
    /// The links from the winner's nodes are a strategy, and the other is the mover, choosing among
    /// those too. What is outside the upper bound is won.
    Strategy,
}
