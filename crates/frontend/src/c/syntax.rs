//! The parse tree of a C file. Chains are lists, so that only true nesting adds to a tree's height.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::ops::Range;

use itertools::Itertools;
use lalrpop_util::ParseError;

use super::attributes::Attribute;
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
    Assembly(Span),
}

pub(crate) struct Function<'a> {
    pub specifiers: Vec<Specifier<'a>>,
    pub declarator: Declarator<'a>,
    /// The declarations of the parameters, if the declarator only names them.
    pub old_style: Vec<Declaration<'a>>,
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
    Qualifier(&'a str),
    Attribute(Marked<'a>),
    Named(Name<'a>),
    Record(Box<Record<'a>>),
    Enum(Box<Enum<'a>>),
    TypeOf(Box<Expression<'a>>),
}

pub(crate) type Marked<'a> = (Attribute<'a>, Span);

pub(crate) struct Record<'a> {
    /// `struct` or `union`.
    pub keyword: Name<'a>,
    pub attributes: Vec<Marked<'a>>,
    pub tag: Option<Name<'a>>,
    /// Where a declaration has an initialiser, these have the width of a bit-field.
    pub members: Option<Vec<Declaration<'a>>>,
}

pub(crate) struct Enum<'a> {
    pub attributes: Vec<Marked<'a>>,
    pub tag: Option<Name<'a>>,
    pub constants: Vec<(Name<'a>, Option<Expression<'a>>)>,
}

#[derive(Default)]
pub(crate) struct Declarator<'a> {
    /// Empty where only a type is meant.
    pub name: Name<'a>,
    /// From the name outward: `*f(int)` is a function, then a pointer.
    pub derivations: Vec<Derivation<'a>>,
    pub attributes: Vec<Marked<'a>>,
    /// The strings of an `asm` label, which give the linker another name for it.
    pub label: Option<Name<'a>>,
}

pub(crate) enum Derivation<'a> {
    /// With the qualifiers and attributes after the `*`.
    Pointer(Vec<Specifier<'a>>),
    /// With its size.
    Array(Option<Box<Expression<'a>>>),
    Function(Vec<Parameter<'a>>),
    /// A function with only the names of its parameters, if those.
    OldStyle(Vec<Name<'a>>),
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
    /// The condition and both arms, or without the first arm for `a ?: b`.
    Conditional,
    /// The function, then the arguments.
    Call,
    Index,
    Member(&'a str),
    Cast(Box<Parameter<'a>>),
    /// A type where `sizeof`, `typeof` or a builtin function takes one.
    Type(Box<Parameter<'a>>),
    /// With its spelling.
    AlignOf(&'a str),
    /// The operand that decides, then the value of each association. These are their types.
    Generic(Vec<Option<Parameter<'a>>>),
    /// An initialiser in braces.
    List,
    /// An item of a list. If its first designator is an index, or a range, this is the last index.
    Designated(Option<Box<Expression<'a>>>),
    /// A type, and a list as its value.
    Compound(Box<Parameter<'a>>),
    Statements(Vec<Statement<'a>>),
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
    /// With what is inside its parentheses.
    Assembly(&'a str),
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
    /// A value, or the two ends of a range.
    Case(Box<Expression<'a>>, Option<Box<Expression<'a>>>),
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
    pub fn walk<'s>(&'s self, visit: &mut dyn FnMut(&'s Expression<'a>)) {
        match self {
            Item::Declaration(declaration) => {
                declaration.expressions().iter().for_each(|expression| expression.walk(visit))
            }
            Item::Function(function) => function.walk(visit),
            Item::Assembly(_) => {}
        }
    }
}

impl<'a> Function<'a> {
    pub fn walk<'s>(&'s self, visit: &mut dyn FnMut(&'s Expression<'a>)) {
        self.body.iter().for_each(|statement| statement.walk(visit));
    }
}

impl<'a> Declaration<'a> {
    /// The sizes of arrays, and the initialisers.
    pub fn expressions(&self) -> Vec<&Expression<'a>> {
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

    /// The name that its `asm` label gives, if that is in one string. Empty ones do not count.
    pub fn symbol(&self) -> Option<&'a str> {
        let pieces = self.label.as_ref()?.text.split('"').skip(1).step_by(2);
        pieces.filter(|piece| !piece.is_empty()).exactly_one().ok().filter(|piece| !piece.contains('\\'))
    }

    pub fn sizes(&self) -> impl Iterator<Item = &Expression<'a>> {
        self.derivations.iter().filter_map(|derivation| {
            if let Derivation::Array(size) = derivation { size.as_deref() } else { None }
        })
    }

    fn height(&self) -> usize {
        let inner = self.derivations.iter().flat_map(|derivation| match derivation {
            Derivation::Function(parameters) => &parameters[..],
            _ => &[],
        });
        self.sizes().map(|size| size.height).chain(inner.map(Parameter::height)).max().unwrap_or(0)
    }
}

impl Declaration<'_> {
    fn height(&self) -> usize {
        match self {
            Declaration::Names(specifiers, names) => {
                let heights =
                    names.iter().map(|entry| entry.0.height().max(entry.1.as_ref().map_or(0, |v| v.height)));
                specifiers.iter().map(Specifier::height).chain(heights).max().unwrap_or(0)
            }
            Declaration::StaticAssertion(condition) => condition.height,
        }
    }
}

impl Specifier<'_> {
    fn height(&self) -> usize {
        match self {
            Specifier::Enum(own) => own
                .constants
                .iter()
                .flat_map(|constant| &constant.1)
                .map(|expression| expression.height)
                .max(),
            Specifier::Record(own) => own.members.iter().flatten().map(Declaration::height).max(),
            Specifier::TypeOf(operand) => Some(operand.height),
            _ => None,
        }
        .unwrap_or(0)
    }
}

impl Parameter<'_> {
    /// Whether it is spelled `void`.
    pub fn is_void(&self) -> bool {
        self.declarator.derivations.is_empty()
            && matches!(self.specifiers[..], [Specifier::Word(Name { text: "void", .. })])
    }

    fn height(&self) -> usize {
        self.specifiers.iter().map(Specifier::height).fold(self.declarator.height(), usize::max)
    }
}

impl<'a> Expression<'a> {
    pub fn new(span: Span, kind: Kind<'a>, operands: Vec<Expression<'a>>) -> Parsed<'a, Expression<'a>> {
        let within = match &kind {
            Kind::Cast(ty) | Kind::Type(ty) | Kind::Compound(ty) => Some(ty.height()),
            Kind::Generic(types) => types.iter().flatten().map(Parameter::height).max(),
            Kind::Designated(index) => index.as_ref().map(|index| index.height),
            Kind::Statements(statements) => statements.iter().map(Statement::height_with_expressions).max(),
            _ => None,
        };
        let height = above(operands.iter().map(|operand| operand.height).chain(within), &span)?;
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
    pub fn walk<'s>(&'s self, visit: &mut dyn FnMut(&'s Expression<'a>)) {
        visit(self);
        if let Kind::Statements(statements) = &self.kind {
            statements.iter().for_each(|statement| statement.walk(visit));
        }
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
    pub fn walk<'s>(&'s self, visit: &mut dyn FnMut(&'s Expression<'a>)) {
        self.action.expressions().into_iter().for_each(|expression| expression.walk(visit));
        self.action.statements().into_iter().for_each(|inner| inner.walk(visit));
    }

    fn height_with_expressions(&self) -> usize {
        let height = match &self.action {
            Action::Declare(declaration) => Some(declaration.height()),
            Action::Labelled(labels, _) => {
                labels.iter().flat_map(Label::values).map(|expression| expression.height).max()
            }
            action => action.expressions().iter().map(|expression| expression.height).max(),
        };
        let inner = self.action.statements().into_iter().map(Statement::height_with_expressions);
        1 + inner.chain(height).max().unwrap_or(0)
    }
}

impl<'a> Label<'a> {
    fn values(&self) -> Vec<&Expression<'a>> {
        match self {
            Label::Case(first, last) => [&**first].into_iter().chain(last.as_deref()).collect(),
            _ => Vec::new(),
        }
    }
}

impl<'a> Action<'a> {
    /// Those that are not within another statement.
    pub fn expressions(&self) -> Vec<&Expression<'a>> {
        match self {
            Action::Declare(declaration) => declaration.expressions(),
            Action::Evaluate(value) | Action::Return(value) => value.iter().collect(),
            Action::If(arms, _) => arms.iter().map(|arm| &arm.0).collect(),
            Action::Switch(value, _) => vec![value],
            Action::Loop(parts) => parts.condition.iter().chain(&parts.step).collect(),
            _ => Vec::new(),
        }
    }

    pub fn statements(&self) -> Vec<&Statement<'a>> {
        match self {
            Action::Block(statements) => statements.iter().collect(),
            Action::If(arms, last) => arms.iter().map(|arm| &arm.1).chain(last.as_deref()).collect(),
            Action::Switch(_, body) | Action::Labelled(_, body) => vec![body],
            Action::Loop(parts) => parts.first.iter().chain([&parts.body]).collect(),
            _ => Vec::new(),
        }
    }
}
