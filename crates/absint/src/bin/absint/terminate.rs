//! `absint terminate`.

use std::sync::Arc;

use absint::answer::Verdict;
use absint::frontend::Error;
use absint::{Query, Subject};

use crate::ask::{Asking, FairnessPairs, Manner, Pose};
use crate::common::Common;
use crate::status::{Failure, Status};

/// Prove or refute that every run terminates, and say from which initial states it does
#[derive(clap::Args)]
#[command(after_help = "Example: absint terminate programs/gcd.t2")]
pub struct Arguments {
    #[command(flatten)]
    pub asking: Asking,
    #[command(flatten)]
    fairness: FairnessPairs,
    /// Print YES, NO or MAYBE as the first line, for the Termination Competition
    #[arg(long, conflicts_with_all = ["json", "precondition_only"])]
    pub termcomp: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let manner = Manner { headline: arguments.termcomp.then_some(competition_word), ..Manner::default() };
    arguments.asking.run(common, manner, arguments)
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        self.fairness.added_to(Query::termination(subject))
    }
}

fn competition_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "YES",
        Verdict::Fails => "NO",
        Verdict::Unknown(_) => "MAYBE",
    }
}
