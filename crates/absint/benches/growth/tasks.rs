//! Each command, as a command line and as calls of the library.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use absint::analysis::{Catalog, Comparing, Request, Settings, compare, find_invariants};
use absint::answer::Verdict;
use absint::arith::budget::Limits;
use absint::checker::Certificate;
use absint::drawings::control_flow;
use absint::frontend::{Source, parse_condition, parse_formula_alone, parse_kripke};
use absint::games::{self, Outlook, Preorder};
use absint::refine::{self, Observed, Separation};
use absint::report::invariants::InvariantsView;
use absint::{Query, Subject, read_program};

use crate::families::Input;

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Ctlstar,
    Abstraction,
    Check,
    Mu,
    Module,
    Terminate,
    Safety,
    Invariants,
    Compare,
    Abstract,
    Graph,
    Bench,
    Relate,
    Formula,
    Minimize,
    Read,
}

pub const CERTIFICATE: &str = "proof.json";
pub const MANIFEST: &str = "manifest.toml";

impl Input {
    pub fn file(&self) -> &'static str {
        if self.is_model { "input.kripke" } else { "input.t2" }
    }

    pub fn manifest(&self) -> String {
        format!("[[question]]\ncommand = \"terminate\"\nprogram = \"{}\"\n", self.file())
    }

    /// The family's formula, or one about its goal that suits the task better.
    fn formula_for(&self, task: Task) -> String {
        match task {
            Task::Mu => format!("nu Z. (mu Y. {} || [] Y) && [] Z", self.goal),
            Task::Module if self.is_model => format!("AG EF {}", self.goal),
            _ => self.formula.clone(),
        }
    }
}

impl Task {
    pub fn label(self) -> String {
        match self {
            Task::Abstraction => "`--method abstraction`".to_owned(),
            Task::Read => "reading".to_owned(),
            _ => format!("`{}`", self.command_line(&Input::default())[0]),
        }
    }

    pub fn command_line(self, input: &Input) -> Vec<String> {
        let (file, formula) = (input.file(), &*input.formula_for(self));
        let words: &[&str] = match self {
            Task::Ctlstar | Task::Read => &["ctlstar", file, formula],
            Task::Abstraction => &["ctlstar", file, formula, "--method", "abstraction"],
            Task::Check => &["check", file, CERTIFICATE],
            Task::Mu => &["mu", file, formula],
            Task::Module => &["module", file, formula, "--environment", &input.entry],
            Task::Terminate => &["terminate", file],
            Task::Safety => &["safety", file, "--error-location", "error"],
            Task::Invariants => &["invariants", file, "--domain", "polyhedra"],
            Task::Compare => &["compare", file, "--domains", "interval,octagon", "--jobs", "1"],
            Task::Abstract => &["abstract", file, "--predicates", &input.goal],
            Task::Graph => &["graph", file],
            Task::Bench => &["bench", MANIFEST, "--fresh"],
            Task::Relate => &["relate", file, file, "--relation", "bisimulation"],
            Task::Formula => &["formula", formula],
            Task::Minimize => &["minimize", formula],
        };
        words.iter().map(|&word| word.to_owned()).collect()
    }

    /// Whether there was an answer within the `limits`. The input is in the present folder.
    pub fn call_library(self, input: &Input, limits: &Limits) -> Result<bool, Box<dyn Error>> {
        let (file, formula) = (Path::new(input.file()), &*input.formula_for(self));
        if input.is_model {
            return self.call_on_model(input, limits);
        }
        if let Task::Formula | Task::Minimize = self {
            let (formula, names) = &parse_formula_alone(&Source::new("formula", formula))?;
            let outlooks = [Outlook::Optimistic, Outlook::Pessimistic];
            return Ok(match self {
                Task::Formula => [formula, &!formula.clone()]
                    .iter()
                    .all(|formula| games::satisfy(formula, names, limits).is_ok()),
                _ => outlooks
                    .into_iter()
                    .all(|outlook| games::minimise(formula, names, outlook, limits).is_ok()),
            });
        }
        let configure = |domain| Catalog::default().configure(domain, &Settings::default());
        if self == Task::Compare {
            let comparing = Comparing { limits: limits.clone(), ..Comparing::default() };
            return Ok(compare(
                &[file.into()],
                &[configure("interval")?, configure("octagon")?],
                &comparing,
                || (),
            )
            .is_complete());
        }
        let query = self.query(Arc::new(read_program(file)?), input)?.limits(limits.clone());
        let program = &**query.subject();
        let text = match self {
            Task::Read => String::new(),
            Task::Graph => control_flow(program).dot(),
            Task::Check => {
                let certificate = Certificate::parse(&std::fs::read_to_string(CERTIFICATE)?)?;
                return Ok(absint::checker::check(program, &certificate, limits, None).is_ok());
            }
            Task::Invariants => {
                let request = Request { limits: limits.clone(), ..Request::default() };
                let invariants = &find_invariants(program, &configure("polyhedra")?, &request);
                InvariantsView {
                    program,
                    domain: "polyhedra",
                    backward: None,
                    invariants,
                    verification: None,
                }
                .to_string()
            }
            Task::Abstract => {
                let predicates = vec![parse_condition(&Source::new("goal", &input.goal), program)?];
                let found =
                    refine::abstraction(program, &Observed { predicates, visible: Vec::new() }, limits);
                found.map(|found| found.model.to_string()).unwrap_or_default()
            }
            _ => {
                let refining = refine::Options { separation: Separation::Conflict, thorough: false };
                let answered =
                    if self == Task::Abstraction { query.refined(refining) } else { query.answer() };
                std::hint::black_box(answered.to_string());
                return Ok(is_decided(answered.verdict()));
            }
        };
        std::hint::black_box(text);
        Ok(limits.reached().is_none())
    }

    fn call_on_model(self, input: &Input, limits: &Limits) -> Result<bool, Box<dyn Error>> {
        let read = || parse_kripke(&Source::read(Path::new(input.file()))?);
        if self == Task::Relate {
            return Ok(games::relate(&read()?, &read()?, Preorder::Bisimulation, limits).is_ok());
        }
        Ok(is_decided(self.query(Arc::new(read()?), input)?.limits(limits.clone()).answer()?.verdict()))
    }

    fn query<S: Subject>(self, subject: Arc<S>, input: &Input) -> Result<Query<S>, absint::frontend::Error> {
        let formula = &*input.formula_for(self);
        match self {
            Task::Mu => Query::mu(subject, formula),
            Task::Module => Query::module(subject, formula, &[&input.entry]),
            Task::Terminate => Ok(Query::termination(subject)),
            Task::Safety => Query::safety(subject, &["error"]),
            _ => Query::ctlstar(subject, formula),
        }
    }
}

fn is_decided(verdict: Verdict) -> bool {
    !matches!(verdict, Verdict::Unknown(_))
}
