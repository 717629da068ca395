//! Checking in three values, checking by states, and the relations between models.

use std::collections::BTreeSet;

use absint_answer::{Cause, Comparison, Preorder, Question, Trace};
use absint_budget::Limits;
use absint_finite::{CheckingAbstraction, Options, check, evaluate, relate};
use absint_kripke::{Modality, Model, Truth, complement, set_where};
use absint_logic::{Fairness, Formula, Quantifier, Unary};
use itertools::{Itertools, iproduct};

use crate::generate::{self, FUTURE, Gaps, Logic};
use crate::oracle::{self, any, is_run, on_lasso};
use crate::{case, seeded, value};

#[test]
fn ctl_and_fixpoints_agree_with_iteration() {
    let unknown = seeded(3000, |rng| {
        let logic = [Logic::Ctl, Logic::Mu, Logic::TwoWayMu][rng.usize(..3)];
        let gaps = [Gaps::None, Gaps::Labels, Gaps::Edges][rng.usize(..3)];
        // With many successors, the solver counts them.
        let (size, degree) = if rng.u8(..20) == 0 { (30, 60) } else { (rng.u32(1..8), 3) };
        let (model, formula) = (generate::model(rng, size, degree, gaps), generate::formula(rng, logic, 3));
        let values = evaluate(&model, &formula);
        let values = model.states().map(|state| values.at(state)).collect_vec();
        assert_eq!(values, oracle::by_iteration(&model, &formula, &[]), "{}", case(&model, &formula));
        values.contains(&Truth::Unknown)
    });
    assert!(unknown > 500);
}

#[test]
fn fair_path_formulas_agree_with_lassos() {
    let with_cycle = seeded(600, |rng| {
        let gaps = [Gaps::None, Gaps::Labels, Gaps::Edges][rng.usize(..3)];
        let model = generate::model(rng, 3, 2, gaps);
        let (path, pairs) = match rng.u8(..4) {
            0 => (
                std::iter::repeat_with(|| generate::formula(rng, Logic::Traces, 3))
                    .find_map(|formula| match formula {
                        Formula::Quantified(_, path) => Some(*path),
                        _ => None,
                    })
                    .unwrap(),
                0,
            ),
            1 => {
                let recurring = |rng: &mut _| {
                    Formula::Unary(
                        Unary::Globally,
                        Formula::Unary(Unary::Finally, generate::literal(rng).into()).into(),
                    )
                };
                (
                    Formula::And(vec![
                        recurring(rng),
                        recurring(rng),
                        generate::path(rng, Logic::Past, 2, false),
                    ]),
                    rng.usize(..2),
                )
            }
            _ => (generate::path(rng, Logic::Past, 3, false), rng.usize(..3)),
        };
        let pair = |_| Fairness { request: generate::literal(rng), grant: generate::literal(rng) };
        let fairness = (0..pairs).map(pair).collect_vec();
        let formula = Formula::Quantified(Quantifier::Some, path.into());
        let fair = formula.with_fairness(&fairness);
        let on = |lasso: &Trace| is_run(&model, lasso).min(on_lasso(&model, &fair.operands()[0], lasso));
        let lassos = CheckingAbstraction::new(Quantifier::Some, &model, 7);
        let expected = any(lassos.traces().iter().filter(|lasso| lasso.present() == Some(0)).map(on));
        let answer = check(&model, &Question { fairness, ..formula.into() }, &Options::default());
        assert_eq!(answer.initial[0].1, expected, "{}", case(&model, &fair));
        let lasso = answer.trace.filter(|trace| expected == Truth::True && !trace.cycle.is_empty());
        let is_plain = !fair.contains(&|part| matches!(part, Formula::Fixpoint(..)));
        lasso
            .filter(|_| is_plain)
            .inspect(|lasso| assert_eq!(on(lasso), Truth::True, "{lasso:?} {}", case(&model, &fair)))
            .is_some()
    });
    assert!(with_cycle > 50);
}

#[test]
fn a_definite_value_is_that_of_every_concretisation_and_any_other_has_a_culprit() {
    let unknown = seeded(1500, |rng| {
        let logic = [Logic::Ctl, Logic::CtlStar, Logic::Past, Logic::Mu, Logic::Traces][rng.usize(..5)];
        let (model, formula) = (generate::model(rng, 4, 3, Gaps::AllEdges), generate::formula(rng, logic, 3));
        let answer = check(&model, &formula.clone().into(), &Options::default());
        let (context, truth) = (case(&model, &formula), answer.initial[0].1);
        if truth != Truth::Unknown {
            (1..4).for_each(|copies| {
                assert_eq!(
                    value(&generate::concretisation(rng, &model, copies), &formula),
                    truth,
                    "{context}"
                )
            });
            answer.trace.iter().for_each(|trace| assert_eq!(is_run(&model, trace), Truth::True, "{context}"));
            return false;
        }
        let culprit = answer.culprit.expect(&context);
        let (may, last) = (model.edges(Modality::May), *culprit.path.last().unwrap());
        assert!(
            culprit.path[0] == 0 && culprit.path.iter().tuple_windows().all(|(&a, &b)| may.contains(a, b)),
            "{context}"
        );
        match culprit.cause {
            Cause::Proposition(index) => assert_eq!(model.label(index).at(last), Truth::Unknown, "{context}"),
            Cause::Edge(to) => assert!(
                may.contains(last, to) && !model.edges(Modality::Must).contains(last, to),
                "{context}"
            ),
        }
        true
    });
    assert!(unknown > 300);
}

