//! Input at and past each limit. It is read on a stack of 2 MB and within a number of steps.

use absint_budget::{self as budget, Stop};
use absint_frontend::manifest::Manifest;
use absint_frontend::{Error, Format, MAX_NESTING, Source, parse_fixpoint_formula, parse_t2};
use absint_program::{Conventions, Dialect};

const STACK_BYTES: usize = 2 << 20;
const STEPS: u64 = 30_000_000;

/// The message of a refusal.
fn confined(read: impl FnOnce() -> Result<(), Error> + Send) -> Result<(), String> {
    let work =
        || budget::attempt(STEPS, read).expect("it ends within the steps").map_err(|error| error.to_string());
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

/// C has mathematical integers, so that constants can grow and arrays are not checked.
fn read(format: Format, text: &str) -> Result<(), String> {
    let dialect = Dialect { conventions: Conventions::Mathematical, ..Dialect::default() };
    confined(|| format.parse_in(&dialect, &Source::new("input", text)).map(drop))
}

fn formula(text: &str) -> Result<(), String> {
    let program = parse_t2(&Source::new("input", t2("x"))).unwrap();
    confined(|| parse_fixpoint_formula(&Source::new("formula", text), &program).map(drop))
}

#[track_caller]
fn assert_refused(outcome: Result<(), String>, cause: &str) {
    let message = outcome.expect_err(cause);
    assert!(message.contains(cause) && message.len() < 2000, "{cause}: {message:.2000}");
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn t2(value: &str) -> String {
    format!("START: 0; FROM: 0; x := {value}; TO: 1;")
}

fn c(body: &str) -> String {
    format!(
        "struct s s; int a[1]; int f(int n) {{ return n; }} int main() {{ int x, y; unsigned u; {body}; }}"
    )
}

fn ari(guard: &str) -> String {
    format!("(format LCTRS) (fun f (-> Int Int)) (entrypoint f) (rule (f x) (f x) :guard {guard})")
}

fn koat(guard: &str) -> String {
    format!("(STARTTERM (FUNCTIONSYMBOLS f)) (RULES f(x) -> f(x) :|: {guard})")
}

/// Each construct is what stands before and after its operand, and how many levels it takes.
#[track_caller]
fn check_nesting(read: impl Fn(&str) -> Result<(), String>, core: &str, constructs: &[(&str, &str, usize)]) {
    for &(before, after, levels) in constructs {
        let nested = |times: usize| read(&format!("{}{core}{}", before.repeat(times), after.repeat(times)));
        assert_eq!(nested((MAX_NESTING - 10) / levels), Ok(()), "{before}{after}");
        assert_refused(nested(MAX_NESTING + 1), "500 levels");
        assert_refused(nested(20_000), "500 levels");
    }
}

#[test]
fn t2_nests_up_to_the_limit() {
    let constructs = [
        ("-", "", 1),
        ("!", "", 1),
        ("", " * x", 1),
        ("(1 + ", ")", 1),
        ("(x && ", ")", 1),
        ("(x < ", ")", 1),
    ];
    check_nesting(|text| read(Format::T2, &t2(text)), "x", &constructs);
}

#[test]
fn c_nests_up_to_the_limit() {
    let read = |text: &str| read(Format::C, &c(text));
    let expressions = [
        ("!", "", 1),
        ("(", ")", 1),
        ("(1 + ", ")", 1),
        ("(char) ", "", 1),
        ("a[0] = ", "", 1),
        ("x ? 1 : ", "", 1),
        ("f(", ")", 1),
        ("a[", "]", 1),
        ("sizeof ", "", 1),
        ("sizeof(int[", "])", 2),
        ("(x++ && ", ")", 1),
        ("(x, ", ")", 1),
        ("({ ", "; })", 2),
        ("_Generic(0, int: ", ")", 1),
        ("(typeof(", "))0", 2),
    ];
    check_nesting(read, "x", &expressions);
    assert_refused(read(&format!("s{}", ".a".repeat(MAX_NESTING + 1))), "500 levels");
    let statements = [
        ("{", "}", 1),
        ("if (x) ", "", 1),
        ("while (x) ", "", 1),
        ("do ", " while (x);", 1),
        ("switch (x) case 1: ", "", 2),
    ];
    check_nesting(read, ";", &statements);
    check_nesting(read, "int x;", &[("struct { ", " } s;", 1)]);
    check_nesting(read, "int g()", &[("int g(", ")", 1)]);
}

#[test]
fn calls_nest_up_to_the_limit() {
    let chain = |length: usize| {
        let callers = each(length, |n| format!("void f{}() {{ f{n}(); }}", n + 1));
        read(Format::C, &format!("void f0() {{}} {callers} int main() {{ f{length}(); }}"))
    };
    assert_eq!(chain(MAX_NESTING / 2 - 1), Ok(()));
    assert_refused(chain(MAX_NESTING / 2 + 1), "500 levels");
}

#[test]
fn rules_nest_up_to_the_limit() {
    let conditions = [
        ("(not ", ")", 1),
        ("(xor true ", ")", 1),
        ("(= true ", ")", 1),
        ("(ite p q ", ")", 1),
        ("(let ((y 1)) ", ")", 1),
        ("(exists ((y Int)) ", ")", 1),
    ];
    check_nesting(|text| read(Format::Ari, &ari(text)), "(> x 0)", &conditions);
    let terms = [("(- 1 ", ")", 1), ("(div x ", ")", 1), ("(* x ", ")", 1)];
    check_nesting(|text| read(Format::Ari, &ari(&format!("(> 0 {text})"))), "x", &terms);
    check_nesting(
        |text| read(Format::Koat, &koat(&format!("0 < {text}"))),
        "x",
        &[("- ", "", 1), ("", " * x", 1)],
    );
}

#[test]
fn formulas_nest_up_to_the_limit() {
    let constructs = [
        ("!", "", 1),
        ("AG ", "", 2),
        ("Y ", "", 1),
        ("~", "", 1),
        ("<> ", "", 1),
        ("mu Z. ", "", 1),
        ("true U ", "", 1),
        ("true -> ", "", 1),
        ("", " <-> true", 1),
        ("", " * 2", 1),
    ];
    check_nesting(formula, "x > 0", &constructs);
}

#[test]
fn flat_input_takes_steps_in_proportion() {
    const LENGTH: usize = 30_000;
    let comment = format!("/* {} */", "* é ".repeat(LENGTH));
    for (format, text) in [
        (Format::T2, t2(&format!("{comment} {}1", "x - ".repeat(LENGTH)))),
        (Format::Koat, koat(&format!("{}1 > 0", "x - ".repeat(LENGTH)))),
        (Format::C, c(&format!("{comment} u = u{}", " * u".repeat(LENGTH)))),
        (Format::C, c(&"{ static int n; }".repeat(LENGTH))),
        (Format::C, c(&"if (x == 1) y = 1; else ".repeat(LENGTH))),
    ] {
        assert_eq!(read(format, &text), Ok(()), "{text:.200}");
    }
    assert_eq!(
        formula(&format!("nu Z. X Z && {}({}true)", "Y ".repeat(100), "x = 1 && ".repeat(LENGTH))),
        Ok(())
    );
}

#[test]
fn fixpoints_take_steps_in_proportion_to_their_depth() {
    let binders = each(200, |n| format!("nu Z{n}. X "));
    assert_eq!(formula(&format!("{binders}({}Z199)", "x = 1 && ".repeat(5000))), Ok(()));
}

#[test]
fn a_system_grows_only_so_much() {
    let squares = format!("(let ((a 3)) {}(> x a){})", "(let ((a (* a a))) ".repeat(60), ")".repeat(60));
    let copies = format!("(let ((a {})) (and {}))", "9".repeat(100_000), "(> x a)".repeat(20_000));
    let doubling = each(40, |n| format!("(define-fun d{} () Bool (and d{n} d{n}))", n + 1));
    let state = |prefix: &str| format!("({prefix} Loc) {}", each(3000, |n| format!("({prefix}{n} Int)")));
    let unconstrained = format!(
        "(declare-const l Loc) (define-fun init_main ({0}) Bool (cfg_init p l true))
         (define-fun next_main ({0} {1}) Bool (or {2}))",
        state("p"),
        state("q"),
        "(cfg_trans2 p l q l true)".repeat(3000)
    );
    for (format, text) in [
        (Format::Ari, ari(&squares)),
        (Format::Ari, ari(&copies)),
        (Format::Ari, ari(&format!("(distinct {})", each(20_000, |n| format!("a{n} "))))),
        (Format::Ari, ari("d40") + "(define-fun d0 () Bool true)" + &doubling),
        (Format::Koat, koat(&format!("x > {}2{}", "(".repeat(9), "^64)".repeat(9)))),
        (Format::Smt2, unconstrained),
    ] {
        assert_refused(read(format, &text), "limit of 2000000 terms");
    }
}

#[test]
fn a_c_program_grows_only_so_much() {
    let inlined = |body: &str| {
        let callers = each(30, |n| format!("void f{}() {{ f{n}(); f{n}(); }}", n + 1));
        format!("void f0() {{ {body}; }} {callers} int main() {{ f30(); }}")
    };
    let choices = "(x ? 1 : 2) + ".repeat(12);
    for text in [
        inlined(&format!("typedef int t{}", each(5000, |n| format!(", t{n}")))),
        inlined(&format!("{}int a", "const ".repeat(5000))),
        c(&format!("x = {choices}{}1", "y + ".repeat(20_000))),
        c(&format!("switch ({choices}1) {{ {}; }}", each(20_000, |n| format!("case {n}: ")))),
    ] {
        assert_refused(read(Format::C, &text), "limit of 5000000 operations");
    }
}

#[test]
fn c_has_limits_on_constants_and_names() {
    let tower = each(60, |n| format!("a{} = a{n} * a{n}, ", n + 1));
    let shifted = |times: usize| c(&format!("x = 1L{}", " << 1".repeat(times)));
    assert_eq!(read(Format::C, &shifted(1023)), Ok(()));
    for text in [shifted(1024), c(&format!("enum {{ a0 = 3, {tower} }}")), c(&"7".repeat(400))] {
        assert_refused(read(Format::C, &text), "limit of 1024 bits");
    }
    assert_eq!(read(Format::C, &c(&format!("int {}", "n".repeat(1000)))), Ok(()));
    assert_refused(read(Format::C, &c(&format!("int {}", "n".repeat(1001)))), "limit of 1000 characters");
}

#[test]
fn a_mistake_in_long_input_is_told_briefly() {
    let long = "n".repeat(200_000);
    assert_refused(read(Format::T2, &t2(&format!("1 {long}"))), "expected `;`");
    assert_refused(read(Format::C, &"/* ".repeat(200_000)), "unterminated comment");
    assert_refused(read(Format::PreprocessedC, &"/* ".repeat(200_000)), "never closed");
    assert_refused(
        read(Format::Ari, &format!("(format LCTRS) (fun {long}a Int) (entrypoint {long}b)")),
        "nearest name",
    );
    assert_refused(formula(&format!("{}q > 0", "A".repeat(200_000))), "has no variable");
    let manifest = |text: &str| confined(|| Manifest::parse(&Source::new("input", text)).map(drop));
    assert_refused(manifest(&format!("{long} = 1")), "unknown field");
    assert_refused(manifest(&format!("a = {}", "[".repeat(200_000))), "recursion");
}

#[test]
fn every_reader_stops_with_its_budget() {
    let sum = "x + ".repeat(5000);
    for (format, text) in [
        (Format::T2, t2(&format!("{sum}1"))),
        (Format::C, c(&format!("{sum}1"))),
        (Format::Koat, koat(&format!("{sum}1 > 0"))),
        (Format::Ari, ari(&format!("(> {})", "x ".repeat(5000)))),
        (Format::Smt2, "(check-sat)".repeat(5000)),
        (Format::Kripke, format!("init s{}", ", s".repeat(5000))),
    ] {
        let read = || drop(format.parse(&Source::new("input", &text)));
        assert_eq!(budget::attempt(1000, read), Err(Stop::Effort), "{format:?}");
    }
}
