//! The rules that spare Z3 are trusted, so they are compared with enumeration and with Z3 itself.

#[path = "../../../../tests/seeds.rs"]
mod seeds;

use absint_arith::{Int, Linear, Operator, Point, Var};
use absint_smt::Unknown;
use fastrand::Rng;
use itertools::iproduct;

use super::{has_solution, is_plain, quantifiers, refute};
use crate::condition::{Condition, Fresh, Store, Test, all, any, atom, equal, exists, non_negative, residue};

fn term(rng: &mut Rng, vars: u32) -> Linear {
    let terms: Vec<_> =
        (0..rng.u32(1..=3)).map(|_| (Var(rng.u32(..vars)), Int::new(rng.i64(-3..=3)))).collect();
    Linear::new(terms, Int::new(rng.i64(-5..=5)))
}

fn condition(rng: &mut Rng, vars: u32, depth: u32) -> Condition {
    match rng.u8(if depth == 0 { 0..5 } else { 3..10 }) {
        0 => atom(term(rng, vars), Test::Zero),
        1 => residue(term(rng, vars), Int::new(rng.i64(2..=5)), Int::new(rng.i64(0..=1))),
        2..5 => non_negative(term(rng, vars)),
        5 => condition(rng, vars, depth - 1).not(),
        6 => any([(); 2].map(|()| condition(rng, vars, depth - 1))),
        _ => all([(); 3].map(|()| condition(rng, vars, depth - 1))),
    }
}

fn is_refuted(condition: &Condition) -> bool {
    let fresh = Fresh::after(10);
    refute::refutes(&quantifiers::simplify(condition, &fresh), &fresh)
}

fn at(condition: &Condition, values: &[i64]) -> Condition {
    condition.at(&(0..).map(Var).zip(values.iter().map(|&value| value.into())).collect::<Store>())
}

#[test]
fn refutations_agree_with_enumeration() {
    let (mut empty, mut refuted) = (0, 0);
    let seeds = seeds::seeds(0..3000);
    for seed in seeds.clone() {
        let rng = &mut Rng::with_seed(seed);
        let sides = iproduct!(0..3, [1, -1])
            .map(|(var, sign)| Linear::new([(Var(var), Int::new(sign))], Int::new(3)));
        let boxed = all(sides.map(non_negative).chain([condition(rng, 3, 3)]));
        let point = |(x, y, z)| (0..).map(Var).zip([x, y, z].map(Int::new)).collect::<Point>();
        let is_empty = !iproduct!(-3..=3, -3..=3, -3..=3).any(|values| refute::holds(&boxed, &point(values)));
        assert!(is_empty || !is_refuted(&boxed), "seed {seed}");
        (empty, refuted) = (empty + usize::from(is_empty), refuted + usize::from(is_refuted(&boxed)));
    }
    assert!(empty > seeds.count() / 6 && 100 * refuted >= 98 * empty, "{refuted} of {empty}");
}

#[test]
fn elimination_keeps_the_truth_at_each_point() {
    let mut eliminated = 0;
    let seeds = seeds::seeds(0..400);
    for seed in seeds.clone() {
        let rng = &mut Rng::with_seed(seed);
        let mut body = condition(rng, 4, 2);
        if seed % 4 == 0 {
            let operator = [Operator::Div, Operator::Rem][rng.usize(..2)];
            let terms = [Var(3).into(), term(rng, 3), rng.i64(-3..=3).into()];
            body = all([body, Condition::Operation(operator, terms.into())]);
        }
        let simple = quantifiers::simplify(&exists(&[Var(2), Var(3)], body.clone()).not(), &Fresh::after(10));
        if !is_plain(&simple) {
            continue;
        }
        eliminated += 1;
        for _ in 0..4 {
            let values = [rng.i64(-4..=4), rng.i64(-4..=4)];
            let [has_one, has_none] = [&body, &simple].map(|side| has_solution(&at(side, &values)).unwrap());
            assert_ne!(has_one, has_none, "seed {seed} at {values:?}");
        }
    }
    assert!(eliminated > seeds.count() * 3 / 4, "{eliminated}");
}

#[test]
fn operations_are_those_of_the_interpreter() {
    for (operator, left, right) in
        iproduct!([Operator::Mul, Operator::Div, Operator::Rem], [-7, -6, 0, 7], [-3, 1, 3])
    {
        let expected = operator.apply(&Int::new(left), &Int::new(right)).unwrap().to_i64().unwrap();
        let operation = Condition::Operation(operator, [Var(0).into(), left.into(), right.into()].into());
        for result in expected - 1..=expected + 1 {
            let claim = at(&operation, &[result]);
            assert_eq!(is_refuted(&claim), result != expected);
            assert_eq!(has_solution(&claim), Ok(result == expected));
        }
    }
}

#[test]
fn a_division_by_a_variable_keeps_its_meaning() {
    for (operator, left, right) in iproduct!([Operator::Div, Operator::Rem], [-7, 0, 7], [-3, 0, 3]) {
        let expected =
            operator.apply(&Int::new(left), &Int::new(right)).unwrap_or_default().to_i64().unwrap();
        let twice = [[0, 1, 2], [3, 2, 1]]
            .map(|vars| Condition::Operation(operator, vars.map(|var| Var(var).into()).into()));
        let simple = quantifiers::simplify(&all(twice), &Fresh::after(10));
        for result in [expected, expected + 1, -expected] {
            assert_eq!(has_solution(&at(&simple, &[result, left, right])), Ok(result == expected));
        }
    }
}

#[test]
fn a_model_that_guesses_at_a_bit_operation_is_no_refutation() {
    let number = |digits: &str| Linear::from(digits.parse::<Int>().unwrap());
    let claim = |values: [&str; 3]| {
        let vars = [0, 1, 2].map(|index| Linear::from(Var(index)));
        let pinned = vars.iter().zip(values).map(|(var, value)| equal(var, &number(value)));
        has_solution(&all(pinned.chain([Condition::Operation(Operator::And, vars.clone().into())])))
    };
    assert_eq!(claim(["4096", "12288", "5000"]), Ok(true));
    assert_eq!(claim(["4095", "12288", "5000"]), Ok(false));
    assert_eq!(claim(["904", "-12289", "5000"]), Ok(true));
    assert_eq!(claim(["1", "73786976294838206464", "36893488147419103232"]), Err(Unknown::Approximate));
}

#[test]
fn a_quantifier_captures_no_variable_of_a_store() {
    let [x, y] = [Var(0), Var(1)];
    let is_even = exists(&[y], equal(&x.into(), &Linear::from(y).times(&Int::new(2))));
    // With `y` captured this would say that some `y + 1` is `2y`, which is always so.
    let successor_is_even = is_even.at(&Store::from_iter([(x, Linear::from(y).plus(1))]));
    assert_eq!(has_solution(&at(&successor_is_even, &[0, 2])), Ok(false));
    assert_eq!(has_solution(&at(&successor_is_even, &[0, 3])), Ok(true));
}
