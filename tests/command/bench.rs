//! `absint bench`, and the BenchExec module.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::{command, root, run_in, say_skipped, send};

const ENDS: &str = "START: s; FROM: s; x := nondet(); TO: l; FROM: l; assume(x > 0); x := x - 1; TO: l;";
const SPINS: &str = "START: s; FROM: s; TO: l; FROM: l; TO: l;";

fn question(name: &str, program: &str, more: &str) -> String {
    format!("[[question]]\nname = '{name}'\ncommand = 'terminate'\nprogram = '{program}'\n{more}\n")
}

pub fn experiment(manifest: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("ends.t2", ENDS), ("spins.t2", SPINS), ("broken.t2", "START"), ("m.toml", manifest)]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn result(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join("m-results").join(name)).unwrap_or_default()
}

fn column(folder: &TempDir, key: &str) -> Vec<Value> {
    let lines = result(folder, "results.jsonl");
    lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()[key].clone()).collect()
}

#[test]
fn the_example_has_no_wrong_answer() {
    let output = tempfile::tempdir().unwrap();
    let run = run_in(
        &root(),
        &format!("bench experiments/prophecies.toml --json -o '{}'", output.path().display()),
    );
    assert_eq!(run.status, 0, "{}", run.transcript());
    assert_eq!(run.json()["configurations"][0]["solved"], 9);
}

#[test]
fn a_folder_is_a_question_for_each_program() {
    let folder = experiment(&question("all", ".", "").replace("terminate", "invariants"));
    assert_eq!(run_in(folder.path(), "bench m.toml").status, 3);
    assert_eq!(column(&folder, "question"), ["all/broken.t2", "all/ends.t2", "all/spins.t2"]);
    assert_eq!(column(&folder, "outcome"), ["error", "done", "done"]);
}

#[test]
fn answers_are_judged() {
    let questions = [
        question("right", "ends.t2", "expect = 'holds'"),
        question("mislabelled", "spins.t2", "expect = 'holds'"),
        question("open", "spins.t2", ""),
        question("unreadable", "broken.t2", ""),
    ];
    let folder = experiment(&format!("\u{feff}{}", questions.concat().replace('\n', "\r\n")));
    let run = run_in(folder.path(), "bench m.toml");
    assert_eq!(run.status, 1, "{}", run.transcript());
    assert!(run.stdout.contains("wrong: mislabelled with default: fails, but `holds` was expected"));
    assert_eq!(column(&folder, "judgement"), ["correct", "wrong", "unchecked", "error"]);
    assert_eq!(column(&folder, "timeout")[0], 60.0);
    assert!(column(&folder, "peak_mb").iter().all(|value| (1..1000).contains(&value.as_u64().unwrap())));
    assert!(result(&folder, "totals.tex").contains("default & 2 & 1 & 0 & 0 & 0 & 1 & "));
}

#[test]
fn only_what_is_missing_or_changed_is_run_again() {
    let folder = experiment(&(question("a", "ends.t2", "") + &question("b", "spins.t2", "")));
    let recalls = |arguments: &str| run_in(folder.path(), arguments).stderr.chars().next().unwrap_or('0');
    assert_eq!(recalls("bench m.toml"), '0');
    let first = result(&folder, "results.csv");
    assert_eq!((recalls("bench m.toml"), result(&folder, "results.csv")), ('2', first));
    let journal = result(&folder, "journal.jsonl");
    fs::write(folder.path().join("m-results/journal.jsonl"), &journal[..journal.len() - 20]).unwrap();
    assert_eq!([recalls("bench m.toml"), recalls("bench m.toml")], ['1', '2']);
    fs::write(folder.path().join("spins.t2"), ENDS).unwrap();
    assert_eq!(recalls("bench m.toml"), '1');
    assert_eq!(column(&folder, "outcome"), ["holds", "holds"]);
    assert_eq!([recalls("bench m.toml --fresh"), recalls("bench m.toml --timeout 30")], ['0', '0']);
}

#[test]
fn a_change_to_a_header_is_a_change_to_the_program() {
    let folder = experiment(&question("a", "p.c", "options = ['-I', 'include']"));
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("include")).unwrap();
    write("p.c", "#include \"h.h\"\nint main(void) { while (SPINS) {} }");
    // The last one hides the header that was read before.
    for (header, value, outcome) in
        [("include/h.h", 0, "holds"), ("include/h.h", 1, "fails"), ("h.h", 0, "holds")]
    {
        write(header, &format!("#define SPINS {value}"));
        let manifest = format!("bench '{}' -o '{0}/../m-results'", folder.path().join("m.toml").display());
        assert_eq!(run_in(&root(), &manifest.replace("m.toml/../", "")).status, 0);
        assert_eq!(column(&folder, "outcome"), [outcome]);
    }
    assert!(run_in(folder.path(), "bench m.toml").stderr.starts_with("1 of 1 runs are known"));
}

