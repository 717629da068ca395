//! What names stand for, and what is known of the function being lowered.

use std::rc::Rc;

use absint_arith::{Int, Var};
use absint_program::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::Builtin;
use super::steps::Path;
use super::value::{Target, Variable};
use crate::c::syntax::{Function, Name};
use crate::c::types::{Bounds, Integer, Qualified, Type};
use crate::error::Mistake;

#[derive(Clone)]
pub(super) enum Binding {
    /// With what it points to, if it is a pointer that never changes.
    Variable(Variable, Target),
    /// An object whose value is not kept, and the complaint for when that value matters.
    Unmodelled(Qualified, Mistake),
    Constant(Int, Integer),
    Type(Qualified),
    Function,
}

/// What one block, or the file, declares.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub ordinary: FxHashMap<&'a str, Binding>,
    /// Of structs, unions and enumerations.
    pub tags: FxHashMap<&'a str, Type>,
    /// The variables that are free again when the block ends.
    pub automatic: Vec<Var>,
}

/// What the declarations of a function say together.
#[derive(Clone)]
pub(super) struct Signature<'a> {
    pub result: Type,
    /// Empty without a prototype.
    pub parameters: Rc<[Type]>,
    /// What the linker calls it.
    pub symbol: &'a str,
    pub is_static: bool,
    pub is_in_system_header: bool,
    pub never_returns: bool,
    pub is_pure: bool,
    /// For when it is called, if an attribute makes that impossible to follow.
    pub complaint: Option<Mistake>,
}

/// What a call calls.
#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    /// If its name is that of an assertion or an error, it is that as well.
    Defined(&'a Function<'a>, Option<Builtin>),
    Builtin(Builtin),
    /// A function of the system's, whose meaning absint lacks.
    Library,
    /// A function that another file has to define.
    Foreign,
}

/// One inlined copy of a function, or the file outside all of them.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub function: Option<&'a str>,
    pub blocks: Vec<Names<'a>>,
    /// The last declaration in scope.
    pub scope: Option<usize>,
    /// The names that the function assigns to, or takes the address of.
    pub modified: FxHashSet<&'a str>,
    /// Where `return` leaves its value.
    pub result: Option<Variable>,
    pub jumps: Jumps<'a>,
    pub stepping: Stepping,
}

/// What a statement is to the steps of the program.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stepping {
    #[default]
    Own,
    /// A part of the set-up.
    SetUp,
    /// A part of the step of the expression that it is in.
    Inner,
}

/// The jumps of one function that have not yet come to their targets.
#[derive(Default)]
pub(super) struct Jumps<'a> {
    /// For each enclosing loop and `switch`.
    pub breaks: Vec<Vec<Path>>,
    /// For each enclosing loop.
    pub continues: Vec<Vec<Path>>,
    pub switches: Vec<Switch>,
    pub labels: FxHashMap<&'a str, Landing>,
    /// With the scope that each leaves.
    pub gotos: Vec<(&'a Name<'a>, Vec<Path>, Option<usize>)>,
    pub returns: Vec<Path>,
}

#[derive(Clone, Copy)]
pub(super) struct Landing {
    pub location: Location,
    pub scope: Option<usize>,
}

pub(super) struct Switch {
    pub ty: Integer,
    pub cases: Vec<(Bounds, Landing)>,
    /// The last value of each case, by its first.
    pub taken: std::collections::BTreeMap<Int, Int>,
    pub default: Option<Landing>,
}

/// What evaluating an expression, or calling a function, may do.
#[derive(Clone, Default)]
pub(super) struct Summary<'a> {
    pub reads: FxHashSet<Place<'a>>,
    pub writes: FxHashSet<Place<'a>>,
    /// Whether it may never come back.
    pub may_stop: bool,
    /// Whether it may fail an assertion, or be undefined.
    pub may_fail: bool,
    /// How many tests it has. It saturates if it cannot be a part of one step.
    pub tests: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place<'a> {
    Variable(Var),
    /// The static locals of this function.
    Statics(&'a str),
    /// Whatever a pointer can lead to.
    Indirect,
    /// Whatever another file can reach.
    Outside,
}

impl<'a> Frame<'a> {
    pub fn new(function: &'a Function<'a>, scope: Option<usize>, result: Option<Variable>) -> Frame<'a> {
        let (name, mut modified) = (Some(function.declarator.name.text), FxHashSet::default());
        function.walk(&mut |expression| modified.extend(expression.modified_name()));
        Frame { function: name, scope, modified, result, ..Frame::default() }
    }

    pub fn of_file(scope: Option<usize>) -> Frame<'a> {
        Frame { scope, ..Frame::default() }
    }
}

impl Jumps<'_> {
    /// Whether the current point might be come to more than once.
    pub fn may_come_back(&self) -> bool {
        !self.continues.is_empty() || !self.labels.is_empty()
    }
}

impl<'a> Summary<'a> {
    pub fn absorb(&mut self, other: &Summary<'a>) {
        absint_budget::spend(other.reads.len() + other.writes.len());
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
        self.may_stop |= other.may_stop;
        self.may_fail |= other.may_fail;
        self.tests = self.tests.saturating_add(other.tests);
    }
}
