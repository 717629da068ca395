//! The moves of an abstraction, and images under them.
//!
//! A move's relation mentions only the fields that its block reads or changes, so the whole relation is
//! partitioned by blocks, and no field is ever said to stay the same.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;

use absint_budget as budget;
use itertools::Itertools;

use crate::abstraction::{Abstraction, Change, FieldId, Rank, Trend};
use crate::circuit::{Gate, Side, Wire};
use crate::space::{Diagram, Room, Space};

/// One image under a condition with more nodes can take longer than anyone waits, and cannot be interrupted.
const LARGEST_GATE: usize = 100_000;
/// A relation with more nodes is kept in parts.
const LARGEST_CLUSTER: usize = 1_000;

/// A block, or the repetition of a state that has no successor.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub block: Option<usize>,
}

pub struct Machine<'a> {
    pub abstraction: &'a Abstraction,
    pub space: Space,
    /// The blocks in order, and then the repetition at each location that halts.
    pub moves: Vec<Move>,
    /// For each location. The blocks of the set-up are no moves.
    pub leaving: Vec<Vec<usize>>,
    /// The variables of every field before a block.
    before: Diagram,
    room: Room,
    relations: Vec<OnceCell<Relation>>,
    wires: RefCell<Vec<Option<Diagram>>>,
}

struct Relation {
    /// Its conjuncts, of which there is at least one, each with the variables after the block that it gives.
    clusters: Vec<(Diagram, Diagram)>,
    certain: Diagram,
    /// The changed fields are the same on both sides, and in cells that the block can give them.
    arrival: Diagram,
    /// The variables of the changed fields on each side.
    changed: [Diagram; 2],
    /// Those before, with the ones of choices and of fields that cease to be live.
    lost: Diagram,
    chosen: Diagram,
    unchosen: Diagram,
}

