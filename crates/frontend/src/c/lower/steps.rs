//! The graph under construction.
//!
//! Lowering extends a set of [`Path`]s: blocks that have a beginning and no end yet. A choice within
//! a statement copies them, and they end only where the next statement begins. So a statement is one
//! step however many cases it has, and branches join without a step of their own.

use std::collections::BTreeMap;

use absint_arith::{Expr, Var, budget};
use absint_program::{Block, Builder, Command, Location, Program, Site, SourceMap};
use itertools::Itertools;

use crate::terms::{as_constant, not, size};

/// The most operations that a program may come to. Each function and each choice can double them.
pub(super) const MAX_SIZE: usize = 5_000_000;
/// An empty path takes the room of about this many.
const PATH_SIZE: usize = 2;

#[derive(Clone)]
pub(super) struct Path {
    from: Location,
    block: Block,
    progress: Progress,
    /// The operations in its commands.
    size: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// At a label: the next statement begins at the same location.
    Waiting,
    Running,
    /// Back from a call. What remains of the caller's statement is a further step.
    Returned,
}

pub(super) struct Steps {
    /// Holds the variables. Locations go there at the end, once it is known which are reached.
    pub builder: Builder,
    pub map: SourceMap,
    pub paths: Vec<Path>,
    /// Of the statement being lowered, or of the call that led to it from the user's file.
    pub line: usize,
    /// How many operations have been made.
    size: usize,
    /// The line of each location.
    lines: Vec<usize>,
    blocks: Vec<(Location, Block, Location)>,
    /// The location that a failed assertion leads to, for each line.
    errors: BTreeMap<usize, Location>,
    scratch_in_use: usize,
}

fn start() -> Location {
    Location::new(0)
}

fn exit() -> Location {
    Location::new(1)
}

impl Steps {
    pub fn new() -> Steps {
        Steps {
            builder: Builder::default(),
            map: SourceMap::default(),
            paths: Vec::new(),
            line: 1,
            size: 0,
            lines: vec![0, 0],
            blocks: Vec::new(),
            errors: BTreeMap::new(),
            scratch_in_use: 0,
        }
    }

    /// Counts operations that are about to be made. Past the limit there are no more paths, so
    /// nothing grows any further, and the program has to be refused.
    pub fn count(&mut self, operations: usize) {
        self.size += operations;
        if self.is_too_large() { self.paths.clear() } else { budget::spend(operations) }
    }

    pub fn is_too_large(&self) -> bool {
        self.size > MAX_SIZE
    }

    /// Begins the block that sets up the initial states.
    pub fn set_up(&mut self) {
        self.paths = vec![self.path_from(start(), Progress::Running)];
    }

    fn path_from(&self, from: Location, progress: Progress) -> Path {
        Path { from, block: Block { commands: Vec::new(), line: self.line }, progress, size: 0 }
    }

    fn location(&mut self) -> Location {
        self.lines.push(self.line);
        Location::new(self.lines.len() - 1)
    }

    pub fn take(&mut self) -> Vec<Path> {
        std::mem::take(&mut self.paths)
    }

    pub fn replace(&mut self, paths: Vec<Path>) -> Vec<Path> {
        std::mem::replace(&mut self.paths, paths)
    }

    /// Goes on from a copy of the paths.
    pub fn restore(&mut self, paths: &[Path]) {
        if !self.is_too_large() {
            self.count(paths.iter().map(|path| PATH_SIZE + path.size).sum());
        }
        self.paths = if self.is_too_large() { Vec::new() } else { paths.to_vec() };
    }

    /// Ends the paths at `to`.
    pub fn jump(&mut self, to: Location) {
        self.count(self.paths.len());
        self.blocks.extend(self.paths.drain(..).map(|path| (path.from, path.block, to)));
    }

    pub fn exit(&mut self) {
        self.jump(exit());
    }

    pub fn fail(&mut self) {
        let error = self.errors.get(&self.line).copied().unwrap_or_else(|| self.location());
        self.errors.insert(self.line, error);
        self.jump(error);
    }

    /// A location for the current point, which other paths may jump to.
    pub fn arrive(&mut self) -> Location {
        if let [Path { from, block, progress: Progress::Waiting, .. }] = &self.paths[..]
            && block.commands.is_empty()
        {
            return *from;
        }
        let location = self.location();
        self.jump(location);
        self.paths = vec![self.path_from(location, Progress::Waiting)];
        location
    }

    /// Begins a step on the current line, and gives the location that it leaves.
    pub fn begin(&mut self) -> Location {
        if !matches!(self.paths[..], [Path { progress: Progress::Waiting, .. }]) {
            self.arrive();
        }
        let path = &mut self.paths[0];
        (path.progress, path.block.line) = (Progress::Running, self.line);
        self.lines[path.from.index()] = self.line;
        path.from
    }

    pub fn come_back(&mut self) {
        self.paths.iter_mut().for_each(|path| path.progress = Progress::Returned);
    }

    /// Begins a further step for the paths that are back from a call.
    pub fn resume(&mut self) {
        if self.paths.iter().any(|path| path.progress == Progress::Returned) {
            let running = self.paths.extract_if(.., |path| path.progress != Progress::Returned).collect_vec();
            self.begin();
            self.paths.extend(running);
        }
    }

