//! Splitting the vertices of a component, so that each part has a ranking function or a recurrent set.

use std::collections::BTreeMap;

use absint_answer::{Goal, Link, Part, Reduction};
use absint_arith::{Constraint, Cube, Linear, Set};
use absint_budget as budget;
use absint_program::{VarSet, is_local};
use absint_system::Effort;
use itertools::{Itertools, iproduct};

use super::ranking::{Functions, Synthesis, synthesise};
use super::{Progress, recurrence};
use crate::effort::{Allowance, Costly};
use crate::graph::{Names, Stores, fair_components, live_throughout, vertices};
use crate::reach::Search;

/// How many orders of differences are tried as predicates, and how many of each order.
const HIGHEST_TREND: usize = 5;
const MOST_TRENDS: usize = 24;
const MOST_ORDERS: usize = 8;

pub(super) struct Splitter<'a> {
    pub links: &'a [Link],
    pub names: &'a Names,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Criterion {
    Arrivals,
    Goals,
    StablePredicate,
    Order,
    Phases,
    NextLink,
}

/// The criteria in the order in which they are tried. A split within a split takes the next row, since
/// narrowing to arrivals, or to phases, can go on for ever and would keep the others from their turns.
const ROTATION: [&[Criterion]; 3] = {
    use Criterion::*;
    [
        &[Goals, StablePredicate, Order, NextLink, Arrivals],
        &[Arrivals, Goals, StablePredicate, Order, Phases, NextLink],
        &[Goals, StablePredicate, Order, Phases, NextLink, Arrivals],
    ]
};

