//! The SMT-LIB format for pushdown systems, with one procedure and so no stack.

use absint_arith::{Expr, Var};
use absint_program::{Location, Program};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::allowance::Allowance;
use super::horn;
use super::system::{Step, System};
use super::term::{Definitions, Parameters, Translator, named_terms, parameters};
use super::tree::{Tree, parse};
use crate::Source;
use crate::error::Mistake;
use crate::terms::constant;

/// A `define-fun`.
#[derive(Clone, Copy)]
struct Function<'a> {
    parameters: &'a Tree<'a>,
    body: &'a Tree<'a>,
}

/// The parameters that stand for one state.
struct State<'a> {
    counter: &'a str,
    variables: Parameters<'a>,
}

struct File<'a> {
    allowance: Allowance,
    locations: FxHashSet<&'a str>,
    definitions: Definitions<'a>,
    init: Option<Function<'a>>,
    next: Option<Function<'a>>,
}

pub(crate) fn read(source: &Source) -> Result<Program, Mistake> {
    let (text, items) = (&source.text, parse(source)?);
    if horn::is_horn(&items) {
        return horn::read(text, &items);
    }
    let mut file = File {
        allowance: Allowance::of(text),
        locations: FxHashSet::default(),
        definitions: named_terms(&items),
        init: None,
        next: None,
    };
    items.iter().try_for_each(|item| file.declare(item))?;
    let (Some(init), Some(next)) = (file.init, file.next) else {
        return Err(Mistake::new(0..0, "the program does not define both `init_main` and `next_main`"));
    };
    let declarations = next.parameters.items.iter().collect_vec();
    let (before, after) = declarations.split_at(declarations.len() / 2);
    let initial = State::of(init.parameters, &init.parameters.items.iter().collect_vec())?;
    let (before, after) = (State::of(next.parameters, before)?, State::of(next.parameters, after)?);
    let sorts = [&initial, &before, &after]
        .map(|state| state.variables.iter().map(|variable| variable.1).collect_vec());
    if !sorts.iter().all_equal() {
        return Err(next
            .parameters
            .mistake("expected the initial state's parameters twice: before a step, and after"));
    }

    let mut system = System::new(text, before.variables.iter().map(|variable| variable.0));
    let (Some("cfg_init"), [counter, entry, condition]) = (init.body.head(), &init.body.operands()[..])
    else {
        return Err(init.body.expected("(cfg_init PC LOCATION CONDITION)"));
    };
    let entry = file.location(&mut system, &initial, counter, entry)?;
    let set_up = file.step(&initial, None, condition)?;
    let has_set_up = set_up.guard != constant(1);
    let mut steps = Vec::new();
    if has_set_up {
        steps.push((init.body.span.start, system.location("(start)"), set_up, entry));
    }
    let start = steps.first().map_or(entry, |step| step.1);
    let rules = match (next.body.head(), next.body.symbol) {
        (Some("or"), _) | (_, Some("false")) => next.body.operands(),
        _ => vec![next.body],
    };
    for rule in rules {
        match (rule.head(), &rule.operands()[..]) {
            (Some("cfg_trans2"), [old, from, new, to, relation]) => {
                let from = file.location(&mut system, &before, old, from)?;
                let to = file.location(&mut system, &after, new, to)?;
                steps.push((rule.span.start, from, file.step(&before, Some(&after), relation)?, to));
            }
            (Some("cfg_trans3"), _) => {
                return Err(rule.unsupported("a return from a procedure (`cfg_trans3`)"));
            }
            _ => return Err(rule.expected("(cfg_trans2 PC FROM PC' TO RELATION)")),
        }
    }
    for (offset, from, step, to) in steps.into_iter().sorted_by_key(|step| step.0) {
        system.add(offset, from, step, to);
    }
    Ok(if has_set_up { system.finish(start) } else { system.finish(start).without_set_up() })
}

impl<'a> File<'a> {
    fn declare(&mut self, item: &'a Tree<'a>) -> Result<(), Mistake> {
        match (item.head(), &item.operands()[..]) {
            (Some("set-info" | "set-logic" | "set-option" | "check-sat" | "exit"), _) => {}
            (Some(command), _) if command.starts_with("get-") || command == "echo" => {}
            (Some("declare-sort"), [name, ..]) if name.symbol == Some("Loc") => {}
            (Some("declare-const"), [name, sort]) if sort.symbol == Some("Loc") => {
                self.locations.insert(name.name()?);
            }
            (Some("declare-fun"), [name, arguments, sort])
                if arguments.items.is_empty() && sort.symbol == Some("Loc") =>
            {
                self.locations.insert(name.name()?);
            }
            (Some("define-const"), [name, _, body]) => {
                self.definitions.insert(name.name()?, (Vec::new(), body));
            }
            (Some("assert"), [fact]) if self.only_separates_locations(fact) => {}
            (Some("assert"), _) => {
                return Err(item.unsupported("an assertion other than that locations are distinct"));
            }
            (Some("define-fun"), [name, parameters, _, body]) => {
                self.define(name, Function { parameters, body })?
            }
            _ => return Err(item.mistake("expected a location's `declare-const` or a `define-fun`")),
        }
        Ok(())
    }

