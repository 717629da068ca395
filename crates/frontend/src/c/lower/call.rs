//! Calls. A function with a body is inlined.

use std::rc::Rc;

use absint_arith::{Comparison, Expr};
use absint_program::InputOrigin;
use itertools::Itertools;

use super::library::{Builtin, CHECKS, is_of_library};
use super::lowering::{Lowered, Lowering};
use super::names::not_declared;
use super::scope::{Binding, Callee, Frame, Signature, Stepping};
use super::value::{Argument, Target, Value, Variable, unsupported};
use crate::c::syntax::{Declaration, Derivation, Expression, Function, Kind, Name, Span};
use crate::c::types::{Qualified, Type};
use crate::error::Mistake;
use crate::terms::{compare, constant};

impl<'a> Lowering<'a> {
    /// The parameters of `main` have any values, but `argc` is not negative. Gives where its name is.
    pub(super) fn main(&mut self) -> Lowered<&'a Span> {
        let Some(&function) = self.definitions.get("main") else {
            return Err(Mistake::new(0..0, "the program has no function `main`"));
        };
        let span = &function.declarator.name.span;
        self.steps.line = self.listing.line_of(span.start).unwrap_or(1);
        self.steps.set_up();
        self.frame = Frame::new(function, self.file_scope, None);
        self.frame.stepping = if self.is_unrecorded() { Stepping::Own } else { Stepping::SetUp };
        self.in_block(|this| {
            for (index, (name, ty)) in this.parameters(function)?.into_iter().enumerate() {
                let known = this.steps.first_inputs.len();
                this.local(name, ty, None)?;
                if let (0, Some(Binding::Variable(count, _))) = (index, this.look_up(name.text))
                    && !this.is_unrecorded()
                {
                    this.steps.assume(compare(Expr::Var(count.var), Comparison::Ge, constant(0)));
                    this.steps.first_inputs.truncate(known);
                    this.note_input(InputOrigin::Other(format!("`{}`", name.text), Some(count.var)));
                }
            }
            let returns = this.body(&function.body)?;
            this.end_set_up();
            this.steps.paths.extend(returns);
            this.steps.exit();
            Ok(span)
        })
    }

    /// A function that is not declared gives an `int`.
    pub(super) fn signature(&self, name: &'a str) -> Signature<'a> {
        self.functions.get(name).cloned().unwrap_or_else(|| Signature {
            result: Type::INT,
            parameters: Rc::new([]),
            symbol: name,
            is_static: false,
            is_in_system_header: false,
            never_returns: false,
            is_pure: false,
            complaint: None,
        })
    }

    /// What the function of this name is, unless it is neither declared nor known.
    pub(super) fn classify(&self, name: &str, has_arguments: bool) -> Option<Callee<'a>> {
        let declared = self.functions.get(name);
        let is_in_system_header = declared.is_some_and(|signature| signature.is_in_system_header);
        let symbol = declared.map_or(name, |signature| signature.symbol);
        // The system's headers give their functions labels that name a version.
        let known_as = if is_in_system_header { name } else { symbol };
        let builtin = Builtin::named(known_as, has_arguments, self.machine().size_type());
        let definition = self.definitions.get(symbol).copied();
        if self.is_unrecorded() {
            let ignores_body = |builtin: &Builtin| {
                matches!(builtin, Builtin::Assert | Builtin::Error) || name.starts_with("__VERIFIER_")
            };
            let builtin = builtin.filter(|builtin| {
                builtin.is_as_unrecorded(name) && (definition.is_none() || ignores_body(builtin))
            });
            let other = || definition.map_or(Callee::Foreign, |function| Callee::Defined(function, None));
            return Some(builtin.map_or_else(other, Callee::Builtin));
        }
        Some(match (definition, builtin) {
            (Some(function), _) => Callee::Defined(
                function,
                builtin.filter(|builtin| matches!(builtin, Builtin::Assert | Builtin::Error)),
            ),
            (None, Some(Builtin::Arbitrary(None))) if declared.is_none() && name.contains('_') => {
                return None;
            }
            (None, Some(builtin)) => Callee::Builtin(builtin),
            _ if is_in_system_header || is_of_library(known_as) => Callee::Library,
            _ => declared.map(|_| Callee::Foreign)?,
        })
    }

    pub(super) fn callee(&self, call: &Expression<'a>) -> Lowered<(&'a str, Callee<'a>)> {
        let function = &call.operands[0];
        let (Kind::Name(name), span) = (&function.kind, &function.span) else {
            return Err(unsupported(&function.span, "a pointer to a function"));
        };
        if !matches!(self.look_up(name), None | Some(Binding::Function)) {
            return Err(unsupported(span, "a pointer to a function"));
        }
        match self.classify(name, call.operands.len() > 1) {
            Some(callee) => Ok((name, callee)),
            None if name.starts_with("__builtin_") => Err(unsupported(span, &format!("`{name}`"))),
            None => {
                let known = CHECKS.into_iter().chain(self.functions.keys().copied().sorted());
                Err(not_declared(&Name { text: name, span: span.clone() }, known))
            }
        }
    }

    pub(super) fn is_assumption(&self, expression: &Expression<'a>) -> bool {
        matches!(expression.kind, Kind::Call)
            && matches!(self.callee(expression), Ok((_, Callee::Builtin(Builtin::Assume))))
    }

    /// Whether a call does nothing but give a value.
    pub(super) fn only_chooses(&self, call: &Expression<'a>) -> bool {
        call.operands.len() == 1
            && self.callee(call).is_ok_and(|(name, callee)| {
                let signature = self.signature(name);
                match callee {
                    Callee::Builtin(builtin) => builtin.only_chooses(),
                    Callee::Defined(..) => false,
                    Callee::Library => !signature.never_returns,
                    Callee::Foreign => {
                        !signature.never_returns && (signature.is_pure || !self.conventions.is_open())
                    }
                }
            })
    }

    /// The value may be missing unless it `is_used`.
    pub(super) fn call(&mut self, call: &'a Expression<'a>, is_used: bool) -> Lowered<Value> {
        let ((name, callee), span) = (self.callee(call)?, &call.span);
        if let Callee::Builtin(builtin) = callee {
            return self.builtin(builtin, name, call);
        }
        let signature = self.signature(name);
        signature.complaint.clone().map_or(Ok(()), Err)?;
        if self.is_detached && !self.is_unrecorded() {
            return Ok(self.any_value(signature.result, span).0);
        }
        let mut values = self.arguments(&call.operands[1..])?;
        let Callee::Defined(function, check) = callee else {
            for ((value, span), &ty) in values.iter().zip(signature.parameters.iter()) {
                if let Value::Unmodelled(..) = value {
                    self.cast(value.clone(), ty, span)?;
                }
            }
            return Ok(self.call_external(
                name,
                &signature,
                matches!(callee, Callee::Library),
                &values,
                (is_used, span),
            ));
        };
        let name = function.declarator.name.text;
        if self.frame.function == Some(name) || self.callers.contains(&name) {
            return Err(unsupported(span, &format!("recursion, here through `{name}`,")));
        }
        let signature = self.signature(name);
        match (check, values.first_mut()) {
            (Some(Builtin::Error), _) => self.steps.fail_and_go_on(),
            (Some(_), Some((value, span))) => {
                if matches!(value, Value::Number(own) if own.expr == Expr::Nondet) {
                    self.pin(value);
                }
                let ty = signature.parameters.first().copied().unwrap_or(Type::INT);
                let test = self.passed_test(value.clone(), ty, span)?;
                let failing = self.steps.split(test);
                let passing = self.steps.replace(failing);
                self.steps.fail_and_go_on();
                self.steps.paths.splice(..0, passing);
            }
            _ => {}
        }
        self.inline(function, signature.result, values, span)
    }

    /// They are evaluated last first, as GCC does on x86, so that inputs are read in its order.
    pub(super) fn arguments(&mut self, arguments: &'a [Expression<'a>]) -> Lowered<Vec<Argument<'a>>> {
        let mut order = arguments.iter().collect_vec();
        if !self.is_unrecorded() {
            order.reverse();
        }
        let last_effect = order.iter().rposition(|expression| self.has_effects(expression));
        let mut values = Vec::new();
        for (index, argument) in order.into_iter().enumerate() {
            let mut value = self.value(argument)?;
            if Some(index) < last_effect {
                self.pin(&mut value);
            }
            values.push((value, &argument.span));
        }
        if !self.is_unrecorded() {
            values.reverse();
        }
        Ok(values)
    }

    /// Passing the arguments ends the caller's step, unless that is the set-up.
    fn inline(
        &mut self,
        function: &'a Function<'a>,
        ty: Type,
        arguments: Vec<Argument>,
        span: &Span,
    ) -> Lowered<Value> {
        let result = ty.is_scalar().then(|| Variable::plain(self.steps.scratch(), ty));
        self.steps.resume();
        let (line, is_in_set_up) =
            (self.steps.line, self.steps.is_setting_up() && self.frame.stepping != Stepping::Own);
        let caller = std::mem::replace(&mut self.frame, Frame::new(function, self.file_scope, result));
        self.frame.stepping = if is_in_set_up { Stepping::SetUp } else { Stepping::Own };
        self.callers.push(caller.function.unwrap_or_default());
        self.in_block(|this| {
            let parameters = this.parameters(function)?;
            if arguments.len() < parameters.len() {
                let name = function.declarator.name.text;
                let message =
                    format!("`{name}` takes {} arguments, not {}", parameters.len(), arguments.len());
                return Err(Mistake::new(span.clone(), message));
            }
            let has_prototype =
                matches!(function.declarator.derivations.first(), Some(Derivation::Function(_)));
            for ((name, ty), (value, span)) in parameters.into_iter().zip(arguments) {
                let width = |ty: Type| ty.as_integer().map(|ty| this.machine().bits(ty.promoted()));
                if !has_prototype
                    && this.signature(function.declarator.name.text).parameters.is_empty()
                    && width(ty.ty) != width(value.ty())
                {
                    return Err(Mistake::new(
                        span.clone(),
                        "without a prototype, this is not converted to the parameter's type",
                    ));
                }
                this.pass(name, ty, value, span)?;
            }
            let returns = this.body(&function.body)?;
            result.inspect(|&result| this.leave_without_result(result));
            this.steps.paths.extend(returns);
            Ok(())
        })?;
        self.callers.pop();
        (self.frame, self.steps.line) = (caller, line);
        if !is_in_set_up {
            self.steps.come_back();
        }
        Ok(result.map_or_else(
            || Value::of_unmodelled(ty, span),
            |variable| variable.value(Target::Unknown, self.machine()),
        ))
    }

    pub(super) fn leave_without_result(&mut self, result: Variable) {
        self.forget(result);
        let name = self.frame.function.unwrap_or_default();
        self.note_input(InputOrigin::Other(format!("the missing result of `{name}`"), Some(result.var)));
    }

    /// The names and the types of the parameters of a definition.
    fn parameters(&mut self, function: &'a Function<'a>) -> Lowered<Vec<(&'a Name<'a>, Qualified)>> {
        let mut parameters = Vec::new();
        match function.declarator.derivations.first() {
            Some(Derivation::Function(written)) => {
                for parameter in written {
                    parameters.push((&parameter.declarator.name, self.named_type(parameter)?));
                }
            }
            Some(Derivation::OldStyle(names)) => {
                parameters.extend(names.iter().map(|name| (name, Type::INT.into())))
            }
            _ => {}
        }
        for declaration in &function.old_style {
            let Declaration::Names(specifiers, names) = declaration else { continue };
            let base = self.base_type(specifiers)?;
            for (declarator, _) in names {
                let Name { text, span } = &declarator.name;
                let parameter = parameters.iter_mut().find(|parameter| parameter.0.text == *text);
                parameter
                    .ok_or_else(|| Mistake::new(span.clone(), format!("`{text}` is not a parameter")))?
                    .1 = self.declared_type(base, specifiers, declarator)?;
            }
        }
        parameters.retain(|parameter| parameter.1.ty != Type::Void);
        for (_, ty) in parameters
            .iter_mut()
            .filter(|parameter| matches!(parameter.1.ty, Type::Array(..) | Type::Function(_)))
        {
            *ty = self.types.decayed(ty.ty).into();
        }
        Ok(parameters)
    }

    fn pass(&mut self, name: &Name<'a>, ty: Qualified, value: Value, span: &Span) -> Lowered {
        if name.text.is_empty() {
            return Ok(());
        }
        let binding = match self.cast(value, ty.ty, span)? {
            Value::Unmodelled(_, complaint) => Binding::Unmodelled(ty, complaint),
            value => {
                let (value, target) =
                    self.first_value(ty.ty, value, self.frame.modified.contains(name.text), span)?;
                let (variable, is_new) = self.automatic_variable(name.text, ty);
                self.begin_lifetime(variable, is_new);
                self.steps.assign(variable.var, value);
                Binding::Variable(variable, target)
            }
        };
        self.bind(name, binding)
    }
}
