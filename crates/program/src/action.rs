//! A block as a guarded command over terms: the order of its commands is gone, and what they share
//! is stored once.

use absint_arith::Var;
use absint_terms::{Boolean, Choices, Integer, Reading, Substitution, Terms, Variable};
use itertools::Itertools;

use crate::graph::{Block, Command};

/// Make choices that satisfy the guard, and then assign all at once.
#[derive(Clone, Debug)]
pub struct Action {
    pub guard: Boolean,
    /// Ordered by variable. A variable that is missing keeps its value.
    pub update: Vec<(Var, Integer)>,
    pub choices: Choices,
}

impl Block {
    pub fn action(&self, terms: &mut Terms) -> Action {
        let (mut reading, mut assumed) = (Reading::new(terms), Vec::new());
        for command in &self.commands {
            match command {
                Command::Assign(var, expr) => {
                    let value = reading.integer(expr);
                    reading.store.insert(*var, value);
                }
                Command::Assume(condition) => assumed.push(reading.boolean(condition)),
            }
        }
        let update = reading.store.into_iter().sorted_by_key(|entry| entry.0).collect();
        Action { guard: reading.terms.and(assumed), update, choices: reading.choices }
    }
}

impl Action {
    pub fn assigned(&self, var: Var) -> Option<Integer> {
        self.update.binary_search_by_key(&var, |entry| entry.0).ok().map(|index| self.update[index].1)
    }

    /// The value of `var` after the action.
    pub fn after(&self, var: Var, terms: &mut Terms) -> Integer {
        self.assigned(var).unwrap_or_else(|| terms.variable(Variable::State(var)))
    }

    /// The action without its assignments to variables that are not `kept`.
    pub fn sliced(mut self, kept: impl Fn(Var) -> bool) -> Action {
        self.update.retain(|entry| kept(entry.0));
        self
    }

    /// The action with other terms in place of the variables that it reads.
    pub fn substituted(
        &self,
        terms: &mut Terms,
        replacement: impl FnMut(&mut Terms, Variable) -> Option<Integer>,
    ) -> Action {
        let mut substitution = Substitution::new(terms, replacement);
        let update = self.update.iter().map(|&(var, value)| (var, substitution.integer(value))).collect();
        Action { guard: substitution.boolean(self.guard), update, choices: self.choices.clone() }
    }

    /// The action that does nothing but assign each choice to a variable, from number `first` on.
    pub fn showing_choices(&self, first: usize, terms: &mut Terms) -> Action {
        let shown = self
            .choices
            .all()
            .map(|choice| (Var::new(first + choice.0 as usize), terms.variable(Variable::Choice(choice))));
        Action { update: shown.collect(), ..self.clone() }
    }
}
