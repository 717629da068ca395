//! Linear Horn clauses in SMT-LIB, as CHC-COMP has them. Each predicate is a location and each clause
//! a block, so the clauses are satisfiable exactly if no run comes to the error.

use absint_arith::{Comparison, Expr, Var};
use absint_program::Program;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::allowance::Allowance;
use super::system::{Step, System};
use super::term::{Parameters, Sort, Translator, named_terms, parameters};
use super::tree::{Tree, parse};
use crate::error::Mistake;
use crate::source::Source;
use crate::terms::{all, compare, not, truth};

/// The sorts of each predicate's arguments.
type Predicates<'a> = FxHashMap<&'a str, Vec<Sort>>;

/// For all values of the `variables`, the `premises` imply the `conclusion`.
struct Clause<'a> {
    offset: usize,
    variables: Parameters<'a>,
    premises: Vec<&'a Tree<'a>>,
    /// Without one, the premises are never all true.
    conclusion: Option<&'a Tree<'a>>,
}

/// An unknown of some Horn clauses.
pub struct Predicate {
    pub name: String,
    /// For each argument.
    pub are_boolean: Vec<bool>,
}

/// The predicates that `source` declares, in order, if it has Horn clauses.
pub fn horn_predicates(source: &Source) -> Option<Vec<Predicate>> {
    let items = parse(source).ok().filter(|items| is_horn(items))?;
    let declared = items.iter().filter(|item| item.head() == Some("declare-fun")).map(|item| {
        let [name, sorts, _] = item.operands()[..] else { return None };
        let are_boolean = sorts.items.iter().map(|sort| sort.symbol == Some("Bool")).collect();
        Some(Predicate { name: name.symbol?.to_owned(), are_boolean })
    });
    declared.collect()
}

pub(crate) fn is_horn(items: &[Tree]) -> bool {
    items.iter().any(|item| item.symbols().as_deref() == Some(&["set-logic", "HORN"]))
}

pub(crate) fn read<'a>(text: &'a str, items: &'a [Tree<'a>]) -> Result<Program, Mistake> {
    let (mut predicates, mut definitions, mut clauses) =
        (Predicates::default(), named_terms(items), Vec::new());
    for item in items {
        match (item.head(), &item.operands()[..]) {
            (Some("declare-fun"), [name, sorts, result]) if result.symbol == Some("Bool") => {
                if predicates.insert(name.name()?, sorts.items.iter().map(Sort::of).try_collect()?).is_some()
                {
                    return Err(name.mistake("this is declared twice"));
                }
            }
            (Some("define-fun"), [name, declarations, _, body]) => {
                definitions.insert(name.name()?, (parameters(&declarations.items)?, body));
            }
            (Some("assert"), [formula]) => clauses.push(Clause::of(item.span.start, formula)?),
            (
                Some(
                    "set-logic" | "set-info" | "set-option" | "check-sat" | "get-model" | "get-proof"
                    | "exit",
                ),
                _,
            ) => {}
            _ => return Err(item.mistake("expected `(declare-fun NAME (SORT …) Bool)` or `(assert CLAUSE)`")),
        }
    }
    let arity = predicates.values().map(Vec::len).max().unwrap_or(0);
    let names = (1..=arity).map(|position| format!("x{position}")).collect_vec();
    let (mut system, allowance) = (System::new(text, names.iter().map(String::as_str)), Allowance::of(text));
    let unused = |name: &str| {
        (0..)
            .map(|primes| format!("{name}{}", "_".repeat(primes)))
            .find(|name| !predicates.contains_key(&name[..]))
    };
    let [start, error] = ["start", "error"].map(|name| system.location(&unused(name).unwrap_or_default()));
    for clause in &clauses {
        let mut translator = Translator::new(arity, &definitions, &allowance);
        (translator.has_free_variables, translator.is_logical) = (false, true);
        let ([from, to], step) = clause.step(&predicates, translator)?;
        let [from, to] = [(from, start), (to, error)]
            .map(|(name, otherwise)| name.map_or(otherwise, |name| system.location(name)));
        system.add(clause.offset, from, step, to);
    }
    Ok(system.finish(start).without_set_up().with_errors(vec![error]))
}

