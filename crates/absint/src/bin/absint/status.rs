//! How a command ends.

use std::io;

use absint::answer::Verdict;
use absint::arith::budget::Stop;
use absint::drawings::Undrawn;

#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    Fails = 1,
    Unknown = 2,
    BadInput = 3,
    InternalError = 4,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Status {
        match verdict {
            Verdict::Holds => Status::Success,
            Verdict::Fails => Status::Fails,
            Verdict::Unknown(_) => Status::Unknown,
        }
    }
}

impl From<Undrawn> for Failure {
    fn from(undrawn: Undrawn) -> Failure {
        match undrawn {
            Undrawn::Input(error) => error.into(),
            Undrawn::Stopped(stop) => stop.into(),
        }
    }
}

/// Something that the user can put right.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Input(#[from] absint::frontend::Error),
    #[error("error: cannot write the result: {0}")]
    Output(#[from] io::Error),
    #[error("error: {0}")]
    Usage(String),
    /// A limit was reached before there was anything to show.
    #[error("unknown: {0}")]
    Stopped(#[from] Stop),
}
