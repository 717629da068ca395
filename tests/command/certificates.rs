//! `--certificate` and `absint check`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Run, files_in, run_in};

/// Ends from every state, by a ranking function that needs the invariant `step = 1`.
const COUNTDOWN: &str = "START: 0; FROM: 0; step := 1; TO: 1;\nFROM: 1; assume(x > 0); x := x - step; TO: 1;";
const TWOS: &str = "START: 0; FROM: 0; TO: 1;\nFROM: 1; assume(x != 0); x := x - 2; TO: 1;";
const TOGGLE: &str = "START: 0; FROM: 0; x := 0; TO: 1;\nFROM: 1; x := 1 - x; TO: 1;\nFROM: 1; TO: 1;";

#[test]
fn a_large_model_has_a_small_proof_of_its_verdict() {
    let states = (0..30_000).map(|n| {
        format!("state s{n} {{ {} }}; s{n} -> s{}, s{}\n", ["p", "", ""][n % 3], (n + 1) % 30_000, n / 2)
    });
    let proof = Proof::of(
        "m.kripke",
        format!("init s0\n{}", states.collect::<String>()),
        "ctlstar 'AG EF p && E GF !p'",
    );
    assert_eq!(proof.certificate["answer"]["verdict"], "holds");
    assert!(proof.certificate.to_string().len() < 100_000);
}

#[test]
fn the_common_bits_of_large_numbers_are_checked() {
    let program = "unsigned long long word = -5; unsigned char in(void);
        int main(void) { unsigned long long high = in(); word ^= high << 31; }";
    for (formula, verdict) in [("AG word % 2 = 1", "holds"), ("EF word < 18446744073709551611", "fails")] {
        let proof = Proof::of("p.c", program, &format!("ctlstar '{formula}' --conventions sv-comp"));
        assert_eq!(proof.certificate["answer"]["verdict"], verdict);
    }
}

/// A folder with a program, and the certificate of an answer about it.
struct Proof {
    folder: TempDir,
    certificate: Value,
}

impl Proof {
    /// `question` is a command without its program.
    fn of(name: &str, program: impl AsRef<[u8]>, question: &str) -> Proof {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), program).unwrap();
        let (command, rest) = question.split_once(' ').unwrap_or((question, ""));
        let run = run_in(folder.path(), &format!("{command} {name} {rest} --certificate proof"));
        assert!(run.status <= 2, "{}", run.transcript());
        let check = run_in(folder.path(), &format!("check {name} proof --emit-smt2 obligations.smt2"));
        assert_eq!(check.status, 0, "{name} {question}: {}", check.transcript());
        let certificate = serde_json::from_slice(&fs::read(folder.path().join("proof")).unwrap()).unwrap();
        Proof { folder, certificate }
    }

    fn new(program: &str, question: &str) -> Proof {
        Proof::of("input.t2", program, question)
    }

    fn check(&self, text: impl AsRef<[u8]>, options: &str) -> Run {
        fs::write(self.folder.path().join("mutant"), text).unwrap();
        run_in(self.folder.path(), &format!("check input.t2 mutant {options}"))
    }

    /// The certificate with `change` made to the first field called `key` of which it says so.
    fn changed(&self, key: &str, change: impl Fn(&mut Value) -> bool) -> String {
        fn visit(value: &mut Value, key: &str, change: &dyn Fn(&mut Value) -> bool) -> bool {
            match value {
                Value::Object(fields) => fields
                    .iter_mut()
                    .any(|(field, value)| (field == key && change(value)) || visit(value, key, change)),
                Value::Array(items) => items.iter_mut().any(|item| visit(item, key, change)),
                _ => false,
            }
        }
        let mut mutant = self.certificate.clone();
        assert!(visit(&mut mutant, key, &change), "no {key} to change in {}", self.certificate);
        mutant.to_string()
    }

    /// Giving the first `key` that has another value this one, and is not `false`, fails `obligation`.
    #[track_caller]
    fn rejects(&self, key: &str, value: Value, obligation: &str) {
        let set = |old: &mut Value| {
            *old != value && *old != "false" && std::mem::replace(old, value.clone()) != value
        };
        assert_rejected(&self.check(self.changed(key, set), ""), obligation);
    }

    /// What cvc5 says of the obligations that were written last.
    fn cvc5(&self) -> Vec<String> {
        let file = self.folder.path().join("obligations.smt2");
        let output = Command::new("cvc5").arg("--incremental").arg(file).output().expect("cvc5 is installed");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
    }
}

