//! Evidence about a finite graph, written out.

use absint_answer::{TableClaim, TableLayer, Tables, Unfolding, WonPosition};
use absint_certificate as written;

use crate::path::{edge, ids};

pub(crate) fn tables(Tables { layers, unfoldings }: &Tables) -> written::Tables {
    let layer = |TableLayer { remembers, claims }: &TableLayer| written::TableLayer {
        remembers: remembers.iter().map(|past| past.0).collect(),
        claims: claims.iter().map(claim).collect(),
    };
    written::Tables {
        unfoldings: unfoldings.iter().map(unfolding).collect(),
        layers: layers.iter().map(layer).collect(),
    }
}

pub(crate) fn unfolding(Unfolding { history, obligations, clauses }: &Unfolding) -> written::Unfolding {
    written::Unfolding {
        memory: history.iter().map(|(past, lists)| (past.0, lists.iter().map(ids).collect())).collect(),
        state: ids(obligations),
        edges: clauses.iter().map(edge).collect(),
    }
}

fn claim(claim: &TableClaim) -> written::TableClaim {
    let position = |WonPosition { formula, nodes, strategy }: &WonPosition| written::WonPosition {
        formula: formula.0,
        nodes: nodes.into(),
        strategy: strategy.clone(),
    };
    match claim {
        TableClaim::Path { formula, start, nodes } => {
            written::TableClaim::Path { formula: formula.0, start: ids(start), nodes: nodes.into() }
        }
        TableClaim::Game { proves, positions } => {
            written::TableClaim::Game { proves: *proves, positions: positions.iter().map(position).collect() }
        }
    }
}
