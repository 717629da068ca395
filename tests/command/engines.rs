//! Questions that only some one engine answers at once.

use itertools::Itertools;

use crate::{Run, absint_on};

/// The answer, whose certificate has been accepted, and the kinds of its proofs.
fn certified(program: &str, format: &str, question: &str) -> (Run, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(format!("input.{format}")), program).unwrap();
    let (command, rest) = question.split_once(' ').unwrap_or((question, ""));
    let run =
        crate::run_in(folder.path(), &format!("{command} input.{format} {rest} --certificate proof.json"));
    let checked = crate::run_in(folder.path(), &format!("check input.{format} proof.json"));
    assert_eq!(checked.status, 0, "{}{}", run.transcript(), checked.transcript());
    let proof: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("proof.json")).unwrap()).unwrap();
    let kinds = proof["proofs"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|proof| proof.as_object().unwrap().keys().cloned());
    (run, kinds.collect())
}

#[test]
fn a_program_without_input_is_run() {
    // The 27th number takes 111 steps to come to 1, by way of 9232.
    let collatz = "START: s; FROM: s; n := 27; steps := 0; TO: l;
        FROM: l; assume(n % 2 == 0); n := n / 2; steps := steps + 1; TO: l;
        FROM: l; assume(n > 1 && n % 2 == 1); n := 3 * n + 1; steps := steps + 1; TO: l;";
    for (formula, status) in [("AF(terminated && steps = 111)", 0), ("AG n < 9232", 1), ("AG n <= 9232", 0)] {
        let (run, kinds) = certified(collatz, "t2", &format!("ctlstar '{formula}' --method explicit"));
        assert_eq!((run.status, &kinds[..]), (status, &["states".to_owned()][..]), "{}", run.transcript());
    }
}

#[test]
fn values_beyond_a_machine_word_are_exact_and_those_beyond_storing_stay_open() {
    let squares = |rounds: u32| {
        format!(
            "START: s; FROM: s; x := 2; i := 0; TO: l; FROM: l; assume(i < {rounds}); x := x * x; i := i + 1; TO: l;"
        )
    };
    let question = "ctlstar 'AF(terminated && x * x * x % 7 = 1)' --method explicit";
    assert_eq!(certified(&squares(6), "t2", question).0.status, 0);
    assert_eq!(certified(&squares(7), "t2", question).0.status, 2);
}

#[test]
fn an_input_that_is_only_compared_is_searched_in_full() {
    let program = "extern int __VERIFIER_nondet_int(void); int input, state;
        int main(void) { while (1) { input = __VERIFIER_nondet_int();
            if (input == 3 && state < 4) state = state + 1; else if (input > 1000) state = 0; } }";
    let (run, _) = certified(program, "c", "ctlstar 'AG(state <= 4 && EF state == 0)' --method explicit");
    assert_eq!(run.status, 0, "{}", run.transcript());
}

/// Each of `count` locks is taken if its input says so, and then released on the same condition.
fn locks(count: usize, last_release: usize) -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).join("\n");
    format!(
        "extern int __VERIFIER_nondet_int(void); extern void reach_error(void);
        int main(void) {{ {} while (__VERIFIER_nondet_int()) {{ {} {} {} }} }}",
        each(&|i| format!("int p{i} = __VERIFIER_nondet_int(), held{i};")),
        each(&|i| format!("held{i} = 0;")),
        each(&|i| format!("if (p{i}) held{i} = 1;")),
        each(&|i| format!(
            "if (p{}) {{ if (!held{i}) reach_error(); }}",
            if i + 1 == count { last_release } else { i }
        )),
    )
}

#[test]
fn many_conditional_locks_have_an_invariant_or_a_run() {
    let (run, kinds) = certified(&locks(20, 19), "c", "safety --method pdr");
    assert_eq!((run.status, &kinds[..]), (0, &["invariant".to_owned()][..]), "{}", run.transcript());
    let answer = certified(&locks(20, 0), "c", "safety --method pdr --json").0.json();
    assert_eq!([&answer["verdict"], &answer["engine"]], ["fails", "pdr"]);
    assert!(answer["counterexample"].is_object(), "{answer}");
}

#[test]
fn conditional_locks_cost_diagrams_little_and_bounded_search_finds_the_bug() {
    let answer = certified(&locks(100, 99), "c", "safety --json").0.json();
    assert_eq!([&answer["verdict"], &answer["engine"]], ["holds", "diagrams"]);
    let answer = certified(&locks(20, 0), "c", "safety --method bounded --json").0.json();
    assert_eq!([&answer["verdict"], &answer["engine"]], ["fails", "bounded"]);
    assert!(answer["counterexample"].is_object(), "{answer}");
}

