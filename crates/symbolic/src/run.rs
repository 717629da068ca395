//! A run from one store that follows the gains of a claim.
//!
//! A state takes the first arc that was added for it. That leads to states that were added earlier, or
//! moves a rank, so the run comes to an exit or to a recurrent region.

use absint_answer::{Advance, ForcedArc, Gain, Ground, Hop, SymbolicClaim, Tour};
use absint_arith::{Constraint, Int, Point};
use absint_budget as budget;
use absint_diagram::{Diagram, FieldId};
use absint_logic::{Formula, Id, Node, Obligations};
use absint_terms::{Evaluation, Variable};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::check::Checking;
use crate::product::Product;
use crate::source::Source;

/// A longer run is no explanation.
const MOST_HOPS: usize = 20_000;
/// After so many rounds of the tours, no longer is a state waited for to come again.
const MOST_ROUNDS: usize = 16;

#[derive(Clone)]
pub(crate) struct Walker<'a> {
    pub source: &'a Source<'a>,
    pub checking: &'a Checking<'a>,
    pub location: usize,
    pub store: Point,
}

/// The state in which a round of the tours has begun, after so many `hops`.
struct Round {
    node: usize,
    values: Vec<Int>,
    stores: Vec<Constraint>,
    hops: usize,
}

/// Cells for the fields that a block chooses.
type Chosen = Vec<(FieldId, usize)>;
/// For each node, the arcs that leave it, each with the position of what it is part of.
type ByNode<'a> = FxHashMap<usize, Vec<(usize, &'a ForcedArc)>>;

fn by_node<'a>(arcs: impl IntoIterator<Item = (usize, &'a ForcedArc)>) -> ByNode<'a> {
    let mut all = ByNode::default();
    arcs.into_iter().for_each(|entry| all.entry(entry.1.arc.from).or_default().push(entry));
    all
}

