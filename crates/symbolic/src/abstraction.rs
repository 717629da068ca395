//! The circuits that say what each block does to the fields.

use std::cmp::Ordering;

use absint_arith::{Int, Linear};
use absint_budget as budget;
use absint_diagram::{
    AbstractBlock, Abstraction, Cell, Change, Circuit, Field, FieldId, Gate, Side, Trend, Wire,
};
use absint_logic::Id;
use absint_system::Problem;
use fixedbitset::FixedBitSet;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use crate::discovery::{Discovered, Uses};
use crate::order::order;
use crate::reading::{Cases, Reader, Truths, Value, normalised};
use crate::source::{Source, SourceBlock};

/// How many sums of two fields are related to a third, for one block or at the start, and their most cells.
const MOST_TRIANGLES: usize = 256;
const MOST_PAIRS_OF_CELLS: usize = 256;

struct Fields<'a> {
    source: &'a Source<'a>,
    all: Vec<Field>,
    by_term: FxHashMap<Linear, FieldId>,
    /// For each field as it was found.
    ids: Vec<FieldId>,
    live: Vec<FixedBitSet>,
}

/// The abstraction, and where each test of the formulas and each negation of one is certainly true.
pub(crate) fn abstraction(source: &Source, discovered: &Discovered) -> (Abstraction, Vec<(Id, Wire)>) {
    let (Problem { program, question, .. }, order) = (source.problem, order(source, discovered));
    let ids =
        order.iter().enumerate().sorted_by_key(|entry| entry.1).map(|entry| FieldId(entry.0)).collect_vec();
    let all = order.iter().map(|&field| discovered.fields[field].clone()).collect_vec();
    let renumbered = |live: &FixedBitSet| {
        let mut fields = FixedBitSet::with_capacity(ids.len());
        fields.extend(live.ones().map(|field| ids[field].0));
        fields
    };
    let fields = Fields {
        source,
        by_term: all.iter().enumerate().map(|(index, field)| (field.term.clone(), FieldId(index))).collect(),
        live: discovered.live.iter().map(renumbered).collect(),
        all,
        ids,
    };
    let (mut circuit, mut tests) = (Circuit::default(), Vec::new());
    let blocks = source
        .blocks
        .iter()
        .zip(&discovered.uses)
        .map(|(block, uses)| fields.block(block, uses, &mut circuit))
        .collect();
    for &(id, test) in &source.tests {
        let test_field = |circuit: &mut Circuit, term, bound| {
            fields.test(circuit, fields.by_term.get(&term).copied(), &bound)
        };
        let Truths { possible, certain } = Reader::new(source, None, &mut circuit, test_field).boolean(test);
        tests.extend([(id, certain), (!id, circuit.not(possible))]);
    }
    let (start, has_set_up) = (program.start(), program.has_set_up());
    let at_start = &fields.live[start.index()];
    let axioms = fields.triangles(at_start.ones().map(FieldId), at_start, &mut circuit);
    let halts = program
        .locations()
        .filter(|&location| question.halts_at(program, location) && !(has_set_up && location == start));
    let (Fields { all: fields, live, .. }, halts) =
        (fields, halts.map(|location| location.index()).collect());
    (Abstraction { fields, circuit, live, blocks, start: start.index(), has_set_up, axioms, halts }, tests)
}

