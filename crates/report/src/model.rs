//! The answer to a question about a finite model.

use std::fmt::{self, Display};

use absint_answer::{Cause, Culprit, Environment, ModelAnswer, Question, Reason, Trace, Verdict};
use absint_kripke::{Model, State, Truth};
use absint_logic::{Atom, Formula};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::answer::{question_text, reason_text, reason_word, vacuity_text, verdict_word};
use crate::text::row;

/// Longer lists and larger models are cut short in the text, unless it is to be full.
pub(crate) const MOST_SHOWN: usize = 24;

/// In which sense a formula was checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sense {
    #[default]
    Compositional,
    Thorough,
    Module,
}

/// It displays as the text that the command prints.
#[derive(Clone, Copy)]
pub struct ModelView<'a> {
    pub model: &'a Model,
    pub question: &'a Question,
    pub answer: &'a ModelAnswer,
    pub sense: Sense,
    /// The answer for the formula as it is checked by states, to set beside this one.
    pub by_states: Option<(&'a Formula, &'a ModelAnswer)>,
    /// Whether to cut nothing short.
    pub full: bool,
}

const VALUES: [(Truth, &str); 3] =
    [(Truth::True, "holds in"), (Truth::False, "fails in"), (Truth::Unknown, "unknown in")];

impl Display for ModelView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let answer = self.answer;
        let values = |f: &mut fmt::Formatter, values: &[(State, Truth)]| {
            VALUES.into_iter().try_for_each(|(value, label)| {
                let states =
                    values.iter().filter(|entry| entry.1 == value).map(|entry| entry.0).collect_vec();
                if states.is_empty() { Ok(()) } else { row(f, label, &self.list(&states, ", ")) }
            })
        };
        writeln!(f, "{}: {}", verdict_word(answer.verdict), self.formula())?;
        values(f, &answer.initial)?;
        if let Some(trace) = &answer.trace {
            row(f, "on the run", &self.trace(trace))?;
        }
        match (answer.verdict, &answer.culprit) {
            (Verdict::Unknown(Reason::Indefinite), _) if self.sense == Sense::Thorough => {
                row(f, "because", "some concretisations satisfy it and some do not")?;
            }
            (Verdict::Unknown(Reason::Indefinite), Some(culprit)) => {
                row(f, "because", &self.cause(culprit))?;
                row(f, "reached by", &self.list(&culprit.path, " -> "))?;
            }
            (Verdict::Unknown(reason), _) => row(f, "because", reason_text(reason))?,
            _ => {}
        }
        for (value, concretisation) in [("satisfies", &answer.satisfying), ("violates", &answer.violating)] {
            if let Some(model) = concretisation {
                writeln!(f, "a concretisation that {value} it\n{}", indented(model, self.full))?;
            }
        }
        if self.sense == Sense::Module && answer.verdict == Verdict::Fails {
            writeln!(f, "the environment")?;
            self.strategy().iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        if let Some(plain) = answer.plain {
            let reading = if self.sense == Sense::Module { "as a closed system" } else { "in three values" };
            let remark = if answer.is_self_minimising { ", and the formula is self-minimising" } else { "" };
            writeln!(f, "{reading}: {}{remark}", verdict_word(plain))?;
        }
        if let Some((formula, coarse)) = self.by_states {
            writeln!(
                f,
                "by states, {}: {}",
                verdict_word(coarse.verdict),
                formula.text(&self.model.spellings())
            )?;
            match self.differences(coarse) {
                Some(states) if states.is_empty() => row(f, "differs in", "no state")?,
                Some(states) => row(f, "differs in", &self.list(&states, ", "))?,
                None => {}
            }
        }
        if let Some(everywhere) = self.everywhere() {
            writeln!(f, "among all states")?;
            values(f, &everywhere)?;
        }
        Ok(())
    }
}

