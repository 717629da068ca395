//! Counterexamples and witnesses, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use absint_answer::{Kind, Verdict};
use absint_arith::{Int, SmtLib, Var};
use absint_program::{BlockId, Location, Program, Undefined};
use absint_witness::{Action, Ending, Missing, Reason, Run, State, Stretch, Witness};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::text::assignment;
use crate::{AnswerView, condition};

/// Of a long run, the text shows this many rows at each end.
const ROWS_AT_EACH_END: usize = 15;
/// The most blocks in a round that the text folds, or lists, by itself.
const LONGEST_PERIOD: usize = 12;
/// In a program with more variables, the text leaves out those that start as zero.
const FEW_VARIABLES: usize = 10;

/// The runs that explain an answer. It displays as the text that follows the answer.
#[derive(Clone, Copy)]
pub struct WitnessView<'a> {
    pub answer: AnswerView<'a>,
    pub witness: Result<&'a Witness, Missing>,
    /// Where the run has undefined behaviour, if that is what it shows.
    pub undefined: Option<Location>,
}

impl Display for WitnessView<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some((kind, line)) = self.undefined() {
            writeln!(f, "undefined behaviour: {} on line {line}", kind.description())?;
        }
        let Witness { start, reasons, .. } = match self.witness {
            Ok(witness) => witness,
            Err(missing) => return writeln!(f, "no {} is shown: {}", self.title(), missing_text(missing)),
        };
        let is_shown = |(_, value): &(Var, Option<Int>)| {
            start.values.len() <= FEW_VARIABLES || *value != Some(Int::ZERO)
        };
        let (shown, hidden): (Vec<_>, Vec<_>) = all_values(start).into_iter().partition(is_shown);
        let others = (!hidden.is_empty())
            .then(|| format!("every {}variable 0", if shown.is_empty() { "" } else { "other " }));
        let values = self.values(&shown).chain(others).join(", ");
        let with = if values.is_empty() { "" } else { " with " };
        writeln!(f, "{}, from {}{with}{values}", self.title(), self.program().location_name(start.location))?;
        self.reasons(f, reasons, 1)
    }
}

