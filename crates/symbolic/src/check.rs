//! Where state formulas are proved, from the top down: a subformula is looked at only on the side that is
//! needed, and only if it can matter.

use std::rc::Rc;

use absint_answer::SymbolicClaim;
use absint_diagram::{Chain, Diagram, FieldId, Machine, Side, Wire};
use absint_logic::{Atom, Closure, Id, Node};
use absint_program::Location;
use absint_system::{Problem, locations_where, loop_heads};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::product::Product;

/// A set for each location.
pub(crate) type Sets = Rc<[Diagram]>;

pub(crate) struct Checking<'a> {
    pub problem: &'a Problem<'a>,
    /// The problem's, with `E true`.
    pub closure: &'a Closure,
    pub has_path: Id,
    pub machine: &'a Machine<'a>,
    tests: &'a [(Id, Wire)],
    pub initial: Sets,
    pub context: Vec<Diagram>,
    /// The moves that can be taken in the context, each before those that it leads to, but for loops.
    pub moves: Vec<usize>,
    proved: FxHashMap<Id, Sets>,
    /// Each with the product that it is about.
    pub claims: Vec<(SymbolicClaim, Product)>,
}

impl<'a> Checking<'a> {
    /// Its context is every state, until [`Checking::find_context`] has narrowed it.
    pub fn new(
        problem: &'a Problem,
        (closure, has_path): (&'a Closure, Id),
        machine: &'a Machine,
        tests: &'a [(Id, Wire)],
    ) -> Checking<'a> {
        let (initial, rank) = (machine.initial(), loop_heads(problem.program).rank);
        let moves = machine
            .leaving
            .iter()
            .flatten()
            .copied()
            .sorted_by_key(|&step| rank[machine.moves[step].from])
            .collect();
        let (context, proved, claims) =
            (vec![machine.space.truth(true); initial.len()], FxHashMap::default(), Vec::new());
        let mut checking = Checking {
            problem,
            closure,
            has_path,
            machine,
            tests,
            initial: [].into(),
            context,
            moves,
            proved,
            claims,
        };
        let excluded = checking.proved(!problem.assumption);
        checking.initial =
            initial.iter().zip(&*excluded).map(|(initial, excluded)| initial - excluded).collect();
        checking
    }

    /// Finds the states that may be reached, but for some fields that are `unread` by every block, without
    /// which the sets are much smaller. If it `must_be_exact`, it fails at the first move that is vague.
    pub fn find_context(&mut self, unread: impl Iterator<Item = FieldId>, must_be_exact: bool) -> Option<()> {
        let (machine, context) = (self.machine, &mut self.context);
        let (unread, mut vague) = (&machine.space.variables(unread, Side::Before), FxHashMap::default());
        *context = self.initial.iter().map(|set| set.without(unread)).collect();
        let leaving =
            (0..self.moves.len()).into_group_map_by(|&position| machine.moves[self.moves[position]].from);
        let (mut chain, mut is_taken) = (Chain::new(0..self.moves.len()), vec![false; machine.moves.len()]);
        while let Some(step) = chain.next().map(|position| self.moves[position]) {
            let (from, to) = (machine.moves[step].from, machine.moves[step].to);
            if context[from].is_empty() {
                continue;
            } else if must_be_exact
                && context[from].meets(vague.entry(step).or_insert_with(|| machine.vague(step)))
            {
                return None;
            }
            let image = machine.image(step, &context[from]);
            is_taken[step] = !image.is_empty();
            let grown = &context[to] | &image.without(unread);
            if grown != context[to] {
                context[to] = grown;
                chain.again(leaving.get(&to).map_or(&[], |positions| positions));
            }
        }
        self.moves.retain(|&step| is_taken[step]);
        tracing::info!(
            nodes = context.iter().map(Diagram::size).max(),
            moves = self.moves.len(),
            steps = absint_budget::spent(),
            "reached"
        );
        Some(())
    }

