//! Claims that are made about sets of stores, each shown by validity queries.

mod game;
mod layers;
mod lower;
mod product;
mod proved;
mod termination;
mod upper;
mod verdict;

use absint_certificate::{Claim, Layer, Precondition};

pub(crate) use self::layers::Checker;
pub(crate) use self::verdict::Preconditions;
use crate::error::Error;

impl<'a> Checker<'a> {
    /// Checks that the `layers` prove the preconditions of the initial states, and those everywhere.
    pub fn check_regions(
        &mut self,
        focus: Option<&'a str>,
        layers: &'a [Layer],
        shown: [&'a [Precondition]; 2],
    ) -> Result<(), Error> {
        focus.into_iter().try_for_each(|text| self.narrow(text))?;
        for layer in layers {
            self.add_layer(layer)?;
            layer.claims.iter().try_for_each(|claim| match claim {
                Claim::Path(claim) => self.add_path_claim(claim),
                Claim::Game(claim) => self.add_game_claim(claim),
            })?;
        }
        self.check_preconditions(shown)
    }
}