impl Fields<'_> {
    fn block(&self, block: &SourceBlock, uses: &Uses, circuit: &mut Circuit) -> AbstractBlock {
        let (source, from, to) = (self.source, block.edge.from.index(), block.edge.to.index());
        let last_var = |field: FieldId| self.all[field.0].term.terms().last().cloned();
        let locals =
            uses.read().map(|field| self.ids[field]).filter(|field| !self.live[from][field.0]).unique();
        let locals = locals
            .sorted_by_key(|&field| {
                (last_var(field).map(|last| last.0), self.all[field.0].term.terms().len())
            })
            .collect_vec();
        let is_known = |field: &FieldId| self.live[from][field.0] || locals.contains(field);
        let test = |circuit: &mut Circuit, term, bound| {
            self.test(circuit, self.by_term.get(&term).copied().filter(is_known), &bound)
        };
        let mut reader = Reader::new(source, Some(block), circuit, test);
        let guard = reader.boolean(block.action.guard);
        let (mut changes, mut computed) = (Vec::new(), Vec::new());
        for field in uses.changes.iter().map(|change| self.ids[change.0]).sorted() {
            let Field { term, cells } = &self.all[field.0];
            let (cases, mut ways) = (reader.after(term), Vec::new());
            for ((case, value), (index, cell)) in iproduct!(cases.iter(), cells.iter().enumerate()) {
                let fits = reader.may_be_in(value, cell);
                if fits != Wire::FALSE {
                    let is_there = in_cell(reader.circuit, field, index, cells.len());
                    ways.push(reader.circuit.and([*case, fits, is_there]));
                }
            }
            changes.push(Change {
                field,
                result: reader.circuit.or(ways),
                trend: if self.live[from][field.0] { self.trend(block, term, &cases) } else { Trend::ANY },
            });
            let is_copied = |Value { linear, slack }: &Value| {
                slack.single().is_some()
                    && (linear.as_constant().is_some()
                        || (linear.constant().is_zero() && !linear.vars().any(|var| source.is_choice(var))))
            };
            computed.extend((!cases.iter().all(|case| is_copied(&case.1))).then_some(field));
        }

        let chosen =
            locals.iter().copied().filter(|&field| last_var(field).is_some_and(|last| last.1.is_unit()));
        let chosen = chosen
            .dedup_by(|&a, &b| last_var(a).map(|last| last.0) == last_var(b).map(|last| last.0))
            .collect_vec();
        let is_observed = |var| changes.iter().any(|change| self.all[change.field.0].term.mentions(var));
        let is_real = source.problem.program.is_exact_for(block.edge.id, is_observed);
        AbstractBlock {
            from,
            to,
            first_choice: block.first_choice,
            unchosen: locals.iter().copied().filter(|field| !chosen.contains(field)).collect(),
            chosen,
            possible: guard.possible,
            certain: if is_real { guard.certain } else { Wire::FALSE },
            lemmas: self.triangles(computed, &self.live[to], circuit),
            changes,
        }
    }

    /// Whether the term of `field`, if there is one, is at least `bound`.
    fn test(&self, circuit: &mut Circuit, field: Option<FieldId>, bound: &Int) -> Truths {
        let Some(field) = field else { return Truths::UNKNOWN };
        let (cells, first) = (&self.all[field.0].cells, self.all[field.0].cell_from(bound));
        let is_cut =
            cells.get(first).is_some_and(|cell| cell.least.as_ref().is_none_or(|least| least < bound));
        let [possible, certain] = [first, first + usize::from(is_cut)]
            .map(|cell| at_least(circuit, field, Side::Before, cell, cells.len()));
        Truths { possible, certain }
    }

    /// It goes by the ranges of single variables.
    fn trend(&self, block: &SourceBlock, term: &Linear, cases: &Cases) -> Trend {
        let signs = cases.iter().map(|(_, Value { linear, slack })| {
            let difference = linear - term;
            let part = |(var, coefficient): &(_, Int)| {
                let is_live = self
                    .by_term
                    .get(&Linear::from(*var))
                    .is_some_and(|field| self.live[block.edge.from.index()][field.0]);
                Value::within(self.source.range(block, *var, is_live)).times(coefficient)
            };
            let constant =
                Value::within(Cell::only(difference.constant().clone())).plus(&Value::within(slack.clone()));
            let Cell { least, greatest } =
                difference.terms().iter().map(part).fold(constant, |sum, part| sum.plus(&part)).slack;
            [
                least.map_or(Ordering::Less, |least| least.sign()),
                greatest.map_or(Ordering::Greater, |greatest| greatest.sign()),
            ]
        });
        signs.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).map_or(Trend::ANY, Trend)
    }

    /// For each of some fields that is the sum or the difference of two `live` ones, what their cells say of it.
    /// Without this `x < y`, `y < z` and `z < x` could all be true.
    fn triangles(
        &self,
        fields: impl IntoIterator<Item = FieldId>,
        live: &FixedBitSet,
        circuit: &mut Circuit,
    ) -> Vec<Wire> {
        let is_data = |field: &FieldId| self.all[field.0].cells[0].least.is_none();
        let pairs = fields
            .into_iter()
            .filter(is_data)
            .flat_map(|first| live.ones().map(FieldId).filter(is_data).map(move |second| (first, second)));
        let triangles = iproduct!(pairs, [Int::ONE, -Int::ONE]).filter_map(|((first, second), sign)| {
            budget::spend(1);
            let [a, b] = [first, second].map(|field| &self.all[field.0]);
            let sum = Some(a.term.combine(&Int::ONE, &b.term, &sign))
                .filter(|sum| first != second && sum.as_constant().is_none())?;
            let (term, factor) = normalised(&sum);
            let third = *self.by_term.get(&term).filter(|third| live[third.0] && factor.is_unit())?;
            (a.cells.len() * b.cells.len() <= MOST_PAIRS_OF_CELLS).then_some([
                (first, Int::ONE),
                (second, sign),
                (third, -factor),
            ])
        });
        let triangles =
            triangles.unique_by(|triangle| triangle.iter().map(|entry| entry.0).sorted().collect_vec());
        triangles.take(MOST_TRIANGLES).map(|triangle| self.triangle(&triangle, circuit)).collect()
    }

    /// The signed terms of the three fields add up to zero. So they cannot each be at least a number if those
    /// add up to more, and the same is true with the signs reversed.
    fn triangle(&self, triangle: &[(FieldId, Int); 3], circuit: &mut Circuit) -> Wire {
        let mut facts = Vec::new();
        for flip in [Int::ONE, -Int::ONE] {
            let [first, second, third] = triangle.each_ref().map(|(field, sign)| (*field, sign * &flip));
            let bounds = |(field, sign): &(FieldId, Int)| {
                self.all[field.0]
                    .cells
                    .iter()
                    .filter_map(|cell| Value::within(cell.clone()).times(sign).slack.least)
                    .collect_vec()
            };
            for (a, b) in iproduct!(bounds(&first), bounds(&second)) {
                let c = -(&a + &b) + 1;
                let each = [(&first, a), (&second, b), (&third, c)].map(|((field, sign), bound)| match sign
                    .is_positive()
                {
                    true => self.test(circuit, Some(*field), &bound).certain,
                    false => {
                        let above = self.test(circuit, Some(*field), &(-bound + 1)).possible;
                        circuit.not(above)
                    }
                });
                let all = circuit.and(each);
                facts.push(circuit.not(all));
            }
        }
        circuit.and(facts)
    }
}

fn at_least(circuit: &mut Circuit, field: FieldId, side: Side, cell: usize, cells: usize) -> Wire {
    if cell == 0 || cell >= cells {
        Wire::of(cell == 0)
    } else {
        circuit.add(Gate::AtLeast { field, side, cell })
    }
}

/// That `field` is in `cell` after a block.
fn in_cell(circuit: &mut Circuit, field: FieldId, cell: usize, cells: usize) -> Wire {
    let [from, beyond] = [cell, cell + 1].map(|cell| at_least(circuit, field, Side::After, cell, cells));
    let within = circuit.not(beyond);
    circuit.and([from, within])
}
