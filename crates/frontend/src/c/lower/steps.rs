//! The graph under construction.
//!
//! Lowering extends a set of [`Path`]s: blocks that have a beginning and no end yet. A choice within
//! a statement copies them, and they end only where the next statement begins. So a statement is one
//! step however many cases it has, and branches join without a step of their own.

use std::collections::BTreeMap;

use absint_arith::{Expr, Var};
use absint_budget as budget;
use absint_program::{Block, Builder, Command, InputOrigin, Location, SourceMap, Undefined, VarSet};
use itertools::Itertools;

use crate::terms::{as_constant, not, size};

/// The most operations that a program may come to. Each function and each choice can double them.
pub(super) const MAX_SIZE: usize = 5_000_000;
/// An empty path takes the room of about this many.
const PATH_SIZE: usize = 2;

#[derive(Clone)]
pub(super) struct Path {
    from: Location,
    draft: Draft,
    progress: Progress,
    /// The operations in its commands.
    size: usize,
    /// In the set-up, how many of its commands are from before the present declaration.
    settled: usize,
}

/// A block, with notes. Each says how many of the commands come before it.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub block: Block,
    pub notes: Vec<(usize, Note)>,
}

#[derive(Clone)]
pub(super) enum Note {
    /// An input has been read, if the guard is true.
    Input(Expr, InputOrigin),
    /// The variable has just been given any value in place of the one that the phrase describes.
    Unknown(Var, String),
    Escape(Var, Escape),
    /// The external call with this index has its further effects here.
    External(usize),
}

/// Whether something outside the file now has the address of a variable.
#[derive(Clone, Copy)]
pub(super) enum Escape {
    Never,
    Perhaps,
    Surely,
}

/// A location at which a run has gone wrong.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub location: Location,
    /// Missing for a failed assertion.
    pub kind: Option<Undefined>,
    pub ends_run: bool,
}

/// Undefined behaviour in the set-up, which the initial state itself can show. Left to a first step,
/// it gets a precondition on the inputs, and not an initial location of its own.
#[derive(Default)]
struct Deferred {
    /// Each with the fault that it has met.
    paths: Vec<(Path, Location)>,
    /// What the conditions of those faults read.
    reads: VarSet,
    /// Whether the set-up has since changed any of that.
    is_spoiled: bool,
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
    pub lines: Vec<usize>,
    pub blocks: Vec<(Location, Draft, Location)>,
    pub faults: Vec<Fault>,
    /// Those that end the run, of which there is one for each kind and line.
    final_faults: BTreeMap<(Option<Undefined>, usize), Location>,
    /// The inputs that the program has before it starts.
    pub first_inputs: Vec<InputOrigin>,
    /// The location of the initial states, and the blocks that only those can take to a fault.
    pub first_checks: Option<(Location, Vec<(Block, Location)>)>,
    deferred: Deferred,
    scratch_in_use: usize,
}

pub(super) fn start() -> Location {
    Location::new(0)
}

