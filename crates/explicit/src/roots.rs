//! The initial states from which the search begins.

use absint_answer::Bounds;
use absint_arith::{Cube, Int, Point, Set, Var};
use absint_program::Location;
use absint_system::{InitialStates, Knowledge, Problem};
use itertools::Itertools;

use crate::points::{is_wide, pin, points, values_in};

/// A precondition lists the roots at worst, so there cannot be many.
const MOST_ROOTS: usize = 256;
const MOST_SAMPLES: usize = 8;

/// A location, and a value for each variable that is live there.
pub(crate) type Root = (Location, Vec<Int>);

pub(crate) struct Roots {
    pub states: Vec<Root>,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Every state that may be initial.
    All,
    /// Every one that other engines have left open.
    Open,
    /// A few that certainly are initial. One of them may settle the verdict.
    Samples,
}

impl Roots {
    /// The most that can be listed, if any will serve.
    pub fn choose(problem: &Problem, initial: &InitialStates, known: &Knowledge) -> Option<Roots> {
        let side = |side: fn(&Bounds) -> &Set| {
            initial.at.iter().map(|(location, states)| (*location, side(states).clone())).collect_vec()
        };
        let unsettled = |states: Vec<(Location, Set)>| {
            let narrowed =
                states.into_iter().map(|(location, stores)| (location, known.open_among(location, &stores)));
            narrowed.collect_vec()
        };
        // These speak of every store that can be reached, whatever previous values it began with.
        let needs_all = problem.goal.everywhere || problem.looks_backward();
        if needs_all
            && problem.live().iter().flat_map(|live| live.iter()).any(|var| problem.program.is_previous(var))
        {
            return None;
        }
        if let Some(states) = listed(problem, &side(|states| states.may.possible())) {
            return Some(Roots { states, extent: Extent::All });
        }
        if needs_all {
            return None;
        }
        if let Some(states) = listed(problem, &unsettled(side(|states| states.may.possible()))) {
            return Some(Roots { states, extent: Extent::Open });
        }
        let certain = unsettled(side(|states| states.must.proved()));
        let states = each(problem, &certain, MOST_SAMPLES / 2).unique().take(MOST_SAMPLES).collect_vec();
        (problem.may_sample() && !states.is_empty()).then_some(Roots { states, extent: Extent::Samples })
    }

    /// Those of the `states` that certainly are initial.
    pub fn among<'a>(
        problem: &Problem,
        initial: &InitialStates,
        states: impl IntoIterator<Item = (Location, &'a Point)>,
    ) -> Roots {
        let is_initial = |(location, store): &(Location, &Point)| {
            initial.at.iter().any(|(at, states)| at == location && states.must.proved().contains(store))
        };
        let states = states.into_iter().filter(is_initial).map(|(location, store)| {
            (location, live_at(problem, location).into_iter().map(|var| store.get(var).clone()).collect())
        });
        Roots { states: states.unique().collect(), extent: Extent::Samples }
    }
}

/// The stores that have these `values` for the variables that are live at `location`, previous values aside.
pub(crate) fn store_of(problem: &Problem, (location, values): &Root) -> Option<Cube> {
    Cube::new(telling_at(problem, *location).into_iter().zip(values).map(|(var, value)| pin(var, value)))
}

fn live_at(problem: &Problem, location: Location) -> Vec<Var> {
    problem.live()[location.index()].iter().collect()
}

/// The live variables that tell initial states apart. They come before the others.
fn telling_at(problem: &Problem, location: Location) -> Vec<Var> {
    problem.live()[location.index()].iter().filter(|&var| !problem.program.is_previous(var)).collect()
}

fn listed(problem: &Problem, states: &[(Location, Set)]) -> Option<Vec<Root>> {
    let has_many = |(location, stores): &(Location, Set)| {
        stores.cubes().iter().any(|cube| is_wide(cube, &telling_at(problem, *location), MOST_ROOTS))
    };
    let all = || each(problem, states, usize::MAX).unique().take(MOST_ROOTS + 1).collect_vec();
    (!states.iter().any(has_many)).then(all).filter(|all| all.len() <= MOST_ROOTS)
}

fn each<'a>(
    problem: &'a Problem,
    states: &'a [(Location, Set)],
    of_a_cube: usize,
) -> impl Iterator<Item = Root> + 'a {
    let cubes =
        states.iter().flat_map(|(location, stores)| stores.cubes().iter().map(|cube| (*location, cube)));
    cubes.flat_map(move |(location, cube)| {
        let live = live_at(problem, location);
        points(cube, &telling_at(problem, location))
            .take(of_a_cube)
            .map(move |part| (location, values_in(&part, &live)))
    })
}
