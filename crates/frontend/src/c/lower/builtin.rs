//! What the functions do that absint knows by their names.

use absint_arith::{Comparison, Expr, Int};
use absint_program::{Destination, InputOrigin, Undefined};

use super::arithmetic::exactly;
use super::external::through_pointer;
use super::library::{Builtin, scanned_types};
use super::lowering::{Lowered, Lowering};
use super::number::{Number, within};
use super::scope::Signature;
use super::steps::{Note, Path};
use super::value::{Argument, FIRST_ADDRESS, Storage, Target, Value, Variable, unsupported};
use crate::c::literal;
use crate::c::syntax::{Expression, Kind, Span};
use crate::c::types::{Integer, Type};
use crate::error::Mistake;
use crate::terms::{compare, constant, negate, not, subtract};

impl<'a> Lowering<'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        name: &'a str,
        call: &'a Expression<'a>,
    ) -> Lowered<Value> {
        let (arguments, span, signature) = (&call.operands[1..], &call.span, &self.signature(name));
        match (builtin, arguments) {
            (Builtin::Unsupported, _) => return Err(unsupported(span, &format!("`{name}`"))),
            (Builtin::Assert | Builtin::Assume, [condition, message @ ..]) if message.len() <= 1 => {
                message.iter().try_for_each(|expression| self.discard(expression))?;
                let failing = self.check(condition, signature)?;
                if builtin == Builtin::Assert {
                    let passing = self.steps.replace(failing);
                    self.steps.fail();
                    self.steps.paths = passing;
                }
            }
            (Builtin::Absolute(ty), [argument]) => {
                let number = self.number_as(argument, ty)?;
                let number = self.repeatable(number);
                let (value, highest) =
                    (number.expr.clone(), number.bounds.map(|range| range.1.max(-range.0)));
                let is_negative = compare(value.clone(), Comparison::Lt, constant(0));
                let magnitude = self.select(is_negative, [negate(value.clone()), value]);
                let bounds = highest.filter(|_| self.machine().is_bounded(ty)).map(|high| (Int::ZERO, high));
                return Ok(Value::Number(self.checked(Number::new(magnitude, ty, bounds))));
            }
            (Builtin::Expect, [value, expected, ..]) => {
                self.constant(expected)?;
                let value = self.value(value)?;
                return self.cast(value, Type::Integer(Integer::LONG), span);
            }
            (Builtin::Bits(function, ty), [argument]) => {
                let number = self.number_as(argument, ty)?;
                return Ok(Value::Number(self.count_bits(function, number)));
            }
            (Builtin::Checked(sign, ty), [_, _, _]) => {
                return self.checked_operation(sign, ty, arguments, span);
            }
            (Builtin::IsConstant, [argument]) => {
                if self.constant(argument).is_ok() {
                    return Ok(Value::Number(Number::truth(constant(1))));
                }
                let (value, var) = self.any_value(Type::Integer(Integer::BOOL), span);
                var.inspect(|&var| {
                    self.steps.note(Note::Unknown(var, "what the optimiser finds constant".to_owned()))
                });
                return self.cast(value, Type::INT, span);
            }
            (Builtin::Choose, [condition, then, otherwise]) => {
                let is_false = self.constant_value(condition)?.is_zero();
                return self.full_value(if is_false { otherwise } else { then });
            }
            (Builtin::OffsetOf, [record, member]) => {
                let offset = match (self.type_of(record)?.ty, &member.kind) {
                    (Type::Record(record), Kind::Name(member)) => self.types.offset(record, member),
                    _ => None,
                };
                return Ok(self.bytes(offset, span, "the offset of this member"));
            }
            (Builtin::AreCompatible, [first, second]) => {
                let (first, second) = (self.type_of(first)?.ty, self.type_of(second)?.ty);
                return Ok(match self.types.is_exact(first) && self.types.is_exact(second) {
                    true => Value::Number(Number::truth(constant((first == second).into()))),
                    false => Value::refused(Type::INT, span, "comparing these types"),
                });
            }
            (Builtin::Scan, [format, ..]) => {
                let values = self.arguments(arguments)?;
                let scanned = self.scan(signature, format, &values);
                return Ok(scanned
                    .unwrap_or_else(|| self.call_external(name, signature, true, &values, (true, span))));
            }
            (Builtin::Error | Builtin::Exit | Builtin::Unreachable | Builtin::Errno, _)
            | (Builtin::Arbitrary(_) | Builtin::Between(..) | Builtin::Allocate, _) => {
                arguments.iter().try_for_each(|argument| self.value(argument).map(drop))?;
                return self.regardless_of_arguments(builtin, name, signature, span);
            }
            _ => {
                let message = format!("`{name}` cannot take {} arguments", arguments.len());
                return Err(Mistake::new(span.clone(), message));
            }
        }
        Ok(Value::void(span))
    }

    fn regardless_of_arguments(
        &mut self,
        builtin: Builtin,
        name: &str,
        signature: &Signature,
        span: &Span,
    ) -> Lowered<Value> {
        let (value, var) = match builtin {
            Builtin::Arbitrary(ty) => self.any_value(ty.unwrap_or(signature.result), span),
            Builtin::Between(low, high, ty) => {
                let range = (low.into(), high.into());
                let var = self.chosen(Some(&range));
                (Value::Number(Number::new(Expr::Var(var), ty, Some(range))), Some(var))
            }
            Builtin::Allocate => return Ok(self.allocate(name)),
            Builtin::Errno => {
                let storage = Storage {
                    offset: 0,
                    size: Some(4),
                    is_part: true,
                    is_read_only: false,
                    may_hold_pointer: false,
                };
                return Ok(Value::storage(storage, self.types.id(Type::INT)));
            }
            _ => {
                match builtin {
                    Builtin::Error => self.steps.fail(),
                    Builtin::Exit => self.steps.exit(),
                    _ => {
                        self.require(constant(0), Undefined::Builtin);
                        self.steps.take();
                    }
                }
                return Ok(Value::void(span));
            }
        };
        let given = var.map(|var| (Destination::Result, var)).into_iter().collect();
        self.note_input(InputOrigin::Call(signature.symbol.to_owned(), given));
        match self.functions.contains_key(name) && !self.is_unrecorded() {
            true => self.cast(value, signature.result, span),
            false => Ok(value),
        }
    }

    /// Goes on where the argument of an assertion or an assumption is true, and gives the paths on
    /// which it is false. It is first converted to the type of the parameter, if that can change it.
    fn check(&mut self, condition: &'a Expression<'a>, signature: &Signature) -> Lowered<Vec<Path>> {
        let is_truth = match &condition.kind {
            Kind::Prefix(sign) => *sign == "!",
            Kind::Chain(signs) => matches!(signs[0], "&&" | "||"),
            _ => false,
        };
        let Some(&ty) = signature.parameters.first().filter(|_| !is_truth && !self.is_unrecorded()) else {
            return self.branch(condition);
        };
        let value = self.full_value(condition)?;
        let test = self.passed_test(value, ty, &condition.span)?;
        Ok(self.steps.split(test))
    }

    /// What is tested of a value that is passed as this type.
    pub(super) fn passed_test(&mut self, value: Value, ty: Type, span: &Span) -> Lowered<Expr> {
        let keeps_truth = match (&value, ty) {
            (Value::Number(number), Type::Integer(to)) => {
                self.machine().bits(to) >= self.machine().bits(number.ty)
            }
            _ => false,
        };
        let value = if keeps_truth { value } else { self.cast(value, ty, span)? };
        self.scalar(value)
    }

    fn number_as(&mut self, argument: &'a Expression<'a>, ty: Integer) -> Lowered<Number> {
        let number = self.value(argument)?.number(&argument.span)?;
        let number = self.convert(number, ty);
        Ok(self.reduce(number))
    }

    /// `__builtin_add_overflow` and its like work over the integers, and store what fits.
    fn checked_operation(
        &mut self,
        sign: &str,
        ty: Option<Integer>,
        arguments: &'a [Expression<'a>],
        span: &Span,
    ) -> Lowered<Value> {
        let [left, right, (pointer, place)] =
            self.arguments(arguments)?.try_into().ok().expect("there are three");
        let (Target::Variable(result @ Variable { ty: Type::Integer(to), .. }), Value::Pointer(_)) =
            (pointer.target(), &pointer)
        else {
            return Err(unsupported(place, "a result that is not an integer variable"));
        };
        let mut operand = |(value, span): Argument| {
            let number = value.number(span)?;
            let number = self.convert(number.clone(), ty.unwrap_or(number.ty));
            Ok(self.reduce(number))
        };
        let exact = exactly(operand(left)?, sign, operand(right)?);
        let mut exact = Value::Number(Number { ty: to, ..exact });
        self.pin(&mut exact);
        let fits = self
            .machine()
            .range(to)
            .map_or(Ok(constant(1)), |range| Ok(within(&exact.clone().number(span)?.expr, &range)))?;
        self.assign(result, exact, span)?;
        Ok(Value::Number(Number { ty: Integer::BOOL, ..Number::truth(not(fits)) }))
    }

    /// `scanf` of integers into variables: it reads any values into the first few, and says how many,
    /// or gives -1 at the end of the input.
    fn scan(&mut self, signature: &Signature, format: &Expression, values: &[Argument]) -> Option<Value> {
        let Kind::Strings(parts) = &format.kind else { return None };
        let types =
            scanned_types(&literal::string(parts)?).filter(|types| types.len() + 1 == values.len())?;
        let target = |(ty, (value, _)): (Integer, &Argument)| match value.target() {
            Target::Variable(own @ Variable { ty: Type::Integer(to), is_const: false, .. }) => {
                (self.machine().bits(to) == self.machine().bits(ty)).then_some(own)
            }
            _ => None,
        };
        let variables: Vec<Variable> =
            types.into_iter().zip(&values[1..]).map(target).collect::<Option<_>>()?;
        let range = (Int::MINUS_ONE, Int::new(variables.len() as i64));
        let count = self.chosen(Some(&range));
        let (mut given, mut finished) = (vec![(Destination::Result, count)], Vec::new());
        for (index, variable) in (1..).zip(variables) {
            let is_read = compare(Expr::Var(count), Comparison::Ge, constant(index as i64));
            let stopped = self.steps.split(is_read);
            let reading = self.steps.replace(stopped);
            self.note_input(InputOrigin::Call(signature.symbol.to_owned(), given.clone()));
            finished.extend(self.steps.replace(reading));
            self.forget(variable);
            given.push((through_pointer(variable, Some(index)), variable.var));
        }
        self.widen_parameters(signature.symbol, values, &given);
        self.note_input(InputOrigin::Call(signature.symbol.to_owned(), given));
        self.steps.paths.extend(finished);
        Some(Value::Number(Number::new(Expr::Var(count), Integer::INT, Some(range))))
    }

    /// `malloc` gives a null pointer, or an address below all that it has given.
    fn allocate(&mut self, name: &str) -> Value {
        let ty = self.pointer_to_void();
        let heap = self.heap.unwrap_or_else(|| {
            let heap = Variable::plain(self.steps.builder.variable("malloc.last"), ty);
            self.variables.insert("malloc.last".to_owned(), heap);
            self.initial.insert(heap.var, (-FIRST_ADDRESS).into());
            *self.heap.insert(heap)
        });
        self.steps.assign(heap.var, subtract(Expr::Var(heap.var), constant(2)));
        let (refusal, address) = (self.chosen(None), self.steps.scratch());
        let succeeding = self.steps.split(compare(Expr::Var(refusal), Comparison::Eq, constant(1)));
        self.note_input(InputOrigin::Other(format!("a failure of `{name}`"), None));
        self.steps.assign(address, constant(0));
        let failing = self.steps.replace(succeeding);
        self.steps.assign(address, Expr::Var(heap.var));
        self.steps.paths.extend(failing);
        Variable::plain(address, ty).value(Target::Unknown, self.machine())
    }
}
