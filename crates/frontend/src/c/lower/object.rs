//! Finding, reading and writing the objects that expressions name, and converting their values.

use absint_arith::{Expr, Int};
use absint_program::{InputOrigin, Undefined};

use super::lowering::{Lowered, Lowering};
use super::number::Number;
use super::scope::Binding;
use super::steps::{Escape, Note};
use super::value::{Object, Pointer, Storage, Target, Value, Variable, complaint, unsupported};
use crate::c::literal;
use crate::c::syntax::{Expression, Kind, Name, Span};
use crate::c::types::{Integer, Qualified, Type};
use crate::error::Mistake;
use crate::terms::{as_constant, constant};

const FUNCTION_NAMES: [&str; 3] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

impl<'a> Lowering<'a> {
    /// Whether [`Lowering::object`] is for an expression of this form.
    pub(super) fn is_object(&self, expression: &Expression) -> bool {
        match expression.kind {
            Kind::Name(name) => !matches!(self.look_up(name), Some(Binding::Constant(..))),
            Kind::Prefix("*") | Kind::Index | Kind::Member(_) | Kind::Strings(_) => true,
            _ => false,
        }
    }

    pub(super) fn object(&mut self, expression: &'a Expression<'a>) -> Lowered<Object> {
        let Expression { span, kind, operands, .. } = expression;
        match kind {
            Kind::Name(name) => self.named_object(name, span),
            Kind::Strings(parts) => Ok(self.string(literal::string(parts), span)),
            Kind::Prefix("*") => {
                let pointer = self.value(&operands[0])?;
                self.element(pointer, Value::Number(Number::constant(0, Integer::INT)), span)
            }
            Kind::Index => {
                let (array, index) = (self.value(&operands[0])?, self.value(&operands[1])?);
                self.element(array, index, span)
            }
            Kind::Member(name) => {
                let whole = self.nested(span, |this| match this.is_object(&operands[0]) {
                    true => Ok(this.object(&operands[0])?.ty()),
                    false => Ok(this.value(&operands[0])?.ty().into()),
                })?;
                let Type::Record(record) = whole.ty else {
                    return Err(Mistake::new(span.clone(), "only a struct or a union has members"));
                };
                let missing = || Mistake::new(span.clone(), format!("there is no member `{name}`"));
                let member = self.types.member(record, name).ok_or_else(missing)?;
                let ty = if self.is_unrecorded() { whole } else { member };
                Ok(Object::Unmodelled { ty, complaint: complaint(whole.ty, span), is_part: true })
            }
            _ => Err(Mistake::new(span.clone(), "expected a variable")),
        }
    }

    fn named_object(&mut self, name: &str, span: &Span) -> Lowered<Object> {
        let unmodelled = |ty, complaint| Ok(Object::Unmodelled { ty, complaint, is_part: false });
        match self.look_up(name) {
            Some(Binding::Variable(variable, target)) => Ok(Object::Variable(variable, target)),
            // An array is identified by its declaration.
            Some(Binding::Unmodelled(ty, own)) if ty.ty.is_scalar() || matches!(ty.ty, Type::Array(..)) => {
                unmodelled(ty, own)
            }
            Some(Binding::Unmodelled(ty, _)) => unmodelled(ty, complaint(ty.ty, span)),
            Some(Binding::Function) => Err(unsupported(span, "a pointer to a function")),
            Some(_) => Err(Mistake::new(span.clone(), format!("`{name}` is not a variable"))),
            None if FUNCTION_NAMES.contains(&name) => {
                Ok(self.string(self.frame.function.map(|text| text.into()), span))
            }
            None => Err(self.undeclared(&Name { text: name, span: span.clone() })),
        }
    }

    /// `bytes` are missing for a wide string.
    fn string(&mut self, bytes: Option<Vec<u8>>, span: &Span) -> Object {
        self.steps.count(span.len() / size_of::<Expr>());
        let element =
            if bytes.is_some() { Type::Integer(Integer::CHAR) } else { Type::Opaque("a wide string") };
        let ty = Type::Array(self.types.id(element), bytes.as_ref().map(|bytes| bytes.len() as u64 + 1));
        let shared = bytes.filter(|_| !self.is_unrecorded());
        let offset = shared.map_or(span.start, |bytes| *self.strings.entry(bytes).or_insert(span.start));
        let complaint = complaint(ty, &(offset..offset + 1));
        Object::Unmodelled { ty: Qualified { is_const: true, ..ty.into() }, complaint, is_part: false }
    }

