//! How a state keeps the value of one variable.

use absint_answer::Classes;
use absint_arith::{Int, Linear, Var};

use super::interpreter::Value;
use crate::condition::{Condition, all, any, equal, non_negative};

/// A variable that the states of some location have a value for.
pub(super) struct Field {
    pub var: Var,
    pub classes: Option<Classes>,
}

impl Field {
    pub fn load(&self, stored: i128) -> Value {
        match &self.classes {
            Some(classes) => {
                Value::Within(classes.bounds(classes.index_of(stored)).map(|bound| bound.map(Int::from_i128)))
            }
            None => Value::Exact(Int::from_i128(stored)),
        }
    }

    /// `None` unless it is one value, or lies within one class.
    pub fn stored(&self, value: &Value) -> Option<i128> {
        let Some(classes) = &self.classes else { return value.clone().exact()?.to_i128() };
        let [least, greatest] = value.bounds();
        let index = |bound: Option<&Int>, beyond: usize| {
            bound.map_or(Some(beyond), |bound| Some(classes.index_of(bound.to_i128()?)))
        };
        let first = index(least, 0)?;
        (first == index(greatest, classes.cuts().len())?).then(|| classes.representative(first))
    }

    /// Whether two values are stored alike.
    pub fn agree(&self, left: &Linear, right: &Linear) -> Condition {
        let Some(classes) = &self.classes else { return equal(left, right) };
        all(classes.cuts().iter().map(|&cut| {
            let [left, right] = [left, right].map(|value| non_negative((-value).plus(Int::from_i128(cut))));
            any([all([left.not(), right.not()]), all([left, right])])
        }))
    }
}
