//! The manifest of an experiment, as far as its text tells. The files and the options that it names
//! are not looked at.

use std::num::NonZeroU64;
use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use crate::error::Mistake;
use crate::{Error, Source};

const COMMANDS: [&str; 6] = ["ctlstar", "mu", "module", "terminate", "safety", "invariants"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_MB: u64 = 4096;

/// It has at least one configuration and one entry.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub timeout: Duration,
    pub memory_mb: u64,
    pub configurations: Vec<Configuration>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Configuration {
    pub name: String,
    #[serde(default)]
    pub options: Vec<String>,
}

/// A `[[question]]`, about one program or about each in a folder.
#[derive(Clone, Debug)]
pub struct Entry {
    pub span: Range<usize>,
    pub name: Option<String>,
    pub command: String,
    pub program: String,
    pub program_span: Range<usize>,
    /// What follows the program on the command line: the formula and the options.
    pub arguments: Vec<String>,
    /// Whether the property is expected to hold.
    pub holds: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    timeout: Option<Spanned<f64>>,
    memory_mb: Option<NonZeroU64>,
    #[serde(default)]
    configuration: Vec<Spanned<Configuration>>,
    #[serde(default)]
    question: Vec<Spanned<WrittenQuestion>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenQuestion {
    name: Option<String>,
    command: Spanned<String>,
    program: Spanned<String>,
    formula: Option<String>,
    #[serde(default)]
    options: Vec<String>,
    expect: Option<Spanned<String>>,
}

impl Manifest {
    pub fn parse(source: &Source) -> Result<Manifest, Error> {
        read(&source.text).map_err(|mistake| mistake.in_source(source))
    }
}

fn read(text: &str) -> Result<Manifest, Mistake> {
    let written: Written =
        toml::from_str(text).map_err(|error| Mistake::new(error.span().unwrap_or(0..0), error.message()))?;
    let timeout = written.timeout.map_or(Ok(DEFAULT_TIMEOUT), |seconds| {
        let duration =
            Duration::try_from_secs_f64(*seconds.get_ref()).ok().filter(|duration| !duration.is_zero());
        duration.ok_or_else(|| Mistake::new(seconds.span(), "expected a positive number of seconds"))
    })?;
    if let Some(second) =
        written.configuration.iter().duplicates_by(|configuration| &configuration.get_ref().name).next()
    {
        return Err(Mistake::new(
            second.span(),
            format!("two configurations are named `{}`", second.get_ref().name),
        ));
    }
    let mut configurations = written.configuration.into_iter().map(Spanned::into_inner).collect_vec();
    if configurations.is_empty() {
        configurations.push(Configuration { name: "default".to_owned(), options: Vec::new() });
    }
    let entries: Vec<Entry> = written.question.into_iter().map(entry).try_collect()?;
    if entries.is_empty() {
        return Err(Mistake::new(0..0, "the manifest has no [[question]]"));
    }
    let memory_mb = written.memory_mb.map_or(DEFAULT_MEMORY_MB, NonZeroU64::get);
    Ok(Manifest { timeout, memory_mb, configurations, entries })
}

fn entry(question: Spanned<WrittenQuestion>) -> Result<Entry, Mistake> {
    let span = question.span();
    let WrittenQuestion { name, command, program, formula, options, expect } = question.into_inner();
    if !COMMANDS.contains(&command.get_ref().as_str()) {
        return Err(Mistake::new(command.span(), format!("expected one of {}", COMMANDS.join(", "))));
    }
    let holds = expect.map(|written| match written.get_ref().as_str() {
        _ if command.get_ref() == "invariants" => {
            Err(Mistake::new(written.span(), "`invariants` gives no verdict"))
        }
        "holds" => Ok(true),
        "fails" => Ok(false),
        _ => Err(Mistake::new(written.span(), "expected `holds` or `fails`")),
    });
    Ok(Entry {
        span,
        name,
        holds: holds.transpose()?,
        command: command.into_inner(),
        program_span: program.span(),
        program: program.into_inner(),
        arguments: formula.into_iter().chain(options).collect(),
    })
}
