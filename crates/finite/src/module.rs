//! Module checking (Kupferman and Vardi, 1996): does a formula hold whichever successors the
//! environment offers? It does unless some pruning satisfies the negation.
//!
//! For `EF p` and `AG EF p` the automaton of the negation has one or two states, at most one
//! existential obligation and no alternation, so the game is solved in linear time.

use std::collections::BTreeMap;

use absint_answer::{Environment, Initial, Menu, ModeSwitch, ModelAnswer, Question, Reason, Verdict};
use absint_kripke::{Modality, Model, Relation, State, Truth, Valuation, complement};
use itertools::Itertools;

use crate::check::{Options, Task, Unsupported};
use crate::limits::limited;
use crate::tree::{Board, START, Trees, Unfolding};

/// The environment chooses at the model's [`Model::environment`] states.
pub fn check_module(
    model: &Model,
    question: &Question,
    options: &Options,
) -> Result<ModelAnswer, Unsupported> {
    let mut answer = ModelAnswer::from(Verdict::Unknown(Reason::Indefinite));
    let mut is_settled = false;
    let outcome = limited(&options.limits, || {
        let task = Task::new(model, question);
        // No pruning can falsify a universal formula that the whole tree satisfies.
        let is_closed = model.environment().is_clear() || task.formula.is_universal();
        if !is_closed && !model.is_complete() {
            return Err(Unsupported::PartialModule);
        }
        let negation = if is_closed { None } else { task.about_the_future()?.into_iter().next() };
        task.check(options, &mut answer);
        answer.plain = Some(answer.verdict);
        answer.environment = (answer.verdict == Verdict::Fails).then(Environment::default);
        is_settled = is_closed;
        let Some(negation) = negation else { return Ok(()) };
        // What is false when everything is offered stays false. The rest is in doubt until the game ends.
        answer.initial.iter_mut().for_each(|entry| entry.1 = entry.1.min(Truth::Unknown));
        answer.everywhere = None;
        is_settled = answer.verdict == Verdict::Fails;
        answer.trace.take_if(|_| !is_settled);
        if answer.initial.iter().all(|entry| entry.1 == Truth::False) && !options.everywhere {
            return Ok(());
        }
        let board = Board::new(model, Trees::Prunings);
        let mut game = board.play(&negation);
        answer.initial.iter_mut().for_each(|entry| entry.1 = (!game.is_won_at(entry.0)).into());
        answer.everywhere = (options.everywhere && !task.has_past())
            .then(|| Valuation::exactly(complement(game.solution.region(START))));
        (answer.verdict, is_settled) = (task.verdict(&answer.initial), true);
        if answer.verdict == Verdict::Fails && answer.environment.is_none() {
            let failing = answer.initial.iter().filter(|entry| entry.1 == Truth::False).map(|entry| entry.0);
            let roots =
                failing.take(if question.initial == Initial::All { 1 } else { usize::MAX }).collect_vec();
            let unfolding = game.unfolding(&roots, options.most_in_witness());
            answer.environment = unfolding.map(|unfolding| strategy(model, question, unfolding));
        }
        Ok(())
    });
    match outcome {
        Ok(supported) => supported?,
        Err(reason) if !is_settled => answer.verdict = Verdict::Unknown(reason),
        Err(_) => {}
    }
    Ok(answer)
}

/// The environment that prunes the model to `unfolding`, or a simpler one that refutes the formula too.
fn strategy(model: &Model, question: &Question, unfolding: Unfolding) -> Environment {
    let unfolding = unfolding.merged(|node| (node.state, node.literals.is_some()));
    // Where nothing is left to show any offer will do, so no mode is spent on that.
    let modes = unfolding.copy_numbers(|node| node.literals.is_some());
    let (mut offers, mut switches) = (Vec::new(), Vec::new());
    for (node, &mode) in unfolding.nodes.iter().zip(&modes).filter(|entry| entry.0.literals.is_some()) {
        let children = node.children.iter().map(|&child| (&unfolding.nodes[child], modes[child]));
        let successors = children.clone().map(|(child, _)| child.state).sorted().collect();
        offers.push(Menu { mode, state: node.state, successors });
        let changing = children.filter(|&(child, new_mode)| child.literals.is_some() && new_mode != mode);
        switches.extend(changing.map(|(child, new_mode)| ModeSwitch {
            mode,
            from: node.state,
            to: child.state,
            new_mode,
        }));
    }
    let environment = |mut menus: Vec<Menu>, mut switches: Vec<ModeSwitch>| {
        menus.retain(|menu| menu.successors != model.edges(Modality::May).of(menu.state));
        menus.sort();
        switches.sort();
        Environment { menus, switches }
    };
    let forgetful = |offers: &mut dyn Iterator<Item = &Menu>| {
        environment(
            offers.unique_by(|menu| menu.state).map(|menu| Menu { mode: 0, ..menu.clone() }).collect(),
            Vec::new(),
        )
    };
    let needs_no_memory = offers
        .iter()
        .map(|menu| (menu.state, &menu.successors))
        .unique()
        .map(|offered| offered.0)
        .all_unique();
    [forgetful(&mut offers.iter().rev()), forgetful(&mut offers.iter())]
        .into_iter()
        .find(|simpler| needs_no_memory || refutes(model, question, simpler))
        .unwrap_or_else(|| environment(offers, switches))
}

/// Whether the formula fails under an environment without memory.
fn refutes(model: &Model, question: &Question, environment: &Environment) -> bool {
    let menus: BTreeMap<State, &[State]> =
        environment.menus.iter().map(|menu| (menu.state, &*menu.successors)).collect();
    let offered =
        |&(from, to): &(State, State)| menus.get(&from).is_none_or(|menu| menu.binary_search(&to).is_ok());
    let edges = Relation::new(model.state_count(), model.edges(Modality::May).pairs().filter(offered));
    Task::new(&model.with_edges(edges), question).plain_verdict() == Verdict::Fails
}
