//! Linear ranking functions, one for each vertex. Removing the links that one ranks, and ranking
//! the rest again, builds a lexicographic argument (Alias, Darte, Feautrier and Gonnord, 2010).

use std::collections::BTreeMap;

use absint_answer::{Link, LinkId, Reduction};
use absint_arith::{Constraint, Int, Linear, Point, Var, Window};
use absint_program::VarSet;
use itertools::Itertools;

use super::Progress;
use super::farkas::{Program, Template};
use crate::graph::{live_throughout, vertices};

pub(super) type Functions = BTreeMap<usize, Linear>;

/// Functions that no link increases, and the links that decrease them while they are not negative.
pub(super) struct Ranking {
    functions: Functions,
    /// If there is one, it is the remainders of the functions that rank.
    modulus: Option<Int>,
    ranked: Vec<LinkId>,
}

pub(super) enum Synthesis {
    Ranking(Ranking),
    /// No link increases these and some decrease them, but without a lower bound.
    Unbounded(Functions),
    None,
}

impl Ranking {
    /// Every ranking passes through here, so none rests on the way it was found.
    fn checked(links: &[Link], functions: Functions) -> Option<Ranking> {
        let mut ranked = Vec::new();
        for link in links {
            let (before, transition) = (&functions[&link.from], &link.step.transition);
            let decrease = before - &transition.after(&functions[&link.to]);
            let holds = |expr: Linear| transition.guard().implies(&Constraint::non_negative(expr));
            if !holds(decrease.clone()) {
                return None;
            }
            if holds(decrease.plus(-1)) && holds(before.clone()) {
                ranked.push(link.id);
            }
        }
        (!ranked.is_empty()).then_some(Ranking { functions, modulus: None, ranked })
    }

    pub fn apply(self, links: &[Link]) -> Progress {
        tracing::debug!(removed = self.ranked.len(), "ranking: {:?}", self.functions);
        let left = links.iter().filter(|link| !self.ranked.contains(&link.id)).cloned().collect();
        Progress::Reduced(
            left,
            Reduction::Rank { functions: self.functions, modulus: self.modulus, removed: self.ranked },
        )
    }
}

/// Most loops are ranked by one of their own guards.
pub(super) fn from_guards(links: &[Link]) -> Option<Ranking> {
    let is_live = live_throughout(links);
    let bounds = links.iter().flat_map(|link| {
        let guard = link.step.transition.guard();
        let faces = guard.constraints().iter().filter(|c| c.window().is_none()).flat_map(Constraint::halves);
        faces
            .map(|face| face.expr().clone())
            .filter(|expr| link.step.change(expr).value_at(guard.witness()).is_negative())
    });
    let mut candidates = bounds.filter(|expr| is_live(expr)).unique();
    // The link that increases one candidate is likely to increase the next, so it is asked first.
    let mut suspect = &links[0];
    candidates.find_map(|expr| {
        let may_increase = |link: &&Link| {
            link.step.transition.guard().allows(&Constraint::positive(link.step.change(&expr)))
        };
        if let Some(link) = [suspect].into_iter().chain(links).find(may_increase) {
            suspect = link;
            return None;
        }
        Ranking::checked(links, vertices(links).keys().map(|&vertex| (vertex, expr.clone())).collect())
    })
}

/// A loop that steps through the remainders its guard allows is ranked by how many are left.
pub(super) fn from_remainders(links: &[Link]) -> Option<Ranking> {
    let is_live = live_throughout(links);
    let candidates = links.iter().flat_map(|link| {
        link.step.transition.guard().constraints().iter().filter_map(|constraint| {
            let (expr, Window { modulus, highest }) = (constraint.expr(), constraint.window()?);
            let stride = link.step.change(expr).as_constant()?.modulo(modulus);
            Some(
                remainders_left(expr, modulus, highest, &stride)
                    .into_iter()
                    .map(move |function| (function, modulus)),
            )
        })
    });
    let usable = candidates.flatten().filter(|(expr, _)| is_live(expr));
    usable.unique().find_map(|(function, modulus)| {
        let mut ranked = Vec::new();
        for link in links {
            // Taking `fall` off a remainder lowers it, unless it is less than that and wraps round.
            let fall = (-link.step.change(&function).as_constant()?).modulo(modulus);
            if !fall.is_zero() {
                let wraps = Constraint::residue(function.clone(), modulus, &(fall - 1));
                ranked.push((!link.step.transition.guard().allows(&wraps)).then_some(link.id)?);
            }
        }
        let functions = vertices(links).keys().map(|&vertex| (vertex, function.clone())).collect();
        (!ranked.is_empty()).then(|| Ranking { functions, modulus: Some(modulus.clone()), ranked })
    })
}

