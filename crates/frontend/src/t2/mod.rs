//! Programs in the format of the T2 prover.

mod lexer;
lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/t2/grammar.rs"
);

use std::ops::Range;

use absint_arith::{Expr, Var};
use absint_budget as budget;
use absint_program::{Block, Builder, Command, Location, Program};

use crate::error::{Group, Mistake};
use crate::marks::with_marks;
use crate::source::{LineCounter, tokens};
use crate::{Error, Source};

const EXPECTED: &[Group] = &[
    ("an expression", "nondet name number ( - ! START CUTPOINT SHADOW FROM TO AT assume"),
    ("an operator", "* / % + - == != < <= > >= && || ("),
    ("a number", "number"),
    ("text in quotes", "text"),
];

pub fn parse_t2(source: &Source) -> Result<Program, Error> {
    let text = &source.text;
    let mut reader = Reader::new(text, None);
    let parsed = grammar::FileParser::new().parse(&mut reader, tokens::<lexer::Token>(text));
    parsed.map_err(|error| explain(text, error).in_source(source))?;
    match reader.start {
        Some(start) => Ok(with_marks(source, reader.builder.finish(start))),
        None => Err(Mistake::new(0..0, "the program has no start")
            .help("name the first location, as in `START: 0;`")
            .in_source(source)),
    }
}

/// An expression in the syntax of programs, over the variables of `program`.
pub(crate) fn parse_expr(text: &str, program: &Program) -> Result<Expr, Mistake> {
    grammar::ConditionParser::new()
        .parse(&mut Reader::new(text, Some(program)), tokens::<lexer::Token>(text))
        .map_err(|error| explain(text, error))
}

fn explain(text: &str, mut error: lalrpop_util::ParseError<usize, lexer::Token, Mistake>) -> Mistake {
    use lalrpop_util::ParseError::{UnrecognizedEof, UnrecognizedToken};
    if let UnrecognizedEof { expected, .. } | UnrecognizedToken { expected, .. } = &mut error {
        // Any keyword may be a name, so where a name may stand the list of tokens says little.
        let has = |token: &str| expected.contains(&format!("\"{token}\""));
        let phrase = match (has("name"), has("number"), has("(")) {
            (true, true, false) => Some("a location"),
            (true, false, _) => Some("a command or `TO`"),
            _ => None,
        };
        if let Some(phrase) = phrase {
            *expected = vec!["name".to_owned()];
            return Mistake::from_parser(text, error, &[(phrase, "name")]);
        }
    }
    Mistake::from_parser(text, error, EXPECTED)
}

/// What the grammar's actions build.
pub(crate) struct Reader<'a> {
    builder: Builder,
    lines: LineCounter<'a>,
    start: Option<Location>,
    /// The finished program whose variables are meant, when only an expression is read.
    scope: Option<&'a Program>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, scope: Option<&'a Program>) -> Reader<'a> {
        Reader { builder: Builder::default(), lines: LineCounter::new(text), start: None, scope }
    }

    fn variable(&mut self, name: &str, span: Range<usize>) -> Result<Var, Mistake> {
        match self.scope {
            Some(program) => variable_of(program, name, span),
            None => Ok(self.builder.variable(name)),
        }
    }

    fn value(&mut self, name: &str, span: Range<usize>) -> Result<Expr, Mistake> {
        match self.scope {
            Some(program) => value_of(program, name, span),
            None => self.variable(name, span).map(Expr::Var),
        }
    }

    fn set_start(&mut self, start: Location, span: Range<usize>) -> Result<(), Mistake> {
        match self.start.replace(start) {
            Some(earlier) if earlier != start => {
                Err(Mistake::new(span, "the program already has another start"))
            }
            _ => Ok(()),
        }
    }

    fn add_block(&mut self, offset: usize, from: Location, commands: Vec<Command>, to: Location) {
        self.builder.add_block(from, Block { commands, line: self.lines.line_of(offset) }, to);
    }
}

pub(crate) fn variable_of(program: &Program, name: &str, span: Range<usize>) -> Result<Var, Mistake> {
    budget::spend(program.variables().len());
    program.variable(name).ok_or_else(|| {
        Mistake::unknown_name(span, "variable", name, program.variables().iter().map(String::as_str))
    })
}

/// The variable of that name, or else the enumeration constant.
pub(crate) fn value_of(program: &Program, name: &str, span: Range<usize>) -> Result<Expr, Mistake> {
    let constant = program.source_map().and_then(|map| map.constants.get(name));
    match constant.filter(|_| program.variable(name).is_none()) {
        Some(value) => Ok(Expr::Const(value.clone())),
        None => variable_of(program, name, span).map(Expr::Var),
    }
}

/// Numbered locations are the same if their numbers are: `007` is `7`.
pub(crate) fn location_name(digits: &str) -> &str {
    &digits[digits[..digits.len() - 1].bytes().take_while(|&digit| digit == b'0').count()..]
}

pub(crate) fn number(digits: &str) -> Expr {
    Expr::Const(digits.parse().expect("the lexer passes only digits"))
}
