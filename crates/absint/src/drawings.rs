//! Pictures of programs, of their prophecy forms, and of the automata of formulas.

use absint_answer::{Claim, Question};
use absint_budget::{self as budget, Limits, Stop};
use absint_frontend::{Error, Source, parse_formula};
use absint_logic::{Closure, Formula};
use absint_portfolio::{Method, Options, verify};
use absint_program::Program;
pub use absint_report::drawing::{Drawing, MOST_LAID_OUT};
use absint_report::graphs;
pub use absint_report::graphs::control_flow;
pub use absint_report::model_drawing;
use absint_system::Goal;

/// Why there is no picture.
#[derive(Debug, thiserror::Error)]
pub enum Undrawn {
    #[error(transparent)]
    Input(#[from] Error),
    #[error(transparent)]
    Stopped(#[from] Stop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prophecies {
    /// Variables that determinise the program.
    Counter,
    /// A product with the formula's automaton.
    Truth,
}

/// The automaton of a path formula about the variables of `program`.
pub fn automaton(formula: &str, program: &Program, limits: &Limits) -> Result<Drawing, Undrawn> {
    let mut closure = Closure::default();
    let path = closure.add(&quantified("--automaton", formula, program)?.operands()[0]);
    if closure.looks_back(path) {
        let message = "past operators are kept in the program, not in an automaton; try --prophecy";
        return Err(Error::plain(message).into());
    }
    Ok(budget::run(limits, || graphs::automaton(&closure, path, program.variables()))?)
}

/// The program with the prophecies for the outermost quantifier of `formula` that has any.
pub fn prophecy_form(
    formula: &str,
    kind: Prophecies,
    program: &Program,
    limits: &Limits,
) -> Result<Drawing, Undrawn> {
    let method = if kind == Prophecies::Counter { Method::Prophecy } else { Method::Tableau };
    let question = Question::from(quantified("--prophecy", formula, program)?);
    let goal = Goal { without_samples: true, ..Goal::default() };
    let answer =
        verify(program, &question, &Options { method, goal, limits: limits.clone(), ..Options::default() });
    let derivation = answer.derivation().ok_or_else(|| limits.reached().unwrap_or(Stop::Effort))?;
    // Operands come first, so the last claim with prophecies is that of the outermost quantifier.
    let draw = |claim: &Claim| match kind {
        Prophecies::Counter => claim
            .counter_prophecies
            .as_ref()
            .map(|prophecies| graphs::with_counter_prophecies(program, derivation, claim.layer, prophecies)),
        Prophecies::Truth => claim
            .truth_prophecies
            .as_ref()
            .map(|[_, upper]| graphs::with_truth_prophecies(program, derivation, claim.layer, upper)),
    };
    derivation.claims.iter().rev().find_map(draw).ok_or_else(|| match (limits.reached(), kind) {
        (Some(stop), _) => stop.into(),
        (None, Prophecies::Counter) => {
            Error::plain("this formula is answered without counter prophecies; try --method tableau").into()
        }
        (None, Prophecies::Truth) => Error::plain("this formula is answered without prophecies").into(),
    })
}

/// A formula that begins with a quantifier.
fn quantified(option: &str, text: &str, program: &Program) -> Result<Formula, Error> {
    match parse_formula(&Source::new(option, text), program)? {
        formula @ Formula::Quantified(..) => Ok(formula),
        _ => Err(Error::plain(format!("{option} needs a path formula, or one that begins with A or E"))),
    }
}
