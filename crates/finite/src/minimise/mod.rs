//! Semantic minimisation (Godefroid and Huth, 2005): the game of thorough checking, written back as
//! a formula whose three-valued checking plays that game.

mod equations;
mod loss;
mod write;

use absint_answer::Reason;
use absint_budget::{self as budget, Limits};
use absint_logic::Formula;

pub use self::loss::lost_precision;
use crate::limits::limited;
use crate::satisfy::blank_model;
use crate::tree::{Board, Trees};

/// Which of the thorough verdicts a minimisation captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// In three values it is false exactly where no concretisation satisfies the original.
    Optimistic,
    /// In three values it is true exactly where every concretisation satisfies the original.
    Pessimistic,
}

/// A formula of the modal μ-calculus that is equivalent to `formula` on complete models. Its
/// variables avoid `names`. It is [`Reason::Incomplete`] for a formula that speaks of the past.
pub fn minimise(
    formula: &Formula,
    names: &[String],
    outlook: Outlook,
    limits: &Limits,
) -> Result<Formula, Reason> {
    require_future(formula, names)?;
    limited(limits, || {
        let is_dual = outlook == Outlook::Pessimistic;
        let blank = blank_model();
        let board = Board::new(&blank, Trees::Concretisations);
        let [negated, plain] = [!formula.clone(), formula.clone()];
        let [wanted, other] = if is_dual { [negated, plain] } else { [plain, negated] };
        let mut game = board.play_freely(&wanted, |_, _| true);
        if !game.is_won_at(0) {
            return Formula::Truth(is_dual);
        }
        /// Noticing a valid formula only shortens the result, so it gets this many steps.
        const EFFORT: u64 = 200_000;
        if budget::attempt(EFFORT, || board.play_freely(&other, |_, _| true).is_won_at(0)) == Ok(false) {
            return Formula::Truth(!is_dual);
        }
        let equations = equations::equations(&mut game);
        write::write(&game.closure, &equations, is_dual, names)
    })
}

fn require_future(formula: &Formula, names: &[String]) -> Result<(), Reason> {
    let has_past =
        formula.without_past(names.len()).is_none() || formula.contains(&Formula::is_past_operator);
    if has_past { Err(Reason::Incomplete) } else { Ok(()) }
}
