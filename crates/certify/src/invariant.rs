//! Inductive assertions, written out with each shared term once.

use absint_answer::InductiveInvariant;
use absint_certificate::{Assertion, Invariant, variable_symbol};
use absint_program::Program;
use absint_terms::{BooleanNode, IntegerNode, Term, Terms, Variable, deeper};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub(crate) fn invariant(
    program: &Program,
    InductiveInvariant { truth, terms, at }: &InductiveInvariant,
) -> Invariant {
    let assertions = at.iter().map(|&(location, condition)| {
        let mut writer = Writer { program, terms, operands: FxHashMap::default(), lines: Vec::new() };
        writer.operand(condition.into());
        Assertion { location: program.location_name(location).to_owned(), terms: writer.lines }
    });
    Invariant { proves: *truth, assertions: assertions.collect() }
}

struct Writer<'a> {
    program: &'a Program,
    terms: &'a Terms,
    /// The line of each term that has been written.
    operands: FxHashMap<Term, usize>,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn operand(&mut self, term: Term) -> String {
        if let Some(line) = self.operands.get(&term) {
            return format!("@{line}");
        }
        let operator = match term {
            Term::Integer(term) => match &self.terms[term] {
                IntegerNode::Constant(value) => return value.to_string(),
                IntegerNode::Variable(Variable::State(var)) => {
                    return variable_symbol(&self.program.variables()[var.index()], var.index());
                }
                // An assertion has none, and the checker reads none.
                IntegerNode::Variable(Variable::Choice(_)) => return "?".to_owned(),
                IntegerNode::Negation(_) => "-",
                IntegerNode::Sum(_) => "+",
                IntegerNode::Binary { operator, .. } => operator.symbol(),
                IntegerNode::Indicator(_) => "int",
            },
            Term::Boolean(term) => match &self.terms[term] {
                BooleanNode::Compare(comparison, _) => comparison.symbol(),
                BooleanNode::Not(_) => "!",
                BooleanNode::And(_) | BooleanNode::Constant(true) => "&&",
                BooleanNode::Or(_) | BooleanNode::Constant(false) => "||",
            },
        };
        let operands = self.terms.operands(term).into_iter().map(|operand| deeper(|| self.operand(operand)));
        let line = [operator.to_owned()].into_iter().chain(operands).join(" ");
        self.operands.insert(term, self.lines.len());
        self.lines.push(line);
        format!("@{}", self.lines.len() - 1)
    }
}
