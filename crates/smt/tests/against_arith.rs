//! Z3's answers, beside those of `absint-arith`.

use std::sync::atomic::Ordering;
use std::time::Duration;

use absint_arith::{Comparison, Constraint, Cube, Expr, Int, Linear, Operator, Set, Var};
use absint_budget::{self as budget, Limits, Stop};
use absint_smt::{Formula, Unknown, eliminate_exists, find_model, implies};
use fastrand::Rng;

const VARS: [Var; 4] = [Var(0), Var(1), Var(2), Var(1 << 28)];

fn random_constraint(random: &mut Rng) -> Constraint {
    let terms: Vec<_> =
        (0..random.usize(1..=3)).map(|_| (VARS[random.usize(..4)], random.i64(-3..=3).into())).collect();
    let expr = Linear::new(terms, random.i64(-6..=6).into());
    match random.u8(..8) {
        0 => Constraint::zero(expr),
        1 => Constraint::residue(expr, &random.i64(2..=4).into(), &random.i64(0..=1).into()),
        _ => Constraint::non_negative(expr),
    }
}

fn random_set(random: &mut Rng) -> Set {
    let cube = |random: &mut Rng| {
        Cube::new((0..random.usize(1..=4)).map(|_| random_constraint(random)).collect::<Vec<_>>())
    };
    (0..random.usize(1..=2)).filter_map(|_| cube(random)).collect()
}

#[test]
fn elimination_agrees_with_projection() {
    let mut random = Rng::with_seed(1);
    for _ in 0..500 {
        let (set, hidden) = (random_set(&mut random), &VARS[random.usize(2..4)..]);
        let eliminated = eliminate_exists(&set, hidden, u32::MAX).unwrap();
        let projected = set.project(|var| hidden.contains(&var));
        assert!(eliminated.same_points(&projected), "{set:?} without {hidden:?} is not {eliminated:?}");
    }
}

#[test]
fn models_and_implications_agree_with_sets() {
    let mut random = Rng::with_seed(2);
    for _ in 0..150 {
        let (a, b) = (random_set(&mut random), random_set(&mut random));
        let (left, right) = (Formula::from(&a), Formula::from(&b));
        assert_eq!(implies(&left, &right), Ok(a.is_subset_of(&b)), "{a:?} and {b:?}");
        match find_model(&[&left, &right], &VARS).unwrap() {
            Some(point) => assert!(a.contains(&point) && b.contains(&point)),
            None => assert!(!a.meets(&b)),
        }
    }
}

fn equation(left: Expr, right: Expr) -> Formula {
    Formula::NonZero(Expr::Compare(Comparison::Eq, Box::new([left, right])))
}

#[test]
fn division_is_as_in_c_at_any_size() {
    let huge: Int = "-100000000000000000000007".parse().unwrap();
    let numbers = [Int::new(7), Int::new(-7), Int::new(2), Int::new(-2), Int::ZERO, huge];
    for (operator, a, b) in itertools::iproduct!([Operator::Div, Operator::Rem], &numbers, &numbers) {
        let operation = Expr::Binary(operator, Box::new([a, b].map(|n| Expr::Const(n.clone()))));
        let defined = equation(Expr::Var(Var(0)), operation);
        match operator.apply(a, b) {
            Some(result) => assert_eq!(find_model(&[&defined], &VARS).unwrap().unwrap().get(Var(0)), &result),
            None => {
                assert_eq!(implies(&defined, &equation(Expr::Var(Var(0)), Expr::Const(a.clone()))), Ok(false))
            }
        }
    }
}

#[test]
fn common_bits_are_those_of_twos_complement() {
    for (a, b) in [(12, 10), (-12, 10), (-12, -7), (0, -1)] {
        let operation = Expr::Binary(Operator::And, Box::new([a, b].map(|n| Expr::Const(Int::new(n)))));
        let is = |value| equation(Expr::Var(Var(0)), value);
        assert_eq!(implies(&is(operation), &is(Expr::Const(Int::new(a & b)))), Ok(true));
    }
}

/// `x³ + y³ + z³ = 33`, whose least solution has sixteen digits.
fn sum_of_cubes() -> Formula {
    let times = |a, b| Expr::Binary(Operator::Mul, Box::new([a, b]));
    let cube = |var| times(Expr::Var(var), times(Expr::Var(var), Expr::Var(var)));
    equation(Expr::Sum(VARS[..3].iter().copied().map(cube).collect()), Expr::Const(33.into()))
}

#[test]
fn limits_end_a_hard_question_and_leave_the_session_usable() {
    let ask = |limits: &Limits| budget::run(limits, || find_model(&[&sum_of_cubes()], &[])).unwrap();
    assert_eq!(ask(&Limits::after(Duration::from_millis(200))), Err(Unknown::Stopped(Stop::Timeout)));
    let positive =
        Set::from(Constraint::positive(Linear::from(Var(0)).combine(&Int::ONE, &Var(1).into(), &Int::ONE)));
    assert!(eliminate_exists(&positive, &[Var(1)], u32::MAX).unwrap().is_plainly_all());

    let limits = Limits::default();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(100));
            limits.interrupt.store(true, Ordering::Relaxed);
        });
        assert_eq!(ask(&limits), Err(Unknown::Stopped(Stop::Interrupted)));
    });
    let positive = Formula::from(&positive);
    assert_eq!(find_model(&[&positive, &positive.clone().negated()], &[]), Ok(None));
    assert!(find_model(&[&positive], &[]).unwrap().is_some());
}

#[test]
fn elimination_gives_up_by_resources_and_not_by_the_clock() {
    let row = |terms: [i64; 4], constant: i64| {
        Constraint::non_negative(Linear::new((0..).map(Var).zip(terms.map(Int::new)), Int::new(constant)))
    };
    let rows = [
        row([97, 89, -1, 0], 0),
        row([-101, 83, 0, 1], 0),
        row([-79, -73, 1, 1], 5),
        row([71, -67, 1, -1], 0),
    ];
    let hard = Set::from(absint_arith::Cube::new(rows).unwrap());
    assert!(matches!(eliminate_exists(&hard, &[Var(0), Var(1)], 20_000), Err(Unknown::Unreadable(_))));
}
