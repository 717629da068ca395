//! The abstraction: the invariant of each place, divided into cells, with *may* and *must* edges.
//!
//! A cell is an abstract state. Splitting one keeps it as the parent of its parts, so an old number
//! still names the same stores, and what was proved of a cell stays true of its parts.

use std::rc::Rc;

use absint_answer::Bounds;
use absint_arith::Set;
use absint_budget as budget;
use absint_kripke::{Modality, Truth};
use absint_logic::{Direction, Numbering};
use absint_temporal::{Edge, Frame};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::rules::Aim;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CellId(usize);

#[derive(Clone)]
pub(crate) struct Cell {
    pub place: usize,
    /// A short description, which is right within the invariant.
    pub condition: Set,
    pub stores: Set,
    /// Whether it may hold an initial state.
    pub is_initial: bool,
    /// What is true of all its states, or false of all.
    pub known: FxHashMap<Aim, bool>,
    parts: Option<[CellId; 2]>,
    /// By direction: cells that cover its neighbours, each with the kind of edge once that is known.
    neighbours: [Vec<(CellId, Option<Modality>)>; 2],
}

pub(crate) struct Partition<'a> {
    frame: &'a Frame<'a>,
    /// The first ones are the whole places, in order.
    cells: Vec<Cell>,
    preimages: FxHashMap<(usize, Direction, CellId), Rc<Bounds>>,
    /// Grows with every split, and with every fact that is learnt.
    pub progress: usize,
}

impl std::ops::Index<CellId> for Partition<'_> {
    type Output = Cell;
    fn index(&self, cell: CellId) -> &Cell {
        &self.cells[cell.0]
    }
}

