//! The answer to a temporal question.

use std::fmt::{self, Display};

use absint_answer::{
    Answer, Evidence, Example, Kind, Precondition, Proof, Question, Reason, Vacuity, Verdict, Warning,
};
use absint_arith::{Set, SmtLib, Var};
use absint_budget::Stop;
use absint_logic::{Atom, Formula};
use absint_program::{Location, Misspelling, Program, VarSet, live_variables};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::condition;
use crate::environment::instructions;
use crate::explain::{Explanation, searched};
use crate::text::{assignment, printable, row};

const CASES_SHOWN: usize = 12;
const CAUSES_SHOWN: usize = 3;

/// An answer, with what is needed to show it. It displays as the text that the command prints.
#[derive(Clone, Copy)]
pub struct AnswerView<'a> {
    pub program: &'a Program,
    pub question: &'a Question,
    pub answer: &'a Answer,
}

impl Display for AnswerView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Answer { verdict, exact, initial, everywhere, example, .. } = self.answer;
        writeln!(f, "{}: {}", verdict_word(*verdict), property(self.question, self.program))?;
        let mut rows: Vec<(&str, String)> = Vec::new();
        for precondition in initial {
            if initial.len() > 1 {
                rows.push(("starting at", self.program.location_name(precondition.location).to_owned()));
            }
            rows.extend(self.rows(precondition));
        }
        if let Some((_, last)) = rows.last_mut().filter(|_| *exact) {
            last.push_str("      (exact)");
        }
        rows.extend(
            example.as_ref().and_then(|example| self.example(example)).map(|text| ("for example", text)),
        );
        match verdict {
            Verdict::Unknown(reason) => rows.push(("because", reason_text(*reason).to_owned())),
            _ if !exact => rows.push(("not settled", "in the other initial states".to_owned())),
            _ => {}
        }
        rows.extend(self.unknown_values().into_iter().take(CAUSES_SHOWN).map(|text| ("not known", text)));
        rows.extend(returning(self.program).map(|text| ("assuming", text)));
        rows.iter().try_for_each(|(label, text)| row(f, label, text))?;
        if let Some(offers) = &self.answer.environment {
            writeln!(f, "hostile environment:")?;
            instructions(offers, self.program).iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        for precondition in everywhere {
            writeln!(f, "at {}", self.program.location_name(precondition.location))?;
            self.rows(precondition).try_for_each(|(label, text)| row(f, label, &text))?;
        }
        Ok(())
    }
}

