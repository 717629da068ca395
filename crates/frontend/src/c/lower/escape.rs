//! Which variables a function without a body has the addresses of: a forward data-flow analysis.

use std::collections::BTreeSet;

use absint_arith::Var;
use absint_budget as budget;
use absint_program::Destination;

use super::steps::{Escape, Note, Steps, start};

/// A call of a function without a body that can reach more than its arguments point to.
pub(super) struct ExternalCall {
    pub name: String,
    /// Present if the function is in another file, and so can reach all that such a file could.
    /// Otherwise it can only follow the pointers in what it is handed.
    pub foreign_symbol: Option<String>,
    /// What it has already been said to give.
    pub given: Vec<(Destination, Var)>,
    /// The locals that exist at the call, and whose addresses are taken.
    pub alive: Vec<Var>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Escaped {
    /// On every path.
    pub surely: BTreeSet<Var>,
    /// On some path, or to a place where it was no longer followed.
    pub perhaps: BTreeSet<Var>,
}

impl Escaped {
    pub fn follow(&mut self, note: &Note) {
        match *note {
            Note::Escape(var, Escape::Never) => _ = (self.surely.remove(&var), self.perhaps.remove(&var)),
            Note::Escape(var, Escape::Perhaps) => _ = self.perhaps.insert(var),
            Note::Escape(var, Escape::Surely) => _ = (self.surely.insert(var), self.perhaps.insert(var)),
            _ => {}
        }
    }

    /// At each location that a path leads to.
    pub fn throughout(steps: &Steps, at_start: Escaped) -> Vec<Option<Escaped>> {
        let (mut states, mut leaving) = (vec![None; steps.lines.len()], vec![Vec::new(); steps.lines.len()]);
        steps.blocks.iter().for_each(|block| leaving[block.0.index()].push(block));
        states[start().index()] = Some(at_start);
        let mut pending = BTreeSet::from([start()]);
        while let Some(location) = pending.pop_first() {
            for (_, draft, to) in &leaving[location.index()] {
                let mut after: Escaped = states[location.index()].clone().unwrap_or_default();
                budget::spend(1 + after.perhaps.len());
                draft.notes.iter().for_each(|note| after.follow(&note.1));
                if let Some(known) = &states[to.index()] {
                    after = Escaped {
                        surely: &after.surely & &known.surely,
                        perhaps: &after.perhaps | &known.perhaps,
                    };
                }
                if states[to.index()].as_ref() != Some(&after) {
                    states[to.index()] = Some(after);
                    pending.insert(*to);
                }
            }
        }
        states
    }
}
