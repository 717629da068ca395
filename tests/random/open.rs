//! Random open programs, against environments without memory.

use std::hash::BuildHasher;

use absint_arith::Int;
use absint_logic::Quantifier;
use absint_portfolio::Method;

use crate::Case;
use crate::explicit::State;
use crate::fixpoints::{Graph, compare};
use crate::generate::Generator;

fn ctl(generator: &mut Generator, size: usize) -> String {
    if size == 0 {
        return generator.atom();
    }
    let shape = generator
        .rng
        .choice(["EX @", "EF @", "EG @", "AX @", "AG @", "AF @", "E(# U @)", "(@ && #)", "(@ || #)"])
        .unwrap();
    shape
        .replace('@', &format!("({})", ctl(generator, size - 1)))
        .replace('#', &format!("({})", ctl(generator, (size - 1) / 2)))
}

fn open_up(case: &mut Case) {
    case.question.environment =
        ["1", "3"].into_iter().filter_map(|name| case.program.location(name)).collect();
}

/// Where some environment falsifies the formula, it must not be said to hold.
#[test]
fn no_environment_contradicts_a_proof() {
    let refuted = |case: &mut Case, initial: Vec<State>| {
        open_up(case);
        let mut holds = vec![true; initial.len()];
        for environment in 0..12 {
            let offered = |state: &State, all: Vec<State>| {
                let coin = |next: &State| {
                    rustc_hash::FxBuildHasher.hash_one((
                        environment,
                        state.0,
                        next.0,
                        (environment % 2 == 0).then_some(&next.1),
                    )) >> 20
                };
                let first = all.iter().map(coin).min();
                all.into_iter()
                    .filter(|next| {
                        !case.question.environment.contains(&state.0)
                            || Some(coin(next)) == first
                            || coin(next) % 4 == 0
                    })
                    .collect()
            };
            let truths = Graph::of(&case.program, initial.clone(), offered)?.truth(
                &case.question.formula,
                &[],
                Quantifier::All,
            );
            holds.iter_mut().zip(truths).for_each(|(all, truth)| *all &= truth);
        }
        Some(initial.into_iter().zip(holds).filter(|entry| !entry.1).collect())
    };
    compare(11_000..11_050, |generator| ctl(generator, 3), refuted);
}

/// For one existential operator the environment needs no memory, so its offers can be replayed.
#[test]
fn the_hostile_environment_refutes_the_formula() {
    let write = |generator: &mut Generator| {
        format!("E({} {} {})", generator.atom(), generator.rng.choice(["U", "W"]).unwrap(), generator.atom())
    };
    let replayed = std::cell::Cell::new(0);
    let replay = |case: &mut Case, initial: Vec<State>| {
        open_up(case);
        let answer = case.ask(&case.question, Method::Auto);
        let offers = answer.environment?;
        let offered = |state: &State, all: Vec<State>| {
            let results = |offer: &absint_answer::Offer| {
                let edge = case.program.edge(offer.block);
                let stores = crate::generate::CHOICES
                    .filter_map(|choice| edge.block.run(&state.1, &mut || Int::new(choice)));
                stores
                    .filter(|store| offer.leading_to.contains(&crate::point(store)))
                    .map(|store| (edge.to, store))
                    .collect::<Vec<State>>()
            };
            let chosen: Vec<State> = offers
                .iter()
                .filter(|offer| offer.location == state.0 && offer.when.contains(&crate::point(&state.1)))
                .flat_map(results)
                .collect();
            if chosen.is_empty() { all } else { chosen }
        };
        let truths = Graph::of(&case.program, initial.clone(), offered)?.truth(
            &case.question.formula,
            &[],
            Quantifier::All,
        );
        replayed.set(replayed.get() + offers.len());
        Some(
            initial
                .into_iter()
                .zip(truths)
                .filter(|(state, _)| answer.initial[0].fails.contains(&crate::point(&state.1)))
                .collect(),
        )
    };
    compare(12_000..12_080, write, replay);
    assert!(replayed.get() > 20);
}
