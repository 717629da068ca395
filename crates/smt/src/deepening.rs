//! Asking for a model of ever longer unrollings.

use absint_arith::Int;
use absint_terms::{Boolean, Evaluation, Integer, IntegerNode, Terms, Variable};
use rustc_hash::FxHashMap;
use z3::{SatResult, Tactic, ast};

use crate::encoder::Encoder;
use crate::session::{gave_up, parameters, timed, watched};
use crate::words::Words;
use crate::{Unknown, decode};

/// The fewest of Z3's resource units for a question, and for each integer term in it.
const RESOURCE_UNITS: u32 = 300_000;
const UNITS_FOR_A_TERM: u32 = 2_000;
/// Of a [small](Numbers::Small) number, without its sign.
const FEWEST_BITS: u32 = 6;
const MOST_BITS: u32 = 24;

/// How long the next unrolling is to be, and Z3's limit for it.
pub struct Deepening {
    depth: usize,
    numbers: Numbers,
    resource_units: u32,
    has_run_out: bool,
}

/// Which values a model may have.
#[derive(Clone, Copy)]
pub enum Numbers {
    Unbounded,
    /// Those of as many bits as the constants have, the limits of types aside. A SAT solver finds them, which
    /// on many branches is several times as fast.
    Small,
}

impl Deepening {
    pub fn new(depth: usize, numbers: Numbers) -> Deepening {
        Deepening { depth, numbers, resource_units: RESOURCE_UNITS, has_run_out: false }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether the last question is worth asking again with the next limit.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out
    }

    /// A model of `condition`, which is the unrolling of this depth, if one is found. That a short run is not
    /// there can be much harder to show than that a longer one is, so the depth grows even when Z3 gives up.
    pub fn solve(&mut self, terms: &Terms, condition: Boolean) -> Option<FxHashMap<Variable, Int>> {
        let size = u32::try_from(terms.integers_within(condition).len()).unwrap_or(u32::MAX);
        let resource_units = self.resource_units.max(size.saturating_mul(UNITS_FOR_A_TERM));
        // Z3 counts no steps, so a limit on them would never end the deepening.
        if u64::from(resource_units) / 8 > absint_budget::left() {
            absint_budget::give_up();
        }
        let answer = solve(terms, condition, self.numbers, resource_units);
        tracing::info!(depth = self.depth, resource_units, found = ?answer.as_ref().map(Option::is_some), "bounded search");
        self.has_run_out = matches!(answer, Err(Unknown::GaveUp(_)));
        (self.depth, self.resource_units) = match self.has_run_out {
            true => (self.depth + self.depth / 2, resource_units.saturating_mul(3)),
            false => (2 * self.depth, resource_units),
        };
        let is_real = |model: &FxHashMap<Variable, Int>| {
            Evaluation::new(terms, |variable| model.get(&variable).cloned()).boolean(condition) == Some(true)
        };
        answer.ok()?.filter(is_real)
    }
}

/// The values of the variables of `condition` in a model of it, if it has one with such `numbers`. Z3 may simplify it first,
/// which pays for one large question.
fn solve(
    terms: &Terms,
    condition: Boolean,
    numbers: Numbers,
    resource_units: u32,
) -> Result<Option<FxHashMap<Variable, Int>>, Unknown> {
    let tactics: &[&str] = match numbers {
        Numbers::Unbounded => &["simplify", "propagate-values", "solve-eqs", "smt"],
        Numbers::Small => &["simplify", "solve-eqs", "bit-blast", "sat"],
    };
    let solver = tactics
        .iter()
        .fold(Tactic::create_skip(), |earlier, name| earlier.and_then(&Tactic::new(name)))
        .solver();
    let mut params = parameters();
    // Solving equations under disjunctions takes quadratic time, and cannot be interrupted.
    params.set_bool("context_solve", false);
    params.set_u32("rlimit", resource_units);
    solver.set_params(&params);
    let within = terms.integers_within(condition);
    let mut encoded: Box<dyn FnMut(Integer) -> ast::Int> = match numbers {
        Numbers::Unbounded => {
            // On products of variables Z3 does not keep to its limit.
            let mut encoder = Encoder::linear();
            solver.assert(encoder.boolean(terms, condition));
            Box::new(move |term| encoder.integer(terms, term))
        }
        Numbers::Small => {
            let widths = within
                .iter()
                .filter_map(|&term| terms.as_constant(term))
                .map(|constant| constant.bits() as u32);
            let mut words =
                Words::new(terms, 1 + widths.filter(|&bits| bits <= MOST_BITS).fold(FEWEST_BITS, u32::max));
            solver.assert(words.boolean(condition));
            Box::new(move |term| words.integer(term).to_int(true))
        }
    };
    match timed(
        resource_units.into(),
        || watched(|| Ok(solver.check())),
        |result| result == &Ok(SatResult::Unknown),
    )? {
        SatResult::Unknown => Err(gave_up(&solver)),
        SatResult::Unsat => Ok(None),
        SatResult::Sat => {
            let model = solver.get_model().ok_or_else(decode::no_value)?;
            let variables = within.into_iter().filter_map(|term| {
                if let IntegerNode::Variable(variable) = terms[term] { Some((variable, term)) } else { None }
            });
            variables
                .map(|(variable, term)| Ok((variable, decode::value(&model, &encoded(term))?)))
                .collect::<Result<_, _>>()
                .map(Some)
        }
    }
}
