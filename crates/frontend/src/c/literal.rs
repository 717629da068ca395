//! The values and types of constants.

use absint_arith::Int;

use super::types::{Integer, Machine, Rank};

/// A character or string constant, without its quotes, if it is of the plain kind.
fn plain(text: &str, quote: char) -> Option<&str> {
    text.strip_prefix(quote)?.strip_suffix(quote)
}

pub(crate) fn is_floating(text: &str) -> bool {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    text.contains(if is_hexadecimal { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] })
}

/// The type is the first that the suffix allows and that holds the value at its usual width.
pub(crate) fn integer(text: &str, machine: Machine) -> Option<(Int, Integer)> {
    let text = text.to_ascii_lowercase();
    let (body, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
    let (radix, digits) = match body.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (if body.starts_with('0') { 8 } else { 10 }, body),
    };
    let value: Int = match radix {
        10 if digits.bytes().all(|digit| digit.is_ascii_digit()) => digits.parse().ok()?,
        _ => u128::from_str_radix(digits, radix).ok()?.to_string().parse().ok()?,
    };
    let (is_unsigned, least) = match suffix {
        "" | "u" => (suffix == "u", Rank::Int),
        "l" | "ul" | "lu" => (suffix != "l", Rank::Long),
        "ll" | "ull" | "llu" => (suffix != "ll", Rank::LongLong),
        _ => return None,
    };
    let allowed =
        |ty: &Integer| ty.rank >= least && if ty.signed { !is_unsigned } else { is_unsigned || radix != 10 };
    let ranks = [Rank::Int, Rank::Long, Rank::LongLong].into_iter();
    let mut candidates = ranks.flat_map(|rank| [true, false].map(|signed| Integer { rank, signed }));
    let widest = Integer { rank: Rank::LongLong, signed: true };
    let ty = candidates.find(|ty| allowed(ty) && value <= machine.limits(*ty).1);
    Some((value, ty.or((!is_unsigned && !machine.is_bounded(widest)).then_some(widest))?))
}

/// `char` is signed.
pub(crate) fn character(text: &str) -> Option<Int> {
    match bytes(plain(text, '\'')?)?[..] {
        [byte] => Some(Int::new((byte as i8).into())),
        _ => None,
    }
}

/// The bytes of adjacent string constants, without the zero that ends them.
pub(crate) fn string(parts: &[&str]) -> Option<Vec<u8>> {
    let parts = parts.iter().map(|part| bytes(plain(part.strip_prefix("u8").unwrap_or(part), '"')?));
    Some(parts.collect::<Option<Vec<_>>>()?.concat())
}

/// What the inside of a constant stands for.
pub(crate) fn bytes(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((before, escape)) = text.split_once('\\') {
        bytes.extend(before.bytes());
        let (radix, digits, most) =
            escape.strip_prefix('x').map_or((8, escape, 3), |digits| (16, digits, usize::MAX));
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if length > 0 {
            bytes.push(u8::from_str_radix(&digits[..length], radix).ok()?);
            text = &digits[length..];
        } else {
            bytes.push(b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?"["abefnrtv\\'\"?".find(escape.chars().next()?)?]);
            text = &escape[1..];
        }
    }
    bytes.extend(text.bytes());
    Some(bytes)
}
