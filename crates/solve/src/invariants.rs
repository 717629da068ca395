//! Forward invariants. States outside them do not matter, which keeps regions small and gives
//! ranking functions their bounds.

use std::sync::Arc;

use absint_answer::{Acceptance, Region};
use absint_arith::{Set, Var};
use absint_budget as budget;
use absint_domains::{Congruence, Interval, Polyhedron, Product, Standalone};
use absint_fixpoint::{Options, post};
use absint_program::VarSet;
use absint_system::Effort;

use crate::Move;
use crate::component::{Estimate, Solver};
use crate::effort::{Allowance, Costly};
use crate::graph::Names;
use crate::problem::links;

/// A region that holds `initial` and that no move leaves, within `known`, which is one already.
/// It mentions only the variables that are `live`, on which the moves have to be sliced.
pub fn forward_invariant(
    moves: &[Move],
    live: &[Arc<VarSet>],
    initial: &Region,
    known: &Region,
    effort: Effort,
) -> Region {
    let system = System { moves, live, initial, effort };
    let mut invariant = known.clone();
    let mut strengthen = |steps: u64, analysis: &dyn Fn(&Region) -> Option<Region>| {
        let stronger = || {
            Some(analysis(&invariant)?.iter().zip(&invariant).map(|(new, old)| new.intersect(old)).collect())
        };
        if let Ok(Some(stronger)) = budget::attempt(steps, stronger) {
            invariant = stronger;
        }
    };
    let steps = effort.steps(moves.len());
    strengthen(effort.steps_for_routine(moves.len()), &|known| Some(system.analyse::<Interval>(known)));
    if effort.allows(Costly::RelationalInvariants) {
        strengthen(steps, &|known| Some(system.analyse::<Product<Interval, Congruence>>(known)));
        strengthen(steps, &|known| Some(system.analyse::<Polyhedron>(known)));
    }
    if effort.allows(Costly::ForwardSearch) {
        strengthen(steps, &|known| system.reachable(known));
    }
    invariant
}

struct System<'a> {
    moves: &'a [Move],
    live: &'a [Arc<VarSet>],
    initial: &'a Region,
    effort: Effort,
}

impl System<'_> {
    /// A region that holds the initial states, and that no move from within `known` leaves.
    fn analyse<D: Standalone>(&self, known: &Region) -> Region {
        let abstraction = |stores: &Set| {
            let of_cube = |cube: &absint_arith::Cube| {
                let mut value = D::top();
                value.assume(cube.constraints());
                value
            };
            stores.cubes().iter().map(of_cube).reduce(|mut all, value| {
                all.join_with(&value);
                all
            })
        };
        let seeds = self
            .initial
            .iter()
            .zip(self.live)
            .map(|(stores, live)| abstraction(&stores.project(|var| !live.contains(var))))
            .collect();
        let envelopes: Vec<_> = known.iter().map(Set::envelope).collect();
        let transfer = |index: usize, before: &D| {
            let Move { from, to, ref transition, .. } = self.moves[index];
            let Some(envelope) = &envelopes[to] else { return D::bottom() };
            let mut after = post(before, transition);
            after.forget(
                &self.live[from].iter().filter(|&var| !self.live[to].contains(var)).collect::<Vec<Var>>(),
            );
            after.assume(envelope.constraints());
            after
        };
        let ends: Vec<_> = self.moves.iter().map(|m| (m.from, m.to)).collect();
        let values = absint_fixpoint::solve(&ends, seeds, transfer, &Options::default(), None).values;
        values.iter().map(|value| value.as_ref().map(D::to_set).unwrap_or_default()).collect()
    }

    /// The reachable states are those that reach an initial one when every move is reversed.
    /// `None` if they are too intricate to be of use.
    fn reachable(&self, known: &Region) -> Option<Region> {
        let never_fair = Acceptance { requests: [0].into(), ..Acceptance::default() };
        let reverse = |m: &Move| {
            Some(Move {
                from: m.to,
                to: m.from,
                transition: m.transition.reversed(&self.live[m.from], &self.live[m.to])?,
                acceptance: never_fair.clone(),
                block: m.block,
            })
        };
        let moves: Vec<Move> = self.moves.iter().filter_map(reverse).collect();
        let names = Names::above(known.len());
        let initial = self.initial.iter().zip(self.live).map(|(stores, live)| Estimate {
            must: stores.project(|var| !live.contains(var)),
            gap: Set::empty(),
        });
        let mut solver = Solver::new(Effort(self.effort.0 - 1), &names, initial.enumerate().collect());
        solver.seeks_strategies = false;
        solver.solve_all(&links(&moves, self.live, known, &names), |node| known[node].clone());
        let simple = |(node, known): (usize, &Set)| {
            Some(solver.estimate(node).bounds().may.possible().simplified_within(known))
                .filter(|stores| stores.cubes().len() <= self.effort.invariant_cubes())
        };
        known.iter().enumerate().map(simple).collect()
    }
}
