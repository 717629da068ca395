//! What one turn of an engine shows.

use std::collections::BTreeMap;

use absint_answer::{Bounds, Evidence, Initial, Offer, Precondition, Proof, Vacuity, Verdict};
use absint_arith::{Cube, Point, Set};
use absint_program::{Location, VarSet};
use itertools::Itertools;

use crate::initial::InitialStates;
use crate::judgement::{Judgement, judge};
use crate::problem::Problem;

/// Sets of stores at some locations. At any other the set is empty.
pub(crate) type Located = BTreeMap<Location, Set>;

pub struct Finding {
    pub(crate) proof: Proof,
    pub(crate) judgement: Judgement,
    /// All that may be initial.
    pub(crate) initial: Located,
    /// The initial states that are not settled.
    pub(crate) open: Located,
    /// If preconditions are wanted everywhere, the reachable states that are not settled.
    pub(crate) open_everywhere: Located,
    /// Why the verdict may say nothing.
    pub vacuity: Option<Vacuity>,
    /// For an open program in which the property fails, how the environment makes it so.
    pub environment: Option<Vec<Offer>>,
}

impl Finding {
    /// The `evidence` proves `bounds` on the property, one for each location of `initial` and right
    /// on those states. Until [`Finding::everywhere`] says more, nothing is known elsewhere.
    pub fn new(
        problem: &Problem,
        initial: &InitialStates,
        bounds: impl IntoIterator<Item = Bounds>,
        evidence: Evidence,
    ) -> Finding {
        let (mut open, mut preconditions) = (Located::new(), Vec::new());
        for ((location, states), bounds) in initial.at.iter().zip_eq(bounds) {
            let (states, holds) = (states.may.possible(), bounds.must.proved());
            let fails = bounds.may.possible().complement_within(states);
            open.insert(*location, states.minus(holds).minus(&fails));
            preconditions.push(Precondition {
                location: *location,
                holds: holds.readable_within(states),
                fails: fails.readable_within(states),
            });
        }
        let locations = problem.program.locations().filter(|_| problem.goal.everywhere);
        Finding {
            judgement: judge(initial, &preconditions, problem.question.initial),
            proof: Proof { engine: "", evidence, initial: preconditions, everywhere: Vec::new() },
            initial: initial
                .at
                .iter()
                .map(|(location, states)| (*location, states.may.possible().clone()))
                .collect(),
            open,
            open_everywhere: locations.map(|location| (location, Set::all())).collect(),
            vacuity: initial.at.is_empty().then_some(Vacuity::NoInitialState),
            environment: None,
        }
    }

    /// Adds the precondition at each location that can be reached, with the stores that it leaves open.
    pub fn everywhere(mut self, regions: impl IntoIterator<Item = (Precondition, Set)>) -> Finding {
        self.open_everywhere.clear();
        for (region, open) in regions {
            self.open_everywhere.insert(region.location, open);
            self.proof.everywhere.push(region);
        }
        self
    }

    /// The way back from a problem whose initial states were narrowed to the one store `focus`: what
    /// the finding shows of the `whole`, if that is the verdict.
    pub fn unfocused(mut self, focus: &Cube, whole: &InitialStates) -> Option<Finding> {
        let pinned = focus.vars().sorted().dedup().map(|var| (var, focus.witness().get(var).clone()));
        self.judgement.example.as_mut()?.values = pinned.collect();
        let (settled, focus) = (std::mem::take(&mut self.proof.initial), Set::from(focus.clone()));
        for (location, states) in &whole.at {
            let (found, states) =
                (settled.iter().find(|found| found.location == *location), states.may.possible());
            let [holds, fails] =
                [found.map(|found| &found.holds), found.map(|found| &found.fails)].map(|side| {
                    side.map(|side| side.intersect(&focus).readable_within(states)).unwrap_or_default()
                });
            self.initial.insert(*location, states.clone());
            self.open.insert(*location, states.minus(&holds).minus(&fails));
            self.proof.initial.push(Precondition { location: *location, holds, fails });
        }
        Some(self)
    }

    /// Says which `engine` has found it.
    pub fn by(mut self, engine: &'static str) -> Finding {
        self.proof.engine = engine;
        self
    }

    pub fn verdict(&self) -> Verdict {
        self.judgement.verdict
    }

    /// The initial state that agrees with the verdict, if there is one.
    pub fn start(&self) -> Option<&absint_answer::Example> {
        self.judgement.start.as_ref()
    }

    /// Gives the state that agrees with the verdict a value for each variable that is `live` there.
    pub fn with_whole_start(mut self, live: &[VarSet]) -> Finding {
        if let Some(start) = &mut self.judgement.start {
            let store: Point = start.values.iter().cloned().collect();
            let vars = live[start.location.index()].iter().chain(start.values.iter().map(|entry| entry.0));
            start.values = vars.sorted().dedup().map(|var| (var, store.get(var).clone())).collect();
        }
        self
    }

    pub fn evidence_mut(&mut self) -> &mut Evidence {
        &mut self.proof.evidence
    }

    pub(crate) fn is_decided(&self) -> bool {
        !matches!(self.verdict(), Verdict::Unknown(_))
    }

    /// Whether `other` has nothing to add to it.
    pub(crate) fn subsumes(&self, other: &Finding) -> bool {
        let is_within = |inner: &Located, outer: &Located| {
            inner
                .iter()
                .all(|(location, stores)| stores.is_subset_of(outer.get(location).unwrap_or(&Set::empty())))
        };
        (self.is_decided() || !other.is_decided())
            && is_within(&self.open, &other.open)
            && is_within(&self.open_everywhere, &other.open_everywhere)
    }

    /// The initial states that keep it from giving the verdict that needs all of them.
    pub(crate) fn unproved(&self, reading: Initial) -> Located {
        let unproved = |region: &Precondition| {
            let proved = if reading == Initial::All { &region.holds } else { &region.fails };
            (region.location, self.initial[&region.location].minus(proved))
        };
        self.proof.initial.iter().map(unproved).collect()
    }
}
