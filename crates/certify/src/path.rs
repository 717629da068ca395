//! The bounds of one product, written out.

use std::collections::BTreeMap;
use std::sync::Arc;

use absint_answer::{Acceptance, DerivationStep, Goal, Origin, PreimageStep, Product, Solution, Step};
use absint_arith::{Int, Linear, Set};
use absint_certificate::{self as written, FormulaId, PathClaim, Text};
use absint_logic::{Clause, Id, Obligations};
use rustc_hash::FxHashMap;

use crate::notation::Notation;
use crate::termination::termination;

/// The claim about `formula`, with its lower and its upper bound if `sides` asks for them.
pub(crate) fn claim(
    formula: Id,
    text: String,
    product: &Product,
    sides: [bool; 2],
    notation: &mut Notation,
) -> PathClaim {
    let states = product.states.iter().map(ids).collect();
    bounds(
        Layout { formula, text, states, nodes: &product.nodes, edges: Some(&product.edges) },
        &product.solution,
        sides,
        notation,
    )
}

/// What the nodes of a solution stand for.
pub(crate) struct Layout<'a> {
    pub formula: Id,
    pub text: String,
    pub states: Vec<Vec<FormulaId>>,
    pub nodes: &'a [(usize, usize)],
    /// The automaton's edges from each node. A game has no automaton.
    pub edges: Option<&'a [Arc<[Clause]>]>,
}

pub(crate) fn bounds(
    layout: Layout,
    solution: &Solution,
    [has_lower, has_upper]: [bool; 2],
    notation: &mut Notation,
) -> PathClaim {
    let live: FxHashMap<usize, _> =
        solution.evidence.links.iter().map(|link| (link.to, &link.step.outputs)).collect();
    let (mut nodes, mut edges, mut lists) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (id, &(place, state)) in layout.nodes.iter().enumerate() {
        let (context, bounds) = (&solution.context[id], &solution.bounds[id]);
        let has_lost = has_upper && !context.is_subset_of(bounds.may.possible());
        let list = |all: &[Arc<[Clause]>]| {
            *lists.entry(all[id].as_ptr()).or_insert_with(|| {
                edges.push(all[id].iter().map(edge).collect());
                edges.len() - 1
            })
        };
        nodes.push(written::Node {
            id,
            place,
            state,
            live: live.get(&id).map(|live| notation.variables(live)),
            wins: (has_lower && (state == 0 || layout.edges.is_none()) && !bounds.must.proved().is_empty())
                .then(|| notation.set(bounds.must.proved())),
            lost: has_lost.then(|| [context, bounds.may.possible()].map(|set| notation.set(set))),
            edges: layout.edges.filter(|_| has_lost).map(list),
        });
    }
    let upper = has_upper.then(|| {
        let has_lost = |node: usize| nodes[node].lost.is_some();
        let termination =
            termination(&solution.evidence.links, &solution.evidence.reductions, has_lost, notation);
        written::Upper { edges, termination }
    });
    let lower = has_lower.then(|| {
        let mut writer = Writer { notation, steps: Vec::new(), numbers: FxHashMap::default() };
        let derivation = solution.evidence.derivation.iter().map(|derived| writer.derived(derived)).collect();
        written::Lower { steps: writer.steps, gains: derivation }
    });
    PathClaim { formula: layout.formula.0, text: layout.text, states: layout.states, nodes, lower, upper }
}

pub(crate) fn ids<T: FromIterator<FormulaId>>(formulas: &Obligations) -> T {
    formulas.iter().map(|id| id.0).collect()
}

pub(crate) fn acceptance(acceptance: &Acceptance) -> written::Marks {
    written::Marks {
        postponed: ids(&acceptance.postponed),
        requests: acceptance.requests.clone(),
        grants: acceptance.grants.clone(),
    }
}

pub(crate) fn goal(goal: Goal) -> written::Goal {
    match goal {
        Goal::Move => written::Goal::Move,
        Goal::Fulfil(until) => written::Goal::Fulfil(until.0),
        Goal::Grant(pair) => written::Goal::Grant(pair),
    }
}

