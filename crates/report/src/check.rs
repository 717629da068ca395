//! The outcome of checking a certificate.

use std::fmt::{self, Display, Formatter};

use absint_certificate::{Certificate, Verdict};
use absint_checker::{Accepted, Error, Tally};
use absint_kripke::Model;
use absint_program::Program;
use serde_json::{Value, json};

use crate::answer::{property, question_text, returning};
use crate::text::{printable, row};

/// It displays as the text that the command prints, which says what a valid certificate proves.
/// No text of the certificate's can add a line to it.
pub struct CheckView<'a> {
    pub subject: Checked<'a>,
    pub certificate: &'a Certificate,
    pub outcome: &'a Result<Accepted, Error>,
}

/// What a certificate is about.
#[derive(Clone, Copy)]
pub enum Checked<'a> {
    Program(&'a Program),
    Model(&'a Model),
}

impl Display for CheckView<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Accepted { question, tally: Tally { obligations, by_z3 } } = match self.outcome {
            Ok(accepted) => accepted,
            Err(error) => return writeln!(f, "{}: {}", self.word(), printable(&error.to_string())),
        };
        let (answer, asked) = (&self.certificate.answer, &self.certificate.question);
        let verdict = match answer.verdict {
            Verdict::Holds => "holds",
            Verdict::Fails => "fails",
            Verdict::Unknown => "left open",
        };
        let (property, returning) = match self.subject {
            Checked::Program(program) => (property(question, program), returning(program)),
            Checked::Model(model) => (question_text(question, &model.spellings()), None),
        };
        let mut rows = vec![(verdict, property)];
        rows.extend(self.dialect().map(|dialect| ("C read with", dialect)));
        rows.extend(returning.map(|text| ("assuming", text)));
        rows.extend(asked.in_some_initial_state.then(|| ("asked of", "some initial state".to_owned())));
        rows.extend(asked.assumptions.iter().map(|text| ("assuming", text.clone())));
        rows.extend((!asked.environment.is_empty()).then(|| ("environment", asked.environment.join(", "))));
        rows.extend(asked.fairness.iter().map(|text| ("fairness", text.clone())));
        rows.push(("precondition", if answer.exact { "exact" } else { "right, and not exact" }.to_owned()));
        rows.push(("obligations", format!("{obligations}, of which {by_z3} needed Z3")));
        writeln!(f, "{}", self.word())?;
        rows.iter().try_for_each(|(label, text)| row(f, label, &printable(text)))
    }
}

impl CheckView<'_> {
    pub fn json(&self) -> Value {
        match self.outcome {
            Ok(Accepted { tally, .. }) => json!({
                "certificate": self.word(),
                "question": self.certificate.question,
                "dialect": self.dialect(),
                "verdict": self.certificate.answer.verdict,
                "exact": self.certificate.answer.exact,
                "obligations": tally.obligations,
                "by_z3": tally.by_z3,
            }),
            Err(error) => json!({"certificate": self.word(), "reason": error.to_string()}),
        }
    }

    fn dialect(&self) -> Option<String> {
        let Checked::Program(program) = self.subject else { return None };
        Some(program.source_map()?.dialect.to_string())
    }

    fn word(&self) -> &'static str {
        match self.outcome {
            Ok(_) => "valid",
            Err(Error::Undecided(_)) => "unknown",
            Err(Error::Rejected(_) | Error::Malformed(_)) => "invalid",
        }
    }
}
