//! Integer transition systems, in the formats of the Termination Competition and of CHC-COMP. Each reader parses
//! to [`tree::Tree`]s, translates their terms with [`term`], and hands its rules to [`system`].

mod allowance;
pub(crate) mod ari;
mod arithmetic;
pub(crate) mod horn;
pub(crate) mod koat;
pub(crate) mod pushdown;
mod system;
mod term;
mod tree;
