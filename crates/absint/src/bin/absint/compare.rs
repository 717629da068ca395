//! `absint compare`.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use absint::analysis::{Comparing, compare};
use absint::frontend::Format;
use absint::report::comparison::Skipped;
use absint::report::comparison_page;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::common::{Common, seconds};
use crate::destinations::check_destinations;
use crate::invariants::Tuning;
use crate::output::{note, print};
use crate::page::{Reporting, command_line};
use crate::status::{Failure, Status};

/// As much as the main thread has, since reading a program recurses into its expressions.
const STACK_BYTES: usize = 8 << 20;

/// Compare the precision and the cost of abstract domains
#[derive(clap::Args)]
#[command(after_help = "Example: absint compare programs --domains interval,interval:thresholds,octagon")]
pub struct Arguments {
    /// Files, or folders to search for programs
    #[arg(required = true)]
    programs: Vec<PathBuf>,
    /// Two or more domains, each with any analysis options of its own, as in octagon:delay=0:disjuncts=2
    #[arg(long, value_name = "D1,D2", value_delimiter = ',', default_value = "interval,octagon,polyhedra")]
    domains: Vec<String>,
    /// Give up on one analysis of one file after this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    run_timeout: Duration,
    /// How many analyses to run at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print a row for each file and pair, above the totals
    #[arg(long, conflicts_with_all = ["csv", "json"])]
    by_file: bool,
    /// Print a row for each file and pair, as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    tuning: Tuning,
}

/// The named files, and those under the named folders whose extension is that of a format. What
/// cannot be searched is listed too, so that it is reported as a file that cannot be read.
pub fn program_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name());
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) if entry.path().is_dir() => None,
        Ok(entry) => (entry.depth() == 0 || Format::of(entry.path()).is_some()).then(|| entry.into_path()),
        Err(error) => error.path().map(PathBuf::from),
    });
    files.unique().collect()
}

/// It is drawn only on a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {elapsed} so far");
    let progress = ProgressBar::new(length as u64).with_style(style.expect("the template is well formed"));
    progress.enable_steady_tick(Duration::from_millis(500));
    progress
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let comparing = Comparing {
        format: common.format,
        dialect: common.c.dialect()?,
        predicates: arguments.tuning.predicates.clone(),
        run_limit: Some(arguments.run_timeout),
        limits: common.limits(),
    };
    let configurations: Vec<_> =
        arguments.domains.iter().map(|domain| arguments.tuning.configure(domain)).try_collect()?;
    if configurations.len() < 2 {
        return Err(Failure::Usage("--domains needs at least two, as in `interval,octagon`".to_owned()));
    }
    let mut files = program_files(&arguments.programs);
    // A finite model has no numbers for a domain to find.
    files.retain(|file| arguments.programs.contains(file) || Format::of(file) != Some(Format::Kripke));
    if files.is_empty() {
        let mut extensions = Format::names().filter(|&name| name != "kripke");
        return Err(Failure::Usage(format!("found no file that ends in .{}", extensions.join(", ."))));
    }
    check_destinations(&files, [arguments.reporting.path()])?;
    let threads = arguments.jobs.map_or(0, NonZeroUsize::get).min(files.len() * configurations.len());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| Failure::Usage(format!("cannot start the jobs: {error}")))?;

    let progress = progress_bar(files.len());
    let comparison = pool.install(|| compare(&files, &configurations, &comparing, || progress.inc(1)));
    progress.finish_and_clear();

    arguments.reporting.write(|| Ok(comparison_page(&comparison, &command_line())))?;

    let mut unreadable = 0;
    for file in &comparison.files {
        if let Err(Skipped::Unreadable(why)) = &file.outcome {
            unreadable += 1;
            if arguments.csv {
                note(format_args!("skipped {}: {}", file.name.escape_debug(), why.escape_debug()));
            }
        }
    }
    print(&match (common.json, arguments.csv, arguments.by_file) {
        (true, ..) => format!("{}\n", comparison.json()),
        (_, true, _) => comparison.csv().map_err(io::Error::from)?,
        (.., true) => format!("{}\n{comparison}", comparison.table_by_file()),
        _ => comparison.to_string(),
    })?;
    Ok(match unreadable {
        0 if comparison.is_complete() => Status::Success,
        0 => Status::Unknown,
        _ => Status::BadInput,
    })
}