pub(super) fn exit() -> Location {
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
            faults: Vec::new(),
            final_faults: BTreeMap::new(),
            first_inputs: Vec::new(),
            first_checks: None,
            deferred: Deferred::default(),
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

    /// Begins a declaration or an assumption of the set-up.
    pub fn continue_set_up(&mut self) {
        self.paths.iter_mut().for_each(|path| path.settled = path.draft.block.commands.len());
    }

    pub fn is_setting_up(&self) -> bool {
        self.paths.first().is_some_and(|path| path.from == start())
    }

    /// How many blocks the set-up has so far.
    pub fn set_up_size(&self) -> usize {
        self.paths.len() + self.blocks.len() + self.deferred.paths.len()
    }

    /// Tells the set-up that the variables may have changed, though no command says so yet.
    pub fn may_change(&mut self, is_changed: impl Fn(Var) -> bool) {
        self.deferred.is_spoiled |= self.deferred.reads.iter().any(is_changed);
    }

    pub fn end_set_up(&mut self) {
        let Deferred { paths, is_spoiled, .. } = std::mem::take(&mut self.deferred);
        if is_spoiled || paths.is_empty() {
            return self.blocks.extend(paths.into_iter().map(|(path, fault)| (path.from, path.draft, fault)));
        }
        let mut checks: Vec<(Block, Location)> = Vec::new();
        for (path, fault) in paths {
            let commands = path.draft.block.commands[path.settled..].to_vec();
            if !checks.iter().any(|check| check.1 == fault && check.0.commands == commands) {
                checks.push((Block { commands, line: self.lines[fault.index()] }, fault));
            }
            self.paths.push(path);
        }
        self.first_checks = Some((self.arrive(), checks));
    }

    fn path_from(&self, from: Location, progress: Progress) -> Path {
        let draft = Draft { block: Block { commands: Vec::new(), line: self.line }, notes: Vec::new() };
        Path { from, draft, progress, size: 0, settled: 0 }
    }

    pub fn location(&mut self) -> Location {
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
        self.blocks.extend(self.paths.drain(..).map(|path| (path.from, path.draft, to)));
    }

    pub fn exit(&mut self) {
        self.jump(exit());
    }

    fn final_fault(&mut self, kind: Option<Undefined>) -> Location {
        if let Some(&known) = self.final_faults.get(&(kind, self.line)) {
            return known;
        }
        let location = self.location();
        self.faults.push(Fault { location, kind, ends_run: true });
        self.final_faults.insert((kind, self.line), location);
        location
    }

    /// Ends the paths at a failed assertion.
    pub fn fail(&mut self) {
        let error = self.final_fault(None);
        self.jump(error);
    }

    /// Leads the paths through a failed assertion, from which they go on.
    pub fn fail_and_go_on(&mut self) {
        let location = self.location();
        self.faults.push(Fault { location, kind: None, ends_run: false });
        self.jump(location);
        self.paths = vec![self.path_from(location, Progress::Running)];
    }

    /// Ends the paths at undefined behaviour.
    pub fn meet_undefined(&mut self, kind: Undefined) {
        if self.paths.is_empty() {
            return;
        }
        let fault = self.final_fault(Some(kind));
        let is_repeatable =
            |path: &mut Path| {
                let only_holds = |command: &Command| match command {
                    Command::Assign(var, value) => self.builder.is_scratch(*var) && *value != Expr::Nondet,
                    Command::Assume(_) => true,
                };
                path.from == start()
                    && path.draft.block.commands[path.settled..].iter().all(only_holds)
                    && path.draft.notes.iter().all(|note| {
                        note.0 < path.settled || matches!(note.1, Note::Input(..) | Note::Escape(..))
                    })
            };
        for path in self.paths.extract_if(.., is_repeatable) {
            for Command::Assign(_, expr) | Command::Assume(expr) in &path.draft.block.commands[path.settled..]
            {
                expr.for_each_var(&mut |var| {
                    self.deferred.reads.extend((!self.builder.is_scratch(var)).then_some(var))
                });
            }
            self.deferred.paths.push((path, fault));
        }
        self.jump(fault);
    }

    /// A location for the current point, which other paths may jump to.
    pub fn arrive(&mut self) -> Location {
        if let [Path { from, draft, progress: Progress::Waiting, .. }] = &self.paths[..]
            && draft.block.commands.is_empty()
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
        (path.progress, path.draft.block.line) = (Progress::Running, self.line);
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
        self.deferred.is_spoiled |=
            matches!(command, Command::Assign(var, _) if self.deferred.reads.contains(var));
        // The first copy was counted as its text was lowered.
        self.count(1 + size * self.paths.len().saturating_sub(1));
        let copies = std::iter::repeat_n(command, self.paths.len());
        for (path, command) in self.paths.iter_mut().zip(copies) {
            // Most blocks have one command, and a vector would begin with room for four.
            let commands = &mut path.draft.block.commands;
            commands.reserve_exact(commands.is_empty().into());
            commands.push(command);
            path.size += size;
        }
    }

    pub fn note(&mut self, note: Note) {
        let size = if let Note::Input(guard, _) = &note { size(guard) } else { 1 };
        self.count(size * self.paths.len());
        for path in &mut self.paths {
            path.draft.notes.push((path.draft.block.commands.len(), note.clone()));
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
}