impl AnswerView<'_> {
    /// One JSON object, with conditions as SMT-LIB terms.
    pub fn json(&self) -> Value {
        let (answer, names) = (self.answer, self.program.variables());
        let regions = |preconditions: &[Precondition]| -> Value {
            let region = |p: &Precondition| json!({"location": self.program.location_name(p.location), "holds": SmtLib(names).set(&p.holds), "fails": SmtLib(names).set(&p.fails)});
            preconditions.iter().map(region).collect()
        };
        let mut object = json!({"verdict": verdict_word(answer.verdict), "formula": property(self.question, self.program), "exact": answer.exact, "initial": regions(&answer.initial)});
        if let Verdict::Unknown(reason) = answer.verdict {
            object["reason"] = reason_word(reason).into();
        } else if let Some(proof) = answer.proofs.first().filter(|proof| !proof.engine.is_empty()) {
            object["engine"] = proof.engine.into();
        }
        if let Some(Example { location, values }) = &answer.example {
            // Strings, since a JSON reader may round a large number.
            let values: Value =
                values.iter().map(|(var, value)| (names[var.index()].clone(), value.to_string())).collect();
            object["example"] = json!({"location": self.program.location_name(*location), "values": values});
        }
        if let Some(offers) = &answer.environment {
            object["environment"] = instructions(offers, self.program).into();
        }
        if !answer.everywhere.is_empty() {
            object["locations"] = regions(&answer.everywhere);
        }
        if let Some(map) = self.program.source_map() {
            object["conventions"] = map.dialect.conventions.name().into();
            object["taken_to_return"] = map.outside.taken_to_return.clone().into();
            object["not_known"] = self.unknown_values().into();
        }
        object["warnings"] = answer.warnings.iter().map(|raised| warning(raised, self.program)).collect();
        object
    }

    /// A condition on the initial states under which the formula is proved, assumptions included.
    pub fn precondition(&self) -> String {
        let names = self.program.variables();
        let initial = &self.answer.initial;
        let at = |location: Location| {
            Formula::Atom(Atom::At(self.program.location_name(location).to_owned())).text(names)
        };
        let proved = match initial.iter().map(|precondition| &precondition.holds).all_equal_value() {
            Ok(everywhere) => condition(everywhere, names),
            Err(None) => (self.answer.verdict == Verdict::Holds).to_string(),
            Err(Some(_)) => initial
                .iter()
                .filter(|p| !p.holds.is_empty())
                .map(|p| conjunction([at(p.location), condition(&p.holds, names)]))
                .join(" || "),
        };
        conjunction(self.question.assumptions.iter().map(|assumption| assumption.text(names)).chain([proved]))
    }

    /// How each quantified subformula was bounded.
    pub fn explanation(&self) -> String {
        let explain = |proof: &Proof| match &proof.evidence {
            Evidence::Regions(derivation) => {
                Explanation { program: self.program, derivation, kind: self.question.kind }.to_string()
            }
            Evidence::States(exploration) => searched(exploration),
            Evidence::Invariant(invariant) => format!(
                "by property-directed reachability\n  loop heads with an inductive assertion: {}\n",
                invariant.at.len()
            ),
            Evidence::Symbolic(proof) => format!(
                "by decision diagrams\n  fields: {}, of which {} are known only up to intervals\n",
                proof.abstraction.fields.len(),
                proof.abstraction.fields.iter().filter(|field| field.is_total()).count()
            ),
            Evidence::Lasso(lasso) => {
                format!("by bounded search\n  states on the run: {}\n", lasso.nodes.len())
            }
            Evidence::Missing => String::new(),
        };
        self.answer.proofs.iter().map(explain).collect()
    }

    /// If the verdict is open, the values that are not modelled and on which it may hang.
    fn unknown_values(&self) -> Vec<String> {
        let program = self.program;
        let approximate =
            program.edges().filter_map(|edge| Some((edge, program.approximation(edge.id)?))).collect_vec();
        if approximate.is_empty() || !matches!(self.answer.verdict, Verdict::Unknown(_)) {
            return Vec::new();
        }
        let mut observed = VarSet::default();
        let mut pending = vec![&self.question.formula];
        while let Some(formula) = pending.pop() {
            if let Formula::Atom(Atom::Test(test)) = formula {
                test.for_each_var(&mut |var| observed.insert(var));
            }
            pending.extend(formula.operands());
        }
        let live = live_variables(program, &observed);
        let mattering = approximate.iter().filter(|(edge, approximation)| {
            !approximation.is_exact_for(|var| live[edge.to.index()].contains(var))
        });
        let causes = mattering.flat_map(|(edge, approximation)| {
            approximation.causes.iter().map(|cause| format!("{cause}, on line {}", edge.block.line))
        });
        causes.unique().collect()
    }

    fn rows<'b>(
        &'b self,
        precondition: &'b Precondition,
    ) -> impl Iterator<Item = (&'static str, String)> + 'b {
        let sides: [(&str, &Set); 2] =
            [("holds when", &precondition.holds), ("fails when", &precondition.fails)];
        sides.into_iter().filter(|(_, set)| !set.is_empty()).map(|(label, set)| (label, self.abridged(set)))
    }

    /// A condition that is not exact may be the first of infinitely many cases. A few show the pattern.
    fn abridged(&self, set: &Set) -> String {
        let (names, count) = (self.program.variables(), set.cubes().len());
        if self.answer.exact || count <= 2 * CASES_SHOWN {
            return condition(set, names);
        }
        format!(
            "{}, and in {} more cases that --json gives",
            condition(&set.simplest(CASES_SHOWN), names),
            count - CASES_SHOWN
        )
    }

    fn example(&self, Example { location, values }: &Example) -> Option<String> {
        let values = values.iter().map(|(var, value)| assignment(self.program, *var, Some(value)));
        let place =
            (self.answer.initial.len() > 1).then(|| format!("at {}", self.program.location_name(*location)));
        Some(place.into_iter().chain(values).join(", ")).filter(|text| !text.is_empty())
    }
}

