//! Which terms get a field, where each is live, and where its cells are cut.
//!
//! The terms and cuts of the guards and of the formulas are carried backward through the assignments. A
//! copy of one costs nothing. Any other is one deeper, and the level says how deep they go.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use absint_arith::{Int, Linear};
use absint_budget as budget;
use absint_diagram::{Cell, Chain, Circuit, Field, Wire};
use absint_terms::Variable;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::reading::{Reader, Truths, Value};
use crate::source::{Source, SourceBlock};

/// Beyond those of the guards and formulas, at the first level. Each later one allows twice as many.
const MOST_RELATIONS: usize = 256;
const MOST_CUTS: usize = 512;

/// The fields of an abstraction, in the order in which they were found.
#[derive(PartialEq)]
pub(crate) struct Discovered {
    pub fields: Vec<Field>,
    pub live: Vec<FixedBitSet>,
    /// For each block.
    pub uses: Vec<Uses>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Uses {
    /// The fields that each conjunct of the guard reads.
    pub conjuncts: Vec<Vec<usize>>,
    /// Each field that is changed, with those that its new value depends on.
    pub changes: Vec<(usize, Vec<usize>)>,
}

impl Discovered {
    /// The terms that most blocks write and none reads, such as one that says which process has moved.
    pub fn logs(&self) -> Vec<&Linear> {
        let (read, written) = (
            self.uses.iter().flat_map(Uses::read).counts(),
            self.uses.iter().flat_map(|uses| &uses.changes).map(|change| change.0).counts(),
        );
        let is_log = |field: &usize| {
            !read.contains_key(field) && written.get(field).is_some_and(|&count| 2 * count > self.uses.len())
        };
        (0..self.fields.len()).filter(is_log).map(|field| &self.fields[field].term).collect()
    }
}

impl Uses {
    pub fn read(&self) -> impl Iterator<Item = usize> {
        self.conjuncts.iter().chain(self.changes.iter().map(|change| &change.1)).flatten().copied()
    }
}

#[derive(Default)]
struct Tracked {
    depth: u32,
    /// Each is the least member of a cell, and has its depth.
    cuts: BTreeMap<Int, u32>,
    /// The values that blocks give it.
    values: Vec<Value>,
}

struct Discovery<'a> {
    source: &'a Source<'a>,
    level: u32,
    tracked: IndexMap<Linear, Tracked, FxBuildHasher>,
    relations: usize,
    uncut: VecDeque<(usize, Int, u32)>,
}

type Recording<'a> = Reader<'a, &'a mut dyn FnMut(&mut Circuit, Linear, Int) -> Truths>;

/// What `read` gives, and the term and the bound of each test that it makes.
fn recording<T>(
    source: &Source,
    block: Option<&SourceBlock>,
    read: impl FnOnce(&mut Recording) -> T,
) -> (T, Vec<(Linear, Int)>) {
    let (mut tests, mut circuit) = (Vec::new(), Circuit::default());
    let mut test = |_: &mut Circuit, term, bound| {
        tests.push((term, bound));
        Truths { possible: Wire::TRUE, certain: Wire::FALSE }
    };
    (read(&mut Reader::new(source, block, &mut circuit, &mut test)), tests)
}

pub(crate) fn discover(source: &Source, level: u32) -> Discovered {
    let mut discovery =
        Discovery { source, level, tracked: IndexMap::default(), relations: 0, uncut: VecDeque::new() };
    let (live, uses) = discovery.find_terms();
    discovery.find_cuts();
    let field = |(term, tracked): (Linear, Tracked)| {
        let cells = match term.vars().next().and_then(|var| source.control.get(&var)) {
            Some(values) => values.iter().cloned().map(Cell::only).collect(),
            None => {
                let bounds = [None].into_iter().chain(tracked.cuts.into_keys().map(Some)).chain([None]);
                bounds
                    .tuple_windows()
                    .map(|(least, next)| Cell { least, greatest: next.map(|next| next - 1) })
                    .collect()
            }
        };
        Field { term, cells }
    };
    Discovered { fields: discovery.tracked.into_iter().map(field).collect(), live, uses }
}

