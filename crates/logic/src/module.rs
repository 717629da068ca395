//! Module checking (Kupferman and Vardi, 1996) as a system of modal equations.
//!
//! The environment refutes a formula if some pruning of the program's tree is accepted by the
//! tree automaton of the negation. The equations are the game in which it builds such a tree: a
//! state of its own needs only the successors that carry existential obligations, or any one,
//! while a state of the system keeps them all.

use itertools::Itertools;

use crate::{Atom, Choice, Closure, Equations, Id, Node, Priority, Quantifier, TreeAutomaton};

/// With more existential obligations than this, they are not divided between successors.
const MOST_DIVIDED: usize = 4;

/// Conditions on a state that describe an open program.
pub struct Module {
    /// The environment chooses here.
    pub environment: Id,
    /// Successors on which one of these differs are different states.
    pub separators: Vec<Id>,
    /// Whether any two states differ on one of the separators.
    pub separates_every_pair: bool,
    /// False only if the state has at most two successors, and a separator tells them apart.
    pub is_intricate: Id,
}

impl Closure {
    /// Whether `id` has no existential quantifier, so that fewer successors cannot falsify it.
    pub fn is_universal(&self, id: Id) -> bool {
        self.below(id, |_| false)
            .into_iter()
            .all(|part| !matches!(self[part], Node::Exists(..) | Node::SomeBefore(_) | Node::AllBefore(_)))
    }

    /// Whether `id` has a past operator or a backward modality.
    pub fn looks_back(&self, id: Id) -> bool {
        self.below(id, |_| false).into_iter().any(|part| {
            self[part].is_past() || matches!(self[part], Node::SomeBefore(_) | Node::AllBefore(_))
        })
    }

    /// A formula that says that `id` holds whichever successors the environment offers. Of one
    /// that looks back and is not universal, nothing is known.
    pub fn in_every_environment(&mut self, id: Id, module: Module) -> Id {
        if self.is_universal(id) || module.environment == Id::FALSE {
            return id;
        }
        if self.looks_back(id) {
            return self.atom(Atom::Unknown);
        }
        let negation = self.modal_form(!id);
        let is_condition =
            |id: Id| self.below(id, |_| false).into_iter().all(|part| self[part].is_propositional());
        let automaton = TreeAutomaton::new(self, negation, is_condition);
        let atoms = self
            .below(negation, |_| false)
            .into_iter()
            .filter(|_| !module.separates_every_pair)
            .map(Id::primal)
            .filter(|&part| matches!(self[part], Node::Atom(_)));
        let separators = atoms.chain(module.separators).unique().collect();
        let mut game = Pruning {
            closure: self,
            automaton,
            equations: Equations::default(),
            module: Module { separators, ..module },
        };
        let start = game.equations.enter(game.closure, TreeAutomaton::START, Priority::NEUTRAL);
        while let Some((fixpoint, state)) = game.equations.next_undefined() {
            let cases =
                game.automaton.choices(state).iter().map(|choice| game.case(state, choice)).collect_vec();
            let body = game.closure.or(cases);
            game.closure.define(fixpoint, body);
            let obligations = game.automaton.obligations(state).clone();
            let meaning = game.closure.and(obligations);
            game.closure.describe(fixpoint, meaning);
        }
        !start
    }
}

struct Pruning<'a> {
    closure: &'a mut Closure,
    automaton: TreeAutomaton,
    equations: Equations<usize>,
    module: Module,
}

impl Pruning<'_> {
    fn case(&mut self, state: usize, choice: &Choice) -> Id {
        let bystander = self.child(state, choice, &[]);
        let carriers = self.carriers(state, choice);
        // A carrier meets the universal obligations too, so asking them of every successor is no harm.
        let of_system = self.closure.modal(Quantifier::All, bystander);
        let cases = [
            self.closure.and([self.module.environment, carriers]),
            self.closure.and([
                !self.module.environment,
                of_system,
                if choice.some.is_empty() { Id::TRUE } else { carriers },
            ]),
        ];
        let onward =
            if choice.some.is_empty() && bystander == Id::TRUE { Id::TRUE } else { self.closure.or(cases) };
        self.closure.and(choice.literals.iter().copied().chain([onward]))
    }

    /// There are successors for the existential obligations, and at least one successor.
    ///
    /// A successor is pruned in one way only, so obligations can be met apart only by successors
    /// that differ. Where no separator shows that, it is left unknown whether they do.
    fn carriers(&mut self, state: usize, choice: &Choice) -> Id {
        let carrier = |game: &mut Self, given: &[Id], such_that: Id| {
            let child = game.child(state, choice, given);
            let operand = game.closure.and([such_that, child]);
            game.closure.modal(Quantifier::Some, operand)
        };
        let mut cases = vec![carrier(self, &choice.some, Id::TRUE)];
        if choice.some.len() > 1 {
            let divisible = if choice.some.len() <= MOST_DIVIDED { &choice.some[..] } else { &[] };
            let divisions = divisible
                .iter()
                .copied()
                .powerset()
                .filter(|part| (1..divisible.len()).contains(&part.len()));
            for (part, separator) in divisions.cartesian_product(self.module.separators.clone()) {
                let rest = choice.some.iter().copied().filter(|id| !part.contains(id)).collect_vec();
                let both = [carrier(self, &part, separator), carrier(self, &rest, !separator)];
                cases.push(self.closure.and(both));
            }
            if self.module.separates_every_pair && choice.some.len() == 2 {
                return self.closure.or(cases);
            }
            let mut apart = choice.some.iter().map(|&id| carrier(self, &[id], Id::TRUE)).collect_vec();
            apart.push(self.closure.atom(Atom::Unknown));
            apart.extend((!divisible.is_empty()).then_some(self.module.is_intricate));
            cases.push(self.closure.and(apart));
        }
        self.closure.or(cases)
    }

    fn child(&mut self, state: usize, choice: &Choice, given: &[Id]) -> Id {
        let (next, priority) = self.automaton.successor(state, choice, given);
        if self.automaton.obligations(next).is_empty() {
            Id::TRUE
        } else {
            self.equations.enter(self.closure, next, priority)
        }
    }
}
