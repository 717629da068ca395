//! The obligations by which an abstraction fits the program.
//!
//! A state's tuple has the cell of each live field. Every move of the program is then a move of the
//! machine, and the program can make each move that is certain, with any cells for the chosen fields.

use std::collections::BTreeSet;

use absint_arith::{Int, Linear, Var};
use absint_budget as budget;
use absint_certificate::FormulaId;
use absint_diagram::{AbstractBlock, Abstraction, Cell, Change, Field, FieldId, Gate, Side, Trend, Wire};
use absint_logic::{Atom, Id, Node};
use absint_program::{Command, Edge};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any, equal, non_negative, value};
use crate::error::{Error, ensure};
use crate::regions::Checker;
use crate::semantics::Effect;
use crate::unfolding::Laws;

/// A condition with more tests gets a flag, so that sharing it does not multiply it.
const MOST_TESTS_UNNAMED: usize = 200;

/// Checks `abstraction`, and gives the wire that suffices for each of the `tests`.
pub(super) fn check(
    checker: &Checker,
    abstraction: &Abstraction,
    tests: &[(FormulaId, usize)],
) -> Result<FxHashMap<Id, Wire>, Error> {
    let (program, Abstraction { fields, live, start, .. }) = (checker.program, abstraction);
    let mut everywhere = live
        .iter()
        .enumerate()
        .filter(|entry| !(abstraction.has_set_up && entry.0 == *start))
        .map(|entry| entry.1);
    let ever_live = live.iter().fold(FixedBitSet::new(), |all, here| &all | here);
    let is_of_program =
        |field: usize| fields[field].term.vars().all(|var| var.index() < program.variables().len());
    ensure(
        ever_live.ones().all(is_of_program) && live[*start].ones().all(|field| fields[field].is_total()),
        || {
            "a live field is on the program's variables, and at the start has a cell for each value"
                .to_owned()
        },
    )?;
    let unchanged = Store::default();
    let lemmas =
        abstraction.blocks.iter().flat_map(|block| block.lemmas.iter().map(|&lemma| (lemma, block.to)));
    for (lemma, locations) in lemmas
        .chain(abstraction.axioms.iter().map(|&axiom| (axiom, *start)))
        .into_group_map()
        .into_iter()
        .sorted()
    {
        let readable =
            locations.iter().fold(ever_live.clone(), |common, &location| &common & &live[location]);
        let mut translation = Translation::new(checker, abstraction, (&readable, &unchanged), None);
        let condition = translation.condition(lemma)?;
        checker.judge.require(
            format_args!("gate {} is true of every store", lemma.0),
            &[&all(translation.definitions)],
            &condition,
        )?;
    }
    let is_total = fields.iter().map(Field::is_total).collect_vec();
    program
        .edges()
        .zip(&abstraction.blocks)
        .try_for_each(|(edge, block)| check_block(checker, abstraction, &is_total, edge, block))?;

    let always_live = everywhere
        .next()
        .map(|first| everywhere.fold(first.clone(), |common, here| &common & here))
        .unwrap_or_default();
    let test = |&(id, wire): &(FormulaId, usize)| {
        let (id, mut translation) = (
            Laws(&checker.closure).id(id)?,
            Translation::new(checker, abstraction, (&always_live, &unchanged), None),
        );
        ensure(
            matches!(checker.closure[id.primal()], Node::Atom(Atom::Test(_)))
                && wire < abstraction.circuit.gates().len(),
            || format!("subformula {} is a test, and has a gate", id.0),
        )?;
        let condition = translation.condition(Wire(wire))?;
        let mut read = BTreeSet::new();
        if let Node::Atom(Atom::Test(test)) = &checker.closure[id.primal()] {
            test.for_each_var(&mut |var| _ = read.insert(var));
        }
        let premises = translation.premises(&is_total, &always_live, &read);
        checker.judge.require(
            format_args!("test {} is true where its gate is", id.0),
            &[&premises, &condition],
            &checker.proved_at(id, program.start(), None),
        )?;
        Ok((id, Wire(wire)))
    };
    tests.iter().map(test).collect()
}

