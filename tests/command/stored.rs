//! Certificates that were written in version 1 of the format, and are never written again.
//! `tests/certificates/PROGRAM.COMMAND.json` is a proof about `PROGRAM`, which lies beside it.

use crate::{files_in, root, run_in};

#[test]
fn stored_certificates_are_still_accepted() {
    let mut proofs = files_in("tests/certificates");
    proofs.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    assert_eq!(proofs.len(), 11);
    for proof in proofs {
        let program = proof.with_extension("").with_extension("");
        let [program, proof] = [&program, &proof].map(|path| path.file_name().unwrap().display());
        let run = run_in(&root().join("tests/certificates"), &format!("check {program} {proof}"));
        assert!(run.status == 0 && run.stdout.starts_with("valid\n"), "{proof}: {}", run.transcript());
        assert_eq!(
            run.stdout.contains("a certificate without conventions"),
            program.to_string().ends_with(".c")
        );
    }
}
