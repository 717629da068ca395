//! A system of modal equations as one formula, in which an equation is repeated wherever it is used.

use absint_budget as budget;
use absint_logic::{Closure, Direction, Extremum, Formula, Id, Numbering, Quantifier};
use itertools::Itertools;

use super::equations::{Case, Equation};
use crate::formulas::connect;
use crate::limits::require_at_most;

/// A minimisation is not written if it has more cases than this, or nests them more deeply.
const MOST_CASES: usize = 100_000;
const DEEPEST: usize = 100;

/// The solution of the first equation or, if `is_dual`, its negation. Its variables avoid `names`.
pub(super) fn write(closure: &Closure, equations: &[Equation], is_dual: bool, names: &[String]) -> Formula {
    let is_free = |prefix: &String| !names.iter().any(|name| name.starts_with(prefix));
    let prefix = (1..).map(|length| "Z".repeat(length)).find(is_free).unwrap_or_default();
    Writer { closure, equations, is_dual, prefix, variables: Numbering::default(), cases: 0 }.write(0, &[], 0)
}

struct Writer<'a> {
    closure: &'a Closure,
    equations: &'a [Equation],
    /// Whether to write the negation.
    is_dual: bool,
    prefix: String,
    variables: Numbering<usize>,
    cases: usize,
}

impl Writer<'_> {
    /// Unfolds equations until one recurs that is `bound`. An equation unbinds those that yield to
    /// it, so of the binders on a cycle the outermost has the deciding priority.
    fn write(&mut self, index: usize, bound: &[usize], depth: usize) -> Formula {
        let equations = self.equations;
        // With no binder around it, an equation can give way to a recursive one with the same body.
        let is_twin = |other: &Equation| other.priority.is_some() && other.cases == equations[index].cases;
        let index =
            if bound.is_empty() { equations.iter().position(is_twin).unwrap_or(index) } else { index };
        let Equation { priority, cases } = &equations[index];
        if bound.contains(&index) {
            return Formula::Variable(format!("{}{}", self.prefix, self.variables.number(index) + 1));
        }
        self.cases += cases.len();
        budget::spend(cases.len() + equations.len() / 16);
        require_at_most(self.cases, MOST_CASES);
        require_at_most(depth, DEEPEST);
        let mut bound = bound.to_vec();
        if priority.is_some() {
            bound.retain(|&outer| equations[outer].priority <= *priority);
            bound.push(index);
        }
        let cases = cases.iter().map(|case| self.case(case, &bound, depth + 1)).collect();
        let body = connect(cases, self.is_dual);
        let name = self
            .variables
            .values
            .iter()
            .position(|&bound| bound == index)
            .map(|position| format!("{}{}", self.prefix, position + 1));
        match name.zip(*priority).filter(|(name, _)| body.has_free(name)) {
            Some((name, priority)) if priority.is_good() == self.is_dual => {
                Formula::Fixpoint(Extremum::Least, name, body.into())
            }
            Some((name, _)) => Formula::Fixpoint(Extremum::Greatest, name, body.into()),
            None => body,
        }
    }

    fn case(&mut self, case: &Case, bound: &[usize], depth: usize) -> Formula {
        let literal = |&id: &Id| {
            let atom = self.closure.formula(id.primal());
            if id.is_primal() == self.is_dual { !atom } else { atom }
        };
        let mut parts = case.literals.iter().map(literal).collect_vec();
        let steps = case.some.iter().map(|&used| (Quantifier::Some, used));
        for (quantifier, used) in steps.chain(case.all.map(|used| (Quantifier::All, used))) {
            let quantifier = if self.is_dual { quantifier.dual() } else { quantifier };
            parts.push(Formula::Modal(quantifier, Direction::Forward, self.write(used, bound, depth).into()));
        }
        connect(parts, !self.is_dual)
    }
}
