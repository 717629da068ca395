//! Reading a manifest. Every mistake that needs no analysis is found before the first run.

use std::collections::HashSet;
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use absint::frontend::Source;
use absint::report::experiment::{Configuration, Outcome, Question};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use clap::Parser;
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use super::process::command_line;
use crate::compare::program_files;
use crate::status::Failure;

pub struct Manifest {
    /// Where it is, which is where its paths start.
    pub folder: PathBuf,
    pub timeout: Duration,
    pub memory_mb: u64,
    pub configurations: Vec<Configuration>,
    pub questions: Vec<Question>,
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

const COMMANDS: [&str; 6] = ["ctlstar", "mu", "module", "terminate", "safety", "invariants"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_MB: u64 = 4096;

type Mistake = (Range<usize>, String);

impl Manifest {
    pub fn read(path: &Path) -> Result<Manifest, Failure> {
        let Source { name, text } = &Source::read(path)?;
        let folder = path.parent().filter(|own| *own != Path::new("")).unwrap_or(Path::new("."));
        Manifest::parse(text, folder).map_err(|(span, message)| {
            let snippet = Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(span));
            let report = Renderer::plain().render(&[Level::ERROR.primary_title(message).element(snippet)]);
            Failure::Usage(report.trim_start_matches("error: ").to_owned())
        })
    }

    fn parse(text: &str, folder: &Path) -> Result<Manifest, Mistake> {
        let written: Written = toml::from_str(text)
            .map_err(|error| (error.span().unwrap_or(0..0), error.message().to_owned()))?;
        let timeout = written.timeout.map_or(Ok(DEFAULT_TIMEOUT), |own| {
            let duration = Duration::try_from_secs_f64(*own.get_ref()).ok().filter(|own| !own.is_zero());
            duration.ok_or((own.span(), "expected a positive number of seconds".to_owned()))
        })?;
        if let Some(second) = written.configuration.iter().duplicates_by(|own| &own.get_ref().name).next() {
            return Err((second.span(), format!("two configurations are named `{}`", second.get_ref().name)));
        }
        let mut configurations = written.configuration.into_iter().map(Spanned::into_inner).collect_vec();
        if configurations.is_empty() {
            configurations.push(Configuration { name: "default".to_owned(), options: Vec::new() });
        }
        let (mut questions, mut names) = (Vec::new(), HashSet::new());
        for entry in &written.question {
            let expanded = entry.get_ref().expand(folder, configurations.len())?;
            for (question, configuration) in expanded.iter().take(1).cartesian_product(&configurations) {
                check_usage(question, configuration).map_err(|message| (entry.span(), message))?;
            }
            if let Some(second) = expanded.iter().find(|own| !names.insert(own.name.clone())) {
                return Err((entry.span(), format!("two questions are named `{}`", second.name)));
            }
            questions.extend(expanded);
        }
        if questions.is_empty() {
            return Err((0..0, "the manifest has no [[question]]".to_owned()));
        }
        let memory_mb = written.memory_mb.map_or(DEFAULT_MEMORY_MB, NonZeroU64::get);
        Ok(Manifest { folder: folder.to_owned(), timeout, memory_mb, configurations, questions })
    }
}

impl WrittenQuestion {
    /// One question for each program that it names.
    fn expand(&self, folder: &Path, configurations: usize) -> Result<Vec<Question>, Mistake> {
        let command = self.command.get_ref();
        if !COMMANDS.contains(&command.as_str()) {
            return Err((self.command.span(), format!("expected one of {}", COMMANDS.join(", "))));
        }
        let expected = self.expect.as_ref().map(|own| match own.get_ref().as_str() {
            _ if command == "invariants" => Err((own.span(), "`invariants` gives no verdict".to_owned())),
            "holds" => Ok(Outcome::Holds),
            "fails" => Ok(Outcome::Fails),
            _ => Err((own.span(), "expected `holds` or `fails`".to_owned())),
        });
        let expected = expected.transpose()?;
        let path = folder.join(self.program.get_ref());
        let files = program_files(std::slice::from_ref(&path));
        if files.is_empty() || !path.exists() {
            return Err((self.program.span(), format!("found no program at {}", path.display())));
        }
        let question = |file: &PathBuf| {
            let short = match path.is_dir() {
                true => file.strip_prefix(&path).unwrap_or(file).display().to_string(),
                false => file.file_name().unwrap_or_default().display().to_string(),
            };
            let rest = || self.formula.iter().chain(&self.options);
            let name = match &self.name {
                Some(name) if path.is_dir() => format!("{name}/{short}"),
                Some(name) => name.clone(),
                None => [command, &short].into_iter().chain(rest()).join(" "),
            };
            let program = file.strip_prefix(folder).unwrap_or(file).display().to_string();
            let program = if program.starts_with('-') { format!("./{program}") } else { program };
            let arguments = [command, &program].into_iter().chain(rest()).cloned().collect();
            Question { name, arguments, expected, runs: vec![None; configurations] }
        };
        Ok(files.iter().map(question).collect())
    }
}

fn check_usage(question: &Question, configuration: &Configuration) -> Result<(), String> {
    let arguments = [&question.arguments[..], &configuration.options].concat();
    let words = ["absint".to_owned()].into_iter().chain(command_line(&arguments, DEFAULT_TIMEOUT));
    crate::Arguments::try_parse_from(words).map(drop).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
        format!("with the configuration `{}`: {}", configuration.name, cause.trim_start_matches("error: "))
    })
}
