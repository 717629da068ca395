//! Generalised model checking (Bruns and Godefroid, 2000): do all, or none, of the concretisations
//! of a partial model satisfy a formula?

use absint_answer::{ModelAnswer, Question, Reason, Verdict};
use absint_budget as budget;
use absint_kripke::{Modality, Model, State, Truth, Valuation};
use absint_logic::Atom;
use itertools::Itertools;

use crate::check::{Options, Task, Unsupported};
use crate::kleene::proposition_of;
use crate::limits::limited;
use crate::tree::{Board, TreeGame, Trees};

/// The steps allowed for a game that cannot change the verdict, and is played for its concretisation.
const WITNESS_EFFORT: u64 = 100_000;

/// The verdict is `holds` exactly if every concretisation satisfies the formula, and `fails` exactly
/// if none does. Three-valued checking goes first, and a game is played only for what it leaves open.
pub fn check_thoroughly(
    model: &Model,
    question: &Question,
    options: &Options,
) -> Result<ModelAnswer, Unsupported> {
    let mut answer = ModelAnswer::from(Verdict::Unknown(Reason::Indefinite));
    let outcome = limited(&options.limits, || {
        let task = Task::new(model, question);
        task.check(options, &mut answer);
        answer.plain = Some(answer.verdict);
        // Every concretisation of a complete model is bisimilar to it.
        if model.is_complete() { Ok(()) } else { settle(&task, options, &mut answer) }
    });
    match outcome {
        Ok(supported) => supported?,
        Err(reason) if matches!(answer.verdict, Verdict::Unknown(_)) => {
            answer.verdict = Verdict::Unknown(reason)
        }
        Err(_) => {}
    }
    Ok(answer)
}

fn settle(task: &Task, options: &Options, answer: &mut ModelAnswer) -> Result<(), Unsupported> {
    let (model, future) = (task.model, task.about_the_future()?);
    let must = model.edges(Modality::Must);
    let formula = task.formula.with_fairness(task.fairness);
    // With may edges, the best and the worst concretisation are those with all and with none.
    let has_extremes = formula.is_monotone()
        && (formula.is_universal() || formula.is_existential())
        && model.states().all(|state| !must.of(state).is_empty());
    let is_minimal = |value: bool| match (model.has_may_edges(), value) {
        (true, _) => has_extremes,
        (false, true) => formula.is_plainly_optimistic(),
        (false, false) => formula.is_plainly_pessimistic(),
    };
    answer.is_self_minimising = is_minimal(true) && is_minimal(false);
    let board = Board::new(model, Trees::Concretisations);
    let roots = answer.initial.iter().map(|entry| entry.0).collect_vec();
    for value in [true, false] {
        let is_open = answer.initial.iter().any(|entry| entry.1 == Truth::Unknown)
            || answer.everywhere.as_ref().is_some_and(|values| !values.is_definite());
        if !is_open || (answer.is_self_minimising && !options.full_witness) {
            continue;
        }
        let play = || board.play(&future[usize::from(value)]);
        let is_needed = options.full_witness || !is_minimal(value);
        let Some(mut game) =
            (if is_needed { Some(play()) } else { budget::attempt(WITNESS_EFFORT, play).ok() })
        else {
            continue;
        };
        for (state, known) in &mut answer.initial {
            if !game.is_won_at(*state) {
                *known = (!value).into();
            }
        }
        // The game takes each state for the first of its history.
        if let Some(Valuation { must, may }) = answer.everywhere.as_mut().filter(|_| !task.has_past()) {
            for state in model.states().filter(|&state| !game.is_won_at(state)) {
                must.set(state as usize, !value);
                may.set(state as usize, !value);
            }
        }
        answer.verdict = task.verdict(&answer.initial);
        if matches!(answer.verdict, Verdict::Unknown(_)) {
            let witness = concretisation(model, &mut game, &roots, options.most_in_witness());
            *if value { &mut answer.satisfying } else { &mut answer.violating } = witness;
        } else {
            (answer.satisfying, answer.violating, answer.culprit) = (None, None, None);
        }
    }
    Ok(())
}

fn concretisation(model: &Model, game: &mut TreeGame, roots: &[State], most: usize) -> Option<Model> {
    let value = |state, index, chosen: Option<bool>| {
        chosen.map_or(model.label(index).must[state as usize].into(), Truth::from)
    };
    let index_of = |atom: &Atom| proposition_of(model, atom);
    let unfolding = game.unfolding(roots, most)?;
    Some(game.as_model(unfolding, model.propositions(), index_of, value, |state| model.state_name(state)))
}
