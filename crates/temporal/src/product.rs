//! Truth prophecies: `E path` as one question about the product with the automaton of `path`
//! (Emerson and Lei, 1987).
//!
//! An automaton state predicts which subformulas the rest of the run satisfies, and a wrong guess
//! blocks or is unfair. So `E path` holds exactly where the product can win from the first state.
//! For a CTL operator the automaton has just that state, and the product is the program.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use absint_answer::{Acceptance, Bounds, Product, ProductMove, Region};
use absint_arith::{Cube, Set};
use absint_logic::{
    Clause, History, Id, Numbering, Obligations, Quantifier, Tableau, World, first_obligations, permissive,
};
use absint_solve::{Move, Problem};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use crate::evaluate::{Evaluator, Scope, Valuation};
use crate::structure::Structure;

/// Which bound a product is for. The lower one has only the moves that certainly exist, and the
/// upper one all that may.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower,
    Upper,
}

impl Evaluator<'_> {
    pub fn by_tableau(&mut self, world: World, path: Id, scope: Scope) -> (Valuation, [Arc<Product>; 2]) {
        let (lower, is_exact) = Builder::new(self, world, path, Side::Lower).solve(scope);
        let upper = if is_exact {
            lower.clone()
        } else {
            Builder::new(self, world, path, Side::Upper).solve(scope).0
        };
        // The nodes of the first automaton state come first, in the order of their places.
        let entries = lower.solution.bounds.iter().zip(&upper.solution.bounds);
        let valuation = self.tabulate_found(
            scope,
            entries.map(|(lower, upper)| Bounds { must: lower.must.clone(), may: upper.may.clone() }),
        );
        (valuation, [lower, upper])
    }
}

struct Builder<'a, 'b> {
    evaluator: &'a mut Evaluator<'b>,
    structure: Rc<Structure>,
    world: World,
    path: Id,
    side: Side,
    /// Whether the other side would be the same.
    is_exact: bool,
    states: Numbering<Obligations>,
    nodes: Numbering<(usize, usize)>,
    clauses: FxHashMap<(History, usize), Arc<[Clause]>>,
    fairness_cells: FxHashMap<usize, Rc<[(Cube, Acceptance)]>>,
    moves: Vec<Move>,
    /// The moves without their guards, for drawing.
    outline: Vec<ProductMove>,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(evaluator: &'a mut Evaluator<'b>, world: World, path: Id, side: Side) -> Builder<'a, 'b> {
        let structure = match world {
            World::Program => evaluator.structure.clone(),
            World::Determinised => evaluator.determinised().structure.clone(),
        };
        let (states, nodes, is_exact) =
            (Numbering::default(), Numbering::default(), structure.remembers_exactly);
        Builder {
            evaluator,
            structure,
            world,
            path,
            side,
            is_exact,
            states,
            nodes,
            clauses: FxHashMap::default(),
            fairness_cells: FxHashMap::default(),
            moves: Vec::new(),
            outline: Vec::new(),
        }
    }

    fn solve(mut self, scope: Scope) -> (Arc<Product>, bool) {
        let first = self.states.number(first_obligations(self.path));
        let mut care: Region = self.evaluator.care(scope);
        for place in care.iter().positions(|care| !care.is_empty()) {
            self.nodes.number((place, first));
        }
        care.retain(|care| !care.is_empty());
        let mut targets = Region::new();
        while targets.len() < self.nodes.values.len() {
            targets.push(self.expand(targets.len()));
        }
        care.resize(targets.len(), Set::empty());
        let invariant = self
            .nodes
            .values
            .iter()
            .map(|&(place, _)| self.structure.layer.invariant[place].clone())
            .collect();
        tracing::debug!(
            states = self.states.values.len(),
            nodes = targets.len(),
            moves = self.moves.len(),
            "product"
        );
        let edges =
            self.nodes.values.clone().into_iter().map(|(place, state)| self.clauses(place, state)).collect();
        let solution = Problem { moves: self.moves, targets, care, invariant }.solve(self.evaluator.effort);
        (
            Arc::new(Product {
                states: self.states.values,
                nodes: self.nodes.values,
                edges,
                moves: self.outline.into_iter().unique().collect(),
                solution,
            }),
            self.is_exact,
        )
    }