impl ModelView<'_> {
    pub fn json(&self) -> Value {
        let (answer, name) = (self.answer, |state: State| self.model.state_name(state));
        let names = |states: &[State]| -> Value { states.iter().map(|&state| name(state)).collect() };
        let regions = |values: &[(State, Truth)]| -> Value {
            let region = |&(state, value): &(State, Truth)| {
                let [holds, fails] = [Truth::True, Truth::False].map(|truth| (value == truth).to_string());
                json!({"location": name(state), "holds": holds, "fails": fails})
            };
            values.iter().map(region).collect()
        };
        let is_open = matches!(answer.verdict, Verdict::Unknown(_));
        let exact = !is_open && answer.initial.iter().all(|entry| entry.1 != Truth::Unknown);
        let mut object = json!({"verdict": verdict_word(answer.verdict), "formula": self.formula(), "exact": exact, "initial": regions(&answer.initial)});
        if let Verdict::Unknown(reason) = answer.verdict {
            object["reason"] = reason_word(reason).into();
        }
        if let Some(Trace { stem, cycle }) = &answer.trace {
            object["run"] = json!({"stem": names(stem), "cycle": names(cycle)});
        }
        if let Some(culprit) = answer.culprit.as_ref().filter(|_| is_open) {
            let subformula = culprit.subformula.text(&self.model.spellings());
            object["culprit"] = json!({"path": names(&culprit.path), "subformula": subformula});
            match culprit.cause {
                Cause::Proposition(index) => {
                    object["culprit"]["proposition"] = self.model.propositions()[index].as_str().into()
                }
                Cause::Edge(to) => object["culprit"]["edge_to"] = name(to).into(),
            }
        }
        for (key, concretisation) in [("satisfying", &answer.satisfying), ("violating", &answer.violating)] {
            concretisation.iter().for_each(|model| object[key] = model.to_string().into());
        }
        if let Some(Environment { menus, switches }) = &answer.environment {
            let offers = menus.iter().map(
                |menu| json!({"mode": menu.mode, "at": name(menu.state), "offer": names(&menu.successors)}),
            );
            let switches = switches.iter().map(|switch| json!({"mode": switch.mode, "from": name(switch.from), "to": name(switch.to), "new_mode": switch.new_mode}));
            object["environment"] =
                json!({"offers": offers.collect_vec(), "switches": switches.collect_vec()});
        }
        if let Some(plain) = answer.plain {
            let key = if self.sense == Sense::Module { "closed" } else { "compositional" };
            object[key] = json!({"verdict": verdict_word(plain)});
        }
        if self.sense == Sense::Thorough {
            object["self_minimising"] = answer.is_self_minimising.into();
        }
        if let Some((formula, coarse)) = self.by_states {
            let differs = self.differences(coarse).map(|states| names(&states));
            object["by_states"] = json!({"verdict": verdict_word(coarse.verdict), "formula": formula.text(&self.model.spellings()), "differs": differs});
        }
        if let Some(everywhere) = self.everywhere() {
            object["locations"] = regions(&everywhere);
        }
        object["warnings"] = self.warnings().into();
        object
    }

    pub fn warnings(&self) -> Vec<String> {
        self.answer.warnings.iter().map(|&vacuity| vacuity_text(vacuity).to_owned()).collect()
    }

    /// A condition for `--assume` that names the initial states in which the formula is proved.
    pub fn precondition(&self) -> String {
        let proved = self.answer.initial.iter().filter(|entry| entry.1 == Truth::True);
        let at = |entry: &(State, Truth)| {
            Formula::Atom(Atom::At(self.model.state_name(entry.0).to_owned())).text(&[])
        };
        match proved.clone().count() {
            0 => "false".to_owned(),
            count if count == self.model.initial().len() => "true".to_owned(),
            _ => proved.map(at).join(" || "),
        }
    }

    fn formula(&self) -> String {
        question_text(self.question, &self.model.spellings())
    }

    fn everywhere(&self) -> Option<Vec<(State, Truth)>> {
        let values = self.answer.everywhere.as_ref()?;
        Some(self.model.states().map(|state| (state, values.at(state))).collect())
    }

    /// The states, initial or all, in which another answer has another value.
    fn differences(&self, other: &ModelAnswer) -> Option<Vec<State>> {
        if let (Some(own), Some(other)) = (&self.answer.everywhere, &other.everywhere) {
            return Some(self.model.states().filter(|&state| own.at(state) != other.at(state)).collect());
        }
        let pairs = self.answer.initial.iter().zip(&other.initial);
        (self.answer.initial.len() == other.initial.len())
            .then(|| pairs.filter(|(a, b)| a != b).map(|(a, _)| a.0).collect())
    }

    fn list(&self, states: &[State], separator: &str) -> String {
        let names =
            |states: &[State]| states.iter().map(|&state| self.model.state_name(state)).join(separator);
        if self.full || states.len() <= MOST_SHOWN {
            return names(states);
        }
        let (kept, left_out) = (MOST_SHOWN / 3, states.len() - 2 * (MOST_SHOWN / 3));
        [names(&states[..kept]), format!("... {left_out} more ..."), names(&states[kept + left_out..])]
            .join(separator)
    }

    fn trace(&self, Trace { stem, cycle }: &Trace) -> String {
        let stem = (!stem.is_empty()).then(|| self.list(stem, " -> "));
        let cycle = (!cycle.is_empty()).then(|| format!("({}) for ever", self.list(cycle, " -> ")));
        stem.into_iter().chain(cycle).join(" -> ")
    }

    fn cause(&self, Culprit { path, cause, .. }: &Culprit) -> String {
        let here = path.last().map_or("", |&state| self.model.state_name(state));
        match *cause {
            Cause::Proposition(index) => format!("{} is unknown in {here}", self.model.spellings()[index]),
            Cause::Edge(to) => format!("the edge {here} ->? {} is a may edge", self.model.state_name(to)),
        }
    }

    fn strategy(&self) -> Vec<String> {
        let Some(Environment { menus, switches }) = &self.answer.environment else {
            return vec!["is too large to follow here; --explain prints it".to_owned()];
        };
        let name = |state: State| self.model.state_name(state);
        let in_mode =
            |mode: usize| if switches.is_empty() { String::new() } else { format!("in mode {mode}, ") };
        let offers = menus.iter().map(|menu| {
            let edges = if menu.successors.len() == 1 { "edge" } else { "edges" };
            (
                menu.mode,
                format!(
                    "at {}, offer only the {edges} to {}",
                    name(menu.state),
                    self.list(&menu.successors, ", ")
                ),
            )
        });
        let changes = switches.iter().map(|switch| {
            (
                switch.mode,
                format!(
                    "on the step {} -> {}, change to mode {}",
                    name(switch.from),
                    name(switch.to),
                    switch.new_mode
                ),
            )
        });
        let rules =
            offers.chain(changes).sorted_by_key(|rule| rule.0).map(|(mode, text)| in_mode(mode) + &text);
        let start = (!switches.is_empty()).then(|| "start in mode 0".to_owned());
        let mut lines = shortened(start.into_iter().chain(rules).collect(), self.full);
        lines.push(
            if menus.is_empty() { "offer everything" } else { "otherwise, offer everything" }.to_owned(),
        );
        lines
    }
}

/// The first of some lines, and how many more there are.
pub(crate) fn shortened(mut lines: Vec<String>, full: bool) -> Vec<String> {
    if !full && lines.len() > MOST_SHOWN {
        let left_out = lines.drain(MOST_SHOWN - 1..).count();
        lines.push(format!("... and {left_out} more, which --explain prints"));
    }
    lines
}

/// A model as the lines of its file, if it is small or is wanted in `full`.
pub(crate) fn indented(model: &Model, full: bool) -> String {
    if !full && model.state_count() > MOST_SHOWN {
        return format!("  has {} states; --explain prints it", model.state_count());
    }
    model.to_string().lines().map(|line| format!("  {line}")).join("\n")
}
