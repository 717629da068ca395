//! What the commands that give a verdict share: their options, and how the answer is printed.

use std::path::{Path, PathBuf};

use absint::answer::{Initial, Question, Verdict};
use absint::arith::budget;
use absint::evidence::with_time_for_a_run;
use absint::frontend::{Source, Subject, parse_condition, parse_fairness};
use absint::logic::Fairness;
use absint::program::Program;
use absint::report::{AnswerView, ContrastView, Harness, Reading, WitnessView, warning};
use absint::temporal::{Method, Options};
use absint::witness::{Missing, Witness};
use absint::{Answered, Query, UndefinedBehaviour};
use serde_json::Value;

use crate::backstop;
use crate::common::Common;
use crate::output::{deliver, note, print, write_file};
use crate::page::Reporting;
use crate::status::{Failure, Status};

#[derive(clap::Args)]
pub struct Asking {
    /// The program's file, or a finite model's
    pub program: PathBuf,
    /// Count only the initial states that satisfy this; may be repeated
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    assume: Vec<String>,
    /// In how many initial states the property has to be true
    #[arg(long, value_enum, default_value = "all")]
    initial: InitialChoice,
    /// Work on the precondition until it is exact, or until the time limit
    #[arg(long)]
    exact: bool,
    /// On a partial model, or with --method abstraction, ask whether all or none of its concretisations satisfy the formula
    #[arg(long)]
    pub thorough: bool,
    /// Give the precondition at every location
    #[arg(long)]
    pub all_locations: bool,
    /// Print only a condition for --assume under which the property holds
    #[arg(long, conflicts_with_all = ["json", "explain", "all_locations"])]
    pub precondition_only: bool,
    /// Show how the answer was found
    #[arg(long)]
    pub explain: bool,
    /// Write a proof of the answer, which `absint check` verifies
    #[arg(long, value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Write the inputs of a C program's counterexample as a C file, to compile with the program
    #[arg(long, value_name = "FILE.c", conflicts_with = "precondition_only")]
    pub harness: Option<PathBuf>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum InitialChoice {
    All,
    Some,
}

#[derive(clap::Args)]
pub struct FairnessPairs {
    /// Count only the paths that satisfy GF P -> GF Q; may be repeated
    #[arg(long, value_name = "(P, Q)", allow_hyphen_values = true)]
    fairness: Vec<String>,
}

impl FairnessPairs {
    pub fn parse<'a>(&self, subject: impl Into<Subject<'a>> + Copy) -> Result<Vec<Fairness>, Failure> {
        self.fairness
            .iter()
            .map(|pair| Ok(parse_fairness(&Source::new("--fairness", pair), subject)?))
            .collect()
    }
}

/// How a command differs from the others, beyond its question.
#[derive(Default)]
pub struct Manner {
    pub method: Method,
    /// The way to refine, if the method is abstraction refinement instead.
    pub refinement: Option<absint::refine::Separation>,
    /// A line to print before the answer.
    pub headline: Option<fn(Verdict) -> &'static str>,
    /// Another reading, whose answer is shown too.
    pub contrast: Option<Reading>,
}

impl Asking {
    /// Reads the program, and answers the question that `pose` asks of it.
    pub fn run(
        &self,
        common: &Common,
        manner: Manner,
        pose: impl Fn(&Program, &Source) -> Result<Question, Failure>,
    ) -> Result<Status, Failure> {
        let (source, dialect) = (&Source::read(&self.program)?, &common.c.dialect()?);
        let program = &common.parse_program(source, dialect)?;
        let pose = |program: &Program| self.narrowed(pose(program, source)?, program.into());
        if self.harness.is_some() && program.source_map().is_none() {
            return Err(Failure::Usage(HARNESS_NEEDS_C.to_owned()));
        }
        if self.thorough && manner.refinement.is_none() {
            note("warning: on a program, --thorough has an effect only with --method abstraction");
        }
        let options = Options {
            method: manner.method,
            exact: self.exact,
            is_for_verdict: false,
            everywhere: self.all_locations,
            without_samples: self.precondition_only,
            limits: common.limits(),
        };
        let query = Query { program, question: pose(program)?, options };
        let (mut answered, certificate) = match (&self.certificate, manner.refinement) {
            (Some(path), _) => {
                let (answered, certificate) = query.certified();
                (answered, Some((path, certificate)))
            }
            (None, Some(separation)) => {
                (query.refined(absint::refine::Options { separation, thorough: self.thorough }), None)
            }
            (None, None) => (query.answer(), None),
        };
        backstop::disarm();
        if let Some((path, certificate)) = certificate {
            write_file(path, |file| certificate.write(file))?;
        }
        let undefined = if self.precondition_only { None } else { answered.undefined_behaviour() };
        if let Some(example) = undefined.as_ref().and_then(UndefinedBehaviour::example) {
            answered.answer.example = answered.answer.example.take().and(Some(example));
        }
        if let Some(headline) = manner.headline {
            print(&format!("{}\n", headline(answered.verdict())))?;
        }
        let coarse = manner.contrast.filter(|_| !self.precondition_only).map(|reading| {
            let mut query = answered.query.clone();
            match reading {
                Reading::Closed => query.question.environment.clear(),
                Reading::ByStates => query.question.formula = query.question.formula.by_states(),
            }
            (reading, query.answer())
        });
        let contrast = coarse.as_ref().map(|(reading, coarse)| ContrastView {
            reading: *reading,
            exact: answered.view(),
            coarse: coarse.view(),
        });
        let mut object = self.show(&answered, undefined.as_ref(), contrast, common)?;
        // Undefined behaviour, found or not ruled out, must not keep the user from the answer.
        let is_open = matches!(answered.verdict(), Verdict::Unknown(_)) && !program.undefined().is_empty();
        if undefined.is_some() || (is_open && !self.precondition_only) {
            let options =
                Options { limits: with_time_for_a_run(&common.limits()), ..answered.query.options.clone() };
            let read = || absint::parse_program(source, common.format, &dialect.over_integers());
            if let Ok(Ok(program)) = &budget::run(&options.limits, read)
                && let Ok(question) = pose(program)
                && let other = (Query { program, question, options }).answer()
                && !(is_open && matches!(other.verdict(), Verdict::Unknown(_)))
            {
                show_over_integers(&other, &mut object)?;
            }
        }
        object.map_or(Ok(()), |object| print(&format!("{object}\n")))?;
        let status = answered.verdict().into();
        // The process is about to end, and taking a large derivation apart would only delay that.
        std::mem::forget((answered, coarse));
        Ok(status)
    }

