//! The library refuses what the command refuses, and answers as it does.

use absint::answer::Verdict;
use absint::frontend::{Source, parse_kripke};
use absint::{Query, read_program};

use crate::root;

#[test]
fn a_module_has_the_environment_that_its_file_marks() {
    let program = read_program(&root().join("programs/drinks.t2")).unwrap();
    assert_eq!(Query::module(program, "AG EF drink = 1", &[]).unwrap().answer().verdict(), Verdict::Fails);
    let model = parse_kripke(&Source::read(&root().join("programs/vending.kripke")).unwrap()).unwrap();
    let verdict = |formula| Query::module(&model, formula, &[]).unwrap().answer().unwrap().verdict();
    assert_eq!(
        [verdict("AG EF tea"), verdict("∀□ ¬tea"), verdict("AX ¬tea")],
        [Verdict::Fails, Verdict::Fails, Verdict::Holds]
    );
}

#[test]
fn an_invalid_question_cannot_be_built() {
    let program = &read_program(&root().join("programs/countdown.t2")).unwrap();
    let start = program.location_name(program.start());
    for (query, complaint) in [
        (Query::termination(program).assume("AF x = 0"), "found a temporal formula"),
        (Query::module(program, "AG EF x = 0", &[]), "the environment has no location"),
        (Query::module(program, "EF O x = 0", &[start]), "looks at the past"),
        (Query::module(program, "[] x = 0", &[start]), "ambiguous"),
        (Query::safety(program, &[]), "no assertion"),
        (Query::mu(program, "nu Z. <> Z").unwrap().fairness("(true, x = 0)"), "fairness is for"),
    ] {
        let error = query.expect_err(complaint);
        assert!(error.message().contains(complaint), "{error}");
    }
}
