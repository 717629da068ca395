//! The limit on how deeply expressions and formulas nest, which keeps every recursion over them
//! within the stack.

use std::ops::Range;

use lalrpop_util::ParseError;

use crate::error::Mistake;

/// Deeper input is refused. A run of `+` and `-`, of `&&` or of `||` counts as one level.
pub const MAX_NESTING: usize = 500;

/// The stack that is left for the recursions with small frames.
const RESERVE_BYTES: usize = 1 << 20;

/// A tree with its height.
pub(crate) struct Nested<T> {
    pub tree: T,
    height: usize,
}

impl<T> Nested<T> {
    pub fn leaf(tree: T) -> Nested<T> {
        Nested { tree, height: 0 }
    }

    pub fn node<Token>(
        span: Range<usize>,
        children: Vec<Nested<T>>,
        build: impl FnOnce(Vec<T>) -> T,
    ) -> Result<Nested<T>, ParseError<usize, Token, Mistake>> {
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        if height > MAX_NESTING {
            return Err(ParseError::User { error: too_deep(span) });
        }
        // Collecting in place would keep the room of the heights, and any that was spare.
        let mut trees = Vec::with_capacity(children.len());
        trees.extend(children.into_iter().map(|child| child.tree));
        Ok(Nested { tree: build(trees), height })
    }

    /// The tree at the height of its children, for a parent that takes them over.
    pub fn unwrapped(self) -> Nested<T> {
        Nested { height: self.height.saturating_sub(1), ..self }
    }

    /// A node over `first` and `rest`, or `first` itself if it is alone.
    pub fn run<Token>(
        span: Range<usize>,
        first: Nested<T>,
        mut rest: Vec<Nested<T>>,
        build: impl FnOnce(Vec<T>) -> T,
    ) -> Result<Nested<T>, ParseError<usize, Token, Mistake>> {
        if rest.is_empty() {
            return Ok(first);
        }
        rest.insert(0, first);
        Nested::node(span, rest, build)
    }
}

/// Runs one level of a recursion whose frames are large, on a further stack if this one is nearly
/// full. Without optimisation, the most levels take more than the 2 MB that a thread has.
pub(crate) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RESERVE_BYTES, 4 * RESERVE_BYTES, level)
}

pub(crate) fn too_deep(span: Range<usize>) -> Mistake {
    let message = format!("this is nested more than {MAX_NESTING} levels deep, which is the limit");
    Mistake::new(span.start..span.start, message)
}

/// The children of a node that the grammar gave exactly `N`.
pub(crate) fn exactly<T, const N: usize>(children: Vec<T>) -> Box<[T; N]> {
    children.try_into().unwrap_or_else(|_| unreachable!("the grammar fixes the number of operands"))
}

pub(crate) fn only<T>(children: Vec<T>) -> Box<T> {
    let [child] = *exactly(children);
    Box::new(child)
}
