//! Finite partial models: Kripke structures with unknown propositions and may edges
//! (Bruns and Godefroid, 1999; Larsen and Thomsen, 1988).
//!
//! Every *must* edge is a *may* edge, and every state has a *may* edge.

use std::borrow::Cow;
use std::ops::Not;

use fixedbitset::FixedBitSet;

use crate::{Relation, set_where};

/// States are numbered from zero.
pub type State = u32;

/// The proposition that a state without edges is given, with a loop.
pub const TERMINATED: &str = "terminated";

/// Kleene's three values. The least is their conjunction, and the greatest their disjunction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Truth {
    False,
    Unknown,
    True,
}

impl From<bool> for Truth {
    fn from(value: bool) -> Truth {
        if value { Truth::True } else { Truth::False }
    }
}

impl Not for Truth {
    type Output = Truth;
    fn not(self) -> Truth {
        if self == Truth::Unknown { self } else { (self == Truth::False).into() }
    }
}

/// A truth value for each state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Valuation {
    /// Where it is true.
    pub must: FixedBitSet,
    /// Where it is not false.
    pub may: FixedBitSet,
}

impl Valuation {
    pub fn exactly(states: FixedBitSet) -> Valuation {
        Valuation { must: states.clone(), may: states }
    }

    pub fn at(&self, state: State) -> Truth {
        match (self.must[state as usize], self.may[state as usize]) {
            (true, _) => Truth::True,
            (false, true) => Truth::Unknown,
            (false, false) => Truth::False,
        }
    }

    pub fn is_definite(&self) -> bool {
        self.must == self.may
    }
}

/// Whether an edge is in every concretisation (`->`), or in some (`->?`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modality {
    Must,
    May,
}

impl Not for Modality {
    type Output = Modality;
    fn not(self) -> Modality {
        if self == Modality::Must { Modality::May } else { Modality::Must }
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    names: Names,
    propositions: Vec<String>,
    labels: Vec<Valuation>,
    initial: Vec<State>,
    environment: FixedBitSet,
    may: Relation,
    /// Missing if they are the *may* edges.
    must: Option<Relation>,
}

impl Model {
    pub fn state_count(&self) -> usize {
        self.names.ends.len()
    }

    pub fn states(&self) -> std::ops::Range<State> {
        0..self.state_count() as State
    }

    pub fn state_name(&self, state: State) -> &str {
        self.names.get(state)
    }

    /// Takes time in proportion to the model.
    pub fn state(&self, name: &str) -> Option<State> {
        self.states().find(|&state| self.state_name(state) == name)
    }

    /// In rising order.
    pub fn initial(&self) -> &[State] {
        &self.initial
    }

    /// The states at which the environment chooses.
    pub fn environment(&self) -> &FixedBitSet {
        &self.environment
    }

    pub fn add_environment(&mut self, states: impl IntoIterator<Item = State>) {
        self.environment.extend(states.into_iter().map(|state| state as usize));
    }

    /// The same states with these must edges, of which each needs one, and no others.
    pub fn with_edges(&self, edges: Relation) -> Model {
        let Model { names, propositions, labels, initial, environment, .. } = self;
        Model {
            names: names.clone(),
            propositions: propositions.clone(),
            labels: labels.clone(),
            initial: initial.clone(),
            environment: environment.clone(),
            may: edges,
            must: None,
        }
    }

    /// In a formula about the model, a proposition is the test of the variable with its index.
    pub fn propositions(&self) -> &[String] {
        &self.propositions
    }

    pub fn proposition(&self, name: &str) -> Option<usize> {
        self.propositions.iter().position(|proposition| proposition == name)
    }

    pub fn label(&self, proposition: usize) -> &Valuation {
        &self.labels[proposition]
    }

