//! Decision diagrams and bounded search by themselves, and every engine on protocols, against the plain
//! search of these tests.

use std::num::NonZeroUsize;

use absint_answer::{Evidence, Question, Verdict};
use absint_arith::Int;
use absint_frontend::{Source, parse_fairness, parse_formula, parse_t2};
use absint_portfolio::{Method, Options, verify};
use absint_report::AnswerView;
use fastrand::Rng;
use itertools::Itertools;

use crate::evidence::check_family;
use crate::explicit::Kripke;
use crate::reachability::invariance;
use crate::{Case, Family, compare, seeds};

const BY_DIAGRAMS: Family =
    Family { method: Method::Diagrams, fairness: false, past: false, nonlinear: false, is_bounded: false };

#[test]
fn diagrams_give_no_wrong_precondition() {
    compare(BY_DIAGRAMS, 0..80, 50);
    compare(Family { fairness: true, nonlinear: true, ..BY_DIAGRAMS }, 1000..1060, 20);
}

#[test]
fn certificates_about_diagrams_are_accepted_and_runs_replayed() {
    check_family(BY_DIAGRAMS, 100..160);
    check_family(Family { fairness: true, nonlinear: true, is_bounded: true, ..BY_DIAGRAMS }, 1100..1150);
}

#[test]
fn runs_of_bounded_search_are_right_and_have_certificates() {
    let (mut lassos, mut prefixes) = (0, 0);
    for seed in seeds(0..90) {
        let family = Family { fairness: seed % 3 == 1, nonlinear: seed % 7 == 0, ..Family::default() };
        let Some(case) = (if seed % 3 == 2 { invariance(family, seed) } else { Case::new(family, seed) })
        else {
            continue;
        };
        let answer = case.ask(&case.question, Method::Bounded);
        for (precondition, ((_, store), truth)) in itertools::iproduct!(&answer.initial, &case.truths) {
            let denial = if *truth { &precondition.fails } else { &precondition.holds };
            assert!(!denial.contains(&crate::point(store)), "{truth} at {store:?}; {}", case.description);
        }
        case.check_answer(&case.question, &answer, !family.nonlinear);
        lassos += answer.proofs.iter().filter(|proof| matches!(proof.evidence, Evidence::Lasso(_))).count();
        prefixes +=
            answer.proofs.iter().filter(|proof| matches!(proof.evidence, Evidence::States(_))).count();
    }
    assert!(lassos >= 10 && prefixes >= 10, "{lassos} lassos and {prefixes} runs to a violation");
}

/// Processes with three states each, that share two flags and a counter from 0 to 3. Every variable begins at zero.
pub fn protocol(seed: u64) -> Option<Case> {
    let (rng, processes) = (&mut Rng::with_seed(seed), 2 + seed % 2);
    let test = |rng: &mut Rng| match rng.u8(0..6) {
        0 => format!("{} == {}", ["a", "b"][rng.usize(..2)], rng.u8(0..2)),
        1 => format!("n {} {}", ["<", ">", "=="][rng.usize(..3)], rng.u8(0..3)),
        2 => format!("p0 + p1 {} n", ["<=", "!=", ">"][rng.usize(..3)]),
        _ => format!("p{} {} {}", rng.u64(..processes), ["==", "!="][rng.usize(..2)], rng.u8(0..3)),
    };
    let commands = [
        "a := 1;",
        "a := 0;",
        "b := 1 - b;",
        "b := a;",
        "assume(n < 3); n := n + 1;",
        "assume(n > 0); n := n - 1;",
        "n := (n + p0) % 4;",
        "",
    ];
    let mut text =
        "START: 0;\nFROM: 0; a := 0; b := 0; n := 0; moved := 0; p0 := 0; p1 := 0; p2 := 0; TO: 1;\n"
            .to_owned();
    for (process, from) in itertools::iproduct!(0..processes, [0, 0, 1, 2]) {
        let (guard, to) = (
            format!("{} || {}", test(rng), test(rng)),
            if rng.u8(0..4) == 0 { rng.u8(0..3) } else { (from + 1) % 3 },
        );
        let command = commands[rng.usize(..commands.len())];
        text += &format!(
            "FROM: 1; assume(p{process} == {from} && ({guard})); {command} p{process} := {to}; moved := {process}; TO: 1;\n"
        );
    }
    let shapes = [
        "AG(P -> AF Q)",
        "AG EF(P && Q)",
        "E(FG P && GF Q)",
        "AG(P || Q)",
        "A(GF P -> GF Q)",
        "EF(P && AG Q)",
        "EG(P || EX Q)",
        "A(P U X Q)",
    ];
    let formula = shapes[rng.usize(..shapes.len())]
        .replace('P', &format!("({})", test(rng)))
        .replace('Q', &format!("({})", test(rng)));
    let pair = |process| {
        if rng.bool() {
            format!("(true, moved == {process})")
        } else {
            format!("({}, {})", test(rng), test(rng))
        }
    };
    let pairs = (0..seed % 4 % (processes + 1)).map(pair).collect_vec();
    let program = parse_t2(&Source::new("program", &text)).unwrap();
    let fairness =
        pairs.iter().map(|pair| parse_fairness(&Source::new("fairness", pair), &program).unwrap()).collect();
    let question =
        Question { fairness, ..parse_formula(&Source::new("formula", &formula), &program).unwrap().into() };
    let start = (program.location("1").unwrap(), vec![Int::ZERO; program.variables().len()]);
    let truth = Kripke::new(&program, &question.fairness, vec![start.clone()])?.check(&question.formula)?[0];
    Some(Case {
        description: format!("seed {seed}: {formula} {pairs:?}\n{text}"),
        program,
        question,
        truths: vec![(start, truth)],
    })
}

#[test]
fn each_engine_is_right_on_protocols_and_two_decide_them_all() {
    for case in seeds(0..100).filter_map(protocol) {
        for method in [Method::Diagrams, Method::Explicit, Method::Bounded, Method::Pdr] {
            let answer = case.ask(&case.question, method);
            let may_be_open =
                matches!((method, answer.verdict), (Method::Bounded | Method::Pdr, Verdict::Unknown(_)));
            let expected = if case.truths[0].1 { Verdict::Holds } else { Verdict::Fails };
            assert!(
                may_be_open || answer.verdict == expected,
                "{method:?} says {:?}; {}",
                answer.verdict,
                case.description
            );
            case.check_answer(&case.question, &answer, true);
        }
    }
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    for case in seeds(200..230).filter_map(protocol) {
        let with = |jobs: usize| {
            let answer = verify(
                &case.program,
                &case.question,
                &Options { jobs: NonZeroUsize::new(jobs), ..Options::default() },
            );
            let view = AnswerView { program: &case.program, question: &case.question, answer: &answer };
            (view.json(), serde_json::to_string(&case.certificate(&case.question, &answer)).unwrap())
        };
        assert!([1, 2, 8].map(with).iter().all_equal(), "{}", case.description);
    }
}
