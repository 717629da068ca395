//! How the bounds of a temporal formula follow from solutions to questions about its subformulas.

use std::sync::Arc;

use absint_arith::{Constraint, Cube, Set, Var};
use absint_logic::{Clause, Closure, History, Id, Obligations};
use absint_program::{BlockId, Location};

use crate::{Bounds, Play, Refinement, Region, Solution};

#[derive(Debug)]
pub struct Derivation {
    /// The formula, then the request and the grant of each fairness pair, then the assumptions, are
    /// added to it in that order. Formulas that the engine needed follow.
    pub closure: Closure,
    pub root: Id,
    /// If present, only the initial stores in it were followed.
    pub focus: Option<Cube>,
    /// The program's own places, and then one refinement for each past operator, innermost first.
    pub layers: Vec<Layer>,
    /// One for each `E` that was evaluated, operands first.
    pub claims: Vec<Claim>,
    /// The rounds, if the formula was bounded by abstraction refinement, which makes no claims.
    pub refinement: Option<Vec<Refinement>>,
}

/// Where a run can be, with what it remembers of the past.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub location: Location,
    /// A terminated state moves to the halted place of its location, and repeats there.
    pub halted: bool,
    pub history: History,
}

#[derive(Clone, Debug)]
pub struct Layer {
    /// In the first layer, location `i` has places `2i` and, halted, `2i + 1`.
    pub places: Vec<Place>,
    /// The place of the layer before that each one refines; in the first layer, itself.
    pub parents: Vec<usize>,
    /// For each place, how the newest entries of the history change on leaving it.
    pub switches: Vec<Vec<Switch>>,
    /// The place of the initial states, for each location that has any.
    pub entries: Vec<usize>,
    /// Holds every initial state, and no move leaves it. If no formula needs a move, none is followed.
    pub invariant: Region,
}

/// From the stores in `when`, a move leads to the place with these entries in its history.
#[derive(Clone, Debug)]
pub struct Switch {
    pub when: Set,
    pub history: History,
}

/// Bounds for one formula: `E path`, a least fixpoint over states, or a backward `<>`.
#[derive(Debug)]
pub struct Claim {
    pub formula: Id,
    pub layer: usize,
    /// The states of that layer for which the bounds are stated.
    pub care: Region,
    pub bounds: Vec<Bounds>,
    /// The products that gave the lower and the upper bound. They are one if the operands were exact.
    pub truth_prophecies: Option<[Arc<Product>; 2]>,
    pub counter_prophecies: Option<CounterProphecies>,
    pub game: Option<Play>,
}

/// A layer, run together with the automaton of a path formula.
#[derive(Debug)]
pub struct Product {
    /// The states of the automaton. The first is the path formula itself.
    pub states: Vec<Obligations>,
    /// The place and the automaton state of each node.
    pub nodes: Vec<(usize, usize)>,
    /// The edges of the automaton that leave each node.
    pub edges: Vec<Arc<[Clause]>>,
    pub moves: Vec<ProductMove>,
    pub solution: Solution,
}

/// A way from one node of a [`Product`] to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProductMove {
    pub from: usize,
    pub to: usize,
    /// Which of the edges of `from` the automaton takes.
    pub clause: usize,
    /// Missing if the program has ended.
    pub block: Option<BlockId>,
}

/// The use of counter prophecies on one formula.
#[derive(Debug)]
pub struct CounterProphecies {
    pub variables: Vec<Prophecy>,
    /// The determinised program.
    pub moves: Vec<GuidedMove>,
    /// CTL formulas about the determinised program: one that implies the formula for some values
    /// of the prophecies, and one that it implies.
    pub approximations: [Id; 2],
    /// The lower bound of the first and the upper bound of the second, before elimination.
    pub preconditions: Vec<Bounds>,
}

/// A move between two places that is taken only where the prophecies agree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GuidedMove {
    pub from: usize,
    pub to: usize,
    /// Missing if the program has ended.
    pub block: Option<BlockId>,
    pub guards: Vec<Constraint>,
    pub counts_down: Option<Var>,
}

/// A variable that makes a choice at one place.
#[derive(Clone, Copy, Debug)]
pub struct Prophecy {
    pub var: Var,
    pub place: usize,
    pub predicts: Prediction,
}

#[derive(Clone, Copy, Debug)]
pub enum Prediction {
    /// How often the run stays in its component there before it leaves; negative is for ever.
    Stays,
    /// By which edge, counted from zero, the run leaves its component there.
    Exit,
}
