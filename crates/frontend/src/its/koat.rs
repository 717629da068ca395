//! The format of the KoAT complexity analyser.

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/its/koat.rs"
);

use std::ops::Range;

use absint_program::Program;
use itertools::Itertools;
use lalrpop_util::ParseError;
use logos::Logos;

use super::system::{Rule, Side, program_of};
use super::term::{Definitions, Sort};
use super::tree::Tree;
use crate::error::{Group, Mistake};
use crate::nesting::Nested;
use crate::source::tokens;

/// An operator carries its name in SMT-LIB.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
pub(crate) enum Token<'a> {
    #[regex("GOAL|VAR|STARTTERM|SINKTERM|FUNCTIONSYMBOLS|CONSTRUCTOR-BASED|RULES", priority = 9)]
    #[regex(r"[()\[\],-]|->|-\{|\}>|:\|:|:\+:")]
    Word(&'a str),
    #[regex("[A-Za-z_][A-Za-z0-9_.']*")]
    Name(&'a str),
    #[regex("[0-9]+")]
    Number(&'a str),
    #[regex(r"\|\||\\/", |_| "or")]
    Or(&'a str),
    #[regex(r"&&|/\\", |_| "and")]
    And(&'a str),
    #[regex("<=?|>=?")]
    #[regex("==?", |_| "=")]
    #[regex("!=|<>", |_| "distinct")]
    Relation(&'a str),
    #[token("+")]
    Plus(&'a str),
    #[regex("[*/]")]
    Times(&'a str),
    #[regex(r"\^|\*\*", |_| "^")]
    Power(&'a str),
}

const EXPECTED: &[Group] =
    &[("a term", "number name ( -"), ("an operator", "+ - * ^ relation && ||"), ("a name", "name")];

pub(crate) enum Section<'a> {
    /// Says nothing about the steps.
    Remark,
    Start(Tree<'a>),
    /// Two sides and a guard. `f(x)` is the tree `(() f x)`.
    Rules(Vec<(Tree<'a>, Tree<'a>, Option<Tree<'a>>)>),
}

pub(crate) fn read(text: &str) -> Result<Program, Mistake> {
    let tokens = tokens::<Token>(text).map(|token| match token? {
        (start, Token::Word(":+:"), end) => {
            Err(Mistake::new(start..end, "a probabilistic choice is not supported"))
        }
        token => Ok(token),
    });
    let sections = grammar::FileParser::new().parse(tokens);
    let sections = sections.map_err(|error| Mistake::from_parser(text, error, EXPECTED))?;
    let (mut entry, mut rules) = (None, Vec::new());
    for section in &sections {
        match section {
            Section::Remark => {}
            Section::Start(name) if entry.is_some() => {
                return Err(name.mistake("the program already has a start"));
            }
            Section::Start(name) => entry = Some(name),
            Section::Rules(own) => {
                for (left, right, guard) in own {
                    let (span, guard) = (left.span.clone(), guard.as_ref());
                    rules.push(Rule {
                        span,
                        left: side(left)?,
                        right: successor(right)?,
                        guard,
                        declared: Vec::new(),
                    });
                }
            }
        }
    }
    let entry = entry.ok_or_else(|| {
        Mistake::new(0..0, "the program has no start")
            .help("name the first location, as in `(STARTTERM (FUNCTIONSYMBOLS f))`")
    })?;
    let sides = || rules.iter().flat_map(|rule| [(rule, &rule.left), (rule, &rule.right)]);
    let mut arities = rustc_hash::FxHashMap::default();
    for (rule, Side { location, arguments }) in sides() {
        let arity = *arities.entry(*location).or_insert(arguments.len());
        if arity != arguments.len() {
            let message =
                format!("`{location}` has {} arguments in this rule, and {arity} before", arguments.len());
            return Err(Mistake::new(rule.span.clone(), message));
        }
    }
    let start = entry.name()?;
    if !rules.is_empty() && !arities.contains_key(start) {
        return Err(Mistake::unknown_name(
            entry.span.clone(),
            "location",
            start,
            arities.into_keys().sorted(),
        ));
    }
    program_of(text, start, &rules, &Definitions::default())
}

fn side<'a>(tree: &'a Tree<'a>) -> Result<Side<'a>, Mistake> {
    match (tree.symbol, tree.head(), &tree.operands()[..]) {
        (Some(location), ..) => Ok(Side { location, arguments: Vec::new() }),
        (_, Some("()"), [name, arguments @ ..]) => Ok(Side {
            location: name.name()?,
            arguments: arguments.iter().map(|&tree| (tree, Sort::Int)).collect(),
        }),
        _ => Err(tree.mistake("expected a location with its arguments")),
    }
}

/// `Com_n(…)` holds a rule's `n` successors. With none, it is itself a location where runs end.
fn successor<'a>(tree: &'a Tree<'a>) -> Result<Side<'a>, Mistake> {
    let outer = side(tree)?;
    let Some(Ok(count)) = outer.location.strip_prefix("Com_").map(str::parse::<usize>) else {
        return Ok(outer);
    };
    match outer.arguments[..] {
        [] if count == 0 => Ok(outer),
        [(only, _)] if count == 1 => side(only),
        [_, _, ..] => {
            Err(tree.unsupported(&format!("a rule with several successors (`{}`)", outer.location)))
        }
        _ => Err(tree.mistake(format!("`{}` takes {count} successors", outer.location))),
    }
}

/// A word that stands for a whole comparison is a truth value, and not a variable of the rule.
fn as_condition(mut term: Nested<Tree>) -> Nested<Tree> {
    let truth =
        |word: &str| ["true", "false"].into_iter().find(|constant| constant.eq_ignore_ascii_case(word));
    term.tree.symbol = term.tree.symbol.map(|word| truth(word).unwrap_or(word));
    term
}

fn apply<'a>(
    operator: &'a str,
    mut operands: Vec<Nested<Tree<'a>>>,
    span: Range<usize>,
) -> Result<Nested<Tree<'a>>, ParseError<usize, Token<'a>, Mistake>> {
    operands.insert(0, Tree::atom(operator, span.clone()));
    Tree::list(operands, span)
}
