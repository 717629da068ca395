//! `absint invariants` and `absint compare`.

use std::fs;

use itertools::Itertools;

use crate::{Run, absint, absint_on, files_in, run_in};

const DOMAINS: [&str; 13] = [
    "sign",
    "constant",
    "interval",
    "congruence",
    "affine",
    "zone",
    "octagon",
    "polyhedra",
    "predicate",
    "boolean-predicate",
    "interval+congruence",
    "affine+sign+congruence:thresholds",
    "polyhedra:disjuncts=3",
];

/// The text of the invariant at `location`.
fn at(run: &Run, location: &str) -> String {
    let line = run.stdout.lines().find(|line| line.split([' ', ':']).take(3).eq(["//", "at", location]));
    line.and_then(|line| line.split_once(": ")).unwrap_or_else(|| panic!("{}", run.transcript())).1.to_owned()
}

#[test]
fn verification_refutes_nothing_by_a_guess_at_common_bits() {
    for (ty, shift) in [("unsigned long", 60), ("unsigned __int128", 120)] {
        let program =
            format!("int main(void) {{ {ty} a = ({ty})15 << {shift}, b = ({ty})12 << {shift}, c = a & b; }}");
        let run = crate::absint_on(program, "invariants input.t2 --format c --verify");
        assert_eq!(run.status, 0, "{}", run.transcript());
    }
}

/// These record today's precision. That they are true is checked by `--verify`.
#[test]
fn what_each_domain_sees() {
    let line = |domain| {
        let run = absint(&format!("invariants programs/stride.t2 --domain {domain} --verify"));
        assert_eq!(run.status, 0, "{}", run.transcript());
        format!("{domain}\n  loop: {}\n  done: {}", at(&run, "loop"), at(&run, "done"))
    };
    insta::assert_snapshot!(DOMAINS.map(line).join("\n"));
}

#[test]
fn z3_confirms_the_invariants_of_every_example_in_both_directions() {
    let programs = files_in("programs").into_iter().filter(|file| file.extension().unwrap() != "kripke");
    for (file, domain) in programs.zip(DOMAINS.iter().cycle()) {
        for direction in ["", "--backward true"] {
            let name = file.file_name().unwrap().display();
            let run =
                absint(&format!("invariants programs/{name} --domain {domain} {direction} --verify --json"));
            assert_eq!(run.json()["verified"], true, "{name} in {domain}: {}", run.transcript());
        }
    }
}

#[test]
fn z3_refutes_invariants_that_are_not_inductive() {
    use absint::arith::{Constraint, Linear, Var};
    use absint::report::invariants::Verification;
    let program = absint::read_program(&crate::root().join("programs/stride.t2")).unwrap();
    let verify = |location: &str, most: i64| {
        let mut invariants = vec![vec![Vec::new()]; 3];
        let bound = Constraint::non_negative((-&Linear::from(Var(0))).plus(most));
        invariants[program.location(location).unwrap().index()] = vec![vec![bound]];
        absint::analysis::verify_inductive(&program, &invariants, None, &Default::default())
    };
    assert_eq!(verify("loop", 101), Verification::Confirmed);
    assert_eq!(verify("loop", 100), Verification::Refuted(Some(1.into())));
    assert_eq!(verify("start", 100), Verification::Refuted(None));
}

#[test]
fn the_listing_reads_back_as_the_program() {
    let first = absint("invariants programs/collatz.t2 --steps").stdout;
    assert_eq!(absint_on(&first, "invariants input.t2 --steps").stdout, first);
}

#[test]
fn each_option_of_the_iterator_has_its_effect() {
    let wraps = "START: 0; FROM: 0; x := 0; TO: 1; FROM: 1; assume(x < 5); x := x + 1; TO: 1;";
    let idles = &format!("{wraps} FROM: 1; TO: 1;");
    for (program, options, expected) in [
        (wraps, "", "x >= 0 && x <= 5"),
        (wraps, "--narrowing 0", "x >= 0"),
        (idles, "", "x >= 0"),
        (idles, "--delay 5", "x >= 0 && x <= 5"),
        (idles, "--thresholds auto", "x >= 0 && x <= 5"),
        (idles, "--thresholds -7,8", "x >= 0 && x <= 8"),
    ] {
        for domain in ["interval", "zone", "octagon", "polyhedra"] {
            let run = absint_on(program, &format!("invariants input.t2 --domain {domain} {options}"));
            assert_eq!(at(&run, "1"), expected, "{domain} {options}");
        }
    }
}

