//! Mistakes in the input, and how they are shown.

use std::ops::Range;

use absint_budget as budget;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use itertools::Itertools;
use lalrpop_util::ParseError;

use crate::Source;

/// A message may quote the input. Of a longer one, this many characters are shown at each end.
const SHOWN_AT_EACH_END: usize = 150;
/// How much of a name is compared with another. The time for that is quadratic.
const COMPARED_CHARACTERS: usize = 64;

/// Input that cannot be read. It displays as a complete message, with the line and a caret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{rendered}")]
pub struct Error {
    message: String,
    rendered: String,
}

impl Error {
    /// An error that belongs to no place in a text.
    pub fn plain(message: impl Into<String>) -> Error {
        let message = message.into();
        Error { rendered: format!("error: {message}"), message }
    }

    /// The error that displays as `rendered`.
    pub(crate) fn already_rendered(rendered: &str) -> Error {
        let headline = rendered.lines().next().unwrap_or_default();
        Error { message: headline.trim_start_matches("error: ").to_owned(), rendered: rendered.to_owned() }
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// A mistake at a place in a text that is not yet named.
#[derive(Clone, Debug)]
pub(crate) struct Mistake {
    pub span: Range<usize>,
    message: String,
    help: Option<String>,
}

/// A phrase, and the tokens that it sums up whenever the first of them is expected. Spaces separate
/// the tokens.
pub(crate) type Group = (&'static str, &'static str);

impl Mistake {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Mistake {
        Mistake { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Mistake {
        Mistake { help: Some(help.into()), ..self }
    }

    pub fn stray_text(text: &str, span: Range<usize>) -> Mistake {
        let rest = &text[span.start..];
        let first = rest.chars().next().unwrap_or_default();
        let span = span.start..span.start + first.len_utf8();
        match first {
            '"' => Mistake::new(span, "this quote is never closed"),
            '&' | '|' => Mistake::new(span, format!("expected `{first}{first}`, found `{first}`")),
            '/' => Mistake::new(span, "this comment is never closed"),
            _ => Mistake::new(span, format!("unexpected character `{}`", first.escape_debug())),
        }
    }

    /// A name that is not among the `known` ones, with the nearest of them.
    pub fn unknown_name<'a>(
        span: Range<usize>,
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Mistake {
        Mistake::missing_from("program", span, kind, name, known)
    }

    /// Like [`Mistake::unknown_name`], for an `owner` that need not be a program.
    pub fn missing_from<'a>(
        owner: &str,
        span: Range<usize>,
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Mistake {
        let mistake = Mistake::new(span, format!("the {owner} has no {kind} `{name}`"));
        match nearest(name, known) {
            Some((nearest, _)) => mistake.suggesting(nearest),
            None => mistake,
        }
    }

    pub fn suggesting(self, name: &str) -> Mistake {
        self.help(format!("the nearest name is `{name}`"))
    }

    /// Explains a parser's complaint.
    pub fn from_parser<T>(text: &str, error: ParseError<usize, T, Mistake>, groups: &[Group]) -> Mistake {
        let (span, expected) = match error {
            ParseError::User { error } => return error,
            ParseError::InvalidToken { location } => return Mistake::stray_text(text, location..location),
            ParseError::UnrecognizedEof { location, expected } => (location..location, expected),
            ParseError::UnrecognizedToken { token: (start, _, end), expected } => (start..end, expected),
            ParseError::ExtraToken { token: (start, _, end) } => (start..end, Vec::new()),
        };
        let mut tokens: Vec<&str> = expected.iter().map(|token| token.trim_matches('"')).collect();
        let mut phrases = Vec::new();
        for (phrase, members) in groups {
            let members = members.split(' ').collect_vec();
            if tokens.contains(&members[0]) {
                tokens.retain(|token| !members.contains(token));
                phrases.push(phrase.to_string());
            }
        }
        let mut options =
            tokens.iter().map(|token| format!("`{token}`")).chain(phrases.into_iter().unique()).collect_vec();
        let last = options.pop().unwrap_or_else(|| "nothing more".to_owned());
        let expected = if options.is_empty() { last } else { format!("{} or {last}", options.join(", ")) };
        let found = if span.is_empty() { "the end".to_owned() } else { format!("`{}`", &text[span.clone()]) };
        Mistake::new(span, format!("expected {expected}, found {found}"))
    }

    /// The same mistake in a text of which the one read begins at `offset`.
    pub fn shifted(self, offset: usize) -> Mistake {
        Mistake { span: self.span.start + offset..self.span.end + offset, ..self }
    }

    pub fn in_source(self, source: &Source) -> Error {
        let snippet = Snippet::source(&source.text)
            .path(&source.name)
            .annotation(AnnotationKind::Primary.span(self.span.clone()));
        let message = shortened(&self.message);
        let report = Level::ERROR
            .primary_title(&message)
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(shortened(help))));
        let line = source.text[..self.span.start].matches('\n').count() + 1;
        Error { rendered: Renderer::plain().render(&[report]), message: format!("line {line}: {message}") }
    }
}

/// The first of the `known` names that the fewest edits make `name` of, and their number.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, usize)> {
    let compared = |name: &str| name.chars().take(COMPARED_CHARACTERS).collect::<String>().to_lowercase();
    let name = compared(name);
    let with_distance = |candidate: &'a str| {
        budget::spend(name.len());
        (candidate, strsim::osa_distance(&compared(candidate), &name))
    };
    known.into_iter().map(with_distance).min_by_key(|entry| entry.1)
}

fn shortened(text: &str) -> String {
    let mut offsets = text.char_indices().map(|entry| entry.0);
    match (offsets.nth(SHOWN_AT_EACH_END), offsets.nth_back(SHOWN_AT_EACH_END)) {
        (Some(end), Some(start)) => format!("{}…{}", &text[..end], &text[start..]),
        _ => text.to_owned(),
    }
}
