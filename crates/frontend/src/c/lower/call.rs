//! Calls: of a function with a body, which is inlined, and of one without.

use absint_arith::Expr;

use super::builtin::Builtin;
use super::declaration::derive;
use super::scope::{Binding, Frame, Variable};
use super::value::{Pointer, Target, Value, complaint};
use super::{Lowered, Lowering, unsupported};
use crate::c::syntax::{Declarator, Derivation, Expression, Function, Kind, Parameter, Span, Specifier};
use crate::c::types::{Integer, Type};
use crate::error::Mistake;
use crate::terms::as_constant;

#[derive(Clone, Copy)]
pub(super) struct Signature<'a> {
    result: Type,
    parameters: &'a [Parameter<'a>],
    definition: Option<&'a Function<'a>>,
}

/// Of a function that is called without a declaration.
const IMPLICIT: Signature =
    Signature { result: Type::Integer(Integer::INT), parameters: &[], definition: None };

impl<'a> Lowering<'a> {
    pub(super) fn declare_function(&mut self, base: Type, declarator: &'a Declarator<'a>) -> Lowered {
        let name = &declarator.name;
        let parameters = declarator
            .parameters()
            .ok_or_else(|| unsupported(&name.span, "declaring a function by a typedef"))?;
        let signature =
            Signature { result: derive(base, &declarator.derivations[1..]), parameters, definition: None };
        let known = self.functions.entry(name.text).or_insert(signature);
        if known.definition.is_none() && !parameters.is_empty() {
            *known = signature;
        }
        self.bind(name, Binding::Function)
    }

    pub(super) fn define(&mut self, function: &'a Function<'a>) -> Lowered {
        let (base, name) = (self.base_type(&function.specifiers)?, &function.declarator.name);
        let Some(parameters) = function.declarator.parameters() else {
            return Err(Mistake::new(name.span.clone(), "expected a list of parameters after this"));
        };
        let result = derive(base, &function.declarator.derivations[1..]);
        match self.functions.insert(name.text, Signature { result, parameters, definition: Some(function) }) {
            Some(Signature { definition: Some(_), .. }) => {
                Err(Mistake::new(name.span.clone(), format!("`{}` already has a body", name.text)))
            }
            _ => self.bind(name, Binding::Function),
        }
    }

    /// The parameters of `main` have any values.
    pub(super) fn main(&mut self) -> Lowered {
        let Some(&Signature { parameters, definition: Some(function), .. }) = self.functions.get("main")
        else {
            return Err(Mistake::new(0..0, "the program has no function `main`"));
        };
        self.steps.line = self.listing.line_of(function.declarator.name.span.start).unwrap_or(1);
        self.steps.set_up();
        self.frame = Frame::new(function, self.file_scope, None);
        self.in_block(|this| {
            for parameter in parameters {
                let ty = this.parameter_type(parameter)?;
                this.local(&parameter.declarator.name, ty, None)?;
            }
            let returns = this.body(&function.body)?;
            this.steps.paths.extend(returns);
            this.steps.exit();
            this.check_size(&function.declarator.name.span)
        })
    }

    fn callee(&self, call: &Expression<'a>) -> Lowered<(&'a str, Signature<'a>, Option<Builtin>)> {
        let function = &call.operands[0];
        match function.kind {
            Kind::Name(name) if matches!(self.look_up(name), None | Some(Binding::Function)) => {
                let known = self.functions.get(name).copied();
                if known.is_none() {
                    Builtin::check_spelling(name, &function.span)?;
                }
                let signature = known.unwrap_or(IMPLICIT);
                let has_body = signature.definition.is_some();
                let ends_run = || (!has_body && self.never_returning.contains(name)).then_some(Builtin::Exit);
                Ok((name, signature, Builtin::named(name, has_body).or_else(ends_run)))
            }
            _ => Err(complaint(Type::Function, &function.span)),
        }
    }

    /// Whether a call does nothing but give an arbitrary value.
    pub(super) fn only_chooses(&self, call: &Expression<'a>) -> bool {
        call.operands.len() == 1
            && self.callee(call).is_ok_and(|(_, signature, builtin)| match builtin {
                Some(builtin) => builtin.only_chooses(),
                None => signature.definition.is_none(),
            })
    }

