//! What no finite abstraction can say of a cycle: whether runs have to leave it, or can stay.
//!
//! The solver gets the program's steps within one strongly connected set of unknown positions, with
//! the abstract values around it as the ends of the game. Its ranking functions and recurrent sets
//! give regions, which become predicates, and the cells inside them get their values.

use absint_answer::{
    Acceptance, Bounds, DerivationStep, Finding, Justification, May, Must, Reduction, Region,
};
use absint_arith::Cube;
use absint_kripke::Truth;
use absint_logic::{Id, Numbering};
use absint_solve::{Game, Move, Problem};
use absint_temporal::Edge;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

use crate::check::Refiner;
use crate::culprit::{Cause, Culprit};
use crate::partition::{CellId, edges};
use crate::product::{Position, Product};
use crate::rules::Aim;

impl Refiner<'_> {
    /// Gives the solver every unknown position of the game that `culprit` is in, if it is in one.
    pub fn solve_whole_game(&mut self, culprit: &Culprit) -> Option<Finding> {
        let (Cause::MayEdge { product, .. } | Cause::Cycle { product, .. }) = &culprit.cause else {
            return None;
        };
        let unknown = product.positions.iter().positions(|position| position.value == Truth::Unknown);
        Some(self.solve_cycle(culprit.formula, product, &unknown.collect_vec()))
    }

    pub fn solve_cycle(&mut self, formula: Id, product: &Product, members: &[usize]) -> Finding {
        let members = members.iter().map(|&index| &product.positions[index]).collect_vec();
        let (game, mut nodes) = self.concrete_game(formula, product, &members);
        let mut finding = Reasons::default();
        let bounds = if matches!(members[0].aim, Aim::Path(_)) {
            self.solve_alone(&game, &mut finding)
        } else {
            let (bounds, rounds) = game.solve(self.frame.effort);
            rounds.iter().for_each(|round| finding.note(&round.solution.evidence));
            bounds
        };
        let mut predicates = Vec::new();
        for &Position { cell, aim, .. } in members {
            let place = self.partition[cell].place;
            let Bounds { must, may } = &bounds[nodes.number((place, aim))];
            for (value, predicate) in [(true, must.proved()), (false, may.possible())] {
                let [inside, outside] = self.partition.split(cell, predicate);
                if !inside.is_empty() && !outside.is_empty() {
                    predicates.push((place, predicate.simplified_within(&self.partition[cell].stores)));
                }
                let settled = if value { inside } else { outside };
                settled.into_iter().for_each(|part| self.partition.learn(part, aim, value));
            }
        }
        Finding::Cycle {
            rankings: finding.rankings.into_iter().unique().collect(),
            is_recurrent: finding.is_recurrent,
            predicates: predicates.into_iter().unique().collect(),
        }
    }

    /// The game on the stores of `members`, with a node for each place and aim.
    fn concrete_game(
        &mut self,
        formula: Id,
        product: &Product,
        members: &[&Position],
    ) -> (Game, Numbering<(usize, Aim)>) {
        let inside: FxHashSet<(CellId, Aim)> =
            members.iter().map(|position| (position.cell, position.aim)).collect();
        let targets = members.iter().flat_map(|position| &position.arcs).flat_map(|arc| &arc.targets);
        let around: FxHashSet<(CellId, Aim)> = targets
            .map(|target| &product.positions[target.0])
            .map(|position| (position.cell, position.aim))
            .collect();
        let mut nodes = Numbering::default();
        members
            .iter()
            .for_each(|position| _ = nodes.number((self.partition[position.cell].place, position.aim)));
        let mut game = Game { positions: Vec::new(), care: Region::new(), invariant: Region::new() };
        while let Some(&(place, aim)) = nodes.values.get(game.positions.len()) {
            let (rules, cells) = (self.rulebook.rules(formula, place, aim), self.partition.at(place));
            let (cells, others): (Vec<CellId>, Vec<CellId>) =
                cells.into_iter().partition(|&cell| inside.contains(&(cell, aim)));
            let positions =
                cells.into_iter().map(|cell| &product.positions[product.index[&(cell, aim)]]).collect_vec();
            // Whether the owner wins at once. No move leads to a cell that is not around the cycle.
            let wins = |&cell: &CellId| match self.partition.value(cell, aim) {
                Truth::Unknown if !around.contains(&(cell, aim)) => Truth::False,
                value if rules.wanted() => value,
                value => !value,
            };
            let mut exits = others.iter().map(|cell| (*cell, wins(cell))).collect_vec();
            for position in &positions {
                let arcs = position.arcs.iter().filter(|arc| rules.choices[arc.choice].onward.is_none());
                exits.extend(arcs.map(|arc| (position.cell, arc.guard)));
            }
            let [must, may] = [Truth::True, Truth::Unknown].map(|least| {
                self.partition.union(place, exits.iter().filter(|exit| exit.1 >= least).map(|exit| exit.0))
            });
            let invariant = &self.frame.layer.invariant[place];
            game.care.push(
                self.partition
                    .union(place, positions.iter().map(|position| position.cell))
                    .intersect(invariant),
            );
            game.invariant.push(invariant.clone());
            game.positions.push(absint_solve::Position {
                owner: rules.owner,
                priority: rules.priority.map(|priority| priority.0),
                exit: Bounds { must: Must::proving(must), may: May::covering(may) },
                moves: self.moves(game.positions.len(), place, &positions, &mut nodes),
            });
        }
        (game, nodes)
    }

    /// The moves from `positions`, which share their place and aim, each with whether it is certain.
    fn moves(
        &self,
        from: usize,
        place: usize,
        positions: &[&Position],
        nodes: &mut Numbering<(usize, Aim)>,
    ) -> Vec<(Move, bool)> {
        let arcs = positions.iter().flat_map(|position| {
            position.arcs.iter().map(|arc| ((arc.choice, arc.guard, &position.fairness), position.cell))
        });
        let stay = [Edge::staying_at(place)];
        let mut moves = Vec::new();
        for ((choice, guard, fairness), alike) in &arcs.sorted().chunk_by(|entry| entry.0) {
            let choice = &positions[0].rules.choices[choice];
            let Some((step, aim)) = choice.onward else { continue };
            let sources = self.partition.union(place, alike.map(|entry| entry.1));
            // A certain move has the worst acceptance marks that the values allow. If the best differ, they may be had.
            let acceptance = |request: Truth, grant: Truth| {
                let grants = fairness.iter().positions(|pair| pair[1] >= grant).collect();
                let requests =
                    fairness.iter().positions(|pair| pair[0] >= request && pair[1] < grant).collect();
                Acceptance { postponed: choice.postponed.clone(), requests, grants }
            };
            let variants = [
                (acceptance(Truth::Unknown, Truth::True), true),
                (acceptance(Truth::True, Truth::Unknown), false),
            ];
            let variants = variants.into_iter().dedup_by(|a, b| a.0 == b.0).collect_vec();
            let edges = step.map_or(&stay[..], |direction| edges(self.frame, place, direction));
            for (source, edge, (acceptance, is_worst)) in iproduct!(sources.cubes(), edges, &variants) {
                let Some(transition) = edge.transition.between(source, &Cube::all()) else { continue };
                let to = nodes.number((edge.to, aim));
                let is_certain = *is_worst && edge.certain && guard == Truth::True;
                moves.push((
                    Move { from, to, transition, acceptance: acceptance.clone(), block: edge.block },
                    is_certain,
                ));
            }
        }
        moves
    }

    /// The bounds for a game in which only the prover moves, and has to be fair.
    fn solve_alone(&self, game: &Game, reasons: &mut Reasons) -> Vec<Bounds> {
        let moves = || game.positions.iter().flat_map(|position| &position.moves);
        let exits = || game.positions.iter().map(|position| &position.exit);
        let mut solve = |moves: Vec<Move>, targets: Region| {
            let problem =
                Problem { moves, targets, care: game.care.clone(), invariant: game.invariant.clone() };
            let solution = problem.solve(self.frame.effort);
            reasons.note(&solution.evidence);
            solution.bounds
        };
        let lower = solve(
            moves().filter(|entry| entry.1).map(|entry| entry.0.clone()).collect(),
            exits().map(|exit| exit.must.proved().clone()).collect(),
        );
        if moves().all(|entry| entry.1 && entry.0.transition.is_exact())
            && exits().all(Bounds::is_plainly_exact)
        {
            return lower;
        }
        let upper = solve(
            moves().map(|(step, _)| Move { transition: step.transition.relaxed(), ..step.clone() }).collect(),
            exits().map(|exit| exit.may.possible().clone()).collect(),
        );
        lower
            .into_iter()
            .zip(upper)
            .map(|(lower, upper)| Bounds { must: lower.must, may: upper.may })
            .collect()
    }
}

/// The arguments that the solver used.
#[derive(Default)]
struct Reasons {
    rankings: Vec<absint_arith::Linear>,
    is_recurrent: bool,
}

impl Reasons {
    fn note(&mut self, evidence: &Justification) {
        self.is_recurrent |=
            evidence.derivation.iter().any(|derived| matches!(derived, DerivationStep::Recurrent(_)));
        let of_strategies = evidence.derivation.iter().flat_map(|derived| match derived {
            DerivationStep::Ranked { reductions, .. } => &reductions[..],
            _ => &[],
        });
        for reduction in evidence.reductions.iter().chain(of_strategies) {
            if let Reduction::Rank { functions, modulus: None, .. } = reduction {
                self.rankings.extend(functions.values().filter(|expr| expr.as_constant().is_none()).cloned());
            }
        }
    }
}
