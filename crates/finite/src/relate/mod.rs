//! Simulation, bisimulation and refinement between two models.
//!
//! A pair of states is taken to be related until one of its challenges has no reply left. Replies
//! are tried one at a time, so only the pairs that matter are met (Liu and Smolka, 1998).

mod likeness;

use std::borrow::Cow;
use std::collections::VecDeque;

use absint_answer::{Comparison, Distinction, Preorder, Reason};
use absint_budget::{self as budget, Limits};
use absint_kripke::{Modality, Model, State, Truth, Valuation};
use absint_logic::{Formula, Numbering, Quantifier, Unary};
use itertools::Itertools;

use self::likeness::Likeness;
use crate::formulas::connect;
use crate::limits::{MAX_NODES, limited, require_at_most};

/// A distinguishing formula is not written if it has more operators than this, or is deeper.
const MOST_OPERATORS: usize = 10_000;
const DEEPEST: usize = 200;

/// The steps allowed for each edge of the models: to a search that takes replies as they come, and
/// to one for a formula when the verdict is known.
const EFFORT_UNGUIDED: u64 = 32;
const EFFORT_FOR_FORMULA: u64 = 256;

type Pair = [State; 2];

/// Whether `first` is simulated by, is bisimilar to, or refines `second`. Each initial state of the
/// first needs a partner among those of the second, and in a bisimulation the other way round too.
pub fn relate(
    first: &Model,
    second: &Model,
    preorder: Preorder,
    limits: &Limits,
) -> Result<Comparison, Reason> {
    limited(limits, || {
        let edges = 1000
            + [first, second].iter().map(|model| model.edges(Modality::May).pair_count() as u64).sum::<u64>();
        let compare = |models, preorder| {
            budget::attempt(EFFORT_UNGUIDED * edges, || Matching::new(models, preorder, None).compare())
                .unwrap_or_else(|_| Matching::new(models, preorder, Some(Likeness::new(models))).compare())
        };
        let comparison = compare([first, second], preorder);
        if preorder != Preorder::Bisimulation || matches!(comparison, Comparison::Related(_)) {
            return comparison;
        }
        // In three values, a formula can only tell that one model does not refine the other.
        let apart = |unmatched_in_first: bool| {
            let models = if unmatched_in_first { [first, second] } else { [second, first] };
            match compare(models, Preorder::Refinement) {
                Comparison::Apart(own) => Some(Comparison::Apart(Distinction { unmatched_in_first, ..own })),
                Comparison::Related(_) => None,
            }
        };
        let with_formula = |unmatched_in_first| {
            budget::attempt(EFFORT_FOR_FORMULA * edges, || apart(unmatched_in_first)).ok()?
        };
        [true, false].into_iter().find_map(with_formula).unwrap_or(comparison)
    })
}

/// A step of one model, to `target`, that the other has to match by a step to one of `replies`.
#[derive(Clone, Copy)]
struct Challenge<'a> {
    side: usize,
    modality: Modality,
    target: State,
    replies: &'a [State],
    /// The index of the reply to try first. The others follow it, round the end.
    best: usize,
}

impl Challenge<'_> {
    fn pair(&self, reply: State) -> Pair {
        if self.side == 0 { [self.target, reply] } else { [reply, self.target] }
    }
}

#[derive(Clone, Default)]
struct Status<'a> {
    is_expanded: bool,
    /// The challenge that had no reply.
    lost_by: Option<Challenge<'a>>,
    /// The pairs that rely on this one, each with a challenge and how many replies it has tried.
    dependants: Vec<(usize, Challenge<'a>, usize)>,
}