/// What is assumed of the functions without a body, if the program calls any.
pub(crate) fn returning(program: &Program) -> Option<String> {
    match &program.source_map()?.outside.taken_to_return[..] {
        [] => None,
        [only] => Some(format!("that {only} returns")),
        [others @ .., last] => Some(format!("that {} and {last} return", others.join(", "))),
    }
}

/// What `question` asks of the initial states.
pub(crate) fn property(question: &Question, program: &Program) -> String {
    let is_assertions = question.kind == Kind::Safety
        && program.source_map().is_some()
        && question.formula == Question::safety(program, program.errors()).formula;
    if is_assertions { "no assertion fails".to_owned() } else { question_text(question, program.variables()) }
}

pub(crate) fn question_text(question: &Question, names: &[String]) -> String {
    match question.kind {
        Kind::Termination if question.fairness.is_empty() => "every run terminates".to_owned(),
        Kind::Termination => "every fair run terminates".to_owned(),
        Kind::Temporal | Kind::Safety => question.formula.text(names),
    }
}

fn conjunction(conditions: impl IntoIterator<Item = String>) -> String {
    let conditions: Vec<String> = conditions.into_iter().filter(|text| text != "true").collect();
    match &conditions[..] {
        [] => "true".to_owned(),
        [only] => only.clone(),
        _ => {
            conditions
                .iter()
                .map(|text| {
                    if text.contains("||") || text.contains("->") {
                        format!("({text})")
                    } else {
                        text.clone()
                    }
                })
                .join(" && ")
        }
    }
}

pub(crate) fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Fails => "fails",
        Verdict::Unknown(_) => "unknown",
    }
}

/// The reason as JSON gives it.
pub fn reason_word(reason: Reason) -> &'static str {
    match reason {
        Reason::Timeout => "timeout",
        Reason::Interrupted => "interrupted",
        Reason::Incomplete => "incomplete",
        Reason::Indefinite => "indefinite",
        Reason::Memory => "memory",
    }
}

pub(crate) fn stop_word(stop: Stop) -> &'static str {
    reason_word(stop.into())
}

pub(crate) fn reason_text(reason: Reason) -> &'static str {
    match reason {
        Reason::Timeout => "the time limit was reached",
        Reason::Interrupted => "the search was interrupted",
        Reason::Incomplete => "no technique found a proof either way",
        Reason::Indefinite => "the model leaves it open",
        Reason::Memory => "the memory limit was reached",
    }
}

pub fn warning(warning: &Warning, program: &Program) -> String {
    let (variable, location) = (|var: Var| &program.variables()[var.index()], |at| program.location_name(at));
    let slip = |complaint: String, close_to: &str| printable(&format!("{complaint}; is `{close_to}` meant?"));
    match *warning {
        Warning::Vacuous(vacuity) => vacuity_text(vacuity).to_owned(),
        Warning::VariableNamedLikeConstant(var) => {
            format!("`{}` is an ordinary variable in this program, not a constant", variable(var))
        }
        Warning::Misspelt(Misspelling::DeadEnd { written, close_to }) => {
            slip(format!("no block leaves `{}`, so runs end there", location(written)), location(close_to))
        }
        Warning::Misspelt(Misspelling::NeverEntered { written, close_to }) => {
            slip(format!("no block enters `{}`", location(written)), location(close_to))
        }
        Warning::Misspelt(Misspelling::NeverRead { written, close_to }) => {
            slip(format!("`{}` is never read", variable(written)), variable(close_to))
        }
    }
}

pub(crate) fn vacuity_text(vacuity: Vacuity) -> &'static str {
    match vacuity {
        Vacuity::NoInitialState => "there is no initial state, so the verdict is vacuous",
        Vacuity::NoFairPath => {
            "some initial state has no fair path; there A is true and E is false, whatever follows them"
        }
    }
}
