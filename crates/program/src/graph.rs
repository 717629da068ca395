//! The control-flow graph.

use std::collections::BTreeMap;
use std::ops::Range;

use absint_arith::{Expr, Int, Var};
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::{SourceMap, VarSet};

/// A node of the graph. Locations are numbered from zero, in order of first mention.
pub type Location = NodeIndex;
/// An edge of the graph. Blocks are numbered from zero, in the order of the source.
pub type BlockId = EdgeIndex;

/// A program. A state is a location and an unbounded integer for each variable.
#[derive(Clone, Debug)]
pub struct Program {
    graph: DiGraph<String, Block>,
    location_index: FxHashMap<String, Location>,
    variables: Vec<String>,
    scratch: Vec<Var>,
    first_previous: Option<Var>,
    start: Location,
    starts_in_initial_states: bool,
    ends: Option<Vec<Location>>,
    errors: Vec<Location>,
    undefined: BTreeMap<Location, Undefined>,
    approximations: BTreeMap<BlockId, Approximation>,
    marked_environment: Result<Vec<Location>, String>,
    source_map: Option<SourceMap>,
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undefined {
    Overflow,
    Division,
    Shift,
    Index,
    ArraySize,
    /// A builtin function is used where GCC gives it no meaning.
    Builtin,
}

/// Says of a block that it covers what the source does, and may do more: it takes any value where
/// the source has a particular one that is not known, such as the result of a library function.
#[derive(Clone, Debug, Default)]
pub struct Approximation {
    /// Whether such a value decides if the block is taken.
    pub in_guard: bool,
    /// The variables whose values after the block depend on one.
    pub in_values: VarSet,
    /// What the values are, as phrases.
    pub causes: Vec<String>,
}

impl Undefined {
    /// It begins the names of its locations.
    pub fn word(self) -> &'static str {
        match self {
            Undefined::Overflow => "overflow",
            Undefined::Division => "division",
            Undefined::Shift => "shift",
            Undefined::Index => "index",
            Undefined::ArraySize => "size",
            Undefined::Builtin => "builtin",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Undefined::Overflow => "signed overflow",
            Undefined::Division => "division by zero",
            Undefined::Shift => "a shift count out of range",
            Undefined::Index => "an index out of bounds",
            Undefined::ArraySize => "an array size that is not positive",
            Undefined::Builtin => "a builtin function outside its domain",
        }
    }
}

impl Approximation {
    /// Whether the source can do whatever the block can, as far as the variables that `matter` go.
    pub fn is_exact_for(&self, matters: impl Fn(Var) -> bool) -> bool {
        !self.in_guard && !self.in_values.iter().any(matters)
    }
}

/// One step: its commands run in order, and no value in between is seen.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub commands: Vec<Command>,
    /// Where it begins in the source, from 1.
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Assign(Var, Expr),
    /// The block is not taken if the expression is zero.
    Assume(Expr),
}

/// A block with its ends.
#[derive(Clone, Copy, Debug)]
pub struct Edge<'a> {
    pub id: BlockId,
    pub from: Location,
    pub to: Location,
    pub block: &'a Block,
}

impl Program {
    pub fn graph(&self) -> &DiGraph<String, Block> {
        &self.graph
    }

    /// The names of the variables, indexed by [`Var`].
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    pub fn variable(&self, name: &str) -> Option<Var> {
        self.variables.iter().position(|variable| variable == name).map(Var::new)
    }

    /// Whether the source has no such variable. It holds a value within one rule or statement,
    /// which leaves it arbitrary.
    pub fn is_scratch(&self, var: Var) -> bool {
        self.scratch.contains(&var)
    }

    /// Whether it [keeps the previous value](Program::keeping_previous_values) of another. Nothing
    /// lies before an initial state, so what is true of one does not depend on it.
    pub fn is_previous(&self, var: Var) -> bool {
        self.first_previous.is_some_and(|first| var >= first)
    }

    /// Where runs begin, with any values.
    pub fn start(&self) -> Location {
        self.start
    }

    /// Whether the blocks that leave the start only set up the initial states. They do if no block
    /// enters the start, unless the format says otherwise. If not, every state at the start is initial.
    pub fn has_set_up(&self) -> bool {
        !self.starts_in_initial_states
            && self.graph.edges_directed(self.start, petgraph::Incoming).next().is_none()
    }