fn check_block(
    checker: &Checker,
    abstraction: &Abstraction,
    is_total: &[bool],
    edge: Edge,
    block: &AbstractBlock,
) -> Result<(), Error> {
    let (program, judge, Abstraction { fields, live, .. }) = (checker.program, checker.judge, abstraction);
    let (name, variables) = (format!("block {}", edge.id.index()), program.variables().len());
    let (mut read, mut choices) = (BTreeSet::new(), Vec::new());
    for Command::Assign(_, expr) | Command::Assume(expr) in &edge.block.commands {
        expr.for_each_var(&mut |var| _ = read.insert(var));
    }
    let mut named =
        std::iter::repeat_with(|| judge.fresh.var()).inspect(|&var| choices.push(var)).map(Linear::from);
    let effect = Effect::choosing(edge.block, Store::default(), &mut named, &judge.fresh);
    let numbers = block.first_choice.index()..block.first_choice.index() + choices.len();
    let before: Store = numbers
        .clone()
        .filter_map(|number| u32::try_from(number).ok())
        .zip(&choices)
        .map(|(number, &var)| (Var(number), var.into()))
        .collect();

    let locals = || block.chosen.iter().chain(&block.unchosen).map(|field| &fields[field.0]);
    let is_local = |field: &Field| {
        field.term.vars().any(|var| numbers.contains(&var.index()))
            && field.term.vars().all(|var| var.index() < variables || numbers.contains(&var.index()))
    };
    let last = block.chosen.iter().filter_map(|field| fields[field.0].term.terms().last()).collect_vec();
    let can_be_chosen = last.iter().all(|last| last.1.is_unit()) && last.is_sorted_by(|a, b| a.0 < b.0);
    ensure(
        numbers.start >= variables
            && locals().all(is_local)
            && can_be_chosen
            && block.unchosen.iter().all(|field| is_total[field.0]),
        || {
            format!(
                "the fields on the choices of {name} are independent if they are chosen, and otherwise have a cell for each value"
            )
        },
    )?;
    let mut changed = FixedBitSet::with_capacity(fields.len());
    changed.extend(block.changes.iter().map(|change| change.field.0));
    budget::spend(fields.len() / 32);
    let is_kept = |field: usize| {
        live[block.from][field] && !fields[field].term.vars().any(|var| effect.after.contains_key(&var))
    };
    ensure(changed.is_subset(&live[block.to]) && live[block.to].difference(&changed).all(is_kept), || {
        format!("each field after {name} is changed, or is as it was before")
    })?;

    let mut readable = live[block.from].clone();
    readable.extend(block.chosen.iter().chain(&block.unchosen).map(|field| field.0));
    let premise = |translation: &Translation, read: &BTreeSet<Var>| {
        translation.premises(is_total, &live[block.from], read)
    };
    let mut guard = Translation::new(checker, abstraction, (&readable, &before), None);
    let necessary = all([guard.condition(block.possible)?]
        .into_iter()
        .chain(locals().map(|field| in_some_cell(field, &before))));
    judge.require(
        format_args!("{name} is possible where it is taken"),
        &[&premise(&guard, &read), &effect.guard],
        &necessary,
    )?;
    for &Change { field: id, result, trend: Trend([least, greatest]) } in &block.changes {
        let (field, mut translation) = (
            &fields[id.0],
            Translation::new(checker, abstraction, (&readable, &before), Some((id, &effect.after))),
        );
        let change = &value(&field.term, &effect.after) - &field.term;
        read.extend(field.term.vars().filter(|_| least.is_ge() || greatest.is_le()));
        let signs = Cell {
            least: least.is_ge().then(|| (least as i64).into()),
            greatest: greatest.is_le().then(|| (greatest as i64).into()),
        };
        let said = all([
            translation.condition(result)?,
            in_some_cell(field, &effect.after),
            within(&change, &signs),
        ]);
        judge.require(
            format_args!("{name} changes field {} as is said", id.0),
            &[&premise(&translation, &read), &effect.guard],
            &said,
        )?;
    }
    if block.certain == Wire::FALSE {
        return Ok(());
    }
    let is_observed = |var| block.changes.iter().any(|change| fields[change.field.0].term.mentions(var));
    ensure(program.is_exact_for(edge.id, is_observed), || format!("{name} is exact"))?;
    let certain = all([guard.condition(block.certain)?]
        .into_iter()
        .chain(locals().map(|field| in_some_cell(field, &before))));
    let premises = premise(&guard, &read);
    judge.require(
        format_args!("{name} can be taken where that is certain"),
        &[&premises, &certain],
        &effect.can_reach(&Truth(true)),
    )
}

pub(super) fn within(term: &Linear, cell: &Cell) -> Condition {
    let excess = |bound: &Int| term.clone().plus(-bound);
    match cell.single() {
        Some(only) => equal(term, &only.clone().into()),
        None => all(cell
            .least
            .iter()
            .map(excess)
            .chain(cell.greatest.iter().map(|bound| -&excess(bound)))
            .map(non_negative)),
    }
}

