//! The run that explains an answer.
//!
//! Counter prophecies and abstraction give no evidence, and a search cannot fold the loops of a long
//! run. Then the question is asked again, of truth prophecies.

use std::time::{Duration, Instant};

use absint_answer::{Answer, Question};
use absint_budget::{self as budget, Limits};
use absint_portfolio::{Method, Options, verify};
use absint_program::Program;
use absint_system::Goal;
use absint_witness::{Missing, Witness};

/// The steps that may go into asking again for the sake of a run alone.
pub(crate) const EFFORT_FOR_A_RUN: u64 = 3_000_000;
/// A run is given this long even when the search has used all the time.
const LEAST_TIME_FOR_A_RUN: Duration = Duration::from_millis(100);
/// Several such moments together end within this of the time limit.
const MOST_OVERTIME: Duration = Duration::from_millis(250);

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
    let is_by_search = answer.proofs.first().is_some_and(|proof| proof.evidence.grounds().is_some());
    let (missing, method) = match absint_witness::witness(program, question, answer, &limits) {
        Err(Missing::NoEvidence) => (Missing::NoEvidence, Method::Auto),
        Err(missing) if is_by_search => (missing, Method::Tableau),
        outcome => return outcome,
    };
    let goal = Goal { needs_evidence: true, ..Goal::default() };
    let options = Options { method, goal, limits: limits.clone(), ..Options::default() };
    let again = budget::attempt(EFFORT_FOR_A_RUN, || verify(program, question, &options));
    let again = again.ok().filter(|again| again.verdict == answer.verdict).ok_or(missing)?;
    absint_witness::witness(program, question, &again, &limits)
}