pub(crate) fn edge(clause: &Clause) -> written::Edge {
    written::Edge { now: ids(&clause.now), next: ids(&clause.next), postponed: ids(&clause.postponed) }
}

struct Writer<'a> {
    notation: &'a mut Notation,
    steps: Vec<written::Step>,
    numbers: FxHashMap<*const Step, usize>,
}

impl Writer<'_> {
    fn derived(&mut self, derived: &DerivationStep) -> written::Gain {
        match derived {
            DerivationStep::Preimage(preimage_step) => {
                written::Gain::Advance(self.preimage_step(preimage_step))
            }
            DerivationStep::Recurrent(recurrence) => {
                let tours = recurrence.tours.iter().map(|(goal, preimage_steps)| written::Tour {
                    goal: self::goal(*goal),
                    advances: self.preimage_steps(preimage_steps),
                });
                written::Gain::Recurrent { tours: tours.collect(), region: self.region(&recurrence.region) }
            }
            DerivationStep::Ranked { region, preimage_steps, links, reductions } => {
                let is_inhabited = |node| region.get(&node).is_some_and(|stores| !stores.is_empty());
                written::Gain::Ranked {
                    region: self.region(region),
                    advances: self.preimage_steps(preimage_steps),
                    termination: termination(links, reductions, is_inhabited, self.notation),
                }
            }
        }
    }

    fn region(&mut self, region: &BTreeMap<usize, Set>) -> Vec<(usize, Text)> {
        let inhabited = region.iter().filter(|(_, stores)| !stores.is_empty());
        inhabited.map(|(&node, stores)| (node, self.notation.set(stores))).collect()
    }

    fn preimage_steps(&mut self, preimage_steps: &[PreimageStep]) -> Vec<written::Advance> {
        preimage_steps
            .iter()
            .filter(|preimage_step| !preimage_step.from.is_empty())
            .map(|preimage_step| self.preimage_step(preimage_step))
            .collect()
    }

    fn preimage_step(&mut self, PreimageStep { step, from, into }: &PreimageStep) -> written::Advance {
        written::Advance {
            step: self.step(step),
            from: self.notation.set(from),
            into: self.notation.set(into),
        }
    }

    /// The number of `root`, which is written after all that it derives from. That can be very deep.
    fn step(&mut self, root: &Step) -> usize {
        let mut pending = vec![(root, false)];
        while let Some((step, is_ready)) = pending.pop() {
            if self.numbers.contains_key(&std::ptr::from_ref(step)) {
                continue;
            }
            if !is_ready {
                pending.push((step, true));
                pending.extend(step.origin.parts().into_iter().map(|part| (part, false)));
                continue;
            }
            let number = |part: &Step| self.numbers[&std::ptr::from_ref(part)];
            let origin = match &step.origin {
                Origin::Move(block) => {
                    block.map_or(written::Origin::Halt, |block| written::Origin::Block(block.index()))
                }
                Origin::Within(parts) => {
                    written::Origin::Within(parts.iter().map(|part| number(part)).collect())
                }
                Origin::Sequence(first, second) => written::Origin::Sequence([number(first), number(second)]),
                Origin::Repeat { once, along, shift } => written::Origin::Repeat {
                    once: number(once),
                    along: self.notation.set(&along.clone().into()),
                    shift: (self.notation).linear(&Linear::new(
                        step.outputs.iter().map(|var| (var, shift.get(var).clone())),
                        Int::ZERO,
                    )),
                },
            };
            let (id, relation) = (self.steps.len(), self.notation.relation(&step.transition));
            self.steps.push(written::Step {
                id,
                nodes: [step.from, step.to],
                relation,
                marks: acceptance(&step.acceptance),
                origin,
            });
            self.numbers.insert(step, id);
        }
        self.numbers[&std::ptr::from_ref(root)]
    }
}