#[track_caller]
fn assert_rejected(run: &Run, obligation: &str) {
    assert!(
        run.status == 1 && run.stdout.starts_with("invalid: ") && run.stdout.contains(obligation),
        "{}",
        run.transcript()
    );
}

#[test]
fn the_examples_have_valid_certificates() {
    let mut checked = 0;
    for file in files_in("programs") {
        let (name, text) = (file.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let questions = text.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(" => "));
        for (question, answer) in questions
            .filter(|(command, _)| ["ctlstar", "terminate", "safety"].iter().any(|c| command.starts_with(c)))
        {
            let verdict = Proof::of(name, &text, question).certificate["answer"]["verdict"].clone();
            assert!(answer.starts_with(verdict.as_str().unwrap()), "{name}: {question}");
            checked += 1;
        }
    }
    assert!(checked >= 30);
}

#[test]
fn check_says_what_is_proved() {
    let proof =
        Proof::new(TOGGLE, "ctlstar 'GF x = 1' --fairness '(true, x = 1)' --assume 'x < 5' --all-locations");
    let text = proof.check(proof.certificate.to_string(), "").stdout;
    assert!(
        text.starts_with(
            "valid\n  holds        AGF x == 1\n  assuming     x < 5\n  fairness     (true, x == 1)\n"
        ),
        "{text}"
    );
    let object = proof.check(proof.certificate.to_string(), "--json").json();
    assert_eq!((&object["certificate"], &object["verdict"]), (&json!("valid"), &json!("holds")));
}

#[test]
fn division_products_and_odd_names_are_certified() {
    let program = "START: 0; FROM: 0; assume(mod > 1 && y != 0); z := mod * mod; TO: 1;
        FROM: 1; assume(x!1 > 0); x!1 := x!1 / 2; true := x!1 % y; TO: 1; FROM: 1; assume(x!1 <= 0); y := z / 0; TO: 2;";
    for question in ["terminate", "ctlstar 'AG z > mod'", "ctlstar 'AG y != 77'", "safety --error-location 2"]
    {
        assert_ne!(Proof::new(program, question).certificate["answer"]["verdict"], "unknown", "{question}");
    }
}

#[test]
fn long_invariants_need_no_z3() {
    let level = |i: usize| {
        format!(
            "FROM: {i}; assume(i{i} < n); i{i} := i{i} + 1; i{next} := 0; TO: {next}; FROM: {next}; assume(i{next} >= n); TO: {i};",
            next = i + 1
        )
    };
    let proof = Proof::new(
        &format!("START: 0; FROM: 0; i1 := 0; TO: 1; {}", (1..80).map(level).collect::<String>()),
        "terminate",
    );
    let text = proof.check(proof.certificate.to_string(), "").stdout;
    assert!(text.contains("holds") && text.contains("of which 0 needed Z3"), "{text}");
}

#[test]
fn an_open_answer_has_a_certificate_too() {
    assert_eq!(Proof::new(TWOS, "terminate --timeout 0").certificate["answer"]["verdict"], "unknown");
}

