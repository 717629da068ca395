//! An answer about a complete model, with the tables that prove it.

use absint_answer::{ModelAnswer, ModelQuestion, Question, Reason, Tables, Verdict};
use absint_kripke::{Modality, Model, complement};
use absint_logic::{Id, Node};
use fixedbitset::FixedBitSet;

use crate::check::{Options, Task};
use crate::kleene::{Checker, Structure};
use crate::limits::limited;

/// The answer has just what the tables prove. If `is_open`, the model's environment chooses: that is
/// checked by modal equations, which can leave a formula with three or more `E` unknown.
pub fn check_with_tables(
    model: &Model,
    question: &Question,
    is_open: bool,
    options: &Options,
) -> (ModelAnswer, Tables) {
    let (mut answer, mut tables) =
        (ModelAnswer::from(Verdict::Unknown(Reason::Incomplete)), Tables::default());
    let checked = limited(&options.limits, || {
        let (task, asked) = (
            Task::new(model, question),
            ModelQuestion::new(model, question, is_open.then(|| model.environment())),
        );
        let unknown = |modality: Modality| {
            let nowhere = FixedBitSet::with_capacity(model.state_count());
            if modality == Modality::May { complement(nowhere) } else { nowhere }
        };
        let label = |id: Id, modality| match &asked.closure[id] {
            Node::Atom(atom) => Some(asked.label(atom).unwrap_or_else(|| unknown(modality))),
            _ => None,
        };
        let structure = Structure {
            edges: [model.edges(Modality::May); 2],
            initial: &task.initial,
            label: &label,
            is_complete: !asked.has_unknown_atom(),
            closure: &asked.closure,
            root: asked.root,
            fairness: &asked.fairness,
            has_path: asked.has_path,
            always_has_path: asked.fairness.is_empty(),
        };
        let mut checker = Checker::recording(structure);
        let values = checker.initial_values(asked.root);
        let everywhere = options.everywhere.then(|| checker.everywhere(asked.root));
        tables = checker.take_tables();
        answer.verdict = match task.verdict(&values) {
            Verdict::Unknown(_) => Verdict::Unknown(Reason::Incomplete),
            verdict => verdict,
        };
        (answer.initial, answer.everywhere) = (values, everywhere);
        if !is_open {
            task.explain(&mut checker, &mut answer);
        }
    });
    if let (Err(reason), true) = (checked, tables.layers.is_empty()) {
        answer.verdict = Verdict::Unknown(reason);
    }
    (answer, tables)
}
