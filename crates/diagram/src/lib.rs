//! Finite abstractions of programs, and their sets and moves as binary decision diagrams (Bryant, 1986).
//!
//! An [`Abstraction`] is plain data: *fields* that each say in which *cell* a linear term lies, and a
//! [`Circuit`] over them for each block. A [`Machine`] takes images under it. Nothing here says that an
//! abstraction fits any program: an engine makes one, and the checker verifies it.

mod abstraction;
mod chain;
mod circuit;
mod machine;
mod space;
mod table;

pub use abstraction::{AbstractBlock, Abstraction, Cell, Change, Field, FieldId, Rank, Trend};
pub use chain::Chain;
pub use circuit::{Circuit, Gate, Side, Wire};
pub use machine::{Machine, Move};
pub use space::{Diagram, Room, Space};
pub use table::{NodeTable, TableNode};