#[test]
fn a_changed_invariant_is_rejected() {
    let proof = Proof::new(COUNTDOWN, "terminate");
    let weakened = proof.changed("layers", |value| {
        *value = value.to_string().replace("step - 1 = 0", "step >= 0").parse().unwrap();
        true
    });
    assert_rejected(&proof.check(weakened, ""), "decreases the ranking function");
    proof.rejects("invariant", json!("step - 2 = 0"), "the invariant holds initially at 1");
    let proof = Proof::new(TOGGLE, "ctlstar 'AG x < 2'");
    proof.rejects("invariant", json!("x = 0"), "the block on line 2 from 1 (place 2) keeps the invariant");
    proof.rejects("invariant", json!("x >= 0"), "keeps the invariant");
}

#[test]
fn a_shifted_ranking_is_rejected() {
    let proof = Proof::new(COUNTDOWN, "terminate");
    for function in ["x - 2", "-x", "0"] {
        proof.rejects(
            "functions",
            json!([[0, function]]),
            "decreases the ranking function from zero or more",
        );
    }
}

#[test]
fn a_dropped_obligation_is_rejected() {
    let proof = Proof::new(COUNTDOWN, "terminate");
    proof.rejects("reductions", json!([]), "which is left on a fair cycle, cannot be taken");
    proof.rejects("links", json!([]), "stays among lost stores, by a link");
    proof.rejects("edges", json!(null), "has an edge");
    proof.rejects("claims", json!([]), "the property holds where the precondition at 1 says");
    proof.rejects("layers", json!([]), "the property holds where the precondition at 1 says");
    let proof = Proof::new(TWOS, "terminate");
    proof.rejects("gains", json!([]), "the stores said to win do");
    proof.rejects("tours", json!([]), "has a tour for each goal");
    proof.rejects("advances", json!([]), "can move");
    proof.rejects("example", json!(null), "an initial state is given that settles the verdict");
}

#[test]
fn slicing_merging_and_acceleration_are_not_trusted() {
    let proof = Proof::new(TWOS, "ctlstar 'EF x = 0'");
    proof.rejects("live", json!(""), "only live variables are read");
    proof.rejects("shift", json!("-x"), "each round of step");
    proof.rejects("along", json!("x - 1 >= 0 || -x - 1 >= 0"), "repeats along a convex set");
    proof.rejects("guard", json!("x >= 0"), "step 0 can be taken");
    let two_blocks = "START: 0; FROM: 0; TO: 1; FROM: 1; assume(x > 0); TO: 2; FROM: 2; x := x - 1; TO: 1;";
    Proof::new(two_blocks, "terminate").rejects("added", json!([]), "are covered together");
}

#[test]
fn fairness_and_memory_are_not_trusted() {
    let proof = Proof::new(TOGGLE, "ctlstar 'GF x = 1' --fairness '(true, x = 1)'");
    proof.rejects("fairness", json!(["(false, x == 1)"]), "it is not so");
    let proof = Proof::new(TOGGLE, "ctlstar 'EGF x = 1'");
    proof.rejects("marks", json!({}), "can be taken");
    proof.rejects("goal", json!("move"), "has a tour for each goal");
    let proof = Proof::new(TOGGLE, "ctlstar 'AG(x = 1 -> Y O x = 0)'");
    proof.rejects("switches", json!([]), "some switch applies");
    proof.rejects("false_if", json!([[], []]), "it is not so");
}

#[test]
fn a_fairness_pair_that_was_not_asked_excuses_nothing() {
    let proof = Proof::new(COUNTDOWN, "terminate");
    let mutant = proof.changed("termination", |value| {
        value["links"][0]["marks"] = json!({"requests": [0]});
        value["reductions"] = json!([]);
        true
    });
    assert_rejected(&proof.check(mutant, ""), "by a link");
}

