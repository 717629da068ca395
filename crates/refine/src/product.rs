//! The game of one formula on the abstraction, and its solution by the three-valued checker.

use std::rc::Rc;

use absint_answer::Question;
use absint_budget as budget;
use absint_kripke::{Modality, Model, ModelBuilder, State, Truth};
use absint_logic::{Direction, Extremum, Fairness, Formula, Id, Quantifier, Unary};
use itertools::Itertools;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::partition::{CellId, modality_of};
use crate::rules::{Aim, Rules};

/// The positions whose value was unknown when the round began, and those that they lead to.
#[derive(Default)]
pub(crate) struct Product {
    pub positions: Vec<Position>,
    pub index: FxHashMap<(CellId, Aim), usize>,
}

pub(crate) struct Position {
    pub cell: CellId,
    pub aim: Aim,
    pub rules: Rc<Rules>,
    pub value: Truth,
    /// The request and the grant of each fairness pair.
    pub fairness: Vec<[Truth; 2]>,
    pub arcs: Vec<Arc>,
}

/// A choice whose guard is not false.
pub(crate) struct Arc {
    pub choice: usize,
    pub guard: Truth,
    pub targets: Vec<(usize, Modality)>,
}

/// The states of the model that stand for having lost and having won. Positions follow them.
const ENDS: [State; 2] = [0, 1];

fn state_of(position: usize) -> State {
    (ENDS.len() + position) as State
}

impl Product {
    /// The values of the positions in the game of `E path`: whether some fair path never loses.
    pub fn fair_paths(&self, pairs: usize) -> Vec<Truth> {
        let choices = self.positions.iter().flat_map(|position| &position.rules.choices);
        let untils: Vec<Id> = choices.flat_map(|choice| choice.postponed.iter().copied()).unique().collect();
        let first_until = 1 + 2 * pairs;
        let model = self.model(first_until + untils.len(), |position, arc| {
            let is_met = |until| {
                position.zip(arc).is_none_or(|(position, arc)| {
                    !position.rules.choices[arc.choice].postponed.contains(until)
                })
            };
            let marks = (0..2 * pairs).map(|index| {
                position
                    .and_then(|own| own.fairness.get(index / 2))
                    .map_or(Truth::False, |pair| pair[index % 2])
            });
            // An until is met on a choice, or by winning outright; the position between two is neutral.
            let is_between = position.is_some() && arc.is_none();
            let met = untils.iter().map(|until| Truth::from(!is_between && is_met(until)));
            [Truth::True].into_iter().chain(marks).chain(met).collect()
        });
        let proposition = Formula::proposition;
        let of_pair =
            |pair| Fairness { request: proposition(1 + 2 * pair), grant: proposition(2 + 2 * pair) };
        let of_until = |index| Fairness { request: proposition(0), grant: proposition(first_until + index) };
        let question = Question {
            fairness: (0..pairs).map(of_pair).chain((0..untils.len()).map(of_until)).collect(),
            ..proposition(0).under(Quantifier::Some, Unary::Globally).into()
        };
        let options =
            absint_finite::Options { everywhere: true, limits: budget::limits(), ..Default::default() };
        let values = absint_finite::check(&model, &question, &options).everywhere;
        let value = |position| values.as_ref().map_or(Truth::Unknown, |values| values.at(state_of(position)));
        (0..self.positions.len()).map(value).collect()
    }

