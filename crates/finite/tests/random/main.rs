//! Seeded comparisons with brute force. `ABSINT_SEEDS=FROM..TO` runs other seeds than the usual few.

mod certificates;
mod compositional;
mod games;
mod generate;
mod oracle;
#[path = "../../../../tests/seeds.rs"]
mod seeds;

use absint_answer::Question;
use absint_finite::{Options, check};
use absint_kripke::{Model, Truth};
use absint_logic::Formula;
use fastrand::Rng;

/// Calls `test` with a generator for each seed, and says for how many in `usual` it returned true.
fn seeded(usual: u64, mut test: impl FnMut(&mut Rng) -> bool) -> u64 {
    let seeds = seeds::seeds(0..usual);
    let count = seeds.clone().filter(|&seed| test(&mut Rng::with_seed(seed))).count();
    count as u64 * usual / (seeds.end - seeds.start)
}

fn case(model: &Model, formula: &Formula) -> String {
    format!("{}\n{model}", formula.text(&generate::names()))
}

/// The value in the first initial state.
fn value(model: &Model, formula: &Formula) -> Truth {
    check(model, &Question::from(formula.clone()), &Options::default()).initial[0].1
}
