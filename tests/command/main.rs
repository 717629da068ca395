//! The `absint` command, run as users run it, from the root of the project.

mod abstraction;
mod answers;
mod bench;
mod c;
mod c_meaning;
mod c_syntax;
mod certificates;
mod counterexamples;
mod destinations;
mod domains;
mod engines;
mod examples;
mod graphs;
mod harness;
mod input;
mod kinds;
mod library;
mod manual;
mod models;
mod names;
mod reports;
mod stopping;
mod stored;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The files of a folder of the project, in order.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    /// All that a user sees.
    fn transcript(&self) -> String {
        format!("{}{}exit status {}", self.stderr, self.stdout, self.status)
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}", self.transcript()))
    }
}

/// The command for arguments that are quoted as in a shell.
fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_absint"));
    command
        .args(shlex::split(arguments).unwrap())
        .current_dir(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

fn run_in(folder: &Path, arguments: &str) -> Run {
    let output = command(folder, arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn absint(arguments: &str) -> Run {
    run_in(&root(), arguments)
}

/// Runs in a new folder that holds only `program`, as `input.t2`.
fn absint_on(program: impl AsRef<[u8]>, arguments: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input.t2"), program).unwrap();
    run_in(folder.path(), arguments)
}

fn send(signal: &str, process: &std::process::Child) {
    let script = format!("kill -{signal} {}", process.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

/// Writes past the harness, which hides what a test that passes prints.
fn say_skipped(why: &str) {
    std::io::stderr().write_all(format!("SKIPPED: {why}\n").as_bytes()).unwrap();
}
