//! A model of satisfiable Horn clauses.

use absint_answer::{Evidence, Verdict};
use absint_arith::Var;
use absint_frontend::{Predicate, Source, horn_predicates};
use absint_portfolio::{Method, Options, verify};
use absint_smt::definition;
use absint_system::Goal;
use itertools::Itertools;

use super::Answered;

impl Answered {
    /// If the program was read from the Horn clauses of `source`, and they are satisfiable: a definition of
    /// each predicate in SMT-LIB. Spacer is asked for it, in what is left of the time.
    pub fn horn_model(&self, source: &Source) -> Option<String> {
        let (query, predicates) =
            (&self.query, horn_predicates(source).filter(|_| self.verdict() == Verdict::Holds)?);
        let goal = Goal { is_for_verdict: true, needs_every_assertion: true, ..Goal::default() };
        let options =
            Options { method: Method::Pdr, goal, limits: query.options.limits.clone(), ..Options::default() };
        let proof = verify(&query.subject, &query.question, &options).proofs.pop()?;
        let Evidence::Invariant(mut invariant) = proof.evidence else { return None };
        let unreached = invariant.terms.truth(false);
        let define = |Predicate { name, are_boolean }: &Predicate| {
            let assertion = invariant.at.iter().find(|entry| Some(entry.0) == query.subject.location(name));
            let parameters =
                are_boolean.iter().enumerate().map(|(index, &is_boolean)| (Var::new(index), is_boolean));
            definition(
                name,
                &parameters.collect_vec(),
                &invariant.terms,
                assertion.map_or(unreached, |entry| entry.1),
            )
        };
        Some(format!("(\n{}\n)\n", predicates.iter().map(define).join("\n")))
    }
}
