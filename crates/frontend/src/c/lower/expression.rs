//! Expressions. Operands are evaluated from left to right, unless the order matters.

use absint_arith::{Comparison, Expr, Int};
use absint_budget as budget;
use itertools::Itertools;

use super::lowering::{Lowered, Lowering};
use super::number::{Number, comparison};
use super::scope::Binding;
use super::steps::Path;
use super::value::{Target, Value, Variable, unsupported};
use crate::c::literal;
use crate::c::syntax::{Expression, Kind, Parameter, Span};
use crate::c::types::{Float, Integer, Type};
use crate::error::Mistake;
use crate::terms::{all, any, as_constant, compare, constant, not};

impl<'a> Lowering<'a> {
    /// The value of an expression whose parts are in no order with anything outside it.
    pub(super) fn full_value(&mut self, expression: &'a Expression<'a>) -> Lowered<Value> {
        self.in_every_order(expression, |this| this.value(expression))
    }

    pub(super) fn value(&mut self, expression: &'a Expression<'a>) -> Lowered<Value> {
        if let Some(value) = self.evaluated.get(&std::ptr::from_ref(expression)) {
            return Ok(value.clone());
        }
        let Expression { span, kind, operands, .. } = expression;
        self.nested(span, |this| match kind {
            Kind::Name(_) | Kind::Strings(_) | Kind::Index | Kind::Member(_) | Kind::Prefix("*") => {
                if let Kind::Name(name) = kind
                    && let Some(Binding::Constant(value, ty)) = this.look_up(name)
                {
                    return Ok(Value::Number(Number::constant(value, ty)));
                }
                let object = this.object(expression)?;
                Ok(this.read(&object))
            }
            Kind::Number(text) => this.number(text, span),
            Kind::Character(text) => Ok(match literal::character(text) {
                Some(value) => Value::Number(Number::constant(value, Integer::INT)),
                None => Value::refused(Type::INT, span, "a character constant that is not one byte"),
            }),
            Kind::Prefix("&") => {
                let object = this.object(&operands[0])?;
                Ok(this.address_of(&object, span))
            }
            Kind::Prefix("sizeof") => this.size_of(&operands[0], span),
            Kind::AlignOf(word) => this.alignment_of(word, &operands[0], span),
            Kind::Prefix(sign @ ("++" | "--")) | Kind::Postfix(sign) => {
                this.increment(&sign[..1], expression, matches!(kind, Kind::Postfix(_)))
            }
            Kind::Prefix(sign) => this.unary(sign, &operands[0]),
            Kind::Chain(signs) if matches!(signs[0], "&&" | "||") => this.connective(signs[0], expression),
            Kind::Chain(signs) => this.chain(signs, expression),
            Kind::Assign(sign) => this.assignment(*sign, expression),
            Kind::Conditional => this.conditional(expression),
            Kind::Call => this.call(expression, true),
            Kind::Cast(ty) | Kind::Compound(ty) => {
                let (ty, value) = (this.named_type(ty)?.ty, this.value(&operands[0])?);
                if !ty.is_scalar() && ty != Type::Void {
                    this.lose_track_of(&value);
                }
                this.cast(value, ty, span)
            }
            Kind::Generic(types) => {
                let chosen = this.association(types, expression)?;
                this.full_value(chosen)
            }
            Kind::List => this.list(operands, span),
            Kind::Designated(_) => this.value(&operands[0]),
            Kind::Statements(statements) => this.statements_as_value(statements, span),
            Kind::Type(_) => Err(Mistake::new(span.clone(), "expected an expression, found a type")),
        })
    }

    /// Evaluates a full expression for its side effects.
    pub(super) fn discard(&mut self, expression: &'a Expression<'a>) -> Lowered {
        let Expression { span, kind, operands, .. } = expression;
        let mut each = || {
            operands
                .iter()
                .try_for_each(|expression| self.nested(&expression.span, |this| this.discard(expression)))
        };
        match kind {
            Kind::Chain(signs) if signs[0] == "," => return each(),
            Kind::Cast(ty) if ty.is_void() => return each(),
            // glibc's `assert` has its condition here once more.
            Kind::Prefix("sizeof") if !matches!(operands[0].kind, Kind::Type(_)) => return Ok(()),
            _ => {}
        }
        let evaluate = |this: &mut Self| match kind {
            Kind::Postfix(sign) => this.increment(&sign[..1], expression, false),
            Kind::Call => this.nested(span, |this| this.call(expression, false)),
            _ => this.value(expression),
        };
        self.in_every_order(expression, |this| evaluate(this).map(|_| Value::void(span))).map(drop)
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
        let value = self.full_value(condition)?;
        self.scalar(value)
    }