    fn only_separates_locations(&self, fact: &Tree) -> bool {
        let is_location = |tree: &&Tree| tree.symbol.is_some_and(|name| self.locations.contains(name));
        fact.head() == Some("distinct") && fact.operands().iter().all(is_location)
    }

    fn define(&mut self, name: &'a Tree<'a>, function: Function<'a>) -> Result<(), Mistake> {
        let symbol = name.name()?;
        // Only a function of a program counter has a role. Any other is a helper, whatever its name.
        let has_counter = function.parameters.items.iter().any(is_counter);
        let earlier = match symbol.split_once('_').filter(|_| has_counter) {
            Some(("cfg", "init" | "trans2" | "trans3")) if function.is_standard() => None,
            Some(("cfg", "init" | "trans2" | "trans3")) => {
                return Err(name.unsupported(&format!("a `{symbol}` that differs from the format's own")));
            }
            Some(("init", _)) => self.init.replace(function),
            Some(("next", _)) => self.next.replace(function),
            Some(("call" | "return", _)) => return Err(name.unsupported("a call between procedures")),
            _ => {
                self.definitions.insert(symbol, (parameters(&function.parameters.items)?, function.body));
                None
            }
        };
        earlier.map_or(Ok(()), |_| Err(name.unsupported("a second procedure")))
    }

    fn location(
        &self,
        system: &mut System,
        state: &State,
        counter: &Tree,
        name: &Tree,
    ) -> Result<Location, Mistake> {
        if counter.symbol != Some(state.counter) {
            return Err(counter.expected(state.counter));
        }
        let symbol = name.name()?;
        if !self.locations.contains(symbol) {
            return Err(Mistake::unknown_name(
                name.span.clone(),
                "location",
                symbol,
                self.locations.iter().copied().sorted(),
            ));
        }
        Ok(system.location(symbol))
    }

    fn step(
        &'a self,
        before: &State<'a>,
        after: Option<&State<'a>>,
        relation: &'a Tree<'a>,
    ) -> Result<Step, Mistake> {
        self.allowance.spend(before.variables.len(), relation)?;
        let mut translator = Translator::new(before.variables.len(), &self.definitions, &self.allowance);
        translator.has_free_variables = false;
        for (index, &(name, sort)) in before.variables.iter().enumerate() {
            translator.bind(name, Expr::Var(Var::new(index)), sort);
        }
        let mut values = Vec::new();
        for &(name, sort) in after.iter().flat_map(|state| &state.variables) {
            let value = translator.define(Expr::Nondet);
            translator.bind(name, value.clone(), sort);
            values.push(value);
        }
        let guard = translator.guard(relation)?;
        Ok(Step { commands: translator.commands, guard, values })
    }
}

impl Function<'_> {
    /// Whether the body is `(and (= a b) (= c d) … relation)`, over the parameters in their order.
    fn is_standard(&self) -> bool {
        let names =
            self.parameters.items.iter().map(Tree::head).collect::<Option<Vec<_>>>().unwrap_or_default();
        let (Some("and"), [equalities @ .., relation]) = (self.body.head(), &self.body.operands()[..]) else {
            return false;
        };
        names.len() == 2 * equalities.len() + 1
            && relation.symbol == names.last().copied()
            && equalities
                .iter()
                .zip(names.chunks(2))
                .all(|(tree, pair)| tree.symbols() == Some(vec!["=", pair[0], pair[1]]))
    }
}

fn is_counter(parameter: &Tree) -> bool {
    parameter.items.back().is_some_and(|sort| sort.symbol == Some("Loc"))
}

impl<'a> State<'a> {
    fn of(list: &Tree, declarations: &[&'a Tree<'a>]) -> Result<State<'a>, Mistake> {
        let (counters, variables): (Vec<_>, Vec<_>) =
            declarations.iter().copied().partition(|parameter| is_counter(parameter));
        match counters[..] {
            [counter] => Ok(State { counter: counter.items[0].name()?, variables: parameters(variables)? }),
            _ => Err(list.mistake("expected one parameter of sort `Loc` for each state")),
        }
    }
}