impl Walker<'_> {
    /// Why the `claims` are true of the present state.
    pub fn grounds(&self, claims: &[Id]) -> Option<Vec<Ground>> {
        let (closure, mut all) = (self.checking.closure, Vec::new());
        for &claim in claims {
            match (&closure[claim], self.checking.claims.iter().find(|entry| entry.0.formula == claim)) {
                (Node::True, _) => {}
                (Node::And(operands), _) => all.extend(self.grounds(operands)?),
                (Node::Or(operands), _) => {
                    let is_true = |operand: &&Id| {
                        self.checking.known(**operand).is_some_and(|sets| self.is_in(&sets[self.location]))
                    };
                    // A disjunction of places is evaluated as one.
                    all.extend(
                        operands
                            .iter()
                            .find(is_true)
                            .map_or(Some(vec![Ground::Fact(closure.formula(claim))]), |&operand| {
                                self.grounds(&[operand])
                            })?,
                    );
                }
                (Node::Exists(..), Some((claim, product))) => all.push(self.clone().run(claim, product)?),
                (Node::ForAll(..), _) => all.push(Ground::EveryPath(closure.formula(claim))),
                _ => all.push(Ground::Fact(closure.formula(claim))),
            }
        }
        Some(all)
    }

    fn run(mut self, claim: &SymbolicClaim, product: &Product) -> Option<Ground> {
        let advances = claim.gains.iter().enumerate().filter_map(|(position, gain)| match gain {
            Gain::Advance(advance) => Some(advance.arcs().map(move |arc| (position, arc))),
            Gain::Recurrent { .. } => None,
        });
        let (advances, formula) = (by_node(advances.flatten()), self.checking.closure.formula(claim.formula));
        let regions = claim.gains.iter().enumerate().filter_map(|(position, gain)| match gain {
            Gain::Recurrent { region, tours } => {
                Some((position, region, tours.iter().map(tour_by_node).collect_vec()))
            }
            Gain::Advance(_) => None,
        });
        let (regions, mut node, mut hops) = (regions.collect_vec(), self.location, Vec::new());
        // The region that is being toured, the tour, and the states at which a round has begun.
        let (mut touring, mut tour, mut rounds) = (None, 0, Vec::new());
        while hops.len() <= MOST_HOPS {
            let state = node / product.locations;
            let exit =
                product.exits.iter().find(|exit| exit.0 == state && self.is_in(&exit.2[self.location]));
            if let Some(&(_, clause, _)) = exit {
                let grounds =
                    self.grounds(&product.clauses[state][clause].now.iter().copied().collect_vec())?;
                return Some(Ground::Run { formula, stem: hops, cycle: Vec::new(), grounds });
            }
            let advance = self.first(&advances, node);
            let region = regions.iter().find(|region| {
                advance.as_ref().is_none_or(|found| region.0 < found.0) && self.is_in(&region.1[node])
            });
            let Some((position, _, tours)) = region else {
                let (_, arc, chosen) = advance?;
                hops.extend(self.take(arc, &chosen)?);
                node = arc.arc.to;
                continue;
            };
            if touring.replace(*position) != Some(*position) {
                (tour, rounds) = (tours.len(), Vec::new());
            }
            let (is_meeting, arc, chosen) =
                self.first(&tours[tour % tours.len()], node).map(|found| (found.0 == 0, found.1, found.2))?;
            if tour == tours.len() {
                let values = self.source.problem.live()[self.location]
                    .iter()
                    .map(|var| self.store.get(var).clone())
                    .collect_vec();
                if let Some(begins) = cycle_start(&rounds, node, &values) {
                    return self.lasso(formula, hops, begins, &product.clauses[state][arc.arc.clause].now);
                }
                rounds.push(Round { node, values, hops: hops.len(), stores: self.stores() });
                tour = 0;
            }
            hops.extend(self.take(arc, &chosen)?);
            (node, tour) = (arc.arc.to, tour + usize::from(is_meeting));
        }
        None
    }

    /// The stores that have the present cells.
    fn stores(&self) -> Vec<Constraint> {
        let abstraction = self.checking.machine.abstraction;
        let constraints = |field: usize| {
            abstraction.fields[field].cells[self.cell(FieldId(field))]
                .constraints(&abstraction.fields[field].term)
        };
        abstraction.live[self.location].ones().flat_map(constraints).collect()
    }

    /// The run that repeats its hops from the round that `begins` its cycle, and is now at their end.
    fn lasso(
        &self,
        formula: Formula,
        mut stem: Vec<Hop>,
        begins: &Round,
        now: &Obligations,
    ) -> Option<Ground> {
        let mut cycle = stem.split_off(begins.hops);
        if let Some(last) = cycle.last_mut() {
            last.stores = begins.stores.clone();
        }
        let facts =
            now.iter().filter(|&&id| matches!(self.checking.closure[id], Node::Atom(_) | Node::NotAtom(_)));
        let grounds =
            if cycle.is_empty() { self.grounds(&facts.copied().collect_vec())? } else { Vec::new() };
        Some(Ground::Run { formula, stem, cycle, grounds })
    }

    /// The first of the `arcs` that can be taken at `node`, with cells for what it chooses.
    fn first<'b>(&self, arcs: &ByNode<'b>, node: usize) -> Option<(usize, &'b ForcedArc, Chosen)> {
        arcs.get(&node)?
            .iter()
            .find_map(|&(position, arc)| Some((position, arc, self.completion(&arc.sources)?)))
    }

    fn completion(&self, set: &Diagram) -> Option<Chosen> {
        let machine = self.checking.machine;
        machine.space.completion(set, &|field| {
            machine.abstraction.live[self.location][field.0].then(|| self.cell(field))
        })
    }

    fn is_in(&self, set: &Diagram) -> bool {
        self.completion(set).is_some()
    }

    fn cell(&self, field: FieldId) -> usize {
        let field = &self.checking.machine.abstraction.fields[field.0];
        field.cell_from(&field.term.value_at(&self.store)).min(field.cells.len() - 1)
    }

    /// Takes an arc. The repetition of a terminated state is no hop.
    fn take(&mut self, arc: &ForcedArc, cells: &[(FieldId, usize)]) -> Option<Option<Hop>> {
        budget::spend(1);
        let machine = self.checking.machine;
        let Some(index) = machine.moves[arc.arc.step].block else { return Some(None) };
        let (block, mut before) = (&self.source.blocks[index], self.store.clone());
        for &id in &machine.abstraction.blocks[index].chosen {
            let field = &machine.abstraction.fields[id.0];
            let (var, coefficient) = field.term.terms().last()?;
            let cell = cells
                .iter()
                .find(|entry| entry.0 == id)
                .map_or(field.cell_from(&Int::ZERO).min(field.cells.len() - 1), |entry| entry.1);
            before.set(
                *var,
                (field.cells[cell].nearest_to_zero() - field.term.value_at(&before)) * coefficient,
            );
        }
        let value =
            |variable: Variable| Some(block.var(variable).map_or(Int::ZERO, |var| before.get(var).clone()));
        let mut evaluation = Evaluation::new(&self.source.terms, value);
        for &(var, value) in &block.action.update {
            self.store.set(var, evaluation.integer(value)?);
        }
        self.location = block.edge.to.index();
        let choices = block.choices.iter().flatten().map(|&var| before.get(var).clone()).collect();
        Some(Some(Hop { block: block.edge.id, choices, stores: Vec::new() }))
    }
}

/// The arcs that meet the goal have position zero.
fn tour_by_node(Tour { meeting, advances, .. }: &Tour) -> ByNode<'_> {
    by_node(
        meeting.iter().map(|arc| (0, arc)).chain(advances.iter().flat_map(Advance::arcs).map(|arc| (1, arc))),
    )
}

/// Where the cycle begins: at a round that began in this very state or, after many, at the last one at this node.
fn cycle_start<'a>(rounds: &'a [Round], node: usize, values: &[Int]) -> Option<&'a Round> {
    let mut here = rounds.iter().filter(|round| round.node == node);
    here.clone()
        .find(|round| round.values == values)
        .or_else(|| here.next_back().filter(|_| rounds.len() >= MOST_ROUNDS))
}
