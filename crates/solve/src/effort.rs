//! How hard to try. Every limit of the solver is here.

/// A level of effort. Each allows about four times the work of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effort(pub u32);

impl Effort {
    /// Every level, least first.
    pub fn levels() -> impl Iterator<Item = Effort> {
        (0..=7).map(Effort)
    }

    /// The budget of one technique on a graph with this many edges.
    pub fn steps(self, edges: usize) -> u64 {
        (60_000 + 6_000 * edges as u64) << (2 * self.0)
    }

    /// The budget of work that always ends, and without which nothing is learnt.
    pub(crate) fn steps_for_routine(self, edges: usize) -> u64 {
        8 * self.steps(edges)
    }

    /// How many transitions one block may be divided into.
    pub fn block_cases(self) -> usize {
        64 << self.0
    }

    /// How many cubes a backward search expands before it is taken not to converge.
    pub(crate) fn expansions(self, vertices: usize) -> usize {
        (12 + 8 * vertices) << self.0
    }

    /// How many times a loop may be split, one split within another.
    pub(crate) fn splits(self) -> u32 {
        4 + 3 * self.0
    }

    /// How many times a set is pruned in the hope that it becomes stable.
    pub(crate) fn prunings(self) -> u32 {
        4 + 2 * self.0
    }

    /// How many cubes an invariant may have at one node. Each of them multiplies the links there.
    pub(crate) fn invariant_cubes(self) -> usize {
        4 << self.0
    }

    /// How many cubes a region may have at one node.
    pub(crate) fn region_cubes(self) -> usize {
        48 << self.0
    }

    /// How many strategies each player of a game tries.
    pub(crate) fn game_rounds(self) -> usize {
        6 << self.0
    }

    /// How many closed walks are tried as infinite runs.
    pub(crate) fn walks(self) -> usize {
        12 << self.0
    }

    /// How many links a split may make of a component that has this many.
    pub(crate) fn links_after_split(self, links: usize) -> usize {
        2 * links + (24 << self.0)
    }
}
