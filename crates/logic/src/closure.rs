//! The subformulas of a question in negation normal form, each stored once with its negation.

use std::collections::BTreeSet;
use std::ops::{Index, Not};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{Atom, Extremum, Priority, Quantifier};

/// A formula of a [`Closure`]. `!id` is its negation. Operands have smaller ids than their users;
/// only the body of a fixpoint leads back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    pub const TRUE: Id = Id(0);
    pub const FALSE: Id = Id(1);

    /// The first of the pair that this formula and its negation make.
    pub fn primal(self) -> Id {
        Id(self.0 & !1)
    }

    pub fn is_primal(self) -> bool {
        self == self.primal()
    }
}

impl Not for Id {
    type Output = Id;
    fn not(self) -> Id {
        Id(self.0 ^ 1)
    }
}

/// Whose paths a quantifier ranges over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum World {
    Program,
    /// The program with counter prophecies added.
    Determinised,
}

/// The variants come in pairs, the primal one first: each is the negation of the other, on the
/// negated operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    True,
    False,
    Atom(Atom),
    NotAtom(Atom),
    And(Vec<Id>),
    Or(Vec<Id>),
    Exists(World, Id),
    ForAll(World, Id),
    /// Its own dual, since every path is infinite.
    Next(Id),
    Until(Id, Id),
    Release(Id, Id),
    Previous(Id),
    /// True in an initial state.
    WeakPrevious(Id),
    Since(Id, Id),
    /// `b` has held since `a` last did, that state included, or always.
    Trigger(Id, Id),
    /// Some predecessor satisfies the operand, which holds only in reachable states.
    SomeBefore(Id),
    AllBefore(Id),
    /// The fixpoint with this index among the definitions.
    Least(usize),
    Greatest(usize),
}

/// An equation of a system of fixpoints, in its least form.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// Of the fixpoints that are unfolded infinitely often, the one of least rank decides: a
    /// greatest one may be, a least one may not. Those of one rank that lead to each other are alike.
    pub rank: usize,
    /// Whether it is a set of states, and not of traces.
    pub is_state: bool,
    pub body: Id,
    /// What to call it for people, if it was made from another formula.
    pub meaning: Option<Id>,
}

/// Both priorities of this rank come before the neutral one.
const LAST_RANK: usize = Priority::NEUTRAL.0 as usize / 2 - 1;

#[derive(Clone, Debug)]
pub struct Closure {
    nodes: Vec<Node>,
    is_state: Vec<bool>,
    definitions: Vec<Definition>,
    index: FxHashMap<Node, Id>,
}

impl Default for Closure {
    fn default() -> Closure {
        Closure {
            nodes: vec![Node::True, Node::False],
            is_state: vec![true; 2],
            definitions: Vec::new(),
            index: FxHashMap::default(),
        }
    }
}

impl Index<Id> for Closure {
    type Output = Node;
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Node {
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Node::True
            | Node::False
            | Node::Atom(_)
            | Node::NotAtom(_)
            | Node::Least(_)
            | Node::Greatest(_) => Vec::new(),
            Node::SomeBefore(a) | Node::AllBefore(a) => vec![a],
            Node::And(ref operands) | Node::Or(ref operands) => operands.clone(),
            Node::Exists(_, a)
            | Node::ForAll(_, a)
            | Node::Next(a)
            | Node::Previous(a)
            | Node::WeakPrevious(a) => vec![a],
            Node::Until(a, b) | Node::Release(a, b) | Node::Since(a, b) | Node::Trigger(a, b) => vec![a, b],
        }
    }

    pub fn is_propositional(&self) -> bool {
        matches!(
            self,
            Node::True | Node::False | Node::Atom(_) | Node::NotAtom(_) | Node::And(_) | Node::Or(_)
        )
    }

    /// Whether it is a conjunction, of formulas or over states.
    pub fn is_conjunctive(&self) -> bool {
        matches!(self, Node::And(_) | Node::ForAll(..) | Node::AllBefore(_))
    }

    pub fn is_fixpoint(&self) -> bool {
        matches!(self, Node::Least(_) | Node::Greatest(_))
    }

    pub fn is_past(&self) -> bool {
        matches!(self, Node::Previous(_) | Node::WeakPrevious(_) | Node::Since(..) | Node::Trigger(..))
    }
}

