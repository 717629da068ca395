//! The functions whose meaning absint knows by their names.

use absint_arith::{Comparison, Int};

use super::arithmetic::Number;
use super::value::Value;
use super::{Lowered, Lowering, unsupported};
use crate::c::syntax::{Expression, Span};
use crate::c::types::{Integer, Rank, Type};
use crate::error::Mistake;
use crate::terms::{compare, constant, negate};

#[derive(Clone, Copy)]
pub(super) enum Builtin {
    Assert,
    Assume,
    Error,
    Exit,
    Arbitrary(Type),
    Random,
    Absolute(Integer),
    /// Gives its first argument.
    Expect,
    /// Changes the flow of control in a way that is not modelled.
    Unsupported,
}

impl Builtin {
    /// A body does not change what the functions that state a property mean, for verification
    /// tasks give them bodies that only mark the place.
    pub fn named(name: &str, has_body: bool) -> Option<Builtin> {
        if let Some(ty) = name.strip_prefix("__VERIFIER_nondet_").and_then(type_named) {
            return Some(Builtin::Arbitrary(ty));
        }
        Some(match name {
            "assert" | "__VERIFIER_assert" => Builtin::Assert,
            "__VERIFIER_assume" => Builtin::Assume,
            "__VERIFIER_error" | "reach_error" | "__assert_fail" => Builtin::Error,
            _ if has_body => return None,
            "assume" | "assume_abort_if_not" | "__builtin_assume" => Builtin::Assume,
            "exit" | "_exit" | "_Exit" | "quick_exit" | "abort" | "__builtin_trap" => Builtin::Exit,
            "rand" => Builtin::Random,
            "abs" => Builtin::Absolute(Integer::INT),
            "labs" | "llabs" => Builtin::Absolute(Integer::LONG),
            "__builtin_expect" => Builtin::Expect,
            "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "longjmp" | "_longjmp" | "siglongjmp"
            | "fork" | "vfork" => Builtin::Unsupported,
            _ => return None,
        })
    }

    /// A misspelt assertion would be a function without a body, and so would check nothing.
    pub fn check_spelling(name: &str, span: &Span) -> Lowered {
        let checks =
            ["assert", "assume", "__VERIFIER_assert", "__VERIFIER_assume", "__VERIFIER_error", "reach_error"];
        let is_near =
            |check: &&str| check.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(check, name) == 1;
        match checks.into_iter().find(is_near) {
            Some(check) => {
                Err(Mistake::new(span.clone(), format!("`{name}` is not declared")).suggesting(check))
            }
            None => Ok(()),
        }
    }

    pub fn only_chooses(self) -> bool {
        matches!(self, Builtin::Arbitrary(_) | Builtin::Random)
    }
}

fn type_named(suffix: &str) -> Option<Type> {
    let (rank, signed) = match suffix {
        "float" | "double" => return Some(Type::Float),
        "bool" | "_Bool" => (Rank::Bool, false),
        "char" | "schar" => (Rank::Char, true),
        "uchar" | "unsigned_char" | "u8" => (Rank::Char, false),
        "short" => (Rank::Short, true),
        "ushort" | "u16" => (Rank::Short, false),
        "int" => (Rank::Int, true),
        "uint" | "unsigned" | "unsigned_int" | "u32" => (Rank::Int, false),
        "long" | "longlong" | "loff_t" => (Rank::Long, true),
        "ulong" | "ulonglong" | "size_t" => (Rank::Long, false),
        _ => return None,
    };
    Some(Type::Integer(Integer { rank, signed }))
}

impl<'a> Lowering<'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        name: &str,
        arguments: &'a [Expression<'a>],
        span: &Span,
    ) -> Lowered<Value> {
        match (builtin, arguments) {
            (Builtin::Unsupported, _) => return Err(unsupported(span, &format!("`{name}`"))),
            (Builtin::Assert, [condition]) => {
                let failing = self.branch(condition)?;
                let passing = self.steps.replace(failing);
                self.steps.fail();
                self.steps.paths = passing;
            }
            (Builtin::Assume, [condition]) => drop(self.branch(condition)?),
            (Builtin::Absolute(ty), [argument]) => {
                let number = self.value(argument)?.number(span)?;
                let number = self.convert(number, ty);
                let value = self.repeatable(number).expr;
                let is_negative = compare(value.clone(), Comparison::Lt, constant(0));
                return Ok(Value::Number(Number::of_type(
                    self.select(is_negative, [negate(value.clone()), value]),
                    ty,
                )));
            }
            (Builtin::Expect, [value, expected]) => {
                self.constant(expected)?;
                let value = self.value(value)?;
                return Ok(self.cast(value, Type::Integer(Integer::LONG), span));
            }
            (Builtin::Assert | Builtin::Assume | Builtin::Absolute(_) | Builtin::Expect, _) => {
                return Err(Mistake::new(
                    span.clone(),
                    format!("`{name}` cannot take {} arguments", arguments.len()),
                ));
            }
            (Builtin::Error | Builtin::Exit | Builtin::Arbitrary(_) | Builtin::Random, _) => {
                arguments.iter().try_for_each(|argument| self.discard(argument))?;
                match builtin {
                    Builtin::Error => self.steps.fail(),
                    Builtin::Exit => self.steps.exit(),
                    Builtin::Arbitrary(Type::Integer(ty)) => return Ok(Value::Number(self.arbitrary(ty))),
                    Builtin::Arbitrary(ty) => return Ok(Value::of_unmodelled(ty, span)),
                    _ => {
                        let range = (Int::ZERO, Integer::INT.machine_range().1);
                        return Ok(Value::Number(self.arbitrary_within(Integer::INT, Some(range))));
                    }
                }
            }
        }
        Ok(Value::void(span))
    }
}
