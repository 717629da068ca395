//! Finite unions of cubes: the sets of integer points that Presburger arithmetic defines.

use std::fmt;

use absint_budget as budget;
use itertools::{Itertools, iproduct};

use crate::coalesce::coalesce;
use crate::{Constraint, Cube, Linear, Point, Var};

/// A union of cubes, which are merged as they are added.
///
/// `==` compares the way two sets are written; [`Set::same_points`] compares what they hold.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Set {
    pub(crate) cubes: Vec<Cube>,
}

impl Set {
    pub fn empty() -> Set {
        Set::default()
    }

    pub fn all() -> Set {
        Cube::all().into()
    }

    pub fn truth(value: bool) -> Set {
        if value { Set::all() } else { Set::empty() }
    }

    /// The points that satisfy all of `constraints`.
    pub fn satisfying(constraints: impl IntoIterator<Item = Constraint>) -> Set {
        Set { cubes: Cube::new(constraints).into_iter().collect() }
    }

    pub fn cubes(&self) -> &[Cube] {
        &self.cubes
    }

    /// The variables that occur, with repetitions.
    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.cubes.iter().flat_map(Cube::vars)
    }

    pub fn is_empty(&self) -> bool {
        self.cubes.is_empty()
    }

    /// Whether the set is written as `true`.
    pub fn is_plainly_all(&self) -> bool {
        self.cubes.iter().any(Cube::is_all)
    }

    pub fn contains(&self, point: &Point) -> bool {
        self.cubes.iter().any(|cube| cube.contains(point))
    }

    /// Adds `cube`. If the budget runs out meanwhile, the set is as it was.
    pub fn insert(&mut self, mut cube: Cube) {
        let mut absorbed = Vec::new();
        let mut index = self.cubes.len();
        while index > 0 {
            index -= 1;
            if absorbed.contains(&index) {
                continue;
            }
            let Some(merged) = coalesce(&self.cubes[index], &cube) else { continue };
            if absorbed.is_empty() && merged == self.cubes[index] {
                return;
            }
            absorbed.push(index);
            if merged != cube {
                (cube, index) = (merged, self.cubes.len());
            }
        }
        absorbed.sort_unstable();
        for &index in absorbed.iter().rev() {
            self.cubes.remove(index);
        }
        self.cubes.push(cube);
    }

    pub fn union(&self, other: &Set) -> Set {
        let (large, small) =
            if self.cubes.len() >= other.cubes.len() { (self, other) } else { (other, self) };
        let mut union = large.clone();
        union.extend(small.cubes.iter().cloned());
        union
    }

    pub fn intersect(&self, other: &Set) -> Set {
        if other.is_plainly_all() || self == other {
            return self.clone();
        }
        if self.is_plainly_all() {
            return other.clone();
        }
        iproduct!(&self.cubes, &other.cubes)
            .filter_map(|(a, b)| a.intersect(b))
            .map(|cube| cube.minimized())
            .collect()
    }

    pub fn meets(&self, other: &Set) -> bool {
        iproduct!(&self.cubes, &other.cubes).any(|(a, b)| a.meets(b))
    }

    pub fn minus(&self, other: &Set) -> Set {
        let mut rest = self.clone();
        for removed in &other.cubes {
            let (touched, cubes): (Vec<Cube>, Vec<Cube>) =
                rest.cubes.into_iter().partition(|cube| cube.meets(removed));
            rest = Set { cubes };
            for cube in touched {
                // Overlapping pieces have fewer constraints than disjoint ones, and merge more often.
                let outside =
                    removed.constraints().iter().filter(|c| !cube.implies(c)).flat_map(Constraint::negations);
                let pieces = outside.filter_map(|negation| cube.and([negation]));
                rest.extend(pieces.map(|piece| piece.minimized()));
            }
        }
        rest
    }

    pub fn complement(&self) -> Set {
        Set::all().minus(self)
    }

    /// Whether every point of `cube` is in the set.
    pub fn covers(&self, cube: &Cube) -> bool {
        self.uncovered_part(cube).is_none()
    }

    /// A part of `cube` whose witness is outside the set, if there is such a point.
    pub fn uncovered_part(&self, cube: &Cube) -> Option<Cube> {
        let mut pending = vec![cube.clone()];
        while let Some(piece) = pending.pop() {
            budget::spend(1 + self.cubes.len() / 2);
            let holders: Vec<&Cube> =
                self.cubes.iter().filter(|cube| cube.contains(piece.witness())).collect();
            let Some(widest) = holders.iter().min_by_key(|cube| cube.constraints().len()) else {
                return Some(piece);
            };
            if !holders.iter().any(|cube| piece.is_subset_of(cube)) {
                pending.extend(piece.minus(widest));
            }
        }
        None
    }

    pub fn is_subset_of(&self, other: &Set) -> bool {
        self == other || self.cubes.iter().all(|cube| other.covers(cube))
    }

    pub fn same_points(&self, other: &Set) -> bool {
        self.is_subset_of(other) && other.is_subset_of(self)
    }

    /// See [`Cube::project`].
    pub fn project(&self, hidden: impl Fn(Var) -> bool) -> Set {
        if !self.vars().any(&hidden) {
            return self.clone();
        }
        self.cubes.iter().flat_map(|cube| cube.project(&hidden)).collect()
    }

    /// See [`Cube::substitute`].
    pub fn substitute<'a>(&self, value: impl Fn(Var) -> Option<&'a Linear>) -> Set {
        self.cubes.iter().filter_map(|cube| cube.substitute(&value)).collect()
    }

    /// The subset made of so many of the cubes with the fewest constraints.
    pub fn simplest(&self, count: usize) -> Set {
        Set {
            cubes: self
                .cubes
                .iter()
                .sorted_by_key(|cube| cube.constraints().len())
                .take(count)
                .cloned()
                .collect(),
        }
    }

    /// The constraints of its cubes that hold on the whole set; `None` if the set is empty.
    pub fn envelope(&self) -> Option<Cube> {
        let first = self.cubes.first()?;
        if self.cubes.len() == 1 {
            return Some(first.clone());
        }
        let faces = self.cubes.iter().flat_map(Cube::constraints).flat_map(Constraint::halves);
        let valid = faces.unique().filter(|face| self.cubes.iter().all(|cube| cube.implies(face)));
        Cube::near(valid.collect(), first.witness()).map(|cube| cube.minimized())
    }
}

impl From<Cube> for Set {
    fn from(cube: Cube) -> Set {
        Set { cubes: vec![cube] }
    }
}

impl From<Constraint> for Set {
    fn from(constraint: Constraint) -> Set {
        Set::satisfying([constraint])
    }
}

impl Extend<Cube> for Set {
    fn extend<I: IntoIterator<Item = Cube>>(&mut self, cubes: I) {
        cubes.into_iter().for_each(|cube| self.insert(cube));
    }
}

impl FromIterator<Cube> for Set {
    fn from_iter<I: IntoIterator<Item = Cube>>(cubes: I) -> Set {
        let mut set = Set::empty();
        set.extend(cubes);
        set
    }
}

impl IntoIterator for Set {
    type Item = Cube;
    type IntoIter = std::vec::IntoIter<Cube>;

    fn into_iter(self) -> Self::IntoIter {
        self.cubes.into_iter()
    }
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::Infix(&[]).set(self))
    }
}
