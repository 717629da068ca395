//! The values of state formulas on the abstraction, innermost first.

use std::rc::Rc;

use absint_answer::Bounds;
use absint_kripke::{Modality, Truth};
use absint_logic::{Id, Node};
use absint_temporal::Frame;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::partition::{CellId, Partition, truth};
use crate::product::{Arc, Position, Product};
use crate::rules::{Aim, Rulebook};

/// The state of the loop.
pub(crate) struct Refiner<'a> {
    pub frame: &'a Frame<'a>,
    pub partition: Partition<'a>,
    pub rulebook: Rulebook<'a>,
    /// The cells of this round's model. No edge leaves them.
    pub scope: Vec<CellId>,
    /// The games that this round has played.
    pub products: FxHashMap<Id, Rc<Product>>,
    /// The atoms that are predicates.
    pub predicates: FxHashSet<Id>,
    /// For a formula and a place, how many rounds have split a cycle of its game there.
    pub unrollings: FxHashMap<(Id, usize), u32>,
    /// Unknown values about which a round could do nothing.
    pub tried: FxHashSet<(CellId, Aim)>,
    atoms: FxHashMap<(Id, usize), Bounds>,
    /// Cells on which an atom has both values.
    mixed: FxHashSet<(Id, CellId)>,
}

impl<'a> Refiner<'a> {
    pub fn new(frame: &'a Frame<'a>) -> Refiner<'a> {
        let (scope, products, predicates, unrollings, tried, atoms, mixed) = Default::default();
        let (partition, rulebook) = (Partition::new(frame), Rulebook::new(frame));
        Refiner { frame, partition, rulebook, scope, products, predicates, unrollings, tried, atoms, mixed }
    }

    /// The value of a state formula. Unless it is unknown, it is the value in every state of `cell`.
    pub fn value(&mut self, cell: CellId, id: Id) -> Truth {
        let closure = self.frame.closure;
        match &closure[id] {
            _ if !id.is_primal() => !self.value(cell, !id),
            Node::True => Truth::True,
            Node::And(operands) => self.conjunction(cell, operands),
            Node::Atom(_) => self.atom_value(cell, id),
            _ => {
                let aim = self.rulebook.opening(id);
                if self.partition.value(cell, aim) == Truth::Unknown {
                    self.product(id);
                }
                self.partition.value(cell, aim)
            }
        }
    }

    fn conjunction(&mut self, cell: CellId, operands: &[Id]) -> Truth {
        let mut least = Truth::True;
        for &operand in operands {
            if least != Truth::False {
                least = least.min(self.value(cell, operand));
            }
        }
        least
    }

    fn atom_value(&mut self, cell: CellId, atom: Id) -> Truth {
        if self.partition.value(cell, Aim::State(atom)) == Truth::Unknown
            && !self.mixed.contains(&(atom, cell))
        {
            let bounds = self.atom_bounds(atom, self.partition[cell].place);
            match truth(&self.partition[cell].stores, &bounds) {
                Truth::Unknown => _ = self.mixed.insert((atom, cell)),
                value => self.partition.learn(cell, Aim::State(atom), value == Truth::True),
            }
        }
        self.partition.value(cell, Aim::State(atom))
    }

    fn atom_bounds(&mut self, id: Id, place: usize) -> Bounds {
        let frame = self.frame;
        let Node::Atom(atom) = &frame.closure[id] else { return Bounds::unknown() };
        self.atoms.entry((id, place)).or_insert_with(|| frame.atom(atom, place)).clone()
    }

    /// Splits every cell of the model by `atom`.
    pub fn add_predicate(&mut self, atom: Id) {
        self.predicates.insert(atom);
        for cell in self.scope.clone() {
            let Bounds { must, may } = self.atom_bounds(atom, self.partition[cell].place);
            self.partition.split(cell, must.proved());
            if may.possible() != must.proved() {
                self.partition.split(cell, may.possible());
            }
        }
    }

    /// The solved game of `formula`, from every cell in which its value was unknown.
    pub fn product(&mut self, formula: Id) -> Rc<Product> {
        if let Some(product) = self.products.get(&formula) {
            return product.clone();
        }
        let (mut product, opening) = (Product::default(), self.rulebook.opening(formula));
        for cell in self.scope.clone() {
            if self.partition.value(cell, opening) == Truth::Unknown {
                self.position(&mut product, formula, cell, opening);
            }
        }
        let is_path = matches!(opening, Aim::Path(_));
        let mut next = 0;
        while let Some(&Position { cell, value, .. }) = product.positions.get(next) {
            if value == Truth::Unknown {
                product.positions[next].arcs = self.arcs(&mut product, formula, next);
                let pairs = self.frame.fairness.iter().filter(|_| is_path);
                product.positions[next].fairness =
                    pairs.map(|&(request, grant)| [request, grant].map(|id| self.value(cell, id))).collect();
            }
            next += 1;
        }
        let values =
            if is_path { product.fair_paths(self.frame.fairness.len()) } else { product.parity_plays() };
        for (position, value) in product.positions.iter_mut().zip(values) {
            if value != Truth::Unknown {
                self.partition.learn(position.cell, position.aim, value == Truth::True);
            }
            position.value = self.partition.value(position.cell, position.aim);
        }
        self.products.entry(formula).or_insert(product.into()).clone()
    }

    fn position(&mut self, product: &mut Product, formula: Id, cell: CellId, aim: Aim) -> usize {
        *product.index.entry((cell, aim)).or_insert_with(|| {
            let rules = self.rulebook.rules(formula, self.partition[cell].place, aim);
            let value = self.partition.value(cell, aim);
            product.positions.push(Position {
                cell,
                aim,
                rules,
                value,
                fairness: Vec::new(),
                arcs: Vec::new(),
            });
            product.positions.len() - 1
        })
    }

    fn arcs(&mut self, product: &mut Product, formula: Id, position: usize) -> Vec<Arc> {
        let (cell, rules) = (product.positions[position].cell, product.positions[position].rules.clone());
        let mut arcs = Vec::new();
        for (index, choice) in rules.choices.iter().enumerate() {
            let guard = self.conjunction(cell, &choice.guard);
            if guard == Truth::False {
                continue;
            }
            let mut targets = Vec::new();
            if let Some((step, aim)) = choice.onward {
                let stay = || vec![(cell, Modality::Must)];
                for (to, modality) in
                    step.map_or_else(stay, |direction| self.partition.links(cell, direction))
                {
                    targets.push((self.position(product, formula, to, aim), modality));
                }
            }
            arcs.push(Arc { choice: index, guard, targets });
        }
        arcs
    }
}
