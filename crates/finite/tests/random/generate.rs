//! Seeded random models and formulas over two propositions.

use absint_kripke::{Modality, Model, ModelBuilder, State, Truth};
use absint_logic::{Binary, Direction, Extremum, Formula, Quantifier, Unary};
use fastrand::Rng;

pub fn names() -> Vec<String> {
    vec!["p".to_owned(), "q".to_owned()]
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Gaps {
    None,
    Labels,
    /// Optional edges too, beside a must edge in each state.
    Edges,
    /// A state may have only may edges.
    AllEdges,
}

/// A builder with the propositions and `size` states, of which the first is initial.
pub fn skeleton(size: usize) -> ModelBuilder {
    let mut builder = ModelBuilder::default();
    names().iter().for_each(|name| _ = builder.add_proposition(name));
    (0..size).for_each(|state| _ = builder.add_state(&format!("s{state}")));
    builder.mark_initial(0);
    builder
}

pub fn model(rng: &mut Rng, size: u32, degree: u32, gaps: Gaps) -> Model {
    let mut builder = skeleton(size as usize);
    for state in 0..size {
        for proposition in 0..2 {
            let is_unknown = gaps > Gaps::None && rng.u8(..3) == 0;
            builder.label(state, proposition, if is_unknown { Truth::Unknown } else { rng.bool().into() });
        }
        for index in 0..rng.u32(1..=degree) {
            let is_optional = gaps >= if index == 0 { Gaps::AllEdges } else { Gaps::Edges } && rng.bool();
            builder.add_edge(
                state,
                rng.u32(..size),
                if is_optional { Modality::May } else { Modality::Must },
            );
        }
    }
    builder.finish()
}

/// A concretisation with `copies` of each state.
pub fn concretisation(rng: &mut Rng, model: &Model, copies: u32) -> Model {
    let size = model.state_count() as State;
    let mut builder = skeleton((size * copies) as usize);
    for copy in 0..size * copies {
        let state = copy % size;
        for proposition in 0..2 {
            let value = model.label(proposition).at(state);
            builder.label(copy, proposition, if value == Truth::Unknown { rng.bool().into() } else { value });
        }
        let (must, may) = (model.edges(Modality::Must).of(state), model.edges(Modality::May).of(state));
        let extra = (0..rng.usize(usize::from(must.is_empty())..3)).map(|_| may[rng.usize(..may.len())]);
        for next in [must.to_vec(), extra.collect()].concat() {
            builder.add_edge(copy, next + size * rng.u32(..copies), Modality::Must);
        }
    }
    builder.finish()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Logic {
    Ctl,
    CtlStar,
    /// CTL* with past operators.
    Past,
    Mu,
    /// With backward modalities.
    TwoWayMu,
    /// Fixpoints over traces.
    Traces,
}

pub const FUTURE: [Logic; 4] = [Logic::Ctl, Logic::CtlStar, Logic::Mu, Logic::Traces];

pub fn formula(rng: &mut Rng, logic: Logic, depth: u32) -> Formula {
    match logic {
        Logic::Mu | Logic::TwoWayMu => fixpoint(rng, logic, depth + 2, 0),
        _ if depth == 0 => literal(rng),
        _ if rng.u8(..3) == 0 => connective(rng, |rng| formula(rng, logic, depth - 1)),
        Logic::Ctl => {
            let path = temporal(rng, false, |rng| formula(rng, logic, depth - 1));
            Formula::Quantified(quantifier(rng), path.into())
        }
        Logic::Traces => Formula::Quantified(quantifier(rng), fixpoint(rng, logic, depth + 1, 0).into()),
        _ => Formula::Quantified(quantifier(rng), path(rng, logic, depth, true).into()),
    }
}

pub fn path(rng: &mut Rng, logic: Logic, depth: u32, may_nest: bool) -> Formula {
    match rng.u8(..8) {
        _ if depth == 0 => literal(rng),
        0 if may_nest => formula(rng, logic, depth - 1),
        0..3 => connective(rng, |rng| path(rng, logic, depth - 1, may_nest)),
        choice => {
            temporal(rng, logic == Logic::Past && choice < 5, |rng| path(rng, logic, depth - 1, may_nest))
        }
    }
}

pub fn literal(rng: &mut Rng) -> Formula {
    let atom = Formula::proposition(rng.usize(..2));
    if rng.bool() { !atom } else { atom }
}

fn quantifier(rng: &mut Rng) -> Quantifier {
    if rng.bool() { Quantifier::All } else { Quantifier::Some }
}

fn connective(rng: &mut Rng, mut operand: impl FnMut(&mut Rng) -> Formula) -> Formula {
    let operands = [operand(rng), operand(rng)];
    match rng.u8(..8) {
        0..3 => Formula::And(operands.into()),
        3..6 => Formula::Or(operands.into()),
        6 => Formula::Implies(operands.into()),
        _ => Formula::Iff(operands.into()),
    }
}

fn temporal(rng: &mut Rng, is_past: bool, mut operand: impl FnMut(&mut Rng) -> Formula) -> Formula {
    let choice = rng.usize(..6);
    if let Some(operator) = [Unary::Next, Unary::Finally, Unary::Globally].get(choice) {
        return Formula::Unary(if is_past { operator.mirrored() } else { *operator }, operand(rng).into());
    }
    let (operator, operands) =
        ([Binary::Until, Binary::WeakUntil, Binary::Release][choice - 3], [operand(rng), operand(rng)]);
    if is_past { operator.mirrored(operands.into()) } else { Formula::Binary(operator, operands.into()) }
}

/// `bound` fixpoints are around it.
fn fixpoint(rng: &mut Rng, logic: Logic, depth: u32, bound: usize) -> Formula {
    let step = |rng: &mut Rng, operand: Formula| match logic {
        Logic::Traces => Formula::Unary(Unary::Next, operand.into()),
        Logic::TwoWayMu if rng.bool() => Formula::Modal(quantifier(rng), Direction::Backward, operand.into()),
        _ => Formula::Modal(quantifier(rng), Direction::Forward, operand.into()),
    };
    let inner = |rng: &mut Rng, bound| fixpoint(rng, logic, depth - 1, bound);
    match rng.u8(..8) {
        choice if depth == 0 && (bound == 0 || choice < 4) => literal(rng),
        _ if depth == 0 => {
            let variable = Formula::Variable(format!("Z{}", rng.usize(..bound)));
            if logic == Logic::Traces || rng.u8(..8) > 0 { step(rng, variable) } else { variable }
        }
        choice if bound == 0 || choice < 2 => {
            let extremum = if rng.bool() { Extremum::Least } else { Extremum::Greatest };
            Formula::Fixpoint(extremum, format!("Z{bound}"), inner(rng, bound + 1).into())
        }
        2 | 3 => {
            let operand = inner(rng, bound);
            step(rng, operand)
        }
        4 | 5 => Formula::And(vec![inner(rng, bound), inner(rng, bound)]),
        _ => Formula::Or(vec![inner(rng, bound), inner(rng, bound)]),
    }
}
