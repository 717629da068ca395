//! `--report`, opened and clicked through in headless Chromium.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{bench, root, run_in, say_skipped};

const HELPERS: &str = "const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((node) => node.textContent.trim());";

/// Writes the report for `arguments`, opens it, and gives what the function body `probe` returns there.
fn probed(folder: &Path, arguments: &str, probe: &str) -> Option<Value> {
    let scratch = tempfile::tempdir().unwrap();
    let page = scratch.path().join("report.html");
    let run = run_in(folder, &format!("{arguments} --report '{}'", page.display()));
    let text = fs::read_to_string(&page).unwrap_or_else(|_| panic!("{}", run.transcript()));
    let script = format!(
        "<script>{HELPERS} document.documentElement.textContent = JSON.stringify((() => {{ {probe} }})());</script>"
    );
    fs::write(&page, text + &script).unwrap();
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    let browser = Command::new(std::env::var_os("ABSINT_BROWSER").unwrap_or("chromium".into()))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", scratch.path().join("profile").display()))
        .arg(format!("file://{}", page.display()))
        .output();
    let Ok(browser) = browser else {
        say_skipped("no chromium on PATH, and no ABSINT_BROWSER");
        return None;
    };
    let document = String::from_utf8(browser.stdout).unwrap();
    let found = document.split_once("<html lang=\"en\">").and_then(|(_, rest)| rest.split_once("</html>"));
    let found = found.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&browser.stderr))).0;
    let found = found.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    Some(serde_json::from_str(&found).expect("the probe should run to its end"))
}

#[test]
fn a_counterexample_is_stepped_through_and_subformulas_have_regions() {
    let probe = "const marked = () => texts('.line.current');
        const before = texts('#state code');
        document.getElementById('next').click();
        const after = [texts('#state code'), marked()[0].includes('x := 0'), all('rect.current').length];
        all('.tree button')[1].click();
        return [texts('h1'), before, after, texts('.tree button'), texts('#regions td')];";
    let Some(found) = probed(&root(), "ctlstar programs/stay-or-dip.t2 'AF AG x = 1'", probe) else { return };
    let regions = ["high", "–", "true", "low", "–", "true", "steady", "true", "–"];
    let formulas = ["AFAG x == 1", "AG x == 1"];
    assert_eq!(found, json!([["failsAFAG x == 1"], ["x = 1"], [["x = 0"], true, 1], formulas, regions]));
}

#[test]
fn every_analysis_has_a_report() {
    for (arguments, note) in [
        ("terminate programs/gcd.t2", "at loop: holds when a == b || a > 0 && b > 0"),
        ("safety programs/divide.c", ": holds"),
        ("mu programs/nim.t2 'mu Z. stones = 0 || <> Z'", ": holds"),
        ("module programs/drinks.t2 'AG EF drink = 1'", ": fails"),
        ("invariants programs/stride.t2 --domain interval", "at loop: i >= 0 && i <= 101 && steps >= 0"),
        ("invariants programs/divide.c", "// loop invariant: "),
    ] {
        let probe = "return [texts('.note').join('|'), all('#graph rect').length > 1];";
        let Some(found) = probed(&root(), arguments, probe) else { return };
        assert!(found[0].as_str().unwrap().contains(note) && found[1] == true, "{arguments}: {found}");
    }
}

#[test]
fn a_finite_model_has_a_report() {
    let probe = "return [texts('h1'), texts('#graph h2'), all('#graph rect').length > 1];";
    let Some(found) = probed(&root(), "ctlstar programs/odd-even.kripke 'EF true'", probe) else { return };
    assert_eq!(found, json!([["holdsEF true"], ["Model"], true]));
}

#[test]
fn a_report_changes_no_answer() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = format!("terminate '{}'", root().join("programs/gcd.t2").display());
    let run = |more: &str| run_in(folder.path(), &format!("{arguments} {more}"));
    assert_eq!(run("--report r.HTML").transcript(), run("").transcript());
    assert_eq!([run("--report program.t2").status, run("--report none/r.html").status], [3, 3]);
}