impl Discovery<'_> {
    fn find_terms(&mut self) -> (Vec<FixedBitSet>, Vec<Uses>) {
        let (source, program) = (self.source, self.source.problem.program);
        let mut observed = FixedBitSet::new();
        for &(_, test) in &source.tests {
            let tests = recording(source, None, |reader| reader.boolean(test)).1;
            self.tested(tests, 0).into_iter().for_each(|field| observed.grow_and_insert(field));
        }
        let mut live = vec![observed; program.locations().len()];
        if program.has_set_up() {
            live[program.start().index()].clear();
        }
        let (mut uses, mut entering) =
            (vec![Uses::default(); source.blocks.len()], vec![Vec::new(); live.len()]);
        for (index, block) in source.blocks.iter().enumerate() {
            entering[block.edge.to.index()].push(index);
            for conjunct in source.terms.conjuncts(block.action.guard) {
                let tests = recording(source, Some(block), |reader| reader.boolean(conjunct)).1;
                uses[index].conjuncts.push(self.tested(tests, 0));
            }
            uses[index]
                .read()
                .filter(|&field| !self.is_local(field))
                .for_each(|field| live[block.edge.from.index()].grow_and_insert(field));
        }
        // The locations are taken from the last to the first, and each passes on only what is new to it.
        let (last, mut passed) = (live.len() - 1, vec![FixedBitSet::new(); live.len()]);
        let mut chain = Chain::new(0..live.len());
        while let Some(location) = chain.next().map(|position| last - position) {
            let new = live[location].difference(&passed[location]).collect_vec();
            passed[location] = live[location].clone();
            for &index in &entering[location] {
                budget::spend(1 + new.len() / 8);
                let (block, from) = (&source.blocks[index], source.blocks[index].edge.from.index());
                let mut needed = Vec::new();
                for &field in &new {
                    if self.term(field).vars().any(|var| block.action.assigned(var).is_some()) {
                        let read = self.changed(block, field);
                        needed.extend(read.iter().filter(|&&field| !self.is_local(field)));
                        uses[index].changes.push((field, read));
                    } else {
                        needed.push(field);
                    }
                }
                needed.retain(|&field| !live[from].contains(field));
                chain.again(&[last - from][..usize::from(!needed.is_empty())]);
                needed.into_iter().for_each(|field| live[from].grow_and_insert(field));
            }
        }
        (live, uses)
    }

    fn term(&self, field: usize) -> &Linear {
        self.tracked.get_index(field).expect("the field is tracked").0
    }

    fn is_local(&self, field: usize) -> bool {
        self.term(field).vars().any(|var| self.source.is_choice(var))
    }

    /// The fields on which the value of `field` after `block` depends.
    fn changed(&mut self, block: &SourceBlock, field: usize) -> Vec<usize> {
        let (source, term, depth) = (self.source, self.term(field).clone(), self.tracked[field].depth);
        let (cases, tests) = recording(source, Some(block), |reader| reader.after(&term));
        let mut read = self.tested(tests, depth);
        for (_, value) in cases.iter().filter(|case| case.1.linear.as_constant().is_none()) {
            for (other, _) in
                recording(source, None, |reader| reader.non_negative(&Value::exactly(value.linear.clone()))).1
            {
                let is_copy = other.terms().len() <= term.terms().len()
                    && other.terms().iter().all(|entry| entry.1.is_unit());
                read.extend(self.track(other, depth + u32::from(!is_copy)));
            }
            let values = &mut self.tracked[field].values;
            values.extend((!values.contains(value)).then(|| value.clone()));
        }
        // That a control variable gets one of its values rests on those of all that it is made of.
        for value in term
            .vars()
            .filter(|var| source.control.contains_key(var))
            .filter_map(|var| block.action.assigned(var))
        {
            let vars =
                source.terms.variables_within(value).filter_map(|variable: Variable| block.var(variable));
            read.extend(
                vars.filter(|var| source.control.contains_key(var))
                    .filter_map(|var| self.track(var.into(), 0)),
            );
        }
        read.into_iter().unique().collect()
    }

    /// The fields for some tests, which get their cuts.
    fn tested(&mut self, tests: Vec<(Linear, Int)>, depth: u32) -> Vec<usize> {
        let field =
            |(term, bound)| self.track(term, depth).inspect(|&field| self.uncut.push_back((field, bound, 0)));
        tests.into_iter().filter_map(field).unique().collect()
    }

    fn track(&mut self, term: Linear, depth: u32) -> Option<usize> {
        if let Some(field) = self.tracked.get_index_of(&term) {
            return Some(field);
        }
        self.relations += usize::from(term.terms().len() > 1);
        let is_wanted = term.terms().len() == 1
            || (depth <= self.level && self.relations <= MOST_RELATIONS << self.level);
        is_wanted.then(|| {
            let values =
                term.vars().next().and_then(|var| self.source.control.get(&var)).into_iter().flatten();
            let cuts: BTreeSet<Int> = values.flat_map(|value| [value.clone(), value + 1]).collect();
            self.uncut.extend(cuts.into_iter().map(|cut| (self.tracked.len(), cut, 0)));
            self.tracked.insert_full(term, Tracked { depth, ..Tracked::default() }).0
        })
    }

    fn find_cuts(&mut self) {
        let (source, deepest) = (self.source, 1 << (2 * self.level));
        let is_data = |value: &&Value| value.linear.vars().any(|var| !source.control.contains_key(&var));
        while let Some((field, cut, depth)) = self.uncut.pop_front() {
            let Tracked { cuts, values, .. } = &mut self.tracked[field];
            if cuts.get(&cut).is_some_and(|&known| known <= depth) || (depth > 0 && cuts.len() >= MOST_CUTS) {
                continue;
            }
            cuts.insert(cut.clone(), depth);
            for value in values.iter().filter(is_data).cloned().collect_vec() {
                let excess = value.plus(&Value::exactly(-&cut));
                for (term, bound) in recording(source, None, |reader| reader.non_negative(&excess)).1 {
                    let Some(other) = self.tracked.get_index_of(&term) else { continue };
                    if bound == cut || bound == -&cut + 1 {
                        self.uncut.push_front((other, bound, depth));
                    } else if depth < deepest {
                        self.uncut.push_back((other, bound, depth + 1));
                    }
                }
            }
        }
    }
}
