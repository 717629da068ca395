//! `absint graph`.

use std::path::PathBuf;

use absint::drawings::{self, automaton, control_flow, model_drawing, prophecy_form};

use crate::abstraction::svg_in_time;
use crate::common::Common;
use crate::destinations::check_destinations;
use crate::output::deliver;
use crate::status::{Failure, Status};

/// Draw a program, its prophecy form, or a formula's automaton
#[derive(clap::Args)]
#[command(after_help = "Example: absint graph programs/stay-or-dip.t2 --prophecy \"EFG x = 1\" -o form.svg")]
pub struct Arguments {
    /// The program's file, or a finite model's
    program: PathBuf,
    /// Draw the program with the prophecies for this formula's outermost quantifier
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true, conflicts_with = "automaton")]
    prophecy: Option<String>,
    /// Draw the automaton of this path formula, which is about the program's variables
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    automaton: Option<String>,
    /// Which kind of prophecy
    #[arg(long, value_enum, default_value = "prophecy", requires = "prophecy")]
    method: Prophecies,
    /// What to write [default: svg if the output's name ends in .svg, and otherwise dot]
    #[arg(long, value_enum, ignore_case = true)]
    to: Option<Language>,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Dot,
    Svg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Prophecies {
    /// Counter prophecies: variables that determinise the program
    Prophecy,
    /// Truth prophecies: a product with the formula's automaton
    Tableau,
}

fn usage(message: &str) -> Failure {
    Failure::Usage(message.to_owned())
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    if common.json {
        return Err(usage("a graph has no JSON form; use --to dot or --to svg"));
    }
    let extension = arguments.output.as_ref().and_then(|path| path.extension()?.to_str());
    let language = match (arguments.to, extension.map(str::to_lowercase).as_deref()) {
        (Some(language), _) => language,
        (_, Some("svg")) => Language::Svg,
        (_, None | Some("dot" | "gv")) => Language::Dot,
        _ => return Err(usage("the output's name ends in neither .svg nor .dot; say which with --to")),
    };
    let limits = &common.limits();
    let outputs = [arguments.output.as_deref()];
    check_destinations([&arguments.program], outputs)?;
    let program = || {
        let program = common.read_program(&arguments.program)?;
        check_destinations(program.headers(), outputs).map(|()| program)
    };
    let kind = match arguments.method {
        Prophecies::Prophecy => drawings::Prophecies::Counter,
        Prophecies::Tableau => drawings::Prophecies::Truth,
    };
    let drawing = match (&arguments.prophecy, &arguments.automaton) {
        (Some(formula), _) => prophecy_form(formula, kind, &program()?, limits)?,
        (_, Some(formula)) => automaton(formula, &program()?, limits)?,
        _ if common.is_model(&arguments.program) => model_drawing(&common.read_model(&arguments.program)?),
        _ => control_flow(&program()?),
    };
    let text = match language {
        Language::Dot => drawing.dot(),
        Language::Svg => svg_in_time(drawing, limits)?,
    };
    deliver(&text, arguments.output.as_deref())?;
    Ok(Status::Success)
}
