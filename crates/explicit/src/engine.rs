//! A turn: search further, check the graph so far, and say what that shows of the initial states.

use absint_answer::{
    Bounds, Evidence, Example, Exploration, Initial, May, Must, Precondition, Vacuity, Verdict, with_hops,
};
use absint_arith::{Point, Set};
use absint_budget as budget;
use absint_finite::{Checker, Structure};
use absint_kripke::{State, Truth, Valuation};
use absint_logic::{Atom, Closure, Id, Node, Quantifier, World};
use absint_program::Location;
use absint_system::{Effort, Engine, Finding, InitialStates, Knowledge, Problem};
use itertools::Itertools;

use crate::labels::Labels;
use crate::roots::{Extent, Root, Roots, store_of};
use crate::search::Search;
use crate::trail::Trail;

/// A search that cannot close can only find runs, and most that it finds are short. It gets a share.
const SHARE_IF_OPEN: u64 = 8;
/// In a race it then leaves the cores to the others for so many times as long as it has taken.
const HANDICAP_IF_OPEN: u64 = 4;
/// A larger program gets no longer turns, since its graph is worth checking just as early.
const MOST_BLOCKS_COUNTED: usize = 400;
/// The steps of a check, for each state and edge. More would mean that an automaton has outgrown the graph.
const CHECKING_STEPS: u64 = 64;
/// A location where the property is true of some states only gets a precondition if it has so few.
const MOST_LISTED: usize = 256;

/// Explicit search, as an engine.
pub struct Explorer<'p> {
    problem: &'p Problem<'p>,
    origin: Origin,
    begun: Option<Begun<'p>>,
    /// Whether the last graph that there will be has been checked, and let go.
    is_exhausted: bool,
}

enum Origin {
    Chosen,
    Stores(Vec<Point>),
    Trail(Trail),
}

struct Begun<'p> {
    problem: &'p Problem<'p>,
    /// The problem's, with `E true`.
    closure: Closure,
    has_path: Id,
    initial: InitialStates,
    roots: Roots,
    search: Search<'p>,
    labels: Labels,
}

impl<'p> Explorer<'p> {
    /// It begins from every initial state if they are few, and otherwise from some.
    pub fn new(problem: &'p Problem<'p>) -> Explorer<'p> {
        Explorer { problem, origin: Origin::Chosen, begun: None, is_exhausted: false }
    }

    /// It begins from the initial states that have the values of one of the `stores`.
    pub fn from_stores(problem: &'p Problem<'p>, stores: Vec<Point>) -> Explorer<'p> {
        Explorer { problem, origin: Origin::Stores(stores), begun: None, is_exhausted: false }
    }

    /// It expands the states of `trail` alone, and then all that come after.
    pub fn along(problem: &'p Problem<'p>, trail: Trail) -> Explorer<'p> {
        Explorer { problem, origin: Origin::Trail(trail), begun: None, is_exhausted: false }
    }

    fn begin(&self, known: &Knowledge, effort: Effort) -> Option<Begun<'p>> {
        let (problem, mut closure) = (self.problem, self.problem.closure.clone());
        let initial = problem.initial_states(effort);
        let roots = match &self.origin {
            Origin::Chosen => Roots::choose(problem, &initial, known)?,
            _ if !problem.may_sample() => return None,
            Origin::Stores(stores) => Roots::among(
                problem,
                &initial,
                initial.at.iter().map(|entry| entry.0).cartesian_product(stores),
            ),
            Origin::Trail(Trail { start, .. }) => Roots::among(problem, &initial, [(start.0, &start.1)]),
        };
        // More effort may show some of the stores to be initial.
        if roots.extent == Extent::Samples && roots.states.is_empty() {
            return None;
        }
        // A variable that is not live can still tell whether a state is initial, or which past it has.
        let has_initial = closure.ids().any(|id| closure[id] == Node::Atom(Atom::Initial));
        let are_certain =
            || initial.at.iter().all(|(_, states)| states.may.possible().is_subset_of(states.must.proved()));
        if (has_initial && !problem.looks_backward()) || (problem.looks_backward() && !are_certain()) {
            return None;
        }
        let mut search = Search::new(problem, &roots.states)?;
        if let Origin::Trail(trail) = &self.origin {
            search.follow(&trail.steps)?;
        }
        let labels = Labels::new(&closure, &mut search);
        let has_path = closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
        Some(Begun { problem, closure, has_path, initial, roots, search, labels })
    }
}

