//! Transfer functions and whole analyses of random programs, beside concrete runs and best transformers.

#[path = "../../../tests/seeds.rs"]
mod seeds;

use std::num::NonZeroUsize;

use absint_arith::{Comparison, Constraint, Cube, Expr, Int, Linear, Operator, Point, Var};
use absint_domains::galois::{BestAbstraction, abstract_stores, covering};
use absint_domains::laws::VARS;
use absint_domains::*;
use absint_fixpoint::{Effect, Options, analyze_backward, analyze_forward, best_post, best_pre, post, pre};
use absint_program::{Block, Builder, Command, Program, Transition};
use fastrand::Rng;

fn domains() -> Vec<AnyDomain> {
    let [x, y, _] = VARS.map(Linear::from);
    let predicates =
        [Constraint::positive(&x - &y), Constraint::zero(x), Constraint::divisible(y, &2.into())];
    vec![
        AnyDomain::new(Sign::top()),
        AnyDomain::new(Constant::top()),
        AnyDomain::new(Interval::top()),
        AnyDomain::new(Congruence::top()),
        AnyDomain::new(Affine::top()),
        AnyDomain::new(Zone::top()),
        AnyDomain::new(Octagon::top()),
        AnyDomain::new(Polyhedron::top()),
        AnyDomain::new(Predicates::new(predicates.clone(), Combination::Cartesian)),
        AnyDomain::new(Predicates::new(predicates, Combination::Boolean)),
        AnyDomain::new(Product::<Interval, Congruence>::top()),
        AnyDomain::new(Disjunctive::new(Octagon::top(), NonZeroUsize::new(2).unwrap())),
    ]
}

fn term(random: &mut Rng, depth: usize) -> Expr {
    let operands = |random: &mut Rng| [term(random, depth - 1), term(random, depth - 1)];
    match random.u8(..if depth == 0 { 8 } else { 16 }) {
        0..3 => Expr::Const(random.i64(-3..=4).into()),
        3 if random.bool() => Expr::Nondet,
        3..8 => Expr::Var(VARS[random.usize(..3)]),
        8..12 => Expr::Sum(operands(random).to_vec()),
        12 => Expr::Neg(Box::new(term(random, depth - 1))),
        13 | 14 => Expr::Binary(
            [Operator::Mul, Operator::Div, Operator::Rem][random.usize(..3)],
            Box::new(operands(random)),
        ),
        _ => condition(random, depth - 1),
    }
}

fn condition(random: &mut Rng, depth: usize) -> Expr {
    use Comparison::*;
    let operands = |random: &mut Rng| vec![condition(random, depth - 1), condition(random, depth - 1)];
    let constant = |random: &mut Rng| Expr::Const(random.i64(-3..=3).into());
    match random.u8(..if depth == 0 { 6 } else { 10 }) {
        0 => {
            let remainder = Expr::Binary(Operator::Rem, Box::new([term(random, depth), constant(random)]));
            Expr::Compare([Eq, Ne][random.usize(..2)], Box::new([remainder, constant(random)]))
        }
        1..6 => Expr::Compare(
            [Eq, Ne, Lt, Le, Gt, Ge][random.usize(..6)],
            Box::new([term(random, depth), term(random, 0)]),
        ),
        6 => Expr::And(operands(random)),
        7 => Expr::Or(operands(random)),
        8 => Expr::Not(Box::new(condition(random, depth - 1))),
        _ => term(random, depth),
    }
}

fn block(random: &mut Rng, depth: usize) -> Block {
    let command = |random: &mut Rng| match random.u8(..3) {
        0 => Command::Assume(condition(random, depth)),
        _ => Command::Assign(VARS[random.usize(..3)], term(random, depth)),
    };
    Block { commands: (0..random.usize(1..=3)).map(|_| command(random)).collect(), line: 1 }
}

fn program(random: &mut Rng) -> Program {
    let mut builder = Builder::default();
    VARS.iter().for_each(|var| _ = builder.variable(&format!("{var:?}")));
    let locations = ["0", "1", "2", "3", "4"].map(|name| builder.location(name));
    let commands = VARS.map(|var| Command::Assign(var, term(random, 0))).to_vec();
    builder.add_block(locations[0], Block { commands, line: 1 }, locations[1]);
    for _ in 0..random.usize(3..8) {
        builder.add_block(locations[random.usize(1..5)], block(random, 1), locations[random.usize(1..5)]);
    }
    builder.finish(locations[0])
}

fn small(random: &mut Rng) -> Int {
    random.i64(-4..=4).into()
}

fn point(store: &[Int]) -> Point {
    VARS.into_iter().zip(store.iter().cloned()).collect()
}

