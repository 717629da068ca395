//! Declaring and looking up names, and which variable of the graph stands for each object.

use absint_arith::{Expr, Int, Var};
use absint_budget as budget;
use absint_program::Declared;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::lowering::{Lowered, Lowering};
use super::scope::{Binding, Names};
use super::value::Variable;
use crate::c::syntax::Name;
use crate::c::types::{Integer, Qualified, Rank, Type};
use crate::error::{Mistake, nearest};

impl<'a> Lowering<'a> {
    pub(super) fn in_block<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = self.frame.scope;
        self.frame.blocks.push(Names::default());
        let result = lower(self)?;
        for var in self.frame.blocks.pop().into_iter().flat_map(|block| block.automatic) {
            self.held.remove(&var);
        }
        self.frame.scope = outer;
        Ok(result)
    }

    /// Innermost first.
    pub(super) fn scopes(&self) -> impl Iterator<Item = &Names<'a>> {
        self.frame.blocks.iter().rev().chain([&self.globals])
    }

    pub(super) fn innermost(&mut self) -> &mut Names<'a> {
        self.frame.blocks.last_mut().unwrap_or(&mut self.globals)
    }

    pub(super) fn look_up(&self, name: &str) -> Option<Binding> {
        let integer = |rank, signed| Some(Binding::Type(Type::Integer(Integer { rank, signed }).into()));
        self.scopes().find_map(|names| names.ordinary.get(name)).cloned().or(match name {
            "__int128_t" | "__uint128_t" => integer(Rank::Int128, name == "__int128_t"),
            // Since C23 these need no header.
            "bool" => integer(Rank::Bool, false),
            "true" | "false" => Some(Binding::Constant(Int::new((name == "true").into()), Integer::INT)),
            _ => None,
        })
    }

    pub(super) fn undeclared(&self, name: &Name) -> Mistake {
        let known = self.scopes().flat_map(|names| names.ordinary.keys().copied());
        not_declared(name, known.sorted())
    }

    /// Gives a name its meaning in the innermost block, or in the file.
    pub(super) fn bind(&mut self, name: &Name<'a>, binding: Binding) -> Lowered {
        let var = if let Binding::Variable(variable, _) = binding { Some(variable.var) } else { None };
        self.steps.count(1 + name.text.len() / size_of::<Expr>());
        match (self.innermost().ordinary.insert(name.text, binding.clone()), binding) {
            (None, _) => {}
            (Some(Binding::Function), Binding::Function) => return Ok(()),
            (Some(Binding::Type(earlier)), Binding::Type(ty)) if earlier == ty => return Ok(()),
            _ => return Err(declared_twice(name)),
        }
        if var.is_none() && self.frame.function.is_none() {
            return Ok(());
        }
        let declarations = &mut self.steps.map.declarations;
        declarations.push(Declared { name: name.text.to_owned(), var, outer: self.frame.scope });
        self.frame.scope = Some(declarations.len() - 1);
        if self.frame.function.is_none() {
            self.file_scope = self.frame.scope;
        }
        Ok(())
    }

    /// Changes the meaning of a name that the innermost block has declared.
    pub(super) fn rebind(&mut self, name: &'a str, binding: Binding) {
        self.innermost().ordinary.insert(name, binding);
    }

    /// A variable for a local that lasts until its block ends, and whether it is new. Locals of one
    /// name and representation share a variable if they never exist at once.
    pub(super) fn automatic_variable(&mut self, name: &str, ty: Qualified) -> (Variable, bool) {
        let known = self.variables.len();
        let variable = self.variable(name, ty, true);
        self.innermost().automatic.push(variable.var);
        (variable, self.variables.len() > known)
    }

    /// A variable for an object that lasts as long as the program.
    pub(super) fn lasting_variable(&mut self, name: &str, ty: Qualified) -> Variable {
        let variable = self.variable(name, ty, false);
        self.lasting.insert(variable.var, self.frame.function);
        variable
    }

    /// Whether a scalar type is a pointer, and the width and sign of the integer that it is or points to.
    pub(super) fn representation(&self, ty: Type) -> (bool, Option<(u32, bool)>) {
        let (is_pointer, ty) =
            if let Type::Pointer(to) = ty { (true, self.types[to].ty) } else { (false, ty) };
        (is_pointer, ty.as_integer().map(|ty| (self.machine().bits(ty), ty.signed)))
    }

    /// A global, or else a local of `main`, has its own name. Any other is `function.name`.
    fn variable(&mut self, own_name: &str, ty: Qualified, may_share: bool) -> Variable {
        let is_global = matches!(
            self.globals.ordinary.get(own_name),
            Some(Binding::Variable(..) | Binding::Unmodelled(..))
        );
        let base = match self.frame.function {
            Some(function) if function != "main" || is_global => format!("{function}.{own_name}"),
            _ => own_name.to_owned(),
        };
        // One that is not shared needs a new name, and all up to the last such are taken.
        let first = if may_share { 1 } else { self.last_numbers.get(&base).copied().unwrap_or(1) };
        let is_free = |variable: &Variable| {
            may_share
                && self.representation(variable.ty) == self.representation(ty.ty)
                && !self.held.contains(&variable.var)
        };
        let numbered = |number| (number, if number == 1 { base.clone() } else { format!("{base}.{number}") });
        let mut candidates = (first..).inspect(|_| budget::spend(4)).map(numbered);
        let (number, name) = candidates
            .find(|(_, name)| self.variables.get(name).is_none_or(is_free))
            .expect("there is no last");
        if !may_share {
            self.last_numbers.insert(base, number);
        }
        let var = self.steps.builder.variable(&name);
        let variable = Variable { var, ty: ty.ty, is_const: ty.is_const, is_volatile: ty.is_volatile };
        self.variables.insert(name, variable);
        self.held.insert(var);
        self.addressed.extend(self.uses.addressed.contains(own_name).then_some(var));
        variable
    }

    /// A jump into the scope of a local leaves it with any value.
    pub(super) fn enter_scope(&mut self, from: Option<usize>, to: Option<usize>) {
        let (map, mut from) = (&self.steps.map, self.steps.map.chain(from).peekable());
        let is_entered = |&index: &usize| {
            while from.next_if(|&position| position > index).is_some() {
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
            let is_local = |variable: &&Variable| {
                entered.contains(&variable.var) && !self.lasting.contains_key(&variable.var)
            };
            let locals = self.variables.values().filter(is_local).copied().collect_vec();
            locals.into_iter().for_each(|variable| self.leave_uninitialised(variable));
        }
    }
}

pub(super) fn not_declared<'k>(name: &Name, known: impl IntoIterator<Item = &'k str>) -> Mistake {
    let mistake = Mistake::new(name.span.clone(), format!("`{}` is not declared", name.text));
    match nearest(name.text, known) {
        Some((nearest, ..=2)) => mistake.suggesting(nearest),
        _ => mistake,
    }
}

pub(super) fn declared_twice(name: &Name) -> Mistake {
    Mistake::new(name.span.clone(), format!("`{}` is already declared", name.text))
}
