//! What C programs mean, what is refused, and how answers name their lines and variables.

use std::fs;

use insta::assert_snapshot;

use crate::{Run, absint_on, run_in};

pub fn ask(program: &str, question: &str) -> Run {
    let (command, rest) = question.split_once(' ').unwrap_or((question, ""));
    absint_on(program, &format!("{command} input.t2 --format c {rest}"))
}

/// Each case is a program, a question, and whether the property holds.
#[track_caller]
pub fn check(cases: &[(&str, &str, bool)]) {
    for &(program, question, holds) in cases {
        let run = ask(program, question);
        assert_eq!(run.status, i32::from(!holds), "{program}\n{question}\n{}", run.transcript());
    }
}

#[test]
fn a_statement_is_one_step() {
    let comma = "int x, y; int main() { x = 1, y = 1; x = y ? x++, y++, 2 : 0; }";
    let call = "int x; int f() { x = 1; return 2; } int main() { x = f(); }";
    check(&[
        (comma, "ctlstar 'AG x == y && AX x == 1 && AX AX (x == 2 && terminated)'", true),
        ("int x, y; int main() { x = 1; y = 1; }", "ctlstar 'AG x == y'", false),
        ("int x; int main() { int y; { } if (x) x = 5; x = 1; }", "ctlstar 'X x == 0 && X X x == 1'", true),
        (call, "ctlstar 'X x == 0 && X X x == 1 && X X X x == 1 && X X X X x == 2'", true),
        // Both outcomes of the test leave one state, so neither is a dead end.
        (
            "int x; int f() { return nondet(); } int main() { if (f()) x = 1; }",
            "ctlstar 'EF x == 1 && EG x == 0'",
            true,
        ),
    ]);
}

#[test]
fn what_is_left_open_has_any_value_of_its_type() {
    let again = "int main() { for (int i = 0; i < 2; i++) { int x; if (i) assert(x == 1); x = 1; } }";
    let skipped = "int main() { { int x = 1; } goto in; { int x = 1; in: assert(x == 1); } }";
    check(&[
        ("int g; int g; static int h; int main() { assert(g == 0 && h == 0); }", "safety", true),
        ("extern int g; int main() { assert(g == 0); }", "safety", false),
        ("int main() { unsigned char c; _Bool b; assert(c <= 255 && b * 2 <= 2); }", "safety", true),
        ("unsigned short f(); int main() { assert(f() < 65535); }", "safety", false),
        (
            "int __VERIFIER_nondet_bool(); int main() { assert(__VERIFIER_nondet_bool() / 2 == 0); }",
            "safety",
            true,
        ),
        ("int main(int n, char **v) { assert(n < 1000000000); }", "safety", false),
        ("int f(int a) { if (a) return 1; } int main() { f(1); assert(f(0) == 1); }", "safety", false),
        (again, "safety", false),
        (
            "extern int g; int main() { g = 1; goto in; { extern int g; in: assert(g == 1); } }",
            "safety",
            true,
        ),
        (skipped, "safety", false),
        ("int main() { { int x = 1; } switch (0) { int x; case 0: assert(x == 1); } }", "safety", false),
    ]);
}

#[test]
fn over_mathematical_integers_only_int_and_long_are_unbounded() {
    let mathematical = |cases: &[(&str, &str, bool)]| {
        for &(program, question, holds) in cases {
            check(&[(program, &format!("{question} --conventions mathematical"), holds)]);
        }
    };
    mathematical(&[
        ("int main() { int x = 1; while (x > 0) x++; }", "terminate", false),
        ("int main() { long x; assert(x < 100000000000000000000); }", "safety", false),
        ("int main() { unsigned x = 1u / 0; assert(x <= 4294967295); }", "safety", true),
        ("int main() { unsigned x = 1u / 0; assert(x != 7); }", "safety", false),
        ("int main() { int n = 32; assert((1u << n) != 7); }", "safety", false),
        ("int main() { unsigned x = 1; while (x > 0) x++; }", "terminate", true),
        ("int main() { char x = 1; while (x > 0) x++; }", "terminate", true),
        ("int main() { int x; unsigned u = x; assert((u - x) == 0 && -1 > 0u); }", "safety", true),
    ]);
}

