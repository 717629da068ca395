//! Multiplying out the alternatives of a block into transitions.
//!
//! Each `!=`, `||`, comparison used as a number and division can double their number. Where that is
//! too many, the block is bounded from both sides instead.

use absint_arith::{Cube, Linear, Set, Var};
use itertools::{Itertools, iproduct};

use crate::opaque::Case;
use crate::{Opaque, Transition};

/// The effect of a block, within a limit on the number of transitions.
pub struct Cases {
    /// What the block can do. If `possible` is `None`, it can do nothing else.
    pub certain: Vec<Transition>,
    /// These cover all that the block can do, and more.
    pub possible: Option<Vec<Transition>>,
}

/// A block after symbolic execution: one update, under a conjunction of alternatives.
pub(crate) struct Factored {
    pub update: Vec<(Var, Linear)>,
    pub guard: Cube,
    pub choices: Vec<Set>,
    /// The cases of each local that is a function of earlier values, earliest first.
    pub definitions: Vec<Vec<Case>>,
}

/// What to do with a factor that makes too many cases.
#[derive(Clone, Copy, PartialEq)]
enum Excess {
    /// Keep the first few, which loses behaviours.
    Truncate,
    /// Leave the factor out, which adds behaviours.
    Ignore,
}

/// How many cases are kept of a block that has too many. Whatever is built on them is not exact, so
/// it should at least be cheap.
const SHARE_KEPT: usize = 8;

impl Factored {
    pub fn cases(&self, most: usize) -> Cases {
        match self.multiplied(most, None) {
            Some(all) => Cases { certain: all, possible: None },
            None => {
                let few = |excess| self.multiplied(most.div_ceil(SHARE_KEPT), Some(excess));
                Cases { certain: few(Excess::Truncate).unwrap_or_default(), possible: few(Excess::Ignore) }
            }
        }
    }

    /// `None` if there are more than `most` cases and no way to deal with the `excess`.
    fn multiplied(&self, most: usize, excess: Option<Excess>) -> Option<Vec<Transition>> {
        let mut guards = Set::from(self.guard.clone());
        for choice in &self.choices {
            let more = guards.intersect(choice);
            // One factor alone is no larger than the text, so only a product can be too large.
            if more.cubes().len() <= most.max(choice.cubes().len()).max(guards.cubes().len() + 1) {
                guards = more;
            } else if excess? == Excess::Truncate {
                guards = more.into_iter().take(most).collect();
            }
        }
        let mut paths: Vec<(Cube, Vec<Opaque>)> =
            guards.into_iter().map(|guard| (guard, Vec::new())).collect();
        for cases in &self.definitions {
            let extend = |((guard, opaque), case): (&(Cube, Vec<Opaque>), &Case)| {
                Some((
                    guard.and(case.constraints.iter().cloned())?,
                    opaque.iter().chain(&case.opaque).cloned().collect(),
                ))
            };
            let more = iproduct!(&paths, cases).filter_map(extend).collect_vec();
            if more.len() <= most.max(cases.len()).max(paths.len()) {
                paths = more;
            } else if excess? == Excess::Truncate {
                paths = more.into_iter().take(most).collect();
            }
        }
        let transitions = paths
            .into_iter()
            .filter_map(|(guard, opaque)| Transition::with_opaque(guard, self.update.clone(), opaque));
        Some(transitions.flat_map(Transition::into_cases).unique().collect())
    }
}
