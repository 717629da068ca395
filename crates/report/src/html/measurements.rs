//! The page for several analyses of several inputs: tables, plots and a matrix.

use itertools::Itertools;
use serde_json::json;

use crate::comparison::{Comparison, FileResult, Precision, Run};
use crate::experiment::{Experiment, Judgement, Outcome};

/// `command` gives the options that the result depends on.
pub fn comparison_page(comparison: &Comparison, command: &str) -> String {
    let count = comparison.domains.len();
    let mut matrix = vec![vec![0; count]; count];
    for ((first, second), tally) in Comparison::pairs(count).zip(comparison.tallies()) {
        matrix[first][second] = tally.count(Precision::Stronger);
        matrix[second][first] = tally.count(Precision::Weaker);
    }
    let cell = |run: &Run| json!({"status": run.status(), "seconds": run.time.as_secs_f64(), "solved": run.stopped.is_none()});
    let row = |file: &FileResult| match &file.outcome {
        Ok(measured) => json!({"name": file.name, "cells": measured.runs.iter().map(cell).collect_vec()}),
        Err(skipped) => json!({"name": file.name, "cells": [], "remark": skipped.to_string()}),
    };
    let totals = comparison.json();
    let (files, finished) =
        (comparison.files.len(), comparison.files.iter().filter(|file| file.is_complete()).count());
    let (title, summary) = if finished == files {
        (format!("{count} domains on {files} files"), "")
    } else {
        let caution = "A pair is counted only on the files that both of its domains finished, and the plots \
                       have only the runs that finished.";
        (format!("Incomplete: {count} domains on {finished} of {files} files"), caution)
    };
    let data = json!({
        "title": title,
        "summary": summary,
        "caption": (finished < files).then(|| format!("incomplete: {finished} of {files} files")),
        "command": command,
        "input": "file",
        "success": "finished",
        "names": comparison.domains,
        "rows": comparison.files.iter().map(row).collect_vec(),
        "totals": totals["domains"],
        "pairs": totals["pairs"],
        "matrix": matrix,
        "meaning": "Loop heads at which the row's invariant is strictly stronger than the column's.",
    });
    super::page(&data, include_str!("measurements.js"))
}

pub fn experiment_page(experiment: &Experiment) -> String {
    let Experiment { configurations, questions, .. } = experiment;
    let only = |first: usize, second: usize| {
        questions.iter().filter(|question| question.is_solved(first) && !question.is_solved(second)).count()
    };
    let indices = || 0..configurations.len();
    let rows = questions.iter().map(|question| {
        let cell = |(index, run): (usize, &Option<crate::experiment::Run>)| match run {
            None => json!({"status": "not run"}),
            Some(run) => json!({
                "status": run.outcome.word(),
                "seconds": run.seconds,
                "solved": question.is_solved(index),
                "wrong": matches!(question.judge(run), Judgement::Wrong | Judgement::Error),
                "detail": run.detail,
            }),
        };
        let cells = question.runs.iter().enumerate().map(cell).collect_vec();
        json!({"name": question.name, "remark": question.expected.map(Outcome::word), "cells": cells})
    });
    let caption =
        (experiment.missing() > 0).then(|| format!("incomplete: {} runs to go", experiment.missing()));
    let prefix = if caption.is_some() { "Incomplete: " } else { "" };
    let data = json!({
        "title": format!("{prefix}{} configurations on {} questions", configurations.len(), questions.len()),
        "caption": caption,
        "summary": experiment.conditions().join("\n"),
        "input": "question",
        "remark": "expected",
        "success": "solved",
        "names": configurations.iter().map(|configuration| &configuration.name).collect_vec(),
        "rows": rows.collect_vec(),
        "totals": experiment.totals(),
        "matrix": indices().map(|row| indices().map(|column| only(row, column)).collect_vec()).collect_vec(),
        "meaning": "Questions that the row solves and the column does not.",
    });
    super::page(&data, include_str!("measurements.js"))
}
