//! A finite graph that stands for a program or a model, and what has been proved at its nodes.
//!
//! Each *must* edge is a real move, and each real move from a node is matched by a *may* edge.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use absint_budget as budget;
use absint_certificate::Table;
use absint_kripke::{Modality, Relation, complement, set_where};
use absint_logic::{Closure, Id, Node};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::unfolding::Memory;

/// What the graph is about.
#[derive(Clone, Copy)]
pub(crate) struct Meaning<'a> {
    pub closure: &'a Closure,
    /// The request and the grant of each Streett pair.
    pub fairness: &'a [(Id, Id)],
    /// `E true`, and whether it holds everywhere.
    pub has_path: Id,
    pub always_has_path: bool,
    /// The states in which a formula is known to be true, if it is an atom or its negation.
    pub label: &'a dyn Fn(Id) -> Option<FixedBitSet>,
}

pub(crate) struct Graph<'a> {
    pub(super) meaning: Meaning<'a>,
    /// Indexed by [`Modality`].
    pub(super) edges: [Cow<'a, Relation>; 2],
    /// Where histories begin.
    pub initial: Vec<u32>,
    /// The state and the memories of each node. It is empty if the nodes are the states.
    pub(super) nodes: Vec<(u32, u32)>,
    /// For each [`Modality`], a memory that is sufficient for the past and one that is necessary.
    pub(super) memories: Vec<[Memory; 2]>,
    claimed: FxHashMap<Id, FixedBitSet>,
    proved: RefCell<FxHashMap<Id, Rc<FixedBitSet>>>,
}

impl<'a> Graph<'a> {
    pub fn new(meaning: Meaning<'a>, edges: [Cow<'a, Relation>; 2], initial: Vec<u32>) -> Graph<'a> {
        let (claimed, proved) = Default::default();
        Graph {
            meaning,
            edges,
            initial,
            nodes: Vec::new(),
            memories: vec![Default::default()],
            claimed,
            proved,
        }
    }

    pub fn size(&self) -> usize {
        self.edges[0].size()
    }

    pub(super) fn edges(&self, modality: Modality) -> &Relation {
        &self.edges[modality as usize]
    }

    pub fn state(&self, node: u32) -> u32 {
        self.nodes.get(node as usize).map_or(node, |node| node.0)
    }

    pub(super) fn memory(&self, node: u32) -> usize {
        self.nodes.get(node as usize).map_or(0, |node| node.1 as usize)
    }

    pub(super) fn read(&self, table: &Table) -> Result<FixedBitSet, Error> {
        table
            .nodes(self.size())
            .ok_or_else(|| Error::Rejected("each table is a set of the graph's nodes".to_owned()))
    }

    pub(super) fn establish(&mut self, formula: Id, nodes: &FixedBitSet) {
        self.claimed.entry(formula).or_default().union_with(nodes);
        let closure = self.meaning.closure;
        self.proved.get_mut().retain(|&id, _| matches!(closure[id], Node::Atom(_) | Node::NotAtom(_)));
    }

    /// Where the state formula `id` is proved true: atoms and connectives by their meaning, and the
    /// rest by earlier claims.
    pub fn proved(&self, id: Id) -> Rc<FixedBitSet> {
        if let Some(known) = self.proved.borrow().get(&id) {
            return known.clone();
        }
        let (meaning, size) = (self.meaning, self.size());
        budget::spend(1 + size / 256);
        let nowhere = || FixedBitSet::with_capacity(size);
        let mut nodes = match ((meaning.label)(id), &meaning.closure[id]) {
            (Some(states), _) if self.nodes.is_empty() => states,
            (Some(states), _) => set_where(size, |node| states[self.state(node) as usize]),
            (_, Node::True) => complement(nowhere()),
            (_, Node::And(operands)) => self.where_all(operands, Modality::Must),
            (_, Node::Or(operands)) => {
                operands.iter().fold(nowhere(), |nodes, &id| &nodes | &self.proved(id))
            }
            (_, &Node::SomeBefore(operand)) => {
                self.edges(Modality::Must).inverse().preimage(&self.proved(operand))
            }
            (_, &Node::AllBefore(operand)) => {
                complement(self.edges(Modality::May).inverse().preimage(&self.bound(!operand, Modality::May)))
            }
            _ if id == meaning.has_path && meaning.always_has_path => complement(nowhere()),
            _ => nowhere(),
        };
        self.claimed.get(&id).into_iter().for_each(|claimed| nodes.union_with(claimed));
        self.proved.borrow_mut().entry(id).or_insert(nodes.into()).clone()
    }

    /// Where `id` is proved, or where it is not refuted.
    pub(super) fn bound(&self, id: Id, modality: Modality) -> FixedBitSet {
        match modality {
            Modality::Must => (*self.proved(id)).clone(),
            Modality::May => complement((*self.proved(!id)).clone()),
        }
    }

    pub(super) fn where_all(&self, ids: &[Id], modality: Modality) -> FixedBitSet {
        let everywhere = complement(FixedBitSet::with_capacity(self.size()));
        ids.iter().fold(everywhere, |nodes, &id| &nodes & &self.bound(id, modality))
    }
}