    /// Adds a command to the steps as they are, even to those that are over.
    pub fn append(&mut self, command: Command) {
        let (Command::Assign(_, expr) | Command::Assume(expr)) = &command;
        let size = size(expr);
        // The first copy was counted as its text was lowered.
        self.count(1 + size * self.paths.len().saturating_sub(1));
        let copies = std::iter::repeat_n(command, self.paths.len());
        for (path, command) in self.paths.iter_mut().zip(copies) {
            // Most blocks have one command, and a vector would begin with room for four.
            path.block.commands.reserve_exact(path.block.commands.is_empty().into());
            path.block.commands.push(command);
            path.size += size;
        }
    }

    pub fn assign(&mut self, var: Var, value: Expr) {
        self.resume();
        self.append(Command::Assign(var, value));
    }

    pub fn assume(&mut self, condition: Expr) {
        match as_constant(&condition) {
            Some(value) if value.is_zero() => self.paths.clear(),
            Some(_) => {}
            None => {
                self.resume();
                self.append(Command::Assume(condition));
            }
        }
    }

    /// Goes on where the condition can be true, and gives the paths on which it can be false.
    pub fn split(&mut self, condition: Expr) -> Vec<Path> {
        self.resume();
        let before = self.take();
        self.restore(&before);
        self.assume(not(condition.clone()));
        let otherwise = self.replace(before);
        self.assume(condition);
        otherwise
    }

    /// A variable that is free until the statement ends.
    pub fn scratch(&mut self) -> Var {
        self.scratch_in_use += 1;
        self.builder.scratch(self.scratch_in_use - 1)
    }

    /// A scratch variable that holds `value`.
    pub fn hold(&mut self, value: Expr) -> Expr {
        let var = self.scratch();
        self.assign(var, value);
        Expr::Var(var)
    }

    pub fn scratch_in_use(&self) -> usize {
        self.scratch_in_use
    }

    /// Frees all but the first `kept` scratch variables, and gives the commands that forget them.
    pub fn release(&mut self, kept: usize) -> Vec<Command> {
        let freed = kept..std::mem::replace(&mut self.scratch_in_use, kept);
        freed.map(|index| Command::Assign(self.builder.scratch(index), Expr::Nondet)).collect()
    }

    /// The program of the locations that some path leads to. `set_up` runs before anything else.
    pub fn finish(mut self, set_up: &[Command]) -> Program {
        let SourceMap { places, sites, .. } = &mut self.map;
        for Site { location, line, .. } in sites {
            places.entry(line.to_string()).or_default().push(*location);
        }
        places.entry("ERROR".to_owned()).or_insert_with(|| self.errors.values().copied().collect());
        places.entry("exit".to_owned()).or_insert_with(|| vec![exit()]);
        let names = self.names();
        let order = (0..names.len()).sorted_by_key(|&index| (index == exit().index(), self.lines[index]));
        let mut renamed = vec![None; names.len()];
        order
            .for_each(|index| renamed[index] = names[index].as_ref().map(|name| self.builder.location(name)));
        let renamed = |location: Location| renamed[location.index()];
        self.blocks.sort_by_cached_key(|block| renamed(block.0));
        for (from, mut block, to) in self.blocks {
            if from == start() {
                block.commands.splice(..0, set_up.iter().cloned());
            }
            if let (Some(from), Some(to)) = (renamed(from), renamed(to)) {
                self.builder.add_block(from, block, to);
            }
        }
        let mut map = self.map;
        for locations in map.places.values_mut() {
            *locations = locations.iter().copied().filter_map(renamed).sorted().dedup().collect();
        }
        map.sites
            .retain_mut(|site| renamed(site.location).map(|location| site.location = location).is_some());
        let errors = self.errors.into_values().filter_map(renamed).collect_vec();
        let ends = errors.iter().copied().chain(renamed(exit())).collect();
        self.builder.finish(start()).ending_only_at(ends).with_errors(errors).with_source_map(map)
    }

    /// For each location that some path leads to. It is its line, numbered on if the line has several.
    fn names(&self) -> Vec<Option<String>> {
        let successors = self.blocks.iter().map(|block| (block.0, block.2)).into_group_map();
        let (mut reached, mut pending) = (vec![false; self.lines.len()], vec![start()]);
        while let Some(location) = pending.pop() {
            if !std::mem::replace(&mut reached[location.index()], true) {
                pending.extend(successors.get(&location).into_iter().flatten());
            }
        }
        let mut names = vec![None; self.lines.len()];
        let errors = self.errors.iter().map(|(line, error)| (*error, format!("error.{line}")));
        for (location, name) in errors.chain([(start(), "start".to_owned()), (exit(), "exit".to_owned())]) {
            names[location.index()] = std::mem::take(&mut reached[location.index()]).then_some(name);
        }
        let others = (0..names.len()).filter(|&index| reached[index]);
        for (line, indices) in others.into_group_map_by(|&index| self.lines[index]) {
            for (number, &index) in (1..).zip(&indices) {
                names[index] =
                    Some(if indices.len() == 1 { line.to_string() } else { format!("{line}.{number}") });
            }
        }
        // `at` a location's name must mean that location, though a label may be called `exit`.
        for (index, name) in
            names.iter_mut().enumerate().filter_map(|(index, name)| Some((index, name.as_mut()?)))
        {
            if self.map.places.get(name).is_some_and(|place| !place.contains(&Location::new(index))) {
                name.push_str(".1");
            }
        }
        names
    }
}
