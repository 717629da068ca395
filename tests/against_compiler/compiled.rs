//! Compiling C with the sanitiser for undefined behaviour, and running it.

use std::process::Command;

use absint::arith::Int;
use tempfile::TempDir;

pub const VOLATILE_OPERANDS: &str = "-DV(e)=({ volatile __auto_type v = (e); v; })";

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// The numbers that a program prints.
    Values(Vec<Int>),
    /// With the line. One statement can be undefined in several ways, of which either may come first.
    Undefined(usize),
    FailedAssertion,
    TookTooLong,
}

pub struct Compiled(TempDir);

impl Compiled {
    /// GCC defines a shift into the sign bit, though its sanitiser would report one.
    pub fn new(files: &[&str], options: &[&str]) -> Compiled {
        let folder = tempfile::tempdir().unwrap();
        let mut compiler = Command::new("gcc");
        compiler.current_dir(&folder).args(options).args(["-w", "-fsigned-char", "-o", "program"]);
        compiler.args(["-fsanitize=undefined", "-fno-sanitize=shift-base", "-fno-sanitize-recover"]);
        for (number, text) in files.iter().enumerate() {
            std::fs::write(folder.path().join(format!("{number}.c")), text).unwrap();
            compiler.arg(format!("{number}.c"));
        }
        let output = compiler.output().unwrap();
        assert!(output.status.success(), "{}\n{}", files.concat(), String::from_utf8_lossy(&output.stderr));
        Compiled(folder)
    }

    pub fn run(&self, argument: usize) -> Outcome {
        let mut command = Command::new("timeout");
        let output =
            command.arg("2").arg(self.0.path().join("program")).arg(argument.to_string()).output().unwrap();
        let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if let Some((place, _)) = errors.split_once(": runtime error: ") {
            return Outcome::Undefined(place.split(':').nth(1).unwrap().parse().unwrap());
        }
        match output.status.code() {
            Some(0) => {
                Outcome::Values(printed.split_whitespace().map(|number| number.parse().unwrap()).collect())
            }
            Some(124) => Outcome::TookTooLong,
            _ if errors.contains("Assertion") => Outcome::FailedAssertion,
            status => panic!("status {status:?}: {errors}"),
        }
    }
}
