//! Does some permitted tree satisfy a formula? The one game behind thorough checking, module
//! checking and satisfiability.
//!
//! The prover builds a tree and a run of the formula's tree automaton on it, and the refuter picks
//! a branch. The questions differ only in what the prover may do with the successors of a state.

mod unfolding;

use std::cell::OnceCell;

use absint_kripke::{Modality, Model, Relation, State, complement, set_where};
use absint_logic::{
    Choice, Closure, Formula, Id, Node, Numbering, Obligations, Player, Priority, TreeAutomaton,
};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

pub(crate) use self::unfolding::Unfolding;
use crate::arena::{Arena, Moves, Position};
use crate::kleene::atom_bound;
use crate::limits::{MAX_AUTOMATON_STATES, MAX_NODES, require_at_most};
use crate::parity::Solution;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trees {
    /// Every must edge is kept, and any may edge. A successor can be copied, so each existential
    /// obligation goes to a copy of its own.
    Concretisations,
    /// A state of the environment keeps some successors, and any other all. Each gets one state of
    /// the automaton, so the existential obligations are divided between them.
    Prunings,
}

/// A state of the automaton, and the index of one of its choices.
type Chosen = (usize, usize);

/// A position of the game. The numbers in `Some`, `All`, `First` and `Down` are other positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// Nothing is left to show.
    Free,
    /// The prover makes a choice of this state of the automaton.
    Enter(usize, Priority),
    /// The refuter picks an obligation. The flag is for a state of the environment.
    Chose(Chosen, bool),
    Some(usize),
    All(usize),
    /// The rest stand at edges, and deal out obligations to one successor after another.
    First(usize),
    Deal(Hand),
    /// The successor gets these obligations, and the hand is what is left.
    Give(u32, Hand),
    Drop(Hand),
    Down(usize),
    Onward(Hand),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Hand {
    chosen: Chosen,
    /// A bit for each existential obligation that no successor has yet.
    left: u32,
    has_kept_one: bool,
}

pub(crate) const FREE: usize = 0;
pub(crate) const START: usize = 1;
/// Dealing out more existential obligations than this takes too many positions.
const MOST_DEALT: usize = 12;

/// The model that a game is played on, with its edges as places too.
pub(crate) struct Board<'a> {
    model: &'a Model,
    trees: Trees,
    /// From a state to its first edge, from an edge to the next one, and from an edge to its end.
    walks: OnceCell<[Relation; 3]>,
}

/// A solved game.
pub(crate) struct TreeGame<'a> {
    board: &'a Board<'a>,
    pub closure: Closure,
    pub automaton: TreeAutomaton,
    pub keys: Vec<Key>,
    pub solution: Solution<'a>,
}

impl<'a> Board<'a> {
    pub fn new(model: &'a Model, trees: Trees) -> Board<'a> {
        Board { model, trees, walks: OnceCell::new() }
    }

    /// The game of a formula about the future of the model.
    pub fn play(&self, formula: &Formula) -> TreeGame<'_> {
        let is_known = |atom| {
            atom_bound(self.model, atom, Modality::Must) == atom_bound(self.model, atom, Modality::May)
        };
        let mut closure = Closure::default();
        let root = closure.add(formula);
        let root = closure.modal_form(root);
        // A condition that every state settles leaves nothing to choose, so it is one literal.
        let mut is_settled = Vec::new();
        for id in closure.ids() {
            is_settled.push(match &closure[id] {
                Node::Atom(atom) | Node::NotAtom(atom) => is_known(atom),
                Node::And(parts) | Node::Or(parts) => parts.iter().all(|part| is_settled[part.0 as usize]),
                _ => false,
            });
        }
        let automaton = TreeAutomaton::new(&closure, root, |id| is_settled[id.0 as usize]);
        self.play_with(closure.clone(), automaton, &|literals| {
            self.possible(&closure, literals.iter().copied())
        })
    }

