//! Claims about a fixpoint over states, made on its game.

use serde::{Deserialize, Serialize};

use crate::path::{PathClaim, Relation};
use crate::text::{FormulaId, Text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameClaim {
    pub formula: FormulaId,
    /// Each may use what those before it have won. All have the same nodes.
    pub rounds: Vec<Round>,
}

/// A game with one player, which shows more stores to be won in the game with two.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    /// Whether the formulas of the nodes are shown true, or false.
    pub proves: bool,
    /// Each state is one formula. With a lower bound the winner is the one who moves; with an upper
    /// bound the other is, and the winner keeps to the `strategy`.
    pub solution: PathClaim,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strategy: Vec<StrategyMove>,
    /// All that the winner has won by now, at the nodes where it has grown.
    pub won: Vec<(usize, Text)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StrategyMove {
    pub nodes: [usize; 2],
    pub relation: Relation,
}
