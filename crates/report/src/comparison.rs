//! The precision and the cost of several analyses on several programs, as a table, CSV or JSON.

use std::fmt;
use std::time::Duration;

use absint_budget::Stop;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::answer::stop_word;
use crate::tables::{spreadsheet, table};
use crate::text::printable;

#[derive(Clone, Debug)]
pub struct Comparison {
    /// The names of the analyses.
    pub domains: Vec<String>,
    pub files: Vec<FileResult>,
}

#[derive(Clone, Debug)]
pub struct FileResult {
    pub name: String,
    /// The measurements, or why there are none.
    pub outcome: Result<Measurements, Skipped>,
}

#[derive(Clone, Debug)]
pub enum Skipped {
    Unreadable(String),
    /// The limits were reached before the file's turn.
    Stopped(Stop),
}

#[derive(Clone, Debug)]
pub struct Measurements {
    /// By domain.
    pub runs: Vec<Run>,
    /// In the order of [`Comparison::pairs`]; `None` if either run did not finish.
    pub tallies: Vec<Option<Tally>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub time: Duration,
    pub stopped: Option<Stop>,
    pub was_coarsened: bool,
}

/// How the first of two invariants stands to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Stronger,
    Weaker,
    Equal,
    Incomparable,
    /// The solver gave up.
    Undecided,
}

const PRECISIONS: [&str; 5] = ["stronger", "weaker", "equal", "incomparable", "undecided"];

/// The number of loop heads of each [`Precision`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally([usize; 5]);

impl Tally {
    pub fn count(&self, precision: Precision) -> usize {
        self.0[precision as usize]
    }

    fn json(&self) -> Map<String, Value> {
        PRECISIONS.iter().zip(self.0).map(|(&name, count)| (name.to_owned(), count.into())).collect()
    }

    fn cells(&self) -> impl Iterator<Item = String> + use<> {
        self.0.into_iter().map(|count| count.to_string())
    }
}

impl FromIterator<Precision> for Tally {
    fn from_iter<I: IntoIterator<Item = Precision>>(heads: I) -> Tally {
        let mut tally = Tally::default();
        heads.into_iter().for_each(|precision| tally.0[precision as usize] += 1);
        tally
    }
}

impl FileResult {
    pub(crate) fn is_complete(&self) -> bool {
        let is_decided =
            |tally: &Option<Tally>| tally.is_some_and(|tally| tally.count(Precision::Undecided) == 0);
        self.outcome.as_ref().is_ok_and(|file| file.tallies.iter().all(is_decided))
    }
}

impl Run {
    pub(crate) fn status(&self) -> &'static str {
        self.stopped.map_or(if self.was_coarsened { "coarsened" } else { "done" }, stop_word)
    }
}

impl Skipped {
    fn status(&self) -> &'static str {
        match self {
            Skipped::Unreadable(_) => "error",
            Skipped::Stopped(stop) => stop_word(*stop),
        }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Skipped::Unreadable(message) => f.write_str(message),
            Skipped::Stopped(stop) => write!(f, "not analysed: {stop}"),
        }
    }
}

/// What one domain did on all the files.
struct Total {
    finished: usize,
    coarsened: usize,
    unfinished: usize,
    time: Duration,
}

