//! Removing quantifiers, where a few exact rules can. What they leave is for Z3.

use absint_arith::{Int, Linear, Operator, Var};
use absint_budget as budget;
use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::condition::Condition::{self, And, Atom, Exists, Operation, Or, Truth};
use crate::condition::{Fresh, Store, Test, all, any, atom, equal, exists, non_negative, residue, value};

/// How many cases one obligation may be split into, and the longest period that is tried in full.
const MOST_CASES: usize = 4096;
const LONGEST_PERIOD: i64 = 64;
/// For how many values of an operand a `&` is spelled out.
const MOST_MASKS: usize = 16;

/// A condition that is satisfiable exactly if `condition` is.
pub(super) fn simplify(condition: &Condition, fresh: &Fresh) -> Condition {
    let mut simplifier = Simplifier {
        fresh,
        whole: condition,
        definitions: Vec::new(),
        results: FxHashMap::default(),
        divisions: Vec::new(),
        cases: 0,
        negations: 0,
    };
    let simple = simplifier.simplify(condition).unwrap_or_else(|| condition.clone());
    all(simplifier.definitions.into_iter().chain([simple]))
}

struct Simplifier<'a> {
    fresh: &'a Fresh,
    whole: &'a Condition,
    /// Each gives a new variable the value of a total function, so it may be assumed.
    definitions: Vec<Condition>,
    results: FxHashMap<(Operator, Linear, Linear), Linear>,
    /// The magnitudes of the result and the operands of each division by a variable.
    divisions: Vec<(Operator, [Linear; 3])>,
    cases: usize,
    /// How many negated quantifiers are around. Under one, a new variable cannot stand for a bound one.
    negations: usize,
}