#[test]
fn bit_operations_are_sound_on_both_sides() {
    check(&[
        ("int main() { unsigned x; while (x) x &= x - 1; }", "terminate", true),
        ("int main() { int x; x |= 5; x &= ~4; assert(x & 1); assert(!(x & 4)); }", "safety", true),
        ("int main() { int x; assert((x & 10) != 8); }", "safety", false),
        ("int main() { int x; assume(x < 0); while (x) x >>= 1; }", "terminate", false),
    ]);
    // True, though not by the bounds on `&` alone.
    let run =
        ask("int main() { unsigned x, y; assume(x % 2 == 0); assert((x & y) != 1); }", "safety --timeout 2");
    assert!(matches!(run.status, 0 | 2), "{}", run.transcript());
}

#[test]
fn proofs_about_bits_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    for (command, body) in [
        ("terminate", "unsigned x; while (x) x &= x - 1;"),
        ("safety", "int x, y; assume(x < 0 && y < 0); assert((x | y) < 0 && (x & y) <= x);"),
        ("safety", "int x; assert((x & 10) != 8);"),
        ("safety", "int x; assume(x >= 0); assert((x & ~5) != 5);"),
        ("safety", "int x, y; assert(y != 6 || (x & y) != 1);"),
        ("terminate", "exit: start: for (unsigned char c = 1; c; c++);"),
    ] {
        fs::write(folder.path().join("a.c"), format!("int main() {{ {body} }}")).unwrap();
        assert!(run_in(folder.path(), &format!("{command} a.c --certificate proof")).status <= 1, "{body}");
        let check = run_in(folder.path(), "check a.c proof");
        assert_eq!(check.status, 0, "{body}: {}", check.transcript());
    }
}

#[test]
fn a_counterexample_is_in_lines_and_names() {
    let program = "int twice(int n) {\n  return 2 * n;\n}\nint main() {\n  int x;\n  assume(x > 2);\n  assert(twice(x) != 6);\n}\n";
    let transcript = ask(program, "safety").transcript();
    assert_eq!(ask(&program.replace('\n', "\r"), "safety").transcript(), transcript);
    assert_snapshot!(transcript);
}

#[test]
fn a_failed_assumption_is_no_run() {
    let narrowed = "int x; int main() { x = nondet(); assume(x > 0); }";
    let marked = "void __VERIFIER_assert(int c) { if (!c) { ERROR: goto ERROR; } } int main() { __VERIFIER_assert(0); }";
    check(&[
        (narrowed, "ctlstar 'AF x > 0 && !EF x < 0'", true),
        ("int main() { assert(0); assume(0); }", "safety", false),
        ("int main() { assume(0); assert(0); }", "safety", true),
        ("int main() { if (nondet()) abort(); else exit(0); reach_error(); }", "safety", true),
        ("int main() { for (;;) assert(0); }", "terminate", true),
        ("int main() { }", "safety", true),
        ("int f(void) __asm__(\"g\"); int main() { goto end; assert(0); end: }", "safety", true),
        (marked, "safety", false),
        (marked, "ctlstar 'AF at(ERROR)'", true),
    ]);
}

