//! `absint mu`.

use std::sync::Arc;

use absint::frontend::Error;
use absint::report::Reading;
use absint::{Query, Subject};

use crate::ask::{Asking, Manner, Pose};
use crate::common::Common;
use crate::status::{Failure, Status};

/// Prove or refute a formula with fixpoints over states or over traces
#[derive(clap::Args)]
#[command(after_help = "Example: absint mu programs/countdown.t2 \"mu Z. x = 0 || [] Z\"")]
pub struct Arguments {
    #[command(flatten)]
    pub asking: Asking,
    /// A formula of the modal or the reversible mu-calculus, which may use CTL* too
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// Whether temporal operators speak of traces, or are checked one by one on sets of states
    #[arg(long, value_enum, default_value = "traces")]
    semantics: Semantics,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Semantics {
    Traces,
    States,
    /// Answer by traces, and show where states give another answer
    Both,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let manner = Manner {
        contrast: (arguments.semantics == Semantics::Both).then_some(Reading::ByStates),
        ..Manner::default()
    };
    arguments.asking.run(common, manner, arguments)
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        let query = Query::mu(subject, &self.formula)?;
        Ok(if self.semantics == Semantics::States { query.by_states() } else { query })
    }
}
