//! `absint mu`.

use std::sync::Arc;

use absint::frontend::Error;
use absint::report::Reading;
use absint::{Method, Query, Subject};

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
    /// How the formula is decided
    #[arg(long, value_enum, default_value = "auto")]
    method: MethodChoice,
    #[command(flatten)]
    refining: crate::abstraction::Refining,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodChoice {
    /// Games on sets of the program's own states, and explicit search
    Auto,
    /// Run the program, and check the graph of its states
    Explicit,
    /// Abstract to a partial model, check it in three values, and refine
    Abstraction,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Semantics {
    Traces,
    States,
    /// Answer by traces, and show where states give another answer
    Both,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let refinement = arguments.refining.method(arguments.method == MethodChoice::Abstraction)?;
    let manner = Manner {
        method: refinement.unwrap_or(match arguments.method {
            MethodChoice::Explicit => Method::Explicit,
            MethodChoice::Auto | MethodChoice::Abstraction => Method::Auto,
        }),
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
