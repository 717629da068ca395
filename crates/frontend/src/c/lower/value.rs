//! What an expression evaluates to, and the objects that it can name.
//!
//! Only integers and pointers are kept. A write to anything else is dropped, and a read gives a
//! value that is refused as soon as it would decide a branch or reach a variable. So what is not
//! modelled never affects an answer.

use absint_arith::{Expr, Int};

use super::arithmetic::Number;
use super::scope::Variable;
use super::{Lowered, Lowering, unsupported};
use crate::c::syntax::Span;
use crate::c::types::{Integer, Type};
use crate::error::Mistake;
use crate::terms::{as_constant, constant};

#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    Pointer(Pointer),
    /// With the complaint for when it matters.
    Unmodelled(Mistake),
}

/// An address can be tested and compared for equality, but no program can see it as a number.
#[derive(Clone)]
pub(super) struct Pointer {
    pub address: Expr,
    pub pointee: Option<Integer>,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Unknown,
    Variable(Variable),
    /// An element of an array, with its type as far as that is known.
    Storage(Type),
    /// Likewise, in a row of an array, with where the row is named. Its address is not known.
    Row(Type, usize),
}

pub(super) enum Object {
    Variable(Variable, Target),
    Unmodelled(Type, Mistake),
    /// An array with this many dimensions within another, and where it is named.
    Row(usize, usize),
}

/// Addresses are even for variables and odd for other objects, and far from small numbers.
const FIRST_ADDRESS: i64 = 1 << 32;

impl Value {
    pub fn void(span: &Span) -> Value {
        Value::of_unmodelled(Type::Void, span)
    }

    pub fn refused(span: &Span, construct: &str) -> Value {
        Value::Unmodelled(unsupported(span, construct))
    }

    /// Of a type that is not a scalar's.
    pub fn of_unmodelled(ty: Type, span: &Span) -> Value {
        Value::Unmodelled(complaint(ty, span))
    }

    /// A pointer into the unmodelled object that is declared or written at `offset`.
    fn storage(offset: usize, target: Target) -> Value {
        Value::Pointer(Pointer {
            address: constant(FIRST_ADDRESS + 2 * offset as i64 + 1),
            pointee: None,
            target,
        })
    }

    pub fn string(span: &Span) -> Value {
        Value::storage(span.start, Target::Storage(Type::Integer(Integer::CHAR)))
    }

    pub fn number(self, span: &Span) -> Lowered<Number> {
        match self {
            Value::Number(number) => Ok(number),
            Value::Pointer(_) => Err(unsupported(span, "using a pointer as a number")),
            Value::Unmodelled(complaint) => Err(complaint),
        }
    }

    pub fn target(&self) -> Target {
        if let Value::Pointer(pointer) = self { pointer.target } else { Target::Unknown }
    }
}

/// For a use of a value of an unmodelled type.
pub(super) fn complaint(ty: Type, span: &Span) -> Mistake {
    match ty {
        Type::Void => Mistake::new(span.clone(), "this has no value"),
        Type::Float => unsupported(span, "floating-point arithmetic"),
        Type::Array { .. } => unsupported(span, "reading from an array"),
        Type::Function => unsupported(span, "a pointer to a function"),
        _ => unsupported(span, "reading from a struct or a union"),
    }
}

impl Variable {
    pub fn address(self) -> Int {
        Int::new(FIRST_ADDRESS + 2 * self.var.index() as i64)
    }

    pub fn read(self, target: Target) -> Value {
        match self.ty {
            Type::Integer(ty) => Value::Number(Number::of_type(Expr::Var(self.var), ty)),
            Type::Pointer(pointee) => {
                Value::Pointer(Pointer { address: Expr::Var(self.var), pointee, target })
            }
            _ => unreachable!("a variable is a scalar"),
        }
    }
}

impl Object {
    pub fn read(&self) -> Value {
        let element = |dimensions: usize| match dimensions {
            1 => Type::Void,
            _ => Type::Array { dimensions: dimensions - 1 },
        };
        match self {
            Object::Variable(variable, target) => variable.read(*target),
            Object::Row(dimensions, offset) => {
                Value::storage(*offset, Target::Row(element(*dimensions), *offset))
            }
            Object::Unmodelled(Type::Array { dimensions }, complaint) => {
                Value::storage(complaint.span.start, Target::Storage(element(*dimensions)))
            }
            Object::Unmodelled(_, complaint) => Value::Unmodelled(complaint.clone()),
        }
    }

