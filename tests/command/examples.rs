//! Each example under `programs/` states its answers in comments: `COMMAND ARGUMENTS => ANSWER`,
//! where the answer is `holds`, `fails`, or `fails when CONDITION` with the exact condition.

use crate::{absint, files_in};

#[test]
fn examples_have_the_answers_that_they_state() {
    let mut checked = 0;
    for file in files_in("programs") {
        let text = std::fs::read_to_string(&file).unwrap();
        for (question, expected) in text.lines().filter_map(|line| {
            ["// ", "# ", "; "].iter().find_map(|comment| line.strip_prefix(comment))?.split_once(" => ")
        }) {
            let (command, arguments) = question.split_once(' ').unwrap_or((question, ""));
            let run =
                absint(&format!("{command} programs/{} {arguments}", file.file_name().unwrap().display()));
            let context = format!("{}: {question}\n{}", file.display(), run.transcript());
            assert_eq!(run.status, i32::from(expected != "holds"), "{context}");
            if let Some(condition) = expected.strip_prefix("fails when ") {
                assert!(
                    run.stdout.contains(&format!("fails when   {condition}      (exact)\n")),
                    "{context}"
                );
            }
            checked += 1;
        }
    }
    assert!(checked >= 30);
}
