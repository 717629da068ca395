//! Answers with evidence: for a certificate, or for a run to show.
//!
//! Counter prophecies give no evidence of their own. Where evidence is wanted, it comes from truth
//! prophecies.

use std::time::{Duration, Instant};

use absint_answer::{Answer, Question};
use absint_budget::{self as budget, Limits};
use absint_program::Program;
use absint_temporal::{Method, Options, verify};
use absint_witness::{Missing, Witness};

/// The steps that may go into asking again for the sake of a run alone.
pub(crate) const EFFORT_FOR_A_RUN: u64 = 3_000_000;
/// A run is given this long even when the search has used all the time.
const LEAST_TIME_FOR_A_RUN: Duration = Duration::from_millis(100);
/// Several such moments together end within this of the time limit.
const MOST_OVERTIME: Duration = Duration::from_millis(250);

/// Like [`verify`], but by truth prophecies whatever the method, so that the answer has evidence.
pub(super) fn verify_with_evidence(program: &Program, question: &Question, options: &Options) -> Answer {
    verify(program, question, &Options { method: Method::Tableau, ..options.clone() })
}

/// The limits, with a moment more if they are reached.
pub(super) fn with_time_for_a_run(limits: &Limits) -> Limits {
    let least = Instant::now() + LEAST_TIME_FOR_A_RUN;
    let extended = |deadline: Instant| least.clamp(deadline, deadline + MOST_OVERTIME);
    Limits { deadline: limits.deadline.map(extended), ..limits.clone() }
}

/// The counterexample or the witness for `answer`, if a run can explain its verdict.
pub(super) fn witness(
    program: &Program,
    question: &Question,
    answer: &Answer,
    limits: &Limits,
) -> Result<Option<Witness>, Missing> {
    let limits = with_time_for_a_run(limits);
    if answer.has_evidence() || !absint_witness::can_have_run(question, answer) {
        return absint_witness::witness(program, question, answer, &limits);
    }
    let options = Options { limits: limits.clone(), ..Options::default() };
    let again = budget::attempt(EFFORT_FOR_A_RUN, || verify_with_evidence(program, question, &options));
    let again = again.ok().filter(|again| again.verdict == answer.verdict).ok_or(Missing::NoEvidence)?;
    absint_witness::witness(program, question, &again, &limits)
}