impl Splitter<'_> {
    /// `phases` are functions that no link increases, if any are known.
    pub fn split(&self, depth: u32, phases: Option<Functions>) -> Option<Progress> {
        let (rotations, row) = (depth as usize / ROTATION.len(), depth as usize % ROTATION.len());
        ROTATION[row].iter().find_map(|criterion| {
            let split = || match criterion {
                Criterion::Arrivals => self.by_arrivals(),
                Criterion::Goals => self.by_goals(),
                Criterion::StablePredicate => self.by_stable_predicate(),
                // Each such split doubles the component, so they end with the first rotation.
                Criterion::Order if rotations == 0 && self.effort.allows(Costly::SplittingByOrder) => {
                    self.by_order()
                }
                Criterion::Order => None,
                Criterion::Phases => self.by_phases(phases.as_ref()?),
                Criterion::NextLink => self.by_next_link(),
            };
            let progress = budget::attempt(self.effort.steps(self.links.len()), split).ok()??;
            tracing::debug!(depth, ?criterion, "split");
            Some(progress)
        })
    }

    /// The tail of a run has a past in the component, so it keeps to what the links lead to.
    fn by_arrivals(&self) -> Option<Progress> {
        let mut arrivals: BTreeMap<usize, Cube> =
            vertices(self.links).into_keys().map(|vertex| (vertex, Cube::all())).collect();
        for vertex in arrivals.keys().copied().collect_vec() {
            let image =
                |link: &Link| link.step.transition.image(&Cube::all(), |var| link.step.outputs.contains(var));
            let stores: Set = self.links.iter().filter(|link| link.to == vertex).flat_map(image).collect();
            arrivals.insert(vertex, stores.envelope()?);
        }
        let narrows =
            self.links.iter().any(|link| !link.step.transition.guard().is_subset_of(&arrivals[&link.from]));
        narrows.then(|| {
            self.divided(arrivals.into_iter().map(|(vertex, cube)| (vertex, vec![cube.into()])).collect())
        })?
    }

    /// Sets apart the stores from which some goal can no longer be met.
    fn by_goals(&self) -> Option<Progress> {
        let everything: Stores =
            vertices(self.links).into_keys().map(|vertex| (vertex, Set::all())).collect();
        let mut search = Search::new(self.links, self.effort);
        recurrence::goals(self.links).into_iter().filter(|&goal| goal != Goal::Move).find_map(|goal| {
            recurrence::tour(self.links, goal, &everything, &mut search);
            let narrows =
                self.links.iter().any(|link| !search.known(link.from).covers(link.step.transition.guard()));
            let sides = |&vertex: &usize| {
                (vertex, vec![search.known(vertex).clone(), search.known(vertex).complement()])
            };
            (search.has_converged() && narrows)
                .then(|| self.divided(everything.keys().map(sides).collect()))?
        })
    }

    /// A predicate that stays true once it is true is constant on the tail of each run.
    fn by_stable_predicate(&self) -> Option<Progress> {
        let is_live = live_throughout(self.links);
        let bounds = self
            .links
            .iter()
            .flat_map(|link| link.step.transition.guard().constraints().iter().map(move |c| (link, c)));
        // How a step moves toward each bound, how that movement changes in turn, and so on.
        let changes = |exprs: &Vec<Linear>| {
            Some(
                iproduct!(exprs, self.links)
                    .map(|(expr, link)| link.step.change(expr))
                    .filter(|change| change.as_constant().is_none())
                    .unique()
                    .take(MOST_TRENDS)
                    .collect_vec(),
            )
        };
        let faces = bounds
            .clone()
            .filter(|(_, c)| c.window().is_none())
            .map(|(_, c)| c.expr().clone())
            .unique()
            .collect();
        let trends = std::iter::successors(changes(&faces), changes).take(HIGHEST_TREND).flatten();
        let signs = trends
            .flat_map(|trend: Linear| [Constraint::non_negative(trend.clone()), Constraint::positive(trend)]);
        // A stride that shares a factor with a modulus keeps to one class of that factor.
        let classes = bounds.clone().filter_map(|(link, c)| {
            let common = link.step.change(c.expr()).as_constant()?.gcd(&c.window()?.modulus);
            Some(Constraint::divisible(c.expr().clone().plus(1), &common))
        });
        let candidates = signs
            .chain(classes)
            .chain(bounds.flat_map(|(_, c)| c.halves()))
            .flat_map(|c| c.negations().into_iter().chain([c]));
        let mut usable = candidates.filter(|c| c.as_truth().is_none() && is_live(c.expr())).unique();
        let guards = || self.links.iter().map(|link| link.step.transition.guard());
        let predicate = usable.find(|predicate| {
            let is_kept = |link: &Link| {
                let transition = &link.step.transition;
                transition.guard().and([predicate.clone()]).is_none_or(|guard| {
                    guard.implies(&predicate.with_expr(transition.after(predicate.expr())))
                })
            };
            guards().any(|guard| guard.allows(predicate))
                && !guards().all(|guard| guard.implies(predicate))
                && self.links.iter().all(is_kept)
        })?;
        self.divided(
            vertices(self.links).into_keys().map(|vertex| (vertex, both_sides(&predicate))).collect(),
        )
    }

    /// Where values change places, the larger or the smaller of two may rank. That is one linear
    /// function on each side of their comparison.
    fn by_order(&self) -> Option<Progress> {
        let live = vertices(self.links);
        let changes = self.links.iter().flat_map(|link| {
            link.step.transition.update().iter().map(|(var, _)| link.step.change(&(*var).into()))
        });
        let comparisons = changes.filter(|change| change.terms().len() > 1 && !change.vars().any(is_local));
        let orders = comparisons
            .flat_map(|change| [Constraint::non_negative(change.clone()), Constraint::positive(change)]);
        orders.unique().take(MOST_ORDERS).find_map(|order| {
            let sides = |(&vertex, live): (&usize, &&VarSet)| {
                let applies = order.expr().vars().all(|var| live.contains(var));
                (vertex, if applies { both_sides(&order) } else { vec![Set::all()] })
            };
            self.divided(live.iter().map(sides).collect()).filter(|progress| {
                let is_ranked = |component: &Vec<Link>| matches!(synthesise(component), Synthesis::Ranking(_));
                matches!(progress, Progress::Reduced(links, _) if fair_components(links).iter().all(is_ranked))
            })
        })
    }

    /// A function that only falls either stays non-negative, and ranks, or becomes negative for good.
    fn by_phases(&self, functions: &Functions) -> Option<Progress> {
        let sign = |vertex: usize| Constraint::non_negative(functions[&vertex].clone());
        let divides = self.links.iter().any(|link| link.step.transition.guard().allows(&sign(link.from)));
        divides.then(|| {
            self.divided(functions.keys().map(|&vertex| (vertex, both_sides(&sign(vertex)))).collect())
        })?
    }

    fn divided(&self, sets: BTreeMap<usize, Vec<Set>>) -> Option<Progress> {
        let name_each = |sets: Vec<Set>| {
            sets.into_iter().map(|stores| Part { vertex: self.names.vertex(), stores }).collect()
        };
        let parts: BTreeMap<usize, Vec<Part>> =
            sets.into_iter().map(|(vertex, sets)| (vertex, name_each(sets))).collect();
        let cubes = |vertex: usize| {
            parts[&vertex].iter().flat_map(|part| part.stores.cubes().iter().map(|cube| (part.vertex, cube)))
        };
        let mut added = Vec::new();
        for link in self.links {
            for (from, source) in
                cubes(link.from).filter(|(_, source)| link.step.transition.guard().meets(source))
            {
                added.extend(cubes(link.to).filter_map(|(to, target)| {
                    Some(self.names.link(from, to, link.step.between(source, target)?))
                }));
            }
        }
        self.is_small(&added).then(|| Progress::Reduced(added.clone(), Reduction::Split { parts, added }))
    }

    /// Gives each link a vertex of its own, which drops the orders of links that cannot happen.
    fn by_next_link(&self) -> Option<Progress> {
        let vertices: BTreeMap<_, _> = self.links.iter().map(|link| (link.id, self.names.vertex())).collect();
        let enabled: Vec<Set> = self.links.iter().map(|link| link.step.transition.enabled()).collect();
        let mut added = Vec::new();
        for (link, (next, enabled)) in iproduct!(self.links, self.links.iter().zip(&enabled))
            .filter(|(link, (next, _))| link.to == next.from)
        {
            let steps = enabled.cubes().iter().filter_map(|target| link.step.between(&Cube::all(), target));
            added.extend(steps.map(|step| self.names.link(vertices[&link.id], vertices[&next.id], step)));
        }
        self.is_small(&added)
            .then(|| Progress::Reduced(added.clone(), Reduction::Anticipate { vertices, added }))
    }

    fn is_small(&self, added: &[Link]) -> bool {
        added.len() <= 2 * self.effort.links_after_split(self.links.len())
    }
}

fn both_sides(predicate: &Constraint) -> Vec<Set> {
    predicate.negations().into_iter().chain([predicate.clone()]).map(Set::from).collect()
}
