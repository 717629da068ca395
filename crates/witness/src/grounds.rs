//! The runs that were found by search, taken again with every variable.

use absint_answer::{Ground, Hop};
use absint_arith::Set;

use crate::replay::Machine;
use crate::{Ending, Reason, Run, Stretch};

/// Whether there is a run among the `grounds`. They are missing if it is too long.
pub(crate) fn has_run(grounds: Option<&[Ground]>) -> bool {
    grounds.is_none_or(|grounds| grounds.iter().any(|ground| matches!(ground, Ground::Run { .. })))
}

/// The `grounds`, which are about the state of `machine`.
pub(crate) fn reasons(grounds: &[Ground], machine: &Machine) -> Option<Vec<Reason>> {
    let reason = |ground: &Ground| match ground {
        Ground::Fact(formula) => Some(Reason::Fact(formula.clone())),
        Ground::EveryPath(formula) => Some(Reason::EveryPath(formula.clone())),
        Ground::Run { formula, stem, cycle, grounds } => {
            let mut machine = machine.clone();
            let mut stem = take(&mut machine, stem)?;
            // The first round may settle a variable that does not matter, and then the second is a loop.
            let (mut once, mut ending) = (machine.clone(), Ending::Settled);
            if let Some(last) = cycle.last() {
                let round = take(&mut once, cycle)?;
                let mut twice = once.clone();
                let second = take(&mut twice, cycle).filter(|_| twice.state() == once.state());
                ending = if once.state() == machine.state() {
                    Ending::Loop(round)
                } else if let Some(second) = second {
                    stem.extend(round);
                    machine = once;
                    Ending::Loop(second)
                } else {
                    Ending::Recurrent { set: Set::satisfying(last.stores.iter().cloned()), round }
                };
            }
            let (reasons, ending) = (reasons(grounds, &machine)?, machine.termination().unwrap_or(ending));
            Some(Reason::Run(Run { formula: formula.clone(), stem, end: machine.state(), reasons, ending }))
        }
    };
    grounds.iter().map(reason).collect()
}

fn take(machine: &mut Machine, hops: &[Hop]) -> Option<Vec<Stretch>> {
    hops.iter().map(|hop| machine.hop(hop.block, &hop.choices)).collect()
}
