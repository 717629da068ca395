//! C means what the compiler makes of it: integers, undefined behaviour, other files, the order of
//! evaluation, and the set-up.

use std::fs;

use insta::assert_snapshot;

use crate::c::{ask, check};
use crate::run_in;

fn main_with(body: &str) -> String {
    format!("int main(void) {{\n{body}\n}}")
}

#[track_caller]
fn assert_unknown(program: &str, question: &str, cause: &str) {
    let run = ask(program, question);
    assert!(run.status == 2 && run.stdout.contains(cause), "{program}\n{}", run.transcript());
}

#[test]
fn inputs_are_in_range_and_conversions_wrap() {
    for (body, holds) in [
        ("int n = nondet(); assert(n <= 2147483647 && (long)n + 1 > n);", true),
        ("unsigned have, need; int spare = have - need; assert(spare >= 0);", false),
        ("int m = 5; unsigned u = 7; assert(m < u && !(-m < u));", true),
        ("long wide = 1L << 32 | 5; int cut = wide; assert(cut == 5);", true),
        ("int top = 1 << 31; assert(top < 0 && top >> 31 == -1);", true),
        ("enum { A } e = A; assert(e - 1 > 0);", true),
        ("enum { A = -1 } e = A; assert(e < 0);", true),
        ("unsigned __int128 x = -1; assert(x >> 127 == 1);", true),
    ] {
        check(&[(&main_with(body), "safety", holds)]);
    }
}

#[test]
fn undefined_behaviour_is_found_with_its_kind_and_its_line() {
    for (statement, kind) in [
        ("return a + b;", "overflow"),
        ("a *= 3;", "overflow"),
        ("return -a;", "overflow"),
        ("return abs(a);", "overflow"),
        ("if (b) return a % b;", "overflow"),
        ("return 7 / a;", "division"),
        ("return 1u << a;", "shift"),
        ("return a >> 32;", "shift"),
        ("if (a >= 0 && a <= 3) table[a] = 0;", "index"),
        ("char buffer[a];", "size"),
        ("return __builtin_clz(a);", "builtin"),
        ("if (a == 9) __builtin_unreachable();", "builtin"),
    ] {
        let program = format!("int table[3];\nint main(void) {{ int a, b; ;\n{statement}\n}}");
        for question in ["safety", "terminate", "ctlstar true", "mu 'nu Z. [] Z'"] {
            let answer = ask(&program, &format!("{question} --json")).json();
            let context = format!("{statement} {question}: {answer}");
            assert_eq!(answer["verdict"], "fails", "{context}");
            assert!(answer["undefined"]["kind"] == kind && answer["undefined"]["line"] == 3, "{context}");
            assert_eq!(answer["over_integers"]["verdict"], "holds", "{context}");
        }
        check(&[(&program, "safety --conventions sv-comp", true)]);
    }
}

#[test]
fn an_operand_that_is_passed_over_is_not_undefined() {
    for body in [
        "int d; return d != 0 && 100 / d > 1;",
        "int a; return a == 2147483647 || a + 1 > 0;",
        "int a; return a > 0 ? a - 1 : sizeof(a / 0);",
    ] {
        check(&[(&main_with(body), "safety", true)]);
    }
    check(&[(&main_with("unsigned n = 99; assert(n < 32 && 8 >> n);"), "safety", false)]);
}

#[test]
fn nothing_that_comes_later_excuses_undefined_behaviour() {
    let blocked = main_with("int d; ; int q = 1 / d; assume(d != 0);");
    check(&[
        (&blocked, "ctlstar 'AG true'", false),
        (&main_with("int d; int q = 1 / d; assume(d != 0);"), "ctlstar 'AG true'", false),
        (&blocked, "ctlstar 'AG true' --fairness '(true, d != 0)'", false),
        (&blocked, "terminate --fairness '(true, d != 0)'", false),
        (&blocked, "module 'AG true' --environment exit", false),
        (&blocked, "ctlstar 'AG true' --method abstraction", false),
        (&blocked, "ctlstar 'AG true' --assume 'd > 0'", true),
    ]);
}

