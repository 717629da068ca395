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

use crate::Source;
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
    #[regex(r"\|[^|]*\|")]
    Symbol(&'a str),
}

pub(crate) struct Tree<'a> {
    pub span: Range<usize>,
    /// `None` for a list.
    pub symbol: Option<&'a str>,
    /// Whether the symbol stands between bars, and so is no numeral and no keyword.
    pub is_quoted: bool,
    /// The name that `(! TERM :named NAME)` gives the term.
    pub label: Option<&'a str>,
    pub items: VecDeque<Tree<'a>>,
}

pub(crate) fn parse(source: &Source) -> Result<Vec<Tree<'_>>, Mistake> {
    let text = &source.text;
    let is_quoted = |span: &Range<usize>| text[span.clone()].starts_with('|');
    source.tell_apart(Token::lexer(text).spanned().map(|(_, span)| span).filter(is_quoted))?;
    grammar::FileParser::new()
        .parse(tokens::<Token>(text))
        .map_err(|error| Mistake::from_parser(text, error, &[("a symbol", "symbol")]))
}

impl<'a> Tree<'a> {
    pub fn atom(symbol: &'a str, span: Range<usize>) -> Nested<Tree<'a>> {
        let quoted = symbol.strip_prefix('|').and_then(|rest| rest.strip_suffix('|'));
        let (symbol, is_quoted) = (quoted.or(Some(symbol)), quoted.is_some());
        Nested::leaf(Tree { span, symbol, is_quoted, label: None, items: VecDeque::new() })
    }

    /// A list as SMT-LIB reads it: an annotation, or a sort after `as`, adds nothing to a term's value.
    pub fn term<T>(
        mut items: Vec<Nested<Tree<'a>>>,
        span: Range<usize>,
    ) -> Result<Nested<Tree<'a>>, ParseError<usize, T, Mistake>> {
        let word = |item: &Nested<Tree<'a>>| item.tree.symbol.filter(|_| !item.tree.is_quoted);
        if items.len() < 3 || !matches!(word(&items[0]), Some("!" | "as")) {
            return Tree::list(items, span);
        }
        let label = items[2..].windows(2).find(|pair| word(&pair[0]) == Some(":named"));
        let label = label.and_then(|pair| pair[1].tree.symbol);
        let mut term = items.swap_remove(1);
        term.tree.label = label.or(term.tree.label);
        Ok(term)
    }

    /// The terms within it that have a label.
    pub fn labelled(&self) -> impl Iterator<Item = (&'a str, &Tree<'a>)> {
        let mut pending = vec![self];
        let parts = std::iter::from_fn(move || pending.pop().inspect(|tree| pending.extend(&tree.items)));
        parts.filter_map(|tree| Some((tree.label?, tree)))
    }

    /// Generated files write a conjunction of a thousand equalities as a thousand nested `and`s, so
    /// an associative operator takes in the operands of its like.
    pub fn list<T>(
        items: Vec<Nested<Tree<'a>>>,
        span: Range<usize>,
    ) -> Result<Nested<Tree<'a>>, ParseError<usize, T, Mistake>> {
        let operator = items.first().and_then(|first| first.tree.symbol);
        let operator = operator.filter(|operator| ["and", "or", "+"].contains(operator));
        let merges = |item: &Tree| operator.is_some() && item.head() == operator && item.label.is_none();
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
            Tree { span, symbol: None, is_quoted: false, label: None, items }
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
