//! Concrete runs that show why a formula is true, or false, in an initial state.
//!
//! The evidence for `E path` says how to go on from each state that wins. It is followed from one
//! state, and each block on the way is run by the program's own interpreter.

mod choices;
mod follow;
mod grounds;
mod guide;
mod inputs;
mod replay;

use absint_answer::{Answer, Derivation, Evidence, Example, Question, Verdict};
use absint_arith::{Int, Set, Var};
use absint_budget::{self as budget, Limits};
use absint_logic::{Formula, Id};
use absint_program::{BlockId, Location, Program};

use crate::guide::Guide;
pub use crate::inputs::InputValues;
use crate::inputs::input_values;
use crate::replay::Machine;

/// An initial state, and why the verdict is true of it.
#[derive(Clone, Debug)]
pub struct Witness {
    pub start: State,
    pub reasons: Vec<Reason>,
    /// The values before the set-up, and its block with the inputs that it reads.
    pub before: Vec<Int>,
    pub set_up: Option<(BlockId, Vec<InputValues>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub location: Location,
    /// A value is missing if it does not matter and a folded loop has changed it beyond working out.
    pub values: Vec<Option<Int>>,
}

/// A formula that is true in some state.
#[derive(Clone, Debug)]
pub enum Reason {
    /// The state itself shows it.
    Fact(Formula),
    /// No one run can show it.
    EveryPath(Formula),
    Run(Run),
}

/// A run that shows `formula`, which is `E path`.
#[derive(Clone, Debug)]
pub struct Run {
    pub formula: Formula,
    pub stem: Vec<Stretch>,
    /// The state after the stem, and what the path formula needs to be true there.
    pub end: State,
    pub reasons: Vec<Reason>,
    pub ending: Ending,
}

#[derive(Clone, Debug)]
pub struct Stretch {
    pub action: Action,
    /// The variables that change, with their new values.
    pub changes: Vec<(Var, Option<Int>)>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// `choices` are the arbitrary values, in the order in which the block asks for them.
    Block { block: BlockId, choices: Vec<Int>, inputs: Vec<InputValues> },
    /// Rounds of a loop that each add the same to the variables that matter. `round` is the first.
    /// `later` are all the others or, if they are many, the second and the last.
    Repeat { times: Int, round: Vec<Stretch>, later: Vec<Vec<Stretch>> },
}

/// How a run goes on after its stem.
#[derive(Clone, Debug)]
pub enum Ending {
    /// It does not matter how.
    Settled,
    /// No block can be taken. These are the ones that an `assume` stops.
    Terminated(Vec<BlockId>),
    /// This leads back to the same state.
    Loop(Vec<Stretch>),
    /// From each store of `set`, a run leads into the recurrent set again, as `round` does.
    Recurrent { set: Set, round: Vec<Stretch> },
    /// It is too long to follow. A ranking function shows that it comes to where it has to.
    Ranked,
}

/// How a program comes to an initial state.
#[derive(Clone, Debug)]
pub struct Start {
    /// The values before the set-up, its block if there is one, and that block's arbitrary values.
    pub before: Vec<Int>,
    pub block: Option<BlockId>,
    pub choices: Vec<Int>,
    pub values: Vec<Int>,
}

/// Why no run is given although one would explain the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    TooLong,
    /// Values for some block were not found, as can happen with products of arbitrary values.
    NotReplayed,
    /// The answer rests on counter prophecies or on abstraction.
    NoEvidence,
}

/// The steps that may be spent on the runs of one answer.
const EFFORT: u64 = 5_000_000;

/// A way to an initial state that has the values of `example`.
pub fn start(program: &Program, example: &Example) -> Option<Start> {
    if !program.has_set_up() {
        let mut values = vec![Int::ZERO; program.variables().len()];
        example.values.iter().for_each(|(var, value)| values[var.index()] = value.clone());
        return Some(Start { before: values.clone(), block: None, choices: Vec::new(), values });
    }
    let mut blocks =
        program.edges_from(program.start()).into_iter().filter(|edge| edge.to == example.location);
    blocks.find_map(|edge| {
        let found = choices::solve(edge.block, &vec![None; program.variables().len()], &example.values)?;
        Some(Start { block: Some(edge.id), ..found })
    })
}

/// The formula that the verdict says is true at the answer's starting state.
fn shown_formula(derivation: &Derivation, verdict: Verdict) -> Id {
    if verdict == Verdict::Holds { derivation.root } else { !derivation.root }
}

/// The runs that explain the verdict, if any do.
pub fn witness(
    program: &Program,
    question: &Question,
    answer: &Answer,
    limits: &Limits,
) -> Result<Option<Witness>, Missing> {
    let (Some(proof), Some(example), true) = (answer.proofs.first(), &answer.start, question.is_ctlstar())
    else {
        return Ok(None);
    };
    match &proof.evidence {
        Evidence::Regions(derivation)
            if !guide::needs_run(&derivation.closure, shown_formula(derivation, answer.verdict)) =>
        {
            return Ok(None);
        }
        evidence if evidence.grounds().is_some_and(|grounds| !grounds::has_run(grounds)) => return Ok(None),
        evidence if matches!(evidence.grounds(), Some(None)) => return Err(Missing::TooLong),
        Evidence::Invariant(_) => return Ok(None),
        evidence if !evidence.is_checkable() => return Err(Missing::NoEvidence),
        _ => {}
    }
    let work = || {
        let start = start(program, example)?;
        let set_up = start.block.map(|block| (block, input_values(program, block, &start)));
        let machine = Machine::new(program, example.location, start.values);
        let reasons = match &proof.evidence {
            Evidence::Regions(derivation) => Guide { program, question, derivation }
                .initial_reasons(shown_formula(derivation, answer.verdict), &machine),
            evidence => grounds::reasons(evidence.grounds()??, &machine),
        };
        Some(Witness { set_up, before: start.before, start: machine.state(), reasons: reasons? })
    };
    match budget::run(limits, || budget::attempt(EFFORT, work)) {
        Ok(Ok(Some(witness))) => Ok(Some(witness)
            .filter(|witness| witness.reasons.iter().any(|reason| matches!(reason, Reason::Run(_))))),
        Ok(Ok(None)) => Err(Missing::NotReplayed),
        _ => Err(Missing::TooLong),
    }
}
