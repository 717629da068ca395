//! A question to the solver, and its solution component by component.

use std::sync::Arc;

use absint_answer::{Acceptance, Justification, Link, Origin, Region, Solution, Step};
use absint_arith::{Cube, Set};
use absint_program::{BlockId, Transition, VarSet, solve_liveness};
use absint_system::Effort;

use crate::component::{Estimate, Solver};
use crate::forward_invariant;
use crate::graph::Names;

/// An edge of a transition system.
#[derive(Clone, Debug)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub transition: Transition,
    pub acceptance: Acceptance,
    /// The block that it runs, if the program has not ended.
    pub block: Option<BlockId>,
}

/// A transition system with targets. Each region has one entry for each node.
///
/// If a transition is not exact, only the lower bound of the solution is meant to be used.
#[derive(Clone, Debug)]
pub struct Problem {
    pub moves: Vec<Move>,
    pub targets: Region,
    /// The states asked about.
    pub care: Region,
    /// Holds `care`, and no move leaves it.
    pub invariant: Region,
}

impl Problem {
    pub fn solve(&self, effort: Effort) -> Solution {
        let live = self.live_variables();
        let moves: Vec<Move> = self
            .moves
            .iter()
            .map(|m| Move { transition: m.transition.sliced(&live[m.to]), ..m.clone() })
            .collect();
        let only_live = |region: &Region| -> Region {
            region.iter().zip(&live).map(|(set, live)| set.project(|var| !live.contains(var))).collect()
        };
        let mut context = only_live(&self.invariant);
        if effort > Effort(0) && self.care != self.invariant {
            context = forward_invariant(&moves, &live, &self.care, &context, effort);
        }

        let names = Names::above(context.len());
        let links = links(&moves, &live, &context, &names);
        let targets = self.targets.iter().zip(&context).map(|(targets, context)| targets.intersect(context));
        let mut solver = Solver::new(
            effort,
            &names,
            targets.map(|must| Estimate { must, gap: Set::empty() }).enumerate().collect(),
        );
        solver.solve_all(&links, |node| context[node].clone());

        let bounds = (0..context.len()).map(|node| solver.estimate(node).bounds()).collect();
        Solution {
            context,
            bounds,
            evidence: Justification { derivation: solver.derivation, links, reductions: solver.reductions },
        }
    }

    fn live_variables(&self) -> Vec<Arc<VarSet>> {
        let ends: Vec<_> = self.moves.iter().map(|m| (m.from, m.to)).collect();
        let observed = self.targets.iter().map(|set| set.vars().collect()).collect();
        solve_liveness(observed, &ends, |index, after| self.moves[index].transition.live_before(after))
            .into_iter()
            .map(Arc::new)
            .collect()
    }
}

/// The moves, confined to `context`.
pub(crate) fn links(moves: &[Move], live: &[Arc<VarSet>], context: &Region, names: &Names) -> Vec<Link> {
    let mut links = Vec::new();
    for m in moves {
        for transition in
            context[m.from].cubes().iter().filter_map(|source| m.transition.between(source, &Cube::all()))
        {
            let step = Step {
                from: m.from,
                to: m.to,
                transition,
                outputs: live[m.to].clone(),
                acceptance: m.acceptance.clone(),
                origin: Origin::Move(m.block),
            };
            links.push(names.link(m.from, m.to, Arc::new(step)));
        }
    }
    links
}
