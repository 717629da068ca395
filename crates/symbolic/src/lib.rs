//! The engine that checks a finite abstraction of the program with decision diagrams (Burch, Clarke,
//! McMillan, Dill and Hwang, 1992).
//!
//! A variable with few values keeps them all. Of the others, each linear term that is compared keeps the
//! interval that it lies in, and the intervals are refined by weakest preconditions, further at each
//! level. Where a block's result is then not determined, a proof of `E` has to cope with each one, and a
//! term that keeps moving towards a bound is a ranking function (Kesten and Pnueli, 2000).

mod abstraction;
mod boxes;
mod check;
mod discovery;
mod engine;
mod lower;
mod order;
mod outcome;
mod product;
mod reading;
mod run;
mod source;
mod upper;

pub use engine::{Symbolic, suits_diagrams};
