//! Recognising a program whose variables are all flags and program counters.

use absint_arith::{Expr, Operator};
use absint_program::{Command, VarSet};
use absint_system::Problem;

/// With fewer, cubes do not multiply enough to matter.
const FEWEST_VARIABLES: usize = 4;

/// Whether several variables matter to `problem`, and the text shows that each has only a few values.
pub fn has_only_control(problem: &Problem) -> bool {
    let program = problem.program;
    if program.variables().len() < FEWEST_VARIABLES || !program.has_set_up() {
        return false;
    }
    let mut live = VarSet::default();
    problem.live().iter().for_each(|here| _ = live.absorb(here));
    let mut commands = program.edges().flat_map(|edge| &edge.block.commands);
    let is_set = |edge: &absint_program::Edge| {
        edge.block.live_before(0, &problem.live()[edge.to.index()]).iter().next().is_none()
    };
    live.iter().count() >= FEWEST_VARIABLES
        && commands.all(|command| !matches!(command, Command::Assign(var, value) if live.contains(*var) && !is_bounded(value)))
        && program.edges_from(program.start()).iter().all(is_set)
}

/// Whether it adds only finitely many values to those that variables already have.
fn is_bounded(value: &Expr) -> bool {
    match value {
        Expr::Const(_) | Expr::Var(_) | Expr::Compare(..) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => true,
        Expr::Neg(operand) => is_bounded(operand),
        Expr::Binary(Operator::Rem, operands) => matches!(operands[1], Expr::Const(_)),
        Expr::Nondet | Expr::Sum(_) | Expr::Binary(..) => false,
    }
}