    /// Whether every state without a successor is terminated, so that every run is infinite.
    pub fn is_total(&self) -> bool {
        self.ends.is_none()
    }

    /// Whether a state at `location` that has no successor is terminated, and repeats for ever.
    /// Where it is not, a run that comes to such a state is no run.
    pub fn can_end_at(&self, location: Location) -> bool {
        self.ends.as_ref().is_none_or(|ends| ends.contains(&location))
    }

    /// The locations that a failed assertion or undefined behaviour leads to.
    pub fn errors(&self) -> &[Location] {
        &self.errors
    }

    /// Those of the [`Program::errors`] that stand for undefined behaviour. Runs end there, and no
    /// property holds of a state from which one can be reached.
    pub fn undefined(&self) -> &BTreeMap<Location, Undefined> {
        &self.undefined
    }

    /// The line of the statement that leads to an error.
    pub fn line_of_error(&self, error: Location) -> Option<usize> {
        self.source_map.as_ref()?.error_lines.get(&error).copied()
    }

    /// If the block may do more than the source can. No run is known to take it where that matters.
    pub fn approximation(&self, block: BlockId) -> Option<&Approximation> {
        self.approximations.get(&block)
    }

    /// Whether the program can do all that `block` does to the variables that matter.
    pub fn is_exact_for(&self, block: BlockId, matters: impl Fn(Var) -> bool) -> bool {
        self.approximation(block).is_none_or(|approximation| approximation.is_exact_for(matters))
    }

    /// The program in which runs can end only at `ends`.
    pub fn ending_only_at(self, ends: Vec<Location>) -> Program {
        Program { ends: Some(ends), ..self }
    }

    /// The program in which every state at the start is initial, whether or not a block enters it.
    pub fn without_set_up(self) -> Program {
        Program { starts_in_initial_states: true, ..self }
    }

    /// The program with a second variable for each, in the same order after them, to which every
    /// block first copies it.
    pub fn keeping_previous_values(&self) -> Program {
        let (mut program, count) = (self.clone(), self.variables.len());
        program.first_previous = Some(Var::new(count));
        program.variables.extend(self.variables.iter().map(|name| format!("previous({name})")));
        // Nothing lies before an initial state, so the set-up copies nothing.
        for edge in self.edges().filter(|edge| edge.from != self.start || !self.has_set_up()) {
            let copies =
                (0..count).map(|index| Command::Assign(Var::new(count + index), Expr::Var(Var::new(index))));
            program.graph[edge.id].commands.splice(..0, copies);
        }
        program
    }

    pub fn with_errors(self, errors: Vec<Location>) -> Program {
        Program { errors, ..self }
    }

    pub fn with_undefined(self, undefined: BTreeMap<Location, Undefined>) -> Program {
        Program { undefined, ..self }
    }

    /// The program in which some blocks are approximate.
    ///
    /// # Panics
    /// If a run can end where one of them begins, since whether it does would not be known.
    pub fn approximated(self, approximations: BTreeMap<BlockId, Approximation>) -> Program {
        assert!(approximations.keys().all(|&block| !self.can_end_at(self.edge(block).from)));
        Program { approximations, ..self }
    }

    pub fn with_marked_environment(self, marked_environment: Result<Vec<Location>, String>) -> Program {
        Program { marked_environment, ..self }
    }

    /// The locations at which the source says that an environment chooses, or what is wrong with its marks.
    pub fn marked_environment(&self) -> Result<&[Location], &str> {
        self.marked_environment.as_deref().map_err(String::as_str)
    }

    pub fn with_source_map(self, map: SourceMap) -> Program {
        Program { source_map: Some(map), ..self }
    }

    /// If the program was written as statements rather than as a graph.
    pub fn source_map(&self) -> Option<&SourceMap> {
        self.source_map.as_ref()
    }

    /// The files that the source includes.
    pub fn headers(&self) -> &[std::path::PathBuf] {
        self.source_map.as_ref().map_or(&[], |map| &map.headers)
    }

    /// The locations that `at(name)` means: those of a label or a line, or the one of that name.
    pub fn place(&self, name: &str) -> Option<Vec<Location>> {
        self.marked(name).map(<[_]>::to_vec).or_else(|| Some(vec![self.location(name)?]))
    }

    /// Whether `location` is one of the [`Program::place`] of that name.
    pub fn is_at(&self, location: Location, name: &str) -> bool {
        self.marked(name).map_or_else(
            || self.graph[location] == name,
            |locations| locations.binary_search(&location).is_ok(),
        )
    }

