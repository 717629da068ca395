//! Where the atoms of a question are true, among the states that were found.

use absint_budget as budget;
use absint_kripke::{Modality, State, complement, set_where};
use absint_logic::{Atom, Closure, Id, Node};
use absint_program::{Location, Program};
use absint_system::locations_where;
use absint_terms::Reading;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::code::{Outcome, Routine};
use crate::search::Search;

pub(crate) struct Labels {
    tests: FxHashMap<Id, Test>,
    /// The location of each state that has been labelled.
    locations: Vec<Location>,
}

struct Test {
    routine: Routine,
    passed: FixedBitSet,
    failed: FixedBitSet,
}

impl Labels {
    pub fn new(closure: &Closure, search: &mut Search) -> Labels {
        let tests = closure.ids().filter_map(|id| {
            let Node::Atom(Atom::Test(expr)) = &closure[id] else { return None };
            let test = Reading::new(&mut search.blocks.machine.terms).boolean(expr);
            let (passed, failed) = Default::default();
            Some((id, Test { routine: search.blocks.machine.compile(test, &[], &[]), passed, failed }))
        });
        Labels { tests: tests.collect(), locations: Vec::new() }
    }

    /// Labels the states that are new.
    pub fn catch_up(&mut self, search: &mut Search) {
        for state in self.locations.len()..search.state_count() {
            budget::spend(1 + self.tests.len() / 16);
            let location = search.load(state as State);
            for test in self.tests.values_mut() {
                match search.blocks.machine.run(&test.routine, &[], &mut Vec::new()) {
                    Outcome::Taken => test.passed.grow_and_insert(state),
                    Outcome::Disabled => test.failed.grow_and_insert(state),
                    Outcome::Unknown => {}
                }
            }
            self.locations.push(location);
        }
    }

    /// Whether every atom has a value in every state.
    pub fn are_complete(&self, closure: &Closure) -> bool {
        let is_total =
            |test: &Test| test.passed.count_ones(..) + test.failed.count_ones(..) == self.locations.len();
        self.tests.values().all(is_total)
            && closure.ids().all(|id| !matches!(closure[id], Node::Atom(Atom::Unknown | Atom::Step(..))))
    }

    /// Where the primal formula `id` must or may be true among `size` nodes, if it is an atom. So too
    /// for a conjunction of places, of which a question of safety can have thousands.
    pub fn bound(
        &self,
        (program, closure): (&Program, &Closure),
        search: &Search,
        id: Id,
        modality: Modality,
        size: usize,
    ) -> Option<FixedBitSet> {
        let truth = modality == Modality::Must;
        let at = |test: &dyn Fn(State, Location) -> bool| {
            set_where(self.locations.len(), |state| test(state, self.locations[state as usize]))
        };
        let mut known = match &closure[id] {
            Node::Atom(Atom::Test(_)) => {
                self.tests.get(&id).map(|test| if truth { &test.passed } else { &test.failed })?.clone()
            }
            Node::Atom(Atom::Terminated) => {
                let can_end = set_where(program.locations().len(), |index| {
                    program.can_end_at(Location::new(index as usize))
                });
                at(&|state, location| match truth {
                    true => can_end[location.index()] && search.stuck.contains(state as usize),
                    false => !can_end[location.index()] || search.moving.contains(state as usize),
                })
            }
            Node::Atom(Atom::Unknown | Atom::Step(..)) => FixedBitSet::new(),
            _ => {
                let locations = locations_where(program, closure, id)?;
                at(&|_, location| locations[location.index()] == truth)
            }
        };
        known.grow(size);
        Some(if truth { known } else { complement(known) })
    }
}
