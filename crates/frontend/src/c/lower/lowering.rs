//! The state of the walk over a file.

use std::collections::BTreeMap;
use std::rc::Rc;

use absint_arith::{Expr, Int, Var};
use absint_program::{Conventions, Dialect, VarSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::escape::ExternalCall;
use super::scope::{Binding, Frame, Names, Signature, Summary};
use super::steps::{MAX_SIZE, Steps};
use super::value::{Value, Variable};
use crate::MAX_NESTING;
use crate::c::listing::Listing;
use crate::c::syntax::{Declaration, Expression, Function, Item, Kind, Span};
use crate::c::types::{Integer, Machine, Rank, Type, Types};
use crate::error::Mistake;
use crate::nesting::{deeper, too_deep};

pub(super) type Lowered<T = ()> = Result<T, Mistake>;

pub(super) struct Lowering<'a> {
    pub listing: &'a Listing<'a>,
    pub conventions: Conventions,
    /// Whether signed sums, differences and products wrap.
    pub wraps: bool,
    pub types: Types<'a>,
    pub has_packing_pragma: bool,
    pub steps: Steps,
    pub uses: Uses<'a>,

    pub globals: Names<'a>,
    /// The last declaration at file scope.
    pub file_scope: Option<usize>,
    pub functions: FxHashMap<&'a str, Signature<'a>>,
    /// By their symbols.
    pub definitions: FxHashMap<&'a str, &'a Function<'a>>,
    pub summaries: FxHashMap<&'a str, Rc<Summary<'a>>>,
    /// Of the function being lowered.
    pub frame: Frame<'a>,
    /// The functions that it is inlined in.
    pub callers: Vec<&'a str>,

    /// Every variable, by its name in the graph.
    pub variables: BTreeMap<String, Variable>,
    /// For the name of each global and static local, the number that the last of them got.
    pub last_numbers: FxHashMap<String, usize>,
    /// Those that stand for an object that exists at this point.
    pub held: FxHashSet<Var>,
    /// Those that stand for a global or a static local, each with the function that it is local to.
    pub lasting: BTreeMap<Var, Option<&'a str>>,
    /// Those with a name whose address is taken somewhere.
    pub addressed: VarSet,
    /// The symbol of each global.
    pub symbol_names: FxHashMap<&'a str, &'a str>,
    /// The globals, by their symbols, and whether other files can see each.
    pub symbols: BTreeMap<&'a str, (Binding, bool)>,
    /// The static locals, by the offset of their declaration.
    pub statics: FxHashMap<usize, Binding>,
    /// The value before the set-up of each variable that is no input.
    pub initial: BTreeMap<Var, Int>,
    /// The globals and static locals that have been given an initialiser.
    pub initialised: FxHashSet<Var>,
    /// Where each string was first written. Equal ones are one object, as GCC has them.
    pub strings: FxHashMap<Vec<u8>, usize>,
    /// The last address that `malloc` gave.
    pub heap: Option<Variable>,

    pub external_calls: Vec<ExternalCall>,
    /// The variables whose addresses initialise globals.
    pub escaped_at_first: VarSet,
    /// What is true where the present operand of `&&` or `||` is evaluated at all.
    pub guards: Vec<Expr>,
    /// The operands that have been evaluated ahead of their turn.
    pub evaluated: FxHashMap<*const Expression<'a>, Value>,
    /// Whether the expression at hand is lowered only for its type or its constant value.
    pub is_detached: bool,
    depth: usize,
}

/// What the whole file does with names, in any scope.
#[derive(Default)]
pub(super) struct Uses<'a> {
    pub mentioned: FxHashSet<&'a str>,
    /// Assigned to, or addressed.
    pub modified: FxHashSet<&'a str>,
    pub addressed: FxHashSet<&'a str>,
    /// The symbols that `asm` labels name.
    pub labels: FxHashSet<&'a str>,
}

impl<'a> Lowering<'a> {
    pub fn new(items: &'a [Item<'a>], listing: &'a Listing<'a>, dialect: &Dialect) -> Lowering<'a> {
        let mut uses = Uses::default();
        let mut note = |expression: &Expression<'a>| {
            uses.modified.extend(expression.modified_name());
            match expression.kind {
                Kind::Name(name) => _ = uses.mentioned.insert(name),
                Kind::Prefix("&") => uses.addressed.extend(expression.modified_name()),
                _ => {}
            }
        };
        items.iter().for_each(|item| item.walk(&mut note));
        for item in items {
            if let Item::Declaration(Declaration::Names(_, names)) = item {
                uses.labels.extend(names.iter().filter_map(|entry| entry.0.symbol()));
            }
        }
        Lowering {
            listing,
            conventions: dialect.conventions,
            wraps: dialect.wraps,
            types: Types::new(Machine::of(dialect)),
            has_packing_pragma: false,
            steps: Steps::new(),
            uses,
            globals: Names::default(),
            file_scope: None,
            functions: FxHashMap::default(),
            definitions: FxHashMap::default(),
            summaries: FxHashMap::default(),
            frame: Frame::default(),
            callers: Vec::new(),
            variables: BTreeMap::new(),
            last_numbers: FxHashMap::default(),
            held: FxHashSet::default(),
            lasting: BTreeMap::new(),
            addressed: VarSet::default(),
            symbol_names: FxHashMap::default(),
            symbols: BTreeMap::new(),
            statics: FxHashMap::default(),
            initial: BTreeMap::new(),
            initialised: FxHashSet::default(),
            strings: FxHashMap::default(),
            heap: None,
            external_calls: Vec::new(),
            escaped_at_first: VarSet::default(),
            guards: Vec::new(),
            evaluated: FxHashMap::default(),
            is_detached: false,
            depth: 0,
        }
    }

    pub fn machine(&self) -> Machine {
        self.types.machine
    }

    /// Whether the graph has to be the one that a certificate without conventions is about: with the
    /// same variables, locations and blocks, in the same order.
    pub fn is_unrecorded(&self) -> bool {
        self.conventions == Conventions::Unrecorded
    }

    /// Whether a sum, a difference or a product that leaves the type is undefined.
    pub fn can_overflow(&self, ty: Integer) -> bool {
        ty.signed && ty.rank >= Rank::Int && self.conventions.has_machine_integers() && !self.wraps
    }

    pub fn pointer_to_void(&mut self) -> Type {
        self.types.pointer_to(Type::Void)
    }

    /// Lowers a construct within another, if the limits allow.
    pub fn nested<T>(&mut self, span: &Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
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

    pub fn check_size(&self, span: &Span) -> Lowered {
        if !self.steps.is_too_large() {
            return Ok(());
        }
        let message = format!("written out, the program is larger than the limit of {MAX_SIZE} operations");
        Err(Mistake::new(span.clone(), message)
            .help("each call is inlined, and each choice within a statement copies it"))
    }

    /// Lowers something that is never run, for its type or its constant value.
    pub fn detached<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (paths, scratch) = (self.steps.take(), self.steps.scratch_in_use());
        let was_detached = std::mem::replace(&mut self.is_detached, true);
        let result = lower(self);
        (self.steps.paths, self.is_detached) = (paths, was_detached);
        self.steps.release(scratch);
        result
    }
}
