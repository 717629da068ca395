//! The partial model of a program over given predicates or visible variables.
//!
//! A state is a location with a value for each thing observed, and stands for every store that has
//! those values. The states are those that *may* edges reach.

use absint_answer::{Bounds, Question};
use absint_arith::{Constraint, Expr, Infix, Int, Linear, Set, Var};
use absint_budget::{self as budget, Limits, Stop};
use absint_kripke::{Modality, Model, ModelBuilder, State, TERMINATED, Truth};
use absint_logic::{Atom, Closure, Formula, Id, Numbering};
use absint_program::{Location, Program};
use absint_temporal::Edge;
use itertools::Itertools;

use crate::partition::{before, modality_of, truth};

/// The most states in the model of a program.
pub const MAX_STATES: usize = 100_000;

/// Between two constants this close, a visible variable shows every value.
const WIDEST_EXACT_GAP: i64 = 16;

#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Conditions on one state.
    pub predicates: Vec<Formula>,
    /// Each shows its value among the constants that the program gives it or compares it with, and
    /// otherwise only on which side of them it lies.
    pub visible: Vec<Var>,
}

pub struct Abstraction {
    pub model: Model,
    /// For each state, its location and the stores that it stands for.
    pub states: Vec<(Location, Set)>,
}

/// The ways in which one thing observed can be: stores, and the value there of a proposition.
type Cases = Vec<Case>;
type Case = (Set, usize, Truth);

/// The model, which the program refines. `Stop::Effort` means more than [`MAX_STATES`].
pub fn abstraction(program: &Program, observed: &Observed, limits: &Limits) -> Result<Abstraction, Stop> {
    budget::run(limits, || budget::attempt(u64::MAX, || build(program, observed)))??.ok_or(Stop::Effort)
}

fn build(program: &Program, observed: &Observed) -> Option<Abstraction> {
    let mut closure = Closure::default();
    let predicates = observed.predicates.iter().map(|predicate| closure.add(predicate)).collect_vec();
    observed.visible.iter().for_each(|&var| _ = closure.atom(Atom::Test(Expr::Var(var))));
    let question = Question::from(Formula::Truth(true));
    let system = absint_temporal::Model::new(program, &question, &closure, Id::TRUE, true, None);

    let mut names = Numbering::default();
    let named = observed
        .predicates
        .iter()
        .map(|formula| names.number(formula.text(program.variables()).replace('"', "")));
    let predicates = predicates.into_iter().zip(named).collect_vec();
    let mut of_variable = |&var: &Var| -> Cases {
        let ranges = ranges(var, &system).into_iter();
        let text = |range: &[Constraint]| {
            range.iter().map(|constraint| Infix(program.variables()).constraint(constraint)).join(" && ")
        };
        ranges
            .map(|range| (Set::satisfying(range.clone()), names.number(text(&range)), Truth::True))
            .collect()
    };
    let variables = observed.visible.iter().unique().map(&mut of_variable).collect_vec();
    let terminated = names.number(TERMINATED.to_owned());
    let cases_at = |location: Location| -> Vec<Cases> {
        let of_predicate = |&(id, name): &(Id, usize)| {
            let Bounds { must, may } = system.condition(&closure, id, location);
            let (unknown, outside) = (may.possible().minus(must.proved()), may.possible().complement());
            vec![
                (must.proved().clone(), name, Truth::True),
                (unknown, name, Truth::Unknown),
                (outside, name, Truth::False),
            ]
        };
        predicates.iter().map(of_predicate).chain(variables.iter().cloned()).collect()
    };
    let cases = program.locations().map(cases_at).collect_vec();
    // A terminated state repeats where it is, so a halted place is its location.
    let mut leaving: Vec<Vec<&Edge>> = vec![Vec::new(); cases.len()];
    system.edges.iter().filter(|edge| edge.from % 2 == 0).for_each(|edge| leaving[edge.from / 2].push(edge));

    let mut keys: Numbering<(Location, Vec<usize>)> = Numbering::default();
    for (location, initial) in &system.initial.at {
        met_by(initial.may.possible(), &cases[location.index()])?
            .into_iter()
            .for_each(|key| _ = keys.number((*location, key)));
    }
    let initial = keys.values.len();
    let stores_of = |(location, key): &(Location, Vec<usize>)| {
        key.iter()
            .zip(&cases[location.index()])
            .fold(Set::all(), |all, (&case, cases)| all.intersect(&cases[case].0))
    };
    let (mut states, mut steps) = (Vec::new(), Vec::new());
    while let Some(key) = keys.values.get(states.len()).cloned() {
        let (stores, edges) = (stores_of(&key), &leaving[key.0.index()]);
        let mut targets = Vec::new();
        for to in edges.iter().map(|edge| edge.to / 2).unique() {
            let edges = || edges.iter().copied().filter(|edge| edge.to / 2 == to);
            let images = edges().cartesian_product(stores.cubes());
            let image = images.flat_map(|(edge, source)| {
                edge.transition.image(source, |var| system.live[to].contains(var))
            });
            for target in met_by(&image.collect(), &cases[to])? {
                let target = (Location::new(to), target);
                targets.push((before(edges(), &stores_of(&target)), keys.number(target)));
            }
        }
        states.push((key.0, stores));
        steps.push(targets);
        (keys.values.len() <= MAX_STATES).then_some(())?;
    }

    let has_path = with_paths(program, &states, &steps);
    let mut builder = ModelBuilder::default();
    names.values.iter().for_each(|name| _ = builder.add_proposition(name));
    let (mut copies, mut kept) = (vec![0; cases.len()], Vec::new());
    for (index, (location, key)) in keys.values.iter().enumerate() {
        kept.push((has_path[index] != Truth::False).then(|| {
            copies[location.index()] += 1;
            let name = program.location_name(*location).replace('"', "'");
            let state = builder.add_state(&format!("{name}@{}", copies[location.index()]));
            for (&case, cases) in key.iter().zip(&cases[location.index()]) {
                builder.label(state, cases[case].1, cases[case].2);
            }
            builder.label(
                state,
                terminated,
                truth(&states[index].1, &system.atom(&Atom::Terminated, *location)),
            );
            state
        }));
    }
    kept[..initial].iter().flatten().for_each(|&state| builder.mark_initial(state));
    for (from, targets) in steps.iter().enumerate() {
        for (able, to) in targets {
            let exists = truth(&states[from].1, able).min(has_path[*to]);
            if let (Some::<State>(from), Some(to)) = (kept[from], kept[*to]) {
                builder.add_edge(from, to, modality_of(exists).unwrap_or(Modality::May));
            }
        }
    }
    let states = states.into_iter().zip(kept).filter_map(|(state, kept)| kept.map(|_| state)).collect();
    Some(Abstraction { model: builder.finish(), states })
}

