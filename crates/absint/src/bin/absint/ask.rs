//! What the commands that give a verdict share: their options, and how the answer is printed.

use std::path::PathBuf;

use absint::answer::{Initial, Question, Verdict};
use absint::frontend::{Source, Subject, parse_condition, parse_fairness};
use absint::logic::Fairness;
use absint::program::Program;
use absint::report::{ContrastView, Reading, WitnessView, warning};
use absint::temporal::{Method, Options};
use absint::{Answered, Query};

use crate::backstop;
use crate::common::Common;
use crate::output::{note, print, write_file};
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
        pose: impl FnOnce(&Program) -> Result<Question, Failure>,
    ) -> Result<Status, Failure> {
        let program = &common.read_program(&self.program)?;
        if self.thorough && manner.refinement.is_none() {
            note("warning: on a program, --thorough has an effect only with --method abstraction");
        }
        let options = Options {
            method: manner.method,
            exact: self.exact,
            everywhere: self.all_locations,
            without_samples: self.precondition_only,
            limits: common.limits(),
        };
        let query = Query { program, question: self.narrowed(pose(program)?, program.into())?, options };
        let (answered, certificate) = match (&self.certificate, manner.refinement) {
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
        self.show(&answered, contrast, common)?;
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

    fn show(
        &self,
        answered: &Answered,
        contrast: Option<ContrastView>,
        common: &Common,
    ) -> Result<(), Failure> {
        let (view, limits) = (answered.view(), &answered.query.options.limits);
        let explanation = self.explain.then(|| view.explanation());
        let found = if self.precondition_only { None } else { answered.witness().transpose() };
        let runs = found
            .as_ref()
            .map(|found| WitnessView { answer: view, witness: found.as_ref().map_err(|missing| *missing) });
        self.reporting.answer(&self.program, view, runs, limits)?;
        if common.json {
            let mut object = view.json();
            if let Some(runs) = runs {
                object[runs.title()] = runs.json();
            }
            if let Some(contrast) = contrast {
                object[contrast.key()] = contrast.json();
            }
            if let Some(explanation) = explanation {
                object["explanation"] = explanation.trim().into();
            }
            return print(&format!("{object}\n"));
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
        })
    }
}