#[test]
fn pointers_are_followed_where_their_target_is_known() {
    let through = "int g; void set(int *p) { *p = 2; } void pass(int q[]) { set(q); q[0]++; }
                   int main() { int x = 0, *p = &x; pass(&g); pass(p); assert(g == 3 && x == 3 && p && p != &g); }";
    let unused = "#include <stdio.h>\nstruct s { int a; } r; char *name; float f;
                  void log(char *text, double d) {}
                  int main() { int a[2][2] = {{1}}, i = 0; a[i++][0] = 1; r.a = 1; f *= 2; log(\"a\" \"b\", f);
                  printf(\"%d\", a[0][0], sizeof r); assert(i == 1 && name == NULL && sizeof \"a\\n\" == 3); }";
    check(&[
        (through, "safety", true),
        (unused, "safety", true),
        ("int main() { int x = 0; scanf(\"%d\", &x); assert(x == 0); }", "safety", false),
        (
            "void show(const int *); int main() { int x = 0; show(&x); assert(x == 0); }",
            "safety --conventions sv-comp",
            true,
        ),
    ]);
}

#[test]
fn the_size_of_an_array_has_its_effects() {
    check(&[
        ("int main() { int n = 1; char a[n++][n += 2]; assert(n == 4); }", "safety", true),
        ("int f() { assert(0); return 1; } int main() { int a[f()]; }", "safety", false),
        ("int main() { int a[2][2], *row = a[1]; row[0] = 1; }", "safety", true),
    ]);
}

#[test]
fn attributes_that_change_a_program_are_followed() {
    let narrow = "typedef unsigned int u8 __attribute__ ((__mode__ (__QI__)));
                  int main() { u8 n = 255; n++; assert(n == 0); }";
    let calling = |declaration: &str| format!("{declaration}; int main() {{ f(0); assert(0); }}");
    check(&[
        (narrow, "safety", true),
        (
            &calling("void f(int) __attribute__((cold)) __attribute__((nothrow, __noreturn__))"),
            "safety",
            true,
        ),
        (&calling("_Noreturn void f(int)"), "safety", true),
        (&calling("_Noreturn void g(void); void f(int)"), "safety", false),
        (&calling("void f(int), g(void) __attribute__((noreturn))"), "safety", false),
        (&calling("void f(void (*g)(void) __attribute__((noreturn)))"), "safety", false),
    ]);
}

#[test]
fn a_pointer_is_shown_by_its_target() {
    let run = ask("int main() {\n int x = 0, *p = &x;\n p = 0;\n assert(p);\n}", "safety");
    assert!(run.stdout.contains("p = &x") && run.stdout.contains("p = NULL"), "{}", run.transcript());
}

#[test]
fn a_graph_numbers_the_values_within_a_step() {
    let run = ask("int main() { int x, y; y = x++; }", "graph --conventions mathematical");
    assert!(run.stdout.contains(r##""#1 := x\nx := x + 1\ny := #1""##), "{}", run.transcript());
}

#[test]
fn names_follow_scopes() {
    let shadowed = "int x = 1; int f(int x) { return x; } int main() { int x = 2, y = f(3); { int y = 4; } }";
    let types = "typedef int T; typedef enum { false, true } bool; int f(int T) { T *= 2; return T; }
                 int main() { T a = true; { int T = 3; a = T + a; } T b = f(a); assert(b == 8); }";
    check(&[
        (shadowed, "ctlstar 'AG x == 1 && AF (main.x == 2 && f.x == 3 && y == 3 && y.2 == 4)'", true),
        (types, "safety", true),
        ("main() { bool b = 2; assert(b == true); }", "safety", true),
    ]);
}

#[test]
fn labels_and_lines_name_places() {
    let program = "# 70 \"other.c\"\nint x;\nvoid f() {\n  in: x++;\n}\nint main() {\n  f(); f();\n  return 0;\n  dead: ;\n}\n";
    check(&[
        (program, "ctlstar 'AG (at(in) <-> at(4)) && AF (at(in) && x == 0) && AF (at(in) && x == 1)'", true),
        (program, "ctlstar 'AG (at(8) -> x == 2) && AG !at(dead) && AF at(exit)'", true),
        (program, "safety --error-location dead", true),
        (program, "safety --error-location 4", false),
    ]);
    let backward = ask(program, "invariants --backward 'at(in) && x == 1' --json").json();
    assert_eq!(backward["invariants"]["4.2"], "(= x 1)");
    assert!(
        ask(program, "ctlstar 'AF at(5)'").stderr.contains("no statement of the program begins on line 5")
    );
}

#[test]
fn what_could_change_the_answer_is_refused_by_name() {
    let doubling = (0..30).map(|n| format!("void f{}() {{ f{n}(); f{n}(); }}", n + 1)).collect::<String>();
    let cases = [
        ("int f(int n) { return n ? f(n - 1) : 0; } int main() { f(1); }", "recursion"),
        ("int main() { int a[2]; if (a[0]) return 1; }", "reading from an array"),
        ("void f(int n) { while (n); } int main() { int a[2]; f(a[0]); }", "reading from an array"),
        ("struct s { int a; } r; int main() { int x = r.a; }", "reading from a struct"),
        ("int main() { int x = 1.5 * 2; }", "floating-point"),
        ("int main() { int x, y, *p = &x; p = &y; *p = 1; }", "a pointer with an unknown target"),
        ("int main() { int x; fill(&x); }", "`fill` is not declared"),
        ("int a[2]; int main() { a[0] += 1; }", "may be undefined"),
        ("int main() { int n, a[n]; a[0] = 1; }", "whose length is no constant"),
        ("int a[2]; float f; int main() { a[0] = f; }", "floating-point"),
        ("int main() { char *s = \"a\"; s[0] = 0; }", "changes a constant"),
        ("int main() { int x = 0; asm(\"incl %0\" : \"+r\"(x)); }", "`asm`"),
        ("#pragma GCC optimize(\"-fwrapv\")\nint main() {}", "this pragma"),
        ("int main() { return __builtin_cpu_is(\"amd\"); }", "`__builtin_cpu_is`"),
        ("int main() { int i = 0; i = i++; }", "in no order"),
        ("int main() { int i = 0, *p = &i; return i++ + *p; }", "in no order"),
        ("int g; int f() { return g++; } int main() { return (g && g) + f(); }", "too many ways"),
        ("int f(n) long n; { return n; } int main() { return f(1); }", "without a prototype"),
        ("int main() { int x; *(char *)&x = 1; }", "not to its integer type"),
        ("int main() { int x, y; if (&x < &y) x = 1; }", "pointer arithmetic"),
        ("int main() { int x; x = (long)&x; }", "using a pointer as a number"),
        ("#include <stdlib.h>\nvoid f() {} int main() { atexit(f); }", "a pointer to a function"),
        ("int main() { int a[2][2]; assert(a[0] == a[0]); }", "the address of a row"),
        ("int main() { int a[2][2], *p = (int *)a; assert(p[0]); }", "reading from an array"),
        ("int main() { int n; n = sizeof(int[n++]); }", "an assignment in this size"),
        ("__attribute__((constructor)) void f() { assert(0); } int main() {}", "the attribute `constructor`"),
        ("void f(int *p); int main() { int x __attribute__((cleanup(f))); }", "the attribute `cleanup`"),
        ("typedef int big __attribute__((mode(V4SI))); int main() {}", "the attribute `mode`"),
        ("int main() { asert(0); }", "the nearest name is `assert`"),
        ("int main() { goto out; }", "no label `out`"),
        ("int main() { switch (0) { case 1: case 2 - 1: ; } }", "there already"),
        ("int x; unsigned x; int main() {}", "already declared"),
        ("int f() {}", "no function `main`"),
        ("#include <absent.h>", "absent.h"),
        (&format!("void f0() {{}} {doubling} int main() {{ f30(); }}"), "larger than the limit"),
        (&format!("int main() {{ return {}1; }}", "!".repeat(9999)), "nested more than"),
        (&format!("int main() {{ {}; }}", "if (1) ".repeat(9999)), "nested more than"),
        (&format!("int {}x{};", "(".repeat(9999), ")".repeat(9999)), "nested more than"),
    ];
    for (program, message) in cases {
        let run = ask(program, "safety");
        assert!(run.status == 3 && run.stderr.contains(message), "{message}: {}", run.transcript());
    }
}

#[test]
fn chains_are_not_nesting() {
    let cases = (0..1000).map(|n| format!("case {n}: ")).collect::<String>();
    let (sum, choices) = ("1 + ".repeat(1000), "if (x == 1) x = 2; else ".repeat(1000));
    let program = format!("int main() {{ int x = {sum}0; {choices} switch (x) {{ {cases} assert(0); }} }}");
    check(&[
        (&program, "safety", true),
        (&format!("int main() {{ {}; }}", "if (1) ".repeat(490)), "terminate", true),
    ]);
}

#[test]
fn the_preprocessor_keeps_the_users_lines() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("my code")).unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join("my code").join(name), text).unwrap();
    write("step.h", "#define TWICE(x) \\\n  ((x) * 2)\nvoid check(int c) {\n  assert(c);\n}\n");
    let program = "\u{feff}#include <limits.h>\r\n#include \"step.h\"\r\nint main() {\r\n#if INT_MAX > 9\r\n  check(TWICE(2) == 5);\r\n#endif\r\n}";
    write("MAIN.C", program);
    assert_eq!(run_in(folder.path(), "ctlstar 'my code/MAIN.C' 'AF at(error.5)'").status, 0);

    write("MAIN.C", &program.replace("== 5", "  ==   fife"));
    let in_program = run_in(folder.path(), "safety 'my code/MAIN.C'").transcript();
    write("step.h", "\nint x = 1\nint y;\n");
    let in_header = run_in(folder.path(), "safety 'my code/MAIN.C'").transcript();
    assert_snapshot!(format!("{in_program}\n{in_header}"));
}

#[test]
fn invariants_are_comments_in_the_source() {
    let program = "int g;\nvoid add(int n) {\n\tg += n;\n}\nint main() {\n  for (int i = 0; i < 3; i++)\n    \\\n    add(1);\n  add(5);\n}\n";
    let run = ask(program, "invariants --domain octagon");
    assert_snapshot!(run.transcript());
    assert_eq!(ask(&run.stdout, "ctlstar 'AF g == 8'").status, 0);
}
