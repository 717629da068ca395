//! `absint graph`.

use std::path::PathBuf;

use absint::answer::{Claim, Question};
use absint::arith::budget::{self, Limits, Stop};
use absint::frontend::{Source, parse_formula};
use absint::logic::{Closure, Formula};
use absint::program::Program;
use absint::report::drawing::Drawing;
use absint::report::{graphs, model_drawing};
use absint::temporal::{Method, Options, verify};

use crate::abstraction::svg_in_time;
use crate::common::Common;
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

/// The formula, and the path formula under its outermost quantifier.
fn quantified(option: &str, text: &str, program: &Program) -> Result<(Formula, Formula), Failure> {
    let formula = parse_formula(&Source::new(option, text), program)?;
    match &formula {
        Formula::Quantified(_, path) => Ok((formula.clone(), (**path).clone())),
        _ => Err(usage(&format!("{option} needs a path formula, or one that begins with A or E"))),
    }
}

fn automaton(text: &str, program: &Program, limits: &Limits) -> Result<Drawing, Failure> {
    let mut closure = Closure::default();
    let path = closure.add(&quantified("--automaton", text, program)?.1);
    if closure.looks_back(path) {
        return Err(usage("past operators are kept in the program, not in an automaton; try --prophecy"));
    }
    Ok(budget::run(limits, || graphs::automaton(&closure, path, program.variables()))?)
}

fn prophecy_form(
    text: &str,
    kind: Prophecies,
    program: &Program,
    limits: &Limits,
) -> Result<Drawing, Failure> {
    let method = match kind {
        Prophecies::Prophecy => Method::Prophecy,
        Prophecies::Tableau => Method::Tableau,
    };
    let question = Question::from(quantified("--prophecy", text, program)?.0);
    let options = Options { method, without_samples: true, limits: limits.clone(), ..Options::default() };
    let derivation = verify(program, &question, &options)
        .derivation
        .ok_or_else(|| limits.reached().unwrap_or(Stop::Effort))?;
    // Operands come first, so the last claim with prophecies is that of the outermost quantifier.
    let draw = |claim: &Claim| match kind {
        Prophecies::Prophecy => claim
            .counter_prophecies
            .as_ref()
            .map(|own| graphs::with_counter_prophecies(program, &derivation, claim.layer, own)),
        Prophecies::Tableau => claim
            .truth_prophecies
            .as_ref()
            .map(|[_, upper]| graphs::with_truth_prophecies(program, &derivation, claim.layer, upper)),
    };
    derivation.claims.iter().rev().find_map(draw).ok_or_else(|| match (limits.reached(), kind) {
        (Some(stop), _) => stop.into(),
        (None, Prophecies::Prophecy) => {
            usage("this formula is answered without counter prophecies; try --method tableau")
        }
        (None, Prophecies::Tableau) => usage("this formula is answered without prophecies"),
    })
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
    let program = || common.read_program(&arguments.program);
    let drawing = match (&arguments.prophecy, &arguments.automaton) {
        (Some(formula), _) => prophecy_form(formula, arguments.method, &program()?, limits)?,
        (_, Some(formula)) => automaton(formula, &program()?, limits)?,
        _ if common.is_model(&arguments.program) => model_drawing(&common.read_model(&arguments.program)?),
        _ => graphs::control_flow(&program()?),
    };
    let text = match language {
        Language::Dot => drawing.dot(),
        Language::Svg => svg_in_time(drawing, limits)?,
    };
    deliver(&text, arguments.output.as_deref())?;
    Ok(Status::Success)
}
