//! What the commands that give a verdict share: their options, and how the answer is printed.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use absint::answer::{Initial, Missing, Verdict, Witness};
use absint::frontend::{Error, Source};
use absint::program::Program;
use absint::report::{AnswerView, ContrastView, Harness, Reading, WitnessView, model_page, warning};
use absint::{Answered, Method, Query, Subject, UndefinedBehaviour};
use serde_json::Value;

use crate::common::Common;
use crate::destinations::check_destinations;
use crate::method::MethodOptions;
use crate::output::{deliver, note, print, write_file};
use crate::page::Reporting;
use crate::status::{Failure, Status};
use crate::{backstop, progress};

pub const JOBS_VARIABLE: &str = "ABSINT_JOBS";

#[derive(clap::Args)]
pub struct Asking {
    /// The program's file, or a finite model's
    program: PathBuf,
    /// Count only the initial states that satisfy this; may be repeated
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    assume: Vec<String>,
    /// In how many initial states the property has to be true
    #[arg(long, value_enum, default_value = "all")]
    initial: InitialChoice,
    #[command(flatten)]
    method: MethodOptions,
    /// How many engines may work at once; the answer does not depend on it [default: one for each core]
    #[arg(long, value_name = "N", env = JOBS_VARIABLE)]
    jobs: Option<NonZeroUsize>,
    /// Work on the precondition until it is exact, or until the time limit
    #[arg(long)]
    exact: bool,
    /// On a partial model, or with --method abstraction, ask whether all or none of its concretisations satisfy the formula
    #[arg(long)]
    thorough: bool,
    /// Give the precondition at every location
    #[arg(long)]
    all_locations: bool,
    /// Print only a condition for --assume under which the property holds
    #[arg(long, conflicts_with_all = ["json", "explain", "all_locations"])]
    pub precondition_only: bool,
    /// Show how the answer was found
    #[arg(long)]
    explain: bool,
    /// Write a proof of the answer, which `absint check` verifies
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// Write the inputs of a C program's counterexample as a C file, to compile with the program
    #[arg(long, value_name = "FILE.c", conflicts_with = "precondition_only")]
    harness: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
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
    pub fn added_to<S: Subject>(&self, query: Query<S>) -> Result<Query<S>, Error> {
        self.fairness.iter().try_fold(query, |query, pair| query.fairness(pair))
    }
}

/// The question of one command.
pub trait Pose {
    fn pose<S: Subject>(&self, subject: Arc<S>) -> Result<Query<S>, Error>;
}

/// How a command differs from the others, beyond its question.
#[derive(Default)]
pub struct Manner {
    /// A line to print before the answer.
    pub headline: Option<fn(Verdict) -> &'static str>,
    /// Whether a model of the Horn clauses takes the place of the answer, if one is found.
    pub prints_model: bool,
    /// Another reading, whose answer is shown too.
    pub contrast: Option<Reading>,
}

const HARNESS_NEEDS_C: &str = "--harness is for programs in C";

impl Asking {
    /// Reads the program or the model, and answers the `command`'s question about it.
    pub fn run(&self, common: &Common, manner: Manner, command: &impl Pose) -> Result<Status, Failure> {
        if common.is_model(&self.program) {
            self.run_on_model(common, &manner, command)
        } else {
            self.run_on_program(common, &manner, command)
        }
    }

    fn query<S: Subject>(
        &self,
        subject: S,
        command: &impl Pose,
        common: &Common,
    ) -> Result<Query<S>, Failure> {
        let query = command.pose(subject.into())?;
        Ok(self
            .assume
            .iter()
            .try_fold(query, |query, condition| query.assume(condition))?
            .initial(match self.initial {
                InitialChoice::All => Initial::All,
                InitialChoice::Some => Initial::Some,
            })
            .jobs(self.jobs)
            .exact(self.exact)
            .thorough(self.thorough)
            .all_locations(self.all_locations)
            .for_precondition(self.precondition_only)
            .explained(self.explain)
            .limits(common.limits()))
    }

    fn outputs(&self) -> [Option<&Path>; 3] {
        [self.certificate.as_deref(), self.harness.as_deref(), self.reporting.path()]
    }

