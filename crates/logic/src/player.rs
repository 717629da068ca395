//! The two sides of the game that decides a formula.

use std::ops::Not;

use crate::closure::Node;
use crate::monitor::Priority;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Player {
    /// Chooses at disjunctions and `<>`, and wins a play that a greatest fixpoint decides.
    Prover,
    Refuter,
}

impl Player {
    pub const BOTH: [Player; 2] = [Player::Prover, Player::Refuter];

    pub fn choosing_at(formula: &Node) -> Player {
        if formula.is_conjunctive() { Player::Refuter } else { Player::Prover }
    }

    /// Who wins a play whose least recurring priority is this.
    pub fn favoured_by(priority: Priority) -> Player {
        if priority.is_good() { Player::Prover } else { Player::Refuter }
    }
}

impl Not for Player {
    type Output = Player;

    fn not(self) -> Player {
        Player::BOTH[1 - self as usize]
    }
}
