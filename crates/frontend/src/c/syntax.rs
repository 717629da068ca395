//! The parse tree of a C file. Chains are lists, so that only true nesting adds to a tree's height.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::ops::Range;

use lalrpop_util::ParseError;

use super::lexer::Token;
use crate::MAX_NESTING;
use crate::error::Mistake;
use crate::nesting::too_deep;

pub(crate) type Span = Range<usize>;
/// An expression, and its extent with any parentheses around it.
type Operand<'a> = (Span, Expression<'a>);
type Parsed<'a, T> = Result<T, ParseError<usize, Token<'a>, Mistake>>;

pub(crate) enum Item<'a> {
    Declaration(Declaration<'a>),
    Function(Function<'a>),
}

pub(crate) struct Function<'a> {
    pub specifiers: Vec<Specifier<'a>>,
    pub declarator: Declarator<'a>,
    pub body: Vec<Statement<'a>>,
}

pub(crate) enum Declaration<'a> {
    Names(Vec<Specifier<'a>>, Vec<(Declarator<'a>, Option<Expression<'a>>)>),
    StaticAssertion(Expression<'a>),
}

#[derive(Clone, Default)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub(crate) enum Specifier<'a> {
    Word(Name<'a>),
    Const,
    Named(Name<'a>),
    Record,
    Enum(Vec<(Name<'a>, Option<Expression<'a>>)>),
}

#[derive(Default)]
pub(crate) struct Declarator<'a> {
    /// Empty where only a type is meant.
    pub name: Name<'a>,
    /// From the name outward: `*f(int)` is a function, then a pointer.
    pub derivations: Vec<Derivation<'a>>,
}

pub(crate) enum Derivation<'a> {
    Pointer,
    /// With its size.
    Array(Option<Box<Expression<'a>>>),
    Function(Vec<Parameter<'a>>),
}

/// A parameter, or the type in a cast.
pub(crate) struct Parameter<'a> {
    pub specifiers: Vec<Specifier<'a>>,
    pub declarator: Declarator<'a>,
}

pub(crate) struct Expression<'a> {
    pub span: Span,
    pub kind: Kind<'a>,
    pub operands: Vec<Expression<'a>>,
    height: usize,
}

