//! `absint check`.

use std::path::PathBuf;

use absint::checker::{Certificate, Error, check, check_model, dialect_of};
use absint::frontend::Source;
use absint::report::{CheckView, Checked};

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
    let source = Source::read(&arguments.certificate)?;
    let malformed = |cause: String| {
        Failure::Usage(format!("{} is not a certificate that can be read: {cause}", source.name))
    };
    let certificate = &Certificate::parse(&source.text).map_err(|cause| malformed(cause.to_string()))?;
    let dialect = dialect_of(certificate).map_err(|cause| malformed(cause.to_string()))?;
    let mut script = arguments.emit_smt2.as_ref().map(|_| String::new());
    let (files, outputs) = ([&arguments.program, &arguments.certificate], [arguments.emit_smt2.as_deref()]);
    let (program, model);
    let (subject, outcome) = if common.is_model(&arguments.program) {
        check_destinations(files, outputs)?;
        model = common.read_model(&arguments.program)?;
        (Checked::Model(&model), &check_model(&model, certificate, &limits, script.as_mut()))
    } else {
        program = common.parse_program(&Source::read(&arguments.program)?, &common.c.over(dialect)?)?;
        check_destinations(program.headers().iter().chain(files), outputs)?;
        (Checked::Program(&program), &check(&program, certificate, &limits, script.as_mut()))
    };
    let status = match outcome {
        Ok(_) => Status::Success,
        Err(Error::Rejected(_)) => Status::Fails,
        Err(Error::Undecided(_)) => Status::Unknown,
        Err(Error::Malformed(cause)) => return Err(malformed(cause.clone())),
    };
    if let Some((path, script)) = arguments.emit_smt2.as_ref().zip(script) {
        deliver(&script, Some(path))?;
    }
    let view = CheckView { subject, certificate, outcome };
    print(&if common.json { format!("{}\n", view.json()) } else { view.to_string() })?;
    Ok(status)
}
