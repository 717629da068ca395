//! What one pass says about the initial states.

use absint_answer::{Bounds, Evidence, Layer, Precondition, Vacuity, Verdict};
use absint_arith::Set;
use absint_budget as budget;
use absint_logic::{Id, Quantifier, World};
use absint_program::Location;
use absint_system::Finding;
use itertools::Itertools;

use crate::evaluate::{Evaluator, Scope};

pub(crate) fn finding(mut evaluator: Evaluator) -> Finding {
    let (problem, model, layer) = (evaluator.problem, evaluator.model, &evaluator.structure.clone().layer);
    let scope = if problem.goal.everywhere { Scope::Reachable } else { Scope::Initial };
    let valuation = evaluator.evaluate(problem.root, scope);
    let at_entries = layer.entries.iter().map(|&place| valuation[place].clone());
    let mut finding = Finding::new(problem, &model.initial, at_entries, Evidence::Missing);
    if problem.goal.everywhere {
        finding = finding.everywhere(by_location(layer, &valuation));
    }
    if finding.verdict() == Verdict::Fails && !problem.question.environment.is_empty() {
        let steps = 4 * evaluator.effort.steps(model.edges.len());
        finding.environment =
            budget::attempt(steps, || evaluator.hostile_environment(problem.root)).ok().flatten();
    }
    finding.vacuity =
        finding.vacuity.or_else(|| lacks_fair_path(&mut evaluator).then_some(Vacuity::NoFairPath));
    *finding.evidence_mut() = Evidence::Regions(evaluator.into_derivation().into());
    finding
}

/// The precondition at each reachable location, and the stores that it leaves open. A store is
/// settled if it is so whatever the history.
fn by_location(layer: &Layer, valuation: &[Bounds]) -> Vec<(Precondition, Set)> {
    let reachable = (0..layer.places.len()).filter(|&place| !layer.invariant[place].is_empty());
    let groups = reachable.into_group_map_by(|&place| layer.places[place].location);
    let at = |(location, places): (Location, Vec<usize>)| {
        let gather = |part: &dyn Fn(&Set, &Bounds) -> Set| -> Set {
            places.iter().flat_map(|&place| part(&layer.invariant[place], &valuation[place])).collect()
        };
        let states = gather(&|invariant, _| invariant.clone());
        let holds =
            gather(&|invariant, bounds| invariant.minus(bounds.must.proved())).complement_within(&states);
        let fails = gather(&|invariant, bounds| invariant.intersect(bounds.may.possible()))
            .complement_within(&states);
        let open = gather(&|invariant, bounds| {
            invariant.intersect(bounds.may.possible()).minus(bounds.must.proved())
        });
        (Precondition { location, holds, fails }, open)
    };
    groups.into_iter().sorted().map(at).collect()
}

fn lacks_fair_path(evaluator: &mut Evaluator) -> bool {
    if !evaluator.problem.may_be_vacuous() {
        return false;
    }
    let has_path = evaluator.closure.quantified(Quantifier::Some, World::Program, Id::TRUE);
    let fair = evaluator.evaluate(has_path, Scope::Initial);
    let mut entries = evaluator.structure.layer.entries.iter().zip(&evaluator.model.initial.at);
    entries.any(|(&place, (_, states))| !states.must.proved().is_subset_of(fair[place].may.possible()))
}
