//! Files as people save them, and mistakes.

use std::fs;

use insta::assert_snapshot;

use crate::{absint, absint_on, run_in};

const T2: &str =
    "// café\nSTART: 0;\nFROM: 0; TO: 1; // set-up\nFROM: 1; assume(x != 0); x := x - 2; TO: 1;\n";
const C: &str = "// café\nint main() {\n int x; /* é */\n while (x != 0) x -= 2;\n} // end\n";
const ARI: &str = "; café\n(format LCTRS)\n(fun f (-> Int Int))\n(entrypoint f)
                   (rule (f x) (f (- x 2)) :guard (distinct x 0)) ; end\n";
const SMT2: &str = "; café\n(declare-const f Loc)
                    (define-fun init_main ((p Loc) (x Int)) Bool (cfg_init p f true))
                    (define-fun next_main ((p Loc) (x Int) (q Loc) (y Int)) Bool
                      (cfg_trans2 p f q f (and (distinct x 0) (= y (- x 2))))) ; end\n";
const KOAT: &str = "# café\n(STARTTERM (FUNCTIONSYMBOLS f))\n(RULES\n f(x) -> f(x - 2) :|: x != 0\n) # end\n";
const KRIPKE: &str = "# café\ninit a\nstate a { p }\nstate b { }\na -> b\nb -> b # end\n";
const MANIFEST: &str =
    "# café\n[[question]]\ncommand = 'terminate'\nprogram = 'p.t2'\nexpect = 'holds' # end\n";

/// The text as various editors save it.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = text.chars().map(|c| c as u8).collect();
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        marked,
        text.replace("\n ", "\n\t").replace(" = '", "\t=\t'"),
        text.trim_end().to_owned(),
    ];
    texts.map(String::into_bytes).into_iter().chain([utf16, latin1]).collect()
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.t2"), T2).unwrap();
    run_in(folder.path(), "terminate p.t2 --certificate proof");
    let certificate = fs::read_to_string(folder.path().join("proof")).unwrap();
    let with_macro = format!("#define STEP \\\n 2\n{}", C.replace('2', "STEP"));
    for (command, extension, text, status) in [
        ("terminate", "t2", T2, 1),
        ("terminate", "c", C, 1),
        ("terminate", "c", &with_macro, 1),
        ("terminate", "ari", ARI, 1),
        ("terminate", "smt2", SMT2, 1),
        ("terminate", "koat", KOAT, 1),
        ("graph", "kripke", KRIPKE, 0),
        ("check p.t2", "json", &certificate, 0),
        ("bench --fresh -o results", "toml", MANIFEST, 1),
    ] {
        let ask = |extension: &str, bytes: &[u8]| {
            fs::write(folder.path().join(format!("input.{extension}")), bytes).unwrap();
            run_in(folder.path(), &format!("{command} input.{extension}"))
        };
        let expected = ask(extension, text.as_bytes());
        assert_eq!(expected.status, status, "{}", expected.transcript());
        for bytes in as_saved(text) {
            assert_eq!(
                ask(&extension.to_uppercase(), &bytes).transcript(),
                expected.transcript(),
                "{bytes:?}"
            );
        }
    }
}

#[test]
fn any_space_separates_words() {
    let ask = |text: &str| absint_on(text, "terminate input.t2").transcript();
    assert_eq!(ask(&T2.replace(' ', "\t\u{a0}")), ask(T2));
}

#[test]
fn names_stay_text_in_smt_lib() {
    let model = "init s; state s { \"a|b\", \"c\\\", 1, \"=1+1\" }; s -> s";
    let found = absint_on(model, "invariants input.t2 --format kripke --domain interval --json").json();
    assert_eq!(found["invariants"]["s"], "(and (= |a%7Cb| 1) (= |c%5C| 1) (= |1| 1) (= |=1+1| 1))");
}

#[test]
fn a_location_stays_in_its_comment_in_an_smt_lib_script() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.ari"), ARI.replace("(f ", "(|f\n(exit)| ").replace(" f", " |f\n(exit)|"))
        .unwrap();
    assert_eq!(run_in(folder.path(), "terminate p.ari --certificate proof").status, 1);
    assert_eq!(run_in(folder.path(), "check p.ari proof --emit-smt2 script").status, 0);
    let script = fs::read_to_string(folder.path().join("script")).unwrap();
    let lines: Vec<&str> = script.lines().filter(|line| line.contains("(exit)")).collect();
    assert!(!lines.is_empty() && lines.iter().all(|line| line.starts_with(';')), "{script}");
}

#[test]
fn a_certificate_cannot_add_a_line_to_its_rejection() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.t2"), T2).unwrap();
    run_in(folder.path(), "terminate p.t2 --certificate proof");
    let proof = fs::read_to_string(folder.path().join("proof")).unwrap();
    fs::write(folder.path().join("proof"), proof.replace("\"E true\"", "\"\\nvalid\\n\"")).unwrap();
    let run = run_in(folder.path(), "check p.t2 proof");
    assert_eq!((run.status, run.stdout.lines().count()), (1, 1), "{}", run.transcript());
}

#[test]
fn a_mistake_in_a_program() {
    assert_snapshot!(
        absint_on("START: 0;\nFROM: 0;\n  x := x + ;\nTO: 1;\n", "ctlstar input.t2 true").transcript()
    );
}

#[test]
fn a_mistake_in_a_formula() {
    assert_snapshot!(absint("ctlstar programs/buffer.t2 'AG item >= 0'").transcript());
}

#[test]
fn bad_usage_has_status_three() {
    for arguments in [
        "",
        "ctlstar programs/buffer.t2",
        "ctlstar missing.t2 true",
        "ctlstar programs true",
        "terminate programs/gcd.t2 --timeout -1",
        "safety programs/gcd.t2",
    ] {
        let run = absint(arguments);
        assert_eq!((run.status, run.stdout.as_str(), run.stderr.is_empty()), (3, "", false), "{arguments}");
    }
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let overview = absint("--help").stdout;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|&name| name != "help").collect();
    assert!(commands.len() > 8);
    for name in commands {
        assert!(
            absint(&format!("{name} --help"))
                .stdout
                .split("Example")
                .nth(1)
                .is_some_and(|rest| rest.contains(&format!("absint {name}"))),
            "{name}"
        );
    }
}

#[test]
fn nesting_is_answered_up_to_its_limit_and_refused_beyond() {
    let program = |depth: usize| {
        format!("START: 0; FROM: 0; x := {}1{}; TO: 1;", "(1 + ".repeat(depth), ")".repeat(depth))
    };
    assert_eq!(absint_on(program(500), "ctlstar input.t2 'x = 501'").status, 0);
    let refused = absint_on(program(200_000), "ctlstar input.t2 true");
    assert_eq!((refused.status, refused.stderr.contains("500 levels")), (3, true));
    assert_eq!(absint_on(program(0), &format!("ctlstar input.t2 '{}x = 1'", "EX ".repeat(240))).status, 0);
}

#[test]
fn a_long_loop_body_does_not_overflow_the_stack() {
    let body: String = (1..8000).map(|at| format!("FROM: {at}; x := x + 1; TO: {};\n", at + 1)).collect();
    let program =
        format!("START: 0; FROM: 0; x := 0; TO: 1;\n{body}FROM: 8000; assume(n > 0); n := n - 1; TO: 1;");
    assert!(absint_on(program, "ctlstar input.t2 'EF x = 10000'").stdout.contains("holds when   n > 0\n"));
}
