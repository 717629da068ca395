//! From Z3's terms back to shared ones.

use absint_arith::{Comparison, Operator, Var};
use absint_terms::{Boolean, Integer, Terms, Variable, deeper};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3::ast::{Ast, Dynamic};
use z3::{AstKind, DeclKind};

use crate::Unknown;
use crate::decode::{numeral, unreadable};

pub(crate) struct Lifter<'a> {
    terms: &'a mut Terms,
    /// What each bound variable stands for, by its de Bruijn index.
    parameters: &'a [Var],
    integers: FxHashMap<Dynamic, Integer>,
    booleans: FxHashMap<Dynamic, Boolean>,
}

impl<'a> Lifter<'a> {
    pub fn new(terms: &'a mut Terms, parameters: &'a [Var]) -> Lifter<'a> {
        Lifter { terms, parameters, integers: FxHashMap::default(), booleans: FxHashMap::default() }
    }

    pub fn boolean(&mut self, term: &Dynamic) -> Result<Boolean, Unknown> {
        if let Some(&known) = self.booleans.get(term) {
            return Ok(known);
        }
        if term.kind() == AstKind::Var {
            let sides = [self.integer(term)?, self.terms.constant(0)];
            return Ok(self.terms.compare(Comparison::Ne, sides));
        }
        let (kind, operands) = (term.safe_decl().map_err(|_| unreadable(term))?.kind(), term.children());
        let lifted = if let [left, right] = &operands[..]
            && left.as_int().is_some()
        {
            let comparison = match kind {
                DeclKind::Eq => Comparison::Eq,
                DeclKind::Distinct => Comparison::Ne,
                DeclKind::Le => Comparison::Le,
                DeclKind::Lt => Comparison::Lt,
                DeclKind::Ge => Comparison::Ge,
                DeclKind::Gt => Comparison::Gt,
                _ => return Err(unreadable(term)),
            };
            let operands = [self.integer(left)?, self.integer(right)?];
            self.terms.compare(comparison, operands)
        } else {
            let operands: Vec<Boolean> =
                operands.iter().map(|operand| deeper(|| self.boolean(operand))).try_collect()?;
            match (kind, &operands[..]) {
                (DeclKind::True | DeclKind::False, []) => self.terms.truth(kind == DeclKind::True),
                (DeclKind::Not, &[operand]) => self.terms.not(operand),
                (DeclKind::And, _) => self.terms.and(operands),
                (DeclKind::Or, _) => self.terms.or(operands),
                (DeclKind::Eq | DeclKind::Iff, &[left, right]) => {
                    let sides = [left, right].map(|side| self.terms.indicator(side));
                    self.terms.compare(Comparison::Eq, sides)
                }
                _ => return Err(unreadable(term)),
            }
        };
        Ok(*self.booleans.entry(term.clone()).or_insert(lifted))
    }

    fn integer(&mut self, term: &Dynamic) -> Result<Integer, Unknown> {
        if let Some(&known) = self.integers.get(term) {
            return Ok(known);
        }
        let lifted = match term.kind() {
            AstKind::Numeral => self.terms.constant(numeral(term)?),
            AstKind::Var => {
                let index =
                    term.to_string().trim_start_matches("(:var ").trim_end_matches(')').parse::<usize>();
                let var = index
                    .ok()
                    .and_then(|index| self.parameters.get(index))
                    .ok_or_else(|| unreadable(term))?;
                self.terms.variable(Variable::State(*var))
            }
            _ => deeper(|| self.application(term))?,
        };
        Ok(*self.integers.entry(term.clone()).or_insert(lifted))
    }

    fn application(&mut self, term: &Dynamic) -> Result<Integer, Unknown> {
        let kind = term.safe_decl().map_err(|_| unreadable(term))?.kind();
        if term.children().iter().any(|operand| operand.as_int().is_none()) {
            return Err(unreadable(term));
        }
        let operands: Vec<Integer> =
            term.children().iter().map(|operand| self.integer(operand)).try_collect()?;
        let terms = &mut *self.terms;
        Ok(match (kind, &operands[..]) {
            (DeclKind::Add, _) => terms.sum(operands),
            (DeclKind::Uminus, &[operand]) => terms.negation(operand),
            (DeclKind::Sub, &[left, right]) => terms.difference(left, right),
            (DeclKind::Mul, &[left, right]) => terms.binary(Operator::Mul, [left, right], None),
            (DeclKind::Mod | DeclKind::Idiv, &[dividend, divisor])
                if terms.as_constant(divisor).is_some_and(|divisor| divisor.is_positive()) =>
            {
                let remainder = terms.modulo(dividend, divisor);
                let multiple = terms.difference(dividend, remainder);
                if kind == DeclKind::Mod {
                    remainder
                } else {
                    terms.binary(Operator::Div, [multiple, divisor], None)
                }
            }
            _ => return Err(unreadable(term)),
        })
    }
}
