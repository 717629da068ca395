//! Integers of any size: a machine word, and GMP beyond it.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use std::str::FromStr;

use rug::Integer;
use rug::ops::{DivRounding, RemRounding};

/// Beyond this size, one operation takes much longer than the step that it is counted as.
const SLOW_BITS: usize = 1 << 12;

/// An exact integer. No operation overflows.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

/// `Big` never holds a value that fits `Small`, so equal numbers have equal representations.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64),
    Big(Box<Integer>),
}

impl Int {
    pub const ZERO: Int = Int::new(0);
    pub const ONE: Int = Int::new(1);
    pub const MINUS_ONE: Int = Int::new(-1);

    pub const fn new(value: i64) -> Int {
        Int(Repr::Small(value))
    }

    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(value) => Some(value),
            Repr::Big(_) => None,
        }
    }

    pub fn to_i128(&self) -> Option<i128> {
        match &self.0 {
            Repr::Small(value) => Some((*value).into()),
            Repr::Big(value) => value.to_i128(),
        }
    }

    pub fn from_i128(value: i128) -> Int {
        i64::try_from(value).map_or_else(|_| Integer::from(value).into(), Int::new)
    }

    pub fn to_big(&self) -> Integer {
        match &self.0 {
            Repr::Small(value) => Integer::from(*value),
            Repr::Big(value) => (**value).clone(),
        }
    }

    /// The number of binary digits of the magnitude.
    #[inline]
    pub fn bits(&self) -> usize {
        match &self.0 {
            Repr::Small(value) => (u64::BITS - value.unsigned_abs().leading_zeros()) as usize,
            Repr::Big(value) => value.significant_bits() as usize,
        }
    }

    /// How the number compares with zero.
    #[inline]
    pub fn sign(&self) -> Ordering {
        match &self.0 {
            Repr::Small(value) => value.cmp(&0),
            Repr::Big(value) => value.cmp0(),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0))
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        matches!(self.0, Repr::Small(1))
    }

    /// Whether the number is 1 or -1.
    #[inline]
    pub fn is_unit(&self) -> bool {
        matches!(self.0, Repr::Small(1 | -1))
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        self.sign().is_lt()
    }

    #[inline]
    pub fn is_positive(&self) -> bool {
        self.sign().is_gt()
    }

    #[inline]
    pub fn abs(&self) -> Int {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The greatest common divisor, which is never negative.
    #[inline]
    pub fn gcd(&self, other: &Int) -> Int {
        let small = |a: i64, b: i64| {
            let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
            while b != 0 {
                (a, b) = (b, a % b);
            }
            i64::try_from(a).ok()
        };
        self.combine(other, small, |a, b| a.gcd(&b))
    }

    /// The quotient rounded down. Like the other divisions, it panics on a zero divisor.
    #[inline]
    pub fn div_floor(&self, divisor: &Int) -> Int {
        let small = |a: i64, b: i64| Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
        self.combine(divisor, small, |a, b| a.div_floor(b))
    }

    /// The quotient rounded up.
    #[inline]
    pub fn div_ceil(&self, divisor: &Int) -> Int {
        -(-self).div_floor(divisor)
    }

    /// The quotient rounded toward zero, as in C.
    #[inline]
    pub fn div_trunc(&self, divisor: &Int) -> Int {
        self.combine(divisor, i64::checked_div, |a, b| a / b)
    }

    /// The remainder with the sign of `self`, as in C.
    #[inline]
    pub fn rem_trunc(&self, divisor: &Int) -> Int {
        self.combine(divisor, i64::checked_rem, |a, b| a % b)
    }

    /// The remainder in `0..|modulus|`.
    #[inline]
    pub fn modulo(&self, modulus: &Int) -> Int {
        self.combine(modulus, i64::checked_rem_euclid, |a, b| a.rem_euc(b))
    }

    /// The bits that both have, in two's complement.
    pub fn bit_and(&self, other: &Int) -> Int {
        self.combine(other, |a, b| Some(a & b), |a, b| a & b)
    }

    /// For each run of equal bits of a number that is not negative, from the lowest: the weight of
    /// its first bit, the weight of the bit after its last, and whether they are ones.
    pub fn bit_runs(&self) -> Vec<(Int, Int, bool)> {
        let (mut runs, mut weight) = (Vec::<(Int, Int, bool)>::new(), Int::ONE);
        while weight <= *self {
            let (is_set, next) = (!self.bit_and(&weight).is_zero(), &weight * 2);
            match runs.last_mut() {
                Some(run) if run.2 == is_set => run.1 = next.clone(),
                _ => runs.push((weight, next.clone(), is_set)),
            }
            weight = next;
        }
        runs
    }

    /// The inverse modulo `modulus`, if the two are coprime.
    pub fn inverse_modulo(&self, modulus: &Int) -> Option<Int> {
        self.to_big().invert(&modulus.to_big()).ok().map(Int::from)
    }

    /// The numbers `0..self`, however many they are.
    pub fn naturals_below(&self) -> impl Iterator<Item = Int> + use<> {
        let end = self.clone();
        (0..).map(Int::new).take_while(move |value| *value < end)
    }

    #[inline(always)]
    fn combine(
        &self,
        other: &Int,
        small: impl FnOnce(i64, i64) -> Option<i64>,
        big: fn(Integer, Integer) -> Integer,
    ) -> Int {
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0)
            && let Some(result) = small(*a, *b)
        {
            return Int::new(result);
        }
        self.combine_big(other, big)
    }

    #[cold]
    #[inline(never)]
    fn combine_big(&self, other: &Int, big: fn(Integer, Integer) -> Integer) -> Int {
        if self.bits().max(other.bits()) > SLOW_BITS {
            absint_budget::look_at_limits_soon();
        }
        big(self.to_big(), other.to_big()).into()
    }
}

