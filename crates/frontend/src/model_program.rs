//! A complete model as a program, for the commands that work on programs only.

use absint_arith::Expr;
use absint_budget as budget;
use absint_kripke::{Modality, Model, State, TERMINATED};
use absint_program::{Block, Builder, Command, Program};

/// The program whose first locations are the states, and whose variables are the propositions,
/// each 0 or 1. `None` if the model is partial, or has a terminated state that can be left.
pub fn program_of_model(model: &Model) -> Option<Program> {
    let (edges, terminated) = (model.edges(Modality::May), model.label_named(TERMINATED));
    let is_terminated = |state: State| terminated.must[state as usize];
    if !model.is_complete() || edges.pairs().any(|(from, to)| is_terminated(from) && from != to) {
        return None;
    }
    let mut builder = Builder::default();
    let variables: Vec<_> = model.propositions().iter().map(|name| builder.variable(name)).collect();
    let locations: Vec<_> = model.states().map(|state| builder.location(model.state_name(state))).collect();
    let start =
        (0..).map(|primes| "init".to_owned() + &"'".repeat(primes)).find(|name| model.state(name).is_none());
    let start = builder.location(&start?);
    let steps =
        edges.pairs().filter(|edge| !is_terminated(edge.0)).map(|(from, to)| (locations[from as usize], to));
    for (from, to) in model.initial().iter().map(|&state| (start, state)).chain(steps) {
        budget::spend(1 + variables.len());
        let value = |index: usize| Expr::Const(i64::from(model.label(index).must[to as usize]).into());
        let commands = variables.iter().enumerate().map(|(index, &var)| Command::Assign(var, value(index)));
        builder.add_block(
            from,
            Block { commands: commands.collect(), ..Block::default() },
            locations[to as usize],
        );
    }
    let environment = model.environment().ones().map(|state| locations[state]).collect();
    Some(builder.finish(start).with_marked_environment(Ok(environment)))
}
