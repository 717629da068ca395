//! Random formulas of the modal and the reversible calculus, against plain fixpoint iteration.

use absint_answer::Question;
use absint_arith::Int;
use absint_frontend::{Source, parse_condition, parse_fixpoint_formula, parse_t2};
use absint_logic::{Atom, Binary, Direction, Extremum, Formula, Quantifier, Unary};
use absint_portfolio::Method;
use absint_program::Program;
use itertools::iproduct;

use crate::explicit::{State, explore, successors};
use crate::generate::Generator;
use crate::{Case, seeds};

/// States, or the positions of one trace, with what follows and precedes each.
pub struct Graph<'a> {
    pub program: &'a Program,
    pub states: Vec<State>,
    pub next: Vec<Vec<usize>>,
    pub previous: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    /// What is reachable from `initial`, which comes first, by the moves that `offered` leaves.
    pub fn of(
        program: &'a Program,
        initial: Vec<State>,
        offered: impl Fn(&State, Vec<State>) -> Vec<State>,
    ) -> Option<Graph<'a>> {
        let total = |state: &State| {
            Some(successors(program, state))
                .filter(|next| !next.is_empty())
                .map_or(vec![state.clone()], |next| offered(state, next))
        };
        let (states, next): (Vec<State>, Vec<Vec<usize>>) = explore(initial, 500, total)?.into_iter().unzip();
        let previous = (0..states.len())
            .map(|to| (0..states.len()).filter(|&from| next[from].contains(&to)).collect())
            .collect();
        Some(Graph { program, states, next, previous })
    }

    /// One run from state `start`, with its loop unrolled until the past repeats too.
    fn trace(&self, start: usize, rng: &mut fastrand::Rng) -> Graph<'a> {
        let mut run = vec![start];
        let entry = loop {
            let next = *rng.choice(&self.next[run[run.len() - 1]]).unwrap();
            match run.iter().position(|&earlier| earlier == next) {
                Some(entry) => break entry,
                None => run.push(next),
            }
        };
        let period = 12 * (run.len() - entry);
        let states: Vec<State> = run[..entry]
            .iter()
            .chain(run[entry..].iter().cycle().take(2 * period))
            .map(|&at| self.states[at].clone())
            .collect();
        let next = (1..states.len()).chain([states.len() - period]).map(|at| vec![at]).collect();
        Graph {
            program: self.program,
            previous: (0..states.len()).map(|at| at.checked_sub(1).into_iter().collect()).collect(),
            states,
            next,
        }
    }

    /// On a trace this is the meaning of any formula; on states, that of the modal calculus and CTL.
    pub fn truth(&self, formula: &Formula, bound: &[(&str, Vec<bool>)], by: Quantifier) -> Vec<bool> {
        let each = |test: &dyn Fn(usize) -> bool| (0..self.states.len()).map(test).collect::<Vec<bool>>();
        let neighbours =
            |direction| if direction == Direction::Forward { &self.next } else { &self.previous };
        let across = |by, direction, truth: &[bool]| {
            each(&|at| {
                (by == Quantifier::All)
                    != neighbours(direction)[at].iter().any(|&other| truth[other] != (by == Quantifier::All))
            })
        };
        let iterate = |from: bool, step: &dyn Fn(&Vec<bool>) -> Vec<bool>| {
            std::iter::successors(Some(each(&|_| from)), |old| Some(step(old)).filter(|new| new != old))
                .last()
                .unwrap()
        };
        if let Formula::Fixpoint(extremum, name, body) = formula {
            return iterate(*extremum == Extremum::Greatest, &|old| {
                self.truth(body, &[bound, &[(name, old.clone())]].concat(), by)
            });
        }
        let inner = if let Formula::Quantified(quantifier, _) = formula { *quantifier } else { by };
        let operands: Vec<Vec<bool>> =
            formula.operands().iter().map(|operand| self.truth(operand, bound, inner)).collect();
        // `goal || stay && onward`, as a weak or a strong fixpoint.
        let until = |direction, weak: bool, stay: &dyn Fn(usize) -> bool, goal: &dyn Fn(usize) -> bool| {
            let by = if direction == Direction::Forward {
                by
            } else {
                [Quantifier::Some, Quantifier::All][usize::from(weak)]
            };
            iterate(weak, &|old| {
                let onward = across(by, direction, old);
                each(&|at| goal(at) || (stay(at) && onward[at]))
            })
        };
        let (first, second) = (|at: usize| operands[0][at], |at: usize| operands[1][at]);
        let test = |expr: &absint_arith::Expr, store: &[Int]| {
            !expr.evaluate(store, &mut || unreachable!()).is_zero()
        };
        match formula {
            Formula::Truth(value) => each(&|_| *value),
            Formula::Atom(Atom::Test(expr)) => each(&|at| test(expr, &self.states[at].1)),
            Formula::Atom(Atom::Terminated) => {
                each(&|at| successors(self.program, &self.states[at]).is_empty())
            }
            Formula::Atom(Atom::At(name)) => each(&|at| self.program.is_at(self.states[at].0, name)),
            Formula::Atom(Atom::Step(direction, expr)) => each(&|at| {
                neighbours(*direction)[at]
                    .iter()
                    .any(|&other| test(expr, &[&self.states[at].1[..], &self.states[other].1].concat()))
            }),
            Formula::Variable(name) => bound.iter().rfind(|entry| entry.0 == name).unwrap().1.clone(),
            Formula::Not(_) => each(&|at| !first(at)),
            Formula::And(_) => each(&|at| operands.iter().all(|operand| operand[at])),
            Formula::Or(_) => each(&|at| operands.iter().any(|operand| operand[at])),
            Formula::Implies(_) => each(&|at| !first(at) || second(at)),
            Formula::Quantified(..) => each(&first),
            Formula::Modal(quantifier, direction, _) => across(*quantifier, *direction, &operands[0]),
            Formula::Unary(Unary::Next, _) => across(by, Direction::Forward, &operands[0]),
            Formula::Unary(Unary::Previous, _) => across(Quantifier::Some, Direction::Backward, &operands[0]),
            Formula::Unary(operator @ (Unary::Finally | Unary::Once), _) => {
                until(operator.direction(), false, &|_| true, &first)
            }
            Formula::Unary(operator, _) => until(operator.direction(), true, &first, &|_| false),
            Formula::Binary(Binary::Release, _) => {
                until(Direction::Forward, true, &second, &|at| first(at) && second(at))
            }
            Formula::Binary(operator, _) => until(
                operator.direction(),
                matches!(operator, Binary::WeakUntil | Binary::BackTo),
                &first,
                &second,
            ),
            _ => unreachable!("not generated"),
        }
    }
}

