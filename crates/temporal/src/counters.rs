//! Counter prophecies (Cook, Khlaaf and Piterman, "On automation of CTL* verification for
//! infinite-state systems").
//!
//! Where a run can both stay in its component and leave it, a new variable predicts how often it
//! stays; a negative one means for ever. Where it can leave in several ways, another predicts
//! which. Every path of the program is a path of this determinised
//! program for some values, and a wrong guess blocks. There a path formula is approximated in CTL,
//! whose precondition speaks of the prophecies, and Z3 eliminates them from it.

use std::rc::Rc;

use absint_answer::{Bounds, CounterProphecies, GuidedMove, May, Must, Prediction, Prophecy};
use absint_arith::{Constraint, Cube, Linear, Set, Var};
use absint_logic::{Closure, Id, Node, Quantifier, World};
use absint_program::Transition;
use itertools::{Itertools, iproduct};
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::evaluate::{Evaluator, Scope, Valuation};
use crate::model::Edge;
use crate::structure::Structure;

/// Z3's resource units for one elimination at the first level of effort: about a second's worth.
const Z3_RESOURCES: u32 = 3_000_000;

pub(crate) struct Determinised {
    pub structure: Rc<Structure>,
    variables: Vec<Prophecy>,
    moves: Vec<GuidedMove>,
}

impl Evaluator<'_> {
    pub fn by_counters(&mut self, path: Id, scope: Scope) -> (Valuation, CounterProphecies) {
        let variables = self.determinised().variables.clone();
        let moves = self.determinised().moves.clone();
        let sufficient = sufficient(&mut self.closure, path);
        // A path that satisfies the formula is, for some guess, one on which its negation fails.
        let refutation = universal(&mut self.closure, !path);
        let valid = valid(&mut self.closure);
        let necessary = self.closure.and([valid, !refutation]);
        let (lower, upper) = (self.evaluate(sufficient, scope), self.evaluate(necessary, scope));
        let preconditions: Vec<Bounds> = lower
            .iter()
            .zip(upper.iter())
            .map(|(lower, upper)| Bounds { must: lower.must.clone(), may: upper.may.clone() })
            .collect();

        let hidden: Vec<Var> = variables.iter().map(|prophecy| prophecy.var).collect();
        let resources = Z3_RESOURCES << self.effort.0;
        let mut eliminated: FxHashMap<Set, Option<Set>> = FxHashMap::default();
        let mut eliminate = |set: &Set| match set.vars().any(|var| hidden.contains(&var)) {
            true => eliminated
                .entry(set.clone())
                .or_insert_with(|| absint_smt::eliminate_exists(set, &hidden, resources).ok())
                .clone(),
            false => Some(set.clone()),
        };
        let valuation = self.tabulate(scope, |place, care| {
            let Bounds { must, may } = &preconditions[place];
            Bounds {
                must: Must::proving(eliminate(must.proved()).unwrap_or_else(Set::empty)),
                may: May::covering(eliminate(may.possible()).unwrap_or_else(Set::all)),
            }
            .simplified_within(care)
        });
        (
            valuation,
            CounterProphecies { variables, moves, approximations: [sufficient, necessary], preconditions },
        )
    }

    pub fn determinised(&mut self) -> Rc<Determinised> {
        // Where the guards decide, a prophecy only foretells data. That seldom helps and is not cheap.
        let foretells_data = self.effort.0 > 0;
        self.determinised
            .get_or_insert_with(|| {
                Rc::new(determinise(&self.structure, self.model.program.variables().len(), foretells_data))
            })
            .clone()
    }
}

/// The guess has a fair infinite run.
fn valid(closure: &mut Closure) -> Id {
    closure.quantified(Quantifier::Some, World::Determinised, Id::TRUE)
}

/// The ACTL formula with `A` before each temporal operator. It implies `A path`.
fn universal(closure: &mut Closure, path: Id) -> Id {
    if closure.is_state(path) {
        return path;
    }
    let node = closure[path].clone();
    let operands: Vec<Id> = if node.is_past() {
        Vec::new()
    } else {
        node.operands().into_iter().map(|operand| universal(closure, operand)).collect()
    };
    let temporal = match node {
        Node::And(_) => return closure.and(operands),
        Node::Or(_) => return closure.or(operands),
        Node::Next(_) => closure.next(operands[0]),
        Node::Until(..) => closure.until(operands[0], operands[1]),
        Node::Release(..) => closure.release(operands[0], operands[1]),
        _ => path,
    };
    closure.quantified(Quantifier::All, World::Determinised, temporal)
}

