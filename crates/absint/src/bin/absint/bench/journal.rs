//! The runs made so far, a line each. It is only ever added to, so no interruption loses a result.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::Path;

use absint::report::experiment::{Outcome, Run, Setting};
use serde::{Deserialize, Serialize};

use super::process::Runner;
use crate::destinations::cannot_write;
use crate::status::Failure;

pub const NAME: &str = "journal.jsonl";

pub struct Journal {
    file: File,
    known: HashMap<String, Run>,
    /// Has taken in what every run depends on.
    common: DefaultHasher,
}

/// Which run a line is about.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    question: String,
    configuration: String,
    pub arguments: Vec<String>,
    /// Changes with the above, the program's text and its headers, the limits, the executable and the machine.
    fingerprint: String,
}

#[derive(Serialize, Deserialize)]
struct Line<E, R> {
    #[serde(flatten)]
    entry: E,
    #[serde(flatten)]
    run: R,
}

impl Journal {
    pub fn open(folder: &Path, setting: &Setting, runner: &Runner) -> Result<Journal, Failure> {
        let path = folder.join(NAME);
        let opened = || -> io::Result<(File, Vec<u8>)> {
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            if bytes.last().is_some_and(|&last| last != b'\n') {
                file.write_all(b"\n")?;
            }
            Ok((file, bytes))
        };
        let (file, bytes) = opened().map_err(|cause| cannot_write(&path, cause))?;
        // A line that was cut short does not parse, and its run is made again.
        let lines = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let known = lines.map(|line: Line<Entry, Run>| (line.entry.fingerprint, line.run)).collect();
        let (mut common, build) = (DefaultHasher::new(), runner.executable.metadata()?);
        (&setting.machine, runner.timeout, runner.memory_mb, build.len(), build.modified()?)
            .hash(&mut common);
        Ok(Journal { file, known, common })
    }

    /// `program` is the digest of what the run reads.
    pub fn entry(&self, question: &str, configuration: &str, program: u64, arguments: Vec<String>) -> Entry {
        let mut hasher = self.common.clone();
        (question, configuration, &arguments, program).hash(&mut hasher);
        let fingerprint = format!("{:016x}", hasher.finish());
        Entry {
            question: question.to_owned(),
            configuration: configuration.to_owned(),
            arguments,
            fingerprint,
        }
    }

    /// An error may have been the machine's, so it is never taken over.
    pub fn recall(&self, entry: &Entry) -> Option<Run> {
        self.known.get(&entry.fingerprint).filter(|run| run.outcome != Outcome::Error).cloned()
    }

    /// One write to a file that is open for appending, so that the lines of two jobs do not mix.
    pub fn record(&self, entry: &Entry, run: &Run) -> io::Result<()> {
        (&self.file).write_all((serde_json::to_string(&Line { entry, run })? + "\n").as_bytes())
    }
}
