//! A model as the text of a `.kripke` file.

use std::borrow::Cow;
use std::fmt::{self, Display};

use itertools::Itertools;

use crate::{Modality, Model, Truth};

/// The text reads back as the same model, if no name holds a double quote or a line break.
impl Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |state| spelling(self.state_name(state));
        let environment = self.environment().ones().map(|state| state as u32).collect_vec();
        for (keyword, states) in [("init", self.initial()), ("environment", &environment)] {
            if !states.is_empty() {
                writeln!(f, "{keyword} {}", states.iter().map(|&state| name(state)).format(", "))?;
            }
        }
        let propositions = self.propositions().iter().map(|proposition| spelling(proposition)).collect_vec();
        for state in self.states() {
            let literals = propositions.iter().enumerate().format_with(",", |(index, proposition), write| {
                let sign = match self.label(index).at(state) {
                    Truth::True => "",
                    Truth::Unknown => "?",
                    Truth::False => "!",
                };
                write(&format_args!(" {sign}{proposition}"))
            });
            writeln!(f, "state {} {{{literals} }}", name(state))?;
        }
        self.edges(Modality::May).pairs().try_for_each(|(from, to)| {
            let arrow = if self.edges(Modality::Must).contains(from, to) { "->" } else { "->?" };
            writeln!(f, "{} {arrow} {}", name(from), name(to))
        })
    }
}

impl Model {
    /// The propositions as a formula spells them.
    pub fn spellings(&self) -> Vec<String> {
        spelled_in_formulas(self.propositions())
    }
}

/// Each name, in double quotes unless it is a plain word.
pub fn spelled_in_formulas(propositions: &[String]) -> Vec<String> {
    let spell = |name: &String| {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        let is_keyword = ["true", "false", "mu", "nu"].contains(&name.as_str());
        if is_word && !is_keyword { name.clone() } else { format!("\"{name}\"") }
    };
    propositions.iter().map(spell).collect()
}

fn spelling(name: &str) -> Cow<'_, str> {
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$'@".contains(c));
    if is_word { name.into() } else { format!("\"{name}\"").into() }
}
