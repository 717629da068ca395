//! Runs the system's C preprocessor, with absint's own standard headers.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use absint_arith::budget;

use super::listing::{Listing, line_marker};
use crate::{Error, Source};

/// Macros can double a text on every line.
const MAX_EXPANDED_BYTES: u64 = 16 << 20;

/// Macros can also take for ever to expand to nothing, and an included file may have no end.
const LIMITED_CPP: &str = r#"ulimit -t 2; ulimit -v 2000000; exec cpp "$@""#;

/// How often the budget is looked at meanwhile, and about how many of its steps take as long.
const WATCH: Duration = Duration::from_millis(20);
const STEPS_IN_A_WATCH: usize = 100_000;

macro_rules! headers {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("include/", $name)))),*] };
}

const HEADERS: [(&str, &str); 7] =
    headers!("assert.h" "limits.h" "stdbool.h" "stddef.h" "stdint.h" "stdio.h" "stdlib.h");
/// Headers with nothing of their own for an integer program, and the one that each stands for.
const SYNONYMS: [(&str, &str); 6] = [
    ("ctype.h", "stddef.h"),
    ("inttypes.h", "stdint.h"),
    ("math.h", "stddef.h"),
    ("string.h", "stddef.h"),
    ("time.h", "stddef.h"),
    ("unistd.h", "stddef.h"),
];

pub(crate) fn preprocess(source: &Source) -> Result<Listing<'_>, Error> {
    // Answers name the lines of this file, not of one that it was once made from.
    let lines = source.text.split_inclusive('\n');
    let text: String = lines.map(|line| if line_marker(line).is_some() { "\n" } else { line }).collect();
    // Starting a process takes longer than most analyses do.
    if !["#", "\\\n", "\\\r", "__LINE__", "__FILE__"].iter().any(|sign| text.contains(sign)) {
        return Ok(Listing::new(source, text));
    }
    let outcome = run(&text, Path::new(&source.name)).map_err(|cause| {
        Error::plain(format!("cannot run the C preprocessor, `cpp`, on {}: {cause}", source.name))
    })?;
    match outcome {
        Outcome::Expanded(text) => Ok(Listing::new(source, text)),
        Outcome::Refused(messages) => Err(explain(source, &messages)),
        Outcome::TooLarge => Err(Error::plain(format!(
            "{} expands to more than the limit of {} MiB",
            source.name,
            MAX_EXPANDED_BYTES >> 20
        ))),
    }
}

enum Outcome {
    Expanded(String),
    Refused(String),
    TooLarge,
}

fn run(text: &str, path: &Path) -> io::Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let (input, messages) = (folder.path().join(".input"), folder.path().join(".messages"));
    fs::write(&input, text)?;
    if text.contains("include") {
        for (name, content) in HEADERS {
            fs::write(folder.path().join(name), content)?;
        }
        for (name, other) in SYNONYMS {
            fs::write(folder.path().join(name), format!("#include <{other}>\n"))?;
        }
    }
    let child = Command::new("sh")
        .args(["-c", LIMITED_CPP, "sh"])
        .args(["-std=gnu11", "-undef", "-nostdinc", "-w", "-Wfatal-errors", "-I"])
        .arg(folder.path())
        .current_dir(path.parent().filter(|parent| parent.is_dir()).unwrap_or(Path::new(".")))
        .env("LC_ALL", "C")
        .env_remove("CPATH")
        .env_remove("C_INCLUDE_PATH")
        .stdin(File::open(input)?)
        .stdout(Stdio::piped())
        .stderr(File::create(&messages)?)
        .spawn()?;
    let (output, succeeded) = wait_for(child)?;
    Ok(if output.len() as u64 > MAX_EXPANDED_BYTES {
        Outcome::TooLarge
    } else if succeeded {
        Outcome::Expanded(String::from_utf8_lossy(&output).into_owned())
    } else {
        Outcome::Refused(String::from_utf8_lossy(&fs::read(messages)?).into_owned())
    })
}

/// What the preprocessor prints, and whether it succeeds. If the limits of the budget are reached
/// first, it is left to its own.
fn wait_for(mut child: Child) -> io::Result<(Vec<u8>, bool)> {
    let mut finish = move || {
        let mut output = Vec::new();
        // Closing the pipe ends a preprocessor that has more to say.
        child.stdout.take().expect("it is piped").take(MAX_EXPANDED_BYTES + 1).read_to_end(&mut output)?;
        Ok((output, child.wait()?.success()))
    };
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(finish()));
    loop {
        match receiver.recv_timeout(WATCH) {
            Err(RecvTimeoutError::Timeout) => budget::spend(STEPS_IN_A_WATCH),
            ended => return ended.map_err(io::Error::other)?,
        }
    }
}

/// Shows the first message of the form `FILE:LINE:COLUMN: error: CAUSE` as absint's own.
fn explain(source: &Source, messages: &str) -> Error {
    let located = messages.lines().find_map(|message| {
        let (place, cause) =
            message.split_once(": fatal error: ").or_else(|| message.split_once(": error: "))?;
        let mut parts = place.split(':');
        let (file, line) = (parts.next()?, parts.next()?.parse().ok()?);
        Some(Listing::error_at(source, file, line, cause))
    });
    located.unwrap_or_else(|| {
        let (name, cause) = (&source.name, messages.trim().lines().next().unwrap_or_default());
        Error::plain(format!("`cpp`, which gets 2 seconds and 2 GB, could not preprocess {name}: {cause}"))
    })
}
