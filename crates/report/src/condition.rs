//! Sets of stores as conditions that a person would write, and that formulas can hold.

use absint_arith::{Constraint, Infix, Set};
use absint_logic::quoted_if_needed;
use itertools::Itertools;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Literal {
    Holds(Constraint),
    /// The negation of an equality.
    Differs(Constraint),
}

type Conjunction = Vec<Literal>;

/// `set` as a condition, with `!=` where it fits and shared constraints written once.
pub fn condition(set: &Set, names: &[String]) -> String {
    let mut cubes: Vec<Conjunction> = set
        .cubes()
        .iter()
        .map(|cube| cube.constraints().iter().cloned().map(Literal::Holds).collect())
        .collect();
    while let Some((first, second, merged)) = (0..cubes.len())
        .tuple_combinations()
        .find_map(|(i, j)| Some((i, j, around_equality(&cubes[i], &cubes[j])?)))
    {
        cubes[first] = merged;
        cubes.remove(second);
    }
    cubes.sort_by_cached_key(|cube| (cube.len(), cube.iter().map(order).collect_vec()));
    alternatives(cubes, Infix(names)).join(" || ")
}

/// By variables, and on one variable from low values to high.
fn order(literal: &Literal) -> impl Ord + use<> {
    let (Literal::Holds(constraint) | Literal::Differs(constraint)) = literal;
    let expr = constraint.expr();
    let bound = if expr.leads_negative() { expr.constant().clone() } else { -expr.constant() };
    (expr.vars().collect_vec(), constraint.window().is_some(), bound)
}

/// The union of two conjunctions that differ only in being on either side of an equality.
fn around_equality(a: &Conjunction, b: &Conjunction) -> Option<Conjunction> {
    let only_in = |literals: &Conjunction, other: &Conjunction| {
        literals.iter().filter(|literal| !other.contains(literal)).cloned().exactly_one().ok()
    };
    let (Literal::Holds(below), Literal::Holds(above)) = (only_in(a, b)?, only_in(b, a)?) else {
        return None;
    };
    let equality = Constraint::zero(below.expr().clone().plus(1));
    let sides = equality.negations();
    let replace = |literal: &Literal| {
        if b.contains(literal) { literal.clone() } else { Literal::Differs(equality.clone()) }
    };
    (sides.contains(&below) && sides.contains(&above)).then(|| a.iter().map(replace).collect())
}

/// The operands of `||`.
fn alternatives(mut cubes: Vec<Conjunction>, infix: Infix) -> Vec<String> {
    let mut texts = Vec::new();
    while !cubes.is_empty() {
        let users = |literal: &Literal| cubes.iter().filter(|cube| cube.contains(literal)).count();
        let Some(commonest) = cubes[0].iter().rev().max_by_key(|literal| users(literal)).cloned() else {
            return vec!["true".to_owned()];
        };
        let mut group: Vec<Conjunction> = cubes.extract_if(.., |cube| cube.contains(&commonest)).collect();
        let shared: Conjunction = group[0]
            .iter()
            .filter(|literal| group.iter().all(|cube| cube.contains(literal)))
            .cloned()
            .collect();
        group.iter_mut().for_each(|cube| cube.retain(|literal| !shared.contains(literal)));
        let rest = group
            .iter()
            .all(|cube| !cube.is_empty())
            .then(|| format!("({})", alternatives(group, infix).join(" || ")));
        texts.push(shared.iter().map(|member| literal(member, infix)).chain(rest).join(" && "));
    }
    if texts.is_empty() { vec!["false".to_owned()] } else { texts }
}

fn literal(literal: &Literal, infix: Infix) -> String {
    quoted_if_needed(match literal {
        Literal::Holds(constraint) => infix.constraint(constraint),
        Literal::Differs(equality) => infix.comparison("!=", equality.expr()),
    })
}
