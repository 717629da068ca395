//! Tells the names of types from other names, which C's grammar cannot do: `a * b;` is a
//! declaration only if a `typedef` of `a` is in scope.

use absint_budget as budget;
use rustc_hash::FxHashMap;

use super::lexer::{Spanned, Token};

/// GCC knows the last two without a header, and since C23 the first.
pub(crate) const PREDEFINED: [&str; 3] = ["bool", "__int128_t", "__uint128_t"];

/// Whether each name is a type's.
type Names<'a> = FxHashMap<&'a str, bool>;

/// The file, or what is within a pair of brackets.
#[derive(Default)]
struct Level<'a> {
    kind: Kind,
    names: Names<'a>,
    /// Names declared in parentheses, which belong to the block that follows them, if any does.
    parameters: Names<'a>,
    declaration: Declaration,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Block,
    Members,
    Enumerators,
    Initialisers,
    /// Parentheses around a declarator, which goes on with the declaration outside them.
    Declarator,
    /// Parameters, arguments, a cast, an index and the like.
    List,
    /// The head of a `for`, in which a comma does not end a declaration.
    Header,
}

/// How far the current declaration has come.
#[derive(Clone, Copy, Default)]
struct Declaration {
    is_typedef: bool,
    has_type: bool,
    awaits_name: bool,
}

pub(crate) fn mark(mut tokens: Vec<Spanned<'_>>) -> Vec<Spanned<'_>> {
    let mut levels = Levels(vec![Level {
        names: PREDEFINED.map(|name| (name, true)).into_iter().collect(),
        ..Level::default()
    }]);
    let mut previous = [Token::Word(";"); 2];
    for (_, token, _) in &mut tokens {
        match *token {
            Token::Attribute(_) => continue,
            Token::Word(bracket @ ("{" | "(" | "[")) => levels.open(bracket, previous),
            Token::Word("}" | ")" | "]") => levels.close(),
            Token::Word(";") => {
                let level = levels.innermost();
                level.declaration = Declaration::default();
                level.parameters.clear();
            }
            Token::Word(",") => match levels.innermost() {
                Level { kind: Kind::List, declaration, .. } => *declaration = Declaration::default(),
                Level { declaration, .. } => declaration.awaits_name = declaration.has_type,
            },
            Token::Word(":") if levels.innermost().kind != Kind::Block => {
                levels.innermost().declaration.awaits_name = false
            }
            Token::Specifier("typedef") => levels.innermost().declaration.is_typedef = true,
            Token::Specifier("extern" | "static") => {}
            Token::Specifier(_) | Token::Record(_) | Token::Word("enum" | "typeof") => levels.note_type(),
            Token::Name(_)
                if matches!(previous[1], Token::Record(_) | Token::Word("enum" | "goto" | "." | "->")) => {}
            Token::Name(name)
                if levels.innermost().kind == Kind::Enumerators
                    && matches!(previous[1], Token::Word("{" | ",")) =>
            {
                levels.declare(name, false)
            }
            Token::Name(name) if levels.innermost().declaration.awaits_name => levels.name_declarator(name),
            Token::Name(name) if levels.is_type(name) => {
                *token = Token::TypeName(name);
                levels.note_type();
            }
            _ => {}
        }
        previous = [previous[1], *token];
    }
    tokens
}

/// Outermost first. The file's is never removed.
struct Levels<'a>(Vec<Level<'a>>);

impl<'a> Levels<'a> {
    fn innermost(&mut self) -> &mut Level<'a> {
        self.0.last_mut().expect("the file is a level")
    }

    fn note_type(&mut self) {
        let declaration = &mut self.innermost().declaration;
        (declaration.has_type, declaration.awaits_name) = (true, true);
    }

    fn open(&mut self, bracket: &str, previous: [Token; 2]) {
        let outer = self.innermost();
        let kind = match (bracket, previous) {
            ("{", [_, Token::Record(_)] | [Token::Record(_), Token::Name(_)]) => Kind::Members,
            ("{", [_, Token::Word("enum")] | [Token::Word("enum"), Token::Name(_)]) => Kind::Enumerators,
            ("{", [_, Token::Word("=")]) => Kind::Initialisers,
            ("{", _) => Kind::Block,
            ("(", [_, Token::Word("for")]) => Kind::Header,
            ("(", [_, last]) if last != Token::Word("typeof") && outer.declaration.awaits_name => {
                Kind::Declarator
            }
            _ => Kind::List,
        };
        let mut level = Level { kind, ..Level::default() };
        match kind {
            Kind::Declarator => {
                level.declaration = outer.declaration;
                outer.declaration.awaits_name = false;
            }
            Kind::Block => {
                level.names = std::mem::take(&mut outer.parameters);
                if previous[1] == Token::Word(")") {
                    outer.declaration = Declaration::default();
                }
            }
            _ => {}
        }
        self.0.push(level);
    }

    fn close(&mut self) {
        if self.0.len() > 1
            && let Some(level) = self.0.pop()
            && matches!(level.kind, Kind::Declarator | Kind::List | Kind::Header)
        {
            self.innermost().parameters.extend(level.names.into_iter().chain(level.parameters));
        }
    }

    fn name_declarator(&mut self, name: &'a str) {
        let declaration = &mut self.innermost().declaration;
        declaration.awaits_name = false;
        let is_typedef = declaration.is_typedef;
        // Members have names of their own, which hide none.
        if self
            .0
            .iter()
            .rfind(|level| level.kind != Kind::Declarator)
            .is_some_and(|level| level.kind != Kind::Members)
        {
            self.declare(name, is_typedef);
        }
    }

    fn declare(&mut self, name: &'a str, is_type: bool) {
        let scope =
            self.0.iter_mut().rfind(|level| matches!(level.kind, Kind::Block | Kind::List | Kind::Header));
        scope.expect("the file is a block").names.insert(name, is_type);
    }

    fn is_type(&self, name: &str) -> bool {
        budget::spend(self.0.len());
        self.0.iter().rev().find_map(|level| level.names.get(name)) == Some(&true)
    }
}
