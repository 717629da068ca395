//! `absint check`.

use std::path::PathBuf;

use absint::checker::Certificate;
use absint::checker::{Error, check, dialect_of};
use absint::frontend::Source;
use absint::report::CheckView;

use crate::common::Common;
use crate::destinations::check_destinations;
use crate::output::{deliver, print};
use crate::status::{Failure, Status};

/// Verify a certificate that --certificate has written
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 valid, 1 invalid, 2 not decided, 3 unreadable.\n\n\
                  Example: absint check programs/gcd.t2 proof.json")]
pub struct Arguments {
    /// The program's file
    program: PathBuf,
    /// The certificate's file
    certificate: PathBuf,
    /// Also write the obligations in SMT-LIB, for another solver; it must answer unsat to each
    #[arg(long, value_name = "FILE")]
    emit_smt2: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let limits = common.limits();
    let (text, source) = (Source::read(&arguments.program)?, Source::read(&arguments.certificate)?);
    let malformed = |cause: String| {
        Failure::Usage(format!("{} is not a certificate that can be read: {cause}", source.name))
    };
    let certificate = &Certificate::parse(&source.text).map_err(|cause| malformed(cause.to_string()))?;
    let dialect = dialect_of(certificate).map_err(|cause| malformed(cause.to_string()))?;
    let program = &common.parse_program(&text, &common.c.over(dialect)?)?;
    let inputs = program.headers().iter().chain([&arguments.program, &arguments.certificate]);
    check_destinations(inputs, [arguments.emit_smt2.as_deref()])?;
    let mut script = arguments.emit_smt2.as_ref().map(|_| String::new());
    let outcome = &check(program, certificate, &limits, script.as_mut());
    let status = match outcome {
        Ok(_) => Status::Success,
        Err(Error::Rejected(_)) => Status::Fails,
        Err(Error::Undecided(_)) => Status::Unknown,
        Err(Error::Malformed(cause)) => return Err(malformed(cause.clone())),
    };
    if let Some((path, script)) = arguments.emit_smt2.as_ref().zip(script) {
        deliver(&script, Some(path))?;
    }
    let view = CheckView { program, certificate, outcome };
    print(&if common.json { format!("{}\n", view.json()) } else { view.to_string() })?;
    Ok(status)
}
