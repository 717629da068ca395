//! A program in which each value is known only up to its cell.

use std::cmp::Ordering;
use std::ops::Range;

use absint_arith::{Constraint, Int, Linear, Var};
use fixedbitset::FixedBitSet;

use crate::circuit::{Circuit, Wire};

/// The position of a field, which is also its place in the order of the diagrams' variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub usize);

/// An interval of integers. A bound that is missing is infinite.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    pub least: Option<Int>,
    pub greatest: Option<Int>,
}

impl Cell {
    pub fn between(least: Int, greatest: Int) -> Cell {
        Cell { least: Some(least), greatest: Some(greatest) }
    }

    pub fn only(value: Int) -> Cell {
        Cell::between(value.clone(), value)
    }

    /// Its member, if it has just one.
    pub fn single(&self) -> Option<&Int> {
        self.least.as_ref().filter(|_| self.least == self.greatest)
    }

    pub fn nearest_to_zero(&self) -> Int {
        let raised = self.least.iter().fold(&Int::ZERO, std::cmp::max).clone();
        self.greatest.iter().fold(&raised, std::cmp::min).clone()
    }

    /// The constraints that put `term` in it.
    pub fn constraints(&self, term: &Linear) -> Vec<Constraint> {
        let excess = |bound: &Int| term.clone().plus(-bound);
        match self.single() {
            Some(value) => vec![Constraint::zero(excess(value))],
            None => (self.least.iter().map(excess).chain(self.greatest.iter().map(|bound| -&excess(bound))))
                .map(Constraint::non_negative)
                .collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// It has no constant. A variable beyond the program's is a `nondet()` of one block.
    pub term: Linear,
    /// They are disjoint and in rising order, and there is at least one. Wherever the field is live,
    /// its term is in one of them.
    pub cells: Vec<Cell>,
}

impl Field {
    /// The first cell that is not wholly below `value`.
    pub fn cell_from(&self, value: &Int) -> usize {
        self.cells.partition_point(|cell| cell.greatest.as_ref().is_some_and(|greatest| greatest < value))
    }

    /// An interval that holds these `cells`, of which there are some, and no others.
    pub fn span(&self, cells: Range<usize>) -> Cell {
        let [least, greatest] = [&self.cells[cells.start].least, &self.cells[cells.end - 1].greatest];
        Cell { least: least.clone(), greatest: greatest.clone() }
    }

    /// Whether each integer is in a cell.
    pub fn is_total(&self) -> bool {
        let mut least = None;
        self.cells.iter().all(|cell| {
            std::mem::replace(&mut least, cell.greatest.as_ref().map(|greatest| greatest + 1)) == cell.least
        }) && least.is_none()
    }
}

/// The least and the greatest sign that a term's new value, less its old one, can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trend(pub [Ordering; 2]);

impl Trend {
    pub const LEVEL: Trend = Trend([Ordering::Equal; 2]);
    pub const ANY: Trend = Trend([Ordering::Less, Ordering::Greater]);
}

/// A field as a ranking function: it cannot keep moving one way, from cells that are bounded that way,
/// unless it also moves back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank {
    pub field: FieldId,
    pub rises: bool,
}

impl Rank {
    /// The worst that `trend` allows: `Less` is a move the rank's way, and `Greater` is one back.
    pub fn worst(self, Trend([least, greatest]): Trend) -> Ordering {
        if self.rises { least.reverse() } else { greatest }
    }
}

/// A field to which a block gives a new cell.
#[derive(Clone, Debug)]
pub struct Change {
    pub field: FieldId,
    /// What is true of its new cell, and of the cells before, whenever the block is taken.
    pub result: Wire,
    pub trend: Trend,
}

#[derive(Clone, Debug)]
pub struct AbstractBlock {
    pub from: usize,
    pub to: usize,
    /// The variable that stands for its first `nondet()`. The others follow, in the order of the text.
    pub first_choice: Var,
    /// Fields on its `nondet()`s that can be put in any cells at once: each has a last variable of its
    /// own, with a unit coefficient. They are in the order of those.
    pub chosen: Vec<FieldId>,
    /// The other fields on its `nondet()`s.
    pub unchosen: Vec<FieldId>,
    /// It is necessary for the block to be taken, and `certain` is sufficient.
    pub possible: Wire,
    pub certain: Wire,
    /// In order. Any other field that is live afterwards was so before, and keeps its value.
    pub changes: Vec<Change>,
    /// More that is true of the state that it leads to. Images are narrowed by each in turn, since their
    /// conjunction can be far larger than any set of states.
    pub lemmas: Vec<Wire>,
}

#[derive(Clone, Debug)]
pub struct Abstraction {
    pub fields: Vec<Field>,
    pub circuit: Circuit,
    /// For each location, the fields that its states have.
    pub live: Vec<FixedBitSet>,
    pub blocks: Vec<AbstractBlock>,
    pub start: usize,
    /// Whether the blocks that leave the start only make the initial states.
    pub has_set_up: bool,
    /// They are true of every store at the start.
    pub axioms: Vec<Wire>,
    /// The locations at which a state without a successor repeats.
    pub halts: Vec<usize>,
}
