//! The layers of a proof by tables, and their claims, in order.

use absint_certificate::{TableClaim, Tables};
use absint_kripke::Modality;
use absint_logic::Node;
use fixedbitset::FixedBitSet;

use super::automata::Automata;
use super::games::check_game;
use super::graph::Graph;
use super::history::remembering;
use super::paths::Product;
use crate::error::{Error, ensure};
use crate::unfolding::Laws;
use crate::validity::Judge;

/// The last layer of `graph`, with all that the `tables` prove there.
pub(crate) fn check_tables<'a>(
    mut graph: Graph<'a>,
    tables: &Tables,
    judge: &Judge,
) -> Result<Graph<'a>, Error> {
    let laws = Laws(graph.meaning.closure);
    let automata = &Automata::new(laws, judge, &tables.unfoldings)?;
    for layer in &tables.layers {
        if !layer.remembers.is_empty() {
            graph = remembering(&graph, automata, &laws.ids(&layer.remembers)?)?;
        }
        // Where the operands are exact, a formula and its negation have the same product.
        let mut latest: Option<(Product, FixedBitSet)> = None;
        for claim in &layer.claims {
            judge.count_table();
            let proved = match claim {
                TableClaim::Game { proves, positions } => check_game(&graph, *proves, positions)?,
                TableClaim::Path { formula, start, nodes } => {
                    let (formula, nodes) = (laws.id(*formula)?, graph.read(nodes)?);
                    let Node::Exists(_, path) = laws.0[formula.primal()] else {
                        return Err(Error::Rejected(format!("subformula {} is quantified", formula.0)));
                    };
                    let modality = if formula.is_primal() { Modality::Must } else { Modality::May };
                    let product = Product::new(&graph, automata, path, laws.ids(start)?, modality)?;
                    latest.take_if(|latest| latest.0 != product);
                    let (_, accepting) = latest.get_or_insert_with(|| {
                        let accepting = product.accepting(&graph);
                        (product, accepting)
                    });
                    let is_true = if formula.is_primal() {
                        nodes.is_subset(accepting)
                    } else {
                        nodes.is_disjoint(accepting)
                    };
                    ensure(is_true, || format!("subformula {} is true where its table says", formula.0))?;
                    vec![(formula, nodes)]
                }
            };
            proved.iter().for_each(|(formula, nodes)| graph.establish(*formula, nodes));
        }
    }
    Ok(graph)
}
