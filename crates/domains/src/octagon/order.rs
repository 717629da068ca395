//! Inclusion, join and widening of graphs, and the few constraints that describe one.

use std::cmp::Ordering;
use std::sync::Arc;

use absint_arith::{Constraint, Int, Var};
use absint_budget as budget;

use super::graph::{Empty, Graph, Literal, Row, Sums, find, looser, plus, tighter};
use crate::Thresholds;

/// A literal, with its row in each of two graphs.
type Rows<'a> = (Literal, [&'a Row; 2]);

impl Graph {
    /// Exact, if `self` is closed.
    pub fn is_included_in(&self, other: &Graph) -> bool {
        other.rows.iter().all(|row| {
            let Some(matching) = self.row(row.literal) else {
                return row.bound.is_none() && row.sums.is_none();
            };
            budget::spend(row.sums().len() / 8);
            let holds = |(literal, bound): &(Literal, Int)| {
                self.sum_in(matching, *literal).is_some_and(|sum| sum <= *bound)
            };
            row.bound.as_ref().is_none_or(|bound| matching.bound.as_ref().is_some_and(|value| value <= bound))
                && (matching.shares_sums_with(row)
                    || row.sums().iter().take_while(|sum| sum.0 < row.literal).all(holds))
        })
    }

    /// The greater of each two bounds, on the sums that are `allowed`. Of closed graphs, it is closed.
    pub fn join(&self, other: &Graph, allowed: impl Fn(Literal, Literal) -> bool) -> Graph {
        let pairs: Vec<Rows> =
            self.rows.iter().filter_map(|row| Some((row.literal, [row, other.row(row.literal)?]))).collect();
        let trend = |(_, [a, b]): &Rows| a.bound.as_ref().zip(b.bound.as_ref()).map(|(a, b)| a.cmp(b));
        let moving = |way| pairs.iter().filter(|pair| trend(pair) == Some(way)).map(|pair| pair.0).collect();
        let (rising, falling): (Vec<Literal>, Vec<Literal>) =
            (moving(Ordering::Less), moving(Ordering::Greater));

        let mut rows = Vec::with_capacity(pairs.len() + 4);
        for pair @ &(literal, [a, b]) in &pairs {
            // A sum that neither side stores is worth storing only if its bounds move opposite ways.
            let opposed = match trend(pair) {
                Some(Ordering::Less) => &falling[..],
                Some(Ordering::Greater) => &rising[..],
                _ => &[],
            };
            let bound = looser(a.bound.as_ref(), b.bound.as_ref()).cloned();
            if opposed.is_empty() && a.shares_sums_with(b) {
                if bound.is_some() || a.sums.is_some() {
                    rows.push(Row { literal, bound, sums: a.sums.clone() });
                }
                continue;
            }
            budget::spend(1 + (a.sums().len() + b.sums().len() + opposed.len()) / 2);
            let sums = join_sums([a, b], &pairs, opposed, &allowed);
            let sums =
                if sums == a.sums() { a.sums.clone() } else { (!sums.is_empty()).then(|| Arc::new(sums)) };
            if bound.is_some() || sums.is_some() {
                rows.push(Row { literal, bound, sums });
            }
        }
        Graph { rows }
    }

    /// The bounds of `self` that hold in the closed graph `next`. The result is not closed.
    pub fn widen(&self, next: &Graph, thresholds: &Thresholds) -> Graph {
        let mut stable = Graph::default();
        for row in &self.rows {
            let bound = match (&row.bound, next.bound(row.literal)) {
                (Some(old), Some(new)) if new <= old => Some(old.clone()),
                (Some(_), Some(new)) if row.literal.is_negative() => thresholds.below(&-new).map(|low| -low),
                (Some(_), Some(new)) => thresholds.above(new),
                _ => None,
            };
            stable.rows.push(Row { literal: row.literal, bound, sums: None });
        }
        for (a, b, _) in self.stored_sums().chain(next.stored_sums()) {
            budget::spend(1);
            if let (Some(old), Some(new)) = (self.sum(a, b), next.sum(a, b))
                && new <= old
            {
                stable.store_sum(a, b, &old);
            }
        }
        stable
    }

    pub fn closed(&self) -> Result<Graph, Empty> {
        let mut closed =
            Graph { rows: self.rows.iter().map(|row| Row { sums: None, ..row.clone() }).collect() };
        self.stored_sums().try_for_each(|(a, b, bound)| closed.add_sum(a, b, bound))?;
        Ok(closed)
    }

