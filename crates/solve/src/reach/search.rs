//! Backward search by exact preimages, which learns to take the loops it meets in one step.
//!
//! Learnt loops only speed the search up. Whatever it finds does reach the start, and if it
//! converges it has found everything, since each cube was followed back along every link.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use absint_answer::{DerivationStep, Link, PreimageStep, Step};
use absint_arith::{Cube, Point, Set};
use absint_budget as budget;
use absint_system::Effort;
use itertools::Itertools;

use super::accelerate::accelerate;
use crate::effort::Allowance;

/// How far a run is followed in search of loops: in steps, and in returns to its first vertex.
const LONGEST_LOOP: usize = 12;
const MOST_RETURNS: usize = 3;

#[derive(Clone)]
pub(crate) struct Search {
    effort: Effort,
    links: usize,
    vertices: BTreeMap<usize, Vertex>,
    pending: VecDeque<Station>,
    /// Why each cube was added, for those not given at the start.
    pub derivation: Vec<DerivationStep>,
}

#[derive(Clone, Default)]
struct Vertex {
    entering: Vec<Link>,
    /// Steps that go round a loop from here any number of times.
    loops: Vec<Arc<Step>>,
    known: Set,
    /// The cubes of `known` as they were found, each with the way on to cubes found earlier.
    found: Vec<(Cube, Option<Onward>)>,
    expanded: Vec<Cube>,
}

/// Stores at a vertex.
type Station = (usize, Cube);

/// A step, and where it is to lead.
type Onward = (Arc<Step>, Station);

impl Search {
    pub fn new(links: &[Link], effort: Effort) -> Search {
        let mut vertices: BTreeMap<usize, Vertex> = BTreeMap::new();
        for link in links {
            vertices.entry(link.from).or_default();
            vertices.entry(link.to).or_default().entering.push(link.clone());
        }
        Search { effort, links: links.len(), vertices, pending: VecDeque::new(), derivation: Vec::new() }
    }

    /// Forgets all but the loops that were learnt.
    pub fn restart(&mut self) {
        for vertex in self.vertices.values_mut() {
            (vertex.known, vertex.found, vertex.expanded) = Default::default();
        }
        (self.pending, self.derivation) = Default::default();
    }

    /// Like [`Search::add`], for a vertex where nothing is known yet.
    pub fn start_from(&mut self, vertex: usize, stores: Set) {
        self.pending.extend(stores.cubes().iter().map(|cube| (vertex, cube.clone())));
        self.vertex(vertex).found.extend(stores.cubes().iter().map(|cube| (cube.clone(), None)));
        self.vertex(vertex).known = stores;
    }

    /// Adds stores to search from.
    pub fn add(&mut self, vertex: usize, stores: &Set) {
        stores.cubes().iter().for_each(|cube| self.record(vertex, cube.clone(), None));
    }

    pub fn known(&self, vertex: usize) -> &Set {
        &self.vertices[&vertex].known
    }

    pub fn has_converged(&self) -> bool {
        self.pending.is_empty()
    }

    /// The cubes whose preimages may still be missing.
    pub fn frontier(&self) -> impl Iterator<Item = (usize, &Cube)> {
        self.pending.iter().map(|(vertex, cube)| (*vertex, cube))
    }

    /// Searches until nothing new is found, or the effort allows no more.
    pub fn saturate(&mut self) {
        let mut expansions = self.effort.expansions(self.vertices.len()) + 2 * self.pending.len();
        let _ = budget::attempt(self.effort.steps(self.links), || {
            while let Some(found) = self.pending.front().cloned().filter(|_| expansions > 0) {
                expansions -= usize::from(self.expand(&found));
                self.pending.pop_front();
            }
        });
    }

    fn vertex(&mut self, vertex: usize) -> &mut Vertex {
        self.vertices.entry(vertex).or_default()
    }

    fn record(&mut self, vertex: usize, cube: Cube, onward: Option<Onward>) {
        if self.known(vertex).covers(&cube) {
            return;
        }
        tracing::trace!("at {vertex}: {cube:?}");
        self.vertex(vertex).known.insert(cube.clone());
        if let Some((step, (_, target))) = &onward {
            self.derivation.push(DerivationStep::Preimage(PreimageStep {
                step: step.clone(),
                from: cube.clone().into(),
                into: target.clone().into(),
            }));
        }
        self.pending.push_back((vertex, cube.clone()));
        self.vertex(vertex).found.push((cube, onward));
    }

    /// Follows a cube back along each link, unless a larger one has been. Says whether it did.
    fn expand(&mut self, (vertex, cube): &Station) -> bool {
        let Vertex { entering, loops, known, expanded, .. } = &self.vertices[vertex];
        if expanded.iter().any(|larger| cube.is_subset_of(larger)) {
            return false;
        }
        let merged = known.cubes().iter().find(|larger| cube.is_subset_of(larger)).unwrap_or(cube);
        let (target, entering, loops) = ((*vertex, merged.clone()), entering.clone(), loops.clone());
        for repeat in &loops {
            self.repeat(repeat, &target);
        }
        for link in &entering {
            for cube in link.step.transition.sure_preimage(&target.1.clone().into()) {
                let Some(new_part) = self.known(link.from).uncovered_part(&cube) else { continue };
                let onward = (link.step.clone(), target.clone());
                self.learn(link.from, &new_part, &onward);
                self.record(link.from, cube, Some(onward));
            }
        }
        self.vertex(*vertex).expanded.push(target.1);
        true
    }

    fn repeat(&mut self, repeat: &Arc<Step>, target: &Station) {
        for cube in repeat.transition.preimage(&target.1) {
            self.record(target.0, cube, Some((repeat.clone(), target.clone())));
        }
    }

    /// The first steps of a run from `store` toward the start of the search. Following one store,
    /// and not whole cubes, gives a path that can be taken however the cubes were merged.
    fn run_from(&self, store: &Point, first: &Onward) -> Vec<Onward> {
        let preimage_step = |(store, (step, (vertex, target))): &(Point, &Onward)| {
            let next = step.transition.successor(store, target)?;
            let (_, onward) = self.vertices[vertex].found.iter().find(|(cube, _)| cube.contains(&next))?;
            Some((next, onward.as_ref()?))
        };
        std::iter::successors(Some((store.clone(), first)), preimage_step)
            .take(LONGEST_LOOP)
            .map(|(_, onward)| onward.clone())
            .collect()
    }

    /// Accelerates the shortest loop on a run from `new_part` that gives something new.
    fn learn(&mut self, vertex: usize, new_part: &Cube, first: &Onward) {
        let run = self.run_from(new_part.witness(), first);
        let (mut path, mut length) = (first.0.clone(), 0);
        for last in run.iter().positions(|(_, end)| end.0 == vertex).take(MOST_RETURNS) {
            let Some(longer) =
                run[length + 1..=last].iter().try_fold(path, |path, (step, _)| path.then(step))
            else {
                return;
            };
            (path, length) = (longer, last);
            let end = &run[last].1;
            let mut learnt = accelerate(&path, new_part, &end.1);
            learnt.retain(|new| {
                !self.vertices[&vertex].loops.iter().any(|old| old.transition == new.transition)
            });
            for repeat in &learnt {
                tracing::trace!("loop at {vertex}: {:?}", repeat.transition);
                self.vertex(vertex).loops.push(repeat.clone());
                self.repeat(repeat, end);
            }
            if !learnt.is_empty() {
                return;
            }
        }
    }
}
