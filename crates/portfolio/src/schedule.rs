//! The turns of one round, in order, each with its reason.

use absint_system::{Knowledge, Problem};

/// How a question about a program is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// By whichever engines suit it.
    #[default]
    Auto,
    /// Counter prophecies, eliminated with Z3.
    Prophecy,
    /// Truth prophecies: a product with the formula's automaton.
    Tableau,
    /// Running the program, and checking the graph of its states.
    Explicit,
    /// Abstraction to a partial model, and refinement.
    Abstraction(absint_refine::Separation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Solver {
    Tableau,
    /// Truth prophecies, from one initial state.
    Sample,
    Prophecy,
    Explicit,
    Abstraction,
}

pub(crate) struct Turn {
    pub solver: Solver,
    /// The first round in which it is taken.
    pub from_round: u32,
    /// How many levels of effort it gets beyond the round's.
    pub ahead: u32,
    /// Whether the whole of it has a budget. Otherwise only each of its techniques has one.
    pub is_brief: bool,
    pub applies: fn(&Problem, &Knowledge) -> bool,
}

const fn turn(solver: Solver, applies: fn(&Problem, &Knowledge) -> bool) -> Turn {
    Turn { solver, from_round: 0, ahead: 0, is_brief: false, applies }
}

const ALWAYS: fn(&Problem, &Knowledge) -> bool = |_, _| true;

/// From one store the invariants are much stronger, and one state can settle the verdict.
const SAMPLE: Turn = turn(Solver::Sample, |problem, known| problem.may_sample() && is_open(known));

const AUTO: &[Turn] = &[
    // Cubes multiply with each flag, while a program that has nothing but flags has few states.
    Turn { ahead: 1, ..turn(Solver::Explicit, is_finite) },
    // Where it has many, intervals may still settle it at once.
    Turn { is_brief: true, ..turn(Solver::Tableau, is_finite) },
    // Else only the search is sure to end.
    Turn { ahead: 3, ..turn(Solver::Explicit, is_finite) },
    // Few variables with unbounded values are the commonest question, and need an exact precondition.
    turn(Solver::Tableau, ALWAYS),
    SAMPLE,
    // It settles a program without input however it computes, and finds short runs among any others.
    turn(Solver::Explicit, ALWAYS),
    // They seldom add to truth prophecies, and need Z3, so they wait until those have had two rounds.
    Turn {
        from_round: 2,
        ..turn(Solver::Prophecy, |problem, known| {
            !problem.goal.needs_evidence && is_open(known) && has_path_formula(problem)
        })
    },
];

impl Method {
    pub(crate) fn schedule(self) -> &'static [Turn] {
        match self {
            Method::Auto => AUTO,
            Method::Tableau => const { &[turn(Solver::Tableau, ALWAYS), SAMPLE] },
            Method::Prophecy => const { &[turn(Solver::Prophecy, ALWAYS)] },
            Method::Explicit => const { &[turn(Solver::Explicit, ALWAYS)] },
            Method::Abstraction(_) => const { &[turn(Solver::Abstraction, ALWAYS)] },
        }
    }
}

/// Only the game on cubes finds a hostile environment, so an open program goes there first.
fn is_finite(problem: &Problem, _: &Knowledge) -> bool {
    problem.question.environment.is_empty() && absint_explicit::has_only_control(problem)
}

fn is_open(known: &Knowledge) -> bool {
    !known.is_empty() && !known.is_decided()
}

/// Whether some temporal operator is applied to a path formula, or joined to one.
fn has_path_formula(Problem { closure, .. }: &Problem) -> bool {
    closure.ids().any(|id| {
        !closure.is_state(id) && closure[id].operands().into_iter().any(|operand| !closure.is_state(operand))
    })
}
