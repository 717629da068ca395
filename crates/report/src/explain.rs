//! How each quantified subformula was bounded, in words.

use std::fmt::{self, Display, Formatter};

use absint_answer::{
    Bounds, Claim, CounterProphecies, Derivation, Exploration, Kind, Layer, Place, Prediction, Product,
    Prophecy,
};
use absint_logic::{Closure, Id, Node, World};
use absint_program::Program;
use itertools::Itertools;

use crate::condition;
use crate::proof::Proof;
use crate::refinement::Rounds;

pub(crate) struct Explanation<'a> {
    pub program: &'a Program,
    pub derivation: &'a Derivation,
    pub kind: Kind,
}

impl Display for Explanation<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(rounds) = &self.derivation.refinement {
            return Rounds { program: self.program, derivation: self.derivation, rounds }.fmt(f);
        }
        let closure = &self.derivation.closure;
        for claim in self
            .derivation
            .claims
            .iter()
            .filter(|claim| matches!(closure[claim.formula], Node::Exists(World::Program, _)))
        {
            match self.kind {
                Kind::Termination => writeln!(f, "\nsome run goes on for ever")?,
                _ => writeln!(
                    f,
                    "\n{}, the negation of {}",
                    self.formula(claim.formula),
                    self.formula(!claim.formula)
                )?,
            }
            if let Some([lower, upper]) = &claim.truth_prophecies {
                self.truth_prophecies(f, claim, lower, upper)?;
            }
            if let Some(counters) = &claim.counter_prophecies {
                self.counter_prophecies(f, claim, counters)?;
            }
            let regions =
                claim.bounds.iter().zip(&claim.care).enumerate().filter(|(_, (_, care))| !care.is_empty());
            let regions = regions.map(|(place, (bounds, _))| {
                (self.place(claim, place), bounds_text(bounds, self.program.variables()))
            });
            section(f, "precondition", by_place(regions))?;
        }
        Ok(())
    }
}

impl Explanation<'_> {
    fn formula(&self, id: Id) -> String {
        self.derivation.closure.formula(id).text(self.program.variables())
    }

    fn place(&self, claim: &Claim, place: usize) -> String {
        place_name(self.program, &self.derivation.closure, &self.derivation.layers[claim.layer].places[place])
    }

    fn truth_prophecies(
        &self,
        f: &mut Formatter<'_>,
        claim: &Claim,
        lower: &Product,
        upper: &Product,
    ) -> fmt::Result {
        let names = self.program.variables();
        let node_name = |product: &Product, node: usize| {
            let (place, state) = product.nodes[node];
            if product.states.len() > 1 {
                format!("{} under q{state}", self.place(claim, place))
            } else {
                self.place(claim, place)
            }
        };
        if lower.states.len() > 1 {
            let predicts = |obligations: &absint_logic::Obligations| {
                obligations.iter().map(|&id| self.formula(id)).join(" and ")
            };
            section(f, "approximation", ["none is needed".to_owned()])?;
            section(
                f,
                "prophecies",
                lower
                    .states
                    .iter()
                    .enumerate()
                    .map(|(state, obligations)| format!("q{state} predicts {}", predicts(obligations))),
            )?;
            let solved = lower
                .solution
                .bounds
                .iter()
                .zip(&lower.solution.context)
                .enumerate()
                .filter(|(_, (_, context))| !context.is_empty());
            let regions = solved.map(|(node, (bounds, context))| {
                (node_name(lower, node), condition(&bounds.must.proved().simplified_within(context), names))
            });
            section(f, "before elimination", by_place(regions))?;
        }
        let invariant = |node: usize| &self.derivation.layers[claim.layer].invariant[upper.nodes[node].0];
        let proof = Proof { names, node_name: &node_name };
        section(f, "invariant", proof.invariants(upper, invariant))?;
        section(f, "true because", proof.lower(lower))?;
        section(f, "false because", proof.upper(upper))
    }

    fn counter_prophecies(
        &self,
        f: &mut Formatter<'_>,
        claim: &Claim,
        counters: &CounterProphecies,
    ) -> fmt::Result {
        let names = names_with_prophecies(self.program, &self.derivation.layers[claim.layer], counters);
        let [sufficient, necessary] = counters.approximations.map(|id| self.formula(id));
        section(f, "approximation", [format!("from below {sufficient}"), format!("from above {necessary}")])?;
        let meaning = |&Prophecy { var, place, predicts }: &Prophecy| {
            let (name, place) = (&names[var.index()], self.place(claim, place));
            match predicts {
                Prediction::Stays => {
                    format!("{name}: how often a run stays in its loop at {place}; negative is for ever")
                }
                Prediction::Exit => format!("{name}: by which edge a run leaves {place} for good"),
            }
        };
        section(f, "prophecies", counters.variables.iter().map(meaning))?;
        let regions = counters
            .preconditions
            .iter()
            .zip(&claim.care)
            .enumerate()
            .filter(|(_, (_, care))| !care.is_empty());
        section(
            f,
            "before elimination",
            by_place(
                regions.map(|(place, (bounds, _))| (self.place(claim, place), bounds_text(bounds, &names))),
            ),
        )
    }
}

