//! Whether three values lose precision on a formula.

use absint_answer::Reason;
use absint_budget::{self as budget, Limits};
use absint_kripke::{Modality, Model, ModelBuilder, State, Truth};
use absint_logic::{Atom, Formula, Numbering, Quantifier, Unary};
use fastrand::Rng;
use itertools::Itertools;

use super::{Outlook, minimise, require_future};
use crate::check::evaluate;
use crate::formulas::{atoms_of, over_propositions, proposition_names};
use crate::limits::limited;
use crate::satisfy::blank_model;
use crate::tree::{Board, Trees};

/// How many small models are sampled, and the steps allowed for that.
const SAMPLES: usize = 2000;
const EFFORT_FOR_SAMPLES: u64 = 20_000_000;
/// An exact search that takes more steps than this waits until they have been tried.
const QUICK_SEARCH: u64 = 100_000;

/// A partial model without may edges on which `formula` and its minimisation differ in three
/// values, or `None` if there is none: then the formula is self-minimising.
pub fn lost_precision(
    formula: &Formula,
    names: &[String],
    outlook: Outlook,
    limits: &Limits,
) -> Result<Option<Model>, Reason> {
    let formula = if outlook == Outlook::Optimistic { formula.clone() } else { !formula.clone() };
    require_future(&formula, names)?;
    let exactly = || by_minimisation(&formula, names, limits);
    limited(limits, || match budget::attempt(QUICK_SEARCH, exactly) {
        Ok(Ok(found)) => Ok(found),
        _ => match budget::attempt(EFFORT_FOR_SAMPLES, || among_samples(&formula, names)) {
            Ok(Some(model)) => Ok(Some(model)),
            _ => exactly(),
        },
    })?
}

/// One of some seeded models of a few states that has no concretisation to satisfy `formula`, though
/// the formula is not false on it. They stand side by side in one model, so one game decides them all.
fn among_samples(formula: &Formula, names: &[String]) -> Option<Model> {
    let mut atoms = Numbering::default();
    let formula = over_propositions(formula, &mut atoms);
    let names = proposition_names(&atoms.values, names);
    let model_of = |seeds: std::ops::Range<usize>| {
        let mut builder = ModelBuilder::default();
        names.iter().for_each(|name| _ = builder.add_proposition(name));
        seeds.fold(0, |first, seed| add_sample(&mut builder, names.len(), first, seed));
        builder.finish()
    };
    let all = model_of(0..SAMPLES);
    let (values, board) = (evaluate(&all, &formula), Board::new(&all, Trees::Concretisations));
    let game = board.play(&formula);
    let seed =
        all.initial().iter().position(|&state| values.may[state as usize] && !game.is_won_at(state))?;
    Some(model_of(seed..seed + 1))
}

/// Adds a model whose initial state is `first`, and returns the number after its last. Later seeds give larger ones.
fn add_sample(builder: &mut ModelBuilder, propositions: usize, first: State, seed: usize) -> State {
    let (mut random, size) = (Rng::with_seed(seed as u64), 1 + (seed / 8 + 1).ilog(4));
    for index in 0..size {
        budget::spend(propositions);
        let state = builder.add_state(&format!("s{}", first + index));
        for proposition in 0..propositions {
            builder.label(state, proposition, [Truth::False, Truth::Unknown, Truth::True][random.usize(..3)]);
        }
        (0..random.u8(1..=2))
            .for_each(|_| builder.add_edge(state, first + random.u32(..size), Modality::Must));
    }
    builder.mark_initial(first);
    first + size
}

/// Looks for a model on which `formula` is not false in three values, and its minimisation is.
fn by_minimisation(formula: &Formula, names: &[String], limits: &Limits) -> Result<Option<Model>, Reason> {
    let minimal = minimise(formula, names, Outlook::Optimistic, limits)?;
    limited(limits, || {
        // Atom `i` may be true where proposition `2i` is, and may be false where `2i + 1` is.
        let mut atoms = atoms_of(formula);
        let count = atoms.values.len();
        let has_value = |index| Formula::Or([2 * index, 2 * index + 1].map(Formula::proposition).into());
        let differ = Formula::And(vec![
            Formula::And((0..count).map(has_value).collect()).under(Quantifier::All, Unary::Globally),
            possibly(formula, false, &mut atoms),
            !possibly(&minimal, false, &mut atoms),
        ]);
        let blank = blank_model();
        let board = Board::new(&blank, Trees::Concretisations);
        let mut game = board.play_freely(&differ, |_, _| true);
        if !game.is_won_at(0) {
            return None;
        }
        let halves = atoms_of(&Formula::And((0..2 * count).map(Formula::proposition).collect())).values;
        let doubled =
            game.sample(&halves, &(0..2 * count).map(|index| index.to_string()).collect_vec(), Truth::False)?;
        let mut builder = ModelBuilder::default();
        proposition_names(&atoms.values, names).iter().for_each(|name| _ = builder.add_proposition(name));
        for (state, index) in doubled.states().cartesian_product(0..count) {
            let value = match [2 * index, 2 * index + 1].map(|half| doubled.label(half).must[state as usize])
            {
                [may_be_true, may_be_false] if may_be_true != may_be_false => may_be_true.into(),
                _ => Truth::Unknown,
            };
            builder.label(state, index, value);
        }
        doubled.states().for_each(|state| _ = builder.add_state(doubled.state_name(state)));
        doubled
            .edges(Modality::Must)
            .pairs()
            .for_each(|(from, to)| builder.add_edge(from, to, Modality::Must));
        builder.mark_initial(0);
        Some(builder.finish())
    })
}

/// A formula over the doubled propositions, true where `formula` is not false in three values.
fn possibly(formula: &Formula, negated: bool, atoms: &mut Numbering<Atom>) -> Formula {
    match formula {
        Formula::Atom(atom) if negated => !Formula::proposition(2 * atoms.number(atom.clone()) + 1),
        Formula::Atom(atom) => Formula::proposition(2 * atoms.number(atom.clone())),
        _ => formula.map_signed_operands(|operand, negates| possibly(operand, negated != negates, atoms)),
    }
}
