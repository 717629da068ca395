//! The program that the finished steps amount to.

use std::collections::BTreeMap;

use absint_arith::Expr;
use absint_program::{Approximation, Command, Input, Location, Program, Site, SourceMap};
use itertools::Itertools;

use super::steps::{Draft, Fault, Note, Steps, exit, start};
use crate::terms::constant;

/// The program of the locations that some path leads to. `set_up` runs before anything else.
pub(super) fn assemble(mut steps: Steps, set_up: &[Command]) -> Program {
    add_first_checks(&mut steps);
    let SourceMap { places, sites, .. } = &mut steps.map;
    for Site { location, line, .. } in sites {
        places.entry(line.to_string()).or_default().push(*location);
    }
    let assertions = steps.faults.iter().filter(|fault| fault.kind.is_none());
    places.entry("ERROR".to_owned()).or_insert_with(|| assertions.map(|fault| fault.location).collect());
    places.entry("exit".to_owned()).or_insert_with(|| vec![exit()]);
    let names = names(&mut steps);
    let Steps { mut builder, mut map, lines, mut blocks, faults, first_inputs, .. } = steps;
    let order = (0..names.len()).sorted_by_key(|&index| (index == exit().index(), lines[index]));
    let mut renamed = vec![None; names.len()];
    order.for_each(|index| renamed[index] = names[index].as_ref().map(|name| builder.location(name)));
    let renamed = |location: Location| renamed[location.index()];

    let mut approximations = BTreeMap::new();
    blocks.sort_by_cached_key(|block| renamed(block.0));
    for (from, mut draft, to) in blocks {
        let (Some(source), Some(target)) = (renamed(from), renamed(to)) else { continue };
        if from == start() {
            draft.block.commands.splice(..0, set_up.iter().cloned());
            draft.notes.iter_mut().for_each(|note| note.0 += set_up.len());
            let inputs =
                first_inputs.iter().map(|origin| (set_up.len(), Note::Input(constant(1), origin.clone())));
            draft.notes.splice(..0, inputs);
        }
        let approximation = approximation(&draft);
        let id = builder.add_block(source, draft.block, target);
        approximations.extend(approximation.map(|approximation| (id, approximation)));
        for (position, note) in draft.notes {
            if let Note::Input(guard, origin) = note {
                map.outside.inputs.entry(id).or_default().push(Input { position, guard, origin });
            }
        }
    }
    for locations in map.places.values_mut() {
        *locations = locations.iter().copied().filter_map(renamed).sorted().dedup().collect();
    }
    map.sites.retain_mut(|site| renamed(site.location).map(|location| site.location = location).is_some());
    map.error_lines = faults
        .iter()
        .filter_map(|fault| Some((renamed(fault.location)?, lines[fault.location.index()])))
        .collect();
    let reached =
        faults.into_iter().filter_map(|fault| Some(Fault { location: renamed(fault.location)?, ..fault }));
    let faults = reached.sorted_by_key(|fault| fault.location).collect_vec();
    let ends =
        faults.iter().filter(|fault| fault.ends_run).map(|fault| fault.location).chain(renamed(exit()));
    builder
        .finish(start())
        .ending_only_at(ends.collect())
        .with_errors(faults.iter().map(|fault| fault.location).collect())
        .with_undefined(faults.iter().filter_map(|fault| Some((fault.location, fault.kind?))).collect())
        .approximated(approximations)
        .with_source_map(map)
}

