//! A turn: abstract at the next levels, and check each abstraction.

use std::rc::Rc;

use absint_answer::{Evidence, SymbolicProof, Vacuity};
use absint_budget as budget;
use absint_diagram::{Abstraction, FieldId, Machine, Room, Wire};
use absint_logic::{Atom, Id, Node, Quantifier, World};
use absint_system::{Effort, Engine, Finding, Knowledge, Problem};
use itertools::Itertools;

use crate::abstraction::abstraction;
use crate::check::Checking;
use crate::discovery::{Discovered, discover};
use crate::outcome::{lacks_fair_path, outcome};
use crate::source::Source;

/// One check of one abstraction. The cuts of a level are four times as deep as those of the one before.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    /// The coarsest, with small tables and for a few steps.
    Brief,
    /// A level, if each move that can be taken has one result. States that the program does not have cost
    /// far more than cuts do, so this comes before any long check of a coarser level.
    Exact(u32),
    Whole(u32),
}

const ATTEMPTS: [&[Attempt]; 4] = [
    &[Attempt::Brief],
    &[Attempt::Exact(1), Attempt::Exact(2), Attempt::Whole(0)],
    &[Attempt::Whole(2)],
    &[Attempt::Whole(3), Attempt::Whole(4)],
];
const BRIEF_STEPS: u64 = 800_000;
/// The steps in which an abstraction has to show that it is exact.
const EXACT_STEPS: u64 = 1_200_000;
/// A longer program nearly always has some move that is vague.
const MANY_BLOCKS: usize = 500;

/// Symbolic model checking, as an engine. Each turn checks finer abstractions, however long that takes.
pub struct Symbolic<'p> {
    problem: &'p Problem<'p>,
    source: Option<Source<'p>>,
    /// The fields of each level so far, and whether they need not be checked again.
    levels: Vec<(Rc<Discovered>, bool)>,
    turns: std::array::IntoIter<&'static [Attempt], { ATTEMPTS.len() }>,
}

/// Whether the engine takes `problem`: its formulas are of CTL* without the past, about the initial states.
pub fn suits_diagrams(Problem { closure, question, goal, .. }: &Problem) -> bool {
    let is_foreign = |id: Id| {
        closure[id].is_past()
            || closure[id].is_fixpoint()
            || matches!(closure[id], Node::SomeBefore(_) | Node::Atom(Atom::Initial))
    };
    question.environment.is_empty() && !goal.everywhere && !closure.ids().any(is_foreign)
}

impl<'p> Symbolic<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Symbolic<'p> {
        Symbolic { problem, source: None, levels: Vec::new(), turns: ATTEMPTS.into_iter() }
    }

    fn attempt(&mut self, attempt: Attempt, effort: Effort) -> Option<Finding> {
        let source = &*self.source.get_or_insert_with(|| Source::new(self.problem));
        let (level, steps) = match attempt {
            Attempt::Brief => (0, BRIEF_STEPS),
            Attempt::Exact(level) | Attempt::Whole(level) => (level as usize, u64::MAX),
        };
        let has_finer = matches!(attempt, Attempt::Whole(0 | 2));
        while self.levels.len() <= level + usize::from(has_finer) {
            self.levels.push((discover(source, self.levels.len() as u32).into(), false));
        }
        let (discovered, is_done) = self.levels[level].clone();
        let is_like = |other: &(Rc<Discovered>, bool)| other.0 == discovered;
        if is_done
            || self.levels[..level]
                .iter()
                .any(|other| is_like(other) && (other.1 || matches!(attempt, Attempt::Exact(_))))
        {
            return None;
        }
        let may_refine = has_finer && !is_like(&self.levels[level + 1]);
        let (abstraction, tests) = abstraction(source, &discovered);
        tracing::info!(level, fields = abstraction.fields.len(), steps = budget::spent(), "abstracted");
        let checked = budget::attempt(steps, || {
            check(source, &discovered, (abstraction, tests), (attempt, may_refine), effort)
        })
        .ok()?;
        self.levels[level].1 = checked.is_some();
        checked?
    }
}

impl Engine for Symbolic<'_> {
    fn advance(&mut self, _: &Knowledge, effort: Effort) -> Option<Finding> {
        let attempts = self.turns.next().filter(|_| suits_diagrams(self.problem))?;
        let may_be_exact = self.problem.program.edges().len() <= MANY_BLOCKS;
        attempts
            .iter()
            .filter(|attempt| may_be_exact || !matches!(attempt, Attempt::Exact(_)))
            .find_map(|&attempt| budget::attempt(u64::MAX, || self.attempt(attempt, effort)).ok()?)
    }
}

/// What the abstraction shows, unless it is not as exact as the `attempt` asks.
fn check(
    source: &Source,
    discovered: &Discovered,
    (abstraction, tests): (Abstraction, Vec<(Id, Wire)>),
    (attempt, may_refine): (Attempt, bool),
    effort: Effort,
) -> Option<Option<Finding>> {
    let (problem, began) = (source.problem, budget::spent());
    let mut closure = problem.closure.clone();
    let has_path = closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
    let machine =
        Machine::new(&abstraction, if attempt == Attempt::Brief { Room::Small } else { Room::Large });
    let logs = discovered.logs();
    let unread = abstraction.fields.iter().positions(|field| logs.contains(&&field.term)).map(FieldId);
    let mut checking = Checking::new(problem, (&closure, has_path), &machine, &tests);
    let must_be_exact = matches!(attempt, Attempt::Exact(_));
    budget::attempt(if must_be_exact { EXACT_STEPS } else { u64::MAX }, || {
        checking.find_context(unread, must_be_exact)
    })
    .ok()??;
    // In a long program other engines find a run to a violation sooner than a proof about all states would.
    let conditions = closure
        .invariants_in(problem.root)
        .filter(|_| may_refine && source.blocks.len() > MANY_BLOCKS)
        .unwrap_or_default();
    let violated = conditions.into_iter().map(|condition| checking.bound(!condition, false)).collect_vec();
    if violated.iter().any(|sets| checking.is_reached(sets)) {
        return Some(None);
    }
    let holds = checking.proved(problem.root);
    let holds_throughout = checking.is_true_initially(&holds);
    // A coarse abstraction proves neither side, and the second is often the dearer.
    let steps = if may_refine { 2 * (budget::spent() - began) + BRIEF_STEPS } else { u64::MAX };
    let fails =
        budget::attempt(steps, || checking.proved(if holds_throughout { Id::FALSE } else { !problem.root }));
    let fails = fails.unwrap_or_else(|_| checking.proved(Id::FALSE));
    let is_settled =
        |location: usize| checking.initial[location].meets(&(&holds[location] | &fails[location]));
    if !holds_throughout && !(0..holds.len()).any(is_settled) {
        return Some(None);
    }

    let (mut finding, sides, grounds) = outcome(source, &checking, [&holds, &fails], effort);
    let needed = checking.claims.len();
    // A warning is worth as much work again as the answer took.
    let warning =
        budget::attempt(budget::spent() - began + effort.steps(0), || lacks_fair_path(&mut checking, effort));
    finding.vacuity = finding.vacuity.or((warning == Ok(true)).then_some(Vacuity::NoFairPath));
    let Checking { context, claims, .. } = checking;
    let claims = claims.into_iter().take(needed).map(|entry| entry.0).collect();
    drop(machine);
    *finding.evidence_mut() =
        Evidence::Symbolic(SymbolicProof { abstraction, tests, context, claims, sides, grounds }.into());
    Some(Some(finding))
}
