//! A turn: abstract at the next level, check, and say what that shows of the initial states.

use absint_answer::{Bounds, Evidence, May, Must, SymbolicProof, Vacuity, Verdict};
use absint_budget as budget;
use absint_diagram::{FieldId, Machine};
use absint_logic::{Atom, Id, Node, Quantifier, World};
use absint_system::{Effort, Engine, Finding, Knowledge, Problem};
use itertools::Itertools;

use crate::abstraction::abstraction;
use crate::boxes::{boxes, stores};
use crate::check::Checking;
use crate::discovery::{Discovered, Uses, discover};
use crate::run::Walker;
use crate::source::Source;

/// The cuts of the last level are 256 assignments deep.
const LEVELS: u32 = 5;
/// The steps that may be spent on the run that explains a verdict.
const RUN_STEPS: u64 = 5_000_000;

/// Symbolic model checking, as an engine. Each turn is one level of abstraction, however long that takes.
pub struct Symbolic<'p> {
    problem: &'p Problem<'p>,
    source: Option<Source<'p>>,
    /// The next level, and the fields of the one before.
    level: u32,
    previous: Option<Discovered>,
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
        Symbolic {
            problem,
            source: None,
            level: if suits_diagrams(problem) { 0 } else { LEVELS },
            previous: None,
        }
    }
}

impl Engine for Symbolic<'_> {
    fn advance(&mut self, _: &Knowledge, effort: Effort) -> Option<Finding> {
        let level = Some(self.level).filter(|&level| level < LEVELS)?;
        self.level += 1;
        let turn = || {
            let source = self.source.get_or_insert_with(|| Source::new(self.problem));
            let discovered =
                Some(discover(source, level)).filter(|found| self.previous.as_ref() != Some(found))?;
            check(source, self.previous.insert(discovered), effort)
        };
        budget::attempt(u64::MAX, turn).ok()?
    }
}

fn check(source: &Source, discovered: &Discovered, effort: Effort) -> Option<Finding> {
    let (problem, (abstraction, tests), began) =
        (source.problem, abstraction(source, discovered), budget::spent());
    let mut closure = problem.closure.clone();
    let has_path = closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
    let machine = Machine::new(&abstraction);
    tracing::info!(
        fields = abstraction.fields.len(),
        bits = machine.space.bit_count(),
        steps = began,
        "abstracted"
    );
    tracing::debug!(
        "{}",
        abstraction.fields.iter().map(|field| format!("{:?}:{}", field.term, field.cells.len())).join(" ")
    );
    let read = discovered
        .uses
        .iter()
        .flat_map(Uses::read)
        .unique()
        .map(|field| &discovered.fields[field].term)
        .collect::<rustc_hash::FxHashSet<_>>();
    let unread = abstraction.fields.iter().positions(|field| !read.contains(&field.term)).map(FieldId);
    let mut checking = Checking::new(problem, (&closure, has_path), &machine, &tests, unread);
    let holds = checking.proved(problem.root);
    let holds_throughout =
        checking.initial.iter().zip(&*holds).all(|(initial, holds)| initial.is_subset_of(holds));
    let fails = checking.proved(if holds_throughout { Id::FALSE } else { !problem.root });
    let is_settled =
        |location: usize| checking.initial[location].meets(&(&holds[location] | &fails[location]));
    if !holds_throughout && !(0..holds.len()).any(is_settled) {
        return None;
    }

    let initial = problem.initial_states_or_cover(effort);
    let sides = initial.at.iter().map(|&(location, _)| {
        // A location without an initial state has any value, and the first side takes it.
        let mut sides = [&holds, &fails]
            .map(|side| boxes(&machine, &checking.initial[location.index()], &side[location.index()]));
        sides[0].extend(checking.initial[location.index()].is_empty().then(Vec::new));
        (location, sides)
    });
    let sides = sides.collect_vec();
    let bounds = sides.iter().map(|(_, [holds, fails])| Bounds {
        must: Must::proving(stores(&machine, holds)),
        may: May::covering(stores(&machine, fails).complement()),
    });
    let mut finding =
        Finding::new(problem, &initial, bounds, Evidence::Missing).with_whole_start(problem.live());
    let shown = if finding.verdict() == Verdict::Holds { problem.root } else { !problem.root };
    let grounds = match finding.start().filter(|_| problem.question.is_ctlstar()) {
        Some(start) => {
            let walker = Walker {
                source,
                checking: &checking,
                location: start.location.index(),
                store: start.values.iter().cloned().collect(),
            };
            budget::attempt(RUN_STEPS, || walker.grounds(&[shown])).ok().flatten()
        }
        None => Some(Vec::new()),
    };
    let needed = checking.claims.len();
    // A warning is worth as much work again as the answer took.
    if problem.may_be_vacuous()
        && checking.known(has_path).is_none_or(|sets| {
            !checking.initial.iter().zip(&*sets).all(|(initial, set)| initial.is_subset_of(set))
        })
        && let Ok(pathless) =
            budget::attempt(budget::spent() - began + effort.steps(0), || checking.proved(!has_path))
    {
        let is_pathless = |(location, states): &(absint_program::Location, Bounds)| {
            let here = location.index();
            stores(&machine, &boxes(&machine, &checking.initial[here], &pathless[here]))
                .meets(states.must.proved())
        };
        finding.vacuity =
            finding.vacuity.or(initial.at.iter().any(is_pathless).then_some(Vacuity::NoFairPath));
    }
    let Checking { context, claims, .. } = checking;
    let claims = claims.into_iter().take(needed).map(|entry| entry.0).collect();
    drop(machine);
    *finding.evidence_mut() =
        Evidence::Symbolic(SymbolicProof { abstraction, tests, context, claims, sides, grounds }.into());
    Some(finding)
}
