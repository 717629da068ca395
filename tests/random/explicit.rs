//! An explicit-state checker for CTL* with past operators and fairness. It shares no algorithm
//! with the engine: it runs blocks, and guesses the truth of every temporal subformula.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use absint_arith::Int;
use absint_logic::{Atom, Binary, Fairness, Formula, Quantifier, Unary};
use absint_program::{Location, Program};
use petgraph::graphmap::DiGraphMap;

use crate::generate::CHOICES;

pub type State = (Location, Vec<Int>);

/// Larger state spaces are not checked.
const MOST_STATES: usize = 1500;

#[derive(Clone)]
struct Node {
    state: State,
    terminated: bool,
    /// The truth of the quantified subformulas done so far, in the order of `Kripke::done`.
    truths: Vec<bool>,
    successors: Vec<usize>,
}

pub struct Kripke<'a> {
    program: &'a Program,
    fairness: &'a [Fairness],
    nodes: Vec<Node>,
    initial: Vec<usize>,
    done: Vec<&'a Formula>,
}

/// The values reachable from `roots`, which come first, each with the indices of its successors.
pub fn explore<T: Clone + Eq + Hash>(
    roots: Vec<T>,
    limit: usize,
    next: impl Fn(&T) -> Vec<T>,
) -> Option<Vec<(T, Vec<usize>)>> {
    let mut index: HashMap<T, usize> = roots.iter().cloned().zip(0..).collect();
    let mut found: Vec<(T, Vec<usize>)> = roots.into_iter().map(|root| (root, Vec::new())).collect();
    for at in 0..limit {
        let Some((value, _)) = found.get(at) else { return Some(found) };
        for successor in next(value) {
            let number = *index.entry(successor.clone()).or_insert(found.len());
            if number == found.len() {
                found.push((successor, Vec::new()));
            }
            found[at].1.push(number);
        }
    }
    None
}

pub fn successors(program: &Program, (location, store): &State) -> Vec<State> {
    let edges = program.edges_from(*location);
    let runs = edges.iter().flat_map(|edge| {
        CHOICES.filter_map(|choice| Some((edge.to, edge.block.run(store, &mut || Int::new(choice))?)))
    });
    runs.collect::<BTreeSet<_>>().into_iter().collect()
}

