//! The product of a layer with an automaton, on which a claim about `E path` is made.
//!
//! Sets and relations at a node read only its live variables, and a relation says nothing of the
//! others. That is checked as each is read, so the values of the others are never used.

use absint_arith::{Linear, Var};
use absint_certificate::{Marks, PathClaim, Relation};
use absint_logic::{Id, Node as Formula};
use absint_program::VarSet;

use super::layers::Checker;
use crate::condition::{Condition, Fresh, Store, all, any};
use crate::error::{Error, ensure, entry, numbered};
use crate::semantics::Effect;

pub(crate) struct Product<'a, 'b> {
    pub checker: &'b Checker<'a>,
    pub claim: &'a PathClaim,
    pub states: Vec<Vec<Id>>,
    pub nodes: Vec<Node>,
}

pub(crate) struct Node {
    pub name: String,
    pub place: usize,
    pub state: usize,
    pub invariant: Condition,
    pub live: VarSet,
}

/// The targets and the moves of a product with an automaton, or of a game.
pub(crate) trait Rules {
    /// Where a store wins without a step.
    fn wins_outright(&self, node: usize) -> Condition;

    /// Where one move, by this block or by halting, can give the live variables their values `after`,
    /// at least as fairly as the marks say.
    fn allows(&self, nodes: [usize; 2], block: Option<usize>, marks: &Marks, after: &Store) -> Condition;
}

impl<'a> Checker<'a> {
    pub fn product<'b>(&'b self, claim: &'a PathClaim) -> Result<Product<'a, 'b>, Error> {
        let states =
            claim.states.iter().map(|state| self.laws().ids(state)).collect::<Result<Vec<_>, _>>()?;
        numbered(claim.nodes.iter().map(|node| node.id), "node")?;
        let mut nodes = Vec::new();
        for node in &claim.nodes {
            entry(&states, node.state, "automaton state")?;
            let invariant = entry(&self.places, node.place, "place")?.invariant.clone();
            let live = match &node.live {
                Some(text) => self.reader.variables(text)?,
                None => (0..self.program.variables().len()).map(Var::new).collect(),
            };
            let name = format!("node {} at {}", node.id, self.place_name(node.place));
            nodes.push(Node { name, place: node.place, state: node.state, invariant, live });
        }

        Ok(Product { checker: self, claim, states, nodes })
    }

    pub fn add_path_claim(&mut self, claim: &'a PathClaim) -> Result<(), Error> {
        let formula = self.laws().id(claim.formula)?;
        let product = self.product(claim)?;
        let starts_right = |first: &Vec<Id>| match self.closure[formula] {
            Formula::Exists(_, Id::TRUE) => first.is_empty(),
            Formula::Exists(_, path) => first[..] == [path],
            _ => false,
        };
        let text = self.closure.formula(formula).text(self.program.variables());
        // Which names are quoted may differ between releases.
        let is_alike = text.replace('"', "") == claim.text.replace('"', "");
        ensure(is_alike && product.states.first().is_some_and(starts_right), || {
            format!("the claim about {} is about subformula {} of the question", claim.text, claim.formula)
        })?;
        let mut proved = Vec::new();
        let mut bounds = || {
            if let Some(lower) = &claim.lower {
                proved.push((formula, product.check_lower(lower, &product)?));
            }
            if let Some(upper) = &claim.upper {
                proved.push((!formula, product.check_upper(upper)?));
            }
            Ok(())
        };
        bounds().map_err(|error| match error {
            Error::Rejected(obligation) => {
                Error::Rejected(format!("{obligation}, in the claim about {text}"))
            }
            other => other,
        })?;
        for (formula, sets) in proved {
            for (node, set) in claim.nodes.iter().zip(sets).filter(|(node, _)| node.state == 0) {
                let known = self.places[node.place].claimed.entry(formula).or_insert(Condition::Truth(false));
                *known = any([known.clone(), set]);
            }
        }
        Ok(())
    }
}

