//! Why a certificate is not accepted.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It names the obligation that is not met.
    #[error("it is not so that {0}")]
    Rejected(String),
    #[error("could not decide {0}")]
    Undecided(String),
    #[error("{0}")]
    Malformed(String),
}

pub(crate) fn no_location(name: &str) -> Error {
    Error::Malformed(format!("there is no location {name:?}"))
}

/// An obligation that needs no arithmetic.
pub(crate) fn ensure(is_met: bool, name: impl FnOnce() -> String) -> Result<(), Error> {
    if is_met { Ok(()) } else { Err(Error::Rejected(name())) }
}

pub(crate) fn entry<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T, Error> {
    list.get(index).ok_or_else(|| Error::Malformed(format!("there is no {kind} {index} where it is used")))
}

/// Requires the items of a list to be numbered by their positions.
pub(crate) fn numbered(ids: impl Iterator<Item = usize>, kind: &str) -> Result<(), Error> {
    let misplaced = ids.enumerate().find(|(index, id)| index != id);
    misplaced
        .map_or(Ok(()), |(index, _)| Err(Error::Malformed(format!("{kind} {index} is missing or misplaced"))))
}
