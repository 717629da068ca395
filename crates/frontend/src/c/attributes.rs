//! GCC's attributes. Most only advise the compiler; the few that change what a program does are
//! followed or refused.

use rustc_hash::FxHashSet;

use super::lexer::{Spanned, Token};
use crate::error::Mistake;

/// They run code that no statement calls, give an object a second name, or change its operators.
const REFUSED: [&str; 7] =
    ["constructor", "destructor", "cleanup", "alias", "ifunc", "weakref", "vector_size"];

/// Follows the declarations of a file far enough to tell which function an attribute is about.
#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub never_returning: FxHashSet<&'a str>,
    parentheses: usize,
    /// The name before the last parameters of the current declarator.
    function: Option<&'a str>,
    /// Whether the declaration said `noreturn` before it named a function.
    is_pending: bool,
}

impl<'a> Attributes<'a> {
    pub fn follow(&mut self, previous: Option<&Spanned<'a>>, token: Token) {
        match (token, self.parentheses, previous) {
            (Token::Word("("), 0, Some(&(_, Token::Name(name), _))) => {
                self.function = Some(name);
                self.never_returning.extend(self.function.filter(|_| self.is_pending));
            }
            (Token::Word(","), 0, _) => self.function = None,
            (Token::Word(";" | "{"), ..) => (self.function, self.is_pending) = (None, false),
            _ => {}
        }
        if let Token::Word("(" | ")") = token {
            self.parentheses = self.parentheses.saturating_add_signed(token.bracket_change());
        }
    }

    /// Takes in a `noreturn` that follows the tokens `before`. Within parentheses it is a parameter's.
    pub fn never_returns(&mut self, before: &[Spanned]) {
        match (self.parentheses, before.last()) {
            (0, Some((_, Token::Word(")"), _))) => self.never_returning.extend(self.function),
            (0, _) => self.is_pending = true,
            _ => {}
        }
    }

    /// `group` is what follows `__attribute__(`. It stands between the tokens `before` and `next`.
    pub fn apply(
        &mut self,
        group: &[Spanned],
        before: &mut [Spanned<'a>],
        next: Option<&Spanned>,
    ) -> Result<(), Mistake> {
        let mut depth = 0;
        for (index, &(start, token, end)) in group.iter().enumerate() {
            depth += token.bracket_change();
            let (Token::Name(name), 1) = (token, depth) else { continue };
            let is_understood = match (name.trim_matches('_'), &group[index + 1..]) {
                ("noreturn", _) => {
                    self.never_returns(before);
                    true
                }
                ("mode", [_, (_, Token::Name(mode), _), ..]) => {
                    matches!(next, Some((_, Token::Word(";"), _))) && resize(before, mode).is_some()
                }
                (name, _) => !REFUSED.contains(&name),
            };
            if !is_understood {
                return Err(Mistake::new(start..end, format!("the attribute `{name}` is not supported")));
            }
        }
        Ok(())
    }
}

/// Makes the `int NAME` that `declaration` ends in as wide as `mode` says. Older headers define
/// `int8_t` and its like in this way.
fn resize(declaration: &mut [Spanned], mode: &str) -> Option<()> {
    let word = match mode.trim_matches('_') {
        "QI" | "byte" => "char",
        "HI" => "short",
        "SI" => "int",
        "DI" | "word" | "pointer" => "long",
        _ => return None,
    };
    let [.., (_, earlier, _), (_, int @ Token::Specifier("int"), _), (_, Token::Name(_), _)] = declaration
    else {
        return None;
    };
    (!matches!(earlier, Token::Specifier("short" | "long"))).then(|| *int = Token::Specifier(word))
}
