//! The environment that refutes a property of an open program.

use std::collections::{BTreeMap, BTreeSet};

use absint_answer::{Offer, Origin};
use absint_arith::Set;
use absint_logic::{Closure, Id, Node, Player};
use absint_program::{BlockId, is_local};
use absint_solve::{Position, Rule};
use itertools::Itertools;

use crate::evaluate::{Evaluator, Scope};

impl Evaluator<'_> {
    /// What the environment offers to make `root` fail, wherever it does initially.
    pub fn hostile_environment(&mut self, root: Id) -> Option<Vec<Offer>> {
        let mut plain = Closure::default();
        let formula = plain.add(&self.model.question.formula);
        if plain.is_universal(formula) {
            return Some(Vec::new());
        }
        // One game for the whole formula, so that one plan has all the phases.
        let is_condition = |closure: &Closure, id: Id| {
            closure.below(id, |_| false).into_iter().all(|part| {
                closure[part].is_propositional()
                    || matches!(closure[part], Node::Exists(_, Id::TRUE) | Node::ForAll(_, Id::FALSE))
            })
        };
        let positions = self
            .closure
            .below(root, |_| false)
            .into_iter()
            .filter(|&id| !is_condition(&self.closure, id))
            .collect();
        let (game, nodes) = self.game(root, positions, Scope::Initial);
        let location_of = |node: usize| self.structure.layer.places[nodes[node].0].location;
        let is_offering = |&node: &usize| {
            matches!(self.closure[nodes[node].1], Node::ForAll(..))
                && self.model.question.environment.contains(&location_of(node))
        };
        // An instruction names a location and an aim, and several formulas can read as the same aim.
        let offering = (0..nodes.len()).filter(is_offering);
        let alike = offering.into_group_map_by(|&node| (nodes[node].0, self.closure.formula(nodes[node].1)));
        let alike = alike.into_values().sorted().collect_vec();
        let rules = game.plan(&game.solve(self.effort).1, Player::Refuter, &alike, self.effort)?;

        let mut leaving: BTreeMap<usize, Vec<&Rule>> = BTreeMap::new();
        rules.iter().for_each(|rule| leaving.entry(rule.step.from).or_default().push(rule));
        let mut pending: Vec<usize> = (0..nodes.len()).filter(|&node| !game.care[node].is_empty()).collect();
        let mut met: BTreeSet<usize> = pending.iter().copied().collect();
        while let Some(node) = pending.pop() {
            let onward: Vec<usize> = match game.positions[node].owner {
                Player::Refuter => {
                    leaving.get(&node).into_iter().flatten().map(|rule| rule.step.to).collect()
                }
                Player::Prover => game.positions[node].moves.iter().map(|(m, _)| m.to).collect(),
            };
            pending.extend(onward.into_iter().filter(|&next| met.insert(next)));
        }

        let mut offers = Vec::new();
        for (&node, rules) in leaving.iter().filter(|entry| met.contains(entry.0) && is_offering(entry.0)) {
            let location = location_of(node);
            let ruled: Set = rules.iter().flat_map(|rule| rule.from.cubes().iter().cloned()).collect();
            let mut by_block: BTreeMap<_, Vec<&Rule>> = BTreeMap::new();
            for &rule in rules {
                if let Origin::Move(Some(block)) = rule.step.origin {
                    by_block.entry(block).or_default().push(rule);
                }
            }
            let aim = self.closure.formula(!nodes[rules[0].step.to].1);
            for (block, rules) in by_block {
                let offer = |from: &Set, leading_to: Set| Offer {
                    location,
                    aim: aim.clone(),
                    when: from.readable_within(&ruled),
                    block,
                    leading_to,
                };
                if has_several_results(&game.positions[node], block) {
                    offers.extend(rules.iter().map(|rule| {
                        let results: Set = rule
                            .from
                            .cubes()
                            .iter()
                            .flat_map(|source| {
                                rule.step.transition.image(source, |var| rule.step.outputs.contains(var))
                            })
                            .collect();
                        offer(
                            &rule.from,
                            rule.into.readable_within(
                                &results.union(&self.structure.layer.invariant[nodes[rule.step.to].0]),
                            ),
                        )
                    }));
                } else {
                    offers.push(offer(
                        &rules.iter().flat_map(|rule| rule.from.cubes().iter().cloned()).collect(),
                        Set::all(),
                    ));
                }
            }
        }
        Some(offers)
    }
}

/// Whether `block` can lead from one store to several: by an arbitrary value, or by cases that overlap.
fn has_several_results(position: &Position, block: BlockId) -> bool {
    let cases = position.moves.iter().filter(|(m, _)| m.block == Some(block)).map(|(m, _)| &m.transition);
    cases.clone().any(|case| case.update().iter().any(|(_, value)| value.vars().any(is_local)))
        || cases
            .tuple_combinations()
            .any(|(a, b)| a.update() != b.update() && a.enabled().meets(&b.enabled()))
}
