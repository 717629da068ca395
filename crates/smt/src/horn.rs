//! Linear Horn clauses, solved by Z3's Spacer (Komuravelli, Gurfinkel and Chaki, 2014).
//!
//! An operation that is not linear has any value, so a derivation may be spurious. Nothing that
//! Spacer says is checked here.

use absint_arith::{Int, Var};
use absint_terms::{Boolean, Integer, Terms, Variable};
use itertools::Itertools;
use z3::ast::{self, Ast, Bool, Dynamic};
use z3::{Context, DeclKind, Fixedpoint, FuncDecl, Params, SatResult, Sort};

use crate::encoder::Encoder;
use crate::lift::Lifter;
use crate::session::watched;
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

impl HornSolver {
    /// Each predicate is given by its parameters.
    pub fn new(terms: &mut Terms, parameters: Vec<Vec<Var>>, clauses: &[HornClause]) -> HornSolver {
        let (fixedpoint, mut params) = (Fixedpoint::new(), Params::new());
        params.set_symbol("engine", "spacer");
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
        for setting in std::env::var("SP").iter().flat_map(|all| all.split(',')) {
            let (k, v) = setting.split_once('=').unwrap();
            match v.parse::<u32>() {
                Ok(n) => params.set_u32(k, n),
                Err(_) => params.set_bool(k, v == "true"),
            }
        }
        fixedpoint.set_params(&params);
        let declare = |name: String, arity: usize| {
            let relation = FuncDecl::new(name, &vec![&Sort::int(); arity], &Sort::bool());
            fixedpoint.register_relation(&relation);
            relation
        };
        let contradiction = declare("contradiction".to_owned(), 0);
        let predicates = parameters.into_iter().enumerate().map(|(index, parameters)| {
            (declare(format!("{PREDICATE_PREFIX}{index}"), parameters.len()), parameters)
        });
        let predicates = predicates.collect_vec();
        for HornClause { premise, constraint, conclusion } in clauses {
            let mut encoder = Encoder::linear();
            let premise = premise.map(|index| {
                (index, predicates[index].1.iter().map(|&var| terms.variable(Variable::State(var))).collect())
            });
            let [premise, conclusion] = [&premise, conclusion].map(|atom| {
                let (index, arguments) = atom.as_ref()?;
                let arguments =
                    arguments.iter().map(|&argument| encoder.integer(terms, argument)).collect_vec();
                predicates[*index].0.apply(&as_asts(&arguments)).as_bool()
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
        limit(resource_units);
        let outcome = watched(|| Ok(self.fixedpoint.query(&self.contradiction.apply(&[]))));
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

fn as_asts(integers: &[ast::Int]) -> Vec<&dyn Ast> {
    integers.iter().map(|integer| integer as &dyn Ast).collect()
}

/// The facts of a proof by hyper-resolution, in order. The last operand of a step is what it proves.
fn facts(proof: Dynamic) -> Result<Vec<(usize, Vec<Int>)>, Unknown> {
    let (mut pending, mut facts) = (vec![proof], Vec::new());
    while let Some(step) = pending.pop() {
        let mut premises = step.children();
        let Some(conclusion) = premises.pop() else { continue };
        let declaration =
            conclusion.safe_decl().ok().filter(|declaration| declaration.kind() == DeclKind::Uninterpreted);
        if let Some(index) = declaration
            .and_then(|declaration| declaration.name().strip_prefix(PREDICATE_PREFIX)?.parse().ok())
        {
            facts.push((index, conclusion.children().iter().map(decode::numeral).try_collect()?));
        }
        pending.extend(premises);
    }
    Ok(facts.into_iter().rev().dedup().collect())
}
