//! The runs of some length, with the automaton of a path formula, as terms. The cycle may begin at any
//! position, so a longer bound finds all that a shorter one does (Biere, Heljanko, Junttila, Latvala and
//! Schuppan, 2006).

use std::collections::{BTreeMap, BTreeSet};

use absint_arith::{Comparison, Expr, Var};
use absint_logic::{Atom, Clause, History, Id, Node, Numbering, Obligations, Tableau};
use absint_program::{BlockId, Edge, Location};
use absint_system::{Problem, locations_where};
use absint_terms::{Boolean, Integer, Reading, Substitution, Terms, Variable};
use itertools::Itertools;

use crate::steady::Steady;

/// A state of the run, and the step that leaves it.
pub(crate) struct Position {
    /// Each location where it can be, with the condition that it is there. Likewise for the automaton.
    pub locations: BTreeMap<Location, Boolean>,
    states: BTreeMap<usize, Boolean>,
    /// For the variables that are live at one of the locations.
    pub store: BTreeMap<Var, Integer>,
    pub steps: Vec<Step>,
    /// That nothing more is asked from here on.
    pub exits: Boolean,
    pub begins_cycle: Boolean,
    in_cycle: Boolean,
}

pub(crate) struct Step {
    pub block: BlockId,
    pub is_taken: Boolean,
    pub choices: Vec<Integer>,
}

pub(crate) struct Unrolling<'p> {
    problem: &'p Problem<'p>,
    pub steady: Steady,
    /// For each state of the automaton, its clauses with their next states. One that asks no more has none.
    automaton: Vec<Vec<(Clause, Option<usize>)>>,
    pairs: Vec<(Id, Id)>,
    has_cycles: bool,
    pub positions: Vec<Position>,
    /// That the positions so far are a run; and that the run up to one of them settles the formula.
    is_run: Boolean,
    has_exited: Vec<Boolean>,
    /// For each until, the conditions under which the cycle fulfils it at each position.
    fulfilled: BTreeMap<Id, Vec<Boolean>>,
}

