//! `absint formula`.

use absint::arith::budget;
use absint::frontend::{Source, parse_formula_alone};
use absint::games::{Outlook, alternation_depth, lost_precision, satisfy};
use absint::report::FormulaView;

use crate::common::Common;
use crate::output::print;
use crate::status::{Failure, Status};

const EFFORT_FOR_DEPTH: u64 = 500_000;

/// Name a formula's fragments, and say whether it is satisfiable, valid and self-minimising
#[derive(clap::Args)]
#[command(after_help = "Example: absint formula \"FG p\"")]
pub struct Arguments {
    /// Any formula that `absint mu` takes. A name that stands alone is a proposition
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// Decide self-minimisation where the syntax does not; this can take doubly exponential time
    #[arg(long)]
    exact: bool,
    /// Print the models that show the answers
    #[arg(long)]
    explain: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let limits = &common.limits();
    let (formula, names) = &parse_formula_alone(&Source::new("formula", &arguments.formula))?;
    let lost = |(outlook, is_plain): (Outlook, bool)| {
        if is_plain { Ok(None) } else { lost_precision(formula, names, outlook, limits) }
    };
    let outlooks = [
        (Outlook::Optimistic, formula.is_plainly_optimistic()),
        (Outlook::Pessimistic, formula.is_plainly_pessimistic()),
    ];
    // Whichever of these takes all the time, the others have had their chance.
    let depth = || alternation_depth(formula, limits);
    let quick_depth = budget::attempt(EFFORT_FOR_DEPTH, depth).ok().and_then(Result::ok);
    let view = FormulaView {
        formula,
        names,
        satisfying: satisfy(formula, names, limits),
        violating: satisfy(&!formula.clone(), names, limits),
        alternation_depth: quick_depth.map_or_else(depth, Ok),
        lost_precision: arguments.exact.then(|| outlooks.map(lost)),
        full: arguments.explain,
    };
    print(&if common.json { format!("{}\n", view.json()) } else { view.to_string() })?;
    Ok(if view.reason().is_some() { Status::Unknown } else { Status::Success })
}
