//! A fixpoint as a parity game (Emerson and Jutla, 1991), which settles every formula of its recursion.

use std::borrow::Cow;
use std::rc::Rc;

use absint_answer::{TableClaim, WonPosition};
use absint_kripke::{Modality, Relation, complement};
use absint_logic::{Direction, Id, Node, Numbering, Player, Rule};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::Checker;
use crate::arena::{Arena, Moves, Position};

impl Checker<'_> {
    pub(super) fn fixpoint(&mut self, id: Id, modality: Modality) -> FixedBitSet {
        let closure = self.closure;
        let recursion = closure.recursion(id);
        let mut numbering = Numbering::default();
        numbering.number(id);
        let mut outline = Vec::new();
        while let Some(&formula) = numbering.values.get(outline.len()) {
            outline.push(if recursion.contains(&formula) {
                Ok(closure
                    .rule(formula)
                    .operands
                    .into_iter()
                    .map(|operand| numbering.number(operand))
                    .collect())
            } else {
                Err(self.bound(formula, modality))
            });
        }
        let has_path = (!self.structure.always_has_path).then(|| {
            [Modality::Must, Modality::May].map(|modality| self.bound(self.structure.has_path, modality))
        });
        let (graph, places) = (&self.graph, self.graph.size());
        // A successor from which no path goes on is no successor.
        let onward = [Modality::Must, Modality::May].map(|modality| match &has_path {
            None => Cow::Borrowed(graph.edges(modality)),
            Some(has_path) => {
                let pairs = graph.edges(modality).pairs();
                Cow::Owned(Relation::new(
                    places,
                    pairs.filter(|pair| has_path[modality as usize][pair.1 as usize]),
                ))
            }
        });
        let position = |(&formula, parts): (&Id, Result<Vec<usize>, Rc<FixedBitSet>>)| {
            let parts = match parts {
                Ok(parts) => parts,
                Err(value) => {
                    let settled = Some(((*value).clone(), Player::Prover));
                    return Position {
                        settled,
                        ..Position::new(Player::Prover, places, Moves::Stay(Vec::new()))
                    };
                }
            };
            let Rule { owner, priority, step, .. } = closure.rule(formula);
            let modality = if owner == Player::Prover { modality } else { !modality };
            let moves = match step {
                Some(Direction::Forward) => Moves::Step(&onward[modality as usize], parts[0]),
                Some(Direction::Backward) => Moves::StepBack(graph.edges(modality), parts[0]),
                None => Moves::Stay(parts),
            };
            Position { priority, ..Position::new(owner, places, moves) }
        };
        let is_recording = self.tables.is_some();
        let solution =
            Arena::new(numbering.values.iter().zip(outline).map(position).collect()).solve(is_recording);
        let positions =
            numbering.values.iter().copied().enumerate().filter(|(_, formula)| recursion.contains(formula));
        let regions =
            positions.map(|(index, formula)| (index, formula, solution.region(index))).collect_vec();
        let won_by = |winner: Player| {
            let position = |&(index, formula, ref region): &(usize, Id, FixedBitSet)| {
                let nodes =
                    if winner == Player::Prover { region.clone() } else { complement(region.clone()) };
                let choice =
                    |node: usize| match (&closure[formula], solution.winning_move(index, node as u32)) {
                        (Node::And(_) | Node::Or(_), (target, _)) => {
                            solution.targets(index).iter().take_while(|&&other| other != target).count()
                                as u32
                        }
                        (_, (_, next)) => next,
                    };
                let chooses =
                    Player::choosing_at(&closure[formula]) == winner && !closure[formula].is_fixpoint();
                WonPosition {
                    formula,
                    strategy: nodes.ones().take_while(|_| chooses).map(choice).collect(),
                    nodes,
                }
            };
            regions.iter().filter(|_| is_recording).map(position).collect_vec()
        };
        let won = Player::BOTH.map(won_by);
        drop(solution);
        self.record(modality, |proves| TableClaim::Game {
            proves,
            positions: won[usize::from(!proves)].clone(),
        });
        let dual = if self.structure.is_complete { modality } else { !modality };
        for (_, formula, region) in regions {
            self.bounds.insert((!formula, dual), complement(region.clone()).into());
            self.bounds.insert((formula, modality), region.into());
        }
        (*self.bounds[&(id, modality)]).clone()
    }
}
