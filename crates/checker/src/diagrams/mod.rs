//! A proof by a finite abstraction of the program, and by decision diagrams about it.
//!
//! Validity queries show that the abstraction fits the program. From then on only its machine is used.

mod fit;
mod lower;
mod reading;
mod sets;
mod upper;

use absint_budget as budget;
use absint_certificate::{CellBox, Diagrams, Shown};
use absint_diagram::{Diagram, FieldId, Machine, Room, Wire};
use absint_logic::Id;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::sets::Sets;
use crate::condition::{Condition, all, any};
use crate::error::{Error, ensure, entry, no_location};
use crate::regions::{Checker, Preconditions};

/// A proof with so few nodes is first tried with small tables, for so many steps.
const FEW_NODES: usize = 5_000;
const FEW_STEPS: u64 = 2_000_000;

pub(crate) fn check<'a>(checker: &Checker<'a>, written: &'a Diagrams, shows: &'a Shown) -> Result<(), Error> {
    let abstraction = reading::abstraction(checker, written)?;
    let tests = fit::check(checker, &abstraction, &written.tests)?;
    let with = |room| check_claims(checker, &Machine::new(&abstraction, room), written, &tests, shows);
    let brief =
        (written.nodes.len() <= FEW_NODES).then(|| budget::attempt(FEW_STEPS, || with(Room::Small)).ok());
    brief.flatten().unwrap_or_else(|| with(Room::Vast))
}

fn check_claims<'a>(
    checker: &Checker<'a>,
    machine: &Machine,
    written: &'a Diagrams,
    tests: &FxHashMap<Id, Wire>,
    shows: &'a Shown,
) -> Result<(), Error> {
    let (program, mut sets) = (checker.program, Sets::new(checker, machine, written, tests.clone())?);
    for claim in &written.claims {
        checker.judge.count_table();
        sets.add_claim(claim)?;
    }

    ensure(shows.everywhere.is_empty(), || "diagrams show only initial states".to_owned())?;
    let (said, proved) = (
        Preconditions::of(checker, &shows.initial)?,
        [checker.root, !checker.root].map(|id| sets.proved(id)),
    );
    let located = written.sides.iter().map(|sides| {
        Ok((program.location(&sides.location).ok_or_else(|| no_location(&sides.location))?, sides))
    });
    let located: Vec<_> = located.try_collect::<_, _, Error>()?;
    for (location, states) in checker.initial_states() {
        let (here, name) = (location.index(), program.location_name(location));
        let sides = located
            .iter()
            .find(|entry| entry.0 == location)
            .map_or([&[][..]; 2], |(_, sides)| [&sides.holds, &sides.fails]);
        for (word, boxes, said, proved) in
            itertools::izip!(["holds", "fails"], sides, said.at(location), &proved)
        {
            let (sets_of_boxes, stores): (Vec<_>, Vec<_>) = boxes
                .iter()
                .map(|cells| read_box(machine, here, cells))
                .try_collect::<_, Vec<_>, _>()?
                .into_iter()
                .unzip();
            let doubtful = &sets.initial[here] - &proved[here];
            ensure(!sets_of_boxes.iter().any(|set| set.meets(&doubtful)), || {
                format!("the property {word} in each box at {name}")
            })?;
            let name = format_args!("the property {word} where the precondition at {name} says");
            checker.judge.require(name, &[&states, &said], &any(stores))?;
        }
    }
    Ok(())
}

/// A box of states at `location`, as a set and as a condition on stores.
fn read_box(machine: &Machine, location: usize, cells: &CellBox) -> Result<(Diagram, Condition), Error> {
    let (mut set, mut bounds) = (machine.space.truth(true), Vec::new());
    for &[index, first, beyond] in cells {
        let field = entry(&machine.abstraction.fields, index, "field")?;
        ensure(
            machine.abstraction.live[location][index] && first < beyond && beyond <= field.cells.len(),
            || "a box has some cells of fields that are live".to_owned(),
        )?;
        set = &set & &machine.space.within(FieldId(index), first..beyond);
        bounds.push(fit::within(&field.term, &field.span(first..beyond)));
    }
    Ok((set, all(bounds)))
}
