//! The spellings of formulas.

use absint_frontend::{
    Error, Source, parse_condition, parse_fairness, parse_fixpoint_formula, parse_formula,
    parse_module_formula, parse_t2,
};
use absint_program::Program;

fn program() -> Program {
    let text = "START: 0; FROM: 0; x := y + A + U + x!1 + x!y + x.y + terminated; TO: F; FROM: F; TO: 12;";
    parse_t2(&Source::new("input.t2", text)).unwrap()
}

fn echo(text: &str) -> Result<String, Error> {
    let program = program();
    parse_formula(&Source::new("formula", text), &program).map(|formula| formula.text(program.variables()))
}

#[test]
fn each_spelling_is_echoed_as_it_was_read() {
    let cases = [
        ("EFG x=1", "EFG x == 1"),
        ("E F G (x == 1)", "EFG x == 1"),
        ("E F(G (x = 1))", "EFG x == 1"),
        ("A[x > 0 U y > 0]", "A(x > 0 U y > 0)"),
        ("[AG]([EF](x > 0))", "AGEF x > 0"),
        ("[AW](x > 0),(y > 0)", "A(x > 0 W y > 0)"),
        ("[EU](x > 0),(y > 0) && true", "E(x > 0 U y > 0) && true"),
        ("A (W (x > 0), (y > 0))", "A(x > 0 W y > 0)"),
        ("U(x > 0),(S(x < 0),(B(y > 0),(false)))", "A(x > 0 U (x < 0 S (y > 0 B false)))"),
        ("G(x > 0 -> F y > 0)", "AG(x > 0 -> F y > 0)"),
        (
            "∀G(x ≥ 1 ∧ ¬y ≠ 2 → ∃F x ≤ 0 ∨ false ↔ true)",
            "AG(x >= 1 && !(y != 2) -> EF x <= 0 || false <-> true)",
        ),
        ("x > 0 U y > 0 R x < 0 && true", "A(x > 0 U (y > 0 R x < 0) && true)"),
        ("true -> false -> true", "true -> (false -> true)"),
        ("F x > 0 U y > 0", "A((F x > 0) U y > 0)"),
        ("(A x > 0) S y > 0", "A((A x > 0) S y > 0)"),
        ("Y P H x > 0", "AYOH x > 0"),
        ("AG A == 1", "AG A == 1"),
        ("AG 1 < A - 1", "AG 1 < A - 1"),
        ("U > 0 U U > 1", "A(U > 0 U U > 1)"),
        ("AG -x > 0", "AG(-x > 0)"),
        ("AG \"A - 1 > 0\"", "AG \"A - 1 > 0\""),
        ("FG\"x!y == 1\"", "AFG \"x!y == 1\""),
        ("AX!x!1 > x.y", "AX !(x!1 > x.y)"),
        ("(x + 1) * 2 % 3 >= (y > 0)", "(x + 1) * 2 % 3 >= (y > 0)"),
        ("F(terminated && terminated > 0)", "AF(terminated && terminated > 0)"),
        ("at(F) || at(012)", "at(F) || at(12)"),
    ];
    for (text, expected) in cases {
        assert_eq!(echo(text).unwrap_or_else(|error| panic!("{error}")), expected);
        assert_eq!(echo(expected).unwrap(), expected);
    }
}

#[test]
fn mistakes_come_with_a_remedy() {
    let mistakes = [
        "E x > 0 U y > 0",
        "AG A - 1 > 0",
        "AG xx > 0",
        "EFGx=0",
        "F at(13)",
        "AG x",
        "AG (x > 0",
        "x > 0 &&",
        "x >",
        "x > nondet()",
        "\"x > nondet()\"",
        "x / 0 > 1",
        "(F x > 0) + 1 > 0",
        "",
    ];
    insta::assert_snapshot!(mistakes.map(|text| format!("{}\n\n", echo(text).unwrap_err())).concat());
}

