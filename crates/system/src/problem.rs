//! A question about a program, made ready for any engine.

use std::sync::OnceLock;

use absint_answer::{Kind, Question};
use absint_arith::Var;
use absint_budget as budget;
use absint_logic::{Atom, Closure, Id, Node};
use absint_program::{Program, VarSet, live_variables};
use itertools::Itertools;

use crate::engine::Effort;
use crate::initial::{InitialStates, bounds_of_atom, bounds_of_condition};

pub struct Problem<'a> {
    pub program: &'a Program,
    /// It has no tests on steps: see [`StepsAsStates`](crate::StepsAsStates).
    pub question: &'a Question,
    pub goal: Goal,
    pub closure: Closure,
    /// What is asked of the initial states.
    pub root: Id,
    /// The request and the grant of each Streett pair.
    pub fairness: Vec<(Id, Id)>,
    /// The condition that narrows the initial states.
    pub assumption: Id,
    live: OnceLock<Vec<VarSet>>,
}

/// How much of an answer is wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// Go on until the precondition is exact, and not only for a little while after the verdict.
    pub exact: bool,
    /// Stop as soon as the verdict is known.
    pub is_for_verdict: bool,
    /// Give preconditions at every location.
    pub everywhere: bool,
    /// Never settle the verdict by following a few initial states alone, which leaves the precondition
    /// with those states only.
    pub without_samples: bool,
    /// Use no method that leaves no evidence.
    pub needs_evidence: bool,
    /// Prove an invariant with an assertion at every location, and not only at loop heads.
    pub needs_every_assertion: bool,
}

impl<'a> Problem<'a> {
    pub fn new(program: &'a Program, question: &'a Question, goal: Goal) -> Problem<'a> {
        let mut closure = Closure::default();
        let root = question.add_root(program, &mut closure);
        let fairness = question.add_fairness(program, &mut closure);
        let assumptions = question.assumptions.iter().map(|assumption| closure.add(assumption)).collect_vec();
        let assumption = closure.and(assumptions);
        Problem { program, question, goal, closure, root, fairness, assumption, live: OnceLock::new() }
    }

    /// The cone of influence: for each location, the variables that can affect the answer. An engine
    /// may leave out the others, such as one that only counts.
    pub fn live(&self) -> &[VarSet] {
        self.live.get_or_init(|| live_variables(self.program, &observed(self.program, &self.closure)))
    }

    /// Those that meet the assumption, as far as that does not depend on the program's moves.
    pub fn initial_states(&self, effort: Effort) -> InitialStates {
        let all =
            InitialStates::of(self.program, |location| &self.live()[location.index()], effort.block_cases());
        all.meeting(|location| {
            bounds_of_condition(&self.closure, self.assumption, &|atom| {
                bounds_of_atom(self.program, atom, location)
            })
        })
    }

    /// The same if it is soon found, and otherwise a cover by every store, of which none is certain.
    pub fn initial_states_or_cover(&self, effort: Effort) -> InitialStates {
        let steps = effort.steps(self.program.edges().len());
        budget::attempt(steps, || self.initial_states(effort))
            .unwrap_or_else(|_| InitialStates::cover(self.program))
    }

    /// Whether a formula speaks of predecessors.
    pub fn looks_backward(&self) -> bool {
        self.closure.ids().any(|id| matches!(self.closure[id], Node::SomeBefore(_)))
    }

    /// Whether a few initial states may be followed in place of all. A predecessor may be reachable
    /// from any of them.
    pub fn may_sample(&self) -> bool {
        !self.goal.everywhere && !self.goal.without_samples && !self.looks_backward()
    }

    /// Whether an initial state without a fair path deserves a warning.
    pub fn may_be_vacuous(&self) -> bool {
        let Problem { program, question, .. } = self;
        question.kind == Kind::Temporal
            && !question.always_has_path(program)
            && !question.formula.is_condition()
    }
}

/// The variables whose values the formulas of `closure` can tell apart.
pub fn observed(program: &Program, closure: &Closure) -> VarSet {
    let mut observed = VarSet::default();
    for id in closure.ids() {
        match &closure[id] {
            Node::Atom(Atom::Test(expr)) => expr.for_each_var(&mut |var| observed.insert(var)),
            // A value that cannot affect the future can still tell which past a state had.
            Node::SomeBefore(_) => observed.extend((0..program.variables().len()).map(Var::new)),
            _ => {}
        }
    }
    observed
}
