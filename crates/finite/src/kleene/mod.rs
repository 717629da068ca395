//! Compositional checking in Kleene's three values (Bruns and Godefroid, 1999).
//!
//! Each state subformula gets two sets: where it *must* be true and where it *may* be. Negation
//! swaps them. `E` follows must edges for the first and may edges for the second. A path formula
//! goes through its automaton, and a fixpoint through its game.

mod culprit;
mod fixpoint;
mod history;
mod product;
mod structure;
mod trace;
mod written;

use std::rc::Rc;

use absint_answer::{TableClaim, TableLayer, Tables, Unfolding};
use absint_arith::Expr;
use absint_budget as budget;
use absint_kripke::{Modality, Model, State, TERMINATED, Truth, Valuation, complement, set_where};
use absint_logic::{Atom, Clause, Closure, History, Id, Node, Obligations, Tableau};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use self::history::Graph;
use self::product::Product;
pub use self::structure::Structure;
pub(crate) use self::written::Written;

pub struct Checker<'a> {
    pub(crate) structure: Structure<'a>,
    closure: &'a Closure,
    graph: Graph<'a>,
    bounds: FxHashMap<(Id, Modality), Rc<FixedBitSet>>,
    products: FxHashMap<(Id, Modality), Rc<Product>>,
    /// The evidence for the bounds, if it is kept.
    tables: Option<Tables>,
    unfolded: FxHashSet<(History, Obligations)>,
}

