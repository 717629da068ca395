//! Expressions. Operands are evaluated from left to right, which is one of the orders that C allows.

use absint_arith::{Comparison, Expr, Int, budget};

use super::arithmetic::{Number, comparison};
use super::scope::{Binding, Variable};
use super::steps::Path;
use super::value::{Object, Target, Value, complaint};
use super::{Lowered, Lowering, unsupported};
use crate::c::literal;
use crate::c::syntax::{Expression, Kind, Name, Span};
use crate::c::types::{Integer, Type};
use crate::error::Mistake;
use crate::terms::{all, any, as_constant, compare, constant, not};

impl<'a> Lowering<'a> {
    pub(super) fn value(&mut self, expression: &'a Expression<'a>) -> Lowered<Value> {
        let Expression { span, kind, operands, .. } = expression;
        self.nested(span, |this| match kind {
            Kind::Name(name) => this.named_value(name, expression),
            Kind::Number(_) | Kind::Character(_) | Kind::Strings(_) => literal_value(kind, span),
            Kind::Index | Kind::Member | Kind::Prefix("*") => Ok(this.object(expression)?.read()),
            Kind::Prefix("&") => Ok(this.object(&operands[0])?.address(span)),
            Kind::Prefix("sizeof") => this.size_of(&operands[0], span),
            Kind::Prefix(sign @ ("++" | "--")) | Kind::Postfix(sign) => {
                this.increment(&sign[..1], expression)
            }
            Kind::Prefix(sign) => this.unary(sign, &operands[0]),
            Kind::Chain(signs) if matches!(signs[0], "&&" | "||") => this.connective(signs[0], expression),
            Kind::Chain(signs) => this.chain(signs, expression),
            Kind::Assign(sign) => this.assignment(*sign, expression),
            Kind::Conditional => this.conditional(expression),
            Kind::Call => this.call(expression),
            Kind::Cast(ty) => {
                let (ty, value) = (this.type_of(ty)?, this.value(&operands[0])?);
                Ok(this.cast(value, ty, span))
            }
            Kind::SizeOfType(ty) => Ok(size(this.type_of(ty)?.size(), span)),
            Kind::List => this.list(operands, span),
            Kind::Unsupported(construct) => Err(unsupported(span, construct)),
        })
    }

    /// Evaluates an expression for its side effects.
    pub(super) fn discard(&mut self, expression: &'a Expression<'a>) -> Lowered {
        match &expression.kind {
            Kind::Postfix(sign) => self.update(&sign[..1], &expression.operands[0], &expression.span),
            Kind::Chain(signs) if signs[0] == "," => expression
                .operands
                .iter()
                .try_for_each(|own| self.nested(&own.span, |this| this.discard(own))),
            _ => self.value(expression).map(drop),
        }
    }

    pub(super) fn constant(&mut self, expression: &'a Expression<'a>) -> Lowered<Number> {
        let number = self.detached(|this| {
            let number = this.value(expression)?.number(&expression.span)?;
            Ok(this.reduce(number))
        })?;
        as_constant(&number.expr).ok_or_else(|| not_constant(&expression.span))?;
        Ok(number)
    }

    /// Goes on where the condition is true, and gives the paths on which it is false.
    pub(super) fn branch(&mut self, condition: &'a Expression<'a>) -> Lowered<Vec<Path>> {
        let Expression { span, kind, operands, .. } = condition;
        self.nested(span, |this| match kind {
            Kind::Prefix("!") => {
                let otherwise = this.branch(&operands[0])?;
                Ok(this.steps.replace(otherwise))
            }
            Kind::Chain(signs) if matches!(signs[0], "&&" | "||") && this.any_has_effects(&operands[1..]) => {
                let mut settled = Vec::new();
                for operand in operands {
                    let otherwise = this.branch(operand)?;
                    settled.extend(if signs[0] == "&&" { otherwise } else { this.steps.replace(otherwise) });
                }
                Ok(if signs[0] == "&&" { settled } else { this.steps.replace(settled) })
            }
            _ => {
                let test = this.test(condition)?;
                Ok(this.steps.split(test))
            }
        })
    }