impl Simplifier<'_> {
    /// `None` if it is simple already.
    fn simplify(&mut self, condition: &Condition) -> Option<Condition> {
        match condition {
            Truth(_) | Atom(..) => None,
            Operation(operator, terms) => {
                Some(equal(&terms[0], &self.result(*operator, &terms[1], &terms[2])))
            }
            And(operands) | Or(operands) => {
                let mut changed: Option<Vec<Condition>> = None;
                for (index, operand) in operands.iter().enumerate() {
                    if let Some(simple) = self.simplify(operand) {
                        changed.get_or_insert_with(|| operands.to_vec())[index] = simple;
                    }
                }
                changed.map(if matches!(condition, And(_)) { all } else { any })
            }
            Exists(true, vars, body) if self.negations > 0 => {
                Some(self.eliminate(&vars.iter().copied().collect(), body))
            }
            Exists(true, vars, body) => {
                let body = body.at(&vars.iter().map(|&var| (var, self.fresh.var().into())).collect());
                Some(self.simplify(&body).unwrap_or(body))
            }
            Exists(false, vars, body) => {
                self.negations += 1;
                let simple = self.eliminate(&vars.iter().copied().collect(), body);
                self.negations -= 1;
                Some(simple.not())
            }
        }
    }

    fn result(&mut self, operator: Operator, left: &Linear, right: &Linear) -> Linear {
        let key = (operator, left.clone(), right.clone());
        if let Some(result) = self.results.get(&key) {
            return result.clone();
        }
        let terms = [self.fresh.var().into(), left.clone(), right.clone()];
        let definition = match (linear(operator, &terms), operator) {
            (Some(linear), _) => linear,
            (None, Operator::Div | Operator::Rem) => self.division(operator, &terms),
            (None, Operator::And) => self.common_bits(&terms),
            (None, Operator::Mul) => Operation(operator, terms.clone().into()),
        };
        self.definitions.push(definition);
        self.results.entry(key).or_insert(terms[0].clone()).clone()
    }

    /// A `&` of variables. Z3 is slow on bits, so it is also told the result where an operand has a
    /// value that the obligation gives it somewhere.
    fn common_bits(&self, terms @ [result, left, right]: &[Linear; 3]) -> Condition {
        let mut facts = vec![Operation(Operator::And, terms.clone().into())];
        for (fixed, other) in [(left, right), (right, left)] {
            let [(var, _)] = fixed.terms() else { continue };
            for known in values_of(*var, self.whole).into_iter().unique().take(MOST_MASKS) {
                let mask = value(fixed, &Store::from_iter([(*var, known.into())]));
                facts.extend(
                    masked(result, other, &mask).map(|masked| any([equal(fixed, &mask).not(), masked])),
                );
            }
        }
        all(facts)
    }

    /// A division by a variable, by way of magnitudes. That those alone decide the magnitude of the
    /// result is said outright, since Z3 seldom finds it.
    fn division(&mut self, operator: Operator, [result, left, right]: &[Linear; 3]) -> Condition {
        let sizes @ [size, dividend, divisor] = &[(); 3].map(|()| Linear::from(self.fresh.var()));
        let signed = |is_plus: Condition, value: &Linear, size: &Linear| {
            any([all([is_plus.not(), equal(value, &-size)]), all([is_plus, equal(value, size)])])
        };
        let [is_left_plus, is_right_plus] = [left, right].map(|operand| non_negative(operand.clone()));
        let is_plus = match operator {
            Operator::Rem => is_left_plus.clone(),
            _ => any([
                all([is_left_plus.clone(), is_right_plus.clone()]),
                all([is_left_plus.not(), is_right_plus.not()]),
            ]),
        };
        let mut facts = vec![
            Operation(operator, sizes.clone().into()),
            signed(is_left_plus, left, dividend),
            signed(is_right_plus, right, divisor),
            signed(is_plus, result, size),
        ];
        facts.extend(self.divisions.iter().filter(|other| other.0 == operator).map(|(_, other)| {
            any([equal(dividend, &other[1]).not(), equal(divisor, &other[2]).not(), equal(size, &other[0])])
        }));
        self.divisions.push((operator, sizes.clone()));
        all(facts)
    }

    /// A condition that is equivalent to `body` holding for some values of `bound`.
    fn eliminate(&mut self, bound: &FxHashSet<Var>, body: &Condition) -> Condition {
        let (mut free, mut rest, mut next) = (Vec::new(), Vec::new(), vec![body.clone()]);
        loop {
            next.drain(..).for_each(|part| part.add_conjuncts(&mut rest));
            budget::spend(rest.len());
            let is_free = |part: &mut Condition| !part.mentions(&mut |var| bound.contains(&var));
            free.extend(rest.extract_if(.., is_free).map(|part| self.simplify(&part).unwrap_or(part)));
            if rest.is_empty() || free.iter().any(Condition::is_false) {
                return all(free);
            }
            match self.step(bound, &rest) {
                Some(simpler) => next.push(simpler),
                None => break,
            }
            rest.clear();
        }
        let cases = (self.cases < MOST_CASES).then(|| self.split(bound, &rest)).flatten();
        self.cases += cases.as_ref().map_or(0, Vec::len);
        free.push(match cases {
            Some(cases) => any(cases.iter().map(|case| self.eliminate(bound, case))),
            None => exists(&bound.iter().copied().sorted().collect_vec(), all(rest)),
        });
        all(free)
    }

    /// The conjunction with fewer bound variables or operations, if that takes no case split.
    fn step(&mut self, bound: &FxHashSet<Var>, parts: &[Condition]) -> Option<Condition> {
        let is_bound = |var: Var| bound.contains(&var);
        // No variable that is solved for stands in the solution of one, so they are replaced at once.
        let (mut solved, mut used) = (Store::default(), FxHashSet::default());
        for part in parts {
            let Atom(expr, Test::Zero) = part else { continue };
            let expr = value(expr, &solved);
            let mut pivots = expr.terms().iter().filter(|(var, a)| is_bound(*var) && a.is_unit());
            if let Some((var, a)) = pivots.rfind(|(var, _)| !used.contains(var)) {
                used.extend(expr.vars());
                solved.insert(*var, expr.without(*var).times(&-a));
            }
        }
        if !solved.is_empty() {
            return Some(all(parts.iter().map(|part| part.at(&solved))));
        }
        for (index, part) in parts.iter().enumerate() {
            let Operation(operator, terms) = part else { continue };
            let simpler = match terms[1].vars().chain(terms[2].vars()).any(is_bound) {
                true => linear(*operator, terms),
                false => self.simplify(part),
            };
            if let Some(simpler) = simpler {
                return Some(replaced(parts, index, simpler));
            }
        }
        bound.iter().find_map(|&var| {
            let (atoms, others) = atoms_with(var, parts)?;
            Some(all(others.into_iter().chain([by_equality(&atoms).or_else(|| by_bounds(&atoms))?])))
        })
    }

    /// Conjunctions of which one has a solution exactly if this one has.
    fn split(&mut self, bound: &FxHashSet<Var>, parts: &[Condition]) -> Option<Vec<Condition>> {
        for (index, part) in parts.iter().enumerate() {
            if let Or(cases) = part {
                return Some(cases.iter().map(|case| replaced(parts, index, case.clone())).collect());
            }
        }
        bound.iter().find_map(|&var| {
            let (atoms, _) = atoms_with(var, parts)?;
            let moduli =
                atoms.iter().filter_map(|a| if let Test::Residue(w) = a.2 { Some(&w[0]) } else { None });
            let period =
                moduli.fold(Int::ONE, |period, modulus| (&period * modulus).div_trunc(&period.gcd(modulus)));
            let period = period.to_i64().filter(|&period| period <= LONGEST_PERIOD)?;
            let side = |positive: bool| {
                atoms
                    .iter()
                    .filter(|a| *a.2 == Test::NonNegative && a.0.is_positive() == positive)
                    .collect_vec()
            };
            let is_usable = |limits: &Vec<&Occurrence>| {
                limits.iter().all(|(a, rest, _)| a.is_unit() || !rest.vars().any(|var| bound.contains(&var)))
            };
            let limits = [side(true), side(false)].into_iter().filter(is_usable).min_by_key(Vec::len)?;
            // If there is a solution, there is one within a period of the tightest limit on this side.
            // With no limit there, one is as far out as the other side needs.
            let mut parts = parts.to_vec();
            let mut starts =
                limits.iter().map(|(a, rest, _)| (self.nearest(a, rest), a.is_positive())).collect_vec();
            if limits.is_empty() {
                parts.retain(|part| !matches!(part, Atom(expr, Test::NonNegative) if expr.mentions(var)));
                starts.push((Linear::default(), true));
            }
            let body = all(parts);
            let values =
                iproduct!(starts, 0..period).map(|((start, up), by)| start.plus(if up { by } else { -by }));
            Some(values.map(|value| body.at(&Store::from_iter([(var, value)]))).collect())
        })
    }

    /// The integer `x` that satisfies `a·x + rest ≥ 0` with the least room to spare.
    fn nearest(&mut self, a: &Int, rest: &Linear) -> Linear {
        if a.is_unit() {
            return rest.times(&-a);
        }
        let nearest = Linear::from(self.fresh.var());
        let room = &nearest.times(a) + rest;
        self.definitions.extend([non_negative((-&room).plus(a.abs() - 1)), non_negative(room)]);
        nearest
    }
}

