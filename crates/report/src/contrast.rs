//! An answer beside that to a coarser form of the same question.

use absint_answer::Precondition;
use absint_arith::{Set, SmtLib};
use serde_json::{Value, json};

use crate::{AnswerView, condition};

/// A coarser reading of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The program makes the environment's choices itself.
    Closed,
    /// Each temporal operator is checked on sets of states.
    ByStates,
}

pub struct ContrastView<'a> {
    pub reading: Reading,
    pub exact: AnswerView<'a>,
    pub coarse: AnswerView<'a>,
}

impl ContrastView<'_> {
    /// Its key in the JSON of the answer.
    pub fn key(&self) -> &'static str {
        match self.reading {
            Reading::Closed => "closed",
            Reading::ByStates => "by_states",
        }
    }

    pub fn json(&self) -> Value {
        let (mut object, program) = (self.coarse.json(), self.exact.program);
        let entry = |(precondition, stores): (&Precondition, Set)| json!({"location": program.location_name(precondition.location), "stores": SmtLib(program.variables()).set(&stores)});
        object["differs"] = self.differences().map(entry).collect();
        object
    }

    pub fn text(&self) -> String {
        let program = self.exact.program;
        let title = match self.reading {
            Reading::Closed => "with no environment",
            Reading::ByStates => "checked by states",
        };
        let mut text = format!("\n{title}, it {}", self.coarse).replacen("it unknown", "it is unknown", 1);
        for (own, stores) in self.differences() {
            let place = if self.exact.answer.initial.len() > 1 {
                format!("at({}) and ", program.location_name(own.location))
            } else {
                String::new()
            };
            text += &format!("the two differ when {place}{}\n", condition(&stores, program.variables()));
        }
        text
    }

    /// The initial states where one is proved to hold and the other to fail.
    fn differences(&self) -> impl Iterator<Item = (&Precondition, Set)> {
        let pairs = self.exact.answer.initial.iter().zip(&self.coarse.answer.initial);
        let differences = pairs.map(|(precondition, other)| {
            (
                precondition,
                precondition.holds.intersect(&other.fails).union(&precondition.fails.intersect(&other.holds)),
            )
        });
        differences.filter(|(_, stores)| !stores.is_empty())
    }
}
