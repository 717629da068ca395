//! Polyhedral cones in double description (Motzkin et al., 1953; Chernikova, 1968; Le Verge, 1992).
//!
//! A polyhedron is the section of a cone where coordinate 0 is 1. So column 0 of a constraint is
//! its constant, and that of a generator is its denominator, or zero for a direction. The two
//! descriptions are dual, and one algorithm adds a row to either.

use absint_arith::Int;
use absint_budget as budget;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

pub(super) type Row = Vec<Int>;

/// One description of a cone.
#[derive(Clone, Default)]
pub(super) struct System {
    /// Equalities, or lines.
    pub linear: Vec<Row>,
    /// Inequalities, or vertices and rays.
    pub conic: Vec<Row>,
}

/// Both descriptions, neither with a redundant row. That coordinate 0 is not negative is among the
/// constraints, unless they imply it.
#[derive(Clone, Default)]
pub(super) struct Cone {
    pub constraints: System,
    pub generators: System,
}

/// No description may have more rows. The work of one step grows with the cube of this.
pub(super) const MOST_ROWS: usize = 400;

/// Repeated hulls breed huge numbers, and arithmetic on those is many times slower. So a description
/// that gains one of more than [`HUGE_BITS`] may have only this many rows.
const MOST_ROWS_IF_HUGE: usize = 40;
const HUGE_BITS: usize = 80;

/// No cone may have more variables, since its rows are dense.
pub(super) const MOST_VARIABLES: usize = 128;

/// Up to this many columns, skipping the zeros of a row saves nothing.
const NARROW: usize = 12;

/// A cone would exceed one of these limits.
pub(super) struct TooLarge;

impl Cone {
    pub fn intersected(mut self, constraints: System) -> Result<Cone, TooLarge> {
        extend(&mut self.constraints, &mut self.generators, constraints)?;
        Ok(self)
    }

    pub fn spanned(mut self, generators: System) -> Result<Cone, TooLarge> {
        extend(&mut self.generators, &mut self.constraints, generators)?;
        Ok(self)
    }

    /// Two descriptions of one cone, without their redundant rows.
    pub fn minimized(mut constraints: System, mut generators: System) -> Cone {
        let slack = slack_of(&constraints.conic, &generators.conic, 0);
        minimize(&mut generators, &slack);
        let slack = slack_of(&generators.conic, &constraints.conic, 0);
        minimize(&mut constraints, &slack);
        Cone { constraints, generators }
    }
}

pub(super) fn dot(a: &[Int], b: &[Int]) -> Int {
    let mut sum = Int::ZERO;
    for (x, y) in a.iter().zip(b) {
        if !x.is_zero() && !y.is_zero() {
            sum += &(x * y);
        }
    }
    sum
}

/// Divides by the greatest common divisor.
pub(super) fn normalize(row: &mut [Int]) {
    if row.iter().any(Int::is_unit) {
        return;
    }
    budget::spend(row.iter().map(Int::bits).sum::<usize>() / 64);
    let divisor = row.iter().fold(Int::ZERO, |divisor, a| divisor.gcd(a));
    if divisor > Int::ONE {
        row.iter_mut().for_each(|a| *a = a.div_trunc(&divisor));
    }
}

/// Adds to a positive multiple of `row` the multiple of `other` that makes some linear function
/// zero, given the values of that function on both.
pub(super) fn cancel(row: &mut [Int], own: &Int, other: &[Int], value: &Int) {
    if own.is_zero() {
        return;
    }
    let (scale, factor) = (value.abs(), if value.is_negative() { own.clone() } else { -own });
    for (a, b) in row.iter_mut().zip(other) {
        if !scale.is_one() {
            *a *= &scale;
        }
        if !b.is_zero() {
            *a += &(b * &factor);
        }
    }
    normalize(row);
}

/// The rows of the other description that a row does not saturate, as bits.
#[derive(Clone)]
struct Slack(SmallVec<[u64; 2]>);

impl Slack {
    fn none(capacity: usize) -> Slack {
        Slack(smallvec![0; capacity.div_ceil(64)])
    }

    fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    fn union(&self, other: &Slack) -> Slack {
        Slack(self.0.iter().zip(&other.0).map(|(a, b)| a | b).collect())
    }

    fn union_size(&self, other: &Slack) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a | b).count_ones() as usize).sum()
    }

    fn is_subset_of(&self, other: &Slack) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a & !b == 0)
    }
}

/// The slack of each of `rows` among `others`, with `room` for more of those.
fn slack_of(rows: &[Row], others: &[Row], room: usize) -> Vec<Slack> {
    // Wide rows are mostly zeros on one side at least, so a product goes by the one with fewer others.
    let support =
        |row: &Row| (row.len() > NARROW).then(|| row.iter().positions(|a| !a.is_zero()).collect_vec());
    let supports: SmallVec<[_; 8]> = others.iter().map(support).collect();
    let slack = |row: &Row| {
        budget::spend(1 + others.len() * row.len() / 64);
        let (mut slack, columns) = (Slack::none(others.len() + room), support(row));
        for (index, other) in others.iter().enumerate() {
            let product = match columns.as_ref().zip(supports[index].as_ref()) {
                Some((a, b)) => std::cmp::min_by_key(a, b, |columns| columns.len())
                    .iter()
                    .fold(Int::ZERO, |sum, &column| sum + &row[column] * &other[column]),
                None => dot(row, other),
            };
            if !product.is_zero() {
                slack.insert(index);
            }
        }
        slack
    };
    rows.iter().map(slack).collect()
}

