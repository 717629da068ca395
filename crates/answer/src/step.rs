//! Steps of a transition system, each with the account of how it was derived.

use std::collections::BTreeSet;
use std::sync::Arc;

use absint_arith::{Cube, Linear, Point};
use absint_logic::Id;
use absint_program::{BlockId, Transition, VarSet};

/// What a step does for the fairness of a run.
///
/// An infinite run is fair if no until is postponed by all its steps from some point on, and each
/// fairness pair that it requests infinitely often it also grants infinitely often.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Acceptance {
    pub postponed: BTreeSet<Id>,
    /// The pairs that are requested and not granted.
    pub requests: BTreeSet<usize>,
    pub grants: BTreeSet<usize>,
}

impl Acceptance {
    /// The acceptance marks of two steps taken together.
    pub fn then(&self, next: &Acceptance) -> Acceptance {
        let grants = &self.grants | &next.grants;
        Acceptance {
            postponed: &self.postponed & &next.postponed,
            requests: &(&self.requests | &next.requests) - &grants,
            grants,
        }
    }

    /// Whether repeating a step with these acceptance marks for ever is fair.
    pub fn is_fair(&self) -> bool {
        self.postponed.is_empty() && self.requests.is_empty()
    }
}

/// One or more moves of a system, from one node to another.
///
/// It claims that from each state of the context, for each choice of locals that the guard allows,
/// the system can reach a state at `to` whose `outputs` have the values that the transition gives.
#[derive(Debug)]
pub struct Step {
    pub from: usize,
    pub to: usize,
    pub transition: Transition,
    /// The variables that are live at `to`. Of the others the step says nothing.
    pub outputs: Arc<VarSet>,
    pub acceptance: Acceptance,
    pub origin: Origin,
}

/// Why a [`Step`] can be taken.
#[derive(Debug)]
pub enum Origin {
    /// It is part of one move of the system, which runs this block, or none if the program has ended.
    Move(Option<BlockId>),
    /// It is within the union of these steps.
    Within(Vec<Arc<Step>>),
    /// It is within one step followed by the other.
    Sequence(Arc<Step>, Arc<Step>),
    /// It takes `once` any positive number of times. From each store of `along`, `once` can add
    /// `shift`; and `along` is convex in that direction, so it holds between the first and last.
    Repeat { once: Arc<Step>, along: Cube, shift: Point },
}

impl Origin {
    /// The steps that it speaks of.
    pub fn parts(&self) -> Vec<&Step> {
        match self {
            Origin::Move(_) => Vec::new(),
            Origin::Within(parts) => parts.iter().map(|part| &**part).collect(),
            Origin::Sequence(first, second) => vec![first, second],
            Origin::Repeat { once, .. } => vec![once],
        }
    }
}

impl Step {
    /// A step with the same ends and acceptance marks.
    pub fn derive(&self, transition: Transition, origin: Origin) -> Arc<Step> {
        Arc::new(Step {
            from: self.from,
            to: self.to,
            transition,
            outputs: self.outputs.clone(),
            acceptance: self.acceptance.clone(),
            origin,
        })
    }

    /// The part of the step that `transition` is.
    pub fn narrowed(self: &Arc<Step>, transition: Transition) -> Arc<Step> {
        if transition == self.transition {
            self.clone()
        } else {
            self.derive(transition, Origin::Within(vec![self.clone()]))
        }
    }

    /// The part that goes from `source` to `target`, which may mention only live variables.
    pub fn between(self: &Arc<Step>, source: &Cube, target: &Cube) -> Option<Arc<Step>> {
        Some(self.narrowed(self.transition.between(source, target)?))
    }

    pub fn then(self: &Arc<Step>, next: &Arc<Step>) -> Option<Arc<Step>> {
        Some(Arc::new(Step {
            from: self.from,
            to: next.to,
            transition: self.transition.then(&next.transition)?.sliced(&next.outputs),
            outputs: next.outputs.clone(),
            acceptance: self.acceptance.then(&next.acceptance),
            origin: Origin::Sequence(self.clone(), next.clone()),
        }))
    }

    /// How much the step adds to `expr`.
    pub fn change(&self, expr: &Linear) -> Linear {
        &self.transition.after(expr) - expr
    }
}

/// A long straight stretch of code is a deep derivation, which must not be dropped by recursion.
impl Drop for Step {
    fn drop(&mut self) {
        let take_parts = |step: &mut Step| match std::mem::replace(&mut step.origin, Origin::Move(None)) {
            Origin::Move(_) => Vec::new(),
            Origin::Within(parts) => parts,
            Origin::Sequence(first, second) => vec![first, second],
            Origin::Repeat { once, .. } => vec![once],
        };
        let mut parts = take_parts(self);
        while let Some(part) = parts.pop() {
            parts.extend(Arc::into_inner(part).iter_mut().flat_map(take_parts));
        }
    }
}
