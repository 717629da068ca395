//! Finite models, and the commands about formulas alone.

use std::fs;

use crate::{Run, absint, run_in};

const LOOP: &str = "init s0\nstate s0 { ?q }\ns0 -> s0\n";
const OPTIONAL: &str = "init s0\nstate s0 { p }\nstate s1 { !p }\ns0 -> s0\ns0 ->? s1\ns1 -> s1\n";

/// Runs in a new folder that holds `model` as `m.kripke`.
fn on_model(model: &str, arguments: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.kripke"), model).unwrap();
    run_in(folder.path(), arguments)
}

#[test]
fn three_values_take_the_formula_as_written_and_thorough_checking_does_not() {
    for (model, formula, thorough) in [
        (LOOP, "AG(q || !q)", "holds"),
        (LOOP, "q <-> q", "holds"),
        (LOOP, "E(G q && F !q)", "fails"),
        (LOOP, "AG q || AG !q", "unknown"),
        (LOOP, "G(Y q -> O q)", "holds"),
        (OPTIONAL, "AX p || EX !p", "holds"),
        (OPTIONAL, "AG p", "unknown"),
    ] {
        let plain = on_model(model, &format!("ctlstar m.kripke '{formula}' --json"));
        assert_eq!((plain.status, &plain.json()["reason"]), (2, &"indefinite".into()), "{formula}");
        let run = on_model(model, &format!("ctlstar m.kripke '{formula}' --thorough --json"));
        assert_eq!(run.json()["verdict"], thorough, "{formula}");
    }
}

#[test]
fn a_printed_concretisation_reads_back_with_its_verdict() {
    let answer = on_model(LOOP, "ctlstar m.kripke 'AG q || AG !q' --thorough --json").json();
    for (key, status) in [("satisfying", 0), ("violating", 1)] {
        assert_eq!(
            on_model(answer[key].as_str().unwrap(), "ctlstar m.kripke 'AG q || AG !q'").status,
            status
        );
    }
}

#[test]
fn a_printed_minimisation_reads_back() {
    let model = "init s0\nstate s0 { q1, !q2 }\nstate s1 { ?q1 }\ns0 -> s1\ns1 -> s1\n";
    let formula = "A[(EX q1) U (q1 -> q2)]";
    let minimal = absint(&format!("minimize '{formula}' --optimistic")).stdout;
    assert_eq!(on_model(model, &format!("mu m.kripke '{formula}'")).status, 2);
    assert_eq!(on_model(model, &format!("mu m.kripke '{minimal}'")).status, 1);
}

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    let expected = on_model(OPTIONAL, "ctlstar m.kripke 'AG p'").transcript();
    for text in [
        format!("\u{feff}{}", OPTIONAL.replace('\n', " \t\r\n")),
        OPTIONAL.trim_end().replace('\n', "\r"),
        "s0->s0 # a loop\ns0→?s1;s1->s1,s1\n\nstate s0{\n  p,\n}\n// s1\nstate \"s1\"\ninit s0".to_owned(),
    ] {
        assert_eq!(on_model(&text, "ctlstar m.kripke 'AG p'").transcript(), expected, "{text}");
    }
}

#[test]
fn propositions_may_be_comparisons_or_look_like_operators() {
    let model = "init a\nstate a { \"x > 0\", P, \"y != 1\" }\nstate b { Q }\na -> b\n";
    for formula in ["x>0 && AX !\"x > 0\"", "A(P U Q)", "AG(P -> AF Q)", "y != 1 && AF(terminated && at(b))"]
    {
        let echoed = on_model(model, &format!("ctlstar m.kripke '{formula}' --json")).json();
        assert_eq!(echoed["verdict"], "holds", "{formula}");
        assert_eq!(
            on_model(model, &format!("ctlstar m.kripke '{}'", echoed["formula"].as_str().unwrap())).status,
            0
        );
    }
}

#[test]
fn names_that_end_in_the_same_number_are_different_states() {
    let model = "init s1\nstate s1 { p }\nstate s01 { }\nstate t1 { }\nstate 1 { p }\ns1 -> s01\ns01 -> t1\nt1 -> 1\n";
    assert_eq!(on_model(model, "ctlstar m.kripke 'p && X(!p && X(at(t1) && X G p))'").status, 0);
}

#[test]
fn options_select_initial_states() {
    let model = "init a, b, c\nstate a { p }\nstate b { }\nstate c { ?p }\n";
    let status = |options: &str| on_model(model, &format!("ctlstar m.kripke p {options}")).status;
    assert_eq!(["", "--initial some", "--assume p", "--assume p --thorough"].map(status), [1, 0, 2, 0]);
    assert_eq!(on_model(model, "ctlstar m.kripke 'AG p' --precondition-only").stdout, "at(a)\n");
}

#[test]
fn a_complete_model_has_a_certificate_that_holds_for_it_alone() {
    let folder = tempfile::tempdir().unwrap();
    let model = "init a\nstate a { p }\nstate b { }\na -> a, b\nb -> a\n";
    fs::write(folder.path().join("m.kripke"), model).unwrap();
    fs::write(folder.path().join("other.kripke"), model.replace("b -> a", "b -> b")).unwrap();
    assert_eq!(run_in(folder.path(), "ctlstar m.kripke 'GF p' --certificate proof.json").status, 0);
    assert_eq!(run_in(folder.path(), "check m.kripke proof.json").status, 0);
    assert_ne!(run_in(folder.path(), "check other.kripke proof.json").status, 0);
}