#[test]
fn no_step_is_lost_in_either_direction() {
    for mut random in seeds::seeds(0..400).map(Rng::with_seed) {
        let block = block(&mut random, 2);
        let step = |random: &mut Rng| {
            let before = VARS.map(|_| small(random));
            Some((point(&before), point(&block.run(&before, &mut || small(random))?)))
        };
        let (sources, targets): (Vec<_>, Vec<_>) = (0..4).filter_map(|_| step(&mut random)).unzip();
        let (effect, transitions) = (Effect::new(&block.commands), block.transitions(|_| true));
        for domain in domains() {
            let (before, after) =
                (abstract_stores(&domain, &sources, &VARS), abstract_stores(&domain, &targets, &VARS));
            for (source, target) in sources.iter().zip(&targets) {
                assert!(effect.post(&before).contains(target), "{block:?} from {before:?}");
                assert!(effect.pre(&after).contains(source), "{block:?} into {after:?}");
                assert!(
                    transitions.iter().any(|transition| post(&before, transition).contains(target)),
                    "{block:?} from {before:?}"
                );
                assert!(
                    transitions.iter().any(|transition| pre(&after, transition).contains(source)),
                    "{block:?} into {after:?}"
                );
            }
        }
    }
}

#[test]
fn every_run_stays_within_the_forward_and_the_backward_solution() {
    for mut random in seeds::seeds(0..200).map(Rng::with_seed) {
        let program = program(&mut random);
        let mut run = vec![(program.start(), VARS.map(|_| small(&mut random)).to_vec())];
        for _ in 0..30 {
            let (location, store) = run[run.len() - 1].clone();
            let Some(edge) = random.choice(program.edges_from(location)) else { break };
            let next = edge.block.run(&store, &mut || small(&mut random));
            run.extend(
                next.filter(|next| next.iter().all(|n| n.to_i64().is_some())).map(|next| (edge.to, next)),
            );
        }
        let thresholds = (0..random.usize(..3)).map(|_| small(&mut random)).collect();
        let options = Options { delay: random.usize(..3), thresholds, narrowing: random.usize(..3) };
        for domain in domains() {
            let (end, store) = &run[run.len() - 1];
            let mut targets = vec![None; program.locations().len()];
            targets[end.index()] = Some(abstract_stores(&domain, &[point(store)], &VARS));
            let backward = analyze_backward(&program, targets, &options, None);
            for solution in [analyze_forward(&program, domain, &options, None), backward] {
                for (location, store) in &run {
                    let value = &solution.values[location.index()];
                    assert!(
                        value.as_ref().is_some_and(|value| value.contains(&point(store))),
                        "{program:?}: {value:?}"
                    );
                }
            }
        }
    }
}

/// Hand-written transformers never beat the best one. On the tests and assignments that the domain
/// can express, those that `expression` generates, they equal it.
fn matches_the_best_transformer<D: BestAbstraction>(domain: D, expression: fn(&mut Rng) -> Linear) {
    for mut random in seeds::seeds(0..25).map(Rng::with_seed) {
        let tests = |random: &mut Rng| [(); 3].map(|()| Constraint::non_negative(expression(random)));
        let stores = [(); 2].map(|()| point(&VARS.map(|_| small(&mut random))));
        let mut value = covering(&domain, [tests(&mut random)]);
        value = if random.bool() { value } else { abstract_stores(&domain, &stores, &VARS) };
        let Some(guard) = Cube::new(tests(&mut random)) else { continue };
        let var = VARS[random.usize(..3)];
        let shift = Transition::new(guard, [(var, Linear::from(var).plus(small(&mut random)))]);
        let mixed =
            Transition::new(Cube::all(), [(var, &expression(&mut random) + &expression(&mut random))]);
        for (transition, is_exact) in [(shift, true), (mixed, false)] {
            let forward = (best_post(&value, &transition, &VARS), post(&value, &transition));
            for (best, own) in [forward, (best_pre(&value, &transition, &VARS), pre(&value, &transition))] {
                let best = best.unwrap();
                assert!(best.is_included_in(&own), "{transition:?} on {value:?}: {own:?}, not {best:?}");
                assert!(
                    !is_exact || own.is_included_in(&best),
                    "{transition:?} on {value:?}: {own:?}, not {best:?}"
                );
            }
        }
    }
}

fn literal(random: &mut Rng) -> (Var, Int) {
    (VARS[random.usize(..3)], Int::new(if random.bool() { 1 } else { -1 }))
}

#[test]
fn intervals_match_the_best_transformer() {
    matches_the_best_transformer(Interval::top(), |random| Linear::new([literal(random)], small(random)));
}

#[test]
fn zones_match_the_best_transformer() {
    matches_the_best_transformer(Zone::top(), |random| {
        let terms = [(literal(random).0, Int::ONE), (literal(random).0, Int::MINUS_ONE)];
        Linear::new(terms, small(random))
    });
}

#[test]
fn octagons_are_closed_tightly_and_match_the_best_transformer() {
    matches_the_best_transformer(Octagon::top(), |random| {
        Linear::new([literal(random), literal(random)], small(random))
    });
}
