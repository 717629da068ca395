//! `absint abstract`, and `--method abstraction`.

use std::fs;

use crate::{absint, absint_on, run_in};

/// `y` copies `x`, and the noise in `n` has no bearing on whether they differ.
const COPY: &str = "START: s; FROM: s; TO: a;
    FROM: a; y := x; n := n + 1; TO: b;
    FROM: b; assume(x != y); e := 1; TO: c;
    FROM: b; assume(x == y); e := 0; TO: c;";

#[test]
fn the_model_has_must_and_may_edges() {
    let run = absint("abstract programs/countdown.t2 --predicates 'x = 0, x % 2 = 0'");
    let mut edges: Vec<&str> = run.stdout.lines().filter(|line| line.contains("->")).collect();
    edges.sort_unstable();
    // Zero stays, an odd number stays odd, and only 2 of the other even numbers comes to zero.
    assert_eq!(edges, ["loop@1 -> loop@1", "loop@2 ->? loop@1", "loop@2 ->? loop@2", "loop@3 -> loop@3"]);
    assert!(run.stdout.contains(r#"state loop@1 { "x == 0", "x % 2 == 0", terminated }"#), "{}", run.stdout);
}

#[test]
fn a_visible_variable_shows_its_values() {
    let counter = "START: s; FROM: s; x := 0; TO: a; FROM: a; assume(x < 2); x := x + 1; y := y + x; TO: a;";
    let json = absint_on(counter, "abstract input.t2 --visible x --json").json();
    let states = json["states"].as_array().unwrap();
    assert_eq!(states.len(), 3);
    for (value, state) in states.iter().enumerate() {
        assert_eq!(state["labels"][format!("x == {value}")], true);
        assert_eq!(state["must"][0], states[(value + 1).min(2)]["name"]);
    }
    let run = absint_on(counter, "abstract input.t2 --visible xx");
    assert!(run.status == 3 && run.stderr.contains("the nearest name is `x`"), "{}", run.transcript());
}

#[test]
fn the_extension_or_an_option_chooses_the_output() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input.t2"), COPY).unwrap();
    for (file, more, start) in [
        ("m.SVG", "", "<?xml"),
        ("m.dot", "", "digraph"),
        ("m.txt", "", "init"),
        ("n.svg", "--to dot", "digraph"),
    ] {
        let run = run_in(folder.path(), &format!("abstract input.t2 --predicates 'e < 1' -o {file} {more}"));
        assert_eq!(run.transcript(), "exit status 0");
        assert!(fs::read_to_string(folder.path().join(file)).unwrap().starts_with(start), "{file}");
    }
}

#[test]
fn every_way_of_refining_separates_the_dead_ends() {
    for way in ["conflict", "ilp", "tree"] {
        let run = absint_on(
            COPY,
            &format!("ctlstar input.t2 'AXAX e = 0' --method abstraction --refine {way} --explain"),
        );
        assert!(run.status == 0 && run.stdout.contains("dead ends"), "{}", run.transcript());
        assert_eq!(run.stdout.contains("made visible        y, x"), way == "ilp", "{}", run.stdout);
    }
    assert_eq!(absint_on(COPY, "ctlstar input.t2 'AF e = 0' --refine ilp").status, 3);
}

#[test]
fn liveness_gets_a_ranking_function() {
    for question in
        ["ctlstar programs/countdown.t2 'AF x <= 0'", "mu programs/countdown.t2 'mu Z. x <= 0 || [] Z'"]
    {
        let run = absint(&format!("{question} --method abstraction --explain"));
        assert_eq!(run.status, 0, "{}", run.transcript());
        assert!(run.stdout.contains("into a cycle"), "{}", run.stdout);
    }
    let run = absint("ctlstar programs/countdown.t2 'AF x = 0' --method abstraction --explain");
    assert!(
        run.stdout.contains("fails when   x < 0 || x % 2 != 0") && run.stdout.contains("ranking functions"),
        "{}",
        run.stdout
    );
}

#[test]
fn thorough_checking_needs_no_refinement_for_a_tautology() {
    let rounds = |more: &str| {
        let run = absint_on(
            COPY,
            &format!("ctlstar input.t2 'EX x > 0 || EX !(x > 0)' --method abstraction --explain {more}"),
        );
        assert_eq!(run.status, 0, "{}", run.transcript());
        run.stdout.matches("\nround ").count()
    };
    assert_eq!(rounds("--thorough"), 1);
    assert!(rounds("") > 1);
}

#[test]
fn the_certificate_is_valid() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input.t2"), COPY).unwrap();
    assert_eq!(
        run_in(folder.path(), "ctlstar input.t2 'AF e = 0' --method abstraction --certificate proof").status,
        0
    );
    assert_eq!(run_in(folder.path(), "check input.t2 proof").status, 0);
}

#[test]
fn the_model_reads_back_and_gives_the_programs_verdict_or_none() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input.t2"), COPY).unwrap();
    for (predicates, status) in [("e = 0", 2), ("e = 0, x = y", 0)] {
        run_in(folder.path(), &format!("abstract input.t2 --predicates '{predicates}' -o m.kripke"));
        let run = run_in(folder.path(), r#"ctlstar m.kripke 'AXAX "e == 0"'"#);
        assert_eq!(run.status, status, "{}", run.transcript());
    }
}

#[test]
fn a_run_that_fails_an_assumption_is_no_run() {
    let program =
        "int x; int main() { if (__VERIFIER_nondet_int()) x = 1; __VERIFIER_assume(x == 0); return 0; }";
    let model = absint_on(program, "abstract input.t2 --format c --predicates 'x = 1'").stdout;
    assert!(model.contains(r#"{ !"x == 1""#) && !model.contains(r#"{ "x == 1""#), "{model}");
    for (formula, status) in [("mu Z. x = 1 || <> Z", 1), ("nu Z. x = 0 && [] Z", 0), ("EF x = 1", 1)] {
        let run = absint_on(program, &format!("mu input.t2 '{formula}' --format c --method abstraction"));
        assert_eq!(run.status, status, "{}", run.transcript());
    }
}

#[test]
fn many_loops_do_not_take_a_round_each() {
    let stage = |i| {
        format!(
            "FROM: {i}; assume(x < 10); x := x + 1; TO: {i}; FROM: {i}; assume(x >= 10); x := 0; TO: {};",
            i + 1
        )
    };
    let program = format!("START: 0; FROM: 0; x := 0; TO: 1; {}", (1..200).map(stage).collect::<String>());
    let run = absint_on(program, "ctlstar input.t2 'AF at(200)' --method abstraction --explain");
    assert!(run.status == 0 && !run.stdout.contains("round 40"), "{}", run.transcript());
}
