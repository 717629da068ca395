//! The seeds of the random comparisons. `ABSINT_SEEDS=FROM..TO` runs others than the usual few.

use std::ops::Range;

pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("ABSINT_SEEDS") else { return usual };
    let (from, to) = text.split_once("..").expect("ABSINT_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}
