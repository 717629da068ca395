//! Each command, as a command line and as calls of the library.

use std::error::Error;
use std::path::Path;

use absint::analysis::{Catalog, Comparing, Request, Settings, compare, find_invariants};
use absint::answer::{Preorder, Question, Verdict};
use absint::arith::budget::Limits;
use absint::certificate::Certificate;
use absint::frontend::{
    Source, parse_condition, parse_fixpoint_formula, parse_formula_alone, parse_kripke, parse_state,
};
use absint::games::{self, Outlook};
use absint::refine::{self, Observed, Separation};
use absint::report::graphs;
use absint::report::invariants::InvariantsView;
use absint::{Query, read_program};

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
                Task::Formula => {
                    [formula, &!formula.clone()].iter().all(|own| games::satisfy(own, names, limits).is_ok())
                }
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
        let program = &read_program(file)?;
        let mut query = match self {
            Task::Mu => Query::mu(program, formula)?,
            Task::Module => Query::module(program, formula, &[&input.entry])?,
            Task::Terminate => Query::termination(program),
            Task::Safety => Query::safety(program, &["error"])?,
            _ => Query::ctlstar(program, formula)?,
        };
        query.options.limits = limits.clone();
        let text = match self {
            Task::Read => String::new(),
            Task::Graph => graphs::control_flow(program).dot(),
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
        let mut model = read()?;
        let question: &Question =
            &parse_fixpoint_formula(&Source::new("formula", input.formula_for(self)), &model)?.into();
        let options = &games::Options { limits: limits.clone(), ..Default::default() };
        Ok(match self {
            Task::Relate => games::relate(&model, &read()?, Preorder::Bisimulation, limits).is_ok(),
            Task::Module => {
                model.add_environment([parse_state(&Source::new("entry", &input.entry), &model)?]);
                is_decided(games::check_module(&model, question, options)?.verdict)
            }
            _ => is_decided(games::check(&model, question, options).verdict),
        })
    }
}

fn is_decided(verdict: Verdict) -> bool {
    !matches!(verdict, Verdict::Unknown(_))
}
