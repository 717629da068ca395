//! S-expressions.

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/its/tree.rs"
);

use std::collections::VecDeque;
use std::ops::Range;

use lalrpop_util::ParseError;
use logos::Logos;

use crate::error::Mistake;
use crate::nesting::Nested;
use crate::source::tokens;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
pub(crate) enum Token<'a> {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r#"[!-~&&[^();|"]]+|"[^"]*""#)]
    #[regex(r"\|[^|]*\|", |lexer| lexer.slice().trim_matches('|'))]
    Symbol(&'a str),
}

pub(crate) struct Tree<'a> {
    pub span: Range<usize>,
    /// `None` for a list.
    pub symbol: Option<&'a str>,
    pub items: VecDeque<Tree<'a>>,
}

pub(crate) fn parse(text: &str) -> Result<Vec<Tree<'_>>, Mistake> {
    grammar::FileParser::new()
        .parse(tokens::<Token>(text))
        .map_err(|error| Mistake::from_parser(text, error, &[("a symbol", "symbol")]))
}

impl<'a> Tree<'a> {
    pub fn atom(symbol: &'a str, span: Range<usize>) -> Nested<Tree<'a>> {
        Nested::leaf(Tree { span, symbol: Some(symbol), items: VecDeque::new() })
    }

    /// Generated files write a conjunction of a thousand equalities as a thousand nested `and`s, so
    /// an associative operator takes in the operands of its like.
    pub fn list<T>(
        items: Vec<Nested<Tree<'a>>>,
        span: Range<usize>,
    ) -> Result<Nested<Tree<'a>>, ParseError<usize, T, Mistake>> {
        let operator = items.first().and_then(|first| first.tree.symbol);
        let operator = operator.filter(|operator| ["and", "or", "+"].contains(operator));
        let merges = |item: &Tree| operator.is_some() && item.head() == operator;
        let items = items.into_iter().map(|item| if merges(&item.tree) { item.unwrapped() } else { item });
        Nested::node(span.clone(), items.collect(), |trees| {
            let mut items = VecDeque::with_capacity(trees.len());
            for mut tree in trees {
                if !merges(&tree) {
                    items.push_back(tree);
                    continue;
                }
                tree.items.pop_front();
                // Moving the shorter part keeps a long chain linear, whichever way it leans.
                if items.len() < tree.items.len() {
                    std::mem::swap(&mut items, &mut tree.items);
                    tree.items.into_iter().rev().for_each(|earlier| items.push_front(earlier));
                } else {
                    items.append(&mut tree.items);
                }
            }
            Tree { span, symbol: None, items }
        })
    }

    /// The symbol that a list begins with.
    pub fn head(&self) -> Option<&'a str> {
        self.items.front()?.symbol
    }

    /// What follows the head of a list.
    pub fn operands(&self) -> Vec<&Tree<'a>> {
        self.items.iter().skip(1).collect()
    }

    pub fn name(&self) -> Result<&'a str, Mistake> {
        self.symbol.ok_or_else(|| self.mistake("expected a name, found a list"))
    }

    /// The symbols of a list that has nothing else.
    pub fn symbols(&self) -> Option<Vec<&'a str>> {
        self.items.iter().map(|item| item.symbol).collect()
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        // A list may fill many lines, so only its beginning is marked.
        let end =
            self.items.front().filter(|head| head.span.start > self.span.start).unwrap_or(self).span.end;
        Mistake::new(self.span.start..end, message)
    }

    /// The complaint that this does not have the `form`.
    pub fn expected(&self, form: &str) -> Mistake {
        self.mistake(format!("expected `{form}`"))
    }

    pub fn unsupported(&self, construct: &str) -> Mistake {
        self.mistake(format!("{construct} is not supported"))
    }
}