/// An experiment whose second run never ends by itself, since it writes to a pipe that nobody reads.
fn stuck(limits: &str) -> TempDir {
    let second = question("stuck", "ends.t2", "options = ['--certificate', 'pipe']");
    let folder = experiment(&format!("{limits}\n{}{second}", question("quick", "ends.t2", "")));
    assert!(Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
    folder
}

#[test]
fn a_run_is_killed_at_its_limits() {
    for (limits, outcome) in [("timeout = 0.2", "timeout"), ("memory_mb = 1", "memory")] {
        let folder = stuck(limits);
        assert_eq!(run_in(folder.path(), "bench m.toml").status, 0);
        assert_eq!(column(&folder, "outcome")[1], outcome);
    }
}

/// Interrupts the [`stuck`] experiment when its first run has been recorded.
fn interrupt(folder: &TempDir, signal: &str, options: &str) {
    let before = result(folder, "journal.jsonl");
    let mut bench = command(folder.path(), &format!("bench m.toml -j 1 {options}"));
    let mut child = bench.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while result(folder, "journal.jsonl") == before && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    send(signal, &child);
    assert_eq!(child.wait().unwrap().code(), Some(2));
    let folders = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|process| process.ok()?.path().join("cwd").read_link().ok());
    assert_eq!(
        folders.filter(|cwd| *cwd == folder.path().canonicalize().unwrap()).count(),
        0,
        "a run is left"
    );
}

#[test]
fn an_interruption_leaves_earlier_results_as_they_are() {
    let folder = stuck("");
    assert_eq!(run_in(folder.path(), "bench m.toml --timeout 0.2 --report m-results.html").status, 0);
    let files = || ["results.csv", "totals.tex", "../m-results.html"].map(|name| result(&folder, name));
    let earlier = files();
    interrupt(&folder, "INT", "--report m-results.html");
    assert!(files() == earlier && earlier.iter().all(|text| !text.is_empty()));
}

#[test]
fn a_closed_pipe_or_an_unwritable_path_leaves_whole_files() {
    let folder = experiment(&question("a", "ends.t2", ""));
    let (_, writer) = std::io::pipe().unwrap();
    let mut bench = command(folder.path(), "bench m.toml");
    bench.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert!(bench.status().unwrap().success() && bench.status().unwrap().success());
    let (table, results) = (result(&folder, "results.csv"), folder.path().join("m-results"));
    fs::remove_file(results.join("totals.tex")).unwrap();
    fs::create_dir(results.join("totals.tex")).unwrap();
    for arguments in ["bench m.toml", "bench m.toml -o ends.t2"] {
        let run = run_in(folder.path(), arguments);
        assert!(run.status == 3 && run.stderr.contains("cannot write"), "{}", run.transcript());
    }
    assert_eq!((result(&folder, "results.csv"), fs::read_dir(results).unwrap().count()), (table, 5));
    assert_eq!(result(&folder, "../ends.t2"), ENDS);
}

#[test]
fn an_interrupted_experiment_keeps_what_it_has() {
    let folder = stuck("");
    interrupt(&folder, "TERM", "");
    assert_eq!(column(&folder, "question"), ["quick"]);
    assert!(result(&folder, "totals.tex").contains("% incomplete"));
    fs::remove_file(folder.path().join("pipe")).unwrap();
    assert!(run_in(folder.path(), "bench m.toml").stderr.starts_with("1 of 2 runs are known"));
    assert_eq!(column(&folder, "outcome"), ["holds", "holds"]);
}

#[test]
fn names_stay_text() {
    let configuration = "[[configuration]]\nname = \"[a|b]_%\\n\\\\end\"\n";
    let folder = experiment(&(question("=1+1", "ends.t2", "") + configuration));
    assert_eq!(run_in(folder.path(), "bench m.toml").status, 0);
    assert!(result(&folder, "results.csv").lines().nth(1).unwrap().starts_with("'=1+1,[a|b]_%\\n\\end,"));
    let escaped = r"{[}a\textbar{}b]\_\%\textbackslash{}n\textbackslash{}end & 1 &";
    assert!(result(&folder, "totals.tex").lines().any(|line| line.starts_with(escaped)));
    assert_eq!(column(&folder, "configuration"), ["[a|b]_%\n\\end"]);
}

