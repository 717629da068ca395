//! Sets of tuples of cells, in OxiDD's diagrams with complement edges.

use std::cell::Cell;
use std::fmt;
use std::ops::{BitAnd, BitOr, Not, Range, Sub};

use absint_budget as budget;
use oxidd::bcdd::{BCDDFunction, BCDDManagerRef, new_manager};
use oxidd::util::AllocResult;
use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, HasLevel, Manager, ManagerRef,
};
use rustix::process::{Resource, getrlimit};

use crate::abstraction::FieldId;
use crate::circuit::Side;

/// OxiDD's operations recur once for each variable.
const MOST_BITS: u32 = 1 << 15;
/// OxiDD reserves a gigabyte for the stack of a thread, and panics if it cannot.
const LEAST_ADDRESS_SPACE: u64 = 3 << 30;
/// Measuring a diagram costs as much as an operation on it, so only one in so many is measured.
const OPERATIONS_FOR_A_MEASUREMENT: u32 = 64;

/// How many results of operations are remembered, and how many dead nodes are kept. Large tables take some
/// hundredths of a second to clear, which only a long computation earns back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    Small,
    Large,
    /// For work that is known to come to an end, and must not be given up.
    Vast,
}

/// A set. Equal sets of one [`Space`] are equal values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Diagram(BCDDFunction);

fn made(result: AllocResult<BCDDFunction>) -> Diagram {
    let made = Diagram(result.unwrap_or_else(|_| budget::give_up()));
    budget::spend(1);
    made
}

impl BitAnd for &Diagram {
    type Output = Diagram;

    fn bitand(self, other: &Diagram) -> Diagram {
        made(self.0.and(&other.0))
    }
}

impl BitOr for &Diagram {
    type Output = Diagram;

    fn bitor(self, other: &Diagram) -> Diagram {
        made(self.0.or(&other.0))
    }
}

impl Sub for &Diagram {
    type Output = Diagram;

    fn sub(self, other: &Diagram) -> Diagram {
        made(other.0.imp_strict(&self.0))
    }
}

impl Not for &Diagram {
    type Output = Diagram;

    fn not(self) -> Diagram {
        made(self.0.not())
    }
}

impl fmt::Debug for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Diagram of {} nodes", self.size())
    }
}

impl Diagram {
    pub fn is_empty(&self) -> bool {
        !self.0.satisfiable()
    }

    pub fn meets(&self, other: &Diagram) -> bool {
        !(self & other).is_empty()
    }

    pub fn is_subset_of(&self, other: &Diagram) -> bool {
        (self - other).is_empty()
    }

    pub fn size(&self) -> usize {
        self.0.node_count()
    }

    /// The set, whatever the `hidden` [variables](Space::variables) are.
    pub fn without(&self, hidden: &Diagram) -> Diagram {
        made(self.0.exists(&hidden.0))
    }

    /// The same of its intersection with `other`, which is never built.
    pub fn joined(&self, other: &Diagram, hidden: &Diagram) -> Diagram {
        made(self.0.apply_exists(BooleanOperator::And, &other.0, &hidden.0))
    }

    /// Its first variable, and what is left where that is true and where it is false.
    pub(crate) fn branches(&self) -> Option<(u32, [Diagram; 2])> {
        let (high, low) = self.0.cofactors()?;
        let level = self.0.with_manager_shared(|manager, edge| manager.get_node(edge).unwrap_inner().level());
        Some((level, [Diagram(high), Diagram(low)]))
    }

    pub(crate) fn choose(&self, then: &Diagram, otherwise: &Diagram) -> Diagram {
        made(self.0.ite(&then.0, &otherwise.0))
    }
}

/// The variables that diagrams are over: some bits for each field, each with its twin for the store after
/// a block.
///
/// The first bit of a field says in which half of its cells it is, the second in which half of those, and
/// so on. Bits that are left over do not matter, so every assignment stands for a cell.
pub struct Space {
    manager: BCDDManagerRef,
    bits: Vec<Range<u32>>,
    cells: Vec<usize>,
    truths: [Diagram; 2],
    most_nodes: usize,
    /// The count of nodes that has been paid for in steps.
    counted: Cell<usize>,
    operations: Cell<u32>,
}

