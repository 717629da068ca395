//! Abstract interpretation and temporal verification of integer programs.
//!
//! [`Query`] asks a temporal question, and [`analysis`] computes and compares invariants. The
//! crates behind them are re-exported for everything else that the command does.
//!
//! ```
//! use absint::frontend::{Source, parse_t2};
//!
//! let text = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(x != 0); x := x - 1; TO: 1;";
//! let program = parse_t2(&Source::new("countdown", text))?;
//! let answered = absint::Query::ctlstar(&program, "AF x = 0")?.answer();
//! assert_eq!(answered.view().precondition(), "x >= 0");
//! # Ok::<(), absint::frontend::Error>(())
//! ```

pub mod analysis;
pub mod evidence;
mod query;
pub mod subformulas;
mod undefined;

use std::path::Path;

pub use absint_answer as answer;
pub use absint_arith as arith;
pub use absint_certificate as certificate;
pub use absint_checker as checker;
pub use absint_domains as domains;
pub use absint_fixpoint as fixpoint;
pub use absint_frontend as frontend;
pub use absint_games as games;
pub use absint_logic as logic;
pub use absint_program as program;
pub use absint_refine as refine;
pub use absint_report as report;
pub use absint_temporal as temporal;
pub use absint_witness as witness;
pub use query::{Answered, Query};
pub use undefined::UndefinedBehaviour;

/// Reads the program in a file, in the format that its extension names, or else as T2.
pub fn read_program(path: &Path) -> Result<program::Program, frontend::Error> {
    read_program_as(path, None)
}

/// Reads the program in a file, in `format` if there is one.
pub fn read_program_as(
    path: &Path,
    format: Option<frontend::Format>,
) -> Result<program::Program, frontend::Error> {
    parse_program(&frontend::Source::read(path)?, format, &program::Dialect::default())
}

/// Reads a program in `format`, or else in the one that the extension of its file names, or else
/// as T2. If it is in C, `dialect` says what it means.
pub fn parse_program(
    source: &frontend::Source,
    format: Option<frontend::Format>,
    dialect: &program::Dialect,
) -> Result<program::Program, frontend::Error> {
    let format = format.or_else(|| frontend::Format::of(source.path())).unwrap_or(frontend::Format::T2);
    format.parse_in(dialect, source)
}