/// Jobs come in until the door is shut, and pass through so many queues.
fn queues(count: usize) -> String {
    let set_up = (0..count).map(|i| format!("q{i} := 0;")).join(" ");
    let mut moves = (1..count)
        .map(|i| format!("FROM: l; assume(q{0} > 0); q{0} := q{0} - 1; q{i} := q{i} + 1; TO: l;", i - 1));
    format!(
        "START: s; FROM: s; shut := 0; {set_up} TO: l;
        FROM: l; assume(shut == 0); q0 := q0 + 1; TO: l; FROM: l; assume(shut == 0); shut := 1; TO: l;
        FROM: l; assume(q{last} > 0); q{last} := q{last} - 1; TO: l; {}",
        moves.join("\n"),
        last = count - 1
    )
}

#[test]
fn counters_are_ranks_for_both_quantifiers() {
    let empty = (0..12).map(|i| format!("q{i} == 0")).join(" && ");
    for (formula, status) in [
        (format!("AG(shut == 1 -> AF({empty}))"), 0),
        (format!("AG AF({empty})"), 1),
        (format!("AG EF({empty})"), 0),
        ("AG q11 < 50".to_owned(), 1),
    ] {
        let (run, kinds) = certified(&queues(12), "t2", &format!("ctlstar '{formula}' --method diagrams"));
        assert_eq!((run.status, &kinds[..]), (status, &["diagrams".to_owned()][..]), "{}", run.transcript());
        assert!(!run.stdout.contains("no counterexample"), "{}", run.transcript());
    }
}

#[test]
fn a_cycle_may_shift_values_only_the_way_that_its_guards_allow() {
    let program = |guard: &str| {
        format!(
            "START: s; FROM: s; x := 0; y := 0; TO: l; FROM: l; z := nondet(); assume(z > x + y && {guard}); x := z; y := 1 - y; TO: l;"
        )
    };
    let (run, kinds) = certified(&program("x >= 0"), "t2", "terminate --method bounded");
    assert_eq!((run.status, &kinds[..]), (1, &["lasso".to_owned()][..]), "{}", run.transcript());
    assert_eq!(certified(&program("x < 1000"), "t2", "terminate --method bounded --timeout 0.5").0.status, 2);
}

#[test]
fn no_engine_gives_a_division_by_zero_in_a_formula_a_value() {
    let program = "START: s; FROM: s; x := 0; TO: l; FROM: l; x := x + 1; TO: l;";
    for method in ["bounded", "diagrams"] {
        let run = absint_on(
            program,
            &format!("ctlstar input.t2 'A FG x / (1 - 1) != 0' --method {method} --timeout 0.5"),
        );
        assert_eq!(run.status, 2, "{}", run.transcript());
    }
}

fn clauses(query: &str) -> String {
    format!(
        "(set-logic HORN) (declare-fun start (Int Bool) Bool) (declare-fun error () Bool)
        (assert (start 0 true))
        (assert (forall ((n Int) (even Bool) (next Bool))
            (=> (and (start n even) (= next (ite even false true))) (start (+ n 1) next))))
        (assert {query}) (assert (not error)) (check-sat)"
    )
}

#[test]
fn horn_clauses_are_satisfiable_if_no_run_comes_to_the_error() {
    for (query, word) in [
        ("(forall ((n Int) (b Bool)) (=> (start n b) (= b (= (mod n 2) 0))))", "sat"),
        ("(forall ((n Int)) (=> (start n false) (= n 7) error))", "unsat"),
        ("(not (exists ((n Int)) (and (start (+ n 1) true) (< n (- 1)))))", "sat"),
        ("(forall ((n Int) (b Bool)) (not (and (start n b) (let ((m (* 2 n))) (= m 8)) b)))", "unsat"),
    ] {
        let (run, _) = certified(&clauses(query), "smt2", "safety --chccomp");
        assert_eq!(run.stdout.lines().next(), Some(word), "{query}\n{}", run.transcript());
    }
}

#[test]
fn a_model_satisfies_its_clauses() {
    let clauses =
        clauses("(forall ((n Int) (b Bool)) (=> (start n b) (or (< n 0) (and (= n 0) (not b))) error))");
    let run = absint_on(&clauses, "safety input.t2 --format smt2 --chccomp --model");
    let model = run.stdout.strip_prefix("sat\n(").and_then(|rest| rest.strip_suffix(")\n"));
    let asserted = &clauses[clauses.find("(assert").unwrap()..clauses.find("(check-sat").unwrap()];
    let script = format!(
        "{}\n(assert (not (and {})))",
        model.expect(&run.stdout),
        asserted.replace("(assert", "(and true")
    );
    assert_eq!(absint_smt::is_satisfiable(&script, false), Ok(false), "{script}");
}

#[test]
fn clauses_that_are_no_program_are_refused() {
    for (query, complaint) in [
        ("(forall ((n Int) (m Int)) (=> (and (start n true) (start m false)) error))", "two predicates"),
        (
            "(forall ((n Int)) (=> (start n true) (= (div 1 n) 5) error))",
            "a divisor that is zero or not a constant",
        ),
        ("(forall ((n Int)) (=> (start n) error))", "takes 2 arguments"),
        ("(=> (start n true) error)", "`n` is not declared"),
    ] {
        let run = absint_on(clauses(query), "safety input.t2 --format smt2");
        assert!(run.status == 3 && run.stderr.contains(complaint), "{query}\n{}", run.transcript());
    }
}