#[test]
fn the_answer_over_mathematical_integers_stands_beside_an_overflow() {
    let program = "int ticks, on;\nint main(void) {\n  for (;;) {\n    ticks++;\n    on = !on;\n  }\n}\n";
    assert_snapshot!(ask(program, "ctlstar 'AG AF on == 1'").transcript());
}

#[test]
fn the_options_choose_the_integers() {
    let (counting, long) = (main_with("int x; while (x > 0) x++;"), main_with("assert(sizeof(long) == 4);"));
    let with_headers =
        format!("#include <stdint.h>\n#include <stdio.h>\n{}", main_with("assert(SIZE_MAX == UINT32_MAX);"));
    check(&[
        (&counting, "terminate", false),
        (&counting, "terminate --wrap", true),
        (&counting, "terminate --conventions sv-comp", true),
        (&counting, "terminate --conventions mathematical", false),
        (&main_with("int a; return a / -1;"), "safety --wrap", false),
        (&main_with("int a; a++;"), "terminate --termcomp", true),
        (&long, "safety", false),
        (&long, "safety --data-model ILP32", true),
        (&with_headers, "safety --data-model ILP32", true),
    ]);
    assert_eq!(ask(&counting, "terminate --wrap --conventions mathematical").status, 3);
}

#[test]
fn another_file_changes_what_it_can_reach() {
    let calling = |declarations: &str, body: &str| {
        format!(
            "void poll(void), keep(int *); int peek(void) __attribute__((pure)); {declarations}\n{}",
            main_with(body)
        )
    };
    for (declarations, body, holds) in [
        ("int g;", "poll(); assert(g == 0);", false),
        ("int g;", "peek(); assert(g == 0);", true),
        ("static int g;", "poll(); assert(g == 0);", true),
        ("const int g = 1;", "poll(); assert(g == 1);", true),
        ("", "int x; keep(&x); x = 0; poll(); assert(x == 0);", false),
        ("", "int x = 0; poll(); assert(x == 0); keep(&x);", true),
        ("int g; extern int alias __asm__(\"g\");", "alias = 1; assert(g == 1);", true),
        ("static volatile int ready;", "assert(ready == ready);", false),
        ("", "volatile int i = 0; assert(i == 0);", true),
    ] {
        check(&[(&calling(declarations, body), "safety", holds)]);
    }
    check(&[
        (&calling("int g; volatile int v;", "poll(); assert(g == v);"), "safety --conventions sv-comp", true),
        ("volatile int v; int main(void) { for (;;); }", "ctlstar 'AG v == 0'", false),
        ("int main(int argc, char **argv) { assert(argc >= 0); }", "safety", true),
    ]);
    for (declarations, body) in [
        ("static int g; void reset(void) { g = 1; }", "poll(); assert(g == 0);"),
        ("static int g; int *const exposed = &g;", "poll(); assert(g == 0);"),
        ("static int g, *p = &g; void reset(void) { *p = 1; }", "poll(); assert(g == 0);"),
        ("int *slot;", "int g = 0; slot = &g; poll(); assert(g == 0);"),
    ] {
        assert_unknown(&calling(declarations, body), "safety", "whether `poll` changes `g`");
    }
    assert!(ask(&calling("", "poll();"), "terminate").stdout.contains("assuming     that poll returns"));
}

