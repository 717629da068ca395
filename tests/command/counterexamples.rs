//! The runs that come with a verdict.

use insta::assert_snapshot;
use serde_json::json;

use crate::{absint, absint_on};

/// What follows the answer.
fn runs(program: &str, arguments: &str) -> String {
    let text = absint_on(program, arguments).stdout;
    text.lines().skip(1).skip_while(|line| line.starts_with(' ')).map(|line| format!("{line}\n")).collect()
}

const BILLION: &str = "START: 0; FROM: 0; x := 0; sum := 0; twice := 0; TO: 1;
    FROM: 1; assume(x < 1000000000); x := x + 1; TO: 2;
    FROM: 2; sum := sum + x; twice := twice + 2; TO: 1;";

#[test]
fn a_billion_steps_are_one_line() {
    assert_snapshot!(runs(BILLION, "ctlstar input.t2 'AG !terminated'"));
}

#[test]
fn a_folded_loop_is_in_the_json() {
    let answer = absint_on(BILLION, "ctlstar input.t2 'AG !terminated' --json").json();
    let run = &answer["counterexample"]["reasons"][0];
    assert_eq!(run["end"]["values"], json!({"x": "1000000000", "sum": null, "twice": "2000000000"}));
    assert_eq!(run["then"], json!({"kind": "terminated", "blocked": [2]}));
    assert!(run["stem"].as_array().unwrap().len() < 10);
}

#[test]
fn a_loop_and_a_recurrent_set() {
    let program = "START: 0; FROM: 0; x := 5; TO: 1;\nFROM: 1; x := 0; TO: 2;\nFROM: 2; x := 1 - x; TO: 2;";
    let drifting = program.replace("1 - x", "x + 1");
    assert_snapshot!(runs(program, "terminate input.t2") + &runs(&drifting, "ctlstar input.t2 'AF x < 0'"));
}

#[test]
fn a_branching_formula_gives_the_inner_reason() {
    let program = "START: 0; FROM: 0; x := 0; TO: 1;\nFROM: 1; x := nondet(); TO: 2;
        FROM: 2; assume(x != 7); x := 0; TO: 1;\nFROM: 2; assume(x == 7); TO: 3;\nFROM: 3; TO: 3;";
    assert_snapshot!(
        runs(program, "ctlstar input.t2 'AG(at(2) -> AF x = 0)'")
            + &runs(program, "ctlstar input.t2 'AG EF x = 0'")
    );
}

#[test]
fn a_witness_has_the_arbitrary_values() {
    let program = "START: 0; FROM: 0; x := 0; TO: 1;
        FROM: 1; assume(x == 0 || nondet() > 0); x := 3 * nondet() + 1; y := x / 0; TO: 2;";
    let answer = absint_on(program, "ctlstar input.t2 'EF(x = 13 && y = -8)' --json").json();
    assert_eq!(answer["witness"]["reasons"][0]["stem"][0]["choices"], json!(["4", "-8"]));
}

#[test]
fn the_start_meets_the_assumptions() {
    let answer = absint("ctlstar programs/countdown.t2 'AG x != 0' --assume 'x = 10' --json").json();
    assert_eq!(answer["counterexample"]["start"], json!({"location": "loop", "values": {"x": "10"}}));
}

#[test]
fn counter_prophecies_give_a_run_too() {
    let answer = absint("ctlstar programs/stay-or-dip.t2 'EFG x = 1' --method prophecy --json").json();
    assert_eq!(answer["witness"]["reasons"][0]["by"], "run");
}

#[test]
fn what_holds_of_every_path_has_no_run() {
    assert_eq!(runs(BILLION, "ctlstar input.t2 'AG x >= 0'"), "");
}

#[test]
fn a_very_long_loop_is_replayed_and_certified() {
    let blocks: String =
        (1..=3000).map(|at| format!("FROM: {at}; x := x + 1; TO: {};\n", at % 3000 + 1)).collect();
    let program = format!("START: 0; FROM: 0; x := 0; TO: 1;\n{blocks}");
    let text = runs(&program, "ctlstar input.t2 'AG(at(1) -> x < 6000000)' --certificate proof");
    assert!(text.contains("x = 6000000") && text.lines().count() < 100 && text.len() < 5000, "{text}");
}

#[test]
fn a_bit_operation_asks_for_no_value() {
    let program = "int main() { int x = 5; ; int y = (x & 6) + __VERIFIER_nondet_int(); assert(y != 9); }";
    let answer = absint_on(
        program,
        "safety input.t2 --format c --conventions mathematical --json --certificate proof",
    )
    .json();
    assert_eq!(answer["counterexample"]["reasons"][0]["end"]["values"]["y"], "9", "{answer}");
}
