//! How two models are related.

use std::fmt::{self, Display};

use absint_answer::{Comparison, Distinction, Preorder, Reason};
use absint_kripke::{Model, State, spelled_in_formulas};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::answer::{reason_text, reason_word};
use crate::model::shortened;

/// It displays as the text that the command prints.
pub struct RelationView<'a> {
    /// The first model and the second, each with its name.
    pub models: [(&'a str, &'a Model); 2],
    pub preorder: Preorder,
    pub outcome: Result<Comparison, Reason>,
    /// Whether to cut nothing short.
    pub full: bool,
}

impl Display for RelationView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [(first, _), (second, _)] = self.models;
        let verb = match self.preorder {
            Preorder::Simulation => "is simulated by",
            Preorder::Bisimulation => "is bisimilar to",
            Preorder::Refinement => "refines",
        };
        writeln!(f, "{}: {first} {verb} {second}", self.verdict())?;
        match &self.outcome {
            Ok(Comparison::Related(pairs)) => {
                let line = |pairs: &[(State, State)]| {
                    format!(
                        "{} ~ {}",
                        self.name(0, pairs[0].0),
                        pairs.iter().map(|pair| self.name(1, pair.1)).join(", ")
                    )
                };
                let lines = pairs.chunk_by(|a, b| a.0 == b.0).map(line).collect();
                shortened(lines, self.full).iter().try_for_each(|line| writeln!(f, "  {line}"))
            }
            Ok(Comparison::Apart(distinction)) => {
                let side = usize::from(!distinction.unmatched_in_first);
                let (unmatched, other) = (self.models[side].0, self.models[1 - side].0);
                let state = self.name(side, distinction.unmatched);
                match formula(distinction) {
                    Some(formula) => {
                        writeln!(
                            f,
                            "  {formula}\n  holds in {other}, but not in the state {state} of {unmatched}"
                        )
                    }
                    None => {
                        writeln!(f, "  no initial state of {other} matches the state {state} of {unmatched}")
                    }
                }
            }
            Err(reason) => writeln!(f, "  because {}", reason_text(*reason)),
        }
    }
}

impl RelationView<'_> {
    pub fn json(&self) -> Value {
        let relation = format!("{:?}", self.preorder).to_lowercase();
        let mut object = json!({"relation": relation, "first": self.models[0].0, "second": self.models[1].0, "verdict": self.verdict()});
        match &self.outcome {
            Ok(Comparison::Related(pairs)) => {
                object["pairs"] =
                    pairs.iter().map(|&(a, b)| json!([self.name(0, a), self.name(1, b)])).collect();
            }
            Ok(Comparison::Apart(distinction)) => {
                let side = usize::from(!distinction.unmatched_in_first);
                object["unmatched"] =
                    json!({"model": self.models[side].0, "state": self.name(side, distinction.unmatched)});
                object["formula"] = formula(distinction).into();
            }
            Err(reason) => object["reason"] = reason_word(*reason).into(),
        }
        object
    }

    pub fn json_of_all(views: &[RelationView]) -> Value {
        json!({"relations": views.iter().map(RelationView::json).collect_vec()})
    }

    fn verdict(&self) -> &'static str {
        match self.outcome {
            Ok(Comparison::Related(_)) => "holds",
            Ok(Comparison::Apart(_)) => "fails",
            Err(_) => "unknown",
        }
    }

    fn name(&self, side: usize, state: State) -> &str {
        self.models[side].1.state_name(state)
    }
}

fn formula(distinction: &Distinction) -> Option<String> {
    Some(distinction.formula.as_ref()?.text(&spelled_in_formulas(&distinction.propositions)))
}