impl<'a> Product<'a, '_> {
    pub fn fresh(&self) -> &Fresh {
        &self.checker.judge.fresh
    }

    pub fn node(&self, node: usize) -> Result<&Node, Error> {
        entry(&self.nodes, node, "node")
    }

    fn only_live(
        &self,
        node: usize,
        reads: impl FnOnce(&mut dyn FnMut(Var) -> bool) -> bool,
    ) -> Result<(), Error> {
        let (node, variables) = (self.node(node)?, self.checker.program.variables().len());
        let reads_dead = reads(&mut |var| var.index() < variables && !node.live.contains(var));
        ensure(!reads_dead, || format!("only live variables are read at {}", node.name))
    }

    pub fn set(&self, node: usize, text: &'a str) -> Result<Condition, Error> {
        let set = self.checker.reader.set(text)?;
        self.only_live(node, |is_dead| set.mentions(is_dead)).map(|()| set)
    }

    pub fn linear(&self, node: usize, text: &'a str) -> Result<Linear, Error> {
        let expr = self.checker.reader.linear(text)?;
        self.only_live(node, |is_dead| expr.vars().any(is_dead)).map(|()| expr)
    }

    pub fn relation(&self, [from, to]: [usize; 2], relation: &'a Relation) -> Result<Effect, Error> {
        let effect = self.checker.reader.relation(relation, self.fresh())?;
        let kept = self.node(to)?.live.iter().filter(|var| !effect.after.contains_key(var));
        let mut read = kept.chain(effect.after.values().flat_map(Linear::vars));
        self.only_live(from, |is_dead| effect.guard.mentions(is_dead) || read.any(is_dead))?;
        drop(read);
        Ok(effect)
    }

    /// Where `effect` certainly can give the live variables of `to` their values in `store`.
    pub fn can_give(&self, effect: &Effect, to: usize, store: &Store) -> Condition {
        let is_live = |var| self.nodes[to].live.contains(var);
        all([effect.is_exact_for(is_live), effect.can_give(store, is_live, self.fresh())])
    }

    /// Where leaving `place` is at least as fair as `marks` say or, with `at_most`, no fairer.
    pub fn fairness(&self, place: usize, marks: &Marks, at_most: bool) -> Condition {
        // A pair that the question lacks is never granted, so to request it would excuse any run.
        if marks.requests.iter().any(|&pair| pair >= self.checker.fairness.len()) {
            return Condition::Truth(false);
        }
        all(self.checker.fairness.iter().enumerate().flat_map(|(pair, &[request, grant])| {
            let needed = match (marks.grants.contains(&pair), marks.requests.contains(&pair), at_most) {
                (true, _, false) => vec![grant],
                (false, false, false) => vec![!request],
                (false, true, false) | (true, false, true) => Vec::new(),
                (false, false, true) => vec![!grant],
                (_, true, true) => vec![!grant, request],
            };
            needed.into_iter().map(move |id| self.checker.proved(id, place))
        }))
    }
}

impl Rules for Product<'_, '_> {
    /// It has a fair path, and nothing is asked of the rest of that.
    fn wins_outright(&self, node: usize) -> Condition {
        let (checker, node) = (self.checker, &self.nodes[node]);
        all([
            checker.suffices(node.place, &self.states[node.state], &[], &|_| false),
            checker.proved(checker.has_path, node.place),
        ])
    }

    fn allows(&self, nodes: [usize; 2], block: Option<usize>, marks: &Marks, after: &Store) -> Condition {
        let [from, to] = nodes.map(|node| &self.nodes[node]);
        let moves = self.checker.places[from.place].moves.iter();
        let moves = moves.filter(|step| step.to == to.place && step.block.map(|id| id.index()) == block);
        let may_postpone = |until: Id| marks.postponed.contains(&until.0);
        all([
            self.checker.suffices(
                from.place,
                &self.states[from.state],
                &self.states[to.state],
                &may_postpone,
            ),
            self.fairness(from.place, marks, false),
            any(moves.map(|step| all([step.when.clone(), self.can_give(&step.effect, nodes[1], after)]))),
        ])
    }
}

/// The marks of two stretches of a run, taken together.
pub(crate) fn together(first: &Marks, second: &Marks) -> Marks {
    let grants = &first.grants | &second.grants;
    let requests = &(&first.requests | &second.requests) - &grants;
    Marks { postponed: &first.postponed & &second.postponed, requests, grants }
}

/// Whether a fair run stays fair when stretches marked `other` are marked `own` instead.
pub(crate) fn is_as_fair(own: &Marks, other: &Marks) -> bool {
    own.postponed.is_subset(&other.postponed)
        && own.requests.is_subset(&other.requests)
        && own.grants.is_superset(&other.grants)
}