impl<'p> Unrolling<'p> {
    /// The runs that satisfy `path`. Unless it `has_cycles`, only those that a finite part settles.
    pub fn new(problem: &'p Problem<'p>, path: Id, has_cycles: bool) -> Unrolling<'p> {
        let (Problem { program, question, closure, .. }, history) = (problem, History::new());
        let (recurring, start) = closure.recurring_apart(path);
        let may_exit = recurring.is_empty() && question.always_has_path(program);
        let (mut tableau, mut states, mut automaton) =
            (Tableau::new(closure, &history), Numbering::<Obligations>::default(), Vec::new());
        states.number(start);
        while let Some(obligations) = states.values.get(automaton.len()) {
            let clauses = tableau.edges(obligations).into_iter().map(|clause| {
                let next = (!may_exit || !clause.next.is_empty()).then(|| states.number(clause.next.clone()));
                (clause, next)
            });
            automaton.push(clauses.collect_vec());
        }
        let fulfilled = automaton
            .iter()
            .flatten()
            .flat_map(|entry| &entry.0.postponed)
            .map(|&until| (until, Vec::new()))
            .collect();
        let pairs = problem
            .fairness
            .iter()
            .copied()
            .chain(recurring.into_iter().map(|grant| (Id::TRUE, grant)))
            .collect();
        let mut steady = Steady::new(has_cycles);
        let (is_run, positions, has_exited) = (steady.terms.truth(true), Vec::new(), Vec::new());
        let mut unrolling = Unrolling {
            problem,
            steady,
            automaton,
            pairs,
            has_cycles,
            positions,
            is_run,
            has_exited,
            fulfilled,
        };
        unrolling.begin();
        unrolling
    }

    fn begin(&mut self) {
        let program = self.problem.program;
        let mut first = self.position([program.start()].into(), [0].into());
        if program.has_set_up() {
            let next = self.position(targets(self.problem, &first), [0].into());
            let never = self.terms().truth(false);
            self.is_run = self.step(&mut first, &next, never);
            first = next;
        }
        let assumed = self.label(self.problem.assumption, &first);
        self.is_run = self.steady.terms.and(vec![self.is_run, assumed]);
        self.add(first);
    }

    /// Makes the runs one step longer, and says whether there can be any.
    pub fn extend(&mut self) -> bool {
        let Some(mut last) = self.positions.pop() else { return false };
        let clauses = last.states.iter().flat_map(|(&state, &is_there)| {
            self.automaton[state]
                .iter()
                .filter_map(move |(clause, next)| Some((clause.clone(), (*next)?, is_there)))
        });
        let clauses = clauses.collect_vec();
        let next = self.position(targets(self.problem, &last), clauses.iter().map(|entry| entry.1).collect());
        let (in_cycle, mut ways) = (last.in_cycle, Vec::new());
        for (clause, state, is_there) in &clauses {
            let now = clause
                .now
                .iter()
                .map(|&id| self.label(id, &last))
                .chain([*is_there, next.states[state]])
                .collect();
            ways.push(self.terms().and(now));
        }
        for (until, positions) in &mut self.fulfilled {
            let fulfilling = clauses
                .iter()
                .zip(&ways)
                .filter(|entry| !entry.0.0.postponed.contains(until))
                .map(|entry| *entry.1);
            let fulfils = self.steady.terms.or(fulfilling.collect());
            positions.push(self.steady.terms.and(vec![in_cycle, fulfils]));
        }
        let conjuncts = vec![self.is_run, self.terms().or(ways), self.step(&mut last, &next, in_cycle)];
        self.is_run = self.terms().and(conjuncts);
        self.positions.push(last);
        self.add(next);
        self.steady.terms.as_truth(self.is_run) != Some(false)
    }

    pub fn goal_count(&self) -> usize {
        self.pairs.len() + self.fulfilled.len()
    }

    /// For each position, that the run up to it settles the formula.
    pub fn exits(&self) -> &[Boolean] {
        &self.has_exited
    }

    /// That the run is accepted, since its last position is where the cycle begins, a round later.
    pub fn closes(&mut self) -> Boolean {
        let positions = std::mem::take(&mut self.positions);
        let Some((last, earlier)) = positions.split_last().filter(|_| self.has_cycles) else {
            self.positions = positions;
            return self.terms().truth(false);
        };
        let mut conjuncts =
            vec![self.is_run, earlier.last().map_or(self.terms().truth(false), |position| position.in_cycle)];
        for position in earlier {
            let mut same = vec![
                self.alike(&position.locations, &last.locations),
                self.alike(&position.states, &last.states),
            ];
            for (value, &later) in
                position.store.iter().filter_map(|(var, &value)| Some((value, last.store.get(var)?)))
            {
                let drift = self.steady.drift(value).0;
                let shifted = self.terms().sum(vec![value, drift]);
                same.extend([self.steady.equal(later, shifted), self.steady.gains(later, drift)]);
            }
            conjuncts.push(self.implies(position.begins_cycle, same));
        }
        for positions in self.fulfilled.values() {
            conjuncts.push(self.steady.terms.or(positions.clone()));
        }
        for (request, grant) in self.pairs.clone() {
            let (mut granted, mut unrequested) = (Vec::new(), Vec::new());
            for position in earlier {
                let [grants, is_silent] = [grant, !request].map(|id| self.label(id, position));
                granted.push(self.terms().and(vec![position.in_cycle, grants]));
                unrequested.push(self.implies(position.in_cycle, vec![is_silent]));
            }
            granted.push(self.terms().and(unrequested));
            conjuncts.push(self.terms().or(granted));
        }
        self.positions = positions;
        self.terms().and(conjuncts)
    }

    /// That `test` has this `truth` of `store` in every round.
    pub fn test(&mut self, test: &Expr, truth: bool, store: &BTreeMap<Var, Integer>) -> Boolean {
        let test = Reading::new(self.terms()).boolean(test);
        // A test that may divide by zero may have either value.
        if self.steady.terms.variables_within(test).any(|variable| matches!(variable, Variable::Choice(_))) {
            return self.terms().truth(false);
        }
        let value = |_: &mut Terms, variable| {
            if let Variable::State(var) = variable { store.get(&var).copied() } else { None }
        };
        let test = Substitution::new(self.terms(), value).boolean(test);
        self.steady.stays(test, truth)
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.steady.terms
    }

    fn position(&mut self, locations: BTreeSet<Location>, states: BTreeSet<usize>) -> Position {
        let live = locations
            .iter()
            .flat_map(|location| self.problem.live()[location.index()].iter())
            .collect::<BTreeSet<_>>();
        let never = self.terms().truth(false);
        Position {
            store: live.into_iter().map(|var| (var, self.steady.variable())).collect(),
            locations: self.one_of(locations),
            states: self.one_of(states),
            steps: Vec::new(),
            exits: never,
            begins_cycle: never,
            in_cycle: never,
        }
    }

    /// For each of the `options`, a condition that excludes the others.
    fn one_of<T: Ord>(&mut self, options: BTreeSet<T>) -> BTreeMap<T, Boolean> {
        let (selector, count) = (self.steady.variable(), options.len());
        let is_selected = |(option, number): (T, i64)| {
            let number = self.terms().constant(number);
            (option, if count == 1 { self.terms().truth(true) } else { self.steady.equal(selector, number) })
        };
        options.into_iter().zip(0..).map(is_selected).collect()
    }

    fn add(&mut self, mut position: Position) {
        let exits = position.states.iter().flat_map(|(&state, &is_there)| {
            self.automaton[state]
                .iter()
                .filter(|entry| entry.1.is_none())
                .map(move |entry| (entry.0.now.clone(), is_there))
        });
        let exits = exits.collect_vec().into_iter().map(|(now, is_there)| {
            let conjuncts = now.into_iter().map(|id| self.label(id, &position)).chain([is_there]).collect();
            self.terms().and(conjuncts)
        });
        let exits = exits.collect();
        position.exits = self.terms().or(exits);
        self.has_exited.push(self.steady.terms.and(vec![self.is_run, position.exits]));
        if self.has_cycles {
            let sides = [self.steady.variable(), self.terms().constant(0)];
            let before = self.positions.last().map_or(position.in_cycle, |position| position.in_cycle);
            let conjuncts = vec![self.terms().compare(Comparison::Gt, sides), self.terms().not(before)];
            position.begins_cycle = self.terms().and(conjuncts);
            position.in_cycle = self.terms().or(vec![before, position.begins_cycle]);
        }
        self.positions.push(position);
    }

    /// That some block leads `from` one position `to` the next, and does so in every round if it is `in_cycle`.
    fn step(&mut self, from: &mut Position, to: &Position, in_cycle: Boolean) -> Boolean {
        let (problem, zero) = (self.problem, self.terms().constant(0));
        for edge in from.locations.keys().flat_map(|&location| exact_edges(problem, location)) {
            let live = &problem.live()[edge.to.index()];
            let action = edge.block.action(self.terms()).sliced(|var| live.contains(var));
            let chosen: BTreeMap<_, _> =
                action.choices.free().map(|choice| (choice, self.steady.variable())).collect();
            let action = action.substituted(self.terms(), |_, variable| match variable {
                Variable::State(var) => from.store.get(&var).copied(),
                Variable::Choice(choice) => Some(chosen.get(&choice).copied().unwrap_or(zero)),
            });
            let mut conjuncts = vec![
                from.locations[&edge.from],
                to.locations[&edge.to],
                self.steady.stays(action.guard, true),
            ];
            let mut drifts = Vec::new();
            for (value, after) in live.iter().filter_map(|var| {
                Some((action.assigned(var).or(from.store.get(&var).copied())?, to.store[&var]))
            }) {
                let drift = self.steady.drift(after).0;
                conjuncts.push(self.steady.equal(after, value));
                drifts.push(self.steady.gains(value, drift));
            }
            conjuncts.push(self.implies(in_cycle, drifts));
            from.steps.push(Step {
                block: edge.id,
                is_taken: self.terms().and(conjuncts),
                choices: chosen.into_values().collect(),
            });
        }
        self.terms().or(from.steps.iter().map(|step| step.is_taken).collect())
    }

    /// A condition that suffices for the state formula `id` at a position from which a block is taken.
    fn label(&mut self, id: Id, position: &Position) -> Boolean {
        let Problem { program, closure, .. } = self.problem;
        if let Some(locations) = locations_where(program, closure, id.primal()) {
            let there =
                position.locations.iter().filter(|entry| locations[entry.0.index()] == id.is_primal());
            return self.terms().or(there.map(|entry| *entry.1).collect());
        }
        match &closure[id] {
            node @ (Node::And(operands) | Node::Or(operands)) => {
                let operands = operands.iter().map(|&operand| self.label(operand, position)).collect();
                if let Node::And(_) = node { self.terms().and(operands) } else { self.terms().or(operands) }
            }
            Node::Atom(Atom::Test(test)) | Node::NotAtom(Atom::Test(test)) => {
                self.test(test, id.is_primal(), &position.store)
            }
            node => self.terms().truth(matches!(node, Node::True | Node::NotAtom(Atom::Terminated))),
        }
    }

    fn alike<T: Ord>(&mut self, first: &BTreeMap<T, Boolean>, second: &BTreeMap<T, Boolean>) -> Boolean {
        let both = first.iter().filter_map(|(option, &here)| Some(vec![here, *second.get(option)?]));
        let both = both.map(|both| self.terms().and(both)).collect();
        self.terms().or(both)
    }

    fn implies(&mut self, premise: Boolean, conclusions: Vec<Boolean>) -> Boolean {
        let either = vec![self.terms().not(premise), self.terms().and(conclusions)];
        self.terms().or(either)
    }
}

fn exact_edges<'p>(problem: &Problem<'p>, location: Location) -> Vec<Edge<'p>> {
    let is_exact = |edge: &Edge| {
        let live = &problem.live()[edge.to.index()];
        problem.program.is_exact_for(edge.id, |var| live.contains(var))
    };
    problem.program.edges_from(location).into_iter().filter(is_exact).collect()
}

fn targets(problem: &Problem, position: &Position) -> BTreeSet<Location> {
    position
        .locations
        .keys()
        .flat_map(|&location| exact_edges(problem, location))
        .map(|edge| edge.to)
        .collect()
}
