//! A turn: ask for a longer run, and make a finding of one that comes back.

use absint_answer::{Bounds, Evidence, Hop, Initial, Lasso, LassoNode, May, Must, Progression, with_hops};
use absint_arith::{Constraint, Cube, Int, Linear, Set, Var};
use absint_budget as budget;
use absint_finite::{Checker, Structure};
use absint_kripke::{Modality, Relation, State, Truth, complement, set_where};
use absint_logic::{Atom, Id, Node, Quantifier, World};
use absint_smt::{Deepening, Numbers};
use absint_system::{Effort, Engine, Finding, InitialStates, Knowledge, Problem, locations_where};
use absint_terms::{Boolean, Evaluation, Integer, Variable};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::unrolling::{Position, Unrolling};

const QUESTIONS_IN_A_TURN: usize = 2;
/// The blocks times the variables, but at least so many, times the number of positions.
const LARGEST_UNROLLING: usize = 500_000;
const LEAST_SIZE: usize = 1_000;

/// Bounded search, as an engine.
pub struct Bounded<'p> {
    problem: &'p Problem<'p>,
    asking: Option<(Unrolling<'p>, Deepening)>,
    is_exhausted: bool,
}

/// Whether the engine takes `problem`.
pub fn seeks_run(problem: &Problem) -> bool {
    sought(problem).is_some()
}

/// The formula that settles the verdict if one initial state has it, and an `E` that suffices for it, with its path.
fn sought(problem: &Problem) -> Option<(Id, Id, Id)> {
    let Problem { closure, question, root, .. } = problem;
    let decisive = if question.initial == Initial::Some { *root } else { !*root };
    let disjuncts =
        if let Node::Or(operands) = &closure[decisive] { operands.clone() } else { vec![decisive] };
    let is_foreign = |id: Id| closure[id].is_past() || closure[id].is_fixpoint();
    let existential =
        |id: Id| if let Node::Exists(_, path) = closure[id] { Some((decisive, id, path)) } else { None };
    // The run need not take a step from its first state, so it cannot show that there is one.
    let assumes_move = closure
        .below(problem.assumption, |_| false)
        .iter()
        .any(|id| closure[id.primal()] == Node::Atom(Atom::Terminated));
    let takes = !assumes_move
        && problem.may_sample()
        && question.environment.is_empty()
        && !closure.ids().any(is_foreign);
    disjuncts.into_iter().rev().filter(|_| takes).find_map(existential)
}

impl<'p> Bounded<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Bounded<'p> {
        Bounded { problem, asking: None, is_exhausted: false }
    }

    fn ask(&mut self) -> Option<Finding> {
        let (problem, (decisive, formula, path)) = (self.problem, sought(self.problem)?);
        let Problem { program, question, closure, .. } = problem;
        let has_cycles = !question.always_has_path(program) || closure.invariants_in(!formula).is_none();
        // It is put back only once it is whole again.
        let (mut unrolling, mut deepening) = self.asking.take().unwrap_or_else(|| {
            // A cycle often needs a position for each of its goals.
            let unrolling = Unrolling::new(problem, path, has_cycles);
            let depth = 2 + unrolling.goal_count();
            (unrolling, Deepening::new(depth, Numbers::Unbounded))
        });
        let size = (program.edges().len() * program.variables().len()).max(LEAST_SIZE);
        let mut can_grow = true;
        while can_grow && unrolling.positions.len() <= deepening.depth() {
            can_grow = size * unrolling.positions.len() <= LARGEST_UNROLLING && unrolling.extend();
        }
        let closes = unrolling.closes();
        let wanted = unrolling.steady.terms.or([unrolling.exits(), &[closes]].concat());
        let Some(model) = deepening.solve(&unrolling.steady.terms, wanted) else {
            self.is_exhausted = !can_grow && !deepening.has_run_out();
            self.asking = Some((unrolling, deepening));
            return None;
        };
        self.is_exhausted = true;
        let (nodes, cycle) = Reader { problem, unrolling, model }.run()?;
        finding(problem, decisive, nodes, cycle)
    }
}

impl Engine for Bounded<'_> {
    fn advance(&mut self, _: &Knowledge, _: Effort) -> Option<Finding> {
        let turn =
            || (0..QUESTIONS_IN_A_TURN).find_map(|_| if self.is_exhausted { None } else { self.ask() });
        budget::attempt(u64::MAX, turn).ok()?
    }
}

struct Reader<'p> {
    problem: &'p Problem<'p>,
    unrolling: Unrolling<'p>,
    model: FxHashMap<Variable, Int>,
}

