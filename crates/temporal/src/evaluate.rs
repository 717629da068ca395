//! The bounds of state formulas, from those of their operands.

use std::ops::Range;
use std::rc::Rc;

use absint_answer::{Bounds, Claim, Derivation, Must, Refinement, Region};
use absint_arith::Set;
use absint_budget::{self as budget, Stop};
use absint_logic::{Atom, Closure, Id, Node, World};
use absint_program::Location;
use absint_system::{Effort, Problem, bounds_of_atom};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::counters::Determinised;
use crate::model::Model;
use crate::structure::{Structure, initial_region};

/// The bounds of a formula at each place.
pub(crate) type Valuation = Rc<[Bounds]>;

/// The states for which bounds are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Initial,
    Reachable,
}

/// How a path formula that is not CTL is reduced to questions for the solver.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Prophecies {
    Truth,
    Counter,
}

/// One pass over a formula, at one level of effort.
pub(crate) struct Evaluator<'a> {
    pub problem: &'a Problem<'a>,
    pub model: &'a Model<'a>,
    /// The problem's formulas, and those that are added here.
    pub closure: Closure,
    prophecies: Prophecies,
    pub effort: Effort,
    pub structure: Rc<Structure>,
    pub determinised: Option<Rc<Determinised>>,
    /// The ids of the formulas in the question, as opposed to those added here.
    asked: Range<u32>,
    earlier: Vec<Rc<Structure>>,
    pub known: FxHashMap<(Id, Scope), Valuation>,
    pub refinement: Option<Vec<Refinement>>,
    claims: Vec<Claim>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        model: &'a Model<'a>,
        prophecies: Prophecies,
        effort: Effort,
    ) -> Evaluator<'a> {
        let structure = Rc::new(Structure::of(model, effort));
        let asked = 0..problem.closure.ids().count() as u32;
        let mut evaluator = Evaluator {
            problem,
            model,
            closure: problem.closure.clone(),
            prophecies,
            effort,
            structure,
            determinised: None,
            asked,
            earlier: Vec::new(),
            known: FxHashMap::default(),
            refinement: None,
            claims: Vec::new(),
        };
        for group in evaluator.closure.past_groups() {
            let refined = evaluator.remembering(&group);
            evaluator.move_to(refined);
        }
        evaluator
    }

    /// Goes on in a refinement of the present structure, where all that is known still holds.
    fn move_to(&mut self, refined: Structure) {
        // The refinement has prophecies of its own, and formulas about the old ones are of no more use.
        self.known.retain(|(id, _), _| self.asked.contains(&id.0));
        for valuation in self.known.values_mut() {
            *valuation = refined.layer.parents.iter().map(|&parent| valuation[parent].clone()).collect();
        }
        self.earlier.push(std::mem::replace(&mut self.structure, Rc::new(refined)));
        self.determinised = None;
    }

    pub fn into_derivation(self) -> Derivation {
        let layers =
            self.earlier.iter().chain([&self.structure]).map(|structure| structure.layer.clone()).collect();
        Derivation {
            closure: self.closure,
            root: self.problem.root,
            focus: self.model.focus.clone(),
            layers,
            claims: self.claims,
            refinement: self.refinement,
        }
    }

    pub fn care(&self, scope: Scope) -> Region {
        match scope {
            Scope::Initial => initial_region(self.model, &self.structure.layer),
            Scope::Reachable => self.structure.layer.invariant.clone(),
        }
    }

    /// The bounds of a state formula. They hold for the states in `scope`.
    pub fn evaluate(&mut self, id: Id, scope: Scope) -> Valuation {
        if let Some(known) = self.known.get(&(id, Scope::Reachable)).or_else(|| self.known.get(&(id, scope)))
        {
            return known.clone();
        }
        let structure = self.structure.clone();
        let valuation = match self.closure[id].clone() {
            Node::True | Node::False => {
                self.tabulate(scope, |_, _| Bounds::exactly(Set::truth(id == Id::TRUE)))
            }
            Node::Atom(test @ Atom::Test(_)) => {
                let bounds = bounds_of_atom(self.model.program, &test, self.model.program.start());
                self.tabulate(scope, |_, care| bounds.simplified_within(care))
            }
            Node::Atom(atom) => self.tabulate(scope, |place, care| match &structure.layer.places[place] {
                place if place.halted && atom == Atom::Terminated => Bounds::exactly(Set::all()),
                place => self.model.atom(&atom, place.location).simplified_within(care),
            }),
            Node::NotAtom(_) | Node::ForAll(..) | Node::Greatest(_) | Node::AllBefore(_) => {
                let negation = self.evaluate(!id, scope);
                self.tabulate(scope, |place, care| negation[place].negated(care))
            }
            Node::And(operands) => self.connect(&operands, scope, true),
            Node::Or(operands) => self.connect(&operands, scope, false),
            Node::Exists(World::Program, Id::TRUE)
                if self.model.question.always_has_path(self.model.program) =>
            {
                self.evaluate(Id::TRUE, scope)
            }
            Node::Exists(world, path) => self.exists(id, world, path, scope),
            Node::Least(_) | Node::SomeBefore(_) => {
                let (valuation, play) = self.by_game(id, scope);
                self.claims.push(Claim { game: Some(play), ..self.claim(id, scope, &valuation) });
                valuation
            }
            _ => unreachable!("only state formulas are evaluated"),
        };
        self.known.insert((id, scope), valuation.clone());
        valuation
    }

    /// By halves, so that a long list does not have its growing region simplified for each operand.
    fn connect(&mut self, operands: &[Id], scope: Scope, is_conjunction: bool) -> Valuation {
        if let &[only] = operands {
            return self.evaluate(only, scope);
        }
        if let Some(named) = self.locations_named(operands, is_conjunction) {
            let places = &self.structure.layer.places;
            return self.tabulate(scope, |place, _| {
                Bounds::exactly(Set::truth(named.contains(&places[place].location) != is_conjunction))
            });
        }
        let (operation, decisive): (fn(&Set, &Set) -> Set, _) =
            if is_conjunction { (Set::intersect, false) } else { (Set::union, true) };
        let (first, second) = operands.split_at(operands.len().div_ceil(2));
        let (first, settled) =
            (self.connect(first, scope, is_conjunction), Bounds::exactly(Set::truth(decisive)));
        if first.iter().zip(&self.care(scope)).all(|(bounds, care)| care.is_empty() || *bounds == settled) {
            return first;
        }
        let second = self.connect(second, scope, is_conjunction);
        self.tabulate(scope, |place, care| {
            first[place].combine(&second[place], operation).simplified_within(care)
        })
    }

    /// The locations, if each operand says that the program is at one, or each that it is not.
    /// Safety has an operand for each assertion, and a pass over the places for each would be quadratic.
    fn locations_named(&self, operands: &[Id], is_negated: bool) -> Option<FxHashSet<Location>> {
        let place = |&id: &Id| match &self.closure[if is_negated { !id } else { id }] {
            Node::Atom(Atom::At(name)) => self.model.program.place(name),
            _ => None,
        };
        operands
            .iter()
            .map(place)
            .collect::<Option<Vec<_>>>()
            .map(|places| places.into_iter().flatten().collect())
    }

    fn exists(&mut self, formula: Id, world: World, path: Id, scope: Scope) -> Valuation {
        let _span = tracing::debug_span!("formula", id = formula.0).entered();
        let uses_counters =
            self.prophecies == Prophecies::Counter && world == World::Program && !self.is_ctl(path);
        let (mut truth_prophecies, mut counter_prophecies) = (None, None);
        let valuation = if uses_counters {
            let (valuation, account) = self.by_counters(path, scope);
            counter_prophecies = Some(account);
            valuation
        } else {
            let (valuation, products) = self.by_tableau(world, path, scope);
            truth_prophecies = Some(products);
            valuation
        };
        self.claims.push(Claim {
            truth_prophecies,
            counter_prophecies,
            ..self.claim(formula, scope, &valuation)
        });
        valuation
    }

    /// A claim that has no evidence yet.
    fn claim(&self, formula: Id, scope: Scope, valuation: &Valuation) -> Claim {
        let open_places = valuation.iter().filter(|bounds| !bounds.is_plainly_exact()).count();
        tracing::info!(
            open_places,
            "bounded {}",
            self.closure.formula(formula).text(self.model.program.variables())
        );
        Claim {
            formula,
            layer: self.earlier.len(),
            care: self.care(scope),
            bounds: valuation.to_vec(),
            truth_prophecies: None,
            counter_prophecies: None,
            game: None,
        }
    }

    /// Whether `path` is at most one temporal operator on state formulas.
    fn is_ctl(&self, path: Id) -> bool {
        self.closure.is_state(path)
            || self.closure[path].operands().into_iter().all(|operand| self.closure.is_state(operand))
    }

    /// Computes bounds at each place that has states in `scope`, from its index and those states.
    /// A place where that takes too long is left unknown.
    pub fn tabulate(&self, scope: Scope, mut bounds_at: impl FnMut(usize, &Set) -> Bounds) -> Valuation {
        let at = |(place, care): (usize, &Set)| match care.is_empty() {
            true => Bounds::default(),
            // Past the time limit nothing new is found, but what has been must still be put together.
            false if budget::stopped().is_some() => bounds_at(place, care),
            false => budget::attempt(self.effort.steps(40), || bounds_at(place, care))
                .unwrap_or_else(|_| Bounds::unknown()),
        };
        self.care(scope).iter().enumerate().map(at).collect()
    }

    /// The bounds that a solver found for the places with states in `scope`, in order, simplified.
    pub fn tabulate_found(&self, scope: Scope, found: impl IntoIterator<Item = Bounds>) -> Valuation {
        let mut found = found.into_iter();
        let by_place: Vec<Option<Bounds>> =
            self.care(scope).iter().map(|care| if care.is_empty() { None } else { found.next() }).collect();
        self.tabulate(scope, |place, care| {
            let Some(bounds) = &by_place[place] else { return Bounds::unknown() };
            let coarse = || bounds.coarsened().simplified_within(care);
            match budget::attempt(self.effort.steps(30), || bounds.simplified_within(care)) {
                Ok(simplified) => simplified,
                Err(Stop::Effort) => budget::attempt(self.effort.steps(0) / 2, coarse).unwrap_or_else(|_| {
                    Bounds { must: Must::proving(bounds.must.proved().simplest(1)), ..Bounds::unknown() }
                }),
                Err(_) => coarse(),
            }
        })
    }

    /// The bounds, at `place`, of a conjunction of state formulas.
    pub fn label(&mut self, conjuncts: impl IntoIterator<Item = Id>, place: usize) -> Bounds {
        let mut label = Bounds::exactly(Set::all());
        for conjunct in conjuncts {
            if !label.may.possible().is_empty() {
                label = label.combine(&self.evaluate(conjunct, Scope::Reachable)[place], Set::intersect);
            }
        }
        label
    }
}
