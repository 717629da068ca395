//! The game of a formula on the blank model, as a system of modal equations.

use std::collections::BTreeSet;

use absint_budget as budget;
use absint_kripke::Relation;
use absint_logic::{Numbering, Obligations, Player, Priority};
use itertools::Itertools;

use crate::components::components_of;
use crate::partition::coarsest;
use crate::tree::{Key, START, TreeGame};

pub(super) struct Equation {
    /// Missing if every cycle through it is decided by another.
    pub priority: Option<Priority>,
    pub cases: BTreeSet<Case>,
}

/// `literals && <> some && … && [] all`, on other equations.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Case {
    pub literals: Obligations,
    pub some: BTreeSet<usize>,
    pub all: Option<usize>,
}

impl Equation {
    fn uses(&self) -> impl Iterator<Item = usize> {
        self.cases.iter().flat_map(|case| case.some.iter().chain(&case.all)).copied()
    }
}

/// The positions that the prover can enter, with its choices that some tree satisfies.
pub(super) fn equations(game: &mut TreeGame) -> Vec<Equation> {
    let mut numbering = Numbering::default();
    numbering.number(START);
    let mut equations = Vec::new();
    while let Some(&position) = numbering.values.get(equations.len()) {
        let mut cases = BTreeSet::new();
        for &choice in game.solution.targets(position) {
            let (Key::Chose((state, index), _), Player::Prover) =
                (game.keys[choice], game.solution.winner(choice, 0))
            else {
                continue;
            };
            let literals = game.automaton.choices(state)[index].literals.clone();
            let mut case = Case { literals, some: BTreeSet::new(), all: None };
            for &obligation in game.solution.targets(choice) {
                let child = numbering.number(game.solution.targets(obligation)[0]);
                match game.keys[obligation] {
                    Key::All(_) => case.all = Some(child),
                    _ => _ = case.some.insert(child),
                }
            }
            cases.insert(case);
        }
        let priority = if let Key::Enter(_, priority) = game.keys[position] { Some(priority) } else { None };
        equations.push(Equation { priority, cases });
    }
    let everything = (0..equations.len()).collect_vec();
    compress_priorities(&mut equations, &everything, Priority(0));
    merged(equations)
}

/// Gives `members` the least priorities from `floor` up that decide their cycles alike.
fn compress_priorities(equations: &mut [Equation], members: &[usize], floor: Priority) {
    budget::spend(members.len());
    let inner = |member: usize| {
        equations[members[member]].uses().filter_map(|used| members.binary_search(&used).ok())
    };
    for component in components_of(members.len(), |member| inner(member).collect_vec()) {
        let component = component.into_iter().map(|member| members[member]).sorted().collect_vec();
        let is_cycle = component.len() > 1 || equations[component[0]].uses().contains(&component[0]);
        let top =
            component.iter().filter_map(|&equation| equations[equation].priority).min().filter(|_| is_cycle);
        let new = top.map(|top| Priority(floor.0 + u32::from(top.is_good() != floor.is_good())));
        let (deciding, rest): (Vec<usize>, Vec<usize>) =
            component.into_iter().partition(|&equation| top.is_none() || equations[equation].priority == top);
        deciding.into_iter().for_each(|equation| equations[equation].priority = new);
        compress_priorities(equations, &rest, new.unwrap_or(floor));
    }
}

/// Merges the equations that are alike, and drops the cases that others make needless.
fn merged(equations: Vec<Equation>) -> Vec<Equation> {
    let cases = |equation: usize, classes: &[usize]| -> BTreeSet<Case> {
        let renamed = |case: &Case| Case {
            literals: case.literals.clone(),
            some: case.some.iter().map(|&used| classes[used]).collect(),
            all: case.all.map(|used| classes[used]),
        };
        let all: BTreeSet<Case> = equations[equation].cases.iter().map(renamed).collect();

        let covers = |weak: &Case, strong: &Case| {
            weak != strong
                && weak.literals.is_subset(&strong.literals)
                && weak.some.is_subset(&strong.some)
                && (weak.all.is_none() || weak.all == strong.all)
        };
        all.iter()
            .inspect(|_| budget::spend(all.len()))
            .filter(|case| !all.iter().any(|other| covers(other, case)))
            .cloned()
            .collect()
    };
    let uses = equations
        .iter()
        .zip(0..)
        .flat_map(|(equation, user)| equation.uses().map(move |used| (user, used as u32)))
        .collect_vec();
    let uses = Relation::new(equations.len(), uses.into_iter());
    let classes = coarsest(equations.iter().map(|equation| equation.priority), &uses, cases);
    let firsts = (0..equations.len()).unique_by(|&equation| classes[equation]);
    firsts
        .map(|equation| Equation { priority: equations[equation].priority, cases: cases(equation, &classes) })
        .collect()
}
