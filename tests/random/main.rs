//! Seeded random questions, answered by the engine and by explicit-state search.

mod abstraction;
mod commands;
mod evidence;
mod explicit;
mod fixpoints;
mod generate;
mod mutants;
mod open;
mod reachability;
mod search;
#[path = "../seeds.rs"]
mod seeds;
mod stopped;
mod symbolic;

use std::ops::Range;

use absint_answer::{Answer, Question, Verdict};
use absint_arith::{Int, Point, Var};
use absint_budget as budget;
use absint_frontend::{Source, parse_condition, parse_fairness, parse_formula, parse_t2};
use absint_logic::Formula;
use absint_portfolio::{Method, Options, verify};
use absint_program::Program;
use absint_report::AnswerView;
use itertools::iproduct;

use crate::explicit::{Kripke, State};
use crate::generate::Generator;
use crate::seeds::seeds;

/// The effort allowed for one question. Unlike a time limit, it is the same on every machine.
const STEPS: u64 = 600_000;

#[derive(Clone, Copy, Default)]
struct Family {
    method: Method,
    fairness: bool,
    past: bool,
    nonlinear: bool,
    /// Whether the initial states are only those that have truths.
    is_bounded: bool,
}

struct Case {
    description: String,
    program: Program,
    question: Question,
    /// Some initial states, each with the truth of the formula there.
    truths: Vec<(State, bool)>,
}

impl Case {
    /// `None` if too many states are reachable.
    fn new(family: Family, seed: u64) -> Option<Case> {
        let mut generator =
            Generator { rng: fastrand::Rng::with_seed(seed), nonlinear: family.nonlinear, past: family.past };
        let (text, formula) = (generator.program(), generator.formula(1 + seed as usize % 4));
        let pairs: Vec<String> = (0..if family.fairness { 1 + seed % 3 } else { 0 })
            .map(|_| format!("({}, {})", generator.atom(), generator.atom()))
            .collect();
        let description = format!("seed {seed}: {formula} {pairs:?}\n{text}");

        let program = parse_t2(&Source::new("program", text)).unwrap();
        let formula = parse_formula(&Source::new("formula", formula), &program).unwrap();
        let echoed =
            parse_formula(&Source::new("echo", formula.text(program.variables())), &program).unwrap();
        assert_eq!(echoed, formula, "{description}");
        let fairness = pairs
            .iter()
            .map(|pair| parse_fairness(&Source::new("fairness", pair), &program).unwrap())
            .collect();
        let bounds = Source::new("bounds", "x >= -3 && x <= 3 && y >= -3 && y <= 3");
        let assumptions =
            parse_condition(&bounds, &program).into_iter().filter(|_| family.is_bounded).collect();
        let question = Question { fairness, assumptions, ..formula.into() };

        let values = [-3, -1, 0, 1, 2, 3, if family.is_bounded { -2 } else { 6 }];
        let states: Vec<State> = iproduct!(values, values)
            .map(|(x, y)| (program.location("1").unwrap(), [x, y, 0].map(Int::new).to_vec()))
            .collect();
        let truths = Kripke::new(&program, &question.fairness, states.clone())?.check(&question.formula)?;
        Some(Case { truths: states.into_iter().zip(truths).collect(), description, program, question })
    }

    fn ask(&self, question: &Question, method: Method) -> Answer {
        budget::attempt(STEPS, || verify(&self.program, question, &Options { method, ..Options::default() }))
            .unwrap()
    }

    /// Panics if `answer` contradicts the truths, or with `negated` their negations.
    fn judge(&self, answer: &Answer, negated: bool) {
        let Some(precondition) = answer.initial.first() else {
            return assert!(matches!(answer.verdict, Verdict::Unknown(_)));
        };
        for ((_, store), truth) in &self.truths {
            let point = point(store);
            let (truth, holds, fails) =
                (*truth != negated, precondition.holds.contains(&point), precondition.fails.contains(&point));
            assert!(
                if truth { !fails } else { !holds && answer.verdict != Verdict::Holds },
                "{truth} at {store:?} but {precondition:?}; {}",
                self.description
            );
            assert!(holds || fails || !answer.exact, "open at {store:?}; {}", self.description);
        }
    }

    /// Whether the answer is exact.
    fn check(&self, method: Method) -> bool {
        let answer = self.ask(&self.question, method);
        self.judge(&answer, false);

        let negation = self.ask(
            &Question {
                formula: Formula::Not(self.question.formula.clone().into()),
                ..self.question.clone()
            },
            method,
        );
        self.judge(&negation, true);
        assert!(
            answer.verdict != Verdict::Holds || negation.verdict != Verdict::Holds,
            "{}",
            self.description
        );

        if answer.exact {
            let printed = AnswerView { program: &self.program, question: &self.question, answer: &answer }
                .precondition();
            let assumption = parse_condition(&Source::new("precondition", &printed), &self.program).unwrap();
            let assumed =
                self.ask(&Question { assumptions: vec![assumption], ..self.question.clone() }, method);
            assert_ne!(assumed.verdict, Verdict::Fails, "assuming {printed}; {}", self.description);
        } else {
            println!("not exact: {}", self.description);
        }
        answer.exact
    }
}

fn point(store: &[Int]) -> Point {
    store.iter().enumerate().map(|(index, value)| (Var::new(index), value.clone())).collect()
}

/// No answer is wrong, and at least `percent` of them are exact, so that this is no empty claim.
fn compare(family: Family, usual: Range<u64>, percent: usize) {
    let cases = seeds(usual).filter_map(|seed| Case::new(family, seed));
    let exact: Vec<bool> = cases.map(|case| case.check(family.method)).collect();
    let count = exact.iter().filter(|&&exact| exact).count();
    println!("{count} of {} exact", exact.len());
    assert!(count > 0 && 100 * count >= percent * exact.len());
}

#[test]
fn future_formulas() {
    compare(Family::default(), 0..150, 80);
}

#[test]
fn fairness() {
    compare(Family { fairness: true, method: Method::Tableau, ..Family::default() }, 1000..1080, 80);
}

#[test]
fn past_operators() {
    compare(Family { past: true, ..Family::default() }, 2000..2100, 80);
}

#[test]
fn counter_prophecies() {
    compare(Family { method: Method::Prophecy, ..Family::default() }, 3000..3060, 50);
}

#[test]
fn counter_prophecies_with_fairness_and_the_past() {
    compare(
        Family { method: Method::Prophecy, fairness: true, past: true, ..Family::default() },
        4000..4040,
        50,
    );
}

#[test]
fn products_of_variables() {
    compare(Family { nonlinear: true, fairness: true, past: true, ..Family::default() }, 5000..5040, 30);
}
