//! `absint ctlstar`.

use std::sync::Arc;

use absint::frontend::Error;
use absint::{Method, Query, Subject};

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
    /// How the formula is decided
    #[arg(long, value_enum, default_value = "auto")]
    method: MethodChoice,
    #[command(flatten)]
    refining: crate::abstraction::Refining,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodChoice {
    /// Truth prophecies and explicit search, then counter prophecies if the verdict is still open
    Auto,
    /// Counter prophecies, eliminated with Z3
    Prophecy,
    /// Truth prophecies: a product with the formula's automaton
    Tableau,
    /// Run the program, and check the graph of its states
    Explicit,
    /// Abstract to a partial model, check it in three values, and refine
    Abstraction,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let refinement = arguments.refining.method(arguments.method == MethodChoice::Abstraction)?;
    let method = refinement.unwrap_or(match arguments.method {
        MethodChoice::Prophecy => Method::Prophecy,
        MethodChoice::Tableau => Method::Tableau,
        MethodChoice::Explicit => Method::Explicit,
        MethodChoice::Auto | MethodChoice::Abstraction => Method::Auto,
    });
    arguments.asking.run(common, Manner { method, ..Manner::default() }, arguments)
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        self.fairness.added_to(Query::ctlstar(subject, &self.formula)?)
    }
}
