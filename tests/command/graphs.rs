//! `absint graph`. The manual shows each kind of graph in full.

use std::collections::HashSet;
use std::fs;

use absint_report::drawing::{Arrow, Drawing, Node};

use crate::{absint, files_in, root, run_in};

#[test]
fn every_example_is_laid_out() {
    for file in files_in("programs") {
        let run = absint(&format!("graph '{}' --to svg", file.display()));
        assert!(run.status == 0 && run.stdout.contains("<rect") && !run.stdout.contains("NaN"), "{file:?}");
    }
}

#[test]
fn tangled_graphs_are_laid_out() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (size, mut drawing) = (random.usize(20..45), Drawing::default());
        drawing.nodes =
            (0..=size).map(|index| Node { label: format!("l{index}"), is_bold: index == 0 }).collect();
        let across: Vec<_> = (0..size).map(|_| (random.usize(..=size), random.usize(..=size))).collect();
        for (from, to) in (0..size).zip(1..).chain(across) {
            let label = vec!["x := x + 1"; random.usize(..4)].join("\n");
            drawing.arrows.push(Arrow { from, to, label, is_dashed: false });
        }
        assert_eq!(drawing.svg().unwrap().matches("marker-").count(), {
            drawing.arrows.iter().map(|arrow| (arrow.from, arrow.to)).collect::<HashSet<_>>().len()
        });
    }
}

#[test]
fn the_name_of_the_output_gives_its_language() {
    let folder = tempfile::tempdir().unwrap();
    let program = root().join("programs/gcd.t2");
    let status =
        |name: &str| run_in(folder.path(), &format!("graph '{}' -o {name}", program.display())).status;
    assert_eq!([status("a.SVG"), status("a.dot"), status("a.png")], [0, 0, 3]);
    let text = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(text("a.SVG").contains("<svg") && text("a.dot").starts_with("digraph"));
}

#[test]
fn truth_prophecies_guess_when_a_run_settles() {
    let run = absint("graph programs/stay-or-leave.t2 --prophecy 'EFG x = 1' --method tableau");
    for part in ["predicts FG x == 1", "predicts G x == 1", "if x == 1", "style=dashed"] {
        assert!(run.stdout.contains(part), "{}", run.transcript());
    }
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    for (options, cause) in [
        ("--automaton 'G O a = 0'", "past operators"),
        ("--automaton 'a = 0'", "needs a path formula"),
        ("--prophecy 'AG a = 0'", "without counter prophecies"),
        ("--json", "no JSON form"),
    ] {
        let run = absint(&format!("graph programs/gcd.t2 {options}"));
        assert!(run.status == 3 && run.stderr.contains(cause), "{}", run.transcript());
    }
}
