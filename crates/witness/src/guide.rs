//! Why a state formula is true in one concrete state, by the claims of a derivation.

use absint_answer::{Claim, Derivation, Question};
use absint_arith::Int;
use absint_logic::{Atom, Closure, Id, Node, World};
use absint_program::Program;

use crate::Reason;
use crate::follow::follow;
use crate::replay::Machine;

pub(crate) fn needs_run(closure: &Closure, id: Id) -> bool {
    match &closure[id] {
        Node::And(operands) | Node::Or(operands) => {
            operands.iter().any(|&operand| needs_run(closure, operand))
        }
        node => matches!(node, Node::Exists(..)),
    }
}

pub(crate) struct Guide<'a> {
    pub program: &'a Program,
    pub question: &'a Question,
    pub derivation: &'a Derivation,
}

/// A place of one layer.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub layer: usize,
    pub place: usize,
}

impl<'a> Guide<'a> {
    /// Why `formula` is true in the initial state of `machine`.
    pub fn initial_reasons(&self, formula: Id, machine: &Machine<'a>) -> Option<Vec<Reason>> {
        let (index, layer) = self.derivation.layers.iter().enumerate().next_back()?;
        let place = *layer.entries.iter().find(|&&place| layer.places[place].location == machine.location)?;
        self.reasons(formula, Spot { layer: index, place }, machine)
    }

    /// Whether the state formula is known to be true.
    pub fn holds(&self, id: Id, spot: Spot, machine: &Machine) -> bool {
        let truth = match &self.derivation.closure[id] {
            Node::And(operands) => return operands.iter().all(|&operand| self.holds(operand, spot, machine)),
            Node::Or(operands) => return operands.iter().any(|&operand| self.holds(operand, spot, machine)),
            Node::True | Node::False => Some(true),
            Node::Atom(atom) | Node::NotAtom(atom) => self.atom(atom, machine),
            _ if self.is_trivial(id) => Some(true),
            _ => return self.claim(id, spot, machine).is_some(),
        };
        truth == Some(id.is_primal())
    }

    /// Whether it is `E true`, or its negation, where every state has a path.
    fn is_trivial(&self, id: Id) -> bool {
        self.derivation.closure[id.primal()] == Node::Exists(World::Program, Id::TRUE)
            && self.question.always_has_path(self.program)
    }

    fn atom(&self, atom: &Atom, machine: &Machine) -> Option<bool> {
        match atom {
            Atom::At(name) => Some(self.program.is_at(machine.location, name)),
            Atom::Initial | Atom::Unknown | Atom::Step(..) => None,
            Atom::Terminated if !self.program.can_end_at(machine.location) => Some(false),
            Atom::Terminated => machine.can_move().map(|can_move| !can_move),
            Atom::Test(expr) => {
                let mut is_arbitrary = false;
                let value = expr.evaluate(&machine.values, &mut || {
                    is_arbitrary = true;
                    Int::ZERO
                });
                (!is_arbitrary).then_some(!value.is_zero())
            }
        }
    }

    /// A claim that makes the quantified formula `id` true, and the place in its layer.
    fn claim(&self, id: Id, spot: Spot, machine: &Machine) -> Option<(&'a Claim, usize)> {
        let (point, layers) = (machine.point(), &self.derivation.layers);
        let claims = self
            .derivation
            .claims
            .iter()
            .filter(|claim| claim.formula == id.primal() && claim.layer <= spot.layer);
        let with_place = |claim: &'a Claim| {
            (
                claim,
                layers[claim.layer + 1..=spot.layer]
                    .iter()
                    .rfold(spot.place, |place, layer| layer.parents[place]),
            )
        };
        claims.map(with_place).find(|&(claim, place)| {
            let bounds = &claim.bounds[place];
            claim.care[place].contains(&point)
                && if id.is_primal() {
                    bounds.must.proved().contains(&point)
                } else {
                    !bounds.may.possible().contains(&point)
                }
        })
    }

    /// Why the state formula `id` is true.
    fn reasons(&self, id: Id, spot: Spot, machine: &Machine<'a>) -> Option<Vec<Reason>> {
        let closure = &self.derivation.closure;
        Some(match &closure[id] {
            Node::True => Vec::new(),
            Node::And(operands) => self.all_reasons(operands, spot, machine)?,
            Node::Or(operands) => {
                match operands.iter().find(|&&operand| self.holds(operand, spot, machine)) {
                    Some(&operand) => self.reasons(operand, spot, machine)?,
                    // The disjunction can be proved where neither operand is, if a test divides by zero.
                    None => vec![Reason::Fact(closure.formula(id))],
                }
            }
            Node::Exists(..) if !self.is_trivial(id) => {
                let (claim, place) = self.claim(id, spot, machine)?;
                let product = &*claim.truth_prophecies.as_ref()?[0];
                let node = product.nodes.iter().position(|&node| node == (place, 0))?;
                vec![Reason::Run(follow(self, claim, product, node, machine.clone())?)]
            }
            Node::ForAll(..) => vec![Reason::EveryPath(closure.formula(id))],
            _ => vec![Reason::Fact(closure.formula(id))],
        })
    }

    pub fn all_reasons<'b>(
        &self,
        ids: impl IntoIterator<Item = &'b Id>,
        spot: Spot,
        machine: &Machine<'a>,
    ) -> Option<Vec<Reason>> {
        ids.into_iter()
            .map(|&id| self.reasons(id, spot, machine))
            .collect::<Option<Vec<_>>>()
            .map(|all| all.concat())
    }
}