impl<'a> Partition<'a> {
    /// The coarsest abstraction, with one cell for each place.
    pub fn new(frame: &'a Frame<'a>) -> Partition<'a> {
        let whole = |(place, stores): (usize, &Set)| Cell {
            place,
            condition: Set::all(),
            stores: stores.clone(),
            is_initial: !frame.initial[place].is_empty(),
            known: FxHashMap::default(),
            parts: None,
            neighbours: [Direction::Forward, Direction::Backward].map(|direction| {
                edges(frame, place, direction).iter().map(|edge| (CellId(edge.to), None)).unique().collect()
            }),
        };
        let cells = frame.layer.invariant.iter().enumerate().map(whole).collect();
        Partition { frame, cells, preimages: FxHashMap::default(), progress: 0 }
    }

    /// The present cells that make up `cell`.
    pub fn leaves(&self, cell: CellId) -> Vec<CellId> {
        let (mut leaves, mut pending) = (Vec::new(), vec![cell]);
        while let Some(cell) = pending.pop() {
            match self[cell].parts {
                Some([inside, outside]) => pending.extend([outside, inside]),
                None => leaves.extend((!self[cell].stores.is_empty()).then_some(cell)),
            }
        }
        leaves
    }

    pub fn at(&self, place: usize) -> Vec<CellId> {
        self.leaves(CellId(place))
    }

    pub fn all(&self) -> Vec<CellId> {
        (0..self.frame.layer.places.len()).flat_map(|place| self.at(place)).collect()
    }

    pub fn initial(&self) -> Vec<CellId> {
        let cells = self.frame.layer.entries.iter().flat_map(|&place| self.at(place));
        cells.filter(|&cell| self[cell].is_initial).collect()
    }

    /// The cells that *may* edges lead to from the initial ones.
    pub fn reachable(&mut self) -> Vec<CellId> {
        let mut found = Numbering::default();
        self.initial().into_iter().for_each(|cell| _ = found.number(cell));
        let mut next = 0;
        while let Some(&cell) = found.values.get(next) {
            self.links(cell, Direction::Forward).into_iter().for_each(|(to, _)| _ = found.number(to));
            next += 1;
        }
        found.values
    }

    /// A description of some cells of one place, which is right within the invariant.
    pub fn union(&self, place: usize, cells: impl IntoIterator<Item = CellId>) -> Set {
        let union: Set = cells.into_iter().flat_map(|cell| self[cell].condition.clone()).collect();
        union.simplified_within(&self.frame.layer.invariant[place])
    }

    /// The abstract edges of `cell`: *may* if some of its states has a step to the other cell (∃∃),
    /// and *must* if each has (∀∃).
    pub fn links(&mut self, cell: CellId, direction: Direction) -> Vec<(CellId, Modality)> {
        let mut links = Vec::new();
        for (other, modality) in self[cell].neighbours[direction as usize].clone() {
            if let (Some(modality), None) = (modality, self[other].parts) {
                links.push((other, modality));
                continue;
            }
            for other in self.leaves(other) {
                let before = self.before(self[cell].place, direction, other);
                links.extend(
                    modality_of(truth(&self[cell].stores, &before)).map(|modality| (other, modality)),
                );
            }
        }
        budget::spend(1 + links.len() / 4);
        self.cells[cell.0].neighbours[direction as usize] =
            links.iter().map(|&(other, modality)| (other, Some(modality))).collect();
        links
    }

    /// The stores of `place` that have a step into `target`.
    pub fn before(&mut self, place: usize, direction: Direction, target: CellId) -> Rc<Bounds> {
        let (frame, Cell { place: to, condition, .. }) = (self.frame, &self.cells[target.0]);
        let compute =
            || before(edges(frame, place, direction).iter().filter(|edge| edge.to == *to), condition);
        self.preimages.entry((place, direction, target)).or_insert_with(|| compute().into()).clone()
    }

    /// Divides `cell` by `predicate`, and returns its parts inside and outside.
    pub fn split(&mut self, cell: CellId, predicate: &Set) -> [Vec<CellId>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for leaf in self.leaves(cell) {
            match truth(&self[leaf].stores, &Bounds::exactly(predicate.clone())) {
                Truth::True => sides[0].push(leaf),
                Truth::False => sides[1].push(leaf),
                Truth::Unknown => {
                    let Cell { condition, stores, .. } = &self[leaf];
                    let predicate = predicate.simplified_within(stores);
                    let parts = [condition.intersect(&predicate), condition.minus(&predicate)]
                        .map(|condition| self.part(leaf, &condition));
                    let ids = [0, 1].map(|side| CellId(self.cells.len() + side));
                    self.cells.extend(parts);
                    self.cells[leaf.0].parts = Some(ids);
                    sides.iter_mut().zip(ids).for_each(|(side, id)| side.push(id));
                    self.progress += 1;
                }
            }
        }
        sides
    }

    fn part(&self, whole: CellId, condition: &Set) -> Cell {
        let mut part = self[whole].clone();
        let invariant = &self.frame.layer.invariant[part.place];
        part.condition = condition.simplified_within(invariant);
        part.stores = part.condition.intersect(invariant);
        part.is_initial &= part.stores.meets(&self.frame.initial[part.place]);
        part.neighbours.iter_mut().flatten().for_each(|neighbour| neighbour.1 = None);
        part
    }

    /// Records that every state of `cell` meets `aim`, or that none does.
    pub fn learn(&mut self, cell: CellId, aim: Aim, value: bool) {
        // A recollection that only implies what it recalls can prove a path formula, but not refute it.
        if value || self.frame.remembers_exactly || !matches!(aim, Aim::Path(_)) {
            self.progress += usize::from(self.cells[cell.0].known.insert(aim, value).is_none());
        }
    }

    pub fn value(&self, cell: CellId, aim: Aim) -> Truth {
        self[cell].known.get(&aim).map_or(Truth::Unknown, |&value| value.into())
    }
}

pub(crate) fn edges<'a>(frame: &'a Frame, place: usize, direction: Direction) -> &'a [Edge] {
    match direction {
        Direction::Forward => &frame.leaving[place],
        Direction::Backward => frame.entering.as_ref().map_or(&[], |entering| &entering[place]),
    }
}

/// The stores from which one of `edges` leads into `target`.
pub(crate) fn before<'a>(edges: impl Iterator<Item = &'a Edge>, target: &Set) -> Bounds {
    let target = Bounds::exactly(target.clone());
    edges.fold(Bounds::default(), |all, edge| all.combine(&edge.before(&target), Set::union))
}

/// The value on `stores`, of which there are some, of the property with these `bounds`.
pub(crate) fn truth(stores: &Set, bounds: &Bounds) -> Truth {
    if !stores.meets(bounds.may.possible()) {
        Truth::False
    } else if stores.is_subset_of(bounds.must.proved()) {
        Truth::True
    } else {
        Truth::Unknown
    }
}

/// The kind of an edge whose existence has this value.
pub(crate) fn modality_of(exists: Truth) -> Option<Modality> {
    match exists {
        Truth::True => Some(Modality::Must),
        Truth::Unknown => Some(Modality::May),
        Truth::False => None,
    }
}
