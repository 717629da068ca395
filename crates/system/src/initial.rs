//! The initial states, as sets of stores.

use std::collections::{BTreeMap, BTreeSet};

use absint_answer::{Bounds, May, Must};
use absint_arith::{Cube, Expr, Set};
use absint_logic::{Atom, Closure, Id, Node};
use absint_program::{Cases, Location, Program, VarSet, where_possibly_true};

/// Bounds on the initial stores at each location that has any, in the variables that are live there.
#[derive(Clone, Debug, Default)]
pub struct InitialStates {
    pub at: Vec<(Location, Bounds)>,
    /// Whether more cases of the set-up would narrow the bounds.
    pub is_coarse: bool,
}

impl InitialStates {
    /// The results of the set-up, each of its blocks in at most `most_cases` parts.
    pub fn of<'a>(
        program: &Program,
        live: impl Fn(Location) -> &'a VarSet,
        most_cases: usize,
    ) -> InitialStates {
        if !program.has_set_up() {
            return InitialStates {
                at: vec![(program.start(), Bounds::exactly(Set::all()))],
                is_coarse: false,
            };
        }
        let (mut at, mut is_coarse) = (BTreeMap::<Location, Bounds>::new(), false);
        for edge in program.edges_from(program.start()) {
            let is_live = |var| live(edge.to).contains(var);
            let Cases { certain, possible } = edge.block.cases(is_live, most_cases);
            let is_real = program.is_exact_for(edge.id, is_live);
            let (mut must, mut may) = (Set::empty(), Set::empty());
            for transition in &certain {
                let results = transition.image(&Cube::all(), is_live);
                match (is_real, transition.is_exact()) {
                    (true, true) => must.extend(results.clone()),
                    (true, false) => must.extend(
                        transition
                            .exact_sample()
                            .iter()
                            .flat_map(|sample| sample.image(&Cube::all(), is_live)),
                    ),
                    (false, _) => {}
                }
                may.extend(results);
            }
            is_coarse |= possible.is_some();
            may.extend(
                possible.iter().flatten().flat_map(|transition| transition.image(&Cube::all(), is_live)),
            );
            let states = at.entry(edge.to).or_default();
            *states =
                states.combine(&Bounds { must: Must::proving(must), may: May::covering(may) }, Set::union);
        }
        InitialStates { at: at.into_iter().collect(), is_coarse }
    }

    /// Any store may be initial, at each location where a run can begin.
    pub fn cover(program: &Program) -> InitialStates {
        let set_up = program.edges_from(program.start()).into_iter().map(|edge| edge.to);
        let locations =
            if program.has_set_up() { set_up.collect() } else { BTreeSet::from([program.start()]) };
        InitialStates {
            at: locations.into_iter().map(|location| (location, Bounds::unknown())).collect(),
            is_coarse: true,
        }
    }

    /// Those of the states that meet a condition, given its bounds at each location.
    pub fn meeting(&self, condition: impl Fn(Location) -> Bounds) -> InitialStates {
        let narrowed = self
            .at
            .iter()
            .map(|(location, states)| (*location, states.combine(&condition(*location), Set::intersect)));
        InitialStates {
            at: narrowed.filter(|(_, states)| !states.may.possible().is_empty()).collect(),
            ..*self
        }
    }
}

/// The bounds of a formula that is made of connectives, given those of each `atom`.
pub fn bounds_of_condition(closure: &Closure, id: Id, atom: &impl Fn(&Atom) -> Bounds) -> Bounds {
    let fold = |operands: &[Id], neutral: bool, operation: fn(&Set, &Set) -> Set| {
        operands.iter().fold(Bounds::exactly(Set::truth(neutral)), |all, &operand| {
            all.combine(&bounds_of_condition(closure, operand, atom), operation)
        })
    };
    match &closure[id] {
        Node::And(operands) => fold(operands, true, Set::intersect),
        Node::Or(operands) => fold(operands, false, Set::union),
        Node::Atom(positive) => atom(positive),
        Node::NotAtom(negated) => atom(negated).negated(&Set::all()),
        _ => Bounds::exactly(Set::truth(id == Id::TRUE)),
    }
}

/// The bounds of an atom at `location`. They are widest for one that depends on the program's moves.
pub fn bounds_of_atom(program: &Program, atom: &Atom, location: Location) -> Bounds {
    match atom {
        Atom::Test(expr) => {
            let (may, may_not) =
                (where_possibly_true(expr), where_possibly_true(&Expr::Not(expr.clone().into())));
            if may.meets(&may_not) {
                Bounds { must: Must::proving(may.minus(&may_not)), may: May::covering(may) }
            } else {
                Bounds::exactly(may)
            }
        }
        Atom::At(name) => Bounds::exactly(Set::truth(program.is_at(location, name))),
        Atom::Terminated | Atom::Initial | Atom::Unknown | Atom::Step(..) => Bounds::unknown(),
    }
}
