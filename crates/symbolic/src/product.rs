//! The product of the machine with the automaton of a path formula. Its nodes are explicit, and each has a
//! set of cells.

use std::cmp::Reverse;

use absint_answer::{ProductArc, Unfolding};
use absint_budget as budget;
use absint_diagram::{Chain, Diagram, Machine};
use absint_logic::{Clause, History, Id, Node, Numbering, Obligations, Tableau};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::check::{Checking, Sets};

/// A set for each node.
pub(crate) type Region = Vec<Diagram>;

#[derive(Clone)]
pub(crate) struct Arc {
    pub name: ProductArc,
    /// Where the state formulas of its clause are true.
    pub guard: Diagram,
}

/// For a formula `E path` the guards and grants are certain, and the requests possible. For a negated one
/// it is the other way round.
pub(crate) struct Product {
    pub locations: usize,
    pub context: Region,
    /// For each state of the automaton.
    pub clauses: Vec<Vec<Clause>>,
    /// Those of one node are together. Each comes before those that lead to it, but for loops.
    pub arcs: Vec<Arc>,
    /// The clauses that ask nothing more, by state and position, each with where it is met on a fair path.
    pub exits: Vec<(usize, usize, Sets)>,
    /// The requests and the grants of each Streett pair.
    pub pairs: Vec<[Sets; 2]>,
}

impl Product {
    pub fn new(checking: &mut Checking, formula: Id) -> (Product, Vec<Unfolding>) {
        let (closure, machine, certainly) = (checking.closure, checking.machine, formula.is_primal());
        let Node::Exists(_, path) = closure[formula.primal()] else {
            unreachable!("the formula is quantified")
        };
        let ((recurring, start), history) = (closure.recurring_apart(path), History::new());
        let (mut tableau, mut states) =
            (Tableau::new(closure, &history), Numbering::<Obligations>::default());
        let (locations, mut clauses, mut arcs, mut exits) =
            (checking.context.len(), Vec::new(), Vec::new(), Vec::new());
        states.number(start);
        while let Some(obligations) = states.values.get(clauses.len()) {
            let (state, leaving) = (clauses.len(), tableau.edges(obligations));
            for (index, clause) in leaving.iter().enumerate() {
                let is_exit = clause.next.is_empty() && recurring.is_empty() && path != Id::TRUE;
                let guards = checking.all(&clause.now.iter().copied().collect_vec(), certainly);
                let is_met = guards
                    .iter()
                    .zip(&checking.context)
                    .map(|(guard, context)| guard.meets(context))
                    .collect_vec();
                if !is_met.contains(&true) {
                    continue;
                } else if is_exit {
                    let implies_path = clause.now.iter().any(|&id| matches!(closure[id], Node::Exists(..)));
                    let has_path =
                        checking.bound(if implies_path { Id::TRUE } else { checking.has_path }, certainly);
                    exits.push((
                        state,
                        index,
                        guards.iter().zip(&*has_path).map(|(guard, has_path)| guard & has_path).collect(),
                    ));
                    continue;
                }
                budget::spend(checking.moves.len());
                let next = states.number(clause.next.clone());
                for (position, &step) in
                    checking.moves.iter().enumerate().filter(|entry| is_met[machine.moves[*entry.1].from])
                {
                    let (from, to) = (machine.moves[step].from, machine.moves[step].to);
                    let name = ProductArc {
                        state,
                        clause: index,
                        step,
                        from: state * locations + from,
                        to: next * locations + to,
                    };
                    arcs.push((position, Arc { name, guard: guards[from].clone() }));
                }
            }
            clauses.push(leaving);
        }
        arcs.sort_by_key(|(position, arc)| Reverse((arc.name.state, *position)));
        let pairs = checking
            .problem
            .fairness
            .iter()
            .copied()
            .chain(recurring.into_iter().map(|grant| (Id::TRUE, grant)));
        let pairs = pairs
            .map(|(request, grant)| [checking.bound(request, !certainly), checking.bound(grant, certainly)])
            .collect();
        let unfolding = |(obligations, clauses): (Obligations, &Vec<Clause>)| Unfolding {
            history: History::new(),
            obligations,
            clauses: clauses.clone(),
        };
        let unfoldings = states.values.into_iter().zip(&clauses).map(unfolding).collect();
        let context = clauses.iter().flat_map(|_| checking.context.iter().cloned()).collect();
        (
            Product {
                locations,
                context,
                clauses,
                arcs: arcs.into_iter().map(|entry| entry.1).collect(),
                exits,
                pairs,
            },
            unfoldings,
        )
    }

    pub fn clause(&self, arc: &Arc) -> &Clause {
        &self.clauses[arc.name.state][arc.name.clause]
    }

    pub fn nothing(&self, machine: &Machine) -> Region {
        vec![machine.space.truth(false); self.context.len()]
    }

    /// The states of the context that meet an exit.
    pub fn targets(&self, machine: &Machine) -> Region {
        let mut targets = self.nothing(machine);
        for (state, _, sets) in &self.exits {
            for (node, set) in (state * self.locations..).zip(&**sets) {
                targets[node] = &targets[node] | &(set & &self.context[node]);
            }
        }
        targets
    }

    /// Those of the `region` that are in `sets`, whatever the state of the automaton.
    pub fn within(&self, region: &Region, sets: &Sets) -> Region {
        region.iter().zip(sets.iter().cycle()).map(|(here, set)| here & set).collect()
    }
}

pub(crate) fn minus(region: &Region, other: &Region) -> Region {
    region.iter().zip(other).map(|(set, other)| set - other).collect()
}

pub(crate) fn union(region: &Region, other: &Region) -> Region {
    region.iter().zip(other).map(|(set, other)| set | other).collect()
}

pub(crate) fn is_empty(region: &Region) -> bool {
    region.iter().all(Diagram::is_empty)
}

/// Adds to `reached` what `grow` adds for each of the `arcs`, until none adds more. `grow` is given the set
/// that the arc leads to, and gives a superset of the one that it leaves. No set outgrows `limit`.
pub(crate) fn saturate<'a>(
    arcs: impl IntoIterator<Item = &'a Arc>,
    limit: &Region,
    reached: &mut Region,
    mut grow: impl FnMut(&Arc, &Diagram, &Diagram) -> Diagram,
) {
    let arcs = arcs.into_iter().filter(|arc| reached[arc.name.from] != limit[arc.name.from]).collect_vec();
    budget::spend(1 + arcs.len() / 4);
    let mut entering = FxHashMap::<usize, Vec<usize>>::default();
    arcs.iter().enumerate().for_each(|(index, arc)| entering.entry(arc.name.to).or_default().push(index));
    let mut chain = Chain::new((0..arcs.len()).filter(|&index| !reached[arcs[index].name.to].is_empty()));
    while let Some(arc) = chain.next().map(|index| arcs[index]) {
        let ProductArc { from, to, .. } = arc.name;
        if reached[from] != limit[from] {
            let grown = grow(arc, &reached[from], &reached[to]);
            if grown != reached[from] {
                reached[from] = grown;
                chain.again(entering.get(&from).map_or(&[], |entering| entering));
            }
        }
    }
}