/// The numbers that `condition` equates `var` with.
fn values_of(var: Var, condition: &Condition) -> Vec<Int> {
    budget::spend(1);
    match condition {
        Atom(..) => condition
            .as_fixed_value()
            .into_iter()
            .filter(|fixed| fixed.0 == var)
            .map(|fixed| fixed.1)
            .collect(),
        And(operands) | Or(operands) => operands.iter().flat_map(|operand| values_of(var, operand)).collect(),
        Exists(_, _, body) => values_of(var, body),
        Truth(_) | Operation(..) => Vec::new(),
    }
}

/// An atom, as the coefficient of one variable and the rest of its expression.
type Occurrence<'a> = (Int, Linear, &'a Test);

/// The atoms that mention `var`, and the other parts; `None` unless it is in atoms and only there.
fn atoms_with(var: Var, parts: &[Condition]) -> Option<(Vec<Occurrence<'_>>, Vec<Condition>)> {
    let (mut atoms, mut others) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            _ if !part.mentions(&mut |other| other == var) => others.push(part.clone()),
            Atom(expr, test) => atoms.push((expr.coefficient(var)?.clone(), expr.without(var), test)),
            _ => return None,
        }
    }
    (!atoms.is_empty()).then_some((atoms, others))
}

/// `a·x + e = 0` has a solution if `a` divides `e`, and it gives `|a|·x` in every other atom.
fn by_equality(atoms: &[Occurrence]) -> Option<Condition> {
    let (a, e, _) = atoms.iter().find(|atom| *atom.2 == Test::Zero)?;
    let (scale, scaled) = (a.abs(), if a.is_positive() { -e } else { e.clone() });
    let others = atoms.iter().map(|(b, rest, test)| match (scaled.combine(b, rest, &scale), test) {
        (expr, Test::Residue(window)) => residue(expr, &window[0] * &scale, &window[1] * &scale),
        (expr, &test) => atom(expr, test.clone()),
    });
    Some(all(others.chain([residue(e.clone(), scale.clone(), Int::ZERO)])))
}