pub(crate) enum Kind<'a> {
    Name(&'a str),
    Number(&'a str),
    Character(&'a str),
    Strings(Vec<&'a str>),
    Prefix(&'a str),
    Postfix(&'a str),
    /// The operators between the operands, which are of one precedence and group to the left.
    Chain(Vec<&'a str>),
    /// With the operator of a compound assignment.
    Assign(Option<&'a str>),
    Conditional,
    /// The function, then the arguments.
    Call,
    Index,
    Member,
    Cast(Box<Parameter<'a>>),
    SizeOfType(Box<Parameter<'a>>),
    /// An initialiser in braces.
    List,
    Unsupported(&'static str),
}

pub(crate) struct Statement<'a> {
    pub span: Span,
    pub action: Action<'a>,
    height: usize,
}

pub(crate) enum Action<'a> {
    Declare(Declaration<'a>),
    Evaluate(Option<Expression<'a>>),
    Block(Vec<Statement<'a>>),
    /// The arms of `if … else if …`, and the final `else`.
    If(VecDeque<(Expression<'a>, Statement<'a>)>, Option<Box<Statement<'a>>>),
    Switch(Expression<'a>, Box<Statement<'a>>),
    Loop(Box<Loop<'a>>),
    /// The labels are in reverse.
    Labelled(Vec<Label<'a>>, Box<Statement<'a>>),
    Goto(Name<'a>),
    Break,
    Continue,
    Return(Option<Expression<'a>>),
}

pub(crate) struct Loop<'a> {
    pub first: Option<Statement<'a>>,
    pub condition: Option<Expression<'a>>,
    pub step: Option<Expression<'a>>,
    pub body: Statement<'a>,
    pub tests_first: bool,
}

pub(crate) enum Label<'a> {
    Named(Name<'a>),
    Case(Expression<'a>),
    Default(Span),
}

fn above<'a>(heights: impl IntoIterator<Item = usize>, span: &Span) -> Parsed<'a, usize> {
    match heights.into_iter().max().unwrap_or(0) {
        MAX_NESTING.. => Err(ParseError::User { error: too_deep(span.clone()) }),
        height => Ok(height + 1),
    }
}

impl<'a> Item<'a> {
    /// Calls `visit` on each expression within the item.
    pub fn walk(&self, visit: &mut impl FnMut(&Expression<'a>)) {
        match self {
            Item::Declaration(declaration) => {
                declaration.expressions().iter().for_each(|own| own.walk(visit))
            }
            Item::Function(function) => function.walk(visit),
        }
    }
}

impl<'a> Function<'a> {
    pub fn walk(&self, visit: &mut impl FnMut(&Expression<'a>)) {
        self.body.iter().for_each(|statement| statement.walk(visit));
    }
}

impl<'a> Declaration<'a> {
    /// The sizes of arrays, and the initialisers.
    fn expressions(&self) -> Vec<&Expression<'a>> {
        match self {
            Declaration::Names(_, names) => {
                names.iter().flat_map(|(declarator, value)| declarator.sizes().chain(value)).collect()
            }
            Declaration::StaticAssertion(_) => Vec::new(),
        }
    }
}

impl<'a> Declarator<'a> {
    pub fn derived(mut self, derivation: Derivation<'a>) -> Declarator<'a> {
        self.derivations.push(derivation);
        self
    }

    pub fn sizes(&self) -> impl Iterator<Item = &Expression<'a>> {
        self.derivations
            .iter()
            .filter_map(|own| if let Derivation::Array(size) = own { size.as_deref() } else { None })
    }

    /// If it declares a function. `(void)` is an empty list.
    pub fn parameters(&self) -> Option<&[Parameter<'a>]> {
        let Some(Derivation::Function(parameters)) = self.derivations.first() else { return None };
        match &parameters[..] {
            [Parameter { specifiers, declarator }]
                if declarator.derivations.is_empty()
                    && matches!(specifiers[..], [Specifier::Word(Name { text: "void", .. })]) =>
            {
                Some(&[])
            }
            all => Some(all),
        }
    }
}

impl Parameter<'_> {
    fn height(&self) -> usize {
        let values = self.specifiers.iter().flat_map(|specifier| match specifier {
            Specifier::Enum(constants) => &constants[..],
            _ => &[],
        });
        let inner = self.declarator.derivations.iter().flat_map(|derivation| match derivation {
            Derivation::Function(parameters) => &parameters[..],
            _ => &[],
        });
        values
            .flat_map(|own| &own.1)
            .chain(self.declarator.sizes())
            .map(|value| value.height)
            .chain(inner.map(Parameter::height))
            .max()
            .unwrap_or(0)
    }
}

impl<'a> Expression<'a> {
    pub fn new(span: Span, kind: Kind<'a>, operands: Vec<Expression<'a>>) -> Parsed<'a, Expression<'a>> {
        let in_type = if let Kind::Cast(ty) | Kind::SizeOfType(ty) = &kind { ty.height() } else { 0 };
        let height = above(operands.iter().map(|operand| operand.height).chain([in_type]), &span)?;
        Ok(Expression { span, kind, operands, height })
    }

    pub fn chain(
        span: Span,
        first: Expression<'a>,
        rest: Vec<(&'a str, Expression<'a>)>,
    ) -> Parsed<'a, Expression<'a>> {
        if rest.is_empty() {
            return Ok(first);
        }
        let (operators, mut operands): (Vec<_>, Vec<_>) = rest.into_iter().unzip();
        operands.insert(0, first);
        Expression::new(span, Kind::Chain(operators), operands)
    }

    /// Groups operands and the signs between them by precedence.
    pub fn binary(first: Operand<'a>, rest: Vec<(&'a str, Operand<'a>)>) -> Parsed<'a, Expression<'a>> {
        Ok(climb(first, &mut rest.into_iter().peekable(), 0)?.1)
    }

    /// The name that the expression assigns to, or takes the address of.
    pub fn modified_name(&self) -> Option<&'a str> {
        let modifies =
            matches!(self.kind, Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--" | "&"));
        match self.operands.first()?.kind {
            Kind::Name(name) if modifies => Some(name),
            _ => None,
        }
    }

    pub fn is_name(&self, name: &str) -> bool {
        matches!(self.kind, Kind::Name(own) if own == name)
    }

    /// Calls `visit` on the expression and on each one within it.
    pub fn walk(&self, visit: &mut impl FnMut(&Expression<'a>)) {
        visit(self);
        self.operands.iter().for_each(|operand| operand.walk(visit));
    }
}

/// `first`, with as much of `rest` as is bound to it by signs of at least the precedence `lowest`.
fn climb<'a>(
    mut first: Operand<'a>,
    rest: &mut Peekable<impl Iterator<Item = (&'a str, Operand<'a>)>>,
    lowest: u8,
) -> Parsed<'a, Operand<'a>> {
    while let Some(level) = rest.peek().map(|next| precedence(next.0)).filter(|&level| level >= lowest) {
        let (mut span, mut signs, mut operands) = (first.0, Vec::with_capacity(1), Vec::with_capacity(2));
        operands.push(first.1);
        while let Some((sign, next)) = rest.next_if(|next| precedence(next.0) == level) {
            let (extent, operand) = climb(next, rest, level + 1)?;
            span.end = extent.end;
            signs.push(sign);
            operands.push(operand);
        }
        first = (span.clone(), Expression::new(span, Kind::Chain(signs), operands)?);
    }
    Ok(first)
}

fn precedence(sign: &str) -> u8 {
    match sign {
        "||" => 0,
        "&&" => 1,
        "|" => 2,
        "^" => 3,
        "&" => 4,
        "==" | "!=" => 5,
        "<" | "<=" | ">" | ">=" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        _ => 9,
    }
}

impl<'a> Statement<'a> {
    pub fn new(span: Span, action: Action<'a>) -> Parsed<'a, Statement<'a>> {
        let height = above(action.statements().iter().map(|inner| inner.height), &span)?;
        Ok(Statement { span, action, height })
    }

    pub fn conditional(
        span: Span,
        condition: Expression<'a>,
        then: Statement<'a>,
        otherwise: Option<Statement<'a>>,
    ) -> Parsed<'a, Statement<'a>> {
        match otherwise {
            Some(Statement { action: Action::If(mut arms, last), height, .. }) => {
                let height = above([then.height, height - 1], &span)?;
                arms.push_front((condition, then));
                Ok(Statement { span, action: Action::If(arms, last), height })
            }
            _ => Statement::new(span, Action::If([(condition, then)].into(), otherwise.map(Box::new))),
        }
    }

    pub fn labelled(span: Span, label: Label<'a>, mut statement: Statement<'a>) -> Parsed<'a, Statement<'a>> {
        if let Action::Labelled(labels, _) = &mut statement.action {
            labels.push(label);
            return Ok(statement);
        }
        Statement::new(span, Action::Labelled(vec![label], statement.into()))
    }

    /// Calls `visit` on each expression within the statement.
    pub fn walk(&self, visit: &mut impl FnMut(&Expression<'a>)) {
        let own: Vec<&Expression> = match &self.action {
            Action::Declare(declaration) => declaration.expressions(),
            Action::Evaluate(value) | Action::Return(value) => value.iter().collect(),
            Action::If(arms, _) => arms.iter().map(|arm| &arm.0).collect(),
            Action::Switch(value, _) => vec![value],
            Action::Loop(parts) => parts.condition.iter().chain(&parts.step).collect(),
            _ => Vec::new(),
        };
        own.into_iter().for_each(|expression| expression.walk(visit));
        self.action.statements().into_iter().for_each(|inner| inner.walk(visit));
    }
}

impl<'a> Action<'a> {
    fn statements(&self) -> Vec<&Statement<'a>> {
        match self {
            Action::Block(statements) => statements.iter().collect(),
            Action::If(arms, last) => arms.iter().map(|arm| &arm.1).chain(last.as_deref()).collect(),
            Action::Switch(_, body) | Action::Labelled(_, body) => vec![body],
            Action::Loop(parts) => parts.first.iter().chain([&parts.body]).collect(),
            _ => Vec::new(),
        }
    }
}
