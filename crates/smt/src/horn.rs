//! Linear Horn clauses, solved by Z3's Spacer (Komuravelli, Gurfinkel and Chaki, 2014).
//!
//! An operation that is not linear has any value, so a derivation may be spurious. Nothing that
//! Spacer says is checked here.

use absint_arith::{Comparison, Int, Var};
use absint_budget as budget;
use absint_terms::{Boolean, BooleanNode, Integer, IntegerNode, Term, Terms, Variable};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use z3::ast::{self, Ast, Bool, Dynamic};
use z3::{Context, DeclKind, Fixedpoint, FuncDecl, Params, SatResult, Sort};

use crate::encoder::Encoder;
use crate::lift::Lifter;
use crate::session::{timed, watched};
use crate::{Unknown, decode};

const PREDICATE_PREFIX: &str = "p";

/// Where the `premise` holds of its parameters and the `constraint` is true, the `conclusion` holds.
pub struct HornClause {
    pub premise: Option<usize>,
    pub constraint: Boolean,
    /// A predicate with its arguments. Without one, the clause says that this never happens.
    pub conclusion: Option<(usize, Vec<Integer>)>,
}

pub enum HornAnswer {
    /// For each predicate, a condition on its parameters, with which every clause is true.
    Model(Vec<Boolean>),
    /// Predicates with values. Each follows from the one before, and the last leads to a contradiction.
    Derivation(Vec<(usize, Vec<Int>)>),
}

pub struct HornSolver {
    fixedpoint: Fixedpoint,
    predicates: Vec<(FuncDecl, Vec<Var>)>,
    contradiction: FuncDecl,
}

/// How Spacer generalises its lemmas. Each way solves clauses that the other does not.
#[derive(Clone, Copy, PartialEq)]
pub enum Guidance {
    /// Each by itself.
    Local,
    /// Also from the pattern of several (Krishnan, Chen, Shoham and Gurfinkel, 2020).
    Global,
}

impl HornSolver {
    /// Each predicate is given by its parameters.
    pub fn new(
        terms: &mut Terms,
        parameters: Vec<Vec<Var>>,
        clauses: &[HornClause],
        guidance: Guidance,
    ) -> HornSolver {
        let (fixedpoint, mut params) = (Fixedpoint::new(), Params::new());
        params.set_symbol("engine", "spacer");
        params.set_bool("spacer.global", guidance == Guidance::Global);
        // Each of these removes predicates or parameters, and the answer has to speak of all.
        for transformation in [
            "slice",
            "inline_linear",
            "inline_eager",
            "coi",
            "compress_unbound",
            "subsumption_checker",
            "tail_simplifier_pve",
        ] {
            params.set_bool(format!("xform.{transformation}"), false);
        }
        fixedpoint.set_params(&params);
        let declare = |name: String, sorts: Vec<Sort>| {
            let relation = FuncDecl::new(name, &sorts.iter().collect_vec(), &Sort::bool());
            fixedpoint.register_relation(&relation);
            relation
        };
        let contradiction = declare("contradiction".to_owned(), Vec::new());
        let variables = parameters
            .iter()
            .map(|vars| vars.iter().map(|&var| terms.variable(Variable::State(var))).collect_vec())
            .collect_vec();
        let uses = clauses.iter().map(|clause| Uses::of(terms, clause)).collect_vec();
        // Spacer does far better with Booleans than with integers that stand for them.
        let mut is_flag = variables.iter().map(|variables| vec![true; variables.len()]).collect_vec();
        for (clause, uses) in clauses.iter().zip(&uses) {
            if let Some(premise) = clause.premise {
                is_flag[premise]
                    .iter_mut()
                    .zip(&variables[premise])
                    .for_each(|(is_flag, variable)| *is_flag &= !uses.numbers.contains(variable));
            }
            if let Some((conclusion, arguments)) = &clause.conclusion {
                is_flag[*conclusion]
                    .iter_mut()
                    .zip(arguments)
                    .for_each(|(is_flag, &argument)| *is_flag &= is_zero_or_one(terms, argument));
            }
        }
        let sorts = |index: usize| {
            is_flag[index].iter().map(|&is_flag| if is_flag { Sort::bool() } else { Sort::int() }).collect()
        };
        let predicates = parameters
            .into_iter()
            .enumerate()
            .map(|(index, parameters)| {
                (declare(format!("{PREDICATE_PREFIX}{index}"), sorts(index)), parameters)
            })
            .collect_vec();
        for (HornClause { premise, constraint, conclusion }, uses) in clauses.iter().zip(uses) {
            let mut encoder = Encoder::linear();
            let choices = uses.tested.iter().filter(|&&term| {
                matches!(terms[term], IntegerNode::Variable(Variable::Choice(_)))
                    && !uses.numbers.contains(&term)
            });
            let given = premise
                .iter()
                .flat_map(|&index| variables[index].iter().zip(&is_flag[index]))
                .filter(|entry| *entry.1)
                .map(|entry| entry.0);
            choices.chain(given).for_each(|&variable| encoder.add_flag(variable));
            let [premise, conclusion] = [&premise.map(|index| (index, variables[index].clone())), conclusion]
                .map(|atom| {
                    let (index, arguments) = atom.as_ref()?;
                    let argument = |(&term, &is_flag): (&Integer, &bool)| match is_flag
                        .then(|| encoder.truth(terms, term))
                        .flatten()
                    {
                        Some(truth) => Dynamic::from(truth),
                        None => encoder.integer(terms, term).into(),
                    };
                    predicates[*index]
                        .0
                        .apply(&as_asts(&arguments.iter().zip(&is_flag[*index]).map(argument).collect_vec()))
                        .as_bool()
                });
            let body =
                Bool::and(&premise.into_iter().chain([encoder.boolean(terms, *constraint)]).collect_vec());
            let head = conclusion.or_else(|| contradiction.apply(&[]).as_bool());
            if let Some(rule) = head.map(|head| body.implies(head)) {
                match encoder.constants.is_empty() {
                    true => fixedpoint.add_rule(&rule, None),
                    false => fixedpoint
                        .add_rule(&ast::forall_const(&as_asts(&encoder.constants), &[], &rule), None),
                }
            }
        }
        HornSolver { fixedpoint, predicates, contradiction }
    }

