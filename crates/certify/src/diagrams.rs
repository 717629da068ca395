//! An abstraction and the claims about it, written out.

use absint_answer::{Advance, CellBox, ForcedArc, Gain, SymbolicClaim, SymbolicProof, Tour};
use absint_arith::Int;
use absint_certificate::{self as written, DiagramAdvance, DiagramGain};
use absint_diagram::{AbstractBlock, Diagram, Field, FieldId, Gate, NodeTable, Side, Wire};
use absint_program::Program;
use itertools::Itertools;

use crate::path::goal;
use crate::tables::unfolding;

pub(crate) fn diagrams(program: &Program, proof: &SymbolicProof) -> written::Diagrams {
    let (abstraction, mut table) = (&proof.abstraction, NodeTable::default());
    let boxes = |boxes: &[CellBox]| {
        boxes
            .iter()
            .map(|cells| cells.iter().map(|(field, cells)| [field.0, cells.start, cells.end]).collect())
            .collect()
    };
    let sides = proof.sides.iter().map(|(location, [holds, fails])| written::Sides {
        location: program.location_name(*location).to_owned(),
        holds: boxes(holds),
        fails: boxes(fails),
    });
    written::Diagrams {
        fields: abstraction.fields.iter().map(field).collect(),
        gates: abstraction.circuit.gates().map(gate).collect(),
        live: abstraction.live.iter().map(Into::into).collect(),
        axioms: wires(&abstraction.axioms),
        blocks: abstraction.blocks.iter().map(block).collect(),
        tests: proof.tests.iter().map(|(id, wire)| (id.0, wire.0)).collect(),
        context: proof.context.iter().map(|set| table.number(set)).collect(),
        claims: proof.claims.iter().map(|found| claim(found, &mut table)).collect(),
        nodes: table.nodes.into_iter().map(|(bit, [high, low])| (bit, high, low)).collect(),
        sides: sides.collect(),
    }
}

fn field(Field { term, cells }: &Field) -> written::Field {
    written::Field {
        term: term.terms().iter().map(|(var, coefficient)| (var.0, coefficient.to_string())).collect(),
        cells: cells
            .iter()
            .map(|cell| [&cell.least, &cell.greatest].map(|bound| bound.as_ref().map(Int::to_string)))
            .collect(),
    }
}

fn wires(wires: &[Wire]) -> Vec<written::Wire> {
    wires.iter().map(|wire| wire.0).collect()
}

fn gate(gate: &Gate) -> written::Gate {
    match gate {
        Gate::AtLeast { field, side: Side::Before, cell } => written::Gate::Before(field.0, *cell),
        Gate::AtLeast { field, side: Side::After, cell } => written::Gate::After(field.0, *cell),
        Gate::Not(operand) => written::Gate::Not(operand.0),
        Gate::And(operands) => written::Gate::And(wires(operands)),
        Gate::Or(operands) => written::Gate::Or(wires(operands)),
    }
}

fn block(block: &AbstractBlock) -> written::AbstractBlock {
    let fields = |fields: &[FieldId]| fields.iter().map(|field| field.0).collect();
    written::AbstractBlock {
        first_choice: block.first_choice.0,
        chosen: fields(&block.chosen),
        unchosen: fields(&block.unchosen),
        possible: block.possible.0,
        certain: block.certain.0,
        changes: block
            .changes
            .iter()
            .map(|change| (change.field.0, change.result.0, change.trend.0.map(|sign| sign as i8)))
            .collect(),
        lemmas: wires(&block.lemmas),
    }
}

fn claim(claim: &SymbolicClaim, table: &mut NodeTable) -> written::DiagramClaim {
    let mut gains = Vec::new();
    for gain in &claim.gains {
        match (gain, gains.last_mut()) {
            (Gain::Advance(advance), Some(DiagramGain::Advances(advances))) => add(advance, advances, table),
            (Gain::Advance(advance), _) => {
                gains.push(DiagramGain::Advances(advances(std::slice::from_ref(advance), table)))
            }
            (Gain::Recurrent { region: sets, tours }, _) => {
                let tour = |tour: &Tour| written::DiagramTour {
                    goal: goal(tour.goal),
                    meeting: arcs(&tour.meeting),
                    advances: advances(&tour.advances, table),
                };
                gains.push(DiagramGain::Recurrent {
                    tours: tours.iter().map(tour).collect(),
                    region: region(sets, table),
                });
            }
        }
    }
    written::DiagramClaim {
        formula: claim.formula.0,
        unfoldings: claim.unfoldings.iter().map(unfolding).collect(),
        gains,
    }
}

fn advances(found: &[Advance], table: &mut NodeTable) -> Vec<DiagramAdvance> {
    let mut advances = Vec::new();
    found.iter().for_each(|advance| add(advance, &mut advances, table));
    advances
}

fn add(advance: &Advance, advances: &mut Vec<DiagramAdvance>, table: &mut NodeTable) {
    match (advance, advances.last_mut()) {
        (Advance::Forced(_), Some(DiagramAdvance::Arcs(earlier))) => earlier.extend(arcs(advance.arcs())),
        (Advance::Forced(_), _) => advances.push(DiagramAdvance::Arcs(arcs(advance.arcs()))),
        (Advance::Ranked { rank, region: sets, progress, level }, _) => {
            advances.push(DiagramAdvance::Ranked {
                field: rank.field.0,
                rises: rank.rises,
                region: region(sets, table),
                progress: arcs(progress),
                level: arcs(level),
            })
        }
    }
}

fn arcs<'a>(arcs: impl IntoIterator<Item = &'a ForcedArc>) -> Vec<written::ProductArc> {
    arcs.into_iter().map(|ForcedArc { arc, .. }| [arc.state, arc.clause, arc.step]).collect()
}

fn region(sets: &[Diagram], table: &mut NodeTable) -> written::ProductRegion {
    sets.iter().positions(|set| !set.is_empty()).map(|node| (node, table.number(&sets[node]))).collect()
}
