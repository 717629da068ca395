//! Changes to a JSON text that leave it well formed. Few changes to its bytes do, and those are all
//! that would get past the parser to the checker.

use fastrand::Rng;
use serde_json::Value;

/// `None` if the bytes are not JSON.
pub fn mutated(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut root: Value = serde_json::from_slice(bytes).ok()?;
    let donor = part(&mut root, random.usize(..)).clone();
    match (part(&mut root, random.usize(..)), donor) {
        (Value::Bool(value), _) => *value = !*value,
        (number @ Value::Number(_), _) => {
            let small = random.u64(..12);
            *number = random.choice([small, small, small, u32::MAX.into(), u64::MAX])?.into();
        }
        (Value::String(text), Value::String(other)) if random.bool() => *text = other,
        (Value::String(text), _) => {
            let (length, room) = (text.len(), text.len() + 24);
            let mut bytes = text.clone().into_bytes();
            bytes.resize(room, 0);
            let length = libfuzzer_sys::fuzzer_mutate(&mut bytes, length, room);
            *text = String::from_utf8_lossy(&bytes[..length]).into_owned();
        }
        (Value::Array(items), _) if !items.is_empty() => {
            let [first, second] = [(); 2].map(|()| random.usize(..items.len()));
            match random.u8(..3) {
                0 => drop(items.remove(first)),
                1 => items.insert(first, items[second].clone()),
                _ => items.swap(first, second),
            }
        }
        (Value::Array(items), donor) => items.push(donor),
        (other, donor) => *other = donor,
    }
    serde_json::to_vec(&root).ok()
}

/// One of the values within `value`, which are numbered in the order of the text, round and round.
fn part(value: &mut Value, number: usize) -> &mut Value {
    let Some(mut number) = (number % size(value)).checked_sub(1) else { return value };
    let mut children: Box<dyn Iterator<Item = &mut Value>> = match value {
        Value::Array(items) => Box::new(items.iter_mut()),
        Value::Object(fields) => Box::new(fields.values_mut()),
        _ => unreachable!("it has a part"),
    };
    let child = children.find(|child| number.checked_sub(size(child)).map(|rest| number = rest).is_none());
    part(child.expect("the number is below the size"), number)
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        _ => 0,
    }
}
