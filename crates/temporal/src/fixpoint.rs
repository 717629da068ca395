//! A fixpoint over states as a parity game on sets of stores.

use std::collections::BTreeSet;

use absint_answer::{Acceptance, Bounds, Must, Play};
use absint_arith::{Cube, Set};
use absint_logic::{Direction, Id, Numbering, Player, Quantifier, Rule, World};
use absint_program::Transition;
use absint_solve::{Game, Move, Position};
use itertools::Itertools;

use crate::evaluate::{Evaluator, Scope, Valuation};
use crate::model::{Edge, place_of};

impl Evaluator<'_> {
    pub fn by_game(&mut self, fixpoint: Id, scope: Scope) -> (Valuation, Play) {
        let (game, nodes) = self.game(fixpoint, self.closure.recursion(fixpoint), scope);
        let (bounds, rounds) = game.solve(self.effort);
        // The nodes of the fixpoint itself come first, in the order of their places.
        (self.tabulate_found(scope, bounds), Play { nodes, rounds })
    }

    /// The game from `root` on these `formulas`, with the place and the formula of each node.
    pub fn game(&mut self, root: Id, formulas: BTreeSet<Id>, scope: Scope) -> (Game, Vec<(usize, Id)>) {
        let mut care = self.care(scope);
        let mut builder = Builder { formulas, nodes: Numbering::default(), entering: None, evaluator: self };
        for place in care.iter().positions(|care| !care.is_empty()) {
            builder.nodes.number((place, root));
        }
        let mut positions = Vec::new();
        while positions.len() < builder.nodes.values.len() {
            positions.push(builder.position(positions.len()));
        }
        let nodes = builder.nodes.values;
        care.retain(|care| !care.is_empty());
        care.resize(nodes.len(), Set::empty());
        let invariant =
            nodes.iter().map(|&(place, _)| self.structure.layer.invariant[place].clone()).collect();
        (Game { positions, care, invariant }, nodes)
    }
}

struct Builder<'a, 'b> {
    evaluator: &'a mut Evaluator<'b>,
    /// The formulas that are positions. Any other is closed, and has bounds of its own.
    formulas: BTreeSet<Id>,
    nodes: Numbering<(usize, Id)>,
    /// For each place, the edges taken backward.
    entering: Option<Vec<Vec<Edge>>>,
}

impl Builder<'_, '_> {
    fn position(&mut self, node: usize) -> Position {
        let (place, id) = self.nodes.values[node];
        let Rule { owner, priority, step, operands } = self.evaluator.closure.rule(id);
        let edges = match step {
            Some(Direction::Forward) => self.forward(place),
            Some(Direction::Backward) => self.backward(place),
            None => vec![Edge::staying_at(place)],
        };
        let (mut exit, mut moves) = (Bounds::default(), Vec::new());
        for (edge, operand) in edges.iter().cartesian_product(operands) {
            if self.formulas.contains(&operand) {
                let to = self.nodes.number((edge.to, operand));
                moves.push((
                    Move {
                        from: node,
                        to,
                        transition: edge.transition.clone(),
                        acceptance: Acceptance::default(),
                        block: edge.block,
                    },
                    edge.certain,
                ));
            } else {
                let wanted =
                    self.evaluator.label([if owner == Player::Prover { operand } else { !operand }], edge.to);
                exit = exit.combine(&edge.before(&wanted), Set::union);
            }
        }
        Position { owner, priority: priority.map(|priority| priority.0), exit, moves }
    }

    /// The edges to states from which a path goes on.
    fn forward(&mut self, place: usize) -> Vec<Edge> {
        let has_path = self.evaluator.closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
        let mut edges = Vec::new();
        for edge in &self.evaluator.structure.clone().leaving[place] {
            let Bounds { must, may } = self.evaluator.label([has_path], edge.to);
            let doubtful = may
                .possible()
                .cubes()
                .iter()
                .filter(|cube| !must.proved().covers(cube))
                .map(|cube| (cube, false));
            for (target, certain) in
                must.proved().cubes().iter().map(|cube| (cube, edge.certain)).chain(doubtful)
            {
                edges.extend(edge.transition.between(&Cube::all(), target).map(|transition| Edge {
                    transition,
                    certain,
                    ..*edge
                }));
            }
        }
        edges
    }

    fn backward(&mut self, place: usize) -> Vec<Edge> {
        self.entering.get_or_insert_with(|| self.evaluator.reversed_edges())[place].clone()
    }
}

impl Evaluator<'_> {
    /// For each place, the edges to it from states of the invariant, reversed. A halted place has the
    /// predecessors of its location, among them a terminated state itself. No past operator has
    /// refined the places.
    pub fn reversed_edges(&self) -> Vec<Vec<Edge>> {
        let (structure, model) = (&self.structure, self.model);
        let running = |place: usize| place_of(structure.layer.places[place].location, false);
        let mut entering = vec![Vec::new(); structure.leaving.len()];
        for edge in structure.leaving.iter().flatten().filter(|edge| edge.from == running(edge.from)) {
            let variables = &model.live[structure.layer.places[edge.from].location.index()];
            for source in structure.layer.invariant[edge.from].cubes() {
                let Some(part) = edge.transition.between(source, &Cube::all()) else { continue };
                let reversed = |transition| Edge {
                    from: running(edge.to),
                    to: edge.from,
                    transition,
                    certain: edge.certain && part.is_exact(),
                    ..*edge
                };
                entering[running(edge.to)].extend(part.reversed(variables, variables).map(reversed));
            }
        }
        (0..entering.len()).map(|place| entering[running(place)].clone()).collect()
    }
}

impl Edge {
    /// The move that changes nothing.
    pub fn staying_at(place: usize) -> Edge {
        Edge { from: place, to: place, transition: Transition::default(), block: None, certain: true }
    }

    /// The stores from which the edge leads into `target`.
    pub fn before(&self, target: &Bounds) -> Bounds {
        let mut bounds = Bounds::exactly(
            target.may.possible().cubes().iter().flat_map(|cube| self.transition.preimage(cube)).collect(),
        );
        if !(self.certain && self.transition.is_exact() && target.is_plainly_exact()) {
            bounds.must = Must::proving(if self.certain {
                self.transition.sure_preimage(target.must.proved())
            } else {
                Set::empty()
            });
        }
        bounds
    }
}