/// A formula in which `@` in one of the `steps` stands for an operand.
pub fn formula(
    generator: &mut Generator,
    size: usize,
    bound: usize,
    steps: &[&str],
    atoms: &[&str],
) -> String {
    let rng = &mut generator.rng;
    let step = *rng.choice(steps).unwrap();
    match rng.u8(0..7) {
        0..4 if size == 0 && bound > 0 => step.replace('@', &format!("Z{}", rng.usize(..bound))),
        4 if size == 0 && !atoms.is_empty() => rng.choice(atoms).unwrap().to_string(),
        _ if size == 0 => generator.atom(),
        choice if choice == 0 || bound == 0 => {
            let binder = if rng.bool() { "mu" } else { "nu" };
            format!("({binder} Z{bound}. {})", formula(generator, size - 1, bound + 1, steps, atoms))
        }
        1 => step.replace('@', &formula(generator, size - 1, bound, steps, atoms)),
        choice => {
            let left = rng.usize(..size);
            let [left, right] =
                [left, size - 1 - left].map(|size| formula(generator, size, bound, steps, atoms));
            format!("({left} {} {right})", if choice % 2 == 0 { "&&" } else { "||" })
        }
    }
}

fn the_box(program: &Program) -> Formula {
    parse_condition(&Source::new("box", "x >= -1 && x <= 3 && y >= -1 && y <= 3"), program).unwrap()
}

/// A question about the few initial states of a box, with no truths yet.
pub fn case(seed: u64, write: impl FnOnce(&mut Generator) -> String) -> (Case, Vec<State>) {
    let mut generator = Generator { rng: fastrand::Rng::with_seed(seed), nonlinear: false, past: false };
    let (text, formula) = (generator.program(), write(&mut generator));
    let description = format!("seed {seed}: {formula}\n{text}");
    let program = parse_t2(&Source::new("program", text)).unwrap();
    let formula = parse_fixpoint_formula(&Source::new("formula", formula), &program)
        .unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(
        parse_fixpoint_formula(&Source::new("echo", formula.text(program.variables())), &program).unwrap(),
        formula
    );
    let is_backward = formula.contains(&|part| matches!(part, Formula::Modal(_, Direction::Backward, _)));
    let question = Question {
        assumptions: is_backward.then(|| the_box(&program)).into_iter().collect(),
        ..formula.into()
    };
    let states = iproduct!(-1..=3, -1..=3)
        .map(|(x, y)| (program.location("1").unwrap(), [x, y, 0].map(Int::new).to_vec()))
        .collect();
    (Case { description, program, question, truths: Vec::new() }, states)
}

/// Runs `truths` on each case, which gives `None` to skip it, and requires most answers to be exact.
pub fn compare(
    usual: std::ops::Range<u64>,
    write: impl Fn(&mut Generator) -> String,
    truths: impl Fn(&mut Case, Vec<State>) -> Option<Vec<(State, bool)>>,
) {
    compare_by(Method::Auto, usual.clone(), &write, &truths);
    compare_by(Method::Explicit, usual, &write, &truths);
}

