//! `absint abstract`, and the options of abstraction refinement.

use std::path::PathBuf;

use absint::arith::budget::{Limits, Stop};
use absint::drawings::{Drawing, MOST_LAID_OUT, model_drawing};
use absint::frontend::{Source, parse_condition};
use absint::refine::{Abstraction, MAX_STATES, Observed, abstraction};
use absint::report::abstraction_json;
use clap::ValueEnum;

use crate::common::Common;
use crate::destinations::check_destinations;
use crate::output::deliver;
use crate::status::{Failure, Status};

/// Print the partial model of a program over some predicates or variables
#[derive(clap::Args)]
#[command(after_help = "Example: absint abstract programs/countdown.t2 --predicates \"x = 0, x % 2 = 0\"")]
pub struct Arguments {
    /// The program's file
    program: PathBuf,
    /// Conditions whose truth a state shows
    #[arg(long, value_name = "P1,P2", value_delimiter = ',', allow_hyphen_values = true)]
    predicates: Vec<String>,
    /// Variables whose values a state shows, as far as the program's constants reach
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    visible: Vec<String>,
    /// What to write [default: what the extension of --output names, or else kripke]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "json")]
    to: Option<Form>,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Kripke,
    #[value(alias = "gv")]
    Dot,
    Svg,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let limits = common.limits();
    let program = &common.read_program(&arguments.program)?;
    check_destinations(program.headers().iter().chain([&arguments.program]), [arguments.output.as_deref()])?;
    let predicate = |text: &String| parse_condition(&Source::new("--predicates", text), program);
    let variable = |name: &String| absint::frontend::parse_variable(&Source::new("--visible", name), program);
    let observed = Observed {
        predicates: arguments.predicates.iter().map(predicate).collect::<Result<_, _>>()?,
        visible: arguments.visible.iter().map(variable).collect::<Result<_, _>>()?,
    };
    let Abstraction { model, states } = &match abstraction(program, &observed, &limits) {
        Ok(abstraction) => abstraction,
        Err(Stop::Effort) => {
            return Err(Failure::Usage(format!("the model has more than {MAX_STATES} states; observe less")));
        }
        Err(stop) => return Err(stop.into()),
    };
    let named =
        arguments.output.as_ref().and_then(|path| Form::from_str(path.extension()?.to_str()?, true).ok());
    let text = match arguments.to.or(named).unwrap_or(Form::Kripke) {
        _ if common.json => format!("{}\n", abstraction_json(program, model, states)),
        Form::Kripke => model.to_string(),
        Form::Dot => model_drawing(model).dot(),
        Form::Svg => svg_in_time(model_drawing(model), &limits)?,
    };
    deliver(&text, arguments.output.as_deref())?;
    Ok(Status::Success)
}

pub fn svg_in_time(drawing: Drawing, limits: &Limits) -> Result<String, Failure> {
    let refusal = || format!("a picture has at most {MOST_LAID_OUT} nodes and edges; use --to dot");
    drawing.svg_within(limits)?.ok_or_else(|| Failure::Usage(refusal()))
}