struct Matching<'a> {
    models: [&'a Model; 2],
    preorder: Preorder,
    likeness: Option<Likeness>,
    /// Whether only the states that are bisimilar by the `likeness` can be related.
    needs_same_class: bool,
    propositions: Vec<String>,
    labels: Vec<[Cow<'a, Valuation>; 2]>,
    pairs: Numbering<Pair>,
    statuses: Vec<Status<'a>>,
    unexpanded: VecDeque<usize>,
}

/// Stands for the models themselves, whose challenges are their initial states.
const ROOT: usize = 0;

impl<'a> Matching<'a> {
    fn new(models: [&'a Model; 2], preorder: Preorder, likeness: Option<Likeness>) -> Matching<'a> {
        // A state with no must edge can match one by its may edges, which the classes ignore.
        let always_steps =
            |model: &&Model| model.states().all(|state| !model.edges(Modality::Must).of(state).is_empty());
        let needs_same_class = preorder == Preorder::Bisimulation && models.iter().all(always_steps);
        let propositions =
            models.iter().flat_map(|model| model.propositions()).unique().cloned().collect_vec();
        let labels = propositions.iter().map(|name| models.map(|model| model.label_named(name))).collect();
        let mut pairs = Numbering::default();
        pairs.number([State::MAX; 2]);
        let (statuses, unexpanded) = (vec![Status::default()], [ROOT].into());
        Matching {
            models,
            preorder,
            likeness,
            needs_same_class,
            propositions,
            labels,
            pairs,
            statuses,
            unexpanded,
        }
    }

    fn compare(mut self) -> Comparison {
        while let Some(own) = self.unexpanded.pop_front().filter(|_| self.stands(ROOT)) {
            let Status { is_expanded, dependants, .. } = &self.statuses[own];
            if !is_expanded && (own == ROOT || dependants.iter().any(|dependant| self.stands(dependant.0))) {
                self.statuses[own].is_expanded = true;
                self.reply(self.challenges(own).into_iter().map(|challenge| (own, challenge, 0)).collect());
            }
        }
        let Some(lost_by) = self.statuses[ROOT].lost_by else {
            return Comparison::Related(self.needed_pairs());
        };
        let formula =
            (self.preorder != Preorder::Bisimulation).then(|| self.against_replies(lost_by, true, 0, &mut 0));
        Comparison::Apart(Distinction {
            formula: formula.flatten(),
            propositions: self.propositions,
            unmatched_in_first: lost_by.side == 0,
            unmatched: lost_by.target,
        })
    }

    /// Unguided, the search is given up once it meets states more than about once each.
    fn most_pairs(&self) -> usize {
        match self.likeness {
            Some(_) => MAX_NODES / 32,
            None => 1000 + self.models[0].state_count() + self.models[1].state_count(),
        }
    }

    fn stands(&self, pair: usize) -> bool {
        self.statuses[pair].lost_by.is_none()
    }

    fn may_relate(&self, pair: Pair) -> bool {
        match &self.likeness {
            Some(likeness) if self.needs_same_class => likeness.are_bisimilar(pair),
            _ => self.mismatch(pair).is_none(),
        }
    }

    /// A proposition on which the states cannot be related.
    fn mismatch(&self, [a, b]: Pair) -> Option<usize> {
        let is_free = |value| value == Truth::Unknown && self.preorder != Preorder::Bisimulation;
        self.labels.iter().position(|[first, second]| first.at(a) != second.at(b) && !is_free(second.at(b)))
    }

    fn challenges(&self, own: usize) -> Vec<Challenge<'a>> {
        let kinds: &[(usize, Modality)] = match self.preorder {
            Preorder::Simulation => &[(0, Modality::May)],
            Preorder::Refinement => &[(0, Modality::May), (1, Modality::Must)],
            Preorder::Bisimulation => {
                &[(0, Modality::May), (1, Modality::May), (0, Modality::Must), (1, Modality::Must)]
            }
        };
        let (models, pair) = (self.models, self.pairs.values[own]);
        let steps = |side: usize, modality| match (own, modality) {
            (ROOT, Modality::May) => models[side].initial(),
            (ROOT, Modality::Must) => &[],
            _ => models[side].edges(modality).of(pair[side]),
        };
        let mut challenges = Vec::new();
        for &(side, modality) in kinds {
            // A state with no must edge keeps some may edge, so it has a reply if all of them are.
            let replies = steps(1 - side, modality);
            let lists = if replies.is_empty() && modality == Modality::Must {
                steps(1 - side, Modality::May).chunks(1).collect()
            } else {
                vec![replies]
            };
            for replies in lists {
                let best = self.likeness.as_ref().map(|likeness| likeness.best_among(side, replies));
                let challenge = |&target: &State| Challenge {
                    side,
                    modality,
                    target,
                    replies,
                    best: best.as_ref().map_or(0, |best| best(target)),
                };
                budget::spend(replies.len());
                challenges.extend(steps(side, modality).iter().inspect(|_| budget::spend(1)).map(challenge));
            }
        }
        challenges
    }

    /// Finds each pair a reply to a challenge, after this many that were tried, or gives the pair up.
    fn reply(&mut self, mut pending: Vec<(usize, Challenge<'a>, usize)>) {
        while let Some((own, challenge, first)) = pending.pop() {
            if !self.stands(own) {
                continue;
            }
            let found = (first..challenge.replies.len()).find_map(|index| {
                budget::spend(4);
                let pair =
                    challenge.pair(challenge.replies[(challenge.best + index) % challenge.replies.len()]);
                let next = self.may_relate(pair).then(|| self.pairs.number(pair))?;
                self.statuses.resize(self.pairs.values.len(), Status::default());
                self.stands(next).then_some((index, next))
            });
            require_at_most(self.statuses.len(), self.most_pairs());
            if let Some((index, next)) = found {
                self.statuses[next].dependants.push((own, challenge, index + 1));
                self.unexpanded.extend((!self.statuses[next].is_expanded).then_some(next));
            } else {
                self.statuses[own].lost_by = Some(challenge);
                pending.append(&mut self.statuses[own].dependants);
            }
        }
    }

    fn needed_pairs(&self) -> Vec<(State, State)> {
        let relies = self.statuses.iter().zip(0..).flat_map(|(status, dependency)| {
            status.dependants.iter().map(move |dependant| (dependant.0 as u32, dependency))
        });
        let needed = absint_kripke::Relation::new(self.statuses.len(), relies).reachable([ROOT as u32]);
        needed.ones().skip(1).map(|pair| self.pairs.values[pair].into()).sorted().collect()
    }

    /// A formula that is true in the second state of a pair that was given up, and not in the first.
    fn distinguish(&mut self, pair: Pair, depth: usize, operators: &mut usize) -> Option<Formula> {
        *operators += 1;
        if *operators > MOST_OPERATORS || depth > DEEPEST {
            return None;
        }
        if let Some(index) = self.mismatch(pair) {
            let atom = Formula::proposition(index);
            return Some(if self.labels[index][1].at(pair[1]) == Truth::True { atom } else { !atom });
        }
        let challenge = self.statuses[self.pairs.number(pair)].lost_by?;
        let is_universal = challenge.modality == Modality::May;
        let operand = self.against_replies(challenge, is_universal, depth + 1, operators)?;
        Some(operand.under(if is_universal { Quantifier::All } else { Quantifier::Some }, Unary::Next))
    }

    fn against_replies(
        &mut self,
        challenge: Challenge,
        any: bool,
        depth: usize,
        operators: &mut usize,
    ) -> Option<Formula> {
        let parts =
            challenge.replies.iter().map(|&reply| self.distinguish(challenge.pair(reply), depth, operators));
        Some(connect(parts.collect::<Option<Vec<_>>>()?.into_iter().unique().collect(), !any))
    }
}

#[cfg(test)]
mod tests {
    use absint_kripke::ModelBuilder;
    use fastrand::Rng;

    use super::*;

    const PREORDERS: [Preorder; 3] = [Preorder::Simulation, Preorder::Refinement, Preorder::Bisimulation];

    /// The state 0 is initial, and `p` is false where it has no label.
    fn model(
        size: u32,
        labels: &[(State, Truth)],
        edges: impl Iterator<Item = (State, State, Modality)>,
    ) -> Model {
        let mut builder = ModelBuilder::default();
        let proposition = builder.add_proposition("p");
        (0..size).for_each(|state| _ = builder.add_state(&state.to_string()));
        labels.iter().for_each(|&(state, value)| builder.label(state, proposition, value));
        edges.for_each(|(from, to, modality)| builder.add_edge(from, to, modality));
        builder.mark_initial(0);
        builder.finish()
    }

    fn is_related(comparison: Comparison) -> bool {
        matches!(comparison, Comparison::Related(_))
    }

    #[test]
    fn likeness_changes_no_verdict() {
        let mut related = 0;
        for mut random in (0..3000).map(Rng::with_seed) {
            let [first, second] = [(); 2].map(|()| {
                let labels =
                    [(random.u32(..3), [Truth::False, Truth::Unknown, Truth::True][random.usize(..3)])];
                let edge = |from: State| {
                    (
                        from % 3,
                        random.u32(..3),
                        if random.u8(..6) == 0 { Modality::May } else { Modality::Must },
                    )
                };
                model(3, &labels, (0..5).map(edge))
            });
            for (preorder, models) in PREORDERS.into_iter().cartesian_product([[&first, &second]]) {
                let verdicts = [None, Some(Likeness::new(models))]
                    .map(|hint| is_related(Matching::new(models, preorder, hint).compare()));
                assert_eq!(verdicts[0], verdicts[1], "{preorder:?}\n{first}\n{second}");
                related += usize::from(verdicts[0]);
            }
        }
        assert!(related > 1000, "{related}");
    }

    #[test]
    fn states_that_look_alike_are_not_all_paired() {
        let ladder = |size: u32, last| {
            let edges = (1..size)
                .flat_map(|inner| [(inner - 1, inner, Modality::Must), (inner, inner - 1, Modality::Must)]);
            model(size, &[(size - 1, last)], edges)
        };
        let verdict = |second: &Model, preorder| {
            let work = || relate(&ladder(5000, Truth::True), second, preorder, &Limits::default());
            budget::attempt(2000 * 10_000, work).unwrap().map(is_related)
        };
        PREORDERS
            .into_iter()
            .for_each(|preorder| assert_eq!(verdict(&ladder(5000, Truth::True), preorder), Ok(true)));
        assert_eq!(verdict(&ladder(5000, Truth::Unknown), Preorder::Refinement), Ok(true));
        assert_eq!(verdict(&ladder(5001, Truth::True), Preorder::Bisimulation), Ok(false));
    }

    #[test]
    fn a_model_with_no_initial_state_matches_none() {
        let (first, second) = (model(1, &[], [].into_iter()), ModelBuilder::default().finish());
        for preorder in PREORDERS {
            assert_eq!(relate(&first, &second, preorder, &Limits::default()).map(is_related), Ok(false));
        }
    }
}
