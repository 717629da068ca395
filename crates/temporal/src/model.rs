//! A program as a total transition system, without what cannot matter to the question.

use std::iter::repeat;
use std::sync::Arc;

use absint_answer::{Bounds, May, Must, Question};
use absint_arith::{Cube, Set};
use absint_budget as budget;
use absint_logic::{Atom, Closure, Id, Node};
use absint_program::{BlockId, Cases, Location, Program, Transition, VarSet, live_variables, solve_liveness};
use absint_system::{Effort, InitialStates, bounds_of_atom, bounds_of_condition, observed};
use petgraph::visit::{Bfs, Walker};

/// A move between places.
#[derive(Clone)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub transition: Transition,
    pub block: Option<BlockId>,
    /// False for a move that the program only may have: into a halted place, or by a block that is
    /// approximate or has too many cases.
    pub certain: bool,
}

#[derive(Clone)]
pub struct Model<'a> {
    pub program: &'a Program,
    pub question: &'a Question,
    /// Between places. Location `i` has places `2i` and, halted, `2i + 1`.
    pub edges: Vec<Edge>,
    /// For each location.
    pub live: Vec<Arc<VarSet>>,
    /// For each location, if runs halt there or a formula asks.
    terminated: Vec<Bounds>,
    observes_termination: bool,
    pub initial: InitialStates,
    /// The stores to which `initial` has been narrowed, if it has.
    pub focus: Option<Cube>,
    /// The limit on working out the blocks, if there is one, and whether it has left some only bounded.
    effort: Option<Effort>,
    pub(crate) is_coarse: bool,
}

pub(crate) fn place_of(location: Location, halted: bool) -> usize {
    2 * location.index() + usize::from(halted)
}