    /// The question, about the initial states that the options select.
    pub fn narrowed(&self, question: Question, subject: Subject) -> Result<Question, Failure> {
        Ok(Question {
            assumptions: self
                .assume
                .iter()
                .map(|text| parse_condition(&Source::new("--assume", text), subject))
                .collect::<Result<_, _>>()?,
            initial: match self.initial {
                InitialChoice::All => Initial::All,
                InitialChoice::Some => Initial::Some,
            },
            ..question
        })
    }

    /// Writes the files that show the answer, and prints it, unless it is wanted as JSON. Then it gives that.
    fn show(
        &self,
        answered: &Answered,
        undefined: Option<&UndefinedBehaviour>,
        contrast: Option<ContrastView>,
        common: &Common,
    ) -> Result<Option<Value>, Failure> {
        let (view, limits) = (answered.view(), &answered.query.options.limits);
        let explanation = self.explain.then(|| view.explanation());
        let found =
            if self.precondition_only || undefined.is_some() { None } else { answered.witness().transpose() };
        let runs = undefined
            .map(|undefined| undefined.view(answered))
            .or(found.as_ref().map(|found| runs_of(view, found)));
        self.reporting.answer(&self.program, view, runs, limits)?;
        if let Some(path) = &self.harness {
            write_harness(path, view.program, runs)?;
        }
        if common.json {
            let mut object = view.json();
            runs.inspect(|runs| runs.add_to(&mut object));
            if let Some(contrast) = contrast {
                object[contrast.key()] = contrast.json();
            }
            if let Some(explanation) = explanation {
                object["explanation"] = explanation.trim().into();
            }
            return Ok(Some(object));
        }
        view.answer
            .warnings
            .iter()
            .for_each(|own| note(format_args!("warning: {}", warning(own, view.program))));
        print(&if self.precondition_only {
            view.precondition() + "\n"
        } else {
            format!(
                "{view}{}{}{}",
                runs.map(|runs| runs.to_string()).unwrap_or_default(),
                contrast.map(|contrast| contrast.text()).unwrap_or_default(),
                explanation.unwrap_or_default()
            )
        })?;
        Ok(None)
    }
}

pub const HARNESS_NEEDS_C: &str = "--harness is for programs in C";

fn runs_of<'a>(answer: AnswerView<'a>, found: &'a Result<Witness, Missing>) -> WitnessView<'a> {
    WitnessView { answer, witness: found.as_ref().map_err(|missing| *missing), undefined: None }
}

fn show_over_integers(answered: &Answered, object: &mut Option<Value>) -> Result<(), Failure> {
    let (view, found) = (answered.view(), answered.witness().transpose());
    let runs = found.as_ref().map(|found| runs_of(view, found));
    let Some(object) = object else {
        let verb = if matches!(answered.verdict(), Verdict::Unknown(_)) { "it is" } else { "it" };
        let runs = runs.map(|runs| runs.to_string()).unwrap_or_default();
        return print(&format!("\nover mathematical integers, {verb} {view}{runs}"));
    };
    object["over_integers"] = view.json();
    runs.inspect(|runs| runs.add_to(&mut object["over_integers"]));
    Ok(())
}

fn write_harness(path: &Path, program: &Program, runs: Option<WitnessView>) -> Result<(), Failure> {
    let Some(harness) = runs.and_then(|runs| Harness::new(program, runs.witness.ok()?)) else {
        note(format_args!("warning: there is no run to replay, so {} is not written", path.display()));
        return Ok(());
    };
    for caveat in &harness.caveats {
        note(format_args!("warning: the run may depend on {caveat}, which the harness cannot set"));
    }
    deliver(&harness.to_string(), Some(path))
}
