//! Generalised model checking of the present abstraction.
//!
//! The program is one of the model's concretisations, so what holds in all of them holds in it.

use absint_answer::Question;
use absint_budget as budget;
use absint_finite::over_propositions;
use absint_kripke::{ModelBuilder, State, Truth};
use absint_logic::{Direction, Fairness, Formula, Numbering};
use rustc_hash::FxHashMap;

use crate::check::Refiner;
use crate::partition::{CellId, truth};
use crate::rules::Aim;

impl Refiner<'_> {
    /// Settles those of the initial `cells` that it can, and says how many.
    pub fn check_thoroughly(&mut self, cells: &[CellId]) -> usize {
        let (frame, asked) = (self.frame, self.frame.model.question);
        // A concretisation is total, and its must edges say nothing of predecessors.
        if !frame.model.program.is_total() || frame.entering.is_some() || !asked.environment.is_empty() {
            return 0;
        }
        let mut atoms = Numbering::default();
        let mut convert = |formula: &Formula| over_propositions(formula, &mut atoms);
        let of_pair =
            |pair: &Fairness| Fairness { request: convert(&pair.request), grant: convert(&pair.grant) };
        let question = Question {
            fairness: asked.fairness.iter().map(of_pair).collect(),
            ..convert(&asked.formula).into()
        };

        let mut builder = ModelBuilder::default();
        (0..atoms.values.len()).for_each(|index| _ = builder.add_proposition(&index.to_string()));
        let states: FxHashMap<CellId, State> = self
            .scope
            .iter()
            .enumerate()
            .map(|(index, &cell)| (cell, builder.add_state(&index.to_string())))
            .collect();
        for &cell in &self.scope {
            for (index, atom) in atoms.values.iter().enumerate() {
                let abstract_state = &self.partition[cell];
                builder.label(
                    states[&cell],
                    index,
                    truth(&abstract_state.stores, &frame.atom(atom, abstract_state.place)),
                );
            }
            for (to, modality) in self.partition.links(cell, Direction::Forward) {
                builder.add_edge(states[&cell], states[&to], modality);
            }
        }
        cells
            .iter()
            .filter(|&&cell| self.partition[cell].is_initial)
            .for_each(|cell| builder.mark_initial(states[cell]));

        let (model, options) =
            (builder.finish(), absint_finite::Options { limits: budget::limits(), ..Default::default() });
        let check = || absint_finite::check_thoroughly(&model, &question, &options);
        let Ok(Ok(answer)) = budget::attempt(frame.effort.steps(self.scope.len()) / 4, check) else {
            return 0;
        };
        let progress = self.partition.progress;
        for (state, value) in answer.initial.into_iter().filter(|entry| entry.1 != Truth::Unknown) {
            self.partition.learn(self.scope[state as usize], Aim::Asked, value == Truth::True);
        }
        self.partition.progress - progress
    }
}
