//! A small refutation procedure for linear conditions, which spares most checks the start of Z3.
//!
//! It splits cases, substitutes equalities, adds inequalities (Fourier and Motzkin) and rounds. The
//! points that it finds only choose the next split, so nothing rests on them.

use absint_arith::{Int, Linear, Point, Var};
use absint_budget as budget;
use itertools::iproduct;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::condition::{Condition, Fresh, Test};

/// How many rows may be handled for one obligation.
const FUEL: usize = 400_000;
/// How often one conjunction may be split between two neighbouring integers.
const MOST_BRANCHES: usize = 32;

/// The case splits on which a fact depends, one bit for each.
type Reasons = u128;

/// `expr = 0` or `expr ≥ 0`.
#[derive(Clone)]
struct Row {
    expr: Linear,
    is_equality: bool,
    reasons: Reasons,
}

/// Whether `condition` is shown to have no solution.
pub(super) fn refutes(condition: &Condition, fresh: &Fresh) -> bool {
    let mut search = Search { fresh, rows: Vec::new(), choices: Vec::new(), fuel: FUEL, branches: 0 };
    search.refute(condition, &Point::default(), 0, 0).is_some()
}

struct Search<'a> {
    fresh: &'a Fresh,
    rows: Vec<Row>,
    /// The disjunctions that are assumed. One that is being split is left empty meanwhile.
    choices: Vec<(&'a [Condition], Reasons)>,
    fuel: usize,
    branches: usize,
}

impl<'a> Search<'a> {
    /// The reasons why `case` contradicts what is assumed, if that is shown. The rows so far hold at `near`.
    fn refute(&mut self, case: &'a Condition, near: &Point, reasons: Reasons, depth: u32) -> Option<Reasons> {
        let sizes = (self.rows.len(), self.choices.len());
        self.assume(case, reasons);
        self.branches = 0;
        let outcome = match self.clash(sizes.0) {
            Some(reasons) => reasons,
            None => self.search(sizes.0, near, depth)?,
        };
        self.rows.truncate(sizes.0);
        self.choices.truncate(sizes.1);
        Some(outcome)
    }

    /// The reasons of two parallel rows that contradict each other, one before `first` and one not.
    /// Most cases deny a constraint that an invariant states, and this spares solving all the rest.
    fn clash(&self, first: usize) -> Option<Reasons> {
        let (old, new) = self.rows.split_at(first);
        budget::spend(old.len() * new.len() / 64);
        new.iter().find_map(|new| {
            let opposite = -&new.expr;
            let contradicts = |old: &&Row| {
                let is_below = |a: &Linear, b: &Linear| a.terms() == b.terms() && a.constant() < b.constant();
                is_below(&old.expr, &opposite) || (old.is_equality && is_below(&new.expr, &old.expr))
            };
            old.iter().find(contradicts).map(|old| old.reasons | new.reasons)
        })
    }

    /// Looks for a point of all the rows, of which those before `first` hold at `near`, and splits there.
    fn search(&mut self, first: usize, near: &Point, depth: u32) -> Option<Reasons> {
        let (rows, vars) = self.broken_part(first, near);
        match self.solve(rows)? {
            Ok(found) => {
                let mut point = near.clone();
                vars.into_iter().for_each(|var| point.set(var, found.get(var).clone()));
                self.split(&point, depth)
            }
            Err(reasons) => Some(reasons),
        }
    }

    /// The rows from `first` on that are false at `point`, with all that shared variables link to them.
    fn broken_part(&self, first: usize, point: &Point) -> (Vec<Row>, FxHashSet<Var>) {
        let is_broken = |row: &&Row| {
            let test = if row.is_equality { Test::Zero } else { Test::NonNegative };
            !test.holds(&row.expr.value_at(point))
        };
        let (mut part, mut rest): (Vec<&Row>, Vec<&Row>) = self.rows[first..].iter().partition(is_broken);
        rest.extend(&self.rows[..first]);
        let (mut vars, mut done) = (FxHashSet::default(), 0);
        while done < part.len() {
            vars.extend(part[done..].iter().flat_map(|row| row.expr.vars()));
            done = part.len();
            budget::spend(rest.len() / 8);
            part.extend(rest.extract_if(.., |row| row.expr.vars().any(|var| vars.contains(&var))));
        }
        (part.into_iter().cloned().collect(), vars)
    }

