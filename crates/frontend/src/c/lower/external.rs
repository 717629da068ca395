//! What lies outside the file: functions without a body, and what they and devices can change.
//!
//! A change that another file certainly could make gives any value, and a counterexample may use
//! it. One that is only not ruled out gives an unknown value, on which no counterexample can rest.

use std::collections::BTreeMap;

use absint_arith::{Expr, Var};
use absint_program::{Destination, ExternalFunction, ExternalVariable, InputOrigin, Role};
use itertools::Itertools;

use super::escape::{Escaped, ExternalCall};
use super::lowering::Lowering;
use super::scope::{Binding, Callee, Place, Signature, Summary};
use super::steps::{Draft, Escape, Note, start};
use super::value::{Argument, FIRST_ADDRESS, Pointer, Target, Value, Variable};
use crate::c::syntax::{Item, Kind, Span};
use crate::c::types::{Float, Type};
use crate::terms::{all, as_constant, constant};

impl<'a> Lowering<'a> {
    /// Lists the functions that another file has to define. If any can change things, the pointers
    /// that it can see are no longer followed.
    pub(super) fn survey_calls(&mut self, items: &'a [Item<'a>]) {
        let mut called = BTreeMap::new();
        for item in items {
            item.walk(&mut |expression| {
                if let (Kind::Call, [function, arguments @ ..]) = (&expression.kind, &expression.operands[..])
                    && let Kind::Name(name) = function.kind
                {
                    called.insert(name, !arguments.is_empty());
                }
            });
        }
        let mut has_foreign_calls = false;
        for (name, has_arguments) in called {
            let signature = self.signature(name);
            let (role, result) = match self.classify(name, has_arguments) {
                Some(Callee::Builtin(builtin)) => match builtin.role(name) {
                    Some(role) => (role, builtin.result().filter(|_| !self.functions.contains_key(name))),
                    None => continue,
                },
                Some(Callee::Foreign) => {
                    has_foreign_calls |= !signature.is_pure;
                    (if signature.never_returns { Role::Exit } else { Role::Input }, None)
                }
                _ => continue,
            };
            let is_check = matches!(role, Role::Assert | Role::Assume);
            let parameters =
                is_check.then(|| spelling(signature.parameters.first().copied().unwrap_or(Type::INT)));
            let result = spelling(result.unwrap_or(signature.result));
            let function = ExternalFunction { role, result, parameters: parameters.into_iter().collect() };
            self.steps.map.outside.functions.insert(signature.symbol.to_owned(), function);
        }
        let is_exposed =
            |name: &str| self.symbol_names.get(name).is_some_and(|symbol| self.symbols[symbol].1);
        for (name, binding) in
            self.globals.ordinary.iter_mut().filter(|_| has_foreign_calls && self.conventions.is_open())
        {
            if let (Binding::Variable(pointer, target), true) = (binding, is_exposed(name)) {
                if let Target::Variable(variable) = target {
                    self.escaped_at_first.insert(variable.var);
                }
                if !pointer.is_const {
                    *target = Target::Unknown;
                }
            }
        }
    }

    /// Records a global that other files can see, or have to define.
    pub(super) fn declare_to_other_files(
        &mut self,
        name: &str,
        symbol: &str,
        binding: &Binding,
        is_defined: bool,
    ) {
        let (var, declaration) = match binding {
            Binding::Variable(variable, _) => (Some(variable.var), format!("{} @", spelling(variable.ty))),
            Binding::Unmodelled(ty, _) if self.uses.mentioned.contains(name) => {
                (None, format!("_Alignas(16) char @[{}]", self.types.size(ty.ty).unwrap_or(4096).max(1)))
            }
            _ => return,
        };
        let variable = ExternalVariable { var, declaration, is_defined };
        self.steps.map.outside.variables.entry(symbol.to_owned()).or_insert(variable).is_defined |=
            is_defined;
    }

    pub(super) fn note_input(&mut self, origin: InputOrigin) {
        self.steps.note(Note::Input(all(self.guards.iter().cloned()), origin));
    }

    /// Any value of a type, and the variable that has it.
    pub(super) fn any_value(&mut self, ty: Type, span: &Span) -> (Value, Option<Var>) {
        if !ty.is_scalar() {
            return (Value::of_unmodelled(ty, span), None);
        }
        let (machine, range) = (self.machine(), ty.as_integer().and_then(|ty| self.machine().range(ty)));
        match ty {
            Type::Integer(ty) if self.is_unrecorded() => (Value::Number(self.arbitrary(ty)), None),
            Type::Pointer(pointee) if self.is_unrecorded() => {
                (Value::Pointer(Pointer { address: Expr::Nondet, pointee, target: Target::Unknown }), None)
            }
            _ => {
                let var = self.chosen(range.as_ref());
                (Variable::plain(var, ty).value(Target::Unknown, machine), Some(var))
            }
        }
    }

    /// A call of a function in another file or, if it `is_of_library`, of one that has a meaning which
    /// absint lacks. It gives a value, and may change the variables that it is handed.
    pub(super) fn call_external(
        &mut self,
        name: &str,
        signature: &Signature,
        is_of_library: bool,
        arguments: &[Argument],
        (is_used, span): (bool, &Span),
    ) -> Value {
        let reaches_far = !is_of_library && !signature.is_pure && self.conventions.is_open();
        let (mut given, mut leads_further) = (Vec::new(), false);
        for (index, (value, _)) in arguments.iter().enumerate().filter(|_| !signature.is_pure) {
            let is_read_only = matches!(signature.parameters.get(index), Some(&Type::Pointer(to)) if self.types[to].is_const);
            leads_further |= match value {
                Value::Pointer(Pointer { target: Target::Variable(variable), .. }) => {
                    if !is_read_only && !variable.is_const {
                        self.steps.resume();
                        self.forget(*variable);
                        given.push((through_pointer(*variable, Some(index)), variable.var));
                        if is_of_library {
                            self.steps.note(Note::Unknown(variable.var, format!("what `{name}` writes")));
                        }
                    }
                    if reaches_far {
                        let escape = if is_read_only { Escape::Perhaps } else { Escape::Surely };
                        self.steps.note(Note::Escape(variable.var, escape));
                    }
                    self.types.may_hold_pointer(variable.ty)
                }
                Value::Pointer(Pointer { target: Target::Storage(storage), .. }) => storage.may_hold_pointer,
                Value::Pointer(Pointer { address, pointee, .. }) => {
                    let is_harmless = is_read_only && !self.types.may_hold_pointer(self.types[*pointee].ty);
                    !is_harmless && as_constant(address).is_none_or(|value| *value >= FIRST_ADDRESS.into())
                }
                other => self.types.may_hold_pointer(other.ty()),
            };
        }
        let wants_result = (is_used || self.is_unrecorded()) && !signature.never_returns;
        let (result, var) = self.any_value(if wants_result { signature.result } else { Type::Void }, span);
        match var {
            Some(var) if is_of_library => {
                self.steps.note(Note::Unknown(var, format!("the result of `{name}`")))
            }
            _ => given.extend(var.map(|var| (Destination::Result, var))),
        }
        if !is_of_library {
            self.widen_parameters(signature.symbol, arguments, &given);
        }
        if reaches_far || (leads_further && !self.is_unrecorded()) {
            self.reach_further(name, reaches_far.then(|| signature.symbol.to_owned()), given.clone());
        }
        if !is_of_library && !reaches_far {
            self.note_input(InputOrigin::Call(signature.symbol.to_owned(), given));
        }
        let taken = &mut self.steps.map.outside.taken_to_return;
        if signature.never_returns {
            self.steps.exit();
        } else if !self.steps.paths.is_empty() && !taken.iter().any(|used| used == name) {
            taken.push(name.to_owned());
        }
        result
    }

    /// Gives the definition of a function as many parameters as a call needs that writes through them.
    pub(super) fn widen_parameters(
        &mut self,
        symbol: &str,
        arguments: &[Argument],
        given: &[(Destination, Var)],
    ) {
        let function = self.steps.map.outside.functions.get_mut(symbol);
        if let Some(function) = function.filter(|function| function.parameters.len() < arguments.len())
            && given.iter().any(|entry| matches!(entry.0, Destination::Pointer { .. }))
        {
            function.parameters = arguments.iter().map(|argument| spelling(argument.0.ty())).collect();
        }
    }

    /// What else the call changes is known only once the whole graph is.
    fn reach_further(&mut self, name: &str, foreign_symbol: Option<String>, given: Vec<(Destination, Var)>) {
        if foreign_symbol.is_some() {
            self.steps.resume();
        }
        self.steps.may_change(|var| self.addressed.contains(var) || self.lasting.contains_key(&var));
        let alive = self.addressed.iter().filter(|var| self.held.contains(var)).collect_vec();
        self.steps.count(alive.len());
        self.steps.note(Note::External(self.external_calls.len()));
        self.external_calls.push(ExternalCall { name: name.to_owned(), foreign_symbol, given, alive });
    }

    /// Adds to the blocks what external calls change besides their arguments, and what devices do.
    pub(super) fn settle_outside_changes(&mut self) {
        let variables: BTreeMap<Var, Variable> =
            self.variables.values().map(|variable| (variable.var, *variable)).collect();
        let lasting = self.lasting.keys().map(|var| variables[var]);
        let volatile = lasting.filter(|&variable| self.is_volatile(variable)).collect_vec();
        if self.external_calls.is_empty() && volatile.is_empty() {
            return;
        }
        let visible = self.symbols.iter().filter_map(|(symbol, entry)| match entry {
            (Binding::Variable(variable, _), true) if !variable.is_const => Some((variable.var, *symbol)),
            _ => None,
        });
        let outside =
            Reach { visible: visible.collect(), by_calling_back: self.changed_by_calling_back(), variables };
        let at_start = Escaped { perhaps: self.escaped_at_first.iter().collect(), ..Escaped::default() };
        let escaped = Escaped::throughout(&self.steps, at_start);
        let mut blocks = std::mem::take(&mut self.steps.blocks);
        for (from, draft, _) in &mut blocks {
            let Some(mut escaped) = escaped[from.index()].clone().filter(|_| !self.steps.is_too_large())
            else {
                continue;
            };
            let Draft { block, notes } = std::mem::take(draft);
            let (size, mut commands) = (block.commands.len(), block.commands.into_iter());
            draft.block.line = block.line;
            let changed = volatile.iter().filter(|_| *from != start());
            draft.block.commands.extend(changed.flat_map(|variable| variable.forget(self.machine())));
            let mut taken = 0;
            for (position, note) in notes {
                draft
                    .block
                    .commands
                    .extend(commands.by_ref().take(position - std::mem::replace(&mut taken, position)));
                escaped.follow(&note);
                match note {
                    Note::External(index) => {
                        self.add_changes(&self.external_calls[index], &outside, &escaped, draft)
                    }
                    _ => draft.notes.push((draft.block.commands.len(), note)),
                }
            }
            draft.block.commands.extend(commands);
            self.steps.count(4 * (draft.block.commands.len() - size));
        }
        self.steps.blocks = blocks;
    }

    fn add_changes(&self, call: &ExternalCall, reach: &Reach, escaped: &Escaped, draft: &mut Draft) {
        let is_foreign = call.foreign_symbol.is_some();
        let exists = |var: &&Var| self.lasting.contains_key(var) || call.alive.contains(var);
        let far = reach.visible.keys().chain(&reach.by_calling_back).filter(|_| is_foreign);
        let mut given = call.given.clone();
        for &var in escaped.perhaps.iter().filter(exists).chain(far).unique() {
            let variable = reach.variables[&var];
            if (variable.is_const && self.lasting.contains_key(&var))
                || call.given.iter().any(|entry| entry.1 == var)
            {
                continue;
            }
            draft.block.commands.extend(variable.forget(self.machine()));
            match reach.visible.get(&var) {
                Some(&symbol) if is_foreign => given.push((Destination::Global(symbol.to_owned()), var)),
                _ if is_foreign && escaped.surely.contains(&var) && !variable.is_const => {
                    given.push((through_pointer(variable, None), var))
                }
                _ => {
                    let cause = format!(
                        "whether `{}` changes `{}`",
                        call.name,
                        self.steps.builder.variable_name(var)
                    );
                    draft.notes.push((draft.block.commands.len(), Note::Unknown(var, cause)));
                }
            }
        }
        let input = call
            .foreign_symbol
            .clone()
            .map(|symbol| Note::Input(constant(1), InputOrigin::Call(symbol, given)));
        draft.notes.extend(input.map(|input| (draft.block.commands.len(), input)));
    }

    /// The variables that another file could change, or get the address of, by calling this one's functions.
    fn changed_by_calling_back(&mut self) -> Vec<Var> {
        if self.external_calls.iter().all(|call| call.foreign_symbol.is_none()) {
            return Vec::new();
        }
        let is_exported = |name: &&str| *name != "main" && !self.functions[name].is_static;
        let exported =
            self.definitions.values().filter(|function| is_exported(&function.declarator.name.text)).copied();
        let mut all = Summary::default();
        for function in exported.sorted_by_key(|function| function.declarator.name.text).collect_vec() {
            all.absorb(&self.summary_of_function(function));
        }
        let place = |var: Var| self.lasting[&var].map_or(Place::Variable(var), Place::Statics);
        let is_changed = |&var: &Var| {
            all.writes.contains(&place(var))
                || (self.addressed.contains(var) && all.reads.contains(&place(var)))
        };
        let pointed_to =
            self.globals.ordinary.values().chain(self.statics.values()).filter_map(|binding| match binding {
                Binding::Variable(pointer, Target::Variable(target))
                    if all.reads.contains(&place(pointer.var)) =>
                {
                    Some(target.var)
                }
                _ => None,
            });
        self.lasting.keys().copied().filter(is_changed).chain(pointed_to).sorted().dedup().collect()
    }
}

/// What a function in another file can get at without being handed it.
struct Reach<'a> {
    variables: BTreeMap<Var, Variable>,
    /// The globals that it can name and change, with their symbols.
    visible: BTreeMap<Var, &'a str>,
    by_calling_back: Vec<Var>,
}

pub(super) fn through_pointer(variable: Variable, argument: Option<usize>) -> Destination {
    Destination::Pointer { pointee: spelling(variable.ty), argument }
}

/// A type that is passed and returned as this one is, if it is a scalar.
fn spelling(ty: Type) -> String {
    match ty {
        Type::Integer(ty) => ty.spelling(),
        Type::Pointer(_) => "void *".to_owned(),
        Type::Float(Float::Single) => "float".to_owned(),
        Type::Float(Float::Double) => "double".to_owned(),
        Type::Float(Float::Extended) => "long double".to_owned(),
        _ => "void".to_owned(),
    }
}
