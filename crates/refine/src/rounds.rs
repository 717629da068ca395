//! The loop: abstract, check, refine.

use absint_answer::{Bounds, Initial, May, Must, Refinement};
use absint_arith::Set;
use absint_budget as budget;
use absint_kripke::{Modality, Truth};
use absint_logic::{Direction, Node};
use absint_temporal::{Frame, Technique};
use itertools::Itertools;

use crate::Separation;
use crate::check::Refiner;
use crate::culprit::Searched;
use crate::partition::CellId;
use crate::rules::Aim;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub separation: Separation,
    /// Check the abstract models thoroughly, and not only compositionally.
    pub thorough: bool,
}

/// The steps spent on exactness once the verdict is known.
const POLISH: u64 = 2_000_000;

/// A round for each of many loops or branches would take quadratic time. So after this many, and
/// whenever their number has doubled, the solver gets a whole game.
const FIRST_WHOLESALE: usize = 32;

/// Abstraction refinement, as a technique of the engine on cubes.
///
/// Each level of effort starts from a stronger invariant, and unrolls loops further.
pub fn technique(options: Options) -> Technique {
    let bounder = move |frame: &Frame| {
        let mut refinement = Loop {
            refiner: Refiner::new(frame),
            options,
            rounds: Vec::new(),
            next_wholesale: FIRST_WHOLESALE,
        };
        let steps = 32 * frame.effort.steps(frame.model.edges.len());
        if budget::attempt(steps, || refinement.run(Loop::is_decided)).is_ok() && refinement.is_decided() {
            _ = budget::attempt(if frame.goal.exact { steps } else { POLISH }, || refinement.run(|_| false));
        }
        (refinement.bounds(), refinement.rounds)
    };
    Technique::Delegated(Box::new(bounder))
}

struct Loop<'a> {
    refiner: Refiner<'a>,
    options: Options,
    rounds: Vec<Refinement>,
    /// The round from which an unknown value about a game is met by solving all of that game.
    next_wholesale: usize,
}