#[test]
fn no_verdict_hangs_on_a_library_function_that_is_not_known() {
    let with = |body: &str| {
        format!("#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint g;\n{}", main_with(body))
    };
    assert_unknown(&with("assert(strlen(\"ab\") == 2);"), "safety", "the result of `strlen`, on line 6");
    assert_unknown(
        &with("int x = 1; memset(&x, 0, sizeof x); assert(x == 0);"),
        "safety",
        "what `memset` writes",
    );
    assert_unknown(&with("int n = atoi(\"1\");"), "ctlstar 'n == 1'", "the result of `atoi`");
    assert_unknown(&with("; g = atoi(\"1\");"), "mu 'mu Z. g == 2 || <> Z'", "the result of `atoi`");
    check(&[
        (&with("int n = printf(\"a\"); assert(g == 0);"), "safety", true),
        (&with("int n = printf(\"a\"); assert(g == 1);"), "safety", false),
        (&with("int c = getchar(); assert(c >= EOF && c < 256);"), "safety", true),
        (&with("int x = 1; if (scanf(\"%d\", &x) < 1) assert(x == 1);"), "safety", true),
        (&with("char *a = malloc(1), *b = malloc(1); assert(!a || a != b);"), "safety", true),
        (&with("assert(malloc(1));"), "safety", false),
        (&with("const char *a = \"x\", *b = \"x\"; assert(a == b);"), "safety", true),
    ]);
}

#[test]
fn a_certificate_cannot_choose_the_result_of_a_library_function() {
    let folder = tempfile::tempdir().unwrap();
    for (body, question) in [
        ("; assert(f() != 3);", "safety"),
        ("; n = f(); assert(n != 3);", "safety"),
        ("n = f();", "mu '[] n != 3'"),
        ("int m = f();", "ctlstar 'm != 3'"),
    ] {
        let write = |name: &str| {
            let program = format!("int n, {name}(void) __attribute__((pure));\n{}", main_with(body));
            fs::write(folder.path().join("a.c"), program.replace("f()", &format!("{name}()"))).unwrap();
        };
        write("f");
        let (command, formula) = question.split_once(' ').unwrap_or((question, ""));
        assert_eq!(run_in(folder.path(), &format!("{command} a.c {formula} --certificate proof")).status, 1);
        assert_eq!(run_in(folder.path(), "check a.c proof").status, 0, "{body}");
        write("getpid");
        assert_eq!(run_in(folder.path(), "check a.c proof").status, 1, "{body}");
    }
}

#[test]
fn a_programs_own_assertion_is_an_error_and_runs_too() {
    let stuck =
        "void __VERIFIER_assert(int c) { while (!c); } int main(void) { int x; __VERIFIER_assert(x); }";
    let going_on = "int seen; void reach_error(void) { seen = 1; } int main(void) { reach_error(); seen++; }";
    check(&[
        (stuck, "safety", false),
        (stuck, "terminate", false),
        (stuck, "terminate --assume 'x != 0'", true),
        (going_on, "safety", false),
        (going_on, "ctlstar 'AF(at(ERROR) && AF seen == 2)'", true),
        ("void __VERIFIER_assert(int); int main(void) { __VERIFIER_assert(1L << 32); }", "safety", false),
        ("#define NDEBUG\n#include <assert.h>\nint main(void) { assert(0); }", "safety", true),
        (
            "int main(void) { int x; klee_assume(x > 0); __CPROVER_assert(x > 0, \"\"); sassert(x); }",
            "safety",
            true,
        ),
        ("int main(void) { __CPROVER_assert(0, \"never\"); }", "safety", false),
    ]);
}

#[test]
fn every_order_of_evaluation_counts() {
    let with = |body: &str| {
        let functions = "static int g, h; static int next(void) { return ++g; } static int other(void) { return ++h; }
            static int spin(int n) { while (n); return 0; } static int pair(int a, int b) { return 10 * a + b; }";
        format!("{functions}\n{}", main_with(body))
    };
    for (body, holds) in [
        ("int r = pair(next(), next()); assert(r == 12 || r == 21);", true),
        ("assert(pair(next(), next()) == 12);", false),
        ("assert(pair(next(), next()) == 21);", false),
        ("assert(g + next() == 1);", false),
        ("assert(g + next() == 2);", false),
        // The read can come between the two calls.
        ("assert(pair(g, next() + next()) != 13);", false),
        ("g += next(); assert(g == 2);", true),
        ("assert((next(), g) == 1 && next() == 2 && g == 2);", true),
        ("int zero = 0; return spin(1) + 1 / zero;", false),
        ("return spin(0) + spin(0) + spin(0) + spin(0) + spin(0) + spin(0);", true),
    ] {
        check(&[(&with(body), "safety", holds)]);
    }
    let both = with("; return next() + other();");
    check(&[(&both, "ctlstar 'EF g > h && EF h > g'", true)]);
}

