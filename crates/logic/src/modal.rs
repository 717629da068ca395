//! Path quantifiers as modal fixpoints: `E path` says that the automaton of `path` accepts some path.

use rustc_hash::FxHashMap;

use crate::{
    Clause, Closure, Equations, Extremum, History, Id, Node, Obligations, Priority, Quantifier, Tableau,
    TreeAutomaton, World,
};

impl Closure {
    /// A formula with only connectives, fixpoints and modalities, equivalent to the state formula
    /// `id` on structures where every state has a successor. `id` has no past operator.
    pub fn modal_form(&mut self, id: Id) -> Id {
        Rewriter::new(self, |rewriter, id| {
            let Node::Exists(_, path) = rewriter.closure[id] else { return None };
            let closure = &mut *rewriter.closure;
            let equations = match closure[path] {
                _ if closure.is_state(path) => path,
                Node::Next(operand) if closure.is_state(operand) => return None,
                Node::Until(a, b) | Node::Release(a, b) if closure.is_state(a) && closure.is_state(b) => {
                    closure.ctl_as_fixpoint(Quantifier::Some, path)
                }
                _ => closure.by_buchi_automaton(path),
            };
            Some(rewriter.rewrite(equations))
        })
        .rewrite(id)
    }

    /// A quantifier on at most one future operator, as a fixpoint.
    pub(crate) fn ctl_as_fixpoint(&mut self, quantifier: Quantifier, path: Id) -> Id {
        match self[path] {
            _ if self.is_state(path) => path,
            Node::Until(stay, goal) => self.until_as_fixpoint(stay, goal, Some(quantifier)),
            Node::Release(..) => !self.ctl_as_fixpoint(quantifier.dual(), !path),
            _ => self.quantified(quantifier, World::Program, path),
        }
    }

    /// Over states with a `quantifier`, and else over traces. It yields to every other fixpoint: a
    /// cycle through it and one of its operands also passes a fixpoint around both.
    fn until_as_fixpoint(&mut self, stay: Id, goal: Id, quantifier: Option<Quantifier>) -> Id {
        let rank = self.definitions().len();
        let fixpoint = self.declare(Extremum::Least, format!("U{rank}"), rank, quantifier.is_some());
        let later = match quantifier {
            Some(quantifier) => self.modal(quantifier, fixpoint),
            None => self.next(fixpoint),
        };
        let staying = self.and([stay, later]);
        let body = self.or([goal, staying]);
        self.define(fixpoint, body);
        let until = self.until(stay, goal);
        let meaning =
            quantifier.map_or(until, |quantifier| self.quantified(quantifier, World::Program, until));
        self.describe(fixpoint, meaning);
        fixpoint
    }

    /// `E path`. A counter goes round the untils, and moves on whenever its own is not postponed.
    fn by_buchi_automaton(&mut self, path: Id) -> Id {
        let untils: Vec<Id> = self
            .below(path, |id| self.is_state(id))
            .into_iter()
            .filter(|&id| matches!(self[id], Node::Until(..)))
            .collect();
        let mut equations: Equations<(Obligations, usize)> = Equations::default();
        let start = equations.enter(self, ([path].into(), 0), Priority(1));
        while let Some((fixpoint, (obligations, awaited))) = equations.next_undefined() {
            let mut cases = Vec::new();
            for Clause { now, next, postponed } in Tableau::new(self, &History::new()).edges(&obligations) {
                let still_awaited = (awaited..untils.len()).find(|&index| postponed.contains(&untils[index]));
                let onward = match next.is_empty() {
                    true => Id::TRUE,
                    false => {
                        let state = equations.enter(
                            self,
                            (next, still_awaited.unwrap_or(0)),
                            Priority(still_awaited.is_some().into()),
                        );
                        self.modal(Quantifier::Some, state)
                    }
                };
                cases.push(self.and(now.into_iter().chain([onward])));
            }
            let body = self.or(cases);
            self.define(fixpoint, body);
            let rest = self.and(obligations);
            let meaning = self.quantified(Quantifier::Some, World::Program, rest);
            self.describe(fixpoint, meaning);
        }
        start
    }

