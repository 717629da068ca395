//! The turns of one round, in order, each with its reason.

use absint_explicit::has_only_control;
use absint_pdr::asks_for_invariant;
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
    /// Property-directed reachability. It decides only whether a condition always holds.
    Pdr,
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
    /// Explicit search, for as long as it may cover every run.
    Exhaustive,
    Pdr,
    Abstraction,
}

impl Solver {
    /// The name of the method that has it alone.
    pub fn name(self) -> &'static str {
        match self {
            Solver::Tableau | Solver::Sample => "tableau",
            Solver::Prophecy => "prophecy",
            Solver::Explicit | Solver::Exhaustive => "explicit",
            Solver::Pdr => "pdr",
            Solver::Abstraction => "abstraction",
        }
    }
}

pub(crate) struct Turn {
    pub solver: Solver,
    /// The first round in which it is taken.
    pub from_round: u32,
    /// How many levels of effort it gets beyond the round's.
    pub ahead: u32,
    /// Whether it is cut off at the round's budget, and then tried again with the same effort.
    /// Otherwise only each of its techniques has a budget, and they are many on a large program.
    pub is_brief: bool,
    pub applies: fn(&Features, &Knowledge) -> bool,
}

/// What the schedule asks of a problem.
pub(crate) struct Features {
    /// It has several variables, all flags and program counters.
    is_finite: bool,
    is_large: bool,
    /// It asks whether a condition always holds.
    is_invariance: bool,
    is_huge: bool,
    /// Explicit search is under way, and may come to cover every run.
    pub search_may_cover: bool,
    may_sample: bool,
    /// Counter prophecies are allowed, and differ from truth prophecies on it.
    takes_counters: bool,
}

/// From this many live variables, or blocks, cubes often multiply beyond any budget.
const MANY_VARIABLES: usize = 7;
const MANY_BLOCKS: usize = 80;
/// From this many blocks, one turn on cubes often takes longer than a user waits.
const HUGE: usize = 400;

impl Features {
    pub fn of(problem: &Problem) -> Features {
        let Problem { program, closure, question, goal, .. } = problem;
        // Only the game on cubes finds a hostile environment, so an open program goes there first.
        let is_closed = question.environment.is_empty();
        let has_many_variables = || problem.live().iter().any(|live| live.iter().count() >= MANY_VARIABLES);
        let has_path_formula = closure.ids().any(|id| {
            !closure.is_state(id)
                && closure[id].operands().into_iter().any(|operand| !closure.is_state(operand))
        });
        Features {
            is_finite: is_closed && has_only_control(problem),
            is_large: is_closed
                && (program.edges().len() >= MANY_BLOCKS
                    || (program.variables().len() >= MANY_VARIABLES && has_many_variables())),
            is_huge: is_closed && program.edges().len() >= HUGE,
            search_may_cover: false,
            is_invariance: asks_for_invariant(problem),
            may_sample: problem.may_sample(),
            takes_counters: has_path_formula && !goal.needs_evidence,
        }
    }

    /// Whether Spacer is likelier than cubes to give the verdict, which is still open.
    fn favours_pdr(&self, known: &Knowledge) -> bool {
        self.is_large && self.is_invariance && !known.is_decided()
    }

    /// Whether another engine is likelier than cubes to give the verdict, so that they get only brief turns.
    fn disfavours_cubes(&self, known: &Knowledge) -> bool {
        self.favours_pdr(known)
            || ((self.is_finite || self.is_huge) && self.search_may_cover && !known.is_decided())
    }
}

const fn turn(solver: Solver, applies: fn(&Features, &Knowledge) -> bool) -> Turn {
    Turn { solver, from_round: 0, ahead: 0, is_brief: false, applies }
}

const ALWAYS: fn(&Features, &Knowledge) -> bool = |_, _| true;

const AUTO: &[Turn] = &[
    // Cubes multiply with each flag, while a program that has nothing but flags has few states.
    Turn { ahead: 1, ..turn(Solver::Exhaustive, |it, _| it.is_finite) },
    // However large the program is, intervals may settle it at once, and give the exact precondition.
    Turn { is_brief: true, ..turn(Solver::Tableau, |it, _| it.is_finite || it.is_large) },
    // Else only the search is sure to end on a finite program, and may on a large one without input.
    Turn { ahead: 3, ..turn(Solver::Exhaustive, |it, _| it.is_finite) },
    turn(Solver::Exhaustive, |it, _| it.is_large && !it.is_finite),
    // On a huge one even a brief turn on cubes is long, so the search gets ahead of them.
    Turn { from_round: 1, ahead: 1, ..turn(Solver::Exhaustive, |it, _| it.is_huge && !it.is_finite) },
    // A short run costs less to find than Z3 takes to start.
    turn(Solver::Explicit, Features::favours_pdr),
    Turn { ahead: 1, ..turn(Solver::Pdr, Features::favours_pdr) },
    // Few variables with unbounded values are the commonest question, and need an exact precondition.
    turn(Solver::Tableau, |it, known| !it.disfavours_cubes(known)),
    // From one store the invariants are much stronger, and one state can settle the verdict.
    turn(Solver::Sample, |it, known| it.may_sample && is_open(known) && !it.disfavours_cubes(known)),
    // It settles a program without input however it computes, and finds short runs among any others.
    turn(Solver::Explicit, |it, known| !it.disfavours_cubes(known)),
    // On a small program these seldom add to truth prophecies, and need Z3, so they wait for two rounds.
    Turn {
        from_round: 2,
        ..turn(Solver::Pdr, |it, known| it.is_invariance && !it.is_large && is_open(known))
    },
    Turn {
        from_round: 2,
        ..turn(Solver::Prophecy, |it, known| {
            it.takes_counters && is_open(known) && !it.disfavours_cubes(known)
        })
    },
];

impl Method {
    pub(crate) fn schedule(self) -> &'static [Turn] {
        match self {
            Method::Auto => AUTO,
            Method::Tableau => {
                const {
                    &[
                        turn(Solver::Tableau, ALWAYS),
                        turn(Solver::Sample, |it, known| it.may_sample && is_open(known)),
                    ]
                }
            }
            Method::Prophecy => const { &[turn(Solver::Prophecy, ALWAYS)] },
            Method::Explicit => const { &[turn(Solver::Explicit, ALWAYS)] },
            Method::Pdr => const { &[turn(Solver::Pdr, ALWAYS)] },
            Method::Abstraction(_) => const { &[turn(Solver::Abstraction, ALWAYS)] },
        }
    }
}

fn is_open(known: &Knowledge) -> bool {
    !known.is_empty() && !known.is_decided()
}