impl Engine for Explorer<'_> {
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding> {
        let blocks = self.problem.program.edges().len();
        let steps = effort.steps(blocks.min(MOST_BLOCKS_COUNTED));
        if self.begun.is_none() && !self.is_exhausted {
            self.begun = budget::attempt(effort.steps(blocks), || self.begin(known, effort)).ok()?;
        }
        let begun = self.begun.as_mut()?;
        if begun.roots.extent == Extent::Samples && known.is_decided() {
            return None;
        }
        let (search, before) = (&mut begun.search, budget::spent());
        let share = |search: &Search| match search.can_close() && begun.roots.extent != Extent::Samples {
            true => steps,
            false => steps / SHARE_IF_OPEN,
        };
        let grow = || {
            while !search.has_ended() && budget::spent() - before < share(search) {
                search.expand();
            }
        };
        budget::attempt(u64::MAX, grow).ok()?;
        if share(search) < steps {
            budget::pass_time(HANDICAP_IF_OPEN * (budget::spent() - before));
        }
        let size = search.state_count() + search.edge_count();
        tracing::info!(states = search.state_count(), edges = search.edge_count(), "searched");
        let finding = budget::attempt(steps + CHECKING_STEPS * size as u64, || begun.check()).ok()?;
        self.is_exhausted = begun.search.has_ended();
        self.begun.take_if(|_| self.is_exhausted);
        finding
    }
}