/// An integer lies between two bounds if a rational does and one of them has a unit coefficient.
fn by_bounds(atoms: &[Occurrence]) -> Option<Condition> {
    if atoms.iter().any(|atom| *atom.2 != Test::NonNegative) {
        return None;
    }
    let (lower, upper): (Vec<_>, Vec<_>) = atoms.iter().partition(|atom| atom.0.is_positive());
    let pairs = iproduct!(lower, upper).map(|((a, e, _), (b, f, _))| {
        (a.is_unit() || b.is_unit()).then(|| non_negative(e.combine(&-b, f, a)))
    });
    pairs.collect::<Option<Vec<_>>>().map(all)
}

fn replaced(parts: &[Condition], index: usize, new: Condition) -> Condition {
    all(parts[..index].iter().cloned().chain([new]).chain(parts[index + 1..].iter().cloned()))
}

/// The operation as a linear condition, if it has a constant where one is needed.
fn linear(operator: Operator, [result, left, right]: &[Linear; 3]) -> Option<Condition> {
    if operator == Operator::Mul {
        let product = |a: &Linear, b: &Linear| Some(equal(result, &b.times(a.as_constant()?)));
        return product(left, right).or_else(|| product(right, left));
    }
    if operator == Operator::And {
        return masked(result, left, right).or_else(|| masked(result, right, left));
    }
    let divisor = right.as_constant()?;
    if divisor.is_zero() {
        return Some(equal(result, right));
    }
    let (remainder, multiple) = match operator {
        Operator::Div => (left - &result.times(divisor), Truth(true)),
        _ => (result.clone(), residue(left - result, divisor.abs(), Int::ZERO)),
    };
    let signed = |left: Linear, remainder: Linear| {
        all([left, (-&remainder).plus(divisor.abs() - 1), remainder].map(non_negative))
    };
    Some(all([multiple, any([signed(-left, -&remainder), signed(left.clone(), remainder)])]))
}

/// `result = value & mask`, if the mask is a constant: the value is the sum of a number with no bit
/// outside the mask and one with no bit inside.
fn masked(result: &Linear, value: &Linear, mask: &Linear) -> Option<Condition> {
    let (rest, mask) = (value - result, mask.as_constant()?);
    let (inside, outside, mask) = match mask.is_negative() {
        true => (&rest, result, -mask - 1),
        false => (result, &rest, mask.clone()),
    };
    let runs = mask.bit_runs().into_iter();
    let cleared =
        runs.map(|(low, high, is_set)| residue(if is_set { outside } else { inside }.clone(), high, low - 1));
    Some(all(cleared.chain([inside.clone(), (-inside).plus(mask)].map(non_negative))))
}