impl<'a> Clause<'a> {
    fn of(offset: usize, mut formula: &'a Tree<'a>) -> Result<Clause<'a>, Mistake> {
        let (mut variables, mut premises) = (Vec::new(), Vec::new());
        let conclusion = loop {
            match (formula.head(), &formula.operands()[..]) {
                // A variable that is bound after a premise would capture a name in it.
                (Some("forall"), &[declarations, body]) if premises.is_empty() => {
                    variables.extend(parameters(&declarations.items)?);
                    formula = body;
                }
                (Some("=>"), [earlier @ .., last]) => {
                    premises.extend(earlier);
                    formula = last;
                }
                (Some("not"), &[denied]) => {
                    match (denied.head(), &denied.operands()[..]) {
                        (Some("exists"), &[declarations, body]) if premises.is_empty() => {
                            variables.extend(parameters(&declarations.items)?);
                            premises.push(body);
                        }
                        _ => premises.push(denied),
                    }
                    break None;
                }
                _ => break Some(formula),
            }
        };
        let conjuncts = |premise: &'a Tree<'a>| {
            if premise.head() == Some("and") { premise.operands() } else { vec![premise] }
        };
        Ok(Clause {
            offset,
            variables,
            premises: premises.into_iter().flat_map(conjuncts).collect(),
            conclusion,
        })
    }

    /// The predicates of its premise and of its conclusion, where it has them, and its step.
    fn step(
        &self,
        predicates: &Predicates,
        mut translator: Translator<'a>,
    ) -> Result<([Option<&'a str>; 2], Step), Mistake> {
        let sorts: FxHashMap<&str, Sort> = self.variables.iter().copied().collect();
        let predicate = |tree: &Tree<'a>| {
            tree.head()
                .or(tree.symbol)
                .filter(|name| predicates.contains_key(name) && !sorts.contains_key(name))
        };
        let arguments = |tree: &'a Tree<'a>, name: &str| match (tree.operands(), &predicates[name]) {
            (operands, sorts) if operands.len() == sorts.len() => {
                Ok(operands.into_iter().zip(sorts.iter().copied()).collect_vec())
            }
            (operands, sorts) => {
                Err(tree.mistake(format!("`{name}` takes {} arguments, not {}", sorts.len(), operands.len())))
            }
        };
        let (calls, constraints): (Vec<&Tree>, Vec<&Tree>) =
            self.premises.iter().partition(|tree| predicate(tree).is_some());
        if let [_, second, ..] = calls[..] {
            return Err(second.unsupported("a clause with two predicates among its premises"));
        }
        let (from, mut patterns) = (calls.first().and_then(|call| predicate(call)), Vec::new());
        let given = calls.first().zip(from).map(|(call, name)| arguments(call, name)).transpose()?;
        for (index, (argument, sort)) in given.into_iter().flatten().enumerate() {
            let var = Expr::Var(Var::new(index));
            match argument
                .symbol
                .filter(|name| sorts.get(name) == Some(&sort) && translator.is_unbound(argument))
            {
                Some(name) => drop(translator.bind(name, var, sort)),
                None => patterns.push((if sort == Sort::Bool { truth(var) } else { var }, argument, sort)),
            }
        }
        for &(name, _) in &self.variables {
            if !translator.is_bound(name) {
                let value = translator.define(Expr::Nondet);
                translator.bind(name, value, sorts[name]);
            }
        }
        let mut conditions = Vec::new();
        for (var, pattern, sort) in patterns {
            conditions.push(compare(var, Comparison::Eq, translator.term(pattern, sort)?));
        }
        for constraint in constraints {
            conditions.push(translator.guard(constraint)?);
        }
        let (to, mut values) = (self.conclusion.and_then(predicate), Vec::new());
        match (self.conclusion, to) {
            (Some(call), Some(name)) => {
                for (argument, sort) in arguments(call, name)? {
                    values.push(translator.term(argument, sort)?);
                }
            }
            (Some(constraint), None) => conditions.push(not(translator.term(constraint, Sort::Bool)?)),
            (None, _) => {}
        }
        Ok(([from, to], Step { commands: translator.commands, guard: all(conditions), values }))
    }
}