    pub fn address(&self, span: &Span) -> Value {
        match *self {
            Object::Variable(variable, _) => Value::Pointer(Pointer {
                address: Expr::Const(variable.address()),
                pointee: variable.ty.as_integer(),
                target: Target::Variable(variable),
            }),
            Object::Unmodelled(..) | Object::Row(..) => {
                Value::refused(span, "a pointer into an array, a struct or a float")
            }
        }
    }
}

impl Lowering<'_> {
    pub(super) fn dereference(&self, pointer: Value, span: &Span) -> Lowered<Object> {
        match pointer {
            Value::Pointer(Pointer { target: Target::Variable(variable), pointee, .. }) => {
                if pointee.map(Type::Integer) == Some(variable.ty) {
                    Ok(Object::Variable(variable, Target::Unknown))
                } else {
                    Err(unsupported(
                        span,
                        "access to a variable through a pointer that is not to its integer type",
                    ))
                }
            }
            Value::Pointer(Pointer { target: Target::Storage(ty) | Target::Row(ty, _), .. }) => {
                Ok(match ty {
                    Type::Array { dimensions } => Object::Row(dimensions, span.start),
                    _ => Object::Unmodelled(ty, unsupported(span, "reading from an array")),
                })
            }
            Value::Pointer(_) => Err(unsupported(span, "access through a pointer with an unknown target")
                .help("a pointer is followed if it gets `&variable` as its first value, and never changes")),
            Value::Number(_) => Err(Mistake::new(span.clone(), "expected a pointer, found a number")),
            Value::Unmodelled(complaint) => Err(complaint),
        }
    }

    pub(super) fn cast(&mut self, value: Value, ty: Type, span: &Span) -> Value {
        match (value, ty) {
            (value @ Value::Unmodelled(_), _) => value,
            (Value::Number(number), Type::Integer(ty)) => Value::Number(self.convert(number, ty)),
            (Value::Number(number), Type::Pointer(pointee)) => Value::Pointer(Pointer {
                address: self.reduce(number).expr,
                pointee,
                target: Target::Unknown,
            }),
            (Value::Pointer(pointer), Type::Pointer(pointee)) => {
                Value::Pointer(Pointer { pointee, ..pointer })
            }
            (value @ Value::Pointer(_), Type::Integer(Integer::BOOL)) => self
                .scalar(value)
                .map_or_else(Value::Unmodelled, |address| Value::Number(Number::truth(address))),
            (Value::Pointer(Pointer { address, .. }), Type::Integer(ty)) if address == constant(0) => {
                Value::Number(Number::of_type(address, ty))
            }
            (value @ Value::Pointer(_), Type::Integer(_)) => {
                self.lose_track_of(&value);
                Value::refused(span, "using a pointer as a number")
            }
            _ => Value::of_unmodelled(ty, span),
        }
    }

    /// What a variable would hold, or a condition test.
    pub(super) fn scalar(&mut self, value: Value) -> Lowered<Expr> {
        match value {
            Value::Number(number) => Ok(self.reduce(number).expr),
            Value::Pointer(Pointer { target: Target::Row(_, offset), .. }) => {
                Err(unsupported(&(offset..offset + 1), "using the address of a row of an array"))
            }
            Value::Pointer(pointer) => Ok(pointer.address),
            Value::Unmodelled(complaint) => Err(complaint),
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
        match self.cast(value, ty, span) {
            Value::Pointer(Pointer { address, target, .. }) if !is_modified => Ok((address, target)),
            value => {
                self.lose_track_of(&value);
                Ok((self.scalar(value)?, Target::Unknown))
            }
        }
    }

    pub(super) fn assign(&mut self, variable: Variable, value: Value, span: &Span) -> Lowered {
        let value = self.cast(value, variable.ty, span);
        let value = self.scalar(value)?;
        self.steps.assign(variable.var, value);
        Ok(())
    }

    pub(super) fn store(&mut self, object: &Object, value: Value, span: &Span) -> Lowered {
        self.lose_track_of(&value);
        match object {
            Object::Variable(variable, _) => self.assign(*variable, value, span),
            Object::Unmodelled(..) | Object::Row(..) => Ok(()),
        }
    }

    pub(super) fn lose_track_of(&mut self, value: &Value) {
        self.address_escapes |= matches!(value.target(), Target::Variable(_));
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
