//! A certificate as a JSON file, with one item on each line.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::Certificate;

pub const FORMAT: &str = "absint certificate";
/// The latest. A certificate that needs nothing of it is written in version 1.
pub const VERSION: u32 = 2;

/// Why a text is no certificate.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it ends too soon, at line {0}")]
    CutOff(usize),
    #[error("it has version {0}, and this program reads versions 1 to {VERSION}")]
    Version(u32),
    #[error("its format is not \"{FORMAT}\"")]
    Format,
    #[error(transparent)]
    Json(serde_json::Error),
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

impl Certificate {
    pub fn parse(text: &str) -> Result<Certificate, Unreadable> {
        let unreadable = |error: serde_json::Error| match error.is_eof() {
            true => Unreadable::CutOff(error.line()),
            false => Unreadable::Json(error),
        };
        let known = |format: &str, version: u32| match (format, version) {
            (FORMAT, 1..=VERSION) => Ok(()),
            (FORMAT, _) => Err(Unreadable::Version(version)),
            _ => Err(Unreadable::Format),
        };
        match serde_json::from_str::<Certificate>(text) {
            Ok(certificate) => known(&certificate.format, certificate.version).map(|()| certificate),
            Err(error) => {
                // Another version may have other fields, and its number is then the real cause.
                let Header { format, version } = serde_json::from_str(text).map_err(unreadable)?;
                known(&format, version).and(Err(unreadable(error)))
            }
        }
    }

    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut output, Lines::default()))?;
        output.write_all(b"\n")
    }
}

/// How arithmetic names the variable with this index: by its name, unless that could be misread.
pub fn variable_symbol(name: &str, index: usize) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.!$'".contains(c))
        && !matches!(name, "true" | "false" | "mod");
    if is_plain { name.to_owned() } else { format!("#{index}") }
}

/// Starts a line for each field of the outermost object, and for each object in a list.
#[derive(Default)]
struct Lines {
    objects: usize,
    lists: usize,
    starts_element: bool,
}

impl serde_json::ser::Formatter for Lines {
    fn begin_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.lists += 1;
        output.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.lists -= 1;
        output.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, output: &mut W, first: bool) -> io::Result<()> {
        self.starts_element = true;
        output.write_all(if first { b"" } else { b"," })
    }

    fn begin_object<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.objects += 1;
        if self.starts_element {
            write!(output, "\n{:1$}", "", 2 * self.lists)?;
        }
        output.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.objects -= 1;
        output.write_all(b"}")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, output: &mut W, first: bool) -> io::Result<()> {
        self.starts_element = false;
        output.write_all(match (first, self.objects) {
            (true, _) => b"",
            (false, 1) => b",\n ",
            (false, _) => b", ",
        })
    }
}
