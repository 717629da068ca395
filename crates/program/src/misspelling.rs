//! Names that look like slips of the keyboard. A format without declarations takes `lopo` for a new
//! location, where runs end, and `cuont` for a new variable, so properties hold that should not.

use absint_arith::Var;
use absint_budget as budget;
use rustc_hash::FxHashMap;

use crate::{Command, Location, Program, VarSet};

/// Shorter names differ by one letter on purpose, and longer ones are written by programs.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=64;

/// A name that has no effect, and the one that it is close to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misspelling {
    /// No block leaves the location.
    DeadEnd {
        written: Location,
        close_to: Location,
    },
    /// No block enters the location.
    NeverEntered {
        written: Location,
        close_to: Location,
    },
    NeverRead {
        written: Var,
        close_to: Var,
    },
}

impl Program {
    /// The likely misspellings, other than the names that a question mentions.
    pub fn misspellings(&self, is_named: impl Fn(Location) -> bool, observed: &VarSet) -> Vec<Misspelling> {
        // C declares its names.
        if self.source_map().is_some() {
            return Vec::new();
        }
        let (mut is_left, mut read) = (vec![false; self.locations().len()], observed.clone());
        let mut is_entered = is_left.clone();
        is_entered[self.start().index()] = true;
        for edge in self.edges() {
            (is_left[edge.from.index()], is_entered[edge.to.index()]) = (true, true);
            for command in &edge.block.commands {
                // `cuont := cuont + 1` makes no use of the value either.
                let (target, expr) = match command {
                    Command::Assign(var, expr) => (Some(*var), expr),
                    Command::Assume(expr) => (None, expr),
                };
                expr.for_each_var(&mut |var| read.extend(Some(var).filter(|_| Some(var) != target)));
            }
        }
        let locations: Vec<&str> = self.locations().map(|location| self.location_name(location)).collect();
        let is_idle = |index: usize| !(is_left[index] && is_entered[index] || is_named(Location::new(index)));
        let of_locations = near_misses(&locations, is_idle, |index| is_left[index]).into_iter().map(|pair| {
            let [written, close_to] = pair.map(Location::new);
            match is_left[written.index()] {
                true => Misspelling::NeverEntered { written, close_to },
                false => Misspelling::DeadEnd { written, close_to },
            }
        });
        let variables: Vec<&str> = self.variables().iter().map(String::as_str).collect();
        let is_read = |index| read.contains(Var::new(index));
        let of_variables =
            near_misses(&variables, |index| !is_read(index), is_read).into_iter().map(|pair| {
                let [written, close_to] = pair.map(Var::new);
                Misspelling::NeverRead { written, close_to }
            });
        of_locations.chain(of_variables).collect()
    }
}

/// Each suspect name that is one edit from a name in use, with that name. Two such names are equal
/// once a letter at most is left out of each, so a table of those finds them in linear time.
fn near_misses(
    names: &[&str],
    is_suspect: impl Fn(usize) -> bool,
    is_in_use: impl Fn(usize) -> bool,
) -> Vec<[usize; 2]> {
    let letters =
        |index: usize| names[index].to_lowercase().replace(|letter: char| letter.is_ascii_digit(), "");
    // Numbered names are alike on purpose, so the digits of a pair have to agree.
    let keys = |index: usize| {
        let (letters, digits) = (letters(index), names[index].replace(|c: char| !c.is_ascii_digit(), ""));
        budget::spend(letters.len());
        let gaps = letters
            .char_indices()
            .map(|(at, letter)| at..at + letter.len_utf8())
            .chain(std::iter::once(0..0));
        let shortened = gaps.map(|gap| [&letters[..gap.start], &letters[gap.end..], &digits].concat());
        shortened.collect::<Vec<_>>()
    };
    let is_compared = |index: usize| LENGTHS.contains(&letters(index).len());
    let mut suspects: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for index in (0..names.len()).filter(|&index| is_suspect(index) && is_compared(index)) {
        keys(index).into_iter().for_each(|key| suspects.entry(key).or_default().push(index));
    }
    let mut found = Vec::new();
    let in_use = (0..names.len()).filter(|&index| !suspects.is_empty() && is_in_use(index));
    for other in in_use.filter(|&index| names[index].len() <= *LENGTHS.end()) {
        let near = keys(other).into_iter().filter_map(|key| suspects.get(&key)).flatten();
        let is_close = |&&index: &&usize| strsim::osa_distance(&letters(index), &letters(other)) <= 1;
        found.extend(near.filter(|&&index| index != other).filter(is_close).map(|&index| [index, other]));
    }
    found.sort_unstable();
    found.dedup_by_key(|pair| pair[0]);
    found
}