#[test]
fn states_lose_nothing_in_the_complete_fragment() {
    let mut beyond_ctl = 0;
    let differing = seeded(4000, |rng| {
        let logic = FUTURE[rng.usize(..4)];
        let (model, formula) = (generate::model(rng, 5, 3, Gaps::None), generate::formula(rng, logic, 3));
        let is_same = evaluate(&model, &formula) == evaluate(&model, &formula.by_states());
        assert!(is_same || formula.incomplete_part().is_some(), "{}", case(&model, &formula));
        beyond_ctl += usize::from(formula.incomplete_part().is_none() && formula.by_states() != formula);
        !is_same
    });
    assert!(beyond_ctl > 100 && differing > 20, "{beyond_ctl} {differing}");
}

#[test]
fn the_checking_abstractions_are_dual_galois_connections() {
    seeded(100, |rng| {
        let model = generate::model(rng, 3, 2, Gaps::None);
        let [all, some] = [Quantifier::All, Quantifier::Some]
            .map(|quantifier| CheckingAbstraction::new(quantifier, &model, 6));
        let path = generate::path(rng, Logic::CtlStar, 2, false);
        let satisfying = all.traces().iter().filter(|lasso| on_lasso(&model, &path, lasso) == Truth::True);
        let satisfying: BTreeSet<Trace> = satisfying.cloned().collect();
        for (abstraction, quantifier) in [(&all, Quantifier::All), (&some, Quantifier::Some)] {
            let closed = Formula::Quantified(quantifier, path.clone().into());
            assert_eq!(
                abstraction.abstraction(&satisfying),
                evaluate(&model, &closed).must,
                "{}",
                case(&model, &closed)
            );
        }
        let sparse = all.traces().iter().filter(|_| rng.u8(..20) == 0).cloned().collect();
        for (property, bits) in iproduct!([&(all.traces() - &sparse), &sparse, &satisfying], 0..8) {
            let states = set_where(3, |state| bits >> state & 1 == 1);
            assert_eq!(
                all.abstraction(property).is_superset(&states),
                property.is_superset(&all.concretisation(&states))
            );
            assert_eq!(
                some.abstraction(property).is_subset(&states),
                property.is_subset(&some.concretisation(&states))
            );
            assert_eq!(some.abstraction(property), complement(all.abstraction(&(all.traces() - property))));
            assert_eq!(all.abstraction(&all.concretisation(&states)), states);
        }
        true
    });
}

/// The greatest relation, by striking out pairs.
fn greatest(models: [&Model; 2], preorder: Preorder) -> BTreeSet<(u32, u32)> {
    let looks_alike = |&(a, b): &(u32, u32)| {
        (0..2).map(|index| (models[0].label(index).at(a), models[1].label(index).at(b))).all(
            |(truth, other)| {
                truth == other || (other == Truth::Unknown && preorder != Preorder::Bisimulation)
            },
        )
    };
    let mut pairs: BTreeSet<(u32, u32)> =
        iproduct!(models[0].states(), models[1].states()).filter(looks_alike).collect();
    while let Some(pair) = pairs.iter().copied().find(|&pair| !is_matched(models, preorder, &pairs, pair)) {
        pairs.remove(&pair);
    }
    pairs
}

fn is_matched(
    models: [&Model; 2],
    preorder: Preorder,
    pairs: &BTreeSet<(u32, u32)>,
    (a, b): (u32, u32),
) -> bool {
    let steps = |modality| (models[0].edges(modality).of(a), models[1].edges(modality).of(b));
    let forth = |(successors, other): (&[u32], &[u32])| {
        successors.iter().all(|&a| other.iter().any(|&b| pairs.contains(&(a, b))))
    };
    let back = |(successors, other): (&[u32], &[u32])| {
        other.iter().all(|&b| successors.iter().any(|&a| pairs.contains(&(a, b))))
    };
    let (may, must) = (steps(Modality::May), steps(Modality::Must));
    forth(may)
        && (preorder == Preorder::Simulation || back(must))
        && (preorder != Preorder::Bisimulation || (back(may) && forth(must)))
}

#[test]
fn relations_are_closed_and_formulas_distinguish() {
    let related = seeded(3000, |rng| {
        let gaps = [Gaps::None, Gaps::Edges, Gaps::AllEdges][rng.usize(..3)];
        let second = generate::model(rng, 3, 3, gaps);
        let first = if rng.bool() {
            generate::concretisation(rng, &second, 2)
        } else {
            generate::model(rng, 3, 3, gaps)
        };
        let [first, second] = if rng.u8(..4) == 0 { [second, first] } else { [first, second] };
        let preorder = [Preorder::Simulation, Preorder::Bisimulation, Preorder::Refinement][rng.usize(..3)];
        let (models, context) = ([&first, &second], format!("{preorder:?}\n{first}\n{second}"));
        let is_related = greatest(models, preorder).contains(&(0, 0));
        match relate(&first, &second, preorder, &Limits::default()).unwrap() {
            Comparison::Related(pairs) => {
                let pairs: BTreeSet<_> = pairs.into_iter().collect();
                let is_closed = pairs.iter().all(|&pair| is_matched(models, preorder, &pairs, pair));
                assert!(
                    pairs.contains(&(0, 0)) && (gaps == Gaps::AllEdges || (is_related && is_closed)),
                    "{context}"
                );
            }
            Comparison::Apart(distinction) => {
                assert!(!is_related && (distinction.formula.is_some() || gaps != Gaps::None), "{context}");
                let [model, other] = if distinction.unmatched_in_first { models } else { [&second, &first] };
                if let Some(formula) = &distinction.formula {
                    assert!(
                        value(model, formula) != Truth::True && value(other, formula) == Truth::True,
                        "{context}"
                    );
                }
            }
        }
        is_related
    });
    assert!(related > 500);
}