#[test]
fn mistakes_are_found_before_any_run() {
    let good = question("a", "ends.t2", "");
    for (manifest, line, cause) in [
        (question("a", "ends.t2", "expects = 'holds'"), 5, "unknown field `expects`"),
        (question("a", "ends.t2", "expect = 'true'"), 5, "expected `holds` or `fails`"),
        (question("a", "none.t2", ""), 4, "found no program"),
        (question("a", "ends.t2", "options = ['--exakt']"), 1, "unexpected argument '--exakt'"),
        (good.replace("terminate", "bench"), 3, "expected one of ctlstar"),
        (good.repeat(2), 6, "two questions are named `a`"),
        (format!("timeout = -1\n{good}"), 1, "positive number"),
        (String::new(), 1, "no [[question]]"),
        (
            (0..1001)
                .map(|n| {
                    question(&n.to_string(), "ends.t2", "") + &format!("[[configuration]]\nname = '{n}'\n")
                })
                .collect(),
            999 * 7 + 1,
            "limit of 1000000 runs",
        ),
    ] {
        let folder = experiment(&manifest);
        let run = run_in(folder.path(), "bench m.toml");
        assert!(
            run.stderr.contains(cause) && run.stderr.contains(&format!("m.toml:{line}:")),
            "{}",
            run.stderr
        );
        assert!(run.status == 3 && !folder.path().join("m-results").exists());
    }
}

/// What BenchExec prints for a benchmark definition, with single spaces.
fn benchexec(definition: &std::path::Path) -> Option<String> {
    let Some(benchexec) = std::env::var_os("ABSINT_BENCHEXEC") else {
        say_skipped("ABSINT_BENCHEXEC does not name benchexec");
        return None;
    };
    let (folder, experiments) = (tempfile::tempdir().unwrap(), root().join("experiments"));
    let output = Command::new(benchexec)
        .arg(definition)
        // Limits need cgroups, and containers need namespaces.
        .args(["--no-container", "-T", "-1", "-M", "-1", "-c", "-1", "--tool-directory"])
        .arg(std::path::Path::new(env!("CARGO_BIN_EXE_absint")).parent().unwrap())
        .env("PYTHONPATH", experiments)
        .current_dir(folder.path())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Some(printed.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn benchexec_runs_the_definition() {
    let Some(printed) = benchexec(&root().join("experiments/cluster/absint.xml")) else { return };
    assert!(printed.contains("correct: 6 correct true: 4 correct false: 2 incorrect: 0"), "{printed}");
}

#[test]
fn benchexec_runs_the_tasks_of_sv_comp() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("long.c", "void reach_error(void); int main(void) { if (sizeof(long) == 4) reach_error(); }");
    write("spin.c", "int main(void) { for (;;); }");
    write("hard.t2", &fs::read_to_string(root().join("programs/collatz.t2")).unwrap());
    write("reach.prp", "CHECK( init(main()), LTL(G ! call(reach_error())) )\n\n");
    write("end.prp", "CHECK( init(main()), LTL(F end) )\n");
    write("brief.prp", "terminate --timeout 0.1");
    let mut tasks = String::new();
    for (name, program, property, verdict, model) in [
        ("narrow", "long.c", "reach", false, "ILP32"),
        ("wide", "long.c", "reach", true, "LP64"),
        ("spin", "spin.c", "end", false, "LP64"),
        ("hard", "hard.t2", "brief", true, "LP64"),
    ] {
        let property = format!("{property}.prp");
        let task = serde_json::json!({
            "format_version": "2.0",
            "input_files": program,
            "properties": [{"property_file": property, "expected_verdict": verdict}],
            "options": {"language": "C", "data_model": model},
        });
        write(&format!("{name}.yml"), &task.to_string());
        tasks +=
            &format!("<tasks><include>{name}.yml</include><propertyfile>{property}</propertyfile></tasks>");
    }
    let runs =
        "<rundefinition name='text'/><rundefinition name='json'><option name='--json'/></rundefinition>";
    write("b.xml", &format!("<benchmark tool='cluster.absint_tool'>{runs}{tasks}</benchmark>"));
    let Some(printed) = benchexec(&folder.path().join("b.xml")) else { return };
    for status in
        ["narrow.yml false(unreach-call)", "wide.yml true", "spin.yml false(termination)", "hard.yml TIMEOUT"]
    {
        assert_eq!(printed.matches(status).count(), 2, "{status}: {printed}");
    }
}
