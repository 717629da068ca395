//! `absint module`.

use std::sync::Arc;

use absint::frontend::Error;
use absint::report::Reading;
use absint::{Query, Subject};
use itertools::Itertools;

use crate::ask::{Asking, Manner, Pose};
use crate::common::Common;
use crate::status::{Failure, Status};

/// Prove or refute that a formula holds whichever successors an environment offers
#[derive(clap::Args)]
#[command(after_help = "Example: absint module programs/drinks.t2 \"AG EF drink = 1\"")]
pub struct Arguments {
    #[command(flatten)]
    pub asking: Asking,
    /// A formula of CTL* or the modal mu-calculus, about the future
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// The locations at which the environment chooses, beside those marked in the file
    #[arg(long, value_name = "L1,L2", value_delimiter = ',')]
    environment: Vec<String>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let manner = Manner { contrast: Some(Reading::Closed), ..Manner::default() };
    arguments.asking.run(common, manner, arguments)
}

impl Pose for Arguments {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error> {
        Query::module(subject, &self.formula, &self.environment.iter().map(String::as_str).collect_vec())
    }
}
