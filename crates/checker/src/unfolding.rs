//! The laws by which a path formula unfolds into the present state and the rest of the path.

use std::collections::{BTreeMap, BTreeSet};

use absint_arith::Linear;
use absint_budget as budget;
use absint_certificate::{Edge, FormulaId};
use absint_logic::{Closure, Id, Node};
use rustc_hash::FxHashMap;

use crate::condition::Condition::{self, Truth};
use crate::condition::{all, any, non_negative};
use crate::error::{Error, ensure};
use crate::validity::Judge;

/// History variables: for each past formula, lists of formulas that the path from here may satisfy.
pub(crate) type Memory = BTreeMap<Id, Vec<Vec<Id>>>;

/// How satisfying one list of a [`Memory`] stands to the truth of its formula in the previous state.
#[derive(Clone, Copy)]
pub(crate) enum Recall {
    Sufficient,
    Necessary,
}

/// What an unfolding ends in.
enum Leaf {
    /// A state formula holds now.
    Now(Id),
    /// A formula holds from the next state on.
    Next(Id),
    /// An until holds from the next state on, and is not fulfilled now.
    Postponed(Id),
    /// What this past formula needs of the previous state.
    Recalled(Id),
}

#[derive(Clone, Copy)]
pub(crate) struct Laws<'a>(pub &'a Closure);

