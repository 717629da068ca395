//! The states that were found by running a program, written out.

use absint_answer::{ChoiceDomain, Exploration};
use absint_arith::Int;
use absint_certificate as written;
use absint_program::Program;
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::notation::Notation;
use crate::tables::tables;

pub(crate) fn exploration(
    program: &Program,
    exploration: &Exploration,
    notation: &mut Notation,
) -> written::Exploration {
    let roots = exploration.roots.iter().map(|(location, values)| written::Root {
        location: program.location_name(*location).to_owned(),
        values: texts(values),
    });
    let choices =
        exploration.choices.iter().map(|ChoiceDomain { block, tuples, is_complete }| written::Choices {
            block: block.index(),
            tuples: tuples.iter().map(|tuple| texts(tuple)).collect(),
            complete: *is_complete,
        });
    let occurrences = exploration.classes.iter().enumerate().flat_map(|(location, here)| {
        here.iter().map(move |(var, classes)| ((var.index(), classes.cuts()), location))
    });
    let webs =
        occurrences.into_group_map().into_iter().sorted().map(|((variable, cuts), locations)| written::Web {
            variable,
            locations: (&FixedBitSet::from_iter(locations)).into(),
            cuts: cuts.iter().map(i128::to_string).collect(),
        });
    written::Exploration {
        classes: webs.collect(),
        live: exploration.live.iter().map(|live| notation.variables(live)).collect(),
        roots: roots.collect(),
        choices: choices.collect(),
        passable: (&exploration.passable).into(),
        states: exploration.states,
        expanded: (&exploration.expanded).into(),
        open: (&exploration.open).into(),
        tables: tables(&exploration.tables),
    }
}

pub(crate) fn texts(values: &[Int]) -> Vec<String> {
    values.iter().map(Int::to_string).collect()
}
