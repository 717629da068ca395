//! The rounds of one game, written out.

use absint_answer::{Argument, Play};
use absint_arith::Set;
use absint_certificate::{self as written, GameClaim, StrategyMove};
use absint_logic::{Closure, Id, Numbering, Player};

use crate::notation::Notation;
use crate::path::{Layout, bounds};

/// The claim about `formula`. Both players' rounds are needed, since each builds on the other's.
pub(crate) fn claim(formula: Id, play: &Play, closure: &Closure, notation: &mut Notation) -> GameClaim {
    let mut formulas = Numbering::default();
    let nodes: Vec<(usize, usize)> =
        play.nodes.iter().map(|&(place, id)| (place, formulas.number(id))).collect();
    let mut so_far = [0, 1].map(|_| vec![Set::empty(); nodes.len()]);
    let mut rounds = Vec::new();
    for round in &play.rounds {
        let is_forced = round.argument == Argument::Forced;
        let layout = Layout {
            formula,
            text: String::new(),
            states: formulas.values.iter().map(|id| vec![id.0]).collect(),
            nodes: &nodes,
            edges: None,
        };
        let links = round.solution.evidence.links.iter().filter(|link| {
            !is_forced && Player::choosing_at(&closure[play.nodes[link.from].1]) == round.winner
        });
        let strategy = links
            .map(|link| StrategyMove {
                nodes: [link.from, link.to],
                relation: notation.relation(&link.step.transition),
            })
            .collect();
        let earlier = std::mem::replace(&mut so_far[round.winner as usize], round.won.clone());
        let grown = round.won.iter().enumerate().filter(|&(node, won)| *won != earlier[node]);
        rounds.push(written::Round {
            proves: round.winner == Player::Prover,
            won: grown.map(|(node, won)| (node, notation.set(won))).collect(),
            solution: bounds(layout, &round.solution, [is_forced, !is_forced], notation),
            strategy,
        });
    }
    GameClaim { formula: formula.0, rounds }
}