impl<'a> Checker<'a> {
    pub fn new(structure: Structure<'a>) -> Checker<'a> {
        Checker::with_tables(structure, None)
    }

    /// A checker that keeps the evidence for each value that it gives.
    pub fn recording(structure: Structure<'a>) -> Checker<'a> {
        Checker::with_tables(
            structure,
            Some(Tables { layers: vec![TableLayer::default()], ..Tables::default() }),
        )
    }

    fn with_tables(structure: Structure<'a>, tables: Option<Tables>) -> Checker<'a> {
        let (bounds, products, unfolded) = Default::default();
        let (closure, graph) = (structure.closure, Graph::of(structure.edges, structure.initial));
        let mut checker = Checker { structure, closure, graph, bounds, products, tables, unfolded };
        checker.remember_the_past();
        checker
    }

    /// The evidence so far. No more is kept.
    pub fn take_tables(&mut self) -> Tables {
        self.tables.take().unwrap_or_default()
    }

    /// Records that a bound with this modality proves `claim(true)`, or else refutes by `claim(false)`.
    fn record(&mut self, modality: Modality, claim: impl Fn(bool) -> TableClaim) {
        let sides = [true, false].into_iter();
        let sides =
            sides.filter(|&proves| self.structure.is_complete || proves == (modality == Modality::Must));
        if let Some(layer) = self.tables.as_mut().and_then(|tables| tables.layers.last_mut()) {
            layer.claims.extend(sides.map(claim));
        }
    }

    /// The edges that leave a state of the automaton that `tableau` builds under `history`.
    fn edges(&mut self, tableau: &mut Tableau, history: &History, obligations: &Obligations) -> Vec<Clause> {
        let clauses = tableau.edges(obligations);
        if let Some(tables) = &mut self.tables
            && self.unfolded.insert((history.clone(), obligations.clone()))
        {
            let (history, obligations) = (history.clone(), obligations.clone());
            tables.unfoldings.push(Unfolding { history, obligations, clauses: clauses.clone() });
        }
        clauses
    }

    /// The value of `id` in each initial state.
    pub fn initial_values(&mut self, id: Id) -> Vec<(State, Truth)> {
        let values = self.valuation(id);
        self.graph.initial.iter().map(|&node| (self.graph.state(node), values.at(node))).collect()
    }

    /// The value that `id` has in each state whatever the history, or else unknown.
    pub fn everywhere(&mut self, id: Id) -> Valuation {
        let Valuation { must, may } = self.valuation(id);
        let states = |nodes: FixedBitSet| {
            let mut states = FixedBitSet::with_capacity(self.structure.edges[0].size());
            states.extend(nodes.ones().map(|node| self.graph.state(node as u32) as usize));
            states
        };
        let (may, doubtful) = (states(may), states(complement(must)));
        let unreachable = complement(&may | &doubtful);
        Valuation { must: &may & &complement(doubtful), may: &may | &unreachable }
    }

    fn valuation(&mut self, id: Id) -> Valuation {
        let [must, may] = [Modality::Must, Modality::May].map(|modality| (*self.bound(id, modality)).clone());
        Valuation { must, may }
    }

    fn value(&mut self, id: Id, node: u32) -> Truth {
        match [Modality::Must, Modality::May].map(|modality| self.bound(id, modality)[node as usize]) {
            [true, _] => Truth::True,
            [_, true] => Truth::Unknown,
            _ => Truth::False,
        }
    }

    /// Where the state formula `id` must, or may, be true.
    fn bound(&mut self, id: Id, modality: Modality) -> Rc<FixedBitSet> {
        let modality = if self.structure.is_complete { Modality::Must } else { modality };
        if let Some(known) = self.bounds.get(&(id, modality)) {
            return known.clone();
        }
        budget::spend(1 + self.graph.size() / 256);
        let set = Rc::new(match self.closure[id] {
            _ if !id.is_primal() => complement((*self.bound(!id, !modality)).clone()),
            Node::True => self.all_of([], modality),
            Node::Atom(Atom::Initial) => {
                let mut initial = FixedBitSet::with_capacity(self.graph.size());
                initial.extend(self.graph.initial.iter().map(|&node| node as usize));
                initial
            }
            _ => match (self.structure.label)(id, modality) {
                Some(states) => self.graph.lifted(states),
                None => self.by_operands(id, modality),
            },
        });
        self.bounds.insert((id, modality), set.clone());
        set
    }

    fn by_operands(&mut self, id: Id, modality: Modality) -> FixedBitSet {
        match self.closure[id] {
            Node::And(ref operands) => self.all_of(operands.iter().copied(), modality),
            Node::Exists(_, path) => {
                let product = self.product(path, modality);
                self.record(modality, |proves| TableClaim::Path {
                    formula: if proves { id } else { !id },
                    start: product.states.values[0].clone(),
                    nodes: if proves {
                        product.accepting().clone()
                    } else {
                        complement(product.accepting().clone())
                    },
                });
                product.accepting().clone()
            }
            Node::SomeBefore(operand) => {
                let operand = self.bound(operand, modality);
                self.graph.edges(modality).inverse().preimage(&operand)
            }
            _ => self.fixpoint(id, modality),
        }
    }

    fn all_of(&mut self, ids: impl IntoIterator<Item = Id>, modality: Modality) -> FixedBitSet {
        let mut set = complement(FixedBitSet::with_capacity(self.graph.size()));
        ids.into_iter().for_each(|id| set.intersect_with(&self.bound(id, modality)));
        set
    }
}

/// The index of the proposition that `atom` stands for, if the model has one.
pub(crate) fn proposition_of(model: &Model, atom: &Atom) -> Option<usize> {
    match atom {
        Atom::Test(Expr::Var(var)) => Some(var.index()).filter(|&index| index < model.propositions().len()),
        Atom::Terminated => model.proposition(TERMINATED),
        _ => None,
    }
}

/// Where `atom` must, or may, be true. One that the model does not speak of is unknown.
pub(crate) fn atom_bound(model: &Model, atom: &Atom, modality: Modality) -> FixedBitSet {
    let states = |test: &dyn Fn(State) -> bool| set_where(model.state_count(), test);
    match (proposition_of(model, atom).map(|index| model.label(index)), atom) {
        (Some(label), _) => if modality == Modality::Must { &label.must } else { &label.may }.clone(),
        (_, Atom::At(name)) => states(&|state| model.state_name(state) == name),
        (_, Atom::Terminated) => states(&|_| false),
        _ => states(&|_| modality == Modality::May),
    }
}
