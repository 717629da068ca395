//! A fixpoint on a finite graph: a strategy in its parity game keeps every play among the nodes that
//! are said to be won, and allows no cycle that the other side wins (Emerson and Jutla, 1991).

use absint_budget as budget;
use absint_certificate::WonPosition;
use absint_kripke::Modality;
use absint_logic::{Id, Node};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::cycles::{Arc, accepted_cycles};
use super::graph::Graph;
use crate::error::{Error, ensure};
use crate::unfolding::Laws;

/// Each formula that the winner defends, with the nodes at which it is thereby proved.
pub(super) fn check_game(
    graph: &Graph,
    proves: bool,
    positions: &[WonPosition],
) -> Result<Vec<(Id, FixedBitSet)>, Error> {
    let (closure, size) = (graph.meaning.closure, graph.size());
    let formulas: Vec<Id> =
        positions.iter().map(|position| Laws(closure).id(position.formula)).try_collect()?;
    let defended = formulas.iter().map(|&id| if proves { id } else { !id }).collect_vec();
    let won: Vec<FixedBitSet> = positions.iter().map(|position| graph.read(&position.nodes)).try_collect()?;
    if u32::try_from(positions.len() * size).is_err() {
        return Err(Error::Undecided("a claim whose game has more than 2^32 nodes".to_owned()));
    }
    let (mut arcs, has_path) = (Vec::new(), graph.meaning.has_path);
    for (index, &formula) in defended.iter().enumerate() {
        let is_fixpoint = closure[formula].is_fixpoint();
        let chooses = !is_fixpoint && !closure[formula].is_conjunctive();
        // The winner has only the moves that are certain, and the other side all that are possible.
        let modality = if chooses { Modality::Must } else { Modality::May };
        let (operands, steps) = match closure[formula] {
            Node::And(_) | Node::Or(_) | Node::Least(_) | Node::Greatest(_) if closure.is_state(formula) => {
                (closure.parts(formula), None)
            }
            Node::Exists(_, next) | Node::ForAll(_, next) if matches!(closure[next], Node::Next(operand) if closure.is_state(operand)) => {
                (closure.parts(next), Some((graph.edges(modality), graph.bound(has_path, modality))))
            }
            Node::SomeBefore(operand) | Node::AllBefore(operand) => {
                (vec![operand], Some((graph.edges(modality).inverse(), graph.bound(Id::TRUE, modality))))
            }
            _ => return Err(Error::Rejected(format!("subformula {} is a position of a game", formula.0))),
        };
        let targets =
            operands.iter().map(|&id| (graph.proved(id), defended.iter().position(|&other| other == id)));
        let (targets, mut strategy) = (targets.collect_vec(), positions[index].strategy.iter().copied());
        let mut choices: Vec<(usize, u32)> = Vec::new();
        for node in won[index].ones().map(|node| node as u32) {
            choices.clear();
            match &steps {
                Some((edges, counts)) => choices.extend(
                    edges.of(node).iter().filter(|&&next| counts[next as usize]).map(|&next| (0, next)),
                ),
                None => choices.extend((0..operands.len()).map(|operand| (operand, node))),
            }
            budget::spend(1 + choices.len());
            if chooses {
                let chosen = strategy.next();
                choices.retain(|&(operand, next)| {
                    Some(if steps.is_some() { next } else { operand as u32 }) == chosen
                });
                ensure(!choices.is_empty(), || format!("the strategy has a move at node {node}"))?;
            }
            for &(operand, next) in choices.iter().filter(|choice| !targets[choice.0].0[choice.1 as usize]) {
                let position = targets[operand].1.filter(|&position| won[position][next as usize]);
                let position = position.ok_or_else(|| {
                    Error::Rejected(format!("no move from node {node} escapes the strategy"))
                })?;
                let [from, to] =
                    [(index, node), (position, next)].map(|(position, node)| (position * size) as u32 + node);
                arcs.push(Arc { from, to, mark: index as u32 });
            }
        }
    }
    // Priorities are ordered as the prover sees them. Every cycle passes a fixpoint.
    let priorities = formulas.iter().map(|&id| closure.priority(id)).collect_vec();
    let lost = accepted_cycles(positions.len() * size, arcs, |component| {
        let least = component.iter().map(|arc| priorities[arc.mark as usize]).min();
        if let Some(least) = least.filter(|least| least.is_good() == proves) {
            component.retain(|arc| priorities[arc.mark as usize] != least);
        }
    });
    ensure(lost.is_empty(), || "the strategy wins every endless play".to_owned())?;
    Ok(defended.into_iter().zip(won).collect())
}
