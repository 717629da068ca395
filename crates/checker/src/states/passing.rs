//! Passing over a state that has one successor, with the same atoms. The two are stuttering
//! equivalent, so either will do as the end of an edge.

use absint_answer::Visibility;
use absint_budget as budget;
use absint_certificate::Table;
use absint_program::{Command, Edge, Location};
use itertools::Itertools;

use super::field::Field;
use super::interpreter::Interpreter;
use crate::error::{Error, ensure};
use crate::regions::Checker;

/// For each location, its blocks if it is passable.
pub(super) struct Passing<'a>(Vec<Vec<Way<'a>>>);

struct Way<'a> {
    edge: Edge<'a>,
    is_invisible: bool,
    /// The live variables that it assigns.
    assigned: Vec<&'a Field>,
}

impl<'a> Passing<'a> {
    pub fn new(checker: &'a Checker, passable: &Table, live: &'a [Vec<Field>]) -> Result<Passing<'a>, Error> {
        let (program, visibility) = (checker.program, Visibility::new(checker.program, &checker.closure));
        let passable = passable
            .nodes(live.len())
            .ok_or_else(|| Error::Malformed("`passable` is not a table of locations".to_owned()))?;
        ensure(passable.is_clear() || checker.closure.ignores_stuttering(), || {
            "the question cannot count steps".to_owned()
        })?;
        let way = |edge: Edge<'a>| {
            let is_assigned = |field: &&Field| {
                edge.block
                    .commands
                    .iter()
                    .any(|command| matches!(command, Command::Assign(var, _) if *var == field.var))
            };
            let is_invisible = visibility.is_invisible(edge) && program.approximation(edge.id).is_none();
            Way { edge, is_invisible, assigned: live[edge.to.index()].iter().filter(is_assigned).collect() }
        };
        let ways = |location: Location| {
            program
                .edges_from(location)
                .into_iter()
                .filter(|_| passable[location.index()])
                .map(way)
                .collect_vec()
        };
        Ok(Passing(program.locations().map(ways).collect()))
    }

    /// Takes the interpreter on from `location` for as long as its state is passed over. `None` if that
    /// goes round a cycle.
    pub fn end(&self, mut location: Location, interpreter: &mut Interpreter) -> Option<Location> {
        for _ in 0..=self.0.len() {
            budget::spend(1);
            let outcome = |way: &Way, interpreter: &mut Interpreter| {
                interpreter.trying(way.edge.block, |is_taken, after| {
                    is_taken.filter(|&is_taken| {
                        !is_taken
                            || way
                                .assigned
                                .iter()
                                .all(|field| field.stored(&after.store[field.var.index()]).is_some())
                    })
                })
            };
            let possible = self.0[location.index()]
                .iter()
                .map(|way| (way, outcome(way, interpreter)))
                .filter(|entry| entry.1 != Some(false));
            match possible.exactly_one().ok() {
                Some((way, Some(true))) if way.is_invisible => {
                    interpreter.execute(way.edge.block);
                    location = way.edge.to;
                }
                _ => return Some(location),
            }
        }
        None
    }
}