/// Adds the rows of `new` to `source`, and updates its `dual`.
fn extend(source: &mut System, dual: &mut System, new: System) -> Result<(), TooLarge> {
    let capacity = source.conic.len() + new.conic.len();
    let mut slack = slack_of(&dual.conic, &source.conic, new.conic.len());
    let linear = new.linear.into_iter().map(|row| (row, true));
    for (row, is_linear) in linear.chain(new.conic.into_iter().map(|row| (row, false))) {
        budget::spend(1 + (dual.conic.len() + dual.linear.len()) * row.len() / 32);
        let mut values: Vec<Int> = dual.conic.iter().map(|values| dot(values, &row)).collect();
        if let Some(index) = dual.linear.iter().position(|line| !dot(line, &row).is_zero()) {
            // Sliding along this line brings every other row onto the hyperplane.
            let mut line = dual.linear.swap_remove(index);
            let value = dot(&line, &row);
            for other in &mut dual.linear[index..] {
                let product = dot(other, &row);
                cancel(other, &product, &line, &value);
            }
            for (other, own) in dual.conic.iter_mut().zip(&mut values) {
                cancel(other, &std::mem::take(own), &line, &value);
            }
            if value.is_negative() {
                line.iter_mut().for_each(|a| *a = -&*a);
            }
            dual.conic.push(line);
            slack.push(Slack::none(capacity));
            values.push(Int::ONE);
        } else if values.iter().any(|value| value.is_negative() || (is_linear && value.is_positive())) {
            // Two adjacent rows span a face of dimension 2, which takes this many tight inequalities.
            let tight = row.len().saturating_sub(dual.linear.len() + source.linear.len() + 2);
            cross(&mut dual.conic, &mut slack, &mut values, source.conic.len().saturating_sub(tight))?;
        } else {
            continue;
        }
        for index in (0..values.len()).rev() {
            if values[index].is_negative() || (is_linear && values[index].is_positive()) {
                dual.conic.swap_remove(index);
                slack.swap_remove(index);
            } else if values[index].is_positive() {
                slack[index].insert(source.conic.len());
            }
        }
        if is_linear { &mut source.linear } else { &mut source.conic }.push(row);
    }
    minimize(source, &slack);
    Ok(())
}

/// Appends a row for each edge that crosses a hyperplane, on which the rows have these `values`.
/// Two rows make an edge if no third one saturates all that they both do.
fn cross(
    rows: &mut Vec<Row>,
    slack: &mut Vec<Slack>,
    values: &mut Vec<Int>,
    most_slack: usize,
) -> Result<(), TooLarge> {
    let (count, mut most_rows) = (rows.len(), MOST_ROWS);
    let below: Vec<usize> = (0..count).filter(|&index| values[index].is_negative()).collect();
    for above in (0..count).filter(|&index| values[index].is_positive()) {
        budget::spend(1 + below.len() / 8);
        for &below in &below {
            if slack[above].union_size(&slack[below]) > most_slack {
                continue;
            }
            budget::spend(1 + count / 32);
            let both = slack[above].union(&slack[below]);
            let mut thirds =
                slack[..count].iter().enumerate().filter(|third| third.0 != above && third.0 != below);
            if !thirds.any(|third| third.1.is_subset_of(&both)) {
                let mut row = rows[below].clone();
                cancel(&mut row, &values[below], &rows[above], &values[above]);
                if row.iter().any(|number| number.bits() > HUGE_BITS) {
                    most_rows = MOST_ROWS_IF_HUGE;
                }
                rows.push(row);
                slack.push(both);
            }
        }
        if rows.len() - below.len() > most_rows {
            return Err(TooLarge);
        }
    }
    values.resize(rows.len(), Int::ZERO);
    Ok(())
}

/// Drops the redundant rows of `system`, given the slack that each row of its dual has in it.
/// A row that all of the dual saturates is linear; one that saturates less than another is redundant.
fn minimize(system: &mut System, dual_slack: &[Slack]) {
    let transposed = |index: usize| {
        budget::spend(1 + (dual_slack.len() + system.conic.len()) / 32);
        let mut slack = Slack::none(dual_slack.len());
        (0..dual_slack.len())
            .filter(|&dual| dual_slack[dual].contains(index))
            .for_each(|dual| slack.insert(dual));
        slack
    };
    let slack: Vec<Slack> = (0..system.conic.len()).map(transposed).collect();
    let is_linear = |index: usize| slack[index].0.iter().all(|&word| word == 0);
    for (index, row) in std::mem::take(&mut system.conic).into_iter().enumerate() {
        let outdoes = |other: usize| {
            slack[other].is_subset_of(&slack[index])
                && !is_linear(other)
                && (other < index || slack[other].0 != slack[index].0)
        };
        if is_linear(index) {
            system.linear.push(row);
        } else if !(0..slack.len()).any(outdoes) {
            system.conic.push(row);
        }
    }
    let mut basis: Vec<(usize, Row)> = Vec::with_capacity(system.linear.len());
    for mut row in system.linear.drain(..) {
        for (column, other) in &basis {
            let value = row[*column].clone();
            cancel(&mut row, &value, other, &other[*column]);
        }
        basis.extend(row.iter().rposition(|a| !a.is_zero()).map(|column| (column, row)));
    }
    system.linear.extend(basis.into_iter().map(|entry| entry.1));
}
