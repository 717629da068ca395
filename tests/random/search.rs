//! The explicit engine by itself, against the plain search of these tests.

use absint_answer::Question;
use absint_arith::Int;
use absint_frontend::{Source, parse_formula, parse_t2};
use absint_portfolio::Method;

use crate::evidence::check_family;
use crate::explicit::Kripke;
use crate::{Case, Family, compare, seeds};

const BY_SEARCH: Family =
    Family { method: Method::Explicit, fairness: false, past: false, nonlinear: false, is_bounded: true };

#[test]
fn few_initial_states_are_settled_exactly() {
    compare(BY_SEARCH, 0..60, 95);
    compare(Family { fairness: true, past: true, nonlinear: true, ..BY_SEARCH }, 1000..1060, 90);
}

#[test]
fn samples_of_many_initial_states_give_no_wrong_answer() {
    compare(Family { is_bounded: false, past: true, ..BY_SEARCH }, 2000..2100, 0);
}

#[test]
fn certificates_are_accepted_and_runs_replayed() {
    check_family(BY_SEARCH, 0..50);
    check_family(Family { fairness: true, past: true, nonlinear: true, ..BY_SEARCH }, 1000..1050);
}

/// A program whose inputs are any integers, and are compared with 0 and 1 alone. So the few values that
/// the plain search tries are one of each class. The variable `f` is used in sums, and has no classes.
fn with_compared_inputs(seed: u64) -> Option<Case> {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let pick = |rng: &mut fastrand::Rng, options: &[&'static str]| options[rng.usize(..options.len())];
    let test = |rng: &mut fastrand::Rng| {
        let (var, sign, constant) =
            (pick(rng, &["x", "y", "f"]), pick(rng, &["==", "!=", "<", "<=", ">", ">="]), rng.u8(0..2));
        if rng.bool() { format!("{var} {sign} {constant}") } else { format!("{constant} {sign} {var}") }
    };
    let mut text = "START: 0;\nFROM: 0; x := 0; y := 5; f := 0; TO: 1;\n".to_owned();
    for block in 0..8 {
        let commands = [
            "x := nondet();",
            "y := nondet();",
            "x := nondet(); y := x;",
            "x := y;",
            "y := f;",
            "f := 1 - f;",
            "f := (x > 0);",
            "x := 7;",
            "",
        ];
        let (command, guard) = (pick(rng, &commands), format!("assume({} || {});", test(rng), test(rng)));
        let [first, second] = if rng.bool() { [command, &guard] } else { [&guard, command] };
        text += &format!("FROM: {}; {first} {second} TO: {};\n", 1 + block % 4, rng.u8(1..=4));
    }
    let shapes =
        ["AG(P -> AF Q)", "EF(P && EG Q)", "E(GF P && FG Q)", "AG EF(P && Q)", "A(P U X Q)", "EF(P && Y Q)"];
    let formula = pick(rng, &shapes)
        .replace('P', &format!("({})", test(rng)))
        .replace('Q', &format!("({})", test(rng)));
    let program = parse_t2(&Source::new("program", &text)).unwrap();
    let question = Question::from(parse_formula(&Source::new("formula", &formula), &program).unwrap());
    let start = (program.location("1").unwrap(), [0, 5, 0].map(Int::new).to_vec());
    let truth = Kripke::new(&program, &[], vec![start.clone()])?.check(&question.formula)?[0];
    Some(Case {
        description: format!("seed {seed}: {formula}\n{text}"),
        program,
        question,
        truths: vec![(start, truth)],
    })
}

#[test]
fn inputs_that_are_only_compared_need_one_value_of_each_class() {
    for case in seeds(0..100).filter_map(with_compared_inputs) {
        assert!(case.check(Method::Explicit), "{}", case.description);
        assert!(case.check_evidence(&case.question, BY_SEARCH).0);
    }
}
