//! What names mean, and which variable of the graph stands for each object.

use absint_arith::{Expr, Int, Var, budget};
use absint_program::{Command, Declared};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::within;
use super::statement::Jumps;
use super::value::Target;
use super::{Lowered, Lowering};
use crate::c::syntax::{Function, Name};
use crate::c::types::{Integer, Type};
use crate::error::{Mistake, nearest};

/// An integer or a pointer. It holds a value of its type in every state that a run comes to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Variable {
    pub var: Var,
    pub ty: Type,
}

#[derive(Clone)]
pub(super) enum Binding {
    /// With what it points to, if it is a pointer that never changes.
    Variable(Variable, Target),
    /// An object whose value is not kept, and the complaint for when that value matters.
    Unmodelled(Type, Mistake),
    Constant(Int),
    Type(Type),
    Function,
}

/// One inlined copy of a function, or the file outside all of them.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub function: Option<&'a str>,
    blocks: Vec<Block<'a>>,
    /// The last declaration in scope.
    pub scope: Option<usize>,
    /// The names that the function assigns to, or takes the address of.
    pub modified: FxHashSet<&'a str>,
    /// Where `return` leaves its value.
    pub result: Option<Variable>,
    pub jumps: Jumps<'a>,
}

#[derive(Default)]
struct Block<'a> {
    names: FxHashMap<&'a str, Binding>,
    /// The variables that are free again when it ends.
    automatic: Vec<Var>,
}

impl Variable {
    pub fn is_in_range(self) -> Option<Expr> {
        Some(within(&Expr::Var(self.var), &self.ty.as_integer()?.range()?))
    }

    /// The commands that give it any value of its type.
    pub fn forget(self) -> impl Iterator<Item = Command> {
        [Command::Assign(self.var, Expr::Nondet)].into_iter().chain(self.is_in_range().map(Command::Assume))
    }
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

impl<'a> Lowering<'a> {
    pub(super) fn in_block<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = self.frame.scope;
        self.frame.blocks.push(Block::default());
        let result = lower(self)?;
        for var in self.frame.blocks.pop().into_iter().flat_map(|block| block.automatic) {
            self.held.remove(&var);
        }
        self.frame.scope = outer;
        Ok(result)
    }

    pub(super) fn look_up(&self, name: &str) -> Option<Binding> {
        let local = self.frame.blocks.iter().rev().find_map(|block| block.names.get(name));
        local.or_else(|| self.globals.get(name)).cloned().or(match name {
            // Since C23 these need no header.
            "bool" => Some(Binding::Type(Type::Integer(Integer::BOOL))),
            "true" | "false" => Some(Binding::Constant(Int::new((name == "true").into()))),
            _ => None,
        })
    }

    pub(super) fn undeclared(&self, name: &Name) -> Mistake {
        let locals = self.frame.blocks.iter().flat_map(|block| block.names.keys());
        let known = locals.chain(self.globals.keys());
        let mistake = Mistake::new(name.span.clone(), format!("`{}` is not declared", name.text));
        match nearest(name.text, known.copied().sorted()) {
            Some((nearest, ..=2)) => mistake.suggesting(nearest),
            _ => mistake,
        }
    }

    /// Gives a name its meaning in the innermost block, or in the file.
    pub(super) fn bind(&mut self, name: &Name<'a>, binding: Binding) -> Lowered {
        let var = if let Binding::Variable(variable, _) = binding { Some(variable.var) } else { None };
        self.steps.count(1 + name.text.len() / size_of::<Expr>());
        let names = self.frame.blocks.last_mut().map_or(&mut self.globals, |block| &mut block.names);
        match (names.insert(name.text, binding.clone()), binding) {
            (None, _) => {}
            (Some(Binding::Function), Binding::Function) => return Ok(()),
            (Some(Binding::Type(earlier)), Binding::Type(ty)) if earlier == ty => return Ok(()),
            _ => return Err(declared_twice(name)),
        }
        let declarations = &mut self.steps.map.declarations;
        declarations.push(Declared { name: name.text.to_owned(), var, outer: self.frame.scope });
        self.frame.scope = Some(declarations.len() - 1);
        if self.frame.function.is_none() {
            self.file_scope = self.frame.scope;
        }
        Ok(())
    }

    /// Changes the meaning of a name that the innermost block has just declared.
    pub(super) fn rebind(&mut self, name: &'a str, binding: Binding) {
        self.frame.blocks.last_mut().expect("a local is in a block").names.insert(name, binding);
    }

    /// A variable for a local that lasts until its block ends, and whether it is new. Locals of one
    /// name and type share a variable if they never exist at once.
    pub(super) fn automatic_variable(&mut self, name: &str, ty: Type) -> (Variable, bool) {
        let known = self.variables.len();
        let variable = self.variable(name, ty, true);
        self.frame.blocks.last_mut().expect("a local is in a block").automatic.push(variable.var);
        (variable, self.variables.len() > known)
    }

    /// A variable for an object that lasts as long as the program.
    pub(super) fn lasting_variable(&mut self, name: &str, ty: Type) -> Variable {
        let variable = self.variable(name, ty, false);
        self.lasting.insert(variable.var);
        variable
    }

    /// A global, or else a local of `main`, has its own name. Any other is `function.name`.
    fn variable(&mut self, name: &str, ty: Type, may_share: bool) -> Variable {
        let is_global =
            matches!(self.globals.get(name), Some(Binding::Variable(..) | Binding::Unmodelled(..)));
        let base = match self.frame.function {
            Some(function) if function != "main" || is_global => format!("{function}.{name}"),
            _ => name.to_owned(),
        };
        // One that is not shared needs a new name, and all up to the last such are taken.
        let first = if may_share { 1 } else { self.last_numbers.get(&base).copied().unwrap_or(1) };
        let is_free =
            |variable: &Variable| may_share && variable.ty == ty && !self.held.contains(&variable.var);
        let numbered = |number| (number, if number == 1 { base.clone() } else { format!("{base}.{number}") });
        let mut candidates = (first..).inspect(|_| budget::spend(4)).map(numbered);
        let (number, name) = candidates
            .find(|(_, name)| self.variables.get(name).is_none_or(is_free))
            .expect("there is no last");
        if !may_share {
            self.last_numbers.insert(base, number);
        }
        let variable = Variable { var: self.steps.builder.variable(&name), ty };
        self.variables.insert(name, variable);
        self.held.insert(variable.var);
        variable
    }

    /// A jump into the scope of a local leaves it with any value.
    pub(super) fn enter_scope(&mut self, from: Option<usize>, to: Option<usize>) {
        let (map, mut from) = (&self.steps.map, self.steps.map.chain(from).peekable());
        let is_entered = |&index: &usize| {
            while from.next_if(|&own| own > index).is_some() {
                budget::spend(1);
            }
            budget::spend(1);
            from.peek() != Some(&index)
        };
        let entered: FxHashSet<Var> =
            map.chain(to).take_while(is_entered).filter_map(|index| map.declarations[index].var).collect();
        drop(from);
        if !entered.is_empty() {
            budget::spend(self.variables.len());
            let is_automatic = |var| !self.lasting.contains(&var);
            let locals =
                self.variables.values().filter(|own| entered.contains(&own.var) && is_automatic(own.var));
            locals.flat_map(|variable| variable.forget()).for_each(|command| self.steps.append(command));
        }
    }
}

pub(super) fn declared_twice(name: &Name) -> Mistake {
    Mistake::new(name.span.clone(), format!("`{}` is already declared", name.text))
}
