//! The tokens of preprocessed C, without those that cannot change what a program computes.

use std::iter::Peekable;

use itertools::Itertools;
use logos::Logos;
use rustc_hash::FxHashSet;

use super::attributes::Attributes;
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
    TypeName(&'a str),
    /// A whole `struct` or `union` specifier. Nothing looks at its members.
    Record,
}

pub(crate) type Spanned<'a> = (usize, Token<'a>, usize);

/// The tokens, and the functions that are declared never to return.
pub(crate) fn tokens(text: &str) -> Result<(Vec<Spanned<'_>>, FxHashSet<&str>), Mistake> {
    within_limits(text).process_results(|raw| classify(raw.peekable()))?
}

fn classify<'a>(
    mut raw: Peekable<impl Iterator<Item = Spanned<'a>>>,
) -> Result<(Vec<Spanned<'a>>, FxHashSet<&'a str>), Mistake> {
    let mut tokens = Vec::new();
    let (mut braces, mut attributes) = (0, Attributes::default());
    while let Some((start, token, end)) = raw.next() {
        attributes.follow(tokens.last(), token);
        braces += i32::from(token == Token::Word("{")) - i32::from(token == Token::Word("}"));
        let Token::Name(name) = token else {
            tokens.push((start, token, end));
            continue;
        };
        let token = match name.trim_matches('_') {
            _ if name == "_Bool" => Token::Specifier(name),
            _ if name == "_Static_assert" => Token::Word(name),
            _ if ["__extension__", "auto", "register"].contains(&name) => continue,
            _ if name == "_Noreturn" => {
                attributes.never_returns(&tokens);
                continue;
            }
            "attribute" if name.starts_with("__") => {
                let group = take_group(&mut raw, "(", ")")?;
                attributes.apply(&group, &mut tokens, raw.peek())?;
                continue;
            }
            // GCC's own headers, in a file that it has preprocessed, have these.
            "builtin_va_list" | "Float32" | "Float64" | "Float128" | "Float32x" | "Float64x"
                if name.starts_with('_') =>
            {
                Token::Record
            }
            "asm" if name.starts_with("__") && braces == 0 => {
                take_group(&mut raw, "(", ")")?;
                continue;
            }
            word if !is_spelling_of(name, word) => token,
            "volatile" | "restrict" | "inline" => continue,
            "const" => Token::Word("const"),
            "signed" => Token::Specifier("signed"),
            "asm" | "typeof" => return Err(Mistake::new(start..end, format!("`{name}` is not supported"))),
            _ => match name {
                "struct" | "union" => {
                    while raw.next_if(|next| next.1 == Token::Name("__attribute__")).is_some() {
                        take_group(&mut raw, "(", ")")?;
                    }
                    raw.next_if(|next| matches!(next.1, Token::Name(_)));
                    take_group(&mut raw, "{", "}")?;
                    Token::Record
                }
                "void" | "char" | "short" | "int" | "long" | "unsigned" | "float" | "double" | "typedef"
                | "extern" | "static" => Token::Specifier(name),
                "if" | "else" | "switch" | "case" | "default" | "while" | "do" | "for" | "break"
                | "continue" | "goto" | "return" | "sizeof" | "enum" => Token::Word(name),
                _ => token,
            },
        };
        tokens.push((start, token, end));
    }
    Ok((tokens, attributes.never_returning))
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
fn is_spelling_of(name: &str, word: &str) -> bool {
    name == word
        || name.strip_prefix("__").is_some_and(|rest| rest.strip_suffix("__").unwrap_or(rest) == word)
}

/// The tokens of a bracketed group, after its first bracket, if one comes next.
fn take_group<'a>(
    tokens: &mut Peekable<impl Iterator<Item = Spanned<'a>>>,
    open: &str,
    close: &str,
) -> Result<Vec<Spanned<'a>>, Mistake> {
    let mut group = Vec::new();
    let Some((start, _, end)) = tokens.next_if(|next| next.1 == Token::Word(open)) else { return Ok(group) };
    let mut depth = 1;
    while depth > 0 {
        let next = tokens
            .next()
            .ok_or_else(|| Mistake::new(start..end, format!("this `{open}` is never closed")))?;
        depth += i32::from(next.1 == Token::Word(open)) - i32::from(next.1 == Token::Word(close));
        group.push(next);
    }
    Ok(group)
}
