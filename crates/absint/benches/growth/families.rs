//! Inputs that grow in one respect each.

use std::fmt::Write;

use fastrand::Rng;
use itertools::Itertools;

use crate::tasks::Task::{self, *};

/// What the commands are run on.
#[derive(Default)]
pub struct Input {
    pub text: String,
    pub is_model: bool,
    /// In CTL*.
    pub formula: String,
    /// A condition that runs come to.
    pub goal: String,
    /// The location at which the environment chooses.
    pub entry: String,
}

pub struct Family {
    /// What the size counts.
    pub name: &'static str,
    pub usual_size: usize,
    pub generate: fn(usize) -> Input,
    pub tasks: &'static [Task],
}

const ON_PROGRAMS: &[Task] = &[
    Ctlstar,
    Abstraction,
    Check,
    Mu,
    Module,
    Terminate,
    Safety,
    Invariants,
    Compare,
    Abstract,
    Graph,
    Bench,
];

pub const FAMILIES: [Family; 10] = [
    Family { name: "statements", usual_size: 30, generate: statements, tasks: ON_PROGRAMS },
    Family { name: "variables", usual_size: 3, generate: variables, tasks: ON_PROGRAMS },
    Family { name: "nested loops", usual_size: 1, generate: nested_loops, tasks: ON_PROGRAMS },
    Family { name: "digits", usual_size: 5, generate: digits, tasks: ON_PROGRAMS },
    Family {
        name: "conjuncts",
        usual_size: 3,
        generate: conjuncts,
        tasks: &[Ctlstar, Abstraction, Check, Module],
    },
    Family { name: "conditional locks", usual_size: 2, generate: locks, tasks: &[Ctlstar, Check] },
    Family { name: "processes in a ring", usual_size: 4, generate: ring, tasks: &[Ctlstar, Check] },
    Family {
        name: "model states",
        usual_size: 1000,
        generate: states,
        tasks: &[Ctlstar, Mu, Module, Relate],
    },
    Family { name: "operators", usual_size: 2, generate: operators, tasks: &[Formula, Minimize] },
    Family { name: "kB of T2", usual_size: 30, generate: kilobytes, tasks: &[Read] },
];

/// A program that starts at `l0` after its set-up, and has a location `error`.
struct Program(String);

impl Program {
    fn after(set_up: &str) -> Program {
        Program(format!("START: start;\nFROM: start; {set_up} TO: l0;\n"))
    }

    fn block(&mut self, from: impl ToString, commands: impl ToString, to: impl ToString) {
        let [from, commands, to] = [from.to_string(), commands.to_string(), to.to_string()];
        writeln!(self.0, "FROM: {from}; {commands} TO: {to};").unwrap();
    }

    fn asking(self, formula: impl Into<String>, goal: &str) -> Input {
        Input {
            text: self.0,
            is_model: false,
            formula: formula.into(),
            goal: goal.into(),
            entry: "l0".into(),
        }
    }
}

fn at(index: usize) -> String {
    format!("l{index}")
}

/// Each lock is taken if its input is positive, and is then found to be held on the same condition.
fn locks(count: usize) -> Input {
    let mut program = Program::after("wrong := 0;");
    program.block("l0", (0..count).map(|lock| format!("held{lock} := 0;")).join(" "), at(1));
    for lock in 0..count {
        let taken = format!("held{lock} := 1;");
        for (index, commands) in
            [(1 + lock, taken), (1 + count + lock, format!("wrong := wrong + 1 - held{lock};"))]
        {
            program.block(at(index), format!("assume(input{lock} > 0); {commands}"), at(index + 1));
            program.block(at(index), format!("assume(input{lock} <= 0);"), at(index + 1));
        }
    }
    program.block(at(1 + 2 * count), "", "l0");
    program.asking("AG wrong = 0", "wrong = 0")
}

/// A process that has the token works, and then passes it on.
fn ring(count: usize) -> Input {
    let mut program = Program::after(
        &(0..count).map(|process| format!("p{process} := {};", u8::from(process == 0))).join(" "),
    );
    for process in 0..count {
        program.block("l0", format!("assume(p{process} == 1); p{process} := 2; jobs := jobs + 1;"), "l0");
        program.block(
            "l0",
            format!("assume(p{process} == 2); p{process} := 0; p{} := 1;", (process + 1) % count),
            "l0",
        );
    }
    program.asking("AG(p0 = 1 -> AF p1 = 2) && AG EF p0 = 1", "p1 = 2")
}

