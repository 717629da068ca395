//! `absint module`.

use absint::answer::Question;
use absint::frontend::{Source, marked_environment, parse_fixpoint_formula, parse_place};
use absint::report::Reading;

use crate::ask::{Asking, Manner};
use crate::common::Common;
use crate::finite::named_states;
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
    if common.is_model(&arguments.asking.program) {
        return arguments.asking.run_on_model(common, manner, |model| {
            model.add_environment(named_states("--environment", &arguments.environment, model)?);
            if model.environment().is_clear() {
                return Err(Failure::Usage("the environment has no state; name some with --environment, or add a line `environment S1, S2`".to_owned()));
            }
            Ok(parse_fixpoint_formula(&Source::new("formula", &arguments.formula), &*model)?.into())
        });
    }
    arguments.asking.run(common, manner, |program, source| {
        let formula = parse_fixpoint_formula(&Source::new("formula", &arguments.formula), program)?;
        let mut environment = marked_environment(source, program)?;
        for name in &arguments.environment {
            environment.extend(parse_place(&Source::new("--environment", name), program)?);
        }
        if environment.is_empty() {
            return Err(Failure::Usage("the environment has no location; name some with --environment, or mark them with `// @environment L1, L2`".to_owned()));
        }
        let question = Question { environment, ..formula.into() };
        if !question.is_within_module_checking(program) {
            return Err(Failure::Usage("in an open program, a formula that looks at the past cannot have an existential quantifier or a backward modality".to_owned()));
        }
        Ok(question)
    })
}
