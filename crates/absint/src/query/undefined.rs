//! Telling undefined behaviour from other reasons for which a property fails.

use absint_answer::{Example, Verdict};
use absint_budget as budget;
use absint_program::{Location, Undefined};
use absint_report::WitnessView;
use absint_witness::{Missing, Reason, Witness};
use itertools::Itertools;

use super::evidence::{EFFORT_FOR_A_RUN, with_time_for_a_run};
use super::program::Answered;

/// Undefined behaviour that some run has.
#[derive(Debug)]
pub struct UndefinedBehaviour {
    pub kind: Undefined,
    pub location: Location,
    /// The refutation of the claim that it is never met, unless only the answer's own run shows it.
    refutation: Option<Answered>,
    pub witness: Result<Witness, Missing>,
}

impl UndefinedBehaviour {
    /// The values that the initial state of the run needs, if it is not the answer's own.
    pub fn example(&self) -> Option<Example> {
        self.refutation.as_ref()?.answer.example.clone()
    }

    /// The kind, the line and the run, as text or JSON. `answered` is the answer that it was found for.
    pub fn view<'b>(&'b self, answered: &'b Answered) -> WitnessView<'b> {
        let witness = self.witness.as_ref().map_err(|missing| *missing);
        let answer = self.refutation.as_ref().map_or(answered.view(), Answered::view);
        WitnessView { answer, witness, undefined: Some(self.location) }
    }
}

/// The one of `locations` at which a run of the witness ends.
fn end_among(witness: &Result<Witness, Missing>, locations: &[Location]) -> Option<Location> {
    witness.iter().flat_map(|witness| &witness.reasons).find_map(|reason| match reason {
        Reason::Run(run) => Some(run.end.location).filter(|end| locations.contains(end)),
        _ => None,
    })
}

impl Answered {
    /// If the property fails, undefined behaviour that a short search finds. It gets at least the
    /// effort that the answer took.
    pub fn undefined_behaviour(&self) -> Option<UndefinedBehaviour> {
        let program = &self.query.subject;
        if self.verdict() != Verdict::Fails {
            return None;
        }
        let limits = with_time_for_a_run(&self.query.options.limits);
        let reaching = |locations: &[Location]| {
            let query = self.query.avoiding(locations).limits(limits.clone());
            let answered = budget::attempt(EFFORT_FOR_A_RUN + self.steps, || query.answer()).ok()?;
            (answered.verdict() == Verdict::Fails).then_some(answered)
        };
        let mut suspects = &program.undefined().keys().copied().collect_vec()[..];
        let run_of =
            |answered: &Answered| answered.witness().and_then(|found| found.ok_or(Missing::NoEvidence));
        let found = |location, refutation, witness| {
            Some(UndefinedBehaviour { kind: program.undefined()[&location], location, refutation, witness })
        };
        let own_run = suspects.first().map(|_| run_of(self))?;
        let Some(mut refutation) = reaching(suspects) else {
            return found(end_among(&own_run, suspects)?, None, own_run);
        };
        loop {
            let witness = run_of(&refutation);
            if let Some(location) =
                end_among(&witness, suspects).or(suspects.iter().copied().exactly_one().ok())
            {
                return found(location, Some(refutation), witness);
            }
            // The run is too long to follow to its end, so the place is found by halving.
            let (first, second) = suspects.split_at(suspects.len() / 2);
            (suspects, refutation) =
                [first, second].into_iter().find_map(|half| Some((half, reaching(half)?)))?;
        }
    }
}