#[test]
fn an_error_counts_though_no_run_goes_on_from_it() {
    let mut proof = Proof::new("START: 0; FROM: 0; TO: 1; FROM: 1; TO: 2;", "safety --error-location 2");
    let claim = &mut proof.certificate["layers"][0]["claims"][0]["path"];
    let (path, lost) = (claim["states"][0][0].as_u64().unwrap(), json!(["true", "false"]));
    let edges = [path, path ^ 1].map(|next| json!({"now": [], "next": [next], "postponed": []}));
    claim["states"] = json!([[path], [path ^ 1]]);
    claim["nodes"] = json!([
        {"id": 0, "place": 2, "state": 0, "lost": lost, "edges": 0},
        {"id": 1, "place": 4, "state": 0, "lost": lost, "edges": 0},
        {"id": 2, "place": 4, "state": 1, "lost": lost, "edges": 0},
    ]);
    let links = [1, 2].map(|to| json!({"id": to, "nodes": [0, to]}));
    claim["upper"] = json!({"edges": [edges], "termination": {"links": links, "reductions": []}});
    claim["lower"] = json!(null);
    proof.certificate["answer"] = json!({"verdict": "holds", "exact": true, "initial": [{"location": "1", "holds": "true", "fails": "false"}]});
    assert_rejected(&proof.check(proof.certificate.to_string(), ""), "no lost store is unsafe");
}

#[test]
fn a_block_does_not_confuse_its_choice_with_that_of_the_next_round() {
    let program = "START: 0; FROM: 0; assume(x > 5); TO: 1; FROM: 1; y := nondet(); assume(y < x && y >= 0); x := y; TO: 1;";
    let proof = Proof::new(program, "mu 'mu Z. [] (terminated || x < 0 && Z)'");
    assert_eq!(proof.certificate["answer"]["verdict"], "fails");
    // It relies on every step ending the run, as it would if the next `y` had to be this one.
    let forged = r#"{"format": "absint certificate", "version": 1, "variables": ["x", "y"], "locations": ["0", "1"],
        "question": {"property": {"mu": "mu Z. [] (terminated || x < 0 && Z)"}, "fairness": [], "assumptions": [], "in_some_initial_state": false},
        "answer": {"verdict": "holds", "exact": true, "initial": [{"location": "1", "holds": "true", "fails": "false"}]},
        "layers": [{
            "places": [{"id": 0, "within": {"location": "1"}, "invariant": "true"}, {"id": 1, "within": {"halted": "1"}, "invariant": "true"}],
            "claims": [{"game": {"formula": 2, "rounds": [{"proves": true, "won": [[0, "true"]], "solution": {
                "formula": 2, "text": "", "states": [[2], [15]],
                "nodes": [{"id": 0, "place": 0, "state": 0, "wins": "true"}, {"id": 1, "place": 0, "state": 1}],
                "lower": {
                    "steps": [{"id": 0, "nodes": [0, 1], "relation": {"guard": "true", "update": ""}, "marks": {"requests": [1]}, "origin": "halt"}],
                    "gains": [{"advance": {"step": 0, "from": "true", "into": "true"}}]}}}]}}]}],
        "shared": []}"#;
    assert_rejected(&proof.check(forged, ""), "gain 0 leads to stores that win");
}

#[test]
fn a_flipped_verdict_is_rejected() {
    Proof::new(COUNTDOWN, "terminate").rejects("verdict", json!("fails"), "settles the verdict");
    let proof = Proof::new(TWOS, "terminate");
    proof.rejects("verdict", json!("holds"), "the verdict is true of every initial state");
    proof.rejects("in_some_initial_state", json!(true), "the verdict is true of every initial state");
    proof.rejects("values", json!(["4"]), "the initial state that is given settles the verdict");
    proof.rejects("holds", json!("x >= 0"), "the property holds where the precondition at 1 says");
    proof.rejects("holds", json!("x = 0"), "the precondition at 1 is exact");
}

#[test]
fn another_program_or_formula_is_rejected() {
    let proof = Proof::new(COUNTDOWN, "ctlstar 'AF x <= 0'");
    proof.rejects("ctlstar", json!("AF x < 0"), "of the question");
    let throughout = proof.certificate.to_string().replace("x <= 0", "x < 0").replace("x > 0", "x >= 0");
    assert_rejected(&proof.check(throughout, ""), "stays among lost stores");
    for (program, obligation) in
        [(&*COUNTDOWN.replace("x - step", "x + step"), "line 2"), (TWOS, "the variables")]
    {
        fs::write(proof.folder.path().join("input.t2"), program).unwrap();
        assert_rejected(&proof.check(proof.certificate.to_string(), ""), obligation);
    }
}