/// Whether the stores of each state have an infinite run. In C a failed `assume` leaves none, and
/// a step to such a store is no step.
fn with_paths(program: &Program, states: &[(Location, Set)], steps: &[Vec<(Bounds, usize)>]) -> Vec<Truth> {
    let mut values = vec![Truth::True; states.len()];
    let mut has_changed = !program.is_total();
    while std::mem::take(&mut has_changed) {
        for (index, targets) in steps.iter().enumerate().rev() {
            let sure = targets
                .iter()
                .filter(|target| values[target.1] == Truth::True)
                .flat_map(|target| target.0.must.proved().clone());
            let value = match states[index].1.is_subset_of(&sure.collect()) {
                true => Truth::True,
                false if targets.iter().any(|target| values[target.1] != Truth::False) => Truth::Unknown,
                false => Truth::False,
            };
            has_changed |= std::mem::replace(&mut values[index], value) != value;
        }
    }
    values
}

/// The combinations of cases that some of `stores` have, unless there are too many.
fn met_by(stores: &Set, observed: &[Cases]) -> Option<Vec<Vec<usize>>> {
    let mut parts = Vec::from_iter((!stores.is_empty()).then(|| (Vec::new(), stores.clone())));
    for cases in observed {
        let divide = |((key, stores), (index, case)): (&(Vec<usize>, Set), (usize, &Case))| {
            let part = stores.intersect(&case.0);
            (!part.is_empty()).then(|| ([&key[..], &[index]].concat(), part))
        };
        parts = parts
            .iter()
            .cartesian_product(cases.iter().enumerate())
            .filter_map(divide)
            .take(MAX_STATES + 1)
            .collect();
        (parts.len() <= MAX_STATES).then_some(())?;
    }
    Some(parts.into_iter().map(|part| part.0).collect())
}

/// The values and ranges of values that a visible variable shows, in order.
fn ranges(var: Var, system: &absint_temporal::Model) -> Vec<Vec<Constraint>> {
    let guards = system.edges.iter().map(|edge| edge.transition.guard());
    let cubes = guards.chain(system.initial.at.iter().flat_map(|entry| entry.1.may.possible().cubes()));
    let compared = cubes
        .flat_map(|cube| cube.constraints())
        .filter(|constraint| constraint.window().is_none())
        .filter_map(|constraint| {
            let [(only, factor)] = constraint.expr().terms() else { return None };
            (*only == var).then(|| (-constraint.expr().constant()).div_trunc(factor))
        });
    let assigned =
        system.edges.iter().filter_map(|edge| edge.transition.assigned(var)?.as_constant().cloned());
    let constants = compared.chain(assigned).chain([Int::ZERO]).sorted().dedup().collect_vec();

    let offset = |value: &Int| Linear::from(var).plus(-value);
    let (above, below) =
        (|low| Constraint::positive(offset(low)), |high| Constraint::positive(-&offset(high)));
    let exactly = |value: &Int| vec![Constraint::zero(offset(value))];
    let mut ranges = vec![vec![below(&constants[0])]];
    for (low, high) in constants.iter().tuple_windows() {
        match (high - low).to_i64().filter(|&gap| gap <= WIDEST_EXACT_GAP) {
            Some(gap) => ranges.extend((0..gap).map(|step| exactly(&(low + &Int::from(step))))),
            None => ranges.extend([exactly(low), vec![above(low), below(high)]]),
        }
    }
    ranges.extend(constants.last().into_iter().flat_map(|last| [exactly(last), vec![above(last)]]));
    ranges
}