impl Closure {
    /// Every formula, operands first.
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    /// Whether every temporal operator of the formula is inside a quantifier.
    pub fn is_state(&self, id: Id) -> bool {
        self.is_state[id.0 as usize]
    }

    /// A new fixpoint formula, which stands for its own variable too. [`Closure::define`] gives it a body.
    pub fn declare(&mut self, extremum: Extremum, name: String, rank: usize, is_state: bool) -> Id {
        let index = self.definitions.len();
        self.definitions.push(Definition { name, rank, is_state, body: Id::FALSE, meaning: None });
        let least = self.intern(Node::Least(index), Node::Greatest(index));
        if extremum == Extremum::Least { least } else { !least }
    }

    pub fn define(&mut self, fixpoint: Id, body: Id) {
        if let Node::Least(index) | Node::Greatest(index) = self[fixpoint] {
            self.definitions[index].body = if fixpoint.is_primal() { body } else { !body };
        }
    }

    pub(crate) fn describe(&mut self, fixpoint: Id, meaning: Id) {
        if let Node::Least(index) | Node::Greatest(index) = self[fixpoint] {
            self.definitions[index].meaning = Some(if fixpoint.is_primal() { meaning } else { !meaning });
        }
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// What unfolding a formula means for a run that does so infinitely often.
    pub fn priority(&self, id: Id) -> Priority {
        match self[id] {
            Node::Least(index) | Node::Greatest(index) => {
                Priority(2 * self.definitions[index].rank.min(LAST_RANK) as u32 + u32::from(id.is_primal()))
            }
            _ => Priority::NEUTRAL,
        }
    }

    pub(crate) fn some_before(&mut self, operand: Id) -> Id {
        self.intern(Node::SomeBefore(operand), Node::AllBefore(!operand))
    }

    /// Whether its formulas have only tests, places and `terminated`, connectives, quantifiers, `U` and
    /// `R`. None of them then changes if a state of a path is repeated, or a repetition is left out.
    pub fn ignores_stuttering(&self) -> bool {
        self.ids().all(|id| match &self[id] {
            Node::Atom(atom) | Node::NotAtom(atom) => {
                matches!(atom, Atom::Test(_) | Atom::At(_) | Atom::Terminated)
            }
            node => {
                node.is_propositional()
                    || matches!(
                        node,
                        Node::Exists(..) | Node::ForAll(..) | Node::Until(..) | Node::Release(..)
                    )
            }
        })
    }

    /// If `id` is `AG p` for a condition `p`, or a conjunction of such formulas: the conditions.
    pub fn invariants_in(&self, id: Id) -> Option<Vec<Id>> {
        let conjuncts = if let Node::And(operands) = &self[id] { &operands[..] } else { &[id] };
        let condition = |&conjunct: &Id| {
            let Node::ForAll(World::Program, path) = self[conjunct] else { return None };
            let Node::Release(Id::FALSE, condition) = self[path] else { return None };
            self.below(condition, |_| false)
                .into_iter()
                .all(|part| self[part].is_propositional())
                .then_some(condition)
        };
        conjuncts.iter().map(condition).collect()
    }

    /// The operands of a formula, or the body of a fixpoint.
    pub fn parts(&self, id: Id) -> Vec<Id> {
        match self[id] {
            Node::Least(index) => vec![self.definitions[index].body],
            Node::Greatest(index) => vec![!self.definitions[index].body],
            ref node => node.operands(),
        }
    }

    /// `root` and all that its parts lead to, without looking inside the formulas that `is_leaf`.
    pub fn below(&self, root: Id, is_leaf: impl Fn(Id) -> bool) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::from([root]), vec![root]);
        while let Some(id) = pending.pop() {
            if !is_leaf(id) {
                pending.extend(self.parts(id).into_iter().filter(|&part| found.insert(part)));
            }
        }
        found
    }

    /// The formulas that both depend on `id` and are among its parts, with `id` itself. For a
    /// fixpoint these are the positions of its game; any other part of them is a closed formula.
    pub fn recursion(&self, id: Id) -> BTreeSet<Id> {
        let users = self
            .below(id, |_| false)
            .into_iter()
            .flat_map(|user| self.parts(user).into_iter().map(move |part| (part, user)))
            .into_group_map();
        let (mut found, mut pending) = (BTreeSet::from([id]), vec![id]);
        while let Some(part) = pending.pop() {
            pending.extend(users.get(&part).into_iter().flatten().filter(|&&user| found.insert(user)));
        }
        found
    }

    /// The primal past operators, inner ones first. Those of one fixpoint go together.
    pub fn past_groups(&self) -> Vec<Vec<Id>> {
        let group = |id: Id| {
            self.recursion(id)
                .into_iter()
                .filter(|&part| self[part].is_past())
                .map(Id::primal)
                .sorted()
                .dedup()
                .collect_vec()
        };
        let groups = self.ids().filter(|&id| id.is_primal() && self[id].is_past()).map(group).unique();
        groups.sorted_by_cached_key(|group| self.below(group[0], |_| false).len()).collect()
    }

    pub fn atom(&mut self, atom: Atom) -> Id {
        self.intern(Node::Atom(atom.clone()), Node::NotAtom(atom))
    }

    /// Some or all successors satisfy `operand`.
    pub fn modal(&mut self, quantifier: Quantifier, operand: Id) -> Id {
        let next = self.next(operand);
        self.quantified(quantifier, World::Program, next)
    }

    pub fn and(&mut self, operands: impl IntoIterator<Item = Id>) -> Id {
        let mut flat = Vec::new();
        for operand in operands {
            match &self[operand] {
                Node::True => {}
                Node::And(inner) => flat.extend(inner),
                _ => flat.push(operand),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        match flat[..] {
            [] => Id::TRUE,
            [only] => only,
            _ if flat[0] == Id::FALSE || flat.windows(2).any(|pair| pair[0] == !pair[1]) => Id::FALSE,
            _ => self.intern(Node::And(flat.clone()), Node::Or(flat.into_iter().map(Id::not).collect())),
        }
    }

    pub fn or(&mut self, operands: impl IntoIterator<Item = Id>) -> Id {
        !self.and(operands.into_iter().map(Id::not))
    }

    pub fn quantified(&mut self, quantifier: Quantifier, world: World, path: Id) -> Id {
        match quantifier {
            Quantifier::All => !self.quantified(Quantifier::Some, world, !path),
            Quantifier::Some if path == Id::FALSE => Id::FALSE,
            Quantifier::Some => self.intern(Node::Exists(world, path), Node::ForAll(world, !path)),
        }
    }

    pub fn next(&mut self, operand: Id) -> Id {
        match operand {
            Id::TRUE | Id::FALSE => operand,
            _ => self.intern(Node::Next(operand), Node::Next(!operand)),
        }
    }

    pub fn until(&mut self, stay: Id, goal: Id) -> Id {
        if matches!(goal, Id::TRUE | Id::FALSE)
            || stay == Id::FALSE
            || stay == goal
            || self.holds_earlier_too(goal)
        {
            return goal;
        }
        self.intern(Node::Until(stay, goal), Node::Release(!stay, !goal))
    }

    pub fn release(&mut self, release: Id, stay: Id) -> Id {
        !self.until(!release, !stay)
    }

    pub(crate) fn since(&mut self, stay: Id, origin: Id) -> Id {
        self.intern(Node::Since(stay, origin), Node::Trigger(!stay, !origin))
    }

    /// Whether the formula is `F p` or `GF p`, which hold now if they hold later on the path.
    fn holds_earlier_too(&self, id: Id) -> bool {
        match self[id] {
            Node::Until(Id::TRUE, _) => true,
            Node::Release(Id::FALSE, always) => self.holds_earlier_too(always),
            _ => false,
        }
    }

    pub(crate) fn intern(&mut self, node: Node, negation: Node) -> Id {
        if let Some(&id) = self.index.get(&node) {
            return id;
        }
        let is_state = match &node {
            Node::Atom(_) | Node::Exists(..) | Node::SomeBefore(_) => true,
            Node::Least(index) => self.definitions[*index].is_state,
            Node::And(operands) => operands.iter().all(|&operand| self.is_state(operand)),
            _ => false,
        };
        let id = Id(self.nodes.len() as u32);
        self.index.extend([(node.clone(), id), (negation.clone(), !id)]);
        self.nodes.extend([node, negation]);
        self.is_state.extend([is_state; 2]);
        id
    }
}
