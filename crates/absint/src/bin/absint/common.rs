//! The options that every command takes.

use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use absint::arith::budget::{self, Limits, MemoryLimit};
use absint::frontend::{Format, Source, parse_kripke};
use absint::program::{Dialect, Model, Program};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};
use tracing::Level;

use crate::dialect::DialectOptions;
use crate::signals::interrupt_on_signals;
use crate::status::Failure;

pub const MEGABYTE: u64 = 1_000_000;
/// Address space that is mapped but hardly used: the libraries, the stacks and the allocators' reserves.
const RESERVED_BYTES: u64 = 300 * MEGABYTE;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Stop after this long, and print what has been found
    #[arg(long, global = true, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// Stop on using this much memory, and print what has been found [default: half of what there is]
    #[arg(long, global = true, value_name = "MB")]
    pub memory: Option<u64>,
    /// Read the program in this format [default: the one that its extension names, or else t2]
    #[arg(long, global = true, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Format::names()).try_map(|name| name.parse::<Format>()))]
    pub format: Option<Format>,
    /// Log progress to standard error; repeat for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(flatten)]
    pub c: DialectOptions,
    #[arg(skip)]
    limits: OnceLock<Limits>,
}

impl Common {
    pub fn read_program(&self, path: &Path) -> Result<Program, Failure> {
        self.parse_program(&Source::read(path)?, &self.c.dialect()?)
    }

    pub fn parse_program(&self, source: &Source, dialect: &Dialect) -> Result<Program, Failure> {
        Ok(budget::run(&self.limits(), || absint::parse_program(source, self.format, dialect))??)
    }

    pub fn read_model(&self, path: &Path) -> Result<Model, Failure> {
        Ok(budget::run(&self.limits(), || parse_kripke(&Source::read(path)?))??)
    }

    /// Whether the file is to be read as a finite model.
    pub fn is_model(&self, path: &Path) -> bool {
        self.format.or_else(|| Format::of(path)) == Some(Format::Kripke)
    }

    pub fn start_logging(&self) {
        let level = match self.verbose {
            0 => return,
            1 => Level::INFO,
            2 => Level::DEBUG,
            _ => Level::TRACE,
        };
        tracing_subscriber::fmt()
            .with_max_level(level)
            .with_timer(tracing_subscriber::fmt::time::uptime())
            .with_target(false)
            .with_writer(io::stderr)
            .log_internal_errors(false)
            .init();
    }

    /// The first call starts the clock, and makes a signal stop the analysis as the time limit would.
    pub fn limits(&self) -> Limits {
        let start = || {
            let bytes =
                self.memory.map_or_else(default_memory, |megabytes| megabytes.saturating_mul(MEGABYTE));
            let limits = Limits { memory: Some(MemoryLimit::new(bytes)), ..Limits::after(self.timeout) };
            interrupt_on_signals(&limits.interrupt);
            limits
        };
        self.limits.get_or_init(start).clone()
    }
}

/// Half of what the machine, the control group and `ulimit` allow. The other half is for a table
/// that doubles between two readings.
fn default_memory() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let address_space = [Resource::As, Resource::Data]
        .map(|resource| getrlimit(resource).current.map(|bytes| bytes - RESERVED_BYTES.min(bytes / 2)));
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let group = machine.and_then(|_| system.cgroup_limits()).map(|group| group.total_memory);
    [machine, group].into_iter().chain(address_space).flatten().min().unwrap_or(u64::MAX) / 2
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds that is not negative".to_owned())
}
