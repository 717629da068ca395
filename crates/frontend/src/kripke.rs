//! The `.kripke` format of finite partial models. It is a flat list of lines, and a file may have
//! millions, so each goes straight into the model with no tree in between.

use std::ops::Range;

use absint_budget as budget;
use absint_kripke::{Modality, Model, ModelBuilder, State, Truth};
use logos::{Lexer, Logos};
use rustc_hash::FxHashMap;

use crate::error::Mistake;
use crate::{Error, Source};

/// A model is refused if its states times its propositions are more than this.
pub const MAX_LABELS: usize = 1 << 32;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"[ \t\u{a0}\u{feff}\x0c]+")]
#[logos(skip(r"(#|//)[^\r\n]*", allow_greedy = true))]
enum Token {
    #[regex(r"[A-Za-z0-9_.$'@]+")]
    #[regex(r#""[^"\r\n]*""#)]
    Name,
    #[regex("->|→")]
    Must,
    #[regex(r"(->|→)\?")]
    May,
    #[regex("!|¬")]
    Not,
    #[token("?")]
    Unknown,
    #[token("{")]
    Open,
    #[token("}")]
    Close,
    #[token(",")]
    Comma,
    #[regex(r"[\r\n;]")]
    EndOfLine,
}

pub fn parse_kripke(source: &Source) -> Result<Model, Error> {
    let reader = Reader {
        lexer: Token::lexer(&source.text),
        token: None,
        builder: ModelBuilder::default(),
        states: StateNames::default(),
        undeclared: Vec::new(),
        propositions: FxHashMap::default(),
        last_named_in: Vec::new(),
        has_initial: false,
    };
    let names = Token::lexer(&source.text).spanned().filter(|(token, _)| *token == Ok(Token::Name));
    let model = source.tell_apart(names.map(|(_, span)| span)).and_then(|()| reader.read());
    model.map_err(|mistake| mistake.in_source(source))
}

struct Reader<'a> {
    lexer: Lexer<'a, Token>,
    /// The token under the lexer, if the text has not ended.
    token: Option<Token>,
    builder: ModelBuilder,
    states: StateNames<'a>,
    /// For each state with no `state` line yet, where it was first named.
    undeclared: Vec<Option<u32>>,
    propositions: FxHashMap<&'a str, usize>,
    /// For each proposition, the last state that named it and the value there.
    last_named_in: Vec<Option<(State, Truth)>>,
    has_initial: bool,
}

type Name<'a> = (&'a str, Range<usize>);

impl<'a> Reader<'a> {
    fn read(mut self) -> Result<Model, Mistake> {
        self.advance()?;
        while self.token.is_some() {
            if !self.accept(Token::EndOfLine)? {
                self.line()?;
                if self.token.is_some_and(|token| token != Token::EndOfLine) {
                    return Err(self.expected("the end of the line"));
                }
            }
        }
        if let Some((state, start)) =
            self.undeclared.iter().zip(0..).find_map(|(start, state)| Some((state, (*start)? as usize)))
        {
            let name = self.builder.state_name(state);
            let start = start + usize::from(self.lexer.source()[start..].starts_with('"'));
            return Err(Mistake::new(start..start + name.len(), format!("`{name}` has no `state` line"))
                .help(format!("if the name is right, add `state {name} {{ }}`")));
        }
        if !self.has_initial {
            return Err(Mistake::new(0..0, "the model has no initial state").help("add a line `init STATE`"));
        }
        Ok(self.builder.finish())
    }

    fn line(&mut self) -> Result<(), Mistake> {
        let first = self.name("`init`, `state`, `environment` or an edge")?;
        match (first.0, self.token) {
            (_, Some(arrow @ (Token::Must | Token::May))) => {
                let modality = if arrow == Token::Must { Modality::Must } else { Modality::May };
                let from = self.state(&first)?;
                self.advance()?;
                self.states(|builder, to| builder.add_edge(from, to, modality))
            }
            ("state", _) => self.declaration(),
            ("init", _) => {
                self.has_initial = true;
                self.states(ModelBuilder::mark_initial)
            }
            ("environment", _) => self.states(ModelBuilder::mark_environment),
            _ => Err(self
                .expected("`->` or `->?`")
                .help("a line is an edge, or begins with `init`, `state` or `environment`")),
        }
    }

    /// One or more states, with commas between them.
    fn states(&mut self, mut each: impl FnMut(&mut ModelBuilder, State)) -> Result<(), Mistake> {
        loop {
            let name = self.name("a state")?;
            let state = self.state(&name)?;
            each(&mut self.builder, state);
            if !self.accept(Token::Comma)? {
                return Ok(());
            }
        }
    }

