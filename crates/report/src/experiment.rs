//! The results of questions under several configurations, as a table, CSV, JSON Lines or LaTeX.

use std::fmt;

pub use absint_frontend::manifest::Configuration;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::tables::{spreadsheet, table, tabular};
use crate::text::printable;

#[derive(Clone, Debug)]
pub struct Experiment {
    pub setting: Setting,
    pub configurations: Vec<Configuration>,
    pub questions: Vec<Question>,
}

/// What every run has in common.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    pub version: String,
    pub machine: String,
    pub timeout: f64,
    pub memory_mb: u64,
}

#[derive(Clone, Debug)]
pub struct Question {
    pub name: String,
    /// The command line, without a configuration's options.
    pub arguments: Vec<String>,
    pub expected: Option<Outcome>,
    /// By configuration; `None` if it has not been run.
    pub runs: Vec<Option<Run>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub outcome: Outcome,
    /// By the clock, for the whole process.
    pub seconds: f64,
    /// The most resident memory, in megabytes, if it was measured.
    pub peak_mb: Option<u64>,
    /// How many runs were allowed at once.
    pub jobs: usize,
    /// The reason for `unknown`, or the message of an error.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Holds,
    Fails,
    /// An analysis that has no verdict came to its end.
    Done,
    Unknown,
    Timeout,
    Memory,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Judgement {
    Correct,
    /// There is an answer, and none was expected.
    Unchecked,
    Wrong,
    Unsolved,
    Error,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        ["holds", "fails", "done", "unknown", "timeout", "memory", "error"][self as usize]
    }
}

impl Question {
    pub fn judge(&self, run: &Run) -> Judgement {
        match (run.outcome, self.expected) {
            (Outcome::Unknown | Outcome::Timeout | Outcome::Memory, _) => Judgement::Unsolved,
            (Outcome::Error, _) => Judgement::Error,
            (_, None) => Judgement::Unchecked,
            (outcome, Some(expected)) if outcome == expected => Judgement::Correct,
            _ => Judgement::Wrong,
        }
    }

    pub fn is_solved(&self, configuration: usize) -> bool {
        let judgement = self.runs[configuration].as_ref().map(|run| self.judge(run));
        matches!(judgement, Some(Judgement::Correct | Judgement::Unchecked))
    }
}

const SUMMARY: [&str; 8] =
    ["configuration", "solved", "wrong", "unknown", "timeout", "memory", "error", "seconds"];

const RECORD: [&str; 14] = [
    "question",
    "configuration",
    "expected",
    "outcome",
    "judgement",
    "seconds",
    "detail",
    "arguments",
    "jobs",
    "timeout",
    "memory_mb",
    "version",
    "machine",
    "peak_mb",
];

impl Experiment {
    /// The runs that have been made, in the manifest's order.
    pub fn runs(&self) -> impl Iterator<Item = (&Question, &Configuration, &Run)> {
        self.questions.iter().flat_map(|question| {
            let runs = self.configurations.iter().zip(&question.runs);
            runs.filter_map(move |(configuration, run)| Some((question, configuration, run.as_ref()?)))
        })
    }

    pub fn missing(&self) -> usize {
        self.questions.len() * self.configurations.len() - self.runs().count()
    }

    pub fn has(&self, judgement: Judgement) -> bool {
        self.runs().any(|(question, _, run)| question.judge(run) == judgement)
    }

    pub fn json(&self) -> Value {
        json!({"configurations": self.totals(), "runs": self.objects().collect_vec(), "missing": self.missing()})
    }

    pub fn json_lines(&self) -> String {
        self.objects().map(|object| object.to_string() + "\n").collect()
    }

    pub fn csv(&self) -> Result<String, csv::Error> {
        spreadsheet(RECORD, self.records().map(|row| row.iter().map(plain).collect()))
    }

    /// Two tables that need no package: the totals, and a row for each question.
    pub fn latex(&self) -> [String; 2] {
        let totals = self.summary().map(|row| row.iter().map(rounded).collect());
        let names = self.configurations.iter().map(|configuration| configuration.name.as_str());
        let rows = self.questions.iter().map(|question| {
            let cell = |run: &Option<Run>| match run.as_ref().map(|run| (run, question.judge(run))) {
                None => "not run".to_owned(),
                Some((run, Judgement::Unsolved | Judgement::Error)) => run.outcome.word().to_owned(),
                Some((run, Judgement::Wrong)) => format!("wrong: {}", run.outcome.word()),
                Some((run, _)) => format!("{} {:.3}", run.outcome.word(), run.seconds),
            };
            [question.name.clone()].into_iter().chain(question.runs.iter().map(cell)).collect()
        });
        let comments: String = self.conditions().iter().map(|line| format!("% {line}\n")).collect();
        [tabular(SUMMARY.to_vec(), totals), tabular(["question"].into_iter().chain(names).collect(), rows)]
            .map(|table| comments.clone() + &table)
    }

