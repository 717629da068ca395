//! The ARI format: logically constrained rewrite systems, of which those with one location at the
//! top of each side are transition systems.

use absint_program::Program;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::system::{Rule, Side, program_of};
use super::term::{Sort, named_terms, parameters};
use super::tree::{Tree, parse};
use crate::Source;
use crate::error::Mistake;

/// The sorts of each location's arguments.
type Signatures<'a> = FxHashMap<&'a str, Vec<Sort>>;

pub(crate) fn read(source: &Source) -> Result<Program, Mistake> {
    let (text, items) = (&source.text, parse(source)?);
    if items.first().is_none_or(|first| first.head() != Some("format")) {
        return Err(Mistake::new(0..0, "expected `(format LCTRS)` first"));
    }
    let (mut signatures, mut definitions) = (Signatures::default(), named_terms(&items));
    let (mut entry, mut rules) = (None, Vec::new());
    for item in &items {
        match (item.head(), &item.operands()[..]) {
            (Some("format"), [name, ..]) if name.symbol == Some("LCTRS") => {}
            (Some("format"), _) => return Err(item.unsupported("a format other than `LCTRS`")),
            (Some("theory"), [name]) if name.symbol == Some("Ints") => {}
            (Some("theory"), _) => return Err(item.unsupported("a theory other than `Ints`")),
            // A declared sort can only be what the locations return, which nothing looks at.
            (Some("meta-info" | "sort"), _) => {}
            (Some("fun"), [name, signature]) => {
                if signatures.insert(name.name()?, argument_sorts(signature)?).is_some() {
                    return Err(name.mistake("this is declared twice"));
                }
            }
            (Some("define-fun"), [name, declarations, _, body]) => {
                definitions.insert(name.name()?, (parameters(&declarations.items)?, body));
            }
            (Some("entrypoint"), [name]) => {
                if entry.replace(*name).is_some() {
                    return Err(item.mistake("the program already has an entry point"));
                }
            }
            (Some("rule"), _) => rules.push(item),
            _ => {
                return Err(
                    item.mistake("expected `(fun NAME SORT)`, `(entrypoint NAME)` or `(rule LEFT RIGHT)`")
                );
            }
        }
    }
    let rules: Vec<Rule> = rules.into_iter().map(|item| rule(item, &signatures)).try_collect()?;
    let entry = entry.ok_or_else(|| {
        Mistake::new(0..0, "the program has no entry point")
            .help("name the first location, as in `(entrypoint l0)`")
    })?;
    signature(entry, &signatures)?;
    program_of(text, entry.name()?, &rules, &definitions)
}

fn argument_sorts(signature: &Tree) -> Result<Vec<Sort>, Mistake> {
    match (signature.head(), &signature.operands()[..]) {
        (Some("->"), [arguments @ .., _]) => arguments.iter().map(|sort| Sort::of(sort)).collect(),
        _ if signature.symbol.is_some() => Ok(Vec::new()),
        _ => Err(signature.expected("(-> SORT … SORT)")),
    }
}

fn signature<'s>(name: &Tree, signatures: &'s Signatures) -> Result<&'s [Sort], Mistake> {
    let (symbol, known) = (name.name()?, signatures.keys().copied());
    match signatures.get(symbol) {
        Some(sorts) => Ok(sorts),
        None => Err(Mistake::unknown_name(name.span.clone(), "location", symbol, known.sorted())),
    }
}

fn rule<'a>(item: &'a Tree<'a>, signatures: &Signatures) -> Result<Rule<'a>, Mistake> {
    let [left, right, ref attributes @ ..] = item.operands()[..] else {
        return Err(item.expected("(rule LEFT RIGHT :guard CONDITION)"));
    };
    let (left, right) = (side(left, signatures)?, side(right, signatures)?);
    let mut rule = Rule { span: item.span.clone(), left, right, guard: None, declared: Vec::new() };
    for attribute in attributes.chunks(2) {
        match (attribute[0].symbol, attribute) {
            (Some(":guard"), [_, guard]) if rule.guard.is_none() => rule.guard = Some(guard),
            (Some(":var"), [_, declarations]) => rule.declared.extend(parameters(&declarations.items)?),
            // What a step costs matters to complexity alone.
            (Some(":cost"), [_, _]) => {}
            _ => {
                return Err(attribute[0]
                    .mistake("expected one `:guard CONDITION`, `:var (…)` or the end of the rule"));
            }
        }
    }
    Ok(rule)
}

fn side<'a>(tree: &'a Tree<'a>, signatures: &Signatures) -> Result<Side<'a>, Mistake> {
    let (name, arguments) = (tree.items.front().unwrap_or(tree), tree.operands());
    let is_location =
        |tree: &Tree| tree.head().or(tree.symbol).is_some_and(|name| signatures.contains_key(name));
    match arguments.iter().filter(|argument| is_location(argument)).collect_vec()[..] {
        [] => {}
        [call] => return Err(call.unsupported("a call inside a term")),
        _ => return Err(tree.unsupported("a rule with several successors")),
    }
    let (sorts, location) = (signature(name, signatures)?, name.name()?);
    if sorts.len() != arguments.len() {
        return Err(tree.mistake(format!(
            "`{location}` takes {} arguments, not {}",
            sorts.len(),
            arguments.len()
        )));
    }
    Ok(Side { location, arguments: arguments.into_iter().zip(sorts.iter().copied()).collect() })
}
