//! Writing results, to standard output and to files. None is ever left half written.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use crate::backstop;
use crate::destinations::{Destination, beside, cannot_write};
use crate::status::Failure;

/// Writes a result to standard output. A reader that has gone away is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    backstop::disarm();
    Ok(write_to(io::stdout().lock(), text)?)
}

/// Writes a line to standard error, if that can be done.
pub fn note(line: impl std::fmt::Display) {
    _ = write_to(io::stderr().lock(), &format!("{line}\n"));
}

pub fn write_to(mut stream: impl Write, text: &str) -> io::Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes `text` to the file, or without one to standard output.
pub fn deliver(text: &str, path: Option<&Path>) -> Result<(), Failure> {
    path.map_or_else(|| print(text), |path| write_file(path, |file| file.write_all(text.as_bytes())))
}

/// Writes a file beside `path` and then gives it that name.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), Failure> {
    backstop::disarm();
    let fill = |file: File| {
        let mut file = BufWriter::new(file);
        write(&mut file).and_then(|()| file.flush())
    };
    let written = || {
        let Destination::File(target) = Destination::of(path)? else { return fill(File::create(path)?) };
        let (file, name) = beside(&target)?.into_parts();
        target.metadata().into_iter().try_for_each(|earlier| file.set_permissions(earlier.permissions()))?;
        fill(file)?;
        Ok(name.persist(&target)?)
    };
    written().map_err(|cause| cannot_write(path, cause))
}