impl<'a> Model<'a> {
    /// The model for the formulas of `closure`, from the initial states that meet `assumption`.
    /// Unless `has_moves` or a formula needs them, only the initial states are worked out.
    /// What takes more than `effort` to work out is only bounded.
    pub fn new(
        program: &'a Program,
        question: &'a Question,
        closure: &Closure,
        assumption: Id,
        has_moves: bool,
        effort: Option<Effort>,
    ) -> Model<'a> {
        let observed = observed(program, closure);
        let (mut has_moves, mut observes_termination) = (has_moves, false);
        for id in closure.ids() {
            match &closure[id] {
                Node::Atom(Atom::Terminated) => (has_moves, observes_termination) = (true, true),
                Node::Exists(..) | Node::Least(_) | Node::SomeBefore(_) => has_moves = true,
                _ => {}
            }
        }
        let locations = program.locations().len();
        let live =
            if has_moves { live_variables(program, &observed) } else { vec![observed.clone(); locations] };
        let mut model = Model {
            program,
            question,
            edges: Vec::new(),
            live: Vec::new(),
            terminated: vec![Bounds::unknown(); locations],
            observes_termination,
            initial: InitialStates::default(),
            focus: None,
            effort,
            is_coarse: false,
        };
        if has_moves {
            let reachable = Bfs::new(program.graph(), program.start()).iter(program.graph());
            reachable
                .skip(usize::from(program.has_set_up()))
                .for_each(|location| model.add_edges(location, &live));
        }
        model.slice(observed);
        let most_cases = effort.map_or(usize::MAX, Effort::block_cases);
        model.initial = InitialStates::of(program, |location| &model.live[location.index()], most_cases)
            .meeting(|location| model.condition(closure, assumption, location));
        model.is_coarse |= model.initial.is_coarse;
        model
    }

    /// The model from the initial states in `focus` alone.
    pub fn focused(&self, focus: Cube) -> Model<'a> {
        let initial = self.initial.meeting(|_| Bounds::exactly(focus.clone().into()));
        Model { initial, focus: Some(focus), ..self.clone() }
    }

    /// Transitions that cover `block`, each with whether the block certainly has it.
    fn cases(&mut self, block: BlockId, live: &VarSet) -> impl Iterator<Item = (Transition, bool)> + use<> {
        let (is_live, most) = (|var| live.contains(var), self.effort.map_or(usize::MAX, Effort::block_cases));
        let Cases { certain, possible } = self.program.edge(block).block.cases(is_live, most);
        let is_exact = self.program.is_exact_for(block, is_live);
        self.is_coarse |= possible.is_some();
        certain.into_iter().zip(repeat(is_exact)).chain(possible.into_iter().flatten().zip(repeat(false)))
    }

    fn add_edges(&mut self, location: Location, live: &[VarSet]) {
        let (from, halted) = (place_of(location, false), place_of(location, true));
        let halts = self.question.halts_at(self.program, location);
        let needs_enabled = halts || (self.observes_termination && self.program.can_end_at(location));
        let first = self.edges.len();
        for edge in self.program.edges_from(location) {
            let (to, block) = (place_of(edge.to, false), Some(edge.id));
            let cases = self.cases(edge.id, &live[edge.to.index()]);
            self.edges.extend(cases.map(|(transition, certain)| Edge {
                from,
                to,
                transition,
                block,
                certain,
            }));
        }
        let leaving = &self.edges[first..];
        let terminated = match self.effort {
            _ if !needs_enabled => Ok(Bounds::default()),
            Some(effort) => budget::attempt(effort.steps(30 + leaving.len()), || stuck(leaving)),
            None => Ok(stuck(leaving)),
        };
        self.is_coarse |= terminated.is_err();
        let terminated = terminated.unwrap_or_else(|_| Bounds::unknown());
        self.terminated[location.index()] = terminated.clone();
        if !halts {
            return;
        }
        let halt = |from: usize, guard: &Cube, certain| Edge {
            from,
            to: halted,
            transition: Transition::guarded(guard.clone()),
            block: None,
            certain,
        };
        self.edges.extend(terminated.must.proved().cubes().iter().map(|guard| halt(from, guard, true)));
        self.edges.extend(
            terminated
                .may
                .possible()
                .cubes()
                .iter()
                .filter(|guard| !terminated.must.proved().covers(guard))
                .map(|guard| halt(from, guard, false)),
        );
        if !terminated.may.possible().is_empty() {
            self.edges.push(halt(halted, &Cube::all(), true));
        }
    }

    /// Equalities have been solved by now, so fewer variables are live than in the text.
    fn slice(&mut self, observed: VarSet) {
        let ends: Vec<_> = self.edges.iter().map(|edge| (edge.from / 2, edge.to / 2)).collect();
        let live = solve_liveness(vec![observed; self.terminated.len()], &ends, |index, after| {
            self.edges[index].transition.live_before(after)
        });
        for edge in &mut self.edges {
            edge.transition = edge.transition.sliced(&live[edge.to / 2]);
        }
        self.live = live.into_iter().map(Arc::new).collect();
    }

    /// The bounds, at `location`, of a formula made of atoms and connectives.
    pub fn condition(&self, closure: &Closure, id: Id, location: Location) -> Bounds {
        bounds_of_condition(closure, id, &|atom| self.atom(atom, location))
    }

    pub fn atom(&self, atom: &Atom, location: Location) -> Bounds {
        match atom {
            Atom::Initial => self
                .initial
                .at
                .iter()
                .find(|entry| entry.0 == location)
                .map(|entry| entry.1.clone())
                .unwrap_or_default(),
            Atom::Terminated => self.terminated[location.index()].clone(),
            _ => bounds_of_atom(self.program, atom, location),
        }
    }
}

/// The stores in which none of `edges` can be taken.
fn stuck(edges: &[Edge]) -> Bounds {
    let (mut surely_enabled, mut possibly_enabled) = (Set::empty(), Set::empty());
    for Edge { transition, certain, .. } in edges {
        if surely_enabled.is_plainly_all() {
            break;
        }
        let enabled = transition.enabled();
        if *certain {
            surely_enabled.extend(if transition.is_exact() {
                enabled.clone()
            } else {
                transition.sure_preimage(&Set::all())
            });
        }
        possibly_enabled.extend(enabled);
    }
    Bounds { must: Must::proving(surely_enabled), may: May::covering(possibly_enabled) }.negated(&Set::all())
}