impl WitnessView<'_> {
    /// What it is called, which is also its key in the answer's JSON.
    pub fn title(&self) -> &'static str {
        if self.answer.answer.verdict == Verdict::Holds { "witness" } else { "counterexample" }
    }

    pub fn json(&self) -> Value {
        match self.witness {
            Ok(Witness { start, reasons, .. }) => {
                json!({"start": self.state_json(start), "reasons": self.reasons_json(reasons)})
            }
            Err(missing) => json!({"missing": missing_text(missing)}),
        }
    }

    /// The kind and the line of the undefined behaviour that it shows.
    pub fn undefined(&self) -> Option<(Undefined, usize)> {
        let (program, location) = (self.program(), self.undefined?);
        Some((*program.undefined().get(&location)?, program.line_of_error(location)?))
    }

    /// Adds it to the JSON of its answer.
    pub fn add_to(&self, object: &mut Value) {
        if let Some((kind, line)) = self.undefined() {
            object["undefined"] =
                json!({"kind": kind.word(), "description": kind.description(), "line": line});
        }
        object[self.title()] = self.json();
    }

    fn program(&self) -> &Program {
        self.answer.program
    }

    /// The values of the variables that the source has.
    fn named<'b>(&'b self, values: &'b [(Var, Option<Int>)]) -> impl Iterator<Item = &'b (Var, Option<Int>)> {
        values.iter().filter(|(var, _)| !self.program().is_scratch(*var))
    }

    fn values<'b>(&'b self, values: &'b [(Var, Option<Int>)]) -> impl Iterator<Item = String> {
        self.named(values).map(|(var, value)| assignment(self.program(), *var, value.as_ref()))
    }

    fn line(&self, block: BlockId) -> usize {
        self.program().edge(block).block.line
    }

    fn reasons(&self, f: &mut Formatter<'_>, reasons: &[Reason], depth: usize) -> fmt::Result {
        let (names, indent) = (self.program().variables(), "  ".repeat(depth));
        reasons.iter().try_for_each(|reason| match reason {
            Reason::Fact(formula) => writeln!(f, "{indent}here {}", formula.text(names)),
            Reason::EveryPath(formula) => {
                writeln!(f, "{indent}here {}, which is proved of every path", formula.text(names))
            }
            // These questions have one kind of counterexample, and no formula that the user wrote.
            Reason::Run(run) if self.answer.question.kind != Kind::Temporal => self.run(f, run, depth),
            Reason::Run(run) => {
                writeln!(f, "{indent}here {}, by this run:", run.formula.text(names))?;
                self.run(f, run, depth + 1)
            }
        })
    }

    fn run(&self, f: &mut Formatter<'_>, run: &Run, depth: usize) -> fmt::Result {
        let (program, indent) = (self.program(), "  ".repeat(depth));
        let location = program.location_name(run.end.location);
        self.stretches(f, &run.stem, depth)?;
        self.reasons(f, &run.reasons, depth)?;
        let then = if run.stem.is_empty() { "" } else { "then " };
        match &run.ending {
            Ending::Settled => Ok(()),
            Ending::Ranked => {
                writeln!(f, "{indent}and so on: a ranking function shows that the run gets there")
            }
            Ending::Terminated(blocks) if blocks.is_empty() => {
                writeln!(f, "{indent}the run has ended at {location}")
            }
            Ending::Terminated(blocks) => {
                writeln!(
                    f,
                    "{indent}the run has ended at {location}, blocked by an assume on {}",
                    self.lines(blocks)
                )
            }
            Ending::Loop(round) => {
                writeln!(f, "{indent}{then}this loop for ever, back to the same state:")?;
                self.stretches(f, round, depth + 1)
            }
            Ending::Recurrent { set, round } => {
                let set = match set.is_plainly_all() {
                    true => String::new(),
                    false => format!(" with {}", condition(set, program.variables())),
                };
                writeln!(
                    f,
                    "{indent}{then}for ever within a recurrent set, at {location}{set}; the first round:"
                )?;
                self.stretches(f, round, depth + 1)
            }
        }
    }

    fn stretches(&self, f: &mut Formatter<'_>, mut stretches: &[Stretch], depth: usize) -> fmt::Result {
        let mut rows: Vec<(String, Vec<&Stretch>)> = Vec::new();
        while let Some(first) = stretches.first() {
            let (label, length) = match (&first.action, repetition(stretches)) {
                (_, Some((period, times))) => {
                    (format!("{}, {times} times", self.lines(&blocks(&stretches[..period]))), period * times)
                }
                (Action::Repeat { times, round, .. }, _) => {
                    (format!("{}, {times} times", self.lines(&blocks(round))), 1)
                }
                (Action::Block { block, .. }, _) => {
                    let to = self.program().location_name(self.program().edge(*block).to);
                    (format!("{}, to {to}", self.lines(&[*block])), 1)
                }
            };
            rows.push((label, stretches[..length].iter().collect()));
            stretches = &stretches[length..];
        }
        if rows.len() > 3 * ROWS_AT_EACH_END {
            let middle = ROWS_AT_EACH_END..rows.len() - ROWS_AT_EACH_END;
            let left_out = rows.drain(middle).flat_map(|row| row.1).collect_vec();
            rows.insert(ROWS_AT_EACH_END, (format!("{} steps, as in --json", left_out.len()), left_out));
        }
        rows.into_iter().try_for_each(|(label, stretches)| {
            let latest = stretches
                .iter()
                .rev()
                .flat_map(|stretch| stretch.changes.clone())
                .unique_by(|change| change.0);
            self.row(f, depth, label, &latest.sorted().collect_vec())
        })
    }

    fn lines(&self, blocks: &[BlockId]) -> String {
        match &blocks.iter().map(|&block| self.line(block)).dedup().collect_vec()[..] {
            [only] => format!("line {only}"),
            [first, .., last] if blocks.len() > LONGEST_PERIOD => format!("lines {first} ... {last}"),
            lines => format!("lines {}", lines.iter().format(" ")),
        }
    }

    fn row(
        &self,
        f: &mut Formatter<'_>,
        depth: usize,
        label: String,
        changes: &[(Var, Option<Int>)],
    ) -> fmt::Result {
        let row = format!("{}{label:<22}  {}", "  ".repeat(depth), self.values(changes).format(", "));
        writeln!(f, "{}", row.trim_end())
    }

    /// Numbers are strings, since a JSON reader may round a large one.
    fn values_json(&self, values: &[(Var, Option<Int>)]) -> Value {
        let names = self.program().variables();
        self.named(values)
            .map(|(var, value)| (names[var.index()].clone(), value.as_ref().map(Int::to_string)))
            .collect()
    }

    fn state_json(&self, state: &State) -> Value {
        json!({"location": self.program().location_name(state.location), "values": self.values_json(&all_values(state))})
    }

    fn reasons_json(&self, reasons: &[Reason]) -> Value {
        let names = self.program().variables();
        let reason = |reason: &Reason| match reason {
            Reason::Fact(formula) => json!({"formula": formula.text(names), "by": "state"}),
            Reason::EveryPath(formula) => json!({"formula": formula.text(names), "by": "proof"}),
            Reason::Run(run) => json!({
                "formula": run.formula.text(names),
                "by": "run",
                "stem": self.stretches_json(&run.stem),
                "end": self.state_json(&run.end),
                "reasons": self.reasons_json(&run.reasons),
                "then": self.ending_json(&run.ending),
            }),
        };
        reasons.iter().map(reason).collect()
    }

    fn ending_json(&self, ending: &Ending) -> Value {
        match ending {
            Ending::Settled => json!({"kind": "anything"}),
            Ending::Ranked => json!({"kind": "ranked"}),
            Ending::Terminated(blocks) => {
                json!({"kind": "terminated", "blocked": blocks.iter().map(|&block| self.line(block)).collect_vec()})
            }
            Ending::Loop(round) => json!({"kind": "loop", "round": self.stretches_json(round)}),
            Ending::Recurrent { set, round } => {
                let set = SmtLib(self.program().variables()).set(set);
                json!({"kind": "recurrent", "set": set, "round": self.stretches_json(round)})
            }
        }
    }

    fn stretches_json(&self, stretches: &[Stretch]) -> Value {
        let stretch = |Stretch { action, changes }: &Stretch| match action {
            Action::Block { block, choices, .. } => json!({
                "line": self.line(*block),
                "to": self.program().location_name(self.program().edge(*block).to),
                "choices": choices.iter().map(Int::to_string).collect_vec(),
                "changes": self.values_json(changes),
            }),
            Action::Repeat { times, round, .. } => {
                json!({"times": times.to_string(), "round": self.stretches_json(round), "changes": self.values_json(changes)})
            }
        };
        stretches.iter().map(stretch).collect()
    }
}

