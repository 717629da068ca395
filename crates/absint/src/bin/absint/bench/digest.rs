//! A digest of the text that a run reads. For C that is what the preprocessor makes of the file, so
//! it changes with any header, and with a new one that hides another.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use absint::frontend::{Format, Source, preprocessed};
use absint::program::Dialect;
use clap::{CommandFactory, FromArgMatches};

use super::process::Runner;

pub struct Digests<'a> {
    runner: &'a Runner,
    parser: clap::Command,
    known: HashMap<(PathBuf, Option<Dialect>), u64>,
}

impl<'a> Digests<'a> {
    pub fn new(runner: &'a Runner) -> Digests<'a> {
        Digests { runner, parser: crate::Arguments::command().no_binary_name(true), known: HashMap::new() }
    }

    /// `arguments` begin with the command and the program. A run whose text cannot be read is an
    /// error, and is never taken over from the journal.
    pub fn of(&mut self, arguments: &[String]) -> u64 {
        let path = self.runner.folder.join(&arguments[1]);
        let dialect = self.dialect(arguments, Format::of(&path));
        *self.known.entry((path, dialect)).or_insert_with_key(|(path, dialect)| {
            let expanded =
                dialect.as_ref().map(|dialect| preprocessed(&Source::read(path).ok()?, dialect).ok());
            BuildHasherDefault::<DefaultHasher>::default().hash_one((std::fs::read(path).ok(), expanded))
        })
    }

    /// How the run preprocesses its program, if it does.
    fn dialect(&mut self, arguments: &[String], by_extension: Option<Format>) -> Option<Dialect> {
        let matches = self.parser.try_get_matches_from_mut(arguments).ok()?;
        let common = crate::Arguments::from_arg_matches(&matches).ok()?.common;
        let mut dialect =
            common.c.dialect().ok().filter(|_| common.format.or(by_extension) == Some(Format::C))?;
        dialect.includes.iter_mut().for_each(|folder| *folder = self.runner.folder.join(&folder));
        Some(dialect)
    }
}
