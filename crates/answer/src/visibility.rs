//! Which blocks can change the value of an atom.

use absint_logic::{Atom, Closure, Id, Node};
use absint_program::{Command, Edge, Program, VarSet};

pub struct Visibility<'a> {
    program: &'a Program,
    tested: VarSet,
    /// For each location, the atoms that name it.
    places: Vec<Vec<Id>>,
    sees_termination: bool,
}

impl<'a> Visibility<'a> {
    pub fn new(program: &'a Program, closure: &Closure) -> Visibility<'a> {
        let places = vec![Vec::new(); program.locations().len()];
        let mut visibility =
            Visibility { program, tested: VarSet::default(), places, sees_termination: false };
        for id in closure.ids() {
            match &closure[id] {
                Node::Atom(Atom::Test(test)) => test.for_each_var(&mut |var| visibility.tested.insert(var)),
                Node::Atom(Atom::At(name)) => program
                    .place(name)
                    .into_iter()
                    .flatten()
                    .for_each(|location| visibility.places[location.index()].push(id)),
                Node::Atom(Atom::Terminated) => visibility.sees_termination = true,
                _ => {}
            }
        }
        visibility
    }

    /// Whether tests, places and `terminated` all have the same values after the block as before it.
    pub fn is_invisible(&self, edge: Edge) -> bool {
        let is_tested =
            |command: &Command| matches!(command, Command::Assign(var, _) if self.tested.contains(*var));
        self.places[edge.from.index()] == self.places[edge.to.index()]
            && !(self.sees_termination && self.program.can_end_at(edge.to))
            && !edge.block.commands.iter().any(is_tested)
    }
}
