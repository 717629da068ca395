//! Reading the arithmetic of a certificate.

use std::cell::RefCell;

use absint_arith::{Int, Linear, Operator, Var};
use absint_certificate::{Certificate, Relation, Shared, variable_symbol};
use absint_program::VarSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::condition::{Condition, Fresh, Store, Test, all, any, atom, non_negative, residue};
use crate::error::{Error, entry};
use crate::semantics::{Assertion, Effect};

pub(crate) struct Reader<'a> {
    shared: &'a [Shared],
    symbols: FxHashMap<String, Var>,
    sets: RefCell<FxHashMap<&'a str, Condition>>,
}

/// Gives the variable of a local's name, where locals are allowed.
type Locals<'a, 'b> = &'b mut dyn FnMut(&'a str) -> Option<Var>;

pub(crate) fn numbers(texts: &[String]) -> Result<Vec<Int>, Error> {
    let number =
        |text: &String| text.parse().map_err(|_| Error::Malformed(format!("{text:?} is not a number")));
    texts.iter().map(number).collect()
}

impl<'a> Reader<'a> {
    pub fn new(certificate: &'a Certificate) -> Reader<'a> {
        let names = certificate.variables.iter().enumerate();
        let symbols = names.map(|(index, name)| (variable_symbol(name, index), Var::new(index))).collect();
        Reader { shared: &certificate.shared, symbols, sets: RefCell::default() }
    }

    pub fn set(&self, text: &'a str) -> Result<Condition, Error> {
        if let Some(set) = self.sets.borrow().get(text) {
            return Ok(set.clone());
        }
        let set = self.read(text, "a set", |text| self.disjunction(text, &mut |_| None))?;
        self.sets.borrow_mut().insert(text, set.clone());
        Ok(set)
    }

    pub fn linear(&self, text: &'a str) -> Result<Linear, Error> {
        self.read(text, "a linear term", |text| self.sum(text, &mut |_| None))
    }

    pub fn modulus(&self, text: &'a str) -> Result<Int, Error> {
        self.read(text, "a positive number", |text| text.parse().ok().filter(Int::is_positive))
    }

    pub fn variables(&self, text: &'a str) -> Result<VarSet, Error> {
        let vars = |text: &str| text.split_whitespace().map(|name| self.symbols.get(name).copied()).collect();
        self.read(text, "a list of variables", vars)
    }

    pub fn assertion(&self, lines: &[String], fresh: &Fresh) -> Result<Assertion, Error> {
        let leaf = |word: &str| {
            self.symbols.get(word).map(|&var| var.into()).or_else(|| Some(word.parse::<Int>().ok()?.into()))
        };
        Assertion::of(lines, leaf, fresh).ok_or_else(|| {
            Error::Malformed("an assertion is not a list of terms that ends in a condition".to_owned())
        })
    }

    pub fn relation(&self, relation: &'a Relation, fresh: &Fresh) -> Result<Effect, Error> {
        let mut locals: FxHashMap<&str, Var> = FxHashMap::default();
        let local = &mut |name| Some(*locals.entry(name).or_insert_with(|| fresh.var()));
        let mut guard = vec![self.read(&relation.guard, "a guard", |text| self.disjunction(text, local))?];
        for [result, left, operator, right] in &relation.operations {
            let operators = [Operator::Mul, Operator::Div, Operator::Rem, Operator::And];
            let operator = self.read(operator, "an operator", |text| {
                operators.into_iter().find(|operator| operator.symbol() == text)
            })?;
            let [result, left, right] = [result, left, right]
                .map(|term| self.read(term, "a linear term", |text| self.sum(text, local)));
            guard.push(Condition::Operation(operator, [result?, left?, right?].into()));
        }
        let after = self.read(&relation.update, "a list of assignments", |text| {
            let assignments = text.split(", ").filter(|assignment| !assignment.is_empty());
            let assignments = assignments.map(|assignment| {
                let (name, value) = assignment.split_once(" := ")?;
                Some((*self.symbols.get(name)?, self.sum(value, local)?))
            });
            assignments.collect::<Option<Store>>()
        })?;
        Ok(Effect::exact(locals.into_values().sorted().collect(), all(guard), after))
    }

    fn read<T>(
        &self,
        text: &'a str,
        kind: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, Error> {
        let text = match text.strip_prefix('@').and_then(|number| number.parse().ok()) {
            Some(index) => &entry(self.shared, index, "shared text")?.text,
            None => text,
        };
        parse(text).ok_or_else(|| Error::Malformed(format!("{text:?} is not {kind}")))
    }

    fn disjunction(&self, text: &'a str, locals: Locals<'a, '_>) -> Option<Condition> {
        let mut conjunction = |text: &'a str| {
            text.split(" && ").map(|text| self.constraint(text, locals)).collect::<Option<Vec<_>>>().map(all)
        };
        text.split(" || ").map(&mut conjunction).collect::<Option<Vec<_>>>().map(any)
    }

    fn constraint(&self, text: &'a str, locals: Locals<'a, '_>) -> Option<Condition> {
        if let Some(expr) = text.strip_suffix(" >= 0") {
            return Some(non_negative(self.sum(expr, locals)?));
        }
        if let Some(expr) = text.strip_suffix(" = 0") {
            return Some(atom(self.sum(expr, locals)?, Test::Zero));
        }
        let Some((expr, window)) = text.split_once(" mod ") else {
            return text.parse().ok().map(Condition::Truth);
        };
        let (modulus, highest) = window.split_once(" <= ")?;
        let modulus = modulus.parse().ok().filter(Int::is_positive)?;
        Some(residue(self.sum(expr, locals)?, modulus, highest.parse().ok()?))
    }

    /// Such as `-x + 2*y - 3`.
    fn sum(&self, text: &'a str, locals: Locals<'a, '_>) -> Option<Linear> {
        let (mut terms, mut constant) = (Vec::new(), Int::ZERO);
        let (sign, text) = text.strip_prefix('-').map_or(("+", text), |rest| ("-", rest));
        for mut pair in &[sign].into_iter().chain(text.split(' ')).chunks(2) {
            let (sign, term) = (pair.next()?, pair.next()?);
            let sign = Int::new([("+", 1), ("-", -1)].iter().find(|entry| entry.0 == sign)?.1);
            let (factor, name) = match term.split_once('*') {
                Some((factor, name)) => (sign * factor.parse::<Int>().ok()?, name),
                None if term.starts_with(|c: char| c.is_ascii_digit()) => {
                    constant += &(sign * term.parse::<Int>().ok()?);
                    continue;
                }
                None => (sign, term),
            };
            terms
                .push((if name.starts_with('?') { locals(name)? } else { *self.symbols.get(name)? }, factor));
        }
        Some(Linear::new(terms, constant))
    }
}
