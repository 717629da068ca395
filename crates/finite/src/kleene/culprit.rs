//! Where an unknown value comes from (after Shoham and Grumberg, 2003).
//!
//! The search goes down the formula and along may edges, through unknown values only, to the nearest
//! unknown proposition or may edge.

use absint_answer::{Cause, Culprit};
use absint_kripke::{Modality, Model, Truth};
use absint_logic::{Id, Node};
use itertools::Itertools;

use super::product::Product;
use super::trace::shortest_path;
use super::{Checker, Written, proposition_of};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unknown {
    /// About a primal state formula.
    Formula(Id),
    /// Whether the automaton of this `E` formula accepts some path from this state of its own.
    Path(Id, usize),
    /// The end of the search: the node has a may edge to this one, which this formula needs.
    Edge(Id, u32),
}

/// An unknown value at a node, and whether a step led to it.
type Lead = (Unknown, u32, bool);

impl Checker<'_> {
    /// Why the `written` formula is unknown in the initial state of `model` that has this index.
    pub(crate) fn culprit(
        &mut self,
        (model, written): (&Model, &Written),
        initial: usize,
    ) -> Option<Culprit> {
        let id = written.root;
        let (closure, start) = (self.closure, self.graph.initial[initial]);
        let is_cause = |(unknown, ..): Lead| match unknown {
            Unknown::Formula(id) => matches!(closure[id], Node::Atom(_)),
            unknown => matches!(unknown, Unknown::Edge(..)),
        };
        let leads = shortest_path(
            [(Unknown::Formula(id.primal()), start, true)],
            |lead| self.reasons(lead),
            is_cause,
        )
        .or_else(|| self.nearest_gap(id))?;
        let (subformula, cause) = match leads.last()?.0 {
            Unknown::Edge(id, to) => (id, Cause::Edge(self.graph.state(to))),
            Unknown::Formula(id) | Unknown::Path(id, _) => {
                let Node::Atom(atom) = &closure[id] else { return None };
                (id, Cause::Proposition(proposition_of(model, written.original(atom))?))
            }
        };
        let path = leads.iter().filter(|lead| lead.2).map(|lead| self.graph.state(lead.1)).collect();
        Some(Culprit { path, subformula: written.formula(subformula), cause })
    }

    fn reasons(&mut self, (unknown, node, _): Lead) -> Vec<Lead> {
        match unknown {
            Unknown::Formula(id) => match self.closure[id] {
                Node::Exists(..) => vec![(Unknown::Path(id, 0), node, false)],
                Node::SomeBefore(_) => Vec::new(),
                _ => self.unknown_among(self.closure.parts(id), node),
            },
            Unknown::Path(id, state) => self.reasons_on_path(id, state, node),
            Unknown::Edge(..) => Vec::new(),
        }
    }

    fn unknown_among(&mut self, ids: impl IntoIterator<Item = Id>, node: u32) -> Vec<Lead> {
        let unknown = ids.into_iter().filter(|&id| self.value(id, node) == Truth::Unknown);
        unknown.map(|id| (Unknown::Formula(id.primal()), node, false)).collect()
    }

    fn reasons_on_path(&mut self, id: Id, state: usize, node: u32) -> Vec<Lead> {
        let path = self.closure.parts(id)[0];
        let [sure, possible] = [Modality::Must, Modality::May].map(|modality| self.product(path, modality));
        let mut reasons = self.unknown_among(possible.pairs.iter().flat_map(|&(a, b)| [a, b]), node);
        for arc in possible.arcs[state].iter().filter(|arc| arc.guard[node as usize]) {
            let (must, may) = (self.graph.edges(Modality::Must), self.graph.edges(Modality::May));
            let mut onward = Vec::new();
            if let Some(to) = arc.to.filter(|_| !must.of(node).iter().any(|&next| accepts(&sure, arc, next)))
            {
                let hopeful = may.of(node).iter().filter(|&&next| possible.winning[to][next as usize]);
                onward.extend(hopeful.map(|&next| match must.contains(node, next) {
                    true => (Unknown::Path(id, to), next, true),
                    false => (Unknown::Edge(id, next), node, false),
                }));
                if onward.is_empty() {
                    continue;
                }
            }
            reasons.extend(self.unknown_among(arc.clause.now.iter().copied(), node));
            reasons.extend(onward);
        }
        reasons
    }

    /// For an unknown value about the past: the nearest place at which the model leaves anything of `id` open.
    fn nearest_gap(&mut self, id: Id) -> Option<Vec<Lead>> {
        let closure = self.closure;
        let atoms = closure.below(id, |_| false).into_iter().map(Id::primal);
        let atoms = atoms.filter(|&id| matches!(closure[id], Node::Atom(_))).collect_vec();
        let values = atoms.iter().map(|&atom| self.valuation(atom)).collect_vec();
        let (must, may) = (self.graph.edges(Modality::Must), self.graph.edges(Modality::May));
        let gap = |node: u32| {
            let atom = values.iter().position(|values| values.at(node) == Truth::Unknown);
            let edge = || may.of(node).iter().find(|&&next| !must.contains(node, next));
            atom.map(|index| Unknown::Formula(atoms[index])).or_else(|| Some(Unknown::Edge(id, *edge()?)))
        };
        let starts = self.graph.initial.iter().copied();
        let path = shortest_path(starts, |node| may.of(node).iter().copied(), |node| gap(node).is_some())?;
        let unknown = gap(*path.last()?)?;
        Some(path.into_iter().map(|node| (unknown, node, true)).collect())
    }
}

/// Whether `product` accepts some path from `node` in the state that an arc of another one enters.
fn accepts(product: &Product, arc: &super::product::Arc, node: u32) -> bool {
    let state = product.states.values.iter().position(|obligations| *obligations == arc.clause.next);
    state.is_some_and(|state| product.winning[state][node as usize])
}