    /// Adds the moves that leave `node`, and returns its targets.
    fn expand(&mut self, node: usize) -> Set {
        let (place, state) = self.nodes.values[node];
        let mut targets = Set::empty();
        for (index, clause) in self.clauses(place, state).iter().enumerate() {
            // Which states have a fair path is worked out once.
            if clause.discharges(&self.states.values[state]) {
                let has_path = self.evaluator.closure.quantified(Quantifier::Some, self.world, Id::TRUE);
                targets = targets.union(&self.label(clause.now.iter().copied().chain([has_path]), place));
            } else {
                let known = self.moves.len();
                self.add_moves(node, place, clause);
                let outline = |added: &Move| ProductMove {
                    from: node,
                    to: added.to,
                    clause: index,
                    block: added.block,
                };
                self.outline.extend(self.moves[known..].iter().map(outline));
            }
        }
        targets
    }

    fn add_moves(&mut self, node: usize, place: usize, clause: &Clause) {
        let label = self.label(clause.now.iter().copied(), place);
        if label.is_empty() {
            return;
        }
        let (structure, cells) = (self.structure.clone(), self.fairness_cells(place));
        let next = self.states.number(clause.next.clone());
        for (label, (cell, acceptance)) in iproduct!(label.cubes(), cells.iter()) {
            let Some(source) = label.intersect(cell) else { continue };
            for edge in &structure.leaving[place] {
                self.is_exact &= edge.certain && edge.transition.is_exact();
                let transition = match self.side {
                    Side::Lower if !edge.certain => continue,
                    Side::Lower => edge.transition.between(&source, &Cube::all()),
                    Side::Upper => {
                        edge.transition.between(&source, &Cube::all()).map(|transition| transition.relaxed())
                    }
                };
                let Some(transition) = transition else { continue };
                let acceptance = Acceptance { postponed: clause.postponed.clone(), ..acceptance.clone() };
                self.moves.push(Move {
                    from: node,
                    to: self.nodes.number((edge.to, next)),
                    transition,
                    acceptance,
                    block: edge.block,
                });
            }
        }
    }

    fn clauses(&mut self, place: usize, state: usize) -> Arc<[Clause]> {
        let history = self.structure.layer.places[place].history.clone();
        let is_permissive = self.side == Side::Upper && !self.structure.remembers_exactly;
        let unfold = |(history, state): &(History, usize)| {
            let history = if is_permissive { permissive(history) } else { history.clone() };
            Tableau::new(&self.evaluator.closure, &history).edges(&self.states.values[*state]).into()
        };
        self.clauses.entry((history, state)).or_insert_with_key(unfold).clone()
    }

    fn label(&mut self, conjuncts: impl IntoIterator<Item = Id>, place: usize) -> Set {
        let bounds = self.evaluator.label(conjuncts, place);
        self.is_exact &= bounds.is_plainly_exact();
        if self.side == Side::Lower { bounds.must.proved() } else { bounds.may.possible() }.clone()
    }

    /// The stores of `place`, divided by the pairs that they request and grant.
    fn fairness_cells(&mut self, place: usize) -> Rc<[(Cube, Acceptance)]> {
        if let Some(cells) = self.fairness_cells.get(&place) {
            return cells.clone();
        }
        let mut cells = vec![(Cube::all(), Acceptance::default())];
        for (pair, &(request, grant)) in self.evaluator.problem.fairness.iter().enumerate() {
            let granted = self.label([grant], place);
            let idle = self.label([!request], place).minus(&granted);
            let requested = granted.union(&idle).complement();
            let only = || BTreeSet::from([pair]);
            let cases = [
                (granted, Acceptance { grants: only(), ..Acceptance::default() }),
                (idle, Acceptance::default()),
                (requested, Acceptance { requests: only(), ..Acceptance::default() }),
            ];
            let parts = cases
                .iter()
                .flat_map(|(stores, acceptance)| stores.cubes().iter().map(move |cube| (cube, acceptance)));
            cells = iproduct!(&cells, parts)
                .filter_map(|((cell, acceptance), (part, more))| {
                    Some((cell.intersect(part)?, acceptance.then(more)))
                })
                .collect();
        }
        self.fairness_cells.entry(place).or_insert(cells.into()).clone()
    }
}
