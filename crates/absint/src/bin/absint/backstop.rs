//! Ending a command that has not heeded its limits.
//!
//! The analyses look at the limits as they go, and stop with what they have found. Some calls
//! cannot: one multiplication of huge numbers, parts of Z3, reading from a pipe that stays open.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use absint::answer::Reason;
use absint::arith::budget::{Limits, Stop};
use absint::report::reason_word;
use serde_json::json;

use crate::output::{note, write_to};
use crate::status::{Failure, Status};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// How long an analysis has, after its limit, to return. What it has found is lost after that.
const PATIENCE: Duration = Duration::from_secs(1);

/// The backstop holds this lock while it ends the process, so no result is begun meanwhile.
static IS_ARMED: Mutex<bool> = Mutex::new(true);

/// What a command prints when it is stopped with nothing to show.
#[derive(Clone, Copy)]
pub enum Unanswered {
    Json,
    Verdict,
    /// The first line is this word.
    CompetitionWord(&'static str),
    Precondition,
    /// Standard output is for something that a line of text would spoil.
    Nothing,
}

impl Unanswered {
    pub fn report(self, stop: Stop) -> Status {
        let (line, reason) = (Failure::Stopped(stop), reason_word(Reason::from(stop)));
        let object =
            json!({"verdict": "unknown", "reason": reason, "exact": false, "initial": [], "warnings": []});
        let text = match self {
            Unanswered::Json => format!("{object}\n"),
            Unanswered::Verdict => format!("{line}\n"),
            Unanswered::CompetitionWord(word) => format!("{word}\n{line}\n"),
            Unanswered::Precondition => "false\n".to_owned(),
            Unanswered::Nothing => String::new(),
        };
        if matches!(self, Unanswered::Precondition | Unanswered::Nothing) {
            note(line);
        }
        write_to(io::stdout().lock(), &text).map_or(Status::BadInput, |()| Status::Unknown)
    }
}

pub fn arm(limits: Limits, unanswered: Unanswered) {
    let watch = move || {
        let stop = loop {
            std::thread::sleep(WATCH_INTERVAL);
            if let Some(stop) = limits.reached() {
                break stop;
            }
        };
        std::thread::sleep(PATIENCE);
        let is_armed = IS_ARMED.lock().unwrap_or_else(PoisonError::into_inner);
        if *is_armed {
            tracing::info!("the analysis has not returned");
            std::process::exit(unanswered.report(stop) as i32);
        }
    };
    if let Err(error) = std::thread::Builder::new().spawn(watch) {
        tracing::warn!("a step that cannot be interrupted may outlast the limits: {error}");
    }
}

/// From now on the command is left to finish, since it has a result to give.
pub fn disarm() {
    *IS_ARMED.lock().unwrap_or_else(PoisonError::into_inner) = false;
}
