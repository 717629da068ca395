//! What the checker needs of a model, or of the states that were found by running a program.

use absint_kripke::{Modality, Relation, State};
use absint_logic::{Closure, Id};
use fixedbitset::FixedBitSet;

/// A partial Kripke structure, with the formulas that will be asked of it.
#[derive(Clone, Copy)]
pub struct Structure<'a> {
    /// The must edges, and the may edges.
    pub edges: [&'a Relation; 2],
    /// Where histories begin.
    pub initial: &'a [State],
    /// Where a primal formula must or may be true. It has to answer for every atom but `Initial`.
    pub label: &'a dyn Fn(Id, Modality) -> Option<FixedBitSet>,
    /// Whether the two kinds of edge agree, and every atom has a value.
    pub is_complete: bool,
    pub closure: &'a Closure,
    /// The formula whose past is remembered.
    pub root: Id,
    /// The request and the grant of each Streett pair.
    pub fairness: &'a [(Id, Id)],
    /// `E true`, and whether it is known to hold in every state.
    pub has_path: Id,
    pub always_has_path: bool,
}
