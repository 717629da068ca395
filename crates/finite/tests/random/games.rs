//! Thorough checking, minimisation, satisfiability and module checking.

use absint_answer::{
    Comparison, Environment, Menu, ModeSwitch, ModelAnswer, Preorder, Question, Reason, Verdict,
};
use absint_budget::{self as budget, Limits};
use absint_finite::{
    Options, Outlook, check, check_module, check_thoroughly, lost_precision, minimise, relate, satisfy,
};
use absint_kripke::{Modality, Model, State, Truth};
use absint_logic::{Binary, Fairness, Formula, Quantifier, Unary};
use fastrand::Rng;
use itertools::{Itertools, iproduct};

use crate::generate::{self, FUTURE, Gaps, Logic, names};
use crate::{case, seeded, value};

const WITH_PAST: [Logic; 5] = [Logic::Ctl, Logic::CtlStar, Logic::Mu, Logic::Traces, Logic::Past];

fn with_witnesses() -> Options {
    Options { full_witness: true, ..Options::default() }
}

/// The games are exponential in the formula, so the few cases that take long are left out.
fn if_quick<T, E>(work: impl FnOnce() -> Result<T, E>) -> Option<T> {
    budget::attempt(300_000, work).ok()?.ok()
}

fn thorough(model: &Model, formula: &Formula) -> Truth {
    check_thoroughly(model, &formula.clone().into(), &Options::default()).unwrap().initial[0].1
}

/// Two formulas joined, which is where thorough checking and environments tend to matter.
fn joined(rng: &mut Rng, logic: Logic) -> Formula {
    let both = vec![generate::formula(rng, logic, 1), generate::formula(rng, logic, 2)];
    if rng.bool() { Formula::And(both) } else { Formula::Or(both) }
}

fn question(rng: &mut Rng) -> Question {
    let logic = WITH_PAST[rng.usize(..5)];
    let is_fair = logic == Logic::Ctl && rng.u8(..4) == 0;
    let fairness =
        is_fair.then(|| Fairness { request: generate::literal(rng), grant: generate::literal(rng) });
    Question { fairness: fairness.into_iter().collect(), ..joined(rng, logic).into() }
}

fn closed_value(model: &Model, question: &Question) -> Truth {
    check(model, question, &Options::default()).initial[0].1
}

#[test]
fn a_thorough_verdict_has_witnesses_or_no_exception() {
    let sharper = seeded(2500, |rng| {
        let gaps = [Gaps::Labels, Gaps::Edges, Gaps::AllEdges][rng.usize(..3)];
        let (model, question) = (generate::model(rng, 3, 2, gaps), question(rng));
        let answer = if_quick(|| check_thoroughly(&model, &question, &with_witnesses()));
        let Some(answer) = answer.filter(|answer| answer.verdict != Verdict::Unknown(Reason::Memory)) else {
            return false;
        };
        let (context, truth) =
            (case(&model, &question.formula.with_fairness(&question.fairness)), answer.initial[0].1);
        assert_eq!(
            check_thoroughly(&model, &question, &Options::default()).unwrap().initial[0].1,
            truth,
            "{context}"
        );
        if truth == Truth::Unknown {
            for (witness, expected) in [(answer.satisfying, Truth::True), (answer.violating, Truth::False)] {
                let witness = witness.expect(&context);
                let comparison = relate(&witness, &model, Preorder::Refinement, &Limits::default());
                assert!(
                    witness.is_complete() && matches!(comparison, Ok(Comparison::Related(_))),
                    "{context}\n{witness}"
                );
                assert_eq!(closed_value(&witness, &question), expected, "{context}\n{witness}");
            }
            return false;
        }
        let is_sharper = answer.plain != Some(answer.verdict);
        for sample in 0..if is_sharper { 60 } else { 3 } {
            let concrete = generate::concretisation(rng, &model, 1 + sample % 3);
            assert_eq!(closed_value(&concrete, &question), truth, "{context}\n{concrete}");
        }
        is_sharper
    });
    assert!(sharper > 50, "{sharper}");
}

