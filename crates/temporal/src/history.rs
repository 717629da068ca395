//! Past operators: places are split by the values of their history variables.

use absint_answer::{Layer, Place, Switch};
use absint_arith::{Cube, Set};
use absint_logic::{History, Id, Numbering, Tableau, add_alternative, first_history};
use itertools::{Itertools, iproduct};

use crate::evaluate::Evaluator;
use crate::model::Edge;
use crate::structure::Structure;

impl Evaluator<'_> {
    /// The present structure, refined to remember each `Previous` or `Since` of `past`, and its negation.
    pub fn remembering(&mut self, past: &[Id]) -> Structure {
        let parent = self.structure.clone();
        let at_start = first_history(past);
        let mut numbering: Numbering<(usize, History)> = Numbering::default();
        let entries =
            parent.layer.entries.iter().map(|&entry| numbering.number((entry, at_start.clone()))).collect();
        let mut layer = Layer {
            places: Vec::new(),
            parents: Vec::new(),
            switches: Vec::new(),
            entries,
            invariant: Vec::new(),
        };
        let (mut edges, mut remembers_exactly) = (Vec::new(), parent.remembers_exactly);
        while let Some((old, recalled)) = numbering.values.get(layer.places.len()).cloned() {
            let mut place = parent.layer.places[old].clone();
            place.history.extend(recalled);
            let switches = self.switches(past, &place, old, &mut remembers_exactly);
            for (switch, edge) in iproduct!(&switches, &parent.leaving[old]) {
                for transition in
                    switch.when.cubes().iter().filter_map(|cube| edge.transition.between(cube, &Cube::all()))
                {
                    edges.push(Edge {
                        from: layer.places.len(),
                        to: numbering.number((edge.to, switch.history.clone())),
                        transition,
                        ..*edge
                    });
                }
            }
            layer.places.push(place);
            layer.parents.push(old);
            layer.switches.push(switches);
            layer.invariant.push(parent.layer.invariant[old].clone());
        }
        Structure { remembers_exactly, ..Structure::new(self.model, layer, &edges, self.effort) }
    }

    /// Divides the stores of `place`, which refines the place `old`, by what is recalled next.
    fn switches(&mut self, past: &[Id], place: &Place, old: usize, is_exact: &mut bool) -> Vec<Switch> {
        let entries =
            past.iter().flat_map(|&id| [id, !id]).map(|id| (id, self.closure.recalled(id))).collect_vec();
        let invariant = self.structure.layer.invariant[old].clone();
        let mut switches = vec![Switch {
            when: Set::all(),
            history: entries.iter().map(|entry| (entry.0, Vec::new())).collect(),
        }];
        for (key, formula) in entries {
            for clause in Tableau::new(&self.closure, &place.history).edges(&[formula].into()) {
                let label = self.label(clause.now, old);
                *is_exact &= label.is_plainly_exact();
                let divide = |Switch { when, history }: Switch| {
                    let mut extended = history.clone();
                    extended
                        .entry(key)
                        .and_modify(|history_value| add_alternative(history_value, &clause.next));
                    [
                        Switch { when: when.intersect(label.must.proved()), history: extended },
                        Switch { when: when.minus(label.must.proved()), history },
                    ]
                };
                switches = switches
                    .into_iter()
                    .flat_map(divide)
                    .filter(|switch| switch.when.meets(&invariant))
                    .collect();
            }
        }
        switches.sort_by(|a, b| a.history.cmp(&b.history));
        switches
            .into_iter()
            .coalesce(|a, b| {
                if a.history == b.history {
                    Ok(Switch { when: a.when.union(&b.when), history: a.history })
                } else {
                    Err((a, b))
                }
            })
            .collect()
    }
}