fn all_values(state: &State) -> Vec<(Var, Option<Int>)> {
    state.values.iter().enumerate().map(|(index, value)| (Var::new(index), value.clone())).collect()
}

/// The blocks of one round, in order.
fn blocks(round: &[Stretch]) -> Vec<BlockId> {
    let of_stretch = |stretch: &Stretch| match &stretch.action {
        Action::Block { block, .. } => vec![*block],
        Action::Repeat { round, .. } => blocks(round),
    };
    round.iter().flat_map(of_stretch).collect()
}

/// If `stretches` begin with a few blocks that come three times or more: how many, and how often.
fn repetition(stretches: &[Stretch]) -> Option<(usize, usize)> {
    let is_same = |(a, b): &(&Stretch, &Stretch)| matches!((&a.action, &b.action), (Action::Block { block: a, .. }, Action::Block { block: b, .. }) if a == b);
    (1..=LONGEST_PERIOD.min(stretches.len())).find_map(|period| {
        let times = 1 + stretches.iter().zip(&stretches[period..]).take_while(is_same).count() / period;
        (times >= 3).then_some((period, times))
    })
}

fn missing_text(missing: Missing) -> &'static str {
    match missing {
        Missing::TooLong => "it would take too long to work out",
        Missing::NotReplayed => "no values were found with which to replay it",
        Missing::NoEvidence => {
            "the method that decided the question gives no run, and a short search for one found none"
        }
    }
}
