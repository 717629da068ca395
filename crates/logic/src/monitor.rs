//! A deterministic parity automaton that watches the threads of an unfolding.
//!
//! A thread follows one obligation to one that it gives rise to, step after step. It is bad if the
//! fixpoint that decides on it is a least one. A Büchi automaton guesses a bad thread and that
//! fixpoint; this is its determinisation by Safra trees, with Piterman's naming by age (2006).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use absint_budget as budget;

use crate::Id;

/// Of the priorities that occur infinitely often the least decides, and an even one is good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority(pub u32);

impl Priority {
    /// Where nothing happens. It is good, and yields to every other.
    pub const NEUTRAL: Priority = Priority(u32::MAX / 2 - 1);

    pub fn is_good(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

/// One step of a thread: from an obligation to one for the next state, with the deciding priority
/// of the fixpoints unfolded on the way.
pub(crate) type Thread = (Id, Id, Priority);

/// For each guess of an obligation and a bad priority, the nodes of the tree that hold it, from
/// the root down. Older nodes have smaller names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Monitor(BTreeMap<(Id, Priority), Vec<u32>>);

impl Monitor {
    /// The next state. The priorities of a run are good exactly if it has no bad thread.
    pub fn step(&self, threads: &[Thread]) -> (Monitor, Priority) {
        budget::spend(threads.len() * (1 + self.0.len()) / 4);
        let nodes = self.0.values().flatten().max().map_or(0, |last| last + 1);
        let mut next: BTreeMap<(Id, Priority), Vec<u32>> = BTreeMap::new();
        // A guess goes to the oldest branch that has it, and as deep as it can there.
        let seniority = |path: &[u32]| Reverse(path.iter().copied().chain([u32::MAX]).collect::<Vec<u32>>());
        let mut offer = |guess: (Id, Priority), path: Vec<u32>| {
            if next.get(&guess).is_none_or(|held| seniority(&path) > seniority(held)) {
                next.insert(guess, path);
            }
        };
        let with_new_child =
            |path: &[u32]| [path, &[nodes + path.last().map_or(0, |parent| parent + 1)]].concat();
        for &(from, to, priority) in threads {
            if !priority.is_good() {
                offer((to, priority), with_new_child(&[]));
            }
            for (&(_, guessed), path) in self.0.range((from, Priority(0))..=(from, priority)) {
                offer((to, guessed), if guessed == priority { with_new_child(path) } else { path.clone() });
            }
        }

        let alive: BTreeSet<u32> = next.values().flatten().copied().collect();
        let with_own_guess: BTreeSet<u32> = next.values().filter_map(|path| path.last().copied()).collect();
        let died = (0..nodes).find(|node| !alive.contains(node)).map(|node| Priority(2 * node));
        // All the guesses of a node have met their priority again once they are all in its children.
        let confirmed = alive.difference(&with_own_guess).next().map(|node| Priority(2 * node + 1));
        for path in next.values_mut() {
            path.truncate(
                path.iter()
                    .position(|node| !with_own_guess.contains(node))
                    .map_or(path.len(), |depth| depth + 1),
            );
        }
        let kept: Vec<u32> =
            next.values().flatten().copied().collect::<BTreeSet<u32>>().into_iter().collect();
        next.values_mut()
            .flatten()
            .for_each(|node| *node = kept.partition_point(|older| older < node) as u32);
        (Monitor(next), died.into_iter().chain(confirmed).min().unwrap_or(Priority::NEUTRAL))
    }
}