fn assert_minimisations_are_thorough(rng: &mut Rng, formula: &Formula, models: usize) -> bool {
    let minimal = |outlook| minimise(formula, &names(), outlook, &Limits::default());
    let (Ok(optimistic), Ok(pessimistic)) = (minimal(Outlook::Optimistic), minimal(Outlook::Pessimistic))
    else {
        return false;
    };
    for gaps in [Gaps::None, Gaps::Labels, Gaps::Edges, Gaps::AllEdges].into_iter().cycle().take(models) {
        let model = generate::model(rng, 3, 2, gaps);
        let (expected, context) = (thorough(&model, formula), case(&model, formula));
        assert_eq!(value(&model, &optimistic) == Truth::False, expected == Truth::False, "{context}");
        assert_eq!(value(&model, &pessimistic) == Truth::True, expected == Truth::True, "{context}");
    }
    true
}

#[test]
fn checking_a_minimisation_is_thorough_checking() {
    let written = seeded(300, |rng| {
        let logic = FUTURE[rng.usize(..4)];
        let formula = joined(rng, logic);
        assert_minimisations_are_thorough(rng, &formula, 8)
    });
    assert!(written > 280, "{written}");
}

#[test]
fn the_until_of_godefroid_and_huth_is_minimised() {
    let [p, q] = [0, 1].map(Formula::proposition);
    let operands = [p.clone().under(Quantifier::Some, Unary::Next), Formula::Implies([p, q].into())];
    let formula =
        Formula::Quantified(Quantifier::All, Formula::Binary(Binary::Until, operands.into()).into());
    assert!(assert_minimisations_are_thorough(&mut Rng::with_seed(0), &formula, 2000));
    assert!(lost_precision(&formula, &names(), Outlook::Optimistic, &Limits::default()).unwrap().is_some());
}

#[test]
fn the_syntactic_tests_of_self_minimisation_imply_the_exact_one() {
    let lossy = seeded(400, |rng| {
        let formula = generate::formula(rng, Logic::Ctl, 2);
        let (outlook, is_plain, verdict) = match rng.bool() {
            true => (Outlook::Optimistic, formula.is_plainly_optimistic(), Truth::False),
            false => (Outlook::Pessimistic, formula.is_plainly_pessimistic(), Truth::True),
        };
        let Ok(Ok(found)) =
            budget::attempt(1_500_000, || lost_precision(&formula, &names(), outlook, &Limits::default()))
        else {
            return false;
        };
        let Some(found) = found else {
            let model = generate::model(rng, 3, 2, Gaps::Labels);
            assert_eq!(
                value(&model, &formula) == verdict,
                thorough(&model, &formula) == verdict,
                "{}",
                case(&model, &formula)
            );
            return false;
        };
        let found = with_both_propositions(&found);
        assert!(!is_plain && value(&found, &formula) == Truth::Unknown, "{}", case(&found, &formula));
        assert_eq!(thorough(&found, &formula), verdict, "{}", case(&found, &formula));
        true
    });
    assert!(lossy > 10, "{lossy}");
}

fn with_both_propositions(model: &Model) -> Model {
    let mut builder = generate::skeleton(model.state_count());
    for (state, (index, name)) in iproduct!(model.states(), names().into_iter().enumerate()) {
        builder.label(state, index, model.label_named(&name).at(state));
    }
    model.edges(Modality::May).pairs().for_each(|(from, to)| builder.add_edge(from, to, Modality::Must));
    builder.finish()
}

#[test]
fn a_formula_has_the_model_that_is_found_or_none() {
    let unsatisfiable = seeded(1000, |rng| {
        let formula = Formula::And(vec![question(rng).formula, question(rng).formula]);
        let Ok(found) = satisfy(&formula, &names(), &Limits::default()) else { return false };
        let (models, expected) = match &found {
            Some(model) => (vec![with_both_propositions(model)], Truth::True),
            None => ((0..20).map(|_| generate::model(rng, 3, 2, Gaps::None)).collect(), Truth::False),
        };
        models
            .iter()
            .for_each(|model| assert_eq!(value(model, &formula), expected, "{}", case(model, &formula)));
        found.is_none()
    });
    assert!(unsatisfiable > 100, "{unsatisfiable}");
}

/// Each conjunct is turned so that one model satisfies them all. Most have no quick game.
#[test]
fn a_long_formula_that_has_a_small_model_is_given_one() {
    let found = seeded(100, |rng| {
        let (size, logic) = (rng.u32(1..=3), WITH_PAST[rng.usize(..3)]);
        let known = generate::model(rng, size, 2, Gaps::None);
        let turned =
            |formula: Formula| if value(&known, &formula) == Truth::True { formula } else { !formula };
        let formula = Formula::And((0..10).map(|_| turned(generate::formula(rng, logic, 2))).collect());
        let Ok(Ok(found)) = budget::attempt(3_000_000, || satisfy(&formula, &names(), &Limits::default()))
        else {
            return false;
        };
        let model = with_both_propositions(&found.unwrap_or_else(|| panic!("{}", case(&known, &formula))));
        assert_eq!(value(&model, &formula), Truth::True, "{}", case(&model, &formula));
        true
    });
    assert!(found > 90, "{found}");
}

