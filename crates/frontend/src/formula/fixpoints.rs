//! Where the variable of a fixpoint may stand.

use std::borrow::Cow;

use absint_budget as budget;
use absint_logic::{Atom, Direction, Formula, Unary};
use itertools::Itertools;

use super::syntax::{Kind, Syntax};
use crate::error::Mistake;

/// What lies between a binder and an occurrence of its variable.
#[derive(Clone, Copy, Default)]
struct Between {
    negated: bool,
    in_equivalence: bool,
    reversed: bool,
    quantified: bool,
    /// A quantifier whose path formula is more than one future operator on state formulas.
    beyond_ctl: bool,
    future: bool,
    past: bool,
    /// An `X` or a `Y`.
    guarded: bool,
}

pub(super) fn check_fixpoints(syntax: &Syntax) -> Result<(), Mistake> {
    check(syntax, false, &[])?;
    // A predecessor has no one history.
    let backward = find(syntax, &|kind| matches!(kind, Kind::Modal(_, Direction::Backward)));
    let needs_history = |kind: Kind| {
        direction(kind) == Some(Direction::Backward) || matches!(kind, Kind::Reversed | Kind::Primed(_))
    };
    match backward.filter(|_| find(syntax, &needs_history).is_some()) {
        Some(modality) => Err(Mistake::new(
            modality.span.clone(),
            "a backward modality cannot share a formula with past operators, `~` or primed variables",
        )),
        None => Ok(()),
    }
}

/// The first part of `syntax` whose kind passes `test`.
pub(super) fn find<'a>(syntax: &'a Syntax<'a>, test: &dyn Fn(Kind) -> bool) -> Option<&'a Syntax<'a>> {
    if test(syntax.kind) {
        Some(syntax)
    } else {
        syntax.operands.iter().find_map(|operand| find(operand, test))
    }
}

/// `reversed` says whether time runs backward at `syntax`. `traces` are the fixpoints over traces
/// around it, each with whether it looks ahead.
fn check(syntax: &Syntax, reversed: bool, traces: &[(&str, bool)]) -> Result<(), Mistake> {
    let reversed = !matches!(syntax.kind, Kind::Quantified(_) | Kind::Modal(..) | Kind::Successor(_))
        && reversed != matches!(syntax.kind, Kind::Reversed);
    let mut traces = Cow::Borrowed(traces);
    if let Kind::Fixpoint(_, name) = syntax.kind {
        let mut found = Vec::new();
        occurrences(&syntax.operands[0], name, Between { reversed, ..Between::default() }, &mut found);
        let traces = traces.to_mut();
        traces.retain(|outer| outer.0 != name);
        // A fixpoint that uses an outer variable is part of that recursion, and has to go its way.
        let free = if traces.is_empty() { Vec::new() } else { free_names(syntax) };
        let outer = traces.iter().find(|outer| free.contains(&outer.0)).map(|outer| outer.1);
        let over_traces = outer.is_some() || is_open(syntax);
        let looks_ahead = outer.unwrap_or_else(|| found.iter().any(|(_, between)| between.future));
        traces.extend(over_traces.then_some((name, looks_ahead)));
        for (occurrence, between) in found {
            let problem = match between {
                Between { in_equivalence: true, .. } => "stands under `<->`, which negates it",
                Between { negated: true, .. } => "stands under an odd number of negations",
                Between { beyond_ctl: true, .. } if !over_traces => {
                    "is a set of states, so it can stand only under modalities and CTL operators"
                }
                _ if !over_traces => continue,
                Between { quantified: true, .. } => {
                    "is a set of traces, so it cannot stand under a quantifier or a modality"
                }
                _ if between.reversed != reversed => "stands under an odd number of reversals",
                Between { guarded: false, .. } => "is a set of traces, so it needs an `X` or a `Y` above it",
                _ if (between.past && looks_ahead) || (between.future && !looks_ahead) => {
                    "recurs through both past and future operators"
                }
                _ => continue,
            };
            return Err(Mistake::new(occurrence.span.clone(), format!("`{name}` {problem}")));
        }
    }
    syntax.operands.iter().try_for_each(|operand| check(operand, reversed, &traces))
}

