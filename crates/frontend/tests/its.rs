//! ARI, SMT2 and KoAT: what a rule means, and what is refused.

use std::collections::BTreeSet;

use absint_arith::{Constraint, Cube, Int, Linear, Var};
use absint_frontend::{Error, Format, Source};
use absint_program::Program;
use itertools::iproduct;

fn read(format: Format, text: &str) -> Result<Program, Error> {
    format.parse(&Source::new("test", text))
}

fn ari(rule: &str) -> String {
    format!(
        "(format LCTRS) (theory Ints) ; a comment
        (define-fun twice ((n Int)) Int (+ n n))
        (fun f (-> Int Int Int)) (fun g (-> Int Int Int)) (entrypoint f)
        (rule {rule})"
    )
}

fn koat(rule: &str) -> String {
    format!("(GOAL COMPLEXITY) (STARTTERM (FUNCTIONSYMBOLS f)) (VAR x y z)\n(RULES # a comment\n{rule}\n)")
}

fn pushdown(initial: &str, relation: &str) -> String {
    format!(
        "(declare-sort Loc 0) (declare-const f Loc) (declare-const g Loc) (assert (distinct f g))
        (define-fun cfg_init ((pc Loc) (src Loc) (rel Bool)) Bool (and (= pc src) rel))
        (define-fun init_main ((pc Loc) (x^0 Int) (y^0 Int)) Bool (cfg_init pc f {initial}))
        (define-fun next_main ((pc Loc) (x^0 Int) (y^0 Int) (pc1 Loc) (x1 Int) (y1 Int)) Bool
          (or (cfg_trans2 pc f pc1 g {relation})))"
    )
}

fn point(x: i64, y: i64) -> Cube {
    let equal = |var, value: i64| Constraint::zero(Linear::from(Var(var)).plus(Int::new(-value)));
    Cube::new([equal(0, x), equal(1, y)]).unwrap()
}

/// Compares the first block with `relation`, over all small pairs of states.
#[track_caller]
fn check(format: Format, text: &str, relation: impl Fn(i64, i64, i64, i64) -> bool) {
    let program = read(format, text).unwrap_or_else(|error| panic!("{error}"));
    let transitions = program.edges().next().unwrap().block.transitions(|_| true);
    let mut expected_count = 0;
    for (x, y) in iproduct!(-3..=3, -3..=3) {
        let from_here: Vec<_> =
            transitions.iter().filter_map(|t| t.between(&point(x, y), &Cube::all())).collect();
        let reached = |&(a, b): &(i64, i64)| from_here.iter().any(|t| t.guard_into(&point(a, b)).is_some());
        let found: BTreeSet<_> = iproduct!(-4..=4, -4..=4).filter(reached).collect();
        let expected: BTreeSet<_> =
            iproduct!(-4..=4, -4..=4).filter(|&(a, b)| relation(x, y, a, b)).collect();
        assert_eq!(found, expected, "from ({x}, {y})");
        expected_count += expected.len();
    }
    assert!(expected_count > 0);
}

#[test]
fn a_rule_assigns_all_at_once() {
    let swap = |x, y, a, b| (a, b) == (y, x + y);
    check(Format::Ari, &ari("(f x y) (g y (+ x y))"), swap);
    check(Format::Ari, &ari("(f x y) (g a b) :guard (and (= a y) (= (+ x y) b))"), swap);
    check(Format::Koat, &koat("f(x, y) -> Com_1(g(y, x + y))"), swap);
    check(Format::Smt2, &pushdown("true", "(and (= y1 (+ x^0 y^0)) (= x1 y^0))"), swap);
}

#[test]
fn what_a_rule_leaves_open_is_arbitrary() {
    check(Format::Ari, &ari("(f x y) (g z z) :guard (> z x)"), |x, _, a, b| a == b && a > x);
    check(Format::Ari, &ari("(f x y) (g a b) :guard (= a b)"), |_, _, a, b| a == b);
    check(Format::Koat, &koat("f(x, y) -{1, 2}> g(z, y) [z != y]"), |_, y, a, b| a != y && b == y);
    check(Format::Smt2, &pushdown("true", "(= x1 x^0)"), |x, _, a, _| a == x);
    let even = "(and (exists ((x^0 Int)) (= x1 (* 2 x^0))) (= y1 x^0))";
    check(Format::Smt2, &pushdown("true", even), |x, _, a, b| a % 2 == 0 && b == x);
}

#[test]
fn the_left_side_is_matched() {
    check(Format::Ari, &ari("(f x x) (g x 1)"), |x, y, a, b| x == y && (a, b) == (x, 1));
    check(Format::Koat, &koat("f(-1, x) -> g(x, x)"), |x, y, a, b| x == -1 && (a, b) == (y, y));
}

#[test]
fn operators_mean_what_smt_lib_says() {
    let division = ari("(f x y) (g (div x y) (mod x y)) :guard (distinct y 0)");
    check(Format::Ari, &division, |x, y, a, b| y != 0 && (a, b) == (x.div_euclid(y), x.rem_euclid(y)));
    let by_constant = ari("(f x y) (g (div x (- 2)) (mod y 3))");
    check(Format::Ari, &by_constant, |x, y, a, b| (a, b) == (x.div_euclid(-2), y.rem_euclid(3)));
    let choice = ari("(f x y) (g (abs x) (ite (< -2 x y) (twice x) (- y 1 1)))");
    check(Format::Ari, &choice, |x, y, a, b| {
        (a, b) == (x.abs(), if -2 < x && x < y { 2 * x } else { y - 2 })
    });
    let logic = ari("(f x y) (g x y) :guard (let ((x y) (y x)) (=> (> x 0) (xor (> y 0) (= p (= x 1)) p)))");
    check(Format::Ari, &logic, |x, y, a, b| (a, b) == (x, y) && (y <= 0 || (x > 0) == (y == 1)));
}