    fn element(&mut self, pointer: Value, index: Value, span: &Span) -> Lowered<Object> {
        let unmodelled = |ty| {
            Ok(Object::Unmodelled {
                ty,
                complaint: unsupported(span, "reading from an array"),
                is_part: true,
            })
        };
        match (pointer.target(), pointer.ty()) {
            (Target::Variable(variable), Type::Pointer(pointee)) => {
                if !matches!(index, Value::Number(index) if index.expr == constant(0)) {
                    return Err(unsupported(span, "pointer arithmetic"));
                }
                let [seen, declared] =
                    [self.types[pointee].ty, variable.ty].map(|ty| self.representation(ty));
                if seen != declared || variable.ty.as_integer().is_none() {
                    return Err(unsupported(
                        span,
                        "access to a variable through a pointer that is not to its integer type",
                    ));
                }
                Ok(Object::Variable(variable, Target::Unknown))
            }
            (_, Type::Pointer(pointee)) if self.is_detached => unmodelled(self.types[pointee]),
            (Target::Storage(storage), Type::Pointer(pointee)) => {
                let element = self.types[pointee];
                if self.conventions.has_machine_integers() {
                    let length = storage
                        .size
                        .zip(self.types.size(element.ty))
                        .and_then(|(all, one)| all.checked_div(one));
                    let length = length.and_then(|length| i64::try_from(length).ok());
                    let length = length.ok_or_else(|| {
                        unsupported(span, "an index into an array whose length is no constant")
                    })?;
                    let index = self.reduce(index.number(span)?);
                    match length {
                        0 => self.require(constant(0), Undefined::Index),
                        _ => drop(self.confined(index, &(Int::ZERO, Int::new(length - 1)), Undefined::Index)),
                    }
                }
                unmodelled(Qualified { is_const: element.is_const || storage.is_read_only, ..element })
            }
            _ => Err(match pointer {
                Value::Unmodelled(_, complaint) => complaint,
                Value::Number(_) => Mistake::new(span.clone(), "expected a pointer, found a number"),
                Value::Pointer(_) => unsupported(span, "access through a pointer with an unknown target")
                    .help(
                        "a pointer is followed if it gets `&variable` as its first value, and never changes",
                    ),
            }),
        }
    }

    /// Whether something outside the program can change the variable at any time.
    pub(super) fn is_volatile(&self, variable: Variable) -> bool {
        let is_within_reach =
            self.lasting.contains_key(&variable.var) || self.addressed.contains(variable.var);
        variable.is_volatile && is_within_reach && self.conventions.is_open()
    }

    pub(super) fn read(&mut self, object: &Object) -> Value {
        match *object {
            Object::Variable(variable, _) if self.is_volatile(variable) => {
                self.steps.resume();
                self.forget(variable);
                let name = self.steps.builder.variable_name(variable.var);
                self.note_input(InputOrigin::Other(format!("the volatile `{name}`"), Some(variable.var)));
                let mut value = variable.value(Target::Unknown, self.machine());
                self.pin(&mut value);
                value
            }
            _ => self.last_value(object),
        }
    }

    /// The value that the program last read from the object, or wrote to it.
    pub(super) fn last_value(&mut self, object: &Object) -> Value {
        match object {
            Object::Variable(variable, target) => variable.value(*target, self.machine()),
            Object::Unmodelled {
                ty: whole @ Qualified { ty: Type::Array(element, _), .. },
                complaint,
                is_part,
            } => {
                let storage = Storage {
                    offset: complaint.span.start,
                    size: self.types.size(whole.ty),
                    is_part: *is_part,
                    is_read_only: whole.is_const || self.types[*element].is_const,
                    may_hold_pointer: self.types.may_hold_pointer(whole.ty),
                };
                Value::storage(storage, *element)
            }
            Object::Unmodelled { ty, complaint, .. } => Value::Unmodelled(ty.ty, complaint.clone()),
        }
    }

    pub(super) fn address_of(&mut self, object: &Object, span: &Span) -> Value {
        let pointee = self.types.id(object.ty());
        match *object {
            Object::Variable(variable, _) => Value::Pointer(Pointer {
                address: Expr::Const(variable.address()),
                pointee,
                target: Target::Variable(variable),
            }),
            Object::Unmodelled { .. } => {
                Value::refused(Type::Pointer(pointee), span, "a pointer into an array, a struct or a float")
            }
        }
    }

