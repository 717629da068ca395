//! What a formula is about: a program, a finite model, or nothing in particular.

use std::ops::Range;

use absint_arith::{Expr, Var};
use absint_budget as budget;
use absint_kripke::{Model, State, TERMINATED};
use absint_logic::Atom;
use absint_program::{Builder, Program};
use itertools::Itertools;
use logos::Logos;

use super::lexer::{self, Token};
use crate::error::Mistake;

/// Where the names of a formula come from. A reference to a program or a model converts to it.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Program(&'a Program),
    /// A proposition is the test of the variable with its index.
    Model(&'a Model),
    /// These are all the names. One that stands alone is a proposition.
    Names(&'a [String]),
}

impl<'a> From<&'a Program> for Subject<'a> {
    fn from(program: &'a Program) -> Subject<'a> {
        Subject::Program(program)
    }
}

impl<'a> From<&'a Model> for Subject<'a> {
    fn from(model: &'a Model) -> Subject<'a> {
        Subject::Model(model)
    }
}

impl Subject<'_> {
    /// Calls `work` on a program that has the subject's names as its variables.
    pub(super) fn with_variables<T>(self, work: impl FnOnce(&Program) -> T) -> T {
        let names = match self {
            Subject::Program(program) => return work(program),
            Subject::Model(model) => model.propositions(),
            Subject::Names(names) => names,
        };
        let mut builder = Builder::default();
        for name in names {
            builder.variable(name);
        }
        let start = builder.location("");
        work(&builder.finish(start))
    }
}

/// The propositions and variables of a formula about nothing in particular, in order.
pub(super) fn names_in(formula: &str) -> Vec<String> {
    // A word such as `AF` is an operator wherever it can be one: `AF -x > 0` has no variable `AF`.
    let tokens = lexer::tokens_with(formula, |_| true)
        .or_else(|_| lexer::tokens_with(formula, |_| false))
        .unwrap_or_default();
    let (bound, mut names) = (lexer::bound_names(&tokens), Vec::new());
    for (index, &(_, token, _)) in tokens.iter().enumerate() {
        let inner = match token {
            _ if matches!(tokens[..index], [.., (_, Token::At, _), (_, Token::Open, _)]) => Vec::new(),
            Token::Quoted(quoted) => Token::lexer(quoted.trim_matches('"')).flatten().collect(),
            _ => vec![token],
        };
        for token in inner {
            if let Token::Name(name) | Token::Primed(name) = token
                && !bound.contains(name)
            {
                names.push(name);
            }
        }
    }
    names.into_iter().unique().map(str::to_owned).collect()
}

/// The proposition that `text` names. An abstraction's are comparisons, so spaces do not count.
pub(super) fn proposition_of(model: &Model, text: &str, span: Range<usize>) -> Result<Atom, Mistake> {
    let (name, known) = (text.trim_matches('"'), model.propositions());
    budget::spend(known.len());
    let squeezed = |text: &str| text.replace(char::is_whitespace, "").replace("==", "=");
    let index =
        model.proposition(name).or_else(|| known.iter().position(|known| squeezed(known) == squeezed(name)));
    let atom = |index: usize| match known[index].as_str() {
        TERMINATED => Atom::Terminated,
        _ => Atom::Test(Expr::Var(Var::new(index))),
    };
    index.map(atom).ok_or_else(|| {
        Mistake::missing_from("model", span, "proposition", name, known.iter().map(String::as_str))
    })
}

pub(super) fn state_of(model: &Model, name: &str, span: Range<usize>) -> Result<State, Mistake> {
    budget::spend(model.state_count());
    let known = model.states().map(|state| model.state_name(state));
    model.state(name).ok_or_else(|| Mistake::missing_from("model", span, "state", name, known))
}
