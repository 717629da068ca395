//! Where each state formula is proved, and the products that claims are about.

use absint_certificate::{DiagramClaim, Diagrams, ProductRegion};
use absint_diagram::{Diagram, Machine, Wire};
use absint_logic::{Atom, Id, Node};
use absint_program::Location;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::error::{Error, ensure, entry};
use crate::regions::Checker;
use crate::tables::{Automata, recurring_goals};
use crate::unfolding::{Laws, Memory};

/// A set for each location, or for each node of a product.
pub(super) type Region = Vec<Diagram>;

pub(super) struct Sets<'a, 'b> {
    checker: &'b Checker<'a>,
    pub machine: &'b Machine<'b>,
    tests: FxHashMap<Id, Wire>,
    /// The certificate's, by their numbers.
    numbered: Vec<Diagram>,
    pub initial: Region,
    context: Region,
    /// The moves that can be taken in the context.
    pub taken: Vec<usize>,
    claimed: FxHashMap<Id, Region>,
}

/// An edge of the automaton.
pub(super) struct Clause {
    /// For each location, where its state formulas are true.
    pub guards: Region,
    /// Missing if no run of the product takes it.
    pub next: Option<usize>,
    pub postponed: Vec<Id>,
}

/// For `E path` each accepted run is a real path that satisfies it, and for its negation each such path
/// is an accepted run.
pub(super) struct Product {
    pub locations: usize,
    pub context: Region,
    /// For each state.
    pub clauses: Vec<Vec<Clause>>,
    /// The states of which nothing more is asked than the fair path that they have.
    pub targets: Region,
    /// For each location, the requests and the grants of each Streett pair.
    pub pairs: Vec<[Region; 2]>,
}

impl<'a, 'b> Sets<'a, 'b> {
    pub fn new(
        checker: &'b Checker<'a>,
        machine: &'b Machine,
        written: &Diagrams,
        tests: FxHashMap<Id, Wire>,
    ) -> Result<Self, Error> {
        let (space, variables) = (&machine.space, checker.program.variables().len());
        // A field on a choice is hidden by its block's images, and so must be no part of a state.
        let is_of_states = |bit: u32| {
            machine.abstraction.fields[space.field_of(bit).0].term.vars().all(|var| var.index() < variables)
        };
        let numbered = space.sets(written.nodes.iter().map(|&(bit, high, low)| (bit, [high, low])));
        let numbered = numbered.filter(|_| written.nodes.iter().all(|node| is_of_states(node.0)));
        let numbered = numbered.ok_or_else(|| {
            Error::Malformed("a node is not on a bit of a state, or not after its branches".to_owned())
        })?;
        let context: Region =
            written.context.iter().map(|&set| entry(&numbered, set, "set").cloned()).try_collect()?;
        ensure(context.len() == machine.leaving.len(), || {
            "the context has a set for each location".to_owned()
        })?;
        let (initial, taken, claimed) = Default::default();
        let mut sets = Sets { checker, machine, tests, numbered, initial, context, taken, claimed };
        sets.initial = machine
            .initial()
            .iter()
            .zip(sets.proved(!checker.assumption))
            .map(|(initial, excluded)| initial - &excluded)
            .collect();
        checker.judge.count_table();
        let holds_initial =
            sets.initial.iter().zip(&sets.context).all(|(initial, context)| initial.is_subset_of(context));
        ensure(holds_initial, || "the context holds the initial states".to_owned())?;
        for (leaving, context) in
            machine.leaving.iter().zip(&sets.context).filter(|entry| !entry.1.is_empty())
        {
            for &step in leaving {
                let image = machine.image(step, context);
                ensure(image.is_subset_of(&sets.context[machine.moves[step].to]), || {
                    format!("move {step} stays in the context")
                })?;
                sets.taken.extend((!image.is_empty()).then_some(step));
            }
        }
        Ok(sets)
    }

    /// Where the state formula `id` is proved true. That is right within the context.
    pub fn proved(&self, id: Id) -> Region {
        let (checker, machine, space) = (self.checker, self.machine, &self.machine.space);
        let at = |set: &dyn Fn(usize) -> Diagram| (0..self.context.len()).map(set).collect_vec();
        if let Some(locations) = checker.locations_where(id) {
            return at(&|location| space.truth(locations[location]));
        }
        match &checker.closure[id] {
            Node::And(operands) => self.all(operands, true),
            Node::Or(operands) => self
                .all(&operands.iter().map(|&operand| !operand).collect_vec(), false)
                .iter()
                .map(|set| !set)
                .collect(),
            Node::Atom(Atom::Terminated) | Node::NotAtom(Atom::Terminated) => at(&|location| match (
                checker.program.can_end_at(Location::new(location)) && !self.context[location].is_empty(),
                id.is_primal(),
            ) {
                (true, true) => machine.stuck(location, true),
                (true, false) => !&machine.stuck(location, false),
                (false, truth) => space.truth(!truth),
            }),
            _ if id.primal() == checker.has_path && checker.question.always_has_path(checker.program) => {
                at(&|_| space.truth(id.is_primal()))
            }
            _ => self.claimed.get(&id).cloned().unwrap_or_else(|| {
                let set = self
                    .tests
                    .get(&id)
                    .map_or_else(|| space.truth(id == Id::TRUE), |&wire| machine.set(wire));
                vec![set; self.context.len()]
            }),
        }
    }

