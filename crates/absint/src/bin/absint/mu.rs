//! `absint mu`.

use absint::frontend::{Source, Subject, parse_fixpoint_formula};
use absint::report::Reading;

use crate::ask::{Asking, Manner};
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
    /// Games on the program's own states
    Auto,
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
    let manner = Manner {
        refinement: arguments.refining.separation(arguments.method == MethodChoice::Abstraction)?,
        contrast: (arguments.semantics == Semantics::Both).then_some(Reading::ByStates),
        ..Manner::default()
    };
    let pose = |subject: Subject| {
        let formula = parse_fixpoint_formula(&Source::new("formula", &arguments.formula), subject)?;
        Ok(if arguments.semantics == Semantics::States { formula.by_states() } else { formula }.into())
    };
    if common.is_model(&arguments.asking.program) {
        return arguments.asking.run_on_model(common, manner, |model| pose((&*model).into()));
    }
    arguments.asking.run(common, manner, |program, _| pose(program.into()))
}
