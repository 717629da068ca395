//! A search that is stopped prints the bounds that it has, and no file is left half written.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use absint_certificate::{Certificate, Verdict};

use crate::{absint, command, root, run_in, send};

#[test]
fn at_the_time_limit() {
    let answer = absint("ctlstar programs/collatz.t2 'n > 5 || AF n <= 1' --timeout 0 --json").json();
    assert_eq!((&answer["verdict"], &answer["reason"]), (&"unknown".into(), &"timeout".into()));
    assert_eq!(answer["initial"][0]["holds"], "(>= n 6)");
}

#[test]
fn at_the_memory_limit() {
    for arguments in ["terminate programs/collatz.t2", "invariants programs/stride.t2 --delay 1000000"] {
        let run = absint(&format!("{arguments} --memory 1 --json"));
        assert_eq!((run.status, &run.json()["reason"]), (2, &"memory".into()), "{arguments}");
    }
}

#[test]
fn on_a_signal() {
    ["INT", "TERM", "HUP"].into_iter().for_each(interrupt_with);
}

fn interrupt_with(signal: &str) {
    let (folder, program) = (tempfile::tempdir().unwrap(), root().join("programs/collatz.t2"));
    fs::copy(program, folder.path().join("input.t2")).unwrap();
    // The tests themselves may run under `nohup`.
    let mut child = Command::new("env")
        .args(["--default-signal", env!("CARGO_BIN_EXE_absint")])
        .args("terminate input.t2 --json -v --certificate proof".split(' '))
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // Once the second pass has begun, the first has left bounds to print.
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("effort=1")));
    send(signal, &child);
    let output = child.wait_with_output().unwrap();
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &answer["reason"]), (Some(2), &"interrupted".into()));
    assert_ne!(answer["initial"][0]["holds"], "false");
    // How hard the partial proof is to check depends on when the signal came, so it is only read.
    let proof = Certificate::parse(&fs::read_to_string(folder.path().join("proof")).unwrap()).unwrap();
    assert_eq!(proof.answer.verdict, Verdict::Unknown);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn not_on_a_hangup_under_nohup() {
    let mut child = Command::new("nohup")
        .args([
            env!("CARGO_BIN_EXE_absint"),
            "terminate",
            "programs/collatz.t2",
            "--json",
            "-v",
            "--timeout",
            "1",
        ])
        .current_dir(root())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("effort=")));
    send("HUP", &child);
    drop(log);
    let answer: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(answer["reason"], "timeout");
}

#[test]
fn while_waiting_for_a_program_that_never_comes() {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("mkfifo").arg(folder.path().join("input.t2")).status().unwrap().success());
    let run = run_in(folder.path(), "terminate input.t2 --termcomp --timeout 0");
    assert_eq!((run.status, &*run.stdout), (2, "MAYBE\nunknown: the time limit was reached\n"));
}

#[test]
fn closed_pipes_leave_the_verdict_as_the_exit_status() {
    let closed = || std::io::pipe().unwrap().1;
    for (arguments, status) in [("terminate programs/gcd.t2 -vv --thorough", 1), ("terminate missing.t2", 3)]
    {
        let ended = command(&root(), arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments}");
    }
}

#[test]
fn a_write_that_fails_keeps_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(root().join("programs/gcd.t2"), folder.path().join("input.t2")).unwrap();
    fs::write(folder.path().join("proof"), "earlier").unwrap();
    std::os::unix::fs::symlink("proof", folder.path().join("link")).unwrap();
    for name in ["proof", "link", "missing/proof"] {
        // The limit on the size of files stands for a full disk.
        let script =
            format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" terminate input.t2 --certificate {name}");
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_absint")]).current_dir(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(3), "{name}");
        assert!(
            String::from_utf8(output.stderr).unwrap().starts_with(&format!("error: cannot write {name}"))
        );
        assert_eq!(fs::read_to_string(folder.path().join("proof")).unwrap(), "earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