impl Comparison {
    /// The indices of each two of `count` domains.
    pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..count).tuple_combinations()
    }

    /// The tally of each pair, over the files on which both finished.
    pub fn tallies(&self) -> Vec<Tally> {
        let mut totals = vec![Tally::default(); Comparison::pairs(self.domains.len()).count()];
        for (total, tally) in self.measured().flat_map(|file| file.tallies.iter().enumerate()) {
            totals[total]
                .0
                .iter_mut()
                .zip(tally.unwrap_or_default().0)
                .for_each(|(sum, count)| *sum += count);
        }
        totals
    }

    /// Whether everything was read, finished and decided.
    pub fn is_complete(&self) -> bool {
        self.files.iter().all(FileResult::is_complete)
    }

    pub fn json(&self) -> Value {
        let pair = |((first, second), tally): ((&String, &String), Tally)| {
            let names = [("first", first), ("second", second)]
                .map(|(key, name)| (key.to_owned(), name.as_str().into()));
            Value::Object(names.into_iter().chain(tally.json()).collect())
        };
        let domain = |(name, total): (&String, Total)| {
            let Total { finished, coarsened, unfinished, time } = total;
            json!({"name": name, "finished": finished, "coarsened": coarsened, "unfinished": unfinished, "seconds": time.as_secs_f64()})
        };
        let run = |(name, run): (&String, &Run)| json!({"domain": name, "status": run.status(), "seconds": run.time.as_secs_f64()});
        let file = |file: &FileResult| match &file.outcome {
            Err(skipped) => json!({"file": file.name, "error": skipped.to_string()}),
            Ok(Measurements { runs, tallies }) => json!({
                "file": file.name,
                "runs": self.domains.iter().zip(runs).map(run).collect_vec(),
                "pairs": self.named_pairs().zip(tallies).filter_map(|(names, tally)| Some(pair((names, (*tally)?)))).collect_vec(),
            }),
        };
        json!({
            "domains": self.totals().map(domain).collect_vec(),
            "pairs": self.named_pairs().zip(self.tallies()).map(pair).collect_vec(),
            "files": self.files.iter().map(file).collect_vec(),
        })
    }

    /// One row for each file and pair.
    pub fn csv(&self) -> Result<String, csv::Error> {
        spreadsheet(detail_header(), self.details())
    }

    /// The rows of the CSV, as a table.
    pub fn table_by_file(&self) -> String {
        table(detail_header(), 3, self.details())
    }

    fn details(&self) -> impl Iterator<Item = Vec<String>> + '_ {
        let pairs = Comparison::pairs(self.domains.len()).enumerate().collect_vec();
        self.files.iter().cartesian_product(pairs).map(|(file, (index, (first, second)))| {
            let mut row = [&file.name, &self.domains[first], &self.domains[second]]
                .map(|name| printable(name))
                .to_vec();
            let tally = file.outcome.as_ref().ok().and_then(|file| file.tallies[index]);
            row.extend(
                tally.map_or_else(|| vec![String::new(); PRECISIONS.len()], |tally| tally.cells().collect()),
            );
            for domain in [first, second] {
                row.extend(match &file.outcome {
                    Ok(file) => [file.runs[domain].status().to_owned(), seconds(file.runs[domain].time)],
                    Err(skipped) => [skipped.status().to_owned(), String::new()],
                });
            }
            row
        })
    }

    fn measured(&self) -> impl Iterator<Item = &Measurements> {
        self.files.iter().filter_map(|file| file.outcome.as_ref().ok())
    }

    fn named_pairs(&self) -> impl Iterator<Item = (&String, &String)> {
        Comparison::pairs(self.domains.len())
            .map(|(first, second)| (&self.domains[first], &self.domains[second]))
    }

    fn totals(&self) -> impl Iterator<Item = (&String, Total)> {
        self.domains.iter().enumerate().map(|(index, name)| {
            let runs = || self.measured().map(|file| file.runs[index]);
            let unfinished = runs().filter(|run| run.stopped.is_some()).count();
            let coarsened = runs().filter(|run| run.was_coarsened).count();
            (
                name,
                Total {
                    finished: runs().count() - unfinished,
                    coarsened,
                    unfinished,
                    time: runs().map(|run| run.time).sum(),
                },
            )
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.named_pairs().zip(self.tallies()).map(|((first, second), tally)| {
            [printable(first), printable(second)].into_iter().chain(tally.cells()).collect()
        });
        writeln!(
            f,
            "Loop heads at which the first domain is:\n{}",
            table(["first", "second"].into_iter().chain(PRECISIONS), 2, pairs)
        )?;
        let totals = self.totals().map(|(name, total)| {
            let counts = [total.finished, total.coarsened, total.unfinished].map(|count| count.to_string());
            [printable(name)].into_iter().chain(counts).chain([seconds(total.time)]).collect()
        });
        write!(f, "{}", table(["domain", "finished", "coarsened", "unfinished", "seconds"], 1, totals))?;
        let (mut late, mut gap) = (0, "\n");
        for file in &self.files {
            match &file.outcome {
                Err(Skipped::Unreadable(why)) => {
                    writeln!(
                        f,
                        "{}skipped {}: {}",
                        std::mem::take(&mut gap),
                        printable(&file.name),
                        printable(why)
                    )?;
                }
                Err(Skipped::Stopped(_)) => late += 1,
                Ok(_) => {}
            }
        }
        if late > 0 {
            writeln!(f, "{gap}stopped before {late} of {} files", self.files.len())?;
        }
        Ok(())
    }
}

fn detail_header() -> impl Iterator<Item = &'static str> {
    let runs = ["first_status", "first_seconds", "second_status", "second_seconds"];
    ["file", "first", "second"].into_iter().chain(PRECISIONS).chain(runs)
}

fn seconds(time: Duration) -> String {
    format!("{:.6}", time.as_secs_f64())
}
