//! Tells the names of types from other names, which C's grammar cannot do: `a * b;` is a
//! declaration only if a `typedef` of `a` is in scope.

use absint_arith::budget;
use rustc_hash::FxHashMap;

use super::lexer::{Spanned, Token};

/// Whether each name declared so far in a block is a type's.
type Names<'a> = FxHashMap<&'a str, bool>;

#[derive(Default)]
struct Block<'a> {
    names: Names<'a>,
    /// Names declared in parentheses, which belong to the block that follows them, if any does.
    parameters: Names<'a>,
    parentheses: usize,
    declaration: Declaration,
}

/// How far the current declaration has come, outside parentheses.
#[derive(Clone, Copy, Default, PartialEq)]
struct Declaration {
    is_typedef: bool,
    has_type: bool,
    awaits_name: bool,
}

pub(crate) fn mark(mut tokens: Vec<Spanned<'_>>) -> Vec<Spanned<'_>> {
    let mut outer: Vec<Block> = Vec::new();
    let mut block = Block { names: Names::from_iter([("bool", true)]), ..Block::default() };
    let mut previous = Token::Word(";");
    for (_, token, _) in &mut tokens {
        match *token {
            Token::Word("{") => {
                let names = std::mem::take(&mut block.parameters);
                if previous == Token::Word(")") {
                    block.declaration = Declaration::default();
                }
                outer.push(std::mem::replace(&mut block, Block { names, ..Block::default() }));
            }
            Token::Word("}") => block = outer.pop().unwrap_or_default(),
            Token::Word("(" | "[") => block.parentheses += 1,
            Token::Word(")" | "]") => block.parentheses = block.parentheses.saturating_sub(1),
            Token::Word(";") if block.parentheses == 0 => {
                block.declaration = Declaration::default();
                block.parameters.clear();
            }
            Token::Word(",") if block.parentheses == 0 => {
                block.declaration.awaits_name = block.declaration.has_type
            }
            Token::Specifier("typedef") => block.declaration.is_typedef = true,
            Token::Name(_) if matches!(previous, Token::Word("enum" | "goto" | "." | "->")) => {}
            Token::Name(name) if block.declaration.awaits_name => {
                block.declaration.awaits_name = false;
                block.names.insert(name, block.declaration.is_typedef);
            }
            Token::Name(name) if ends_type(previous) => _ = block.parameters.insert(name, false),
            Token::Name(name) => {
                budget::spend(outer.len());
                let mut blocks = [&block].into_iter().chain(outer.iter().rev());
                if blocks.find_map(|block| block.names.get(name)) == Some(&true) {
                    *token = Token::TypeName(name);
                }
            }
            _ => {}
        }
        if block.parentheses == 0 && (ends_type(*token) || *token == Token::Word("enum")) {
            (block.declaration.has_type, block.declaration.awaits_name) = (true, true);
        }
        previous = *token;
    }
    tokens
}

fn ends_type(token: Token) -> bool {
    match token {
        Token::Specifier(word) => !["typedef", "extern", "static"].contains(&word),
        _ => matches!(token, Token::TypeName(_) | Token::Record),
    }
}