    pub(super) fn cast(&mut self, value: Value, ty: Type, span: &Span) -> Lowered<Value> {
        Ok(match (value, ty) {
            // It is undefined if the number does not fit.
            (Value::Unmodelled(Type::Float(_), complaint), Type::Integer(to))
                if to != Integer::BOOL && self.conventions.has_machine_integers() && !self.is_detached =>
            {
                return Err(complaint);
            }
            (Value::Unmodelled(_, complaint), _) => Value::Unmodelled(ty, complaint),
            (Value::Number(number), Type::Integer(ty)) => Value::Number(self.convert(number, ty)),
            (Value::Number(number), Type::Pointer(pointee)) => Value::Pointer(Pointer {
                address: self.reduce(number).expr,
                pointee,
                target: Target::Unknown,
            }),
            (Value::Pointer(pointer), Type::Pointer(pointee)) => {
                Value::Pointer(Pointer { pointee, ..pointer })
            }
            (value @ Value::Pointer(_), Type::Integer(Integer::BOOL)) => match self.scalar(value) {
                Ok(address) => Value::Number(Number { ty: Integer::BOOL, ..Number::truth(address) }),
                Err(complaint) => Value::Unmodelled(ty, complaint),
            },
            (Value::Pointer(Pointer { address, .. }), Type::Integer(ty)) if address == constant(0) => {
                Value::Number(Number::constant(0, ty))
            }
            (value @ Value::Pointer(_), Type::Integer(_)) => {
                self.lose_track_of(&value);
                Value::refused(ty, span, "using a pointer as a number")
            }
            _ => Value::of_unmodelled(ty, span),
        })
    }

    /// What a variable would hold, or a condition test.
    pub(super) fn scalar(&mut self, value: Value) -> Lowered<Expr> {
        match value {
            Value::Number(number) => Ok(self.reduce(number).expr),
            Value::Pointer(Pointer {
                target: Target::Storage(Storage { offset, is_part: true, .. }),
                ..
            }) => Err(unsupported(&(offset..offset + 1), "using the address of a row of an array")),
            Value::Pointer(pointer) => Ok(pointer.address),
            Value::Unmodelled(_, complaint) => Err(complaint),
        }
    }

    /// A variable's first value, and what it then points to for as long as it exists.
    pub(super) fn first_value(
        &mut self,
        ty: Type,
        value: Value,
        is_modified: bool,
        span: &Span,
    ) -> Lowered<(Expr, Target)> {
        match self.cast(value, ty, span)? {
            Value::Pointer(Pointer { address, target, .. }) if !is_modified => Ok((address, target)),
            value => {
                self.lose_track_of(&value);
                Ok((self.scalar(value)?, Target::Unknown))
            }
        }
    }

    pub(super) fn assign(&mut self, variable: Variable, value: Value, span: &Span) -> Lowered {
        self.lose_track_of(&value);
        let value = self.cast(value, variable.ty, span)?;
        let value = self.scalar(value)?;
        self.steps.assign(variable.var, value);
        Ok(())
    }

    pub(super) fn store(&mut self, object: &Object, value: Value, span: &Span) -> Lowered {
        match object {
            _ if object.ty().is_const && !self.is_unrecorded() => {
                Err(Mistake::new(span.clone(), "this changes a constant"))
            }
            Object::Variable(variable, _) => self.assign(*variable, value, span),
            Object::Unmodelled { ty, .. } => self.drop_into(ty.ty, value, span),
        }
    }

    /// Gives a value to an object that does not keep it.
    pub(super) fn drop_into(&mut self, ty: Type, value: Value, span: &Span) -> Lowered {
        self.lose_track_of(&value);
        if let Value::Unmodelled(..) = value {
            self.cast(value, ty, span)?;
        }
        Ok(())
    }

    /// Gives a variable any value of its type.
    pub(super) fn forget(&mut self, variable: Variable) {
        variable.forget(self.machine()).for_each(|command| self.steps.append(command));
    }

    /// Notes that an address has gone where it is no longer followed.
    pub(super) fn lose_track_of(&mut self, value: &Value) {
        match value.target() {
            Target::Variable(variable) if self.is_detached => self.escaped_at_first.insert(variable.var),
            Target::Variable(variable) => self.steps.note(Note::Escape(variable.var, Escape::Perhaps)),
            _ => {}
        }
    }

    /// Keeps a value from changing with the side effects that follow.
    pub(super) fn pin(&mut self, value: &mut Value) {
        if let Value::Number(Number { expr, .. }) | Value::Pointer(Pointer { address: expr, .. }) = value
            && as_constant(expr).is_none()
        {
            *expr = self.steps.hold(expr.clone());
        }
    }
}