    fn test(&mut self, condition: &'a Expression<'a>) -> Lowered<Expr> {
        let value = self.value(condition)?;
        self.scalar(value)
    }

    /// Without effects, an operand may be evaluated even where C would pass over it.
    pub(super) fn has_effects(&self, expression: &Expression<'a>) -> bool {
        budget::spend(1);
        match expression.kind {
            Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--") => true,
            Kind::Call => !self.only_chooses(expression),
            _ => self.any_has_effects(&expression.operands),
        }
    }

    fn any_has_effects(&self, expressions: &[Expression<'a>]) -> bool {
        expressions.iter().any(|expression| self.has_effects(expression))
    }

    fn named_value(&mut self, name: &str, expression: &'a Expression<'a>) -> Lowered<Value> {
        match (self.look_up(name), name) {
            (Some(Binding::Constant(value)), _) => Ok(Value::Number(Number::constant(value, Integer::INT))),
            (None, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                Ok(Value::string(&expression.span))
            }
            _ => Ok(self.object(expression)?.read()),
        }
    }

    fn object(&mut self, expression: &'a Expression<'a>) -> Lowered<Object> {
        let Expression { span, kind, operands, .. } = expression;
        match kind {
            Kind::Name(name) => match self.look_up(name) {
                Some(Binding::Variable(variable, target)) => Ok(Object::Variable(variable, target)),
                // An array is identified by its declaration.
                Some(Binding::Unmodelled(ty, own)) if ty.is_scalar() || matches!(ty, Type::Array { .. }) => {
                    Ok(Object::Unmodelled(ty, own))
                }
                Some(Binding::Unmodelled(ty, _)) => Ok(Object::Unmodelled(ty, complaint(ty, span))),
                Some(Binding::Function) => Err(complaint(Type::Function, span)),
                Some(_) => Err(Mistake::new(span.clone(), format!("`{name}` is not a variable"))),
                None => Err(self.undeclared(&Name { text: name, span: span.clone() })),
            },
            Kind::Prefix("*") => {
                let pointer = self.value(&operands[0])?;
                self.dereference(pointer, span)
            }
            Kind::Index => {
                let (array, index) = (self.value(&operands[0])?, self.value(&operands[1])?);
                let is_first = matches!(index, Value::Number(index) if index.expr == constant(0));
                if matches!(array.target(), Target::Variable(_)) && !is_first {
                    return Err(unsupported(span, "pointer arithmetic"));
                }
                self.dereference(array, span)
            }
            Kind::Member => match self.nested(span, |this| this.object(&operands[0]))? {
                Object::Unmodelled(..) | Object::Row(..) => {
                    Ok(Object::Unmodelled(Type::Record, complaint(Type::Record, span)))
                }
                Object::Variable(..) => {
                    Err(Mistake::new(span.clone(), "only a struct or a union has members"))
                }
            },
            _ => Err(Mistake::new(span.clone(), "expected a variable")),
        }
    }

    fn size_of(&mut self, operand: &'a Expression<'a>, span: &Span) -> Lowered<Value> {
        let bytes = match (&operand.kind, self.detached(|this| this.value(operand))?) {
            (Kind::Strings(parts), _) => {
                budget::spend(operand.span.len());
                let length: Option<usize> = parts.iter().map(|part| literal::string_length(part)).sum();
                length.map(|length| length as u32 + 1)
            }
            (_, Value::Number(number)) => Type::Integer(number.ty).size(),
            (_, Value::Pointer(pointer))
                if !matches!(pointer.target, Target::Storage(_) | Target::Row(..)) =>
            {
                Type::Pointer(None).size()
            }
            _ => None,
        };
        Ok(size(bytes, span))
    }

    fn unary(&mut self, sign: &str, operand: &'a Expression<'a>) -> Lowered<Value> {
        Ok(Value::Number(match (sign, self.value(operand)?) {
            (_, unmodelled @ Value::Unmodelled(_)) => return Ok(unmodelled),
            ("!", value) => Number::truth(not(self.scalar(value)?)),
            ("+", value) => self.promote(value.number(&operand.span)?),
            ("-", value) => self.negative(value.number(&operand.span)?),
            (_, value) => {
                let negative = self.negative(value.number(&operand.span)?);
                self.operate(negative, "-", Number::constant(1, Integer::INT))
            }
        }))
    }

    fn binary(&mut self, left: Value, sign: &str, right: Value, span: &Span) -> Lowered<Value> {
        if let (Value::Number(_), Value::Number(_)) = (&left, &right) {
            return self.operate(left.number(span)?, sign, right.number(span)?).within_limit(span);
        }
        Ok(match (left, comparison(sign), right) {
            (unmodelled @ Value::Unmodelled(_), _, other) | (other, _, unmodelled @ Value::Unmodelled(_)) => {
                self.lose_track_of(&other);
                unmodelled
            }
            (left, Some(comparison @ (Comparison::Eq | Comparison::Ne)), right) => {
                Value::Number(Number::truth(compare(self.scalar(left)?, comparison, self.scalar(right)?)))
            }
            (left, _, right) => {
                self.lose_track_of(&left);
                self.lose_track_of(&right);
                Value::refused(span, "pointer arithmetic")
            }
        })
    }

    fn chain(&mut self, signs: &[&str], expression: &'a Expression<'a>) -> Lowered<Value> {
        let operands = &expression.operands;
        if let ([",", ..], [others @ .., last]) = (signs, &operands[..]) {
            others.iter().try_for_each(|operand| self.discard(operand))?;
            return self.value(last);
        }
        let mut left = self.value(&operands[0])?;
        for (sign, operand) in signs.iter().zip(&operands[1..]) {
            if self.has_effects(operand) {
                self.pin(&mut left);
            }
            let right = self.value(operand)?;
            left = self.binary(left, sign, right, &expression.span)?;
        }
        Ok(left)
    }

    fn connective(&mut self, sign: &str, expression: &'a Expression<'a>) -> Lowered<Value> {
        if self.any_has_effects(&expression.operands[1..]) {
            let otherwise = self.branch(expression)?;
            let [then, no] = [1, 0].map(|value| Value::Number(Number::truth(constant(value))));
            let first_paths = self.steps.take();
            return self.merge([(first_paths, then), (otherwise, no)], &expression.span);
        }
        let tests: Vec<Expr> =
            expression.operands.iter().map(|operand| self.test(operand)).collect::<Lowered<_>>()?;
        Ok(Value::Number(Number::truth(if sign == "&&" { all(tests) } else { any(tests) })))
    }

    fn conditional(&mut self, expression: &'a Expression<'a>) -> Lowered<Value> {
        let Expression { span, operands, .. } = expression;
        // A constant expression is lowered with no path at all, so the paths cannot tell its arm.
        let known = if self.has_effects(&operands[0]) { None } else { Some(self.test(&operands[0])?) };
        let taken = known.as_ref().and_then(as_constant).map(Int::is_zero).map(usize::from);
        let otherwise = match known {
            Some(test) => self.steps.split(test),
            None => self.branch(&operands[0])?,
        };
        let then = self.value(&operands[1])?;
        let first_paths = self.steps.replace(otherwise);
        let other = self.value(&operands[2])?;
        let arms = [(first_paths, then), (self.steps.take(), other)];
        let Some(taken) = taken else { return self.merge(arms, span) };
        let ty = common_type(&arms[0].1, &arms[1].1);
        let (paths, value) = arms.into_iter().nth(taken).expect("there are two");
        self.steps.paths = paths;
        Ok(match ty {
            Ok(ty) => self.cast(value, ty, span),
            Err(complaint) => Value::Unmodelled(complaint),
        })
    }

    /// The value that is each of two on its own paths.
    fn merge(&mut self, arms: [(Vec<Path>, Value); 2], span: &Span) -> Lowered<Value> {
        let result = common_type(&arms[0].1, &arms[1].1).map(|ty| Variable { var: self.steps.scratch(), ty });
        let mut joined = Vec::new();
        for (paths, value) in arms {
            self.steps.paths = paths;
            self.lose_track_of(&value);
            if let Ok(result) = result {
                self.assign(result, value, span)?;
            }
            joined.append(&mut self.steps.paths);
        }
        self.steps.paths = joined;
        Ok(result.map_or_else(Value::Unmodelled, |result| result.read(Target::Unknown)))
    }

    fn assignment(&mut self, sign: Option<&str>, expression: &'a Expression<'a>) -> Lowered<Value> {
        let Expression { span, operands, .. } = expression;
        let (object, mut value) = (self.object(&operands[0])?, self.value(&operands[1])?);
        if let Some(sign) = sign {
            value = self.binary(object.read(), sign, value, span)?;
        }
        self.store(&object, value, span)?;
        Ok(object.read())
    }

    fn increment(&mut self, sign: &str, expression: &'a Expression<'a>) -> Lowered<Value> {
        let object = self.object(&expression.operands[0])?;
        let is_postfix = matches!(expression.kind, Kind::Postfix(_));
        let mut before = object.read();
        if is_postfix {
            self.pin(&mut before);
        }
        self.step_by_one(&object, sign, &expression.span)?;
        Ok(if is_postfix { before } else { object.read() })
    }

    fn update(&mut self, sign: &str, operand: &'a Expression<'a>, span: &Span) -> Lowered {
        let object = self.object(operand)?;
        self.step_by_one(&object, sign, span)
    }

    fn step_by_one(&mut self, object: &Object, sign: &str, span: &Span) -> Lowered {
        let value =
            self.binary(object.read(), sign, Value::Number(Number::constant(1, Integer::INT)), span)?;
        self.store(object, value, span)
    }

    /// Braces around one value initialise a scalar too.
    fn list(&mut self, items: &'a [Expression<'a>], span: &Span) -> Lowered<Value> {
        if let [only] = items {
            return self.value(only);
        }
        for item in items {
            let value = self.value(item)?;
            self.lose_track_of(&value);
        }
        Ok(Value::refused(span, "a list of values for one variable"))
    }
}

