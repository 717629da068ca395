//! The T2 format.

use absint_arith::{Infix, Int};
use absint_frontend::{Source, marked_environment, parse_t2};
use absint_program::{Command, Program};

fn read(text: &str) -> Program {
    parse_t2(&Source::new("input.t2", text)).unwrap_or_else(|error| panic!("{error}"))
}

fn outline(program: &Program) -> Vec<String> {
    let infix = Infix(program.variables());
    let command = |command: &Command| match command {
        Command::Assign(var, value) => {
            format!(" {} := {};", program.variables()[var.index()], infix.expr(value))
        }
        Command::Assume(condition) => format!(" assume({});", infix.expr(condition)),
    };
    let edge = |edge: absint_program::Edge| {
        let commands: String = edge.block.commands.iter().map(command).collect();
        format!(
            "line {}: {} -> {}{commands}",
            edge.block.line,
            program.location_name(edge.from),
            program.location_name(edge.to)
        )
    };
    program.edges().map(edge).collect()
}

#[test]
fn hints_and_comments_may_stand_anywhere() {
    let program = read(
        "SHADOW(a, b); # one\nFROM: 007; AT(3, \"a // b.c\") x := 1; /* two\n */ TO: end;\nCUTPOINT: 2; START: 7;\nFROM: end; AT(1, \"\") assume(x); TO: 00; SHADOW(c, d); // three",
    );
    assert_eq!(outline(&program), ["line 2: 7 -> end x := 1;", "line 5: end -> 0 assume(x);"]);
    assert_eq!((program.location_name(program.start()), program.variables()), ("7", &["x".to_owned()][..]));
}

#[test]
fn a_mark_is_a_whole_word_and_ends_with_its_comment() {
    let text = "/* @environment b */ START: a; FROM: a; TO: b; // me@environmental.example";
    let program = read(text);
    assert_eq!(marked_environment(&program).unwrap(), [program.location("b").unwrap()]);
}

#[test]
fn no_name_is_special() {
    let program = read(
        "START: TO; FROM: TO; TO := AT; assume := nondet + NONDET(); x.y := x!1 + $a!b; assume(x!=nondet!0); TO: FROM;",
    );
    assert_eq!(
        outline(&program),
        [
            "line 1: TO -> FROM TO := AT; assume := nondet + nondet(); x.y := x!1 + $a!b; assume(x != nondet!0);"
        ]
    );
}

#[test]
fn operators_bind_and_round_as_documented() {
    let value = |expr: &str| {
        let program = read(&format!("START: 0; FROM: 0; x := {expr}; TO: 1;"));
        program.edges().next().unwrap().block.run(&[Int::ZERO], &mut || unreachable!()).unwrap()[0]
            .to_string()
    };
    let cases = [
        ("10 - 3 - 2", "5"),
        ("2 + 3 * 4", "14"),
        ("24 / 4 * 2", "12"),
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("7 % -2", "1"),
        ("1 - -1", "2"),
        ("(2 < 3) + (2 = 3)", "1"),
        ("1 || 0 && 0", "1"),
        ("!1 < 2", "0"),
        ("010", "10"),
        ("9223372036854775807 + 1", "9223372036854775808"),
    ];
    cases.iter().for_each(|(expr, expected)| assert_eq!(value(expr), *expected, "{expr}"));
}

#[test]
fn mistakes_say_what_was_expected() {
    let mistakes = [
        "",
        "START: 0; START: 1;",
        "START: ;",
        "START: 0; x := 1;",
        "START: 0; FROM: 0; x = 1; TO: 1;",
        "START: 0; FROM: 0; x := 1 TO: 1;",
        "START: 0; FROM: 0; x := 1;",
        "START: 0; FROM: 0; TO: 1",
        "START: 0; FROM: 0; assume(a & b); TO: 1;",
        "START: 0; FROM: 0; assume(a < b < c); TO: 1;",
        "START: 0; FROM: 0; x := 1.5; TO: 1;",
        "START: 0; FROM: 0; x := f(1); TO: 1;",
        "START: 0; /* FROM: 0; TO: 1;",
    ];
    let explain = |text: &str| {
        format!("{text}\n    {}\n", parse_t2(&Source::new("input.t2", text)).unwrap_err().message())
    };
    insta::assert_snapshot!(mistakes.map(explain).concat());
}
