//! One run, written out.

use absint_answer::{Lasso, LassoNode, Progression};
use absint_arith::Int;
use absint_certificate as written;
use absint_program::Program;

use crate::tables::tables;

pub(crate) fn lasso(program: &Program, lasso: &Lasso) -> written::Lasso {
    let text = |progression: &Progression| progression.each_ref().map(Int::to_string);
    let node = |LassoNode { location, store, facts, step }: &LassoNode| written::LassoNode {
        location: program.location_name(*location).to_owned(),
        store: store.iter().map(|(var, value)| (var.index(), text(value))).collect(),
        facts: facts.iter().map(|fact| fact.0).collect(),
        step: step.as_ref().map(|(block, choices)| (block.index(), choices.iter().map(text).collect())),
    };
    written::Lasso {
        nodes: lasso.nodes.iter().map(node).collect(),
        cycle: lasso.cycle,
        tables: tables(&lasso.tables),
    }
}