#[test]
fn mistakes_say_where_and_why() {
    let models = [
        "init a\nstate a { p }\na -> b\n",
        "state a { p }\n",
        "init a\nstate a { p, ?p }\n",
        "init a\nstate a { p }\nstate a { p }\n",
        "init a\nstate a { p\na -> a\n",
        "init a\nstate a { p }\na => a\n",
        "init a\nstat a { p }\n",
        "init a\nstate a { pp }\n",
    ];
    let files = models.iter().map(|model| on_model(model, "ctlstar m.kripke 'AG p'"));
    let commands = [
        "module m.kripke 'EF p' --environment s0",
        "module m.kripke 'EF p' --environment s2",
        "mu m.kripke '<~> p' --thorough",
        "ctlstar m.kripke p --certificate proof.json",
        "invariants m.kripke",
        "minimize 'G O p'",
    ];
    let runs: Vec<Run> =
        files.chain(commands.iter().map(|arguments| on_model(OPTIONAL, arguments))).collect();
    runs.iter().for_each(|run| assert_eq!(run.status, 3, "{}", run.transcript()));
    insta::assert_snapshot!(runs.iter().map(|run| &*run.stderr).collect::<String>());
}

#[test]
fn formulas_are_classified() {
    for (formula, key, expected) in [
        ("AG(x > 0) && EF(x < 0)", "satisfiable", "false"),
        ("AG(x > 0) -> AG(x >= 1)", "valid", "true"),
        ("x * x < 0", "valid", "false"),
        ("x * y == 1 && x == 2", "satisfiable", "null"),
        ("at(a) && at(b)", "satisfiable", "false"),
        ("G(p -> O p)", "valid", "true"),
        ("AF -x > 0", "satisfiable", "true"),
        ("EX p", "alternation_depth", "0"),
        ("AG EF p", "alternation_depth", "1"),
        ("EGF p", "alternation_depth", "2"),
        ("nu Y. (mu Z. p || <> Z) && [] Y", "alternation_depth", "1"),
        ("mu X1. nu X2. mu X3. (p && <> X1) || (q && <> X2) || <> X3", "alternation_depth", "3"),
        ("GF p", "complete_by_states", "true"),
        ("G(q -> FG p)", "incomplete_part", "\"FG p\""),
        (
            "!EF p",
            "fragments",
            r#"["ACTL","CTL","ACTL*","CTL*","modal mu-calculus","reversible mu-calculus"]"#,
        ),
        ("A(nu Z. p && X X Z)", "fragments", r#"["reversible mu-calculus"]"#),
        ("(!p || q) && (!q || p)", "self_minimising", r#"{"optimistic":true,"pessimistic":true}"#),
        ("p || !p", "self_minimising", r#"{"optimistic":true,"pessimistic":false}"#),
    ] {
        let answer = absint(&format!("formula '{formula}' --exact --json")).json();
        let is_proved_more = expected == "null" && answer[key] == false;
        assert!(
            answer[key] == expected.parse::<serde_json::Value>().unwrap() || is_proved_more,
            "{formula}: {answer}"
        );
    }
}

#[test]
fn a_long_chain_of_equivalences_keeps_the_time_limit() {
    let chain: Vec<String> = (0..60).map(|index| format!("p{index}")).collect();
    let answer = absint(&format!("formula '{}' --timeout 0 --json", chain.join(" <-> "))).json();
    assert_eq!((&answer["fragments"][0], &answer["reason"]), (&"propositional".into(), &"timeout".into()));
}

#[test]
fn long_formulas_with_small_models_are_decided() {
    let responses: Vec<String> =
        (0..20).map(|i| format!("AG(p{i} -> AF q{i}) && EF p{i} && EF !q{i}")).collect();
    let answer = absint(&format!("formula '{}' --json", responses.join(" && "))).json();
    assert_eq!((&answer["satisfiable"], &answer["valid"]), (&true.into(), &false.into()));
}

#[test]
fn many_assumptions_of_recurrence_need_no_automaton() {
    let states: String =
        (0..40).map(|i| format!("state s{i} {{ p{i} }}\ns{i} -> s{i}, s{}\n", (i + 1) % 40)).collect();
    let assumed: Vec<String> = (1..40).map(|i| format!("GF p{i}")).collect();
    for (goal, status) in [("GF p0", 0), ("FG !p0", 1)] {
        let run = on_model(
            &format!("init s0\n{states}"),
            &format!("ctlstar m.kripke '({}) -> {goal}'", assumed.join(" && ")),
        );
        assert_eq!(run.status, status, "{}", run.transcript());
    }
}

#[test]
fn no_time_gives_unknown() {
    let run = on_model(LOOP, "ctlstar m.kripke 'AG q' --timeout 0 --json");
    assert_eq!((run.status, &run.json()["reason"]), (2, &"timeout".into()));
}
