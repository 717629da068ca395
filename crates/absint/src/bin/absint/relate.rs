//! `absint relate`.

use std::path::PathBuf;

use absint::games::{Comparison, Preorder, relate};
use absint::report::RelationView;

use crate::common::Common;
use crate::output::print;
use crate::status::{Failure, Status};

/// Decide simulation, bisimulation and refinement between two finite models
#[derive(clap::Args)]
#[command(after_help = "Example: absint relate programs/odd-even-run.kripke programs/odd-even.kripke")]
pub struct Arguments {
    /// A .kripke file: the more concrete model
    first: PathBuf,
    /// A .kripke file: the more abstract model
    second: PathBuf,
    /// Decide only this, and give its verdict as the exit status [default: all, in both directions]
    #[arg(long, value_enum)]
    relation: Option<Relation>,
    /// Print the whole of each relation, however large
    #[arg(long)]
    explain: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Relation {
    /// The second matches every step of the first
    Simulation,
    Bisimulation,
    /// The first is one of the things that the second stands for
    Refinement,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status, Failure> {
    let limits = &common.limits();
    let paths = [&arguments.first, &arguments.second];
    let (first, second) = (common.read_model(paths[0])?, common.read_model(paths[1])?);
    let names = paths.map(|path| path.display().to_string());
    let forth = [(&*names[0], &first), (&*names[1], &second)];
    let back = [forth[1], forth[0]];
    let asked = match arguments.relation {
        Some(Relation::Simulation) => vec![(Preorder::Simulation, forth)],
        Some(Relation::Bisimulation) => vec![(Preorder::Bisimulation, forth)],
        Some(Relation::Refinement) => vec![(Preorder::Refinement, forth)],
        None => [Preorder::Refinement, Preorder::Simulation]
            .into_iter()
            .flat_map(|preorder| [(preorder, forth), (preorder, back)])
            .chain([(Preorder::Bisimulation, forth)])
            .collect(),
    };
    let views: Vec<RelationView> = asked
        .into_iter()
        .map(|(preorder, models)| RelationView {
            models,
            preorder,
            outcome: relate(models[0].1, models[1].1, preorder, limits),
            full: arguments.explain,
        })
        .collect();
    print(&match &views[..] {
        _ if !common.json => views.iter().map(RelationView::to_string).collect(),
        [only] => format!("{}\n", only.json()),
        _ => format!("{}\n", RelationView::json_of_all(&views)),
    })?;
    Ok(match &views[..] {
        [RelationView { outcome: Ok(Comparison::Apart(_)), .. }] => Status::Fails,
        _ if views.iter().any(|view| view.outcome.is_err()) => Status::Unknown,
        _ => Status::Success,
    })
}
