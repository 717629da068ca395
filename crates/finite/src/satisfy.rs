//! Satisfiability: thorough checking on the model that knows nothing, of which every tree is a
//! concretisation.

use absint_answer::Reason;
use absint_arith::{Expr, Set};
use absint_budget::{self as budget, Limits};
use absint_kripke::{Modality, Model, ModelBuilder, Truth, set_where};
use absint_logic::{Atom, Closure, Formula, Id, Node, Obligations, TreeAutomaton};
use absint_program::where_possibly_true;
use itertools::Itertools;

use crate::formulas::{atoms_of, proposition_names};
use crate::limits::limited;
use crate::sketch::{Literal, small_model};
use crate::tree::{Board, TreeGame, Trees};

/// A game that takes more steps than this waits until the small models have been tried.
const QUICK_GAME: u64 = 50_000;

/// A model of `formula`, or `None` if it has none. `names` are those of its variables.
///
/// A comparison keeps its meaning within a state, and a state is `at` one place at most. The
/// model's propositions are the formula's atoms. It is [`Reason::Incomplete`] for a formula that
/// [`Formula::without_past`] refuses, and for one that seems satisfiable but is not linear.
pub fn satisfy(formula: &Formula, names: &[String], limits: &Limits) -> Result<Option<Model>, Reason> {
    limited(limits, || {
        let future = formula.without_past(names.len()).ok_or(Reason::Incomplete)?;
        let atoms = atoms_of(formula);
        let tests = atoms
            .values
            .iter()
            .filter_map(|atom| if let Atom::Test(test) = atom { Some(test) } else { None });
        let is_arithmetic = tests.clone().any(|test| !matches!(test, Expr::Var(_)));
        let is_linear = || tests.clone().all(|test| !stores(test, true).meets(&stores(test, false)));
        let texts = proposition_names(&atoms.values, names);
        // A comparison that nothing was asked of has the value that the others leave it.
        let unasked = if is_arithmetic { Truth::Unknown } else { Truth::False };
        let by_game = || {
            let blank = blank_model();
            let board = Board::new(&blank, Trees::Concretisations);
            let mut game = board.play_freely(&future, |closure, literals| {
                let literal = |&id: &Id| match &closure[id.primal()] {
                    Node::Atom(atom) => Some((atom, id.is_primal())),
                    _ => None,
                };
                is_consistent(&literals.iter().filter_map(literal).collect_vec(), is_arithmetic)
            });
            game.is_won_at(0).then(|| game.sample(&atoms.values, &texts, unasked)).flatten()
        };
        let small =
            || small_model(formula, &texts, unasked, &|literals| is_consistent(literals, is_arithmetic));
        match budget::attempt(QUICK_GAME, by_game).unwrap_or_else(|_| small().or_else(by_game)) {
            Some(_) if is_arithmetic && !is_linear() => Err(Reason::Incomplete),
            found => Ok(found),
        }
    })?
}

/// One state with a may loop.
pub(crate) fn blank_model() -> Model {
    let mut builder = ModelBuilder::default();
    let state = builder.add_state("s");
    builder.add_edge(state, state, Modality::May);
    builder.mark_initial(state);
    builder.finish()
}

impl Board<'_> {
    /// The game on the blank model, in which the prover can choose any literals that are `allowed`.
    pub(crate) fn play_freely(
        &self,
        formula: &Formula,
        allowed: impl Fn(&Closure, &Obligations) -> bool,
    ) -> TreeGame<'_> {
        let mut closure = Closure::default();
        let root = closure.add(formula);
        let root = closure.modal_form(root);
        let automaton = TreeAutomaton::new(&closure, root, |_| false);
        self.play_with(closure.clone(), automaton, &|literals| set_where(1, |_| allowed(&closure, literals)))
    }
}

impl TreeGame<'_> {
    /// The model that the prover builds on the blank one, with a proposition for each of `atoms`.
    pub(crate) fn sample(&mut self, atoms: &[Atom], names: &[String], unasked: Truth) -> Option<Model> {
        let unfolding = self.unfolding(&[0], usize::MAX)?;
        let index_of = |atom: &Atom| atoms.iter().position(|known| known == atom);
        Some(self.as_model(
            unfolding,
            names,
            index_of,
            |_, _, chosen| chosen.map_or(unasked, Truth::from),
            |_| "s",
        ))
    }
}

fn is_consistent(literals: &[Literal], is_arithmetic: bool) -> bool {
    let places = literals.iter().filter(|literal| matches!(literal, (Atom::At(_), true)));
    let narrow = |so_far: Set, &(atom, value): &Literal| match atom {
        Atom::Test(test) => so_far.intersect(&stores(test, value)),
        _ => so_far,
    };
    places.count() <= 1 && (!is_arithmetic || !literals.iter().fold(Set::all(), narrow).is_empty())
}

/// Where `test` may have this value.
fn stores(test: &Expr, value: bool) -> Set {
    where_possibly_true(&if value { test.clone() } else { Expr::Not(test.clone().into()) })
}
