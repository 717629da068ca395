//! How a program that was written as statements relates to its graph.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use absint_arith::{Int, Var};

use crate::{Dialect, Location, Outside};

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub text: String,
    pub dialect: Dialect,
    /// The files that the text includes, the system's among them.
    pub headers: Vec<PathBuf>,
    /// The locations that each label and each line number stand for: one for each time that its
    /// function is inlined, and none if no path leads there. They are in order.
    pub places: BTreeMap<String, Vec<Location>>,
    pub sites: Vec<Site>,
    pub error_lines: BTreeMap<Location, usize>,
    pub declarations: Vec<Declared>,
    /// The variables that hold an address, whose value means nothing to the reader of the source.
    pub pointers: BTreeSet<Var>,
    /// The variable at each address.
    pub addresses: BTreeMap<Int, Var>,
    /// The variables that are 0 or 1, and so can stand alone in a formula.
    pub booleans: BTreeSet<Var>,
    /// The least and the greatest value of each variable that is an `int` or wider, and bounded.
    pub wide_ranges: BTreeMap<Var, (Int, Int)>,
    /// The enumeration constants that a formula can name.
    pub constants: BTreeMap<String, Int>,
    pub outside: Outside,
}

/// A location at which a statement, or a test of a condition, is about to run.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub location: Location,
    pub line: usize,
    /// Tells the statements of a line apart, and rises along it. Inlined copies share it.
    pub position: usize,
    pub is_loop_test: bool,
    /// The last of the declarations that are in scope.
    pub scope: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub name: String,
    /// Missing if the name is not of a variable of the graph. It still hides those that are.
    pub var: Option<Var>,
    /// The last declaration in scope before this one.
    pub outer: Option<usize>,
}

impl SourceMap {
    /// The indices of the declarations in a scope, innermost first, hidden ones included.
    pub fn chain(&self, scope: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(scope, |&index| self.declarations[index].outer)
    }

    /// The integer variables that the source can name at `site`, with those names.
    pub fn visible(&self, site: &Site) -> BTreeMap<Var, &str> {
        let mut by_name = BTreeMap::new();
        for Declared { name, var, .. } in self.chain(site.scope).map(|index| &self.declarations[index]) {
            by_name.entry(name.as_str()).or_insert(var.filter(|var| !self.pointers.contains(var)));
        }
        by_name.into_iter().filter_map(|(name, var)| Some((var?, name))).collect()
    }
}
