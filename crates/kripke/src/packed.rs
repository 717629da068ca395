//! A numbering of states that are lists of integers, with most integers in one byte.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

#[derive(Default)]
pub struct PackedStates {
    bytes: Vec<u8>,
    /// Where each state ends in `bytes`.
    ends: Vec<usize>,
    /// The number of each state with its hash, so that the table grows without reading `bytes`.
    numbers: HashTable<(u32, u32)>,
}

impl PackedStates {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The room that the integers take.
    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    /// The number of the state with these `values`, which is the next one if the state is new.
    pub fn number(&mut self, values: &[i128]) -> u32 {
        let PackedStates { bytes, ends, numbers } = self;
        let start = bytes.len();
        for &value in values {
            let mut zigzag = ((value << 1) ^ (value >> 127)) as u128;
            while zigzag >= 0x80 {
                bytes.push(zigzag as u8 | 0x80);
                zigzag >>= 7;
            }
            bytes.push(zigzag as u8);
        }
        // The table reads both the lowest and the highest bits of a hash.
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let hash = FxBuildHasher.hash_one(&bytes[start..]) as u32;
        let is_same =
            |&(other, number): &(u32, u32)| other == hash && packed(bytes, ends, number) == &bytes[start..];
        match numbers.entry(widened(hash), is_same, |entry| widened(entry.0)) {
            Entry::Occupied(known) => {
                bytes.truncate(start);
                known.get().1
            }
            Entry::Vacant(new) => {
                ends.push(bytes.len());
                new.insert((hash, ends.len() as u32 - 1)).get().1
            }
        }
    }

    pub fn values(&self, number: u32) -> impl Iterator<Item = i128> + '_ {
        packed(&self.bytes, &self.ends, number).split_inclusive(|byte| *byte < 0x80).map(|bytes| {
            let zigzag = bytes.iter().rfold(0u128, |high, byte| high << 7 | u128::from(byte & 0x7f));
            (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128)
        })
    }
}

fn packed<'a>(bytes: &'a [u8], ends: &[usize], number: u32) -> &'a [u8] {
    &bytes[number.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[number as usize]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_come_back_as_they_were_and_keep_their_numbers() {
        let lists: [&[i128]; 5] = [&[], &[0], &[0, 0], &[63, 64, -64, -65], &[i128::MIN, i128::MAX, -1]];
        let mut states = PackedStates::default();
        for (number, list) in (0..).zip(lists).cycle().take(2 * lists.len()) {
            assert_eq!(states.number(list), number);
            assert_eq!(states.values(number).collect::<Vec<_>>(), list);
        }
        assert_eq!(states.len(), lists.len());
    }
}
