//! `absint minimize`.

use absint::answer::Reason;
use absint::frontend::{Source, parse_formula_alone};
use absint::games::{Outlook, minimise};
use absint::report::MinimisationView;

use crate::common::Common;
use crate::output::print;
use crate::status::{Failure, Status};

/// Rewrite a formula so that checking it in three values is as precise as thorough checking
#[derive(clap::Args)]
#[command(alias = "minimise", after_help = "Example: absint minimize \"A[(EX q1) U (q1 -> q2)]\"")]
pub struct Arguments {
    /// A formula of CTL* or the mu-calculus, about the future
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// Print only the formula that fails exactly where no concretisation satisfies this one
    #[arg(long, conflicts_with = "pessimistic")]
    optimistic: bool,
    /// Print only the formula that holds exactly where every concretisation satisfies this one
    #[arg(long)]
    pessimistic: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let limits = &common.limits();
    let (formula, names) = &parse_formula_alone(&Source::new("formula", &arguments.formula))?;
    let outlooks = [
        (!arguments.pessimistic).then_some(("optimistic", Outlook::Optimistic)),
        (!arguments.optimistic).then_some(("pessimistic", Outlook::Pessimistic)),
    ];
    let minimised = |(word, outlook)| (word, minimise(formula, names, outlook, limits));
    let view = MinimisationView {
        formula,
        names,
        minimisations: outlooks.into_iter().flatten().map(minimised).collect(),
    };
    let reason = view.minimisations.iter().find_map(|(_, result)| result.as_ref().err());
    if reason == Some(&Reason::Incomplete) {
        return Err(Failure::Usage(
            "a formula with past operators, backward modalities or primed variables cannot be minimised"
                .to_owned(),
        ));
    }
    print(&if common.json { format!("{}\n", view.json()) } else { view.to_string() })?;
    Ok(if reason.is_some() { Status::Unknown } else { Status::Success })
}