    /// The label of the proposition `name`, which is false everywhere if the model lacks it.
    pub fn label_named(&self, name: &str) -> Cow<'_, Valuation> {
        let nowhere = || Cow::Owned(Valuation::exactly(FixedBitSet::with_capacity(self.state_count())));
        self.proposition(name).map_or_else(nowhere, |index| Cow::Borrowed(self.label(index)))
    }

    pub fn edges(&self, modality: Modality) -> &Relation {
        self.must.as_ref().filter(|_| modality == Modality::Must).unwrap_or(&self.may)
    }

    pub fn has_may_edges(&self) -> bool {
        self.must.is_some()
    }

    /// Whether it is an ordinary Kripke structure.
    pub fn is_complete(&self) -> bool {
        !self.has_may_edges() && self.labels.iter().all(Valuation::is_definite)
    }
}

#[derive(Clone, Debug, Default)]
struct Names {
    text: String,
    ends: Vec<u32>,
}

impl Names {
    fn get(&self, state: State) -> &str {
        let start = state.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[state as usize] as usize]
    }
}

#[derive(Default)]
pub struct ModelBuilder {
    names: Names,
    propositions: Vec<String>,
    labels: Vec<Valuation>,
    initial: Vec<State>,
    environment: Vec<State>,
    required: Vec<(State, State)>,
    optional: Vec<(State, State)>,
}

impl ModelBuilder {
    /// A new state, in which every proposition is false. No other may have its name.
    pub fn add_state(&mut self, name: &str) -> State {
        self.names.text.push_str(name);
        self.names.ends.push(self.names.text.len() as u32);
        self.names.ends.len() as State - 1
    }

    pub fn state_name(&self, state: State) -> &str {
        self.names.get(state)
    }

    /// A new proposition. No other may have its name.
    pub fn add_proposition(&mut self, name: &str) -> usize {
        self.propositions.push(name.to_owned());
        self.labels.push(Valuation::default());
        self.labels.len() - 1
    }

    /// Raises the value of a proposition, which is false at first.
    pub fn label(&mut self, state: State, proposition: usize, value: Truth) {
        let Valuation { must, may } = &mut self.labels[proposition];
        for (set, least) in [(must, Truth::True), (may, Truth::Unknown)] {
            if value >= least {
                set.grow_and_insert(state as usize);
            }
        }
    }

    pub fn add_edge(&mut self, from: State, to: State, modality: Modality) {
        if modality == Modality::Must { &mut self.required } else { &mut self.optional }.push((from, to));
    }

    pub fn mark_initial(&mut self, state: State) {
        self.initial.push(state);
    }

    pub fn mark_environment(&mut self, state: State) {
        self.environment.push(state);
    }

    /// Gives each state without edges a loop, and the proposition [`TERMINATED`].
    pub fn finish(mut self) -> Model {
        let size = self.names.ends.len();
        let mut is_stuck = set_where(size, |_| true);
        self.required.iter().chain(&self.optional).for_each(|edge| is_stuck.remove(edge.0 as usize));
        if !is_stuck.is_clear() {
            let known = self.propositions.iter().position(|name| name == TERMINATED);
            let terminated = known.unwrap_or_else(|| self.add_proposition(TERMINATED));
            for state in is_stuck.ones().map(|state| state as State) {
                self.label(state, terminated, Truth::True);
                self.add_edge(state, state, Modality::Must);
            }
        }
        let ModelBuilder { names, propositions, mut labels, mut initial, environment, required, optional } =
            self;
        labels.iter_mut().flat_map(|label| [&mut label.must, &mut label.may]).for_each(|set| set.grow(size));
        initial.sort_unstable();
        initial.dedup();
        let may = Relation::new(size, required.iter().chain(&optional).copied());
        let must = (!optional.is_empty()).then(|| Relation::new(size, required.iter().copied()));
        let must = must.filter(|must| must.pair_count() < may.pair_count());
        let nobody = FixedBitSet::with_capacity(size);
        let mut model = Model { names, propositions, labels, initial, environment: nobody, may, must };
        model.add_environment(environment);
        model
    }
}
