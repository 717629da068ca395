//! Declarations of objects, types and functions.

use absint_arith::{Expr, Int};
use absint_program::{InputOrigin, Undefined};

use super::lowering::{Lowered, Lowering};
use super::names::declared_twice;
use super::scope::{Binding, Frame, Signature, Stepping};
use super::specifiers::{INFERRED, attributes, storage_class};
use super::steps::{Escape, Note};
use super::value::{Target, Variable, complaint, unsupported};
use crate::c::attributes::Attribute;
use crate::c::syntax::{Declaration, Declarator, Derivation, Expression, Function, Kind, Name, Specifier};
use crate::c::types::{Qualified, Type};
use crate::error::Mistake;
use crate::terms::as_constant;

impl<'a> Lowering<'a> {
    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>) -> Lowered {
        let (specifiers, names) = match declaration {
            Declaration::Names(specifiers, names) => (specifiers, names),
            Declaration::StaticAssertion(condition) if self.constant_value(condition)?.is_zero() => {
                return Err(Mistake::new(condition.span.clone(), "this static assertion is false"));
            }
            Declaration::StaticAssertion(_) => return Ok(()),
        };
        let (base, storage) = (self.base_type(specifiers)?, storage_class(specifiers));
        for (declarator, value) in names {
            let (name, value) = (&declarator.name, value.as_ref());
            if self.frame.stepping == Stepping::SetUp && self.callers.is_empty() {
                self.continue_set_up(declarator.sizes().chain(value));
            }
            let mut ty = self.declared_type(base, specifiers, declarator)?;
            self.evaluate_sizes(declarator)?;
            if let Some(value) = value {
                ty.ty = self.completed(ty.ty, value)?;
            }
            if !matches!(ty.ty, Type::Function(_)) {
                refused_attribute(specifiers, declarator).map_or(Ok(()), Err)?;
            }
            match (storage, ty.ty) {
                (Some("typedef"), _) => self.bind(name, Binding::Type(ty))?,
                (_, Type::Function(result)) => {
                    self.declare_function(self.types[result].ty, specifiers, declarator)?
                }
                (_, Type::Void) => {
                    return Err(Mistake::new(name.span.clone(), "a variable cannot be `void`"));
                }
                _ if self.frame.function.is_none() => self.global(declarator, ty, storage, value)?,
                (Some("extern"), _) => self.local_extern(declarator, ty)?,
                (Some(_), _) => self.static_local(name, ty, value)?,
                (None, _) => self.local(name, ty, value)?,
            }
        }
        Ok(())
    }

    /// The type, with what only the initialiser says of it.
    fn completed(&mut self, ty: Type, value: &'a Expression<'a>) -> Lowered<Type> {
        let (element, items) = match (ty, &value.kind) {
            (INFERRED, _) => {
                let ty = self.type_of(value)?.ty;
                return Ok(self.types.decayed(ty));
            }
            (Type::Array(element, None), Kind::List) => (element, &value.operands[..]),
            (Type::Array(element, None), _) => (element, std::slice::from_ref(value)),
            _ => return Ok(ty),
        };
        let of_element = self.types[element].ty;
        if let ([string @ Expression { kind: Kind::Strings(_), .. }], Type::Integer(_)) = (items, of_element)
            && let Type::Array(_, length) = self.type_of(string)?.ty
        {
            return Ok(Type::Array(element, length));
        }
        let (mut length, mut next) = (0, Some(0));
        for mut item in items {
            if let Kind::Designated(index) = &item.kind {
                (next, item) =
                    (index.as_deref().and_then(|index| self.constant_length(index)), &item.operands[0]);
            }
            // Where braces are left out, the items are not the elements.
            let is_element =
                !matches!(of_element, Type::Array(..) | Type::Record(_)) || matches!(item.kind, Kind::List);
            next = next.filter(|_| is_element).and_then(|index: u64| index.checked_add(1));
            let Some(count) = next else { return Ok(ty) };
            length = length.max(count);
        }
        Ok(Type::Array(element, Some(length)))
    }

    /// No array is kept, so a size matters only for its effects, and if it is undefined.
    fn evaluate_sizes(&mut self, declarator: &'a Declarator<'a>) -> Lowered {
        let (is_checked, is_global) =
            (self.conventions.has_machine_integers(), self.frame.function.is_none());
        let matters = |size| self.has_effects(size) || (is_checked && self.constant_length(size).is_none());
        if is_global || !declarator.sizes().any(matters) {
            return Ok(());
        }
        self.step(&declarator.name.span, |this| {
            declarator.sizes().try_for_each(|size| {
                if !is_checked {
                    return this.discard(size);
                }
                let length = this.full_value(size)?.number(&size.span)?;
                let length = this.reduce(length);
                let positive = (Int::ONE, this.machine().limits(length.ty).1);
                this.confined(length, &positive, Undefined::ArraySize);
                Ok(())
            })
        })
    }

    fn declare_function(
        &mut self,
        result: Type,
        specifiers: &[Specifier<'a>],
        declarator: &'a Declarator<'a>,
    ) -> Lowered {
        let name = &declarator.name;
        let is_in_system_header = self.listing.is_in_system_header(name.span.start);
        let has = |wanted| attributes(specifiers, declarator).any(|attribute| attribute.0 == wanted);
        let complaint = refused_attribute(specifiers, declarator);
        if let Some(complaint) = complaint.clone().filter(|_| !has(Attribute::Refused("returns_twice"))) {
            return Err(complaint);
        }
        // Of the library, a certificate without conventions knows only the result of these two.
        let is_known = !self.is_unrecorded() || matches!(name.text, "malloc" | "calloc");
        if is_in_system_header && !(is_known && self.uses.mentioned.contains(name.text)) {
            return Ok(());
        }
        let mut parameters = Vec::new();
        if let Some(Derivation::Function(written)) = declarator.derivations.first() {
            for parameter in written {
                // The size of an array can name an earlier parameter, and does not matter here.
                let ty = self.in_block(|this| {
                    let base = this.base_type(&parameter.specifiers)?;
                    this.declared_type(base, &parameter.specifiers, &parameter.declarator)
                })?;
                parameters.extend((ty.ty != Type::Void).then(|| self.types.decayed(ty.ty)));
            }
        }
        let (earlier, label) = (self.functions.get(name.text), label(declarator)?);
        let had = |flag: fn(&Signature) -> bool| earlier.is_some_and(flag);
        let signature = Signature {
            result,
            parameters: earlier
                .filter(|_| parameters.is_empty())
                .map_or(parameters.into(), |signature| signature.parameters.clone()),
            symbol: label.or(earlier.map(|signature| signature.symbol)).unwrap_or(name.text),
            is_static: storage_class(specifiers) == Some("static") || had(|signature| signature.is_static),
            is_in_system_header: is_in_system_header || had(|signature| signature.is_in_system_header),
            never_returns: has(Attribute::NoReturn) || had(|signature| signature.never_returns),
            is_pure: has(Attribute::Pure) || had(|signature| signature.is_pure),
            complaint: complaint.or(earlier.and_then(|signature| signature.complaint.clone())),
        };
        self.functions.insert(name.text, signature);
        self.bind(name, Binding::Function)
    }

    pub(super) fn define(&mut self, function: &'a Function<'a>) -> Lowered {
        let Function { specifiers, declarator, .. } = function;
        let (base, name) = (self.base_type(specifiers)?, &declarator.name);
        let Type::Function(result) = self.declared_type(base, specifiers, declarator)?.ty else {
            return Err(Mistake::new(name.span.clone(), "expected a list of parameters after this"));
        };
        self.declare_function(self.types[result].ty, specifiers, declarator)?;
        let Some(signature) = self.functions.get(name.text) else { return Ok(()) };
        match self.definitions.insert(signature.symbol, function) {
            Some(_) => Err(Mistake::new(name.span.clone(), format!("`{}` already has a body", name.text))),
            None => Ok(()),
        }
    }

    pub(super) fn constant_value(&mut self, expression: &'a Expression<'a>) -> Lowered<Int> {
        Ok(as_constant(&self.constant(expression)?.expr).expect("it is a constant").clone())
    }

    fn lasting(&mut self, name: &Name, ty: Qualified) -> Binding {
        if ty.ty.is_scalar() {
            Binding::Variable(self.lasting_variable(name.text, ty), Target::Unknown)
        } else {
            Binding::Unmodelled(ty, complaint(ty.ty, &name.span))
        }
    }

    /// A global may be declared again and again, and initialised once. One that is only ever
    /// `extern` has any value. Two names with one symbol are one object.
    fn global(
        &mut self,
        declarator: &Declarator<'a>,
        ty: Qualified,
        storage: Option<&str>,
        value: Option<&'a Expression<'a>>,
    ) -> Lowered {
        let (name, label) = (&declarator.name, label(declarator)?);
        let is_of_library = storage == Some("extern") && self.listing.is_in_system_header(name.span.start);
        if is_of_library && !self.uses.mentioned.contains(name.text) {
            return Ok(());
        }
        let symbol = *self.symbol_names.entry(name.text).or_insert(label.unwrap_or(name.text));
        if label.is_some_and(|label| label != symbol) {
            return Err(unsupported(&name.span, "an `asm` label after the first declaration"));
        }
        let (mut binding, is_visible) = match (self.symbols.get(symbol).cloned(), ty.ty) {
            (
                Some((Binding::Unmodelled(Qualified { ty: Type::Array(_, length), .. }, own), is_visible)),
                Type::Array(element, new),
            ) => (
                Binding::Unmodelled(Qualified { ty: Type::Array(element, new.or(length)), ..ty }, own),
                is_visible,
            ),
            (
                Some(
                    earlier @ (
                        Binding::Unmodelled(Qualified { ty: own, .. }, _)
                        | Binding::Variable(Variable { ty: own, .. }, _),
                        _,
                    ),
                ),
                _,
            ) if own == ty.ty => earlier,
            (Some(_), _) => return Err(declared_twice(name)),
            (None, _) if is_of_library => {
                let construct = format!("the value of the library's `{}`", name.text);
                (Binding::Unmodelled(ty, unsupported(&name.span, &construct)), false)
            }
            (None, _) => (self.lasting(name, ty), storage != Some("static")),
        };
        match self.globals.ordinary.get(name.text) {
            None => self.bind(name, binding.clone())?,
            Some(Binding::Variable(..) | Binding::Unmodelled(..)) => {}
            Some(_) => return Err(declared_twice(name)),
        }
        if let Binding::Variable(variable, _) = binding {
            self.addressed.extend(self.uses.addressed.contains(name.text).then_some(variable.var));
        }
        let is_defined = storage != Some("extern") || value.is_some();
        if is_defined {
            self.initialise(name, &mut binding, value, self.uses.labels.contains(symbol))?;
        }
        if is_visible {
            self.declare_to_other_files(name.text, symbol, &binding, is_defined);
        }
        self.globals.ordinary.insert(name.text, binding.clone());
        self.symbols.insert(symbol, (binding, is_visible));
        Ok(())
    }

    fn local_extern(&mut self, declarator: &Declarator<'a>, ty: Qualified) -> Lowered {
        let file = Frame::of_file(self.file_scope);
        let function = std::mem::replace(&mut self.frame, file);
        self.global(declarator, ty, Some("extern"), None)?;
        self.frame = function;
        let binding = self.globals.ordinary.get(declarator.name.text).cloned();
        binding.map_or(Ok(()), |binding| self.bind(&declarator.name, binding))
    }

    fn static_local(&mut self, name: &Name<'a>, ty: Qualified, value: Option<&'a Expression<'a>>) -> Lowered {
        if !self.statics.contains_key(&name.span.start) {
            let mut binding = self.lasting(name, ty);
            self.initialise(name, &mut binding, value, false)?;
            self.statics.insert(name.span.start, binding);
        }
        self.bind(name, self.statics[&name.span.start].clone())
    }

    /// Gives an object that lasts as long as the program its first value.
    fn initialise(
        &mut self,
        name: &Name,
        binding: &mut Binding,
        value: Option<&'a Expression<'a>>,
        has_other_name: bool,
    ) -> Lowered {
        let Some(expression) = value else {
            if let Binding::Variable(variable, _) = binding {
                self.initial.entry(variable.var).or_default();
            }
            return Ok(());
        };
        self.detached(|this| {
            let value = this.value(expression)?;
            let Binding::Variable(variable, target) = binding else {
                this.lose_track_of(&value);
                return Ok(());
            };
            let is_modified =
                has_other_name || this.uses.modified.contains(name.text) || this.is_volatile(*variable);
            let (Expr::Const(value), first_target) =
                this.first_value(variable.ty, value, is_modified, &expression.span)?
            else {
                return Err(Mistake::new(expression.span.clone(), "expected a constant"));
            };
            *target = first_target;
            this.initial.insert(variable.var, value);
            match this.initialised.insert(variable.var) {
                true => Ok(()),
                false => {
                    Err(Mistake::new(name.span.clone(), format!("`{}` is initialised twice", name.text)))
                }
            }
        })
    }

    pub(super) fn local(
        &mut self,
        name: &Name<'a>,
        ty: Qualified,
        value: Option<&'a Expression<'a>>,
    ) -> Lowered {
        if !ty.ty.is_scalar() {
            self.bind(name, Binding::Unmodelled(ty, complaint(ty.ty, &name.span)))?;
            let Some(expression) = value else { return Ok(()) };
            return self.step(&name.span, |this| {
                this.full_value(expression).map(|value| this.lose_track_of(&value))
            });
        }
        let (variable, is_new) = self.automatic_variable(name.text, ty);
        let mut reads_itself = false;
        value.inspect(|value| value.walk(&mut |part| reads_itself |= part.is_name(name.text)));
        // Where a declaration runs only once, the variable still has its arbitrary initial value,
        // and a precondition can speak of it.
        let runs_once = is_new && self.callers.is_empty() && !self.frame.jumps.may_come_back();
        let is_input = runs_once && (value.is_none() || self.is_unrecorded());
        self.begin_lifetime(variable, is_new && !is_input);
        if is_input {
            self.steps.first_inputs.push(self.uninitialised(variable));
        } else if value.is_none() || reads_itself {
            self.leave_uninitialised(variable);
        }
        let Some(expression) = value else {
            return self.bind(name, Binding::Variable(variable, Target::Unknown));
        };
        self.step(&name.span, |this| {
            this.bind(name, Binding::Variable(variable, Target::Unknown))?;
            let is_modified = this.frame.modified.contains(name.text) || this.is_volatile(variable);
            let value = this.full_value(expression)?;
            let (value, target) = this.first_value(ty.ty, value, is_modified, &expression.span)?;
            if let (Some(first), Expr::Const(constant), true) =
                (this.initial.get_mut(&variable.var), &value, is_new)
            {
                first.clone_from(constant);
            }
            this.rebind(name.text, Binding::Variable(variable, target));
            this.steps.assign(variable.var, value);
            Ok(())
        })
    }

    /// Starts a local whose address nobody has yet. If it `is_fixed`, it is no input: until it is
    /// declared it holds zero, or its initialiser if that is a constant.
    pub(super) fn begin_lifetime(&mut self, variable: Variable, is_fixed: bool) {
        if is_fixed && !self.is_unrecorded() {
            self.initial.insert(variable.var, Int::ZERO);
        }
        if self.addressed.contains(variable.var) {
            self.steps.note(Note::Escape(variable.var, Escape::Never));
        }
    }

    pub(super) fn leave_uninitialised(&mut self, variable: Variable) {
        self.forget(variable);
        self.note_input(self.uninitialised(variable));
    }

    fn uninitialised(&self, variable: Variable) -> InputOrigin {
        let name = self.steps.builder.variable_name(variable.var);
        InputOrigin::Other(format!("the uninitialised `{name}`"), Some(variable.var))
    }
}

fn refused_attribute(specifiers: &[Specifier], declarator: &Declarator) -> Option<Mistake> {
    attributes(specifiers, declarator).find_map(|(attribute, span)| match attribute {
        Attribute::Refused(name) => Some(unsupported(span, &format!("the attribute `{name}`"))),
        _ => None,
    })
}

fn label<'a>(declarator: &Declarator<'a>) -> Lowered<Option<&'a str>> {
    let Some(label) = &declarator.label else { return Ok(None) };
    declarator.symbol().map(Some).ok_or_else(|| unsupported(&label.span, "an `asm` label in several pieces"))
}
