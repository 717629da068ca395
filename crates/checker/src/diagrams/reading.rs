//! The abstraction that a certificate describes, if it is well formed.

use absint_arith::{Int, Linear, Var};
use absint_certificate::{self as written, Diagrams};
use absint_diagram::{
    AbstractBlock, Abstraction, Cell, Change, Circuit, Field, FieldId, Gate, Side, Trend, Wire,
};
use absint_program::Edge;
use itertools::Itertools;

use crate::error::{Error, ensure};
use crate::regions::Checker;

fn malformed(what: &str) -> Error {
    Error::Malformed(format!("{what} of the abstraction is not well formed"))
}

/// The graph is the program's own, and the rest is the certificate's.
pub(super) fn abstraction(checker: &Checker, written: &Diagrams) -> Result<Abstraction, Error> {
    let (program, start, has_set_up) =
        (checker.program, checker.program.start(), checker.program.has_set_up());
    ensure(
        written.live.len() == program.locations().len() && written.blocks.len() == program.edges().len(),
        || "the abstraction has each location and each block".to_owned(),
    )?;
    let fields: Vec<Field> =
        written.fields.iter().map(field).collect::<Option<_>>().ok_or_else(|| malformed("a field"))?;
    let circuit = circuit(&written.gates, &fields).ok_or_else(|| malformed("a gate"))?;
    let wire = |wire: usize| (wire < circuit.gates().len()).then_some(Wire(wire));
    let id = |&index: &usize| (index < fields.len()).then_some(FieldId(index));
    let block = |(edge, block): (Edge, &written::AbstractBlock)| {
        let change = |(field, result, signs): &(usize, usize, [i8; 2])| {
            Some(Change {
                field: id(field)?,
                result: wire(*result)?,
                trend: Trend(signs.map(|sign| sign.cmp(&0))),
            })
        };
        Some(AbstractBlock {
            from: edge.from.index(),
            to: edge.to.index(),
            first_choice: Var(block.first_choice),
            chosen: block.chosen.iter().map(id).collect::<Option<_>>()?,
            unchosen: block.unchosen.iter().map(id).collect::<Option<_>>()?,
            possible: wire(block.possible)?,
            certain: wire(block.certain)?,
            changes: block
                .changes
                .iter()
                .map(change)
                .collect::<Option<_>>()
                .filter(|_| block.changes.is_sorted_by(|a, b| a.0 < b.0))?,
            lemmas: block.lemmas.iter().copied().map(wire).collect::<Option<_>>()?,
        })
    };
    let halts = program.locations().filter(|&location| {
        checker.question.halts_at(program, location) && !(has_set_up && location == start)
    });
    Ok(Abstraction {
        blocks: program
            .edges()
            .zip(&written.blocks)
            .map(block)
            .collect::<Option<_>>()
            .ok_or_else(|| malformed("a block"))?,
        live: written
            .live
            .iter()
            .map(|live| live.nodes(fields.len()))
            .collect::<Option<_>>()
            .ok_or_else(|| malformed("a location"))?,
        axioms: written
            .axioms
            .iter()
            .copied()
            .map(wire)
            .collect::<Option<_>>()
            .ok_or_else(|| malformed("an axiom"))?,
        halts: halts.map(|location| location.index()).collect(),
        start: start.index(),
        has_set_up,
        fields,
        circuit,
    })
}

fn field(written::Field { term, cells }: &written::Field) -> Option<Field> {
    let bound =
        |text: &Option<String>| text.as_ref().map_or(Some(None), |text| text.parse::<Int>().ok().map(Some));
    let cells: Vec<Cell> = cells
        .iter()
        .map(|[least, greatest]| Some(Cell { least: bound(least)?, greatest: bound(greatest)? }))
        .collect::<Option<_>>()?;
    let is_inhabited = |cell: &Cell| {
        cell.least.as_ref().zip(cell.greatest.as_ref()).is_none_or(|(least, greatest)| least <= greatest)
    };
    let are_apart = |(lower, upper): (&Cell, &Cell)| lower.greatest.is_some() && lower.greatest < upper.least;
    let term = term
        .iter()
        .map(|(var, coefficient)| Some((Var(*var), coefficient.parse().ok()?)))
        .collect::<Option<Vec<_>>>()?;
    (!cells.is_empty() && cells.iter().all(is_inhabited) && cells.iter().tuple_windows().all(are_apart))
        .then(|| Field { term: Linear::new(term, Int::ZERO), cells })
}

fn circuit(gates: &[written::Gate], fields: &[Field]) -> Option<Circuit> {
    let mut circuit = Circuit::default();
    for (position, gate) in gates.iter().enumerate() {
        let wire = |&wire: &usize| (wire < position).then_some(Wire(wire));
        let test = |field: usize, side, cell: usize| {
            (1..fields.get(field)?.cells.len()).contains(&cell).then_some(Gate::AtLeast {
                field: FieldId(field),
                side,
                cell,
            })
        };
        let gate = match gate {
            &written::Gate::Before(field, cell) => test(field, Side::Before, cell)?,
            &written::Gate::After(field, cell) => test(field, Side::After, cell)?,
            written::Gate::Not(operand) => Gate::Not(wire(operand)?),
            written::Gate::And(operands) => Gate::And(operands.iter().map(wire).collect::<Option<_>>()?),
            written::Gate::Or(operands) => Gate::Or(operands.iter().map(wire).collect::<Option<_>>()?),
        };
        (circuit.add(gate) == Wire(position)).then_some(())?;
    }
    Some(circuit)
}
