//! Which states of two models are alike, so that the most promising reply is tried first.

use absint_kripke::{Modality, Model, Relation, State};
use itertools::Itertools;

use crate::partition::{coarsest, numbered};

/// Three partitions of the states of both models together, from the most telling to the least:
/// by bisimulation, by name, and by labels.
pub(super) struct Likeness {
    partitions: [Vec<usize>; 3],
    /// The number of the first state of each model.
    offsets: [usize; 2],
}

impl Likeness {
    pub fn new(models: [&Model; 2]) -> Likeness {
        let offsets = [0, models[0].state_count()];
        let states = || (0..2).flat_map(move |side| models[side].states().map(move |state| (side, state)));
        let propositions = models.iter().flat_map(|model| model.propositions()).unique();
        let labels = propositions.map(|name| models.map(|model| model.label_named(name))).collect_vec();
        let by_labels = numbered(
            states().map(|(side, state)| labels.iter().map(|both| both[side].at(state)).collect_vec()),
        );
        let by_name = numbered(states().map(|(side, state)| models[side].state_name(state)));
        let [must, may] = [Modality::Must, Modality::May].map(|modality| {
            let of_side = |side: usize| {
                let offset = offsets[side] as State;
                models[side].edges(modality).pairs().map(move |(from, to)| (offset + from, offset + to))
            };
            Relation::new(by_name.len(), of_side(0).chain(of_side(1)))
        });
        let by_bisimulation = coarsest(by_labels.iter(), &may, |state, classes| {
            let step = |&next: &State| (classes[next as usize], must.contains(state as State, next));
            let mut steps = may.of(state as State).iter().map(step).collect_vec();
            // A may edge adds nothing to a must edge into the same class.
            steps.sort_unstable_by(|a, b| b.cmp(a));
            steps.dedup_by_key(|step| step.0);
            steps
        });
        Likeness { partitions: [by_bisimulation, by_name, by_labels], offsets }
    }

    pub fn are_bisimilar(&self, [first, second]: [State; 2]) -> bool {
        self.classes(0, first).next() == self.classes(1, second).next()
    }

    /// For a state of one `side`, the index of the most alike of some `replies` of the other.
    pub fn best_among(&self, side: usize, replies: &[State]) -> impl Fn(State) -> usize {
        let classes = replies
            .iter()
            .enumerate()
            .flat_map(|(index, &reply)| self.classes(1 - side, reply).map(move |class| (class, index)));
        let sorted = classes.sorted_unstable().collect_vec();
        let first_in = move |class| {
            sorted
                .get(sorted.partition_point(|entry| entry.0 < class))
                .filter(|entry| entry.0 == class)
                .map(|entry| entry.1)
        };
        move |state| self.classes(side, state).find_map(&first_in).unwrap_or(0)
    }

    /// Each partition, with the class of the state in it.
    fn classes(&self, side: usize, state: State) -> impl Iterator<Item = (usize, usize)> {
        self.partitions.iter().map(move |classes| classes[self.offsets[side] + state as usize]).enumerate()
    }
}