fn compare_by(
    method: Method,
    usual: std::ops::Range<u64>,
    write: impl Fn(&mut Generator) -> String,
    truths: impl Fn(&mut Case, Vec<State>) -> Option<Vec<(State, bool)>>,
) {
    let (mut exact, mut all) = (0, 0);
    for seed in seeds(usual) {
        let (mut case, states) = case(seed, &write);
        let Some(found) = truths(&mut case, states) else { continue };
        case.truths = found;
        if method == Method::Explicit {
            case.question.assumptions = vec![the_box(&case.program)];
        }
        let answer = case.ask(&case.question, method);
        case.judge(&answer, false);
        let checked = absint_checker::check(
            &case.program,
            &case.certificate(&case.question, &answer),
            &Default::default(),
            None,
        );
        assert!(checked.is_ok(), "{checked:?}; {}", case.description);
        (exact, all) = (exact + usize::from(answer.exact), all + 1);
        if !answer.exact {
            println!("not exact: {}", case.description);
        }
    }
    println!("{exact} of {all} exact by {method:?}");
    assert!(exact > 0 && 2 * exact >= all);
}

pub fn on_states(case: &mut Case, initial: Vec<State>) -> Option<Vec<(State, bool)>> {
    let truths = Graph::of(&case.program, initial.clone(), |_, all| all)?.truth(
        &case.question.formula,
        &[],
        Quantifier::All,
    );
    Some(initial.into_iter().zip(truths).collect())
}

#[test]
fn modal_calculus() {
    let steps = ["<> @", "[] @", "<> @", "[] @", "<> [] @", "(@)", "EF @", "A(x > 0 U @)", "!<> !@"];
    compare(6000..6080, |generator| formula(generator, 5, 0, &steps, &[]), on_states);
}

#[test]
fn backward_modalities() {
    compare(
        7000..7036,
        |generator| {
            format!("<> <> [~] {}", formula(generator, 3, 0, &["<> @", "[] @", "<~> @", "[~] @"], &[]))
        },
        on_states,
    );
}

/// A trace that falsifies the path formula refutes `A`, and the only trace there is decides it.
pub fn on_traces(case: &mut Case, initial: Vec<State>) -> Option<Vec<(State, bool)>> {
    let graph = Graph::of(&case.program, initial.clone(), |_, all| all)?;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut settle = |start: usize| {
        let is_only_trace =
            explore(vec![start], 500, |&at| graph.next[at].clone())?.iter().all(|(_, next)| next.len() == 1);
        let all_hold = (0..if is_only_trace { 1 } else { 4 })
            .all(|_| graph.trace(start, &mut rng).truth(&case.question.formula, &[], Quantifier::All)[0]);
        (is_only_trace || !all_hold).then_some(all_hold)
    };
    Some(initial.into_iter().enumerate().filter_map(|(start, state)| Some((state, settle(start)?))).collect())
}

#[test]
fn fixpoints_over_traces() {
    let atoms = ["x' < x", "y' = y", "(O f = 1)", "~(x' > x)"];
    compare(
        8000..8040,
        |generator| {
            format!(
                "A {}",
                formula(generator, 4, 0, &["X @", "X @", "X X @", "X F @", "(y > 0 W X @)"], &atoms)
            )
        },
        on_traces,
    );
}

#[test]
fn reversed_fixpoints() {
    let write = |generator: &mut Generator| {
        let operator = generator.rng.choice(["X X X", "G", "F", "F G"]).unwrap();
        format!(
            "A {operator} ~{}",
            formula(generator, 3, 0, &["X @", "X X @", "X G @"], &["x' > x", "~F y = 0"])
        )
    };
    compare(9000..9060, write, on_traces);
}

/// In the complete fragment, a disjunction has a state formula on one side.
#[test]
fn checking_by_states_loses_nothing_in_the_complete_fragment() {
    let write = |generator: &mut Generator| {
        let [p, q, r] = [(); 3].map(|()| generator.atom());
        let [outer, inner] = [(); 2].map(|()| generator.rng.choice(["mu", "nu"]).unwrap());
        let body = generator.rng.choice(["X Z", "X X Z", "X Z && X W", "X(x > 0 || X W) && X X Z"]).unwrap();
        format!("A({outer} Z. {p} || {q} && {inner} W. {r} && {body})")
    };
    let by_states = |case: &mut Case, initial: Vec<State>| {
        let truths = Graph::of(&case.program, initial.clone(), |_, all| all)?.truth(
            &case.question.formula.by_states(),
            &[],
            Quantifier::All,
        );
        Some(initial.into_iter().zip(truths).collect())
    };
    compare(10_000..10_040, write, by_states);
}