/// A server's loop, whose body is a random row of assignments, branches and waits under a lock.
fn statements(count: usize) -> Input {
    let (mut rng, mut program) = (Rng::with_seed(1), Program::after("locked := 0;"));
    for index in 0..count {
        let (here, next, inner) = (at(index), at(index + 1), format!("w{index}"));
        let (var, other) = (format!("v{}", rng.u8(..5)), format!("v{}", rng.u8(..5)));
        match rng.u8(..3) {
            0 => program.block(here, format!("{var} := {other} + {};", rng.u8(..9)), next),
            1 => {
                program.block(&here, format!("{var} := nondet(); assume({var} > 0);"), &next);
                program.block(here, format!("{var} := 0;"), next);
            }
            _ => {
                program.block(here, "locked := 1;", &inner);
                program.block(
                    &inner,
                    format!("assume({var} > 0); {var} := {var} - {};", rng.u8(1..4)),
                    &inner,
                );
                program.block(inner, format!("assume({var} <= 0); locked := 0;"), next);
            }
        }
    }
    program.block(at(count), "assume(locked != 0);", "error");
    program.block(at(count), "assume(jobs > 0); jobs := jobs - 1;", "l0");
    program.asking("G(locked = 1 -> F locked = 0)", "locked = 0")
}

/// A pipeline in which any stage may pass an item on to the next.
fn variables(count: usize) -> Input {
    let mut program = Program::after(&(0..=count).map(|stage| format!("assume(q{stage} >= 0);")).join(" "));
    for (stage, next) in (0..=count).tuple_windows() {
        program.block(
            "l0",
            format!("assume(q{stage} > 0); q{stage} := q{stage} - 1; q{next} := q{next} + 1;"),
            "l0",
        );
    }
    program.block("l0", format!("assume(q{count} < 0);"), "error");
    program.asking("FG q0 = 0", "q0 = 0")
}

/// Each loop counts down from the counter of the one around it.
fn nested_loops(depth: usize) -> Input {
    let mut program = Program::after("assume(i0 >= 0);");
    for (level, inner) in (0..=depth).tuple_windows() {
        program.block(
            at(level),
            format!("assume(i{level} > 0); i{level} := i{level} - 1; i{inner} := i{level};"),
            at(inner),
        );
        program.block(
            at(level),
            format!("assume(i{level} <= 0);"),
            level.checked_sub(1).map_or("end".into(), at),
        );
    }
    program.block(at(depth), "", at(depth - 1));
    program.block("end", "assume(i0 != 0);", "error");
    program.asking("FG at(end)", "i0 = 0")
}

/// A count up to a multiple of one large number, and then down in steps of another.
fn digits(count: usize) -> Input {
    let (mut program, modulus, step) = (Program::after(""), "9".repeat(count), "7".repeat(count));
    program.block("l0", format!("assume(x % {modulus} != 0); x := x + 1;"), "l0");
    program.block("l0", format!("assume(x % {modulus} == 0);"), "l1");
    program.block("l1", format!("assume(x > 0); x := x - {step};"), "l1");
    program.block("l1", format!("assume(x > 0 && x + {step} < 0);"), "error");
    program.asking("FG x <= 0", "x <= 0")
}

/// A scheduler that serves its clients in turn, and a response for each of them.
fn conjuncts(count: usize) -> Input {
    let mut program = Program::after("turn := 0;");
    program.block("l0", "work := nondet();", "l1");
    program.block("l1", "assume(work > 0); work := work - 1;", "l1");
    program.block("l1", format!("assume(work <= 0 && turn < {count}); turn := turn + 1;"), "l0");
    program.block("l1", format!("assume(work <= 0 && turn >= {count}); turn := 0;"), "l0");
    let response = |client: usize| format!("G(turn = {client} -> (turn = {client} U turn = {}))", client + 1);
    program.asking((0..count).map(response).join(" && "), "turn = 0")
}

/// A ring with a random chord from each state.
fn states(count: usize) -> Input {
    let (mut rng, mut text) = (Rng::with_seed(1), "init s0\n".to_owned());
    for state in 0..count {
        let [p, q] = [(); 2].map(|()| if rng.bool() { "" } else { "!" });
        writeln!(text, "state s{state} {{ {p}p, {q}q }}").unwrap();
        writeln!(text, "s{state} -> s{}\ns{state} -> s{}", (state + 1) % count, rng.usize(..count)).unwrap();
    }
    Input {
        text,
        is_model: true,
        formula: "AG(p -> E(GF q && GF !p))".into(),
        goal: "q".into(),
        entry: "s0".into(),
    }
}

/// A formula by itself: a chain of steps and eventualities.
fn operators(count: usize) -> Input {
    let prefix = ["AX ", "EF ", "EX "].into_iter().cycle().take(count).join("");
    Input { formula: format!("{prefix}(p || !q)"), ..Input::default() }
}

fn kilobytes(size: usize) -> Input {
    let (mut rng, mut program) = (Rng::with_seed(1), Program::after(""));
    while program.0.len() < 1000 * size {
        let [a, b, c] = [(); 3].map(|()| format!("value_{}", rng.u8(..)));
        let commands = format!("assume({a} <= {b} + {}); {c} := 2 * {a} - {b};", rng.u16(..));
        program.block(at(rng.usize(..10 * size)), commands, at(rng.usize(..10 * size)));
    }
    program.asking("true", "true")
}
