//! The questions of a manifest. Every mistake that needs no analysis is found before the first run.

use std::collections::HashSet;
use std::path::Path;

use absint::frontend::manifest::{Configuration, Entry, Manifest};
use absint::frontend::{Error, Source};
use absint::report::experiment::{Outcome, Question};
use clap::{Command, CommandFactory};
use itertools::Itertools;

use super::process::Runner;
use crate::compare::program_files;

/// Questions times configurations.
const MAX_RUNS: usize = 1_000_000;

pub fn questions(manifest: &Manifest, source: &Source, runner: &Runner) -> Result<Vec<Question>, Error> {
    let Manifest { configurations, entries, .. } = manifest;
    let (mut questions, mut names, mut samples) = (Vec::new(), HashSet::new(), Vec::new());
    for entry in entries {
        let path = runner.folder.join(&entry.program);
        let files = program_files(std::slice::from_ref(&path));
        if files.is_empty() || !path.exists() {
            return Err(source
                .error_at(entry.program_span.clone(), format!("found no program at {}", path.display())));
        }
        if (questions.len() + files.len()) * configurations.len() > MAX_RUNS {
            let message = format!("the experiment has more than the limit of {MAX_RUNS} runs");
            return Err(source.error_at(entry.span.clone(), message));
        }
        samples.push((entry, questions.len()));
        for file in &files {
            let (name, arguments) = (name(entry, &path, file), arguments(entry, &runner.folder, file));
            if !names.insert(name.clone()) {
                return Err(source.error_at(entry.span.clone(), format!("two questions are named `{name}`")));
            }
            let expected = entry.holds.map(|holds| if holds { Outcome::Holds } else { Outcome::Fails });
            questions.push(Question { name, arguments, expected, runs: vec![None; configurations.len()] });
        }
    }
    let mut parser = crate::Arguments::command().no_binary_name(true);
    for ((entry, first), configuration) in samples.into_iter().cartesian_product(configurations) {
        check_usage(&mut parser, runner, &questions[first], configuration)
            .map_err(|message| source.error_at(entry.span.clone(), message))?;
    }
    Ok(questions)
}

/// Of the question about `file`, which is `path` or lies in it.
fn name(entry: &Entry, path: &Path, file: &Path) -> String {
    let short = match path.is_dir() {
        true => file.strip_prefix(path).unwrap_or(file).display().to_string(),
        false => file.file_name().unwrap_or_default().display().to_string(),
    };
    match &entry.name {
        Some(name) if path.is_dir() => format!("{name}/{short}"),
        Some(name) => name.clone(),
        None => [&entry.command, &short].into_iter().chain(&entry.arguments).join(" "),
    }
}

/// The command line, as it is run in `folder`.
fn arguments(entry: &Entry, folder: &Path, file: &Path) -> Vec<String> {
    let program = file.strip_prefix(folder).unwrap_or(file).display().to_string();
    let program = if program.starts_with('-') { format!("./{program}") } else { program };
    [&entry.command, &program].into_iter().chain(&entry.arguments).cloned().collect()
}

fn check_usage(
    parser: &mut Command,
    runner: &Runner,
    question: &Question,
    configuration: &Configuration,
) -> Result<(), String> {
    let words = runner.command_line(&[&question.arguments[..], &configuration.options].concat());
    parser.try_get_matches_from_mut(words).map(drop).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
        format!("with the configuration `{}`: {}", configuration.name, cause.trim_start_matches("error: "))
    })
}
