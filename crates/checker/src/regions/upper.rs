//! The upper bound: a path that satisfied the formula from a lost store would be a fair run among
//! lost stores, and there is none.

use absint_answer::Kind;
use absint_certificate::{Marks, Upper};
use absint_logic::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::product::Product;
use super::termination::Graph;
use crate::condition::Condition::{self, Truth};
use crate::condition::all;
use crate::error::{Error, entry};
use crate::unfolding::Recall;

impl<'a> Product<'a, '_> {
    /// The stores that are said to be lost at each node.
    pub fn lost(&self) -> Result<Vec<Condition>, Error> {
        let mut lost = Vec::new();
        for node in &self.claim.nodes {
            lost.push(match &node.lost {
                Some([context, may]) => all([self.set(node.id, context)?, self.set(node.id, may)?.not()]),
                None => Truth(false),
            });
        }
        Ok(lost)
    }

    /// The stores that are lost at each node.
    pub fn check_upper(&self, upper: &'a Upper) -> Result<Vec<Condition>, Error> {
        let checker = self.checker;
        let lost = self.lost()?;
        let graph = Graph::new(self, &lost, &upper.termination.links)?;
        let index: FxHashMap<(usize, &[Id]), usize> = self
            .nodes
            .iter()
            .enumerate()
            .map(|(id, node)| ((node.place, &self.states[node.state][..]), id))
            .collect();
        let mut complete = FxHashSet::default();
        for (from, node) in self.nodes.iter().enumerate().filter(|(from, _)| !lost[*from].is_false()) {
            let (place, formulas, list) =
                (&checker.places[node.place], &self.states[node.state], self.claim.nodes[from].edges);
            let edges = list.map_or(Ok(&[][..]), |list| {
                entry(&upper.edges, list, "list of edges").map(|edges| &edges[..])
            })?;
            if complete.insert((node.state, list, &place.memory)) {
                let memory = (&place.memory, Recall::Sufficient);
                checker.laws().check_edges(checker.judge, &node.name, memory, formulas, edges)?;
            }
            // Edges speak of paths that go on, and a run that is unsafe need not.
            if checker.question.kind == Kind::Safety {
                let is_error = checker.suffices(node.place, formulas, &[], &|_| false);
                let is_safe = all([Truth(self.states.len() == 1), is_error.not()]);
                checker.judge.require(
                    format_args!("no lost store is unsafe at {}", node.name),
                    &[&node.invariant, &lost[from]],
                    &is_safe,
                )?;
            }
            for edge in edges {
                let label = all(checker
                    .laws()
                    .ids(&edge.now)?
                    .into_iter()
                    .map(|id| checker.proved(!id, node.place).not()));
                let (start, next) = (
                    all([node.invariant.clone(), lost[from].clone(), label]),
                    checker.laws().ids(&edge.next)?,
                );
                if next.is_empty() && !formulas.is_empty() {
                    let has_no_path = checker.proved(!checker.has_path, node.place);
                    checker.judge.require(
                        format_args!("no lost store wins outright at {}", node.name),
                        &[&start],
                        &has_no_path,
                    )?;
                    continue;
                }
                for step in place.moves.iter().filter(|_| !start.is_false()) {
                    let is_no_fairer = |marks: &Marks| {
                        all([
                            Truth(marks.postponed.is_subset(&edge.postponed)),
                            self.fairness(node.place, marks, true),
                        ])
                    };
                    let stays = index.get(&(step.to, &next[..])).map_or(Truth(false), |&to| {
                        let after = &step.effect.after;
                        all([lost[to].at(after), graph.covers([from, to], [from, to], after, is_no_fairer)])
                    });
                    checker.judge.require(
                        format_args!(
                            "{} from {} stays among lost stores, by a link",
                            checker.move_name(step.block),
                            node.name
                        ),
                        &[&start, &step.when, &step.effect.guard],
                        &stays,
                    )?;
                }
            }
        }
        graph.check(&upper.termination.reductions)?;
        Ok(lost)
    }
}
