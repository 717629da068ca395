//! Three-valued semantics straight from the definitions, with no automaton and no game.

use absint_answer::Trace;
use absint_arith::Expr;
use absint_kripke::{Modality, Model, State, Truth};
use absint_logic::{Atom, Binary, Direction, Extremum, Formula, Quantifier, Unary};
use itertools::Itertools;

type Values = Vec<Truth>;

/// The value of a formula whose operator is an atom or a connective.
fn connective(model: &Model, state: State, formula: &Formula, operands: &[Truth]) -> Truth {
    match formula {
        Formula::Truth(value) => (*value).into(),
        Formula::Atom(Atom::Test(Expr::Var(var))) => model.label(var.index()).at(state),
        Formula::Not(_) => !operands[0],
        Formula::And(_) => all(operands.iter().copied()),
        Formula::Or(_) => any(operands.iter().copied()),
        Formula::Implies(_) => operands[1].max(!operands[0]),
        Formula::Iff(_) => operands[0].min(operands[1]).max(!operands[0].max(operands[1])),
        _ => panic!("{formula:?} is no connective"),
    }
}

pub fn all(values: impl Iterator<Item = Truth>) -> Truth {
    values.min().unwrap_or(Truth::True)
}

pub fn any(values: impl Iterator<Item = Truth>) -> Truth {
    values.max().unwrap_or(Truth::False)
}

/// Whether the edge is there.
fn edge(model: &Model, from: State, to: State) -> Truth {
    match [Modality::Must, Modality::May].map(|modality| model.edges(modality).contains(from, to)) {
        [false, true] => Truth::Unknown,
        [is_there, _] => is_there.into(),
    }
}

/// A formula of CTL or the modal μ-calculus, by iterating each fixpoint afresh.
pub fn by_iteration(model: &Model, formula: &Formula, bound: &[(&str, Values)]) -> Values {
    let of = |operand: &Formula| by_iteration(model, operand, bound);
    let each = |value: &dyn Fn(State) -> Truth| model.states().map(value).collect_vec();
    let modal = |quantifier, link: &dyn Fn(State, State) -> Truth, values: &Values| {
        each(&|here| match quantifier {
            Quantifier::Some => {
                any(model.states().map(|there| link(here, there).min(values[there as usize])))
            }
            Quantifier::All => {
                all(model.states().map(|there| values[there as usize].max(!link(here, there))))
            }
        })
    };
    let forward = |from, to| edge(model, from, to);
    let limit = |start: bool, step: &dyn Fn(&Values) -> Values| {
        let stages = std::iter::successors(Some(each(&|_| start.into())), |truths| {
            Some(step(truths)).filter(|next| next != truths)
        });
        stages.last().unwrap()
    };
    match formula {
        Formula::Variable(name) => bound.iter().rfind(|entry| entry.0 == name).unwrap().1.clone(),
        Formula::Fixpoint(extremum, name, body) => limit(*extremum == Extremum::Greatest, &|values| {
            by_iteration(model, body, &[bound, &[(name, values.clone())]].concat())
        }),
        Formula::Modal(quantifier, Direction::Forward, operand) => modal(*quantifier, &forward, &of(operand)),
        Formula::Modal(quantifier, Direction::Backward, operand) => {
            let reachable = limit(false, &|known| {
                let entered = modal(Quantifier::Some, &|to, from| forward(from, to), known);
                each(&|state| entered[state as usize].max(model.initial().contains(&state).into()))
            });
            modal(*quantifier, &|to, from| forward(from, to).min(reachable[from as usize]), &of(operand))
        }
        Formula::Quantified(quantifier, path) => {
            let operands = path.operands().iter().map(of).collect_vec();
            limit(starts_true(path), &|values| {
                let is_next = matches!(**path, Formula::Unary(Unary::Next, _));
                let later = modal(*quantifier, &forward, if is_next { &operands[0] } else { values });
                each(&|state| {
                    unfold(
                        path,
                        &operands.iter().map(|truths| truths[state as usize]).collect_vec(),
                        later[state as usize],
                    )
                })
            })
        }
        _ => {
            let operands = formula.operands().iter().map(of).collect_vec();
            each(&|state| {
                connective(
                    model,
                    state,
                    formula,
                    &operands.iter().map(|truths| truths[state as usize]).collect_vec(),
                )
            })
        }
    }
}

fn starts_true(operator: &Formula) -> bool {
    matches!(
        operator,
        Formula::Unary(Unary::Globally | Unary::Historically, _)
            | Formula::Binary(Binary::WeakUntil | Binary::Release | Binary::BackTo, _)
    )
}

/// The value of a temporal operator, from those of its operands now and its own one step away.
fn unfold(operator: &Formula, now: &[Truth], away: Truth) -> Truth {
    match operator {
        Formula::Unary(Unary::Next | Unary::Previous, _) => away,
        Formula::Unary(Unary::Finally | Unary::Once, _) => now[0].max(away),
        Formula::Unary(..) => now[0].min(away),
        Formula::Binary(Binary::Release, _) => now[1].min(now[0].max(away)),
        _ => now[1].max(now[0].min(away)),
    }
}

/// The value of a path formula without quantifiers at the start of a lasso.
pub fn on_lasso(model: &Model, formula: &Formula, Trace { stem, cycle }: &Trace) -> Truth {
    // Each past operator needs at most one more round before its values repeat.
    let word = [stem.clone(), cycle.repeat(4)].concat();
    along(model, formula, &word, word.len() - cycle.len(), &[])[0]
}

fn along(
    model: &Model,
    formula: &Formula,
    word: &[State],
    back_to: usize,
    bound: &[(&str, Values)],
) -> Values {
    let mut values = vec![Truth::from(starts_true(formula)); word.len()];
    match formula {
        Formula::Variable(name) => return bound.iter().rfind(|entry| entry.0 == name).unwrap().1.clone(),
        Formula::Fixpoint(extremum, name, body) => {
            values.fill((*extremum == Extremum::Greatest).into());
            let step = |truths: &Values| {
                along(model, body, word, back_to, &[bound, &[(name, truths.clone())]].concat())
            };
            return std::iter::successors(Some(values), |truths| {
                Some(step(truths)).filter(|next| next != truths)
            })
            .last()
            .unwrap();
        }
        _ => {}
    }
    let operands =
        formula.operands().iter().map(|formula| along(model, formula, word, back_to, bound)).collect_vec();
    let now = |time: usize| operands.iter().map(|truths| truths[time]).collect_vec();
    let is_shift = matches!(formula, Formula::Unary(Unary::Next | Unary::Previous, _));
    let away = |values: &Values, time: usize| if is_shift { operands[0][time] } else { values[time] };
    if formula.is_past_operator() {
        for time in 0..word.len() {
            let before =
                time.checked_sub(1).map_or(starts_true(formula).into(), |previous| away(&values, previous));
            values[time] = unfold(formula, &now(time), before);
        }
    } else if matches!(formula, Formula::Unary(..) | Formula::Binary(..)) {
        for time in (back_to..word.len()).rev().chain((0..word.len()).rev()) {
            let next = if time + 1 == word.len() { back_to } else { time + 1 };
            values[time] = unfold(formula, &now(time), away(&values, next));
        }
    } else {
        values = (0..word.len()).map(|time| connective(model, word[time], formula, &now(time))).collect();
    }
    values
}

/// Whether all the edges of a run are there.
pub fn is_run(model: &Model, Trace { stem, cycle }: &Trace) -> Truth {
    all(stem
        .iter()
        .chain(cycle)
        .chain(cycle.first())
        .tuple_windows()
        .map(|(&from, &to)| edge(model, from, to)))
}
