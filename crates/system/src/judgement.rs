//! The verdict that some preconditions amount to.

use absint_answer::{Example, Initial, Precondition, Reason, Verdict};
use absint_arith::{Cube, Set};
use absint_program::Location;
use itertools::Itertools;

use crate::initial::InitialStates;

/// The fields of an answer that have these names.
#[derive(Clone)]
pub(crate) struct Judgement {
    pub verdict: Verdict,
    pub example: Option<Example>,
    pub start: Option<Example>,
}

impl Default for Judgement {
    fn default() -> Judgement {
        Judgement { verdict: Verdict::Unknown(Reason::Incomplete), example: None, start: None }
    }
}

/// There is one of the `preconditions` for each location of `initial`.
///
/// One state settles `--initial all` by failing, and `--initial some` by holding, so it must be
/// certain to be initial. The opposite verdict has to cover every state that may be.
pub(crate) fn judge(initial: &InitialStates, preconditions: &[Precondition], reading: Initial) -> Judgement {
    let by_one = reading == Initial::Some;
    let sides = |holds: bool| {
        let pairs = preconditions.iter().zip(&initial.at);
        pairs.map(move |(precondition, (location, states))| {
            (*location, states, if holds { &precondition.holds } else { &precondition.fails })
        })
    };
    let state_where = |holds: bool| {
        sides(holds).find_map(|(location, states, side)| example(location, states.must.proved(), side))
    };
    let verdict = |holds: bool| if holds { Verdict::Holds } else { Verdict::Fails };
    if let Some((example, start)) = state_where(by_one) {
        Judgement { verdict: verdict(by_one), example: Some(example), start: Some(start) }
    } else if sides(!by_one).all(|(_, states, side)| states.may.possible().is_subset_of(side)) {
        Judgement { verdict: verdict(!by_one), example: None, start: state_where(!by_one).map(|both| both.1) }
    } else {
        Judgement::default()
    }
}

/// One of `states` that is in `region`, near the origin: by the variables that `region` mentions,
/// and by those that either does.
fn example(location: Location, states: &Set, region: &Set) -> Option<(Example, Example)> {
    let (part, both) = itertools::iproduct!(region.cubes(), states.cubes())
        .find_map(|(part, states)| Some((part, part.intersect(states)?)))?;
    let near_origin = Cube::new(both.constraints().iter().cloned())?;
    let by_variables_of = |cubes: &[&Cube]| {
        let vars = cubes.iter().flat_map(|cube| cube.vars()).sorted().dedup();
        Example { location, values: vars.map(|var| (var, near_origin.witness().get(var).clone())).collect() }
    };
    Some((by_variables_of(&[part]), by_variables_of(&[part, &both])))
}