impl<'a> Kripke<'a> {
    pub fn new(program: &'a Program, fairness: &'a [Fairness], initial: Vec<State>) -> Option<Kripke<'a>> {
        let count = initial.len();
        let node = |(index, (state, successors)): (usize, (State, Vec<usize>))| {
            let terminated = successors.is_empty();
            Node {
                state,
                terminated,
                truths: Vec::new(),
                successors: if terminated { vec![index] } else { successors },
            }
        };
        let nodes = explore(initial, MOST_STATES, |state| successors(program, state))?
            .into_iter()
            .enumerate()
            .map(node)
            .collect();
        Some(Kripke { program, fairness, nodes, initial: (0..count).collect(), done: Vec::new() })
    }

    /// The truth of a state formula in each initial state, unless there are too many histories.
    pub fn check(mut self, formula: &'a Formula) -> Option<Vec<bool>> {
        self.label(formula)?;
        Some(self.initial.iter().map(|&node| self.value(formula, node, &[], 0)).collect())
    }

    fn label(&mut self, formula: &'a Formula) -> Option<()> {
        formula.operands().iter().try_for_each(|operand| self.label(operand))?;
        let Formula::Quantified(quantifier, path) = formula else { return Some(()) };
        let mut temporal = Vec::new();
        collect_temporal(path, &mut temporal);
        let guesses = Guesses { kripke: self, temporal: &temporal };
        let fair = guesses.with_fair_path();
        // The guesses that agree with the history, found by a subset construction.
        let roots = self
            .initial
            .iter()
            .map(|&node| {
                (node, guesses.all().filter(|&guess| guesses.can_start(node, guess)).collect::<Vec<u32>>())
            })
            .collect();
        let has_past = temporal.iter().any(|formula| is_past(formula));
        let step = |(node, possible): &(usize, Vec<u32>)| {
            let follows = |next: Position| {
                !has_past || possible.iter().any(|&earlier| guesses.can_follow((*node, earlier), next))
            };
            self.nodes[*node]
                .successors
                .iter()
                .map(|&next| (next, guesses.all().filter(|&guess| follows((next, guess))).collect()))
                .collect()
        };
        let unfolded = explore(roots, 4 * MOST_STATES, step)?;
        let wanted = *quantifier == Quantifier::Some;
        let relabel = |((node, possible), successors): ((usize, Vec<u32>), Vec<usize>)| {
            let witnessed = possible
                .iter()
                .any(|&guess| fair.contains(&(node, guess)) && guesses.value(path, (node, guess)) == wanted);
            let mut node = Node { successors, ..self.nodes[node].clone() };
            node.truths.push(witnessed == wanted);
            node
        };
        self.nodes = unfolded.into_iter().map(relabel).collect();
        self.done.push(formula);
        Some(())
    }

    /// Bit `i` of `guess` is the truth of `temporal[i]`.
    fn value(&self, formula: &Formula, node: usize, temporal: &[&Formula], guess: u32) -> bool {
        let value = |operand: &Formula| self.value(operand, node, temporal, guess);
        let position =
            |list: &[&Formula]| list.iter().position(|&listed| std::ptr::eq(listed, formula)).unwrap();
        let Node { state: (location, store), terminated, truths, .. } = &self.nodes[node];
        match formula {
            Formula::Truth(truth) => *truth,
            Formula::Atom(Atom::Test(expr)) => !expr.evaluate(store, &mut || unreachable!()).is_zero(),
            Formula::Atom(Atom::Terminated) => *terminated,
            Formula::Atom(Atom::At(name)) => self.program.location_name(*location) == name,
            Formula::Atom(_) | Formula::Modal(..) | Formula::Fixpoint(..) | Formula::Variable(_) => {
                unreachable!("not CTL*")
            }
            Formula::Not(operand) => !value(operand),
            Formula::And(operands) => operands.iter().all(value),
            Formula::Or(operands) => operands.iter().any(value),
            Formula::Implies(operands) => !value(&operands[0]) || value(&operands[1]),
            Formula::Iff(operands) => value(&operands[0]) == value(&operands[1]),
            Formula::Quantified(..) => truths[position(&self.done)],
            Formula::Unary(..) | Formula::Binary(..) => guess >> position(temporal) & 1 == 1,
        }
    }
}

fn collect_temporal<'a>(formula: &'a Formula, found: &mut Vec<&'a Formula>) {
    if formula.is_open() {
        found.extend(matches!(formula, Formula::Unary(..) | Formula::Binary(..)).then_some(formula));
        formula.operands().iter().for_each(|operand| collect_temporal(operand, found));
    }
}

fn is_past(formula: &Formula) -> bool {
    matches!(
        formula,
        Formula::Unary(Unary::Previous | Unary::Once | Unary::Historically, _)
            | Formula::Binary(Binary::Since | Binary::BackTo, _)
    )
}

/// A node with a guess of the truth of each temporal subformula.
type Position = (usize, u32);

struct Guesses<'a> {
    kripke: &'a Kripke<'a>,
    temporal: &'a [&'a Formula],
}