/// The closed system that a module and an environment make.
fn composed(model: &Model, Environment { menus, switches }: &Environment) -> Model {
    let size = model.state_count() as State;
    let modes = 1 + switches.iter().map(|switch| switch.new_mode.max(switch.mode)).max().unwrap_or(0);
    let mut builder = generate::skeleton(modes * size as usize);
    for (mode, state) in iproduct!(0..modes, model.states()) {
        let here = mode as State * size + state;
        (0..2).for_each(|index| builder.label(here, index, model.label(index).at(state)));
        let edges = model.edges(Modality::May).of(state);
        let menu = menus.iter().find(|menu| (menu.mode, menu.state) == (mode, state));
        for &to in menu.map_or(edges, |menu| &menu.successors) {
            assert!(edges.contains(&to) && (menu.is_none() || model.environment()[state as usize]));
            let switch =
                switches.iter().find(|switch| (switch.mode, switch.from, switch.to) == (mode, state, to));
            builder.add_edge(
                here,
                switch.map_or(mode, |switch| switch.new_mode) as State * size + to,
                Modality::Must,
            );
        }
    }
    builder.finish()
}

/// Every environment without memory, and every one with two modes that changes on one step.
fn small_environments(model: &Model) -> Vec<Environment> {
    let edges = model.edges(Modality::May);
    let menus = |mode: usize| {
        let at = move |state: usize| {
            let offers = edges.of(state as State).iter().copied().powerset().skip(1);
            offers.map(|successors| Menu { mode, state: state as State, successors }).collect_vec()
        };
        model.environment().ones().map(at).multi_cartesian_product().collect_vec()
    };
    let remembering =
        iproduct!(menus(0), menus(1), edges.pairs(), 0..2).map(|(first, second, (from, to), last)| {
            Environment {
                menus: [first, second].concat(),
                switches: (0..=last).map(|mode| ModeSwitch { mode, from, to, new_mode: 1 - mode }).collect(),
            }
        });
    menus(0).into_iter().map(|menus| Environment { menus, switches: Vec::new() }).chain(remembering).collect()
}

#[test]
fn a_module_fails_in_the_environment_shown_or_holds_in_all_small_ones() {
    let mut with_memory = 0;
    let only_when_open = seeded(1200, |rng| {
        let mut model = generate::model(rng, 3, 3, Gaps::None);
        model.add_environment([rng.u32(..2), rng.u32(..3)]);
        let logic = WITH_PAST[rng.usize(..5)];
        let branching =
            |rng: &mut Rng| generate::formula(rng, Logic::Ctl, 1).under(Quantifier::All, Unary::Next);
        let formula = match rng.u8(..4) {
            0 => {
                Formula::Or((0..3).map(|_| branching(rng).under(Quantifier::All, Unary::Globally)).collect())
            }
            1 => generate::literal(rng)
                .under(Quantifier::Some, Unary::Finally)
                .under(Quantifier::All, Unary::Globally),
            _ => joined(rng, logic),
        };
        let context = case(&model, &formula);
        let Ok(ModelAnswer { initial, environment, plain, verdict, .. }) =
            check_module(&model, &formula.clone().into(), &with_witnesses())
        else {
            return false;
        };
        if initial[0].1 == Truth::True {
            let environments = small_environments(&model);
            for environment in environments.iter().step_by(1 + environments.len() / 60) {
                assert_eq!(
                    value(&composed(&model, environment), &formula),
                    Truth::True,
                    "{context}\n{environment:?}"
                );
            }
            return false;
        }
        let environment = environment.expect(&context);
        with_memory += usize::from(!environment.switches.is_empty());
        assert_eq!(
            value(&composed(&model, &environment), &formula),
            Truth::False,
            "{context}\n{environment:?}"
        );
        plain != Some(verdict)
    });
    assert!(only_when_open > 50 && with_memory > 3, "{only_when_open} {with_memory}");
}