#[test]
fn the_declarations_and_assumptions_that_open_main_are_the_set_up() {
    let helped = "int positive(void) { int n = nondet(); assume(n > 0); return n; } int main(void) { int x = positive(); }";
    let flags = "#include <stdbool.h>\nenum { RED, GREEN } light; bool go; int main(void) { light = GREEN; go = true; }";
    check(&[
        (&main_with("int x = 0; while (x < 3) x++;"), "ctlstar 'x == 0 && AG x >= 0'", true),
        (&main_with("int n = nondet(); assume(n >= 0); int m = n;"), "ctlstar 'n >= 0 && m == n'", true),
        (&main_with("; for (int i = 5; i < 9; i++);"), "ctlstar 'AG i >= 5'", true),
        (&main_with("; int late = nondet();"), "ctlstar 'late == 0 && EF late == 1'", true),
        (helped, "ctlstar 'x > 0'", true),
        (flags, "ctlstar 'light == RED && !go && AG(go -> light == GREEN) && AF \"light == GREEN\"'", true),
    ]);
    let narrowed = ask(&main_with("int n; assume(n >= 0); while (n > 0) n--;"), "ctlstar 'AF n == 0'");
    assert_eq!((narrowed.status, &narrowed.stderr[..]), (0, ""));
}

#[test]
fn undefined_behaviour_in_the_set_up_has_a_precondition_on_the_inputs() {
    let run = ask(&main_with("int d = nondet(), q = 100 / d;\nwhile (d > 0) d--;"), "terminate");
    assert!(run.stdout.contains("fails when   d == 0      (exact)\n"), "{}", run.transcript());
    assert!(run.stdout.contains("division by zero on line 2"), "{}", run.transcript());
    // The divisor is changed before the set-up ends, which must not make a later zero the divisor.
    check(&[(&main_with("int d = 1, q = 100 / d, old = d--;"), "safety", true)]);
}

#[test]
fn a_certificate_is_checked_under_its_own_conventions() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.c"), main_with("long x; while (x > 0) x += STEP;")).unwrap();
    for (options, status) in [("", 1), ("--wrap --data-model ILP32", 0), ("--conventions sv-comp", 0)] {
        let run = run_in(folder.path(), &format!("terminate a.c -D STEP=2 {options} --certificate proof"));
        assert_eq!(run.status, status, "{}", run.transcript());
        let check = run_in(folder.path(), "check a.c proof");
        assert!(check.status == 0 && check.stdout.contains("-D STEP=2"), "{}", check.transcript());
    }
    assert_eq!(run_in(folder.path(), "check a.c proof --conventions gcc").status, 1);
}

#[test]
fn wrapping_costs_the_same_whatever_the_width() {
    for ty in ["unsigned char", "unsigned", "unsigned long", "unsigned __int128"] {
        for (body, holds) in [
            ("int m; T u; assume(m >= 0 && m < u); assert((T)m < u);", true),
            ("T x; int high = x >> (8 * sizeof x - 4); assert(high < 16);", true),
            ("T x, y; assert((T)(x * 5) != 7 || y);", false),
            ("T x; T y = x << 3; assert(y % 8 == 0);", true),
        ] {
            check(&[(&format!("typedef {ty} T; {}", main_with(body)), "safety", holds)]);
        }
    }
}