impl Space {
    /// There is a field for each of these numbers of `cells`.
    pub fn new(cells: Vec<usize>, room: Room) -> Space {
        let mut total = 0;
        let bits = cells.iter().map(|count| count.next_power_of_two().ilog2());
        let bits = bits
            .map(|count| {
                total..{
                    total += count;
                    total
                }
            })
            .collect();
        if total > MOST_BITS
            || getrlimit(Resource::As).current.is_some_and(|bytes| bytes < LEAST_ADDRESS_SPACE)
        {
            budget::give_up();
        }
        let remembered = 1 << if room == Room::Small { (11 + total / 4).min(16) } else { 21 };
        // Room for nodes is only reserved. It also bounds the time of one operation, which cannot be interrupted.
        let most_nodes = 1 << [20, 23, 25][room as usize];
        budget::spend(remembered / 8);
        let manager = new_manager(most_nodes, remembered, 1);
        manager.with_manager_exclusive(|manager| manager.add_vars(2 * total));
        let truths =
            manager.with_manager_shared(|manager| [BCDDFunction::f(manager), BCDDFunction::t(manager)]);
        let (counted, operations) = Default::default();
        Space { manager, bits, cells, truths: truths.map(Diagram), counted, most_nodes, operations }
    }

    pub fn truth(&self, value: bool) -> Diagram {
        self.truths[usize::from(value)].clone()
    }

    pub fn bit_count(&self) -> u32 {
        self.bits.last().map_or(0, |bits| bits.end)
    }

    pub(crate) fn bit(&self, bit: u32, side: Side) -> Diagram {
        made(self.manager.with_manager_shared(|manager| BCDDFunction::var(manager, 2 * bit + side as u32)))
    }

    /// The field that a bit belongs to.
    pub fn field_of(&self, bit: u32) -> FieldId {
        FieldId(self.bits.partition_point(|bits| bits.end <= bit))
    }

    /// Where `field` is in `cell` or in a later one.
    pub fn at_least(&self, field: FieldId, side: Side, cell: usize) -> Diagram {
        self.threshold(self.bits[field.0].start, side, 0..self.cells[field.0], cell)
    }

    fn threshold(&self, bit: u32, side: Side, among: Range<usize>, cell: usize) -> Diagram {
        if cell <= among.start || cell >= among.end {
            return self.truth(cell <= among.start);
        }
        let [low, high] = halves(among).map(|half| self.threshold(bit + 1, side, half, cell));
        self.bit(bit, side).choose(&high, &low)
    }

    pub fn within(&self, field: FieldId, cells: Range<usize>) -> Diagram {
        &self.at_least(field, Side::Before, cells.start) - &self.at_least(field, Side::Before, cells.end)
    }

    /// The variables of some fields, to be hidden.
    pub fn variables(&self, fields: impl IntoIterator<Item = FieldId>, side: Side) -> Diagram {
        self.each_bit(fields, |bit| self.bit(bit, side))
    }

    /// Where each of the `fields` has the same bits on both sides.
    pub(crate) fn agreeing(&self, fields: impl IntoIterator<Item = FieldId>) -> Diagram {
        self.each_bit(fields, |bit| {
            let after = self.bit(bit, Side::After);
            self.bit(bit, Side::Before).choose(&after, &!&after)
        })
    }

    /// It goes from the last bit up, so that each step adds only to the top.
    fn each_bit(&self, fields: impl IntoIterator<Item = FieldId>, set: impl Fn(u32) -> Diagram) -> Diagram {
        let mut bits: Vec<u32> = fields.into_iter().flat_map(|field| self.bits[field.0].clone()).collect();
        bits.sort_unstable();
        bits.into_iter().rev().fold(self.truth(true), |below, bit| &set(bit) & &below)
    }