impl Laws<'_> {
    fn unfold(self, id: Id, leaf: &mut dyn FnMut(Leaf) -> Condition) -> Condition {
        budget::spend(1);
        let closure = self.0;
        let mut each = |ids: &[Id]| ids.iter().map(|&id| self.unfold(id, leaf)).collect::<Vec<_>>();
        // `stop || stay && again`, or the dual of that.
        let (stay, stop, again) = match closure[id] {
            Node::True | Node::False => return Truth(id == Id::TRUE),
            Node::And(ref operands) if !closure.is_state(id) => return all(each(operands)),
            Node::Or(ref operands) if !closure.is_state(id) => return any(each(operands)),
            Node::Next(operand) => {
                return all(self.conjuncts(operand).into_iter().map(|conjunct| leaf(Leaf::Next(conjunct))));
            }
            // One over the future is never part of a path formula, and one over the past ends with it.
            Node::Least(_) | Node::Greatest(_) if !closure.is_state(id) => {
                return all(each(&closure.parts(id)));
            }
            Node::Previous(_) | Node::WeakPrevious(_) => return leaf(Leaf::Recalled(id)),
            Node::Until(a, b) => (a, b, Leaf::Postponed(id)),
            Node::Release(a, b) => (a, b, Leaf::Next(id)),
            Node::Since(a, b) | Node::Trigger(a, b) => (a, b, Leaf::Recalled(id)),
            _ => return leaf(Leaf::Now(id)),
        };
        let (stay, stop, again) = (self.unfold(stay, leaf), self.unfold(stop, leaf), leaf(again));
        if id.is_primal() { any([stop, all([stay, again])]) } else { all([stop, any([stay, again])]) }
    }

    pub fn conjuncts(self, id: Id) -> Vec<Id> {
        if let Node::And(operands) = &self.0[id] { operands.clone() } else { vec![id] }
    }

    /// What a past formula says of the previous state.
    pub fn recalled(self, past: Id) -> Id {
        match self.0[past] {
            Node::Previous(operand) | Node::WeakPrevious(operand) => operand,
            _ => past,
        }
    }

    /// Where all of `formulas` hold if the rest of the path satisfies `next`, given where each state
    /// formula is `proved`. Only the untils that `may_postpone` allows are put off, so a fair run of
    /// such steps fulfils them all.
    pub fn suffices(
        self,
        (memory, proved): (&Memory, &dyn Fn(Id) -> Condition),
        formulas: &[Id],
        next: &[Id],
        may_postpone: &dyn Fn(Id) -> bool,
    ) -> Condition {
        // `a R b` demands `b` at once.
        let mut promised = next.to_vec();
        let mut index = 0;
        while let Some(&id) = promised.get(index) {
            if let Node::Release(_, stay) = self.0[id] {
                promised.extend(self.conjuncts(stay));
            }
            index += 1;
        }
        let leaf = &mut |leaf| match leaf {
            Leaf::Now(id) => proved(id),
            Leaf::Next(id) => Truth(promised.contains(&id)),
            Leaf::Postponed(id) => Truth(promised.contains(&id) && may_postpone(id)),
            Leaf::Recalled(id) => {
                let lists = memory.get(&id).into_iter().flatten();
                any(lists.map(|list| self.suffices((memory, proved), list, next, may_postpone)))
            }
        };
        all(formulas.iter().map(|&id| self.unfold(id, leaf)))
    }

    /// Requires each path that satisfies `formulas` to fit one of `edges`, which puts off only untils
    /// that are true and not yet fulfilled. A run of such edges is then fair.
    pub fn check_edges(
        self,
        judge: &Judge,
        name: &str,
        (memory, recall): (&Memory, Recall),
        formulas: &[Id],
        edges: &[Edge],
    ) -> Result<(), Error> {
        let mut letters = FxHashMap::default();
        let leaf = &mut |leaf| {
            let (kind, id) = match leaf {
                Leaf::Now(id) => (0, id),
                Leaf::Next(id) | Leaf::Postponed(id) => (1, id),
                Leaf::Recalled(id) => (2, id),
            };
            let var = *letters.entry((kind, id.primal())).or_insert_with(|| judge.fresh.var());
            let letter = non_negative(Linear::from(var));
            if id.is_primal() { letter } else { letter.not() }
        };
        let mut premises: Vec<Condition> = formulas.iter().map(|&id| self.unfold(id, leaf)).collect();
        for (&past, lists) in memory {
            let by_lists = any(lists.iter().map(|list| all(list.iter().map(|&id| self.unfold(id, leaf)))));
            premises.push(match (recall, leaf(Leaf::Recalled(past))) {
                (Recall::Sufficient, was_true) => any([by_lists.not(), was_true]),
                (Recall::Necessary, was_true) => any([was_true.not(), by_lists]),
            });
        }
        let mut ways = Vec::new();
        for Edge { now, next, postponed } in edges {
            let mut way: Vec<Condition> = self.ids(now)?.into_iter().map(|id| leaf(Leaf::Now(id))).collect();
            way.extend(self.ids(next)?.into_iter().map(|id| leaf(Leaf::Next(id))));
            for until in self.ids(postponed)? {
                way.push(match self.0[until] {
                    Node::Until(_, goal) => all([self.unfold(until, leaf), self.unfold(goal, leaf).not()]),
                    _ => Truth(false),
                });
            }
            ways.push(all(way));
        }
        judge.require(format_args!("every path from {name} has an edge"), &[&all(premises)], &any(ways))
    }

    /// The lists of a memory of `past`. They hold no formula that depends on `past` itself, so
    /// unfolding it ends.
    pub fn recollection(self, past: Id, lists: &[Vec<FormulaId>]) -> Result<Vec<Vec<Id>>, Error> {
        let lists: Vec<Vec<Id>> = lists.iter().map(|list| self.ids(list)).collect::<Result<_, _>>()?;
        let has_part = |whole: Id, part: Id| {
            self.0.below(whole, |_| false).iter().any(|id| id.primal() == part.primal())
        };
        let is_proper_part = |&id: &Id| has_part(past, id) && !has_part(id, past);
        ensure(self.0[past].is_past() && lists.iter().flatten().all(is_proper_part), || {
            "a memory is of a past formula, and holds its subformulas".to_owned()
        })?;
        Ok(lists)
    }

    pub fn id(self, id: FormulaId) -> Result<Id, Error> {
        let found = self.0.ids().nth(id as usize);
        found.ok_or_else(|| Error::Rejected(format!("the question has a subformula {id}")))
    }

    /// The formulas in order, each once.
    pub fn ids<'b>(self, ids: impl IntoIterator<Item = &'b FormulaId>) -> Result<Vec<Id>, Error> {
        ids.into_iter().collect::<BTreeSet<_>>().into_iter().map(|&id| self.id(id)).collect()
    }
}
