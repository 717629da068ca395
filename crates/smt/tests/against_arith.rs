//! Z3's answers, beside those of `absint-arith`.

use std::sync::atomic::Ordering;
use std::time::Duration;

use absint_arith::{Comparison, Constraint, Cube, Expr, Int, Linear, Operator, Set, Var};
use absint_budget::{self as budget, Limits, Stop};
use absint_smt::{Formula, TermSolver, Unknown, eliminate_exists, find_model, implies};
use absint_terms::{Reading, Terms};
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

fn equation(left: Expr, right: Expr) -> Expr {
    Expr::Compare(Comparison::Eq, Box::new([left, right]))
}

/// The core of the conditions, if they have no solution.
fn core(conditions: &[Expr]) -> Result<Option<Vec<usize>>, Unknown> {
    let mut terms = Terms::default();
    let mut reading = Reading::new(&mut terms);
    let assumptions: Vec<_> = conditions.iter().map(|condition| reading.boolean(condition)).collect();
    TermSolver::default().refute(&terms, &assumptions)
}

#[test]
fn division_is_as_in_c_at_any_size() {
    let huge: Int = "-100000000000000000000007".parse().unwrap();
    let numbers = [Int::new(12), Int::new(-7), Int::new(2), Int::new(-2), Int::ZERO, huge];
    let is = |var: usize, value: &Int| equation(Expr::Var(Var::new(var)), Expr::Const(value.clone()));
    for (operator, a, b) in itertools::iproduct!([Operator::Div, Operator::Rem], &numbers, &numbers) {
        let (operation, result) =
            (Expr::Binary(operator, Box::new([0, 1].map(|var| Expr::Var(Var(var))))), operator.apply(a, b));
        let is_other = Expr::Not(equation(operation, Expr::Const(result.clone().unwrap_or_default())).into());
        assert_eq!(
            core(&[is(0, a), is(1, b), is_other]).map(|core| core.is_some()),
            Ok(result.is_some()),
            "{a} {operator:?} {b}"
        );
    }
}

#[test]
fn common_bits_are_those_of_twos_complement() {
    for (a, b) in [(12, 10), (-12, 10), (-12, -7), (5, -1), (-1, 0)] {
        let (x, constant) = (Expr::Var(Var(0)), |value: i64| Expr::Const(value.into()));
        let operation = Expr::Binary(Operator::And, Box::new([x.clone(), constant(b)]));
        let is_other = Expr::Not(equation(operation, constant(a & b)).into());
        assert!(core(&[equation(x, constant(a)), is_other]).unwrap().is_some(), "{a} & {b}");
    }
}

#[test]
fn a_core_leaves_out_what_does_not_matter() {
    let is = |var: u32, value: i64| equation(Expr::Var(Var(var)), Expr::Const(value.into()));
    assert_eq!(core(&[is(0, 1), is(1, 1), is(0, 2)]), Ok(Some(vec![0, 2])));
    assert_eq!(core(&[is(0, 1), is(1, 1)]), Ok(None));
}

/// Twenty pigeons in nineteen holes, which takes a solver exponential time.
fn pigeons() -> Expr {
    let pigeon = |index: u32| Expr::Var(Var(index));
    let in_hole = |index: u32| {
        Expr::Or((0..19).map(|hole| equation(pigeon(index), Expr::Const(hole.into()))).collect())
    };
    let apart = (0..20).flat_map(|first| {
        (0..first).map(move |second| Expr::Not(equation(pigeon(first), pigeon(second)).into()))
    });
    Expr::And((0..20).map(in_hole).chain(apart).collect())
}

#[test]
fn limits_end_a_hard_question_and_leave_the_session_usable() {
    let ask = |limits: &Limits| budget::run(limits, || core(&[pigeons()])).unwrap();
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
