//! The values that some variables have in a set, one tuple at a time.

use std::collections::VecDeque;

use absint_arith::{Constraint, Cube, Int, Linear, Relation, Var};
use absint_program::VarSet;

/// Whether a variable of `vars` can be more than `distance` from its value in the cube's witness.
pub(crate) fn is_wide(cube: &Cube, vars: &[Var], distance: usize) -> bool {
    unfixed(cube, vars)
        .into_iter()
        .any(|var| beyond(cube, var, distance as i64).iter().any(|far| cube.allows(far)))
}

/// Parts of `cube` whose witnesses give `vars` each tuple of values once, those near the cube's own
/// witness first (Lawler, 1972).
pub(crate) fn points(cube: &Cube, vars: &[Var]) -> impl Iterator<Item = Cube> + use<> {
    let (vars, mut first) = (unfixed(cube, vars), Some(cube.clone()));
    // Each cube has given its witness. What is left differs from that at the index or after it.
    let (mut pending, mut found) = (VecDeque::<(Cube, usize)>::new(), VecDeque::new());
    std::iter::from_fn(move || {
        if let Some(cube) = first.take() {
            pending.push_back((cube.clone(), 0));
            return Some(cube);
        }
        while found.is_empty() {
            let (cube, index) = pending.pop_front()?;
            let Some(&var) = vars.get(index) else { continue };
            found.extend(beyond(&cube, var, 0).into_iter().filter_map(|side| cube.and([side])));
            pending.extend(found.iter().map(|part| (part.clone(), index)));
            if let Some(rest) = cube.and([pin(var, cube.witness().get(var))]) {
                pending.push_front((rest, index + 1));
            }
        }
        found.pop_front()
    })
}

pub(crate) fn values_in(cube: &Cube, vars: &[Var]) -> Vec<Int> {
    vars.iter().map(|&var| cube.witness().get(var).clone()).collect()
}

pub(crate) fn pin(var: Var, value: &Int) -> Constraint {
    Constraint::zero(Linear::from(var).plus(-value))
}

/// Those of `vars` that no constraint plainly fixes.
fn unfixed(cube: &Cube, vars: &[Var]) -> Vec<Var> {
    let fixed = cube.constraints().iter().filter_map(|constraint| {
        match (constraint.relation(), constraint.expr().terms()) {
            (Relation::Zero, [(var, _)]) => Some(*var),
            _ => None,
        }
    });
    let fixed: VarSet = fixed.collect();
    vars.iter().copied().filter(|&var| !fixed.contains(var)).collect()
}

/// That `var` is more than `distance` above its value in the witness, and that it is so far below.
fn beyond(cube: &Cube, var: Var, distance: i64) -> [Constraint; 2] {
    let offset = Linear::from(var).plus(-cube.witness().get(var));
    [offset.clone(), -&offset].map(|side| Constraint::non_negative(side.plus(-distance - 1)))
}