    /// Without effects, an operand may be evaluated even where C would pass over it.
    pub(super) fn has_effects(&self, expression: &Expression<'a>) -> bool {
        budget::spend(1);
        match expression.kind {
            Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--") => true,
            Kind::Statements(_) => true,
            Kind::Call => !self.only_chooses(expression),
            _ => self.any_has_effects(&expression.operands),
        }
    }

    fn any_has_effects(&self, expressions: &[Expression<'a>]) -> bool {
        expressions.iter().any(|expression| self.has_effects(expression))
    }

    fn number(&self, text: &str, span: &Span) -> Lowered<Value> {
        if literal::is_floating(text) {
            let ty = match text.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.').len() {
                length if length == text.len() => Type::Float(Float::Double),
                length if text[length..].eq_ignore_ascii_case("f") => Type::Float(Float::Single),
                length if text[length..].eq_ignore_ascii_case("l") => Type::Float(Float::Extended),
                _ => Type::Opaque("floating-point arithmetic"),
            };
            return Ok(Value::of_unmodelled(ty, span));
        }
        let (value, ty) = literal::integer(text, self.machine()).ok_or_else(|| {
            Mistake::new(span.clone(), format!("`{text}` is not a constant of any integer type"))
        })?;
        Value::within_limit(Number::constant(value, ty), span)
    }

    fn size_of(&mut self, operand: &'a Expression<'a>, span: &Span) -> Lowered<Value> {
        let ty = self.type_of(operand)?.ty;
        let is_known = !self.is_unrecorded() || ty.is_scalar() || matches!(operand.kind, Kind::Strings(_));
        Ok(self.bytes(self.types.size(ty).filter(|_| is_known), span, "the size of this type"))
    }

    /// On i386, `__alignof__` of a scalar with eight bytes is more than its alignment in a struct.
    fn alignment_of(&mut self, word: &str, operand: &'a Expression<'a>, span: &Span) -> Lowered<Value> {
        let ty = self.type_of(operand)?;
        let is_plain = word == "_Alignof" || self.machine().pointer_bits() == 64;
        let layout = self
            .types
            .layout(ty)
            .filter(|layout| matches!(operand.kind, Kind::Type(_)) && (is_plain || layout.size < 8));
        Ok(self.bytes(layout.map(|layout| layout.alignment), span, "the alignment of this"))
    }

    /// A `size_t`, if it is known.
    pub(super) fn bytes(&self, count: Option<u64>, span: &Span, construct: &str) -> Value {
        let ty = self.machine().size_type();
        match count.and_then(|count| i64::try_from(count).ok()) {
            Some(count) => Value::Number(Number::constant(count, ty)),
            None => Value::refused(Type::Integer(ty), span, construct),
        }
    }

