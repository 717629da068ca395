//! Integer programs in C. The text is preprocessed, parsed, and lowered with every call inlined.

mod attributes;
mod lexer;
mod listing;
mod literal;
mod lower;
mod preprocess;
mod syntax;
mod type_names;
mod types;
lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/c/grammar.rs"
);

use absint_budget as budget;
use absint_program::{Dialect, Program};
use lalrpop_util::ParseError;

use self::lexer::Token;
use self::listing::Listing;
use crate::error::{Group, Mistake};
use crate::{Error, Source};

const EXPECTED: &[Group] = &[
    (
        "a statement",
        "if switch while do for goto break continue return case default { ; else asm \
         name number character string sizeof alignof _Generic ( ++ -- + - * & ! ~ \
         specifier qualifier attribute type-name struct enum typeof _Static_assert",
    ),
    ("an expression", "number name character string sizeof alignof _Generic ( ++ -- + - * & ! ~"),
    ("a type", "specifier qualifier attribute type-name struct enum typeof _Static_assert"),
    ("an operator", "? || && | ^ & equality relation shift + - * / % = assignment ++ -- ( [ . -> , string"),
    ("a name", "name * ("),
    ("an attribute", "attribute asm"),
];

pub(crate) fn parse(source: &Source, dialect: &Dialect) -> Result<Program, Error> {
    let listing = preprocess::preprocess(source, dialect)?;
    read(&listing, dialect).map_err(|mistake| listing.locate(mistake))
}

/// The text that the preprocessor makes of a C file. The program depends on no other.
pub fn preprocessed(source: &Source, dialect: &Dialect) -> Result<String, Error> {
    Ok(preprocess::preprocess(source, dialect)?.text)
}

pub(crate) fn parse_preprocessed(source: &Source, dialect: &Dialect) -> Result<Program, Error> {
    let listing = Listing::of_preprocessed(source);
    read(&listing, dialect).map_err(|mistake| listing.locate(mistake))
}

fn read(listing: &Listing, dialect: &Dialect) -> Result<Program, Mistake> {
    let text = &listing.text;
    let tokens = type_names::mark(lexer::tokens(text)?);
    let items =
        grammar::FileParser::new().parse(tokens.iter().inspect(|_| budget::spend(1)).copied().map(Ok));
    let items = items.map_err(|error| explain(text, &tokens, error))?;
    drop(tokens);
    lower::lower(&items, listing, dialect)
}

fn explain(
    text: &str,
    tokens: &[(usize, Token, usize)],
    error: ParseError<usize, Token, Mistake>,
) -> Mistake {
    if let ParseError::UnrecognizedToken { token: (start, token, _), expected } = &error {
        let earlier = &tokens[..tokens.partition_point(|token| token.0 < *start)];
        match (earlier.last(), token) {
            // The mistake is on the line that lacks the semicolon, not on the next.
            (Some(&(_, _, end)), _)
                if text[end..*start].contains('\n') && expected.iter().any(|wanted| wanted == "\";\"") =>
            {
                return Mistake::new(end..end, "expected `;` after this");
            }
            (Some(&(start, Token::Name(name), end)), Token::Name(_)) => {
                return Mistake::new(
                    start..end,
                    format!("`{name}` is not a type, and no operator follows it"),
                );
            }
            _ => {}
        }
    }
    Mistake::from_parser(text, error, EXPECTED)
}