fn in_some_cell(field: &Field, store: &Store) -> Condition {
    let runs = field.cells.iter().cloned().coalesce(|lower, upper| {
        match lower.greatest.as_ref().map(|greatest| greatest + 1) == upper.least {
            true => Ok(Cell { least: lower.least, greatest: upper.greatest }),
            false => Err((lower, upper)),
        }
    });
    let term = value(&field.term, store);
    any(runs.map(|run| within(&term, &run)))
}

/// Wires as conditions on stores.
struct Translation<'a, 'b> {
    checker: &'b Checker<'a>,
    abstraction: &'b Abstraction,
    /// The fields that may be read before a block, and the one after it, with the values of their variables.
    before: (&'b FixedBitSet, &'b Store),
    after: Option<(FieldId, &'b Store)>,
    /// Each with the number of tests in it.
    known: FxHashMap<Wire, (Condition, usize)>,
    read: BTreeSet<FieldId>,
    /// They say what the flags stand for, and always have a solution.
    definitions: Vec<Condition>,
}

impl<'a, 'b> Translation<'a, 'b> {
    fn new(
        checker: &'b Checker<'a>,
        abstraction: &'b Abstraction,
        before: (&'b FixedBitSet, &'b Store),
        after: Option<(FieldId, &'b Store)>,
    ) -> Self {
        Translation {
            checker,
            abstraction,
            before,
            after,
            known: FxHashMap::default(),
            read: BTreeSet::new(),
            definitions: Vec::new(),
        }
    }

    fn condition(&mut self, wire: Wire) -> Result<Condition, Error> {
        Ok(self.measured(wire)?.0)
    }

    fn measured(&mut self, wire: Wire) -> Result<(Condition, usize), Error> {
        if let Some(known) = self.known.get(&wire) {
            return Ok(known.clone());
        }
        let abstraction = self.abstraction;
        let (mut condition, mut tests) = stacker::maybe_grow(1 << 20, 8 << 20, || {
            Ok::<_, Error>(match &abstraction.circuit[wire] {
                &Gate::AtLeast { field, side, cell } => {
                    let store = match side {
                        Side::Before => self.before.0.contains(field.0).then_some(self.before.1),
                        Side::After => self.after.filter(|after| after.0 == field).map(|after| after.1),
                    };
                    let store = store.ok_or_else(|| {
                        Error::Rejected(format!("gate {} reads a field that is there", wire.0))
                    })?;
                    let Field { term, cells } = &abstraction.fields[field.0];
                    self.read.extend((side == Side::Before).then_some(field));
                    (
                        within(
                            &value(term, store),
                            &Cell { least: cells[cell].least.clone(), greatest: None },
                        ),
                        1,
                    )
                }
                Gate::Not(operand) => {
                    self.measured(*operand).map(|(operand, tests)| (operand.not(), tests + 1))?
                }
                gate @ (Gate::And(operands) | Gate::Or(operands)) => {
                    let (operands, tests): (Vec<_>, Vec<usize>) = operands
                        .iter()
                        .map(|&operand| self.measured(operand))
                        .try_collect::<_, Vec<_>, _>()?
                        .into_iter()
                        .unzip();
                    (
                        if let Gate::And(_) = gate { all(operands) } else { any(operands) },
                        1 + tests.iter().sum::<usize>(),
                    )
                }
            })
        })?;
        if tests > MOST_TESTS_UNNAMED {
            let flag = non_negative(self.checker.judge.fresh.var().into());
            self.definitions
                .extend([any([flag.not(), condition.clone()]), any([condition.not(), flag.clone()])]);
            (condition, tests) = (flag, 1);
        }
        Ok(self.known.entry(wire).or_insert((condition, tests)).clone())
    }

    /// The definitions, and that each `live` field is in a cell if it has been read or is on some `variables`.
    fn premises(&self, is_total: &[bool], live: &FixedBitSet, variables: &BTreeSet<Var>) -> Condition {
        let fields = &self.abstraction.fields;
        let matters = |&field: &usize| {
            !is_total[field]
                && (self.read.contains(&FieldId(field))
                    || fields[field].term.vars().any(|var| variables.contains(&var)))
        };
        all(live
            .ones()
            .filter(matters)
            .map(|field| in_some_cell(&fields[field], &Store::default()))
            .chain(self.definitions.iter().cloned()))
    }
}
