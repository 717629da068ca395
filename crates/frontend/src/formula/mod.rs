//! Temporal formulas, conditions and fairness constraints about a program or a model.

mod boxes;
mod fixpoints;
mod lexer;
mod resolve;
mod subject;
mod syntax;
lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/formula/grammar.rs"
);

use absint_kripke::{Model, State};
use absint_logic::{Fairness, Formula};
use absint_program::{Location, Program};

use self::boxes::{Bare, disambiguate};
use self::resolve::Resolver;
pub(crate) use self::resolve::place_of;
pub use self::subject::Subject;
use self::syntax::{Kind, Syntax};
use crate::error::{Group, Mistake};
use crate::t2::variable_of;
use crate::{Error, Source};

const EXPECTED: &[Group] = &[
    (
        "a formula",
        "quantifier modal binder ~ primed unary prefix ! terminated name number quoted truth at - ( [",
    ),
    ("a term", "terminated primed name number quoted truth at - ( ["),
    ("a location", "name number quoted"),
    ("an operator", "<-> && || -> infix relation operator + -"),
];

/// A CTL* formula. `A` is put around it if a temporal operator stands outside every quantifier.
pub fn parse_formula<'a>(source: &Source, subject: impl Into<Subject<'a>>) -> Result<Formula, Error> {
    let is_foreign =
        |kind: Kind| matches!(kind, Kind::Fixpoint(..) | Kind::Modal(..) | Kind::Primed(_) | Kind::Reversed);
    resolving(source, subject.into(), |resolver| {
        let mut syntax = parse(resolver)?;
        disambiguate(&mut syntax, Bare::Temporal)?;
        match fixpoints::find(&syntax, &is_foreign) {
            Some(part) => Err(Mistake::new(part.span.clone(), "this is not CTL*")
                .help("`absint mu` takes fixpoints, backward modalities, reversal and primed variables")),
            None => resolver.formula(&syntax).map(Formula::closed),
        }
    })
}

/// Like [`parse_formula`], with fixpoints, modalities, reversal and primed variables as well.
/// Outside a fixpoint, a modality becomes `AX` or `EX`.
pub fn parse_fixpoint_formula<'a>(
    source: &Source,
    subject: impl Into<Subject<'a>>,
) -> Result<Formula, Error> {
    with_fixpoints(source, subject.into(), Bare::Next)
}

/// Like [`parse_fixpoint_formula`], but a modality outside a fixpoint is refused as ambiguous.
pub fn parse_module_formula<'a>(source: &Source, subject: impl Into<Subject<'a>>) -> Result<Formula, Error> {
    with_fixpoints(source, subject.into(), Bare::Refused)
}

/// A formula as [`Formula::text`] writes it, where every `[]` and `<>` is a modality.
pub fn parse_printed_formula<'a>(source: &Source, subject: impl Into<Subject<'a>>) -> Result<Formula, Error> {
    resolving(source, subject.into(), |resolver| resolver.formula(&parse(resolver)?).map(Formula::closed))
}

fn with_fixpoints(source: &Source, subject: Subject, bare: Bare) -> Result<Formula, Error> {
    resolving(source, subject, |resolver| {
        let mut syntax = parse(resolver)?;
        disambiguate(&mut syntax, bare)?;
        resolver.formula(&syntax).map(Formula::closed)
    })
}

/// Like [`parse_fixpoint_formula`], about no program or model. It comes with the names of its
/// variables and propositions.
pub fn parse_formula_alone(source: &Source) -> Result<(Formula, Vec<String>), Error> {
    let names = subject::names_in(&source.text);
    Ok((with_fixpoints(source, Subject::Names(&names), Bare::Modal)?, names))
}

/// A formula about one state, made of atoms and connectives.
pub fn parse_condition<'a>(source: &Source, subject: impl Into<Subject<'a>>) -> Result<Formula, Error> {
    resolving(source, subject.into(), |resolver| condition(resolver, &parse(resolver)?))
}

/// A pair of conditions, `(P, Q)`.
pub fn parse_fairness<'a>(source: &Source, subject: impl Into<Subject<'a>>) -> Result<Fairness, Error> {
    resolving(source, subject.into(), |resolver @ &Resolver { text, program, .. }| {
        let (request, grant) = grammar::PairParser::new()
            .parse(lexer::tokens(text, program)?)
            .map_err(|error| Mistake::from_parser(text, error, EXPECTED))?;
        Ok(Fairness { request: condition(resolver, &request)?, grant: condition(resolver, &grant)? })
    })
}

/// The state of a model that the text names.
pub fn parse_state(source: &Source, model: &Model) -> Result<State, Error> {
    subject::state_of(model, source.text.trim(), 0..source.text.len())
        .map_err(|mistake| mistake.in_source(source))
}

/// The locations that the text names. Only a label or a line of C can name more than one, or none.
pub fn parse_place(source: &Source, program: &Program) -> Result<Vec<Location>, Error> {
    resolve::place_of(program, source.text.trim(), 0..source.text.len())
        .map_err(|mistake| mistake.in_source(source))
}

/// The variable that the text names.
pub fn parse_variable(source: &Source, program: &Program) -> Result<absint_arith::Var, Error> {
    variable_of(program, source.text.trim(), 0..source.text.len())
        .map_err(|mistake| mistake.in_source(source))
}

fn resolving<T>(
    source: &Source,
    subject: Subject,
    read: impl FnOnce(&Resolver) -> Result<T, Mistake>,
) -> Result<T, Error> {
    subject
        .with_variables(|program| read(&Resolver { text: &source.text, program, subject }))
        .map_err(|mistake| mistake.in_source(source))
}

fn parse<'a>(&Resolver { text, program, .. }: &Resolver<'a>) -> Result<Syntax<'a>, Mistake> {
    grammar::FormulaParser::new()
        .parse(lexer::tokens(text, program)?)
        .map_err(|error| Mistake::from_parser(text, error, EXPECTED))
}

fn condition(resolver: &Resolver, syntax: &Syntax) -> Result<Formula, Mistake> {
    let formula = resolver.formula(syntax)?;
    if formula.is_condition() {
        Ok(formula)
    } else {
        Err(Mistake::new(syntax.span.clone(), "expected a condition on one state, found a temporal formula"))
    }
}
