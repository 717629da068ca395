//! The page for one program: its source and graph, with an answer or with invariants.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use absint_answer::{Initial, Kind, Precondition, Question};
use absint_budget::Limits;
use absint_kripke::{State, Truth};
use absint_logic::Formula;
use absint_program::{Location, Program};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::answer::{property, verdict_word};
use crate::drawing::Drawing;
use crate::invariants::InvariantsView;
use crate::{AnswerView, ModelView, Sense, WitnessView, condition, graphs, model_drawing, warning};

/// How long a page waits for its graph to be laid out.
const PATIENCE: Duration = Duration::from_secs(3);
const LABEL_LINES: usize = 4;
const LABEL_COLUMNS: usize = 28;

/// A part of a formula, with where it is true.
#[derive(Clone, Debug)]
pub struct Subformula {
    pub formula: Formula,
    pub regions: Regions,
    pub operands: Vec<Subformula>,
}

/// For each reachable location; or why there are none, in words.
type Regions = Result<Vec<Precondition>, &'static str>;

/// The file that a page is about.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The command line, or other words for the options that the result depends on.
    pub command: &'a str,
    /// If they are reached, the page has no graph.
    pub limits: &'a Limits,
}

pub struct AnswerPage<'a> {
    pub input: Input<'a>,
    pub view: AnswerView<'a>,
    pub tree: &'a Subformula,
    /// Whether a run comes to each location that has a region.
    pub reached: &'a BTreeMap<Location, Truth>,
    pub runs: Option<WitnessView<'a>>,
}

impl AnswerPage<'_> {
    pub fn html(&self) -> String {
        let AnswerView { program, question, answer } = self.view;
        let names = program.variables();
        let mut data = program_data(self.input, program);
        data["verdict"] = verdict_word(answer.verdict).into();
        data["title"] = property(question, program).into();
        let environment = question.environment.iter().map(|&location| program.location_name(location));
        let dialect = program.source_map().map(|map| format!("C read with  {}", map.dialect));
        let premises = premises(question, names, environment).chain(dialect);
        let warnings = answer.warnings.iter().map(|raised| format!("warning: {}", warning(raised, program)));
        let text = self.view.to_string();
        let details = text.lines().skip(1).map(|line| line.strip_prefix("  ").unwrap_or(line).to_owned());
        let undefined = self.runs.and_then(|runs| runs.undefined());
        let undefined = undefined
            .map(|(kind, line)| format!("undefined behaviour: {} on line {line}", kind.description()));
        data["summary"] = premises.chain(details).chain(undefined).chain(warnings).join("\n").into();
        data["tree"] = self.subformula(self.tree);
        if question.kind != Kind::Temporal {
            data["tree"]["text"] = data["title"].clone();
        }
        if let Some(runs) = &self.runs {
            data["run"] = runs.json();
            data["run"]["title"] = runs.title().into();
            data["run"]["text"] = runs.to_string().into();
            data["run"]["named"] = (runs.answer.question.kind == Kind::Temporal).into();
        }
        data["proof"] = self.view.explanation().trim().into();
        super::page(&data, include_str!("program.js"))
    }

    fn subformula(&self, Subformula { formula, regions, operands }: &Subformula) -> Value {
        let names = self.view.program.variables();
        let region = |precondition: &Precondition| {
            let [holds, fails] = [&precondition.holds, &precondition.fails].map(|set| condition(set, names));
            let is_reached = self.reached.get(&precondition.location) == Some(&Truth::True);
            json!({"at": precondition.location.index(), "holds": holds, "fails": fails, "reached": is_reached})
        };
        let may_be_reached =
            |region: &&Precondition| self.reached.get(&region.location) != Some(&Truth::False);
        let operands = operands.iter().map(|subformula| self.subformula(subformula)).collect_vec();
        let mut object = json!({"text": formula.text(names), "operands": operands});
        match regions {
            Ok(regions) => object["regions"] = regions.iter().filter(may_be_reached).map(region).collect(),
            Err(why) => object["remark"] = (*why).into(),
        }
        object
    }
}

