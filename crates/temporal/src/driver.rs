//! Answering a question, with more effort each time until the answer is good enough.

use absint_answer::{Answer, Question, Reason};
use absint_budget::{self as budget, Limits, Stop};
use absint_logic::{Closure, Id, Node};
use absint_program::Program;
use absint_solve::Effort;

use crate::evaluate::Evaluator;
use crate::frame::Engine;
use crate::model::Model;
use crate::outcome::{self, Outcome};

/// How a path formula that is not CTL is reduced to questions for the solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Truth prophecies, and counter prophecies if those leave the verdict open.
    #[default]
    Auto,
    /// Counter prophecies.
    Prophecy,
    /// Truth prophecies.
    Tableau,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub method: Method,
    /// Go on until the precondition is exact, and not only for a little while after the verdict.
    pub exact: bool,
    /// Stop as soon as the verdict is known.
    pub is_for_verdict: bool,
    /// Give preconditions at every location.
    pub everywhere: bool,
    /// Never settle the verdict by following one initial state alone, which leaves the precondition
    /// with that state only.
    pub without_samples: bool,
    pub limits: Limits,
}

/// The steps spent on exactness once the verdict is known.
const POLISH: u64 = 2_000_000;

/// Recursion follows the nesting of the formula, whatever stack the caller's thread has. It is only
/// reserved: pages that are not reached cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// Answers `question`. When the limits are reached, the answer has the bounds found until then.
pub fn verify(program: &Program, question: &Question, options: &Options) -> Answer {
    verify_by(None, program, question, options)
}

/// Like [`verify`], but if there is an `engine`, it bounds the formula at each level of effort.
pub fn verify_by(
    engine: Option<Engine>,
    program: &Program,
    question: &Question,
    options: &Options,
) -> Answer {
    if let Some((extended, question)) = question.without_steps(program) {
        return outcome::in_own_variables(verify_by(engine, &extended, &question, options), program);
    }
    let mut best: Option<Outcome> = None;
    let stop = budget::run(&options.limits, || {
        stacker::grow(STACK_BYTES, || improve(engine, program, question, options, &mut best));
        budget::stopped()
    });
    let reason = stop.unwrap_or_else(Some).map_or(Reason::Incomplete, Reason::from);
    outcome::answer(best, reason)
}

fn improve(
    engine: Option<Engine>,
    program: &Program,
    question: &Question,
    options: &Options,
    best: &mut Option<Outcome>,
) {
    let mut closure = Closure::default();
    let root = question.add_root(program, &mut closure);
    let fairness = question.add_fairness(program, &mut closure);
    let assumptions: Vec<Id> =
        question.assumptions.iter().map(|assumption| closure.add(assumption)).collect();
    let assumption = closure.and(assumptions);
    let model_at = |effort: Effort| {
        Model::new(program, question, &closure, assumption, options.everywhere, Some(effort))
    };
    let mut model = model_at(Effort(0));

    // A predecessor may be reachable from any initial state.
    let may_sample = !options.everywhere
        && !options.without_samples
        && !closure.ids().any(|id| matches!(closure[id], Node::SomeBefore(_)));
    let mut polish_ends = None;
    for effort in Effort::levels() {
        if model.is_coarse && effort > Effort(0) {
            let Ok(finer) = until(polish_ends, || model_at(effort)) else { return };
            model = finer;
        }
        let undecided = best.as_ref().is_some_and(|best| !best.is_decided());
        let methods = match options.method {
            Method::Auto if undecided && effort.0 > 1 && has_path_formula(&closure) => {
                vec![Method::Tableau, Method::Prophecy]
            }
            Method::Auto => vec![Method::Tableau],
            chosen => vec![chosen],
        };
        for method in methods {
            tracing::info!(effort = effort.0, ?method, "evaluating");
            let pass = || {
                Outcome::of(
                    Evaluator::new(&model, closure.clone(), &fairness, method, effort).told_by(engine, root),
                    root,
                    question.initial,
                    options.everywhere,
                )
            };
            let Ok(outcome) = until(polish_ends, pass) else { return };
            if best.as_ref().is_none_or(|best| outcome.improves_on(best)) {
                *best = Some(outcome);
            }
            // From one store the invariants are much stronger, and one state can settle the verdict.
            let open =
                best.as_ref().filter(|best| may_sample && method != Method::Prophecy && !best.is_decided());
            let from_sample = |best: &Outcome| {
                let focused = model.focused(best.sample(&model, effort.0)?);
                let evaluator =
                    Evaluator::new(&focused, closure.clone(), &fairness, method, effort.max(Effort(1)));
                Outcome::of(evaluator, root, question.initial, false).unfocused(&model)
            };
            if let Some(Ok(Some(outcome))) =
                open.map(|best| budget::attempt(4 * effort.steps(model.edges.len()), || from_sample(best)))
            {
                *best = Some(outcome);
            }
            let suffices = if options.is_for_verdict { Outcome::is_decided } else { Outcome::is_complete };
            if budget::stopped().is_some() || best.as_ref().is_some_and(suffices) {
                return;
            }
            if !options.exact && best.as_ref().is_some_and(Outcome::is_decided) {
                polish_ends.get_or_insert(budget::spent() + POLISH);
            }
        }
    }
}

/// Does `work`, unless the count of steps gets to `end` first.
fn until<T>(end: Option<u64>, work: impl FnOnce() -> T) -> Result<T, Stop> {
    match end {
        Some(end) => budget::attempt(end.saturating_sub(budget::spent()), work),
        None => Ok(work()),
    }
}

/// Whether some temporal operator is applied to a path formula, or joined to one.
fn has_path_formula(closure: &Closure) -> bool {
    closure.ids().any(|id| {
        !closure.is_state(id) && closure[id].operands().into_iter().any(|operand| !closure.is_state(operand))
    })
}
