//! The edges of the automata, each list shown to say just what its state says.

use absint_certificate::Unfolding;
use absint_logic::Id;
use rustc_hash::FxHashMap;

use crate::condition::Condition::Truth;
use crate::error::{Error, ensure};
use crate::unfolding::{Laws, Memory, Recall};
use crate::validity::Judge;

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Edge {
    pub now: Vec<Id>,
    pub next: Vec<Id>,
    pub postponed: Vec<Id>,
}

pub(crate) struct Automata(FxHashMap<(Memory, Vec<Id>), Vec<Edge>>);

impl Automata {
    /// Each edge must suffice for its state if the memory suffices for the past, and one must be
    /// necessary if the memory is necessary. So the same edges serve a lower and an upper bound.
    pub fn new(laws: Laws, judge: &Judge, unfoldings: &[Unfolding]) -> Result<Automata, Error> {
        let mut checked = FxHashMap::default();
        for (index, Unfolding { memory: recollections, state, edges }) in unfoldings.iter().enumerate() {
            let (name, state, mut memory) = (format!("unfolding {index}"), laws.ids(state)?, Memory::new());
            for (past, lists) in recollections {
                memory.insert(laws.id(*past)?, laws.recollection(laws.id(*past)?, lists)?);
            }
            laws.check_edges(judge, &name, (&memory, Recall::Necessary), &state, edges)?;
            let mut sound = Vec::new();
            for edge in edges {
                let (now, next, postponed) =
                    (laws.ids(&edge.now)?, laws.ids(&edge.next)?, laws.ids(&edge.postponed)?);
                let given = |id: Id| Truth(now.contains(&id));
                let suffices =
                    laws.suffices((&memory, &given), &state, &next, &|until| postponed.contains(&until));
                let are_states = now.iter().all(|&id| laws.0.is_state(id));
                ensure(are_states && matches!(suffices, Truth(true)), || {
                    format!("each edge of {name} suffices")
                })?;
                sound.push(Edge { now, next, postponed });
            }
            checked.insert((memory, state), sound);
        }
        Ok(Automata(checked))
    }

    pub fn edges(&self, memory: &Memory, state: &[Id]) -> Result<&[Edge], Error> {
        let edges = self.0.get(&(memory.clone(), state.to_vec())).map(|edges| &edges[..]);
        edges.ok_or_else(|| Error::Rejected("each state of an automaton has an unfolding".to_owned()))
    }
}
