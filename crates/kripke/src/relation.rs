//! A relation on the numbers below some bound, stored as sorted lists in one array.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

#[derive(Clone, Debug, Default)]
pub struct Relation {
    /// Where the list of each number begins in `targets`, and where the last one ends.
    starts: Vec<u32>,
    targets: Vec<u32>,
    inverse: OnceLock<Box<Relation>>,
}

impl Relation {
    /// The relation with these pairs, which may repeat, on the numbers below `size`.
    pub fn new(size: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Relation {
        let Relation { mut starts, mut targets, inverse } = Relation::grouped(size, pairs);
        let mut kept = 0;
        for source in 0..size {
            let list = starts[source] as usize..starts[source + 1] as usize;
            targets[list.clone()].sort_unstable();
            starts[source] = kept as u32;
            for index in list.clone() {
                if index == list.start || targets[index] != targets[kept - 1] {
                    targets[kept] = targets[index];
                    kept += 1;
                }
            }
        }
        starts[size] = kept as u32;
        targets.truncate(kept);
        Relation { starts, targets, inverse }
    }

    /// A counting sort, which keeps the order of the pairs that have one source.
    fn grouped(size: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Relation {
        let mut starts = vec![0u32; size + 2];
        pairs.clone().for_each(|(source, _)| starts[source as usize + 2] += 1);
        (2..size + 2).for_each(|index| starts[index] += starts[index - 1]);
        let mut targets = vec![0; starts[size + 1] as usize];
        pairs.for_each(|(source, target)| {
            let next = &mut starts[source as usize + 1];
            targets[*next as usize] = target;
            *next += 1;
        });
        starts.pop();
        Relation { starts, targets, inverse: OnceLock::new() }
    }

    /// How many numbers it is on.
    pub fn size(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn pair_count(&self) -> usize {
        self.targets.len()
    }

    /// What `source` is related to, in rising order.
    #[inline]
    pub fn of(&self, source: u32) -> &[u32] {
        &self.targets[self.starts[source as usize] as usize..self.starts[source as usize + 1] as usize]
    }

    /// The index of the first pair of `source` among [`Relation::pairs`].
    pub fn first_pair(&self, source: u32) -> u32 {
        self.starts[source as usize]
    }

    pub fn contains(&self, source: u32, target: u32) -> bool {
        self.of(source).binary_search(&target).is_ok()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> + Clone + '_ {
        (0..self.size() as u32).flat_map(|source| self.of(source).iter().map(move |&target| (source, target)))
    }

    /// It is made on first use.
    pub fn inverse(&self) -> &Relation {
        let swapped = || self.pairs().map(|(source, target)| (target, source));
        self.inverse.get_or_init(|| Relation::grouped(self.size(), swapped()).into())
    }

    /// The numbers that are related to one of `targets`.
    pub fn preimage(&self, targets: &FixedBitSet) -> FixedBitSet {
        set_where(self.size(), |source| self.of(source).iter().any(|&target| targets[target as usize]))
    }

    /// What `sources` lead to in any number of steps, none included.
    pub fn reachable(&self, sources: impl IntoIterator<Item = u32>) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.size());
        let mut pending: Vec<u32> =
            sources.into_iter().filter(|&source| !found.put(source as usize)).collect();
        while let Some(source) = pending.pop() {
            pending.extend(self.of(source).iter().filter(|&&target| !found.put(target as usize)));
        }
        found
    }
}

/// The numbers below `size` that pass `test`.
pub fn set_where(size: usize, mut test: impl FnMut(u32) -> bool) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(size);
    (0..size).filter(|&number| test(number as u32)).for_each(|number| set.insert(number));
    set
}

/// The other numbers below the set's length.
pub fn complement(mut set: FixedBitSet) -> FixedBitSet {
    set.toggle_range(..);
    set
}
