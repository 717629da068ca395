//! From a parse tree to a formula about a program.

use std::ops::Range;

use absint_arith::{Comparison, Expr, Operator, Var};
use absint_budget as budget;
use absint_logic::{Atom, Binary, Direction, Formula, Unary};
use absint_program::{Location, Program};

use super::fixpoints::{check_fixpoints, mixed_tenses};
use super::lexer::operators;
use super::subject::{Subject, proposition_of, state_of};
use super::syntax::{Kind, Syntax};
use crate::MAX_NESTING;
use crate::error::Mistake;
use crate::nesting::{deeper, exactly, only};
use crate::t2::{number, parse_expr, value_of, variable_of};

pub(crate) struct Resolver<'a> {
    pub text: &'a str,
    /// It has the subject's names as its variables.
    pub program: &'a Program,
    pub subject: Subject<'a>,
}

/// What surrounds a subformula.
#[derive(Clone, Copy, Default)]
struct Surroundings<'a> {
    /// The names of the fixpoints around it.
    bound: &'a [&'a str],
    /// Whether time runs backward, under an odd number of `~`.
    reversed: bool,
}

impl Resolver<'_> {
    pub fn formula(&self, syntax: &Syntax) -> Result<Formula, Mistake> {
        let formula = self.within(syntax, Surroundings::default())?;
        check_fixpoints(syntax)?;
        if let Some(past) = mixed_tenses(&formula) {
            let message = format!(
                "beside a fixpoint over the future, a past operator cannot have a future one under it, as in `{}`",
                past.text(self.program.variables())
            );
            return Err(Mistake::new(syntax.span.clone(), message));
        }
        Ok(formula)
    }

    fn within(&self, syntax: &Syntax, around: Surroundings) -> Result<Formula, Mistake> {
        budget::spend(1);
        if let Some(atom) = self.proposition(syntax, around)? {
            return Ok(Formula::Atom(atom));
        }
        let operands_in = |around| {
            syntax
                .operands
                .iter()
                .map(|operand| deeper(|| self.within(operand, around)))
                .collect::<Result<Vec<_>, _>>()
        };
        let operands = || operands_in(around);
        // A state has no direction, so reversal stops at a state formula.
        let state_operand = || operands_in(Surroundings { reversed: false, ..around }).map(only);
        let modal_operand = || match state_operand()? {
            operand if operand.is_open() => {
                Err(Mistake::new(syntax.operands[0].span.clone(), "a modality takes a state formula")
                    .help("put `A` or `E` before it"))
            }
            operand => Ok(operand),
        };
        Ok(match syntax.kind {
            Kind::Truth(value) => Formula::Truth(value),
            Kind::Terminated => Formula::Atom(Atom::Terminated),
            Kind::At(name) => {
                place_of(self.program, name, syntax.span.clone())?;
                Formula::Atom(Atom::At(name.to_owned()))
            }
            Kind::Compare(_) | Kind::Quoted(_) => {
                let test = self.term(syntax)?;
                has_one_value(&test).map_err(|reason| Mistake::new(syntax.span.clone(), reason))?;
                let mut is_step = false;
                test.for_each_var(&mut |var| is_step |= var.index() >= self.program.variables().len());
                let direction = if around.reversed { Direction::Backward } else { Direction::Forward };
                Formula::Atom(if is_step { Atom::Step(direction, test) } else { Atom::Test(test) })
            }
            Kind::Not => Formula::Not(only(operands()?)),
            Kind::And => Formula::And(operands()?),
            Kind::Or => Formula::Or(operands()?),
            Kind::Implies => Formula::Implies(exactly(operands()?)),
            Kind::Iff => Formula::Iff(exactly(operands()?)),
            Kind::Quantified(quantifier) => Formula::Quantified(quantifier, state_operand()?),
            Kind::Modal(quantifier, direction) => Formula::Modal(quantifier, direction, modal_operand()?),
            Kind::Successor(quantifier) => modal_operand()?.under(quantifier, Unary::Next),
            Kind::Reversed => *only(operands_in(Surroundings { reversed: !around.reversed, ..around })?),
            Kind::Fixpoint(extremum, name) => {
                let body = operands_in(Surroundings { bound: &[around.bound, &[name]].concat(), ..around })?;
                Formula::Fixpoint(extremum, name.to_owned(), only(body))
            }
            Kind::Name(name) if around.bound.contains(&name) => Formula::Variable(name.to_owned()),
            Kind::Unary(operator) if around.reversed => {
                Formula::Unary(operator.mirrored(), only(operands()?))
            }
            Kind::Unary(operator) => Formula::Unary(operator, only(operands()?)),
            Kind::Infix(operator) => {
                let operands = exactly(operands()?);
                self.check_quantifier_scope(syntax, operator, &operands[0])?;
                if around.reversed {
                    operator.mirrored(operands)
                } else {
                    Formula::Binary(operator, operands)
                }
            }
            Kind::Number(_)
            | Kind::Name(_)
            | Kind::Primed(_)
            | Kind::Neg
            | Kind::Sum
            | Kind::Operation(_) => {
                self.term(syntax)?;
                let term = &self.text[syntax.span.clone()];
                return Err(Mistake::new(syntax.span.clone(), "expected a formula, found a number")
                    .help(format!("compare it, as in `{term} != 0`")));
            }
        })
    }

    /// The atoms that are no comparisons: propositions, and the `bool` variables of C.
    fn proposition(&self, syntax: &Syntax, around: Surroundings) -> Result<Option<Atom>, Mistake> {
        let span = syntax.span.clone();
        Ok(Some(match (self.subject, syntax.kind) {
            (_, Kind::Name(name)) if around.bound.contains(&name) => return Ok(None),
            (Subject::Model(model), Kind::Name(_) | Kind::Quoted(_) | Kind::Compare(_) | Kind::Primed(_)) => {
                proposition_of(model, &self.text[span.clone()], span)?
            }
            (Subject::Model(model), Kind::At(name)) => {
                Atom::At(model.state_name(state_of(model, name, span)?).to_owned())
            }
            (Subject::Names(_), Kind::Name(_)) => Atom::Test(self.term(syntax)?),
            (Subject::Program(program), Kind::Name(name)) => {
                let is_boolean =
                    |var: &Var| program.source_map().is_some_and(|map| map.booleans.contains(var));
                let Some(var) = program.variable(name).filter(is_boolean) else { return Ok(None) };
                Atom::Test(Expr::Compare(Comparison::Ne, [Expr::Var(var), Expr::Const(0.into())].into()))
            }
            (Subject::Names(_), Kind::At(name)) => Atom::At(name.to_owned()),
            _ => return Ok(None),
        }))
    }

    /// `E p U q` would mean `(E p) U q`, which nobody intends.
    fn check_quantifier_scope(
        &self,
        infix: &Syntax,
        operator: Binary,
        left: &Formula,
    ) -> Result<(), Mistake> {
        let (mut syntax, mut formula) = (&infix.operands[0], left);
        while let (Kind::Not | Kind::Unary(_) | Kind::Quantified(_), false) =
            (syntax.kind, syntax.parenthesised)
        {
            let operand = &formula.operands()[0];
            if let (Kind::Quantified(quantifier), false) =
                (syntax.kind, operand.is_open() || matches!(operand, Formula::Variable(_)))
            {
                let (quantifier, operator) = (quantifier.letter(), operator.letter());
                let rest = self.text[syntax.span.start..infix.span.end].chars().skip(1).collect::<String>();
                let mistake = Mistake::new(
                    syntax.span.clone(),
                    format!("`{quantifier}` does not reach as far as `{operator}`"),
                );
                return Err(mistake.help(format!("write `{quantifier}({})`", rest.trim())));
            }
            (syntax, formula) = (&syntax.operands[0], operand);
        }
        Ok(())
    }

    fn term(&self, syntax: &Syntax) -> Result<Expr, Mistake> {
        let operands = || {
            syntax.operands.iter().map(|operand| deeper(|| self.term(operand))).collect::<Result<Vec<_>, _>>()
        };
        let variable = |name: &str| value_of(self.program, name, syntax.span.clone());
        Ok(match syntax.kind {
            Kind::Number(digits) => number(digits),
            Kind::Name(name) => {
                variable(name).map_err(|mistake| match self.operators_before_variable(name) {
                    Some((operators, variable)) => {
                        mistake.help(format!("put a space after the operators: `{operators} {variable}`"))
                    }
                    None => mistake,
                })?
            }
            Kind::Primed(name) => {
                let var = variable_of(self.program, name, syntax.span.clone())?;
                Expr::Var(Var::new(self.program.variables().len() + var.index()))
            }
            Kind::Truth(_) | Kind::Terminated => variable(&self.text[syntax.span.clone()])?,
            Kind::Quoted(quoted) => parse_expr(&quoted[1..quoted.len() - 1], self.program)
                .map_err(|mistake| mistake.shifted(syntax.span.start + 1))?,
            Kind::Neg => Expr::Neg(only(operands()?)),
            Kind::Sum => Expr::Sum(operands()?),
            Kind::Operation(operator) => Expr::Binary(operator, exactly(operands()?)),
            Kind::Compare(relation) => Expr::Compare(relation, exactly(operands()?)),
            Kind::Not => Expr::Not(only(operands()?)),
            Kind::And => Expr::And(operands()?),
            Kind::Or => Expr::Or(operands()?),
            _ => return Err(Mistake::new(syntax.span.clone(), "expected a number, found a formula")),
        })
    }

    fn operators_before_variable<'a>(&self, word: &'a str) -> Option<(&'a str, &'a str)> {
        let mut splits = (1..word.len().min(MAX_NESTING))
            .map(|length| word.split_at(length))
            .take_while(|(prefix, _)| operators(prefix, 0).is_some());
        splits.find(|(_, name)| self.program.variable(name).is_some())
    }
}

pub(crate) fn place_of(program: &Program, name: &str, span: Range<usize>) -> Result<Vec<Location>, Mistake> {
    budget::spend(program.locations().len());
    program.place(name).ok_or_else(|| match (program.source_map(), name.parse::<usize>()) {
        (Some(_), Ok(line)) => {
            Mistake::new(span, format!("no statement of the program begins on line {line}"))
        }
        _ => Mistake::unknown_name(span, "location", name, program.place_names()),
    })
}

/// An atom is true or false in each state, so it cannot hold an arbitrary value.
fn has_one_value(expr: &Expr) -> Result<(), &'static str> {
    match expr {
        Expr::Nondet => Err("`nondet()` has no meaning in a formula"),
        Expr::Binary(Operator::Div | Operator::Rem, operands) if matches!(&operands[1], Expr::Const(divisor) if divisor.is_zero()) => {
            Err("a division by zero has no meaning in a formula")
        }
        _ => expr.operands().iter().try_for_each(has_one_value),
    }
}
