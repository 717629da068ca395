//! The tokens of preprocessed C, without those that cannot change what a program computes.

use std::iter::Peekable;

use itertools::Itertools;
use logos::Logos;

use super::attributes::Attribute;
use crate::MAX_NESTING;
use crate::error::Mistake;
use crate::nesting::too_deep;

/// Of a name or a number. Each inlined copy of a function repeats them.
const MAX_WORD_LENGTH: usize = 1000;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(crate) enum Token<'a> {
    /// A keyword or a sign that the grammar names by itself.
    #[regex(r"[(){}\[\];:,?.~!=+*/%&|^-]|\+\+|--|->|&&|\|\||\.\.\.")]
    Word(&'a str),
    #[regex("[A-Za-z_$][A-Za-z0-9_$]*")]
    Name(&'a str),
    #[regex(r"\.?[0-9]([0-9A-Za-z_.]|[eEpP][+-])*")]
    Number(&'a str),
    #[regex(r"[LuU]?'([^'\\\n]|\\.)+'")]
    Character(&'a str),
    #[regex(r#"(L|u8?|U)?"([^"\\\n]|\\.)*""#)]
    String(&'a str),
    #[regex("==|!=")]
    Equality(&'a str),
    #[regex("[<>]=?")]
    Relation(&'a str),
    #[regex("<<|>>")]
    Shift(&'a str),
    #[regex("([-+*/%&|^]|<<|>>)=")]
    Assignment(&'a str),
    /// A storage class, or a word of a basic type.
    Specifier(&'a str),
    Qualifier(&'a str),
    TypeName(&'a str),
    /// `struct` or `union`.
    Record(&'a str),
    /// `_Alignof`, or GCC's `__alignof__`, which can be larger.
    AlignOf(&'a str),
    Attribute(Attribute<'a>),
    /// A whole `asm`, with what is inside its parentheses.
    Asm(&'a str),
}

pub(crate) type Spanned<'a> = (usize, Token<'a>, usize);

pub(crate) fn tokens(text: &str) -> Result<Vec<Spanned<'_>>, Mistake> {
    within_limits(text).process_results(|raw| classify(text, raw.peekable()))?
}

fn classify<'a>(
    text: &'a str,
    mut raw: Peekable<impl Iterator<Item = Spanned<'a>>>,
) -> Result<Vec<Spanned<'a>>, Mistake> {
    let mut tokens = Vec::new();
    while let Some((start, token, end)) = raw.next() {
        let Token::Name(name) = token else {
            tokens.push((start, token, end));
            continue;
        };
        let token = match plain_spelling(name) {
            "__extension__" | "auto" | "register" | "restrict" | "inline" | "_Thread_local" | "__thread" => {
                continue;
            }
            "__attribute__" | "__attribute" => {
                tokens.extend(attributes(text, &take_group(&mut raw)?));
                continue;
            }
            "_Noreturn" => Token::Attribute(Attribute::NoReturn),
            "_Alignas" => take_group(&mut raw).map(|_| Token::Attribute(Attribute::Aligned))?,
            "asm" => {
                while raw.next_if(|next| matches!(next.1, Token::Name(_))).is_some() {}
                let group = take_group(&mut raw)?;
                Token::Asm(group.first().zip(group.last()).map_or("", |ends| &text[ends.0.0..ends.1.0]))
            }
            "_Atomic" if raw.peek().is_some_and(|next| next.1 == Token::Word("(")) => {
                take_group(&mut raw).map(|_| Token::Specifier(name))?
            }
            word @ ("const" | "volatile" | "_Atomic") => Token::Qualifier(word),
            "struct" | "union" => Token::Record(name),
            "_Alignof" | "__alignof__" | "__alignof" => Token::AlignOf(name),
            word @ ("void" | "_Bool" | "char" | "short" | "int" | "long" | "__int128" | "signed"
            | "unsigned" | "float" | "double" | "_Complex" | "__complex__" | "_Float16"
            | "_Float32" | "_Float64" | "_Float128" | "_Float32x" | "_Float64x" | "__float128"
            | "__builtin_va_list" | "__auto_type" | "typedef" | "extern" | "static") => {
                Token::Specifier(word)
            }
            word @ ("if" | "else" | "switch" | "case" | "default" | "while" | "do" | "for" | "break"
            | "continue" | "goto" | "return" | "sizeof" | "enum" | "typeof" | "_Generic"
            | "_Static_assert") => Token::Word(word),
            _ => token,
        };
        tokens.push((start, token, end));
    }
    Ok(tokens)
}

/// Those that matter, of the attributes in the `group` after `__attribute__(`.
fn attributes<'a>(text: &'a str, group: &[Spanned<'a>]) -> Vec<Spanned<'a>> {
    let mut depth = 0;
    let attribute = |(index, &(start, token, end)): (usize, &Spanned<'a>)| {
        depth += token.bracket_change();
        let (Token::Name(name), 1) = (token, depth) else { return None };
        let argument = group.get(index + 2).map_or("", |token| &text[token.0..token.2]);
        Some((start, Token::Attribute(Attribute::named(name, argument)?), end))
    };
    group.iter().enumerate().filter_map(attribute).collect()
}

fn within_limits(text: &str) -> impl Iterator<Item = Result<Spanned<'_>, Mistake>> {
    let mut depth = 0;
    let check = move |token: Result<_, _>| match token? {
        (start, Token::Word("/"), end) if text[end..].starts_with('*') => {
            Err(Mistake::stray_text(text, start..end))
        }
        (start, Token::Name(_) | Token::Number(_), end) if end - start > MAX_WORD_LENGTH => {
            Err(Mistake::new(
                start..start,
                format!("this is longer than the limit of {MAX_WORD_LENGTH} characters"),
            ))
        }
        (start, Token::Word("(" | "[" | "{"), end) if depth == MAX_NESTING => Err(too_deep(start..end)),
        token => {
            depth = depth.saturating_add_signed(token.1.bracket_change());
            Ok(token)
        }
    };
    crate::source::tokens(text).map(check)
}

impl Token<'_> {
    /// By how much it changes the number of open brackets.
    pub fn bracket_change(self) -> isize {
        match self {
            Token::Word("(" | "[" | "{") => 1,
            Token::Word(")" | "]" | "}") => -1,
            _ => 0,
        }
    }
}

/// GCC also spells some keywords as `__word` and `__word__`.
fn plain_spelling(name: &str) -> &str {
    let word = name.strip_prefix("__").map_or(name, |rest| rest.strip_suffix("__").unwrap_or(rest));
    if matches!(word, "asm" | "const" | "inline" | "restrict" | "signed" | "typeof" | "volatile") {
        word
    } else {
        name
    }
}

/// The tokens of a group in parentheses, after the first, if one comes next.
fn take_group<'a>(
    tokens: &mut Peekable<impl Iterator<Item = Spanned<'a>>>,
) -> Result<Vec<Spanned<'a>>, Mistake> {
    let mut group = Vec::new();
    let Some((start, _, end)) = tokens.next_if(|next| next.1 == Token::Word("(")) else { return Ok(group) };
    let mut depth = 1;
    while depth > 0 {
        let next = tokens.next().ok_or_else(|| Mistake::new(start..end, "this `(` is never closed"))?;
        depth += next.1.bracket_change();
        group.push(next);
    }
    Ok(group)
}