    /// Where the state formula `id` is proved true. That is right within the context.
    pub fn proved(&mut self, id: Id) -> Sets {
        if let Some(known) = self.proved.get(&id) {
            return known.clone();
        }
        let (Problem { program, question, .. }, machine, closure) =
            (self.problem, self.machine, self.closure);
        let at = |set: &dyn Fn(usize) -> Diagram| (0..self.context.len()).map(set).collect::<Sets>();
        let uniform = |truth: bool| at(&|_| machine.space.truth(truth));
        let sets = match (&closure[id], locations_where(program, closure, id.primal())) {
            (_, Some(locations)) => {
                at(&|location| machine.space.truth(locations[location] == id.is_primal()))
            }
            (Node::And(operands), _) => self.all(operands, true),
            (Node::Or(operands), _) => self
                .all(&operands.iter().map(|&operand| !operand).collect_vec(), false)
                .iter()
                .map(|set| !set)
                .collect(),
            (Node::Atom(Atom::Terminated) | Node::NotAtom(Atom::Terminated), _) => at(&|location| {
                let can_end =
                    program.can_end_at(Location::new(location)) && !self.context[location].is_empty();
                let stuck = if can_end {
                    machine.stuck(location, id.is_primal())
                } else {
                    machine.space.truth(false)
                };
                if id.is_primal() { stuck } else { !&stuck }
            }),
            _ if id.primal() == self.has_path && question.always_has_path(program) => uniform(id.is_primal()),
            (Node::Exists(..) | Node::ForAll(..), _) => self.quantified(id),
            _ => match self.tests.iter().find(|test| test.0 == id) {
                Some(&(_, wire)) => at(&|_| machine.set(wire)),
                None => uniform(id == Id::TRUE),
            },
        };
        self.proved.entry(id).or_insert(sets).clone()
    }

    /// Where `id` is proved, if that has been worked out.
    pub fn known(&self, id: Id) -> Option<Sets> {
        self.proved.get(&id).cloned()
    }

    /// Where `id` is certainly true, or else where it possibly is.
    pub fn bound(&mut self, id: Id, certainly: bool) -> Sets {
        if certainly { self.proved(id) } else { self.proved(!id).iter().map(|set| !set).collect() }
    }

    /// The same for a conjunction. Once nothing is left of the context, no quantifier is looked at.
    pub fn all(&mut self, operands: &[Id], certainly: bool) -> Sets {
        let (closure, space) = (self.closure, &self.machine.space);
        let mut sets: Sets = self.context.iter().map(|_| space.truth(true)).collect();
        let is_quantified = |id: Id| {
            closure
                .below(id, |_| false)
                .iter()
                .any(|&part| matches!(closure[part], Node::Exists(..) | Node::ForAll(..)))
        };
        for (is_quantified, operand) in
            operands.iter().map(|&operand| (is_quantified(operand), operand)).sorted()
        {
            if is_quantified && !self.is_reached(&sets) {
                break;
            }
            sets =
                sets.iter().zip(&*self.bound(operand, certainly)).map(|(left, right)| left & right).collect();
        }
        sets
    }

    pub fn is_true_initially(&self, sets: &[Diagram]) -> bool {
        self.initial.iter().zip(sets).all(|(initial, set)| initial.is_subset_of(set))
    }

    pub fn is_reached(&self, sets: &[Diagram]) -> bool {
        sets.iter().zip(&self.context).any(|(set, context)| set.meets(context))
    }

    fn quantified(&mut self, formula: Id) -> Sets {
        let (product, unfoldings) = Product::new(self, formula);
        let first = ..self.context.len();
        let (sets, gains) = if formula.is_primal() {
            // What is asked of the initial states alone is settled once they have won.
            let is_outermost =
                [self.problem.root, !self.problem.root].contains(&formula) && formula != self.has_path;
            let (won, gains) =
                product.won(self.machine, if is_outermost { &self.initial } else { &self.context });
            (won[first].into(), gains)
        } else {
            (product.may_win(self.machine)[first].iter().map(|set| !set).collect(), Vec::new())
        };
        tracing::info!(
            formula = formula.0,
            arcs = product.arcs.len(),
            steps = absint_budget::spent(),
            "bounded"
        );
        self.claims.push((SymbolicClaim { formula, unfoldings, gains }, product));
        sets
    }
}
