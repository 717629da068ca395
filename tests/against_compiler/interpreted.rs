//! Running a C program without inputs as absint reads it.

use absint_arith::Int;
use absint_frontend::{Format, Source};
use absint_program::{Dialect, Input, InputOrigin};
use itertools::Itertools;

use crate::compiled::Outcome;

const MOST_STEPS: usize = 1_000_000;

/// With the final values of the `globals`. Each step must have one outcome, whatever is left arbitrary,
/// but for the order of evaluation.
pub fn interpret(text: &str, dialect: &Dialect, globals: &[String]) -> Result<Outcome, String> {
    let program =
        Format::C.parse_in(dialect, &Source::new("random.c", text)).map_err(|error| error.to_string())?;
    let arbitrary = &mut || Int::ONE;
    let (mut location, mut store) = (program.start(), vec![Int::ONE; program.variables().len()]);
    for _ in 0..MOST_STEPS {
        if let Some(line) = program.line_of_error(location) {
            let is_undefined = program.undefined().contains_key(&location);
            return Ok(if is_undefined { Outcome::Undefined(line) } else { Outcome::FailedAssertion });
        }
        if program.can_end_at(location) {
            let value = |name: &String| store[program.variable(name).unwrap().index()].clone();
            return Ok(Outcome::Values(globals.iter().map(value).collect()));
        }
        let edges = program.edges_from(location);
        let moves =
            edges.iter().filter_map(|edge| Some((edge.to, edge.block.run(&store, arbitrary)?))).collect_vec();
        // An initial state that is left by undefined behaviour in the set-up can go on as well.
        let is_first = program.edges_from(program.start()).iter().any(|edge| edge.to == location);
        let fault = moves
            .iter()
            .find(|successor| is_first && program.undefined().contains_key(&successor.0))
            .cloned();
        // The programs are written so that every order of evaluation has the same effect.
        let is_order =
            |input: &Input| matches!(&input.origin, InputOrigin::Other(what, _) if what.contains("order"));
        let inputs = edges.iter().filter_map(|edge| program.source_map()?.outside.inputs.get(&edge.id));
        let picks_order = inputs.flatten().any(is_order);
        (location, store) = fault
            .or_else(|| moves.first().filter(|_| picks_order).cloned())
            .map_or_else(|| moves.into_iter().exactly_one(), Ok)
            .map_err(|moves| format!("{} moves from {}", moves.count(), program.location_name(location)))?;
    }
    Ok(Outcome::TookTooLong)
}
