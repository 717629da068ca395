//! The generalised Büchi automaton of a path formula, built a state at a time.
//!
//! A state is the set of formulas that the rest of the path must satisfy, and its edges come from
//! unfolding them once, as in Couvreur's construction (1999). A run is accepting unless, from some
//! point on, every edge postpones one and the same until.

use std::collections::{BTreeMap, BTreeSet};

use absint_budget as budget;
use itertools::{Either, Itertools, iproduct};
use rustc_hash::FxHashMap;

use crate::{Closure, Id, Node};

/// Formulas that are all to hold.
pub type Obligations = BTreeSet<Id>;

/// An edge: one way for a path to satisfy some obligations.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clause {
    /// State formulas for the present state.
    pub now: Obligations,
    /// Formulas for the path from the next state on.
    pub next: Obligations,
    /// The untils that are put off.
    pub postponed: Obligations,
}

/// What the history has left of a statement about the previous state: it is true if the path from
/// here on meets all the obligations of one alternative. Without future operators under past ones
/// that is just true (one empty alternative) or not known to be (none).
pub type HistoryValue = Vec<Obligations>;

/// For each past formula, a value: of the formula itself for `Previous` and `WeakPrevious`,
/// and of its truth in the previous state for `Since` and `Trigger`.
pub type History = BTreeMap<Id, HistoryValue>;

/// Unfolds formulas at the states that share one history.
pub struct Tableau<'a> {
    closure: &'a Closure,
    history: &'a History,
    unfolded: FxHashMap<Id, Vec<Clause>>,
}

impl<'a> Tableau<'a> {
    pub fn new(closure: &'a Closure, history: &'a History) -> Tableau<'a> {
        Tableau { closure, history, unfolded: FxHashMap::default() }
    }

    /// The edges that leave the state `obligations`.
    pub fn edges(&mut self, obligations: &Obligations) -> Vec<Clause> {
        let mut clauses = self.all(obligations.iter().copied());
        for clause in &mut clauses {
            // What `a R b` demands at once needs no entry of its own, so `GF p` has one state.
            let demanded = clause.next.iter().filter_map(|&id| {
                if let Node::Release(_, stay) = self.closure[id] { Some(stay) } else { None }
            });
            for id in demanded.flat_map(|stay| conjuncts(self.closure, stay)).collect_vec() {
                clause.next.remove(&id);
            }
        }
        weakest(clauses)
    }

    fn all(&mut self, ids: impl IntoIterator<Item = Id>) -> Vec<Clause> {
        ids.into_iter().fold(vec![Clause::default()], |clauses, id| both(&clauses, &self.unfold(id)))
    }

    fn recall(&mut self, id: Id) -> Vec<Clause> {
        self.history[&id].iter().flat_map(|alternative| self.all(alternative.iter().copied())).collect()
    }

    fn unfold(&mut self, id: Id) -> Vec<Clause> {
        if let Some(clauses) = self.unfolded.get(&id) {
            return clauses.clone();
        }
        let closure = self.closure;
        let again = |postponed: &[Id]| {
            vec![Clause {
                next: [id].into(),
                postponed: postponed.iter().copied().collect(),
                ..Clause::default()
            }]
        };
        let clauses = weakest(match closure[id] {
            Node::True => vec![Clause::default()],
            Node::False => Vec::new(),
            _ if closure.is_state(id) => vec![Clause { now: [id].into(), ..Clause::default() }],
            Node::And(ref operands) => self.all(operands.iter().copied()),
            Node::Or(ref operands) => operands.iter().flat_map(|&operand| self.unfold(operand)).collect(),
            Node::Next(operand) => {
                vec![Clause { next: conjuncts(closure, operand).collect(), ..Clause::default() }]
            }
            Node::Until(stay, goal) => [self.unfold(goal), both(&self.unfold(stay), &again(&[id]))].concat(),
            Node::Release(release, stay) => {
                both(&self.unfold(stay), &[self.unfold(release), again(&[])].concat())
            }
            Node::Previous(_) | Node::WeakPrevious(_) => self.recall(id),
            Node::Since(stay, origin) => {
                [self.unfold(origin), both(&self.unfold(stay), &self.recall(id))].concat()
            }
            Node::Trigger(release, stay) => {
                both(&self.unfold(stay), &[self.unfold(release), self.recall(id)].concat())
            }
            // Only fixpoints over the past come here. They end with it, so least and greatest are alike.
            Node::Least(_) | Node::Greatest(_) => self.all(closure.parts(id)),
            Node::Atom(_)
            | Node::NotAtom(_)
            | Node::Exists(..)
            | Node::ForAll(..)
            | Node::SomeBefore(_)
            | Node::AllBefore(_) => {
                unreachable!("these are state formulas")
            }
        });
        self.unfolded.insert(id, clauses.clone());
        clauses
    }
}

impl Closure {
    /// The state formulas `p` of the conjuncts `GF p` of `path`, and the other conjuncts. Each of the
    /// first would double the edges of the automaton, and costs next to nothing as a fairness pair.
    pub fn recurring_apart(&self, path: Id) -> (Vec<Id>, Obligations) {
        let conjuncts = match &self[path] {
            Node::And(conjuncts) if !self.is_state(path) => conjuncts,
            _ => return (Vec::new(), [path].into()),
        };
        conjuncts.iter().partition_map(|&id| {
            if let Node::Release(Id::FALSE, always) = self[id]
                && let Node::Until(Id::TRUE, goal) = self[always]
                && self.is_state(goal)
            {
                Either::Left(goal)
            } else {
                Either::Right(id)
            }
        })
    }
}

fn conjuncts(closure: &Closure, id: Id) -> impl Iterator<Item = Id> {
    if let Node::And(operands) = &closure[id] { operands.clone() } else { vec![id] }.into_iter()
}

fn both(left: &[Clause], right: &[Clause]) -> Vec<Clause> {
    budget::spend(left.len() * right.len());
    let merged = iproduct!(left, right).map(|(a, b)| Clause {
        now: &a.now | &b.now,
        next: &a.next | &b.next,
        postponed: &a.postponed | &b.postponed,
    });
    let consistent = |ids: &Obligations| ids.iter().all(|&id| !ids.contains(&!id));
    weakest(merged.filter(|clause| consistent(&clause.now) && consistent(&clause.next)).collect())
}

/// The clauses that no other makes needless by asking less.
fn weakest(mut clauses: Vec<Clause>) -> Vec<Clause> {
    clauses.sort_by_key(|clause| clause.now.len() + clause.next.len() + clause.postponed.len());
    let mut kept: Vec<Clause> = Vec::new();
    for clause in clauses {
        budget::spend(1 + kept.len() / 8);
        if !kept.iter().any(|earlier| {
            earlier.now.is_subset(&clause.now)
                && earlier.next.is_subset(&clause.next)
                && earlier.postponed.is_subset(&clause.postponed)
        }) {
            kept.push(clause);
        }
    }
    kept
}
