//! An order of the fields in which those that are used together stand together: FORCE (Aloul, Markov and
//! Sakallah, 2003).

use absint_budget as budget;
use absint_system::loop_heads;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::discovery::{Discovered, Uses};
use crate::source::Source;

const ROUNDS: usize = 40;
/// A field is global if it is used with so many others, and with three quarters of all.
const MANY_NEIGHBOURS: usize = 6;

/// The fields, from the top of the diagrams to the bottom.
///
/// The global ones come first, since they would otherwise pull all the rest together. Of those, one that no
/// block reads is at the very top, where an image finds at once whether it has to go on.
pub(crate) fn order(source: &Source, Discovered { fields, uses, .. }: &Discovered) -> Vec<usize> {
    let (program, mut groups) = (source.problem.program, Vec::<Vec<usize>>::new());
    let rank = loop_heads(program).rank;
    let moves = source
        .blocks
        .iter()
        .zip(uses)
        .filter(|(block, _)| !program.has_set_up() || block.edge.from != program.start());
    let moves = moves.sorted_by_key(|(block, _)| rank[block.edge.from.index()]).collect_vec();
    let changed = |uses: &Uses| uses.changes.iter().map(|change| change.0).collect_vec();
    let ways_in = moves.iter().map(|(block, uses)| (block.edge.to, *uses)).into_group_map();
    for (block, uses) in &moves {
        let guard = uses.conjuncts.concat();
        groups.push([guard.clone(), changed(uses)].concat());
        groups.extend(uses.conjuncts.iter().cloned());
        groups.extend(uses.changes.iter().map(|(field, read)| [&read[..], &[*field]].concat()));
        // The condition of an `if` is in the block before its body.
        if let Some([before]) = ways_in.get(&block.edge.from).map(|ways| &ways[..]) {
            groups.push([before.conjuncts.concat(), guard, changed(uses)].concat());
        }
    }
    // A field on a choice stands just above the field that it is assigned to.
    let is_local = |field: &usize| fields[*field].term.vars().any(|var| source.is_choice(var));
    let assigned = uses
        .iter()
        .flat_map(|uses| &uses.changes)
        .flat_map(|(field, read)| read.iter().copied().filter(is_local).map(|local| (local, *field)));
    let anchors: FxHashMap<usize, usize> = assigned.unique_by(|entry| entry.0).collect();
    groups.iter_mut().flatten().for_each(|field| *field = anchors.get(field).copied().unwrap_or(*field));
    let mut is_read = vec![false; fields.len()];
    uses.iter().flat_map(Uses::read).for_each(|field| is_read[field] = true);
    let mut neighbours = vec![fixedbitset::FixedBitSet::with_capacity(fields.len()); fields.len()];
    for group in &groups {
        budget::spend(1 + group.len() * group.len() / 32);
        group.iter().for_each(|&field| neighbours[field].extend(group.iter().copied()));
    }
    let is_global =
        |field: usize| neighbours[field].count_ones(..) > MANY_NEIGHBOURS.max(3 * fields.len() / 4);
    let has_few_globals = 3 * (0..fields.len()).filter(|&field| is_global(field)).count() <= fields.len();
    let as_met = groups
        .iter()
        .flatten()
        .copied()
        .chain(0..fields.len())
        .unique()
        .filter(|field| !anchors.contains_key(field));
    let (top, rest): (Vec<_>, Vec<_>) =
        as_met.partition(|&field| is_global(field) && (has_few_globals || !is_read[field]));
    let lower = |group: Vec<usize>| {
        group.into_iter().filter(|field| !top.contains(field)).sorted().dedup().collect_vec()
    };
    let groups = groups.into_iter().map(lower).filter(|group| group.len() > 1).sorted().dedup().collect_vec();
    let above = anchors.iter().map(|(&local, &field)| (field, local)).sorted().into_group_map();
    let order =
        top.iter().copied().sorted_by_key(|&field| is_read[field]).chain(force(rest, &groups, fields.len()));
    order.flat_map(|field| above.get(&field).into_iter().flatten().copied().chain([field])).collect()
}

/// Moves each field to the mean of its groups' centres, again and again, and keeps the best order.
fn force(mut order: Vec<usize>, groups: &[Vec<usize>], fields: usize) -> Vec<usize> {
    let (mut best, mut positions) = ((f64::INFINITY, Vec::new()), vec![0.0; fields]);
    for _ in 0..ROUNDS {
        order.iter().enumerate().for_each(|(position, &field)| positions[field] = position as f64);
        let (mut span, mut pulls) =
            (0.0, positions.iter().map(|&position| (1e-3 * position, 1e-3)).collect_vec());
        for group in groups {
            budget::spend(1 + group.len() / 16);
            let (here, size) = (group.iter().map(|&field| positions[field]), group.len() as f64);
            let (weight, centre) = (1.0 / (size * size), here.clone().sum::<f64>() / size);
            span += weight * (here.clone().fold(0.0, f64::max) - here.fold(f64::INFINITY, f64::min));
            group.iter().for_each(|&field| {
                pulls[field] = (pulls[field].0 + weight * centre, pulls[field].1 + weight)
            });
        }
        if span < best.0 {
            best = (span, order.clone());
        }
        order.sort_by(|&a, &b| (pulls[a].0 / pulls[a].1).total_cmp(&(pulls[b].0 / pulls[b].1)));
    }
    best.1
}
