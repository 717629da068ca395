//! Questions for Z3, in the terms of `absint-arith`.
//!
//! Each thread makes its context and its solver on first use, and keeps them. Every call ends when
//! the limits of the enclosing [`absint_budget::run`] are reached, but is not counted as
//! effort. Giving up is an [`Unknown`], never an answer.

mod decode;
mod deepening;
mod definition;
mod encode;
mod encoder;
mod hitting;
mod horn;
mod lift;
mod script;
mod session;
mod terms;
mod words;

use absint_arith::{Constraint, Point, Set, Var};
use absint_budget::Stop;
use z3::ast::Ast;

pub use deepening::{Deepening, Numbers};
pub use definition::definition;
pub use hitting::least_hitting_set;
pub use horn::{Guidance, HornAnswer, HornClause, HornSolver};
pub use script::is_satisfiable;
pub use terms::TermSolver;

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("Z3 gave up: {0}")]
    GaveUp(String),
    #[error("Z3 answered with a term that is not linear arithmetic: {0}")]
    Unreadable(String),
    #[error("the answer depends on a bit operation on numbers of more than 64 bits")]
    Approximate,
}

/// A quantifier-free condition on integer variables.
#[derive(Clone, Debug)]
pub enum Formula {
    Holds(Constraint),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
}

impl Formula {
    /// The union of some conjunctions.
    pub fn any_of(conjunctions: impl IntoIterator<Item = impl IntoIterator<Item = Constraint>>) -> Formula {
        let cases = conjunctions.into_iter().map(|all| all.into_iter().map(Formula::Holds).collect());
        Formula::Or(cases.map(Formula::And).collect())
    }

    pub fn negated(self) -> Formula {
        Formula::Not(Box::new(self))
    }
}

impl From<&Set> for Formula {
    fn from(set: &Set) -> Formula {
        Formula::any_of(set.cubes().iter().map(|cube| cube.constraints().iter().cloned()))
    }
}

/// The values of `shown` at a point that satisfies all of `formulas`, if there is one.
pub fn find_model(formulas: &[&Formula], shown: &[Var]) -> Result<Option<Point>, Unknown> {
    let read = |model: &z3::Model| {
        shown.iter().map(|&var| Ok((var, decode::value(model, &encode::variable(var))?))).collect()
    };
    session::check(|| formulas.iter().map(|formula| encode::formula(formula)).collect(), read)
}

/// Whether every point that satisfies `premise` satisfies `conclusion`.
pub fn implies(premise: &Formula, conclusion: &Formula) -> Result<bool, Unknown> {
    Ok(find_model(&[premise, &conclusion.clone().negated()], &[])?.is_none())
}

/// The points that some values of the `hidden` variables extend to a point of `set`.
/// Each cube gets this many of Z3's `resource_units`, which do not depend on the clock.
pub fn eliminate_exists(set: &Set, hidden: &[Var], resource_units: u32) -> Result<Set, Unknown> {
    let mut result = Set::empty();
    for cube in set.cubes() {
        if !cube.vars().any(|var| hidden.contains(&var)) {
            result.insert(cube.clone());
            continue;
        }
        let cases = session::eliminate(resource_units, || {
            let bound: Vec<_> = hidden.iter().map(|&var| encode::variable(var)).collect();
            let bound: Vec<&dyn Ast> = bound.iter().map(|var| var as &dyn Ast).collect();
            z3::ast::exists_const(&bound, &[], &encode::formula(&Formula::from(&Set::from(cube.clone()))))
        })?;
        result.extend(decode::set(&cases)?);
    }
    Ok(result)
}
