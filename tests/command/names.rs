//! Names that could be misread, by absint or by the reader of its output.

use std::fs;

use crate::{absint_on, run_in};

#[test]
fn names_that_differ_only_in_bytes_that_are_not_text_are_refused() {
    let model = b"init \"\xe4\"\nstate \"\xe4\" { p }\n\"\xe4\" -> \"\xf6\"\n";
    let run = absint_on(model, "ctlstar input.t2 'AG p' --format kripke");
    assert!(run.status == 3 && run.stderr.contains("input.t2:3:8"), "{}", run.transcript());
    assert!(run.stderr.contains("not UTF-8"));
    let rules = b"(format LCTRS) (fun f (-> Int Int)) (entrypoint f) (rule (f |\xe4|) (f |\xf6|) :guard (< 0 |\xf6| |\xe4|))";
    assert!(absint_on(rules, "terminate input.t2 --format ari").stderr.contains("not UTF-8"));
    let unambiguous = b"\xef\xbb\xbf# \xfc\r\ninit \"\xe4\"\r\nstate \"\xe4\" { p }\r\n\"\xe4\" -> \"\xe4\"";
    assert_eq!(absint_on(unambiguous, "ctlstar input.t2 'AG p' --format kripke").status, 0);
}

#[test]
fn a_variable_is_not_spelled_as_a_function_of_smt_lib() {
    let program = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(and > distinct + true); TO: 1;";
    let answer = absint_on(program, "terminate input.t2 --json").json();
    let fails = answer["initial"][0]["fails"].as_str().unwrap();
    let declarations =
        ["and", "distinct", "true"].map(|name| format!("(declare-const |variable {name}| Int)"));
    let meaning = "(> |variable and| (+ |variable distinct| |variable true|))";
    let script = format!("{} (assert (distinct {fails} {meaning}))", declarations.concat());
    assert_eq!(absint_smt::is_satisfiable(&script, true), Ok(false), "{fails}");
}

#[test]
fn a_likely_misspelling_gets_a_warning() {
    let warnings = |blocks: &str, formula: &str| {
        let program = format!("START: init; FROM: init; count := 0; TO: loop; {blocks}");
        absint_on(program, &format!("ctlstar input.t2 '{formula}'")).stderr
    };
    assert_eq!(
        warnings("FROM: loop; count := count + 1; TO: lopo;", "AG count < 2"),
        "warning: no block leaves `lopo`, so runs end there; is `loop` meant?\n"
    );
    assert_eq!(
        warnings("FROM: loop; cuont := count + 1; TO: loop;", "AG count < 2"),
        "warning: `cuont` is never read; is `count` meant?\n"
    );
    assert_eq!(
        warnings("FROM: loop; TO: loop; FROM: Loop; count := 2; TO: loop;", "AG count < 2"),
        "warning: no block enters `Loop`; is `loop` meant?\n"
    );
    // Numbered names, short ones, and those that the formula uses are meant.
    assert_eq!(warnings("FROM: loop; count2 := count; y := x; TO: loop2;", "AG count < 2"), "");
    assert_eq!(warnings("FROM: loop; counts := count; TO: loops;", "AF(at(loops) && counts = 0)"), "");
}

#[test]
fn a_certificate_keeps_the_quotes_of_names() {
    let folder = tempfile::tempdir().unwrap();
    let model = "init \"007\"; state \"007\" { \"door open\", F }; state 7 { \"!p\", p }; \"007\" -> 7";
    fs::write(folder.path().join("m.kripke"), model).unwrap();
    let rules = "(format LCTRS) (fun |a b| Int) (fun |1.5| Int) (entrypoint |a b|) (rule |a b| |1.5|)";
    fs::write(folder.path().join("p.ari"), rules).unwrap();
    for (file, formula) in [
        ("m.kripke", r#"at("007") && "door open" && "F" && AX("!p" && p)"#),
        ("p.ari", r#"at("a b") && AF at("1.5")"#),
    ] {
        assert_eq!(
            run_in(folder.path(), &format!("ctlstar {file} '{formula}' --certificate proof")).status,
            0
        );
        let checked = run_in(folder.path(), &format!("check {file} proof --json"));
        assert_eq!(
            (checked.status, &checked.json()["verdict"]),
            (0, &"holds".into()),
            "{}",
            checked.transcript()
        );
    }
}
