//! The values that one step of a run takes from outside the program.

use absint_arith::Int;
use absint_program::{BlockId, InputOrigin, Program};

use crate::Start;

/// One of a block's [inputs](absint_program::Outside::inputs), as a run reads it.
#[derive(Clone, Debug)]
pub struct InputValues {
    /// Its position among them.
    pub index: usize,
    /// For a call, what it gives to each destination.
    pub values: Vec<Int>,
}

/// The inputs that this run of the block does not pass over.
pub(crate) fn input_values(program: &Program, id: BlockId, run: &Start) -> Vec<InputValues> {
    let Some(inputs) = program.source_map().and_then(|map| map.outside.inputs.get(&id)) else {
        return Vec::new();
    };
    let (block, mut choices) = (program.edge(id).block, run.choices.iter().cloned());
    let (mut store, mut done, mut input_values) = (run.before.clone(), 0, Vec::new());
    for (index, input) in inputs.iter().enumerate() {
        let part = std::mem::replace(&mut done, input.position)..input.position;
        let Some(after) = block.run_part(part, &store, &mut || choices.next().unwrap_or_default()) else {
            break;
        };
        store = after;
        let values = match &input.origin {
            InputOrigin::Call(_, destinations) => {
                destinations.iter().map(|destination| store[destination.1.index()].clone()).collect()
            }
            InputOrigin::Other(..) => Vec::new(),
        };
        if !input.guard.evaluate(&store, &mut Int::default).is_zero() {
            input_values.push(InputValues { index, values });
        }
    }
    input_values
}
