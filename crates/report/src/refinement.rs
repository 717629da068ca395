//! The rounds of abstraction refinement, in words.

use std::fmt::{self, Display, Formatter};

use absint_answer::{Derivation, Finding, Layer, Refinement};
use absint_arith::{Infix, Set};
use absint_program::Program;
use itertools::Itertools;

use crate::condition;
use crate::explain::section;

pub(crate) struct Rounds<'a> {
    pub program: &'a Program,
    pub derivation: &'a Derivation,
    pub rounds: &'a [Refinement],
}

impl Display for Rounds<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(layer) = self.derivation.layers.last() else { return Ok(()) };
        let names = &self.names();
        for (number, round) in (1..).zip(self.rounds) {
            let Refinement { states, must_edges, may_edges, values, thorough, unknown } = round;
            writeln!(f, "\nround {number}")?;
            section(
                f,
                "model",
                [format!("states {states}, must edges {must_edges}, may edges {may_edges}")],
            )?;
            let counts = ["true", "false", "unknown"].iter().zip(values).filter(|entry| *entry.1 > 0);
            let counts = counts.map(|(word, count)| format!("{word} in {count}")).join(", ");
            section(f, "formula", (!counts.is_empty()).then_some(counts))?;
            section(f, "thorough checking", (*thorough > 0).then(|| format!("settles {thorough}")))?;
            if let Some((formula, path, finding)) = unknown {
                let formula = self.derivation.closure.formula(*formula).text(names);
                let path = path.iter().map(|&place| self.place(layer, place)).join(" -> ");
                section(f, "unknown", [format!("{formula}, at {path}")])?;
                self.finding(f, layer, names, finding, formula)?;
            }
        }
        Ok(())
    }
}

impl Rounds<'_> {
    /// A test on steps adds a variable for each previous value.
    fn names(&self) -> Vec<String> {
        self.program.keeping_previous_values().variables().to_vec()
    }

    fn place(&self, layer: &Layer, place: usize) -> String {
        let place = &layer.places[place];
        format!(
            "{}{}",
            self.program.location_name(place.location),
            if place.halted { " (ended)" } else { "" }
        )
    }

    fn finding(
        &self,
        f: &mut Formatter<'_>,
        layer: &Layer,
        names: &[String],
        finding: &Finding,
        formula: String,
    ) -> fmt::Result {
        let text =
            |place: usize, stores: &Set| condition(&stores.readable_within(&layer.invariant[place]), names);
        let at =
            |place: usize, stores: &Set| format!("at {}: {}", self.place(layer, place), text(place, stores));
        match finding {
            Finding::Atom => section(f, "new predicate", [format!("everywhere: {formula}")]),
            Finding::Spurious { place, dead_ends, bad, predicate, visible } => {
                section(f, "simulation", ["no run goes this way and on".to_owned()])?;
                section(f, "dead ends", [at(*place, dead_ends)])?;
                section(f, "bad states", [at(*place, bad)])?;
                let visible = visible.iter().map(|var| &names[var.index()]).join(", ");
                section(f, "made visible", (!visible.is_empty()).then_some(visible))?;
                section(f, "new predicate", [at(*place, predicate)])
            }
            Finding::MayEdge { place, predicate } => {
                section(f, "simulation", ["a run goes this way and on, by a may edge".to_owned()])?;
                section(f, "it is a must edge", [at(*place, predicate)])
            }
            Finding::Cycle { rankings, is_recurrent, predicates } => {
                let found = if *is_recurrent { ", with a recurrent set" } else { "" };
                section(f, "simulation", [format!("a run goes this way into a cycle{found}")])?;
                let rankings = rankings.iter().map(|expr| Infix(names).linear(expr)).join("; ");
                section(f, "ranking functions", (!rankings.is_empty()).then_some(rankings))?;
                section(
                    f,
                    "new predicate",
                    predicates.iter().map(|(place, stores)| at(*place, stores)).unique(),
                )
            }
        }
    }
}
