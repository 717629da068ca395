//! The states that have an accepted run: each gain is taken in turn, and each set that it names is verified.

use std::collections::BTreeSet;

use absint_certificate::{DiagramAdvance, DiagramGain, DiagramTour, Goal, ProductArc};
use absint_diagram::{Diagram, FieldId, Rank};
use absint_logic::Id;
use itertools::Itertools;

use super::sets::{Product, Region, Sets};
use crate::error::{Error, ensure, entry};

/// An arc that a gain names.
struct Arc<'a> {
    from: usize,
    to: usize,
    step: usize,
    guard: &'a Diagram,
    postponed: &'a [Id],
}

struct Replay<'a, 'b, 'c> {
    sets: &'a Sets<'b, 'c>,
    product: &'a Product,
    /// The untils that some arc has put off.
    postponed: BTreeSet<Id>,
}

impl Sets<'_, '_> {
    pub(super) fn won(&self, product: &Product, gains: &[DiagramGain]) -> Result<Region, Error> {
        let (mut won, mut replay) =
            (product.targets.clone(), Replay { sets: self, product, postponed: BTreeSet::new() });
        for gain in gains {
            match gain {
                DiagramGain::Advances(advances) => replay.advance(advances, &product.context, &mut won)?,
                DiagramGain::Recurrent { region, tours } => {
                    won = replay.recur(&self.region(product, region)?, tours, &won)?
                }
            }
        }
        Ok(won)
    }
}

fn union(left: &Region, right: &Region) -> Region {
    left.iter().zip(right).map(|(left, right)| left | right).collect()
}

fn is_within(inner: &Region, outer: &Region) -> bool {
    inner.iter().zip(outer).all(|(inner, outer)| inner.is_subset_of(outer))
}

impl<'a> Replay<'a, '_, '_> {
    fn arc(&mut self, &[state, edge, step]: &ProductArc) -> Result<Arc<'a>, Error> {
        let (product, machine) = (self.product, self.sets.machine);
        let (clause, ends) = (
            entry(entry(&product.clauses, state, "state")?, edge, "edge")?,
            entry(&machine.moves, step, "move")?,
        );
        let next = clause.next.filter(|_| machine.leaving[ends.from].contains(&step));
        let next = next
            .ok_or_else(|| Error::Rejected(format!("edge {edge} of state {state} goes on by move {step}")))?;
        self.postponed.extend(&clause.postponed);
        let [from, to] = [state * product.locations + ends.from, next * product.locations + ends.to];
        Ok(Arc { from, to, step, guard: &clause.guards[ends.from], postponed: &clause.postponed })
    }

    /// Adds to `reached` the states `among` which `arc` must lead into `target`, or else into `reached` itself.
    fn take(&self, arc: &Arc, among: &Diagram, target: Option<&Region>, reached: &mut Region) {
        let forced = self.sets.machine.forced_preimage(arc.step, &target.unwrap_or(reached)[arc.to]);
        reached[arc.from] = &reached[arc.from] | &(&(&forced & arc.guard) & among);
    }

    /// Adds to `reached` states that can come to it, and stay within `limit` until then.
    fn advance(
        &mut self,
        advances: &[DiagramAdvance],
        limit: &Region,
        reached: &mut Region,
    ) -> Result<(), Error> {
        let machine = self.sets.machine;
        for advance in advances {
            match advance {
                DiagramAdvance::Arcs(arcs) => {
                    for arc in arcs {
                        let arc = self.arc(arc)?;
                        self.take(&arc, &limit[arc.from], None, reached);
                    }
                }
                // A run that never came to what is reached would make progress for ever, and never lose it.
                DiagramAdvance::Ranked { field, rises, region, progress, level } => {
                    entry(&machine.abstraction.fields, *field, "field")?;
                    let (rank, region) = (
                        Rank { field: FieldId(*field), rises: *rises },
                        self.sets.region(self.product, region)?,
                    );
                    let (whole, bounded) = (union(&region, reached), machine.bounded(rank));
                    for (arc, is_progress) in
                        progress.iter().map(|arc| (arc, true)).chain(level.iter().map(|arc| (arc, false)))
                    {
                        let arc = self.arc(arc)?;
                        let worst = rank.worst(machine.trend(arc.step, rank.field));
                        ensure(if is_progress { worst.is_lt() } else { worst.is_le() }, || {
                            format!("move {} suits the rank on field {field}", arc.step)
                        })?;
                        match is_progress {
                            true => self.take(&arc, &(&region[arc.from] & &bounded), Some(&whole), reached),
                            false => self.take(&arc, &region[arc.from], None, reached),
                        }
                    }
                    ensure(is_within(&region, limit) && *reached == whole, || {
                        "each state of a ranked region advances".to_owned()
                    })?;
                }
            }
        }
        Ok(())
    }

    /// What is `won` together with `region`. A run takes the `tours` in turn for ever, unless it comes to what is won.
    fn recur(&mut self, region: &Region, tours: &[DiagramTour], won: &Region) -> Result<Region, Error> {
        let (product, whole) = (self.product, union(region, won));
        self.postponed.clear();
        for DiagramTour { goal, meeting, advances } in tours {
            let mut reached = won.clone();
            for arc in meeting {
                let arc = self.arc(arc)?;
                let among = match *goal {
                    Goal::Grant(pair) => {
                        &region[arc.from]
                            & &entry(&product.pairs, pair, "pair")?[1][arc.from % product.locations]
                    }
                    Goal::Fulfil(until) if arc.postponed.contains(&Id(until)) => continue,
                    Goal::Fulfil(_) | Goal::Move => region[arc.from].clone(),
                };
                self.take(&arc, &among, Some(&whole), &mut reached);
            }
            self.advance(advances, &whole, &mut reached)?;
            ensure(is_within(region, &reached), || {
                "each state of a recurrent region meets each goal".to_owned()
            })?;
        }
        let is_requested = |[request, _]: &[Region; 2]| {
            region.iter().zip(request.iter().cycle()).any(|(set, request)| set.meets(request))
        };
        let mut needed = self
            .postponed
            .iter()
            .map(|until| Goal::Fulfil(until.0))
            .chain(product.pairs.iter().positions(is_requested).map(Goal::Grant));
        ensure(!tours.is_empty() && needed.all(|goal| tours.iter().any(|tour| tour.goal == goal)), || {
            "a recurrent region has a tour, and one for each until that is put off and each pair that is requested".to_owned()
        })?;
        Ok(whole)
    }
}
