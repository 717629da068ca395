//! What an answer looks like, and what its options do.

use insta::assert_snapshot;

use crate::{absint, absint_on};

const TWO_ENTRIES: &str = "START: 0; FROM: 0; TO: up; FROM: 0; assume(x < 10); TO: down;
    FROM: up; assume(x < 5); x := x + 1; TO: up; FROM: down; assume(x > 5); x := x - 1; TO: down;";

#[test]
fn text() {
    assert_snapshot!(absint("ctlstar programs/countdown.t2 'AF x = 0'").transcript());
}

#[test]
fn json() {
    let answer = absint("ctlstar programs/countdown.t2 'AF x = 0' --json").json();
    assert_eq!((&answer["verdict"], &answer["exact"]), (&"fails".into(), &true.into()));
    assert_snapshot!(answer["initial"]);
}

#[test]
fn several_initial_locations() {
    assert_snapshot!(absint_on(TWO_ENTRIES, "ctlstar input.t2 'AF x = 5'").transcript());
}

#[test]
fn all_locations() {
    assert_snapshot!(absint("ctlstar programs/pick-a-number.t2 'EF n = 3' --all-locations").transcript());
}

#[test]
fn counter_prophecies_are_explained() {
    assert_snapshot!(
        absint("ctlstar programs/stay-or-leave.t2 'EFG x=1' --method prophecy --explain").transcript()
    );
}

#[test]
fn truth_prophecies_are_explained() {
    assert_snapshot!(absint("ctlstar programs/countdown.t2 'EFG x < 0' --explain").transcript());
}

#[test]
fn assuming_the_precondition_makes_the_property_hold() {
    let awkward = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(A != x!y); A := A - 3; TO: 1;";
    for (program, formula) in [(TWO_ENTRIES, "AF x = 5"), (awkward, "AF terminated")] {
        let precondition = absint_on(program, &format!("ctlstar input.t2 '{formula}' --precondition-only"));
        assert_eq!(precondition.status, 1);
        let assumed = absint_on(
            program,
            &format!("ctlstar input.t2 '{formula}' --assume '{}'", precondition.stdout.trim()),
        );
        assert_eq!((assumed.status, assumed.stderr.as_str()), (0, ""), "{}", precondition.stdout);
    }
}

#[test]
fn vacuous_verdicts_come_with_a_warning() {
    let no_start = absint("ctlstar programs/countdown.t2 false --assume 'x > 0 && x < 0'");
    assert_eq!((no_start.status, no_start.stderr.contains("no initial state")), (0, true));
    let no_path = absint("ctlstar programs/countdown.t2 'A false && !E true' --fairness '(true, false)'");
    assert_eq!((no_path.status, no_path.stderr.contains("no fair path")), (0, true));
}

#[test]
fn a_start_that_is_entered_again_is_initial_itself() {
    let program = "START: 0; FROM: 0; x := 1; TO: 0;";
    assert_eq!(absint_on(program, "ctlstar input.t2 'x = 1'").status, 1);
    assert_eq!(absint_on(program, "ctlstar input.t2 'X x = 1'").status, 0);
}

#[test]
fn a_bounded_product_is_no_proof_either_way() {
    // No square is 2 modulo 4, which bounds on a product cannot show.
    let program = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(x * x == 4 * y + 2); TO: 2;";
    assert_ne!(absint_on(program, "ctlstar input.t2 'AG !at(2)'").status, 1);
    assert_ne!(absint_on(program, "ctlstar input.t2 'EF at(2)' --initial some").status, 0);
}

#[test]
fn a_product_of_known_values_is_exact() {
    let program = "START: 0; FROM: 0; x := 30; y := 40; TO: 1; FROM: 1; z := x * y; TO: 2;";
    assert_eq!(absint_on(program, "ctlstar input.t2 'AX z = 1200'").status, 0);
}

#[test]
fn one_initial_state_settles_the_verdict_where_the_regions_are_too_large() {
    let choice = |at: usize| {
        format!(
            "FROM: {at}; assume(c{at} > 0); x := x + 1; TO: {0}; FROM: {at}; assume(c{at} <= 0); TO: {0};\n",
            at + 1
        )
    };
    let program = format!("START: 0; FROM: 0; x := 0; TO: 1;\n{}", (1..40).map(choice).collect::<String>());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.t2"), program).unwrap();
    assert_eq!(crate::run_in(folder.path(), "ctlstar input.t2 'EF x > 20' --certificate proof").status, 1);
    assert_eq!(crate::run_in(folder.path(), "check input.t2 proof").status, 0);
}

#[test]
fn an_open_program_needs_an_environment_and_a_formula_about_the_future() {
    assert_eq!(absint("module programs/gcd.t2 'EF a = b'").status, 3);
    assert_eq!(absint("module programs/drinks.t2 'EF O drink = 1'").status, 3);
    assert_eq!(absint("module programs/drinks.t2 'G(drink = 1 -> O at(choose))'").status, 0);
    let answer = absint("module programs/drinks.t2 'EF drink = 1' --json").json();
    assert_eq!((&answer["verdict"], &answer["closed"]["verdict"]), (&"fails".into(), &"holds".into()));
    assert_eq!(answer["environment"][0], "at choose, offer only the edge to coffee (line 13)");
}

#[test]
fn competition_output_starts_with_one_word() {
    assert!(absint("terminate programs/thrown-ball.t2 --termcomp").stdout.starts_with("YES\n"));
    assert!(absint("terminate programs/gcd.t2 --termcomp").stdout.starts_with("NO\n"));
    assert!(absint("terminate programs/collatz.t2 --termcomp --timeout 0").stdout.starts_with("MAYBE\n"));
}

#[test]
fn logs_go_to_standard_error_and_change_nothing() {
    let arguments = "ctlstar programs/buffer.t2 'AGF items = 0' --explain";
    let (quiet, verbose) = (absint(arguments), absint(&format!("{arguments} -vv")));
    assert_eq!(quiet.stdout, verbose.stdout);
    assert!(quiet.stderr.is_empty() && verbose.stderr.contains("DEBUG"));
}

#[test]
fn an_option_that_has_no_effect_says_so() {
    assert!(absint("terminate programs/gcd.t2 --thorough").stderr.contains("only with --method abstraction"));
    assert!(absint("ctlstar programs/vending.kripke true --method prophecy").stderr.contains("no effect"));
    assert_eq!(absint("ctlstar programs/vending.kripke true").stderr, "");
}

#[test]
fn a_precondition_of_endless_cases_is_abridged() {
    let doubling = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(x > 0 && x % 3 == 0); x := x / 3; TO: 1;";
    let run = absint_on(doubling, "ctlstar input.t2 'EF x = 1'");
    assert!(
        run.stdout.contains("x == 27 ||") && run.stdout.contains("more cases that --json gives"),
        "{}",
        run.stdout
    );
}
