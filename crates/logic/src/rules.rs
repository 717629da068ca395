//! The rules of the games that decide formulas, whatever the states on which they are played.
//!
//! For a fixpoint the positions are its subformulas, and the outermost fixpoint that recurs decides
//! an infinite play (Emerson and Jutla, 1991). For `E path` the prover alone follows the automaton.

use crate::automaton::{Clause, Obligations};
use crate::closure::{Closure, Id, Node};
use crate::formula::Direction;
use crate::monitor::Priority;
use crate::player::Player;

/// How the game of a fixpoint goes on from a subformula.
pub struct Rule {
    pub owner: Player,
    pub priority: Option<Priority>,
    /// The way in which the owner moves to another state, if it does. Forward, it has to be one from
    /// which a path goes on.
    pub step: Option<Direction>,
    /// The owner chooses one.
    pub operands: Vec<Id>,
}

impl Closure {
    /// The rule for a formula of some [`Closure::recursion`].
    pub fn rule(&self, id: Id) -> Rule {
        let (step, operands) = match self[id] {
            Node::Exists(_, next) | Node::ForAll(_, next) => (Some(Direction::Forward), self.parts(next)),
            Node::SomeBefore(operand) | Node::AllBefore(operand) => {
                (Some(Direction::Backward), vec![operand])
            }
            _ => (None, self.parts(id)),
        };
        let priority = self[id].is_fixpoint().then(|| self.priority(id));
        Rule { owner: Player::choosing_at(&self[id]), priority, step, operands }
    }
}

/// The state in which the automaton of `path` begins.
pub fn first_obligations(path: Id) -> Obligations {
    [path].into_iter().filter(|&path| path != Id::TRUE).collect()
}

impl Clause {
    /// Whether it meets the last of the `obligations`, so that any fair path will do from its state on.
    pub fn discharges(&self, obligations: &Obligations) -> bool {
        self.next.is_empty() && obligations.iter().any(|&id| id != Id::TRUE)
    }
}
