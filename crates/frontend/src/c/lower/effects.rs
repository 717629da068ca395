//! What expressions and functions may read, write and do, by their text alone.

use std::rc::Rc;

use absint_budget as budget;
use absint_program::Conventions;
use rustc_hash::FxHashMap;

use super::library::Builtin;
use super::lowering::Lowering;
use super::scope::{Binding, Callee, Place, Summary};
use super::specifiers::storage_class;
use super::statement::tests_in;
use super::value::Target;
use crate::c::syntax::{Action, Declaration, Derivation, Expression, Function, Kind, Statement};
use crate::nesting::deeper;

/// The place of the object that an expression names, if its contents are kept.
type Resolver<'r, 'a> = &'r dyn Fn(&Lowering<'a>, &Expression<'a>) -> Option<Place<'a>>;

impl<'a> Lowering<'a> {
    /// The place that an expression of the function at hand names.
    pub(super) fn place_of(&self, expression: &Expression<'a>) -> Option<Place<'a>> {
        let named = |expression: &Expression| match expression.kind {
            Kind::Name(name) => self.look_up(name),
            _ => None,
        };
        let variable = match (&expression.kind, expression.operands.first().and_then(named)) {
            (Kind::Name(_), _) => match named(expression)? {
                Binding::Variable(variable, _) => variable,
                _ => return None,
            },
            (Kind::Prefix("*") | Kind::Index, Some(Binding::Variable(_, Target::Variable(variable)))) => {
                variable
            }
            (_, Some(Binding::Unmodelled(..) | Binding::Variable(_, Target::Storage(_)))) => return None,
            (Kind::Prefix("*") | Kind::Index, _) => return Some(Place::Indirect),
            _ => return None,
        };
        Some(Place::Variable(variable.var))
    }

    /// Of an expression of the function at hand.
    pub(super) fn summary_of(&mut self, expression: &'a Expression<'a>) -> Summary<'a> {
        let mut summary = Summary::default();
        expression.walk(&mut |part| self.add_effects(part, &Lowering::place_of, &mut summary));
        summary
    }

    /// What a call does once its arguments are evaluated.
    pub(super) fn summary_of_call(&mut self, call: &Expression<'a>) -> Rc<Summary<'a>> {
        let mut summary = Summary::default();
        let Kind::Name(name) = call.operands[0].kind else { return summary.into() };
        let (signature, has_arguments) = (self.signature(name), call.operands.len() > 1);
        match self.classify(name, has_arguments) {
            Some(Callee::Defined(function, None)) => return self.summary_of_function(function),
            Some(Callee::Defined(function, Some(_))) => {
                summary = Summary {
                    may_fail: true,
                    tests: u8::MAX,
                    ..Summary::clone(&self.summary_of_function(function))
                };
            }
            Some(Callee::Builtin(Builtin::Assume)) => summary.may_stop = true,
            Some(Callee::Builtin(Builtin::Exit)) => (summary.may_stop, summary.tests) = (true, u8::MAX),
            Some(Callee::Builtin(Builtin::Assert | Builtin::Error | Builtin::Unreachable)) => {
                (summary.may_fail, summary.tests) = (true, u8::MAX)
            }
            Some(Callee::Builtin(Builtin::Scan | Builtin::Checked(..))) => {
                _ = summary.writes.insert(Place::Indirect)
            }
            Some(Callee::Builtin(_)) | None => {}
            Some(callee @ (Callee::Library | Callee::Foreign)) => {
                if signature.never_returns {
                    (summary.may_stop, summary.tests) = (true, u8::MAX);
                }
                let is_far = matches!(callee, Callee::Foreign) && self.conventions.is_open();
                let place =
                    if is_far { Some(Place::Outside) } else { has_arguments.then_some(Place::Indirect) };
                summary.writes.extend(place.filter(|_| !signature.is_pure));
            }
        }
        summary.into()
    }

    /// A name that a global has is taken to mean it, unless a parameter hides it.
    pub(super) fn summary_of_function(&mut self, function: &'a Function<'a>) -> Rc<Summary<'a>> {
        let name = function.declarator.name.text;
        if let Some(known) = self.summaries.get(name) {
            return known.clone();
        }
        // Recursion is refused where it is lowered.
        self.summaries.insert(name, Rc::default());
        let mut summary = Summary::default();
        let mut own_names: FxHashMap<&str, Option<Place>> = match function.declarator.derivations.first() {
            Some(Derivation::Function(all)) => {
                all.iter().map(|parameter| (parameter.declarator.name.text, None)).collect()
            }
            _ => FxHashMap::default(),
        };
        function
            .body
            .iter()
            .for_each(|statement| add_statement(statement, name, &mut own_names, &mut summary));
        let place_of = |this: &Lowering<'a>, expression: &Expression<'a>| match expression.kind {
            Kind::Name(name) => {
                own_names.get(name).copied().unwrap_or_else(|| match this.globals.ordinary.get(name)? {
                    Binding::Variable(variable, _) => Some(Place::Variable(variable.var)),
                    _ => None,
                })
            }
            Kind::Prefix("*") | Kind::Index => Some(Place::Indirect),
            _ => None,
        };
        deeper(|| function.walk(&mut |part| self.add_effects(part, &place_of, &mut summary)));
        summary.tests = function.body.iter().map(tests_in).fold(summary.tests, u8::saturating_add);
        self.summaries.insert(name, summary.into());
        self.summaries[name].clone()
    }

