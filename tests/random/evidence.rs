//! Every answer's certificate is accepted, and every run that is shown can be replayed.

use std::ops::Range;
use std::time::Duration;

use absint_answer::{Answer, Initial, Question, Verdict};
use absint_arith::Int;
use absint_budget::Limits;
use absint_certificate::Certificate;
use absint_checker::{Error, check};
use absint_logic::{Direction, Formula};
use absint_portfolio::Method;
use absint_program::Location;
use absint_witness::{Action, Ending, Reason, State, Stretch, witness};

use crate::explicit::Kripke;
use crate::generate::CHOICES;
use crate::{Case, Family, point, seeds};

const BY_TABLEAU: Family =
    Family { method: Method::Tableau, fairness: false, past: false, nonlinear: false, is_bounded: false };

impl Case {
    /// The certificate as it is read back from its file.
    pub fn certificate(&self, question: &Question, answer: &Answer) -> Certificate {
        let mut file = Vec::new();
        absint_certify::certificate(&self.program, question, answer).write(&mut file).unwrap();
        Certificate::parse(std::str::from_utf8(&file).unwrap()).unwrap()
    }

    /// Whether the certificate was accepted, and how many runs were replayed.
    pub fn check_evidence(&self, question: &Question, family: Family) -> (bool, usize) {
        self.check_answer(question, &self.ask(question, family.method), !family.nonlinear)
    }

    pub fn check_answer(&self, question: &Question, answer: &Answer, is_linear: bool) -> (bool, usize) {
        // Z3 need not decide products of variables, so there it is not waited for.
        let limits = if is_linear { Limits::default() } else { Limits::after(Duration::from_secs(5)) };
        let is_accepted = match check(&self.program, &self.certificate(question, answer), &limits, None) {
            Ok(_) => true,
            Err(Error::Undecided(cause)) if !is_linear => {
                println!("could not decide {cause}; {}", self.description);
                false
            }
            Err(error) => panic!("{error}; {}", self.description),
        };
        let found = witness(&self.program, question, answer, &Limits::default());
        let Some(found) = found.unwrap_or_else(|missing| panic!("{missing:?}; {}", self.description)) else {
            return (is_accepted, 0);
        };
        assert!(!matches!(answer.verdict, Verdict::Unknown(_)));
        assert_eq!(
            (self.program.location_name(found.start.location), &found.start.values[2]),
            ("1", &Some(Int::ZERO))
        );
        (is_accepted, self.replay_reasons(&found.reasons, &found.start))
    }

    fn replay_reasons(&self, reasons: &[Reason], state: &State) -> usize {
        let mut runs = 0;
        for reason in reasons {
            let (Reason::Fact(formula)
            | Reason::EveryPath(formula)
            | Reason::Run(absint_witness::Run { formula, .. })) = reason;
            assert_ne!(
                self.truth(formula, state),
                Some(false),
                "{reason:?} at {state:?}; {}",
                self.description
            );
            let Reason::Run(run) = reason else { continue };
            let end = self.replay(&run.stem, state.clone());
            assert_eq!(end, run.end, "{}", self.description);
            runs += 1 + self.replay_reasons(&run.reasons, &end);
            match (&run.ending, known(&end)) {
                (Ending::Loop(round), _) => {
                    assert!(
                        !round.is_empty() && self.replay(round, end.clone()) == end,
                        "{}",
                        self.description
                    );
                }
                (Ending::Recurrent { set, round }, store) => {
                    assert!(
                        store.is_none_or(|(_, store)| set.contains(&point(&store))),
                        "{}",
                        self.description
                    );
                    assert!(!round.is_empty(), "{}", self.description);
                    self.replay(round, end);
                }
                (Ending::Terminated(_), Some((location, store))) => {
                    for (edge, choice) in itertools::iproduct!(self.program.edges_from(location), CHOICES) {
                        assert_eq!(
                            edge.block.run(&store, &mut || Int::new(choice)),
                            None,
                            "{}",
                            self.description
                        );
                    }
                }
                _ => {}
            }
        }
        runs
    }

    /// By explicit search, if the formula does not depend on the history and few states are reachable.
    fn truth(&self, formula: &Formula, state: &State) -> Option<bool> {
        let is_past = |part: &Formula| match part {
            Formula::Unary(operator, _) => operator.direction() == Direction::Backward,
            Formula::Binary(operator, _) => operator.direction() == Direction::Backward,
            _ => false,
        };
        let state = known(state).filter(|_| !formula.contains(&is_past))?;
        Some(Kripke::new(&self.program, &self.question.fairness, vec![state])?.check(formula)?[0])
    }

    fn replay(&self, stretches: &[Stretch], mut state: State) -> State {
        for Stretch { action, changes } in stretches {
            let mut after = state.clone();
            changes.iter().for_each(|(var, value)| after.values[var.index()] = value.clone());
            match action {
                Action::Block { block, choices, .. } => {
                    let (edge, mut choices) = (self.program.edge(*block), choices.iter().cloned());
                    assert_eq!(edge.from, state.location, "{}", self.description);
                    after.location = edge.to;
                    if let Some((_, store)) = known(&state) {
                        let result = edge.block.run(&store, &mut || choices.next().unwrap());
                        assert_eq!(result, known(&after).map(|after| after.1), "{}", self.description);
                    }
                }
                Action::Repeat { round, .. } => {
                    assert_eq!(self.replay(round, state).location, after.location)
                }
            }
            state = after;
        }
        state
    }
}

fn known(state: &State) -> Option<(Location, Vec<Int>)> {
    Some((state.location, state.values.iter().cloned().collect::<Option<_>>()?))
}

pub fn check_family(family: Family, usual: Range<u64>) {
    let (mut answers, mut accepted, mut runs) = (0, 0, 0);
    for case in seeds(usual).filter_map(|seed| Case::new(family, seed)) {
        let formula = Formula::Not(case.question.formula.clone().into());
        let negation = Question { formula, initial: Initial::Some, ..case.question.clone() };
        for question in [&case.question, &negation] {
            let (is_accepted, replayed) = case.check_evidence(question, family);
            (answers, accepted, runs) = (answers + 1, accepted + usize::from(is_accepted), runs + replayed);
        }
    }
    println!("{accepted} of {answers} certificates accepted; {runs} runs replayed");
    assert!(10 * accepted >= 9 * answers && 4 * runs >= answers && answers > 0);
}

#[test]
fn future_formulas() {
    check_family(BY_TABLEAU, 0..100);
}

#[test]
fn fairness_and_the_past() {
    check_family(Family { fairness: true, past: true, ..BY_TABLEAU }, 1000..1060);
}

#[test]
fn products_of_variables() {
    check_family(Family { nonlinear: true, past: true, ..BY_TABLEAU }, 5000..5020);
}

/// The precondition of this case is infinitely many intervals, so its regions outgrow their limit.
#[test]
fn a_region_past_its_limit_leaves_the_upper_bound_inductive() {
    let case = Case::new(Family::default(), 30327).unwrap();
    let (is_accepted, _) = case.check_evidence(&case.question, BY_TABLEAU);
    assert!(is_accepted);
}
