//! A quantifier or a fixpoint as a game, whatever the states on which it is played.
//!
//! For `E path` the prover alone follows the automaton of `path`, and has to be fair. For a fixpoint
//! the positions are its subformulas, and the outermost fixpoint that recurs decides.

use std::collections::BTreeSet;
use std::rc::Rc;

use absint_logic::{Clause, Direction, Id, Node, Numbering, Obligations, Player, Tableau};
use absint_temporal::Frame;
use rustc_hash::FxHashMap;

/// Something that is true or false of a state, whichever game asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Aim {
    State(Id),
    /// Some fair path meets the obligations with this number.
    Path(usize),
    /// The formula, in a successor that the prover (`true`) or the refuter chose: that player loses
    /// if no path goes on from there.
    Chosen(bool, Id),
    /// The formula of the question.
    Asked,
}

/// How an aim is pursued at one place.
pub(crate) struct Rules {
    pub owner: Player,
    pub priority: Option<u32>,
    pub choices: Vec<Choice>,
}

pub(crate) struct Choice {
    /// State formulas that have to hold here.
    pub guard: Vec<Id>,
    pub postponed: Obligations,
    /// The step to take, if any, and the aim after it. Without these the owner has won.
    pub onward: Option<(Option<Direction>, Aim)>,
}

pub(crate) struct Rulebook<'a> {
    frame: &'a Frame<'a>,
    obligations: Numbering<Obligations>,
    recursions: FxHashMap<Id, BTreeSet<Id>>,
    rules: FxHashMap<(Id, usize, Aim), Rc<Rules>>,
}

impl<'a> Rulebook<'a> {
    pub fn new(frame: &'a Frame<'a>) -> Rulebook<'a> {
        let (recursions, rules) = Default::default();
        Rulebook { frame, obligations: Numbering::default(), recursions, rules }
    }

    /// The aim with which the game of `formula` begins.
    pub fn opening(&mut self, formula: Id) -> Aim {
        match self.frame.closure[formula] {
            Node::Exists(_, path) => {
                Aim::Path(self.obligations.number([path].into_iter().filter(|&id| id != Id::TRUE).collect()))
            }
            _ => Aim::State(formula),
        }
    }

    /// The rules in the game of `formula`.
    pub fn rules(&mut self, formula: Id, place: usize, aim: Aim) -> Rc<Rules> {
        if let Some(rules) = self.rules.get(&(formula, place, aim)) {
            return rules.clone();
        }
        let only =
            |owner, guard, onward| Rules { owner, priority: None, choices: vec![choice(guard, onward)] };
        let closure = self.frame.closure;
        let rules = Rc::new(match aim {
            Aim::Path(index) => self.along_a_path(place, index),
            Aim::Chosen(by_prover, id) => {
                let owner = if by_prover { Player::Prover } else { Player::Refuter };
                only(owner, vec![self.frame.has_path], Some((None, Aim::State(id))))
            }
            Aim::State(id)
                if self
                    .recursions
                    .entry(formula)
                    .or_insert_with(|| closure.recursion(formula))
                    .contains(&id) =>
            {
                self.in_a_fixpoint(id)
            }
            Aim::State(id) => only(Player::Prover, vec![id], None),
            Aim::Asked => only(Player::Prover, vec![self.frame.root], None),
        });
        self.rules.insert((formula, place, aim), rules.clone());
        rules
    }

    fn along_a_path(&mut self, place: usize, index: usize) -> Rules {
        let (frame, obligations) = (self.frame, self.obligations.values[index].clone());
        let of_clause = |Clause { now, next, postponed }| {
            // With nothing more to satisfy, any fair path will do.
            if next.is_empty() && (!obligations.is_empty() || frame.has_path == Id::TRUE) {
                return choice(now.into_iter().chain([frame.has_path]).collect(), None);
            }
            let onward = (Some(Direction::Forward), Aim::Path(self.obligations.number(next)));
            Choice { guard: now.into_iter().collect(), postponed, onward: Some(onward) }
        };
        let clauses = Tableau::new(frame.closure, &frame.layer.places[place].memory).edges(&obligations);
        Rules { owner: Player::Prover, priority: None, choices: clauses.into_iter().map(of_clause).collect() }
    }

    fn in_a_fixpoint(&self, id: Id) -> Rules {
        let closure = self.frame.closure;
        let owner = Player::choosing_at(&closure[id]);
        let (step, operands) = match closure[id] {
            Node::Exists(_, next) | Node::ForAll(_, next) => (Some(Direction::Forward), closure.parts(next)),
            Node::SomeBefore(operand) | Node::AllBefore(operand) => {
                (Some(Direction::Backward), vec![operand])
            }
            _ => (None, closure.parts(id)),
        };
        let aim = |operand| match step == Some(Direction::Forward) && self.frame.has_path != Id::TRUE {
            true => Aim::Chosen(owner == Player::Prover, operand),
            false => Aim::State(operand),
        };
        let is_fixpoint = closure[id].is_fixpoint();
        Rules {
            owner,
            priority: is_fixpoint.then(|| closure.priority(id).0),
            choices: operands.into_iter().map(|own| choice(Vec::new(), Some((step, aim(own))))).collect(),
        }
    }
}

impl Rules {
    /// The value of the aim when the owner wins.
    pub fn wanted(&self) -> bool {
        self.owner == Player::Prover
    }
}

fn choice(guard: Vec<Id>, onward: Option<(Option<Direction>, Aim)>) -> Choice {
    Choice { guard, postponed: Obligations::new(), onward }
}
