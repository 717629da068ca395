//! `absint safety`.

use absint::answer::Question;
use absint::frontend::{Source, parse_place};

use crate::ask::{Asking, Manner};
use crate::common::Common;
use crate::finite::named_states;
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
    if common.is_model(&arguments.asking.program) {
        return arguments.asking.run_on_model(common, Manner::default(), |model| {
            let errors = named_states("--error-location", &arguments.error_location, model)?;
            if errors.is_empty() {
                return Err(Failure::Usage("name a state of the model with --error-location".to_owned()));
            }
            Ok(Question::avoiding(errors.into_iter().map(|state| model.state_name(state))))
        });
    }
    arguments.asking.run(common, Manner::default(), |program, _| {
        let mut errors = program.errors().to_vec();
        for name in &arguments.error_location {
            errors.extend(parse_place(&Source::new("--error-location", name), program)?);
        }
        if program.source_map().is_none() && errors.is_empty() {
            return Err(Failure::Usage(
                "the program has no assertion; name a location with --error-location".to_owned(),
            ));
        }
        Ok(Question::safety(program, &errors))
    })
}
