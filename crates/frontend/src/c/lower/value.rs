//! What an expression evaluates to, and the objects that it can name.
//!
//! Only integers and pointers are kept. A write to anything else is dropped, and a read gives a
//! value that is refused as soon as it would decide a branch, reach a variable, or make an operation
//! undefined. So what is not modelled never affects an answer.

use absint_arith::{Expr, Int, Var};
use absint_program::Command;

use super::number::{MAX_BITS, Number, within};
use crate::c::syntax::Span;
use crate::c::types::{Machine, Qualified, Type, TypeId};
use crate::error::Mistake;
use crate::terms::{as_constant, constant};

/// An integer or a pointer. It holds a value of its type in every state that a run comes to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Variable {
    pub var: Var,
    pub ty: Type,
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    Pointer(Pointer),
    /// With the complaint for when it matters.
    Unmodelled(Type, Mistake),
}

/// The value of an argument, and where it is written.
pub(super) type Argument<'a> = (Value, &'a Span);

/// An address can be tested and compared for equality, but no program can see it as a number.
#[derive(Clone)]
pub(super) struct Pointer {
    pub address: Expr,
    pub pointee: TypeId,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Unknown,
    Variable(Variable),
    /// The start of an object whose contents are not kept.
    Storage(Storage),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Storage {
    /// Where it is declared or, if it is a part of another, named.
    pub offset: usize,
    /// In bytes, if that is known.
    pub size: Option<u64>,
    /// The address of a part is not known.
    pub is_part: bool,
    pub is_read_only: bool,
    pub may_hold_pointer: bool,
}

pub(super) enum Object {
    Variable(Variable, Target),
    /// With the complaint for when its value matters, which is at the place that identifies it.
    Unmodelled {
        ty: Qualified,
        complaint: Mistake,
        is_part: bool,
    },
}

/// Addresses are even for variables and odd for other objects, and far from small numbers.
pub(super) const FIRST_ADDRESS: i64 = 1 << 32;

impl Value {
    pub fn void(span: &Span) -> Value {
        Value::of_unmodelled(Type::Void, span)
    }

    pub fn refused(ty: Type, span: &Span, construct: &str) -> Value {
        Value::Unmodelled(ty, unsupported(span, construct))
    }

    /// Of a type that is not a scalar's.
    pub fn of_unmodelled(ty: Type, span: &Span) -> Value {
        Value::Unmodelled(ty, complaint(ty, span))
    }

    pub fn storage(storage: Storage, pointee: TypeId) -> Value {
        let address = constant(FIRST_ADDRESS + 2 * storage.offset as i64 + 1);
        Value::Pointer(Pointer { address, pointee, target: Target::Storage(storage) })
    }

    pub fn within_limit(number: Number, span: &Span) -> Result<Value, Mistake> {
        if as_constant(&number.expr).is_some_and(|value| value.bits() > MAX_BITS) {
            return Err(Mistake::new(
                span.clone(),
                format!("this constant has more than the limit of {MAX_BITS} bits"),
            ));
        }
        Ok(Value::Number(number))
    }

    pub fn ty(&self) -> Type {
        match self {
            Value::Number(number) => Type::Integer(number.ty),
            Value::Pointer(pointer) => Type::Pointer(pointer.pointee),
            Value::Unmodelled(ty, _) => *ty,
        }
    }

    pub fn number(self, span: &Span) -> Result<Number, Mistake> {
        match self {
            Value::Number(number) => Ok(number),
            Value::Pointer(_) => Err(unsupported(span, "using a pointer as a number")),
            Value::Unmodelled(_, complaint) => Err(complaint),
        }
    }

    pub fn target(&self) -> Target {
        if let Value::Pointer(pointer) = self { pointer.target } else { Target::Unknown }
    }
}

pub(super) fn unsupported(span: &Span, construct: &str) -> Mistake {
    Mistake::new(span.clone(), format!("{construct} is not supported"))
}

/// For a use of a value of an unmodelled type.
pub(super) fn complaint(ty: Type, span: &Span) -> Mistake {
    match ty {
        Type::Void => Mistake::new(span.clone(), "this has no value"),
        Type::Float(_) => unsupported(span, "floating-point arithmetic"),
        Type::Array(..) => unsupported(span, "reading from an array"),
        Type::Function(_) => unsupported(span, "a pointer to a function"),
        Type::Opaque(phrase) => unsupported(span, phrase),
        _ => unsupported(span, "reading from a struct or a union"),
    }
}

impl Variable {
    /// One that the source does not name.
    pub fn plain(var: Var, ty: Type) -> Variable {
        Variable { var, ty, is_const: false, is_volatile: false }
    }

    pub fn qualified(self) -> Qualified {
        Qualified { is_const: self.is_const, is_volatile: self.is_volatile, ..self.ty.into() }
    }

    pub fn address(self) -> Int {
        Int::new(FIRST_ADDRESS + 2 * self.var.index() as i64)
    }

    pub fn value(self, target: Target, machine: Machine) -> Value {
        let expr = Expr::Var(self.var);
        match self.ty {
            Type::Integer(ty) => Value::Number(Number::new(expr, ty, machine.range(ty))),
            Type::Pointer(pointee) => Value::Pointer(Pointer { address: expr, pointee, target }),
            _ => unreachable!("a variable is a scalar"),
        }
    }

    pub fn is_in_range(self, machine: Machine) -> Option<Expr> {
        Some(within(&Expr::Var(self.var), &machine.range(self.ty.as_integer()?)?))
    }

    /// The commands that give it any value of its type.
    pub fn forget(self, machine: Machine) -> impl Iterator<Item = Command> {
        let in_range = self.is_in_range(machine).map(Command::Assume);
        [Command::Assign(self.var, Expr::Nondet)].into_iter().chain(in_range)
    }
}

impl Object {
    pub fn ty(&self) -> Qualified {
        match self {
            Object::Variable(variable, _) => variable.qualified(),
            Object::Unmodelled { ty, .. } => *ty,
        }
    }
}
