//! Looking for a model of a few states, by backtracking.
//!
//! The automaton of a formula is exponential in its length, yet most long formulas have a tiny model.
//! A sketch begins with every label unknown and every edge optional. Checking it in three values
//! either settles all its concretisations, or names the label or the edge to decide next.

use absint_answer::{Cause, Culprit};
use absint_budget as budget;
use absint_kripke::{Modality, Model, ModelBuilder, State, Truth};
use absint_logic::{Atom, Formula, Numbering};
use itertools::Itertools;

use crate::formulas::over_propositions;
use crate::kleene::Written;

const MOST_STATES: usize = 4;
/// The checks allowed for each label or edge of a sketch, and the steps allowed for each check.
const CHECKS_PER_DECISION: usize = 8;
const EFFORT: u64 = 200_000;

pub(crate) type Literal<'a> = (&'a Atom, bool);

/// A model of `formula` whose literals are `allowed` in each state, if one is found soon. It has a
/// proposition for each atom, with these `names`, and those that do not matter are `unasked`.
pub(crate) fn small_model(
    formula: &Formula,
    names: &[String],
    unasked: Truth,
    allowed: &dyn Fn(&[Literal]) -> bool,
) -> Option<Model> {
    let mut atoms = Numbering::default();
    let written = Written::new(&over_propositions(formula, &mut atoms), &[], false);
    let is_free = |atom: &Atom| matches!(atom, Atom::Test(_) | Atom::At(_) | Atom::Terminated);
    atoms.values.iter().all(is_free).then_some(())?;
    let search = Search { written, atoms: atoms.values, names, allowed };
    let sketch = (1..=MOST_STATES).find_map(|size| search.among(size))?;
    Some(sketch.completed(unasked).model(names))
}

/// For each state, the value of each proposition, and whether there is an edge to each state.
#[derive(Clone)]
struct Sketch {
    labels: Vec<Vec<Truth>>,
    edges: Vec<Vec<Truth>>,
}

struct Search<'a> {
    written: Written,
    atoms: Vec<Atom>,
    names: &'a [String],
    allowed: &'a dyn Fn(&[Literal]) -> bool,
}

impl Search<'_> {
    /// A sketch of `size` states on which the formula is true.
    fn among(&self, size: usize) -> Option<Sketch> {
        let uniform = |value| Sketch {
            labels: vec![vec![value; self.atoms.len()]; size],
            edges: vec![vec![Truth::Unknown; size]; size],
        };
        // Every decision costs a check, so the two sketches that make them all at once go first.
        let mut pending = [Truth::Unknown, Truth::True, Truth::False].map(uniform).to_vec();
        for _ in 0..CHECKS_PER_DECISION * size * (size + self.atoms.len()) {
            let sketch = pending.pop()?;
            budget::spend(size * self.atoms.len());
            match budget::attempt(EFFORT, || self.check(&sketch)).ok()? {
                (Truth::True, _) => return Some(sketch),
                (_, Some(Culprit { path, cause, .. })) => {
                    let state = *path.last()? as usize;
                    pending.extend(
                        [Truth::True, Truth::False].map(|value| sketch.deciding(state, &cause, value)),
                    );
                }
                (_, None) => {}
            }
        }
        None
    }

    /// The value of the formula, and the cause if that is unknown.
    fn check(&self, sketch: &Sketch) -> (Truth, Option<Culprit>) {
        if !self.is_possible(sketch) {
            return (Truth::False, None);
        }
        let (model, root) = (sketch.model(self.names), self.written.root);
        self.written.with_checker(&model, &[0], |checker| {
            let value = checker.initial_values(root)[0].1;
            (value, (value == Truth::Unknown).then(|| checker.culprit((&model, &self.written), 0)).flatten())
        })
    }

    fn is_possible(&self, sketch: &Sketch) -> bool {
        let is_allowed = |labels: &Vec<Truth>| {
            let known = self.atoms.iter().zip(labels).filter(|entry| *entry.1 != Truth::Unknown);
            (self.allowed)(&known.map(|(atom, &value)| (atom, value == Truth::True)).collect_vec())
        };
        sketch.edges.iter().all(|edges| edges.iter().any(|&edge| edge != Truth::False))
            && sketch.labels.iter().all(is_allowed)
    }
}

impl Sketch {
    fn deciding(&self, state: usize, cause: &Cause, value: Truth) -> Sketch {
        let mut sketch = self.clone();
        match *cause {
            Cause::Proposition(index) => sketch.labels[state][index] = value,
            Cause::Edge(to) => sketch.edges[state][to as usize] = value,
        }
        sketch
    }

    /// The concretisation that has every may edge, and gives the unknown labels this value.
    fn completed(mut self, unasked: Truth) -> Sketch {
        for (rows, value) in [(&mut self.labels, unasked), (&mut self.edges, Truth::True)] {
            rows.iter_mut()
                .flatten()
                .filter(|truth| **truth == Truth::Unknown)
                .for_each(|truth| *truth = value);
        }
        self
    }

    fn model(&self, names: &[String]) -> Model {
        let mut builder = ModelBuilder::default();
        names.iter().for_each(|name| _ = builder.add_proposition(name));
        for (index, (labels, edges)) in self.labels.iter().zip(&self.edges).enumerate() {
            let state = builder.add_state(&format!("s{index}"));
            labels.iter().enumerate().for_each(|(index, &value)| builder.label(state, index, value));
            for (to, &edge) in edges.iter().enumerate().filter(|entry| *entry.1 != Truth::False) {
                builder.add_edge(
                    state,
                    to as State,
                    if edge == Truth::True { Modality::Must } else { Modality::May },
                );
            }
        }
        builder.mark_initial(0);
        builder.finish()
    }
}