impl Loop<'_> {
    /// Refines until that `is_enough`, or there is nothing left to try.
    fn run(&mut self, is_enough: impl Fn(&Self) -> bool) {
        // A model that was checked and not refined is checked again, and is one round.
        self.rounds.pop_if(|round| round.unknown.is_none());
        let mut progress_when_stuck = None;
        loop {
            let mut open = self.check();
            if open.is_empty() || is_enough(self) {
                return;
            }
            // One cell may settle the verdict, so none is left waiting behind a hard one.
            let (refiner, first) = (&mut self.refiner, self.rounds.len() % open.len());
            open.rotate_left(first);
            let (root, searched) = (refiner.frame.root, &mut Searched::default());
            let Some(culprit) = open.into_iter().find_map(|cell| refiner.culprit(cell, root, searched))
            else {
                let progress = Some(refiner.partition.progress);
                if refiner.tried.is_empty()
                    || std::mem::replace(&mut progress_when_stuck, progress) == progress
                {
                    return;
                }
                // What has been learnt since may help with the unknown values that were set aside.
                refiner.tried.clear();
                self.rounds.pop();
                continue;
            };
            let cells = culprit.path.iter().map(|hop| hop.from).chain([culprit.cell]);
            let path = cells.map(|cell| refiner.partition[cell].place).collect();
            let is_due = self.rounds.len() >= self.next_wholesale;
            let wholesale = is_due.then(|| refiner.solve_whole_game(&culprit)).flatten();
            if wholesale.is_some() {
                self.next_wholesale = 2 * self.rounds.len();
            }
            let finding = wholesale.unwrap_or_else(|| refiner.refine(&culprit, self.options.separation));
            tracing::debug!(round = self.rounds.len(), states = refiner.scope.len(), ?path, "{finding:?}");
            if let Some(round) = self.rounds.last_mut() {
                round.unknown = Some((culprit.formula, path, finding));
            }
        }
    }

    /// Begins a round, and returns the cells asked about in which the formula is unknown.
    fn check(&mut self) -> Vec<CellId> {
        let frame = self.refiner.frame;
        self.update_scope();
        // Fairness bears on every cycle, so its atoms are predicates from the start.
        let conditions = frame.fairness.iter().flat_map(|&(request, grant)| [request, grant]);
        for id in conditions.flat_map(|id| frame.closure.below(id, |_| false)).map(|id| id.primal()) {
            if matches!(frame.closure[id], Node::Atom(_)) && !self.refiner.predicates.contains(&id) {
                self.refiner.add_predicate(id);
                self.update_scope();
            }
        }
        self.refiner.products.clear();
        for cell in self.with_value(Truth::Unknown) {
            let value = self.refiner.value(cell, frame.root);
            if value != Truth::Unknown {
                self.refiner.partition.learn(cell, Aim::Asked, value == Truth::True);
            }
        }
        // It is exponential in the formula, so in a long refinement it is tried ever more seldom.
        let is_due = self.options.thorough && (self.rounds.len() < 16 || self.rounds.len().is_power_of_two());
        let open = self.with_value(Truth::Unknown);
        let thorough = if is_due && !open.is_empty() { self.refiner.check_thoroughly(&open) } else { 0 };

        let Refiner { scope, partition, .. } = &mut self.refiner;
        let links = scope.iter().flat_map(|&cell| partition.links(cell, Direction::Forward)).collect_vec();
        let must_edges = links.iter().filter(|link| link.1 == Modality::Must).count();
        self.rounds.push(Refinement {
            states: self.refiner.scope.len(),
            must_edges,
            may_edges: links.len() - must_edges,
            values: [Truth::True, Truth::False, Truth::Unknown].map(|value| self.with_value(value).len()),
            thorough,
            unknown: None,
        });
        self.with_value(Truth::Unknown)
    }

    fn update_scope(&mut self) {
        let Refiner { frame, partition, scope, .. } = &mut self.refiner;
        let needs_all = frame.goal.everywhere || frame.entering.is_some();
        *scope = if needs_all { partition.all() } else { partition.reachable() };
    }

    /// Those of the cells asked about in which the formula has this value.
    fn with_value(&self, value: Truth) -> Vec<CellId> {
        let partition = &self.refiner.partition;
        let asked = if self.refiner.frame.goal.everywhere { partition.all() } else { partition.initial() };
        asked.into_iter().filter(|&cell| partition.value(cell, Aim::Asked) == value).collect()
    }

    fn is_decided(&self) -> bool {
        let Refiner { frame, partition, .. } = &self.refiner;
        let decisive = Truth::from(frame.model.question.initial == Initial::Some);
        let is_surely_initial = |&cell: &CellId| {
            let mut entries = frame.layer.entries.iter().zip(&frame.model.initial.at);
            entries.any(|(&place, (_, states))| {
                place == partition[cell].place && partition[cell].stores.meets(states.must.proved())
            })
        };
        self.with_value(decisive).iter().any(is_surely_initial)
            || partition.initial().into_iter().all(|cell| partition.value(cell, Aim::Asked) == !decisive)
    }

    fn bounds(&self) -> Vec<Bounds> {
        let Refiner { frame, partition, .. } = &self.refiner;
        let at = |place: usize| {
            let is_asked = |&cell: &CellId| self.refiner.frame.goal.everywhere || partition[cell].is_initial;
            let cells = partition.at(place).into_iter().filter(is_asked).collect_vec();
            let [must, may] = [Truth::True, Truth::Unknown].map(|least| -> Set {
                let cells = cells.iter().filter(|&&cell| partition.value(cell, Aim::Asked) >= least);
                cells.flat_map(|&cell| partition[cell].condition.clone()).collect()
            });
            Bounds { must: Must::proving(must), may: May::covering(may) }
        };
        (0..frame.layer.places.len()).map(at).collect()
    }
}