#[test]
fn disjuncts_and_boolean_predicates_keep_cases_apart() {
    let program = "START: 0; FROM: 0; x := 1; y := 1; TO: 1; FROM: 0; x := -1; y := -1; TO: 1;
                   FROM: 1; assume(x > 0 && y <= 0); TO: 2;";
    let last = |options: &str| at(&absint_on(program, &format!("invariants input.t2 {options}")), "2");
    assert_eq!(last("--domain interval --disjuncts 2"), "false");
    assert_eq!(last("--domain boolean-predicate"), "false");
    assert_eq!(last("--domain predicate"), "x > 0 && y <= 0");
    assert_eq!(last("--domain boolean-predicate --predicates 'x > 0,x > 9'"), "x > 0 && x < 10");
}

#[test]
fn repeated_squaring_does_not_outgrow_the_time_limit() {
    let program = format!(
        "START: 0; FROM: 0; x := 3; y := 4294967296 * x; y := y * y; {} TO: 1;",
        "x := x * x;".repeat(80)
    );
    for domain in ["interval", "congruence", "octagon", "polyhedra"] {
        let run = absint_on(&program, &format!("invariants input.t2 --domain {domain}"));
        assert!(at(&run, "1").contains("y == 166020696663385964544"), "{domain}");
    }
}

#[test]
fn a_polyhedron_that_would_explode_says_so() {
    let bounds = (0..30).map(|i| format!("assume(v{i} >= 0 && v{i} <= 9);")).join(" ");
    let program = format!(
        "START: 0; FROM: 0; {bounds} assume({} <= 5); TO: 1;",
        (0..30).map(|i| format!("v{i}")).join("+")
    );
    let answer = absint_on(&program, "invariants input.t2 --json --verify").json();
    assert_eq!((&answer["coarsened"], &answer["verified"]), (&["1"].into(), &true.into()));
    assert!(
        absint_on(&program, "invariants input.t2").stdout.contains("// at 1 (coarsened): v0 >= 0 && v0 <= 5")
    );
}

#[test]
fn at_the_time_limit_nothing_is_claimed() {
    let run = absint("invariants programs/stride.t2 --delay 1000000 --timeout 0 --json");
    assert_eq!((run.status, &run.json()["reason"]), (2, &"timeout".into()));
    assert_eq!(run.json()["invariants"]["loop"], "true");
    let run = absint("compare programs/stride.t2 --domains sign,zone --run-timeout 0 --csv");
    assert!(
        run.status == 2 && run.stdout.contains("stride.t2,sign,zone,,,,,,timeout,"),
        "{}",
        run.transcript()
    );
}

#[test]
fn mistakes_in_options() {
    let runs = [
        "invariants programs/stride.t2 --domain interval+octagons",
        "invariants programs/stride.t2 --domain interval:delay",
        "invariants programs/stride.t2 --domain interval:wide",
        "invariants programs/stride.t2 --thresholds 1,x",
        "invariants programs/stride.t2 --backward terminated",
        "invariants programs/stride.t2 --domain predicate --predicates 'step > 0'",
        "compare programs --domains interval",
        "compare docs",
    ];
    insta::assert_snapshot!(runs.map(|arguments| absint(arguments).transcript()).join("\n\n"));
}

#[test]
fn a_comparison_counts_each_relation_and_survives_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(crate::root().join("programs/stride.t2"), folder.path().join("=1+1,\"a\".t2")).unwrap();
    fs::write(folder.path().join("broken.t2"), "START: 0; FROM").unwrap();
    fs::write(folder.path().join("notes.txt"), "no program").unwrap();
    let domains = "--domains interval,sign,congruence,interval:delay=0,interval+congruence";
    let run = run_in(folder.path(), &format!("compare . {domains} --json"));
    let answer = run.json();
    let counted = |index: usize| {
        let pair = answer["pairs"][index].as_object().unwrap();
        pair.iter().filter(|entry| entry.1 == 1).map(|entry| entry.0.as_str()).join(" ")
    };
    assert_eq!([0, 1, 2, 3].map(counted), ["stronger", "incomparable", "equal", "weaker"]);
    assert_eq!((run.status, answer["files"].as_array().unwrap().len()), (3, 2));
    assert!(answer["files"][1]["error"].as_str().unwrap().starts_with("line 1"));

    let csv = run_in(folder.path(), "compare '=1+1,\"a\".t2' broken.t2 --domains interval,sign --csv").stdout;
    let rows = csv.lines().collect_vec();
    assert!(rows[1].starts_with("\"'=1+1,\"\"a\"\".t2\",interval,sign,1,0,0,0,0,done,"), "{csv}");
    assert_eq!(rows[2], "broken.t2,interval,sign,,,,,,error,,error,");
}

#[test]
fn finite_models_in_a_folder_are_not_compared() {
    let run = absint("compare programs --domains interval,sign --csv");
    assert!(run.status == 0 && !run.stdout.contains(".kripke"), "{}", run.transcript());
}
