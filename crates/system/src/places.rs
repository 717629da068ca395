//! Formulas that speak of places alone. One of safety can name thousands.

use absint_kripke::complement;
use absint_logic::{Atom, Closure, Id, Node};
use absint_program::{Location, Program};
use fixedbitset::FixedBitSet;

/// If `id` is a place, or a conjunction of places and their negations: the locations where it is true.
pub fn locations_where(program: &Program, closure: &Closure, id: Id) -> Option<FixedBitSet> {
    let conjuncts = if let Node::And(operands) = &closure[id] { &operands[..] } else { &[id] };
    let mut locations = complement(FixedBitSet::with_capacity(program.locations().len()));
    for &conjunct in conjuncts {
        let Node::Atom(Atom::At(name)) = &closure[conjunct.primal()] else { return None };
        let place = program.place(name).unwrap_or_default().into_iter().map(Location::index);
        match conjunct.is_primal() {
            true => locations.intersect_with(&place.collect()),
            false => place.for_each(|location| locations.remove(location)),
        }
    }
    Some(locations)
}
