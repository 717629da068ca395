//! Runs the system's C preprocessor, with the system's headers.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use absint_budget as budget;
use absint_program::{Conventions, DataModel, Dialect};

use super::listing::{Listing, Marker};
use crate::{Error, Source};

/// Macros can double a text on every line.
const MAX_EXPANDED_BYTES: u64 = 16 << 20;

/// Macros can also take for ever to expand to nothing, and an included file may have no end.
const LIMITED_CPP: &str = r#"ulimit -t 2; ulimit -v 2000000; exec cpp "$@""#;

/// How often the budget is looked at meanwhile, and about how many of its steps take as long.
const WATCH: Duration = Duration::from_millis(20);
const STEPS_IN_A_WATCH: usize = 100_000;

/// `char` is signed, as on x86. `__NO_CTYPE` has glibc leave `isdigit` and its like as functions,
/// where it would otherwise make them reads from a table of its own.
const OPTIONS: [&str; 5] = ["-std=gnu17", "-fsigned-char", "-D__NO_CTYPE", "-w", "-Wfatal-errors"];

/// On Debian and its relatives, the headers here serve both data models, but are searched for LP64 only.
const X86_HEADERS: &str = "/usr/include/x86_64-linux-gnu";

pub(crate) fn preprocess<'a>(source: &'a Source, dialect: &Dialect) -> Result<Listing<'a>, Error> {
    // Answers name the lines of this file, not of one that it was once made from.
    let is_marker = |line: &[u8]| Marker::of(&String::from_utf8_lossy(line)).is_some();
    let lines = source.bytes().split_inclusive(|&byte| byte == b'\n');
    let text: Vec<u8> = lines.flat_map(|line| if is_marker(line) { b"\n" } else { line }).copied().collect();
    // The addresses of arrays are made from offsets in the listing, and certificates can hold them.
    if dialect.conventions == Conventions::Unrecorded
        && !["#", "\\\n", "__LINE__", "__FILE__"].iter().any(|sign| source.text.contains(sign))
    {
        return Ok(Listing::of_preprocessed(source));
    }
    let outcome = run(&text, source.path(), dialect).map_err(|cause| {
        Error::plain(format!("cannot run the C preprocessor, `cpp`, on {}: {cause}", source.name))
    })?;
    match outcome {
        Outcome::Expanded(text) => Ok(Listing::of_output(source, &text)),
        Outcome::Refused(messages) => Err(explain(source, &messages)),
        Outcome::TooLarge => Err(Error::plain(format!(
            "{} expands to more than the limit of {} MiB",
            source.name,
            MAX_EXPANDED_BYTES >> 20
        ))),
    }
}

enum Outcome {
    Expanded(Vec<u8>),
    Refused(String),
    TooLarge,
}

/// Files that the options need are made in `scratch`.
fn options(dialect: &Dialect, scratch: &Path) -> io::Result<Vec<OsString>> {
    let joined = |option: &str, value: &Path| OsString::from_iter([option.as_ref(), value.as_os_str()]);
    let mut options = OPTIONS.map(OsString::from).to_vec();
    options.extend(dialect.defines.iter().map(|definition| format!("-D{definition}").into()));
    for folder in &dialect.includes {
        options.push(joined("-I", &std::path::absolute(folder)?));
    }
    if dialect.data_model == DataModel::Ilp32 {
        // This is the one header that only glibc's 32-bit package has. It declares nothing: it
        // names the functions that the library leaves out.
        fs::create_dir(scratch.join("gnu"))?;
        fs::write(scratch.join("gnu/stubs-32.h"), "")?;
        options.push("-m32".into());
        options.extend([Path::new(X86_HEADERS), scratch].map(|folder| joined("-idirafter", folder)));
    }
    Ok(options)
}

fn run(text: &[u8], path: &Path, dialect: &Dialect) -> io::Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let (input, messages) = (folder.path().join(".input"), folder.path().join(".messages"));
    fs::write(&input, text)?;
    let child = Command::new("sh")
        .args(["-c", LIMITED_CPP, "sh"])
        .args(options(dialect, folder.path())?)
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
        Outcome::Expanded(output)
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
        Some(Listing::error_at(source, Path::new(file), line, cause))
    });
    located.unwrap_or_else(|| {
        let (name, cause) = (&source.name, messages.trim().lines().next().unwrap_or_default());
        Error::plain(format!("`cpp`, which gets 2 seconds and 2 GB, could not preprocess {name}: {cause}"))
    })
}
