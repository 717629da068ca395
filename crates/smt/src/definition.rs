//! A predicate's definition in SMT-LIB.

use absint_arith::{Int, Var};
use absint_terms::{Boolean, Terms};
use itertools::Itertools;
use z3::ast::{Ast, Bool};

use crate::encode::{numeral, variable};
use crate::encoder::Encoder;

/// The `define-fun` of `name` as `body`. Each of the `parameters` says whether it is a Boolean, which the
/// body reads as 0 or 1.
pub fn definition(name: &str, parameters: &[(Var, bool)], terms: &Terms, body: Boolean) -> String {
    let declared = parameters
        .iter()
        .map(|&(var, is_boolean)| format!("({} {})", variable(var), if is_boolean { "Bool" } else { "Int" }));
    let as_number =
        |var: Var| Bool::new_const(variable(var).to_string()).ite(&numeral(&Int::ONE), &numeral(&Int::ZERO));
    let flags = parameters
        .iter()
        .filter(|entry| entry.1)
        .map(|&(var, _)| (variable(var), as_number(var)))
        .collect_vec();
    let body = Encoder::default()
        .boolean(terms, body)
        .substitute(&flags.iter().map(|(from, to)| (from, to)).collect_vec());
    format!(
        "  (define-fun |{name}| ({}) Bool\n    {})",
        { declared }.join(" "),
        body.simplify().to_string().replace('\n', "\n    ")
    )
}
