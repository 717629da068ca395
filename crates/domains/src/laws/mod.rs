//! The laws of a domain, written once and checked on generated values.
//!
//! Each check takes any value of the domain, for its parameters, and the seeds to try. A domain can
//! obey every law of algebra and still be unsound, so results are also judged on concrete stores.

mod sample;

use std::fmt::Debug;
use std::ops::Range;

use absint_arith::{Cube, Int, Linear, Operator, Point, Set, Var};
use itertools::Itertools;

pub use self::sample::VARS;
use self::sample::{Sampler, membership};
use crate::galois::{BestAbstraction, abstract_stores, convert, covering};
use crate::{Domain, Thresholds};

/// A law that does not hold, with the values that show it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("with seed {seed}, {failure}")]
pub struct Violation {
    pub seed: u64,
    pub failure: String,
}

type Outcome = Result<(), String>;

/// A widening sequence over three variables that is longer than this is taken to be infinite.
const LONGEST_WIDENING: usize = 200;

/// What every domain owes: no operation loses a store, and widening stabilises.
pub fn check_soundness<D: Domain>(domain: &D, seeds: Range<u64>) -> Result<(), Violation> {
    for_each_seed(seeds, |sampler| {
        order_is_sound(domain, sampler)?;
        transfer_is_sound(domain, sampler)?;
        arithmetic_is_sound(domain, sampler)?;
        widening_stabilises(domain, sampler)
    })
}

/// The join is the least upper bound, the meet is the intersection, and finite sets of stores have
/// a Galois connection to the domain. Bounded disjunctions do not claim this.
pub fn check_lattice<D: Domain>(domain: &D, seeds: Range<u64>) -> Result<(), Violation> {
    for_each_seed(seeds, |sampler| {
        let [a, b, c] = [(); 3].map(|()| sampler.value(domain));
        let is_same = |x: &D, y: &D| x.is_included_in(y) && y.is_included_in(x);
        require(is_same(&join(&a, &a), &a), "join is idempotent", &a)?;
        require(is_same(&join(&a, &b), &join(&b, &a)), "join is commutative", (&a, &b))?;
        require(
            is_same(&join(&join(&a, &b), &c), &join(&a, &join(&b, &c))),
            "join is associative",
            (&a, &b, &c),
        )?;
        let are_below = a.is_included_in(&c) && b.is_included_in(&c);
        require(are_below == join(&a, &b).is_included_in(&c), "join is least", (&a, &b, &c))?;
        let meet = changed(&a, |value| value.meet_with(&b));
        let common = sampler.stores_in(&a).iter().filter(membership(&b)).cloned().collect_vec();
        require(sampler.stores_in(&meet) == common, "meet is the intersection", (&a, &b, &meet))?;

        let inside = sampler.random.choose_multiple(sampler.stores_in(&a), 5);
        for stores in [inside, vec![sampler.store(), sampler.store()]] {
            let is_below = abstract_stores(domain, &stores, &VARS).is_included_in(&a);
            let is_inside = stores.iter().all(|store| a.contains(store));
            require(is_below == is_inside, "α(stores) ⊑ value exactly if stores ⊆ γ(value)", (&stores, &a))?;
        }
        Ok(())
    })
}

/// Sets that formulas describe have a Galois connection to the domain. This calls Z3.
pub fn check_best_abstraction<D: BestAbstraction>(domain: &D, seeds: Range<u64>) -> Result<(), Violation> {
    for_each_seed(seeds, |sampler| {
        let alpha = |set: &Set| domain.abstract_set(set, &VARS).map_err(|unknown| unknown.to_string());
        let (set, value) = (sampler.set(), sampler.value(domain));
        let best = alpha(&set)?;
        require(set.is_subset_of(&best.to_set()), "set ⊆ γ(α(set))", (&set, &best))?;
        for cover in [covering(domain, set.cubes().iter().map(Cube::constraints)), value.clone()] {
            let is_inside = set.is_subset_of(&cover.to_set());
            require(
                best.is_included_in(&cover) == is_inside,
                "α(set) ⊑ value exactly if set ⊆ γ(value)",
                (&set, &cover),
            )?;
        }
        let again = alpha(&value.to_set())?;
        require(again.is_included_in(&value), "α(γ(value)) ⊑ value", (&value, &again))
    })
}