/// The program's variables, and after them the prophecies.
pub(crate) fn names_with_prophecies(
    program: &Program,
    layer: &Layer,
    counters: &CounterProphecies,
) -> Vec<String> {
    let mut names = program.variables().to_vec();
    for &Prophecy { place, predicts, .. } in &counters.variables {
        let location = program.location_name(layer.places[place].location);
        let letter = if let Prediction::Stays = predicts { "n" } else { "exit" };
        let unused = (0..)
            .map(|repeats| format!("{letter}_{location}{}", "_".repeat(repeats)))
            .find(|name| !names.contains(name));
        names.extend(unused);
    }
    names
}

pub(crate) fn place_name(program: &Program, closure: &Closure, place: &Place) -> String {
    let recalled = place
        .history
        .iter()
        .filter(|(id, history_value)| id.is_primal() && !history_value.is_empty())
        .map(|(id, _)| closure.formula(*id).text(program.variables()))
        .join(", ");
    let (name, ended) = (program.location_name(place.location), if place.halted { " (ended)" } else { "" });
    if recalled.is_empty() {
        format!("{name}{ended}")
    } else {
        format!("{name}{ended} [recalling {recalled}]")
    }
}

fn bounds_text(bounds: &Bounds, names: &[String]) -> String {
    let must = condition(bounds.must.proved(), names);
    if bounds.is_plainly_exact() {
        must
    } else {
        format!("surely {must}; possibly {}", condition(bounds.may.possible(), names))
    }
}

/// One line for each distinct text, with the places that have it.
pub(crate) fn by_place(regions: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let regions: Vec<(String, String)> = regions.collect();
    let places = regions.iter().map(|(place, text)| (text, place)).into_group_map();
    regions
        .iter()
        .map(|entry| &entry.1)
        .unique()
        .map(|text| format!("at {}: {text}", places[text].iter().format(", ")))
        .collect()
}

pub(crate) fn section(
    f: &mut Formatter<'_>,
    title: &str,
    lines: impl IntoIterator<Item = String>,
) -> fmt::Result {
    lines
        .into_iter()
        .enumerate()
        .try_for_each(|(index, line)| writeln!(f, "  {:<19} {line}", if index == 0 { title } else { "" }))
}

/// What a search of the program's states has covered.
pub(crate) fn searched(exploration: &Exploration) -> String {
    let (roots, states, open) =
        (exploration.roots.len(), exploration.states, exploration.open.count_ones(..));
    let extent = match open {
        0 => "every successor of each is among them".to_owned(),
        _ => format!("{open} of them may have other successors, of which nothing is assumed"),
    };
    format!("by explicit search\n  states: {states}, {roots} of them initial; {extent}\n")
}
