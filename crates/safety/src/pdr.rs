//! Property-directed reachability (Bradley, 2011): ask Spacer, and make a finding of what it says.

use absint_answer::{Bounds, Evidence, InductiveInvariant};
use absint_arith::Set;
use absint_budget as budget;
use absint_explicit::Explorer;
use absint_smt::{Guidance, HornAnswer, HornClause, HornSolver, TermSolver};
use absint_system::{Effort, Engine, Finding, Knowledge, Problem};
use absint_terms::{Boolean, Substitution, Terms, Variable};
use itertools::Itertools;

use crate::clauses::Clauses;
use crate::runs::trail;
use crate::segments::Segments;

/// Z3's resource units at the least effort: about a thirtieth of a second's worth.
const RESOURCE_UNITS: u32 = 100_000;

/// Property-directed reachability, as an engine.
pub struct Reachability<'p> {
    problem: &'p Problem<'p>,
    guidance: Guidance,
    state: State<'p>,
}

enum State<'p> {
    Fresh,
    Asking(Box<Asking>),
    /// Spacer has found a run, after which the search for a fair path may take several turns.
    Following(Box<Explorer<'p>>),
    Exhausted,
}

struct Asking {
    /// The value of the formula in every initial state, if there is an invariant.
    truth: bool,
    segments: Segments,
    clauses: Vec<HornClause>,
    solver: HornSolver,
}

impl<'p> Reachability<'p> {
    pub fn new(problem: &'p Problem<'p>, guidance: Guidance) -> Reachability<'p> {
        Reachability { problem, guidance, state: State::Fresh }
    }
}

impl Engine for Reachability<'_> {
    fn advance(&mut self, known: &Knowledge, effort: Effort) -> Option<Finding> {
        // An invariant and a run each give the verdict, and no more of a precondition.
        if known.is_decided() {
            return None;
        }
        let (problem, steps) = (self.problem, effort.steps(self.problem.program.edges().len()));
        if let State::Fresh = self.state {
            self.state = State::Asking(
                budget::attempt(8 * steps, || Asking::new(problem, self.guidance)).ok()??.into(),
            );
        }
        if let State::Asking(asking) = &mut self.state {
            let mut ask = |share: u32| {
                asking.solver.solve(&mut asking.segments.terms, RESOURCE_UNITS << (2 * effort.0 + share))
            };
            // Spacer keeps its lemmas, and a short question keeps the other lanes from waiting.
            let answer = ask(0).or_else(|_| ask(1));
            let answer = answer.inspect_err(|cause| tracing::info!("Spacer has no answer: {cause}")).ok()?;
            match answer {
                HornAnswer::Model(invariants) => {
                    let finding =
                        budget::attempt(u64::MAX, || asking.finding(problem, invariants, effort)).ok()?;
                    self.state = State::Exhausted;
                    return finding;
                }
                HornAnswer::Derivation(facts) => {
                    let trail =
                        budget::attempt(u64::MAX, || trail(problem, &mut asking.segments, &facts)).ok()?;
                    tracing::info!(
                        loop_heads = facts.len(),
                        blocks = trail.as_ref().map(|trail| trail.steps.len()),
                        "Spacer has a run"
                    );
                    self.state = trail.map_or(State::Exhausted, |trail| {
                        State::Following(Explorer::along(problem, trail).into())
                    });
                }
            }
        }
        if let State::Following(explorer) = &mut self.state { explorer.advance(known, effort) } else { None }
    }
}

impl Asking {
    fn new(problem: &Problem, guidance: Guidance) -> Option<Asking> {
        let Clauses { truth, mut segments, clauses } = Clauses::of(problem)?;
        let parameters = segments.heads.iter().map(|head| head.1.clone()).collect();
        Some(Asking {
            truth,
            solver: HornSolver::new(&mut segments.terms, parameters, &clauses, guidance),
            segments,
            clauses,
        })
    }

    /// What the `invariants` of the loop heads show, if they are inductive and exclude every violation.
    fn finding(&mut self, problem: &Problem, invariants: Vec<Boolean>, effort: Effort) -> Option<Finding> {
        let (Segments { terms, heads, .. }, mut solver) = (&mut self.segments, TermSolver::linear());
        // Spacer says nothing of a head to which no clause that can be satisfied leads, so each is false until one does.
        let (mut is_reached, mut pending) = (vec![false; heads.len()], vec![None]);
        let leaving = self.clauses.iter().into_group_map_by(|clause| clause.premise);
        let mut clauses = Vec::new();
        while let Some(from) = pending.pop() {
            for &clause in leaving.get(&from).into_iter().flatten() {
                clauses.push(clause);
                if let Some((head, _)) =
                    clause.conclusion.as_ref().filter(|conclusion| !is_reached[conclusion.0])
                {
                    let premises = from
                        .map(|head| invariants[head])
                        .into_iter()
                        .chain([clause.constraint])
                        .collect_vec();
                    is_reached[*head] = !matches!(solver.refute(terms, &premises), Ok(Some(_)));
                    pending.extend(is_reached[*head].then_some(Some(*head)));
                }
            }
        }
        let invariants = invariants
            .into_iter()
            .zip(is_reached)
            .map(|(invariant, is_reached)| if is_reached { invariant } else { terms.truth(false) })
            .collect_vec();
        for HornClause { premise, constraint, conclusion } in clauses {
            let broken = conclusion.as_ref().map(|(head, arguments)| {
                let argument = |_: &mut Terms, variable| match variable {
                    Variable::State(var) => {
                        heads[*head].1.binary_search(&var).ok().map(|index| arguments[index])
                    }
                    Variable::Choice(_) => None,
                };
                let kept = Substitution::new(terms, argument).boolean(invariants[*head]);
                terms.not(kept)
            });
            let violation: Vec<Boolean> = [premise.map(|head| invariants[head]), Some(*constraint), broken]
                .into_iter()
                .flatten()
                .collect();
            if !matches!(solver.refute(terms, &violation), Ok(Some(_))) {
                tracing::info!("Spacer's invariant is not confirmed");
                return None;
            }
        }
        let at = heads.iter().map(|head| head.0).zip(invariants).collect();
        let evidence =
            Evidence::Invariant(InductiveInvariant { truth: self.truth, terms: terms.clone(), at }.into());
        let initial = problem.initial_states(effort);
        let bounds = initial.at.iter().map(|_| Bounds::exactly(Set::truth(self.truth)));
        Some(Finding::new(problem, &initial, bounds, evidence))
    }
}
