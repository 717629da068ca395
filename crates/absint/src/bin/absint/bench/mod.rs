//! `absint bench`.

mod digest;
mod journal;
mod process;
mod questions;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use absint::frontend::Source;
use absint::frontend::manifest::Manifest;
use absint::report::experiment::{Experiment, Judgement, Question, Run, Setting};
use absint::report::experiment_page;
use itertools::{Itertools, iproduct};
use rayon::iter::{ParallelBridge, ParallelIterator};

use self::digest::Digests;
use self::journal::Journal;
use self::process::Runner;
use crate::common::{Common, seconds};
use crate::compare::progress_bar;
use crate::destinations::{cannot_write, check_destinations};
use crate::output::{deliver, note, print};
use crate::page::Reporting;
use crate::status::{Failure, Status};

const RESULTS: [&str; 4] = ["results.csv", "results.jsonl", "totals.tex", "questions.tex"];

/// Run an experiment: every question of a manifest under every configuration
#[derive(clap::Args)]
#[command(after_help = "Example: absint bench experiments/prophecies.toml --report prophecies.html")]
pub struct Arguments {
    /// A TOML file of questions and configurations
    manifest: PathBuf,
    /// The folder for the results [default: the manifest's name, with -results]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// How many runs go at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The limit for each run; 0 takes the manifest's
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = seconds)]
    timeout: Duration,
    /// Make every run again, even if its result is known
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    if common.format.is_some() || common.c.dialect()? != Default::default() {
        return Err(Failure::Usage(
            "--format and the options for C belong among the options in the manifest".to_owned(),
        ));
    }
    let source = Source::read(&arguments.manifest)?;
    let manifest = Manifest::parse(&source)?;
    let memory_mb = common.memory.unwrap_or(manifest.memory_mb);
    let programs =
        arguments.manifest.parent().filter(|path| *path != Path::new("")).unwrap_or(Path::new("."));
    let timeout = if arguments.timeout.is_zero() { manifest.timeout } else { arguments.timeout };
    let jobs = arguments.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let runner = Runner {
        executable: std::env::current_exe()?,
        folder: programs.to_owned(),
        timeout,
        memory_mb,
        jobs,
        interrupt: common.limits().interrupt,
    };
    let setting = Setting {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        machine: process::machine(),
        timeout: timeout.as_secs_f64(),
        memory_mb,
    };
    let questions = questions::questions(&manifest, &source, &runner)?;
    let mut experiment = Experiment { setting, configurations: manifest.configurations, questions };
    let folder = arguments.output.clone().unwrap_or_else(|| {
        format!("{}-results", arguments.manifest.file_stem().unwrap_or_default().display()).into()
    });
    std::fs::create_dir_all(&folder).map_err(|cause| cannot_write(&folder, cause))?;
    let inputs = experiment.questions.iter().map(|question| programs.join(&question.arguments[1]));
    let outputs = RESULTS.iter().chain([&journal::NAME]).map(|name| folder.join(name)).collect_vec();
    let outputs = outputs.iter().map(|path| Some(&**path)).chain([arguments.reporting.path()]);
    check_destinations(inputs.chain([arguments.manifest.clone()]), outputs)?;
    let journal = Journal::open(&folder, &experiment.setting, &runner)?;
    complete(&mut experiment, &journal, &runner, arguments.fresh)?;
    // The journal has the new runs, and what is incomplete must not replace what may be complete.
    let keeps_earlier = experiment.missing() > 0 && folder.join(RESULTS[0]).exists();
    if !keeps_earlier {
        save(&experiment, &folder)?;
    }
    if experiment.missing() == 0 || !arguments.reporting.exists() {
        arguments.reporting.write(|| Ok(experiment_page(&experiment)))?;
    }
    let results = if keeps_earlier { "earlier results are still" } else { "results are" };
    print(&match common.json {
        true => format!("{}\n", experiment.json()),
        false => format!("{experiment}The {results} in {}\n", folder.display()),
    })?;
    if experiment.missing() > 0 {
        note(format_args!("interrupted with {} runs to go; the same command resumes", experiment.missing()));
    }
    Ok(match experiment.missing() {
        _ if experiment.has(Judgement::Wrong) => Status::Fails,
        _ if experiment.has(Judgement::Error) => Status::BadInput,
        0 => Status::Success,
        _ => Status::Unknown,
    })
}

/// Fills in each run, from the journal or by making it.
fn complete(
    experiment: &mut Experiment,
    journal: &Journal,
    runner: &Runner,
    fresh: bool,
) -> Result<(), Failure> {
    let Experiment { configurations, questions, .. } = experiment;
    let (mut pending, mut digests) = (Vec::new(), Digests::new(runner));
    for (row, column) in iproduct!(0..questions.len(), 0..configurations.len()) {
        let (Question { name, arguments, .. }, configuration) = (&questions[row], &configurations[column]);
        let arguments = [&arguments[..], &configuration.options].concat();
        let entry = journal.entry(name, &configuration.name, digests.of(&arguments), arguments);
        match journal.recall(&entry).filter(|_| !fresh) {
            Some(run) => questions[row].runs[column] = Some(run),
            None => pending.push((row, column, entry)),
        }
    }
    let total = questions.len() * configurations.len();
    if pending.len() < total {
        note(format_args!(
            "{} of {total} runs are known from before; --fresh makes them again",
            total - pending.len()
        ));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(runner.jobs.min(total)).build();
    let pool = pool.map_err(|error| Failure::Usage(format!("cannot start the jobs: {error}")))?;
    let progress = progress_bar(pending.len());
    let make =
        |(row, column, entry): &(usize, usize, journal::Entry)| -> io::Result<(usize, usize, Option<Run>)> {
            let run = runner.run(&entry.arguments)?;
            run.iter().try_for_each(|run| journal.record(entry, run))?;
            progress.inc(1);
            Ok((*row, *column, run))
        };
    let made: io::Result<Vec<_>> = pool.install(|| pending.iter().par_bridge().map(make).collect());
    progress.finish_and_clear();
    for (row, column, run) in made? {
        questions[row].runs[column] = run;
    }
    Ok(())
}

fn save(experiment: &Experiment, folder: &Path) -> Result<(), Failure> {
    let [totals, questions] = experiment.latex();
    let texts = [experiment.csv().map_err(io::Error::from)?, experiment.json_lines(), totals, questions];
    RESULTS.iter().zip(texts).try_for_each(|(name, text)| deliver(&text, Some(&folder.join(name))))
}
