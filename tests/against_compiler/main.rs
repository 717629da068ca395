//! absint's reading of C, compared with what the system's compiler and its sanitiser make of it.

mod compiled;
mod csmith;
mod generate;
mod interpreted;
#[path = "../seeds.rs"]
mod seeds;

use std::fmt::Write;
use std::process::Command;

use absint::program::{Conventions, DataModel, Dialect};
use itertools::Itertools;

use self::compiled::{Compiled, Outcome, VOLATILE_OPERANDS};
use self::generate::{GLOBALS, INPUTS, Style, program};
use self::interpreted::interpret;
use self::seeds::seeds;

const PLAIN_OPERANDS: &str = "V(e)=(e)";

/// Compiles programs as one, each with its own prefix where it has `@`, and runs each by itself.
fn outcomes(programs: &[String], options: &[&str]) -> Vec<Outcome> {
    let (mut text, mut cases) = ("#include <stdio.h>\n#include <stdlib.h>\n".to_owned(), String::new());
    for (number, program) in programs.iter().enumerate() {
        text += &format!("#line 1\n{}", program.replace('@', &format!("p{number}_")));
        write!(cases, "case {number}: p{number}_main();").unwrap();
        (0..GLOBALS).for_each(|index| write!(cases, "SHOW(p{number}_g{index});").unwrap());
        cases += "break;\n";
    }
    text += "#define SHOW(g) (g < 0 ? printf(\"%lld \", (long long)g) : printf(\"%llu \", (unsigned long long)g))\n";
    text += &format!("int main(int count, char **words) {{ switch (atoi(words[1])) {{ {cases} }} }}");
    let compiled = Compiled::new(&[&text], &[options, &[VOLATILE_OPERANDS]].concat());
    (0..programs.len()).map(|number| compiled.run(number)).collect()
}

/// Gives how many of the programs have undefined behaviour.
fn compare(usual: u64, style: Style, dialect: Dialect, options: &[&str]) -> usize {
    let dialect = Dialect { defines: vec![PLAIN_OPERANDS.to_owned()], ..dialect };
    let (globals, mut undefined) = ((0..GLOBALS).map(|index| format!("g{index}")).collect_vec(), 0);
    for seeds in &seeds(0..usual).chunks(100) {
        let programs = seeds.map(|seed| program(seed, style)).collect_vec();
        for (text, expected) in programs.iter().zip_eq(outcomes(&programs, options)) {
            let text = text.replace('@', "");
            undefined += usize::from(matches!(expected, Outcome::Undefined(..)));
            assert_eq!(interpret(&text, &dialect, &globals), Ok(expected), "{text}");
        }
    }
    undefined
}

#[test]
fn random_programs_have_the_values_and_the_undefined_behaviour_that_the_sanitiser_finds() {
    let style = Style { daring: 12, is_task: false, fits_unbounded: false };
    assert!(compare(80, style, Dialect::default(), &[]) >= 8);
}

#[test]
fn they_wrap_as_with_fwrapv() {
    let style = Style { daring: 30, is_task: false, fits_unbounded: false };
    compare(30, style, Dialect { wraps: true, ..Dialect::default() }, &["-fwrapv"]);
}

#[test]
fn small_values_are_the_same_over_mathematical_integers() {
    let style = Style { daring: 0, is_task: false, fits_unbounded: true };
    let dialect = Dialect { conventions: Conventions::Mathematical, ..Dialect::default() };
    assert_eq!(compare(30, style, dialect, &[]), 0);
}

