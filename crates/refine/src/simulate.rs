//! Trying a culprit on the program, and refining the abstraction by what happens.
//!
//! A split is always sound, so nothing here bears on soundness but the one call of `learn`.

use absint_answer::{Bounds, Finding};
use absint_arith::Set;
use absint_kripke::Truth;
use itertools::Itertools;

use crate::Separation;
use crate::check::Refiner;
use crate::culprit::{Cause, Culprit, Hop};
use crate::partition::{CellId, before, edges};
use crate::product::Position;

impl Refiner<'_> {
    pub fn refine(&mut self, culprit: &Culprit, separation: Separation) -> Finding {
        let progress = self.partition.progress;
        let (finding, product, positions) = match &culprit.cause {
            Cause::Atom => {
                self.add_predicate(culprit.formula);
                return Finding::Atom;
            }
            Cause::MayEdge { product, position, arc, edges } => {
                let place = self.partition[culprit.cell].place;
                let able = edges.iter().fold(Bounds::default(), |all, hop| {
                    all.combine(&self.partition.before(place, hop.direction, hop.to), Set::union)
                });
                let finding =
                    self.simulate(culprit, Some((edges[0], able.may.possible())), separation).unwrap_or_else(
                        || self.make_certain(culprit, edges[0], &product.positions[*position], *arc, &able),
                    );
                (finding, product, std::slice::from_ref(position))
            }
            Cause::Cycle { product, positions } => {
                let spurious = self.simulate(culprit, None, separation);
                let finding =
                    spurious.unwrap_or_else(|| self.solve_cycle(culprit.formula, product, positions));
                (finding, product, &positions[..])
            }
        };
        if self.partition.progress == progress {
            let positions = positions.iter().map(|&index| &product.positions[index]);
            self.tried.extend(positions.map(|position| (position.cell, position.aim)));
        }
        finding
    }

    /// The end of the path, after the last loop that is not to be unrolled any further.
    fn tail<'a>(&self, path: &'a [Hop]) -> &'a [Hop] {
        let last = path.iter().rposition(|hop| hop.is_cyclic && self.is_unrolled(hop.formula, hop.from));
        &path[last.map_or(0, |index| index + 1)..]
    }

    /// Follows the path, and then the `last` edge, which only these stores have. If no run does,
    /// separates the dead ends from the bad states where that shows, and so on back to the start.
    fn simulate(
        &mut self,
        culprit: &Culprit,
        last: Option<(Hop, &Set)>,
        separation: Separation,
    ) -> Option<Finding> {
        let mut path = self.tail(&culprit.path).to_vec();
        let start = &self.partition[path.first().map_or(culprit.cell, |hop| hop.from)];
        let mut reached = vec![match start.is_initial && path.len() == culprit.path.len() {
            true => start.stores.intersect(&self.frame.initial[start.place]),
            false => start.stores.clone(),
        }];
        let mut able = None;
        for &hop in &path {
            let next = self.image(hop, reached.last()?);
            if next.is_empty() {
                able = Some(self.preimage(hop, &self.partition[hop.to].condition));
                break;
            }
            reached.push(next);
        }
        let mut able = match able {
            Some(able) => able,
            None => {
                let (hop, able) = last.filter(|(_, able)| !reached[path.len()].meets(able))?;
                path.push(hop);
                able.clone()
            }
        };
        let (mut finding, mut cut) = (None, Vec::new());
        for (index, dead_ends) in reached.iter().enumerate().rev() {
            let cell = &self.partition[path[index].from];
            let (place, bad) = (cell.place, cell.stores.intersect(&able));
            // A product of variables can make an image and a preimage disagree.
            if bad.is_empty() || bad.meets(dead_ends) {
                break;
            }
            let (predicate, visible) = separation.separate(dead_ends, &bad, &cell.stores);
            if let Some(earlier) = index.checked_sub(1) {
                able = self.preimage(path[earlier], &cell.condition.intersect(&predicate));
            }
            self.partition.split(path[index].from, &predicate);
            cut.push(path[index]);
            finding.get_or_insert(Finding::Spurious {
                place,
                dead_ends: dead_ends.clone(),
                bad,
                predicate,
                visible,
            });
        }
        self.count_unrollings(&cut);
        finding
    }

    /// Splits off the stores that are `able` to take the `last` edge, and those that lead to them
    /// along the path, so that it has *must* edges.
    fn make_certain(
        &mut self,
        culprit: &Culprit,
        last: Hop,
        position: &Position,
        arc: usize,
        able: &Bounds,
    ) -> Finding {
        let predicate = able.may.possible().simplified_within(&self.partition[culprit.cell].stores);
        self.partition.split(culprit.cell, &predicate);
        let [mut sure, _] = self.partition.split(culprit.cell, able.must.proved());
        // Each of these states has a step to some position that its owner wins: a must hyper-edge.
        if position.arcs[arc].guard == Truth::True {
            sure.iter().for_each(|&cell| self.partition.learn(cell, position.aim, position.rules.wanted()));
        }
        let mut cut = vec![last];
        for &hop in self.tail(&culprit.path).iter().rev().take_while(|hop| hop.formula == culprit.formula) {
            let place = self.partition[hop.from].place;
            let Some(&target) = sure.first() else { break };
            let able = self.partition.before(place, hop.direction, target);
            [sure, _] = self.partition.split(hop.from, able.must.proved());
            cut.push(hop);
        }
        self.count_unrollings(&cut);
        Finding::MayEdge { place: self.partition[culprit.cell].place, predicate }
    }

    fn count_unrollings(&mut self, cut: &[Hop]) {
        let cyclic = cut.iter().filter(|hop| hop.is_cyclic);
        for key in cyclic.map(|hop| (hop.formula, self.partition[hop.from].place)).unique() {
            *self.unrollings.entry(key).or_default() += 1;
        }
    }

    fn places(&self, cells: [CellId; 2]) -> [usize; 2] {
        cells.map(|cell| self.partition[cell].place)
    }

    fn image(&self, hop: Hop, stores: &Set) -> Set {
        let [from, to] = self.places([hop.from, hop.to]);
        let live = &self.frame.model.live[self.frame.layer.places[to].location.index()];
        let edges = edges(self.frame, from, hop.direction).iter().filter(|edge| edge.to == to);
        let image: Set = edges
            .cartesian_product(stores.cubes())
            .flat_map(|(edge, source)| edge.transition.image(source, |var| live.contains(var)))
            .collect();
        image.intersect(&self.partition[hop.to].condition)
    }

    fn preimage(&self, hop: Hop, stores: &Set) -> Set {
        let [from, to] = self.places([hop.from, hop.to]);
        before(edges(self.frame, from, hop.direction).iter().filter(|edge| edge.to == to), stores)
            .may
            .possible()
            .clone()
    }
}