    pub(super) fn call(&mut self, call: &'a Expression<'a>) -> Lowered<Value> {
        let ((name, signature, builtin), span) = (self.callee(call)?, &call.span);
        let arguments = &call.operands[1..];
        if let Some(builtin) = builtin {
            return self.builtin(builtin, name, arguments, span);
        }
        let last_effect = arguments.iter().rposition(|own| self.has_effects(own));
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let mut value = self.value(argument)?;
            if Some(index) < last_effect {
                self.pin(&mut value);
            }
            values.push((value, &argument.span));
        }
        let Some(function) = signature.definition else {
            return Ok(self.call_unknown(signature, values, span));
        };
        if self.frame.function == Some(name) || self.callers.contains(&name) {
            return Err(unsupported(span, &format!("recursion, here through `{name}`,")));
        }
        if values.len() < signature.parameters.len() {
            let message =
                format!("`{name}` takes {} arguments, not {}", signature.parameters.len(), values.len());
            return Err(Mistake::new(span.clone(), message));
        }
        self.inline(function, signature, values, span)
    }

    /// Passing the arguments ends the caller's step.
    fn inline(
        &mut self,
        function: &'a Function<'a>,
        signature: Signature<'a>,
        arguments: Vec<(Value, &Span)>,
        span: &Span,
    ) -> Lowered<Value> {
        let ty = signature.result;
        let result = ty.is_scalar().then(|| Variable { var: self.steps.scratch(), ty });
        self.steps.resume();
        let line = self.steps.line;
        let caller = std::mem::replace(&mut self.frame, Frame::new(function, self.file_scope, result));
        self.callers.push(caller.function.unwrap_or_default());
        self.in_block(|this| {
            for (parameter, (value, span)) in signature.parameters.iter().zip(arguments) {
                this.pass(parameter, value, span)?;
            }
            let returns = this.body(&function.body)?;
            result.into_iter().flat_map(Variable::forget).for_each(|command| this.steps.append(command));
            this.steps.paths.extend(returns);
            Ok(())
        })?;
        self.callers.pop();
        (self.frame, self.steps.line) = (caller, line);
        self.steps.come_back();
        Ok(result.map_or_else(|| Value::of_unmodelled(ty, span), |result| result.read(Target::Unknown)))
    }

    fn parameter_type(&mut self, parameter: &'a Parameter<'a>) -> Lowered<Type> {
        self.refuse_effects_in_sizes(&parameter.declarator)?;
        let (base, derivations) = (self.base_type(&parameter.specifiers)?, &parameter.declarator.derivations);
        Ok(match (derive(base, derivations), &derivations[..]) {
            (_, [Derivation::Array(_), element @ ..]) => Type::Pointer(derive(base, element).as_integer()),
            (Type::Array { .. } | Type::Function, _) => Type::Pointer(None),
            (ty, _) => ty,
        })
    }

    fn pass(&mut self, parameter: &'a Parameter<'a>, value: Value, span: &Span) -> Lowered {
        let (name, ty) = (&parameter.declarator.name, self.parameter_type(parameter)?);
        if name.text.is_empty() {
            return Ok(());
        }
        let binding = match self.cast(value, ty, span) {
            Value::Unmodelled(complaint) => Binding::Unmodelled(ty, complaint),
            value => {
                let (value, target) =
                    self.first_value(ty, value, self.frame.modified.contains(name.text), span)?;
                let variable = self.automatic_variable(name.text, ty).0;
                self.steps.assign(variable.var, value);
                Binding::Variable(variable, target)
            }
        };
        self.bind(name, binding)
    }

    /// A function without a body gives any value, and may leave any value in a variable whose
    /// address it gets, unless that is as a pointer to `const`.
    fn call_unknown(
        &mut self,
        signature: Signature<'a>,
        arguments: Vec<(Value, &Span)>,
        span: &Span,
    ) -> Value {
        for (index, (value, span)) in arguments.into_iter().enumerate() {
            let is_constant =
                |own: &Parameter| own.specifiers.iter().any(|own| matches!(own, Specifier::Const));
            let is_read_only = signature
                .parameters
                .get(index)
                .is_some_and(|own| is_constant(own) && own.declarator.derivations.len() == 1);
            let leads_further = match value {
                Value::Number(_) => false,
                Value::Pointer(Pointer { target: Target::Variable(variable), .. }) => {
                    if !is_read_only {
                        self.steps.resume();
                        variable.forget().for_each(|command| self.steps.append(command));
                    }
                    variable.ty.as_integer().is_none()
                }
                Value::Pointer(Pointer { target: Target::Unknown, address, .. }) => {
                    as_constant(&address).is_none()
                }
                Value::Pointer(Pointer { target, .. }) => {
                    target != Target::Storage(Type::Integer(Integer::CHAR))
                }
                Value::Unmodelled(_) => true,
            };
            if leads_further && !is_read_only {
                self.blind_argument.get_or_insert_with(|| span.clone());
            }
        }
        match signature.result {
            Type::Integer(ty) => Value::Number(self.arbitrary(ty)),
            Type::Pointer(pointee) => {
                Value::Pointer(Pointer { address: Expr::Nondet, pointee, target: Target::Unknown })
            }
            ty => Value::of_unmodelled(ty, span),
        }
    }
}
