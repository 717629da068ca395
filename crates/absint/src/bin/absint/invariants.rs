//! `absint invariants`, and the options that it shares with `absint compare`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use absint::analysis::{
    Catalog, Configuration, Request, Settings, Target, ThresholdChoice, find_invariants, parse_predicates,
    verify_inductive,
};
use absint::frontend::{Source, parse_condition};
use absint::program::Program;
use absint::report::invariants::{InvariantsView, Verification};
use absint::report::invariants_page;

use crate::common::Common;
use crate::destinations::check_destinations;
use crate::output::print;
use crate::page::Reporting;
use crate::status::{Failure, Status};

/// Print the program with what is true at each location
#[derive(clap::Args)]
#[command(
    after_help = "Example: absint invariants programs/countdown.t2 --domain interval+congruence --verify"
)]
pub struct Arguments {
    /// The program's file
    program: PathBuf,
    /// sign, constant, interval, congruence, affine, zone, octagon, polyhedra, predicate or
    /// boolean-predicate; A+B is a reduced product
    #[arg(long, default_value = "polyhedra")]
    domain: String,
    /// Find instead the states that may reach one that satisfies this
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    backward: Option<String>,
    /// Show each step of the iteration, and the bounds that widening lost
    #[arg(long)]
    steps: bool,
    /// Have Z3 confirm that the invariants are inductive
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    tuning: Tuning,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Analysis options")]
pub struct Tuning {
    /// How often a loop head grows by a join before it is widened
    #[arg(long, value_name = "N", default_value_t = Settings::default().delay)]
    delay: usize,
    /// Where a widened bound may stop: none, auto (the program's constants), or integers
    #[arg(long, value_name = "N1,N2", default_value = "none", allow_hyphen_values = true)]
    thresholds: ThresholdChoice,
    /// The most passes of narrowing
    #[arg(long, value_name = "N", default_value_t = Settings::default().narrowing)]
    narrowing: usize,
    /// The most disjuncts at a location
    #[arg(long, value_name = "N", default_value_t = Settings::default().disjuncts)]
    disjuncts: NonZeroUsize,
    /// For the predicate domains [default: the comparisons that the program tests]
    #[arg(long, value_name = "P1,P2", value_delimiter = ',', allow_hyphen_values = true)]
    pub predicates: Vec<String>,
}

impl Tuning {
    pub fn configure(&self, domain: &str) -> Result<Configuration, Failure> {
        let Tuning { delay, narrowing, disjuncts, .. } = *self;
        let defaults = Settings { delay, narrowing, disjuncts, thresholds: self.thresholds.clone() };
        Catalog::default().configure(domain, &defaults).map_err(|error| Failure::Usage(error.to_string()))
    }
}

fn target(text: &str, program: &Program) -> Result<Target, Failure> {
    let condition = parse_condition(&Source::new("--backward", text), program)?;
    Target::new(&condition, program).map_err(|error| Failure::Usage(format!("--backward: {error}")))
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let limits = common.limits();
    let configuration = arguments.tuning.configure(&arguments.domain)?;
    let program = &common.read_program(&arguments.program)?;
    check_destinations(program.headers().iter().chain([&arguments.program]), [arguments.reporting.path()])?;
    let backward = arguments.backward.as_deref();
    let request = Request {
        backward: backward.map(|text| target(text, program)).transpose()?,
        predicates: parse_predicates(&arguments.tuning.predicates, program)?,
        records_steps: arguments.steps,
        limits,
    };
    let invariants = &find_invariants(program, &configuration, &request);
    let verification = (arguments.verify && invariants.stopped.is_none())
        .then(|| verify_inductive(program, &invariants.at, request.backward.as_ref(), &request.limits));
    let view = InvariantsView {
        program,
        domain: &configuration.name,
        backward,
        invariants,
        verification: verification.as_ref(),
    };
    arguments.reporting.about(&arguments.program, &request.limits, |input| invariants_page(input, view))?;
    print(&if common.json { format!("{}\n", view.json()) } else { view.to_string() })?;
    Ok(match verification {
        Some(Verification::Refuted(_)) => Status::InternalError,
        Some(Verification::Unknown(_)) => Status::Unknown,
        _ if invariants.stopped.is_some() => Status::Unknown,
        _ => Status::Success,
    })
}