impl Guesses<'_> {
    fn all(&self) -> std::ops::Range<u32> {
        0..1 << self.temporal.len()
    }

    fn value(&self, formula: &Formula, (node, guess): Position) -> bool {
        self.kripke.value(formula, node, self.temporal, guess)
    }

    /// The truth of a fixpoint operator at a position, given its truth at the neighbouring one.
    fn unfolded(&self, formula: &Formula, at: Position, neighbour: bool) -> bool {
        let operand = |index: usize| self.value(&formula.operands()[index], at);
        match formula {
            Formula::Unary(Unary::Finally | Unary::Once, _) => operand(0) || neighbour,
            Formula::Unary(_, _) => operand(0) && neighbour,
            Formula::Binary(Binary::Release, _) => operand(1) && (operand(0) || neighbour),
            _ => operand(1) || (operand(0) && neighbour),
        }
    }

    /// Whether an operator is true when its unfolding goes on without end, or back to the start.
    fn is_weak(formula: &Formula) -> bool {
        matches!(
            formula,
            Formula::Unary(Unary::Globally | Unary::Historically, _)
                | Formula::Binary(Binary::WeakUntil | Binary::Release | Binary::BackTo, _)
        )
    }

    fn can_start(&self, node: usize, guess: u32) -> bool {
        self.temporal.iter().filter(|formula| is_past(formula)).all(|formula| {
            let first = !matches!(formula, Formula::Unary(Unary::Previous, _))
                && self.unfolded(formula, (node, guess), Self::is_weak(formula));
            self.value(formula, (node, guess)) == first
        })
    }

    fn can_follow(&self, now: Position, next: Position) -> bool {
        self.temporal.iter().all(|formula| {
            let (here, there) = if is_past(formula) { (next, now) } else { (now, next) };
            let expected = match formula {
                Formula::Unary(Unary::Next | Unary::Previous, operand) => self.value(operand, there),
                _ => self.unfolded(formula, here, self.value(formula, there)),
            };
            self.value(formula, here) == expected
        })
    }

    /// The positions from which some fair path makes every guess come true.
    fn with_fair_path(&self) -> BTreeSet<Position> {
        let mut graph: DiGraphMap<Position, ()> = DiGraphMap::new();
        for (node, Node { successors, .. }) in self.kripke.nodes.iter().enumerate() {
            for (guess, &next, later) in itertools::iproduct!(self.all(), successors, self.all()) {
                if self.can_follow((node, guess), (next, later)) {
                    graph.add_edge((node, guess), (next, later), ());
                }
            }
        }
        let mut pending = self.on_fair_cycles(&graph, &graph.nodes().collect());
        let mut found: BTreeSet<Position> = pending.iter().copied().collect();
        while let Some(position) = pending.pop() {
            pending.extend(
                graph
                    .neighbors_directed(position, petgraph::Incoming)
                    .filter(|&earlier| found.insert(earlier)),
            );
        }
        found
    }

    fn on_fair_cycles(&self, graph: &DiGraphMap<Position, ()>, within: &BTreeSet<Position>) -> Vec<Position> {
        let inside: DiGraphMap<Position, ()> = within
            .iter()
            .flat_map(|&from| {
                graph.neighbors(from).filter(|to| within.contains(to)).map(move |to| (from, to))
            })
            .collect();
        let mut found = Vec::new();
        for members in petgraph::algo::kosaraju_scc(&inside) {
            let somewhere = |test: &dyn Fn(Position) -> bool| members.iter().any(|&at| test(at));
            // A guess against an operator's default has to be borne out at some point.
            let is_borne_out = |formula: &&Formula| {
                let default = Self::is_weak(formula);
                is_past(formula)
                    || matches!(formula, Formula::Unary(Unary::Next, _))
                    || somewhere(&|at| self.value(formula, at) == self.unfolded(formula, at, default))
            };
            if (members.len() == 1 && !inside.contains_edge(members[0], members[0]))
                || !self.temporal.iter().all(is_borne_out)
            {
                continue;
            }
            let starved: Vec<&Fairness> = self
                .kripke
                .fairness
                .iter()
                .filter(|pair| !somewhere(&|at| self.value(&pair.grant, at)))
                .collect();
            let allowed: BTreeSet<Position> = members
                .iter()
                .copied()
                .filter(|&at| !starved.iter().any(|pair| self.value(&pair.request, at)))
                .collect();
            found.extend(if allowed.len() == members.len() {
                members
            } else {
                self.on_fair_cycles(graph, &allowed)
            });
        }
        found
    }
}