    /// Where a conjunction is certainly true, or else where it possibly is.
    fn all(&self, operands: &[Id], certainly: bool) -> Region {
        operands.iter().fold(vec![self.machine.space.truth(true); self.context.len()], |sets, &operand| {
            let proved = self.proved(if certainly { operand } else { !operand });
            sets.iter()
                .zip(&proved)
                .map(|(set, proved)| if certainly { set & proved } else { set - proved })
                .collect()
        })
    }

    pub fn add_claim(&mut self, claim: &DiagramClaim) -> Result<(), Error> {
        let formula = Laws(&self.checker.closure).id(claim.formula)?;
        let (product, first) = (self.product(formula, claim)?, ..self.context.len());
        let proved = match formula.is_primal() {
            true => self.won(&product, &claim.gains)?[first].to_vec(),
            false => self.may_win(&product)[first].iter().map(|set| !set).collect(),
        };
        self.claimed.insert(formula, proved);
        Ok(())
    }

    fn product(&self, formula: Id, claim: &DiagramClaim) -> Result<Product, Error> {
        let (checker, laws, certainly) = (self.checker, Laws(&self.checker.closure), formula.is_primal());
        let Node::Exists(_, path) = checker.closure[formula.primal()] else {
            return Err(Error::Rejected(format!("subformula {} is quantified", formula.0)));
        };
        let automata = Automata::new(laws, checker.judge, &claim.unfoldings)?;
        let states: Vec<Vec<Id>> =
            claim.unfoldings.iter().map(|unfolding| laws.ids(&unfolding.state)).try_collect()?;
        let recurring = recurring_goals(laws, path, entry(&states, 0, "unfolding")?)?;
        let numbers: FxHashMap<&Vec<Id>, usize> = states.iter().zip(0..).collect();
        let (locations, has_path) = (self.context.len(), self.all(&[checker.has_path], certainly));
        let (mut clauses, mut targets) = (Vec::new(), Vec::new());
        for state in &states {
            let (mut leaving, mut exits) = (Vec::new(), vec![self.machine.space.truth(false); locations]);
            for edge in automata.edges(&Memory::new(), state)? {
                let guards = self.all(&edge.now, certainly);
                let next = if edge.next.is_empty() && recurring.is_empty() && path != Id::TRUE {
                    let implies_path =
                        edge.now.iter().any(|&id| matches!(checker.closure[id], Node::Exists(..)));
                    exits = itertools::izip!(&exits, &guards, if implies_path { &guards } else { &has_path })
                        .map(|(exits, guard, has_path)| exits | &(guard & has_path))
                        .collect();
                    None
                } else {
                    let next = numbers.get(&edge.next).copied();
                    let is_idle = || {
                        certainly
                            || !guards.iter().zip(&self.context).any(|(guard, context)| guard.meets(context))
                    };
                    ensure(next.is_some() || is_idle(), || {
                        "each state of an automaton has an unfolding".to_owned()
                    })?;
                    next
                };
                leaving.push(Clause { guards, next, postponed: edge.postponed.clone() });
            }
            targets.extend(exits.iter().zip(&self.context).map(|(exits, context)| exits & context));
            clauses.push(leaving);
        }
        let pairs =
            checker.fairness.iter().copied().chain(recurring.into_iter().map(|goal| [Id::TRUE, goal]));
        let pairs = pairs
            .map(|[request, grant]| [self.all(&[request], !certainly), self.all(&[grant], certainly)])
            .collect();
        Ok(Product {
            locations,
            context: states.iter().flat_map(|_| self.context.iter().cloned()).collect(),
            clauses,
            targets,
            pairs,
        })
    }

    /// The part of a region that is in the context.
    pub fn region(&self, product: &Product, written: &ProductRegion) -> Result<Region, Error> {
        let mut region = vec![self.machine.space.truth(false); product.context.len()];
        for &(node, set) in written {
            let set = entry(&self.numbered, set, "set")? & entry(&product.context, node, "node")?;
            region[node] = set;
        }
        Ok(region)
    }
}