/// Terms whose remainders may fall while `expr` adds `stride` and keeps its own within `0..=highest`:
/// the distances to either end, and the number of strides to the remainders just outside.
fn remainders_left(expr: &Linear, modulus: &Int, highest: &Int, stride: &Int) -> Vec<Linear> {
    let common = stride.gcd(modulus);
    let period = modulus.div_trunc(&common);
    let outside = [expr.clone().plus(1), expr.clone().plus(-highest - 1)];
    let inverse = stride.div_trunc(&common).inverse_modulo(&period);
    let by_strides =
        inverse.iter().flat_map(|inverse| outside.each_ref().map(|distance| distance.times(&-inverse)));
    [(-expr).plus(highest + stride), expr.clone().plus(modulus - stride)]
        .into_iter()
        .chain(by_strides)
        .collect()
}

pub(super) fn synthesise(links: &[Link]) -> Synthesis {
    let mut program = Program::default();
    let unknowns = Unknowns::new(links, &mut program);
    let mut decreases = Vec::new();
    for link in links {
        let (mut template, decrease) = (unknowns.template(link.from), program.non_negative_unknown());
        for (unknown, term) in &unknowns.0[&link.to] {
            template.add(*unknown, &-&link.step.transition.after(term));
        }
        template.add(decrease, &Int::MINUS_ONE.into());
        program.require_non_negative(template, link.step.transition.guard());
        decreases.push(decrease);
    }
    // Functions that are bounded on these links, and decrease on one of those.
    let solve = |bounded: &[Link], decreasing: &[Var]| {
        let mut program = program.clone();
        bounded.iter().for_each(|link| {
            program.require_non_negative(unknowns.template(link.from), link.step.transition.guard())
        });
        program.require_positive(decreasing.iter().copied());
        program.solve().map(|values| unknowns.functions(&values))
    };
    let Some(unbounded) = solve(&[], &decreases) else { return Synthesis::None };
    let all = std::iter::once((links, &decreases[..])).filter(|_| links.len() > 1);
    let mut found = all
        .chain(links.chunks(1).zip(decreases.chunks(1)))
        .filter_map(|(bounded, decreasing)| solve(bounded, decreasing));
    found
        .find_map(|functions| Ranking::checked(links, functions))
        .map_or(Synthesis::Unbounded(unbounded), Synthesis::Ranking)
}

/// For each vertex, the terms of its function, each with the unknown that multiplies it.
struct Unknowns(BTreeMap<usize, Vec<(Var, Linear)>>);

impl Unknowns {
    fn new(links: &[Link], program: &mut Program) -> Unknowns {
        let relevant = relevant_variables(links);
        let mut terms_of = |live: &VarSet| {
            let terms =
                live.iter().filter(|&var| relevant.contains(var)).map(Linear::from).chain([Int::ONE.into()]);
            terms.map(|term| (program.unknown(), term)).collect()
        };
        Unknowns(vertices(links).into_iter().map(|(vertex, live)| (vertex, terms_of(live))).collect())
    }

    fn template(&self, vertex: usize) -> Template {
        let mut template = Template::default();
        self.0[&vertex].iter().for_each(|(unknown, term)| template.add(*unknown, term));
        template
    }

    fn functions(&self, values: &Point) -> Functions {
        let sum = |terms: &[(Var, Linear)]| {
            terms
                .iter()
                .fold(Linear::default(), |sum, (unknown, term)| &sum + &term.times(values.get(*unknown)))
        };
        self.0.iter().map(|(&vertex, terms)| (vertex, sum(terms))).collect()
    }
}

/// The variables that can affect a guard of the links. No other can help to bound a function.
fn relevant_variables(links: &[Link]) -> VarSet {
    let mut relevant = VarSet::default();
    while links
        .iter()
        .fold(false, |grew, link| relevant.absorb(&link.step.transition.live_before(&relevant)) | grew)
    {}
    relevant
}
