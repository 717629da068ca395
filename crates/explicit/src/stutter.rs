//! Steps that a question cannot see.
//!
//! A formula without `X` or the past cannot count how long its atoms stay the same (Browne, Clarke and
//! Grumberg, 1988). So a state need not be stored if its one successor has the same atoms.

use absint_arith::Expr;
use absint_kripke::set_where;
use absint_program::{Command, Location};
use absint_system::{Problem, loop_heads};
use fixedbitset::FixedBitSet;

/// The locations at which a state may be passed over. Each cycle has another, so that passing ends.
pub(crate) fn passable(problem: &Problem) -> FixedBitSet {
    fn chooses(expr: &Expr) -> bool {
        *expr == Expr::Nondet || expr.operands().iter().any(chooses)
    }
    let (program, heads) = (problem.program, loop_heads(problem.program).heads);
    let is_plain = |location: Location| {
        program.edges_from(location).iter().all(|edge| {
            let mut commands = edge.block.commands.iter();
            program.approximation(edge.id).is_none()
                && !commands.any(|(Command::Assign(_, expr) | Command::Assume(expr))| chooses(expr))
        })
    };
    let applies = !problem.goal.everywhere && problem.closure.ignores_stuttering();
    set_where(program.locations().len(), |index| {
        let location = Location::new(index as usize);
        applies && heads.binary_search(&location).is_err() && is_plain(location)
    })
}
