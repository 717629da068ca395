//! Two bounds on a set of states.

use absint_arith::Set;

/// A set of states: the stores at each node of some graph.
pub type Region = Vec<Set>;

/// Stores where a property is proved true.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Must(Set);

/// Stores where a property is not proved false.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct May(Set);

// The two share no method, so code that is written for one does not compile with the other.
impl Must {
    /// The property is true in each of the `stores`.
    pub fn proving(stores: Set) -> Must {
        Must(stores)
    }

    pub fn proved(&self) -> &Set {
        &self.0
    }
}

impl May {
    /// The property is false outside the `stores`.
    pub fn covering(stores: Set) -> May {
        May(stores)
    }

    pub fn possible(&self) -> &Set {
        &self.0
    }
}

/// What is known of a property at one node. Giving up only ever widens the gap between the two.
///
/// Bounds are stated for a context, such as an invariant, and mean nothing outside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    pub must: Must,
    pub may: May,
}

impl Bounds {
    pub fn exactly(set: Set) -> Bounds {
        Bounds { must: Must(set.clone()), may: May(set) }
    }

    pub fn unknown() -> Bounds {
        Bounds { must: Must(Set::empty()), may: May(Set::all()) }
    }

    /// Whether the two bounds are written alike.
    pub fn is_plainly_exact(&self) -> bool {
        self.must.0 == self.may.0
    }

    /// Applies a monotone function to both bounds.
    pub fn map(&self, mut function: impl FnMut(&Set) -> Set) -> Bounds {
        if self.is_plainly_exact() {
            Bounds::exactly(function(&self.must.0))
        } else {
            Bounds { must: Must(function(&self.must.0)), may: May(function(&self.may.0)) }
        }
    }

    /// Applies a function that is monotone in both arguments to the bounds of two properties.
    pub fn combine(&self, other: &Bounds, function: impl Fn(&Set, &Set) -> Set) -> Bounds {
        let must = function(&self.must.0, &other.must.0);
        if self.is_plainly_exact() && other.is_plainly_exact() {
            Bounds::exactly(must)
        } else {
            Bounds { must: Must(must), may: May(function(&self.may.0, &other.may.0)) }
        }
    }

    /// The bounds of the negated property, for `context`.
    pub fn negated(&self, context: &Set) -> Bounds {
        let Bounds { must, may } =
            self.map(|set| if set.is_empty() { Set::all() } else { set.complement_within(context) });
        Bounds { must: Must(may.0), may: May(must.0) }
    }

    /// Wider bounds of one cube each, for when these are too large to work with.
    pub fn coarsened(&self) -> Bounds {
        Bounds { must: Must(self.must.0.simplest(1)), may: May(self.may.0.envelope().into_iter().collect()) }
    }

    /// Short forms of the same bounds, written alike if they agree in `context`.
    pub fn simplified_within(&self, context: &Set) -> Bounds {
        let simple = self.map(|set| set.simplified_within(context));
        if !simple.is_plainly_exact() && simple.may.0.intersect(context).is_subset_of(&simple.must.0) {
            Bounds::exactly(simple.must.0)
        } else {
            simple
        }
    }
}