/// A CTL formula that implies `E path`. Outer operators that distribute over `E` keep it.
fn sufficient(closure: &mut Closure, path: Id) -> Id {
    let temporal = match closure[path].clone() {
        Node::Or(operands) => {
            let operands = operands.into_iter().map(|operand| sufficient(closure, operand)).collect_vec();
            return closure.or(operands);
        }
        Node::Next(operand) => {
            let operand = sufficient(closure, operand);
            closure.next(operand)
        }
        Node::Until(stay, goal) if closure.is_state(stay) => {
            let goal = sufficient(closure, goal);
            closure.until(stay, goal)
        }
        _ => {
            let operands = [valid(closure), universal(closure, path)];
            return closure.and(operands);
        }
    };
    closure.quantified(Quantifier::Some, World::Determinised, temporal)
}

/// Adds the prophecies, numbered from `first`.
fn determinise(structure: &Structure, first: usize, foretells_data: bool) -> Determinised {
    let mut graph: DiGraph<(), (), usize> =
        DiGraph::from_edges(structure.leaving.iter().flatten().map(|edge| (edge.from, edge.to)));
    (graph.node_count()..structure.leaving.len()).for_each(|_| _ = graph.add_node(()));
    let mut component = vec![0; graph.node_count()];
    for (index, members) in petgraph::algo::kosaraju_scc(&graph).iter().enumerate() {
        members.iter().for_each(|member| component[member.index()] = index);
    }

    let (mut variables, mut moves) = (Vec::new(), Vec::new());
    let mut leaving = structure.leaving.clone();
    for (place, edges) in leaving.iter_mut().enumerate() {
        let (mut stays, mut exits): (Vec<Guided>, Vec<Guided>) =
            edges.drain(..).map(unguided).partition(|(edge, _)| component[edge.to] == component[place]);
        let mut prophecy = |predicts| {
            let var = Var::new(first + variables.len());
            variables.push(Prophecy { var, place, predicts });
            var
        };
        let overlap =
            |(a, _): &Guided, (b, _): &Guided| a.transition.enabled().meets(&b.transition.enabled());
        // A run leaves the component once at most, so one value can say by which edge.
        if exits.iter().tuple_combinations().any(|(a, b)| overlap(a, b)) {
            let choice = Linear::from(prophecy(Prediction::Exit));
            exits = exits
                .iter()
                .zip(0..)
                .filter_map(|(exit, index)| guided(exit, Constraint::zero(choice.clone().plus(-index)), None))
                .collect();
        }
        if iproduct!(&stays, &exits).any(|(stay, exit)| foretells_data || overlap(stay, exit)) {
            let counter = prophecy(Prediction::Stays);
            let count = Linear::from(counter);
            let counted = |stay| guided(stay, Constraint::positive(count.clone()), Some(counter));
            stays = stays
                .iter()
                .flat_map(|stay| [counted(stay), guided(stay, Constraint::positive(-&count), None)])
                .flatten()
                .collect();
            exits =
                exits.iter().filter_map(|exit| guided(exit, Constraint::zero(count.clone()), None)).collect();
        }
        for (edge, outline) in stays.into_iter().chain(exits) {
            edges.push(edge);
            moves.push(outline);
        }
    }
    Determinised {
        structure: Rc::new(Structure { layer: structure.layer.clone(), leaving, ..*structure }),
        variables,
        moves,
    }
}

/// An edge, with what the prophecies have added to it.
type Guided = (Edge, GuidedMove);

fn unguided(edge: Edge) -> Guided {
    let Edge { from, to, block, .. } = edge;
    (edge, GuidedMove { from, to, block, guards: Vec::new(), counts_down: None })
}

/// `edge`, taken only where a prophecy agrees.
fn guided((edge, outline): &Guided, guard: Constraint, counts_down: Option<Var>) -> Option<Guided> {
    let update = counts_down.map(|counter| (counter, Linear::from(counter).plus(-1)));
    let transition = Transition::new(Cube::new([guard.clone()])?, update).then(&edge.transition)?;
    let guards = outline.guards.iter().cloned().chain([guard]).collect();
    Some((Edge { transition, ..*edge }, GuidedMove { guards, counts_down, ..*outline }))
}
