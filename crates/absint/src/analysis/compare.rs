//! Several analyses of several programs, side by side.

use std::path::{Path, PathBuf};
use std::time::Duration;

use absint_budget::{self as budget, Limits};
use absint_frontend::Format;
use absint_report::comparison::{Comparison, FileResult, Measurements, Precision, Run, Skipped, Tally};
use absint_report::invariants::{Invariant, Invariants};
use absint_smt::{Formula, Unknown, implies};
use rayon::prelude::*;

use super::{Configuration, Request, find_invariants, parse_predicates};

/// How to run a comparison. The default has no limits.
#[derive(Clone, Debug, Default)]
pub struct Comparing {
    /// The format of every file, instead of the one that its extension names.
    pub format: Option<Format>,
    /// What the files in C mean.
    pub dialect: absint_program::Dialect,
    /// For the predicate domains. Without any, they are mined from each program.
    pub predicates: Vec<String>,
    /// For each analysis of a file, and for deciding each pair on it.
    pub run_limit: Option<Duration>,
    /// For the whole comparison.
    pub limits: Limits,
}

impl Comparing {
    fn limits_of_run(&self) -> Limits {
        let of_a_run = self.run_limit.and_then(|limit| Limits::after(limit).deadline);
        Limits { deadline: of_a_run.into_iter().chain(self.limits.deadline).min(), ..self.limits.clone() }
    }
}

/// Runs each configuration on each file, in Rayon's current pool, and calls `on_file` as each ends.
pub fn compare(
    files: &[PathBuf],
    configurations: &[Configuration],
    comparing: &Comparing,
    on_file: impl Fn() + Sync,
) -> Comparison {
    let result = |path: &PathBuf| {
        let outcome = measure(path, configurations, comparing);
        on_file();
        FileResult { name: path.display().to_string(), outcome }
    };
    Comparison {
        domains: configurations.iter().map(|configuration| configuration.name.clone()).collect(),
        files: files.par_iter().with_max_len(1).map(result).collect(),
    }
}

fn measure(
    path: &Path,
    configurations: &[Configuration],
    comparing: &Comparing,
) -> Result<Measurements, Skipped> {
    if let Some(stop) = comparing.limits.reached() {
        return Err(Skipped::Stopped(stop));
    }
    let read = budget::run(&comparing.limits, || {
        let program = crate::parse_program(
            &absint_frontend::Source::read(path)?,
            comparing.format,
            &comparing.dialect,
        )?;
        Ok((parse_predicates(&comparing.predicates, &program)?, program))
    });
    let unreadable = |error: absint_frontend::Error| Skipped::Unreadable(error.message().to_owned());
    let (predicates, program) = read.map_err(Skipped::Stopped)?.map_err(unreadable)?;
    let analyze = |configuration: &Configuration| {
        let request = Request {
            predicates: predicates.clone(),
            limits: comparing.limits_of_run(),
            ..Request::default()
        };
        find_invariants(&program, configuration, &request)
    };
    let found: Vec<Invariants> = configurations.par_iter().map(analyze).collect();
    let run = |invariants: &Invariants| Run {
        time: invariants.time,
        stopped: invariants.stopped,
        was_coarsened: !invariants.coarsened.is_empty(),
    };
    let pairs = Comparison::pairs(found.len());
    Ok(Measurements {
        runs: found.iter().map(run).collect(),
        tallies: pairs
            .map(|(first, second)| tally(&found[first], &found[second], &comparing.limits_of_run()))
            .collect(),
    })
}

fn tally(first: &Invariants, second: &Invariants, limits: &Limits) -> Option<Tally> {
    let at_head = |head: usize| {
        let (first, second) = (&first.at[head], &second.at[head]);
        match budget::run(limits, || Ok::<_, Unknown>((is_within(first, second)?, is_within(second, first)?)))
        {
            Ok(Ok((true, true))) => Precision::Equal,
            Ok(Ok((true, false))) => Precision::Stronger,
            Ok(Ok((false, true))) => Precision::Weaker,
            Ok(Ok((false, false))) => Precision::Incomparable,
            Ok(Err(_)) | Err(_) => Precision::Undecided,
        }
    };
    let are_finished = first.stopped.is_none() && second.stopped.is_none();
    are_finished.then(|| first.loop_heads.iter().map(|head| at_head(head.index())).collect())
}

fn is_within(premise: &Invariant, conclusion: &Invariant) -> Result<bool, Unknown> {
    let is_plain = premise
        .iter()
        .all(|constraints| conclusion.iter().any(|other| other.iter().all(|c| constraints.contains(c))));
    Ok(is_plain || implies(&Formula::any_of(premise.clone()), &Formula::any_of(conclusion.clone()))?)
}