#[test]
fn fairness_and_assumptions_are_about_one_state() {
    let program = program();
    let pair = parse_fairness(&Source::new("pair", "((x > 0) && y > 0, !terminated)"), &program).unwrap();
    assert_eq!(
        [pair.request, pair.grant].map(|side| side.text(program.variables())),
        ["x > 0 && y > 0", "!terminated"]
    );
    assert!(parse_fairness(&Source::new("pair", "(F x > 0, true)"), &program).is_err());
    assert!(parse_condition(&Source::new("condition", "AG x > 0"), &program).is_err());
}

fn echo_fixpoints(text: &str) -> Result<String, Error> {
    let program = program();
    parse_fixpoint_formula(&Source::new("formula", text), &program)
        .map(|formula| formula.text(program.variables()))
}

#[test]
fn fixpoints_reach_as_far_right_as_they_can() {
    let cases = [
        ("true && mu Z.x > 0 || <>[]Z", "true && (mu Z. x > 0 || <> [] Z)"),
        ("(ν Z. □ Z) && ◇ μW. <~> W", "(nu Z. [] Z) && EX(mu W. <~> W)"),
        ("nu X. x > 0 && X X X", "A(nu X. x > 0 && XX X)"),
        ("E ~(x > 0 U X x' = y)", "E(x > 0 S (Y ~(x' == y)))"),
        ("mu Z. !(Z -> x > 0)", "mu Z. !(Z -> x > 0)"),
    ];
    for (text, expected) in cases {
        let echoed = echo_fixpoints(text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(echoed.replace(['(', ')'], ""), expected.replace(['(', ')'], ""));
        assert_eq!(echo_fixpoints(&echoed).unwrap(), echoed);
    }
    assert!(echo("mu Z. <> Z").unwrap_err().to_string().contains("absint mu"));
}

#[test]
fn boxes_are_spins_in_a_path_formula_and_modalities_elsewhere() {
    let as_module = |text: &str| parse_module_formula(&Source::new("formula", text), &program()).map(drop);
    for (text, expected) in [
        ("[]<>(x = 0)", "AGF x == 0"),
        ("□(x = 0 -> ◇ y = 0)", "AG(x == 0 -> F y == 0)"),
        ("E(x = 0 V y = 0)", "E(x == 0 R y == 0)"),
        ("AG <> x = 0", "AGF x == 0"),
    ] {
        assert_eq!(echo(text).unwrap(), expected);
    }
    for (text, expected, is_clear) in [
        ("∀□ ¬(x = 0)", "AG !(x == 0)", true),
        ("E([]<> x = 0 && <> y = 0)", "E(GF x == 0 && F y == 0)", true),
        ("A[](x = 0 -> nu Z. <> Z)", "AG(x == 0 -> (nu Z. <> Z))", true),
        ("nu Z. E(x = 0 U <> Z)", "nu Z. E(x == 0 U <> Z)", true),
        ("[]<> x = 0", "AXEX x == 0", false),
        ("AG <> x = 0", "AGEX x == 0", false),
    ] {
        assert_eq!(echo_fixpoints(text).unwrap(), expected);
        assert_eq!(as_module(text).is_ok(), is_clear, "{text}");
    }
}

#[test]
fn a_misplaced_fixpoint_variable_is_shown() {
    let mistakes = [
        "mu Z. x > 0 || !<> Z",
        "nu Z. Z -> x > 0",
        "nu Z. <> Z <-> true",
        "nu Z. E(F G Z)",
        "nu Z. X x > 0 && <> Z",
        "nu Z. F Z",
        "nu Z. X Y Z",
        "nu Z. X mu W. Z || Y W",
        "nu Z. X ~Z",
        "nu Z. O F x > 0 && X Z",
        "<~> x > 0 && A Y x > 0",
        "<> F x > 0",
    ];
    insta::assert_snapshot!(
        mistakes.map(|text| format!("{}\n\n", echo_fixpoints(text).unwrap_err())).concat()
    );
}
