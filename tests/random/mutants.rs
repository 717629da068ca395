//! No change to a certificate, its program or its formula makes the checker accept something false.
//!
//! Each change is made wherever its text occurs, so that the mutant agrees with itself and only an
//! obligation can tell it from a proof. What it claims is judged by explicit-state search.

use absint_arith::Int;
use absint_budget::Limits;
use absint_certificate::{Certificate, Property, Verdict};
use absint_checker::{Error, check};
use absint_frontend::{Source, parse_condition, parse_formula, parse_t2};
use absint_logic::{Atom, Formula};
use absint_portfolio::Method;
use absint_program::Program;
use fastrand::Rng;
use itertools::Itertools;

use crate::explicit::Kripke;
use crate::reachability::invariance;
use crate::{Case, Family, seeds};

/// Pairs of texts, of which a mutant has one for the other.
const SWAPS: [[&str; 2]; 21] = [
    ["\"certain\":1,", "\"certain\":0,"],
    ["[-1,1]", "[-1,-1]"],
    ["\"holds\":[]", "\"holds\":[[]]"],
    ["\"fails\":[]", "\"fails\":[[]]"],
    ["\"facts\":[]", "\"facts\":[2]"],
    ["\"open\":\"", "\"open\":\"1"],
    ["\"nodes\":\"", "\"nodes\":\"f"],
    [" >= 0", " + 1 >= 0"],
    [" >= 0", " - 1 >= 0"],
    [" = 0", " >= 0"],
    [" && ", " || "],
    ["\"false\"", "\"true\""],
    [" - 1", " - 2"],
    [" + 1", " + 2"],
    ["\"holds\":\"", "\"holds\":\"true || "],
    ["\"fails\":\"", "\"fails\":\"true || "],
    [" > ", " >= "],
    [" < ", " <= "],
    [" == ", " != "],
    [" := 0", " := 1"],
    [" U ", " W "],
];

/// `text` with one swap made, there and wherever else the few characters before it are the same.
fn mutated(text: &str, rng: &mut Rng) -> Option<String> {
    let mut pair = SWAPS[rng.usize(..SWAPS.len())];
    rng.shuffle(&mut pair);
    let at = rng.choice(text.match_indices(pair[0]).map(|found| found.0).collect_vec())?;
    let before = &text[at.saturating_sub(rng.usize(..6))..at];
    Some(text.replace(&format!("{before}{}", pair[0]), &format!("{before}{}", pair[1])))
}

/// A set that a change has made unreadable holds nothing.
fn contains(program: &Program, certificate: &Certificate, set: &str, store: &[Int]) -> bool {
    let set =
        set.strip_prefix('@').map_or(set, |index| &certificate.shared[index.parse::<usize>().unwrap()].text);
    let holds = |constraint: &str| {
        let text = match constraint
            .split_once(" mod ")
            .and_then(|(expr, rest)| Some((expr, rest.split_once(" <= ")?)))
        {
            Some((expr, (modulus, highest))) => {
                format!("(({expr}) % {modulus} + {modulus}) % {modulus} <= {highest}")
            }
            None => constraint.to_owned(),
        };
        match parse_condition(&Source::new("set", text), program) {
            Ok(Formula::Atom(Atom::Test(expr))) => !expr.evaluate(store, &mut || unreachable!()).is_zero(),
            other => other.is_ok_and(|other| other == Formula::Truth(true)),
        }
    };
    set.split(" || ").any(|cube| cube.split(" && ").all(holds))
}

/// Whether explicit search refutes the certificate's answer. Changes to the initial states and to fairness
/// are not followed, so for those this is `None`.
fn is_false(case: &Case, program: &Program, original: &Certificate, mutant: &Certificate) -> Option<bool> {
    let Property::Ctlstar(formula) = &mutant.question.property else { return None };
    let formula = parse_formula(&Source::new("formula", formula), program).ok()?;
    let set_up = |program: &Program| program.edges().next().map(|edge| edge.block.commands.clone());
    if set_up(program) != set_up(&case.program)
        || (&mutant.question.fairness, &mutant.question.assumptions)
            != (&original.question.fairness, &original.question.assumptions)
    {
        return None;
    }
    let states = case.truths.iter().map(|(state, _)| state.clone()).collect_vec();
    let truths = Kripke::new(program, &case.question.fairness, states.clone())?.check(&formula)?;
    let precondition = mutant.answer.initial.first()?;
    Some(states.iter().zip(truths).any(|((_, store), truth)| {
        let denial = if truth { &precondition.fails } else { &precondition.holds };
        contains(program, mutant, denial, store)
            || (!truth && mutant.answer.verdict == Verdict::Holds && !mutant.question.in_some_initial_state)
    }))
}

#[test]
fn every_false_mutant_about_regions_is_rejected() {
    reject_false_mutants(Method::Tableau, [50, 6]);
}

#[test]
fn every_false_mutant_about_states_is_rejected() {
    reject_false_mutants(Method::Explicit, [50, 4]);
}

#[test]
fn every_false_mutant_about_an_invariant_is_rejected() {
    reject_false_mutants(Method::Pdr, [50, 2]);
}

#[test]
fn every_false_mutant_about_diagrams_is_rejected() {
    reject_false_mutants(Method::Diagrams, [50, 4]);
}

#[test]
fn every_false_mutant_about_a_lasso_is_rejected() {
    reject_false_mutants(Method::Bounded, [15, 2]);
}

fn reject_false_mutants(method: Method, [fewest_mutants, fewest_reasons]: [usize; 2]) {
    let (mut false_mutants, mut reasons) = (0, std::collections::BTreeSet::new());
    for seed in seeds(0..60) {
        let family = Family {
            fairness: seed % 3 == 1,
            past: seed % 3 == 2 && !matches!(method, Method::Diagrams | Method::Bounded),
            is_bounded: method == Method::Explicit,
            ..Family::default()
        };
        let case = if method == Method::Pdr { invariance(family, seed) } else { Case::new(family, seed) };
        let Some(case) = case else { continue };
        let original = case.certificate(&case.question, &case.ask(&case.question, method));
        let (proof, text) =
            (serde_json::to_string(&original).unwrap(), case.description.split_once('\n').unwrap().1);
        let mut rng = Rng::with_seed(seed);
        for round in 0..40 {
            let mutant = match round % 2 {
                0 => mutated(&proof, &mut rng).map(|proof| (proof, text.to_owned())),
                _ => mutated(text, &mut rng).map(|text| (proof.clone(), text)),
            };
            let Some((proof, text)) = mutant else { continue };
            let (Ok(mutant), Ok(program)) =
                (Certificate::parse(&proof), parse_t2(&Source::new("program", &text)))
            else {
                continue;
            };
            let outcome = check(&program, &mutant, &Limits::default(), None);
            if matches!(outcome, Err(Error::Malformed(_)))
                || is_false(&case, &program, &original, &mutant) != Some(true)
            {
                continue;
            }
            let Err(Error::Rejected(obligation)) = outcome else {
                panic!("{outcome:?} for\n{text}\n{proof}\nfrom {}", case.description);
            };
            false_mutants += 1;
            let named = obligation.split(", in the claim").next().unwrap();
            reasons.insert(named.replace(|c: char| c.is_ascii_digit(), ""));
        }
    }
    println!("{false_mutants} false mutants were rejected, for {} reasons: {reasons:#?}", reasons.len());
    assert!(false_mutants >= fewest_mutants && reasons.len() >= fewest_reasons);
}
