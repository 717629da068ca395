//! Taking formulas apart and putting them together.

use absint_logic::{Atom, Formula, Numbering};

/// The conjunction or the disjunction of any number of formulas.
pub(crate) fn connect(mut parts: Vec<Formula>, is_conjunction: bool) -> Formula {
    match parts.len() {
        0 => Formula::Truth(is_conjunction),
        1 => parts.remove(0),
        _ if is_conjunction => Formula::And(parts),
        _ => Formula::Or(parts),
    }
}

/// The atoms of a formula, in order.
pub(crate) fn atoms_of(formula: &Formula) -> Numbering<Atom> {
    let (mut atoms, mut pending) = (Numbering::default(), vec![formula]);
    while let Some(part) = pending.pop() {
        if let Formula::Atom(atom) = part {
            atoms.number(atom.clone());
        }
        pending.extend(part.operands().iter().rev());
    }
    atoms
}

/// The formula with a proposition in the place of each atom, which has its number among `atoms`.
pub fn over_propositions(formula: &Formula, atoms: &mut Numbering<Atom>) -> Formula {
    match formula {
        Formula::Atom(atom) => Formula::proposition(atoms.number(atom.clone())),
        _ => formula.map_operands(|operand| over_propositions(operand, atoms)),
    }
}

/// What a model calls `atoms`, whose variables have these `names`.
pub(crate) fn proposition_names(atoms: &[Atom], names: &[String]) -> Vec<String> {
    atoms.iter().map(|atom| Formula::Atom(atom.clone()).text(names).replace('"', "")).collect()
}
