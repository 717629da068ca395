//! Abstract interpretation and temporal verification of integer programs.
//!
//! [`Query`] asks a temporal question of a program or a finite model, and [`analysis`] computes and
//! compares invariants. The command `absint` uses nothing but what is here.
//!
//! ```
//! use absint::frontend::{Source, parse_t2};
//!
//! let text = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(x != 0); x := x - 1; TO: 1;";
//! let program = parse_t2(&Source::new("countdown", text))?;
//! let answered = absint::Query::ctlstar(&program, "AF x = 0")?.answer();
//! assert_eq!(answered.view().precondition(), "x >= 0");
//! # Ok::<(), absint::frontend::Error>(())
//! ```

pub mod analysis;
pub mod drawings;
mod query;

use std::path::Path;

pub use absint_domains as domains;
pub use absint_fixpoint as fixpoint;

pub use query::{Answered, AnsweredModel, IntoSubject, Method, Query, Subject, UndefinedBehaviour};

/// Verdicts, preconditions, and the runs that explain them.
pub mod answer {
    pub use absint_answer::{
        Answer, Example, Initial, ModelAnswer, Precondition, Question, Reason, Vacuity, Verdict, Warning,
    };
    pub use absint_witness::{Missing, Witness};
}

/// Integers, expressions and sets of stores.
pub mod arith {
    pub use absint_arith::{
        Comparison, Constraint, Cube, Expr, Int, Linear, Operator, Point, Relation, Set, Var, Window,
    };

    /// When to give up.
    pub mod budget {
        pub use absint_budget::{Limits, MemoryLimit, Stop, attempt, run};
    }
}

/// Certificates, and their checker.
pub mod checker {
    pub use absint_certificate::{Certificate, Unreadable};
    pub use absint_checker::{Accepted, Error, Tally, check, check_model, dialect_of};
}

/// What an engine sees and what it returns. `examples/engine.rs` adds one by [`Query::with_engine`].
pub mod engine {
    pub use absint_answer::{Bounds, Evidence, May, Must};
    pub use absint_explicit::Explorer;
    pub use absint_system::{Effort, Engine, Finding, Goal, InitialStates, Knowledge, Problem};
}

/// Relations between finite models, and questions about formulas by themselves.
pub mod games {
    pub use absint_answer::{Comparison, Preorder, Trace};
    pub use absint_finite::{
        CheckingAbstraction, Outlook, alternation_depth, lost_precision, minimise, relate, satisfy,
    };
    pub use absint_logic::{Formula, Quantifier};
}

/// The readers of programs, models, formulas and manifests.
pub mod frontend {
    pub use absint_frontend::{
        Error, Format, Source, manifest, parse_condition, parse_formula_alone, parse_kripke, parse_t2,
        parse_variable, preprocessed,
    };
}

/// Programs and finite models, and how to build them.
pub mod program {
    pub use absint_kripke::{Modality, Model, ModelBuilder, State, Truth};
    pub use absint_program::{
        Block, BlockId, Builder, Command, Conventions, DataModel, Dialect, Edge, Location, Program, Undefined,
    };
}

/// The partial model of a program, and the options of abstraction refinement.
pub mod refine {
    pub use absint_refine::{Abstraction, MAX_STATES, Observed, Options, Separation, abstraction};
}

/// Results as text, JSON and HTML.
pub mod report {
    pub use absint_report::html::{Input, comparison_page, experiment_page, invariants_page, model_page};
    pub use absint_report::{
        AnswerView, CheckView, Checked, ContrastView, FormulaView, Harness, MinimisationView, ModelView,
        Reading, RelationView, WitnessView, abstraction_json, comparison, experiment, invariants,
        reason_word, warning,
    };
}

/// Reads the program in a file, in the format that its extension names, or else as T2.
pub fn read_program(path: &Path) -> Result<program::Program, frontend::Error> {
    read_program_as(path, None)
}

/// Reads the program in a file, in `format` if there is one.
pub fn read_program_as(
    path: &Path,
    format: Option<frontend::Format>,
) -> Result<program::Program, frontend::Error> {
    parse_program(&frontend::Source::read(path)?, format, &program::Dialect::default())
}

/// Reads a program in `format`, or else in the one that the extension of its file names, or else
/// as T2. If it is in C, `dialect` says what it means.
pub fn parse_program(
    source: &frontend::Source,
    format: Option<frontend::Format>,
    dialect: &program::Dialect,
) -> Result<program::Program, frontend::Error> {
    let format = format.or_else(|| frontend::Format::of(source.path())).unwrap_or(frontend::Format::T2);
    format.parse_in(dialect, source)
}