    /// The game of an automaton, in which `guard` gives the states at which some literals can all be true.
    pub fn play_with(
        &self,
        closure: Closure,
        automaton: TreeAutomaton,
        guard: &dyn Fn(&Obligations) -> FixedBitSet,
    ) -> TreeGame<'_> {
        let must = self.model.edges(Modality::Must);
        let always_has_edge = self.model.states().all(|state| !must.of(state).is_empty());
        let mut builder =
            Builder { board: self, automaton, guard, keys: Numbering::default(), always_has_edge };
        builder.keys.number(Key::Free);
        builder.keys.number(Key::Enter(TreeAutomaton::START, Priority::NEUTRAL));
        let mut positions = Vec::new();
        while let Some(&key) = builder.keys.values.get(positions.len()) {
            positions.push(builder.position(key));
            require_at_most(builder.automaton.state_count(), MAX_AUTOMATON_STATES);
            require_at_most(builder.keys.values.len() * self.model.state_count().max(64), MAX_NODES);
            if positions.len().is_multiple_of(20_000) {
                tracing::info!("the automaton has {} states so far", builder.automaton.state_count());
            }
        }
        tracing::info!(
            "solving a game of {} positions at {} states",
            positions.len(),
            self.model.state_count()
        );
        let solution = Arena::new(positions).solve(true);
        TreeGame { board: self, closure, automaton: builder.automaton, keys: builder.keys.values, solution }
    }

    /// The states at which all of some conditions may be true.
    fn possible(&self, closure: &Closure, conditions: impl Iterator<Item = Id>) -> FixedBitSet {
        let mut states = complement(FixedBitSet::with_capacity(self.model.state_count()));
        for id in conditions {
            states &= match &closure[id] {
                Node::Atom(atom) => atom_bound(self.model, atom, Modality::May),
                Node::NotAtom(atom) => complement(atom_bound(self.model, atom, Modality::Must)),
                Node::And(parts) => self.possible(closure, parts.clone().into_iter()),
                _ => complement(self.possible(closure, closure.parts(!id).into_iter())),
            };
        }
        states
    }

    fn walks(&self) -> &[Relation; 3] {
        self.walks.get_or_init(|| {
            let edges = self.model.edges(Modality::May);
            let (size, numbered) = (edges.pair_count(), edges.pairs().zip(0..));
            let has_next = |&((from, _), edge): &((State, State), u32)| edge + 1 < edges.first_pair(from + 1);
            [
                Relation::new(size, self.model.states().map(|state| (state, edges.first_pair(state)))),
                Relation::new(size, numbered.clone().filter(has_next).map(|(_, edge)| (edge, edge + 1))),
                Relation::new(size, numbered.map(|((_, to), edge)| (edge, to))),
            ]
        })
    }
}

impl TreeGame<'_> {
    /// Whether some permitted tree from `state` satisfies the formula.
    pub fn is_won_at(&self, state: State) -> bool {
        self.solution.winner(START, state) == Player::Prover
    }
}

struct Builder<'a, 'b> {
    board: &'a Board<'a>,
    automaton: TreeAutomaton,
    guard: &'b dyn Fn(&Obligations) -> FixedBitSet,
    keys: Numbering<Key>,
    /// Whether every state has a must edge.
    always_has_edge: bool,
}

