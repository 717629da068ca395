//! The `absint` command.

mod abstraction;
mod ask;
mod backstop;
mod bench;
mod check;
mod common;
mod compare;
mod ctlstar;
mod destinations;
mod dialect;
mod formula;
mod generate;
mod graph;
mod invariants;
mod method;
mod minimize;
mod module;
mod mu;
mod output;
mod page;
mod progress;
mod relate;
mod safety;
mod signals;
mod status;
mod terminate;

use std::process::ExitCode;

use absint::program::Conventions;
use clap::{CommandFactory, Parser, Subcommand};

use crate::backstop::Unanswered;
use crate::common::Common;
use crate::output::note;
use crate::status::{Failure, Status};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Abstract interpretation and temporal verification of integer programs.
#[derive(Parser)]
#[command(
    name = "absint",
    version,
    after_help = "Exit status: 0 holds or done, 1 fails, 2 unknown, 3 bad input or usage, 4 internal error."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Ctlstar(ctlstar::Arguments),
    Mu(mu::Arguments),
    Module(module::Arguments),
    Terminate(terminate::Arguments),
    Safety(safety::Arguments),
    Check(check::Arguments),
    Abstract(abstraction::Arguments),
    Invariants(invariants::Arguments),
    Compare(compare::Arguments),
    Bench(bench::Arguments),
    Graph(graph::Arguments),
    Relate(relate::Arguments),
    Formula(formula::Arguments),
    Minimize(minimize::Arguments),
    Generate(generate::Arguments),
}

fn run(Arguments { command, mut common }: Arguments) -> Result<Status, Failure> {
    if matches!(&command, Command::Terminate(terminate) if terminate.termcomp) {
        common.c.conventions.get_or_insert(Conventions::Mathematical);
    }
    common.start_logging();
    let unanswered = match &command {
        // An experiment's time limit is for each of its runs.
        Command::Bench(_) | Command::Generate(_) => return dispatch(command, &common),
        _ if common.json => Unanswered::Json,
        Command::Terminate(terminate) if terminate.termcomp => Unanswered::CompetitionWord("MAYBE"),
        Command::Safety(safety) if safety.chccomp => Unanswered::CompetitionWord("unknown"),
        Command::Ctlstar(ctlstar::Arguments { asking, .. })
        | Command::Mu(mu::Arguments { asking, .. })
        | Command::Module(module::Arguments { asking, .. })
        | Command::Terminate(terminate::Arguments { asking, .. })
        | Command::Safety(safety::Arguments { asking, .. }) => {
            if asking.precondition_only {
                Unanswered::Precondition
            } else {
                Unanswered::Verdict
            }
        }
        _ => Unanswered::Nothing,
    };
    backstop::arm(common.limits(), unanswered);
    let outcome = dispatch(command, &common);
    backstop::disarm();
    if let Err(Failure::Stopped(stop)) = outcome { Ok(unanswered.report(stop)) } else { outcome }
}

fn dispatch(command: Command, common: &Common) -> Result<Status, Failure> {
    match command {
        Command::Ctlstar(arguments) => ctlstar::run(&arguments, common),
        Command::Terminate(arguments) => terminate::run(&arguments, common),
        Command::Mu(arguments) => mu::run(&arguments, common),
        Command::Module(arguments) => module::run(&arguments, common),
        Command::Safety(arguments) => safety::run(&arguments, common),
        Command::Generate(arguments) => generate::run(&arguments, Arguments::command()),
        Command::Check(arguments) => check::run(&arguments, common),
        Command::Abstract(arguments) => abstraction::run(&arguments, common),
        Command::Invariants(arguments) => invariants::run(&arguments, common),
        Command::Compare(arguments) => compare::run(&arguments, common),
        Command::Bench(arguments) => bench::run(&arguments, common),
        Command::Graph(arguments) => graph::run(&arguments, common),
        Command::Relate(arguments) => relate::run(&arguments, common),
        Command::Formula(arguments) => formula::run(&arguments, common),
        Command::Minimize(arguments) => minimize::run(&arguments, common),
    }
}

fn main() -> ExitCode {
    let status = match Arguments::try_parse() {
        // A panic has printed its own message.
        Ok(arguments) => std::panic::catch_unwind(|| run(arguments)).unwrap_or(Ok(Status::InternalError)),
        Err(usage) => usage
            .print()
            .map(|()| if usage.use_stderr() { Status::BadInput } else { Status::Success })
            .map_err(Failure::from),
    };
    let status = status.unwrap_or_else(|failure| {
        note(failure);
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