fn literal_value(kind: &Kind, span: &Span) -> Lowered<Value> {
    let (value, ty) = match *kind {
        Kind::Number(text) if literal::is_floating(text) => {
            return Ok(Value::of_unmodelled(Type::Float, span));
        }
        Kind::Number(text) => literal::integer(text).ok_or_else(|| {
            Mistake::new(span.clone(), format!("`{text}` is not a constant of any integer type"))
        })?,
        Kind::Character(text) => match literal::character(text) {
            Some(value) => (value, Integer::INT),
            None => return Ok(Value::refused(span, "a character constant that is not one byte")),
        },
        _ => return Ok(Value::string(span)),
    };
    Number::constant(value, ty).within_limit(span)
}

fn size(bytes: Option<u32>, span: &Span) -> Value {
    match bytes {
        Some(bytes) => Value::Number(Number::constant(i64::from(bytes), Integer::SIZE)),
        None => Value::refused(span, "the size of an array, a struct or a float"),
    }
}

fn common_type(first: &Value, second: &Value) -> Lowered<Type> {
    match (first, second) {
        (Value::Unmodelled(complaint), _) | (_, Value::Unmodelled(complaint)) => Err(complaint.clone()),
        (Value::Number(first), Value::Number(second)) => Ok(Type::Integer(first.ty.common(second.ty))),
        (Value::Pointer(pointer), _) | (_, Value::Pointer(pointer)) => Ok(Type::Pointer(pointer.pointee)),
    }
}

pub(super) fn not_constant(span: &Span) -> Mistake {
    Mistake::new(span.clone(), "expected a constant")
}
