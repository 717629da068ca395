//! Which variables can still matter.
//!
//! Liveness here is strong: a variable that is read only to compute dead ones is dead.

use absint_arith::Var;
use absint_budget as budget;
use fixedbitset::FixedBitSet;

use crate::{Block, Command, Program};

/// A set of variables.
#[derive(Clone, Debug, Default)]
pub struct VarSet(FixedBitSet);

impl VarSet {
    pub fn contains(&self, var: Var) -> bool {
        self.0.contains(var.index())
    }

    pub fn insert(&mut self, var: Var) {
        self.0.grow_and_insert(var.index());
    }

    /// Removes `var`, and says whether it was there.
    pub fn remove(&mut self, var: Var) -> bool {
        let present = self.contains(var);
        if present {
            self.0.remove(var.index());
        }
        present
    }

    pub fn iter(&self) -> impl Iterator<Item = Var> + '_ {
        self.0.ones().map(Var::new)
    }

    /// Adds `other`, and says whether that changed anything.
    pub fn absorb(&mut self, other: &VarSet) -> bool {
        let grows = !other.0.is_subset(&self.0);
        self.0.union_with(&other.0);
        grows
    }
}

impl Extend<Var> for VarSet {
    fn extend<I: IntoIterator<Item = Var>>(&mut self, vars: I) {
        vars.into_iter().for_each(|var| self.insert(var));
    }
}

impl FromIterator<Var> for VarSet {
    fn from_iter<I: IntoIterator<Item = Var>>(vars: I) -> VarSet {
        let mut set = VarSet::default();
        set.extend(vars);
        set
    }
}

/// For each location, the variables that can affect which blocks are taken or an `observed` value.
pub fn live_variables(program: &Program, observed: &VarSet) -> Vec<VarSet> {
    let edges: Vec<_> = program.edges().collect();
    let ends: Vec<_> = edges.iter().map(|edge| (edge.from.index(), edge.to.index())).collect();
    solve_liveness(vec![observed.clone(); program.locations().len()], &ends, |index, after| {
        edges[index].block.live_before(0, after)
    })
}

impl Block {
    /// The variables that matter before the command with this index, if those in `after` do after the block.
    pub fn live_before(&self, index: usize, after: &VarSet) -> VarSet {
        let mut live = after.clone();
        for command in self.commands[index..].iter().rev() {
            match command {
                Command::Assign(var, _) if !live.remove(*var) => {}
                Command::Assign(_, expr) | Command::Assume(expr) => {
                    expr.for_each_var(&mut |var| live.insert(var))
                }
            }
        }
        live
    }
}

/// Grows the `live` set of each node of any graph until it covers what is `live_before` each edge,
/// given the edge's index and what is live after it.
pub fn solve_liveness(
    mut live: Vec<VarSet>,
    edges: &[(usize, usize)],
    live_before: impl Fn(usize, &VarSet) -> VarSet,
) -> Vec<VarSet> {
    let mut entering = vec![Vec::new(); live.len()];
    for (index, &(_, to)) in edges.iter().enumerate() {
        entering[to].push(index);
    }
    let mut pending: Vec<usize> = (0..live.len()).collect();
    let mut is_pending = vec![true; live.len()];
    while let Some(node) = pending.pop() {
        budget::spend(1);
        is_pending[node] = false;
        for &index in &entering[node] {
            let (from, before) = (edges[index].0, live_before(index, &live[node]));
            if live[from].absorb(&before) && !std::mem::replace(&mut is_pending[from], true) {
                pending.push(from);
            }
        }
    }
    live
}
