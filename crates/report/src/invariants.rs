//! What an abstract domain found at each location, as an annotated program or as JSON.

use std::fmt;
use std::time::Duration;

use absint_arith::{Constraint, Infix, SmtLib};
use absint_budget::Stop;
use absint_program::{BlockId, Command, Location, Program};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::answer::stop_word;
use crate::text::printable;

/// A union of conjunctions.
pub type Invariant = Vec<Vec<Constraint>>;

/// The result of one analysis.
#[derive(Clone, Debug, Default)]
pub struct Invariants {
    /// By location.
    pub at: Vec<Invariant>,
    pub loop_heads: Vec<Location>,
    /// Where precision was given up, there or on the way there, to stay within a limit on size.
    pub coarsened: Vec<Location>,
    /// The time of the analysis alone.
    pub time: Duration,
    /// Why the analysis did not finish. Then every invariant is `true`.
    pub stopped: Option<Stop>,
    /// The iteration, if it was recorded.
    pub steps: Option<Vec<Step>>,
}

/// A change to the value at a location.
#[derive(Clone, Debug)]
pub struct Step {
    pub location: Location,
    /// `reach`, `join`, `widen` or `narrow`.
    pub change: &'static str,
    pub value: Invariant,
    /// What a join would have kept and the widening did not.
    pub lost: Vec<Constraint>,
}

/// Whether the invariants are inductive, by an independent check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verification {
    Confirmed,
    /// This block does not preserve them; or, with none, they do not hold where the analysis began.
    Refuted(Option<BlockId>),
    Unknown(String),
}

#[derive(Clone, Copy)]
pub struct InvariantsView<'a> {
    pub program: &'a Program,
    pub domain: &'a str,
    /// The condition of a backward analysis.
    pub backward: Option<&'a str>,
    pub invariants: &'a Invariants,
    pub verification: Option<&'a Verification>,
}

impl InvariantsView<'_> {
    pub fn json(&self) -> Value {
        let InvariantsView { program, invariants, .. } = *self;
        let smt = SmtLib(program.variables());
        let names = |locations: &[Location]| {
            locations.iter().map(|&location| program.location_name(location)).collect_vec()
        };
        let term = |invariant: &Invariant| smt.disjunction(invariant.iter().map(Vec::as_slice));
        let entry = |location: Location| {
            (program.location_name(location).to_owned(), term(&invariants.at[location.index()]).into())
        };
        let mut object = json!({
            "domain": self.domain,
            "direction": if self.backward.is_some() { "backward" } else { "forward" },
            "invariants": program.locations().map(entry).collect::<Map<_, _>>(),
            "loop_heads": names(&invariants.loop_heads),
            "coarsened": names(&invariants.coarsened),
            "seconds": invariants.time.as_secs_f64(),
        });
        if let Some(stop) = invariants.stopped {
            object["reason"] = stop_word(stop).into();
        }
        if let Some(verification) = self.verification {
            object["verified"] = match verification {
                Verification::Unknown(_) => Value::Null,
                decided => (*decided == Verification::Confirmed).into(),
            };
        }
        if let Some(steps) = &invariants.steps {
            let step = |step: &Step| {
                json!({
                    "location": program.location_name(step.location),
                    "change": step.change,
                    "value": term(&step.value),
                    "lost": step.lost.iter().map(|lost| smt.constraint(lost)).collect_vec(),
                })
            };
            object["steps"] = steps.iter().map(step).collect();
        }
        object
    }

    pub(crate) fn title(&self) -> String {
        match self.backward {
            Some(condition) => format!("{}: only these states may reach {condition}", self.domain),
            None => format!("{} invariants", self.domain),
        }
    }

    pub(crate) fn condition(&self, invariant: &Invariant) -> String {
        let infix = Infix(self.program.variables());
        let text = invariant.iter().map(|constraints| infix.conjunction(constraints)).join(" || ");
        if invariant.is_empty() { "false".to_owned() } else { text }
    }

    /// The lines of the program, with each location's invariant above the blocks that leave it.
    fn listing(&self) -> Vec<String> {
        let InvariantsView { program, invariants, .. } = *self;
        if let Some(map) = program.source_map() {
            return crate::annotated::listing(program, map, invariants);
        }
        let (infix, name) = (Infix(program.variables()), |location| program.location_name(location));
        let mut remarks = vec![Vec::new(); invariants.at.len()];
        invariants.loop_heads.iter().for_each(|head| remarks[head.index()].push("loop head"));
        invariants.coarsened.iter().for_each(|location| remarks[location.index()].push("coarsened"));
        let mut lines = vec![format!("START: {};", name(program.start()))];
        for location in program.edges().map(|edge| edge.from).chain(program.locations()).unique() {
            let remarks = &remarks[location.index()];
            let remark =
                if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
            let invariant = self.condition(&invariants.at[location.index()]);
            lines.extend([String::new(), format!("// at {}{remark}: {invariant}", name(location))]);
            for edge in program.edges_from(location) {
                lines.push(format!("FROM: {};", name(edge.from)));
                lines.extend(edge.block.commands.iter().map(|command| match command {
                    Command::Assign(var, value) => {
                        format!("  {} := {};", infix.linear(&(*var).into()), infix.expr(value))
                    }
                    Command::Assume(condition) => format!("  assume({});", infix.expr(condition)),
                }));
                lines.push(format!("TO: {};", name(edge.to)));
            }
        }
        lines
    }

    pub(crate) fn steps(&self) -> Vec<String> {
        let line = |(index, step): (usize, &Step)| {
            let (name, value) = (self.program.location_name(step.location), self.condition(&step.value));
            let lost = Infix(self.program.variables()).conjunction(&step.lost);
            let lost = if step.lost.is_empty() { String::new() } else { format!("   (lost {lost})") };
            format!("// {:>3}. {:<6} at {name}: {value}{lost}", index + 1, step.change)
        };
        self.invariants.steps.iter().flatten().enumerate().map(line).collect()
    }

    pub(crate) fn remarks(&self) -> Vec<String> {
        let stopped =
            self.invariants.stopped.map(|stop| format!("unknown: {stop}, so no invariant was found"));
        let coarsened = (!self.invariants.coarsened.is_empty()).then(|| {
            "a polyhedron grew too large, so the invariants marked `coarsened` are weaker than usual"
                .to_owned()
        });
        let verified = self.verification.map(|verification| match verification {
            Verification::Confirmed => "verified: Z3 confirms that the invariants are inductive".to_owned(),
            Verification::Unknown(why) => format!("not verified: {why}"),
            Verification::Refuted(None) => "refuted: the invariants do not hold at first".to_owned(),
            Verification::Refuted(Some(block)) => {
                format!(
                    "refuted: the block at line {} breaks the invariants",
                    self.program.edge(*block).block.line
                )
            }
        });
        [stopped, coarsened, verified].into_iter().flatten().map(|remark| format!("// {remark}")).collect()
    }
}

/// All but the program is in comments, so the text of a T2 program reads back as that program.
impl fmt::Display for InvariantsView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = format!("// {}", self.title());
        let listing = if self.invariants.stopped.is_some() { Vec::new() } else { self.listing() };
        let sections = [vec![title], self.steps(), listing, self.remarks()];
        let sections = sections.iter().filter(|lines| !lines.is_empty());
        writeln!(
            f,
            "{}",
            sections
                .map(|lines| lines.iter().map(|line| line.split('\t').map(printable).join("\t")).join("\n"))
                .join("\n\n")
        )
    }
}