    /// For each variable of a closed graph that is constant, or follows from a lower one: how.
    pub fn equalities(&self) -> impl Iterator<Item = (Var, Constraint)> + '_ {
        self.rows.iter().filter(|row| !row.literal.is_negative()).filter_map(|row| {
            let opposite = self.row(!row.literal)?;
            let cancels =
                |value: &Int, other: Option<&Int>| other.is_some_and(|other| (value + other).is_zero());
            let slack = match &row.bound {
                Some(bound) if cancels(bound, opposite.bound.as_ref()) => {
                    Literal::slack(&[row.literal], bound)
                }
                _ => {
                    let mut lower = row.sums().iter().take_while(|sum| sum.0 < row.literal);
                    let (leader, bound) = lower.find(|sum| cancels(&sum.1, opposite.stored(!sum.0)))?;
                    Literal::slack(&[row.literal, *leader], bound)
                }
            };
            Some((row.literal.var(), Constraint::zero(slack)))
        })
    }

    /// The equalities of a closed graph, and those bounds on the other variables that no path
    /// implies. Among those variables no cycle has weight zero, so all such bounds can go at once.
    pub fn reduced(&self) -> Vec<Constraint> {
        let (determined, mut constraints): (Vec<Var>, Vec<Constraint>) = self.equalities().unzip();
        let is_free = |literal: Literal| determined.binary_search(&literal.var()).is_err();
        for row in self.rows.iter().filter(|row| is_free(row.literal)) {
            let useful = |sum: &&(Literal, Int)| {
                is_free(sum.0) && self.implied_sum(row, sum.0).is_none_or(|implied| sum.1 < implied)
            };
            let sums: Vec<&(Literal, Int)> = row.sums().iter().filter(useful).collect();
            budget::spend(1 + sums.len() * sums.len() / 8);
            let has_detour = |bound: &Int, rest: &dyn Fn(&Row) -> Option<&Int>| {
                sums.iter().any(|(via, first)| {
                    self.row(!*via).and_then(rest).is_some_and(|rest| first + rest <= *bound)
                })
            };
            if let Some(bound) =
                row.bound.as_ref().filter(|bound| !has_detour(bound, &|via| via.bound.as_ref()))
            {
                constraints.push(Constraint::non_negative(Literal::slack(&[row.literal], bound)));
            }
            for (other, bound) in sums.iter().filter(|sum| sum.0 < row.literal) {
                if !has_detour(bound, &|via| via.stored(*other)) {
                    constraints.push(Constraint::non_negative(Literal::slack(&[row.literal, *other], bound)));
                }
            }
        }
        constraints
    }
}

/// The sums to store in the join of two rows, among those that either stores and the `opposed` ones.
/// The `partners` are the literals that both graphs have.
fn join_sums(
    [a, b]: [&Row; 2],
    mut partners: &[Rows],
    mut opposed: &[Literal],
    allowed: impl Fn(Literal, Literal) -> bool,
) -> Sums {
    let mut sums = Sums::with_capacity(a.sums().len().max(opposed.len()));
    let (mut own, mut others) = (a.sums(), b.sums());
    let first = |sums: &[(Literal, Int)]| sums.first().map_or(Literal::BEYOND, |sum| sum.0);
    loop {
        let partner = first(own).min(first(others)).min(opposed.first().copied().unwrap_or(Literal::BEYOND));
        if partner == Literal::BEYOND {
            return sums;
        }
        let stored = (take(&mut own, partner), take(&mut others, partner));
        let is_opposed = opposed.first() == Some(&partner);
        opposed = &opposed[usize::from(is_opposed)..];
        let Ok(index) = find(partners, partner) else { continue };
        let ends = [partners[index].1[0].bound.as_ref(), partners[index].1[1].bound.as_ref()];
        partners = &partners[index + 1..];
        // An unchanged sum is kept even if implied, as it is in a row that is shared whole. But
        // bounds that move opposite ways may imply less of the join than they did of either side.
        if let Some(same) = stored.0.filter(|_| !is_opposed && stored.0 == stored.1) {
            sums.push((partner, same.clone()));
        } else if partner.var() != a.literal.var() && allowed(a.literal, partner) {
            let left = tighter(stored.0, plus(a.bound.as_ref(), ends[0]));
            let right = tighter(stored.1, plus(b.bound.as_ref(), ends[1]));
            let implied = plus(looser(a.bound.as_ref(), b.bound.as_ref()), looser(ends[0], ends[1]));
            let sum = looser(left, right).filter(|sum| implied.is_none_or(|implied| *sum < implied));
            sums.extend(sum.map(|sum| (partner, sum)));
        }
    }
}

/// Takes the bound for `partner` off the front of `sums`, if it is there.
fn take<'a>(sums: &mut &'a [(Literal, Int)], partner: Literal) -> Option<&'a Int> {
    let (first, rest) = sums.split_first().filter(|(first, _)| first.0 == partner)?;
    *sums = rest;
    Some(&first.1)
}
