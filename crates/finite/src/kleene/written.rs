//! A formula in normal form that has lost nothing to simplification.
//!
//! The normal form takes `q && !q` for false, but in three values it is unknown where `q` is. So on
//! a partial model the two `q` are entered as different atoms.

use absint_arith::Expr;
use absint_kripke::{Modality, Model, State};
use absint_logic::{Atom, Closure, Fairness, Formula, Id, Node, Numbering, Quantifier, World};

use super::{Checker, Structure, atom_bound};

pub(crate) struct Written {
    pub closure: Closure,
    pub root: Id,
    /// Each request and grant.
    pub fairness: Vec<(Id, Id)>,
    /// `E true`.
    pub has_path: Id,
    /// The atoms with the tags that tell them apart. The closure's are propositions with these indices.
    atoms: Numbering<(Atom, Tag)>,
    /// How many scopes there are, unless the model is complete and no tags are needed.
    scopes: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Tag {
    negated: bool,
    /// Each side of an equivalence of state formulas is a scope of its own.
    scope: usize,
}

impl Written {
    pub fn new(formula: &Formula, fairness: &[Fairness], on_complete_model: bool) -> Written {
        let mut closure = Closure::default();
        let mut written = Written {
            has_path: closure.quantified(Quantifier::Some, World::Program, Id::TRUE),
            closure,
            root: Id::TRUE,
            fairness: Vec::new(),
            atoms: Numbering::default(),
            scopes: (!on_complete_model).then_some(0),
        };
        written.root = written.add(formula);
        written.fairness =
            fairness.iter().map(|pair| (written.add(&pair.request), written.add(&pair.grant))).collect();
        written
    }

    /// What `work` does with a checker of these formulas on `model`. Histories begin at `initial`.
    pub fn with_checker<T>(
        &self,
        model: &Model,
        initial: &[State],
        work: impl FnOnce(&mut Checker) -> T,
    ) -> T {
        let label = |id: Id, modality| match &self.closure[id] {
            Node::Atom(atom) => Some(atom_bound(model, self.original(atom), modality)),
            _ => None,
        };
        work(&mut Checker::new(Structure {
            edges: [Modality::Must, Modality::May].map(|modality| model.edges(modality)),
            initial,
            label: &label,
            is_complete: model.is_complete(),
            closure: &self.closure,
            root: self.root,
            fairness: &self.fairness,
            has_path: self.has_path,
            always_has_path: self.fairness.is_empty(),
        }))
    }

    /// The atom of the formula that an atom of the closure stands for.
    pub fn original<'a>(&'a self, atom: &'a Atom) -> &'a Atom {
        if let Atom::Test(Expr::Var(var)) = atom { &self.atoms.values[var.index()].0 } else { atom }
    }

    /// The formula `id`, with the original atoms.
    pub fn formula(&self, id: Id) -> Formula {
        self.untagged(&self.closure.formula(id))
    }

    fn add(&mut self, formula: &Formula) -> Id {
        let tagged = self.tagged(formula, Tag::default());
        self.closure.add(&tagged)
    }

    fn tagged(&mut self, formula: &Formula, tag: Tag) -> Formula {
        match formula {
            Formula::Atom(atom) => Formula::proposition(self.atoms.number((atom.clone(), tag))),
            _ if self.scopes.is_none() => formula.map_operands(|operand| self.tagged(operand, tag)),
            // Two implications would double the formula at each level.
            Formula::Iff(_) if !formula.is_open() => formula.map_operands(|side| {
                self.scopes = self.scopes.map(|count| count + 1);
                self.tagged(side, Tag { scope: self.scopes.unwrap_or(0), ..tag })
            }),
            _ => formula.map_signed_operands(|operand, negates| {
                self.tagged(operand, Tag { negated: tag.negated != negates, ..tag })
            }),
        }
    }

    fn untagged(&self, formula: &Formula) -> Formula {
        match formula {
            Formula::Atom(atom) => Formula::Atom(self.original(atom).clone()),
            _ => formula.map_operands(|operand| self.untagged(operand)),
        }
    }
}