    /// The expression that a `_Generic` selects.
    fn association(
        &mut self,
        types: &'a [Option<Parameter<'a>>],
        generic: &'a Expression<'a>,
    ) -> Lowered<&'a Expression<'a>> {
        let ty = self.type_of(&generic.operands[0])?.ty;
        let ty = self.types.decayed(ty);
        if !self.types.is_exact(ty) {
            return Err(unsupported(&generic.operands[0].span, "`_Generic` on this type"));
        }
        let (mut matching, mut default) = (Vec::new(), None);
        for (named, value) in types.iter().zip(&generic.operands[1..]) {
            match named {
                Some(named) => matching.extend((self.named_type(named)? == ty.into()).then_some(value)),
                None => default = Some(value),
            }
        }
        let chosen = matching.into_iter().at_most_one().ok().and_then(|only| only.or(default));
        chosen.ok_or_else(|| {
            Mistake::new(generic.span.clone(), "no one association has the type of the first operand")
        })
    }

    fn unary(&mut self, sign: &str, operand: &'a Expression<'a>) -> Lowered<Value> {
        let span = &operand.span;
        Ok(Value::Number(match (sign, self.value(operand)?) {
            (_, unmodelled @ Value::Unmodelled(..)) => {
                let sign = if sign == "!" {
                    "=="
                } else if sign == "-" {
                    sign
                } else {
                    "|"
                };
                return self.binary(Value::Number(Number::constant(0, Integer::INT)), sign, unmodelled, span);
            }
            ("!", value) => Number::truth(not(self.scalar(value)?)),
            ("+", value) => self.promote(value.number(span)?),
            ("-", value) => self.negative(value.number(span)?),
            (_, value) => self.complement(value.number(span)?),
        }))
    }

    fn binary(&mut self, left: Value, sign: &str, right: Value, span: &Span) -> Lowered<Value> {
        if let (Value::Number(_), Value::Number(_)) = (&left, &right) {
            return Value::within_limit(self.operate(left.number(span)?, sign, right.number(span)?), span);
        }
        let ty = self.result_type(left.ty(), sign, right.ty());
        let may_be_undefined = self.may_be_undefined(ty, sign, &right);
        Ok(match (left, comparison(sign), right) {
            (Value::Unmodelled(_, complaint), _, other) | (other, _, Value::Unmodelled(_, complaint)) => {
                if may_be_undefined {
                    return Err(complaint.help(
                        "the operation may be undefined; `--conventions mathematical` does not check that",
                    ));
                }
                self.lose_track_of(&other);
                Value::Unmodelled(ty, complaint)
            }
            (left, Some(comparison @ (Comparison::Eq | Comparison::Ne)), right) => {
                Value::Number(Number::truth(compare(self.scalar(left)?, comparison, self.scalar(right)?)))
            }
            (left, _, right) => {
                self.lose_track_of(&left);
                self.lose_track_of(&right);
                Value::refused(ty, span, "pointer arithmetic")
            }
        })
    }

    fn result_type(&self, left: Type, sign: &str, right: Type) -> Type {
        match (left, right) {
            _ if comparison(sign).is_some() => Type::INT,
            (Type::Integer(left), _) if matches!(sign, "<<" | ">>") => Type::Integer(left.promoted()),
            (Type::Pointer(_), Type::Pointer(_)) if sign == "-" => {
                Type::Integer(Integer { signed: true, ..self.machine().size_type() })
            }
            _ => self.common_type(left, right),
        }
    }

    /// Of two operands, or of two arms of a conditional.
    fn common_type(&self, first: Type, second: Type) -> Type {
        match (first, second) {
            (Type::Integer(first), Type::Integer(second)) => {
                Type::Integer(self.machine().common(first, second))
            }
            (Type::Float(first), Type::Float(second)) => Type::Float(first.max(second)),
            (Type::Pointer(to), other @ Type::Pointer(_)) if self.types[to].ty == Type::Void => other,
            (Type::Integer(_), other) | (_, other @ Type::Opaque(_)) | (other, _) => other,
        }
    }

    /// Whether an operation in this type has to be checked, whatever its left operand.
    fn may_be_undefined(&self, ty: Type, sign: &str, right: &Value) -> bool {
        let is_small =
            |least: i64| matches!(right, Value::Number(own) if own.is_within(&(least.into(), 31.into())));
        let is_positive = matches!(right, Value::Number(own) if own.bounds.as_ref().is_some_and(|range| range.0.is_positive()));
        let is_checked = match (sign, ty) {
            (_, Type::Float(_) | Type::Pointer(_)) => false,
            ("/" | "%", _) => !is_positive,
            ("<<" | ">>", _) => !is_small(0),
            ("+" | "-" | "*", _) => self.can_overflow(ty.as_integer().unwrap_or(Integer::INT)),
            _ => false,
        };
        is_checked && self.conventions.has_machine_integers() && !self.is_detached
    }

    fn chain(&mut self, signs: &[&str], expression: &'a Expression<'a>) -> Lowered<Value> {
        let operands = &expression.operands;
        if let ([",", ..], [others @ .., last]) = (signs, &operands[..]) {
            others.iter().try_for_each(|operand| self.discard(operand))?;
            return self.full_value(last);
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
            return self.merge([(first_paths, then), (otherwise, no)], Type::INT, &expression.span);
        }
        let (outer, mut tests) = (self.guards.len(), Vec::new());
        let tested = expression.operands.iter().try_for_each(|operand| {
            let test = self.test(operand)?;
            self.guards.push(if sign == "&&" { test.clone() } else { not(test.clone()) });
            tests.push(test);
            Ok(())
        });
        self.guards.truncate(outer);
        tested?;
        Ok(Value::Number(Number::truth(if sign == "&&" { all(tests) } else { any(tests) })))
    }

    fn conditional(&mut self, expression: &'a Expression<'a>) -> Lowered<Value> {
        let Expression { span, operands, .. } = expression;
        let mut first = None;
        let known = if operands.len() == 2 {
            let mut value = self.full_value(&operands[0])?;
            self.pin(&mut value);
            Some(self.scalar(first.insert(value).clone())?)
        } else if self.has_effects(&operands[0]) {
            None
        } else {
            Some(self.test(&operands[0])?)
        };
        // A constant expression is lowered with no path at all, so the paths cannot tell its arm.
        let taken = known.as_ref().and_then(as_constant).map(Int::is_zero).map(usize::from);
        let otherwise = match known {
            Some(test) => self.steps.split(test),
            None => self.branch(&operands[0])?,
        };
        let then = first.map_or_else(|| self.full_value(&operands[1]), Ok)?;
        let first_paths = self.steps.replace(otherwise);
        let other = self.full_value(&operands[operands.len() - 1])?;
        let ty = self.common_type(then.ty(), other.ty());
        let arms = [(first_paths, then), (self.steps.take(), other)];
        let Some(taken) = taken else { return self.merge(arms, ty, span) };
        let complaint = first_complaint(&arms);
        let (paths, value) = arms.into_iter().nth(taken).expect("there are two");
        self.steps.paths = paths;
        match complaint {
            Some(complaint) if self.is_unrecorded() => Ok(Value::Unmodelled(ty, complaint)),
            _ => self.cast(value, ty, span),
        }
    }

    /// The value that is each of several on its own paths.
    pub(super) fn merge<A>(&mut self, arms: A, ty: Type, span: &Span) -> Lowered<Value>
    where
        A: AsRef<[(Vec<Path>, Value)]> + IntoIterator<Item = (Vec<Path>, Value)>,
    {
        let result =
            first_complaint(arms.as_ref()).map_or_else(|| Ok(Variable::plain(self.steps.scratch(), ty)), Err);
        let mut joined = Vec::new();
        for (paths, value) in arms {
            self.steps.paths = paths;
            match result {
                Ok(result) => self.assign(result, value, span)?,
                Err(_) => self.lose_track_of(&value),
            }
            joined.append(&mut self.steps.paths);
        }
        self.steps.paths = joined;
        Ok(result.map_or_else(
            |mistake| Value::Unmodelled(ty, mistake),
            |variable| variable.value(Target::Unknown, self.machine()),
        ))
    }

    fn assignment(&mut self, sign: Option<&str>, expression: &'a Expression<'a>) -> Lowered<Value> {
        let Expression { span, operands, .. } = expression;
        let (object, mut value) = (self.object(&operands[0])?, self.value(&operands[1])?);
        if let Some(sign) = sign {
            let before = self.read(&object);
            value = self.binary(before, sign, value, span)?;
        }
        self.store(&object, value, span)?;
        Ok(self.last_value(&object))
    }

    /// `++` or `--`, and the value from before it if that is wanted, or else from after.
    fn increment(
        &mut self,
        sign: &str,
        expression: &'a Expression<'a>,
        wants_earlier: bool,
    ) -> Lowered<Value> {
        let (object, span) = (self.object(&expression.operands[0])?, &expression.span);
        let before = self.read(&object);
        let mut earlier = wants_earlier.then(|| before.clone());
        earlier.iter_mut().for_each(|value| self.pin(value));
        let value = self.binary(before, sign, Value::Number(Number::constant(1, Integer::INT)), span)?;
        self.store(&object, value, span)?;
        Ok(earlier.unwrap_or_else(|| self.last_value(&object)))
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
        Ok(Value::refused(Type::Void, span, "a list of values for one variable"))
    }
}

fn first_complaint(arms: &[(Vec<Path>, Value)]) -> Option<Mistake> {
    arms.iter().find_map(|arm| if let Value::Unmodelled(_, own) = &arm.1 { Some(own.clone()) } else { None })
}

fn not_constant(span: &Span) -> Mistake {
    Mistake::new(span.clone(), "expected a constant")
}
