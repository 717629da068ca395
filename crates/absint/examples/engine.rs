//! Add an engine: one that runs the program from inputs at powers of two, where bugs like to be.
//!
//! An engine sees a `Problem` and what is known so far, and returns a `Finding`: bounds on where the
//! property holds, with evidence. This one chooses the states and lets an `Explorer` make the evidence.
//! One that has a method of its own calls `Finding::new`.

use std::error::Error;

use absint::Query;
use absint::answer::Verdict;
use absint::arith::{Int, Point, Var};
use absint::engine::{Effort, Engine, Explorer, Finding, Knowledge, Problem};
use absint::frontend::{Source, parse_t2};

struct PowersOfTwo<'p> {
    problem: &'p Problem<'p>,
    /// The turns so far have tried the exponents below it.
    tried: u32,
}

impl Engine for PowersOfTwo<'_> {
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding> {
        let exponents = self.tried..(16 << effort.0).min(62);
        self.tried = exponents.end;
        let variables = || (0..self.problem.program.variables().len()).map(Var::new);
        let store =
            |exponent: u32| -> Point { variables().map(|var| (var, Int::new(1 << exponent))).collect() };
        Explorer::from_stores(self.problem, exponents.map(store).collect()).advance(known, effort)
    }
}

/// Only a power of two above 2000 comes to `bad`.
const BITS: &str = "
    START: start;
    FROM: start; x := nondet();                                 TO: test;
    FROM: test;  assume(x > 2000 && 1099511627776 % x == 0);    TO: bad;";

fn main() -> Result<(), Box<dyn Error>> {
    let program = parse_t2(&Source::new("bits", BITS))?;
    let query = Query::safety(&program, &["bad"])?;
    let (answered, proof) =
        query.with_engine(|problem| Box::new(PowersOfTwo { problem, tried: 0 })).certified();
    print!("{answered}");
    assert_eq!(answered.verdict(), Verdict::Fails);
    assert_eq!(
        answered.answer.example.map(|example| example.values),
        Some(vec![(Var::new(0), Int::new(2048))])
    );
    absint::checker::check(&program, &proof, &Default::default(), None)?;
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
