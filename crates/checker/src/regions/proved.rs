//! Where a state formula is proved: atoms and connectives by their meaning, the rest by earlier claims.

use absint_arith::Expr;
use absint_kripke::complement;
use absint_logic::{Atom, Id, Node};
use absint_program::{Block, Command, Edge, Location};
use fixedbitset::FixedBitSet;

use super::layers::{Checker, Place};
use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any};
use crate::semantics::Effect;

impl Checker<'_> {
    /// Where the state formula `id` has been proved true, at `place`.
    pub fn proved(&self, id: Id, place: usize) -> Condition {
        self.proved_at(id, self.places[place].location, Some(&self.places[place]))
    }

    /// Like [`Checker::proved`]. Without a place, nothing is known of quantified formulas.
    pub fn proved_at(&self, id: Id, location: Location, place: Option<&Place>) -> Condition {
        let each = |id: &Id| self.proved_at(*id, location, place);
        let claimed = || place.and_then(|place| place.claimed.get(&id).cloned()).unwrap_or(Truth(false));
        let signed = |truth: Condition| if id.is_primal() { truth } else { truth.not() };
        match &self.closure[id] {
            Node::True | Node::False => signed(Truth(true)),
            // A game settles the connectives inside it too.
            Node::And(operands) => any([claimed(), all(operands.iter().map(each))]),
            Node::Or(operands) => any([claimed(), any(operands.iter().map(each))]),
            Node::Atom(atom) | Node::NotAtom(atom) => match atom {
                Atom::At(name) => signed(Truth(self.program.is_at(location, name))),
                Atom::Initial => self.initial(location, id.is_primal()),
                Atom::Unknown | Atom::Step(..) => Truth(false),
                Atom::Terminated => {
                    signed(self.terminated(location, place.is_some_and(|place| place.halted)))
                }
                // A test that divides by zero is proved only if no value makes it otherwise.
                Atom::Test(test) => {
                    let proved = || {
                        let otherwise =
                            if id.is_primal() { Expr::Not(test.clone().into()) } else { test.clone() };
                        let block = Block { commands: vec![Command::Assume(otherwise)], ..Block::default() };
                        Effect::of(&block, Store::default(), &self.judge.fresh).can_reach(&Truth(true)).not()
                    };
                    self.atoms.borrow_mut().entry(id).or_insert_with(proved).clone()
                }
            },
            _ if id.primal() == self.has_path && self.question.always_has_path(self.program) => {
                signed(Truth(true))
            }
            _ => claimed(),
        }
    }

    /// Where no block can be taken.
    ///
    /// # Soundness
    /// The result may be said of the store after one of these very blocks, whose values mention the
    /// block's locals. So the quantifiers get locals of their own, which cannot capture those.
    pub fn terminated(&self, location: Location, halted: bool) -> Condition {
        if halted || !self.program.can_end_at(location) {
            return Truth(halted);
        }
        let is_enabled = |edge: &Edge| {
            self.effect(edge.id).on(&Store::default(), &self.judge.fresh).can_reach(&Truth(true))
        };
        any(self.program.edges_from(location).iter().map(is_enabled)).not()
    }

    /// Where `id` is true, if it is a place, or one connective of places and their negations.
    pub fn locations_where(&self, id: Id) -> Option<FixedBitSet> {
        let (program, closure, primal) = (self.program, &self.closure, [id.primal()]);
        let mut locations = complement(FixedBitSet::with_capacity(program.locations().len()));
        for conjunct in if let Node::And(operands) = &closure[id.primal()] { &operands[..] } else { &primal }
        {
            let Node::Atom(Atom::At(name)) = &closure[conjunct.primal()] else { return None };
            let place: FixedBitSet = program.place(name).into_iter().flatten().map(Location::index).collect();
            if conjunct.is_primal() {
                locations.intersect_with(&place)
            } else {
                locations.difference_with(&place)
            }
        }
        Some(if id.is_primal() { locations } else { complement(locations) })
    }
}