    /// The first field on which `set` depends, and what is left of the set in each of its cells.
    pub fn cases(&self, set: &Diagram) -> Option<(FieldId, Vec<Diagram>)> {
        let field = self.field_of(set.branches()?.0 / 2);
        Some((field, (0..self.cells[field.0]).map(|cell| self.given(set.clone(), field, cell)).collect()))
    }

    /// What is left of `set`, which depends on no earlier field, where `field` is in `cell`.
    fn given(&self, mut set: Diagram, field: FieldId, cell: usize) -> Diagram {
        let mut among = 0..self.cells[field.0];
        for bit in self.bits[field.0].clone() {
            let [low, high] = halves(among);
            let is_high = high.contains(&cell);
            among = if is_high { high } else { low };
            if let Some((_, [high, low])) = set.branches().filter(|branches| branches.0 == 2 * bit) {
                set = if is_high { high } else { low };
            }
        }
        set
    }

    /// Cells for the fields that `cell` leaves open, such that all are in `set`. One that is missing may be any.
    pub fn completion(
        &self,
        set: &Diagram,
        cell: &impl Fn(FieldId) -> Option<usize>,
    ) -> Option<Vec<(FieldId, usize)>> {
        let mut rest = set.clone();
        while let Some((level, _)) = rest.branches() {
            budget::spend(1);
            let field = self.field_of(level / 2);
            let Some(known) = cell(field) else {
                return (0..self.cells[field.0]).find_map(|tried| {
                    let mut chosen = self.completion(&self.given(rest.clone(), field, tried), cell)?;
                    chosen.push((field, tried));
                    Some(chosen)
                });
            };
            rest = self.given(rest, field, known);
        }
        (!rest.is_empty()).then(Vec::new)
    }

    /// Counts the work that has been done, of which some went over `operand`, and frees dead nodes if
    /// they are many. OxiDD would do that on another thread, at a moment that differs from run to run.
    /// It gives the number of nodes that were made.
    pub fn account(&self, operand: &Diagram) -> usize {
        let count = || self.manager.with_manager_shared(|manager| manager.approx_num_inner_nodes());
        let made = count().saturating_sub(self.counted.get());
        let mut steps = 2 * made;
        if count() > self.most_nodes / 8 * 5 {
            self.manager.with_manager_shared(|manager| manager.gc());
            if count() > self.most_nodes / 2 {
                budget::give_up();
            }
        }
        self.counted.set(count());
        self.operations.set((self.operations.get() + 1) % OPERATIONS_FOR_A_MEASUREMENT);
        if self.operations.get() == 0 {
            steps += 4 * operand.size();
        }
        budget::spend(steps);
        made
    }
}

/// The lower half has a cell if there is any.
fn halves(cells: Range<usize>) -> [Range<usize>; 2] {
    let middle = cells.start + cells.len().div_ceil(2);
    [cells.start..middle, middle..cells.end]
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;

    #[test]
    fn every_assignment_stands_for_one_cell() {
        let space = Space::new(vec![1, 5, 3, 8], Room::Small);
        for (field, count) in [(FieldId(1), 5), (FieldId(2), 3), (FieldId(3), 8)] {
            let cells = (0..count).map(|cell| space.within(field, cell..cell + 1)).collect_vec();
            assert_eq!(cells.iter().fold(space.truth(false), |all, cell| &all | cell), space.truth(true));
            for (first, second) in iproduct!(0..count, 0..count) {
                assert_eq!(cells[first].meets(&cells[second]), first == second);
                assert_eq!(space.completion(&cells[first], &|_| Some(second)).is_some(), first == second);
            }
        }
    }

    #[test]
    fn open_fields_are_given_cells_that_suit_the_others() {
        let (space, [a, b]) = (Space::new(vec![3, 5], Room::Small), [FieldId(0), FieldId(1)]);
        let set = &(&space.within(a, 0..1) & &space.within(b, 0..2))
            | &(&space.within(a, 2..3) & &space.within(b, 4..5));
        let with = |cell: usize| space.completion(&set, &|field| (field == b).then_some(cell));
        assert_eq!([1, 3, 4].map(with), [Some(vec![(a, 0)]), None, Some(vec![(a, 2)])]);
    }
}