#[test]
fn a_damaged_file_gets_a_clear_error() {
    let proof = Proof::new(TWOS, "terminate");
    let text = fs::read_to_string(proof.folder.path().join("proof")).unwrap();
    let set =
        |key: &str, value: Value| proof.changed(key, |old| std::mem::replace(old, value.clone()) != value);
    for (damaged, cause) in [
        (text[..text.len() / 2].to_owned(), "it ends too soon, at line"),
        (String::new(), "it ends too soon"),
        (TWOS.to_owned(), "expected value at line 1 column 1"),
        ("[".repeat(100_000), "line 1"),
        (text.replace("\"version\":1", "\"version\":3, \"novelty\":0"), "it has version 3"),
        (text.replace("\"tours\"", "\"turns\""), "unknown field `turns`"),
        (set("invariant", json!("x >=")), "\"x >=\" is not a set"),
        (set("invariant", json!("x mod 0 <= 0")), "is not a set"),
        (set("invariant", json!("@9")), "there is no shared text 9"),
        (set("step", json!(99)), "there is no step 99"),
        (set("place", json!(99)), "there is no place 99"),
        (set("id", json!(99)), "place 0 is missing or misplaced"),
    ] {
        let run = proof.check(damaged, "");
        assert!(
            run.status == 3 && run.stderr.contains("mutant") && run.stderr.contains(cause),
            "{cause}: {}",
            run.transcript()
        );
    }
    assert_eq!(proof.check(format!("\u{feff}{}", text.trim().replace('\n', "\r\n")), "").status, 0);
    assert_eq!(proof.check(&text, "--timeout 0").status, 2);
}

#[test]
fn no_file_is_left_where_none_can_be_written() {
    let proof = Proof::new(TWOS, "terminate");
    let run = run_in(proof.folder.path(), "terminate input.t2 --certificate missing/proof");
    assert!(run.status == 3 && run.stderr.contains("cannot write missing/proof"), "{}", run.transcript());
    assert_eq!(fs::read_dir(proof.folder.path()).unwrap().count(), 3);
}

#[test]
#[cfg(unix)]
fn a_link_is_written_through() {
    let proof = Proof::new(TWOS, "terminate");
    std::os::unix::fs::symlink("proof", proof.folder.path().join("link")).unwrap();
    assert_eq!(run_in(proof.folder.path(), "ctlstar input.t2 true --certificate link").status, 0);
    assert!(proof.folder.path().join("link").is_symlink());
    assert!(run_in(proof.folder.path(), "check input.t2 proof").stdout.contains("holds        true"));
}

#[test]
fn cvc5_confirms_the_obligations() {
    let halving = "START: 0; FROM: 0; x := 2 * nondet(); TO: 1; FROM: 1; assume(x % 2 == 0 && x > 0); x := x / 2; TO: 1;";
    for (program, question) in [
        (COUNTDOWN, "terminate"),
        (TWOS, "ctlstar 'EFG x < 0'"),
        (TOGGLE, "ctlstar 'GF x = 1 && G(x = 1 -> O x = 0)' --fairness '(true, x = 1)'"),
        (halving, "terminate"),
    ] {
        let answers = Proof::new(program, question).cvc5();
        assert!(
            answers.len() >= 2 && answers.iter().all(|answer| answer == "unsat"),
            "{question}: {answers:?}"
        );
    }
    let proof = Proof::new(COUNTDOWN, "terminate");
    let mutant =
        proof.changed("functions", |value| !std::mem::replace(value, json!([[0, "x - 2"]])).is_null());
    assert_eq!(proof.check(mutant, "--emit-smt2 obligations.smt2").status, 1);
    assert_eq!(proof.cvc5().last().unwrap(), "sat");
}
