//! A set of initial states as a short union of boxes.

use absint_answer::CellBox;
use absint_arith::Set;
use absint_diagram::{Diagram, Machine};

/// A longer precondition helps nobody, and what is left out is only not claimed.
const MOST_BOXES: usize = 64;

/// Boxes whose `initial` states are `proved`, and which hold all those unless they are too many.
pub(crate) fn boxes(machine: &Machine, initial: &Diagram, proved: &Diagram) -> Vec<CellBox> {
    let (space, doubtful) = (&machine.space, initial - proved);
    let set = |cells: &CellBox| {
        cells
            .iter()
            .rev()
            .fold(space.truth(true), |all, (field, cells)| &space.within(*field, cells.clone()) & &all)
    };
    let (mut left, mut boxes) = (initial & proved, Vec::new());
    while let Some(point) = space.completion(&left, &|_| None).filter(|_| boxes.len() < MOST_BOXES) {
        let mut found: CellBox = point
            .into_iter()
            .rev()
            .filter(|_| !doubtful.is_empty())
            .map(|(field, cell)| (field, cell..cell + 1))
            .collect();
        for index in 0..found.len() {
            let (field, count) = (found[index].0, machine.abstraction.fields[found[index].0.0].cells.len());
            let cell = std::mem::replace(&mut found[index].1, 0..count).start;
            let near = &set(&found) & &doubtful;
            let is_barred = |other: &usize| near.meets(&space.within(field, *other..other + 1));
            found[index].1 = (0..cell).rfind(is_barred).map_or(0, |barred| barred + 1)
                ..(cell..count).find(is_barred).unwrap_or(count);
        }
        found.retain(|(field, cells)| cells.len() < machine.abstraction.fields[field.0].cells.len());
        left = &left - &set(&found);
        boxes.push(found);
    }
    boxes
}

/// The stores in some box, given that each field is in one of its cells.
pub(crate) fn stores(machine: &Machine, boxes: &[CellBox]) -> Set {
    let stores = |cells: &CellBox| {
        Set::satisfying(cells.iter().flat_map(|(field, cells)| {
            let field = &machine.abstraction.fields[field.0];
            field.span(cells.clone()).constraints(&field.term)
        }))
    };
    boxes.iter().flat_map(stores).collect()
}