    /// Whether a path formula has a fixpoint over the future, outside every quantifier.
    pub(crate) fn has_future_fixpoint(&self, path: Id) -> bool {
        let mut parts = self.below(path, |id| self.is_state(id)).into_iter();
        parts.any(|id| {
            !self.is_state(id)
                && matches!(self[id], Node::Least(_) | Node::Greatest(_))
                && self.recursion(id).iter().any(|&part| matches!(self[part], Node::Next(_)))
        })
    }

    /// `E path`, for a path formula with fixpoints, in which no past operator has a future one under it.
    pub(crate) fn by_parity_automaton(&mut self, path: Id) -> Id {
        let mut rewriter = Rewriter::new(self, |rewriter, id| {
            let closure = &mut *rewriter.closure;
            let looks_ahead = || {
                closure
                    .below(id, |id| closure.is_state(id))
                    .into_iter()
                    .any(|part| matches!(closure[part], Node::Next(_) | Node::Until(..) | Node::Release(..)))
            };
            match closure[id] {
                _ if closure.is_state(id) => Some(id),
                // The history settles it, so it is the same on every path from here.
                _ if !looks_ahead() => Some(closure.quantified(Quantifier::Some, World::Program, id)),
                Node::Until(stay, goal) => {
                    let [stay, goal] = [stay, goal].map(|operand| rewriter.rewrite(operand));
                    Some(rewriter.closure.until_as_fixpoint(stay, goal, None))
                }
                _ => None,
            }
        });
        let path = rewriter.rewrite(path);
        let mut automaton = TreeAutomaton::new(self, path, |id| self.is_state(id));
        let mut equations = Equations::default();
        let start = equations.enter(self, TreeAutomaton::START, Priority::NEUTRAL);
        while let Some((fixpoint, state)) = equations.next_undefined() {
            let mut cases = Vec::new();
            for choice in automaton.choices(state).iter() {
                let (next, priority) = automaton.successor(state, choice, &[]);
                let next = if automaton.obligations(next).is_empty() {
                    Id::TRUE
                } else {
                    equations.enter(self, next, priority)
                };
                let onward = self.modal(Quantifier::Some, next);
                cases.push(self.and(choice.literals.iter().copied().chain([onward])));
            }
            let body = self.or(cases);
            self.define(fixpoint, body);
        }
        start
    }
}

/// Copies a formula, with the replacements that a rule gives for primal formulas.
struct Rewriter<'a> {
    closure: &'a mut Closure,
    rule: fn(&mut Rewriter, Id) -> Option<Id>,
    done: FxHashMap<Id, Id>,
}

impl<'a> Rewriter<'a> {
    fn new(closure: &'a mut Closure, rule: fn(&mut Rewriter, Id) -> Option<Id>) -> Rewriter<'a> {
        Rewriter { closure, rule, done: FxHashMap::default() }
    }

    fn rewrite(&mut self, id: Id) -> Id {
        if !id.is_primal() {
            return !self.rewrite(!id);
        }
        if let Some(&done) = self.done.get(&id) {
            return done;
        }
        let result = (self.rule)(self, id).unwrap_or_else(|| self.copy(id));
        self.done.insert(id, result);
        result
    }

    fn copy(&mut self, id: Id) -> Id {
        if let Node::Least(index) = self.closure[id] {
            let definition = self.closure.definitions()[index].clone();
            let copy =
                self.closure.declare(Extremum::Least, definition.name, definition.rank, definition.is_state);
            self.done.insert(id, copy);
            self.closure.describe(copy, id);
            let body = self.rewrite(definition.body);
            self.closure.define(copy, body);
            return copy;
        }
        let operands: Vec<Id> =
            self.closure[id].operands().into_iter().map(|operand| self.rewrite(operand)).collect();
        match self.closure[id] {
            Node::And(_) => self.closure.and(operands),
            Node::Exists(world, _) => self.closure.quantified(Quantifier::Some, world, operands[0]),
            Node::Next(_) => self.closure.next(operands[0]),
            Node::SomeBefore(_) => self.closure.some_before(operands[0]),
            _ => id,
        }
    }
}