    fn declaration(&mut self) -> Result<(), Mistake> {
        let name = self.name("the name of a state")?;
        let state = self.state(&name)?;
        if self.undeclared[state as usize].take().is_none() {
            return Err(Mistake::new(name.1, format!("`{}` has a `state` line already", name.0)));
        }
        if !self.accept(Token::Open)? {
            return Ok(());
        }
        loop {
            while self.accept(Token::EndOfLine)? {}
            if self.accept(Token::Close)? {
                return Ok(());
            }
            self.literal(state)?;
            let end = self.lexer.span().start;
            while self.accept(Token::EndOfLine)? {}
            if !self.accept(Token::Comma)? && self.token != Some(Token::Close) {
                let mistake = self.expected("`,` or `}`");
                let is_same_line = self.lexer.span().start == end;
                return Err(if is_same_line {
                    mistake
                } else {
                    Mistake::new(end..end, "expected `,` or `}`")
                });
            }
        }
    }

    fn literal(&mut self, state: State) -> Result<(), Mistake> {
        let value = match self.token {
            Some(Token::Not) => Truth::False,
            Some(Token::Unknown) => Truth::Unknown,
            _ => Truth::True,
        };
        if value != Truth::True {
            self.advance()?;
        }
        let (name, span) = self.name("a proposition")?;
        let proposition = *self.propositions.entry(name).or_insert_with(|| {
            self.last_named_in.push(None);
            self.builder.add_proposition(name)
        });
        self.check_size(&span)?;
        if self.last_named_in[proposition]
            .replace((state, value))
            .is_some_and(|old| old.0 == state && old.1 != value)
        {
            return Err(Mistake::new(span, format!("`{name}` has another value in this state already")));
        }
        self.builder.label(state, proposition, value);
        Ok(())
    }

    fn state(&mut self, &(name, ref span): &Name<'a>) -> Result<State, Mistake> {
        let new = self.undeclared.len() as State;
        let state = *self.states.entry(name, self.lexer.source().len()).get_or_insert(new);
        if state == new {
            self.builder.add_state(name);
            self.undeclared.push(Some(span.start as u32));
            self.check_size(span)?;
        }
        Ok(state)
    }

    fn check_size(&self, span: &Range<usize>) -> Result<(), Mistake> {
        if self.undeclared.len().saturating_mul(self.propositions.len()) <= MAX_LABELS {
            return Ok(());
        }
        Err(Mistake::new(span.clone(), format!("states times propositions exceed the limit of {MAX_LABELS}")))
    }

    fn name(&mut self, wanted: &str) -> Result<Name<'a>, Mistake> {
        if self.token != Some(Token::Name) {
            return Err(self.expected(wanted));
        }
        budget::spend(1);
        let text = self.lexer.slice();
        let name = (if text.starts_with('"') { &text[1..text.len() - 1] } else { text }, self.lexer.span());
        self.advance()?;
        Ok(name)
    }

    fn accept(&mut self, token: Token) -> Result<bool, Mistake> {
        let is_next = self.token == Some(token);
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn advance(&mut self) -> Result<(), Mistake> {
        self.token = self.lexer.next().transpose().map_err(|()| {
            let (text, start) = (self.lexer.source(), self.lexer.span().start);
            match text[start..].chars().next().filter(|&first| first != '"') {
                Some(first) => Mistake::new(
                    start..start + first.len_utf8(),
                    format!("unexpected character `{}`", first.escape_debug()),
                )
                .help("an edge is `->` or `->?`, and a name with other characters goes in double quotes"),
                None => Mistake::stray_text(text, self.lexer.span()),
            }
        })?;
        Ok(())
    }

    fn expected(&self, wanted: &str) -> Mistake {
        let Range { start, end } = self.lexer.span();
        let (span, found) = match self.token {
            None => (start..start, "the end".to_owned()),
            Some(Token::EndOfLine) => (start..start, "the end of the line".to_owned()),
            Some(_) => (start..end, format!("`{}`", self.lexer.slice())),
        };
        Mistake::new(span, format!("expected {wanted}, found {found}"))
    }
}

/// The states by name. A large model numbers its states, as in `s0`, `s1`, …, and an array that is
/// indexed by those numbers is several times as fast as a hash table of its size.
#[derive(Default)]
struct StateNames<'a> {
    /// What the first name that ends in a number begins with.
    stem: Option<&'a str>,
    numbered: Vec<Option<State>>,
    others: FxHashMap<&'a str, Option<State>>,
}

impl<'a> StateNames<'a> {
    /// The array stays no larger than the text, which has `text_size` bytes.
    fn entry(&mut self, name: &'a str, text_size: usize) -> &mut Option<State> {
        let (stem, digits) =
            name.split_at(name.len() - name.bytes().rev().take_while(u8::is_ascii_digit).count());
        let is_plain = digits.len() == 1 || !digits.starts_with('0');
        match digits.parse::<usize>() {
            Ok(number) if is_plain && number < text_size / 8 && *self.stem.get_or_insert(stem) == stem => {
                self.numbered.resize(self.numbered.len().max(number + 1), None);
                &mut self.numbered[number]
            }
            _ => self.others.entry(name).or_default(),
        }
    }
}
