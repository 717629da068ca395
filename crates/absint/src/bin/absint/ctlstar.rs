//! `absint ctlstar`.

use std::sync::Arc;

use absint::frontend::Error;
use absint::{Query, Subject};

use crate::ask::{Asking, FairnessPairs, Manner, Pose};
use crate::common::Common;
use crate::status::{Failure, Status};

/// Prove or refute a CTL* formula, and say from which initial states it holds
#[derive(clap::Args)]
#[command(after_help = "Example: absint ctlstar programs/countdown.t2 \"AF x = 0\"")]
pub struct Arguments {
    #[command(flatten)]
    pub asking: Asking,
    /// A CTL*, CTL or LTL formula, which may have past operators
    #[arg(allow_hyphen_values = true)]
    formula: String,
    #[command(flatten)]
    fairness: FairnessPairs,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    arguments.asking.run(common, Manner::default(), arguments)
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        self.fairness.added_to(Query::ctlstar(subject, &self.formula)?)
    }
}