/// Lets the initial states go to the faults that the set-up has met. If runs come back to their
/// location, they get a copy of it, since the conditions mean nothing later.
fn add_first_checks(steps: &mut Steps) {
    let Some((shared, checks)) = steps.first_checks.take() else { return };
    let mut first = shared;
    if steps.blocks.iter().any(|block| block.2 == shared && block.0 != start()) {
        steps.line = steps.lines[shared.index()];
        first = steps.location();
        let leaving = steps.blocks.iter().filter(|block| block.0 == shared);
        let copies = leaving.map(|(_, draft, to)| (first, draft.clone(), *to)).collect_vec();
        steps
            .blocks
            .iter_mut()
            .filter(|block| block.0 == start() && block.2 == shared)
            .for_each(|block| block.2 = first);
        steps.blocks.extend(copies);
        let sites = steps.map.sites.iter().filter(|site| site.location == shared);
        let sites = sites.map(|&site| Site { location: first, ..site }).collect_vec();
        steps.map.sites.extend(sites);
        steps
            .map
            .places
            .values_mut()
            .filter(|locations| locations.contains(&shared))
            .for_each(|locations| locations.push(first));
    }
    let checks = checks.into_iter().map(|(block, fault)| (first, Draft { block, notes: Vec::new() }, fault));
    steps.blocks.extend(checks);
}

/// Where the unknown values of a block go, if anywhere.
fn approximation(Draft { block, notes }: &Draft) -> Option<Approximation> {
    let unknown = notes.iter().filter_map(|(position, note)| match note {
        Note::Unknown(var, cause) => Some((*position, *var, cause)),
        _ => None,
    });
    let (mut unknown, mut found) = (unknown.peekable(), Approximation::default());
    for position in unknown.peek()?.0..=block.commands.len() {
        while let Some((_, var, cause)) = unknown.next_if(|entry| entry.0 == position) {
            found.in_values.insert(var);
            found.causes.push(cause.clone());
        }
        let is_unknown = |expr: &Expr| {
            let mut is_unknown = false;
            expr.for_each_var(&mut |var| is_unknown |= found.in_values.contains(var));
            is_unknown
        };
        match block.commands.get(position) {
            Some(Command::Assign(var, value)) if is_unknown(value) => found.in_values.insert(*var),
            Some(Command::Assign(var, _)) => _ = found.in_values.remove(*var),
            Some(Command::Assume(condition)) => found.in_guard |= is_unknown(condition),
            None => {}
        }
    }
    Some(found).filter(|approximation| !approximation.is_exact_for(|_| true))
}

/// For each location that some path leads to. It is its line, numbered on if the line has several.
fn names(steps: &mut Steps) -> Vec<Option<String>> {
    let successors = steps.blocks.iter().map(|block| (block.0, block.2)).into_group_map();
    let (mut reached, mut pending) = (vec![false; steps.lines.len()], vec![start()]);
    while let Some(location) = pending.pop() {
        if !std::mem::replace(&mut reached[location.index()], true) {
            pending.extend(successors.get(&location).into_iter().flatten());
        }
    }
    let mut names = vec![None; steps.lines.len()];
    for (location, name) in [(start(), "start"), (exit(), "exit")] {
        names[location.index()] = std::mem::take(&mut reached[location.index()]).then(|| name.to_owned());
    }
    let faults = steps.faults.iter().filter(|fault| std::mem::take(&mut reached[fault.location.index()]));
    let name_of = |fault: &Fault| {
        format!("{}.{}", fault.kind.map_or("error", |kind| kind.word()), steps.lines[fault.location.index()])
    };
    for (name, locations) in faults.map(|fault| (name_of(fault), fault.location)).into_group_map() {
        for (number, location) in (1..).zip(&locations) {
            names[location.index()] =
                Some(if locations.len() == 1 { name.clone() } else { format!("{name}.{number}") });
        }
        steps.map.places.extend((locations.len() > 1).then_some((name, locations)));
    }
    let others = (0..names.len()).filter(|&index| reached[index]);
    for (line, indices) in others.into_group_map_by(|&index| steps.lines[index]) {
        for (number, &index) in (1..).zip(&indices) {
            names[index] =
                Some(if indices.len() == 1 { line.to_string() } else { format!("{line}.{number}") });
        }
    }
    // `at` a location's name must mean that location, though a label may be called `exit`.
    for (index, name) in
        names.iter_mut().enumerate().filter_map(|(index, name)| Some((index, name.as_mut()?)))
    {
        if steps.map.places.get(name).is_some_and(|place| !place.contains(&Location::new(index))) {
            name.push_str(".1");
        }
    }
    names
}