fn order_is_sound<D: Domain>(domain: &D, sampler: &mut Sampler) -> Outcome {
    let (a, b) = (sampler.value(domain), sampler.value(domain));
    let (in_a, in_b) = (sampler.stores_in(&a), sampler.stores_in(&b));
    let (top, bottom) = (domain.to_top(), domain.to_bottom());
    keeps(&top, &sampler.grid, "top", ())?;
    require(bottom.is_bottom() && bottom.disjuncts().is_empty(), "bottom is empty", &bottom)?;
    let is_ordered = bottom.is_included_in(&a) && a.is_included_in(&a) && a.is_included_in(&top);
    require(is_ordered, "bottom ⊑ value ⊑ value ⊑ top", &a)?;
    if a.is_included_in(&b) {
        keeps(&b, &in_a, "inclusion", &a)?;
    }
    let constraints = a.constraints();
    require(
        in_a.iter().all(|store| constraints.iter().all(|c| c.holds_at(store))),
        "the constraints hold",
        &a,
    )?;
    keeps(&convert(&a, domain), &in_a, "conversion", &a)?;

    let mut widened = a.clone();
    widened.widen_with(&b, &thresholds(sampler));
    for cover in [join(&a, &b), widened] {
        keeps(&cover, in_a.iter().chain(&in_b), "join or widening", (&a, &b))?;
        require(
            a.is_included_in(&cover) && b.is_included_in(&cover),
            "join and widening are upper bounds",
            (&a, &b),
        )?;
    }
    let in_both = || in_a.iter().filter(membership(&b));
    keeps(&changed(&a, |value| value.meet_with(&b)), in_both(), "meet", (&a, &b))?;
    let narrowed = changed(&a, |value| _ = value.narrow_with(&b));
    keeps(&narrowed, in_both(), "narrowing", (&a, &b))?;
    require(
        sampler.stores_in(&narrowed).iter().all(|point| in_a.contains(point)),
        "narrowing gains no store",
        (&a, &b),
    )
}

fn transfer_is_sound<D: Domain>(domain: &D, sampler: &mut Sampler) -> Outcome {
    let value = sampler.value(domain);
    let stores = sampler.stores_in(&value);
    let constraints = sampler.constraints();
    let passing = stores.iter().filter(|store| constraints.iter().all(|c| c.holds_at(store)));
    keeps(&changed(&value, |value| value.assume(&constraints)), passing, "assume", (&value, &constraints))?;

    let (var, new) = sampler.assignment();
    let assigned = |store: &Point| with(store, var, new.value_at(store));
    let after = stores.iter().map(assigned).collect_vec();
    keeps(&changed(&value, |value| value.assign(var, &new)), &after, "assign", (&value, var, &new))?;
    let is_inside = membership(&value);
    let before = sampler.grid.iter().filter(|store| is_inside(&&assigned(store)));
    keeps(
        &changed(&value, |value| value.assign_backward(var, &new)),
        before,
        "assign_backward",
        (&value, var, &new),
    )?;

    let mut vars = vec![var, sampler.var()];
    vars.truncate(sampler.random.usize(1..=2));
    let scramble = |store: &Point| {
        vars.iter().fold(store.clone(), |point, &var| with(&point, var, sampler.random.i64(-99..99).into()))
    };
    keeps(
        &changed(&value, |value| value.forget(&vars)),
        &stores.iter().map(scramble).collect_vec(),
        "forget",
        (&value, &vars),
    )?;

    let range = value.range_of(&new);
    require(
        stores.iter().all(|store| range.contains(&new.value_at(store))),
        "range_of covers",
        (&value, &new, &range),
    )
}