impl<'a> Builder<'a, '_> {
    fn position(&mut self, key: Key) -> Position<'a> {
        let (board, model) = (self.board, self.board.model);
        let may = model.edges(Modality::May);
        let at_states = |owner, moves| Position::new(owner, model.state_count(), moves);
        let at_edges = |owner, moves| Position::new(owner, may.pair_count(), moves);
        match key {
            Key::Free => at_states(Player::Refuter, Moves::Stay(Vec::new())),
            Key::Enter(state, priority) => {
                let sides: &[bool] = if board.trees == Trees::Prunings { &[false, true] } else { &[false] };
                let choices = (0..self.automaton.choices(state).len()).cartesian_product(sides);
                let choices = choices.map(|(index, &side)| Key::Chose((state, index), side));
                let open = choices.filter(|&choice| !self.permitted(choice).is_clear()).collect_vec();
                Position { priority: Some(priority), ..at_states(Player::Prover, self.stay(open)) }
            }
            Key::Chose(chosen, is_environment) => {
                let obligations = self.obligations(chosen, is_environment);
                let settled = Some((complement(self.permitted(key)), Player::Refuter));
                Position { settled, ..at_states(Player::Refuter, self.stay(obligations)) }
            }
            Key::Some(child) => at_states(Player::Prover, Moves::Step(may, child)),
            Key::All(child) => at_states(Player::Refuter, Moves::Step(model.edges(Modality::Must), child)),
            Key::First(deal) => at_states(Player::Prover, Moves::Step(&board.walks()[0], deal)),
            Key::Down(child) => at_edges(Player::Prover, Moves::Step(&board.walks()[2], child)),
            Key::Deal(hand) => {
                let parts = (0..=hand.left).filter(|given| given & !hand.left == 0);
                let give =
                    |given| Key::Give(given, Hand { left: hand.left & !given, has_kept_one: true, ..hand });
                at_edges(Player::Prover, self.stay(parts.map(give).chain([Key::Drop(hand)])))
            }
            Key::Give(given, hand) => {
                let child = self.child(hand.chosen, |index| given >> index & 1 == 1);
                at_edges(Player::Refuter, self.stay([Key::Down(child), Key::Onward(hand)]))
            }
            Key::Drop(hand) => {
                let mut of_system = FixedBitSet::with_capacity(may.pair_count());
                of_system.extend(may.pairs().positions(|(from, _)| !model.environment()[from as usize]));
                let settled = Some((of_system, Player::Refuter));
                Position { settled, ..at_edges(Player::Prover, self.stay([Key::Onward(hand)])) }
            }
            Key::Onward(hand) => {
                let next = &board.walks()[1];
                let last_edges = || (set_where(next.size(), |edge| next.of(edge).is_empty()), Player::Prover);
                let settled = (hand.left == 0 && hand.has_kept_one).then(last_edges);
                Position {
                    settled,
                    ..at_edges(Player::Prover, Moves::Step(next, self.keys.number(Key::Deal(hand))))
                }
            }
        }
    }

    /// The states at which the prover can make the choice of a [`Key::Chose`].
    fn permitted(&mut self, key: Key) -> FixedBitSet {
        let Key::Chose(chosen, is_environment) = key else { return FixedBitSet::new() };
        let mut states = (self.guard)(&self.choice(chosen).literals);
        absint_budget::spend(1 + states.len() / 256);
        match (self.board.trees, is_environment) {
            (Trees::Concretisations, _) => {}
            (Trees::Prunings, true) => states.intersect_with(self.board.model.environment()),
            (Trees::Prunings, false) => states.difference_with(self.board.model.environment()),
        }
        states
    }

    /// What the refuter can ask for after a choice.
    fn obligations(&mut self, chosen: Chosen, is_environment: bool) -> Vec<Key> {
        let count = self.choice(chosen).some.len();
        if self.board.trees == Trees::Prunings && count > 1 {
            require_at_most(count, MOST_DEALT);
            let hand = Hand { chosen, left: (1 << count) - 1, has_kept_one: false };
            return vec![Key::First(self.keys.number(Key::Deal(hand)))];
        }
        // In a pruning the one carrier is asked to be a bystander as well. That is no harm: a tree
        // that meets more obligations meets fewer.
        let bystander = self.child(chosen, |_| false);
        let mut keys =
            (0..count).map(|group| Key::Some(self.child(chosen, |index| index == group))).collect_vec();
        if count == 0 && (is_environment || !self.always_has_edge) {
            keys.push(Key::Some(bystander));
        }
        keys.extend((!is_environment).then_some(Key::All(bystander)));
        keys.retain(|key| !matches!(key, Key::Some(FREE) | Key::All(FREE)));
        keys
    }

    fn choice(&mut self, (state, index): Chosen) -> Choice {
        self.automaton.choices(state)[index].clone()
    }

    /// The position of a child that gets the existential obligations whose indices are `given`.
    fn child(&mut self, chosen: Chosen, given: impl Fn(usize) -> bool) -> usize {
        let choice = self.choice(chosen);
        let given = (0..choice.some.len()).filter(|&index| given(index)).map(|index| choice.some[index]);
        let (state, priority) = self.automaton.successor(chosen.0, &choice, &given.collect_vec());
        if self.automaton.obligations(state).is_empty() {
            FREE
        } else {
            self.keys.number(Key::Enter(state, priority))
        }
    }

    fn stay(&mut self, keys: impl IntoIterator<Item = Key>) -> Moves<'a> {
        Moves::Stay(keys.into_iter().map(|key| self.keys.number(key)).unique().collect())
    }
}
