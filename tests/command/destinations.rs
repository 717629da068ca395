//! No output replaces an input, and a place that cannot be written is found before the search.

use std::fs;

use crate::{root, run_in};

#[test]
fn no_output_replaces_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let program = fs::read_to_string(root().join("programs/gcd.t2")).unwrap();
    let files = [
        ("mine.t2", &*program),
        ("mine.html", &*program),
        ("m.kripke", "init a; state a"),
        ("p.c", "#include \"h.h\"\nint main(void) { return N; }"),
        ("h.h", "#define N 0"),
        ("results.csv", "[[question]]\ncommand = 'terminate'\nprogram = 'mine.t2'"),
    ];
    files.iter().for_each(|(name, text)| fs::write(path(name), text).unwrap());
    std::os::unix::fs::symlink("mine.t2", path("link")).unwrap();
    assert_eq!(run_in(folder.path(), "terminate mine.t2 --certificate proof.json").status, 1);
    let proof = fs::read_to_string(path("proof.json")).unwrap();
    for arguments in [
        "terminate mine.t2 --certificate mine.t2",
        "terminate mine.t2 --certificate ./link",
        "terminate m.kripke --certificate m.kripke",
        "terminate mine.html --report mine.html",
        "safety p.c --harness p.c",
        "safety p.c --certificate h.h",
        "check mine.t2 proof.json --emit-smt2 proof.json",
        "check mine.t2 proof.json --emit-smt2 mine.t2",
        "graph mine.t2 --to dot -o mine.t2",
        "abstract mine.t2 -o link",
        "invariants mine.html --report mine.html",
        "compare mine.html --report mine.html",
        "bench results.csv -o .",
    ] {
        let run = run_in(folder.path(), arguments);
        assert!(run.status == 3 && run.stderr.contains("would replace the input"), "{}", run.transcript());
    }
    for (name, text) in files.into_iter().chain([("proof.json", &*proof)]) {
        assert_eq!(fs::read_to_string(path(name)).unwrap(), text);
    }
}

#[test]
fn every_place_is_checked_before_the_search() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(root().join("programs/collatz.t2"), folder.path().join("endless.t2")).unwrap();
    for options in [
        "--certificate none/proof",
        "--certificate .",
        "--certificate new/",
        "--report none/r.html",
        "--certificate both.html --report ./both.html",
    ] {
        let run = run_in(folder.path(), &format!("terminate endless.t2 -v {options}"));
        assert!(run.status == 3 && run.stderr.starts_with("error: cannot write"), "{}", run.transcript());
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
