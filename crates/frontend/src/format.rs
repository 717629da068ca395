//! The formats that programs come in.

use std::path::Path;
use std::str::FromStr;

use absint_program::{Dialect, Program};

use crate::marks::with_marks;
use crate::{Error, Source, c, its, parse_kripke, parse_t2, program_of_model};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    T2,
    C,
    /// C that a preprocessor has already expanded.
    PreprocessedC,
    Ari,
    Smt2,
    Koat,
    /// A finite model. As a program, its propositions are variables.
    Kripke,
}

/// A format's name is also the extension of its files.
const FORMATS: [(&str, Format); 7] = [
    ("t2", Format::T2),
    ("c", Format::C),
    ("i", Format::PreprocessedC),
    ("ari", Format::Ari),
    ("smt2", Format::Smt2),
    ("koat", Format::Koat),
    ("kripke", Format::Kripke),
];

impl Format {
    pub fn names() -> impl Iterator<Item = &'static str> {
        FORMATS.iter().map(|entry| entry.0)
    }

    /// The format that the extension names, in any case, if it names one.
    pub fn of(path: &Path) -> Option<Format> {
        path.extension()?.to_str()?.parse().ok()
    }

    /// Reads a program. If it is in C, it means what GCC makes of it.
    pub fn parse(self, source: &Source) -> Result<Program, Error> {
        self.parse_in(&Dialect::default(), source)
    }

    /// Reads a program, in this dialect if it is in C.
    pub fn parse_in(self, dialect: &Dialect, source: &Source) -> Result<Program, Error> {
        let program = match self {
            Format::T2 => return parse_t2(source),
            Format::C => Ok(c::parse(source, dialect)?),
            Format::PreprocessedC => Ok(c::parse_preprocessed(source, dialect)?),
            Format::Kripke => {
                let refusal = || {
                    Error::plain(format!(
                        "{} is a partial model, and this command needs a program or a complete model",
                        source.name
                    ))
                };
                return program_of_model(&parse_kripke(source)?).ok_or_else(refusal);
            }
            Format::Ari => its::ari::read(source),
            Format::Smt2 => its::pushdown::read(source),
            Format::Koat => its::koat::read(&source.text),
        };
        Ok(with_marks(source, program.map_err(|mistake| mistake.in_source(source))?))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format, Error> {
        let entry = FORMATS.iter().find(|entry| entry.0.eq_ignore_ascii_case(name));
        entry.map(|entry| entry.1).ok_or_else(|| Error::plain(format!("there is no format `{name}`")))
    }
}
