//! `absint safety`.

use std::sync::Arc;

use absint::frontend::Error;
use absint::{Query, Subject};
use itertools::Itertools;

use crate::ask::{Asking, Manner, Pose};
use crate::common::Common;
use crate::status::{Failure, Status};

/// Prove or refute that no assertion fails and no error location is reached
#[derive(clap::Args)]
#[command(after_help = "Example: absint safety programs/buffer.t2 --error-location overflow")]
pub struct Arguments {
    #[command(flatten)]
    pub asking: Asking,
    /// A location that must never be reached; may be repeated
    #[arg(long, value_name = "LOCATION")]
    error_location: Vec<String>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    arguments.asking.run(common, Manner::default(), arguments)
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        Query::safety(subject, &self.error_location.iter().map(String::as_str).collect_vec())
    }
}
