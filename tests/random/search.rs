//! The explicit engine by itself, against the plain search of these tests.

use absint_portfolio::Method;

use crate::evidence::check_family;
use crate::{Family, compare};

const BY_SEARCH: Family =
    Family { method: Method::Explicit, fairness: false, past: false, nonlinear: false, is_bounded: true };

#[test]
fn few_initial_states_are_settled_exactly() {
    compare(BY_SEARCH, 0..60, 95);
    compare(Family { fairness: true, past: true, nonlinear: true, ..BY_SEARCH }, 1000..1060, 90);
}

#[test]
fn samples_of_many_initial_states_give_no_wrong_answer() {
    compare(Family { is_bounded: false, past: true, ..BY_SEARCH }, 2000..2100, 0);
}

#[test]
fn certificates_are_accepted_and_runs_replayed() {
    check_family(BY_SEARCH, 0..50);
    check_family(Family { fairness: true, past: true, nonlinear: true, ..BY_SEARCH }, 1000..1050);
}
