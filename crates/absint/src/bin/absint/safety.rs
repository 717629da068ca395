//! `absint safety`.

use std::sync::Arc;

use absint::answer::Verdict;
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
    /// Print sat, unsat or unknown as the first line, for Horn clauses in CHC-COMP
    #[arg(long, conflicts_with_all = ["json", "precondition_only"])]
    pub chccomp: bool,
    /// After sat, print a definition of each predicate in place of the answer
    #[arg(long, requires = "chccomp")]
    model: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let manner = Manner {
        headline: arguments.chccomp.then_some(satisfiability),
        prints_model: arguments.model,
        ..Manner::default()
    };
    arguments.asking.run(common, manner, arguments)
}

fn satisfiability(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "sat",
        Verdict::Fails => "unsat",
        Verdict::Unknown(_) => "unknown",
    }
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        Query::safety(subject, &self.error_location.iter().map(String::as_str).collect_vec())
    }
}
