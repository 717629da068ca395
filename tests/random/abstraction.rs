//! Abstraction refinement, and the partial models of programs, against explicit-state search.

use std::ops::Range;

use absint_arith::Var;
use absint_budget as budget;
use absint_frontend::{Source, parse_condition};
use absint_kripke::Modality;
use absint_portfolio::{Method, Options, verify};
use absint_refine::{Abstraction, Observed, Separation, abstraction};
use absint_system::Goal;
use itertools::Itertools;

use crate::explicit::{State, successors};
use crate::generate::Generator;
use crate::{Case, Family, STEPS, fixpoints, point, seeds};

/// No answer is wrong, and at least `percent` of them are exact. The options vary with the seed.
fn compare(usual: Range<u64>, percent: usize, case: impl Fn(u64) -> Option<Case>) {
    let is_exact = |seed: u64| {
        let case = case(seed)?;
        let separation =
            [Separation::Conflict, Separation::IntegerProgram, Separation::Tree][seed as usize % 3];
        let options = Options {
            method: Method::Abstraction(separation),
            thorough: seed.is_multiple_of(5),
            goal: Goal { everywhere: seed.is_multiple_of(7), ..Goal::default() },
            ..Options::default()
        };
        let answer = budget::attempt(STEPS, || verify(&case.program, &case.question, &options)).unwrap();
        case.judge(&answer, false);
        Some(answer.exact)
    };
    let exact = seeds(usual).filter_map(is_exact).collect_vec();
    let count = exact.iter().filter(|&&exact| exact).count();
    println!("{count} of {} exact", exact.len());
    assert!(count > 0 && 100 * count >= percent * exact.len());
}

fn with_fixpoints(
    seed: u64,
    write: impl FnOnce(&mut Generator) -> String,
    truths: impl Fn(&mut Case, Vec<State>) -> Option<Vec<(State, bool)>>,
) -> Option<Case> {
    let (mut case, states) = fixpoints::case(seed, write);
    case.truths = truths(&mut case, states)?;
    Some(case)
}

#[test]
fn future_formulas() {
    compare(0..90, 80, |seed| Case::new(Family::default(), seed));
}

#[test]
fn fairness_and_the_past() {
    compare(1000..1050, 70, |seed| {
        Case::new(Family { fairness: true, past: seed % 2 == 0, ..Family::default() }, seed)
    });
}

#[test]
fn products_of_variables() {
    let family = Family { nonlinear: true, fairness: true, past: true, ..Family::default() };
    compare(5000..5025, 30, |seed| Case::new(family, seed));
}

#[test]
fn fixpoints_over_states() {
    let steps = ["<> @", "[] @", "<> [] @", "EF @", "A(x > 0 U @)", "!<> !@", "<~> @", "[~] @"];
    compare(6000..6050, 80, |seed| {
        let steps = if seed % 4 == 0 { &steps[..] } else { &steps[..6] };
        with_fixpoints(
            seed,
            |generator| fixpoints::formula(generator, 4, 0, steps, &[]),
            fixpoints::on_states,
        )
    });
}

#[test]
fn fixpoints_over_traces() {
    let write = |generator: &mut Generator| {
        format!("A({})", fixpoints::formula(generator, 3, 0, &["X @", "X X @"], &[]))
    };
    compare(8000..8025, 80, |seed| with_fixpoints(seed, write, fixpoints::on_traces));
}

/// Along runs of the program, each step is a *may* edge and each *must* edge is matched by a step.
#[test]
fn the_program_refines_its_model() {
    let mut must_edges = 0;
    for seed in seeds(0..60) {
        let mut atoms = Vec::new();
        let (case, initial) = fixpoints::case(seed, |generator| {
            atoms = vec![generator.atom(), generator.atom()];
            "true".to_owned()
        });
        let predicate = |text| parse_condition(&Source::new("predicate", text), &case.program).unwrap();
        let visible = (seed % 2 == 0).then_some(Var::new(0)).into_iter().collect();
        let observed = Observed { predicates: atoms.iter().map(predicate).collect(), visible };
        let Abstraction { model, states } =
            abstraction(&case.program, &observed, &Default::default()).unwrap();
        let abstracted = |(location, store): &State| {
            let holding =
                states.iter().positions(|entry| entry.0 == *location && entry.1.contains(&point(store)));
            holding.exactly_one().unwrap_or_else(|_| panic!("{store:?}; {}", case.description)) as u32
        };
        for mut state in initial {
            assert!(model.initial().contains(&abstracted(&state)), "{}", case.description);
            for step in 0..6 {
                let mut next = successors(&case.program, &state);
                next.extend(next.is_empty().then(|| state.clone()));
                let (from, reached) = (abstracted(&state), next.iter().map(abstracted).collect_vec());
                let must = model.edges(Modality::Must).of(from);
                assert!(
                    reached.iter().all(|&to| model.edges(Modality::May).contains(from, to)),
                    "{}",
                    case.description
                );
                assert!(must.iter().all(|to| reached.contains(to)), "{state:?}; {}", case.description);
                must_edges += must.len();
                state = next[step % next.len()].clone();
            }
        }
    }
    assert!(must_edges > 0);
}
