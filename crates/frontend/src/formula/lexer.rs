//! The tokens of formulas. Whether a word is an operator or a variable depends on its neighbours.

use absint_arith::{Comparison, Operator};
use absint_logic::{Binary, Direction, Extremum, Quantifier, Unary};
use absint_program::Program;
use logos::Logos;
use rustc_hash::FxHashSet;

use crate::error::Mistake;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s\u{feff}]+")]
pub(crate) enum Token<'a> {
    #[regex(r"[A-Za-z_$'][A-Za-z0-9_.]*(![0-9][A-Za-z0-9_.]*)*")]
    Name(&'a str),
    /// A name and a prime.
    #[regex(r"[A-Za-z_$'][A-Za-z0-9_.]*(![0-9][A-Za-z0-9_.]*)*['′]", |lexer| lexer.slice().trim_end_matches(['\'', '′']))]
    Primed(&'a str),
    #[regex(r"(mu\s|μ)\s*[A-Za-z_][A-Za-z0-9_]*\s*\.", |lexer| binder(Extremum::Least, lexer.slice()))]
    #[regex(r"(nu\s|ν)\s*[A-Za-z_][A-Za-z0-9_]*\s*\.", |lexer| binder(Extremum::Greatest, lexer.slice()))]
    Binder((Extremum, &'a str)),
    #[regex("<>|◇|◊", |_| { (Quantifier::Some, Direction::Forward) })]
    #[regex(r"\[\]|□", |_| { (Quantifier::All, Direction::Forward) })]
    #[token("<~>", |_| { (Quantifier::Some, Direction::Backward) })]
    #[token("[~]", |_| { (Quantifier::All, Direction::Backward) })]
    Modal((Quantifier, Direction)),
    #[token("~")]
    Reversal,
    #[regex("[0-9]+")]
    Number(&'a str),
    #[regex(r#""[^"]*""#)]
    Quoted(&'a str),
    #[regex("==?", |_| Comparison::Eq)]
    #[regex("!=|≠", |_| Comparison::Ne)]
    #[token("<", |_| Comparison::Lt)]
    #[regex("<=|≤", |_| Comparison::Le)]
    #[token(">", |_| Comparison::Gt)]
    #[regex(">=|≥", |_| Comparison::Ge)]
    Relation(Comparison),
    #[token("*", |_| Operator::Mul)]
    #[token("/", |_| Operator::Div)]
    #[token("%", |_| Operator::Rem)]
    Operator(Operator),
    #[token("+")]
    Plus,
    #[regex("-|−")]
    Minus,
    #[regex("!|¬")]
    Not,
    #[regex("&&|∧")]
    And,
    #[regex(r"\|\||∨")]
    Or,
    #[regex("->|→|⇒")]
    Implies,
    #[regex("<->|↔|⇔")]
    Iff,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token(",")]
    Comma,
    #[token("∀", |_| Quantifier::All)]
    #[token("∃", |_| Quantifier::Some)]
    Quantifier(Quantifier),
    Unary(Unary),
    Infix(Binary),
    /// A binary operator before its operands, as T2 writes it.
    Prefix(Binary),
    Truth(bool),
    Terminated,
    At,
}

pub(crate) type Spanned<'a> = (usize, Token<'a>, usize);

pub(crate) fn tokens<'a>(text: &'a str, program: &Program) -> Result<Vec<Spanned<'a>>, Mistake> {
    let variables: FxHashSet<&str> = program.variables().iter().map(String::as_str).collect();
    tokens_with(text, |word| variables.contains(word))
}

pub(crate) fn tokens_with(text: &str, is_known: impl Fn(&str) -> bool) -> Result<Vec<Spanned<'_>>, Mistake> {
    let raw = enclose_bodies(crate::source::tokens(text).collect::<Result<_, _>>()?, text.len());
    let bound = bound_names(&raw);
    let is_variable = |word: &str| is_known(word) || bound.contains(word);
    let mut tokens: Vec<Spanned> = Vec::new();
    let mut rest = &raw[..];
    while let [first, tail @ ..] = rest {
        if let [
            (_, Token::OpenBracket, _),
            (start, Token::Name(word), _),
            (_, Token::CloseBracket, _),
            after @ ..,
        ] = rest
            && let Some(operators) = operators(word, *start)
        {
            tokens.extend(operators);
            rest = after;
            continue;
        }
        match first.1 {
            // The `P` of `P U q` is an operand.
            Token::Name(word)
                if is_variable(word)
                    && operators(word, 0).is_some()
                    && matches!(tail, [(_, Token::Name(next), _), (_, after, _), ..]
                        if infix(next).is_some()
                            && !is_variable(next)
                            && *after != Token::Open) =>
            {
                tokens.push(*first)
            }
            Token::Name(word) => tokens.extend(classify(
                word,
                *first,
                &tokens,
                tail.first().map(|next| next.1),
                is_variable(word),
            )?),
            _ => tokens.push(*first),
        }
        rest = tail;
    }
    Ok(tokens)
}

