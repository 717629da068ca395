//! The rules of the logic's games, as choices between aims that have numbers.

use std::collections::BTreeSet;
use std::rc::Rc;

use absint_logic::{
    Clause, Direction, Id, Node, Numbering, Obligations, Player, Priority, Rule, Tableau, first_obligations,
};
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
    pub priority: Option<Priority>,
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
            Node::Exists(_, path) => Aim::Path(self.obligations.number(first_obligations(path))),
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
        let of_clause = |clause: Clause| {
            let is_last =
                clause.discharges(&obligations) || (clause.next.is_empty() && frame.has_path == Id::TRUE);
            let Clause { now, next, postponed } = clause;
            if is_last {
                return choice(now.into_iter().chain([frame.has_path]).collect(), None);
            }
            let onward = (Some(Direction::Forward), Aim::Path(self.obligations.number(next)));
            Choice { guard: now.into_iter().collect(), postponed, onward: Some(onward) }
        };
        let clauses = Tableau::new(frame.closure, &frame.layer.places[place].history).edges(&obligations);
        Rules { owner: Player::Prover, priority: None, choices: clauses.into_iter().map(of_clause).collect() }
    }

    fn in_a_fixpoint(&self, id: Id) -> Rules {
        let Rule { owner, priority, step, operands } = self.frame.closure.rule(id);
        let aim = |operand| match step == Some(Direction::Forward) && self.frame.has_path != Id::TRUE {
            true => Aim::Chosen(owner == Player::Prover, operand),
            false => Aim::State(operand),
        };
        Rules {
            owner,
            priority,
            choices: operands.into_iter().map(|id| choice(Vec::new(), Some((step, aim(id))))).collect(),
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