impl Reader<'_> {
    fn evaluation(&self) -> Evaluation<'_, impl Fn(Variable) -> Option<Int>> {
        Evaluation::new(&self.unrolling.steady.terms, |variable| {
            Some(self.model.get(&variable).cloned().unwrap_or_default())
        })
    }

    fn first_true(&self, conditions: impl IntoIterator<Item = Boolean>) -> Option<usize> {
        let mut evaluation = self.evaluation();
        conditions.into_iter().position(|condition| evaluation.boolean(condition) == Some(true))
    }

    fn progression(&mut self, variable: Integer, drifts: bool) -> Option<Progression> {
        let drift = self.unrolling.steady.drift(variable).0;
        Some([
            self.evaluation().integer(variable)?,
            self.evaluation().integer(drift).filter(|_| drifts).unwrap_or_default(),
        ])
    }

    /// The nodes of the run in the model, and where its cycle begins.
    fn run(mut self) -> Option<(Vec<LassoNode>, Option<usize>)> {
        let (problem, exit) = (self.problem, self.first_true(self.unrolling.exits().iter().copied()));
        let mut positions = std::mem::take(&mut self.unrolling.positions);
        positions.truncate(exit.map_or(positions.len() - 1, |last| last + 1));
        let cycle = self
            .first_true(positions.iter().map(|position| position.begins_cycle))
            .filter(|_| exit.is_none());
        let node = |(index, position): (usize, &Position)| {
            let drifts = cycle.is_some_and(|first| first <= index);
            let location =
                *position.locations.keys().nth(self.first_true(position.locations.values().copied())?)?;
            let store = problem.live()[location.index()]
                .iter()
                .map(|var| Some((var, self.progression(position.store[&var], drifts)?)))
                .collect::<Option<_>>()?;
            let facts = problem.closure.ids().filter(|&id| {
                let Node::Atom(Atom::Test(test)) = &problem.closure[id.primal()] else { return false };
                let stays = self.unrolling.test(test, id.is_primal(), &position.store);
                self.first_true([stays]).is_some()
            });
            let facts = facts.collect();
            let taken = self
                .first_true(position.steps.iter().map(|step| step.is_taken))
                .filter(|_| exit != Some(index));
            let step = taken.map(|taken| &position.steps[taken]).and_then(|step| {
                Some((
                    step.block,
                    step.choices
                        .iter()
                        .map(|&choice| self.progression(choice, drifts))
                        .collect::<Option<_>>()?,
                ))
            });
            Some(LassoNode { location, store, facts, step })
        };
        Some((positions.iter().enumerate().map(node).collect::<Option<_>>()?, cycle))
    }
}

/// What the run shows of its first state, if that is the `decisive` formula.
fn finding(problem: &Problem, decisive: Id, nodes: Vec<LassoNode>, cycle: Option<usize>) -> Option<Finding> {
    let (program, mut closure, unknown) = (problem.program, problem.closure.clone(), nodes.len() as State);
    let has_path = closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
    let steps = (0..unknown).tuple_windows().chain(cycle.map(|first| (unknown - 1, first as State)));
    let may = Relation::new(nodes.len() + 1, steps.clone().chain((0..=unknown).map(|node| (node, unknown))));
    let must = Relation::new(may.size(), steps);
    let label = |id: Id, modality: Modality| {
        let (places, proved) =
            (locations_where(program, &closure, id), if modality == Modality::Must { id } else { !id });
        let is_proved = |node: &LassoNode| match (&closure[proved], &places) {
            (_, Some(places)) => places[node.location.index()] == proved.is_primal(),
            (Node::NotAtom(Atom::Terminated), _) => node.step.is_some(),
            _ => node.facts.contains(&proved),
        };
        let known = (places.is_some() || matches!(closure[id], Node::Atom(_)))
            .then(|| set_where(may.size(), |node| nodes.get(node as usize).is_some_and(is_proved)))?;
        Some(if modality == Modality::Must { known } else { complement(known) })
    };
    let mut checker = Checker::recording(Structure {
        edges: [&must, &may],
        initial: &[0],
        label: &label,
        is_complete: false,
        closure: &closure,
        root: problem.root,
        fairness: &problem.fairness,
        has_path,
        always_has_path: problem.question.always_has_path(program),
    });
    let holds = decisive == problem.root;
    (checker.initial_values(problem.root)[0].1 == Truth::from(holds)).then_some(())?;
    let tables = checker.take_tables();
    let mut round = Int::ZERO;
    let mut hop = |from: State, to: State| {
        let (block, choices) = nodes[from as usize].step.as_ref()?;
        let choices = choices.iter().map(|[first, drift]| first + &(drift * &round)).collect();
        round = &round + i64::from(to <= from);
        Some(Hop { block: *block, choices, stores: stores(&nodes[to as usize]) })
    };
    let grounds = checker.grounds(decisive, 0).and_then(|grounds| {
        with_hops(grounds, &closure, &mut |from, to| hop(from, to).into_iter().collect())
    });

    let pinned =
        nodes[0].store.iter().map(|(var, [value, _])| Constraint::zero(Linear::from(*var).plus(-value)));
    let (start, mut initial) = (Set::satisfying(pinned), InitialStates::cover(program));
    let bounds = initial.at.iter_mut().map(|(location, states)| {
        let start = if *location == nodes[0].location { start.clone() } else { Set::empty() };
        states.must = Must::proving(start.clone());
        match holds {
            true => Bounds { must: Must::proving(start), ..Bounds::unknown() },
            false => Bounds { may: May::covering(start.complement()), ..Bounds::unknown() },
        }
    });
    let bounds = bounds.collect_vec();
    drop(checker);
    Some(Finding::new(
        problem,
        &initial,
        bounds,
        Evidence::Lasso(Lasso { nodes, cycle, tables, grounds }.into()),
    ))
}

/// The stores that `node` has in some round.
fn stores(node: &LassoNode) -> Vec<Constraint> {
    let round = Var::new(node.store.last().map_or(0, |last| last.0.index() + 1));
    let values = node.store.iter().map(|(var, [first, drift])| {
        Constraint::zero(&Linear::from(round).times(drift).plus(first.clone()) - &Linear::from(*var))
    });
    let rounds = Cube::new(values.chain([Constraint::non_negative(round.into())]));
    rounds
        .into_iter()
        .flat_map(|cube| cube.project(|var| var == round))
        .take(1)
        .flat_map(|cube| cube.constraints().to_vec())
        .collect()
}