impl Begun<'_> {
    fn check(&mut self) -> Option<Finding> {
        let (problem, closure, open) = (self.problem, &self.closure, self.search.open());
        if !open.is_clear() && (problem.goal.everywhere || problem.looks_backward()) {
            return None;
        }
        self.labels.catch_up(&mut self.search);
        let (may, must) = self.search.edges(&open);
        // A state that may not be reachable must not count as a predecessor.
        if must.is_some() && problem.looks_backward() {
            return None;
        }
        let roots = (0..self.roots.states.len() as State).collect_vec();
        let label = |id, modality| {
            self.labels.bound((problem.program, closure), &self.search, id, modality, may.size())
        };
        let mut checker = Checker::recording(Structure {
            edges: [must.as_ref().unwrap_or(&may), &may],
            initial: &roots,
            label: &label,
            is_complete: must.is_none() && self.labels.are_complete(closure),
            closure,
            root: problem.root,
            fairness: &problem.fairness,
            has_path: self.has_path,
            always_has_path: problem.question.always_has_path(problem.program),
        });
        let values = self.worth_reporting(checker.initial_values(problem.root))?;
        let bounds = self.initial.at.iter().map(|(location, _)| self.bounds_at(*location, &values));
        let mut finding = Finding::new(problem, &self.initial, bounds, Evidence::Missing);
        if problem.goal.everywhere {
            finding = finding.everywhere(self.by_location(&checker.everywhere(problem.root)));
        }
        let tables = checker.take_tables();
        let lacks_path = |&(root, value): &(State, Truth)| {
            value == Truth::False && self.is_certain(&self.roots.states[root as usize])
        };
        if problem.may_be_vacuous() && checker.initial_values(self.has_path).iter().any(lacks_path) {
            finding.vacuity = Some(Vacuity::NoFairPath);
        }
        let shown = if finding.verdict() == Verdict::Holds { problem.root } else { !problem.root };
        let grounds = match finding.start().filter(|_| problem.question.is_ctlstar()) {
            Some(start) => self.root_of(start).and_then(|root| checker.grounds(shown, root)),
            None => Some(Vec::new()),
        };
        let exploration = Exploration {
            grounds: grounds.and_then(|grounds| {
                with_hops(grounds, &self.closure, &mut |from, to| self.search.hops(from, to))
            }),
            live: problem.live().to_vec(),
            classes: self.search.blocks.classes.clone(),
            roots: self.roots.states.clone(),
            choices: self.search.blocks.choices.clone(),
            passable: self.search.blocks.passable.clone(),
            states: self.search.state_count(),
            expanded: self.search.expanded.clone(),
            open,
            tables,
        };
        *finding.evidence_mut() = Evidence::States(exploration.into());
        Some(finding)
    }

    /// The value of each root, if they are news. Of samples only one is kept, which settles the
    /// verdict: the others would clutter the precondition.
    fn worth_reporting(&self, values: Vec<(State, Truth)>) -> Option<Vec<Truth>> {
        let mut values = values.into_iter().map(|entry| entry.1).collect_vec();
        if self.roots.extent == Extent::Samples {
            let decisive = Truth::from(self.problem.question.initial == Initial::Some);
            let first = values.iter().position(|&value| value == decisive)?;
            values.fill(Truth::Unknown);
            values[first] = decisive;
        }
        (values.is_empty() || values.iter().any(|&value| value != Truth::Unknown)).then_some(values)
    }

    fn bounds_at(&self, location: Location, values: &[Truth]) -> Bounds {
        let here = self.roots.states.iter().zip(values).filter(|(root, _)| root.0 == location).collect_vec();
        let stores = |truth: Truth| match here.iter().all(|entry| *entry.1 == truth)
            && self.roots.extent == Extent::All
        {
            true => Set::all(),
            false => here
                .iter()
                .filter(|entry| *entry.1 == truth)
                .filter_map(|entry| store_of(self.problem, entry.0))
                .collect(),
        };
        Bounds {
            must: Must::proving(stores(Truth::True)),
            may: May::covering(stores(Truth::False).complement()),
        }
    }

    /// The precondition at each location that was reached, and the stores that it leaves open.
    fn by_location(&self, values: &Valuation) -> Vec<(Precondition, Set)> {
        let states =
            (0..self.search.state_count() as State).into_group_map_by(|&state| self.search.location(state));
        let at = |(location, states): (Location, Vec<State>)| {
            let uniform = states.iter().map(|&state| values.at(state)).all_equal_value().ok();
            let listed = |truth: Truth| -> Set {
                let states = states.iter().filter(|&&state| values.at(state) == truth);
                states
                    .filter_map(|&state| store_of(self.problem, &(location, self.search.values(state))))
                    .collect()
            };
            let [holds, fails, open] =
                match uniform.or((states.len() > MOST_LISTED).then_some(Truth::Unknown)) {
                    Some(value) => {
                        [Truth::True, Truth::False, Truth::Unknown].map(|truth| Set::truth(truth == value))
                    }
                    None => {
                        let [holds, fails, open] = [Truth::True, Truth::False, Truth::Unknown].map(listed);
                        let reached = holds.union(&fails).union(&open);
                        [holds.readable_within(&reached), fails.readable_within(&reached), open]
                    }
                };
            (Precondition { location, holds, fails }, open)
        };
        states.into_iter().sorted_by_key(|entry| entry.0).map(at).collect()
    }

    fn is_certain(&self, root: &Root) -> bool {
        let states = self.initial.at.iter().find(|entry| entry.0 == root.0);
        states
            .zip(store_of(self.problem, root))
            .is_some_and(|((_, states), store)| states.must.proved().covers(&store))
    }

    fn root_of(&self, example: &Example) -> Option<usize> {
        let live = &self.problem.live()[example.location.index()];
        let store: Point = example.values.iter().cloned().collect();
        self.roots.states.iter().position(|(location, values)| {
            *location == example.location && live.iter().map(|var| store.get(var)).eq(values)
        })
    }
}
