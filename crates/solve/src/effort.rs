//! How hard to try. Every limit of the solver is here.

use absint_system::Effort;

/// The techniques that the least effort goes without.
#[derive(Clone, Copy)]
pub(crate) enum Costly {
    RelationalInvariants,
    SplittingByOrder,
    ForwardSearch,
}

/// What the solver may do at a level of effort. A higher level never has fewer techniques.
pub(crate) trait Allowance: Copy {
    fn effort(self) -> Effort;

    fn allows(self, technique: Costly) -> bool {
        let least = match technique {
            // Intervals settle most questions, and polyhedra cost many times as much.
            Costly::RelationalInvariants => 1,
            // It doubles a component for the sake of one function.
            Costly::SplittingByOrder => 1,
            // It ends only if the reachable states are a few cubes, and else uses its whole budget.
            Costly::ForwardSearch => 2,
        };
        self.effort() >= Effort(least)
    }

    /// The budget of work that always ends, and without which nothing is learnt.
    fn steps_for_routine(self, edges: usize) -> u64 {
        8 * self.effort().steps(edges)
    }

    /// How many cubes a backward search expands before it is taken not to converge.
    fn expansions(self, vertices: usize) -> usize {
        (12 + 8 * vertices) << self.effort().0
    }

    /// How many times a loop may be split, one split within another.
    fn splits(self) -> u32 {
        4 + 3 * self.effort().0
    }

    /// How many times a set is pruned in the hope that it becomes stable.
    fn prunings(self) -> u32 {
        4 + 2 * self.effort().0
    }

    /// How many cubes an invariant may have at one node. Each of them multiplies the links there.
    fn invariant_cubes(self) -> usize {
        4 << self.effort().0
    }

    /// How many cubes a region may have at one node.
    fn region_cubes(self) -> usize {
        48 << self.effort().0
    }

    /// How many strategies each player of a game tries.
    fn game_rounds(self) -> usize {
        6 << self.effort().0
    }

    /// How many closed walks are tried as infinite runs.
    fn walks(self) -> usize {
        12 << self.effort().0
    }

    /// How many links a split may make of a component that has this many.
    fn links_after_split(self, links: usize) -> usize {
        2 * links + (24 << self.effort().0)
    }
}

impl Allowance for Effort {
    fn effort(self) -> Effort {
        self
    }
}