#[test]
fn source_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let comment = "// </script><!-- <script> <img src=x> &amp;";
    fs::write(folder.path().join("<b>.t2"), format!("{comment}\nSTART: s; FROM: s; TO: t;")).unwrap();
    let probe = "return [texts('.line')[0], texts('header div')[0], all('img, header b').length];";
    let Some(found) = probed(folder.path(), "terminate '<b>.t2'", probe) else { return };
    assert_eq!(found, json!([comment, "<b>.t2", 0]));
}

#[test]
fn names_stay_text_in_the_graph_and_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let name = "</script><img src=x>\u{1}&lt;";
    let program = format!("(format LCTRS) (fun |{name}| Int) (entrypoint |{name}|) (rule |{name}| |{name}|)");
    fs::write(folder.path().join("p.ari"), program).unwrap();
    let probe = "return [texts('#graph tspan')[0], texts('#regions td')[0], all('img, parsererror').length];";
    let Some(found) = probed(folder.path(), "terminate p.ari", probe) else { return };
    assert_eq!(found, json!([name.replace('\u{1}', "\\u{1}"), name, 0]));
}

#[test]
fn a_comparison_has_a_matrix_and_plots() {
    let arguments = "compare programs/stride.t2 programs/gcd.t2 --domains interval,polyhedra";
    let probe = "return [texts('#matrix td'), all('#cactus polyline').map((line) => line.points.length),
        texts('#scatter circle')];";
    let Some(found) = probed(&root(), arguments, probe) else { return };
    assert_eq!(found, json!([["–", "0", "1", "–"], [2, 2], ["programs/stride.t2", "programs/gcd.t2"]]));
}

#[test]
fn an_experiment_sorts_and_marks_wrong_answers() {
    let question = |name, program| {
        format!(
            "[[question]]\nname = '{name}'\ncommand = 'terminate'\nprogram = '{program}'\nexpect = 'holds'\n"
        )
    };
    let folder = bench::experiment(&(question("z</script>", "ends.t2") + &question("a", "spins.t2")));
    let probe = "const names = () => texts('#runs td:first-child');
        const sorted = (column) => (all('#runs th button')[column].click(), names());
        return [names(), sorted(0), sorted(0), sorted(2), all('.wrong').length];";
    let Some(found) = probed(folder.path(), "bench m.toml", probe) else { return };
    let (down, up) = (["z</script>", "a"], ["a", "z</script>"]);
    assert_eq!(found, json!([down, up, down, down, 1]));
}

#[test]
fn a_report_says_what_its_result_depends_on() {
    for (arguments, premises) in [
        ("ctlstar programs/vending.kripke 'AF tea' --fairness '(true, tea)'", "fairness     (true, tea)"),
        ("ctlstar programs/countdown.t2 'AF x = 0' --initial some", "asked of     some initial state"),
        ("module programs/drinks.t2 'AG EF drink = 1'", "environment  choose"),
        ("invariants programs/stride.t2 --delay 7", "--delay 7"),
        ("compare programs/stride.t2 --narrowing 0", "--narrowing 0"),
    ] {
        let Some(found) = probed(&root(), arguments, "return texts('header')[0];") else { return };
        assert!(found.as_str().unwrap().contains(premises), "{arguments}: {found}");
    }
}

#[test]
fn a_comparison_that_was_cut_short_says_so() {
    let arguments = "compare programs/stride.t2 programs/gcd.t2 --domains interval,polyhedra --run-timeout 0";
    let Some(found) = probed(&root(), arguments, "return [texts('h1')[0], texts('.caption')];") else {
        return;
    };
    let caption = "incomplete: 0 of 2 files";
    assert_eq!(found, json!(["Incomplete: 2 domains on 0 of 2 files", [caption, caption]]));
}

#[test]
fn a_location_that_no_run_reaches_is_no_alarm() {
    let folder = tempfile::tempdir().unwrap();
    let program = "START: s; FROM: s; x := 0; y := 0; TO: even;\nFROM: even; x := x + 1; y := y + 1; TO: even;\n\
                   FROM: even; assume(x > y); TO: bad;\nFROM: bad; TO: bad;";
    fs::write(folder.path().join("p.t2"), program).unwrap();
    let probe = "return [texts('#regions td:first-child'), texts('.note').some((note) => note.startsWith('at bad'))];";
    let Some(found) = probed(folder.path(), "ctlstar p.t2 'AG !at(bad)'", probe) else { return };
    assert_eq!(found, json!([["even"], false]));
}
