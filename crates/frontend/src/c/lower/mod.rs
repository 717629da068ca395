//! From a parse tree to a control-flow graph.

mod arithmetic;
mod bits;
mod builtin;
mod call;
mod declaration;
mod expression;
mod scope;
mod statement;
mod steps;
mod value;

use std::collections::BTreeMap;

use absint_arith::{Expr, Var};
use absint_program::{Command, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use self::call::Signature;
use self::scope::{Binding, Frame, Variable};
use self::steps::{MAX_SIZE, Steps};
use super::listing::Listing;
use super::syntax::{Item, Span};
use super::types::Type;
use crate::MAX_NESTING;
use crate::error::Mistake;
use crate::nesting::{deeper, too_deep};
use crate::terms::constant;

type Lowered<T = ()> = Result<T, Mistake>;

struct Lowering<'a> {
    listing: &'a Listing<'a>,
    steps: Steps,
    globals: FxHashMap<&'a str, Binding>,
    /// The last declaration at file scope.
    file_scope: Option<usize>,
    functions: FxHashMap<&'a str, Signature<'a>>,
    never_returning: FxHashSet<&'a str>,
    /// Of the function being lowered.
    frame: Frame<'a>,
    /// The functions that it is inlined in.
    callers: Vec<&'a str>,
    /// Every variable, by its name in the graph.
    variables: BTreeMap<String, Variable>,
    /// For the name of each global and static local, the number that the last of them got.
    last_numbers: FxHashMap<String, usize>,
    /// Those that stand for an object that exists at this point.
    held: FxHashSet<Var>,
    /// Those that stand for a global or a static local.
    lasting: FxHashSet<Var>,
    /// The static locals, by the offset of their declaration.
    statics: FxHashMap<usize, Binding>,
    /// The first value of each global and static variable; `None` if it is zero by default.
    initial: BTreeMap<Var, Option<Expr>>,
    /// The names that are assigned to, or have their address taken, anywhere in the file.
    modified_anywhere: FxHashSet<&'a str>,
    /// Whether a variable's address went where it is no longer followed.
    address_escapes: bool,
    /// An argument that would let a function without a body write through such an address.
    blind_argument: Option<Span>,
    depth: usize,
}

pub(super) fn lower<'a>(
    items: &'a [Item<'a>],
    listing: &'a Listing<'a>,
    never_returning: FxHashSet<&'a str>,
) -> Lowered<Program> {
    let mut lowering = Lowering {
        listing,
        steps: Steps::new(),
        globals: FxHashMap::default(),
        file_scope: None,
        functions: FxHashMap::default(),
        never_returning,
        frame: Frame::default(),
        callers: Vec::new(),
        variables: BTreeMap::new(),
        last_numbers: FxHashMap::default(),
        held: FxHashSet::default(),
        lasting: FxHashSet::default(),
        statics: FxHashMap::default(),
        initial: BTreeMap::new(),
        modified_anywhere: FxHashSet::default(),
        address_escapes: false,
        blind_argument: None,
        depth: 0,
    };
    for item in items {
        item.walk(&mut |expression| lowering.modified_anywhere.extend(expression.modified_name()));
    }
    for item in items {
        match item {
            Item::Declaration(declaration) => lowering.declaration(declaration)?,
            Item::Function(function) => lowering.define(function)?,
        }
    }
    lowering.main()?;
    match lowering.blind_argument.take() {
        Some(span) if lowering.address_escapes => {
            Err(unsupported(&span, "passing a pointer with an unknown target to a function without a body"))
        }
        _ => Ok(lowering.finish()),
    }
}

impl Lowering<'_> {
    fn finish(mut self) -> Program {
        self.steps.map.text.clone_from(&self.listing.source.text);
        let mut set_up = Vec::new();
        for variable in self.variables.values() {
            self.steps.map.addresses.insert(variable.address(), variable.var);
            self.steps.map.pointers.extend(matches!(variable.ty, Type::Pointer(_)).then_some(variable.var));
            set_up.extend(match self.initial.get(&variable.var) {
                Some(value) => Some(Command::Assign(variable.var, value.clone().unwrap_or(constant(0)))),
                None => variable.is_in_range().map(Command::Assume),
            });
        }
        self.steps.finish(&set_up)
    }

    /// Lowers a construct within another, if the limits allow.
    fn nested<T>(&mut self, span: &Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.steps.count(1);
        if self.depth == MAX_NESTING {
            return Err(too_deep(span.clone()).help("a function counts as nested in its caller"));
        }
        self.check_size(span)?;
        self.depth += 1;
        let result = deeper(|| lower(self));
        self.depth -= 1;
        result
    }

    fn check_size(&self, span: &Span) -> Lowered {
        if !self.steps.is_too_large() {
            return Ok(());
        }
        let message = format!("written out, the program is larger than the limit of {MAX_SIZE} operations");
        Err(Mistake::new(span.clone(), message)
            .help("each call is inlined, and each choice within a statement copies it"))
    }

    /// Lowers something that is never run, for its type or its constant value.
    fn detached<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (paths, scratch) = (self.steps.take(), self.steps.scratch_in_use());
        let result = lower(self);
        self.steps.paths = paths;
        self.steps.release(scratch);
        result
    }
}

fn unsupported(span: &Span, construct: &str) -> Mistake {
    Mistake::new(span.clone(), format!("{construct} is not supported"))
}