    /// Adds what the operator of `expression` does, without its operands.
    fn add_effects(
        &mut self,
        expression: &'a Expression<'a>,
        place_of: Resolver<'_, 'a>,
        summary: &mut Summary<'a>,
    ) {
        budget::spend(1);
        summary.may_fail |= self.conventions == Conventions::Gcc && is_arithmetic(expression);
        match &expression.kind {
            Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--") => {
                summary.writes.extend(place_of(self, &expression.operands[0]))
            }
            Kind::Call => summary.absorb(&self.summary_of_call(expression)),
            Kind::Conditional => summary.tests = summary.tests.saturating_add(1),
            Kind::Statements(statements) => {
                summary.tests = statements.iter().map(tests_in).fold(summary.tests, u8::saturating_add);
                summary.may_stop |= summary.tests == u8::MAX || statements.iter().any(jumps);
                summary.tests = if summary.may_stop { u8::MAX } else { summary.tests };
            }
            _ => summary.reads.extend(place_of(self, expression)),
        }
    }

    /// Whether two places can be one object.
    pub(super) fn overlap(&self, first: Place<'a>, second: Place<'a>) -> bool {
        let within = |inner: Place, outer: Place| match (inner, outer) {
            (Place::Variable(var), Place::Indirect) => self.addressed.contains(var),
            (Place::Variable(var), Place::Outside) => {
                self.addressed.contains(var) || self.lasting.contains_key(&var)
            }
            (Place::Statics(_) | Place::Indirect, Place::Indirect) => !self.uses.addressed.is_empty(),
            (Place::Statics(_) | Place::Indirect, Place::Outside) => true,
            // Two calls that may each leave any value do the same in either order.
            (Place::Outside, _) => false,
            _ => inner == outer,
        };
        within(first, second) || within(second, first)
    }
}

/// Whether the operator of `expression` can be undefined.
pub(super) fn is_arithmetic(expression: &Expression) -> bool {
    let is_checked = |sign: &&str| matches!(*sign, "+" | "-" | "*" | "/" | "%" | "<<" | ">>");
    match &expression.kind {
        Kind::Chain(signs) => signs.iter().any(is_checked),
        Kind::Assign(sign) => sign.as_ref().is_some_and(is_checked),
        Kind::Prefix("-" | "++" | "--") | Kind::Postfix(_) | Kind::Index => true,
        _ => false,
    }
}

fn jumps(statement: &Statement) -> bool {
    matches!(statement.action, Action::Break | Action::Continue | Action::Return(_))
        || statement.action.statements().into_iter().any(jumps)
}

/// Notes the loops of a statement of `function`, and the lasting objects that it declares.
fn add_statement<'a>(
    statement: &Statement<'a>,
    function: &'a str,
    names: &mut FxHashMap<&'a str, Option<Place<'a>>>,
    summary: &mut Summary,
) {
    match &statement.action {
        Action::Loop(_) | Action::Goto(_) => summary.may_stop = true,
        Action::Declare(Declaration::Names(specifiers, declared)) => {
            let place = match storage_class(specifiers) {
                Some("static") => Some(Place::Statics(function)),
                Some("extern") => Some(Place::Outside),
                _ => None,
            };
            names.extend(declared.iter().filter(|_| place.is_some()).map(|entry| (entry.0.name.text, place)));
        }
        _ => {}
    }
    statement
        .action
        .statements()
        .into_iter()
        .for_each(|inner| add_statement(inner, function, names, summary));
}