/// A line for each part of `question`, beside its formula, that the verdict depends on.
fn premises<'a>(
    question: &'a Question,
    names: &'a [String],
    mut environment: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = String> {
    let quantity = (question.initial == Initial::Some).then(|| "asked of     some initial state".to_owned());
    let environment = Some(environment.join(", ")).filter(|places| !places.is_empty());
    let assumptions =
        question.assumptions.iter().map(|condition| format!("assuming     {}", condition.text(names)));
    let fairness = question
        .fairness
        .iter()
        .map(|pair| format!("fairness     ({}, {})", pair.request.text(names), pair.grant.text(names)));
    quantity
        .into_iter()
        .chain(assumptions)
        .chain(fairness)
        .chain(environment.map(|places| format!("environment  {places}")))
}

/// The page for a finite model, which has its answer as text.
pub fn model_page(input: Input, view: ModelView) -> String {
    let mut data = input.data(model_drawing(view.model));
    let (text, verdict) = (view.to_string(), verdict_word(view.answer.verdict));
    let (headline, details) = text.split_once('\n').unwrap_or((&text, ""));
    data["verdict"] = verdict.into();
    data["title"] = headline.trim_start_matches(verdict).trim_start_matches(": ").into();
    let (names, environment) = (view.model.spellings(), view.model.environment().ones());
    let environment = environment.filter(|_| view.sense == Sense::Module);
    let premises =
        premises(view.question, &names, environment.map(|state| view.model.state_name(state as State)));
    let thorough = (view.sense == Sense::Thorough).then(|| "asked of     every concretisation".to_owned());
    let warnings = view.warnings().into_iter().map(|warning| format!("warning: {warning}"));
    data["summary"] = premises.chain(thorough).chain(warnings).join("\n").into();
    data["answer"] = details.into();
    data["locations"] = json!([]);
    super::page(&data, include_str!("program.js"))
}

pub fn invariants_page(input: Input, view: InvariantsView) -> String {
    let InvariantsView { program, invariants, .. } = view;
    let mut data = program_data(input, program);
    data["title"] = view.title().into();
    let uncommented = |lines: Vec<String>| lines.iter().map(|line| line.trim_start_matches("// ")).join("\n");
    data["summary"] = uncommented(view.remarks()).into();
    data["iteration"] = uncommented(view.steps()).into();
    let entry = |location: Location| {
        json!({
            "at": location.index(),
            "invariant": view.condition(&invariants.at[location.index()]),
            "head": invariants.loop_heads.contains(&location),
            "coarsened": invariants.coarsened.contains(&location),
        })
    };
    data["invariants"] = program.locations().map(entry).collect();
    if let Some(map) = program.source_map() {
        // A statement's invariant is in the names of its own scope, which the listing knows.
        data["listing"] = crate::annotated::listing(program, map, invariants).into();
    }
    super::page(&data, include_str!("program.js"))
}

fn program_data(input: Input, program: &Program) -> Value {
    let sites = program.source_map().into_iter().flat_map(|map| &map.sites);
    let lines = sites.map(|site| (site.location, site.line)).into_grouping_map().min();
    let location = |location: Location| {
        let first_block = || program.edges_from(location).first().map(|edge| edge.block.line);
        json!({"name": program.location_name(location), "line": lines.get(&location).copied().or_else(first_block)})
    };
    let mut data = input.data(graphs::control_flow(program));
    data["locations"] = program.locations().map(location).collect();
    data
}

impl Input<'_> {
    fn data(&self, mut drawing: Drawing) -> Value {
        drawing.arrows.iter_mut().for_each(|arrow| arrow.label = shortened(&arrow.label));
        let patience = Instant::now() + PATIENCE;
        let deadline = Some(self.limits.deadline.map_or(patience, |instant| instant.min(patience)));
        let graph = drawing.svg_within(&Limits { deadline, ..self.limits.clone() }).ok().flatten();
        json!({"file": self.name, "command": self.command, "source": self.text.lines().collect_vec(), "graph": graph})
    }
}

/// The source is beside the graph, so a long block need only be recognised.
fn shortened(label: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(LABEL_COLUMNS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let more = label.lines().nth(LABEL_LINES).map(|_| "…".to_owned());
    label.lines().take(LABEL_LINES).map(cut).chain(more).join("\n")
}
