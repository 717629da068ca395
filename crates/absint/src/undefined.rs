//! Telling undefined behaviour from other reasons for which a property fails.

use absint_answer::{Example, Question, Verdict};
use absint_arith::budget;
use absint_program::{Location, Undefined};
use absint_report::WitnessView;
use absint_temporal::Options;
use absint_witness::{Missing, Reason, Witness};
use itertools::Itertools;

use crate::evidence::{EFFORT_FOR_A_RUN, with_time_for_a_run};
use crate::{Answered, Query};

/// Undefined behaviour that some run has.
#[derive(Debug)]
pub struct UndefinedBehaviour<'a> {
    pub kind: Undefined,
    pub location: Location,
    /// The refutation of the claim that it is never met.
    refutation: Answered<'a>,
    pub witness: Result<Witness, Missing>,
}

impl UndefinedBehaviour<'_> {
    /// The values that the initial state of the run needs.
    pub fn example(&self) -> Option<Example> {
        self.refutation.answer.example.clone()
    }

    /// The kind, the line and the run, as text or JSON.
    pub fn view(&self) -> WitnessView<'_> {
        let witness = self.witness.as_ref().map_err(|missing| *missing);
        WitnessView { answer: self.refutation.view(), witness, undefined: Some(self.location) }
    }
}

impl<'a> Answered<'a> {
    /// If the property fails, undefined behaviour that a short search finds. It gets at least the
    /// effort that the answer took.
    pub fn undefined_behaviour(&self) -> Option<UndefinedBehaviour<'a>> {
        let Query { program, question, options } = &self.query;
        if self.verdict() != Verdict::Fails {
            return None;
        }
        let limits = with_time_for_a_run(&options.limits);
        let reaching = |locations: &[Location]| {
            let assumptions = question.assumptions.clone();
            let question = Question { assumptions, ..Question::safety(program, locations) };
            let options = Options { is_for_verdict: true, limits: limits.clone(), ..Options::default() };
            let query = Query { program, question, options };
            let answered = budget::attempt(EFFORT_FOR_A_RUN + self.steps, || query.answer()).ok()?;
            (answered.verdict() == Verdict::Fails).then_some(answered)
        };
        let mut suspects = &program.undefined().keys().copied().collect_vec()[..];
        let mut refutation = suspects.first().and_then(|_| reaching(suspects))?;
        loop {
            let witness = refutation.witness().and_then(|found| found.ok_or(Missing::NoEvidence));
            let end = witness.iter().flat_map(|own| &own.reasons).find_map(|reason| match reason {
                Reason::Run(run) => Some(run.end.location).filter(|end| suspects.contains(end)),
                _ => None,
            });
            if let Some(location) = end.or(suspects.iter().copied().exactly_one().ok()) {
                return Some(UndefinedBehaviour {
                    kind: program.undefined()[&location],
                    location,
                    refutation,
                    witness,
                });
            }
            // The run is too long to follow to its end, so the place is found by halving.
            let (first, second) = suspects.split_at(suspects.len() / 2);
            (suspects, refutation) =
                [first, second].into_iter().find_map(|half| Some((half, reaching(half)?)))?;
        }
    }
}