    /// Refutes each case of a disjunction that is false at `point`.
    fn split(&mut self, point: &Point, depth: u32) -> Option<Reasons> {
        self.spend(self.choices.len())?;
        let is_broken =
            |cases: &[Condition]| !cases.is_empty() && !cases.iter().any(|case| holds(case, point));
        let broken = self.choices.iter().enumerate().rev().filter(|(_, choice)| is_broken(choice.0));
        let (index, &(cases, premises)) = broken.min_by_key(|(_, choice)| choice.0.len())?;
        let (here, mut all) = (Reasons::checked_shl(1, depth)?, premises);
        self.choices[index].0 = &[];
        for case in cases {
            let reasons = self.refute(case, point, here, depth + 1)?;
            if reasons & here == 0 {
                all = reasons;
                break;
            }
            all |= reasons & !here;
        }
        self.choices[index].0 = cases;
        Some(all)
    }

    /// What is not linear is left out, which can only keep a refutation from being found.
    fn assume(&mut self, condition: &'a Condition, reasons: Reasons) {
        let row = |expr: Linear, is_equality| Row { expr, is_equality, reasons };
        match condition {
            Condition::Truth(false) => self.rows.push(row((-1).into(), false)),
            Condition::Atom(expr, Test::Residue(window)) => {
                let [quotient, remainder] = [(); 2].map(|()| Linear::from(self.fresh.var()));
                self.rows.extend([
                    row(&(&quotient.times(&window[0]) + &remainder) - expr, true),
                    row((-&remainder).plus(window[1].clone()), false),
                    row(remainder, false),
                ]);
            }
            Condition::Atom(expr, test) => self.rows.push(row(Linear::clone(expr), *test == Test::Zero)),
            Condition::And(operands) => operands.iter().for_each(|operand| self.assume(operand, reasons)),
            Condition::Or(cases) => self.choices.push((cases, reasons)),
            Condition::Truth(true) | Condition::Operation(..) | Condition::Exists(..) => {}
        }
    }

    fn spend(&mut self, amount: usize) -> Option<()> {
        budget::spend(amount);
        self.fuel = self.fuel.checked_sub(amount)?;
        Some(())
    }

    /// An integer point of the rows, or the reasons why there is none. `None` is giving up.
    fn solve(&mut self, mut rows: Vec<Row>) -> Option<Result<Point, Reasons>> {
        self.spend(1 + rows.len())?;
        let mut substitutions = Vec::new();
        let solution = match tighten(&mut rows, &mut substitutions) {
            Ok(()) => self.solve_inequalities(rows)?,
            Err(reasons) => Err(reasons),
        };
        Some(solution.map(|mut point| {
            substitutions.iter().rev().for_each(|(var, value)| point.set(*var, value.value_at(&point)));
            point
        }))
    }

    fn solve_inequalities(&mut self, rows: Vec<Row>) -> Option<Result<Point, Reasons>> {
        if rows.iter().all(|row| !row.expr.constant().is_negative()) {
            return Some(Ok(Point::default()));
        }
        // For each variable and side: how many bounds it has, and whether one has no unit coefficient.
        let mut sides: FxHashMap<Var, [(usize, bool); 2]> = FxHashMap::default();
        for (var, a) in rows.iter().flat_map(|row| row.expr.terms()) {
            let side = &mut sides.entry(*var).or_default()[usize::from(a.is_negative())];
            *side = (side.0 + 1, side.1 || !a.is_unit());
        }
        let (var, [(lower, _), (upper, _)]) = sides
            .into_iter()
            .min_by_key(|&(var, [lower, upper])| (lower.1 && upper.1, lower.0 * upper.0, var))?;
        self.spend(lower * upper)?;
        let (bounds, mut shadow): (Vec<Row>, Vec<Row>) =
            rows.into_iter().partition(|row| row.expr.mentions(var));
        let rest = (bounds.iter().any(|row| row.expr.terms().iter().any(|term| !term.1.is_unit())))
            .then(|| shadow.clone());
        let side = |positive: bool| {
            let with_coefficient = bounds.iter().filter_map(|row| Some((row.expr.coefficient(var)?, row)));
            with_coefficient.filter(move |(a, _)| a.is_positive() == positive)
        };
        shadow.extend(iproduct!(side(true), side(false)).map(|((a, lower), (b, upper))| Row {
            expr: lower.expr.combine(&-b, &upper.expr, a),
            is_equality: false,
            reasons: lower.reasons | upper.reasons,
        }));
        let mut point = match self.solve(shadow)? {
            Ok(point) => point,
            refuted => return Some(refuted),
        };
        let room = |(a, row): (&Int, &Row)| row.expr.value_at(&point).div_floor(&a.abs());
        let (least, most) = (side(true).map(|bound| -room(bound)).max(), side(false).map(room).min());
        let value = most.into_iter().fold(least.iter().cloned().fold(Int::ZERO, Int::max), Int::min);
        if least.is_none_or(|least| least <= value) {
            point.set(var, value);
            return Some(Ok(point));
        }

        // No integer fits. The variable is at most `value`, or above it.
        self.branches += 1;
        let rest = rest.filter(|_| self.branches <= MOST_BRANCHES)?;
        let (excess, mut all) = (Linear::from(var).plus(-value), 0);
        for expr in [-&excess, excess.plus(-1)] {
            let branch = Row { expr, is_equality: false, reasons: 0 };
            match self.solve([&rest, &bounds, &[branch][..]].concat())? {
                Err(reasons) => all |= reasons,
                found => return Some(found),
            }
        }
        Some(Err(all))
    }
}