    /// Lines that say how the results came about.
    pub(crate) fn conditions(&self) -> Vec<String> {
        let Setting { version, machine, timeout, memory_mb } = &self.setting;
        let jobs = self.runs().map(|(.., run)| run.jobs).max().unwrap_or(1);
        let common = [
            format!("absint {version} on {machine}"),
            format!("{timeout} s and {memory_mb} MB for each run, up to {jobs} at once"),
        ];
        let options = self.configurations.iter().map(|Configuration { name, options }| {
            format!("{name}: {}", if options.is_empty() { "no options".to_owned() } else { shell(options) })
        });
        let missing =
            (self.missing() > 0).then(|| format!("incomplete: {} runs are missing", self.missing()));
        common.into_iter().chain(options).chain(missing).map(|line| printable(&line)).collect()
    }

    /// An object for each configuration.
    pub(crate) fn totals(&self) -> Value {
        self.summary().map(|row| SUMMARY.into_iter().zip(row).collect::<Value>()).collect()
    }

    /// A row of [`SUMMARY`] for each configuration. The time is that of the solved questions.
    fn summary(&self) -> impl Iterator<Item = Vec<Value>> {
        self.configurations.iter().enumerate().map(|(index, configuration)| {
            let runs = || {
                self.questions
                    .iter()
                    .filter_map(move |question| Some((question, question.runs[index].as_ref()?)))
            };
            let solved = || runs().filter(|(question, _)| question.is_solved(index));
            let wrong = runs().filter(|(question, run)| question.judge(run) == Judgement::Wrong).count();
            let others = [Outcome::Unknown, Outcome::Timeout, Outcome::Memory, Outcome::Error]
                .map(|outcome| runs().filter(|(_, run)| run.outcome == outcome).count());
            let seconds = solved().fold(0.0, |sum, (_, run)| sum + run.seconds);
            let counts = [solved().count(), wrong].into_iter().chain(others).map(Value::from);
            [json!(configuration.name)].into_iter().chain(counts).chain([json!(seconds)]).collect()
        })
    }

    fn objects(&self) -> impl Iterator<Item = Value> {
        self.records().map(|row| RECORD.into_iter().zip(row).collect())
    }

    /// A row of [`RECORD`] for each run.
    fn records(&self) -> impl Iterator<Item = [Value; RECORD.len()]> {
        let Setting { version, machine, timeout, memory_mb } = &self.setting;
        self.runs().map(move |(question, configuration, run)| {
            [
                json!(question.name),
                json!(configuration.name),
                json!(question.expected),
                json!(run.outcome),
                json!(question.judge(run)),
                json!(run.seconds),
                json!(run.detail),
                json!(shell(&[&question.arguments[..], &configuration.options].concat())),
                json!(run.jobs),
                json!(timeout),
                json!(memory_mb),
                json!(version),
                json!(machine),
                json!(run.peak_mb),
            ]
        })
    }
}

impl fmt::Display for Experiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&table(SUMMARY, 1, self.summary().map(|row| row.iter().map(rounded).collect())))?;
        for (question, configuration, run) in self.runs() {
            let (label, what) = match (question.judge(run), question.expected) {
                (Judgement::Wrong, Some(expected)) => {
                    ("wrong", format!("{}, but `{}` was expected", run.outcome.word(), expected.word()))
                }
                (Judgement::Error, _) => ("error", run.detail.clone().unwrap_or_default()),
                _ => continue,
            };
            writeln!(
                f,
                "{}",
                printable(&format!("{label}: {} with {}: {what}", question.name, configuration.name))
            )?;
        }
        Ok(())
    }
}

fn shell(arguments: &[String]) -> String {
    arguments.iter().map(|argument| shlex::try_quote(argument).unwrap_or(argument.into())).join(" ")
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => printable(text),
        Value::Null => String::new(),
        _ => value.to_string(),
    }
}

fn rounded(value: &Value) -> String {
    value.as_f64().filter(|_| value.is_f64()).map_or_else(|| plain(value), |seconds| format!("{seconds:.3}"))
}