impl<'a> Machine<'a> {
    pub fn new(abstraction: &'a Abstraction, room: Room) -> Machine<'a> {
        let blocks = abstraction.blocks.iter().enumerate();
        let moves = blocks
            .map(|(index, block)| Move { from: block.from, to: block.to, block: Some(index) })
            .chain(abstraction.halts.iter().map(|&at| Move { from: at, to: at, block: None }))
            .collect_vec();
        let mut leaving = vec![Vec::new(); abstraction.live.len()];
        moves.iter().enumerate().for_each(|(index, step)| leaving[step.from].push(index));
        if abstraction.has_set_up {
            leaving[abstraction.start].clear();
        }
        let space = Space::new(abstraction.fields.iter().map(|field| field.cells.len()).collect(), room);
        Machine {
            abstraction,
            before: space.variables((0..abstraction.fields.len()).map(FieldId), Side::Before),
            space,
            relations: moves.iter().map(|_| OnceCell::new()).collect(),
            wires: vec![None; abstraction.circuit.gates().len()].into(),
            moves,
            leaving,
            room,
        }
    }

    /// Where `wire` is true.
    pub fn set(&self, wire: Wire) -> Diagram {
        if let Some(known) = &self.wires.borrow()[wire.0] {
            return known.clone();
        }
        let connect = |operands: &[Wire], unit: bool, both: fn(&Diagram, &Diagram) -> Diagram| {
            // An operation cannot be interrupted, so the whole grows by one operand at a time, from the bottom up.
            let sets = operands.iter().map(|&operand| self.set(operand));
            sets.sorted_by_cached_key(|set| Reverse(set.branches().map(|top| top.0))).fold(
                self.space.truth(unit),
                |whole, set| {
                    let whole = both(&whole, &set);
                    if self.space.account(&whole) > LARGEST_GATE && self.room != Room::Vast {
                        budget::give_up();
                    }
                    whole
                },
            )
        };
        let set = stacker::maybe_grow(8 << 20, 32 << 20, || match &self.abstraction.circuit[wire] {
            &Gate::AtLeast { field, side, cell } => self.space.at_least(field, side, cell),
            Gate::Not(operand) => !&self.set(*operand),
            Gate::And(operands) => connect(operands, true, |left, right| left & right),
            Gate::Or(operands) => connect(operands, false, |left, right| left | right),
        });
        self.wires.borrow_mut()[wire.0].insert(set).clone()
    }

    /// For each location, the states that may be initial.
    pub fn initial(&self) -> Vec<Diagram> {
        let Abstraction { start, has_set_up, axioms, blocks, live, .. } = self.abstraction;
        let stores = self.narrowed(self.space.truth(true), axioms);
        let mut initial = vec![self.space.truth(false); live.len()];
        if !has_set_up {
            initial[*start] = stores.clone();
        }
        for (index, block) in blocks.iter().enumerate().filter(|entry| *has_set_up && entry.1.from == *start)
        {
            initial[block.to] = &initial[block.to] | &self.image(index, &stores);
        }
        initial
    }

    /// The states at `location` that certainly have no successor, or those that may have none.
    pub fn stuck(&self, location: usize, certainly: bool) -> Diagram {
        let blocks = self.leaving[location].iter().filter(|&&step| self.moves[step].block.is_some());
        let everything = self.space.truth(true);
        blocks.fold(everything.clone(), |stuck, &step| match certainly {
            true => &stuck - &self.preimage(step, &everything),
            false => &stuck - &self.forced_preimage(step, &everything),
        })
    }

    /// The states to which `step` may lead from `set`.
    pub fn image(&self, step: usize, set: &Diagram) -> Diagram {
        let relation = self.relation(step);
        let (mut joined, nothing) = (set.clone(), self.space.truth(true));
        for (position, (cluster, _)) in relation.clusters.iter().enumerate() {
            self.space.account(&joined);
            joined = joined.joined(
                cluster,
                if position + 1 == relation.clusters.len() { &relation.lost } else { &nothing },
            );
        }
        let image = joined.joined(&relation.arrival, &relation.changed[1]);
        self.narrowed(
            image,
            self.moves[step].block.map_or(&[], |block| &self.abstraction.blocks[block].lemmas),
        )
    }

    fn narrowed(&self, set: Diagram, facts: &[Wire]) -> Diagram {
        facts.iter().fold(set, |set, &fact| {
            self.space.account(&set);
            &set & &self.set(fact)
        })
    }

    /// The states from which `step` may lead into `set`.
    pub fn preimage(&self, step: usize, set: &Diagram) -> Diagram {
        let relation = self.relation(step);
        self.leading_into(relation, set).without(&relation.chosen).without(&relation.unchosen)
    }

    /// The same, with the cells of the choices.
    fn leading_into(&self, relation: &Relation, set: &Diagram) -> Diagram {
        relation.clusters.iter().fold(
            set.joined(&relation.arrival, &relation.changed[0]),
            |joined, (cluster, given)| {
                self.space.account(&joined);
                joined.joined(cluster, given)
            },
        )
    }

    /// The states, with cells for the chosen fields, from which `step` can be taken and must lead into `set`.
    pub fn forcing(&self, step: usize, set: &Diagram) -> Diagram {
        let relation = self.relation(step);
        let escapes = self.leading_into(relation, &!set);
        !&(&escapes | &!&relation.certain).without(&relation.unchosen)
    }

    /// The states of a [forcing](Machine::forcing) set.
    pub fn choosing(&self, step: usize, forcing: &Diagram) -> Diagram {
        forcing.without(&self.relation(step).chosen)
    }

    /// The states from which `step` certainly can lead into `set`.
    pub fn forced_preimage(&self, step: usize, set: &Diagram) -> Diagram {
        self.choosing(step, &self.forcing(step, set))
    }

    /// The states from which `step` may have a result that it cannot be made to have.
    pub fn vague(&self, step: usize) -> Diagram {
        let Relation { clusters, certain, changed: [_, after], chosen, unchosen, .. } = self.relation(step);
        let (hidden, block) =
            (after & unchosen, self.moves[step].block.map(|block| &self.abstraction.blocks[block]));
        let possible = clusters[0].0.without(after);
        let mut vague = possible.joined(&!certain, unchosen);
        for &Change { field, result, .. } in block.into_iter().flat_map(|block| &block.changes) {
            let result = &self.set(result) & &possible;
            for above in (1..self.abstraction.fields[field.0].cells.len())
                .map(|cell| self.space.at_least(field, Side::After, cell))
            {
                self.space.account(&vague);
                vague = &vague | &(&result.joined(&above, &hidden) & &result.joined(&!&above, &hidden));
            }
        }
        vague.without(chosen)
    }

    pub fn trend(&self, step: usize, field: FieldId) -> Trend {
        let Move { to, block, .. } = self.moves[step];
        let changes = block.map_or(&[][..], |block| &self.abstraction.blocks[block].changes);
        match changes.binary_search_by_key(&field, |change| change.field) {
            Ok(index) => changes[index].trend,
            Err(_) if self.abstraction.live[to][field.0] => Trend::LEVEL,
            Err(_) => Trend::ANY,
        }
    }

    /// The ranks that `step` certainly moves their way.
    pub fn ranks(&self, step: usize) -> impl Iterator<Item = Rank> {
        let changes =
            self.moves[step].block.into_iter().flat_map(|block| &self.abstraction.blocks[block].changes);
        changes.flat_map(|change| {
            let ranks = [false, true].map(|rises| Rank { field: change.field, rises });
            ranks.into_iter().filter(|rank| rank.worst(change.trend).is_lt())
        })
    }

    /// Where the field of `rank` is in a cell that is bounded the rank's way.
    pub fn bounded(&self, Rank { field, rises }: Rank) -> Diagram {
        let cells = &self.abstraction.fields[field.0].cells;
        let (first, last) = (&cells[0], &cells[cells.len() - 1]);
        let [below, above] =
            [!rises && first.least.is_none(), rises && last.greatest.is_none()].map(usize::from);
        self.space.within(field, below..cells.len() - above)
    }

    fn relation(&self, step: usize) -> &Relation {
        self.relations[step].get_or_init(|| {
            let (Move { from, to, block }, space) = (self.moves[step], &self.space);
            let block = block.map(|block| &self.abstraction.blocks[block]);
            let (possible, certain) = match block {
                Some(block) => (self.set(block.possible), self.set(block.certain)),
                None => (self.stuck(from, false), self.stuck(from, true)),
            };
            let (changes, mut clusters) =
                (block.map_or(&[][..], |block| &block.changes), vec![(possible, space.truth(true))]);
            for &Change { field, result, .. } in changes.iter().rev() {
                let (result, given, last) =
                    (self.set(result), space.variables([field], Side::After), clusters.len() - 1);
                let joined = &clusters[last].0 & &result;
                space.account(&joined);
                match joined.size() > LARGEST_CLUSTER {
                    true => clusters.push((result, given)),
                    false => clusters[last] = (joined, &clusters[last].1 & &given),
                }
            }
            let changed = || changes.iter().map(|change| change.field);
            let [chosen, unchosen] = block
                .map_or([&[][..]; 2], |block| [&block.chosen, &block.unchosen])
                .map(|fields| fields.iter().copied());
            let dying = self.abstraction.live[from].difference(&self.abstraction.live[to]).map(FieldId);
            Relation {
                arrival: &space.agreeing(changed()) & &clusters[0].0.without(&self.before),
                changed: [Side::Before, Side::After].map(|side| space.variables(changed(), side)),
                lost: space.variables(
                    changed().chain(dying).chain(chosen.clone()).chain(unchosen.clone()),
                    Side::Before,
                ),
                chosen: space.variables(chosen, Side::Before),
                unchosen: space.variables(unchosen, Side::Before),
                clusters,
                certain,
            }
        })
    }
}
