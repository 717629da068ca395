//! All that the engines have found, merged.

use absint_answer::{Answer, Evidence, Initial, Precondition, Reason, Verdict, Warning};
use absint_arith::Set;
use absint_program::Location;
use itertools::Itertools;

use crate::finding::{Finding, Located};
use crate::judgement::Judgement;

const SHORT_LIST: usize = 6;

/// It is valid at every step of [`Knowledge::merge`], so a search can be stopped anywhere.
pub struct Knowledge {
    reading: Initial,
    /// None subsumes a later one, nor an earlier one.
    findings: Vec<Finding>,
    /// What they show together, if there are several.
    together: Option<Together>,
}

struct Together {
    verdict: Verdict,
    initial: Vec<Precondition>,
    everywhere: Vec<Precondition>,
    open: Located,
    open_everywhere: Located,
}

impl Knowledge {
    /// Nothing is known of a question that is asked of all initial states, or of some.
    pub fn new(reading: Initial) -> Knowledge {
        Knowledge { reading, findings: Vec::new(), together: None }
    }

    pub fn merge(&mut self, finding: Finding) {
        if !finding.is_complete() && self.findings.iter().any(|earlier| earlier.subsumes(&finding)) {
            return;
        }
        let is_kept = self.findings.iter().map(|earlier| !finding.subsumes(earlier)).collect_vec();
        let kept = self.findings.iter().zip(&is_kept).filter(|entry| *entry.1).map(|entry| entry.0);
        let all = kept.chain([&finding]).collect_vec();
        let together = (all.len() > 1).then(|| Together::of(&all, self.reading));
        let mut is_kept = is_kept.into_iter();
        self.findings.retain(|_| is_kept.next() == Some(true));
        self.findings.push(finding);
        self.together = together;
    }

    pub fn absorb(&mut self, other: Knowledge) {
        other.findings.into_iter().for_each(|finding| self.merge(finding));
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn is_decided(&self) -> bool {
        let verdict = self
            .together
            .as_ref()
            .map(|together| together.verdict)
            .or(self.findings.first().map(Finding::verdict));
        matches!(verdict, Some(Verdict::Holds | Verdict::Fails))
    }

    /// Whether more effort has nothing to add.
    pub fn is_complete(&self) -> bool {
        match &self.together {
            Some(together) => {
                together.open.values().chain(together.open_everywhere.values()).all(Set::is_empty)
            }
            None => self.findings.iter().any(Finding::is_complete),
        }
    }

    /// Whether the precondition lists many states one by one, where another engine may find a rule.
    pub fn is_long_list(&self) -> bool {
        let cubes = |region: &Precondition| region.holds.cubes().len() + region.fails.cubes().len();
        let mut listed =
            self.findings.iter().filter(|finding| matches!(finding.proof.evidence, Evidence::States(_)));
        listed.any(|finding| {
            finding
                .proof
                .initial
                .iter()
                .chain(&finding.proof.everywhere)
                .any(|region| cubes(region) > SHORT_LIST)
        })
    }

    /// A cover of the initial stores that are not settled, once there is any finding.
    pub fn open(&self) -> impl Iterator<Item = (Location, &Set)> {
        let open = self
            .together
            .as_ref()
            .map(|together| &together.open)
            .or(self.findings.first().map(|only| &only.open));
        open.into_iter().flatten().map(|(location, stores)| (*location, stores))
    }

    /// Those of some initial `stores` at `location` that are not settled.
    pub fn open_among(&self, location: Location, stores: &Set) -> Set {
        let open = self.open().find(|entry| entry.0 == location);
        open.map_or_else(
            || if self.is_empty() { stores.clone() } else { Set::empty() },
            |(_, open)| stores.intersect(open),
        )
    }

    /// `reason` says why the search ended, should the verdict be open.
    pub fn into_answer(mut self, reason: Reason) -> Answer {
        let exact = !self.is_empty() && self.open().all(|(_, stores)| stores.is_empty());
        // The proof that shows the verdict by itself goes first.
        self.findings.sort_by_key(|finding| !finding.is_decided());
        let first = self.findings.first();
        let Judgement { verdict, example, start } =
            first.map(|first| first.judgement.clone()).unwrap_or_default();
        let (verdict, initial, everywhere) = match (self.together, first) {
            (Some(Together { verdict, initial, everywhere, .. }), _) => (verdict, initial, everywhere),
            (None, Some(only)) => (verdict, only.proof.initial.clone(), only.proof.everywhere.clone()),
            (None, None) => (verdict, Vec::new(), Vec::new()),
        };
        Answer {
            verdict: if let Verdict::Unknown(_) = verdict { Verdict::Unknown(reason) } else { verdict },
            exact,
            initial,
            everywhere,
            example,
            start,
            environment: self.findings.iter_mut().find_map(|finding| finding.environment.take()),
            warnings: self
                .findings
                .iter()
                .find_map(|finding| finding.vacuity)
                .map(Warning::Vacuous)
                .into_iter()
                .collect(),
            proofs: self.findings.into_iter().map(|finding| finding.proof).collect(),
        }
    }
}

impl Finding {
    fn is_complete(&self) -> bool {
        self.open.values().chain(self.open_everywhere.values()).all(Set::is_empty)
    }
}

impl Together {
    /// Each finding is right on the real initial states, and its cover holds them all.
    fn of(findings: &[&Finding], reading: Initial) -> Together {
        let states = common(findings.iter().map(|finding| finding.initial.clone()));
        let by_all = || {
            let unproved = common(findings.iter().map(|finding| finding.unproved(reading)));
            let verdict = if reading == Initial::All { Verdict::Holds } else { Verdict::Fails };
            unproved.values().all(Set::is_empty).then_some(verdict)
        };
        let by_one = findings.iter().find(|finding| finding.is_decided()).map(|finding| finding.verdict());
        let mut initial = united(findings.iter().flat_map(|finding| &finding.proof.initial));
        initial.retain(|region| states.contains_key(&region.location));
        for Precondition { location, holds, fails } in &mut initial {
            (*holds, *fails) =
                (holds.readable_within(&states[location]), fails.readable_within(&states[location]));
        }
        Together {
            verdict: by_one.or_else(by_all).unwrap_or(Verdict::Unknown(Reason::Incomplete)),
            initial,
            everywhere: united(findings.iter().flat_map(|finding| &finding.proof.everywhere)),
            open: common(findings.iter().map(|finding| finding.open.clone())),
            open_everywhere: common(findings.iter().map(|finding| finding.open_everywhere.clone())),
        }
    }
}

fn common(all: impl Iterator<Item = Located>) -> Located {
    let both = |first: Located, second: Located| {
        first
            .into_iter()
            .filter_map(|(location, stores)| Some((location, stores.intersect(second.get(&location)?))))
            .collect()
    };
    all.reduce(both).unwrap_or_default()
}

fn united<'a>(regions: impl Iterator<Item = &'a Precondition>) -> Vec<Precondition> {
    let unite = |(location, regions): (Location, Vec<&Precondition>)| Precondition {
        location,
        holds: regions.iter().flat_map(|region| region.holds.clone()).collect(),
        fails: regions.iter().flat_map(|region| region.fails.clone()).collect(),
    };
    regions
        .into_group_map_by(|region| region.location)
        .into_iter()
        .sorted_by_key(|entry| entry.0)
        .map(unite)
        .collect()
}
