//! `absint ctlstar`.

use absint::answer::Question;
use absint::frontend::{Source, Subject, parse_formula};
use absint::temporal::Method;

use crate::ask::{Asking, FairnessPairs, Manner};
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
    /// How path formulas beyond CTL are reduced
    #[arg(long, value_enum, default_value = "auto")]
    method: MethodChoice,
    #[command(flatten)]
    refining: crate::abstraction::Refining,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodChoice {
    /// Truth prophecies, then counter prophecies if the verdict is still open
    Auto,
    /// Counter prophecies, eliminated with Z3
    Prophecy,
    /// Truth prophecies: a product with the formula's automaton
    Tableau,
    /// Abstract to a partial model, check it in three values, and refine
    Abstraction,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let refinement = arguments.refining.separation(arguments.method == MethodChoice::Abstraction)?;
    let method = match arguments.method {
        MethodChoice::Auto => Method::Auto,
        MethodChoice::Prophecy => Method::Prophecy,
        MethodChoice::Tableau | MethodChoice::Abstraction => Method::Tableau,
    };
    let manner = Manner { method, refinement, ..Manner::default() };
    if common.is_model(&arguments.asking.program) {
        return arguments.asking.run_on_model(common, manner, |model| pose(arguments, (&*model).into()));
    }
    arguments.asking.run(common, manner, |program, _| pose(arguments, program.into()))
}

fn pose(arguments: &Arguments, subject: Subject) -> Result<Question, Failure> {
    let formula = parse_formula(&Source::new("formula", &arguments.formula), subject)?;
    Ok(Question { fairness: arguments.fairness.parse(subject)?, ..formula.into() })
}