    pub fn place_names(&self) -> impl Iterator<Item = &str> {
        let marked = self.source_map.iter().flat_map(|map| map.places.keys());
        marked.chain(self.graph.node_weights()).map(String::as_str)
    }

    fn marked(&self, name: &str) -> Option<&[Location]> {
        Some(self.source_map.as_ref()?.places.get(name)?)
    }

    pub fn locations(&self) -> impl ExactSizeIterator<Item = Location> + use<> {
        self.graph.node_indices()
    }

    pub fn location_name(&self, location: Location) -> &str {
        &self.graph[location]
    }

    pub fn location(&self, name: &str) -> Option<Location> {
        self.location_index.get(name).copied()
    }

    /// Every block, in order.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge<'_>> + DoubleEndedIterator {
        self.graph.edge_references().map(edge)
    }

    pub fn edge(&self, id: BlockId) -> Edge<'_> {
        let raw = &self.graph.raw_edges()[id.index()];
        Edge { id, from: raw.source(), to: raw.target(), block: &raw.weight }
    }

    /// The blocks that leave `location`, in order.
    pub fn edges_from(&self, location: Location) -> Vec<Edge<'_>> {
        let mut edges: Vec<Edge> = self.graph.edges(location).map(edge).collect();
        edges.reverse();
        edges
    }
}

fn edge(reference: petgraph::graph::EdgeReference<'_, Block>) -> Edge<'_> {
    Edge { id: reference.id(), from: reference.source(), to: reference.target(), block: reference.weight() }
}

impl Block {
    /// The values after the block, unless an `assume` fails. `choose` gives each arbitrary integer.
    pub fn run(&self, store: &[Int], choose: &mut impl FnMut() -> Int) -> Option<Vec<Int>> {
        self.run_part(0..self.commands.len(), store, choose)
    }

    /// Like [`Block::run`], for some of its commands.
    pub fn run_part(
        &self,
        part: Range<usize>,
        store: &[Int],
        choose: &mut impl FnMut() -> Int,
    ) -> Option<Vec<Int>> {
        let mut store = store.to_vec();
        for command in &self.commands[part] {
            match command {
                Command::Assign(var, value) => store[var.index()] = value.evaluate(&store, choose),
                Command::Assume(condition) if condition.evaluate(&store, choose).is_zero() => return None,
                Command::Assume(_) => {}
            }
        }
        Some(store)
    }
}

/// Builds a [`Program`], making variables and locations as they are named.
#[derive(Default)]
pub struct Builder {
    graph: DiGraph<String, Block>,
    variables: Vec<String>,
    scratch: Vec<Var>,
    variable_index: FxHashMap<String, Var>,
    location_index: FxHashMap<String, Location>,
}

impl Builder {
    pub fn variable(&mut self, name: &str) -> Var {
        if let Some(&var) = self.variable_index.get(name) {
            return var;
        }
        let var = Var::new(self.variables.len());
        self.variables.push(name.to_owned());
        self.variable_index.insert(name.to_owned(), var);
        var
    }

    pub fn variable_name(&self, var: Var) -> &str {
        &self.variables[var.index()]
    }

    pub fn is_scratch(&self, var: Var) -> bool {
        self.scratch.binary_search(&var).is_ok()
    }

    /// The variable that is [scratch](Program::is_scratch) number `index`.
    pub fn scratch(&mut self, index: usize) -> Var {
        while self.scratch.len() <= index {
            let var = self.variable(&format!("scratch!{}", self.scratch.len() + 1));
            self.scratch.push(var);
        }
        self.scratch[index]
    }

    pub fn location(&mut self, name: &str) -> Location {
        *self.location_index.entry(name.to_owned()).or_insert_with(|| self.graph.add_node(name.to_owned()))
    }

    pub fn add_block(&mut self, from: Location, block: Block, to: Location) -> BlockId {
        self.graph.add_edge(from, to, block)
    }

    pub fn finish(self, start: Location) -> Program {
        Program {
            graph: self.graph,
            location_index: self.location_index,
            variables: self.variables,
            scratch: self.scratch,
            first_previous: None,
            start,
            starts_in_initial_states: false,
            ends: None,
            errors: Vec::new(),
            undefined: BTreeMap::new(),
            approximations: BTreeMap::new(),
            marked_environment: Ok(Vec::new()),
            source_map: None,
        }
    }
}