macro_rules! operator {
    ($trait:ident $method:ident, $assign_trait:ident $assign:ident, $checked:ident) => {
        impl $trait<&Int> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: &Int) -> Int {
                self.combine(other, i64::$checked, |a, b| a.$method(b))
            }
        }
        impl $trait<&Int> for Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: &Int) -> Int {
                (&self).$method(other)
            }
        }
        impl<T: Into<Int>> $trait<T> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: T) -> Int {
                <&Int as $trait<&Int>>::$method(self, &other.into())
            }
        }
        impl<T: Into<Int>> $trait<T> for Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: T) -> Int {
                <&Int as $trait<&Int>>::$method(&self, &other.into())
            }
        }
        impl $assign_trait<&Int> for Int {
            #[inline]
            fn $assign(&mut self, other: &Int) {
                *self = (&*self).$method(other);
            }
        }
    };
}

operator!(Add add, AddAssign add_assign, checked_add);
operator!(Sub sub, SubAssign sub_assign, checked_sub);
operator!(Mul mul, MulAssign mul_assign, checked_mul);

impl Neg for &Int {
    type Output = Int;
    #[inline]
    fn neg(self) -> Int {
        Int::ZERO - self
    }
}

impl Neg for Int {
    type Output = Int;
    #[inline]
    fn neg(self) -> Int {
        -&self
    }
}

impl Ord for Int {
    #[inline]
    fn cmp(&self, other: &Int) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            (Repr::Big(a), Repr::Big(b)) => a.cmp(b),
            (Repr::Big(a), Repr::Small(_)) => a.cmp0(),
            (Repr::Small(_), Repr::Big(b)) => b.cmp0().reverse(),
        }
    }
}

impl PartialOrd for Int {
    #[inline]
    fn partial_cmp(&self, other: &Int) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Default for Int {
    fn default() -> Int {
        Int::ZERO
    }
}

impl From<i64> for Int {
    #[inline]
    fn from(value: i64) -> Int {
        Int::new(value)
    }
}

impl From<Integer> for Int {
    fn from(value: Integer) -> Int {
        value.to_i64().map_or_else(|| Int(Repr::Big(Box::new(value))), Int::new)
    }
}

impl FromStr for Int {
    type Err = rug::integer::ParseIntegerError;

    fn from_str(text: &str) -> Result<Int, Self::Err> {
        text.parse().map(Int::new).or_else(|_| text.parse::<Integer>().map(Int::from))
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(value) => value.fmt(f),
            Repr::Big(value) => value.fmt(f),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_gmp_agree_around_the_edge_of_a_word() {
        let centres = [0, 7, -7, i128::from(i64::MAX), i128::from(i64::MIN), 1 << 70];
        let values: Vec<Integer> = centres
            .iter()
            .flat_map(|centre| (-2..=2).map(move |offset| Integer::from(centre + offset)))
            .collect();
        for (a, b) in itertools::iproduct!(&values, &values) {
            let (x, y) = (Int::from(a.clone()), Int::from(b.clone()));
            assert_eq!(&x + &y, Int::from(a.clone() + b));
            assert_eq!(&x - &y, Int::from(a.clone() - b));
            assert_eq!(&x * &y, Int::from(a.clone() * b));
            assert_eq!(x.gcd(&y), Int::from(a.clone().gcd(b)));
            assert_eq!(x.cmp(&y), a.cmp(b));
            if !y.is_zero() {
                assert_eq!(x.div_floor(&y), Int::from(a.clone().div_floor(b)));
                assert_eq!(x.div_ceil(&y), Int::from(a.clone().div_ceil(b)));
                assert_eq!(x.div_trunc(&y) * &y + x.rem_trunc(&y), x);
                assert_eq!(x.modulo(&y), Int::from(a.clone().rem_euc(b)));
            }
        }
    }
}
