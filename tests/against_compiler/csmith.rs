//! The programs of Csmith, without what absint does not read. It needs Debian's `csmith` and
//! `libcsmith-dev`, and runs only if it is asked for:
//!
//! ```sh
//! ABSINT_SEEDS=0..2000 cargo test --release --test against_compiler csmith -- --ignored --nocapture
//! ```

use std::collections::BTreeMap;
use std::process::Command;

use absint::program::Dialect;
use itertools::Itertools;

use crate::compiled::{Compiled, Outcome};
use crate::interpreted::interpret;
use crate::seeds::seeds;

const RESTRICTIONS: &str = "--no-arrays --no-pointers --no-structs --no-unions --no-bitfields --no-volatiles \
    --no-argc --no-checksum --quiet --max-funcs 3 --max-block-depth 3 --max-block-size 3 --max-expr-complexity 4";
const HEADERS: &str = "/usr/include/csmith";

/// All of a program but its `main`, and the names of its globals.
fn generated(seed: u64) -> (String, Vec<String>) {
    let (folder, mut csmith) = (tempfile::tempdir().unwrap(), Command::new("csmith"));
    let output =
        csmith.current_dir(&folder).args(RESTRICTIONS.split_whitespace()).args(["--seed", &seed.to_string()]);
    let text = String::from_utf8(output.output().expect("csmith is installed").stdout).unwrap();
    let text = format!("#include <assert.h>\n{}", &text[..text.find("int main").unwrap()]);
    let declared =
        text.lines().filter_map(|line| line.strip_prefix("static ")?.split_once(" = ")?.0.rsplit(' ').next());
    let globals = declared.map(str::to_owned).collect();
    (text, globals)
}

#[test]
#[ignore = "needs csmith"]
fn csmith_programs_mean_what_gcc_makes_of_them() {
    let (folder, mut counts) = (tempfile::tempdir().unwrap(), BTreeMap::<String, usize>::new());
    let dialect = Dialect { includes: vec![HEADERS.into()], ..Dialect::default() };
    for seed in seeds(0..20) {
        let (text, globals) = generated(seed);
        let with_main = |rest: &str| format!("{text}int main(void) {{\nfunc_1();\n{rest}\n}}\n");
        let show = |g: &String| {
            format!(
                "{g} < 0 ? printf(\"%lld \", (long long){g}) : printf(\"%llu \", (unsigned long long){g});"
            )
        };
        let compiled = Compiled::new(&[&with_main(&globals.iter().map(show).join("\n"))], &["-I", HEADERS]);
        let mut count = |outcome: &str| *counts.entry(outcome.to_owned()).or_default() += 1;
        let Outcome::Values(values) = compiled.run(0) else {
            count("does not end, or is undefined");
            continue;
        };
        match interpret(&with_main(""), &dialect, &globals) {
            Ok(Outcome::Values(own)) => assert_eq!(own, values, "seed {seed}"),
            Ok(other) => println!("seed {seed}: interpreted: {other:?}"),
            Err(error) => {
                println!("seed {seed}: {}", error.lines().next().unwrap_or_default());
                count("not interpreted");
                continue;
            }
        }
        count("interpreted");
        // Every other program asserts its values, and the rest deny them.
        let equalities = globals
            .iter()
            .zip(&values)
            .map(|(name, value)| format!("{name} == (__typeof__({name})){value}ULL"));
        let (is_true, claim) = (seed % 2 == 0, equalities.chain(["1".to_owned()]).join(" && "));
        let file = folder.path().join("program.c");
        std::fs::write(&file, with_main(&format!("assert({}({claim}));", if is_true { "" } else { "!" })))
            .unwrap();
        let mut absint = Command::new(env!("CARGO_BIN_EXE_absint"));
        let output = absint.args(["safety", "--timeout", "1", "-I", HEADERS]).arg(&file).output().unwrap();
        match (output.status.code(), is_true) {
            (Some(0), true) | (Some(1), false) => count("decided rightly"),
            (Some(2), _) => count("unknown"),
            (status, _) => {
                println!(
                    "seed {seed}: WRONG, status {status:?}: {}",
                    String::from_utf8_lossy(&output.stdout)
                );
                count("wrong");
            }
        }
    }
    println!("{counts:#?}");
    assert!(!counts.contains_key("wrong"));
}
