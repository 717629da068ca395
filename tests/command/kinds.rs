//! Kinds of program that each need a technique of their own. Every answer's certificate is checked.

use itertools::Itertools;
use serde_json::Value;

use crate::run_in;

/// The answer about a program whose `blocks` begin at location 1.
fn certified(blocks: &str, command: &str, arguments: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.t2"), format!("START: 0; FROM: 0; TO: 1; {blocks}")).unwrap();
    let answer =
        run_in(folder.path(), &format!("{command} input.t2 {arguments} --json --certificate proof")).json();
    let checked = run_in(folder.path(), "check input.t2 proof");
    assert_eq!(checked.status, 0, "{}", checked.transcript());
    answer
}

fn termination(blocks: &str) -> Value {
    certified(blocks, "terminate", "")
}

#[test]
fn a_walk_to_the_next_multiple() {
    let walk =
        |step: i64| termination(&format!("FROM: 1; assume(x % 1000000 != 0); x := x + {step}; TO: 1;"));
    for step in [1, -1, 7] {
        assert_eq!(walk(step)["verdict"], "holds", "{step}");
    }
    let by_twos = walk(2);
    assert_eq!((&by_twos["verdict"], &by_twos["exact"]), (&"fails".into(), &true.into()));
    assert_eq!(by_twos["initial"][0]["holds"], "(= (mod x 2) 0)");
}

#[test]
fn a_remainder_that_wraps_round_is_no_ranking() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    write("input.t2", "START: 0; FROM: 0; TO: 1; FROM: 1; assume(x % 100 != 0); x := x + 1; TO: 1;".into());
    assert_eq!(run_in(folder.path(), "terminate input.t2 --certificate proof").status, 0);
    let proof = std::fs::read_to_string(folder.path().join("proof")).unwrap();
    for (modulus, status) in [("100", 0), ("101", 1), ("0", 3), ("x", 3)] {
        write("changed", proof.replace("\"modulus\":\"100\"", &format!("\"modulus\":\"{modulus}\"")));
        assert_eq!(run_in(folder.path(), "check input.t2 changed").status, status, "{modulus}");
    }
}

#[test]
fn values_that_change_places() {
    let guard = "FROM: 1; assume(a > 0 && b > 0); t := a;";
    let blocks = format!("{guard} a := t - 2; b := t; TO: 1; {guard} a := b - 3; b := t + 2; TO: 1;");
    assert_eq!(termination(&blocks)["verdict"], "holds");
}

#[test]
fn a_product_that_is_written_twice() {
    let blocks = "FROM: 1; assume(a * b != b * a || a / 3 != a / 3); TO: 2;";
    assert_eq!(certified(blocks, "safety", "--error-location 2")["verdict"], "holds");
    // Each division by zero gives a value of its own.
    assert_eq!(
        certified("FROM: 1; assume(a / b != a / b); TO: 2;", "safety", "--error-location 2")["verdict"],
        "fails"
    );
}

#[test]
fn a_guard_with_a_million_cases() {
    let flags = (0..20).map(|flag| format!("f{flag} != 0")).join(" && ");
    assert_eq!(
        termination(&format!("FROM: 1; assume(n > 0 && {flags}); n := n - 1; TO: 1;"))["verdict"],
        "holds"
    );
    assert_eq!(
        termination(&format!("FROM: 1; assume(n > 0 && {flags}); n := n + 1; TO: 1;"))["verdict"],
        "fails"
    );
    // The cases that cover the block do not look at the last flag, and must prove nothing.
    let blocks = format!("FROM: 1; assume({flags}); TO: 2;");
    assert_eq!(certified(&blocks, "ctlstar", "'AX at(2)' --assume 'f19 = 0'")["verdict"], "fails");
}

#[test]
fn a_recurrent_set_whose_preimages_never_end() {
    let blocks =
        "FROM: 1; TO: 2; FROM: 2; assume(x > 0); x := x + y; TO: 3; FROM: 3; y := y + z; z := z + 1; TO: 2;";
    assert_eq!(termination(blocks)["verdict"], "fails");
}

#[test]
fn a_fixpoint_in_which_one_player_never_chooses() {
    let blocks = "FROM: 1; assume(a > b); a := a - b; TO: 1; FROM: 1; assume(b > a); b := b - a; TO: 1;";
    assert_eq!(certified(blocks, "mu", "'mu Z. a = b || [] Z'")["exact"], true);
}

#[test]
fn two_games_about_one_subformula() {
    let blocks = "FROM: 1; assume(y > 0 && y < 7 && x != 0); y := y + x; TO: 2; FROM: 1; TO: 2;
        FROM: 1; y := x / 2; assume(y > 4); y := y - 3; TO: 4; FROM: 2; assume(x >= -1); TO: 3; FROM: 2; TO: 1;
        FROM: 3; TO: 1; FROM: 3; y := x; assume(y < 5); y := y + 3; TO: 2;";
    assert_eq!(certified(blocks, "module", "'AF EF AX x + y < 0' --environment 1,3")["verdict"], "fails");
}

#[test]
fn a_hostile_environment_is_given_no_detour_that_it_could_take_for_ever() {
    let blocks = "FROM: 1; x := y; TO: 2;\nFROM: 1; x := 0; TO: 1; FROM: 2; TO: 3;
        FROM: 3; assume(2 * x - y < 1); TO: 1; FROM: 3; assume(x <= 0 || x > 2); TO: 1;";
    let answer = certified(blocks, "module", "'E(x - y < 1 W y > 0)' --environment 1");
    assert_eq!(answer["environment"], serde_json::json!(["at 1, offer only the edge to 1 (line 2)"]));
}

#[test]
fn a_hostile_environment_says_which_case_of_a_block_to_offer() {
    let blocks = "FROM: 1; x := nondet(); assume(x == 0 || x == 5); x := (x > 0); TO: 2;";
    let answer = certified(blocks, "module", "'EX x = 0' --environment 1");
    assert_eq!(
        answer["environment"][0],
        "at 1, offer only the edge to 2 (line 1) with a result where x == 1"
    );
}
