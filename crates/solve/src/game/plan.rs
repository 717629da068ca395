//! A winning strategy that a person can follow, read off the rounds of a game.
//!
//! At each state it makes the move by which that state was first won. Long steps may cross each
//! other, so the result is confirmed as a whole before it is given.

use std::sync::Arc;

use absint_answer::{Argument, DerivationStep, Origin, PreimageStep, Region, Round, Step};
use absint_arith::Set;
use absint_logic::Player;
use absint_system::Effort;
use itertools::iproduct;

use super::{Game, State, from_within};
use crate::Move;

/// From the stores in `from`, make `step` into `into`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub step: Arc<Step>,
    pub from: Set,
    pub into: Set,
}

impl Game {
    /// Rules with which `winner` wins from all that `rounds` gave it among the states cared for.
    /// Where several apply, any will do.
    ///
    /// Each of `alike` lists nodes that whoever follows the plan cannot tell apart. They get the same rules.
    pub fn plan(
        &self,
        rounds: &[Round],
        winner: Player,
        alike: &[Vec<usize>],
        effort: Effort,
    ) -> Option<Vec<Rule>> {
        let mut planner = Planner {
            game: self,
            winner,
            ruled: vec![Set::empty(); self.positions.len()],
            rules: Vec::new(),
        };
        let mut won = None;
        for round in rounds.iter().filter(|round| round.winner == winner) {
            match round.argument {
                Argument::Forced => {
                    round.solution.evidence.derivation.iter().for_each(|derived| planner.follow_gain(derived))
                }
                Argument::Strategy => planner.keep_strategy(round),
            }
            won = Some(&round.won);
        }
        // A detour that is harmless at one node may be taken for ever if another is given it too.
        let won = won?;
        let orders = if alike.iter().all(|nodes| nodes.len() == 1) { &[false][..] } else { &[true, false] };
        let mut plans =
            orders.iter().map(|&is_reversed| self.shared(planner.rules.clone(), alike, is_reversed));
        plans.find(|rules| self.is_winning(rules, winner, won, effort))
    }

    /// At each store, nodes that are alike take the rules of the first of them that has any.
    fn shared(&self, mut rules: Vec<Rule>, alike: &[Vec<usize>], is_reversed: bool) -> Vec<Rule> {
        for nodes in alike.iter().filter(|nodes| nodes.len() > 1) {
            let mut of_component: Vec<Rule> =
                rules.extract_if(.., |rule| nodes.contains(&rule.step.from)).collect();
            of_component.sort_by_key(|rule| rule.step.from);
            if is_reversed {
                of_component.reverse();
            }
            let mut ruled = Set::empty();
            for Rule { step, from, into } in of_component {
                let (from, Origin::Move(block)) = (from.minus(&ruled), &step.origin) else { continue };
                ruled = ruled.union(&from);
                let moves = nodes
                    .iter()
                    .filter_map(|&node| self.positions[node].moves.iter().find(|(m, _)| m.block == *block));
                for (m, _) in moves.filter(|_| !from.is_empty()) {
                    let step = Step {
                        from: m.from,
                        to: m.to,
                        transition: step.transition.clone(),
                        outputs: step.outputs.clone(),
                        acceptance: step.acceptance.clone(),
                        origin: Origin::Move(*block),
                    };
                    rules.push(Rule { step: step.into(), from: from.clone(), into: into.clone() });
                }
            }
        }
        rules
    }

    fn is_winning(&self, rules: &[Rule], winner: Player, won: &Region, effort: Effort) -> bool {
        let problem = State::new(self, effort).problem(!winner, |node, position, moves| {
            if position.owner != winner {
                moves.extend(
                    position
                        .moves
                        .iter()
                        .map(|(m, _)| Move { transition: m.transition.relaxed(), ..m.clone() }),
                );
                return position.exit.may.possible().clone();
            }
            let mut stuck = self.invariant[node].minus(position.exit.must.proved());
            let to_move = stuck.clone();
            for Rule { step, from, into } in rules.iter().filter(|rule| rule.step.from == node) {
                for (source, target) in iproduct!(from.cubes(), into.cubes()) {
                    // The game's own move, since a step leaves out what its round did not need.
                    let offered = position.moves.iter().filter(|(m, certain)| {
                        *certain
                            && m.transition.is_exact()
                            && m.to == step.to
                            && matches!(step.origin, Origin::Move(block) if block == m.block)
                    });
                    for m in offered.filter_map(|(m, _)| {
                        Some(Move { transition: m.transition.between(source, target)?, ..m.clone() })
                    }) {
                        stuck = stuck.minus(&m.transition.enabled());
                        moves.extend(from_within(&m, &to_move));
                    }
                }
            }
            stuck
        });
        let bounds = problem.solve(effort).bounds;
        (0..bounds.len())
            .all(|node| !self.care[node].intersect(&won[node]).meets(bounds[node].may.possible()))
    }
}

struct Planner<'a> {
    game: &'a Game,
    winner: Player,
    /// The states that already have a rule.
    ruled: Region,
    rules: Vec<Rule>,
}

impl Planner<'_> {
    fn keep_strategy(&mut self, round: &Round) {
        let earlier = self.ruled.clone();
        for step in round.solution.evidence.links.iter().map(|link| &link.step) {
            self.add(step, &round.won[step.from].minus(&earlier[step.from]), &round.won[step.to]);
        }
    }

    fn follow_gain(&mut self, derived: &DerivationStep) {
        let preimage_steps: Vec<&PreimageStep> = match derived {
            DerivationStep::Preimage(preimage_step) => vec![preimage_step],
            DerivationStep::Recurrent(recurrence) => {
                recurrence.tours.iter().flat_map(|tour| &tour.1).collect()
            }
            DerivationStep::Ranked { preimage_steps, .. } => preimage_steps.iter().collect(),
        };
        for PreimageStep { step, from, into } in preimage_steps {
            self.follow(step, from, into);
        }
    }

    /// Adds rules for the moves of `step`, last move first.
    fn follow(&mut self, step: &Arc<Step>, from: &Set, into: &Set) {
        match &step.origin {
            Origin::Move(_) => self.add(step, &from.minus(&self.ruled[step.from]), into),
            Origin::Within(parts) => parts.iter().for_each(|part| self.follow(part, from, into)),
            Origin::Sequence(first, second) => {
                let middle = second.transition.sure_preimage(into);
                self.follow(second, &middle, into);
                self.follow(first, from, &middle);
            }
            // Each round leads to another store of `from`, nearer to `into`, or there.
            Origin::Repeat { once, along, .. } => {
                self.follow(once, &from.intersect(&along.clone().into()), &from.union(into))
            }
        }
    }

    fn add(&mut self, step: &Arc<Step>, from: &Set, into: &Set) {
        if self.game.positions[step.from].owner != self.winner {
            return;
        }
        let from = from.intersect(&step.transition.sure_preimage(into));
        if !from.is_empty() {
            self.ruled[step.from] = self.ruled[step.from].union(&from);
            self.rules.push(Rule { step: step.clone(), from, into: into.clone() });
        }
    }
}
