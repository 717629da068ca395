//! The least hitting set, as an integer program.

use absint_arith::Var;
use itertools::Itertools;
use z3::ast::Int;
use z3::{Optimize, SatResult};

use crate::{Unknown, encode, session};

/// As few variables as will include one of each of `groups`, none of which is empty.
pub fn least_hitting_set(groups: &[Vec<Var>]) -> Result<Vec<Var>, Unknown> {
    let vars = groups.iter().flatten().copied().sorted().dedup().collect_vec();
    let sum = |vars: &[Var]| {
        Int::add(&vars.iter().map(|&var| encode::variable(var)).chain([Int::from_i64(0)]).collect_vec())
    };
    session::watched(|| {
        let program = Optimize::new();
        program.set_params(&session::parameters());
        for chosen in vars.iter().map(|&var| encode::variable(var)) {
            program.assert(chosen.ge(0));
            program.assert(chosen.le(1));
        }
        groups.iter().for_each(|group| program.assert(sum(group).ge(1)));
        program.minimize(&sum(&vars));
        let model = (program.check(&[]) == SatResult::Sat).then(|| program.get_model()).flatten();
        let model = model.ok_or_else(|| Unknown::GaveUp(program.get_reason_unknown().unwrap_or_default()))?;
        let value = |var: Var| model.eval(&encode::variable(var), true).and_then(|value| value.as_i64());
        Ok(vars.iter().copied().filter(|&var| value(var) == Some(1)).collect())
    })
}