/// The compiler need not be able to link for i386 to say what the sizes and the types are there.
#[test]
fn constants_have_the_compilers_values_in_each_data_model() {
    let declarations = "struct inner { char c; long long q; }; union either { short s[5]; double d; };
        struct __attribute__((packed)) tight { char c; long l; }; struct open { long double x; int rest[]; };
        struct outer { char c; struct { short s; void *p; }; struct inner in[2]; };
        enum wide { BIG = 1ULL << 40 }; enum __attribute__((packed)) small { LOW = -1, HIGH = 200 };
        enum plain { ONE = 1 }; int listed[] = { 1, [7] = 2, 3 }; char text[] = \"a\\x41\" \"b\";
        typedef int word __attribute__((mode(word)));";
    let constants = "sizeof(long); sizeof(struct inner); sizeof(union either); sizeof(struct tight); \
        sizeof(struct open); sizeof(struct outer); __builtin_offsetof(struct outer, p); _Alignof(double); \
        sizeof(enum wide); sizeof(enum small); sizeof(BIG); (enum plain)-1 > 0; sizeof listed; sizeof text; \
        sizeof(word); -1L < 1U; sizeof(2147483648); -0x80000000 > 0; sizeof(sizeof 0); __LONG_MAX__ >> 30; \
        (long)4294967297LL; sizeof(1 ? 'a' : 2.0f); _Generic(1L + 1U, long: 1, unsigned long: 2); \
        _Generic((char)0, char: 1, signed char: 2); __builtin_types_compatible_p(long, long long)";
    let constants = constants.split("; ").collect_vec();
    let names = (0..constants.len()).map(|index| format!("g{index}")).collect_vec();
    let globals = names
        .iter()
        .zip(&constants)
        .map(|(name, expression)| format!("long long {name} = {expression};\n"))
        .join("");
    for (data_model, option) in [(DataModel::Lp64, "-m64"), (DataModel::Ilp32, "-m32")] {
        let dialect = Dialect { data_model, ..Dialect::default() };
        let found = interpret(&format!("{declarations}\n{globals} int main() {{}}"), &dialect, &names);
        let Ok(Outcome::Values(values)) = found else { panic!("{found:?}") };
        let claims = constants
            .iter()
            .zip(values)
            .map(|(expression, value)| format!("_Static_assert(({expression}) == {value}, \"\");\n"));
        Compiled::new(&[&format!("{declarations}\n{}", claims.format(""))], &[option, "-fsyntax-only"]);
    }
}

/// A counterexample has to happen, and a program that is proved safe has to be so on some inputs.
#[test]
fn verdicts_on_random_tasks_are_true_of_the_compiled_programs() {
    let folder = tempfile::tempdir().unwrap();
    let (task, harness) = (folder.path().join("task.c"), folder.path().join("harness.c"));
    let generators = INPUTS.map(|(ty, name)| format!("{ty} {name}(void) {{ return next(); }}\n")).concat();
    let some_inputs = format!(
        "#include <limits.h>\n#include <stdlib.h>\nstatic unsigned seed;
        __attribute__((constructor)) static void start(int count, char **words) {{ seed = atoi(words[1]); }}
        static int next(void) {{ int edges[] = {{ 0, 1, -1, 255, INT_MAX, INT_MIN, rand_r(&seed) }};
        return edges[rand_r(&seed) % 7]; }}\n{generators}"
    );
    let mut counts = [0; 3];
    for seed in seeds(0..24) {
        let text = program(seed, Style { daring: 15, is_task: true, fits_unbounded: false }).replace('@', "");
        let text = format!("#include <assert.h>\n{text}");
        std::fs::write(&task, &text).unwrap();
        _ = std::fs::remove_file(&harness);
        let mut absint = Command::new(env!("CARGO_BIN_EXE_absint"));
        absint
            .args(["safety", "--json", "--timeout", "1", "-D", PLAIN_OPERANDS, "--harness"])
            .args([&harness, &task]);
        let output = absint.output().unwrap();
        let context = format!(
            "seed {seed}\n{text}\n{}",
            String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat())
        );
        let answer: serde_json::Value = serde_json::from_slice(&output.stdout).expect(&context);
        match (answer["verdict"].as_str().unwrap(), std::fs::read_to_string(&harness)) {
            ("fails", Ok(harness)) => {
                let outcome = Compiled::new(&[&text, &harness], &[VOLATILE_OPERANDS]).run(0);
                let line = answer["undefined"]["line"].as_u64();
                let expected =
                    line.map_or(Outcome::FailedAssertion, |line| Outcome::Undefined(line as usize));
                assert_eq!(outcome, expected, "{context}\n{harness}");
                counts[0] += 1;
            }
            ("holds", _) => {
                let compiled = Compiled::new(&[&text, &some_inputs], &[VOLATILE_OPERANDS]);
                (0..30).for_each(|inputs| {
                    assert_eq!(compiled.run(inputs), Outcome::Values(Vec::new()), "{context}")
                });
                counts[1] += 1;
            }
            _ => counts[2] += 1,
        }
    }
    println!("replayed, proved, and neither: {counts:?}");
    assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
}