    /// It gets this many of Z3's `resource_units`, which do not depend on the clock.
    pub fn solve(&self, terms: &mut Terms, resource_units: u32) -> Result<HornAnswer, Unknown> {
        // A query takes its limit from the context.
        let limit = |units: u32| Context::thread_local().update_param_value("rlimit", &units.to_string());
        let query = || {
            limit(resource_units);
            watched(|| Ok(self.fixedpoint.query(&self.contradiction.apply(&[]))))
        };
        let outcome = timed(STEPS_OF_A_RESOURCE_UNIT * u64::from(resource_units), query, |outcome| {
            outcome == &Ok(SatResult::Unknown)
        });
        limit(0);
        let gave_up = || Unknown::GaveUp(self.fixedpoint.get_reason_unknown());
        match outcome? {
            SatResult::Unknown => Err(gave_up()),
            SatResult::Sat => {
                facts(self.fixedpoint.get_answer().ok_or_else(gave_up)?.into()).map(HornAnswer::Derivation)
            }
            SatResult::Unsat => {
                let definition = |(predicate, parameters): &(FuncDecl, Vec<Var>)| {
                    let lemmas =
                        self.fixedpoint.get_cover_delta(EVERY_LEVEL, predicate).ok_or_else(gave_up)?;
                    Lifter::new(terms, parameters).boolean(&lemmas.into())
                };
                self.predicates.iter().map(definition).try_collect().map(HornAnswer::Model)
            }
        }
    }
}

/// The level of the lemmas that hold after any number of steps.
const EVERY_LEVEL: i32 = -1;
/// Spacer's resource units take longer than a solver's.
const STEPS_OF_A_RESOURCE_UNIT: u64 = 3;

/// How a clause uses its variables.
struct Uses {
    /// Those that are compared with zero by `==` or `!=`, and those that are used in any other way.
    tested: Vec<Integer>,
    numbers: FxHashSet<Integer>,
}

impl Uses {
    fn of(terms: &Terms, clause: &HornClause) -> Uses {
        let arguments = clause
            .conclusion
            .iter()
            .flat_map(|conclusion| &conclusion.1)
            .map(|&argument| Term::from(argument));
        let (mut pending, mut seen) =
            (arguments.chain([clause.constraint.into()]).collect_vec(), FxHashSet::default());
        let (mut tested, mut numbers) = (Vec::new(), FxHashSet::default());
        let is_variable = |term: Integer| matches!(terms[term], IntegerNode::Variable(_));
        while let Some(term) = pending.pop() {
            budget::spend(1);
            match term {
                _ if !seen.insert(term) => {}
                Term::Integer(integer) if is_variable(integer) => _ = numbers.insert(integer),
                Term::Integer(_) => pending.extend(terms.operands(term)),
                Term::Boolean(boolean) => match terms[boolean] {
                    BooleanNode::Compare(Comparison::Eq | Comparison::Ne, [left, right])
                        if is_variable(left) && terms.as_constant(right).is_some_and(Int::is_zero) =>
                    {
                        tested.push(left)
                    }
                    _ => pending.extend(terms.operands(term)),
                },
            }
        }
        Uses { tested: tested.into_iter().unique().collect(), numbers }
    }
}

fn is_zero_or_one(terms: &Terms, term: Integer) -> bool {
    matches!(terms[term], IntegerNode::Indicator(_))
        || terms.as_constant(term).is_some_and(|value| value.is_zero() || value.is_one())
}

fn as_asts(terms: &[Dynamic]) -> Vec<&dyn Ast> {
    terms.iter().map(|term| term as &dyn Ast).collect()
}

/// The facts of a proof by hyper-resolution, in order. The last operand of a step is what it proves.
fn facts(proof: Dynamic) -> Result<Vec<(usize, Vec<Int>)>, Unknown> {
    let value = |argument: &Dynamic| match argument.as_bool().and_then(|flag| flag.as_bool()) {
        Some(truth) => Ok(Int::new(truth.into())),
        None => decode::numeral(argument),
    };
    let (mut pending, mut facts) = (vec![proof], Vec::new());
    while let Some(step) = pending.pop() {
        let mut premises = step.children();
        let Some(conclusion) = premises.pop() else { continue };
        let declaration =
            conclusion.safe_decl().ok().filter(|declaration| declaration.kind() == DeclKind::Uninterpreted);
        if let Some(index) = declaration
            .and_then(|declaration| declaration.name().strip_prefix(PREDICATE_PREFIX)?.parse().ok())
        {
            facts.push((index, conclusion.children().iter().map(value).try_collect()?));
        }
        pending.extend(premises);
    }
    Ok(facts.into_iter().rev().dedup().collect())
}