fn arithmetic_is_sound<D: Domain>(domain: &D, sampler: &mut Sampler) -> Outcome {
    let (value, result) = (sampler.value(domain), Var::new(VARS.len()));
    let stores = sampler.stores_in(&value);
    for operator in [Operator::Mul, Operator::Div, Operator::Rem, Operator::And] {
        let left = sampler.assignment().1;
        let right = if sampler.random.u8(..6) == 0 { left.clone() } else { sampler.expr() };
        let outcome = |store: &Point| {
            let number = operator.apply(&left.value_at(store), &right.value_at(store));
            with(store, result, number.unwrap_or_else(|| sampler.random.i64(-99..99).into()))
        };
        let after = changed(&value, |value| value.assume_result(result, operator, &left, &right));
        keeps(
            &after,
            &stores.iter().map(outcome).collect_vec(),
            "assume_result",
            (&value, &left, operator, &right),
        )?;
    }
    Ok(())
}

/// Widens along a loop with two random bodies, which also gets an unrelated value on its first turns.
fn widening_stabilises<D: Domain>(domain: &D, sampler: &mut Sampler) -> Outcome {
    let mut value = abstract_stores(domain, &[sampler.store()], &VARS);
    let bodies = [(); 2].map(|()| {
        (sampler.constraints().split_off(1), sampler.var(), sampler.random.i64(-2..=2), sampler.assignment())
    });
    let (stops, mut strays) = (thresholds(sampler), sampler.random.usize(..3));
    for _ in 0..LONGEST_WIDENING {
        let mut next = if strays > 0 { sampler.value(domain) } else { domain.to_bottom() };
        for (guard, counter, step, (var, new)) in &bodies {
            next.join_with(&changed(&value, |value| {
                value.assume(guard);
                value.assign(*counter, &Linear::from(*counter).plus(*step));
                value.assign(*var, new);
            }));
        }
        if strays == 0 && next.is_included_in(&value) {
            return Ok(());
        }
        strays = strays.saturating_sub(1);
        value.widen_with(&next, &stops);
    }
    require(false, "widening stabilises", (&bodies, &value))
}

fn for_each_seed(mut seeds: Range<u64>, check: impl Fn(&mut Sampler) -> Outcome) -> Result<(), Violation> {
    seeds.try_for_each(|seed| check(&mut Sampler::new(seed)).map_err(|failure| Violation { seed, failure }))
}

fn require(holds: bool, law: &str, values: impl Debug) -> Outcome {
    if holds { Ok(()) } else { Err(format!("it is not so that {law}: {values:?}")) }
}

fn keeps<'a, D: Domain>(
    result: &D,
    stores: impl IntoIterator<Item = &'a Point>,
    operation: &str,
    operands: impl Debug,
) -> Outcome {
    let is_inside = membership(result);
    match stores.into_iter().find(|store| result.is_bottom() || !is_inside(store)) {
        Some(lost) => Err(format!("{operation} on {operands:?} gave {result:?}, and lost {lost:?}")),
        None => Ok(()),
    }
}

/// A copy of `value` after one step of a program.
fn changed<D: Domain>(value: &D, change: impl FnOnce(&mut D)) -> D {
    let mut value = value.clone();
    change(&mut value);
    value.settle();
    value
}

fn join<D: Domain>(a: &D, b: &D) -> D {
    let mut joined = a.clone();
    joined.join_with(b);
    joined
}

fn with(store: &Point, var: Var, number: Int) -> Point {
    let mut store = store.clone();
    store.set(var, number);
    store
}

/// None, or some numbers near the grid.
fn thresholds(sampler: &mut Sampler) -> Thresholds {
    (0..sampler.random.usize(..2) * 3)
        .map(|_| sampler.store().get(sampler.var()) + sampler.random.i64(-3..=3))
        .collect()
}