#[test]
fn koat_has_the_usual_precedence() {
    let rule = koat("f(x, y) -> g(-x^2 + 1, 1 - y - 2 * x) :|: x > 1 || (x < 0 /\\ y = 1) && y >= 0");
    check(Format::Koat, &rule, |x, y, a, b| {
        (x > 1 || (x < 0 && y == 1)) && (a, b) == (1 - x * x, 1 - y - 2 * x)
    });
}

#[test]
fn koat_has_words_for_truth() {
    check(Format::Koat, &koat("f(x, y) -> g(x, y) :|: FALSE || x > 0 && TRUE"), |x, y, a, b| {
        x > 0 && (a, b) == (x, y)
    });
}

#[test]
fn every_state_at_the_entry_is_initial() {
    for (format, text) in [
        (Format::Ari, ari("(f x^0 y) (g 0 0)")),
        (Format::Koat, koat("f(x, y) -> g(0, 0)")),
        (Format::Smt2, pushdown("true", "true")),
    ] {
        let program = read(format, &text).unwrap();
        assert!(!program.has_set_up());
        assert_eq!(program.location_name(program.start()), "f");
        assert_eq!(program.variables(), ["x", "y"]);
    }
    let narrowed = pushdown("(> x^0 0)", "true");
    assert!(read(Format::Smt2, &narrowed).unwrap().has_set_up());
    check(Format::Smt2, &narrowed, |x, y, a, b| x > 0 && (a, b) == (x, y));
}

#[test]
fn a_quoted_symbol_is_no_numeral() {
    let rule = "(f x |2|) (g |1| |2|) :guard (and (= |1| (+ x 1)) (< |2| 2))";
    check(Format::Ari, &ari(rule), |x, y, a, b| y < 2 && (a, b) == (x + 1, y));
}

#[test]
fn other_spellings_of_smt_lib_are_read() {
    let relation =
        "(and (! ((_ divisible 2) x^0) :named even) (= x1 (next_value x^0)) (= y1 (as two Int)) known)";
    let text = pushdown("(! (< 0 1) :weight 3 :named known)", relation)
        .replace("(declare-const g Loc)", "(declare-fun g () Loc) (define-const two Int 2)")
        .replace("(assert (distinct f g))", "(assert (! (distinct f g) :named apart))")
        + "(define-fun next_value ((n Int)) Int (- n 1)) (check-sat) (get-model)";
    check(Format::Smt2, &text, |x, _, a, b| x % 2 == 0 && (a, b) == (x - 1, 2));
}

#[test]
fn a_long_conjunction_is_not_deep() {
    let guard = format!("{}true{}", "(and ".repeat(5000), " (> x 0))".repeat(5000));
    assert!(read(Format::Ari, &ari(&format!("(f x y) (g x y) :guard {guard}"))).is_ok());
}

#[test]
fn what_cannot_be_modelled_is_refused_by_name() {
    let deep = format!("(f x y) (g x {}y{})", "(- ".repeat(100_000), ")".repeat(100_000));
    let procedure = pushdown("true", "true") + "(define-fun call_main_p ((pc Loc)) Bool true)";
    let cases = [
        (Format::Koat, koat("f(x) -> Com_2(g(x), g(x))"), "line 3: a rule with several successors (`Com_2`)"),
        (Format::Koat, koat("f(x) -> g(g(x))"), "a function symbol inside a term"),
        (Format::Koat, koat("f(x) -> g(2^x)"), "an exponent that is not a constant"),
        (Format::Koat, koat("f(x) -> g(x) :+: g(0)"), "a probabilistic choice"),
        (Format::Koat, koat("f(x) -> f(x, x)"), "`f` has 2 arguments in this rule, and 1 before"),
        (Format::Koat, koat("h(x) -> g(x)"), "the program has no location `f`"),
        (Format::Koat, koat("f(x) -> g(x) :|: x"), "expected a condition, found a number"),
        (Format::Ari, ari("(f x y) (g (f x y) (f y x))"), "line 4: a rule with several successors"),
        (
            Format::Ari,
            ari("(f x y) (g x y) :guard (not (exists ((z Int)) (= z x)))"),
            "`exists` under a negation",
        ),
        (Format::Ari, ari("(f x y) (g x y) :guard (forall ((z Int)) (= z x))"), "`forall` is not supported"),
        (Format::Ari, ari("(f x y) (g x 1.5)"), "a constant that is not an integer"),
        (Format::Ari, ari("(f (+ x 1) y) (g x y)"), "an operation on the left"),
        (Format::Ari, ari("(f x y) (g x)"), "`g` takes 2 arguments, not 1"),
        (Format::Ari, ari(&deep), "nested more than 500 levels"),
        (Format::Ari, "(format TRS)".to_owned(), "a format other than `LCTRS`"),
        (Format::Smt2, procedure, "a call between procedures"),
        (Format::Smt2, pushdown("true", "(= z 1)"), "`z` is not declared"),
        (
            Format::Smt2,
            pushdown("true", "true").replace("(= pc src)", "true"),
            "differs from the format's own",
        ),
    ];
    for (format, text, message) in cases {
        let error = read(format, &text).expect_err(message);
        assert!(error.message().contains(message), "{error}");
    }
}