/// The variables of the fixpoints.
pub(crate) fn bound_names<'a>(tokens: &[Spanned<'a>]) -> FxHashSet<&'a str> {
    let name = |token: &Spanned<'a>| if let Token::Binder((_, name)) = token.1 { Some(name) } else { None };
    tokens.iter().filter_map(name).collect()
}

fn binder(extremum: Extremum, text: &str) -> (Extremum, &str) {
    // `mu`, `nu`, `μ` and `ν` are all two bytes long.
    (extremum, text[2..text.len() - 1].trim())
}

/// Puts parentheses around the body of each binder, which reaches as far right as it can.
fn enclose_bodies(raw: Vec<Spanned<'_>>, end: usize) -> Vec<Spanned<'_>> {
    let mut tokens = Vec::new();
    // How many bodies are open outside all brackets, and inside each pair.
    let mut open_bodies = vec![0];
    let close = |count: usize, at: usize| std::iter::repeat_n((at, Token::Close, at), count);
    for token @ (start, kind, after) in raw {
        match kind {
            Token::Open | Token::OpenBracket => open_bodies.push(0),
            Token::Close | Token::CloseBracket => tokens.extend(close(open_bodies.pop().unwrap_or(0), start)),
            _ => {}
        }
        tokens.push(token);
        if let (Token::Binder(_), Some(count)) = (kind, open_bodies.last_mut()) {
            *count += 1;
            tokens.push((after, Token::Open, after));
        }
    }
    tokens.extend(close(open_bodies.into_iter().next().unwrap_or(0), end));
    tokens
}

/// The tokens that `word` stands for, after those that came `before` it.
fn classify<'a>(
    word: &'a str,
    name: Spanned<'a>,
    before: &[Spanned],
    next: Option<Token>,
    is_variable: bool,
) -> Result<Vec<Spanned<'a>>, Mistake> {
    let (start, _, end) = name;
    let single = |token| Ok(vec![(start, token, end)]);
    let is_arithmetic =
        |token| matches!(token, Some(Token::Relation(_) | Token::Operator(_) | Token::Plus | Token::Minus));
    let previous = before.last().map(|token| token.1);
    let follows_operand = matches!(
        previous,
        Some(
            Token::Name(_)
                | Token::Primed(_)
                | Token::Number(_)
                | Token::Quoted(_)
                | Token::Close
                | Token::CloseBracket
                | Token::Truth(_)
                | Token::Terminated
        )
    );
    if follows_operand {
        return single(infix(word).map_or(name.1, Token::Infix));
    }
    let names_location = matches!(before, [.., (_, Token::At, _), (_, Token::Open, _)]);
    if names_location || is_arithmetic(previous) || (is_arithmetic(next) && next != Some(Token::Minus)) {
        return Ok(vec![name]);
    }
    match (word, next) {
        ("true" | "false" | "terminated", Some(Token::Minus)) => return Ok(vec![name]),
        ("true" | "false", _) => return single(Token::Truth(word == "true")),
        ("terminated", _) => return single(Token::Terminated),
        ("at", Some(Token::Open)) => return single(Token::At),
        _ => {}
    }
    let Some(operators) = operators(word, start) else { return Ok(vec![name]) };
    let ends_in_binary = matches!(operators.last(), Some((_, Token::Prefix(_), _)));
    match next {
        Some(Token::Open) => Ok(operators),
        _ if ends_in_binary => Ok(vec![name]),
        _ if !is_variable => Ok(operators),
        Some(Token::Minus) => {
            Err(Mistake::new(start..end, format!("`{word}` could be an operator or the variable here")).help(
                format!(
                    "put the comparison in double quotes, with `{word}` inside them if it is the variable"
                ),
            ))
        }
        None
        | Some(
            Token::Close
            | Token::CloseBracket
            | Token::And
            | Token::Or
            | Token::Implies
            | Token::Iff
            | Token::Comma,
        ) => Ok(vec![name]),
        _ => Ok(operators),
    }
}

/// The prefix operators that are run together in `word`, if that is all it is.
pub(crate) fn operators(word: &str, start: usize) -> Option<Vec<Spanned<'static>>> {
    let operator = |(index, letter): (usize, char)| {
        let token = match letter {
            'A' => Token::Quantifier(Quantifier::All),
            'E' => Token::Quantifier(Quantifier::Some),
            'X' => Token::Unary(Unary::Next),
            'F' => Token::Unary(Unary::Finally),
            'G' => Token::Unary(Unary::Globally),
            'Y' => Token::Unary(Unary::Previous),
            'O' | 'P' => Token::Unary(Unary::Once),
            'H' => Token::Unary(Unary::Historically),
            _ if index + 1 == word.len() => Token::Prefix(binary(letter)?),
            _ => return None,
        };
        Some((start + index, token, start + index + 1))
    };
    word.char_indices().map(operator).collect()
}

/// SPIN writes `V` for `R`.
fn infix(word: &str) -> Option<Binary> {
    if word == "V" { Some(Binary::Release) } else { word.parse().ok().and_then(binary) }
}

fn binary(letter: char) -> Option<Binary> {
    [Binary::Until, Binary::WeakUntil, Binary::Release, Binary::Since, Binary::BackTo]
        .into_iter()
        .find(|operator| operator.letter() == letter)
}
