//! How a question is to be answered.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use absint_budget::Limits;
use absint_system::{Engine, Goal, Problem};

use crate::schedule::Method;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub method: Method,
    pub goal: Goal,
    /// Whether abstraction checks its models thoroughly, and not only compositionally.
    pub thorough: bool,
    /// Engines beyond the method's own. They begin each round.
    pub engines: Vec<EngineMaker>,
    pub limits: Limits,
    /// How many engines may work at once; by default one for each core. The answer does not depend on it.
    pub jobs: Option<NonZeroUsize>,
}

type Make = dyn for<'p> Fn(&'p Problem<'p>) -> Box<dyn Engine + 'p> + Send + Sync;

/// Makes an engine for each problem.
#[derive(Clone)]
pub struct EngineMaker(Arc<Make>);

impl EngineMaker {
    pub fn new(
        make: impl for<'p> Fn(&'p Problem<'p>) -> Box<dyn Engine + 'p> + Send + Sync + 'static,
    ) -> EngineMaker {
        EngineMaker(Arc::new(make))
    }

    pub(crate) fn make<'p>(&self, problem: &'p Problem<'p>) -> Box<dyn Engine + 'p> {
        self.0(problem)
    }
}

impl fmt::Debug for EngineMaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EngineMaker")
    }
}
