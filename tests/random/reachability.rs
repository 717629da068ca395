//! Property-directed reachability by itself, against explicit-state search.

use absint_answer::{Evidence, Initial, Question};
use absint_frontend::{Source, parse_formula};
use absint_portfolio::Method;

use crate::explicit::Kripke;
use crate::generate::Generator;
use crate::{Case, Family, seeds};

const BY_PDR: Family =
    Family { method: Method::Pdr, fairness: false, past: false, nonlinear: false, is_bounded: false };

/// A case of the `family`, with a formula that says that a condition always holds, or that denies it.
pub fn invariance(family: Family, seed: u64) -> Option<Case> {
    let mut case = Case::new(family, seed)?;
    let mut generator =
        Generator { rng: fastrand::Rng::with_seed(!seed), nonlinear: family.nonlinear, past: false };
    let condition =
        format!("{} || {} || f > 2", generator.atom(), generator.atom()).replace("terminated", "at(1)");
    let (formula, initial) = if seed.is_multiple_of(3) {
        (format!("EF !({condition})"), Initial::Some)
    } else {
        (format!("AG({condition})"), Initial::All)
    };
    case.description = format!("{formula}, not {}", case.description);
    let formula = parse_formula(&Source::new("formula", formula), &case.program).unwrap();
    let states: Vec<_> = case.truths.into_iter().map(|entry| entry.0).collect();
    let truths = Kripke::new(&case.program, &case.question.fairness, states.clone())?.check(&formula)?;
    Some(Case {
        truths: states.into_iter().zip(truths).collect(),
        question: Question { formula, initial, ..case.question },
        ..case
    })
}

#[test]
fn invariants_and_runs_are_right_and_have_certificates() {
    let (mut cases, mut invariants, mut runs) = (0, 0, 0);
    for seed in seeds(0..60) {
        let family =
            Family { fairness: seed % 5 == 0, nonlinear: seed % 7 == 0, is_bounded: seed % 2 == 0, ..BY_PDR };
        let Some(case) = invariance(family, seed) else { continue };
        let answer = case.ask(&case.question, Method::Pdr);
        for (precondition, ((_, store), truth)) in itertools::iproduct!(&answer.initial, &case.truths) {
            let denial = if *truth { &precondition.fails } else { &precondition.holds };
            assert!(!denial.contains(&crate::point(store)), "{truth} at {store:?}; {}", case.description);
        }
        cases += 1;
        invariants +=
            answer.proofs.iter().filter(|proof| matches!(proof.evidence, Evidence::Invariant(_))).count();
        runs += case.check_answer(&case.question, &answer, !family.nonlinear).1;
    }
    println!("{invariants} invariants and {runs} runs in {cases} cases");
    assert!(invariants >= 5 && runs >= 5 && 10 * (invariants + runs) >= 8 * cases);
}
