//! What is known of a formula by itself.

use std::fmt::{self, Display};

use absint_answer::Reason;
use absint_kripke::Model;
use absint_logic::{Formula, Fragment};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::answer::{reason_text, reason_word};
use crate::model::indented;

/// A model with some property, or that there is none, or why that is not known.
pub type Search = Result<Option<Model>, Reason>;

/// It displays as the text that the command prints.
pub struct FormulaView<'a> {
    pub formula: &'a Formula,
    pub names: &'a [String],
    pub alternation_depth: Result<usize, Reason>,
    pub satisfying: Search,
    pub violating: Search,
    /// Models on which three values lose precision, optimistically and pessimistically, if they
    /// were looked for.
    pub lost_precision: Option<[Search; 2]>,
    /// Whether to print the models.
    pub full: bool,
}

const OUTLOOKS: [&str; 2] = ["optimistically", "pessimistically"];

impl Display for FormulaView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.formula.text(self.names))?;
        let mut row = |label: &str, text: &str| writeln!(f, "  {label:<18} {text}");
        row("fragments", &self.fragments().join(", "))?;
        row("alternation depth", &self.alternation_depth.map_or_else(unknown, |depth| depth.to_string()))?;
        match self.formula.incomplete_part() {
            None => row("by states", "nothing is lost: it is in the complete fragment")?,
            Some(part) => {
                row("by states", &format!("{} leaves the complete fragment", part.text(self.names)))?
            }
        }
        let word = |search: &Search, if_found: bool| match search {
            Ok(found) => if found.is_some() == if_found { "yes" } else { "no" }.to_owned(),
            Err(reason) => unknown(*reason),
        };
        row("satisfiable", &word(&self.satisfying, true))?;
        row("valid", &word(&self.violating, false))?;
        for (index, outlook) in OUTLOOKS.into_iter().enumerate() {
            let text = match &self.lost_precision {
                _ if self.is_plainly_minimal()[index] => "yes, by its syntax".to_owned(),
                Some(searches) => word(&searches[index], false),
                None => "not by its syntax; --exact decides".to_owned(),
            };
            row(if index == 0 { "self-minimising" } else { "" }, &format!("{outlook}: {text}"))?;
        }
        let mut models = self.models().into_iter().filter(|_| self.full);
        models.try_for_each(|(_, title, model)| writeln!(f, "{title}\n{}", indented(model, true)))
    }
}

impl FormulaView<'_> {
    /// What is not known is `null`.
    pub fn json(&self) -> Value {
        let is_found = |search: &Search| search.as_ref().ok().map(Option::is_some);
        let is_minimal = |index: usize| {
            let exactly = || Some(!is_found(&self.lost_precision.as_ref()?[index])?);
            self.is_plainly_minimal()[index].then_some(true).or_else(exactly)
        };
        let part = self.formula.incomplete_part();
        let mut object = json!({
            "formula": self.formula.text(self.names),
            "fragments": self.fragments(),
            "alternation_depth": self.alternation_depth.ok(),
            "complete_by_states": part.is_none(),
            "incomplete_part": part.map(|part| part.text(self.names)),
            "satisfiable": is_found(&self.satisfying),
            "valid": is_found(&self.violating).map(|found| !found),
            "self_minimising": {"optimistic": is_minimal(0), "pessimistic": is_minimal(1)},
        });
        self.models().into_iter().for_each(|(key, _, model)| object[key] = model.to_string().into());
        self.reason().iter().for_each(|&reason| object["reason"] = reason_word(reason).into());
        object
    }

    /// Why something that was looked for is not known.
    pub fn reason(&self) -> Option<Reason> {
        self.searches().find_map(|search| search.as_ref().err().copied())
    }

    fn searches(&self) -> impl Iterator<Item = &Search> {
        [&self.satisfying, &self.violating].into_iter().chain(self.lost_precision.iter().flatten())
    }

    /// The models that were found, each with a key and a title.
    fn models(&self) -> Vec<(&'static str, &'static str, &Model)> {
        let headings = [
            ("satisfying", "a model that satisfies it"),
            ("violating", "a model that violates it"),
            ("thoroughly_false", "a model on which only thorough checking refutes it"),
            ("thoroughly_true", "a model on which only thorough checking proves it"),
        ];
        let found = self.searches().zip(headings);
        found
            .filter_map(|(search, (key, title))| Some((key, title, search.as_ref().ok()?.as_ref()?)))
            .collect()
    }

    fn is_plainly_minimal(&self) -> [bool; 2] {
        [self.formula.is_plainly_optimistic(), self.formula.is_plainly_pessimistic()]
    }

    fn fragments(&self) -> Vec<String> {
        let past = if self.formula.contains(&Formula::is_past_operator) { " with past" } else { "" };
        let name = |fragment| match fragment {
            Fragment::Propositional => "propositional".to_owned(),
            Fragment::Modal => "modal".to_owned(),
            Fragment::Ltl => format!("LTL{past}"),
            Fragment::Actl => format!("ACTL{past}"),
            Fragment::Ectl => format!("ECTL{past}"),
            Fragment::Ctl => format!("CTL{past}"),
            Fragment::ActlStar => format!("ACTL*{past}"),
            Fragment::EctlStar => format!("ECTL*{past}"),
            Fragment::CtlStar => format!("CTL*{past}"),
            Fragment::ModalMu => "modal mu-calculus".to_owned(),
            Fragment::ReversibleMu => "reversible mu-calculus".to_owned(),
        };
        self.formula.fragments().into_iter().map(name).collect_vec()
    }
}

/// The semantic minimisations of a formula. It displays as the text that the command prints.
pub struct MinimisationView<'a> {
    pub formula: &'a Formula,
    pub names: &'a [String],
    /// Each with the word for its outlook. One alone is printed with no word.
    pub minimisations: Vec<(&'static str, Result<Formula, Reason>)>,
}

impl Display for MinimisationView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.minimisations.iter().try_for_each(|(outlook, result)| {
            let text =
                result.as_ref().map_or_else(|reason| unknown(*reason), |formula| formula.text(self.names));
            if self.minimisations.len() == 1 {
                writeln!(f, "{text}")
            } else {
                writeln!(f, "{outlook:<12} {text}")
            }
        })
    }
}

impl MinimisationView<'_> {
    pub fn json(&self) -> Value {
        let mut object = json!({"formula": self.formula.text(self.names)});
        for (outlook, result) in &self.minimisations {
            object[outlook] = result.as_ref().ok().map(|formula| formula.text(self.names)).into();
            result.as_ref().err().iter().for_each(|&&reason| object["reason"] = reason_word(reason).into());
        }
        object
    }
}

fn unknown(reason: Reason) -> String {
    match reason {
        Reason::Incomplete => "unknown: not decided for this kind of formula".to_owned(),
        _ => format!("unknown: {}", reason_text(reason)),
    }
}