/// Rounds each row, substitutes every equality away, and keeps the tightest of parallel rows.
fn tighten(rows: &mut Vec<Row>, substitutions: &mut Vec<(Var, Linear)>) -> Result<(), Reasons> {
    loop {
        while let Some(index) = rows.iter().rposition(|row| row.is_equality) {
            budget::spend(1);
            round(&mut rows[index])?;
            let Row { expr, reasons, .. } = rows[index].clone();
            let Some((var, pivot)) = expr.terms().iter().rev().min_by_key(|term| term.1.abs()) else {
                rows.swap_remove(index);
                continue;
            };
            // Without a unit pivot this is a step of Euclid's algorithm: a change of basis, and no inference.
            let quotients =
                expr.terms().iter().filter(|t| t.0 != *var).map(|(var, a)| (*var, -a.div_floor(pivot)));
            let kept = (!pivot.is_unit()).then_some((*var, Int::ONE));
            let value = Linear::new(quotients.chain(kept), -expr.constant().div_floor(pivot));
            for row in rows.iter_mut().filter(|row| row.expr.mentions(*var)) {
                row.expr = row.expr.substitute(|replaced| (replaced == *var).then_some(&value));
                row.reasons |= if pivot.is_unit() { reasons } else { 0 };
            }
            substitutions.push((*var, value));
        }
        rows.iter_mut().try_for_each(round)?;
        rows.retain(|row| row.expr.as_constant().is_none());
        rows.sort_unstable_by(|a, b| (&a.expr, a.reasons).cmp(&(&b.expr, b.reasons)));
        rows.dedup_by(|looser, tighter| looser.expr.terms() == tighter.expr.terms());
        let meeting = rows.iter().filter(|row| row.expr.leads_negative()).find_map(|row| {
            let opposite = -&row.expr;
            let index = rows.binary_search_by(|other| other.expr.cmp(&opposite)).ok()?;
            Some(Row { expr: opposite, is_equality: true, reasons: row.reasons | rows[index].reasons })
        });
        match meeting {
            Some(equality) => rows.push(equality),
            None => return Ok(()),
        }
    }
}

/// Divides a row by the common factor of its coefficients, unless it is plainly false.
fn round(row: &mut Row) -> Result<(), Reasons> {
    let (content, constant) = (row.expr.content(), row.expr.constant());
    let is_false = match (content.is_zero(), row.is_equality) {
        (true, true) => !constant.is_zero(),
        (true, false) => constant.is_negative(),
        (false, is_equality) => is_equality && !constant.modulo(&content).is_zero(),
    };
    if is_false {
        return Err(row.reasons);
    }
    if content > Int::ONE {
        row.expr = row.expr.clone().divided_by(&content);
    }
    Ok(())
}

pub(super) fn holds(condition: &Condition, point: &Point) -> bool {
    match condition {
        Condition::Truth(value) => *value,
        Condition::Atom(expr, test) => test.holds(&expr.value_at(point)),
        Condition::And(operands) => operands.iter().all(|operand| holds(operand, point)),
        Condition::Or(operands) => operands.iter().any(|operand| holds(operand, point)),
        Condition::Operation(..) | Condition::Exists(..) => true,
    }
}
