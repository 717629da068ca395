//! Conditions on the cells of fields, with shared parts.

use absint_budget as budget;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::abstraction::FieldId;

/// The output of a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wire(pub usize);

impl Wire {
    pub const TRUE: Wire = Wire(0);
    pub const FALSE: Wire = Wire(1);

    pub fn of(truth: bool) -> Wire {
        if truth { Wire::TRUE } else { Wire::FALSE }
    }
}

/// Which of a block's two stores a test reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// The field is in this cell, which is not its first, or in a later one.
    AtLeast {
        field: FieldId,
        side: Side,
        cell: usize,
    },
    Not(Wire),
    And(Box<[Wire]>),
    Or(Box<[Wire]>),
}

/// Each gate is stored once, and after its operands.
#[derive(Clone, Debug)]
pub struct Circuit(IndexSet<Gate, FxBuildHasher>);

impl Default for Circuit {
    fn default() -> Circuit {
        Circuit(IndexSet::from_iter([Gate::And([].into()), Gate::Or([].into())]))
    }
}

impl std::ops::Index<Wire> for Circuit {
    type Output = Gate;

    fn index(&self, wire: Wire) -> &Gate {
        &self.0[wire.0]
    }
}

impl Circuit {
    pub fn gates(&self) -> impl ExactSizeIterator<Item = &Gate> {
        self.0.iter()
    }

    pub fn add(&mut self, gate: Gate) -> Wire {
        budget::spend(1);
        Wire(self.0.insert_full(gate).0)
    }

    pub fn not(&mut self, operand: Wire) -> Wire {
        match self[operand] {
            _ if operand <= Wire::FALSE => Wire::of(operand == Wire::FALSE),
            Gate::Not(inner) => inner,
            _ => self.add(Gate::Not(operand)),
        }
    }

    pub fn and(&mut self, operands: impl IntoIterator<Item = Wire>) -> Wire {
        self.connect(operands.into_iter().collect(), true, Gate::And)
    }

    pub fn or(&mut self, operands: impl IntoIterator<Item = Wire>) -> Wire {
        self.connect(operands.into_iter().collect(), false, Gate::Or)
    }

    fn connect(&mut self, mut operands: Vec<Wire>, unit: bool, gate: fn(Box<[Wire]>) -> Gate) -> Wire {
        operands.retain(|&operand| operand != Wire::of(unit));
        operands.dedup();
        match operands[..] {
            [only] => only,
            _ if operands.contains(&Wire::of(!unit)) => Wire::of(!unit),
            _ => self.add(gate(operands.into())),
        }
    }
}
