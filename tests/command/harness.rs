//! `--harness`: a counterexample happens when the program is compiled with it.

use std::fs;
use std::process::Command;

use crate::{absint_on, run_in};

/// What the compiled program says of its failure, and what absint has warned of.
fn replay(program: &str, question: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.c"), program).unwrap();
    let run = run_in(folder.path(), &format!("{question} a.c --harness h.c"));
    assert_eq!(run.status, 1, "{}", run.transcript());
    let mut compiler = Command::new("gcc");
    let compiled =
        compiler.current_dir(&folder).args(["-fsanitize=undefined", "a.c", "h.c"]).output().unwrap();
    let harness = fs::read_to_string(folder.path().join("h.c")).unwrap();
    assert!(compiled.status.success(), "{harness}{}", String::from_utf8_lossy(&compiled.stderr));
    let output = Command::new(folder.path().join("a.out")).output().unwrap();
    assert!(!output.status.success(), "{program}\n{harness}");
    (String::from_utf8_lossy(&output.stderr).into_owned(), run.stderr)
}

#[test]
fn each_kind_of_input_is_replayed() {
    for (declarations, body) in [
        (
            "int sensor(void); unsigned long wide(void);",
            "int a = sensor(); if (wide() == -1UL) assert(a != -201);",
        ),
        ("int in(void); static void both(int a, int b) { assert(a != 1 || b != 2); }", "both(in(), in());"),
        ("", "int x = 0; if (x && nondet()) return 0; assume(nondet() == 4); assert(nondet() != 5);"),
        (
            "int pending; void poll(void);",
            "poll(); if (pending != 7) return 0; poll(); assert(pending != 8);",
        ),
        ("void watch(int, short *), tick(void);", "short s; watch(0, &s); s = 0; tick(); assert(s != -3);"),
        ("extern long limit; char *name(void);", "if (limit == 9 && name()) assert(0);"),
        (
            "#include <stdio.h>\n",
            "int a = 0, b = 0; scanf(\"%d %d\", &a, &b); assert(a != 3 || b != 4 || getchar() != 'y');",
        ),
        ("", "for (int i = 0; i < 10; i++) assume(nondet() == 2 * i); assert(0);"),
        ("", "for (int i = 0; i < 90000; i++) assume(nondet() == i + 5); assert(0);"),
    ] {
        let (failure, warnings) =
            replay(&format!("#include <assert.h>\n{declarations}\nint main(void) {{ {body} }}"), "safety");
        assert!(failure.contains("Assertion") && warnings.is_empty(), "{body}: {failure}{warnings}");
    }
}

#[test]
fn errors_and_undefined_behaviour_are_replayed() {
    let checked = "int main(void) { __VERIFIER_assert(__VERIFIER_nondet_int() != 4); }";
    assert!(replay(checked, "safety").0.contains("__VERIFIER_assert: the error is reached"));
    let midpoint = "int in(void);\nint main(void) { int lo = in(), hi = in();\n  return (lo + hi) / 2; }";
    assert!(replay(midpoint, "terminate").0.contains("a.c:3:14: runtime error: signed integer overflow"));
}

#[test]
fn what_no_harness_can_set_is_named() {
    let ask = |program: &str| absint_on(program, "safety input.t2 --format c --harness h.c").stderr;
    assert!(ask("int main(void) { int x, unused; assert(x != 3); }").contains("the uninitialised `x`"));
    assert!(ask("volatile int v; int main(void) { assert(!v); }").contains("the volatile `v`"));
    assert_eq!(ask("int main(int argc, char **argv) { int x; x = 1; assert(!x); }"), "");
    assert!(ask("int main(void) { }").contains("h.c is not written"));
}