    fn run_on_model(&self, common: &Common, manner: &Manner, command: &impl Pose) -> Result<Status, Failure> {
        if self.harness.is_some() {
            return Err(Failure::Usage(HARNESS_NEEDS_C.to_owned()));
        }
        check_destinations([&self.program], self.outputs())?;
        let query = self.query(common.read_model(&self.program)?, command, common)?;
        if !matches!(self.method.method()?, Method::Auto) {
            note("warning: --method has no effect on a finite model");
        }
        let by_states = (manner.contrast == Some(Reading::ByStates)).then(|| query.clone().by_states());
        let answered = match &self.certificate {
            Some(path) => {
                let (answered, certificate) = query.certified()?;
                write_file(path, |file| certificate.write(file))?;
                answered
            }
            None => query.answer()?,
        };
        backstop::disarm();
        let by_states = by_states.map(|query| query.answer()).transpose()?;
        let view = by_states.as_ref().map_or(answered.view(), |by_states| answered.view_beside(by_states));
        self.reporting.about(&self.program, &common.limits(), |input| model_page(input, view))?;
        if let Some(headline) = manner.headline {
            print(&format!("{}\n", headline(answered.verdict())))?;
        }
        if common.json {
            print(&format!("{}\n", view.json()))?;
        } else {
            view.warnings().iter().for_each(|warning| note(format_args!("warning: {warning}")));
            print(&if self.precondition_only { view.precondition() + "\n" } else { view.to_string() })?;
        }
        Ok(answered.verdict().into())
    }

    fn run_on_program(
        &self,
        common: &Common,
        manner: &Manner,
        command: &impl Pose,
    ) -> Result<Status, Failure> {
        let source = &Source::read(&self.program)?;
        let program = common.parse_program(source, &common.c.dialect()?)?;
        if self.harness.is_some() && program.source_map().is_none() {
            return Err(Failure::Usage(HARNESS_NEEDS_C.to_owned()));
        }
        check_destinations(program.headers().iter().chain([&self.program]), self.outputs())?;
        if self.thorough && !matches!(self.method.method()?, Method::Abstraction(_)) {
            note("warning: on a program, --thorough has an effect only with --method abstraction");
        }
        let query = self.query(program, command, common)?.method(self.method.method()?);
        let mut answered = match &self.certificate {
            Some(path) => {
                let (answered, certificate) = progress::shown(common.timeout, || query.certified());
                write_file(path, |file| certificate.write(file))?;
                answered
            }
            None => progress::shown(common.timeout, || query.answer()),
        };
        backstop::disarm();
        let undefined = if self.precondition_only { None } else { answered.undefined_behaviour() };
        if let Some(example) = undefined.as_ref().and_then(UndefinedBehaviour::example) {
            answered.answer.example = answered.answer.example.take().and(Some(example));
        }
        if let Some(headline) = manner.headline {
            print(&format!("{}\n", headline(answered.verdict())))?;
        }
        if manner.prints_model && answered.verdict() == Verdict::Holds {
            match answered.horn_model(source) {
                Some(model) => return print(&model).map(|()| Verdict::Holds.into()),
                None => note(
                    "warning: no model is printed: the file has no Horn clauses, or Spacer has not found one",
                ),
            }
        }
        let reading = manner.contrast.filter(|_| !self.precondition_only);
        let coarse = reading.map(|reading| (reading, answered.contrast(reading)));
        let contrast = coarse.as_ref().map(|(reading, coarse)| ContrastView {
            reading: *reading,
            exact: answered.view(),
            coarse: coarse.view(),
        });
        let mut object = self.show(&answered, undefined.as_ref(), contrast, common)?;
        let is_open = |answered: &Answered| matches!(answered.verdict(), Verdict::Unknown(_));
        let may_be_undefined = is_open(&answered) && !answered.query.subject().undefined().is_empty();
        if (undefined.is_some() || (may_be_undefined && !self.precondition_only))
            && let Some(other) = answered.over_integers(source, common.format)
            && !(is_open(&answered) && is_open(&other))
        {
            show_over_integers(&other, &mut object)?;
        }
        object.map_or(Ok(()), |object| print(&format!("{object}\n")))?;
        let status = answered.verdict().into();
        // The process is about to end, and taking a large derivation apart would only delay that.
        std::mem::forget((answered, coarse));
        Ok(status)
    }

    /// Writes the files that show the answer, and prints it, unless it is wanted as JSON. Then it gives that.
    fn show(
        &self,
        answered: &Answered,
        undefined: Option<&UndefinedBehaviour>,
        contrast: Option<ContrastView>,
        common: &Common,
    ) -> Result<Option<Value>, Failure> {
        let view = answered.view();
        let explanation = self.explain.then(|| view.explanation());
        let found =
            if self.precondition_only || undefined.is_some() { None } else { answered.witness().transpose() };
        let runs = undefined
            .map(|undefined| undefined.view(answered))
            .or(found.as_ref().map(|found| runs_of(view, found)));
        self.reporting.about(&self.program, &common.limits(), |input| answered.page(input, runs))?;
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
            .for_each(|raised| note(format_args!("warning: {}", warning(raised, view.program))));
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