    /// The values of the positions in the game of a fixpoint, by the formula of parity games.
    pub fn parity_plays(&self) -> Vec<Truth> {
        // Only the end at which the prover has won recurs without a fixpoint, so the last priority is even.
        let priorities = self.positions.iter().filter_map(|position| position.rules.priority);
        let priorities = priorities.chain([u32::MAX - 1]).sorted().dedup().collect_vec();
        let model = self.model(2 + priorities.len(), |position, _| {
            let priority = position.and_then(|own| own.rules.priority).unwrap_or(u32::MAX - 1);
            let flags = [true, position.is_none_or(|own| own.rules.wanted())];
            flags.into_iter().chain(priorities.iter().map(|&own| own == priority)).map(Truth::from).collect()
        });
        let name = |index: usize| format!("Z{index}");
        let case = |(index, (quantifier, owner)): (usize, (Quantifier, Formula))| {
            let step = Formula::Modal(quantifier, Direction::Forward, Formula::Variable(name(index)).into());
            Formula::And(vec![Formula::proposition(2 + index), owner, step])
        };
        let owners =
            [(Quantifier::Some, Formula::proposition(1)), (Quantifier::All, !Formula::proposition(1))];
        let body = Formula::Or((0..priorities.len()).cartesian_product(owners).map(case).collect());
        let formula = priorities.iter().enumerate().rfold(body, |body, (index, priority)| {
            let extremum = if priority % 2 == 0 { Extremum::Greatest } else { Extremum::Least };
            Formula::Fixpoint(extremum, name(index), body.into())
        });
        let values = absint_finite::evaluate(&model, &formula);
        (0..self.positions.len()).map(|position| values.at(state_of(position))).collect()
    }

    /// The game as a partial model, with a state for each position and each arc. `labels` gives the
    /// propositions of these, and with neither of the end that is won. The lost end has none.
    fn model(
        &self,
        propositions: usize,
        labels: impl Fn(Option<&Position>, Option<&Arc>) -> Vec<Truth>,
    ) -> Model {
        let mut builder = ModelBuilder::default();
        (0..propositions).for_each(|index| _ = builder.add_proposition(&index.to_string()));
        let mut names = 0..;
        let mut add = |builder: &mut ModelBuilder, labels: Vec<Truth>| {
            budget::spend(2);
            let state = builder.add_state(&names.next().unwrap_or(0_u32).to_string());
            labels.into_iter().enumerate().for_each(|(index, value)| builder.label(state, index, value));
            state
        };
        for labels in [Vec::new(), labels(None, None)] {
            let end = add(&mut builder, labels);
            builder.add_edge(end, end, Modality::Must);
        }
        self.positions.iter().for_each(|position| _ = add(&mut builder, labels(Some(position), None)));
        for (index, position) in self.positions.iter().enumerate() {
            let end = |value: bool| ENDS[usize::from(value)];
            let wanted = position.rules.wanted();
            // An owner can always give up, so every state has a must edge.
            let settled =
                if position.value == Truth::Unknown { !wanted } else { position.value == Truth::True };
            builder.add_edge(state_of(index), end(settled), Modality::Must);
            for arc in &position.arcs {
                let chosen = add(&mut builder, labels(Some(position), Some(arc)));
                builder.add_edge(state_of(index), chosen, modality_of(arc.guard).unwrap_or(Modality::May));
                let is_exit = position.rules.choices[arc.choice].onward.is_none();
                builder.add_edge(chosen, end(wanted == is_exit), Modality::Must);
                arc.targets
                    .iter()
                    .for_each(|&(to, modality)| builder.add_edge(chosen, state_of(to), modality));
            }
        }
        builder.finish()
    }

    /// The strongly connected sets of unknown positions that have a cycle, last first.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let is_open = |position: usize| self.positions[position].value == Truth::Unknown;
        let edges = (0..self.positions.len()).filter(|&from| is_open(from)).flat_map(|from| {
            let targets = self.positions[from].arcs.iter().flat_map(|arc| &arc.targets);
            targets.filter(|target| is_open(target.0)).map(move |target| (from as u32, target.0 as u32))
        });
        let graph = DiGraph::<(), ()>::from_edges(edges);
        budget::spend(graph.edge_count() / 4);
        petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]))
            .map(|nodes| nodes.into_iter().map(|node| node.index()).sorted().collect())
            .collect()
    }
}