/// The names that stand as formulas, and that no fixpoint within `syntax` binds.
fn free_names<'a>(syntax: &Syntax<'a>) -> Vec<&'a str> {
    budget::spend(1);
    let inner = syntax.operands.iter().flat_map(free_names);
    match syntax.kind {
        Kind::Name(name) => vec![name],
        Kind::Compare(_) => Vec::new(),
        Kind::Fixpoint(_, bound) => inner.filter(|&name| name != bound).collect(),
        _ => inner.unique().collect(),
    }
}

fn occurrences<'a>(
    syntax: &'a Syntax<'a>,
    name: &str,
    mut between: Between,
    found: &mut Vec<(&'a Syntax<'a>, Between)>,
) {
    budget::spend(1);
    match syntax.kind {
        Kind::Name(own) if own == name => return found.push((syntax, between)),
        Kind::Fixpoint(_, own) if own == name => return,
        Kind::Compare(_) => return,
        Kind::Not => between.negated ^= true,
        Kind::Iff => between.in_equivalence = true,
        Kind::Reversed => between.reversed ^= true,
        Kind::Modal(..) => between.quantified = true,
        Kind::Quantified(_) => {
            let path = &syntax.operands[0];
            let is_ctl = !is_open(path)
                || (direction(path.kind) == Some(Direction::Forward) && !path.operands.iter().any(is_open));
            (between.quantified, between.beyond_ctl) = (true, between.beyond_ctl || !is_ctl);
        }
        kind => {
            if let Some(direction) = direction(kind) {
                *if (direction == Direction::Forward) != between.reversed {
                    &mut between.future
                } else {
                    &mut between.past
                } = true;
            }
            between.guarded |= matches!(kind, Kind::Unary(Unary::Next | Unary::Previous));
        }
    }
    for (index, operand) in syntax.operands.iter().enumerate() {
        let is_premise = index == 0 && matches!(syntax.kind, Kind::Implies);
        occurrences(operand, name, Between { negated: between.negated != is_premise, ..between }, found);
    }
}

/// A past operator with a future one under it, in a path formula with a fixpoint over the future.
pub(super) fn mixed_tenses<'a>(formula: &'a Formula) -> Option<&'a Formula> {
    let goes = |part: &Formula, way: Direction| match part {
        Formula::Unary(operator, _) => operator.direction() == way,
        Formula::Binary(operator, _) => operator.direction() == way,
        Formula::Atom(Atom::Step(direction, _)) => *direction == way,
        _ => false,
    };
    let ahead = |part| path_parts(part).filter(|inner| goes(inner, Direction::Forward));
    let recurs_ahead = |part: &'a Formula| match part {
        Formula::Fixpoint(_, name, _) => ahead(part).any(|inner| inner.has_free(name)),
        _ => false,
    };
    let here =
        path_parts(formula).find(|part| goes(part, Direction::Backward) && ahead(part).next().is_some());
    let mut nested = path_parts(formula).filter(|part| is_quantified(part)).flat_map(Formula::operands);
    here.filter(|_| path_parts(formula).any(recurs_ahead)).or_else(|| nested.find_map(mixed_tenses))
}

/// The formula and its parts, from left to right, down to the quantifiers and modalities.
fn path_parts(formula: &Formula) -> impl Iterator<Item = &Formula> {
    let mut pending = vec![formula];
    std::iter::from_fn(move || {
        budget::spend(1);
        let part = pending.pop()?;
        if !is_quantified(part) {
            pending.extend(part.operands().iter().rev());
        }
        Some(part)
    })
}

fn is_quantified(formula: &Formula) -> bool {
    matches!(formula, Formula::Quantified(..) | Formula::Modal(..))
}

fn direction(kind: Kind) -> Option<Direction> {
    match kind {
        Kind::Unary(operator) => Some(operator.direction()),
        Kind::Infix(operator) => Some(operator.direction()),
        _ => None,
    }
}

/// Whether a temporal operator or a primed variable stands outside every quantifier.
pub(super) fn is_open(syntax: &Syntax) -> bool {
    match syntax.kind {
        Kind::Unary(_) | Kind::Infix(_) | Kind::Primed(_) => true,
        Kind::Quantified(_) | Kind::Modal(..) | Kind::Successor(_) => false,
        _ => syntax.operands.iter().any(is_open),
    }
}
