//! Invariants as comments in the source of a program that was written as statements.

use absint_arith::{Constraint, Cube, Infix, Set};
use absint_budget as budget;
use absint_program::{Program, Site, SourceMap};
use itertools::Itertools;

use crate::invariants::Invariants;

/// For eliminating the variables that a statement cannot name, from one invariant.
const EFFORT: u64 = 200_000;

/// The lines of the source. Above each is what holds before its first statement, and each time
/// that a loop's condition on it is tested.
pub(crate) fn listing(program: &Program, map: &SourceMap, invariants: &Invariants) -> Vec<String> {
    let sites = map.sites.iter().into_group_map_by(|site| site.line);
    let mut lines: Vec<String> = Vec::new();
    for (number, line) in (1..).zip(map.text.lines()) {
        // A comment after a backslash would become part of the line that it continues.
        let continued = lines.iter().rev().take_while(|earlier| earlier.trim_end().ends_with('\\')).count();
        let indent = &line[..line.len() - line.trim_start().len()];
        let statements =
            sites.get(&number).into_iter().flatten().copied().into_group_map_by(|site| site.position);
        let comments = statements.into_iter().sorted_by_key(|entry| entry.0).enumerate();
        let comments = comments.filter(|(index, (_, copies))| *index == 0 || copies[0].is_loop_test);
        let comments = comments
            .map(|(_, (_, copies))| format!("{indent}// {}", comment(program, map, invariants, &copies)));
        let above = lines.len() - continued;
        lines.splice(above..above, comments);
        lines.push(line.to_owned());
    }
    lines
}

/// Whether an inequality says no more than that its variables fit `int`, or a wider signed type.
fn follows_from_types(constraint: &Constraint, map: &SourceMap) -> bool {
    let least = constraint.expr().terms().iter().try_fold(
        constraint.expr().constant().clone(),
        |sum, (var, factor)| {
            let (low, high) = map.wide_ranges.get(var).filter(|range| range.0.is_negative())?;
            Some(sum + factor * if factor.is_positive() { low } else { high })
        },
    );
    constraint.is_inequality() && least.is_some_and(|least| !least.is_negative())
}

/// What holds at every inlined copy of a statement, in the names that are in scope there.
fn comment(program: &Program, map: &SourceMap, invariants: &Invariants, copies: &[&Site]) -> String {
    let (mut names, mut cases) = (program.variables().to_vec(), Vec::<Vec<Constraint>>::new());
    for site in copies {
        let visible = map.visible(site);
        visible.iter().for_each(|(var, name)| names[var.index()] = (*name).to_owned());
        let is_shown =
            |constraint: &Constraint| constraint.expr().vars().all(|var| visible.contains_key(&var));
        for constraints in &invariants.at[site.location.index()] {
            let project = || {
                Cube::new(constraints.iter().cloned())
                    .map(|cube| cube.project(|var| !visible.contains_key(&var)))
            };
            let exact = if constraints.iter().all(is_shown) {
                None
            } else {
                budget::attempt(EFFORT, project).ok().flatten()
            };
            let mut shown = match exact.as_ref().map(Set::cubes) {
                Some([cube]) => cube.minimized().constraints().to_vec(),
                _ => constraints.iter().filter(|constraint| is_shown(constraint)).cloned().collect(),
            };
            shown.retain(|constraint| !follows_from_types(constraint, map));
            cases.push(shown);
        }
    }
    let condition = match cases.iter().find(|case| case.is_empty()) {
        Some(_) => "true".to_owned(),
        None if cases.is_empty() => "false".to_owned(),
        None => cases.iter().map(|case| Infix(&names).conjunction(case)).unique().join(" || "),
    };
    let is_coarsened = copies.iter().any(|site| invariants.coarsened.contains(&site.location));
    let remark = if is_coarsened { " (coarsened)" } else { "" };
    format!("{}{condition}{remark}", if copies[0].is_loop_test { "loop invariant: " } else { "" })
}
