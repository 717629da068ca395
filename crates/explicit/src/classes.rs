//! Inputs that are only copied, and compared with constants.
//!
//! Two values between the same constants then lead to the same runs, so one stands for all (data
//! independence: Wolper, 1986). The occurrences of variables that a value can flow between are a web.

use std::sync::Arc;

use absint_answer::Classes;
use absint_arith::{Comparison, Var};
use absint_budget as budget;
use absint_logic::{Atom, Node, Numbering};
use absint_program::{Action, Location, VarSet};
use absint_system::Problem;
use absint_terms::{Boolean, BooleanNode, Integer, IntegerNode, Reading, Term, Terms, Variable};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// With more, one value of each class is no saving.
const MOST_CUTS: usize = 64;

/// For each location, the live variables whose values matter only up to their classes, in order.
pub(crate) fn classes(problem: &Problem) -> Vec<Vec<(Var, Arc<Classes>)>> {
    let (program, live, terms) = (problem.program, problem.live(), &mut Terms::default());
    let mut classes = vec![Vec::new(); live.len()];
    // These speak of the very stores that are reached.
    if problem.goal.everywhere || problem.looks_backward() {
        return classes;
    }
    let edges = program
        .edges()
        .map(|edge| (edge, edge.block.action(terms).sliced(|var| live[edge.to.index()].contains(var))))
        .collect_vec();
    let inputs = inputs(edges.iter().map(|entry| &entry.1), terms);
    let mut occurrences = Numbering::<(Location, Var)>::default();
    let at = |location: Location| inputs.iter().filter(move |&var| live[location.index()].contains(var));
    program
        .locations()
        .for_each(|location| at(location).for_each(|var| _ = occurrences.number((location, var))));
    let (mut webs, mut uses) = (UnionFind::new(occurrences.values.len()), Vec::new());
    for (edge, action) in &edges {
        budget::spend(1 + at(edge.to).count());
        let mut read = vec![Term::from(action.guard)];
        for (var, value) in action.update.iter().copied().chain(
            at(edge.to)
                .filter(|&var| action.assigned(var).is_none())
                .map(|var| (var, action.after(var, terms)))
                .collect_vec(),
        ) {
            match state_variable(terms, value).filter(|&source| inputs.contains(source)) {
                Some(source) => {
                    _ = webs
                        .union(occurrences.number((edge.from, source)), occurrences.number((edge.to, var)))
                }
                None => read.push(value.into()),
            }
        }
        uses.extend(
            reads(terms, read)
                .into_iter()
                .filter(|entry| inputs.contains(entry.0))
                .map(|(var, cut)| (occurrences.number((edge.from, var)), cut)),
        );
    }
    let tests = problem.closure.ids().filter_map(|id| {
        if let Node::Atom(Atom::Test(test)) = &problem.closure[id] { Some(test) } else { None }
    });
    let tests = tests.map(|test| Reading::new(terms).boolean(test).into()).collect();
    let observed = reads(terms, tests).into_iter().into_group_map();
    let observed = occurrences
        .values
        .iter()
        .enumerate()
        .unique_by(|&(index, _)| (webs.find(index), occurrences.values[index].1))
        .flat_map(|(index, (_, var))| observed.get(var).into_iter().flatten().map(move |&cut| (index, cut)));
    let cuts = uses.into_iter().chain(observed).map(|(index, cut)| (webs.find(index), cut)).into_group_map();
    let mut of_web: FxHashMap<usize, Option<Arc<Classes>>> = FxHashMap::default();
    for (index, &(location, var)) in occurrences.values.iter().enumerate() {
        let of_web = of_web.entry(webs.find(index)).or_insert_with_key(|web| {
            let cuts: Vec<i128> = cuts.get(web).into_iter().flatten().copied().collect::<Option<_>>()?;
            Some(Classes::new(cuts).into()).filter(|classes: &Arc<Classes>| classes.cuts().len() <= MOST_CUTS)
        });
        classes[location.index()].extend(of_web.clone().map(|of_web| (var, of_web)));
    }
    classes
}

/// The variables that are assigned a `nondet()`, and those that are assigned one of them.
fn inputs<'a>(actions: impl Iterator<Item = &'a Action>, terms: &Terms) -> VarSet {
    let copies = actions.flat_map(|action| &action.update).filter_map(|&(var, value)| match terms[value] {
        IntegerNode::Variable(_) => Some((state_variable(terms, value), var)),
        _ => None,
    });
    let (copies, mut inputs, mut pending) = (copies.into_group_map(), VarSet::default(), vec![None]);
    while let Some(source) = pending.pop() {
        for &var in copies.get(&source).into_iter().flatten() {
            pending.extend((!inputs.contains(var)).then_some(Some(var)));
            inputs.insert(var);
        }
    }
    inputs
}

fn state_variable(terms: &Terms, term: Integer) -> Option<Var> {
    if let IntegerNode::Variable(Variable::State(var)) = terms[term] { Some(var) } else { None }
}

/// The variables that the `pending` terms read, each with a cut that it is compared at, or with none
/// if its whole value is used.
fn reads(terms: &Terms, mut pending: Vec<Term>) -> Vec<(Var, Option<i128>)> {
    let (mut reads, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(term) = pending.pop() {
        budget::spend(1);
        match term {
            _ if !seen.insert(term) => {}
            Term::Integer(integer) => match state_variable(terms, integer) {
                Some(var) => reads.push((var, None)),
                None => pending.extend(terms.operands(term)),
            },
            Term::Boolean(boolean) => match cuts_of(terms, boolean) {
                Some((var, cuts)) => reads.extend(cuts.map(|cut| (var, Some(cut)))),
                None => pending.extend(terms.operands(term)),
            },
        }
    }
    reads
}

/// If `test` compares a variable with a constant: the cuts that decide it.
fn cuts_of(terms: &Terms, test: Boolean) -> Option<(Var, [i128; 2])> {
    let BooleanNode::Compare(comparison, [left, right]) = terms[test] else { return None };
    let (is_first, variable, constant) =
        if terms.as_constant(right).is_some() { (true, left, right) } else { (false, right, left) };
    let at = terms.as_constant(constant)?.to_i128()?;
    let below = at.checked_sub(1)?;
    let cuts = match (comparison, is_first) {
        (Comparison::Eq | Comparison::Ne, _) => [below, at],
        (Comparison::Lt | Comparison::Ge, true) | (Comparison::Gt | Comparison::Le, false) => [below; 2],
        _ => [at; 2],
    };
    Some((state_variable(terms, variable)?, cuts))
}
