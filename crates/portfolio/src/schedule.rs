//! The lanes that race, and the turns within each, with their reasons.

use absint_bounded::seeks_run;
use absint_budget::Handicap;
use absint_explicit::has_only_control;
use absint_safety::asks_for_invariant;
use absint_symbolic::suits_diagrams;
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
    /// Decision diagrams over a finite abstraction. It takes CTL* without the past.
    Diagrams,
    /// Bounded search. It decides only what one run can show.
    Bounded,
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
    Pdr,
    /// Spacer with global guidance.
    GuidedPdr,
    Diagrams,
    Bounded,
    Abstraction,
}

impl Solver {
    /// The name of the method that has it alone.
    pub fn name(self) -> &'static str {
        match self {
            Solver::Tableau | Solver::Sample => "tableau",
            Solver::Prophecy => "prophecy",
            Solver::Explicit => "explicit",
            Solver::Pdr | Solver::GuidedPdr => "pdr",
            Solver::Diagrams => "diagrams",
            Solver::Bounded => "bounded",
            Solver::Abstraction => "abstraction",
        }
    }
}

/// An engine's place in each round of a lane.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub solver: Solver,
    /// The first round in which it is taken.
    pub from_round: u32,
    pub applies: fn(&Features, &Knowledge) -> bool,
}

/// What the schedule asks of a problem.
#[derive(Clone, Copy)]
pub(crate) struct Features {
    /// It has several variables, all flags and program counters.
    is_finite: bool,
    /// It is finite, or many variables are live at once.
    pub is_wide: bool,
    blocks: usize,
    /// It asks whether a condition always holds.
    pub is_invariance: bool,
    suits_diagrams: bool,
    seeks_run: bool,
    may_sample: bool,
    /// Counter prophecies are allowed, and differ from truth prophecies on it.
    takes_counters: bool,
}

/// From this many live variables cubes often multiply beyond any budget.
const MANY_VARIABLES: usize = 7;
/// From this many blocks one turn on cubes may take too long to wait for.
const MANY_BLOCKS: usize = 80;
/// From this many blocks, with many variables, cubes and Spacer seldom add to what they find at once.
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
        let is_finite = is_closed && has_only_control(problem);
        Features {
            is_finite,
            is_wide: is_finite
                || (is_closed && program.variables().len() >= MANY_VARIABLES && has_many_variables()),
            blocks: program.edges().len(),
            is_invariance: asks_for_invariant(problem),
            suits_diagrams: suits_diagrams(problem),
            seeks_run: seeks_run(problem),
            may_sample: problem.may_sample(),
            takes_counters: has_path_formula && !goal.needs_evidence,
        }
    }

    /// The handicap of the first lane, which has the turns of [`Method::turns`], and the engines that race it.
    /// Ten million steps take about a second.
    pub fn lanes(&self, method: Method) -> (Handicap, Vec<(Solver, Handicap)>) {
        let from = |start, stride| Handicap { start, stride, horizon: u64::MAX };
        let (is_control, lead) = (self.is_finite || self.blocks >= HUGE, 400_000 + 500 * self.blocks as u64);
        let is_for_spacer = self.is_invariance && !is_control;
        let (first, rivals) = match (method, self.is_wide) {
            // Few variables with unbounded values are the commonest question, and need an exact precondition.
            // Cubes have it to themselves for some hundredths of a second.
            (Method::Auto, false) => (
                1,
                vec![
                    (Solver::Explicit, self.blocks >= MANY_BLOCKS, from(lead / 2, 1)),
                    (Solver::Diagrams, self.suits_diagrams, from(lead, 2)),
                    (Solver::Pdr, self.is_invariance, from(lead, 2)),
                    (Solver::Bounded, self.seeks_run, from(lead + 600_000, 4)),
                    (Solver::GuidedPdr, self.is_invariance, from(lead + 1_600_000, 4)),
                ],
            ),
            // Cubes multiply with each flag, though intervals may settle the largest program at once. Most
            // states are soon listed, or never. Diagrams take a moment to build, and Z3 to start.
            (Method::Auto, true) => (
                if is_control { 8 } else { 3 },
                vec![
                    (Solver::Explicit, true, from(0, 1)),
                    (Solver::Diagrams, self.suits_diagrams, from(10_000, if is_for_spacer { 2 } else { 1 })),
                    (Solver::Pdr, self.is_invariance, from(50_000, if is_for_spacer { 1 } else { 3 })),
                    (Solver::GuidedPdr, is_for_spacer, from(1_500_000, 1)),
                    (
                        Solver::Bounded,
                        self.seeks_run && !self.is_finite,
                        from(200_000, if is_for_spacer { 2 } else { 1 }),
                    ),
                ],
            ),
            (Method::Pdr, _) => (1, vec![(Solver::GuidedPdr, self.is_invariance, from(1_500_000, 1))]),
            _ => (1, Vec::new()),
        };
        (from(0, first), rivals.into_iter().filter(|rival| rival.1).map(|rival| (rival.0, rival.2)).collect())
    }
}

pub(crate) const fn turn(solver: Solver, applies: fn(&Features, &Knowledge) -> bool) -> Turn {
    Turn { solver, from_round: 0, applies }
}

pub(crate) const ALWAYS: fn(&Features, &Knowledge) -> bool = |_, _| true;

// From one store the invariants are much stronger, and one state can settle the verdict.
const SAMPLE: Turn = turn(Solver::Sample, |it, known| it.may_sample && is_open(known));

const AUTO: &[Turn] = &[
    turn(Solver::Tableau, ALWAYS),
    SAMPLE,
    // It settles a program without input however it computes, and the states that cubes have left open.
    turn(Solver::Explicit, |it, known| !it.is_wide || known.is_decided()),
    // These seldom add to truth prophecies, and need Z3, so they wait for two rounds.
    Turn { from_round: 2, ..turn(Solver::Prophecy, |it, known| it.takes_counters && is_open(known)) },
];

impl Method {
    /// The turns of a round in the first lane.
    pub(crate) fn turns(self) -> Vec<Turn> {
        let alone = |solver| vec![turn(solver, ALWAYS)];
        match self {
            Method::Auto => AUTO.to_vec(),
            Method::Tableau => vec![turn(Solver::Tableau, ALWAYS), SAMPLE],
            Method::Prophecy => alone(Solver::Prophecy),
            Method::Explicit => alone(Solver::Explicit),
            Method::Pdr => alone(Solver::Pdr),
            Method::Diagrams => alone(Solver::Diagrams),
            Method::Bounded => alone(Solver::Bounded),
            Method::Abstraction(_) => alone(Solver::Abstraction),
        }
    }
}

fn is_open(known: &Knowledge) -> bool {
    !known.is_empty() && !known.is_decided()
}
