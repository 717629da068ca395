//! Exact integer arithmetic, from numbers up to sets of integer points.
//!
//! [`Int`] → [`Linear`] → [`Constraint`] → [`Cube`] (a conjunction) → [`Set`] (a disjunction of
//! cubes). Sets are closed under the Boolean operations and projection, so they describe exactly
//! what Presburger arithmetic can. Every operation is exact; one that takes too long is ended by
//! its [budget](absint_budget), and never answers approximately.

mod coalesce;
mod constraint;
mod cube;
mod expr;
mod int;
mod linear;
mod notation;
mod nudge;
mod omega;
mod point;
mod project;
mod set;
pub mod simplex;
mod simplify;
mod tidy;

pub use constraint::{Constraint, Relation, Window};
pub use cube::Cube;
pub use expr::{Comparison, Expr, Operator};
pub use int::Int;
pub use linear::{Linear, Var};
pub use notation::{Infix, SmtLib};
pub use point::Point;
pub use project::Projection;
pub use set::Set;
