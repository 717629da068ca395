//! What the sets that are proved show of the initial states.

use absint_answer::{Bounds, CellBox, Evidence, Ground, May, Must, Verdict};
use absint_budget as budget;
use absint_program::Location;
use absint_system::{Effort, Finding};
use itertools::Itertools;

use crate::boxes::{boxes, stores};
use crate::check::{Checking, Sets};
use crate::run::Walker;
use crate::source::Source;

/// The steps that may be spent on the run that explains a verdict.
const RUN_STEPS: u64 = 5_000_000;

type Sides = Vec<(Location, [Vec<CellBox>; 2])>;

/// The finding, still without its evidence, given where the property is `proved` and where refuted. With it
/// come the boxes of its preconditions, and the runs that explain its verdict.
pub(crate) fn outcome(
    source: &Source,
    checking: &Checking,
    proved: [&Sets; 2],
    effort: Effort,
) -> (Finding, Sides, Option<Vec<Ground>>) {
    let (problem, machine) = (checking.problem, checking.machine);
    let initial = problem.initial_states_or_cover(effort);
    let sides = initial.at.iter().map(|&(location, _)| {
        let states = &checking.initial[location.index()];
        let mut sides = proved.map(|side| boxes(machine, states, &side[location.index()]));
        // A location without an initial state has any value, and the first side takes it.
        sides[0].extend(states.is_empty().then(Vec::new));
        (location, sides)
    });
    let sides = sides.collect_vec();
    let bounds = sides.iter().map(|(_, [holds, fails])| Bounds {
        must: Must::proving(stores(machine, holds)),
        may: May::covering(stores(machine, fails).complement()),
    });
    let finding = Finding::new(problem, &initial, bounds, Evidence::Missing).with_whole_start(problem.live());
    let shown = if finding.verdict() == Verdict::Holds { problem.root } else { !problem.root };
    let grounds =
        finding.start().filter(|_| problem.question.is_ctlstar()).map_or(Some(Vec::new()), |start| {
            let walker = Walker {
                source,
                checking,
                location: start.location.index(),
                store: start.values.iter().cloned().collect(),
            };
            budget::attempt(RUN_STEPS, || walker.grounds(&[shown])).ok().flatten()
        });
    (finding, sides, grounds)
}

/// Whether some state that certainly is initial has no fair path, if that deserves a warning.
pub(crate) fn lacks_fair_path(checking: &mut Checking, effort: Effort) -> bool {
    let (problem, machine, has_path) = (checking.problem, checking.machine, checking.has_path);
    if !problem.may_be_vacuous()
        || checking.known(has_path).is_some_and(|sets| checking.is_true_initially(&sets))
    {
        return false;
    }
    let pathless = checking.proved(!has_path);
    problem.initial_states_or_cover(effort).at.iter().any(|(location, states)| {
        let found = boxes(machine, &checking.initial[location.index()], &pathless[location.index()]);
        stores(machine, &found).meets(states.must.proved())
    })
}
